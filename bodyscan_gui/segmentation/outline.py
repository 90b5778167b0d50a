"""The outline of the person in a mask, without stray blobs and pinholes."""

from dataclasses import dataclass
from itertools import compress
from typing import NamedTuple

import cv2
import numpy as np

from bodyscan_gui.errors import InputError
from bodyscan_gui.support.arrays import Floats, Indices, Mask

_LEAST_PIECE_SHARE = 0.12
"""Of the largest piece: a belt may cut a mask in two, and both halves are the person."""
_LEAST_HOLE_SHARE = 0.002
"""Of the largest piece: the gap inside a bent arm is larger."""
_MOST_SPOT_SHARE, _SPOT_ROUNDNESS = 0.02, 0.65
"""A small, compact hole is a buckle or a print. Gaps between limbs are long or pointed."""
_LEAST_HEIGHT_PX = 64


class Bounds(NamedTuple):
    left: int
    top: int
    width: int
    height: int


@dataclass(frozen=True, eq=False)
class Outline:
    contours: tuple[Indices, ...]
    """Each (points, 2): the person's outermost pixels, with the person on the left on screen."""
    frame_px: tuple[int, int]
    """Width and height."""
    box: Bounds

    @classmethod
    def of(cls, mask: Mask, name: str = "mask") -> "Outline":
        """`name` is what an error calls the mask."""
        contours, nesting = cv2.findContours(mask.astype(np.uint8), cv2.RETR_CCOMP, cv2.CHAIN_APPROX_NONE)
        if not contours:
            raise InputError(f"The {name} is empty: paint the patient, or take the photo again.")
        areas = np.array([cv2.contourArea(contour) for contour in contours])
        parents = nesting[0, :, 3]
        pieces = (parents < 0) & (areas >= _LEAST_PIECE_SHARE * areas.max())
        holes = (parents >= 0) & pieces[parents] & (areas >= _LEAST_HOLE_SHARE * areas.max())
        for hole in np.flatnonzero(holes & (areas < _MOST_SPOT_SHARE * areas.max())).tolist():
            holes[hole] = 4 * np.pi * areas[hole] < _SPOT_ROUNDNESS * cv2.arcLength(contours[hole], True) ** 2
        kept = tuple(contour[:, 0].astype(np.int32) for contour in compress(contours, pieces | holes))
        box = Bounds(*cv2.boundingRect(np.concatenate(kept)))
        if box.height < _LEAST_HEIGHT_PX or areas.max() < _LEAST_HEIGHT_PX:
            raise InputError(f"The patient is too small in the {name} to be measured: move closer.")
        return cls(kept, (mask.shape[1], mask.shape[0]), box)

    def filled(self) -> Mask:
        image = np.zeros(self.frame_px[::-1], np.uint8)
        cv2.drawContours(image, self.contours, -1, 1, cv2.FILLED)
        return image.view(np.bool_)

    def samples(self, spacing_px: float) -> tuple[Floats, Floats]:
        """Evenly spaced points on the true edge and their outward normals, except where the frame cuts the body."""
        points, normals = np.concatenate([_resample(contour, spacing_px) for contour in self.contours], axis=1)
        inside = ((points > 1) & (points < np.array(self.frame_px) - 2)).all(axis=1)
        return points[inside], normals[inside]


def _resample(contour: Indices, spacing_px: float) -> Floats:
    sigma = max(1.0, spacing_px / 3)
    radius = int(4 * sigma + 0.5)
    wrapped = contour.take(np.arange(-radius - 1, len(contour) + radius + 1), axis=0, mode="wrap").astype(float)
    # As complex numbers, from one point before the first to one after the last.
    path = cv2.GaussianBlur(wrapped[None], (2 * radius + 1, 1), sigma).view(complex)[0, radius:-radius, 0]
    travelled = np.concatenate([[0], np.cumsum(np.abs(np.diff(path[1:])))])
    at = np.arange(0, travelled[-1], spacing_px)
    normals = 1j * np.interp(at, travelled[:-1], path[2:] - path[:-2])
    normals /= np.abs(normals) + 1e-12
    # The edge lies about half a pixel beyond the centres of the outermost pixels.
    points = np.interp(at, travelled, path[1:]) + 0.45 * normals
    return np.array([points, normals]).view(float).reshape(2, -1, 2)
