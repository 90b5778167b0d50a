"""A cohort's masks on disk: those made from photos, which are a cache, and those corrected by hand, which are not.

Both are filed under their picture's content, so they follow a picture that is renamed and not one that is replaced.
"""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from bodyscan_gui.core.messages import Message
from bodyscan_gui.core.views import Keypoints, View, ViewKind
from bodyscan_gui.errors import InputError
from bodyscan_gui.intake.columns import PICTURE_COLUMNS
from bodyscan_gui.intake.manifest import ManifestRow
from bodyscan_gui.research.cohort.digests import content_digest, digest_of
from bodyscan_gui.segmentation.dxa.matching import in_frame_of
from bodyscan_gui.support.files import DAMAGE, replacing

_DAMAGE = (OSError, msgspec.MsgspecError, *DAMAGE)


def picture_key(visit: ManifestRow, column: str) -> str:
    path = visit.path(column)
    assert path is not None
    which = visit.cells.get("dxa_study", "") + visit.cells.get("dxa_box", "")
    return digest_of(content_digest(path), PICTURE_COLUMNS.get(column) or which)


class MaskCache:
    def __init__(self, folder: Path) -> None:
        self._folder = folder / "masks"

    def get(self, key: str, blank: View) -> View | None:
        """`blank` with the mask that was made for it, and the doubts about that."""
        try:
            with np.load(self._folder / f"{key}.npz") as stored:
                messages = msgspec.json.decode(str(stored["messages"]), type=tuple[Message, ...])
                return replace(blank.turned(int(stored["turns"])), mask=stored["mask"], messages=messages)
        except _DAMAGE:
            return None

    def put(self, key: str, view: View) -> None:
        messages = msgspec.json.encode(view.messages).decode()
        _save(self._folder / f"{key}.npz", {"mask": view.mask, "turns": view.turns, "messages": messages})


class Corrections:
    def __init__(self, folder: Path) -> None:
        self._folder = folder / "corrections"

    def path(self, key: str) -> Path:
        return self._folder / f"{key}.npz"

    def box_path(self, key: str) -> Path:
        return self._folder / f"{key}.box"

    def box(self, key: str) -> str:
        """The box that staff drew on a DXA picture, in the form of `dxa_box`. Empty if there is none."""
        return self.box_path(key).read_text("ascii", "replace") if self.box_path(key).exists() else ""

    def of_frames(self, video_key: str) -> list[Path]:
        return sorted(self._folder.glob(f"{video_key}-*.npz"))

    def applied(self, key: str, automatic: View) -> tuple[View, View]:
        """The automatic view and the corrected one, which is the same object where nobody has corrected it."""
        if not self.path(key).exists():
            return automatic, automatic
        try:
            with np.load(self.path(key)) as stored:
                mask, keypoints = stored["mask"], None
                if "points_px" in stored:
                    keypoints = Keypoints(stored["points_px"], stored["spread_px"], bool(stored["faces_right"]))
                if automatic.kind is ViewKind.DXA and mask.any():
                    automatic = in_frame_of(automatic, mask)
                # Rotate the picture as it was when it was corrected.
                as_corrected = automatic.turned(int(stored.get("turns", 0)) - automatic.turns)
            return automatic, replace(as_corrected, mask=mask, keypoints=keypoints)
        except _DAMAGE as error:
            raise InputError(f"The correction {self.path(key)} is damaged: restore it, or delete it.") from error

    def put(self, key: str, automatic: View, corrected: View) -> None:
        if corrected.mask.shape != automatic.mask.shape:
            raise InputError(f"The corrected {automatic.kind.noun} mask must have the size of the automatic one.")
        if corrected.keypoints is None and np.array_equal(corrected.mask, automatic.mask):
            self.path(key).unlink(missing_ok=True)
        else:
            keypoints = vars(corrected.keypoints) if corrected.keypoints else {}
            _save(self.path(key), {"mask": corrected.mask, "turns": corrected.turns, **keypoints})


def _save(path: Path, arrays: Mapping[str, Any]) -> None:
    with replacing(path) as scratch:
        np.savez_compressed(scratch, **arrays)
