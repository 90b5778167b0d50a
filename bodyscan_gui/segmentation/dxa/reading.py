"""Finding the whole-body DXA image of each study in an export, and choosing one."""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date
from pathlib import Path

import cv2
import numpy as np

from bodyscan_gui.core.measured import Measurement, MeasuringMethod
from bodyscan_gui.core.patient import Patient
from bodyscan_gui.core.views import View, ViewKind
from bodyscan_gui.errors import InputError
from bodyscan_gui.intake.dxa.export import Export
from bodyscan_gui.intake.dxa.header import DxaHeader
from bodyscan_gui.intake.dxa.picture import LONGEST_PAGE_PX, DxaPicture, Spacing
from bodyscan_gui.intake.dxa.totals import Totals, agreed_results
from bodyscan_gui.intake.dxa.typed_box import TypedBox
from bodyscan_gui.segmentation.boxes import Box
from bodyscan_gui.segmentation.dxa.locate import find_bodies, looks_like_a_body
from bodyscan_gui.segmentation.dxa.matching import overlap
from bodyscan_gui.segmentation.dxa.outline import DxaOutline, outline_body, resized
from bodyscan_gui.support.arrays import Pixels
from bodyscan_gui.support.files import FilePath
from bodyscan_gui.support.progress import Progress, silent

_ADULT_OUTLINE_MM = (1150, 2500)
_MOST_ASPECT = 12
_LEAST_TABLE_SHARE = 0.35
"""Of a bare image's area, the box about the body fills more."""
_LEAST_LENGTH_SHARE = 0.45
"""Of the longest body. A skeleton's arm can pass for a small one."""
_SAME_BODY_IOU = 0.92


@dataclass(frozen=True, eq=False)
class DxaScan:
    """One study's whole-body DXA image, as `read_dxa` finds it.

    Attributes:
        header: What the file says of the patient.
        page: The whole picture, with square pixels. It may show the patient's name, and is never stored.
        page_mm_per_px: Its scale, where the file states one.
        box: The part of the page that `view` shows.
        view: The outlined body. None if no body was found in `box`.
        outline: What was found of the image's kind, by which the soft tissue is chosen.
        results: The scanner's whole-body totals, where the export has them as text and they add up.
    """

    header: DxaHeader
    page: Pixels = field(repr=False)
    page_mm_per_px: float | None
    box: Box
    view: View | None = field(default=None, repr=False)
    outline: DxaOutline | None = field(default=None, repr=False)
    results: tuple[Measurement, ...] = field(default=(), repr=False)

    def cropped(self, box: Sequence[int]) -> "DxaScan":
        """With the body outlined in (left, top, right, bottom) of the page. A box that holds more shrinks to it."""
        drawn = self._outlined(Box(*box).grown(0, self.page.shape))
        if not drawn.box.area or _is_whole(drawn):
            return drawn
        inner = [self._outlined(each.moved(*drawn.box[:2])) for each in find_bodies(self.page[drawn.box.window])]
        return next(iter(_best([each for each in inner if each.view])), drawn)

    def _outlined(self, box: Box) -> "DxaScan":
        outline = outline_body(self.page[box.window]) if box.height > 50 and 10 < box.width < box.height else None
        if outline is None:
            return replace(self, box=box, view=None, outline=None)
        mm_per_px = self.page_mm_per_px and self.page_mm_per_px / outline.zoom
        view = View(ViewKind.DXA, outline.mask, outline.pixels, mm_per_px=mm_per_px)
        return replace(self, box=box, view=view, outline=outline)

    def with_results(self, patient: Patient) -> Patient:
        """The patient with `results` as measured, unless they have DXA values already or another weight."""
        patient = replace(patient, dicom=self.header.dicom or patient.dicom)
        if all(each.method is not MeasuringMethod.DXA for each in patient.measured):
            with suppress(InputError):
                return replace(patient, measured=(*patient.measured, *self.results))
        return patient

    def view_of(self, patient: Patient, labels: Iterable[str] = ()) -> View:
        """The view to analyse, with a doubt wherever the header contradicts the patient, or `labels` that are IDs."""
        self.header.require_patient(patient.name, patient.patient_id)
        if self.view is None:
            raise InputError("No body was found in that part of the DXA image: draw the box about the whole body.")
        return replace(self.view, messages=tuple(self.header.doubts(patient, labels)))


