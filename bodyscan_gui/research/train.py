"""From a table of results and a table of reference values to a model file."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pandas as pd

from bodyscan_gui.body.model import model_version
from bodyscan_gui.core.patient import Sex, require_short
from bodyscan_gui.core.quantities import COMPOSITION_NAMES, HAND_MEASURES, QUANTITIES
from bodyscan_gui.errors import InputError
from bodyscan_gui.learned import regressor_learning
from bodyscan_gui.learned.regressor import SIZE_INPUTS, Regressor, SexModel
from bodyscan_gui.learned.regressor_learning import TrainingMethod, TrainingSet
from bodyscan_gui.learned.scope import LEAST_PEOPLE
from bodyscan_gui.learned.trained import TrainedModel, TrainingRecord
from bodyscan_gui.research.study import OnRead, Study
from bodyscan_gui.support.arrays import Floats
from bodyscan_gui.support.blas import one_blas_thread
from bodyscan_gui.support.files import FilePath, require_free
from bodyscan_gui.support.notices import notify
from bodyscan_gui.support.progress import Progress, part_of, silent


def train_model(
    results: FilePath,
    reference: FilePath,
    out: FilePath,
    *,
    method: str = TrainingMethod.LINEAR,
    targets: Sequence[str] = (),
    use_age: bool = False,
    description: str = "",
    seed: int = 0,
    overwrite: bool = False,
    on_read: OnRead = None,
    progress: Progress = silent,
) -> TrainedModel:
    """Learn reference values, such as DXA's, from the body shapes of a batch.

    Args:
        results: A table from `run_batch`, of pictures or 3D scans, with any body model.
        reference: A table with `id` and one column for each reference measure.
        out: The model's file.
        method: `linear` or `network`.
        targets: Only these columns of the reference.
        use_age: Whether age is an input.
        description: Your words on the cohort and the reference method.
        seed: Of the random numbers.
        overwrite: Whether existing files may be replaced.
        on_read: Called with a description of the joined tables, before the work begins.
        progress: Called with the share done and the step's name. It may raise `Cancelled`.

    Returns:
        The model.

    Raises:
        InputError: If the output exists or cannot be written, there are too few people, or the results are not of a
            plain batch of today's version.
    """
    chosen = TrainingMethod.named(method)
    require_short("The description", description)
    require_free(Path(out), overwrite, inputs=(results, reference))
    study = Study.read(results, reference, targets)
    study.require_plain_shapes()
    measured = [name for name in study.truth if name in QUANTITIES | HAND_MEASURES and name not in COMPOSITION_NAMES]
    if measured and (targets or len(measured) == study.truth.shape[1]):
        raise InputError(f"{measured[0]} is measured on the body, not learned: `bodyscan calibrate` corrects girths.")
    typed = [*SIZE_INPUTS, *["age_y"] * use_age]
    names = [name for name in study.truth if name not in measured]
    samples = {sex: study.sample(sex, [*typed, *study.shape_names(sex)], names).learnable() for sex in Sex}
    samples = {sex: sample for sex, sample in samples.items() if not sample.targets.empty}
    if not samples:
        raise InputError(
            f"Training needs {LEAST_PEOPLE} people of one sex with a fit, a weight{', an age' * use_age} and a "
            f"reference value; the two tables have {study.rows['subject'].nunique()} fitted people in common."
        )

    learnable = {name for sample in samples.values() for name in sample.targets}
    if lacking := ", ".join(name for name in names if name not in learnable):
        cause = f"Fewer than {LEAST_PEOPLE} people of one sex have {lacking}, which is too few to learn from."
        if targets:
            raise InputError(cause)
        notify(cause)
    if on_read:
        on_read(study.description)
    # Tian et al. make a linear map for each sex, and Qiao et al. one network for both.
    is_network = chosen is TrainingMethod.NETWORK
    both_sexes = regressor_learning.pooled(samples) if is_network and study.shares_shape_space else None
    by_sex = {}
    errors: list[dict[str, object]] = []
    with one_blas_thread():
        for sex, regressor, left_out in _learned(samples, both_sexes, chosen, seed, progress):
            sample = samples[sex]
            errors += _errors(sex, sample, left_out)
            by_sex[sex] = SexModel(
                tuple(sample.targets),
                regressor,
                *regressor_learning.interval_sizes(sample, left_out[0]),
                regressor_learning.floors_of(sample),
                sample.inputs[typed].agg(["min", "max"]).to_numpy(),
                np.asarray(study.rows["fit_quality"][sample.inputs.index].quantile(0.95)),
            )
    used = study.rows.loc[np.concatenate([sample.inputs.index for sample in samples.values()])]
    provenance = TrainingRecord(
        chosen.value,
        use_age,
        used["subject"].nunique(),
        len(used),
        date.today().isoformat(),
        description,
        version("bodyscan"),
        model_version(),
        _sha256(results),
        _sha256(reference),
        seed,
        sorted(used["pictures"].unique()),
        {sex: label for sex, label in study.body_models().items() if sex in by_sex},
        both_sexes is not None,
    )
    progress(1, "Saving the model")
    fingerprints = frozenset([*used["fingerprint"], *study.detail_hashes(len(used))[used.index]])
    TrainedModel(by_sex, provenance, pd.DataFrame(errors), fingerprints).save(out)
    return TrainedModel.load(out)


def _learned(
    samples: Mapping[Sex, TrainingSet],
    both_sexes: TrainingSet | None,
    method: TrainingMethod,
    seed: int,
    progress: Progress,
) -> Iterator[tuple[Sex, Regressor, Floats]]:
    """For each sex, the regressor of all its rows, and what `left_out` gives for them."""

    def learn(sample: TrainingSet, share: Progress) -> tuple[Regressor, Floats]:
        left_out = regressor_learning.left_out(sample, method, seed, part_of(share, 0, 0.8))
        return regressor_learning.fit([sample], method, seed, part_of(share, 0.8, 1))[0], left_out

    if both_sexes:
        regressor, left_out = learn(both_sexes, progress)
        for code, sex in enumerate(Sex):
            yield sex, regressor.with_last_input(code), left_out[:, both_sexes.inputs["sex"] == code]
    else:
        for done, (sex, sample) in enumerate(samples.items()):
            yield sex, *learn(sample, part_of(progress, done / len(samples), (done + 1) / len(samples)))


def _errors(sex: Sex, sample: TrainingSet, left_out: Floats) -> Iterator[dict[str, object]]:
    for column, name in enumerate(sample.targets):
        known = sample.targets[name].notna().to_numpy()
        own = sample.rows(known)
        truth, (value, low, high) = own.targets[name].to_numpy(), left_out[:, known, column]
        bias, squared, mean, covered = np.average(
            [value - truth, (value - truth) ** 2, truth, (low <= truth) & (truth <= high)], 1, own.row_weights
        ).tolist()
        variance = float(np.average((truth - mean) ** 2, weights=own.row_weights))
        yield {
            "measure": name,
            "sex": sex.value,
            "people": own.subjects.nunique(),
            "rmse": squared**0.5,
            "bias": bias,
            "r2": 1 - squared / variance if variance else 0.0,
            "coverage_pct": 100 * covered,
        }


def _sha256(path: FilePath) -> str:
    return hashlib.sha256(Path(path).read_bytes()).hexdigest()
