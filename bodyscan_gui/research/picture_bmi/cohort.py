"""A manifest's front pictures, filtered, cropped, and split by person."""

import hashlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from bodyscan_gui.core.views import ViewKind
from bodyscan_gui.errors import InputError
from bodyscan_gui.intake.manifest import Manifest, ManifestRow
from bodyscan_gui.intake.photos import read_photo
from bodyscan_gui.research.picture_bmi.framing import Framing
from bodyscan_gui.segmentation.segmenter import Segmenter
from bodyscan_gui.segmentation.weights import networks_available
from bodyscan_gui.support.arrays import Pixels
from bodyscan_gui.support.notices import notify
from bodyscan_gui.support.progress import Progress

SHARES = {"train": 0.70, "validation": 0.15, "test": 0.15}
LEFT_OUT = "left out"
LEAST_PEOPLE = 10
"""In each part. With fewer, the errors have no 90th percentile."""


@dataclass(frozen=True, eq=False)
class PictureCohort:
    rows: pd.DataFrame
    """One for each of the manifest's: id, subject, part, bmi, weight_kg, and the cause for which it is left out."""
    pictures: Pixels
    """(rows that are kept, height, width, 3)"""

    @property
    def kept(self) -> pd.DataFrame:
        return self.rows[self.rows.part != LEFT_OUT]


def split_by_person(subjects: Sequence[str], seed: int) -> list[str]:
    """Each row's part. People come in random order, and each joins the part that is furthest below its share."""
    people, rows, counts = np.unique(subjects, return_inverse=True, return_counts=True)
    lacking = len(subjects) * np.array(list(SHARES.values()))
    parts = np.zeros(len(people), int)
    for person in np.random.default_rng(seed).permutation(len(people)):
        parts[person] = lacking.argmax()
        lacking[parts[person]] -= counts[person]
    return np.array(list(SHARES))[parts[rows]].tolist()


def crop_hash(crop: Pixels) -> str:
    return hashlib.sha256(crop.tobytes()).hexdigest()[:12]


def holds_masks(manifest: Manifest) -> bool:
    """By its first picture that can be read."""
    for visit in manifest:
        try:
            return read_photo(_front(visit)).mask is not None
        except InputError:
            continue
    raise InputError(f"{manifest.path.name} names no front picture that can be read.")


def read_cohort(
    manifest: Manifest,
    framing: Framing,
    seed: int,
    progress: Progress,
    is_split: bool = True,
    seen: Collection[str] = (),
) -> PictureCohort:
    """The split comes before the filter, so that it is the same for every crop. `seen` crops rule out their people."""
    segmenter = cache(lambda: Segmenter(networks_available()))
    pictures = np.empty((len(manifest), framing.height_px, framing.width_px, 3), np.uint8)
    records: list[dict[str, object]] = []
    count = 0
    for visit in manifest:
        progress(len(records) / len(manifest), "Reading the pictures")
        name = visit.cells.get("id", "")
        record = {"id": name, "subject": visit.cells.get("subject", name), "bmi": np.nan, "weight_kg": np.nan}
        try:
            if (patient := visit.patient()).bmi is None:
                raise InputError("there is no weight_kg")
            photo, kind = read_photo(_front(visit)), ViewKind.FRONT
            view = (segmenter() if photo.mask is None else Segmenter(use_networks=False)).segment(photo, kind).view
            pictures[count] = framing.cut(view)
            record |= {"bmi": patient.bmi, "weight_kg": patient.weight_kg, "cause": ""}
            count += 1
        except InputError as error:
            record["cause"] = str(error)
        records.append(record)
    rows, pictures = pd.DataFrame(records), pictures[:count]
    people = rows.subject[rows.cause == ""]
    if seen and (is_seen := people.isin(people[[crop_hash(each) in seen for each in pictures]])).any():
        rows.loc[people.index[is_seen], "cause"] = "the network was trained on this person"
        pictures = pictures[~is_seen.to_numpy()]
        notify(f"{people[is_seen].nunique():,} people are left out, because the network was trained on them.")
    rows.insert(2, "part", np.where(rows.cause == "", split_by_person(rows.subject.tolist(), seed), LEFT_OUT))
    parts = {f"{part} part": [part] for part in SHARES} if is_split else {"cohort": list(SHARES)}
    for title, own in parts.items():
        if (size := rows.subject[rows.part.isin(own)].nunique()) < LEAST_PEOPLE:
            causes = rows.cause[rows.cause != ""]
            why = f" {len(causes)} rows were left out, most often because {causes.mode()[0]}." if len(causes) else ""
            raise InputError(f"The {title} has {size} people, and needs {LEAST_PEOPLE}: add people.{why}")
    return PictureCohort(rows, pictures)


def _front(visit: ManifestRow) -> Path:
    if (path := visit.path("front")) is None:
        raise InputError("there is no front picture")
    return path