class NoBodyError(InputError):
    def __init__(self, cause: str, dxa_image: DxaScan | None) -> None:
        super().__init__(cause)
        self.dxa_image = dxa_image
        """A picture in which someone might yet draw a box about the body."""


def read_dxa(
    path: FilePath | Iterable[FilePath], progress: Progress = silent, *, box: str | Sequence[float] | None = None
) -> list[DxaScan]:
    """Read the soft-tissue image of each study that has a whole-body one, the oldest first. Never empty.

    Args:
        path: A DICOM file, folder, DICOMDIR, zip, PDF or picture, or several.
        progress: Called with the share done and the step's name. It may raise `Cancelled`.
        box: Where the body is: left, top, right and bottom in the file's pixels, or as `"7%,18%,30%,67%"`.

    Returns:
        One `DxaScan` for each study, and for each of several exams that a report shows.

    Raises:
        InputError: With the cause, if there is no whole body.
    """
    exports = [Export(Path(each)) for each in ([path] if isinstance(path, str | os.PathLike) else path)]
    typed_box = None if box is None or not len(box) else TypedBox.parse(box)
    studies: dict[tuple[str, ...], list[DxaScan]] = {}
    unsolved: list[DxaScan] = []
    totals: dict[tuple[str, ...], set[Totals]] = {}
    for count, picture in enumerate(picture for export in exports for picture in export.pictures()):
        progress(count / (count + 3), "Looking for the whole-body image")
        header = picture.header
        study = header.patient_id, header.name, header.study_uid, str(header.scanned)
        # Only a study's UID ties one file's table to another file's image.
        if header.study_uid or len(exports) == 1:
            totals.setdefault(study, set()).update(picture.totals)
        if dxa_images := _dxa_images(picture, typed_box):
            studies.setdefault(study, []).extend(dxa_images)
        else:
            unsolved = [max([*unsolved, _page(picture, picture.spacings[-1])], key=_share_in_half_tones)]
    if not studies and unsolved and not typed_box and (dxa_images := _turned_upright(unsolved[0])):
        return _best(dxa_images)
    if not studies:
        cause = str(exports[0].refusal()) if exports else "There is no DXA file."
        if typed_box and unsolved:
            cause = f"No body was found in that box of {exports[0].path.name}: give one about the whole body."
        raise NoBodyError(cause, next(iter(unsolved), None))
    chosen = [
        dxa_image for study, found in studies.items() for dxa_image in _with_totals(_best(found), totals.get(study, ()))
    ]
    return sorted(chosen, key=lambda dxa_image: dxa_image.header.scanned or date.min)


def _with_totals(exams: list[DxaScan], totals: Iterable[Totals]) -> list[DxaScan]:
    """Where a report shows several exams, nothing says which of them its table is of."""
    return [replace(exams[0], results=agreed_results(totals))] if len(exams) == 1 else exams


def _best(dxa_images: list[DxaScan]) -> list[DxaScan]:
    """The one that shows the skin best. A report of change has several alike, and those are different exams."""
    outlines = {each: each.outline for each in dxa_images if each.outline}
    ranks = {
        each: (_is_whole(each), bool(each.page_mm_per_px), not outline.is_flat) for each, outline in outlines.items()
    }
    outlines = {each: outline for each, outline in outlines.items() if ranks[each] == max(ranks.values())}
    least_px = _LEAST_LENGTH_SHARE * max((each.box.height for each in outlines), default=0)
    outlines = {each: outline for each, outline in outlines.items() if each.box.height > least_px}
    chosen = sorted(outlines, key=lambda each: outlines[each].roughness)[:1]
    for each, outline in outlines.items():
        is_new = all(
            each.page is other.page or overlap(outline.mask, outlines[other].mask) < _SAME_BODY_IOU for other in chosen
        )
        if each not in chosen and is_new and outline.is_drawn_like(outlines[chosen[0]]):
            chosen.append(each)
    return [each for each in outlines if each in chosen]


def _is_whole(dxa_image: DxaScan) -> bool:
    outline = dxa_image.outline
    if outline is None or outline.is_skeleton:
        return False
    return looks_like_a_body(outline.mask[Box.around(outline.mask).window])


