"""Registering one template to each of many scans, and bringing the meshes together."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from bodyscan_gui.core.messages import Status, worst_status
from bodyscan_gui.errors import InputError
from bodyscan_gui.intake.table_writer import Cell
from bodyscan_gui.registration.alignment import align, require_unit
from bodyscan_gui.registration.patient import doubts_about
from bodyscan_gui.registration.registration import register, require_smoothness
from bodyscan_gui.registration.scan import read_scan
from bodyscan_gui.registration.skin import ScanSurface
from bodyscan_gui.registration.template import Template
from bodyscan_gui.registration.warp import bend
from bodyscan_gui.research.scans.cache import Outcome, OutcomeCache, store_outcome, stored_outcome
from bodyscan_gui.research.workers import map_in_order
from bodyscan_gui.support.arrays import Floats
from bodyscan_gui.support.progress import Progress, part_of, silent

LEAST_SCANS = 3
_CHOOSING_SHARE = 0.2
_KILLED = "This scan's process was killed: thin the mesh, or use fewer jobs."


@dataclass(frozen=True)
class ScanOptions:
    """How `register_scans` treats the scans.

    Attributes:
        unit: The scans' unit, if it is not to be worked out.
        smoothness: Above 1, the mesh follows the scan less closely.
        leave_out_mm: A radius around each of some landmarks, within which the scan is not followed.
        keep_template: Otherwise a head template first takes the shape of the scan that is nearest the mean.
    """

    unit: str | None = None
    smoothness: float = 1.0
    leave_out_mm: Mapping[str, float] = field(default_factory=dict)
    keep_template: bool = False

    def __post_init__(self) -> None:
        require_unit(self.unit)
        require_smoothness(self.smoothness)


_Step = Callable[[Template, ScanOptions, Path], Outcome]


@dataclass(frozen=True, eq=False)
class _Run:
    options: ScanOptions
    jobs: int
    cache: OutcomeCache

    def map(
        self, step: _Step, paths: Sequence[Path], template: Template, progress: Progress, title: str
    ) -> list[Outcome]:
        """Only the scans that the cache lacks are worked on."""
        progress(0, title)
        entries = self.cache.entries(paths, template, step.__name__, self.options.unit, self.options.smoothness)
        outcomes = {at: outcome for at, entry in enumerate(entries) if (outcome := stored_outcome(entry))}
        if waiting := [at for at in range(len(paths)) if at not in outcomes]:
            if not template.model:
                _ = template.modes  # Worked out here, and not again in each worker for each scan.
            work, killed = partial(_catching_bad_input, step, template, self.options), partial(_failed, _KILLED)
            jobs = min(self.jobs, len(waiting))
            with closing(map_in_order(work, [paths[at] for at in waiting], jobs, killed)) as results:
                for at, outcome in zip(waiting, results, strict=True):
                    store_outcome(entries[at], outcome)
                    outcomes[at] = outcome
                    progress(len(outcomes) / len(paths), title)
        return [outcomes[at] for at in range(len(paths))]


def register_each(
    paths: Sequence[Path], template: Template, options: ScanOptions, jobs: int, cache: OutcomeCache, progress: Progress
) -> tuple[list[Outcome], Template]:
    """Each scan's outcome, and the template as it was used."""
    chosen, run = None, _Run(options, jobs, cache)
    # A body template takes each person's size and pose from its model, so it has no need of a nearer start.
    if not (options.keep_template or template.model or len(paths) < LEAST_SCANS):
        chosen, template = _nearest_the_mean(paths, template, run, part_of(progress, 0, _CHOOSING_SHARE))
        progress = part_of(progress, _CHOOSING_SHARE, 1)
    outcomes = run.map(_outcome, paths, template, progress, "Registering")
    for path, outcome in zip(paths, outcomes, strict=True):
        outcome.row["template"] = "yes" if path == chosen else None
    return outcomes, template


def superimpose(meshes: Floats, template: Template) -> Floats:
    """Generalised Procrustes analysis, by area and without scaling: size is part of shape."""
    weights = template.surface.areas * template.is_fitted
    weights /= weights.sum()
    target, moved = template.vertices, meshes.copy()
    for _ in range(2):
        for vertices in moved:
            vertices -= weights @ vertices
            vertices[:] = Rotation.align_vectors(target - weights @ target, vertices, weights)[0].apply(vertices)
        target = moved.mean(axis=0, dtype=float)
    return moved


def _nearest_the_mean(
    paths: Sequence[Path], template: Template, run: _Run, progress: Progress
) -> tuple[Path | None, Template]:
    """As in the head-shape paper (2018): the scan nearest the mean, with its holes filled by the starting mesh."""
    outcomes = run.map(_rough_outcome, paths, template, progress, "Choosing the template")
    rough = {path: each.vertices_m for path, each in zip(paths, outcomes, strict=True) if each.vertices_m is not None}
    if rough:
        shapes = superimpose(np.array(list(rough.values())), template)[:, template.is_fitted]
        distances = np.linalg.norm(shapes - shapes.mean(axis=0), axis=2).mean(axis=1)
        for _, path in sorted(zip(distances, rough, strict=True)):
            (outcome,) = run.map(_outcome, [path], template, part_of(progress, 1, 1), "Choosing the template")
            if outcome.is_ok and outcome.vertices_m is not None:
                return path, template.reshaped(outcome.vertices_m.astype(float))
    return None, template


def _catching_bad_input(step: _Step, template: Template, options: ScanOptions, path: Path) -> Outcome:
    try:
        return step(template, options, path)
    except InputError as error:
        return _failed(str(error), path)


def _failed(cause: str, path: Path) -> Outcome:
    return Outcome({"id": path.stem, "status": Status.FAILED.value, "message": cause})


def _rough_outcome(template: Template, options: ScanOptions, path: Path) -> Outcome:
    scan = read_scan(path)
    skin = ScanSurface(align(scan, template, options.unit)(scan.vertices), scan.faces)
    return Outcome({}, bend(template, skin, {}, silent, roughly=True).astype(np.float32))


def _outcome(template: Template, options: ScanOptions, path: Path) -> Outcome:
    found = register(read_scan(path), template, unit=options.unit, smoothness=options.smoothness)
    doubts = list(doubts_about(found, template))
    row: dict[str, Cell] = {
        "id": path.stem,
        "status": worst_status(doubts).value,
        "message": " ".join(doubt.text for doubt in doubts) or None,
        "unit": found.placement.unit,
        "distance_mm": round(found.distance_mm, 3),
        "coverage_pct": round(100 * found.coverage, 1),
    }
    vertices = found.posed.to_reference_pose(found.vertices_m) if found.posed else found.vertices_m
    return Outcome(row, vertices[: len(template.vertices)].astype(np.float32))
