"""A learned calibration: applying it, saving it and loading it."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from bodyscan_gui.body.model import load_body_model, model_version
from bodyscan_gui.composition.predictor import predictor_version
from bodyscan_gui.core.messages import Message, message
from bodyscan_gui.core.patient import Sex
from bodyscan_gui.core.provenance import FileIdentity
from bodyscan_gui.core.quantities import COMPOSITION_NAMES, QUANTITIES, Estimate, Group, is_length
from bodyscan_gui.core.results import Result
from bodyscan_gui.fitting.fit import Fit
from bodyscan_gui.fitting.uncertainty import Measures, pictured_measures
from bodyscan_gui.learned.calibration_composition import IMPEDANCE_CODE, CompositionCorrection, basis_of
from bodyscan_gui.learned.files import CALIBRATION, pack_learned, unpack_learned
from bodyscan_gui.learned.ridge import Features
from bodyscan_gui.learned.scope import QUALITY_MEASURE, Pictures, fit_quality_of, other_body_model
from bodyscan_gui.quality.typed import recheck_tape
from bodyscan_gui.support.arrays import Floats
from bodyscan_gui.support.files import FilePath, reading, write_bytes

if TYPE_CHECKING:
    import pandas as pd

MEASURE_NAMES = tuple(
    name for name, each in QUANTITIES.items() if each.group in (Group.GIRTH, Group.LENGTH, Group.SIZE)
)
"""The built-in measures that a calibration reads, and may correct."""
_WITHOUT_PICTURES = (basis_of(None, ()), Pictures.SCANS)
_RATIOS = {"waist_hip_ratio": ("waist_who_cm", "hip_cm"), "waist_height_ratio": ("waist_who_cm", "stature_cm")}


@dataclass(frozen=True, eq=False)
class Correction:
    """For one sex. A built-in measure's column gives what to add to it; any other gives the measure itself."""

    names: tuple[str, ...]
    features: Features
    weights: Floats
    """(1 + features, names)"""
    half_widths: Floats
    """(names,) of the 90 % interval, for a fit whose `fit_quality` is one."""
    mean_errors: Floats
    people: Floats

    def estimates(self, pictured: Mapping[str, Estimate], shape: Floats) -> dict[str, Estimate]:
        """`pictured` must be from the pictures alone, without typed tape, as in training."""
        inputs = np.concatenate([[pictured[name].value for name in MEASURE_NAMES], shape])
        learned = self.weights[0] + self.features(inputs[None])[0] @ self.weights[1:]
        learned += [pictured[name].value if name in MEASURE_NAMES else 0 for name in self.names]
        halves = self.half_widths * fit_quality_of(pictured[QUALITY_MEASURE]) * self.features.novelty(inputs[None])
        return {
            name: Estimate(value, value - half, value + half)
            for name, value, half in zip(self.names, learned.tolist(), halves.tolist(), strict=True)
        }


