"""A folder that phones copy their photos and clips into, read as groups of files that were taken together."""

import hashlib
import os
import time
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from pathlib import Path

from PIL import Image

from bodyscan_gui.errors import InputError
from bodyscan_gui.intake.exif import capture_stamp
from bodyscan_gui.intake.photos import PHOTO_SUFFIXES, decode_picture
from bodyscan_gui.intake.video import VIDEO_SUFFIXES, is_video
from bodyscan_gui.intake.video_header import read_header
from bodyscan_gui.support.files import DAMAGE, FilePath
from bodyscan_gui.support.plural import count_of

SAME_SITTING = timedelta(seconds=90)
"""The longest pause between two photos of one group: enough to turn sideways, and too short to change patients."""
MOST_FILES = 20_000
_MAY_BE_COPYING_S = 600
_LIVE_PHOTO_S = 5
"""The short clip that comes with a phone's "live photo" lasts about 3 seconds."""


@dataclass(frozen=True)
class InboxFile:
    path: Path
    key: str
    """Names this version of the file without giving its name away."""
    taken: datetime
    """Local. It is the file's own time where the camera recorded none."""
    is_dated: bool = False
    camera: str = ""
    seconds: float = 0.0
    """Of a clip."""

    @property
    def is_clip(self) -> bool:
        return is_video(self.path)


@dataclass(frozen=True)
class InboxGroup:
    files: tuple[InboxFile, ...]
    """In the order in which they were taken."""

    @property
    def paths(self) -> list[Path]:
        return [file.path for file in self.files]

    @property
    def when(self) -> str:
        """Such as `Today 09:41`, or `4 Jan 2027 09:41`."""
        taken = self.files[0].taken
        day = "Today" if taken.date() == datetime.now().date() else f"{taken.day} {taken:%b %Y}"
        return f"{day} {taken:%H:%M}"

    @property
    def contents(self) -> str:
        first, count = self.files[0], len(self.files)
        what = "Clip" if first.is_clip else count_of(count, "photo")
        return " · ".join(filter(None, (what, first.camera if first.is_dated else "time of arrival")))


@dataclass(frozen=True)
class InboxContents:
    groups: tuple[InboxGroup, ...] = ()
    """The newest first."""
    copying: int = 0
    """Files that are new or have changed since the last look."""
    unreadable: int = 0
    """Files that are cut short, as a stalled copy is, or damaged."""
    used: frozenset[str] = frozenset()
    """The keys of the used files that are still there."""


class Inbox:
    """Reads a folder and its subfolders, and never changes them. Shared drives announce no changes, so it is polled."""

    def __init__(self, folder: FilePath) -> None:
        self.folder = Path(folder)
        self._seen: set[str] = set()
        self._read: dict[str, InboxFile | None] = {}

    def look(self, used: Collection[str] = ()) -> InboxContents:
        """List the folder. A file is offered once it is whole, and unchanged since the look before.

        Args:
            used: The keys of files that have been added to a visit, and are left out of the groups.

        Raises:
            InputError: If the folder cannot be read, or holds more than 20,000 files.
        """
        present = dict(self._list())
        settled = self._seen & present.keys()
        self._seen = set(present)
        self._read = {key: file for key, file in self._read.items() if key in settled}
        for key in settled - self._read.keys():
            with suppress(OSError):  # It is locked, or its drive has dropped out: the next look tries again.
                self._read[key] = _read(present[key], key)
        # A file that was moved to another subfolder keeps its key.
        whole = [replace(file, path=present[key]) for key, file in self._read.items() if file]
        stills = {file.path.with_suffix("") for file in whole if not file.is_clip}
        files = [
            file for file in whole if not (0 < file.seconds < _LIVE_PHOTO_S and file.path.with_suffix("") in stills)
        ]
        groups = _grouped([file for file in files if file.key not in used])
        return InboxContents(
            groups, len(present) - len(settled), len(settled) - len(whole), frozenset(present.keys() & used)
        )

    def _list(self) -> Iterator[tuple[str, Path]]:
        if not os.access(self.folder, os.R_OK) or not self.folder.is_dir():
            raise InputError("The inbox folder cannot be read: check that its drive is connected.")
        count = 0
        for parent, folders, names in os.walk(self.folder):
            folders[:] = [name for name in folders if not name.startswith(".")]
            if (count := count + len(names) + 1) > MOST_FILES:
                raise InputError(
                    f"The inbox folder holds over {MOST_FILES:,} files: choose one for new pictures alone."
                )
            for name in names:
                if name.lower().endswith((*PHOTO_SUFFIXES, *VIDEO_SUFFIXES)) and not name.startswith((".", "~")):
                    with suppress(OSError):  # It has gone meanwhile.
                        state = (path := Path(parent, name)).stat()
                        version = os.fsencode(f"{name} {state.st_size} {state.st_mtime_ns}")
                        yield hashlib.blake2b(version, digest_size=8).hexdigest(), path


def _read(path: Path, key: str) -> InboxFile | None:
    """None if it is damaged. Raises `OSError` if the system cannot give it now."""
    state, camera, seconds = path.stat(), "", 0.0
    with path.open("rb") as file:
        try:
            if is_video(path):
                header = read_header(file, path)
                taken, seconds = header.taken, header.seconds
            else:
                with Image.open(file) as image:
                    taken, camera = capture_stamp(image)
                # Only decoding proves a photo whole, and that is too slow for a folder of old ones.
                if time.time() - max(state.st_mtime, state.st_ctime) < _MAY_BE_COPYING_S:
                    decode_picture(path)
        except (*DAMAGE, InputError, OSError, SyntaxError, Image.DecompressionBombError):
            return None
    return InboxFile(path, key, taken or datetime.fromtimestamp(state.st_mtime), taken is not None, camera, seconds)


def _grouped(files: list[InboxFile]) -> tuple[InboxGroup, ...]:
    """Two cameras may be in two rooms, and an undated file may be anybody's, so neither shares a group.

    A clip is a whole capture, and stands alone too.
    """
    groups: list[list[InboxFile]] = []
    latest: dict[str, list[InboxFile]] = {}
    for file in sorted(files, key=lambda file: (file.taken, file.path)):
        if file.is_clip or not file.is_dated:
            groups.append([file])
        elif (group := latest.get(file.camera)) and file.taken - group[-1].taken <= SAME_SITTING:
            group.append(file)
        else:
            latest[file.camera] = [file]
            groups.append(latest[file.camera])
    return tuple(InboxGroup(tuple(group)) for group in reversed(groups))
