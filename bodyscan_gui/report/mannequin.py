"""A body as the patient's pages show it: with a featureless head, in a T-shirt and shorts.

An outline says nothing of a face, and a page that goes home should not show anybody naked.
"""

from dataclasses import replace

import numpy as np
from scipy import sparse
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation

from bodyscan_gui.body.model import load_body_model
from bodyscan_gui.body.parts import Part
from bodyscan_gui.body.render import Picture, lit, shade, vertex_normals
from bodyscan_gui.core.bodies import Body
from bodyscan_gui.core.patient import Sex
from bodyscan_gui.support.arrays import Floats, Indices

PORCELAIN = (226.0, 236.0, 244.0)
_SHIRT, _SHORTS = (176.0, 214.0, 218.0), (176.0, 192.0, 216.0)
_EDGE_RANGE_M = 0.16
"""The distances from a hem that one 8-bit channel spans."""


def draw_mannequin(
    body: Body, sex: Sex, turn_deg: float, size_px: tuple[int, int], colours: Floats | None = None
) -> Picture:
    """With `colours` for its vertices, the body is undressed, as a diagram."""
    parts = load_body_model(sex).parts
    shirt, shorts = _depths_in_garments_m(body, parts)
    neighbours = _averaging(body.faces)
    vertices, normals = _with_plain_head(*_draped(body, parts, neighbours), parts, neighbours)
    turn = Rotation.from_euler("y", turn_deg, degrees=True)
    # `shade` lights the mesh by its own normals, so that light is divided out and this one put in its place.
    turned = turn.apply(vertices)
    own_light, light = (lit(turned, body.faces, np.ones(1), each) for each in (None, turn.apply(normals)))
    if colours is not None:
        return shade(
            vertices, body.faces, turn_deg=turn_deg, size_px=size_px, vertex_colours=colours * light / own_light
        )
    # Hems are found for each pixel, since the mesh is too coarse to give them a clean edge.
    hems = (0.5 + each / _EDGE_RANGE_M for each in (shirt, shorts))
    channels = 255 * np.column_stack([light / 1.1, *hems]).clip(0, 1)
    picture = shade(vertices, body.faces, turn_deg=turn_deg, size_px=size_px, vertex_colours=channels / own_light)
    shading, *depths = np.moveaxis(picture.rgba[..., :3] / np.float32(255), 2, 0)
    in_shirt, in_shorts = (((each - 0.5) * _EDGE_RANGE_M * picture.px_per_m + 0.5).clip(0, 1) for each in depths)
    shares = np.dstack([(1 - in_shirt) * (1 - in_shorts), in_shirt, (1 - in_shirt) * in_shorts])
    rgb = shares @ np.array([PORCELAIN, _SHIRT, _SHORTS], np.float32) * (1.1 * shading[..., None])
    return replace(picture, rgba=np.dstack([rgb.clip(0, 255).astype(np.uint8), picture.rgba[..., 3]]))


def blended(colours: Floats, faces: Indices) -> Floats:
    """Vertex colours with the borders between them softened."""
    return _smoothed(colours, _averaging(faces), 0.5, 4)


def _averaging(faces: Indices) -> sparse.csr_array:
    """The matrix that gives each vertex the mean of its neighbours' values."""
    links = sparse.csr_array((np.ones(faces.size), (faces.ravel(), np.roll(faces, 1, axis=1).ravel())))
    return sparse.csr_array(links / links.sum(axis=1)[:, None])


def _smoothed(values: Floats, neighbours: sparse.csr_array, strength: Floats | float, steps: int) -> Floats:
    for _ in range(steps):
        values = values + strength * (neighbours @ values - values)
    return values


def _draped(body: Body, parts: Indices, neighbours: sparse.csr_array) -> tuple[Floats, Floats]:
    """Vertices and normals with the front of the trunk on its convex hull, as a shirt hangs."""
    vertices, (chest, waist) = body.vertices_m.copy(), (body.tapes_m[name] for name in ("chest_cm", "waist_iliac_cm"))
    normals, (_, y, z) = vertex_normals(vertices, body.faces), body.vertices_m.T
    hangs = (parts == Part.TRUNK) & (z > chest[:, 2].mean()) & (y > waist[0, 1] - 0.04) & (y < chest[0, 1] + 0.16)
    planes = ConvexHull(vertices[hangs]).equations
    planes = planes[planes[:, 2] > 0.05]
    fronts = -(vertices[hangs, :2] @ planes[:, :2].T + planes[:, 3]) / planes[:, 2]
    share = _smoothed(hangs.astype(float), neighbours, 0.5, 4)[hangs].clip(0.6, 0.9) / 0.3 - 2
    vertices[hangs, 2] += share * (fronts.min(axis=1) - z[hangs])
    normals[hangs] += share[:, None] * (planes[fronts.argmin(axis=1), :3] - normals[hangs])
    return vertices, _smoothed(normals, neighbours, 0.6 * (parts == Part.TRUNK)[:, None], 8)


def _depths_in_garments_m(body: Body, parts: Indices) -> tuple[Floats, Floats]:
    """How far each vertex lies inside the shirt's nearest hem, and the shorts'. Negative outside."""
    neck, arm, forearm, hip, thigh = (
        body.tapes_m[f"{name}_cm"].mean(axis=0) for name in ("neck", "upper_arm", "forearm", "hip", "mid_thigh")
    )
    on_arm, right_side = np.isin(parts, (Part.ARM, Part.HAND)), body.vertices_m.copy()
    right_side[:, 0] = np.copysign(right_side[:, 0], arm[0])
    (x, y, z), neck_radius = (body.vertices_m - neck).T, np.ptp(body.tapes_m["neck_cm"][:, 0]) / 2
    below_collar = 0.6 * (np.hypot(x, z) - neck_radius - 0.02) - 0.5 * y - 0.024
    above_cuff = (arm - right_side) @ (forearm - arm) / np.linalg.norm(forearm - arm)
    above_hem = body.vertices_m[:, 1] - hip[1] - 0.05
    shirt = np.minimum(below_collar, np.where(on_arm, above_cuff, above_hem))
    shorts = np.where(on_arm, -1, np.minimum(body.vertices_m[:, 1] - thigh[1] + 0.04, 0.05 - above_hem))
    return np.where(parts == Part.HEAD, -1, shirt), shorts


def _with_plain_head(
    vertices: Floats, normals: Floats, parts: Indices, neighbours: sparse.csr_array
) -> tuple[Floats, Floats]:
    """Vertices and normals with the head drawn onto an ellipsoid."""
    head = vertices[parts == Part.HEAD]
    low, high = head.min(axis=0), head.max(axis=0)
    centre, radii = (low + high) / 2 - [0, 0, 0.006], (high - low) / 2 * [0.88, 1, 0.92]
    unit = (vertices - centre) / radii
    unit /= np.linalg.norm(unit, axis=1, keepdims=True)
    share = _smoothed((parts == Part.HEAD)[:, None].astype(float), neighbours, 0.5, 6)
    vertices = vertices + share * (centre + radii * unit - vertices)
    normals += share * (unit / radii * radii.mean() - normals)
    return vertices, normals / np.linalg.norm(normals, axis=1, keepdims=True)
