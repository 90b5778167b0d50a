"""The page of change over time, for a patient who has been seen before."""

from dataclasses import replace
from typing import Literal

from bodyscan_gui.core.measured import MeasuringMethod
from bodyscan_gui.followup.change import Change, Verdict
from bodyscan_gui.followup.history import History, Trend
from bodyscan_gui.followup.summary import WEIGHT
from bodyscan_gui.report import theme, trend_text
from bodyscan_gui.report.pages import Pages
from bodyscan_gui.report.sheet import Frame, Sheet
from bodyscan_gui.report.trend_chart import ChartColours, draw_key, draw_trend
from bodyscan_gui.report.typesetting import Style, width_of
from bodyscan_gui.report.units import format_day, format_interval, format_number, label_with_unit

_COLOURS = ChartColours(theme.WHITE, theme.RULE, theme.TEAL, theme.TEAL_LIGHT, "#eaeff2", "#b86e00")
_TICK = Style(6.4, theme.MUTED)
_NOTE = Style(7.4, theme.INK)
_CHART_HEIGHT = 160.0
_ROW = 12.6
_FURTHER_ROWS = ("chest_cm", "upper_arm_cm", "mid_thigh_cm", "calf_cm")


class _PageCanvas:
    def __init__(self, sheet: Sheet) -> None:
        self._sheet = sheet
        self.line, self.polygon, self.dot = sheet.line, sheet.polygon, sheet.dot

    def caption(self, text: str, x: float, baseline: float, align: Literal["left", "centre", "right"]) -> float:
        return self._sheet.text(text, x, baseline, _TICK, align)


def draw_trend_page(pages: Pages, history: History) -> None:
    pages.start("Change over time")
    headline = history.headline_names(waist=pages.options.waist_site)
    charted = [history.trend(name) for name in headline]
    for first in range(0, len(charted), 3):
        for box, trend in zip(pages.take(_CHART_HEIGHT).columns(3, 14), charted[first:], strict=False):
            _draw_chart(pages, box, history, trend)
    key = pages.take(28)
    draw_key(_PageCanvas(pages.sheet), key.left + 2, key.top + 6, charted, _COLOURS)

    measured = [each.name for point in history.everything for each in point.measurements]
    wanted = [name for name in history.names if name in (*headline, *_FURTHER_ROWS, *measured)]
    _draw_table(pages, history, trends := [history.trend(name) for name in wanted])
    pages.take(8)
    notes = trend_text.girth_notes(each.change for each in trends)
    notes += trend_text.composition_notes(history, pages.options.units)
    for note in (*notes, *history.notes, trend_text.METHOD_NOTE):
        pages.write(note, _NOTE, space_after=4)


def _draw_chart(pages: Pages, box: Frame, history: History, trend: Trend) -> None:
    sheet, units = pages.sheet, pages.options.units
    title = label_with_unit(trend.name, units)
    sheet.text(title, box.left, box.top + 9, theme.SUBHEADING)
    sheet.text(trend_text.headline(history, trend, units), box.left, box.top + 21, theme.CELL)
    if change := trend.change:
        draw_verdict(sheet, change, box.right, box.top + 20.5)
    draw_plot(pages, (box.left - 4, box.top + 27, box.right, box.bottom - 10), trend)


def draw_plot(pages: Pages, frame: tuple[float, float, float, float], trend: Trend, shows_noise: bool = True) -> None:
    palette = _COLOURS if shows_noise else replace(_COLOURS, noise="")
    draw_trend(_PageCanvas(pages.sheet), frame, trend, pages.options.units, palette)


def draw_verdict(sheet: Sheet, change: Change, right: float, baseline: float, text: str = "") -> None:
    verdict = change.verdict
    text = text or (MeasuringMethod(change.method).label if change.method else verdict.label)
    is_real = verdict in (Verdict.REAL, Verdict.MEASURED)
    style = Style(6.6, theme.WHITE if is_real else theme.INK, bold=is_real)
    width = width_of(text, style) + 9
    fill = theme.TEAL if is_real else theme.AMBER_PALE if verdict.is_indirect else theme.GREY
    sheet.rectangle(Frame(right - width, baseline - 7, width, 9.6), fill, 4.8)
    sheet.text(text, right - width / 2, baseline, style, "centre")


def _draw_table(pages: Pages, history: History, trends: list[Trend]) -> None:
    """The baseline's visit, the last before this one and this one, with the change since the baseline."""
    sheet, units, everything = pages.sheet, pages.options.units, history.everything
    first = everything.index(history.baseline_among(everything))
    points = [everything[at] for at in sorted({first, max(len(everything) - 2, 0), len(everything) - 1})]
    places = [pages.left + pages.width * (0.638 - 0.16 * back) for back in reversed(range(len(points)))]
    change_x, least_x = pages.left + 0.79 * pages.width, pages.left + 0.89 * pages.width

    def write(box: Frame, cells: list[str], style: Style, label: str) -> None:
        sheet.text(label, box.left + (12 if style is theme.CELL_QUIET else 3), box.top + 9, style)
        for x, text in zip((*places, change_x, least_x), cells, strict=False):
            sheet.text(text, x, box.top + 9, style, "right")

    head = pages.take(15)
    days = [format_day(point.date) for point in points]
    title = f"{len(points)} of {len(everything)} visits" if len(everything) > len(points) else ""
    write(head, [*days, "From baseline", "Real beyond"], theme.CELL_BOLD, title)
    sheet.rule(head.left, head.right, head.top + 12.5, theme.MUTED)
    for trend in trends:
        name, change, estimates = trend.name, trend.change, {point.visit_id: each for point, each in trend.estimates}
        only_measured = {} if estimates else {point.visit_id: each for point, each in trend.measured}
        cells = []
        for point in points:
            estimate = estimates.get(point.visit_id)
            interval = estimate and format_interval(name, estimate, units)
            shown = estimate or only_measured.get(point.visit_id)
            value = format_number(name, shown.value, units) if shown else "–"
            cells.append(f"{value} ({interval})" if interval else value)
        if change:
            cells += [trend_text.format_difference(change, units), trend_text.format_least(change, units)]
        box = pages.take(_ROW + 1)
        write(box, cells, theme.CELL, label_with_unit(name, units))
        if change:
            draw_verdict(sheet, change, box.right, box.top + 8.6)
        if name == WEIGHT:
            shares = [trend_text.format_share_of_baseline(history, point) for point in points]
            write(box := pages.take(_ROW), shares, theme.CELL_QUIET, "of baseline")
        methods = dict.fromkeys(each.method for point, each in trend.measured if point in points)
        for method in methods if trend.estimates else ():
            values = {point.visit_id: each.value for point, each in trend.measured if each.method is method}
            cells = [format_number(name, values[p.visit_id], units) if p.visit_id in values else "" for p in points]
            write(box := pages.take(_ROW), cells, theme.CELL_QUIET, f"{method.label}, measured")
        sheet.rule(box.left, box.right, box.bottom - 0.5, theme.GREY, 0.4)
