"""A patient's own body after an exercise plan, or at a target weight or waist."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

from bodyscan_gui.composition.change import carried
from bodyscan_gui.composition.estimate import estimate_composition
from bodyscan_gui.composition.people import GIRTH_INPUTS
from bodyscan_gui.core.bodies import Body
from bodyscan_gui.core.quantities import COMPOSITION_NAMES, describe
from bodyscan_gui.errors import InputError
from bodyscan_gui.fitting.uncertainty import exact
from bodyscan_gui.simulation.baseline import BODY_NAMES, Baseline, Source, baseline_of, mesh_values
from bodyscan_gui.simulation.plans import Plan, find_plan
from bodyscan_gui.simulation.reshaping import FREE_WEIGHT_SD, reshape
from bodyscan_gui.support.arrays import Floats
from bodyscan_gui.support.blas import one_blas_thread

LOWEST_BMI = 18.5
"""WHO's limit of underweight."""
HIGHEST_BMI = 60.0
LARGEST_FACTOR = 2.0
"""Past half or double the weight, the changed body no longer looks like a person's."""
TARGET_NAMES = ("weight_kg", "waist_who_cm", "waist_navel_cm", "waist_iliac_cm", "waist_narrowest_cm")
UNWEIGHED_PLAN_SD = 0.03
"""Our assumption of how far weight moves, as a share, in a study that did not weigh."""
_LARGEST_MISS = 0.002
_WEIGHT_POWERS = (1.15, 1.6)
"""Weight goes with about the 1.4th power of the waist."""
_extremes: WeakKeyDictionary[Baseline, list[dict[str, float]]] = WeakKeyDictionary()
"""The measures at both ends of the weight range, which every step of a waist slider needs."""


@dataclass(frozen=True)
class Target:
    """A goal for `simulate`.

    Attributes:
        name: `weight_kg`, or a waist such as `waist_who_cm`.
        value: In that quantity's metric unit.
    """

    name: str
    value: float

    def __post_init__(self) -> None:
        if self.name not in TARGET_NAMES:
            raise InputError(f"A target is one of {', '.join(TARGET_NAMES)}, not {self.name!r}.")


@dataclass(frozen=True)
class SimulatedChange:
    now: float
    after: float
    is_given: bool
    """By the study or the target. Otherwise it only follows from the change of shape."""

    @property
    def percent(self) -> float:
        return 100 * (self.after / self.now - 1)


@dataclass(frozen=True, eq=False)
class WhatIf:
    """A simulated body. It illustrates average effects and is no forecast, so it has no intervals.

    Attributes:
        baseline: The patient's body today.
        goal: The plan or target.
        shape: The changed body's shape scores.
        changes: By name, each value `now` and `after`.
    """

    baseline: Baseline
    goal: Plan | Target
    shape: Floats
    changes: Mapping[str, SimulatedChange]

    @property
    def now(self) -> Body:
        return self.baseline.body

    @cached_property
    def after(self) -> Body:
        return self.baseline.model.body(self.shape)


def simulate(source: Source, goal: Plan | Target | int | str) -> WhatIf:
    """Show a patient's body after an exercise plan, or at a target.

    Args:
        source: A result, or the path of its result.json.
        goal: A `Plan`, a built-in plan's number, or a `Target`.

    Returns:
        The bodies `now` and `after`, and the `changes`.

    Raises:
        InputError: If the result has no body from today's built-in model, or the goal does not suit the patient.
    """
    baseline = baseline_of(source)
    goal = goal if isinstance(goal, Plan | Target) else find_plan(goal)
    if reason := refusal(baseline, goal):
        raise InputError(reason)
    now = baseline.reported
    with one_blas_thread():
        if isinstance(goal, Plan):
            asked = {name: 1 + effect / 100 for name, effect in goal.effects_pct.items()}
            shape, ratios = _meet(baseline, asked, FREE_WEIGHT_SD if "weight_kg" in asked else UNWEIGHED_PLAN_SD)
        else:
            _require_in_range(baseline, goal)
            asked = {goal.name: goal.value / now[goal.name]}
            shape, ratios = _meet(baseline, asked, FREE_WEIGHT_SD)
        changes = {name: SimulatedChange(now[name], now[name] * ratio, name in asked) for name, ratio in ratios.items()}
        bmi = _bmi(baseline, now["weight_kg"])
        changes["bmi"] = SimulatedChange(bmi, bmi * ratios["weight_kg"], False)
        # The predictor compares people; it cannot tell muscle gained by training from fat, so plans go without it.
        if isinstance(goal, Target):
            changes |= _composition(baseline, changes)
    return WhatIf(baseline, goal, shape, changes)


