"""The page of photos, added only when asked for."""

import io

import cv2
import numpy as np
from PIL import Image

from bodyscan_gui.fitting.fit import ViewFit
from bodyscan_gui.report import theme
from bodyscan_gui.report.pages import Pages
from bodyscan_gui.report.sheet import Box, Sheet
from bodyscan_gui.segmentation.faces import cover_face

_PIXEL_BUDGET = 1_000_000
"""For all photos together, which keeps the file small however many there are."""
_CROP_MARGIN = 0.06


def draw_photo_page(pages: Pages) -> None:
    fit = pages.result.fit
    views = [view for view in fit.views if view.view.photo is not None] if fit else []
    if not views:
        return
    pages.start("Photos")
    note = pages.take(20)
    text = "Faces are covered. The line is the outline of the fitted body."
    pages.sheet.text(text, note.left, note.top + 9, theme.QUIET)
    height = min((pages.bottom - pages.y) / min((len(views) + 1) // 2, 2), 480)
    for first in range(0, len(views), 2):
        for view, box in zip(views[first:], pages.take(height).columns(2, 14), strict=False):
            _draw_photo(pages.sheet, view, box, _PIXEL_BUDGET / len(views))


def _draw_photo(sheet: Sheet, fitted: ViewFit, box: Box, most_pixels: float) -> None:
    view = fitted.view
    assert view.photo is not None
    # Cropping to the patient also leaves out most of the room, and whoever else was in it.
    left, top, width, height = cv2.boundingRect(view.mask.astype(np.uint8))
    margin = round(_CROP_MARGIN * height)
    crop = np.s_[max(top - margin, 0) : top + height + margin, max(left - margin, 0) : left + width + margin]
    photo = Image.fromarray(cover_face(view.photo, fitted.keypoints, view.mask)[crop])
    frame = Box(box.left, box.top, box.width, box.height - 24).fitted(*photo.size)
    scale, shrink = frame.width / photo.width, (most_pixels / (photo.width * photo.height)) ** 0.5
    photo.thumbnail((photo.width * shrink, photo.height * shrink))
    file = io.BytesIO()
    photo.save(file, "JPEG", quality=80)
    sheet.image(file, frame)
    for contour in cv2.findContours(fitted.silhouette[crop].astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]:
        points = (cv2.approxPolyDP(contour, 0.9, closed=True)[:, 0] + 0.5) * scale + (frame.left, frame.top)
        for colour, weight in ((theme.WHITE, 1.3), (theme.TEAL, 0.6)):
            sheet.line([*points, points[0]], colour, weight)
    sheet.text(view.kind.capitalize(), frame.centre_x, frame.bottom + 12, theme.TEXT, "centre")
