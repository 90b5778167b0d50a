"""COCO-17 keypoints and the direction of view, from a silhouette alone, by a small network."""

import threading
from dataclasses import dataclass
from functools import cache, lru_cache

import cv2
import numpy as np

from bodyscan_gui.core.views import KEYPOINT_NAMES, Keypoints, ViewKind
from bodyscan_gui.segmentation.outline import Outline
from bodyscan_gui.support.arrays import Floats, Mask
from bodyscan_gui.support.resources import resource_path

INPUT_PX = (80, 112)
"""Width and height."""
DIRECTIONS = ("front", "back", "right", "left")
MIRRORED_ORDER = np.array([0, *(index + (1 if index % 2 else -1) for index in range(1, len(KEYPOINT_NAMES)))])
"""Swaps left and right. The network labels a view from behind as if it were from the front."""
NETWORK_PATH = resource_path("models", "keypoints.onnx")

_running = threading.Lock()


@dataclass(frozen=True, eq=False)
class NetworkCrop:
    image: Floats
    """1 on the person, 0 beside them and -1 beyond the frame."""
    centre_px: Floats
    size_px: Floats
    """The network gives points as shares of this, from the centre."""

    @classmethod
    def around(cls, outline: Outline) -> "NetworkCrop":
        left, top, width, height = outline.box
        centre = np.array([left + (width - 1) / 2, top + (height - 1) / 2])
        size = 1.08 * np.array([max(width, 0.5 * height), height])
        fine = 4 * np.array(INPUT_PX)

        def placed(points_px: np.ndarray) -> np.ndarray:
            return np.rint(((points_px - centre) / size + 0.5) * fine - 0.5).astype(np.int32)

        image = np.zeros(fine[::-1], np.uint8)
        corners = placed(np.array([[0, 0], outline.frame_px]) - 0.5)
        cv2.rectangle(image, corners[0].tolist(), corners[1].tolist(), 100, cv2.FILLED)
        cv2.fillPoly(image, [placed(contour) for contour in outline.contours], 200)
        return cls(cv2.resize(image, INPUT_PX, interpolation=cv2.INTER_AREA) / np.float32(100) - 1, centre, size)


class KeypointEstimate:
    """What the network makes of an outline."""

    def __init__(self, outline: Outline) -> None:
        self._crop = NetworkCrop.around(outline)
        output = _run(self._crop.image.tobytes())
        self._points, scores = output[: -len(DIRECTIONS)].reshape(-1, 3), output[-len(DIRECTIONS) :]
        odds = np.exp(scores - scores.max())
        self._odds = dict(zip(DIRECTIONS, (odds / odds.sum()).tolist(), strict=True))

    @property
    def side_probability(self) -> float:
        """Front and back differ too little in outline to be told apart."""
        return self._odds["right"] + self._odds["left"]

    def keypoints(self, kind: ViewKind) -> Keypoints:
        """`kind` matters only to tell left from right, which a silhouette from behind does not."""
        crop, points = self._crop, self._points[MIRRORED_ORDER] if kind is ViewKind.BACK else self._points
        # The network gives the logarithm of a Laplace scale, as a share of the crop's height.
        spread = np.sqrt(2) * np.exp(points[:, 2]) * crop.size_px[1]
        faces_right = self._odds["right"] > self._odds["left"]
        return Keypoints(crop.centre_px + points[:, :2] * crop.size_px, spread, faces_right)


def find_keypoints(mask: Mask, kind: ViewKind = ViewKind.FRONT) -> Keypoints:
    return KeypointEstimate(Outline.of(mask)).keypoints(kind)


@lru_cache(maxsize=64)
def _run(image: bytes) -> Floats:
    """Loading, covering faces and fitting all ask about the same outline."""
    with _running:
        network = _network()
        network.setInput(np.frombuffer(image, np.float32).reshape(1, 1, *INPUT_PX[::-1]))
        return network.forward()[0].astype(float)


@cache
def _network() -> cv2.dnn.Net:
    # From bytes, since OpenCV cannot open every path on Windows.
    return cv2.dnn.readNetFromONNX(np.fromfile(NETWORK_PATH, np.uint8))