@dataclass(frozen=True, eq=False)
class Calibration:
    """A site's own measuring protocol and scale of composition, as `calibrate_files` learns it.

    Attributes:
        corrections: Of the measures from pictures, for each sex that had enough people.
        pictures: The kind that those were learned from. They correct that kind's errors, and serve no other.
        name: The file's name without its suffix, which reports print.
        model_version: The body model that it was learned on. With any other it is not applied.
        composition: A correction for each kind of input that had enough people, such as `tape measures`.
        predictor_version: The predictor that those were learned on.
        chosen_models: By sex, the label of a body model that was chosen in place of the built-in one.
    """

    corrections: Mapping[Sex, Correction]
    pictures: Pictures
    name: str = "calibration"
    model_version: str = field(default_factory=model_version)
    composition: Mapping[str, CompositionCorrection] = field(default_factory=dict)
    predictor_version: str = field(default_factory=predictor_version)
    chosen_models: Mapping[str, str] = field(default_factory=dict)

    @property
    def body_models(self) -> dict[Sex, str]:
        """The `body_model_label` for each sex whose pictures it serves."""
        pictured = (each for basis, each in self.composition.items() if not basis.startswith(_WITHOUT_PICTURES))
        sexes = {*self.corrections, *(Sex(sex) for each in pictured for sex in each.sexes)}
        return {sex: self.chosen_models.get(sex, "") for sex in sexes}

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for each in self.corrections.values() for name in each.names))

    @property
    def is_outdated(self) -> bool:
        has_old_predictor = bool(self.composition) and self.predictor_version != predictor_version()
        return has_old_predictor or self.model_version != model_version()

    @cached_property
    def identity(self) -> FileIdentity:
        weights = [self.corrections[sex].weights.tobytes() for sex in Sex if sex in self.corrections]
        weights += [json.dumps([basis, each.as_lists()]).encode() for basis, each in self.composition.items()]
        return FileIdentity(self.name, hashlib.sha256(b"".join(weights)).hexdigest()[:12])

    @property
    def summary(self) -> "pd.DataFrame":
        """Each measure's mean absolute error on people left out, in the measure's own unit."""
        import pandas as pd

        rows = [
            (name, str(sex), int(people), error)
            for sex, each in self.corrections.items()
            for name, people, error in zip(each.names, each.people, each.mean_errors, strict=True)
        ]
        rows += [
            (name, "both" if len(each.sexes) > 1 else each.sexes[0], int(people), error)
            for each in self.composition.values()
            for name, people, error in zip(COMPOSITION_NAMES, each.people, each.mean_errors, strict=True)
            if people
        ]
        return pd.DataFrame(rows, columns=["measure", "sex", "people", "mean_error"])

    def apply(self, result: Result) -> Result:
        """Correct the measures and the composition, each by itself: the predictor never sees corrected girths."""
        corrects_measures = bool(self.corrections and result.fit and result.values)
        has_built_in = "fat_pct" in result.values and not result.provenance.has_trained_composition
        if not corrects_measures and not (self.composition and has_built_in):
            return result
        if self.is_outdated:
            return result.with_messages(message("calibration_outdated", name=self.name))
        label = self.body_models.get(result.patient.sex)
        if result.fit and label not in (None, result.provenance.body_model_label):
            return result.with_messages(other_body_model(self.name, label or ""))
        if result.fit and corrects_measures:
            result = self._with_measures(result, result.fit)
        return self._with_composition(result) if self.composition and has_built_in else result

    def _with_composition(self, result: Result) -> Result:
        patient, made, codes = result.patient, result.provenance, [each.code for each in result.messages]
        basis = basis_of(Pictures.of(result).value if result.fit or made.is_scan else None, codes)
        if (correction := self.composition.get(basis)) is None:
            learned = " and from ".join(self.composition)
            return result.with_messages(message("uncalibrated/composition", learned=learned, given=basis))
        if patient.sex not in correction.sexes:
            return result.with_messages(message("uncalibrated/composition_sex", sex=patient.sex))
        return replace(
            result,
            values={**result.values, **correction.estimates(result.values, patient)},
            messages=tuple(each for each in result.messages if each.code != IMPEDANCE_CODE),
            provenance=replace(
                made, calibration=self.identity, calibrated_measures=bool(made.calibration), calibrated_composition=True
            ),
        )

    def _with_measures(self, result: Result, fit: Fit) -> Result:
        if obstacle := self._obstacle(result):
            return result.with_messages(obstacle)
        correction, values = self.corrections[result.patient.sex], dict(result.values)
        if result.patient.tape_cm:
            # Typed tape follows the site's protocol already, so it is checked and counted after the correction.
            learned, corrected = _from_pictures_alone(correction, fit, result)
            taped = corrected.given_tape(result.patient.tape_cm)
            values |= learned | {name: taped.estimate(name) for name in MEASURE_NAMES}
            result = replace(result, messages=recheck_tape(result.messages, result.patient, corrected))
        else:
            values |= correction.estimates(values, fit.shape)
        if result.patient.conditions:
            values = {name: each for name, each in values.items() if name in result.values or is_length(name)}
        for name, (over, under) in _RATIOS.items():
            shift = values[over].value / values[under].value - values[name].value
            values[name] = Estimate(values[name].value + shift, values[name].low + shift, values[name].high + shift)
        return replace(result, values=values, provenance=replace(result.provenance, calibration=self.identity))

    def _obstacle(self, result: Result) -> Message | None:
        if Pictures.of(result) is not self.pictures:
            return message("uncalibrated/pictures", learned=self.pictures, given=Pictures.of(result))
        return None if result.patient.sex in self.corrections else message("uncalibrated/sex", sex=result.patient.sex)

    def to_bytes(self) -> bytes:
        by_sex = {
            sex: {key: value for key, value in (vars(each) | vars(each.features)).items() if key != "features"}
            for sex, each in self.corrections.items()
        }
        about = {name: getattr(self, name) for name in ("model_version", "pictures", "predictor_version")}
        about["composition"] = {basis: each.as_lists() for basis, each in self.composition.items()}
        about["chosen_models"] = dict(self.chosen_models)
        return pack_learned(CALIBRATION, about, by_sex)

    def save(self, path: FilePath) -> None:
        write_bytes(path, self.to_bytes())

    @classmethod
    def load(cls, path: FilePath, data: bytes | None = None) -> "Calibration":
        """Read the file at `path`, or its bytes if `data` is given. Raises `InputError` for any other file."""
        file = Path(path)
        with reading(file, "a BodyScan calibration"):
            about, by_sex = unpack_learned(CALIBRATION, data or file.read_bytes(), file)
            corrections = {sex: _correction(own) for sex, own in by_sex.items()}
            stored = about.get("composition", {})
            composition = {basis: CompositionCorrection.from_lists(own) for basis, own in stored.items()}
            pictures, version = Pictures(str(about["pictures"])), str(about["model_version"])
            predictor, chosen = about.get("predictor_version", ""), about.get("chosen_models", {})
            return cls(corrections, pictures, file.stem, version, composition, predictor, chosen)


def _from_pictures_alone(correction: Correction, fit: Fit, result: Result) -> tuple[dict[str, Estimate], Measures]:
    """What the correction gives, and all built-in measures after it, as if no tape had been typed."""
    sex = result.patient.sex
    model = result.method.fitted_model(sex) if result.method else load_body_model(sex)
    pictured = pictured_measures(model, fit, MEASURE_NAMES)
    learned = correction.estimates({name: pictured.estimate(name) for name in MEASURE_NAMES}, fit.untaped.shape)
    return learned, pictured.restated(learned)


def _correction(own: Mapping[str, np.ndarray]) -> Correction:
    features = Features(own["centre"], own["scale"], own["frequencies"])
    arrays = (own[key] for key in ("weights", "half_widths", "mean_errors", "people"))
    return Correction(tuple(own["names"].tolist()), features, *arrays)
