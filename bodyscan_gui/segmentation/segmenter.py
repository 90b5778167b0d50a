"""From a photo to a view: the one way in to the automatic masks."""

import math
import threading
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from bodyscan_gui.core.messages import Message, message
from bodyscan_gui.core.views import View, ViewKind
from bodyscan_gui.errors import InputError
from bodyscan_gui.intake.photos import Photo
from bodyscan_gui.segmentation.clicks import apply_click
from bodyscan_gui.segmentation.edges import refine_edges, tidy
from bodyscan_gui.segmentation.grabcut import cut_from_backdrop
from bodyscan_gui.segmentation.recognition import view_odds
from bodyscan_gui.segmentation.upright import LEAST_GAIN, MOST_SPREAD, SURE_SPREAD, WIDEST, head_spread, way_up
from bodyscan_gui.support.arrays import Mask, Pixels
from bodyscan_gui.support.progress import Progress, part_of, silent

if TYPE_CHECKING:
    from bodyscan_gui.segmentation.networks import Embedding, Person, PersonDetector, SamSegmenter

_LEAST_CONFIDENCE = 0.5
_SURE_CONFIDENCE = 0.9
_MOST_CLUTTER = 0.03

_NOBODY = "Nobody was found in the photo: use one that shows the whole patient, standing."
_SECOND_PERSON = message("second_person/photo")
_UNSURE = message("person_unclear")
_BUSY = message("busy_background")


@dataclass(frozen=True, eq=False)
class Segmentation:
    view: View
    embedding: "Embedding | None" = field(default=None, repr=False)

    @property
    def odds(self) -> dict[ViewKind, float]:
        """The probability of each kind of view, for `recognition.assign_kinds`."""
        return view_odds(self.view.mask, self.view.photo)

    def click(self, mask: Mask, x: float, y: float, add: bool) -> Mask:
        """A copy of `mask` with the region at (x, y) added or removed."""
        pixels = self.view.photo
        if pixels is None:
            pixels = self.view.mask[..., None].repeat(3, axis=2).astype("uint8") * 255
        return apply_click(pixels, self.embedding, mask, x, y, add)


@dataclass(frozen=True, eq=False)
class _Cut:
    photo: Photo
    mask: Mask
    messages: Sequence[Message] = ()
    embedding: "Embedding | None" = None
    turns: int = 0


