"""A trained model: applying it to a result, saving it and loading it."""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field, fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from bodyscan_gui.core.messages import Message, message
from bodyscan_gui.core.patient import Patient, Sex
from bodyscan_gui.core.provenance import FileIdentity, Provenance
from bodyscan_gui.core.quantities import COMPOSITION_NAMES, QUANTITIES, Estimate
from bodyscan_gui.core.results import Result
from bodyscan_gui.learned.files import TRAINED_MODEL, pack_learned, unpack_learned
from bodyscan_gui.learned.regressor import SIZE_INPUTS, Regressor, SexModel
from bodyscan_gui.learned.scope import Pictures, other_body_model
from bodyscan_gui.support.files import FilePath, reading, write_bytes

if TYPE_CHECKING:
    import pandas as pd

_NOTES_ON_SHIPPED = ("age_missing", "size_beyond_data", "visceral_fat_withheld", "composition_without_waist")


@dataclass(frozen=True)
class TrainingRecord:
    method: str
    uses_age: bool
    people: int
    rows: int
    trained_on: str
    """The day."""
    description: str
    """The trainer's own words on the cohort and the reference method."""
    software_version: str
    model_version: str
    results_sha256: str
    reference_sha256: str
    seed: int
    pictures: list[str]
    """The kinds that the training bodies were fitted to."""
    body_models: dict[str, str] = field(default_factory=dict)
    """By sex, the label of a body model that was chosen in place of the built-in one."""
    pools_sexes: bool = False


@dataclass(frozen=True, eq=False)
class TrainedModel:
    """A group's own model from body shape to reference values, as `train_model` learns it.

    Attributes:
        by_sex: For each sex that had enough people.
        provenance: How, when and from what it was trained.
        summary: For each measure and sex, the errors on people left out in turn.
        fingerprints: Hashes of the training fits and sizes, by which validation knows them. They reveal no ID or shape.
    """

    by_sex: Mapping[Sex, SexModel]
    provenance: TrainingRecord
    summary: "pd.DataFrame"
    fingerprints: frozenset[int]
    name: str = "model"
    digest: str = ""

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for each in self.by_sex.values() for name in each.names))

    @property
    def identity(self) -> FileIdentity:
        return FileIdentity(self.name, self.digest)

    @property
    def title(self) -> str:
        return f"{self.name} ({self.provenance.method}, {self.provenance.people} people, {self.digest})"

    def apply(self, result: Result) -> Result:
        """A model that gives any composition replaces all of it, so that no report mixes two scanners' scales."""
        patient = result.patient
        if result.shape is None or not result.values:
            return result
        if obstacle := self._obstacle(patient, result.provenance):
            return result.with_messages(obstacle)
        assert patient.weight_kg is not None
        model = self.by_sex[patient.sex]
        typed = [getattr(patient, name) for name in (*SIZE_INPUTS, *["age_y"] * self.provenance.uses_age)]
        inputs = np.concatenate([typed, result.shape])
        estimates = model.estimate(inputs[None], np.array([result.fit_quality or 0]))[:, 0]
        learned = dict(zip(model.names, map(Estimate, *estimates.tolist()), strict=True))

        values, messages = dict(result.values), list(result.messages)
        if not learned.keys().isdisjoint(COMPOSITION_NAMES):
            values = {name: value for name, value in values.items() if name not in COMPOSITION_NAMES}
            messages = [each for each in messages if each.code not in _NOTES_ON_SHIPPED]
        if not model.has_seen(inputs):
            messages.append(message("beyond_training"))
        if (pictures := Pictures.of(result)) not in self.provenance.pictures:
            # The papers train on DXA outlines or 3D scans for use on photos, so this is a doubt and no obstacle.
            messages.append(message("other_pictures", pictures=pictures))
        learned = with_derived(learned, patient.weight_kg, patient.height_cm)
        values |= learned
        identity = FileIdentity(self.title, self.digest)
        return replace(
            result,
            values={name: values[name] for name in QUANTITIES if name in values} | values,
            messages=tuple(messages),
            provenance=replace(result.provenance, trained_model=identity, trained_names=frozenset(learned)),
        )

    @property
    def model_version(self) -> str:
        return self.provenance.model_version

    @property
    def body_models(self) -> dict[Sex, str]:
        """The `body_model_label` for each sex that it serves."""
        return {sex: self.provenance.body_models.get(sex, "") for sex in self.by_sex}

    def _obstacle(self, patient: Patient, made: Provenance) -> Message | None:
        if (label := self.body_models.get(patient.sex)) not in (None, made.body_model_label):
            return other_body_model(self.name, label or "")
        obstacles = {
            "trained_model_outdated": made.built_in_version != self.model_version,
            "trained_model_unused/sex": patient.sex not in self.by_sex,
            "trained_model_unused/condition": bool(patient.conditions),
            "trained_model_unused/weight": patient.weight_kg is None,
            "trained_model_unused/age": self.provenance.uses_age and patient.age_y is None,
        }
        return next((message(key, name=self.name, sex=patient.sex) for key, holds in obstacles.items() if holds), None)

    def to_bytes(self) -> bytes:
        about = {"provenance": asdict(self.provenance), "errors": self.summary.to_dict("records")}
        by_sex = {}
        for sex, each in self.by_sex.items():
            own = vars(each) | vars(each.regressor) | {f"layer{n}": w for n, w in enumerate(each.regressor.layers)}
            by_sex[sex] = {key: value for key, value in own.items() if key not in ("regressor", "layers")}
        return pack_learned(TRAINED_MODEL, about, by_sex, fingerprints=np.array(sorted(self.fingerprints), np.uint64))

    def save(self, path: FilePath) -> None:
        write_bytes(path, self.to_bytes())

    @classmethod
    def load(cls, path: FilePath, data: bytes | None = None) -> "TrainedModel":
        """Read the file at `path`, or its bytes if `data` is given. Raises `InputError` for any other file."""
        import pandas as pd

        file = Path(path)
        with reading(file, "a model from `bodyscan train`"):
            data = data or file.read_bytes()
            about, by_sex = unpack_learned(TRAINED_MODEL, data, file)
            return cls(
                {sex: _sex_model(dict(own)) for sex, own in by_sex.items()},
                TrainingRecord(**about["provenance"]),
                pd.DataFrame(about["errors"]),
                frozenset(about["fingerprints"].tolist()),
                file.stem,
                hashlib.sha256(data).hexdigest()[:8],
            )


