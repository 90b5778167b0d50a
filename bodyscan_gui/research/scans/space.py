"""From a cohort's raw scans to its shape space."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from bodyscan_gui.arrays import Floats
from bodyscan_gui.body.body import Body
from bodyscan_gui.body.chosen import ChosenModel
from bodyscan_gui.errors import InputError
from bodyscan_gui.files import FilePath
from bodyscan_gui.intake.meshes import SCAN_SUFFIXES
from bodyscan_gui.overwrite import require_free
from bodyscan_gui.progress import Progress, part_of, silent
from bodyscan_gui.quantities import shape_name
from bodyscan_gui.report.exports import write_mesh
from bodyscan_gui.research.scans.alignment import align
from bodyscan_gui.research.scans.registration import Registration, register, require_smoothness
from bodyscan_gui.research.scans.scan import Scan, read_scan
from bodyscan_gui.research.scans.skin import Skin
from bodyscan_gui.research.scans.template import Template, open_template
from bodyscan_gui.research.scans.warp import bend
from bodyscan_gui.research.table_writer import Cell, write_table
from bodyscan_gui.simulation.space import ShapeSpace
from bodyscan_gui.simulation.space_files import save_space

TABLE, SPACE, BODY_MODEL, MESHES = "scans.csv", "space.npz", "body-model.npz", "registered"
LEAST_SCANS = 3
MOST_COMPONENTS = 72
_BODY_MEASURES = ("stature_cm", "chest_cm", "waist_who_cm", "hip_cm", "upper_arm_cm", "thigh_cm", "inseam_cm")


@dataclass(frozen=True)
class ScanOptions:
    unit: str | None = None
    smoothness: float = 1.0
    leave_out_mm: Mapping[str, float] = field(default_factory=dict)
    """A radius around each of some landmarks of the template."""
    keep_template: bool = False
    """Otherwise a head template first takes the shape of the scan that is nearest the mean."""


@dataclass(frozen=True, eq=False)
class BuiltSpace:
    rows: list[dict[str, Cell]]
    """As in the table, one for each scan."""
    space: ShapeSpace | None
    """None with fewer than three scans registered."""
    written: list[Path]


def register_scans(
    scans: FilePath | Iterable[FilePath],
    template: FilePath,
    out: FilePath,
    options: ScanOptions | None = None,
    *,
    overwrite: bool = False,
    progress: Progress = silent,
) -> BuiltSpace:
    """Register `template` to each scan, or to each in a folder, and take the principal components. One fails alone."""
    options, out = options or ScanOptions(), Path(out)
    paths = _scan_files([scans] if isinstance(scans, str | os.PathLike) else scans)
    earlier = [out / TABLE, out / SPACE, out / BODY_MODEL, *sorted((out / MESHES).glob("*.ply"))]
    for path in earlier:
        require_free(path, overwrite, [*paths, template])
    require_smoothness(options.smoothness)
    mesh = open_template(template).leaving_out(options.leave_out_mm)

    rows: list[dict[str, Cell]] = [{"id": path.stem, "status": "failed"} for path in paths]
    # A body template takes each person's size and pose from its model, so it has no need of a nearer start.
    share = 0.0 if options.keep_template or mesh.model or len(paths) < LEAST_SCANS else 0.2
    if share and (nearest := _nearest_the_mean(paths, mesh, options, part_of(progress, 0, share))):
        rows[nearest[0]]["template"], mesh = "yes", nearest[1]
    done, meshes = [], []
    for at, (path, row) in enumerate(zip(paths, rows, strict=True)):
        step = part_of(part_of(progress, share, 1), at / len(paths), (at + 1) / len(paths))
        try:
            found = _register(read_scan(path), mesh, options, step)
        except InputError as error:
            row["message"] = str(error)
            continue
        row |= {"status": "ok", "unit": found.placement.unit, "distance_mm": round(found.distance_mm, 3)}
        row["coverage_pct"] = round(100 * found.coverage, 1)
        vertices = found.stand.to_reference_pose(found.vertices_m) if found.stand else found.vertices_m
        meshes.append(vertices[: len(mesh.vertices)].astype(np.float32))
        done.append(row)
    if not done:
        raise InputError(f"No scan could be registered. {paths[0].name}: {rows[0]['message']}")

    aligned = np.array(meshes) if mesh.model else superimpose(np.array(meshes), mesh)
    space = _space_of(aligned, mesh, out.absolute().name, done)
    for path in earlier:
        path.unlink(missing_ok=True)
    for row, vertices in zip(done, aligned, strict=True):
        write_mesh(Body(vertices, mesh.faces, {}), out / MESHES / f"{row['id']}.ply")
    if space:
        save_space(space, out / SPACE)
    if space and mesh.sex:
        ChosenModel("space", mesh.sex, space.mean_m, space.directions_m).save(out / BODY_MODEL)
    write_table(out / TABLE, list(dict.fromkeys(["id", "status", "message", "template", *done[0]])), rows)
    return BuiltSpace(rows, space, [out / name for name in (TABLE, MESHES, SPACE, BODY_MODEL) if (out / name).exists()])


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


def _space_of(meshes: Floats, template: Template, name: str, rows: Sequence[dict[str, Cell]]) -> ShapeSpace | None:
    """Also enters each person's measures and scores in their row."""
    table: dict[str, list[float]] = {}
    if model := template.model:
        for points in map(model.anatomy.with_landmarks, meshes):
            for measure in _BODY_MEASURES:
                table.setdefault(measure, []).append(model.measurer.read(points, measure).value)
    columns = table | {label: [ruler.read(each).value for each in meshes] for label, ruler in template.rulers.items()}
    space = None
    if len(meshes) >= LEAST_SCANS:
        space = ShapeSpace.from_meshes(
            name, meshes, template.faces, measures=table, rulers=template.rulers, most_components=MOST_COMPONENTS
        )
        directions = space.directions_m.reshape(-1, space.component_count)
        scores = (meshes - space.mean_m).reshape(len(meshes), -1) @ directions / (directions**2).sum(axis=0)
        columns |= {shape_name(index): column.tolist() for index, column in enumerate(scores.T)}
    for at, row in enumerate(rows):
        row |= {label: round(values[at], 3) for label, values in columns.items()}
    return space


def _nearest_the_mean(
    paths: Sequence[Path], template: Template, options: ScanOptions, progress: Progress
) -> tuple[int, Template] | None:
    """Paper 4's template: the person whose rough shape is nearest the mean, made whole by the starting mesh."""
    rough = {}
    for at, path in enumerate(paths):
        progress(at / len(paths), "Choosing the template")
        try:
            scan = read_scan(path)
            skin = Skin(align(scan, template, options.unit)(scan.vertices), scan.faces)
        except InputError:
            continue  # It is reported when its turn comes.
        rough[at] = bend(template, skin, {}, silent, roughly=True).astype(np.float32)
    if not rough:
        return None
    shapes = superimpose(np.array(list(rough.values())), template)[:, template.is_fitted]
    distances = np.linalg.norm(shapes - shapes.mean(axis=0), axis=2).mean(axis=1)
    for at in np.array(list(rough))[distances.argsort()].tolist():
        try:
            return at, template.reshaped(_register(read_scan(paths[at]), template, options, silent).vertices_m)
        except InputError:
            continue
    return None


def _register(scan: Scan, template: Template, options: ScanOptions, progress: Progress) -> Registration:
    return register(scan, template, unit=options.unit, smoothness=options.smoothness, progress=progress)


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
