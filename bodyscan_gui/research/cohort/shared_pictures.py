"""Rows of a batch that have the same picture, though they are not of one person on one day."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from bodyscan_gui.core.messages import message
from bodyscan_gui.core.views import View
from bodyscan_gui.intake.table_writer import Row
from bodyscan_gui.quality.repeats import SKETCH_SIZE, repeats_among, sketches_of


def pack_sketches(views: Iterable[View]) -> bytes:
    return np.array([sketch for view in views for sketch in sketches_of(view)], "<f2").tobytes()


def occasion_of(cells: Row) -> str:
    """Rows may share a picture only if this is equal: their subject and weight."""
    return repr([cells["subject"], cells.get("weight_kg")] if cells.get("subject") else cells["id"])


def find_shared(rows: Iterable[tuple[int, str, bytes]]) -> dict[int, int]:
    """From each row's number, occasion and sketches: for each row that shares a picture, one that it shares it with."""
    users: dict[bytes, list[tuple[int, str]]] = defaultdict(list)
    for number, occasion, packed in rows:
        for sketch in np.frombuffer(packed, "<f2").reshape(-1, SKETCH_SIZE):
            users[sketch.tobytes()].append((number, occasion))
    groups, shared = list(users.values()), {}
    sketches = [np.frombuffer(each, "<f2").astype(np.float32) for each in users]
    for group, near in zip(groups, repeats_among(sketches), strict=True):
        for number, occasion in group:
            if other := next((row for at in near for row, its in groups[at] if its != occasion), None):
                shared[number] = other
    return shared


def with_shared_picture(cells: Row, other_row: int) -> Row:
    doubt = message("picture_shared", row=other_row)
    return {
        **cells,
        "status": doubt.status.value,
        "message": f"{doubt.text} {cells.get('message') or ''}".strip(),
        "message_codes": f"{doubt.code} {cells.get('message_codes') or ''}".strip(),
    }
