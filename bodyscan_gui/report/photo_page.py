"""The page of photos, added only when asked for."""

import io

import cv2
import numpy as np
from PIL import Image

from bodyscan_gui.core.views import PHOTO_KINDS
from bodyscan_gui.fitting.fit import ViewFit
from bodyscan_gui.quality.stance import turn_deg
from bodyscan_gui.report import theme
from bodyscan_gui.report.pages import Pages
from bodyscan_gui.report.sheet import Frame, Sheet
from bodyscan_gui.segmentation.faces import cover_faces

_PIXEL_BUDGET = 1_000_000
"""For all photos together, which keeps the file small however many there are."""
_CROP_MARGIN = 0.06
_ACROSS, _GAP, _CAPTION = 3, 12.0, 24.0


def draw_photo_page(pages: Pages) -> None:
    fit = pages.result.fit
    views = [view for view in fit.views if view.view.photo is not None] if fit else []
    # Of a turn, the squarest frame from the front, a side and the back.
    frames = sorted((each for each in views if each.view.turn_deg is not None), key=turn_deg, reverse=True)
    squarest = {each.view.facing: each for each in frames}
    views = [each for each in views if each not in frames]
    views += [squarest[kind] for kind in PHOTO_KINDS if kind in squarest]
    if not views:
        return
    pages.start("Photos")
    note = pages.take(20)
    text = "Faces are covered, and the room is blurred. The line is the outline of the fitted body."
    pages.sheet.text(text, note.left, note.top + 9, theme.QUIET)
    tallest = (pages.bottom - pages.y) / min((len(views) + _ACROSS - 1) // _ACROSS, 2) - _CAPTION
    for first in range(0, len(views), _ACROSS):
        row = views[first : first + _ACROSS]
        shapes = [view.view.mask[_crop(view)].shape for view in row]
        aspects = [columns / rows for rows, columns in shapes]
        height = min(tallest, (pages.width - _GAP * (len(row) - 1)) / sum(aspects))
        box = pages.take(height + _CAPTION)
        left = box.centre_x - (height * sum(aspects) + _GAP * (len(row) - 1)) / 2
        for view, aspect in zip(row, aspects, strict=True):
            _draw_photo(pages.sheet, view, Frame(left, box.top, height * aspect, height), _PIXEL_BUDGET / len(views))
            left += height * aspect + _GAP


def _crop(fitted: ViewFit) -> tuple[slice, slice]:
    """Around the patient, which also leaves out most of the room and whoever else was in it."""
    left, top, width, height = cv2.boundingRect(fitted.view.mask.astype(np.uint8))
    margin = round(_CROP_MARGIN * height)
    return slice(max(top - margin, 0), top + height + margin), slice(max(left - margin, 0), left + width + margin)


def _draw_photo(sheet: Sheet, fitted: ViewFit, frame: Frame, most_pixels: float) -> None:
    view, crop = fitted.view, _crop(fitted)
    photo = Image.fromarray(cover_faces(view)[crop])
    scale, shrink = frame.width / photo.width, (most_pixels / (photo.width * photo.height)) ** 0.5
    photo.thumbnail((photo.width * shrink, photo.height * shrink))
    file = io.BytesIO()
    photo.save(file, "JPEG", quality=80)
    sheet.image(file, frame)
    for contour in cv2.findContours(fitted.silhouette[crop].astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]:
        points = (cv2.approxPolyDP(contour, 0.9, closed=True)[:, 0] + 0.5) * scale + (frame.left, frame.top)
        for colour, weight in ((theme.WHITE, 1.3), (theme.TEAL, 0.6)):
            sheet.line([*points, points[0]], colour, weight)
    sheet.text(view.facing.label, frame.centre_x, frame.bottom + 12, theme.TEXT, "centre")