class Segmenter:
    """Makes masks with DETR and SAM, or without them from the backdrop. It never opens a connection.

    The networks load at the first photograph, and never for ready-made masks. Threads may share one.
    """

    def __init__(self, use_networks: bool, folder: Path | None = None) -> None:
        self.use_networks = use_networks
        self._folder = folder
        self._networks: tuple[PersonDetector, SamSegmenter] | None = None
        self._lock = threading.RLock()

    def warm_up(self) -> None:
        """Load the networks ahead of the first photo."""
        if self.use_networks:
            self._load()

    def segment(
        self, photo: Photo, kind: ViewKind | None, *, background: Photo | None = None, progress: Progress = silent
    ) -> Segmentation:
        """Outline the patient, and recognise the kind of view if it is None. Only GrabCut uses `background`."""
        cut = (
            self._cut(photo, background, progress)
            if photo.is_upright
            else self._cut_upright(photo, background, progress)
        )
        photo, mask = cut.photo, cut.mask
        pixels = photo.pixels if photo.mask is None else None
        if kind is None:
            odds = view_odds(mask, pixels)
            kind = max(odds, key=odds.__getitem__)
        progress(1.0, "Outline ready")
        view = View(
            kind, mask, pixels, photo.focal_px, messages=tuple(cut.messages), taken=photo.taken, turns=cut.turns
        )
        return Segmentation(view, cut.embedding)

    def _cut_upright(self, photo: Photo, background: Photo | None, progress: Progress) -> _Cut:
        """A picture that lies on its side or head is turned and cut afresh, so that it gives the upright one's mask."""

        @cache
        def attempt(turns: int) -> _Cut | InputError:
            try:
                cut = self._cut(photo.turned(turns), background, part_of(progress, 0.9, 0.9) if turns else progress)
            except InputError as error:
                return error
            return replace(cut, turns=turns)

        best, least_spread = attempt(0), math.inf
        for turns in range(4):
            cut = attempt(turns)
            if isinstance(cut, InputError):
                continue
            more, spread = way_up(cut.mask)
            if more:
                if isinstance(cut := attempt((turns + more) % 4), InputError):
                    continue
                spread = head_spread(cut.mask)
            spread /= 1 if cut.turns else LEAST_GAIN
            # Some piece of a busy room, turned, often passes for a person.
            limit = SURE_SPREAD if cut.turns and _BUSY in cut.messages else MOST_SPREAD
            if spread < min(least_spread, limit):
                best, least_spread = cut, spread
            # The networks outline a person who lies any way. The backdrop's model needs the floor to be level.
            if spread < SURE_SPREAD or self.use_networks or photo.mask is not None:
                break
        if isinstance(best, InputError):
            raise best
        return best

    def _cut(self, photo: Photo, background: Photo | None, progress: Progress) -> _Cut:
        if photo.mask is not None:
            if not photo.mask.any():
                raise InputError("The mask is empty: use a picture that shows the patient.")
            return _Cut(photo, photo.mask)
        embedding = None
        if self.use_networks:
            mask, messages, embedding = self._by_networks(photo.pixels, progress)
        else:
            mask, messages = _by_backdrop(photo.pixels, background, progress)
        progress(0.8, "Refining the edge")
        mask = tidy(refine_edges(photo.pixels, tidy(mask)))
        if not mask.any():
            raise InputError(_NOBODY)
        return _Cut(photo, mask, messages, embedding)

    def _load(self) -> "tuple[PersonDetector, SamSegmenter]":
        with self._lock:
            if self._networks is None:
                from bodyscan_gui.segmentation.networks import load_networks

                self._networks = load_networks(self._folder)
            return self._networks

    def _by_networks(self, pixels: Pixels, progress: Progress) -> "tuple[Mask, list[Message], Embedding]":
        progress(0.0, "Loading the models")
        with self._lock:  # One photo at a time bounds the memory; the networks use every core anyway.
            detector, sam = self._load()
            progress(0.1, "Finding the patient")
            people = detector.find_people(pixels, _LEAST_CONFIDENCE)
            if not people:
                raise InputError(_NOBODY)
            patient, messages = choose_patient(people, pixels.shape[1])
            if patient.box.width > WIDEST * patient.box.height:
                raise InputError(_NOBODY)
            progress(0.25, "Outlining the patient")
            embedding = sam.embed(pixels, patient.box)
        mask = np.zeros(pixels.shape[:2], bool)
        mask[embedding.crop.window] = embedding.cut(box=patient.box)[0][0] > 0
        return mask, messages, embedding


def choose_patient(people: "Sequence[Person]", frame_width_px: int) -> "tuple[Person, list[Message]]":
    """The tallest, surest and most central person, and the doubts about that choice."""

    def prominence(person: "Person") -> float:
        off_centre = abs((person.box.left + person.box.right) / frame_width_px - 1)
        return person.box.height * person.confidence * (1 - off_centre / 2)

    patient = max(people, key=prominence)

    def interferes(other: "Person") -> bool:
        shared = patient.box.overlap(other.box).area
        is_the_patient_again = shared > 0.75 * max(patient.box.area, other.box.area)
        could_be_the_patient = other.box.height > 0.4 * patient.box.height
        return other.confidence > 0.7 and not is_the_patient_again and (could_be_the_patient or shared > 0)

    doubts = {_UNSURE: patient.confidence < _SURE_CONFIDENCE, _SECOND_PERSON: any(map(interferes, people))}
    return patient, [doubt for doubt, holds in doubts.items() if holds]


def _by_backdrop(pixels: Pixels, background: Photo | None, progress: Progress) -> tuple[Mask, list[Message]]:
    progress(0.1, "Outlining the patient")
    cut = cut_from_backdrop(pixels, background.pixels if background else None)
    if cut is None:
        raise InputError(_NOBODY)
    doubts = {_BUSY: cut.clutter_share > _MOST_CLUTTER, _SECOND_PERSON: cut.has_second_person}
    # GrabCut works at a coarser scale than SAM, so its outline takes one more step towards the edge.
    return refine_edges(pixels, cut.mask), [doubt for doubt, holds in doubts.items() if holds]
