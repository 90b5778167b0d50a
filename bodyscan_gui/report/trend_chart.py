"""One value over time, drawn in the same way on the page and in the window."""

import datetime
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Literal, Protocol

import numpy as np

from bodyscan_gui.core.language import local_number, tr
from bodyscan_gui.core.measured import MeasuringMethod
from bodyscan_gui.core.quantities import Estimate, ValueSource
from bodyscan_gui.followup.course import Course
from bodyscan_gui.followup.history import Trend
from bodyscan_gui.followup.summary import WEIGHT
from bodyscan_gui.report.units import Units, format_day, in_units

Points = Iterable[Iterable[float]]
_SHAPES = {
    MeasuringMethod.DXA: ((0, -1.3), (1.3, 0), (0, 1.3), (-1.3, 0)),
    MeasuringMethod.BIOIMPEDANCE: ((-1, -1), (1, -1), (1, 1), (-1, 1)),
    MeasuringMethod.TAPE: ((0, -1.3), (1.2, 0.9), (-1.2, 0.9)),
    MeasuringMethod.STRENGTH: ((0, 1.3), (1.2, -0.9), (-1.2, -0.9)),
}
_MARK, _WEIGH_IN_MARK = 2.7, 1.6
_DASH, _LETTER_WIDTH, _MARKER_ROOM = (2.0, 2.5), 3.7, 8.0
_DATE_WIDTH = 46.0
_LEAST_SPAN = 0.06
"""Of the value, so that the axis never makes a tiny change look large."""


class ChartCanvas(Protocol):
    """Coordinates are in points, y down."""

    def line(self, points: Points, colour: str, weight: float, dash: Sequence[float] = ()) -> None: ...
    def polygon(self, points: Points, fill: str) -> None: ...
    def dot(self, x: float, y: float, radius: float, fill: str) -> None: ...
    def caption(self, text: str, x: float, baseline: float, align: Literal["left", "centre", "right"]) -> float: ...


@dataclass(frozen=True)
class ChartColours:
    paper: str
    grid: str
    estimate: str
    interval: str
    noise: str
    """Empty leaves the band out."""
    measured: str


def draw_trend(
    canvas: ChartCanvas, frame: tuple[float, float, float, float], trend: Trend, units: Units, colours: ChartColours
) -> None:
    """`frame` is left, top, right and bottom."""
    left, top, right, bottom = frame[0] + 22, frame[1] + 4, frame[2] - 2, frame[3] - 13
    scale = in_units(trend.name, 1.0, units)
    weighings = trend.course.weighings if trend.name == WEIGHT else ()
    dates = [*(point.date for point, _ in (*trend.estimates, *trend.measured)), *(each.date for each in weighings)]
    days = sorted(set(map(datetime.date.toordinal, dates)))
    markers = _markers(trend.course, days)
    top += _MARKER_ROOM if markers else 0
    goal = [trend.course.goal.value] if trend.course.goal and trend.course.goal.name == trend.name else []
    values = [end for _, each in trend.estimates for end in (each.low, each.high)]
    values += [each.value for _, each in trend.measured] + [each.weight_kg for each in weighings] + goal
    change, band = trend.change, []
    if change and change.least_significant and colours.noise:
        band = [change.before - change.least_significant, change.before + change.least_significant]
    ticks = _ticks(scale * min(values + band), scale * max(values + band))

    def x_of(day: datetime.date) -> float:
        if len(days) == 1:
            return (left + right) / 2
        return float(np.interp(day.toordinal(), (days[0], days[-1]), (left + 20, right - 20)))

    def y_of(value: float) -> float:
        return float(np.interp(scale * value, (ticks[0], ticks[-1]), (bottom, top)))

    if band:
        low, high = map(y_of, band)
        canvas.polygon([(left, low), (right, low), (right, high), (left, high)], colours.noise)
    for tick in ticks:
        y = y_of(tick / scale)
        canvas.line([(left, y), (right, y)], colours.grid, 0.4)
        canvas.caption(local_number(f"{tick:g}"), left - 3, y + 2.2, "right")
    labelled: list[float] = []
    for day in map(datetime.date.fromordinal, (days[-1], *days)):
        if all(abs(x_of(day) - other) >= _DATE_WIDTH for other in labelled):
            labelled.append(x_of(day))
            canvas.caption(format_day(day), x_of(day), bottom + 10, "centre")

    for value in goal:
        canvas.line([(left, y_of(value)), (right, y_of(value))], colours.measured, 0.8, _DASH)
        # Clear of the first day, where a treatment's line would strike it through.
        canvas.caption(tr("Goal"), left + 24, y_of(value) - 3, "left")
    free_from = left
    for (day, name, dose), following in zip_longest(markers, markers[1:]):
        x, text = x_of(day), f"{name} {dose}".strip()
        canvas.line([(x, top), (x, bottom)], colours.estimate, 0.5, _DASH)
        # A first dose that reached over the next line would be read as that day's.
        if name and following and x + _LETTER_WIDTH * len(text) > x_of(following[0]):
            text = name
        # Where names would run together, the line alone marks the day.
        if (x := min(x - 1, right - _LETTER_WIDTH * len(text))) >= free_from:
            free_from = x + 5 + canvas.caption(text, x, top - 4.5, "left")

    for point, estimate in trend.estimates:
        if estimate.low < estimate.high:
            canvas.line([(x_of(point.date), y_of(end)) for end in (estimate.low, estimate.high)], colours.interval, 2.6)
    places = [(x_of(point.date), y_of(estimate.value)) for point, estimate in trend.estimates]
    weights = [(x_of(each.date), y_of(each.weight_kg)) for each in weighings]
    if len(weights or places) > 1:
        canvas.line(weights or places, colours.estimate, 1.2)
    for x, y in weights:
        canvas.dot(x, y, _WEIGH_IN_MARK, colours.estimate)
    for (x, y), (point, estimate) in zip(places, trend.estimates, strict=True):
        if not _is_measured(estimate):
            _draw_estimate(canvas, x, y, colours, point.is_recomputed)
    for day, value, method in _measured_marks(trend):
        _draw_measured(canvas, x_of(day), y_of(value), colours, method)


