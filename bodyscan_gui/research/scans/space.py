"""From a cohort's raw scans to its shape space."""

import os
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from bodyscan_gui.body.chosen import ChosenModel
from bodyscan_gui.core.bodies import Body
from bodyscan_gui.core.quantities import shape_name
from bodyscan_gui.errors import InputError
from bodyscan_gui.intake.meshes import SCAN_SUFFIXES
from bodyscan_gui.intake.table_writer import Cell, write_table
from bodyscan_gui.registration.template import Template, open_template
from bodyscan_gui.report.exports import write_mesh
from bodyscan_gui.research.scans.attributes import read_attributes
from bodyscan_gui.research.scans.cache import OutcomeCache
from bodyscan_gui.research.scans.cohort import LEAST_SCANS, ScanOptions, register_each, superimpose
from bodyscan_gui.research.workers import job_count
from bodyscan_gui.simulation.space import ShapeSpace, save_space
from bodyscan_gui.support.arrays import Floats
from bodyscan_gui.support.files import FilePath, require_free
from bodyscan_gui.support.progress import Progress, silent

TABLE, SPACE, BODY_MODEL, MESHES = "scans.csv", "space.npz", "body-model.npz", "registered"
CACHE = "bodyscan-cache"
_SCANS_PER_WORKER, _WORKER_BYTES = 5, 2.5e9
MOST_COMPONENTS = 72
_BODY_MEASURES = ("stature_cm", "chest_cm", "waist_who_cm", "hip_cm", "upper_arm_cm", "thigh_cm", "inseam_cm")


@dataclass(frozen=True, eq=False)
class BuiltSpace:
    rows: list[dict[str, Cell]]
    """As in the table, one for each scan."""
    space: ShapeSpace | None
    """None with fewer than three scans that are ok."""
    written: list[Path]


def register_scans(
    scans: FilePath | Iterable[FilePath],
    template: FilePath,
    out: FilePath,
    options: ScanOptions | None = None,
    *,
    attributes: FilePath | None = None,
    jobs: int | None = None,
    overwrite: bool = False,
    progress: Progress = silent,
) -> BuiltSpace:
    """Register a template to each scan, and make a shape space of those that are `ok`.

    A scan that an earlier run to `out` registered in the same way is not registered again.

    Args:
        scans: Mesh files, or a folder of them.
        template: `female`, `male`, `head`, or a mesh's path.
        out: The folder for the meshes, the table and the space.
        options: See `ScanOptions`.
        attributes: A table with each scan's name as `id`. Its columns of numbers become measures of the space.
        jobs: The number of worker processes. By default, as many as the cores and memory allow.
        overwrite: Whether existing files may be replaced.
        progress: Called with the share done and the step's name. It may raise `Cancelled`.

    Returns:
        Each scan's row, the space if enough scans were `ok`, and the paths written.

    Raises:
        InputError: If the output exists or cannot be written, or no scan could be registered.
    """
    options, out = options or ScanOptions(), Path(out)
    paths = _scan_files([scans] if isinstance(scans, str | os.PathLike) else scans)
    earlier = [out / TABLE, out / SPACE, out / BODY_MODEL, *sorted((out / MESHES).glob("*.ply"))]
    for path in earlier:
        require_free(path, overwrite, [*paths, template, attributes])
    given = read_attributes(Path(attributes), paths) if attributes else pd.DataFrame(index=range(len(paths)))
    jobs = job_count(jobs, len(paths), _SCANS_PER_WORKER, _WORKER_BYTES)
    mesh = open_template(template).leaving_out(options.leave_out_mm)
    cache = OutcomeCache(out / CACHE)
    outcomes, mesh = register_each(paths, mesh, options, jobs, cache, progress)
    rows, done = [each.row for each in outcomes], [each for each in outcomes if each.vertices_m is not None]
    if not done:
        raise InputError(f"No scan could be registered. {paths[0].name}: {rows[0]['message']}")

    meshes, is_ok = np.array([each.vertices_m for each in done]), np.array([each.is_ok for each in done])
    meshes = meshes if mesh.model else superimpose(meshes, mesh)
    columns, given = _measures(meshes, mesh), given[[each.vertices_m is not None for each in outcomes]]
    # A measure that the mesh gives too keeps both values.
    columns |= {f"given_{name}" if name in columns else str(name): each.to_numpy() for name, each in given.items()}
    space = None
    if is_ok.sum() >= LEAST_SCANS:
        # A space reads its rulers' measures itself.
        others = {name: values[is_ok] for name, values in columns.items() if name not in mesh.rulers}
        space = ShapeSpace.from_meshes(
            out.absolute().name,
            meshes[is_ok],
            mesh.faces,
            measures=others,
            rulers=mesh.rulers,
            most_components=MOST_COMPONENTS,
        )
        columns |= {shape_name(index): scores for index, scores in enumerate(space.scores_of(meshes).T)}

    for path in earlier:
        path.unlink(missing_ok=True)
    for at, outcome in enumerate(done):
        outcome.row.update({name: round(float(values[at]), 3) for name, values in columns.items()})
        write_mesh(Body(meshes[at], mesh.faces, {}), out / MESHES / f"{outcome.row['id']}.ply")
    if space:
        save_space(space, out / SPACE)
    if space and mesh.sex:
        ChosenModel("space", mesh.sex, space.mean_m, space.directions_m).save(out / BODY_MODEL)
    write_table(out / TABLE, list(dict.fromkeys(["id", "status", "message", "template", *done[0].row])), rows)
    cache.prune()
    return BuiltSpace(rows, space, [out / name for name in (TABLE, MESHES, SPACE, BODY_MODEL) if (out / name).exists()])


def _measures(meshes: Floats, template: Template) -> dict[str, Floats]:
    if model := template.model:
        bodies = map(model.anatomy.with_landmarks, meshes)
        table = np.array([[model.measurer.read(points, name).value for name in _BODY_MEASURES] for points in bodies])
        return dict(zip(_BODY_MEASURES, table.T, strict=True))
    return {name: np.array([ruler.read(each).value for each in meshes]) for name, ruler in template.rulers.items()}


def _scan_files(sources: Iterable[FilePath]) -> list[Path]:
    paths = [
        path
        for source in map(Path, sources)
        for path in (sorted(filter(_is_scan, source.iterdir())) if source.is_dir() else [source])
    ]
    if not paths:
        raise InputError(f"There is no scan there: name {', '.join(SCAN_SUFFIXES)} files, or a folder of them.")
    name, count = Counter(path.stem.casefold() for path in paths).most_common(1)[0]
    if count > 1:
        raise InputError(f"{count} scans are named {name}: each needs a name of its own.")
    return paths


def _is_scan(path: Path) -> bool:
    """Not the hidden companion that macOS writes beside each file on a memory stick."""
    return path.suffix.lower() in SCAN_SUFFIXES and not path.name.startswith(".")
