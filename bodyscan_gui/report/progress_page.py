"""A returning patient's first page: then and now, what changed, the goal, and the clinician's words."""

from dataclasses import dataclass, replace

from bodyscan_gui.core.bodies import Body
from bodyscan_gui.core.language import local_day, local_number, tr, translatable
from bodyscan_gui.core.measured import MeasuringMethod
from bodyscan_gui.core.quantities import WAIST_NAMES
from bodyscan_gui.followup.change import Change, Verdict
from bodyscan_gui.followup.course import Course
from bodyscan_gui.followup.history import History, Trend
from bodyscan_gui.followup.loss import WeightLoss
from bodyscan_gui.followup.summary import WEIGHT
from bodyscan_gui.followup.treatment import Treatment, TreatmentKind
from bodyscan_gui.report import theme, trend_text
from bodyscan_gui.report.advice_box import advice_height, draw_advice
from bodyscan_gui.report.figures import TAPE_LABELS, draw_body_panels
from bodyscan_gui.report.options import is_sensitive
from bodyscan_gui.report.pages import Pages
from bodyscan_gui.report.sheet import Frame
from bodyscan_gui.report.trend_page import draw_plot, draw_verdict
from bodyscan_gui.report.typesetting import Style
from bodyscan_gui.report.units import Units, format_day, format_value, format_weight, label_of, rounded, unit_of

_HEADLINE = Style(17, theme.TEAL, bold=True)
_LEAD = Style(9.5, theme.INK)
_VALUE = Style(9, theme.INK)
_STRONG = Style(9, theme.INK, bold=True)
_ROW, _TILES, _NOTE = 16.5, 54.0, 24.0
_CHART, _TALLEST_CHART, _TALLEST_BODIES, _SHORTEST_BODIES = 124.0, 230.0, 330.0, 130.0
_TISSUES = ("fat_kg", "lean_kg")
_SPARE = ("chest_cm", "mid_thigh_cm", "upper_arm_cm", "thigh_cm", "calf_cm", "neck_cm")
_MOST_ROWS = 6
_VERDICTS = {
    Verdict.REAL: translatable("Real change"),
    Verdict.NOISE: translatable("Too small to be sure"),
    Verdict.FOLLOWS_WEIGHT: translatable("Follows from your weight"),
    Verdict.INFERRED: translatable("Estimated, not measured"),
}


@dataclass(frozen=True)
class _Tile:
    title: str
    figure: str
    note: str
    share_done: float | None = None


def draw_progress_page(pages: Pages, history: History) -> bool:
    """Draw nothing, and return False, if there is no change that this patient may see."""
    hidden, course = pages.options.hide_sensitive, history.course
    loss = None if hidden else course.loss
    changes, bodies = _changed_trends(pages, history), _bodies(pages, history)
    if not changes:
        return False
    pages.start(tr("Your progress"), for_patient=True)
    _draw_headline(pages, history, loss)
    _draw_tiles(pages, _tiles(pages, course, loss))
    room = pages.bottom - pages.y - _ROW * (len(changes) + 1) - 12 - advice_height(pages) - _NOTE
    if bodies:
        chart_height = _CHART if room - _CHART - 10 >= _SHORTEST_BODIES else 0
        height = min(max(room - chart_height - 10, _SHORTEST_BODIES), _TALLEST_BODIES)
        draw_body_panels(pages.sheet, pages.take(height), bodies, pages.patient.sex)
        pages.y += 10
        room -= height + 10
    if room >= _CHART - 0.01:
        _draw_chart(pages, changes[0], pages.take(min(room, _TALLEST_CHART)))
    _draw_changes(pages, history, changes)
    draw_advice(pages)
    note = tr(
        "Measuring twice never gives quite the same figure, so a change is called real only when it is larger than "
        "that. Your clinician can go through any of this with you."
    )
    pages.write(note, theme.CAPTION, space_after=0)
    return True