def refusal(baseline: Baseline, goal: Plan | Target | None = None) -> str:
    """Why this patient is not offered the plan or, without one, any simulation. Empty if they are."""
    patient = baseline.patient
    if stated := baseline.stated_conditions:
        return f"No change is simulated with {stated}, because the average effects do not hold then."
    if not isinstance(goal, Plan):
        return ""
    if not goal.suits(patient.sex):
        return f"Plan {goal.id} was studied in {goal.studied_in} only, so it is not offered to a {patient.sex} patient."
    # Where a study did not weigh, a waist that shrinks stands in for the weight.
    waists = [effect for name, effect in goal.effects_pct.items() if name.startswith("waist")]
    loss_pct = goal.effects_pct.get("weight_kg", min(waists, default=0))
    if loss_pct < 0 and _bmi(baseline, baseline.reported["weight_kg"]) * (1 + loss_pct / 100) < LOWEST_BMI:
        return f"Plan {goal.id} is not offered, because it would end underweight."
    return ""


def target_range(source: Source, name: str) -> tuple[float, float]:
    """Give the targets that `simulate` accepts. The least is not underweight.

    Args:
        source: A result, or the path of its result.json.
        name: As for `Target`.

    Returns:
        The least and the greatest, in whole tenths.

    Raises:
        InputError: If the result has no body from today's built-in model.
    """
    baseline = baseline_of(source)
    bmi = _bmi(baseline, baseline.reported["weight_kg"])
    ratios = [max(LOWEST_BMI / bmi, 1 / LARGEST_FACTOR), float(np.clip(HIGHEST_BMI / bmi, 1, LARGEST_FACTOR))]
    if name != "weight_kg":
        if baseline not in _extremes:
            # A girth is met only so closely, which must not end just under the least BMI.
            ratios[0] *= 1 + _LARGEST_MISS
            with one_blas_thread():
                shapes = [reshape(baseline, {"weight_kg": ratio}) for ratio in ratios]
            _extremes[baseline] = [mesh_values(baseline.model, shape) for shape in shapes]
        ratios = [values[name] / baseline.on_mesh[name] for values in _extremes[baseline]]
    low, high = (round(10 * baseline.reported[name] * ratio, 6) for ratio in ratios)
    return math.ceil(low) / 10, math.ceil(high) / 10


def _require_in_range(baseline: Baseline, target: Target) -> None:
    low, high = target_range(baseline, target.name)
    unit = describe(target.name).unit
    if not low <= target.value <= high:
        raise InputError(
            f"This patient's target must be between {low:g} and {high:g} {unit}: none is offered that is underweight, "
            f"past a BMI of {HIGHEST_BMI:g}, or past half or double the present weight."
        )


def _meet(baseline: Baseline, asked: Mapping[str, float], weight_sd: float) -> tuple[Floats, dict[str, float]]:
    """The new shape, and each of its measures over the baseline's, read off the new mesh."""
    for attempt in _attempts(baseline, asked):
        shape = reshape(baseline, attempt, weight_sd)
        after = mesh_values(baseline.model, shape)
        ratios = {name: after[name] / baseline.on_mesh[name] for name in BODY_NAMES}
        if max(abs(ratios[name] - ratio) for name, ratio in asked.items()) <= _LARGEST_MISS:
            return shape, ratios
    raise InputError("No likely body has these measures together: check the figures, or try others near them.")


def _attempts(baseline: Baseline, asked: Mapping[str, float]) -> Iterator[Mapping[str, float]]:
    """A waist can jump as weight grows, so that no weight gives it. Then also fix a weight on either side."""
    yield asked
    (name, ratio), *others = asked.items()
    if name.startswith("waist") and not others:
        least = LOWEST_BMI / _bmi(baseline, baseline.reported["weight_kg"])
        for power in _WEIGHT_POWERS:
            yield {**asked, "weight_kg": max(ratio**power, least)}


def _bmi(baseline: Baseline, weight_kg: float) -> float:
    return weight_kg / (baseline.patient.height_cm / 100) ** 2


def _composition(baseline: Baseline, changes: Mapping[str, SimulatedChange]) -> dict[str, SimulatedChange]:
    """The reported composition, carried to the changed body as trends carry it."""
    reported, patient = baseline.reported, replace(baseline.patient, tape_cm={}, readings={}, measured=())
    # A calibration never reaches the predictor's inputs.
    made = baseline.result.provenance
    inputs = baseline.on_mesh if made.calibration and made.calibrated_measures else reported
    girths = np.array([inputs[name] for name in GIRTH_INPUTS])
    moved = girths * [changes[name].after / changes[name].now for name in GIRTH_INPUTS]
    now, after = (
        estimate_composition(patient, exact(weight_kg), GIRTH_INPUTS, tape_cm, None)[0]
        for weight_kg, tape_cm in ((changes["weight_kg"].now, girths), (changes["weight_kg"].after, moved))
    )
    if "fat_kg" not in baseline.result.values or not (now and after):
        return {}
    start, end = (replace(patient, weight_kg=each) for each in (changes["weight_kg"].now, changes["weight_kg"].after))
    moved_values = carried(baseline.result.values, (start, now), (end, after), 0)
    return {
        name: SimulatedChange(reported[name], moved_values[name].value, False)
        for name in COMPOSITION_NAMES
        if name in reported and name in moved_values
    }