def _markers(course: Course, days: Sequence[int]) -> list[tuple[datetime.date, str, str]]:
    """The day, name and dose of each start, new dose and stop in the chart. A start just before it goes at its edge."""
    marks = []
    for each in course.treatments:
        marks += [(each.start, each.name, dict(each.doses).get(each.start, ""))]
        marks += [(day, "", dose) for day, dose in each.doses if day > each.start]
        marks += [(each.end, tr("stopped"), "")] if each.end else []
    return sorted(mark for mark in marks if days[0] - 14 <= mark[0].toordinal() <= days[-1])


def _measured_marks(trend: Trend) -> list[tuple[datetime.date, float, MeasuringMethod]]:
    """What was typed in, and what follows from it by arithmetic, such as fat mass from percent fat."""
    marks = [(point.date, each.value, each.method) for point, each in trend.measured]
    marks += [(at.date, each.value, MeasuringMethod(each.method)) for at, each in trend.estimates if _is_measured(each)]
    return list(dict.fromkeys(marks))


def _is_measured(estimate: Estimate) -> bool:
    return bool(estimate.method) and estimate.source is ValueSource.MEASURED


def draw_key(canvas: ChartCanvas, x: float, y: float, trends: Sequence[Trend], colours: ChartColours) -> None:
    """One line that explains the marks which these trends use."""
    canvas.line([(x + 3, y - 4.5), (x + 3, y + 4.5)], colours.interval, 2.6)
    _draw_estimate(canvas, x + 3, y, colours, is_recomputed=False)
    x += 24 + canvas.caption("Estimate and 90 % interval", x + 10, y + 2.4, "left")
    if any(trend.change and trend.change.least_significant for trend in trends):
        canvas.polygon([(x, y - 4), (x + 12, y - 4), (x + 12, y + 4), (x, y + 4)], colours.noise)
        x += 30 + canvas.caption("Within noise of the baseline", x + 16, y + 2.4, "left")
    if any(each.is_weigh_in for trend in trends if trend.name == WEIGHT for each in trend.course.weighings):
        canvas.dot(x + 3, y, _WEIGH_IN_MARK, colours.estimate)
        x += 24 + canvas.caption("Weigh-in", x + 10, y + 2.4, "left")
    if any(point.is_recomputed for trend in trends for point, _ in trend.estimates):
        _draw_estimate(canvas, x + 3, y, colours, is_recomputed=True)
        x += 24 + canvas.caption("Recomputed", x + 10, y + 2.4, "left")
    for method in MeasuringMethod:
        if any(used is method for trend in trends for *_, used in _measured_marks(trend)):
            _draw_measured(canvas, x + 3, y, colours, method)
            x += 24 + canvas.caption(method.label, x + 10, y + 2.4, "left")


def _draw_estimate(canvas: ChartCanvas, x: float, y: float, colours: ChartColours, is_recomputed: bool) -> None:
    canvas.dot(x, y, _MARK, colours.estimate)
    if is_recomputed:
        canvas.dot(x, y, 0.55 * _MARK, colours.paper)


def _draw_measured(canvas: ChartCanvas, x: float, y: float, colours: ChartColours, method: MeasuringMethod) -> None:
    canvas.polygon([(x + _MARK * across, y + _MARK * down) for across, down in _SHAPES[method]], colours.measured)


def _ticks(low: float, high: float) -> list[float]:
    """Round numbers that enclose the range, in about four steps."""
    middle = (low + high) / 2
    half = max(high - low, _LEAST_SPAN * abs(middle), 1e-3) / 2
    power = 10.0 ** math.floor(math.log10(half / 2))
    step = next(size * power for size in (1, 2, 5, 10) if size * power >= half / 2)
    first, last = math.floor((middle - half) / step), math.ceil((middle + half) / step)
    return [round(count * step, 6) for count in range(first, last + 1)]