def _sex_model(own: dict[str, Any]) -> SexModel:
    own["layers"] = tuple(own[key] for key in sorted(own) if key.startswith("layer"))
    own["names"] = tuple(own["names"].tolist())
    own["regressor"] = Regressor(*(own[each.name] for each in fields(Regressor)))
    return SexModel(*(own[each.name] for each in fields(SexModel)))


def derivations(weight_kg: Any, height_cm: Any) -> tuple[tuple[str, str, Callable[[Any], Any]], ...]:
    """A name, its source and the rule, for numbers or arrays. Each is monotonic, so an interval keeps its coverage."""
    height_m2 = (height_cm / 100) ** 2
    return (
        ("fat_kg", "fat_pct", lambda percent: percent * weight_kg / 100),
        ("fat_kg", "ffm_kg", lambda kg: weight_kg - kg),
        ("fat_pct", "fat_kg", lambda kg: 100 * kg / weight_kg),
        ("ffm_kg", "fat_kg", lambda kg: weight_kg - kg),
        ("fmi", "fat_kg", lambda kg: kg / height_m2),
        ("ffmi", "ffm_kg", lambda kg: kg / height_m2),
        ("almi", "alm_kg", lambda kg: kg / height_m2),
    )


def with_derived(values: Mapping[str, Estimate], weight_kg: float, height_cm: float) -> dict[str, Estimate]:
    """Add the values that follow from these, such as fat mass from percent fat."""
    values = dict(values)
    for name, source, rule in derivations(weight_kg, height_cm):
        if name not in values and (known := values.get(source)):
            values[name] = Estimate(rule(known.value), *sorted((rule(known.low), rule(known.high))))
    return values
