"""A DXA page, with the body's outline and a box that staff can redraw."""

from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPainterPath, QPen, QTransform

from bodyscan_gui.ui.look.colours import BACKDROP, BODY, MASK
from bodyscan_gui.ui.widgets.overlay import draw_mask
from bodyscan_gui.ui.widgets.pictures import PictureView, to_image
from bodyscan_gui.ui.widgets.shot_picture import blurred

if TYPE_CHECKING:
    from bodyscan_gui.segmentation.dxa.reading import DxaScan

_GRIP_PX = 10
_MARGIN_PX = 12
_LEAST_SIDE_PX = 8


class CropView(PictureView):
    cropped = Signal(list)
    """Left, top, right and bottom, in the page's pixels."""

    def __init__(self) -> None:
        super().__init__(BACKDROP)
        self.setMouseTracking(True)
        self.setAccessibleName("The DXA image, with the box around the body")
        self._dxa: DxaScan | None = None
        self._is_blurred = False
        self._box = np.zeros(4)
        self._held = np.zeros(4, bool)
        """Which of the box's sides follow the pointer."""

    def show_scan(self, dxa_image: "DxaScan", blur: bool) -> None:
        self._dxa, self._is_blurred, self._box = dxa_image, blur, np.array(dxa_image.box, float)
        self.show_image(to_image(blurred(dxa_image.page) if blur else dxa_image.page))

    def picture_rect(self) -> QRectF:
        """With room to take hold of a box that lies on the page's edge."""
        whole = super().picture_rect()
        share = _MARGIN_PX / max(whole.height(), 3 * _MARGIN_PX)
        return whole.adjusted(share * whole.width(), _MARGIN_PX, -share * whole.width(), -_MARGIN_PX)

    def on_screen(self, x: float, y: float) -> QPointF:
        return self.picture_rect().topLeft() + QPointF(x, y) * self._zoom()

    def paint_over(self, painter: QPainter, picture: QRectF) -> None:
        if self._dxa is None:
            return
        box = QRectF(self.on_screen(*self._box[:2]), self.on_screen(*self._box[2:])).normalized()
        outside = QPainterPath()
        outside.addRect(picture)
        outside.addRect(box)
        painter.fillPath(outside, QColor(0, 0, 0, 110))
        view = self._dxa.view
        if view and not self._is_blurred and tuple(self._box) == self._dxa.box:
            scale = box.height() / len(view.mask)
            to_screen = QTransform.fromTranslate(box.x(), box.y()).scale(scale, scale).translate(0.5, 0.5)
            draw_mask(painter, box.toAlignedRect(), view.mask, to_screen, MASK, 0)
        painter.setPen(QPen(QColor(BODY), 1.5))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawRect(box)
        for corner in (box.topLeft(), box.topRight(), box.bottomLeft(), box.bottomRight()):
            painter.fillRect(QRectF(corner.x() - 4, corner.y() - 4, 8, 8), QColor(BODY))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._held = self._sides_near(event)
        if not self._held.any():
            self._box, self._held = np.tile(self._on_page(event), 2), np.array([False, False, True, True])

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._held.any():
            self._box = np.where(self._held, np.tile(self._on_page(event), 2), self._box)
            self.update()
        else:
            near = self._sides_near(event)
            across, down = near[::2].any(), near[1::2].any()
            shapes = Qt.CursorShape
            along_one = shapes.SizeHorCursor if across else shapes.SizeVerCursor if down else shapes.CrossCursor
            self.setCursor(shapes.SizeAllCursor if across and down else along_one)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)
        self._held = np.zeros(4, bool)
        corners = np.sort(self._box.reshape(2, 2), axis=0).round().astype(int)
        if np.ptp(corners, axis=0).min() * self._zoom() >= _LEAST_SIDE_PX:
            self.cropped.emit(corners.ravel().tolist())
        elif self._dxa is not None:  # A stray click.
            self._box = np.array(self._dxa.box, float)
            self.update()

    def _zoom(self) -> float:
        return self.picture_rect().height() / len(self._dxa.page) if self._dxa else 1.0

    def _on_page(self, event: QMouseEvent) -> np.ndarray:
        picture = self.picture_rect()
        offset = np.array((event.position() - picture.topLeft()).toTuple())
        return offset.clip(0, picture.size().toTuple()) / self._zoom()

    def _sides_near(self, event: QMouseEvent) -> np.ndarray:
        place, reach = self._on_page(event), _GRIP_PX / self._zoom()
        is_beside = (self._box[:2] - reach < place).all() and (place < self._box[2:] + reach).all()
        return is_beside & (np.abs(np.tile(place, 2) - self._box) < reach)
