"""The frame of every page: letterhead, patient, draft mark and page number."""

import datetime
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

from PIL import Image, ImageOps
from reportlab.lib.pagesizes import A4, LETTER

from bodyscan_gui.core.language import (
    ENGLISH,
    current_language,
    local_day,
    speaking,
    tr,
    translatable,
    translation_note,
)
from bodyscan_gui.core.quantities import with_one_waist
from bodyscan_gui.core.results import Result
from bodyscan_gui.core.views import ViewKind
from bodyscan_gui.errors import InputError
from bodyscan_gui.report import theme
from bodyscan_gui.report.options import Paper, ReportOptions
from bodyscan_gui.report.sheet import Frame, Sheet
from bodyscan_gui.report.typesetting import Style, width_of, wrap
from bodyscan_gui.report.units import format_day, format_height, format_weight

MARGIN = 38.0
_LOGO_PX = (480, 160)
_LOGO_BOX = (96.0, 30.0)
_DRAFT = translatable("UNREVIEWED DRAFT. Staff have not yet accepted every doubt about this result.")
_NOT_FOR_PATIENT = "Do not hand this page to the patient: it shows weight and fat, which theirs leaves out."


def paper_size(paper: Paper | str) -> tuple[float, float]:
    return LETTER if Paper(paper) is Paper.LETTER else A4


class Pages:
    """A run of pages, with a cursor `y` that moves down the current one."""

    def __init__(self, file: BinaryIO, result: Result, options: ReportOptions) -> None:
        self.result, self.options = result, options
        ancestry = result.patient.ancestry or options.default_ancestry
        self.patient = replace(result.patient, ancestry=ancestry)
        """With the clinic's default ancestry, for the cut-offs."""
        self.values = {name: result.values[name] for name in with_one_waist(result.values, options.waist_site)}
        """The result's, with the clinic's waist alone."""
        self.sheet = Sheet(file, paper_size(options.paper), options.language or ENGLISH)
        self.left, self.width = MARGIN, self.sheet.width - 2 * MARGIN
        has_second_line = options.signature or options.language not in ("", ENGLISH)
        self.right, self.bottom = self.left + self.width, self.sheet.height - (51 if has_second_line else 44)
        self.y = 0.0
        self._languages: list[str] = []
        """Of each page so far."""
        self._title, self._for_patient = "", False
        self.day = options.date or datetime.date.today()

    def start(self, title: str, *, for_patient: bool = False) -> None:
        """The head of a page `for_patient` leaves out a weight that is hidden. Any other page then has a warning."""
        if self._languages:
            self.sheet.canvas.showPage()
        self._languages.append(current_language())
        self._title, self._for_patient = title, for_patient
        if len(self._languages) == 1:
            self._letterhead()
        else:
            self._running_head()
        if self.options.open_doubts(self.result):
            self.banner(tr(_DRAFT))
        if self.options.hide_sensitive and not for_patient:
            self.banner(_NOT_FOR_PATIENT)
        self._footer()

    def take(self, height: float) -> Frame:
        """The next full-width box, on a new page if this one has no room for it."""
        if self.y + height > self.bottom + 0.01:
            self.start(self._title, for_patient=self._for_patient)
        self.y += height
        return Frame(self.left, self.y - height, self.width, height)

    def write(self, text: str, style: Style, space_after: float = 2) -> None:
        box = self.take(style.leading * len(wrap(text, style, self.width)) + space_after)
        self.sheet.paragraph(text, box.left, box.top, box.width, style)

    def banner(self, text: str) -> None:
        box = Frame(self.left, self.y - 3, self.width, 16)
        self.sheet.rectangle(box, theme.AMBER_LIGHT, 3)
        self.sheet.text(text, box.centre_x, box.top + 11, Style(8.2, theme.INK, bold=True), "centre", box.width - 10)
        self.y = box.bottom + 7

    def finish(self) -> None:
        canvas = self.sheet.canvas
        canvas.showPage()
        for number, language in enumerate(self._languages, 1):
            canvas.beginForm(f"number{number}")
            with speaking(language):
                text = tr("Page {number} of {count}", number=number, count=len(self._languages))
            self.sheet.text(text, self.right, self.bottom + 19, theme.SMALL, "right")
            canvas.endForm()
        # Indexers and print queues show the title, so it names no patient.
        canvas.setTitle("BodyScan report")
        canvas.setCreator("BodyScan")
        canvas.setAuthor("BodyScan")
        canvas.setSubject("")
        canvas.save()

    def _letterhead(self) -> None:
        sheet = self.sheet
        y = draw_letterhead(sheet, self.options, self._title, local_day(self.day))
        style = Style(19, theme.INK, bold=True)
        if width_of(self._name, style) > self.width:
            style = Style(12, theme.INK, bold=True)
        y = sheet.paragraph(self._name, self.left, y + 8, self.width, style)
        self.y = self._facts(y, Style(9, theme.MUTED), with_weight=not self.options.hide_sensitive) + 10
        if ViewKind.DXA in self.result.view_kinds:
            self.y = sheet.paragraph(self._dxa_source, self.left, self.y - 8, self.width, Style(8.2, theme.INK)) + 7

    def _running_head(self) -> None:
        sheet, room = self.sheet, self.width - 130
        sheet.text(self._title, self.right, 39, Style(10, theme.INK, bold=True), "right")
        sheet.text(local_day(self.day), self.right, 51, theme.CELL_QUIET, "right")
        y = sheet.paragraph(self._name, self.left, 29, room, Style(10, theme.INK, bold=True))
        with_weight = not (self._for_patient and self.options.hide_sensitive)
        y = self._facts(y + 0.8, theme.CELL_QUIET, with_weight=with_weight, width=room) + 4
        sheet.rule(self.left, self.right, y, theme.TEAL, 1.2)
        self.y = y + 8

    @property
    def _name(self) -> str:
        return self.result.patient.name.strip() or tr("Name not given")

    @property
    def _dxa_source(self) -> str:
        has_photos = len(self.result.view_kinds) > 1
        source = tr("Source: a DXA outline, with photos.") if has_photos else tr("Source: a DXA outline.")
        if any(each.method == "dxa" for each in self.result.values.values()):
            return source + " " + tr("Composition rests on the scanner's results.")
        return source + " " + tr("Composition is estimated from shape, not read by the scanner.")

    def _facts(self, top: float, style: Style, *, with_weight: bool, width: float | None = None) -> float:
        patient, units = self.result.patient, self.options.units
        facts = [tr("Female") if patient.sex == "female" else tr("Male")]
        if born := self.options.birth_date:
            facts.append(tr("born {day}", day=format_day(born)))
        if patient.age_y is not None:
            facts.append(tr("{age} years", age=int(patient.age_y)))
        facts.append(format_height(patient.height_cm, units))
        if with_weight and patient.weight_kg is not None:
            facts.append(format_weight(patient.weight_kg, units))
        facts.append(tr("ID {id}", id=patient.patient_id.strip()) if patient.patient_id.strip() else tr("ID not given"))
        return self.sheet.paragraph(" · ".join(facts), self.left, top, width or self.width, style)

    def _footer(self) -> None:
        self.sheet.rule(self.left, self.right, self.bottom + 8, theme.RULE)
        text = tr("BodyScan estimates from body shape. It is not a scan of tissue, and it does not diagnose.")
        if ViewKind.DXA in self.result.view_kinds:
            text = self._dxa_source + " " + tr("BodyScan does not diagnose.")
        self.sheet.text(text, self.left, self.bottom + 19, theme.SMALL, room=self.width - 60)
        self.sheet.paragraph(
            f"{self.options.signature} {translation_note()}", self.left, self.bottom + 21.5, self.width, theme.SMALL
        )
        self.sheet.canvas.doForm(f"number{len(self._languages)}")


