"""Checking a manifest's row before any fit, and the key under which its result is cached."""

from dataclasses import dataclass
from pathlib import Path

from PIL import Image

from bodyscan_gui.errors import InputError
from bodyscan_gui.intake.columns import CAPTURE_COLUMNS, DXA_COLUMN, VIDEO_COLUMN
from bodyscan_gui.intake.manifest import ManifestRow
from bodyscan_gui.intake.photos import read_photo
from bodyscan_gui.intake.table_writer import Row
from bodyscan_gui.pipeline.loading import NO_PICTURE
from bodyscan_gui.report.result_rows import failed_cells, identity_cells, patient_cells
from bodyscan_gui.research.cohort.digests import content_digest, digest_of
from bodyscan_gui.research.cohort.masks import Corrections, picture_key

_MASK_MODES = ("1", "L", "P")


@dataclass(frozen=True)
class Checked:
    key: str
    """A digest of the row's cells, pictures and corrections, and the batch's settings."""
    problem: str = ""
    failed_row: Row | None = None
    """Its results, if there is a problem."""
    has_photos: bool = False


def check_row(visit: ManifestRow, basis: str, corrections: Corrections) -> Checked:
    code, patient = "bad_details", None
    try:
        # A DXA header may supply what the row lacks. The key has the age, because a birth date's changes with time.
        patient = None if visit.path(DXA_COLUMN) else visit.patient()
        code = "bad_picture"
        keys = [picture_key(visit, column) for column in filter(visit.path, CAPTURE_COLUMNS)]
        if not keys:
            raise InputError(NO_PICTURE)
        modes = set(map(_mode, visit.pictures().values()))
        video = visit.path(VIDEO_COLUMN)
        frames = corrections.of_frames(picture_key(visit, VIDEO_COLUMN)) if video else []
        files = (*map(corrections.path, keys), *map(corrections.box_path, keys), *frames)
        corrected = [content_digest(path) for path in files if path.exists()]
    except InputError as error:
        row = {**identity_cells(visit), **(patient_cells(patient) if patient else {}), **failed_cells(code, str(error))}
        return Checked(digest_of(visit.cells, str(error)), str(error), row)
    key = digest_of(basis, visit.cells, visit.repeats_row, patient and patient.age_y, keys, corrected)
    return Checked(key, has_photos=bool(video) or not modes.issubset(_MASK_MODES))


def _mode(path: Path) -> str:
    """The picture's Pillow mode, read from its header alone."""
    try:
        with Image.open(path) as image:
            return image.mode
    except Exception:
        read_photo(path)  # Raises an error that names the cause.
        return ""
