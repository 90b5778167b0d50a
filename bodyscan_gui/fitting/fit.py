"""The outcome of fitting one body to its views."""

from collections.abc import Mapping
from dataclasses import dataclass

from bodyscan_gui.arrays import Floats, Indices, Mask
from bodyscan_gui.views import Keypoints, View


@dataclass(frozen=True, eq=False)
class ViewFit:
    view: View
    keypoints: Keypoints
    """Those that the fit used: the view's own, or else the ones found in its mask."""
    silhouette: Mask
    """The fitted body as this view's camera sees it, of the mask's size."""
    iou: float
    contour_px: Floats
    """(points, 2), evenly spaced along the mask's outline."""
    gap_mm: Floats
    """(points,) how far the mask's outline lies outside (+) or inside (-) the body's."""
    nearest_vertex: Indices
    """(points,) the vertex of `Body.vertices_m` that answers for each point."""
    part: Indices
    """(points,) the `body.parts.Part` of that vertex."""
    focal_px: float
    distance_m: float
    tilt_deg: float
    """Positive when the camera looks down."""
    roll_deg: float


@dataclass(frozen=True, eq=False)
class Fit:
    shape: Floats
    """(components,) scores in standard deviations of the sex's shape space."""
    covariance: Floats
    """(components, components) of `shape`."""
    views: tuple[ViewFit, ...]
    """In the order given."""
    energies: tuple[Mapping[str, float], ...]
    """For each iteration, the value of each term of the objective."""
