"""Reading a DXA export, and adding its image to the visit once staff have confirmed it."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from bodyscan_gui.core.measured import MeasuringMethod
from bodyscan_gui.core.views import View, ViewKind
from bodyscan_gui.intake.dxa.header import DxaHeader
from bodyscan_gui.intake.dxa.sources import is_export
from bodyscan_gui.report.units import Units
from bodyscan_gui.support.progress import Progress
from bodyscan_gui.ui.state.details import Details, with_unit
from bodyscan_gui.ui.state.jobs import JobRunner, Lane, Latest
from bodyscan_gui.ui.state.masking import Masking
from bodyscan_gui.ui.state.visit import Visit

if TYPE_CHECKING:
    from bodyscan_gui.segmentation.dxa.reading import DxaScan


@dataclass(frozen=True, eq=False)
class DxaOffer:
    paths: Sequence[Path]
    dxa_images: "Sequence[DxaScan]"
    might_be_photo: bool


class DxaImport(QObject):
    offered = Signal(DxaOffer)
    refused = Signal(str)

    def __init__(self, visit: Visit, masking: Masking, jobs: JobRunner) -> None:
        super().__init__()
        self._visit, self._masking, self._jobs = visit, masking, jobs
        self._reading = Latest(jobs, Lane.FILES)
        self._filled: tuple[Details, Details] | None = None
        """The form before and after the image's header filled it."""
        visit.cleared.connect(self._forget)
        visit.shots_changed.connect(self._follow_removal)
        masking.dxa_suspected.connect(lambda path: self.read([path], might_be_photo=True))

    @property
    def _has_dxa(self) -> bool:
        return any(shot.chosen_kind is ViewKind.DXA for shot in self._visit.shots)

    def take_exports(self, paths: Sequence[Path]) -> list[Path]:
        """Read the folders, zips and DICOM files among `paths`, and give back the rest."""
        if exports := [path for path in paths if _is_export(path)]:
            self.read(exports)
        return [path for path in paths if path not in exports]

    def read(self, paths: Sequence[Path], might_be_photo: bool = False) -> None:
        if self._has_dxa:
            self.refused.emit("This visit already has a DXA image: remove it first, or start a new visit.")
            return

        def work(progress: Progress) -> "list[DxaScan]":
            self._jobs.engine.load("bodyscan_gui.intake.dxa.dicom")
            from bodyscan_gui.segmentation.dxa.reading import NoBodyError, read_dxa

            try:
                return read_dxa(paths, progress)
            except NoBodyError as error:
                if error.dxa_image is None:
                    raise
                return [error.dxa_image]

        self._reading.submit(
            work,
            lambda dxa_images: self._offer(DxaOffer(paths, dxa_images, might_be_photo)),
            title="Reading the DXA image",
        )

    def add(self, view: View, header: DxaHeader, details: Details) -> None:
        """A visit that begins with a DXA image takes that image's date."""
        before, scanned = self._visit.details, header.scanned
        day = before.day if self._visit.has_work or not scanned else min(scanned, date.today())
        # Not the file's name, which is often a UID or the patient's own.
        self._masking.add_views(f"DXA image of {scanned}" if scanned else "DXA image", [view])
        self._filled = before, replace(completed(before, header), day=day)
        self._visit.set_details(replace(details, day=day))

    def _follow_removal(self) -> None:
        """Removing the image also removes the name, weight, day and results that it brought."""
        if self._filled and not self._has_dxa:
            (before, after), self._filled = self._filled, None
            details = self._visit.details.unfilled(before, after)
            kept = (
                each for each in details.measured if each.method is not MeasuringMethod.DXA or each in before.measured
            )
            self._visit.set_details(replace(details, measured=tuple(kept)))

    def _forget(self) -> None:
        self._reading.drop()
        self._filled = None

    def _offer(self, offer: DxaOffer) -> None:
        from bodyscan_gui.intake.dxa.header import OtherPatientError
        from bodyscan_gui.segmentation.dxa.reading import studies_of_patient

        details = self._visit.details
        try:
            self.offered.emit(
                replace(offer, dxa_images=studies_of_patient(offer.dxa_images, details.name, details.patient_id))
            )
        except OtherPatientError as error:
            self.refused.emit(str(error))


def header_texts(header: DxaHeader) -> dict[str, str]:
    values = {"age_y": header.age_y, "height_cm": header.height_cm, "weight_kg": header.weight_kg}
    return {name: with_unit(name, f"{value:g}", Units.METRIC) for name, value in values.items() if value}


def completed(details: Details, header: DxaHeader) -> Details:
    """What staff typed, with its gaps filled from a DXA header."""
    return replace(
        details,
        name=details.name or header.name,
        patient_id=details.patient_id or header.patient_id,
        sex=details.sex or header.sex,
        dicom=header.dicom,
        typed=header_texts(header) | {name: text for name, text in details.typed.items() if text},
    )


def _is_export(path: Path) -> bool:
    with suppress(OSError):  # The photo reader says why it cannot be opened.
        return is_export(path)
    return False
