"""Registering the template to one scan."""

from dataclasses import dataclass

import numpy as np

from bodyscan_gui.body.render import vertex_normals
from bodyscan_gui.errors import InputError
from bodyscan_gui.registration.alignment import Placement, align, shared_landmarks
from bodyscan_gui.registration.articulation import PosedBody, articulate, with_heels_down
from bodyscan_gui.registration.scan import Scan
from bodyscan_gui.registration.scenery import without_scenery
from bodyscan_gui.registration.skin import ScanSurface
from bodyscan_gui.registration.template import Template
from bodyscan_gui.registration.warp import bend, drape
from bodyscan_gui.support.arrays import Floats, Mask
from bodyscan_gui.support.blas import one_blas_thread
from bodyscan_gui.support.progress import Progress, part_of, silent

LEAST_COVERAGE = 0.7
_COVERED_WITHIN = 0.008
"""Of the template's size: 2 mm on a head and 6 mm on a body."""
_MOST_TURN_DEG = 16.0
"""A template can be wrapped round almost anything. Its normals turn about 10 degrees on a head, and 20 on an egg."""
SMOOTHNESS_RANGE = (0.1, 20.0)


@dataclass(frozen=True, eq=False)
class Registration:
    vertices_m: Floats
    """On the scan, once `placement` has turned it upright and into metres."""
    placement: Placement
    distance_mm: float
    """The mean from the scan to the mesh. What lies past the edge of the template, or is left out, does not count."""
    is_covered: Mask
    """(vertices,) where the scan lies right under the template."""
    coverage: float
    """The covered share of the fitted area."""
    posed: PosedBody | None
    """For a body template."""


def register(
    scan: Scan,
    template: Template,
    *,
    unit: str | None = None,
    smoothness: float = 1.0,
    progress: Progress = silent,
) -> Registration:
    """`unit` is found from the scan's size unless given. A noisier scanner needs more `smoothness`."""
    require_smoothness(smoothness)
    with one_blas_thread():
        progress(0, "Finding the way up")
        scan = without_scenery(scan) if template.model else scan
        placement = align(scan, template, unit)
        skin = ScanSurface(placement(scan.vertices), scan.faces)
        landmarks = {name: placement(scan.landmarks[name]) for name in shared_landmarks(scan, template)}
        coarse = part_of(progress, 0.2, 0.7)
        posed = articulate(template.model, skin, landmarks, coarse) if template.model else None
        start = posed.vertices if posed else bend(template, skin, landmarks, coarse)
        vertices = drape(template, start, skin, smoothness, part_of(progress, 0.7, 1))
    vertices = with_heels_down(posed.model, vertices) if posed else vertices
    matches, areas = skin.nearest(vertices), template.surface.areas * template.is_fitted
    normals = vertex_normals(vertices, template.faces)
    is_covered = matches.trust(normals, _COVERED_WITHIN * template.size_m) > 0.25
    coverage = float(np.average(is_covered, weights=areas))
    if coverage < LEAST_COVERAGE:
        raise InputError(
            f"The scan covers only {coverage:.0%} of the {template.name} template: "
            "check that it is whole and of that kind, or pick landmarks on it."
        )
    cosines = (normals * vertex_normals(template.vertices, template.faces)).sum(axis=1)[template.is_fitted]
    if not posed and np.degrees(np.arccos(cosines.clip(-1, 1))).mean() > _MOST_TURN_DEG:
        raise InputError(
            f"The {template.name} template lost its features on this scan: "
            "check that it is of that kind, leave out what hides them, or pick landmarks on it."
        )
    return Registration(vertices, placement, _distance_mm(skin, vertices, template), is_covered, coverage, posed)


def _distance_mm(skin: ScanSurface, vertices: Floats, template: Template) -> float:
    """From the scan, since the vertices themselves were put on it and say nothing of what lies between them."""
    back = ScanSurface(vertices, template.faces).nearest(skin.samples[:5000], 4)
    # The underside of a bust, which the template does not have, finds the skin above it from behind.
    is_facing = (back.normals * skin.normals[skin.sample_faces[:5000]]).sum(axis=1) > 0
    counts = template.is_fitted[template.faces[back.faces]].all(axis=1) & ~back.is_over_hole & is_facing
    return 1000 * float(back.distances[counts].mean())


def require_smoothness(smoothness: float) -> None:
    low, high = SMOOTHNESS_RANGE
    if not low <= smoothness <= high:
        raise InputError(f"The smoothness must be between {low:g} and {high:g}, not {smoothness:g}.")
