"""A patient's values over time."""

from collections.abc import Sequence
from typing import Literal

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen, QPolygonF
from PySide6.QtWidgets import QComboBox, QGridLayout, QSizePolicy, QWidget

from bodyscan_gui.core.quantities import COMPOSITION_NAMES, with_one_waist
from bodyscan_gui.followup.change import Verdict
from bodyscan_gui.followup.history import History, Trend
from bodyscan_gui.report import trend_text
from bodyscan_gui.report.trend_chart import ChartColours, Points, draw_key, draw_trend
from bodyscan_gui.report.units import Units, label_with_unit
from bodyscan_gui.ui.look.colours import colours
from bodyscan_gui.ui.records_pane.dossier import Dossier
from bodyscan_gui.ui.state.jobs import Lane
from bodyscan_gui.ui.state.workstation import Workstation
from bodyscan_gui.ui.widgets.notices import Notice
from bodyscan_gui.ui.widgets.parts import OneLine, button, column, configured, label, restyle, row

_PX_PER_POINT = 1.5
_TEXT_PX = 11
_ACROSS, _CHARTS = 3, 6
_VERDICT_TONES = {
    Verdict.REAL: "accent",
    Verdict.MEASURED: "accent",
    Verdict.INFERRED: "review",
    Verdict.FOLLOWS_WEIGHT: "review",
}


class _Drawing(QWidget):
    """A `trend_chart.ChartCanvas`, while it paints."""

    _painter: QPainter

    def paintEvent(self, event: QPaintEvent) -> None:
        scheme = colours()
        palette = ChartColours(scheme.card, scheme.line, scheme.accent, scheme.accent_soft, scheme.well, "#d98a00")
        with QPainter(self) as self._painter:
            self._painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            font = self._painter.font()
            font.setPixelSize(_TEXT_PX)
            self._painter.setFont(font)
            self.draw(self.width() / _PX_PER_POINT, self.height() / _PX_PER_POINT, palette)

    def draw(self, width: float, height: float, palette: ChartColours) -> None:
        raise NotImplementedError

    def line(self, points: Points, colour: str, weight: float, dash: Sequence[float] = ()) -> None:
        pen = QPen(QColor(colour), weight * _PX_PER_POINT, c=Qt.PenCapStyle.RoundCap)
        if dash:
            pen.setDashPattern([length / weight for length in dash])
        self._painter.setPen(pen)
        self._painter.drawPolyline(_polygon(points))

    def polygon(self, points: Points, fill: str) -> None:
        self._fill_with(fill).drawPolygon(_polygon(points))

    def dot(self, x: float, y: float, radius: float, fill: str) -> None:
        self._fill_with(fill).drawEllipse(QPointF(x, y) * _PX_PER_POINT, *[radius * _PX_PER_POINT] * 2)

    def caption(self, text: str, x: float, baseline: float, align: Literal["left", "centre", "right"]) -> float:
        width = self._painter.fontMetrics().horizontalAdvance(text) / _PX_PER_POINT
        self._painter.setPen(QColor(colours().muted))
        left = x - width * {"left": 0, "centre": 0.5, "right": 1}[align]
        self._painter.drawText(QPointF(left, baseline) * _PX_PER_POINT, text)
        return width

    def _fill_with(self, colour: str) -> QPainter:
        self._painter.setPen(Qt.PenStyle.NoPen)
        self._painter.setBrush(QColor(colour))
        return self._painter


def _polygon(points: Points) -> QPolygonF:
    return QPolygonF([QPointF(*map(float, point)) * _PX_PER_POINT for point in points])


class TrendPlot(_Drawing):
    shown: tuple[Trend, Units] | None = None

    def draw(self, width: float, height: float, palette: ChartColours) -> None:
        if self.shown:
            draw_trend(self, (0, 0, width - 2, height), *self.shown, palette)


class _Key(_Drawing):
    trends: Sequence[Trend] = ()

    def draw(self, width: float, height: float, palette: ChartColours) -> None:
        draw_key(self, 2, height / 2, self.trends, palette)


