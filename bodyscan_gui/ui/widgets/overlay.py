"""Outlines drawn over a picture, and the legend of their colours."""

from collections.abc import Mapping
from functools import lru_cache

import cv2
import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QRect, QRectF
from PySide6.QtGui import QImage, QPainter, QTransform
from PySide6.QtWidgets import QHBoxLayout, QLabel

from bodyscan_gui.support.arrays import Mask
from bodyscan_gui.ui.look.colours import rgb
from bodyscan_gui.ui.widgets.parts import configured, label, row

_MARGIN_PX = 4


def draw_mask(painter: QPainter, area: QRect, mask: Mask, to_screen: QTransform, colour: str, opacity: float) -> None:
    """Draw the part of a mask that falls in `area`. `to_screen` scales and shifts the mask's pixel centres.

    The mask is sampled at the screen's pixels and blurred a little, so that one colour table gives both the fill
    (255) and a smooth edge (the values between). The cost follows the area, not the size of the mask.
    """
    ratio = painter.device().devicePixelRatioF()
    area = area.adjusted(-_MARGIN_PX, -_MARGIN_PX, _MARGIN_PX, _MARGIN_PX)
    size = round(area.width() * ratio), round(area.height() * ratio)
    scale = to_screen.m11() * ratio
    shift = (np.array([to_screen.dx() - area.x(), to_screen.dy() - area.y()]) * ratio) - 0.5
    # Interpolating zeros and ones in eight bits rounds to the nearer, which smooths the steps of a zoomed mask.
    inside = cv2.warpAffine(mask.view(np.uint8), np.column_stack([np.eye(2) * scale, shift]), size)
    soft = cv2.GaussianBlur(inside * np.uint8(255), (7, 7) if ratio > 1.4 else (5, 5), 0)
    argb = _table(colour, opacity).take(np.asarray(soft, np.uint8))
    painter.drawImage(QRectF(area), QImage(argb.data, *size, QImage.Format.Format_ARGB32_Premultiplied))


@lru_cache(maxsize=8)
def _table(colour: str, opacity: float) -> NDArray[np.uint32]:
    cover = np.linspace(0, 1, 256)
    alpha = np.maximum(np.sin(np.pi * cover).clip(0) ** 1.2 * 1.25, opacity * cover).clip(0, 1)
    bgra = np.outer(alpha, [*rgb(colour)[::-1], 255]).round().astype(np.uint8)
    return bgra.view("<u4").ravel()


def legend(entries: Mapping[str, str]) -> QHBoxLayout:
    layout = row(gap=5)
    for text, colour in entries.items():
        swatch = configured(
            QLabel(), styleSheet=f"background: {colour}; border: 1px solid rgba(0, 0, 0, 60); border-radius: 3px"
        )
        swatch.setFixedSize(12, 12)
        layout.addWidget(swatch)
        layout.addWidget(label(text, "small"))
        layout.addSpacing(6)
    layout.addStretch()
    return layout