def _changed_trends(pages: Pages, history: History) -> list[Trend]:
    """Weight, one waist, the hip and the tissues, and then other girths while there is room."""
    known, found = history.names, dict[str, Trend]()
    for name in (WEIGHT, pages.options.waist_site.quantity, *WAIST_NAMES, "hip_cm", *_TISSUES, *_SPARE):
        is_shown = name in known and not (pages.options.hide_sensitive and is_sensitive(name))
        is_wanted = is_shown and len(found) < _MOST_ROWS and _label(name) not in found
        if is_wanted and (trend := history.trend(name, to_last_visit=True)).change:
            found[_label(name)] = trend
    return sorted(found.values(), key=lambda each: each.name in _TISSUES)


def _bodies(pages: Pages, history: History) -> dict[str, Body]:
    if not (pages.options.shows_body and pages.result.body and (earlier := history.earlier_body())):
        return {}
    then, body = earlier
    captions = tr("Then: {day}", day=format_day(then)), tr("Now: {day}", day=format_day(pages.day))
    return dict(zip(captions, (body, pages.result.body), strict=True))


def _draw_headline(pages: Pages, history: History, loss: WeightLoss | None) -> None:
    if loss is None:
        text = tr("How you have changed since {day}", day=local_day(history.baseline_day))
    else:
        words = {"amount": format_weight(abs(loss.lost_kg), pages.options.units), "day": local_day(loss.baseline.date)}
        if abs(loss.lost_kg) <= loss.noise_kg:
            text = tr("Your weight is about the same as on {day}", **words)
        elif loss.lost_kg > 0:
            text = tr("You have lost {amount} since {day}", **words)
        else:
            text = tr("You have gained {amount} since {day}", **words)
    box = pages.take(26)
    pages.sheet.text(text, box.left, box.top + 16, _HEADLINE, room=box.width)
    under_way = [each for each in history.course.treatments if each.is_under_way(pages.day)][-2:]
    if under_way:
        pages.write(" · ".join(map(_treatment_text, under_way)), _LEAD)
    pages.y += 6


def _treatment_text(treatment: Treatment) -> str:
    name, day = treatment.name, local_day(treatment.start)
    if treatment.kind is TreatmentKind.SURGERY:
        return f"{name}, {day}"
    if treatment.doses:
        return tr("{name}, since {day}, now {dose}", name=name, day=day, dose=treatment.doses[-1][1])
    return tr("{name}, since {day}", name=name, day=day)


def _tiles(pages: Pages, course: Course, loss: WeightLoss | None) -> list[_Tile]:
    units, tiles = pages.options.units, []
    if loss and loss.lost_kg > loss.noise_kg:
        share = local_number(f"{loss.total_pct:.1f} %")
        passed = [pct for pct in loss.milestones if pct <= loss.total_pct]
        note = tr("in {weeks} weeks", weeks=loss.weeks) if loss.weeks > 1 else ""
        tiles.append(_Tile(tr("Share of your weight lost"), share, note))
        if passed:
            day = tr("reached on {day}", day=format_day(loss.milestones[passed[-1]]))
            tiles.append(_Tile(tr("Your latest milestone"), f"{passed[-1]} %", day))
    if (goal := course.goal) and not (pages.options.hide_sensitive and is_sensitive(goal.name)):
        title = tr("Your goal") if goal.name == WEIGHT else tr("Your goal for the waist")
        now, left, done = pages.result.values.get(goal.name), course.to_goal_kg, None
        if now and left is None:
            left = max(now.value - goal.value, 0)
        elif left is not None and loss and (whole := abs(loss.baseline.weight_kg - goal.value)):
            done = min(max(1 - left / whole, 0), 1)
        note = "" if left is None else tr("reached")
        if left and rounded(goal.name, left, units):
            note = tr("{amount} to go", amount=format_value(goal.name, left, units))
        tiles.append(_Tile(title, format_value(goal.name, goal.value, units), note, done))
    return tiles


