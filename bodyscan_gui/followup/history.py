"""One patient's visits and weigh-ins as trends."""

import datetime
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from bodyscan_gui.core.bodies import Body
from bodyscan_gui.core.measured import Measurement, MeasuringMethod
from bodyscan_gui.core.provenance import Provenance
from bodyscan_gui.core.quantities import Estimate, Group, WaistSite, describe, with_one_waist
from bodyscan_gui.followup.change import Change, Verdict, change_in, measured_change
from bodyscan_gui.followup.course import BASELINE_DAYS, Course
from bodyscan_gui.followup.summary import WEIGHT, Summary, own_estimates

HEADLINE_NAMES = (WEIGHT, "waist_who_cm", "hip_cm", "fat_pct", "fat_kg", "lean_kg")


@dataclass(frozen=True)
class Point:
    """One visit."""

    visit_id: str
    date: datetime.date
    summary: Summary
    is_recomputed: bool = False
    """Whether these are new numbers from the visit's masks, and not the ones that it was filed with."""
    measurements: tuple[Measurement, ...] = ()


@dataclass(frozen=True)
class Trend:
    name: str
    estimates: tuple[tuple[Point, Estimate], ...]
    measured: tuple[tuple[Point, Measurement], ...]
    change: Change | None
    """From the baseline to the last value: by the best method that measured it twice, or else by the estimates."""
    since: datetime.date | None = None
    """The day that `change` starts from."""
    course: Course = field(default_factory=Course)
    """For the chart's weigh-ins, markers and goal."""


