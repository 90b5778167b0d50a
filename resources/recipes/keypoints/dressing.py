"""Hair, clothes and segmentation faults, drawn over a bare silhouette."""

import cv2
import numpy as np

from bodyscan_gui.body.anatomy import Anatomy
from bodyscan_gui.body.parts import Part
from bodyscan_gui.support.arrays import Mask
from bodyscan_gui.synthetic.rendering import Rendering


def dress(anatomy: Anatomy, rendering: Rendering, rng: np.random.Generator, clothed: bool) -> Mask:
    image = rendering.mask.astype(np.uint8)
    skin_px = rendering.points_px[: anatomy.vertex_count]
    px_per_m = float(np.ptp(skin_px[:, 1])) / 1.7

    def at(name: str) -> np.ndarray:
        return rendering.points_px[anatomy.landmark(name)]

    def blob(centre: np.ndarray, radii_m: np.ndarray, value: int = 1) -> None:
        cv2.ellipse(image, (centre.tolist(), (2 * px_per_m * radii_m).tolist(), rng.normal(0, 20)), value, cv2.FILLED)

    def wrap(among: np.ndarray) -> None:
        cv2.fillConvexPoly(image, cv2.convexHull(skin_px[among].round().astype(np.int32)), 1)

    skull = (at("left_ear") + at("right_ear") + at("crown")) / 3
    behind = np.array([skull[0] - at("nose")[0], 0])
    if rng.random() < 0.8:
        blob(skull + 0.1 * behind, rng.uniform(0.075, 0.115, 2))
    if rng.random() < 0.35:
        blob(skull + behind + px_per_m * rng.normal([0, -0.03], [0.03, 0.07]), rng.uniform(0.02, 0.06, 2))
    if rng.random() < 0.2:
        blob(skull + 0.5 * behind + [0, 0.12 * px_per_m], rng.uniform([0.07, 0.1], [0.13, 0.22]))
    if clothed:
        torso = anatomy.region(Part.TRUNK, Part.THIGH)
        hem = np.interp(rng.random() ** 3, [0, 1], [at("pelvis")[1], at("right_knee")[1]])
        if rng.random() < 0.6:
            wrap(torso & (skin_px[:, 1] > at("chest")[1]) & (skin_px[:, 1] < hem))
        for side in (anatomy.on_right, ~anatomy.on_right) if rng.random() < 0.6 else ():
            wrap(anatomy.region(Part.THIGH, Part.SHANK) & side)
            wrap(anatomy.region(Part.FOOT) & side)
    # A smooth random threshold on the blurred mask swells it here and trims it there.
    level = cv2.resize(rng.normal(0.3 if clothed else 0.5, 0.14 if clothed else 0.08, (14, 9)), image.shape[::-1])
    blurred = cv2.GaussianBlur(image.astype(np.float32), (0, 0), px_per_m * (0.014 if clothed else 0.006))
    image = (blurred > level.clip(0.04, 0.9)).astype(np.uint8)
    for _ in range(rng.poisson(0.4)):
        blob(skin_px[rng.integers(len(skin_px))], rng.uniform(0.01, 0.06, 2), int(rng.random() < 0.5))
    return image.view(np.bool_)
