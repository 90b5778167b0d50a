"""Changes in words and figures, the same on the page and in the window."""

from collections.abc import Iterable

from bodyscan_gui.core.language import tr
from bodyscan_gui.core.measured import MeasuringMethod
from bodyscan_gui.followup.change import INFERRED_NOTE, Change, Verdict
from bodyscan_gui.followup.history import History, Point, Trend
from bodyscan_gui.followup.set_up import Mismatch
from bodyscan_gui.followup.summary import WEIGHT
from bodyscan_gui.report.units import Units, format_number, format_value, in_units, rounded, unit_of

METHOD_NOTE = (
    "A change in weight or a girth is called real only beyond the least significant change: the difference that "
    "measuring twice would exceed by chance 1 time in 20. For a girth it comes from fitting both visits' pictures with "
    "one skeleton, so that the person's own error cancels. It was sized on pictures repeated without any change, which "
    "may understate the noise between visits weeks apart. For weight it is assumed."
)
FOLLOWS_WEIGHT_NOTE = "Follows weight: the weights imply this change, but the pictures do not show it by themselves."
_MISMATCHES = {
    Mismatch.UNKNOWN: "a visit is from an earlier release (Recompute brings it up to date)",
    Mismatch.BODY_MODEL: "the precision of a chosen body model is not known",
    Mismatch.VIEWS: "the visits do not both have a turn on video, or both front and side photos",
    Mismatch.CAMERA: "the camera or its place differed",
    Mismatch.STANCE: "the patient stood differently",
    Mismatch.CLOTHES: "the clothes were loose or differed",
}


def format_difference(change: Change, units: Units) -> str:
    """`−3.1 cm`, or an inferred change's range. A difference of percentages is in points."""
    ends, unit = [], unit_of(change.name, units)
    # Of the rounded figures, so that a row adds up as printed.
    printed = rounded(change.name, change.after, units) - rounded(change.name, change.before, units)
    for end in change.likely_range or (printed / in_units(change.name, 1, units),):
        size = format_number(change.name, abs(end), units)
        ends.append(("" if not rounded(change.name, end, units) else "+" if end > 0 else "−") + size)
    amount = tr("{low} to {high}", low=ends[0], high=ends[1]) if change.likely_range else ends[0]
    return f"{amount} {tr('points') if unit == '%' else unit}".rstrip()


def verdict_of(change: Change) -> str:
    return f"{MeasuringMethod(change.method).label}, measured" if change.method else change.verdict.label


def verdict_in_text(change: Change) -> str:
    return verdict_of(change) if change.method else change.verdict.label.lower()


def girth_notes(changes: Iterable[Change | None]) -> list[str]:
    """Explain any verdict of "Follows weight", and any wide threshold."""
    shown = [each for each in changes if each]
    notes = [FOLLOWS_WEIGHT_NOTE] if any(each.verdict is Verdict.FOLLOWS_WEIGHT for each in shown) else []
    if causes := dict.fromkeys(_MISMATCHES[cause] for each in shown for cause in each.mismatches):
        notes.append(f"Only a large change of girth can be called real, because {', and '.join(causes)}.")
    return notes


def composition_notes(history: History, units: Units) -> list[str]:
    """The lean share of any loss, and what an inferred change rests on."""
    changes = [change for name in ("lean_kg", "ffm_kg", "fat_kg") if (change := history.trend(name).change)]
    if not changes:
        return []
    notes = [INFERRED_NOTE] if any(each.verdict is Verdict.INFERRED for each in changes) else []
    # Without bone there is no lean mass, but bone hardly changes, so a measured fat-free mass says as much.
    change = min(changes, key=lambda each: (each.name == "fat_kg", each.verdict is not Verdict.MEASURED))
    if change.name != "fat_kg" and change.share_of_loss is not None and change.weight_change_kg:
        ends = sorted(100 * end / change.weight_change_kg for end in change.likely_range or ())
        likely = f" (likely {max(ends[0], 0):.0f} to {min(ends[1], 100):.0f} %)" if ends else ""
        lost = format_value(WEIGHT, -change.weight_change_kg, units)
        share = f"{100 * change.share_of_loss:.0f} %{likely}" if change.share_of_loss > 0 else "none"
        notes.insert(0, f"{verdict_of(change)}: of {lost} lost, {share} was lean.")
    return notes


def format_least(change: Change, units: Units) -> str:
    """The least significant change. Empty if there is none, or if the change only follows weight."""
    if change.least_significant is None or change.verdict is Verdict.FOLLOWS_WEIGHT:
        return ""
    return format_value(change.name, change.least_significant, units)


def format_share_of_baseline(history: History, point: Point) -> str:
    share = history.percent_of_baseline_weight(point)
    return "" if share is None else f"{share:.1f} %"


def headline(history: History, trend: Trend, units: Units) -> str:
    """The change since the baseline, without its verdict."""
    if (change := trend.change) is None:
        return "No change to show yet"
    text = format_difference(change, units)
    if trend.name == WEIGHT:
        return f"{text}, {100 * change.after / change.before:.1f} % of baseline"
    return text