@dataclass(frozen=True)
class History:
    everything: tuple[Point, ...] = ()
    """Oldest first."""
    reference: Provenance = field(default_factory=lambda: Provenance(""))
    """Trends show the values that can be compared with this visit's."""
    course: Course = field(default_factory=Course)
    body_of: Callable[[Point], Body | None] | None = field(default=None, compare=False, repr=False)
    """Loads a visit's body, which only the page of progress needs."""

    @classmethod
    def of(cls, visits: Sequence[Sequence[Point]], course: Course | None = None) -> "History":
        """Each visit comes, oldest first, as it was filed and then as it was recomputed. The last is the reference.

        The `course` has the weigh-ins, and gains the visits' weights.
        """
        course = course or Course()
        if not visits:
            return cls(course=course)
        course = course.with_visits([(each[0].date, each[0].summary.patient) for each in visits])
        # A tape-only visit should not push the photographed ones out.
        latest = next((each for each in reversed(visits) if each[0].summary.view_kinds), visits[-1])
        reference = latest[-1].summary.provenance
        points = [max(each, key=lambda point: sum(_in_common(point, reference))) for each in visits]
        if any(point.measurements or point.summary.estimated for point in points):
            from bodyscan_gui.followup.anchoring import with_measured

            known = [(point.date, point.summary, point.measurements) for point in points]
            for at, point in enumerate(points):
                points[at] = replace(
                    point, summary=with_measured(point.summary, point.measurements, point.date, known[:at])
                )
        return cls(tuple(points), reference, course)

    @property
    def points(self) -> tuple[Point, ...]:
        """Those whose girths or composition can be compared."""
        return tuple(point for point in self.everything if any(_in_common(point, self.reference)))

    @property
    def left_out(self) -> tuple[Point, ...]:
        """Those whose girths or composition cannot be compared."""
        return tuple(point for point in self.everything if not all(_in_common(point, self.reference)))

    @property
    def is_worth_showing(self) -> bool:
        return len(self.everything) > 1 or self.course.loss is not None

    @property
    def baseline_day(self) -> datetime.date:
        return self.course.loss.baseline.date if self.course.loss else self.everything[0].date

    @property
    def names(self) -> list[str]:
        """Of everything that was estimated or measured at any visit."""
        names = [WEIGHT] if self.course.weighings else []
        names += [name for point in reversed(self.points) for name in point.summary.values]
        names += [each.name for point in self.everything for each in point.measurements]
        return list(dict.fromkeys(names))

    def headline_names(self, hidden: frozenset[str] = frozenset(), waist: WaistSite = WaistSite.WHO) -> list[str]:
        """Up to six for a first look. Other girths stand in for any of the usual values that are absent."""
        names = with_one_waist((name for name in self.names if name not in hidden), waist)
        usual = [name for name in names if name in (*HEADLINE_NAMES, WaistSite(waist).quantity)]
        spare = [name for name in names if describe(name).group is Group.GIRTH and name not in usual]
        chosen = {*usual, *spare[: len(HEADLINE_NAMES) - len(usual)]}
        return [name for name in names if name in chosen]

    def trend(self, name: str, *, to_last_visit: bool = False) -> Trend:
        """With `to_last_visit`, a change that ends at an earlier visit is passed over."""
        points = [each for each in self._followed if each.summary.provenance.is_comparable(self.reference, name)]
        estimates = tuple((point, value) for point in points if (value := point.summary.estimate(name)))
        measured = tuple((point, each) for point in self.everything for each in point.measurements if each.name == name)
        trend = Trend(name, estimates, measured, None, None, self.course)
        if name == WEIGHT and (loss := self.course.loss):
            verdict = Verdict.REAL if abs(loss.lost_kg) > loss.noise_kg else Verdict.NOISE
            change = Change(name, loss.baseline.weight_kg, loss.latest.weight_kg, loss.noise_kg, verdict)
            return replace(trend, change=change, since=loss.baseline.date)
        series = [
            (measured_change, [each for each in visits if name in each.summary.values])
            for visits in self._by_method.values()
        ]
        for compare, having in (*series, (change_in, [point for point, _ in estimates])):
            if len(having) > 1 and not (to_last_visit and having[-1].visit_id != self.everything[-1].visit_id):
                first = self.baseline_among(having)
                if found := compare(name, first.summary, having[-1].summary):
                    return replace(trend, change=found, since=first.date)
        return trend

    def baseline_among(self, points: Sequence[Point]) -> Point:
        """The visit at the followed treatment's start, or else the first since, or else the first. Never the last."""
        if (treatment := self.course.followed) is None:
            return points[0]
        for first, last in (*BASELINE_DAYS, (0, 36500)):
            if near := [each for each in points[:-1] if first <= (each.date - treatment.start).days <= last]:
                return min(near, key=lambda each: abs(each.date - treatment.start))
        return points[0]

    def earlier_body(self) -> tuple[datetime.date, Body] | None:
        """The baseline's, if it can be compared with the last visit's."""
        last = self.everything[-1].summary.provenance
        alike = [
            point
            for point in self.everything
            if point.summary.provenance.is_comparable(last, "hip_cm") and "volume_l" in point.summary.values
        ]
        if len(alike) < 2 or self.body_of is None:
            return None
        body = self.body_of(first := self.baseline_among(alike))
        return (first.date, body) if body else None

    @cached_property
    def _by_method(self) -> dict[MeasuringMethod, list[Point]]:
        """For each method, the visits at which it was used, with its values alone."""
        from bodyscan_gui.followup.anchoring import by_method

        return {
            method: [
                replace(point, summary=replace(point.summary, values=values))
                for point in self.everything
                if point.measurements and (values := by_method(point.summary, point.measurements, method))
            ]
            for method in MeasuringMethod
        }

    @cached_property
    def _followed(self) -> list[Point]:
        """The points, with one person's composition followed from the nearest measurement or else the first visit."""
        from bodyscan_gui.followup.anchoring import ANCHOR_SD_KG, anchor_by, carried_from

        starts: list[tuple[Point, dict[str, Estimate]]] = []
        for method in ANCHOR_SD_KG:
            found = ((each, anchor_by(each.summary, each.measurements, method)) for each in self.everything)
            starts = starts or [(point, known) for point, known in found if known]
        comparable = (each for each in self.everything if _in_common(each, self.reference)[1])
        starts = starts or [(each, own) for each in comparable if "fat_kg" in (own := own_estimates(each.summary))][:1]
        followed = []
        for point in self.everything:
            values = own_estimates(point.summary)
            if starts:
                start, known = next((each for each in reversed(starts) if each[0].date <= point.date), starts[0])
                years = (point.date - start.date).days / 365.25
                values |= known if start is point else carried_from(known, start.summary, point.summary, years)
            followed.append(replace(point, summary=replace(point.summary, values=values)))
        return followed

    def percent_of_baseline_weight(self, point: Point) -> float | None:
        weight, loss = point.summary.patient.weight_kg, self.course.loss
        # Visits of one day make no course.
        first = next(filter(None, (each.summary.patient.weight_kg for each in self.everything)), 1.0)
        return weight and 100 * weight / (loss.baseline.weight_kg if loss else first)

    @property
    def notes(self) -> list[str]:
        """What a reader must know about which numbers these are."""
        notes = []
        if count := sum(point.is_recomputed for point in self.points):
            notes.append(
                f"{_visits(count)} recomputed from the stored outlines for a fair comparison. "
                "Those figures may differ from the signed ones, which stand."
            )
        if self.left_out:
            notes.append(
                f"{_visits(len(self.left_out))} from another model or calibration. "
                "Estimates that cannot be compared are left out."
            )
        return notes


def _in_common(point: Point, reference: Provenance) -> list[bool]:
    """Whether its girths, and whether its composition, can be compared with the reference's."""
    return [point.summary.provenance.is_comparable(reference, name) for name in ("hip_cm", "fat_pct")]


def _visits(count: int) -> str:
    return "1 visit was" if count == 1 else f"{count} visits were"
