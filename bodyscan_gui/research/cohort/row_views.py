"""From a row's files to its patient and masks, through the cache and the corrections."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

from bodyscan_gui.core.patient import Patient
from bodyscan_gui.core.views import View, ViewKind
from bodyscan_gui.intake.columns import DXA_COLUMN, PICTURE_COLUMNS, VIDEO_COLUMN
from bodyscan_gui.intake.manifest import ManifestRow
from bodyscan_gui.intake.photos import Photo
from bodyscan_gui.pipeline.loading import CaptureLoader, read_picture
from bodyscan_gui.research.cohort.digests import digest_of
from bodyscan_gui.research.cohort.masks import Corrections, MaskCache, picture_key
from bodyscan_gui.research.cohort.settings import BatchSettings
from bodyscan_gui.segmentation.dxa.reading import DxaScan, choose_dxa, read_dxa

if TYPE_CHECKING:
    from bodyscan_gui.research.picture_bmi.model import PictureBmi


@dataclass(frozen=True, eq=False)
class RowView:
    key: str
    automatic: View
    """With an empty mask and a message of failure, if nobody was found in the photo."""
    view: View
    """With any correction."""

    @property
    def is_corrected(self) -> bool:
        return self.view is not self.automatic

    @property
    def paintable(self) -> View:
        return _without_no_mask(self.automatic)


class RowReader:
    def __init__(self, settings: BatchSettings) -> None:
        self._settings = settings
        self.loader = CaptureLoader(settings.options)
        self._cache, self.corrections = MaskCache(settings.folder), Corrections(settings.folder)

    @cached_property
    def second_opinion(self) -> "PictureBmi | None":
        if not self._settings.second_opinion:
            return None
        from bodyscan_gui.research.picture_bmi.model import PictureBmi

        return PictureBmi.load(self._settings.second_opinion)

    def read(self, visit: ManifestRow) -> tuple[Patient, dict[str, RowView]]:
        """The views are by manifest column, in the order in which they are fitted. Frames are `video#1` and so on."""
        labels = [visit.cells.get(name, "") for name in ("id", "subject")]
        dxa_image = self.dxa_image(visit)
        patient = visit.patient(dxa_image.header if dxa_image else None)
        views = {}
        for column, path in visit.pictures().items():
            key = picture_key(visit, column)
            views[column] = self._corrected(key, self._automatic(key, PICTURE_COLUMNS[column], read_picture(path)))
        if dxa_image:
            views[DXA_COLUMN] = self._corrected(picture_key(visit, DXA_COLUMN), dxa_image.view_of(patient, labels))
        if video := visit.path(VIDEO_COLUMN):
            key = picture_key(visit, VIDEO_COLUMN)
            for number, frame in enumerate(self.loader.turn(video), 1):
                views[f"{VIDEO_COLUMN}#{number}"] = self._corrected(f"{key}-{frame.fingerprint}", frame)
        return patient, views

    def dxa_image(self, visit: ManifestRow) -> DxaScan | None:
        """A box that staff drew overrides the manifest's, and settles which of a page's bodies is meant."""
        if (export := visit.path(DXA_COLUMN)) is None:
            return None
        drawn = self.corrections.box(picture_key(visit, DXA_COLUMN))
        found = read_dxa(export, box=drawn or visit.cells.get("dxa_box", ""))
        return choose_dxa(found, "" if drawn and len(found) == 1 else visit.cells.get("dxa_study", ""))

    def _corrected(self, key: str, automatic: View) -> RowView:
        automatic, view = self.corrections.applied(key, automatic)
        return RowView(key, automatic, view if view is automatic else _without_no_mask(view))

    def _automatic(self, key: str, kind: ViewKind, photo: Photo) -> View:
        if photo.mask is not None:
            return self.loader.view(photo, kind)
        if cached := self._cache.get(self._mask_key(key), self.loader.blank_view(photo, kind)):
            return cached
        view = self.loader.view(photo, kind)
        if view.mask.any():
            # The key is worked out again, because the first photo may have downloaded the networks.
            self._cache.put(self._mask_key(key), view)
        return view

    def _mask_key(self, picture_key: str) -> str:
        return digest_of(picture_key, self._settings.masking_basis())


def _without_no_mask(view: View) -> View:
    """Once someone draws the mask, it no longer matters that nobody was found in the photo."""
    return replace(view, messages=tuple(each for each in view.messages if each.code != "no_mask"))
