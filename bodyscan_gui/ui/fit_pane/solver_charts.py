"""How the solver went: its energy terms by iteration, and the shape that it found."""

from itertools import cycle

import numpy as np
from PySide6.QtCore import QLineF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QSizePolicy, QWidget

from bodyscan_gui.fitting.fit import Fit
from bodyscan_gui.ui.look.colours import colours
from bodyscan_gui.ui.widgets.parts import column, label
from bodyscan_gui.ui.widgets.pictures import to_polygon

# Okabe-Ito without its black and yellow, which vanish on one scheme or the other.
_LINE_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#8a8f98")
_LEAST_ENERGY = 0.01


class Chart(QWidget):
    right_margin_px = 8

    def __init__(self) -> None:
        super().__init__()
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.fit: Fit | None = None

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.fit is not None:
            with QPainter(self) as painter:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                font = painter.font()
                font.setPixelSize(11)
                painter.setFont(font)
                self.draw(painter, QRectF(self.rect()).adjusted(44, 8, -self.right_margin_px, -20), self.fit)

    def draw(self, painter: QPainter, plot: QRectF, fit: Fit) -> None:
        raise NotImplementedError

    @staticmethod
    def draw_axes(painter: QPainter, plot: QRectF, levels: list[str], places: dict[float, str]) -> None:
        """`levels` are evenly spaced from the bottom; `places` are at their own x."""
        for text, y in zip(levels, np.linspace(plot.bottom(), plot.top(), len(levels)).round() + 0.5, strict=True):
            painter.setPen(QColor(colours().line))
            painter.drawLine(QLineF(plot.left(), y, plot.right(), y))
            painter.setPen(QColor(colours().muted))
            painter.drawText(QRectF(0, y - 8, plot.left() - 6, 16), Qt.AlignmentFlag.AlignRight, text)
        for x, text in places.items():
            painter.drawText(QRectF(x - 20, plot.bottom() + 4, 40, 16), Qt.AlignmentFlag.AlignHCenter, text)


class EnergyChart(Chart):
    right_margin_px = 112

    def draw(self, painter: QPainter, plot: QRectF, fit: Fit) -> None:
        terms = list(dict.fromkeys(term for step in fit.energies for term in step))
        if not terms:
            return
        logs = np.log10([[max(step.get(term, 0), _LEAST_ENERGY) for step in fit.energies] for term in terms])
        low = int(np.floor(logs.min()))
        high = max(int(np.ceil(logs.max())), low + 1)
        xs = np.linspace(plot.left(), plot.right(), len(fit.energies))
        places = {xs[step]: str(step + 1) for step in range(0, len(xs), 1 + len(xs) // 8)}
        self.draw_axes(painter, plot, [f"{10.0**power:g}" for power in range(low, high + 1)], places)
        for line, (term, values, colour) in enumerate(zip(terms, logs, cycle(_LINE_COLOURS), strict=False)):
            ys, y = np.interp(values, [low, high], [plot.bottom(), plot.top()]), plot.top() + 6 + 17 * line
            style = Qt.PenStyle.SolidLine if line < len(_LINE_COLOURS) else Qt.PenStyle.DotLine
            painter.setPen(QPen(QColor(colour), 2, style))
            painter.drawPolyline(to_polygon(np.column_stack([xs, ys])))
            painter.drawLine(QLineF(plot.right() + 12, y, plot.right() + 26, y))
            painter.setPen(QColor(colours().ink))
            painter.drawText(QRectF(plot.right() + 32, y - 8, 80, 16), term.replace("_", " "))


class ShapeChart(Chart):
    def draw(self, painter: QPainter, plot: QRectF, fit: Fit) -> None:
        reach = max(2, 2 * int(np.ceil(np.abs(fit.shape).max() / 2)))
        width, per_sd = plot.width() / len(fit.shape), plot.height() / 2 / reach
        xs = plot.left() + width * (np.arange(len(fit.shape)) + 0.5)
        places = {xs[index]: str(index) for index in range(0, len(xs), 10)}
        self.draw_axes(painter, plot, [f"{level:g}" for level in np.linspace(-reach, reach, 5)], places)
        painter.setClipRect(plot)
        painter.setPen(QColor(colours().muted))
        for x, score, spread in zip(xs, fit.shape * per_sd, np.sqrt(np.diag(fit.covariance)) * per_sd, strict=True):
            bar = QRectF(x - 0.35 * width, plot.center().y(), 0.7 * width, -score).normalized()
            painter.fillRect(bar, QColor(colours().accent))
            painter.drawLine(QLineF(x, plot.center().y() - score - spread, x, plot.center().y() - score + spread))


class SolverCharts(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._charts = energies, shape = EnergyChart(), ShapeChart()
        scores = label("Shape scores, in standard deviations, each with its own spread", "strong")
        self.setLayout(column(8, label("Energy terms by iteration", "strong"), energies, scores, shape, gap=4))

    def show_fit(self, fit: Fit | None) -> None:
        for chart in self._charts:
            chart.fit = fit
            chart.update()
