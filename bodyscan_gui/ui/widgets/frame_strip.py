"""The frames of a turn side by side, each with its outline."""

import cv2
import numpy as np
from PySide6.QtCore import QSignalBlocker, QSize, Qt
from PySide6.QtGui import QColor, QIcon, QPixmap, QResizeEvent
from PySide6.QtWidgets import QListView, QListWidget

from bodyscan_gui.support.arrays import Mask, Pixels
from bodyscan_gui.ui.correct_pane.attention import places_to_check
from bodyscan_gui.ui.look.colours import ATTENTION, BODY, MASK, colours, rgb
from bodyscan_gui.ui.state.desk import MaskDesk
from bodyscan_gui.ui.state.shot import Shot
from bodyscan_gui.ui.widgets.parts import configured
from bodyscan_gui.ui.widgets.pictures import to_image
from bodyscan_gui.ui.widgets.shot_picture import blurred

_WIDTH_SHARE = 0.62
_CAPTION_PX, _GAP_PX = 24, 8


class FrameStrip(QListWidget):
    """With `columns` it wraps, and its frames fill the width. Without, it is one row."""

    def __init__(self, work: MaskDesk, columns: int = 0, *, shows_body: bool = False) -> None:
        super().__init__()
        self.setViewMode(QListView.ViewMode.IconMode)
        self.setMovement(QListView.Movement.Static)
        self.setResizeMode(QListView.ResizeMode.Adjust)
        self.setWrapping(bool(columns))
        self.setTextElideMode(Qt.TextElideMode.ElideNone)
        configured(self, accessibleName="Frames of the turn")
        self.setProperty("role", "frames")
        self._work, self._columns, self._shows_body = work, columns, shows_body
        self._blurs = False
        self.frames: list[Shot] = []
        self._drawn: list[tuple[object, ...]] = []
        self._fit_size(48)
        if not columns:
            self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
            self.setFixedHeight(self.gridSize().height() + 14)

    @property
    def current(self) -> Shot | None:
        return self.frames[self.currentRow()] if self.currentRow() >= 0 else None

    def refresh(self, *, blurs: bool = False) -> None:
        """Only frames that have changed are drawn again, so that a stroke costs one."""
        visit, self._blurs = self._work.visit, blurs
        if visit.frames != self.frames:
            with QSignalBlocker(self):
                self.clear()
                self.frames, self._drawn = visit.frames, [()] * len(visit.frames)
                self.addItems([""] * len(self.frames))
        for row, shot in enumerate(self.frames):
            fit, is_dropped, item = self._work.fitting.fit_of(shot), shot in visit.dropped, self.item(row)
            is_doubtful = fit is not None and bool(places_to_check(fit))
            item.setText("Dropped" if is_dropped else "Check" if is_doubtful else visit.label_of(shot))
            item.setForeground(QColor(colours().review if is_doubtful else colours().muted))
            item.setToolTip(f"{visit.label_of(shot)} · {100 * fit.iou:.1f} % overlap" if fit else "")
            body = fit if self._shows_body else None
            state = shot.view, body, is_dropped, is_doubtful, blurs, self.iconSize().height()
            if state != self._drawn[row] and shot.view and shot.pixels is not None:
                self._drawn[row] = state
                layers = [(shot.view.mask, ATTENTION if is_doubtful else MASK)]
                layers += [(body.silhouette, BODY)] if body else []
                item.setIcon(self._icon(shot.pixels, layers, is_dropped))

    def resizeEvent(self, event: QResizeEvent) -> None:
        if self._columns:
            two_rows_px = round((self.height() / 2 - _CAPTION_PX - _GAP_PX - 2) * _WIDTH_SHARE)
            self._fit_size(min((self.width() - 20) // self._columns - _GAP_PX, two_rows_px))
            self.refresh(blurs=self._blurs)
        super().resizeEvent(event)

    def _fit_size(self, width_px: int) -> None:
        size = QSize(max(width_px, 40), round(max(width_px, 40) / _WIDTH_SHARE))
        self.setIconSize(size)
        self.setGridSize(size + QSize(_GAP_PX, _CAPTION_PX + _GAP_PX))

    def _icon(self, pixels: Pixels, layers: list[tuple[Mask, str]], is_dropped: bool) -> QIcon:
        width, height = (self.iconSize() * self.devicePixelRatioF()).toTuple()
        picture = _thumbnail(pixels, layers, width, height, has_lines=not (self._blurs or is_dropped))
        if self._blurs:
            picture = np.asarray(cv2.resize(blurred(picture), (width, height)), np.uint8)
        pixmap = QPixmap.fromImage(to_image(picture // 3 if is_dropped else picture))
        pixmap.setDevicePixelRatio(self.devicePixelRatioF())
        icon = QIcon(pixmap)
        icon.addPixmap(pixmap, QIcon.Mode.Selected)  # Qt would tint it.
        return icon


def _thumbnail(pixels: Pixels, layers: list[tuple[Mask, str]], width: int, height: int, has_lines: bool) -> Pixels:
    """Cropped to the first mask. It is drawn at twice the size, which smooths the lines."""
    left, top, across, down = cv2.boundingRect(layers[0][0].view(np.uint8))
    left, top, across, down = (left, top, across, down) if down else (0, 0, *pixels.shape[1::-1])
    scale = 2 * min(height / down, width / across) / 1.06
    placing = np.array([[scale, 0, width - scale * (left + across / 2)], [0, scale, height - scale * (top + down / 2)]])
    large = cv2.warpAffine(pixels, placing, (2 * width, 2 * height), borderMode=cv2.BORDER_REPLICATE)
    for mask, colour in layers if has_lines else ():
        placed = cv2.warpAffine(mask.view(np.uint8), placing, (2 * width, 2 * height))
        contours, _ = cv2.findContours(placed, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
        cv2.drawContours(large, contours, -1, rgb(colour), 2)
    return np.asarray(cv2.resize(large, (width, height), interpolation=cv2.INTER_AREA), np.uint8)
