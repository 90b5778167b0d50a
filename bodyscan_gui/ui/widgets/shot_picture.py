"""A small picture of the patient with masks drawn on it."""

from collections.abc import Sequence

import cv2
import numpy as np
from PySide6.QtCore import QRect, QRectF
from PySide6.QtGui import QPainter, QTransform

from bodyscan_gui.support.arrays import Mask, Pixels
from bodyscan_gui.ui.look.colours import BACKDROP
from bodyscan_gui.ui.state.shot import Shot
from bodyscan_gui.ui.widgets.overlay import draw_mask
from bodyscan_gui.ui.widgets.pictures import PictureView, to_image

Layer = tuple[Mask, str, float]
"""A mask, its colour and the opacity of its fill."""


class ShotPicture(PictureView):
    """The part of the photo around the patient, with the face covered. Until the face is found, all is blurred."""

    def __init__(self) -> None:
        super().__init__(BACKDROP)
        self._source: Pixels | None = None
        self._crop = QRect()
        self._layers: Sequence[Layer] = ()

    def show_shot(self, shot: Shot, layers: Sequence[Layer] = (), blur: bool = False) -> None:
        outlined = None if blur else shot.outlined
        source = shot.pixels
        if source is not None and (source is not self._source or (outlined is None) != self._crop.isNull()):
            self._source = source
            self._crop = around(outlined.view.mask) if outlined else QRect()
            x, y, width, height = self._crop.x(), self._crop.y(), self._crop.width(), self._crop.height()
            self.show_image(to_image(source[y : y + height, x : x + width] if outlined else blurred(source)))
        self._layers = layers if outlined else ()
        self.update()

    def paint_over(self, painter: QPainter, picture: QRectF) -> None:
        painter.setClipRect(picture)
        for mask, colour, opacity in self._layers:
            scale = picture.width() / self._crop.width()
            to_screen = QTransform.fromTranslate(picture.x(), picture.y()).scale(scale, scale)
            to_screen.translate(0.5 - self._crop.x(), 0.5 - self._crop.y())
            draw_mask(painter, picture.toAlignedRect(), mask, to_screen, colour, opacity)


def around(mask: Mask) -> QRect:
    """The person with some room about them, or the whole picture if the mask is empty."""
    whole = QRect(0, 0, mask.shape[1], mask.shape[0])
    box = QRect(*cv2.boundingRect(mask.view(np.uint8)))
    above = box.height() // 16
    beside = max(above, (box.height() * 3 // 4 - box.width()) // 2)
    return whole if box.isEmpty() else box.adjusted(-beside, -above, beside, above) & whole


def blurred(pixels: Pixels) -> Pixels:
    step = max(1, max(pixels.shape) // 160)
    return np.asarray(cv2.GaussianBlur(np.ascontiguousarray(pixels[::step, ::step]), (0, 0), 6), np.uint8)