def _share_in_half_tones(dxa_image: DxaScan) -> float:
    """Greater for a page with a picture than for one of text."""
    return float(np.mean(cv2.erode(cv2.inRange(dxa_image.page[..., 1], np.array(16), np.array(240)), np.ones((7, 7)))))


def _dxa_images(picture: DxaPicture, typed_box: TypedBox | None) -> list[DxaScan]:
    """By the first of the header's spacings that makes an adult of the body. Exports often hold a placeholder."""
    for spacing in picture.spacings:
        if 1 / _MOST_ASPECT < spacing.aspect < _MOST_ASPECT:
            page = _page(picture, spacing)
            if typed_box:
                edges = np.multiply(typed_box.shares_of(picture), page.box[2:] * 2)
                found = [page.cropped(np.rint(edges).astype(int).tolist())]
            else:
                found = _found(page)
            if dxa_images := [each for each in found if each.view and _is_to_scale(each, spacing)]:
                return dxa_images
    return []


def _found(page: DxaScan) -> list[DxaScan]:
    return list(filter(_is_whole, map(page._outlined, find_bodies(page.page))))


def _turned_upright(page: DxaScan) -> list[DxaScan]:
    """Paper goes through an office scanner any way round."""
    for turns in (1, 3, 2):
        pixels = np.ascontiguousarray(np.rot90(page.page, turns))
        if dxa_images := _found(replace(page, page=pixels)):
            return dxa_images
    return []


def _is_to_scale(dxa_image: DxaScan, spacing: Spacing) -> bool:
    (low, high), box, mm_per_px = _ADULT_OUTLINE_MM, dxa_image.box, dxa_image.page_mm_per_px
    if spacing.of_whole_table and box.area < _LEAST_TABLE_SHARE * dxa_image.page[..., 0].size:
        return False
    return mm_per_px is None or low < box.height * mm_per_px < high


def _page(picture: DxaPicture, spacing: Spacing) -> DxaScan:
    rows, columns = picture.pixels.shape[:2]
    stretch = np.array([1, spacing.aspect]) / min(1, spacing.aspect)
    if abs(spacing.aspect - 1) < 0.005:  # Too little to be worth blurring the picture for.
        stretch = np.ones(2)
    size = stretch * [columns, rows]
    width, height = np.rint(size * min(1, LONGEST_PAGE_PX / size.max())).clip(1).astype(int).tolist()
    mm_per_px = spacing.width_mm and spacing.width_mm * spacing.aspect * rows / height
    return DxaScan(picture.header, resized(picture.pixels, width, height), mm_per_px, Box(0, 0, width, height))


def studies_of_patient(dxa_images: Sequence[DxaScan], name: str, patient_id: str) -> list[DxaScan]:
    """Those whose header allows this patient. If none does, the import stops."""
    allowed = [dxa_image for dxa_image in dxa_images if not dxa_image.header.mismatch(name, patient_id)]
    if not allowed:
        dxa_images[0].header.require_patient(name, patient_id)
    return allowed


def choose_dxa(dxa_images: Sequence[DxaScan], study: str = "", name: str = "", patient_id: str = "") -> DxaScan:
    """`study` is a number from 1, or a date as 2024-03-05. It may be empty where there is no choice."""
    allowed = studies_of_patient(dxa_images, name, patient_id)
    numbered = {str(number): dxa_image for number, dxa_image in enumerate(allowed, 1)}
    chosen = [
        dxa_image
        for number, dxa_image in numbered.items()
        if study.strip() in ("", number, str(dxa_image.header.scanned))
    ]
    if len(chosen) == 1:
        return chosen[0]
    studies = ", ".join(f"{number} ({dxa_image.header.scanned or 'undated'})" for number, dxa_image in numbered.items())
    if len({(dxa_image.header.patient_id, dxa_image.header.name) for dxa_image in allowed}) > 1:
        studies += ". They are of different patients, and a name or ID narrows them"
    elif len({(dxa_image.header.study_uid, dxa_image.header.scanned) for dxa_image in allowed}) < len(allowed):
        studies += ". A report's bodies are numbered by page, and from the left"
    raise InputError(f"Choose one whole-body study by number or date, with --dxa-study or dxa_study: {studies}.")