class TrendCard(QWidget):
    """One chart, whose title chooses what it shows."""

    def __init__(self) -> None:
        super().__init__()
        self.choice = configured(QComboBox(), accessibleName="Value to chart", maxVisibleItems=20)
        self.choice.setProperty("role", "title")
        self.choice.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.headline, self.verdict, self.plot = OneLine("", "small"), label("", "verdict"), TrendPlot()
        self.plot.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        summary = row(4, self.headline, self.verdict, gap=2, grows=[self.headline])
        self.setLayout(column(self.choice, summary, self.plot, gap=2))

    def show_trend(self, history: History, trend: Trend, units: Units) -> None:
        change = trend.change
        self.headline.setText(trend_text.headline(history, trend, units))
        self.verdict.setVisible(change is not None)
        if change:
            least = trend_text.format_least(change, units)
            self.verdict.setText(trend_text.verdict_of(change))
            self.verdict.setToolTip(least and f"A change is real beyond {least}.")
            restyle(self.verdict, "tone", _VERDICT_TONES.get(change.verdict, ""))
        self.plot.shown = (trend, units)
        self.plot.update()


class TrendsTab(QWidget):
    def __init__(self, work: Workstation) -> None:
        super().__init__()
        self._work = work
        self._dossier: Dossier | None = None
        self.recompute = button("Recompute", self._recompute)
        self.notice, self._key, self._note = Notice(self.recompute), _Key(), label("", "small", wrap=True)
        self._key.setFixedHeight(18)
        self._key.setToolTip(trend_text.METHOD_NOTE)
        self.cards, grid = [TrendCard() for _ in range(_CHARTS)], configured(QGridLayout(), spacing=12)
        for at, card in enumerate(self.cards):
            grid.addWidget(card, *divmod(at, _ACROSS))
            grid.setColumnStretch(at % _ACROSS, 1)
            grid.setRowStretch(at // _ACROSS, 1)
            card.choice.activated.connect(self._draw)
        self.setLayout(column(4, self.notice, grid, self._key, self._note, gap=4, grows=[grid]))

    def show_dossier(self, dossier: Dossier) -> None:
        is_same = self._dossier is not None and self._dossier.patient.key == dossier.patient.key
        self._dossier, history, units = dossier, dossier.history, self._work.settings.units
        hidden, waist = frozenset(filter(dossier.hides, history.names)), self._work.settings.waist_site
        names = with_one_waist((name for name in history.names if name not in hidden), waist)
        first = history.headline_names(hidden, waist)
        for at, card in enumerate(self.cards):
            kept = card.choice.currentData() if is_same else None
            card.choice.clear()
            for name in names:
                card.choice.addItem(label_with_unit(name, units), name)
            card.setVisible(at < len(first))
            if at < len(first):
                card.choice.setCurrentIndex(names.index(kept if kept in names else first[at]))
        self.notice.say(" ".join(history.notes), "review" if history.left_out else "accent")
        self.recompute.setVisible(bool(history.left_out))
        self._draw()

    def _draw(self) -> None:
        if self._dossier is None:
            return
        history, cards = self._dossier.history, [card for card in self.cards if not card.isHidden()]
        self._key.trends = trends = [history.trend(card.choice.currentData()) for card in cards]
        for card, trend in zip(cards, trends, strict=True):
            card.show_trend(history, trend, self._work.settings.units)
        self._key.setVisible(bool(trends))
        self._key.update()
        shows_composition = any(each.name in COMPOSITION_NAMES for each in trends) and not self._dossier.hides("fat_kg")
        notes = trend_text.composition_notes(history, self._work.settings.units) if shows_composition else []
        notes = trend_text.girth_notes(each.change for each in trends) + notes
        self._note.setText(
            " ".join(notes) if trends else "No visit has a result yet, and nobody has weighed this patient."
        )

    def _recompute(self) -> None:
        if self._dossier is not None:
            key, files = self._dossier.patient.key, self._work.fitting.files
            self._work.archive.change(
                lambda records, progress: records.follow_up.recompute(
                    key, files.calibration(), progress, files.trained_model()
                ),
                lane=Lane.BACKUP,
                title="Recomputing the visits",
            )