def _draw_tiles(pages: Pages, tiles: list[_Tile]) -> None:
    if not tiles:
        return
    sheet, row = pages.sheet, replace(pages.take(_TILES + 10), height=_TILES)
    for tile, box in zip(tiles, row.columns(len(tiles), 10), strict=True):
        sheet.rectangle(box, theme.PANEL, 7)
        inside = box.inset(11, 0)
        sheet.text(tile.title, inside.left, box.top + 16, theme.QUIET, room=inside.width)
        width = sheet.text(tile.figure, inside.left, box.top + 37, Style(17, theme.INK, bold=True)) + 7
        sheet.text(tile.note, inside.left + width, box.top + 37, theme.QUIET, room=inside.width - width)
        if tile.share_done is not None:
            bar = Frame(inside.left, box.top + 43, inside.width, 4)
            sheet.rectangle(bar, theme.RULE, 2)
            if tile.share_done:
                sheet.rectangle(replace(bar, width=max(bar.width * tile.share_done, 4)), theme.TEAL, 2)


def _label(name: str) -> str:
    return tr(TAPE_LABELS[name]) if name in TAPE_LABELS else label_of(name)


def _draw_chart(pages: Pages, trend: Trend, box: Frame) -> None:
    name = trend.name
    pages.sheet.text(f"{_label(name)}, {unit_of(name, pages.options.units)}", box.left, box.top + 9, theme.SUBHEADING)
    plot = (box.left - 4, box.top + 14, box.right, box.bottom - 4)
    draw_plot(pages, plot, trend, shows_noise=False)


def _draw_changes(pages: Pages, history: History, trends: list[Trend]) -> None:
    sheet, units = pages.sheet, pages.options.units
    places = [pages.left + pages.width * share for share in (0.39, 0.53, 0.73)]
    head = pages.take(_ROW)
    sheet.text(tr("What changed"), head.left, head.top + 11, theme.SUBHEADING)
    for x, title in zip(places, (tr("Then"), tr("Now"), tr("Change")), strict=True):
        sheet.text(title, x, head.top + 11, theme.QUIET, "right")
    sheet.rule(head.left, head.right, head.bottom, theme.MUTED)
    for trend in trends:
        row, change, then = pages.take(_ROW), trend.change, trend.since
        assert change is not None
        width = sheet.text(_label(change.name), row.left, row.top + 11.5, _VALUE)
        if then and then != history.baseline_day:
            since = tr("since {day}", day=format_day(then))
            sheet.text(since, row.left + width + 5, row.top + 11.5, theme.SMALL, room=places[0] - row.left - width - 48)
        for x, cell, style in zip(places, _cells(change, units), (_VALUE, _VALUE, _STRONG), strict=True):
            sheet.text(cell, x, row.top + 11.5, style, "right")
        draw_verdict(sheet, change, row.right, row.top + 11, _verdict(change, pages.options.hide_sensitive))
        sheet.rule(row.left, row.right, row.bottom, theme.RULE)
    pages.y += 12


def _cells(change: Change, units: Units) -> tuple[str, str, str]:
    """An inferred change stands alone, since its ends would differ from the estimates on the next page."""
    difference = trend_text.format_difference(change, units)
    if change.likely_range:
        return "", "", difference
    then, now = (format_value(change.name, value, units) for value in (change.before, change.after))
    return then, now, difference


def _verdict(change: Change, hides_weight: bool) -> str:
    if hides_weight and change.verdict is Verdict.FOLLOWS_WEIGHT:
        return verdict_words(Verdict.INFERRED)
    if change.method:
        return tr("Measured by {method}", method=tr(MeasuringMethod(change.method).short_label))
    return verdict_words(change.verdict)


def verdict_words(verdict: Verdict) -> str:
    return tr(_VERDICTS.get(verdict, verdict.label))
