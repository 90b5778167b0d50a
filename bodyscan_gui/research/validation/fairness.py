"""What a validation must leave out, because the estimate has seen the answer."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from bodyscan_gui.core.quantities import describe
from bodyscan_gui.errors import InputError
from bodyscan_gui.learned.scope import Pictures, other_body_model
from bodyscan_gui.learned.trained import TrainedModel
from bodyscan_gui.research.study import Study
from bodyscan_gui.research.validation.statistics import LEAST_PEOPLE

_FROM_TAPE = {"waist_hip_ratio": ("waist_who_cm", "hip_cm"), "waist_height_ratio": ("waist_who_cm",)}
_LEAST_COPIED_SHARE = 0.95
_BEYOND_CHANCE_SHARE = 0.1


def without_known_answers(study: Study) -> tuple[Study, dict[str, str]]:
    """The study without the reference values that were typed in or copied, and for each such measure the cause."""
    truth, causes = study.truth.copy(), {}
    for name in study.truth:
        if count := (typed := _was_typed(study.rows, name) & truth[name].notna()).sum():
            truth.loc[typed, name] = float("nan")
            causes[name] = f"{study.name} was made with {name} typed in, for {count:,} of its rows"
        if name in study.rows and _is_copy(truth[name], study.rows[name]):
            truth[name] = float("nan")
            causes[name] = "its reference values are the estimates themselves"
    return replace(study, truth=truth), causes


def other_body_model_in(study: Study, model: TrainedModel) -> str | None:
    """The label of the model's own body model, if the study's is another."""
    chosen, sexes = study.body_models(), set(study.rows["sex"])
    return next((own for sex, own in model.body_models.items() if sex in sexes and own != chosen.get(sex, "")), None)


def unseen_by(model: TrainedModel, study: Study, compared: Sequence[Study]) -> Study:
    """Without the people of the model's training, as far as this batch and the compared ones show them."""
    study.require_plain_shapes()
    if (label := other_body_model_in(study, model)) is not None:
        raise InputError(other_body_model(model.name, label).text)
    subjects = study.rows["subject"]
    rows = pd.concat([each.rows[["subject", "fingerprint"]] for each in (study, *compared)])
    trained_on = rows[rows["fingerprint"].isin(model.fingerprints)]
    seen = subjects.isin([*trained_on["subject"], *subjects[subjects.index.isin(trained_on.index)]])
    # Other pictures of the same people have other fits, but the same sex, age, height and weight.
    alike = subjects[~seen & study.detail_hashes(model.provenance.rows).isin(model.fingerprints)]
    if alike.nunique() >= max(LEAST_PEOPLE, _BEYOND_CHANCE_SHARE * subjects[~seen].nunique()):
        seen |= subjects.isin(alike)
    if seen.all():
        raise InputError(
            "The model was trained on all of these people: use other people, or no model to leave these out in turn."
        )
    return study.without(seen, "were of people in the model's training")


def _was_typed(rows: pd.DataFrame, name: str) -> pd.Series:
    if name in ("stature_cm", "height_cm", "weight_kg", "bmi"):
        return (rows["pictures"] != Pictures.SCANS) | (name != "stature_cm")
    names = _FROM_TAPE.get(name, (name,))
    has_value = rows.reindex(columns=[f"typed_{each}" for each in names]).notna().any(axis=1)
    return has_value | rows["typed_tape"].map(lambda listed: not set(listed.split()).isdisjoint(names))


def _is_copy(truth: pd.Series, estimates: pd.Series) -> bool:
    """Whether the reference repeats the estimates, perhaps rounded as in a report."""
    differences = (truth - estimates).abs().dropna()
    rounding = 0.501 * 10.0 ** -describe(str(truth.name)).decimals
    return len(differences) >= LEAST_PEOPLE and (differences <= rounding).mean() >= _LEAST_COPIED_SHARE
