"""The figures that follow the brush."""

from PySide6.QtWidgets import QGridLayout, QWidget

from bodyscan_gui.report.units import Units, format_interval, format_value
from bodyscan_gui.results import Result
from bodyscan_gui.ui.widgets.parts import label

_CAPTIONS = {"waist_who_cm": "Waist", "fat_pct": "Body fat"}


class LiveFigures(QWidget):
    def __init__(self) -> None:
        super().__init__()
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setVerticalSpacing(0)
        self.values = {name: label("", "figure") for name in _CAPTIONS}
        self._intervals = {name: label("", "small") for name in _CAPTIONS}
        for place, (name, caption) in enumerate(_CAPTIONS.items()):
            for line, widget in enumerate((label(caption, "muted"), self.values[name], self._intervals[name])):
                grid.addWidget(widget, line, place)
            grid.setColumnStretch(place, 1)

    def show_result(self, result: Result | None, units: Units, hidden: frozenset[str], is_behind: bool) -> None:
        for name, value in self.values.items():
            estimate = result.values.get(name) if result and name not in hidden else None
            value.setText(format_value(name, estimate.value, units) if estimate else "–")
            value.setEnabled(estimate is not None and not is_behind)
            absent = "hidden" if name in hidden else "withheld" if result and result.values else " "
            interval = estimate and format_interval(name, estimate, units)
            self._intervals[name].setText(f"90 %: {interval}" if interval else " " if estimate else absent)
