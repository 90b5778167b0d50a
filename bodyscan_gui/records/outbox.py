"""Visits that the server could not take, kept on this computer until it can.

They are encrypted with a key that lies on the server, which a workstation has only in memory, after a sign-in.
"""

import datetime
import io
from contextlib import suppress
from dataclasses import replace

import numpy as np
from msgspec import Struct
from nacl.exceptions import CryptoError
from nacl.secret import SecretBox
from PIL import Image

from bodyscan_gui.core.bodies import ScannedBody
from bodyscan_gui.records.contents import Contents, Form, without_photos
from bodyscan_gui.records.drafts import Draft
from bodyscan_gui.records.errors import GoneError
from bodyscan_gui.records.folder import flush, flush_folder
from bodyscan_gui.records.images import FiledPicture, covered_jpeg
from bodyscan_gui.records.packing import pack, unpack
from bodyscan_gui.records.rooms import Room
from bodyscan_gui.records.stored import StoredForm, StoredPicture, StoredScan
from bodyscan_gui.records.visits import Visits
from bodyscan_gui.support.files import replacing


class _Waiting(Struct):
    visit_id: str
    stamp: int
    date: datetime.date
    begun_at: str
    meant_for: str | None
    form: bytes
    views: bytes
    jpegs: list[bytes | None]
    were_photos: list[bool]
    scanned: bytes
    photo_consent: bool | None


class Outbox:
    def __init__(self, room: Room, key: bytes) -> None:
        self._room, self.folder, self._box = room, room.waiting_folder, SecretBox(key)

    def keep(self, draft: Draft, contents: Contents, photo_consent: bool | None, *, with_photos: bool = False) -> None:
        """All but the result, which is worked out again when the visit is taken up."""
        waiting = _Waiting(
            draft.visit_id,
            draft.stamp,
            draft.date,
            draft.begun_at,
            draft.meant_for,
            pack(contents.form, StoredForm),
            pack(without_photos(contents), list[StoredPicture]),
            [covered_jpeg(each.view) if with_photos else None for each in contents.views],
            [each.view.photo is not None for each in contents.views],
            pack(contents.scanned, StoredScan | None),
            photo_consent,
        )
        with replacing(self.folder / draft.token) as scratch:
            scratch.write_bytes(self._box.encrypt(pack(waiting)))
            flush(scratch)
        flush_folder(self.folder)

    def drop(self, draft: Draft) -> None:
        (self.folder / draft.token).unlink(missing_ok=True)

    def file_all(self, visits: Visits) -> int:
        """Those that a closed window left. Each keeps its draft's token, so none is filed twice."""
        count = 0
        for path in self._room.waiting_files():
            # One with another key is for another server.
            with suppress(CryptoError, FileNotFoundError):
                waiting = unpack(self._box.decrypt(path.read_bytes()), _Waiting)
                draft = visits.start(patient_key=waiting.meant_for)
                draft.date, draft.begun_at, draft.token = waiting.date, waiting.begun_at, path.name
                draft.visit_id, draft.stamp = waiting.visit_id, waiting.stamp
                # The server may have come back from a backup.
                draft.reattach()
                with suppress(GoneError):
                    draft.save(_contents(waiting), photo_consent=waiting.photo_consent)
                    count += 1
                path.unlink(missing_ok=True)
        self._room.forget_deletions()
        return count


def _contents(waiting: _Waiting) -> Contents:
    pictures = unpack(waiting.views, list[StoredPicture], list[FiledPicture])
    views = [
        replace(each, view=replace(each.view, photo=np.array(Image.open(io.BytesIO(jpeg)))))
        if jpeg
        else replace(each, is_withheld=was_photo)
        for each, jpeg, was_photo in zip(pictures, waiting.jpegs, waiting.were_photos, strict=True)
    ]
    scanned = unpack(waiting.scanned, StoredScan | None, ScannedBody | None)
    return Contents(unpack(waiting.form, StoredForm, Form), views, scanned=scanned)