def draw_letterhead(sheet: Sheet, options: ReportOptions, title: str, date: str) -> float:
    """Returns the y of the rule under it."""
    left, right, top = MARGIN, sheet.width - MARGIN, 30.0
    if options.logo is not None:
        logo = read_logo(Path(options.logo))
        box = Frame(left, top, *_LOGO_BOX).fitted(*logo.size)
        sheet.image(logo, Frame(left, box.top, box.width, box.height))
        left += box.width + 10
    clinic, room = options.clinic_name.strip() or "BodyScan", right - 150 - left
    style = Style(13, theme.TEAL, bold=True)
    address = ", ".join(filter(None, (line.strip(" ,") for line in options.clinic_address.splitlines())))
    if width_of(clinic, style) <= room:
        y = sheet.paragraph(clinic, left, top + (0 if address else 6.5), room, style)
    else:
        y = sheet.paragraph(clinic, left, top + 2, room, Style(9.5, theme.TEAL, bold=True))
    y = sheet.paragraph(address, left, y, room, theme.CELL_QUIET)
    sheet.text(title, right, top + 12, Style(10, theme.INK, bold=True), "right")
    sheet.text(date, right, top + 25, theme.QUIET, "right")
    y = max(y + 4, top + 37)
    sheet.rule(MARGIN, right, y, theme.TEAL, 1.2)
    return y


def read_logo(path: Path) -> Image.Image:
    try:
        with Image.open(path) as file:
            logo = ImageOps.exif_transpose(file).convert("RGBA")
    except (OSError, Image.DecompressionBombError) as error:
        raise InputError(f"The logo {path.name} cannot be read as a picture: choose a PNG or JPEG file.") from error
    logo.thumbnail(_LOGO_PX)
    return logo
