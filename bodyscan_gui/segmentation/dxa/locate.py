"""Finds whole bodies in a picture by their shape, be it a bare DXA image or a report page with one inset."""

from collections.abc import Iterator
from itertools import product

import cv2
import numpy as np

from bodyscan_gui.segmentation.boxes import Box
from bodyscan_gui.segmentation.dxa.tissue import Background, backgrounds, contrast, ruled_lines, square
from bodyscan_gui.support.arrays import Mask, Pixels

_LEAST_LENGTH_PX = 100
_LEAST_PAGE_SHARE = 0.08
_DEEPEST_PANEL = 2
_CLEAR_CONTRAST = 24
"""In grey levels: above what JPEG smears about a line, and so the second threshold to try."""
# Shares of the body's length.
_STROKES = (0.011, 0.022)
"""Lines and letters are thinner than one of these, and ankles are thicker."""
_MARGIN = 0.025
_THICKEST_BAR = 0.08


def find_bodies(pixels: Pixels) -> list[Box]:
    """A box about each. It ends where the image does, so that a body which the table cuts off touches its edge."""
    least_px = max(_LEAST_LENGTH_PX, _LEAST_PAGE_SHARE * len(pixels))
    found: list[Box] = []
    for box in _search(pixels, least_px, _DEEPEST_PANEL):
        if all(box.overlap(other).area < box.area / 2 for other in found):
            found.append(box)
    return sorted(found)


def looks_like_a_body(piece: Mask) -> bool:
    """A head or neck, then shoulders and hips, then legs. The limits allow for a lost head, feet or arm.

    A skeleton has thighs too thin for it.
    """
    length, width = piece.shape
    spans = width - piece.argmax(axis=1) - piece[:, ::-1].argmax(axis=1)
    filled = np.count_nonzero(piece, axis=1)

    def band(values: np.ndarray, start: float, end: float) -> np.ndarray:
        return values[int(start * length) : int(end * length)]

    chest, hips = np.median(band(filled, 0.2, 0.32)), np.median(band(filled, 0.45, 0.55))
    return bool(
        1.3 < length / width < 6.5
        and np.median(band(spans, 0, 0.02)) < 0.5 * chest
        and np.median(band(spans, 0, 0.06)) > 0.12 * chest
        and 0.55 < hips / chest < 1.8
        and 0.12 * chest < np.median(band(filled, 0.84, 0.92)) < 0.7 * min(hips, chest)
        and 0.13 < chest / length < 0.55
        and np.median(band(filled, 0.56, 0.66)) > 0.075 * length
    )


def _search(pixels: Pixels, least_px: float, depth: int) -> Iterator[Box]:
    whole = Box(1, 1, pixels.shape[1] - 1, len(pixels) - 1)  # As `_panels` would give it.
    for background in backgrounds(pixels):
        level = contrast(pixels, background)
        inks = [level > 2 * background.noise, level > max(_CLEAR_CONTRAST, 3 * background.noise)]
        for box, piece in _pieces(inks[0], 3, least_px)[0]:
            for stroke, ink in product(_STROKES, inks):
                if bodies := list(_bodies(ink, box, stroke, least_px)):
                    yield from (_with_margin(body, pixels, background).overlap(limits) for body, limits in bodies)
                    if sum(body.area for body, _ in bodies) > 0.6 * box.area:
                        break
            for panel in _panels(box, piece, pixels, background) if depth else ():
                if panel != whole and panel.height >= least_px:
                    yield from (inner.moved(*panel[:2]) for inner in _search(pixels[panel.window], least_px, depth - 1))


def _pieces(ink: Mask, stroke_px: float, least_px: float) -> tuple[list[tuple[Box, Mask]], list[Box]]:
    """The tall pieces that are left without the lines, each with its mask, and the boxes of all."""
    solid = cv2.morphologyEx(ink.view(np.uint8), cv2.MORPH_OPEN, square(stroke_px))
    # A line in the background's own colour would cut the body in pieces.
    solid = cv2.morphologyEx(solid, cv2.MORPH_CLOSE, square(stroke_px + 2)[:, :1])
    _, labels, stats, _ = cv2.connectedComponentsWithStats(solid)
    boxes = [Box(left, top, left + width, top + height) for left, top, width, height, _ in stats[1:].tolist()]
    tall = [
        (box, labels[box.window] == label)
        for label, box in enumerate(boxes, 1)
        if box.height >= least_px and box.width >= least_px / 6
    ]
    return tall, boxes


