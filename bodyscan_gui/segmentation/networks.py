"""DETR, which finds people, and SAM 2.1, which cuts them out, on ONNX Runtime.

The graphs come from `resources/recipes/masks`, and read their weights from the published files.
"""

import os
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np

from bodyscan_gui.segmentation import weights
from bodyscan_gui.segmentation.boxes import Box
from bodyscan_gui.support.arrays import Floats, Pixels
from bodyscan_gui.support.garbage import return_free_memory
from bodyscan_gui.support.resources import resource_path

# Unless told so before it is imported, ONNX Runtime reports its use to Microsoft.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime

_DETECTOR_SIDE_PX = 512
_ENCODER_SIZE_PX = (672, 896)
"""Width and height, in multiples of 224. A standing person needs less than SAM's square."""
_MOST_THREADS = 8
_CROP_MARGIN = 0.05
_FEATURES = ("fine", "middle", "coarse", "places")
_OUTSIDE, _INSIDE, _TOP_LEFT, _BOTTOM_RIGHT = range(4)
_STABLE_ODDS, _STABLE_SHARE = 0.05, 0.98
_loading = threading.Lock()


@dataclass(frozen=True)
class Person:
    box: Box
    confidence: float


class PersonDetector:
    def __init__(self, model: onnxruntime.InferenceSession) -> None:
        self._model = model

    @classmethod
    def load(cls, folder: Path) -> "PersonDetector":
        return cls(*(_load(graph, folder) for graph in weights.DETECTOR.graphs))

    def find_people(self, pixels: Pixels, least_confidence: float) -> list[Person]:
        rows, columns = pixels.shape[:2]
        scale = _DETECTOR_SIDE_PX / max(rows, columns)
        small = _resized(pixels, max(32, round(columns * scale)), max(32, round(rows * scale)))
        confidences, boxes = self._model.run(["confidences", "boxes"], {"pixels": small})
        centres, sizes = np.split(boxes * [columns, rows, columns, rows], 2, axis=1)
        corners = np.rint(np.hstack([centres - sizes / 2, centres + sizes / 2])).astype(int).tolist()
        people = [
            Person(Box(*box).grown(0, pixels.shape), confidence)
            for box, confidence in zip(corners, confidences.tolist(), strict=True)
        ]
        return [person for person in people if person.confidence >= least_confidence and person.box.area]


class SamSegmenter:
    def __init__(self, encoder: onnxruntime.InferenceSession, decoder: onnxruntime.InferenceSession) -> None:
        self._encoder, self._decoder = encoder, decoder

    @classmethod
    def load(cls, folder: Path) -> "SamSegmenter":
        return cls(*(_load(graph, folder) for graph in weights.SAM.graphs))

    def embed(self, pixels: Pixels, subject: Box) -> "Embedding":
        """The slow half of SAM, run once a photo, on a crop around the subject."""
        crop = subject.grown(_CROP_MARGIN * subject.height, pixels.shape)
        features = self._encoder.run(_FEATURES, {"pixels": _resized(pixels[crop.window], *_ENCODER_SIZE_PX)})
        return Embedding(self._decoder, dict(zip(_FEATURES, features, strict=True)), crop, subject)


@dataclass(frozen=True, eq=False)
class Embedding:
    decoder: onnxruntime.InferenceSession
    features: dict[str, Floats]
    crop: Box
    subject: Box

    def cut(
        self,
        *,
        box: Box | None = None,
        inside: Sequence[Sequence[float]] = (),
        outside: Sequence[Sequence[float]] = (),
        alternatives: bool = False,
    ) -> list[tuple[Floats, float]]:
        """Answer prompts in the photo's pixels with log odds over the crop, and SAM's estimate of their IoU.

        There is one answer, or three with `alternatives`: roughly a detail, a part and the whole.
        """
        size = (self.crop.width, self.crop.height)
        points, labels = [*inside, *outside], [_INSIDE] * len(inside) + [_OUTSIDE] * len(outside)
        if box is not None:
            points += [box[:2], box[2:]]
            labels += [_TOP_LEFT, _BOTTOM_RIGHT]
        shares = (np.reshape(points, (-1, 2)) - self.crop[:2]) / size
        prompt = {"points": shares.astype(np.float32), "labels": np.array(labels, np.int64)}
        odds, scores = self.decoder.run(["odds", "scores"], self.features | prompt)
        chosen = [1, 2, 3] if alternatives else [0 if _is_stable(odds[0]) else 1 + scores[1:].argmax()]
        return [(cv2.resize(odds[each], size), float(scores[each])) for each in chosen]


def load_networks(folder: Path | None = None) -> tuple[PersonDetector, SamSegmenter]:
    """The pair that the whole process shares. Raises `InputError` if their files are absent or damaged."""
    with _loading:
        places = tuple(weights.locate(network, folder) for network in weights.NETWORKS)
        return _checked_and_loaded(folder, places, cv2.getNumThreads())


def start_loading(folder: Path | None = None) -> None:
    """On a thread of its own, which leaves the interpreter free. A failure comes again when they are asked for."""
    pool = ThreadPoolExecutor(1)
    pool.submit(load_networks, folder)
    pool.shutdown(wait=False)


@lru_cache(maxsize=1)
def _checked_and_loaded(folder: Path | None, *_: object) -> tuple[PersonDetector, SamSegmenter]:
    """They are loaded again if the files move, or the number of threads changes."""
    detector, sam = (weights.require(network, folder) for network in weights.NETWORKS)
    networks = PersonDetector.load(detector), SamSegmenter.load(sam)
    return_free_memory()
    return networks


def _is_stable(odds: Floats) -> bool:
    """SAM's own test of its single answer: the area hardly depends on the threshold."""
    return bool((odds > _STABLE_ODDS).sum() >= _STABLE_SHARE * (odds > -_STABLE_ODDS).sum())


def _load(graph: str, folder: Path) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    # OpenCV's count heeds a container's limits, and is 1 in a batch's workers.
    options.intra_op_num_threads = min(cv2.getNumThreads(), _MOST_THREADS)
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    # Without an arena, a run's working memory is one block that serves the rest of the program between photos.
    options.enable_cpu_mem_arena = False
    return load_graph(graph, folder, options)


def load_graph(graph: str, folder: Path, options: onnxruntime.SessionOptions) -> onnxruntime.InferenceSession:
    onnxruntime.disable_telemetry_events()
    is_folded = weights.folded_list(folder).exists()
    model = folder / graph if is_folded else resource_path("models", graph)
    file = folder / (f"{graph}.data" if is_folded else "model.safetensors")
    if file.is_symlink():  # As in the hub's cache. ONNX Runtime follows no link that leaves the folder.
        content = np.memmap(file, mode="r")
        options.add_external_initializers_from_files_in_memory([file.name], [content], [len(content)])
    else:
        options.add_session_config_entry("session.model_external_initializers_file_folder_path", str(folder))
    return onnxruntime.InferenceSession(model.read_bytes(), options, providers=["CPUExecutionProvider"])


def _resized(pixels: Pixels, width: int, height: int) -> Pixels:
    shrinks = width <= pixels.shape[1] and height <= pixels.shape[0]
    method = cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR
    return np.asarray(cv2.resize(pixels, (width, height), interpolation=method), np.uint8)
