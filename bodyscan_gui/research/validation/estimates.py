"""Every way of estimating the reference values that a validation compares."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from bodyscan_gui.core.patient import Sex
from bodyscan_gui.learned.regressor import SIZE_INPUTS
from bodyscan_gui.learned.regressor_learning import TrainingMethod, left_out, pooled
from bodyscan_gui.learned.trained import TrainedModel, derivations
from bodyscan_gui.research.study import Study
from bodyscan_gui.research.validation.equations import EQUATIONS, TAPED_HIP, TAPED_WAIST, WAIST_SITES, values_by
from bodyscan_gui.support.progress import Progress, part_of

REPORTED, MODEL, REFERENCE = "reported", "model", "reference"
_SIZE, _SHAPE = ("height_cm", "weight_kg"), "shape_00"
_ENDS = ["value", "low", "high"]


@dataclass(frozen=True)
class Comparator:
    """Learned inside the study, with people left out in turn."""

    label: str
    inputs: tuple[str, ...]
    method: TrainingMethod
    may_pool_sexes: bool = True


# The baselines of Tian et al. (2020), then models A to E of Qiao et al. (2024).
COMPARATORS = {
    "bmi": Comparator("BMI, linear", ("bmi",), TrainingMethod.LINEAR, may_pool_sexes=False),
    "height_weight": Comparator("Height and weight, linear", _SIZE, TrainingMethod.LINEAR, may_pool_sexes=False),
    "a_height_weight": Comparator("A: height and weight, network", _SIZE, TrainingMethod.NETWORK),
    "b_waist": Comparator("B: and tape waist, network", (*_SIZE, TAPED_WAIST), TrainingMethod.NETWORK),
    "c_waist_hip": Comparator("C: and tape hip too, network", (*_SIZE, TAPED_WAIST, TAPED_HIP), TrainingMethod.NETWORK),
    "d_shape_linear": Comparator("D: shape and size, linear", (*SIZE_INPUTS, _SHAPE), TrainingMethod.LINEAR),
    "e_shape_network": Comparator("E: shape and size, network", (*SIZE_INPUTS, _SHAPE), TrainingMethod.NETWORK),
}
LABELS = {
    MODEL: "The trained model",
    REPORTED: "As in the results",
    REFERENCE: "The reference",
    **{key: each.label for key, each in COMPARATORS.items()},
    **{key: label for key, (label, _) in EQUATIONS.items()},
}
BASELINES = ("bmi", "height_weight", "d_shape_linear")
"""The comparators that need no network."""

Estimates = dict[str, pd.DataFrame]
"""For each measure, the columns `value`, `low` and `high` by `id`."""


def waist_site(study: Study) -> str | None:
    """The site at which most people were taped."""
    counts = {site: study.tape(site).count() for site in WAIST_SITES}
    return max(counts, key=counts.__getitem__) if any(counts.values()) else None


def with_tape(study: Study) -> Study:
    """With the inputs that models B and C and the equations take from the tape."""
    site = waist_site(study)
    tape = {TAPED_WAIST: study.tape(site) if site else np.nan, TAPED_HIP: study.tape("hip_cm")}
    return replace(study, rows=study.rows.assign(**tape))


def reported(study: Study) -> Estimates:
    ends = {"value": "", "low": "_low", "high": "_high"}
    return {
        name: pd.DataFrame({column: study.rows.get(name + end, np.nan) for column, end in ends.items()})
        for name in study.truth
        if name in study.rows and study.rows[name].notna().any()
    }


def of_other_methods(study: Study) -> dict[str, Estimates]:
    """By their columns in the reference."""
    return {
        column: {study.measure_of[column]: _without_interval(study.others[column])}
        for column in study.others
        if study.measure_of[column] in study.truth
    }


def by_equations(study: Study) -> dict[str, Estimates]:
    return {
        key: _with_derived(study, {name: _without_interval(each) for name, each in values_by(key, study.rows).items()})
        for key in EQUATIONS
    }


def by_model(study: Study, model: TrainedModel) -> Estimates:
    parts = []
    for sex, own in model.by_sex.items():
        names = [*SIZE_INPUTS, *["age_y"] * model.provenance.uses_age, *study.shape_names(sex)]
        if (inputs := study.sample(sex, names, ()).inputs).empty:
            continue
        found = own.estimate(inputs.to_numpy(float), study.rows["fit_quality"][inputs.index].to_numpy())
        parts.append(_tabled(found, inputs.index, own.names))
    return _with_derived(study, _joined(parts))


def cross_validated(study: Study, comparator: Comparator, seed: int, progress: Progress) -> Estimates:
    if any(name not in study.rows for name in comparator.inputs):
        return {}
    # A girth is never learned from its own tape.
    given = tuple(word for name, word in ((TAPED_WAIST, "waist"), (TAPED_HIP, "hip")) if name in comparator.inputs)
    targets, by_sex = [name for name in study.truth if set(given).isdisjoint(name.split("_"))], {}
    for sex in Sex:
        inputs = [name for each in comparator.inputs for name in (study.shape_names(sex) if each == _SHAPE else [each])]
        if not (sample := study.sample(sex, inputs, targets).learnable()).targets.empty:
            by_sex[sex] = sample
    together = pooled(by_sex) if comparator.may_pool_sexes and study.shares_shape_space else None
    samples, parts = [together] if together else list(by_sex.values()), []
    for done, sample in enumerate(samples):
        share = part_of(progress, done / len(samples), (done + 1) / len(samples))
        parts.append(_tabled(left_out(sample, comparator.method, seed, share), sample.inputs.index, [*sample.targets]))
    return _joined(parts)


def _with_derived(study: Study, found: Estimates) -> Estimates:
    """Add derived values, such as fat mass from percent fat, and keep only the reference's measures."""
    found = {name: table.reindex(study.rows.index) for name, table in found.items()}
    for name, source, rule in derivations(*(study.rows[[each]].to_numpy() for each in ("weight_kg", "height_cm"))):
        if name not in found and source in found:
            value, *ends = rule(found[source].to_numpy()).T
            found[name] = pd.DataFrame(np.vstack([value, np.sort(ends, axis=0)]).T, study.rows.index, _ENDS)
    return {name: table for name, table in found.items() if name in study.truth and table["value"].notna().any()}


def _without_interval(values: pd.Series) -> pd.DataFrame:
    return values.to_frame("value").reindex(columns=_ENDS)


def _tabled(found: np.ndarray, ids: pd.Index, names: Sequence[str]) -> Estimates:
    return {name: pd.DataFrame(found[:, :, at].T, ids, _ENDS) for at, name in enumerate(names)}


def _joined(parts: Sequence[Estimates]) -> Estimates:
    names = dict.fromkeys(name for part in parts for name in part)
    return {name: pd.concat([part[name] for part in parts if name in part]) for name in names}
