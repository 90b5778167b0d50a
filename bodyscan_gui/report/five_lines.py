"""The summary that opens the clinician's page. Its five lines always come in the same order."""

from bodyscan_gui.composition.cutoffs import classify
from bodyscan_gui.core.messages import Status
from bodyscan_gui.core.quantities import WAIST_NAMES
from bodyscan_gui.followup.course import Course
from bodyscan_gui.followup.history import History
from bodyscan_gui.report import course_text, theme, trend_text
from bodyscan_gui.report.pages import Pages
from bodyscan_gui.report.sheet import Frame
from bodyscan_gui.report.typesetting import Style, wrap
from bodyscan_gui.report.units import format_day, format_value, format_weight
from bodyscan_gui.support.plural import count_of

_LABEL_WIDTH, _PADDING = 58.0, 4.5
_TEXT, _BOLD = Style(8.2, theme.INK), Style(8.2, theme.INK, bold=True)
_BODY = {**dict.fromkeys(WAIST_NAMES, "Waist"), "fat_pct": "Body fat"}


def draw_five_lines(pages: Pages) -> None:
    history = pages.options.history or History()
    course, flags = history.course, _flags(pages, history.course)
    lines = {
        "Weight": _weight(pages, course),
        "Body": _body(pages, history),
        "Treatment": _treatment(pages, course),
        "Flags": " ".join(flags) or "None.",
        "Plan": _plan(pages, course),
    }
    width = pages.width - _LABEL_WIDTH - 14
    styles = {label: _BOLD if label == "Flags" and flags else _TEXT for label in lines}
    heights = [_TEXT.leading * len(wrap(text, styles[label], width)) for label, text in lines.items()]
    box = pages.take(sum(heights) + 2 * _PADDING)
    pages.sheet.rectangle(box, theme.TEAL_PALE, 5)
    top = box.top + _PADDING
    for (label, text), height in zip(lines.items(), heights, strict=True):
        if styles[label] is _BOLD:
            pages.sheet.rectangle(Frame(box.left, top + 0.2, box.width, height), theme.AMBER_LIGHT)
        pages.sheet.text(label, box.left + 7, top + _TEXT.size, _BOLD)
        pages.sheet.paragraph(text, box.left + 7 + _LABEL_WIDTH, top, width, styles[label])
        top += height
    pages.y += 5


def _weight(pages: Pages, course: Course) -> str:
    patient, units = pages.patient, pages.options.units
    if patient.weight_kg is None or patient.bmi is None:
        return "Not weighed at this visit."
    reading = classify(patient, pages.result.values).get("bmi")
    term = f" ({reading.term or reading.label})" if reading else ""
    now = f"{format_weight(patient.weight_kg, units)}, BMI {patient.bmi:.1f}{term}."
    return f"{now} {course_text.loss_text(course.loss, units)}" if course.loss else now


def _body(pages: Pages, history: History) -> str:
    values, units = pages.values, pages.options.units
    readings, parts = classify(pages.patient, values), {}
    for name, label in _BODY.items():
        if name in values and label not in parts:
            text = f"{label} {format_value(name, values[name].value, units)}"
            text += f" ({readings[name].label})" if name in readings else ""
            if change := history.trend(name, to_last_visit=True).change:
                text += f", {trend_text.format_difference(change, units)} ({trend_text.verdict_in_text(change)})"
            parts[label] = text + "."
    return " ".join(parts.values()) or "No waist or composition at this visit."


def _treatment(pages: Pages, course: Course) -> str:
    texts = [course_text.treatments_text(course, pages.day) or "None recorded."]
    if loss := course.loss:
        texts += [course_text.rate_text(loss, pages.options.units)]
        texts += [f"Reached {max(loss.milestones)} %."] if loss.milestones else []
        texts += [course_text.unflagged_regain_text(loss, pages.options.units)]
    return " ".join(filter(None, texts))


def _flags(pages: Pages, course: Course) -> list[str]:
    flags = course_text.flag_texts(course.loss, pages.options.units)
    readings = classify(pages.patient, pages.result.values)
    for name, label in (("almi", "Muscle"), ("grip_kg", "Grip")):
        if (reading := readings.get(name)) and reading.band == 0:
            flags.append(f"{label} {reading.label}.")
    if count := sum(each.status is Status.REVIEW for each in pages.result.messages):
        flags.append(f"{count_of(count, 'doubt')} about this result, listed below.")
    return flags


def _plan(pages: Pages, course: Course) -> str:
    day = pages.options.advice.next_date
    goal = course_text.goal_text(course, pages.options.units) or "No goal set."
    return f"{goal} Next visit {format_day(day) if day else 'not set'}."
