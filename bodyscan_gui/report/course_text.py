"""A course of treatment in words for staff, the same on the page, in the window and on the command line."""

import datetime

from bodyscan_gui.followup.course import Course
from bodyscan_gui.followup.loss import FASTEST_KG_A_WEEK, RESPONSE_PCT, LossFlag, Weighing, WeightLoss, weight_noise_kg
from bodyscan_gui.followup.summary import WEIGHT
from bodyscan_gui.followup.treatment import Treatment
from bodyscan_gui.report.units import Units, format_day, format_value, format_weight, label_of
from bodyscan_gui.support.plural import count_of


def loss_text(loss: WeightLoss, units: Units) -> str:
    """`13.7 kg lost since 12 Jan 2026: 12.5 % of total and 33 % of excess weight.`"""
    amount, since = format_weight(abs(loss.lost_kg), units), format_day(loss.baseline.date)
    if loss.total_pct <= 0:
        return f"{amount} gained since {since}: {-loss.total_pct:.1f} %." if loss.total_pct else f"As on {since}."
    excess = "" if loss.excess_pct is None else f" and {loss.excess_pct:.0f} % of excess"
    return f"{amount} lost since {since}: {loss.total_pct:.1f} % of total{excess} weight."


def rate_text(loss: WeightLoss, units: Units) -> str:
    if (rate := loss.kg_a_week) is None:
        return ""
    weeks = round((loss.latest.date - loss.recent[0].date).days / 7)
    way = "Losing" if rate > 0 else "Gaining"
    if round(rate, 1):
        return f"{way} {format_weight(abs(rate), units)} a week over {weeks} weeks."
    # Too slow to print by the week, but over months it adds up to a real change.
    if abs(rate) * weeks > weight_noise_kg(loss.recent[0].weight_kg, loss.latest.weight_kg):
        return f"{way} slowly: {format_weight(abs(rate) * weeks, units)} over {weeks} weeks."
    return f"Steady for {weeks} weeks."


def _milestone_text(loss: WeightLoss) -> str:
    passed = [f"{pct} % on {format_day(day)}" for pct, day in loss.milestones.items()]
    return f"Reached {', '.join(passed)}." if passed else ""


def unflagged_regain_text(loss: WeightLoss, units: Units) -> str:
    return "" if LossFlag.REGAIN in loss.flags else _regain_text(loss, units)


def _regain_text(loss: WeightLoss, units: Units) -> str:
    if not loss.regained_kg:
        return ""
    amount, since = format_weight(loss.regained_kg, units), format_day(loss.nadir.date)
    return f"Regained {amount} since {since}, {loss.regained_pct:.0f} % of the most lost."


def flag_texts(loss: WeightLoss | None, units: Units) -> list[str]:
    if loss is None:
        return []
    rate, limit = (format_weight(kg, units) for kg in (loss.kg_a_week or 0, FASTEST_KG_A_WEEK))
    texts = {
        LossFlag.LITTLE_RESPONSE: f"Under {RESPONSE_PCT} % lost at {loss.weeks} weeks.",
        LossFlag.TOO_FAST: f"Fast loss: {rate} a week, where over {limit} risks gallstones.",
        LossFlag.REGAIN: _regain_text(loss, units),
        LossFlag.UNDERWEIGHT: "Now underweight.",
    }
    return [texts[flag] for flag in loss.flags]


def _treatment_text(treatment: Treatment, day: datetime.date) -> str:
    name, start = treatment.name, format_day(treatment.start)
    if treatment.end and treatment.end <= day:
        return f"{name}, {start} to {format_day(treatment.end)}."
    weeks = (day - treatment.start).days // 7
    elapsed = f" ({count_of(weeks, 'week')})" if weeks > 0 else ""
    doses = treatment.as_of(day).doses
    dose = f", now {doses[-1][1]}" if doses else ""
    return f"{name} {'on' if treatment.kind == 'surgery' else 'from'} {start}{elapsed}{dose}."


def treatments_text(course: Course, day: datetime.date) -> str:
    """Those under way, or else the last."""
    shown = [each for each in course.treatments if each.is_under_way(day)] or course.treatments[-1:]
    return " ".join(_treatment_text(each, day) for each in reversed(shown[-2:]))


def goal_text(course: Course, units: Units) -> str:
    if (goal := course.goal) is None:
        return ""
    value, left = format_value(goal.name, goal.value, units), course.to_goal_kg
    if goal.name != WEIGHT:
        return f"Goal: {label_of(goal.name)} {value}."
    if left is None:
        return f"Goal {value}."
    return f"Goal {value}, {format_weight(left, units)} to go." if left else f"Goal {value}, reached."


def last_weight_text(course: Course, units: Units) -> str:
    last = course.weighings[-1] if course.weighings else None
    return f"Last weight {format_weight(last.weight_kg, units)}, on {format_day(last.date)}." if last else ""


def step_text(last: Weighing, new: Weighing, units: Units) -> str:
    step_kg, days = new.weight_kg - last.weight_kg, (new.date - last.date).days
    if not days:
        return "This replaces that day's weight."
    if not round(step_kg, 1):
        return "The same as last time."
    return f"{'Up' if step_kg > 0 else 'Down'} {format_weight(abs(step_kg), units)} in {count_of(days, 'day')}."


def progress_lines(course: Course, units: Units) -> list[str]:
    """The rate, milestones, any regain that raises no flag, and the goal."""
    loss = course.loss
    lines = [rate_text(loss, units), _milestone_text(loss), unflagged_regain_text(loss, units)] if loss else []
    return list(filter(None, (*lines, goal_text(course, units))))


def course_lines(course: Course, day: datetime.date, units: Units) -> list[str]:
    """Everything but the flags."""
    lost = loss_text(course.loss, units) if course.loss else ""
    return list(filter(None, (treatments_text(course, day), lost, *progress_lines(course, units))))
