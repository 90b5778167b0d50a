"""A cohort's fitted bodies as mesh files, rebuilt from their shape scores."""

from collections.abc import Iterable
from pathlib import Path
from urllib.parse import quote

import numpy as np

from bodyscan_gui.core.bodies import Body
from bodyscan_gui.core.patient import Sex
from bodyscan_gui.core.quantities import shape_name
from bodyscan_gui.errors import InputError
from bodyscan_gui.intake.table_writer import Row
from bodyscan_gui.pipeline.method import Method
from bodyscan_gui.report.exports import write_mesh
from bodyscan_gui.support.files import require_free
from bodyscan_gui.support.progress import Progress

SUFFIX = ".body.ply"
"""Differs from a scan's suffix, since the scan may lie in the same folder under the same ID."""
_LONGEST_NAME = 120


def require_free_folder(folder: Path, overwrite: bool) -> None:
    if folder.is_file():
        raise InputError(f"{folder} is a file: name a folder for the meshes.")
    for earlier in folder.glob(f"*{SUFFIX}"):
        require_free(earlier, overwrite)


def write_meshes(folder: Path, rows: Iterable[Row], total: int, method: Method, progress: Progress) -> int:
    """Return how many were written. Earlier meshes are deleted, so that a row that now fails has none."""
    for earlier in list(folder.glob(f"*{SUFFIX}")):
        earlier.unlink()
    names: set[str] = set()
    for number, row in enumerate(rows, 1):
        progress(number / total, "Writing the meshes")
        if row.get(shape_name(0)) is None:
            continue
        # An ID is text, and never a path. Some disks take P1 and p1 for one name.
        name = quote(str(row["id"]), safe="").replace(".", "%2E")
        if name.casefold() in names or len(name) > _LONGEST_NAME:
            name = f"{name[:_LONGEST_NAME]} (row {number})"
        names.add(name.casefold())
        model = method.fitted_model(Sex(str(row["sex"])))
        points = model.points(np.array([row[shape_name(index)] for index in range(model.component_count)]))
        write_mesh(Body(points[: model.anatomy.vertex_count], model.anatomy.faces, {}), folder / f"{name}{SUFFIX}")
    return len(names)