def _bodies(
    ink: Mask, within: Box, stroke: float, least_px: float, may_split: bool = True
) -> Iterator[tuple[Box, Box]]:
    """Each body in a piece of ink, and how far its margin may reach. Thick lines join it to frames and tables."""
    around = within.grown(0.1 * within.height, ink.shape)
    near = ink[around.window].copy()
    pieces, boxes = _pieces(near & ~ruled_lines(near, within.height), stroke * within.height, least_px)
    for box, piece in pieces:
        box = box.moved(*around[:2])
        if box.overlap(within).area < box.area / 2:
            continue
        if box.height < 0.8 * within.height:
            yield from _bodies(ink, box, stroke, least_px, may_split)
            continue
        top, bottom = _bar_rows(piece), _bar_rows(piece[::-1])
        trimmed = Box.around(piece[top : len(piece) - bottom]).moved(0, top)
        if looks_like_a_body(piece[trimmed.window]):
            limits = Box(0, box.top + top if top else 0, ink.shape[1], box.bottom - bottom if bottom else len(ink))
            yield _with_hands(trimmed.moved(*box[:2]), [each.moved(*around[:2]) for each in boxes]), limits
        elif may_split and 0.5 < box.width / box.height < 1.1:  # Two bodies whose hands touch.
            middle = (box.left + box.right) // 2
            for half in (Box(0, 0, middle, len(ink)), Box(middle, 0, ink.shape[1], len(ink))):
                alone = np.zeros_like(ink)
                alone[half.window] = ink[half.window]
                for body, limits in _bodies(alone, box.overlap(half), stroke, least_px, may_split=False):
                    yield body, limits.overlap(half)


def _bar_rows(piece: Mask) -> int:
    """How many of the first rows are a colour bar that lies against the head or the feet."""
    rows, step = piece[: int(_THICKEST_BAR * len(piece))], max(2, len(piece) // 100)
    filled = np.count_nonzero(rows, axis=1)
    is_solid = filled > 0.95 * (rows.shape[1] - rows.argmax(axis=1) - rows[:, ::-1].argmax(axis=1))
    ends = np.flatnonzero((is_solid & (filled > 0.14 * len(piece)))[:-step] & (filled[:-step] > 1.8 * filled[step:]))
    return int(ends[-1]) + 2 if len(ends) else 0


def _panels(box: Box, piece: Mask, pixels: Pixels, page: Background) -> Iterator[Box]:
    """Insets with a background of their own, less their blurred border and whatever lies against them."""
    for background in backgrounds(pixels[box.window]):
        flat: np.ndarray = (piece & (contrast(pixels[box.window], background) <= 2 * background.noise)).view(np.uint8)
        flat = cv2.morphologyEx(flat, cv2.MORPH_OPEN, square(5))
        if background.colour != page.colour and flat.mean() > 0.1:
            columns, rows = (np.flatnonzero(sums > 0.3 * sums.max()) for sums in (flat.sum(axis=0), flat.sum(axis=1)))
            panel = Box(*map(int, (columns[0], rows[0], columns[-1] + 1, rows[-1] + 1)))
            yield panel.moved(*box[:2]).grown(-1, pixels.shape)


def _with_hands(body: Box, pieces: list[Box]) -> Box:
    """A thin wrist, or an elbow beyond the table's edge, can leave a hand as a piece of its own."""
    top, bottom = body.top + 0.3 * body.height, body.top + 0.65 * body.height
    hands = [
        piece
        for piece in pieces
        if piece.overlap(body).area and top < piece.top < piece.bottom < bottom and piece.width < piece.height
    ]
    left, _, right, _ = zip(body, *hands, strict=True)
    return body._replace(left=min(left), right=max(right))


def _with_margin(body: Box, pixels: Pixels, background: Background) -> Box:
    """No margin on a side where the body ends in a straight cut, as it does where a page pads the image."""
    level = contrast(pixels[body.window], background)
    thick = level > 0.5 * np.median(level[level > 2 * background.noise])
    edges = thick[:, 0], thick[0], thick[:, -1], thick[-1]
    least_cut = np.array([0.12, 0.05, 0.12, 0.035]) * body.height
    wider = body.grown(_MARGIN * body.height, pixels.shape)
    return Box(*np.where([edge.sum() for edge in edges] > least_cut, body, wider).tolist())
