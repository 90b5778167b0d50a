"""Confirming a DXA image: which study, where the body is, what the header says, its results and the tape."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QComboBox, QDialog, QLineEdit, QWidget

from bodyscan_gui.core.measured import MeasuringMethod, checked_together
from bodyscan_gui.core.patient import DXA_TAPE_NAMES, Sex
from bodyscan_gui.core.quantities import describe
from bodyscan_gui.errors import InputError
from bodyscan_gui.intake.dxa.totals import Totals
from bodyscan_gui.report.options import is_sensitive
from bodyscan_gui.report.units import format_day, unit_of
from bodyscan_gui.ui.import_pane.dxa_crop import CropView
from bodyscan_gui.ui.records_pane.measured_form import MeasuredBox, measurements_in
from bodyscan_gui.ui.state.details import Details, read_details, with_unit
from bodyscan_gui.ui.state.dxa_import import DxaOffer, completed, header_texts
from bodyscan_gui.ui.state.jobs import Lane, Latest
from bodyscan_gui.ui.state.workstation import Workstation
from bodyscan_gui.ui.widgets.form import line
from bodyscan_gui.ui.widgets.notices import Notice
from bodyscan_gui.ui.widgets.parts import button, captioned, column, configured, frame, is_enter, label, row, rule
from bodyscan_gui.ui.widgets.segments import Segments

if TYPE_CHECKING:
    from bodyscan_gui.intake.dxa.header import DxaHeader
    from bodyscan_gui.segmentation.dxa.reading import DxaScan

_BASICS = {"age_y": "Age", "height_cm": "Height", "weight_kg": "Weight"}
_NO_BODY = "No whole body was found. If the picture shows one, drag a box about it. A hip or spine image is refused."
_FOUND = "Read from the file. Check them against the page: they replace the estimates."
_NOT_FOUND = "None could be read from the file. Type them from the report, or leave them empty to get estimates."
_KEPT = "These were entered before, and are kept."
_WHICH_COLUMNS = "From GE, use Region % Fat or the masses, not Tissue % Fat. Hologic's Lean + BMC is fat-free mass."


class DxaDialog(QDialog):
    """Nothing reaches the visit until the image is confirmed."""

    def __init__(self, parent: QWidget, work: Workstation, offer: DxaOffer) -> None:
        super().__init__(parent)
        configured(self, windowTitle="Import a DXA image", modal=True)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(1160, 660)
        self._work, self._offer = work, offer
        self._cropping = Latest(work.jobs, Lane.EDITS)
        self.crop, self.notice = CropView(), Notice()
        self.study = configured(QComboBox(), accessibleName="Study")
        self.study.addItems([f"{number}. {_title(each.header)}" for number, each in enumerate(offer.dxa_images, 1)])
        self.study.setCurrentIndex(len(offer.dxa_images) - 1)
        self.sex = Segments({sex: sex.title() for sex in Sex})
        captions = _BASICS | {name: describe(name).label for name in DXA_TAPE_NAMES}
        self.boxes = {name: line(text, longest=40) for name, text in captions.items()}
        for name, box in self.boxes.items():
            box.setPlaceholderText("years" if name == "age_y" else unit_of(name, work.settings.units))
            box.setToolTip(describe(name).site.capitalize() if name in DXA_TAPE_NAMES else "")
        self._who, self._source, self._scale = (label("", role, wrap=True) for role in ("heading", "small", "small"))
        self.results = {name: MeasuredBox(MeasuringMethod.DXA, name, work.settings.units) for name in Totals._fields}
        self._results_source = label("", "small", wrap=True)
        self.use = button("Use this image", self._confirm, role="primary")
        self.use.setDefault(True)
        self.as_photo = button("It is a photo", self._use_as_photo)
        self.as_photo.setHidden(not offer.might_be_photo)
        studies = frame(
            column(label(f"{len(offer.dxa_images)} studies have a whole-body image.", "small"), self.study, 4)
        )
        studies.setHidden(len(offer.dxa_images) == 1)
        rows = {name: captioned(text, self.boxes[name]) for name, text in captions.items()}
        form = frame(
            column(
                studies,
                self._who,
                self._source,
                captioned("Sex", self.sex),
                *(rows[name] for name in _BASICS),
                rule(),
                label("Tape, standing", "heading"),
                label("An outline has no depth. Without these two, the intervals are wider.", "small", wrap=True),
                *(rows[name] for name in DXA_TAPE_NAMES),
                None,
                self.notice,
                row(self.as_photo, None, button("Cancel", self.reject), self.use),
                gap=9,
            )
        )
        form.setFixedWidth(380)
        results = frame(
            column(
                label("Scanner's results", "heading"),
                self._results_source,
                *(captioned(box.caption, box) for box in self.results.values()),
                label(_WHICH_COLUMNS, "small", wrap=True),
                None,
                gap=9,
            )
        )
        results.setFixedWidth(240)
        self.setLayout(row(column(self.crop, self._scale), results, form, gap=18, margin=16))
        self.study.currentIndexChanged.connect(self._show_study)
        self.crop.cropped.connect(self._recrop)
        self.finished.connect(self._cropping.drop)
        self._show_study()
        gaps = (box for box in self.boxes.values() if not box.text())
        (next(gaps, self.use) if self.sex.value else self.sex.buttons[Sex.FEMALE]).setFocus()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Enter goes on to the next box, as in the patient's form, and from the last one to the main button."""
        if not is_enter(event):
            super().keyPressEvent(event)
        elif self.boxes[DXA_TAPE_NAMES[-1]].hasFocus():
            self.use.setFocus()
        else:
            self.focusNextChild()

    def _show_study(self) -> None:
        self._cropping.drop()
        dxa_image = self._offer.dxa_images[self.study.currentIndex()]
        self._filled = details = completed(self._work.visit.details, dxa_image.header)
        self._hides = self._work.visit.hide_sensitive or self._work.archive.hides_for(details.name, details.patient_id)
        self._who.setText(_title(dxa_image.header))
        self._source.setText(self._provenance(dxa_image.header))
        self.sex.show_value(details.sex)
        for name, box in self.boxes.items():
            box.setText(details.typed.get(name, ""))
        self.boxes["weight_kg"].setEchoMode(QLineEdit.EchoMode.Password if self._hides else QLineEdit.EchoMode.Normal)
        entered = [each for each in details.measured if each.method is MeasuringMethod.DXA]
        self._results_source.setText(_KEPT if entered else _FOUND if dxa_image.results else _NOT_FOUND)
        for name, result in self.results.items():
            result.show_from(entered or dxa_image.results, self._hides and is_sensitive(name))
        self._show_image(dxa_image)

    def _provenance(self, header: "DxaHeader") -> str:
        texts, reading = header_texts(header), self._work.visit.reading
        if not texts and header.sex is None:
            return "Enter these, and check that the image is this patient's."
        differing = [
            "another weight" if name == "weight_kg" and self._hides else f"{_BASICS[name].lower()} {text}"
            for name, text in texts.items()
            if abs(reading.values.get(name, getattr(header, name)) - getattr(header, name)) > 0.5
        ]
        if header.sex not in (None, self._filled.sex):
            differing.insert(0, f"sex {header.sex}")
        if differing:
            return f"What was typed is kept. The DXA header has {', '.join(differing)}."
        return "Check these against the patient. What was not typed comes from the DXA header."

    def _show_image(self, dxa_image: "DxaScan") -> None:
        self._image = dxa_image
        self.crop.show_scan(dxa_image, self._hides)
        scale = "is in the file" if dxa_image.page_mm_per_px else "will be fitted to the height"
        self._scale.setText(f"Drag to correct the box about the body. The scale {scale}.")
        self.notice.say("" if dxa_image.view else _NO_BODY, "failed")
        self.use.setEnabled(dxa_image.view is not None)

    def _recrop(self, box: list[int]) -> None:
        self.use.setEnabled(False)
        crop = partial(self._image.cropped, box)
        self._cropping.submit(lambda _: crop(), self._show_image, on_failed=partial(self.notice.say, tone="failed"))

    def _details(self) -> Details:
        typed = {name: with_unit(name, box.text(), self._work.settings.units) for name, box in self.boxes.items()}
        before, sex = self._filled, self.sex.value and Sex(self.sex.value)
        others = [
            each for each in before.measured if each.method is not MeasuringMethod.DXA or each.name not in self.results
        ]
        measured = checked_together([*others, *measurements_in(self.results.values())], None)
        return replace(before, sex=sex, typed={**before.typed, **typed}, measured=measured)

    def _confirm(self) -> None:
        try:
            details = self._details()
        except InputError as error:
            self.notice.say(str(error), "failed")
            return
        reading = read_details(details)
        problems = {name: problem for name, problem in reading.problems.items() if name in self.boxes}
        if self._hides and "weight_kg" in problems:
            problems["weight_kg"] = "This weight cannot be used: check it, the height, the results and their units."
        if problems:
            self.notice.say(next(iter(problems.values())), "failed")
        elif reading.missing:
            self.notice.say(f"Enter the patient's {' and '.join(reading.missing)}.", "failed")
        elif self._image.view is not None:
            self._work.dxa.add(self._image.view, self._image.header, details)
            self.accept()

    def _use_as_photo(self) -> None:
        self._work.masking.add_files(self._offer.paths, are_photos=True)
        self.reject()


def _title(header: "DxaHeader") -> str:
    parts = header.name, header.patient_id, format_day(header.scanned) if header.scanned else ""
    return " · ".join(filter(None, parts)) or "Whole-body image"
