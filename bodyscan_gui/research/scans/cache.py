"""Each scan's registration on disk, so that a run resumes, and a scan that is added costs only itself."""

import hashlib
import json
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from bodyscan_gui.core.messages import Status
from bodyscan_gui.errors import InputError
from bodyscan_gui.intake.table_writer import Cell
from bodyscan_gui.registration.landmarks import landmarks_path
from bodyscan_gui.registration.template import Template
from bodyscan_gui.research.cohort.digests import content_digest, digest_of, engine_digest
from bodyscan_gui.support.arrays import Floats
from bodyscan_gui.support.files import DAMAGE, replacing


@dataclass(frozen=True, eq=False)
class Outcome:
    row: dict[str, Cell]
    vertices_m: Floats | None = None
    """None if it failed. A body stands in the reference pose."""

    @property
    def is_ok(self) -> bool:
        return self.row["status"] == Status.OK


class OutcomeCache:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._used: set[Path] = set()

    def entries(self, scans: Collection[Path], template: Template, *settings: object) -> list[Path | None]:
        """Each scan's file, named after all that decides its outcome. None for a scan that cannot be opened."""
        arrays = (template.vertices, template.faces, template.is_fitted)
        mesh = hashlib.sha256(b"".join(each.tobytes() for each in arrays)).hexdigest()
        basis = digest_of(engine_digest(), mesh, template.landmarks, settings)
        entries = [self._entry(scan, basis) for scan in scans]
        self._used.update(filter(None, entries))
        return entries

    def prune(self) -> None:
        """Keep nothing of a scan that has left the cohort."""
        for entry in set(self._folder.glob("*.npz")) - self._used:
            entry.unlink()

    def _entry(self, scan: Path, basis: str) -> Path | None:
        try:
            files = [content_digest(each) for each in (scan, landmarks_path(scan)) if each is scan or each.exists()]
        except InputError:
            return None
        return self._folder / f"{digest_of(basis, scan.name, files)}.npz"


def stored_outcome(entry: Path | None) -> Outcome | None:
    try:
        with np.load(entry or "") as stored:
            return Outcome(json.loads(str(stored["row"])), stored["vertices_m"])
    except (OSError, *DAMAGE):
        return None


def store_outcome(entry: Path | None, outcome: Outcome) -> None:
    """A failure is not kept: a locked file or a killed process is tried again next time."""
    if entry and outcome.vertices_m is not None:
        with replacing(entry) as scratch:
            np.savez(scratch, row=json.dumps(outcome.row), vertices_m=outcome.vertices_m)
