"""A cohort's results joined with its reference values."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

import pandas as pd

from bodyscan_gui.body.model import load_body_model, model_version
from bodyscan_gui.composition.predictor import predictor_version
from bodyscan_gui.core.measured import MeasuringMethod
from bodyscan_gui.core.messages import Status
from bodyscan_gui.core.patient import Sex
from bodyscan_gui.core.provenance import Provenance
from bodyscan_gui.core.quantities import COMPOSITION_NAMES, QUANTITIES, TYPED_NAMES, is_length, shape_name
from bodyscan_gui.errors import InputError
from bodyscan_gui.intake.columns import DXA_COLUMN, PICTURE_COLUMNS, VIDEO_COLUMN
from bodyscan_gui.intake.tables import account_for, read_table
from bodyscan_gui.intake.units import parse_sex
from bodyscan_gui.learned.calibration import MEASURE_NAMES
from bodyscan_gui.learned.calibration_composition import basis_of
from bodyscan_gui.learned.calibration_learning import shape_names_in
from bodyscan_gui.learned.regressor_learning import TrainingSet
from bodyscan_gui.learned.scope import Pictures
from bodyscan_gui.report.result_rows import LEADING_COLUMNS, TRAILING_COLUMNS, value_columns
from bodyscan_gui.research.id_tables import by_id, own_columns
from bodyscan_gui.research.reference import read_reference
from bodyscan_gui.support.files import FilePath

OnRead = Callable[[str], object] | None
"""Gets a study's `description` before the work begins."""
_LENGTH_FACTOR, _OTHER_FACTOR = 2.0, 8.0
"""Past these, a reference is in another unit. An inch is 2.54 cm, and scanners differ severalfold in visceral fat."""
_TEXTS = ("subject", "sex", "model_version", "status")
_TYPED = ("age_y", "height_cm", "weight_kg")
_ORIGINS = ("calibration", "trained_model", "typed_tape", "message_codes", "predictor_version", "shape_source")


@dataclass(frozen=True, eq=False)
class Study:
    """Each table has one row for each visit that has both a result and a reference value, indexed by `id`."""

    name: str
    rows: pd.DataFrame
    """What the results say, as `read_results` gives it. `subject` is never empty."""
    truth: pd.DataFrame
    labels: pd.DataFrame
    """The reference's `visit`, and the columns that name subgroups, as text."""
    others: pd.DataFrame
    """Other methods' values and any tape, by their columns in the reference."""
    measure_of: Mapping[str, str]
    """The measure in each column of the reference that was read."""
    sources: Mapping[str, str]
    """For each measure of `truth`, its column in the reference."""
    left_out: dict[str, int]
    """How many rows of the results were of no use, by cause."""

    @classmethod
    def read(
        cls,
        results: FilePath,
        reference: FilePath,
        targets: Sequence[str] = (),
        groups: Sequence[str] = (),
        estimates: Sequence[str] = (),
        compared: Sequence[str] = (),
    ) -> "Study":
        """`estimates` are read from the results, whether or not the reference has them."""
        results, reference = Path(results), Path(reference)
        given = read_reference(reference, targets, groups, compared)
        rows, failed = read_results(results, [*given.truth, *estimates])
        is_known = rows.index.isin(given.truth.index)
        rows, left_out = rows[is_known], {"failed": failed, "had no reference value": int((~is_known).sum())}
        if rows.empty:
            raise InputError(f"No id of {reference.name} has a result in {results.name}: check for lost leading zeros.")
        truth, labels, others = (table.loc[rows.index] for table in (given.truth, given.labels, given.others))
        _require_same_units(rows, truth, reference)
        subjects = rows["subject"].where(rows["subject"] != "", labels.get("subject", ""))
        rows = rows.assign(subject=subjects.where(subjects != "", rows.index))
        study = cls(results.name, rows, truth, labels, others, given.measure_of, given.sources, left_out)
        return study.without(rows["message_codes"].str.contains("measures_only"), "had a stated condition")

    def without(self, unwanted: pd.Series, cause: str) -> "Study":
        kept = {name: getattr(self, name)[~unwanted] for name in ("rows", "truth", "labels", "others")}
        return replace(self, **kept, left_out=self.left_out | {cause: int(unwanted.sum())})

    @property
    def description(self) -> str:
        sexes = self.rows.drop_duplicates("subject")["sex"].value_counts()
        losses = "; ".join(f"{count:,} {cause}" for cause, count in self.left_out.items() if count)
        paired = ", ".join(f"{column} for {name}" for name, column in self.sources.items() if column != name)
        return (
            f"{len(self.rows):,} rows of {self.name}, from {sexes.get('female', 0):,} women and "
            f"{sexes.get('male', 0):,} men. Rows left out: {losses or 'none'}."
        ) + f" The reference is {paired}." * bool(paired)

    def tape(self, name: str) -> pd.Series:
        """A girth as the reference gives it, or else as it was typed for the fit. Never an estimate."""
        columns = self.others.join(self.truth.rename(columns=self.sources))
        girths = self.rows.reindex(columns=[f"typed_{name}"]).iloc[:, 0]
        for column in filter(columns.__contains__, (f"{MeasuringMethod.TAPE}_{name}", name)):
            girths = columns[column].fillna(girths)
        return girths

    def shape_names(self, sex: Sex) -> list[str]:
        """The columns of the shape scores that this sex's body model has."""
        return shape_names_in(self.rows[self.rows["sex"] == sex])

    @property
    def shares_shape_space(self) -> bool:
        """Whether a score means the same in both sexes, as with one neutral SMPL file."""
        sources = set(self.rows["shape_source"])
        return self.rows["sex"].nunique() > 1 and len(sources) == 1 and "" not in sources

    def body_models(self) -> dict[str, str]:
        """By sex, the label of a body model that was chosen in place of the built-in one."""
        labels = self.rows.groupby("sex")["body_model"].unique()
        if (labels.map(len) > 1).any():
            raise InputError(f"{self.name} mixes body models: run one batch of all its rows.")
        return {str(sex): label for sex, (label,) in labels.items() if label}

    def detail_hashes(self, training_rows: int) -> pd.Series:
        """Hashes of sex, age, height and weight, too short to identify anybody.

        One stranger in 256 matches some training row by chance, so only many matches together mean anything.
        """
        details = self.rows[list(_TYPED)].astype(float).round(1).assign(is_male=self.rows["sex"] == Sex.MALE)
        return pd.util.hash_pandas_object(details, index=False) % (256 * training_rows)

    def require_plain_shapes(self) -> None:
        """Require uncalibrated results of today's body model, with every shape score and measure."""
        self._require_current()
        chosen = self.body_models()
        for sex in map(Sex, self.rows["sex"].unique()):
            count = max(1, len(self.shape_names(sex))) if sex in chosen else load_body_model(sex).component_count
            columns = [*map(shape_name, range(count)), *MEASURE_NAMES, "fit_quality"]
            if self.rows[self.rows["sex"] == sex].reindex(columns=columns).isna().any(axis=None):
                raise InputError(f"{self.name} lacks shape scores or measures: use a table as `batch` wrote it.")

    def require_plain_composition(self) -> None:
        """Require uncalibrated results with all of composition, from today's built-in predictor."""
        self._require_current()
        if lacking := [name for name in value_columns(COMPOSITION_NAMES) if name not in self.rows]:
            raise InputError(f"{self.name} lacks {lacking[0]}: use a table as `batch` or `predict` wrote it.")
        if others := set(self.rows.dropna(subset="fat_pct")["predictor_version"]) - {predictor_version()}:
            raise InputError(
                f"{self.name} was made with predictor {min(others) or 'unknown'}, and the built-in one is "
                f"{predictor_version()}: run it again, without a trained model."
            )

    def _require_current(self) -> None:
        if self.rows["calibration"].any():
            raise InputError(f"{self.name} is calibrated already: use results that were made without a calibration.")
        versions = {Provenance.from_model_version(each).built_in_version for each in set(self.rows["model_version"])}
        if others := versions - {model_version()}:
            raise InputError(
                f"{self.name} was made with body model {min(others)}, and the built-in one is {model_version()}: "
                "run it again with that."
            )

    def sample(self, sex: Sex, inputs: Sequence[str], targets: Sequence[str]) -> TrainingSet:
        rows = self.rows[self.rows["sex"] == sex].dropna(subset=[*inputs, "weight_kg"])
        truth = self.truth.loc[rows.index, list(targets)]
        return TrainingSet(rows[list(inputs)], truth, rows["subject"], rows["weight_kg"].to_numpy())


def _require_same_units(rows: pd.DataFrame, truth: pd.DataFrame, reference: Path) -> None:
    for name in truth.columns.intersection(rows.columns).intersection(list(QUANTITIES)):
        ratio, most = (truth[name] / rows[name]).median(), _LENGTH_FACTOR if is_length(name) else _OTHER_FACTOR
        if ratio < 1 / most or ratio > most:
            raise InputError(
                f"{name} in {reference.name} is about {ratio:.2g} times the estimate: "
                "convert it to that unit, or give the column a name of its own."
            )


def read_results(path: Path, targets: Sequence[str]) -> tuple[pd.DataFrame, int]:
    """The rows by `id`, and how many failed ones were left out.

    They gain `bmi`, `pictures`, `basis`, `body_model` and `fingerprint`.
    """
    every = read_table(path, ("id", *_TEXTS, *_TYPED))
    table = every[every["status"].str.lower() != Status.FAILED]
    if table.empty:
        raise InputError(f"Every row of {path.name} failed.")
    shapes = sorted(table.filter(regex=r"^shape_\d+$"), key=lambda name: (len(name), name))
    kinds = [[f"iou_{column}" for column in columns] for columns in (PICTURE_COLUMNS, [DXA_COLUMN], [VIDEO_COLUMN])]
    tape = [name for name in (f"typed_{name}" for name in TYPED_NAMES) if name in table and table[name].any()]
    wanted = (*_TYPED, *MEASURE_NAMES, *value_columns(targets), "fit_quality", *chain(*kinds), *shapes, *tape)
    measured = [name for name in every if name.startswith(tuple(f"{method}_" for method in MeasuringMethod))]
    account_for(every, [*wanted, *own_columns(every), *measured, *_ORIGINS, *LEADING_COLUMNS, *TRAILING_COLUMNS])
    table = table.assign(**{name: "" for name in _ORIGINS if name not in table})
    rows = by_id(table, path, (*_TEXTS, *_ORIGINS), [name for name in wanted if name in table])
    has_kinds = [rows.reindex(columns=columns).notna().any(axis=1) for columns in kinds]
    scores = rows.reindex(columns=shapes[:10] or [shape_name(0)]).round(3) + 0.0
    made = rows["model_version"].map({each: Provenance.from_model_version(each) for each in {*rows["model_version"]}})
    pictures = [
        Pictures.SCANS.value if each.is_scan else Pictures.having(*has).value if any(has) else None
        for each, *has in zip(made, *has_kinds, strict=True)
    ]
    return rows.assign(
        sex=rows["sex"].map({text: parse_sex(text).value for text in rows["sex"].unique()}),
        bmi=rows["weight_kg"] / (rows["height_cm"] / 100) ** 2,
        fit_quality=rows.get("fit_quality", float("nan")),
        pictures=[kind or Pictures.PHOTOS.value for kind in pictures],
        basis=[basis_of(kind, codes.split()) for kind, codes in zip(pictures, rows["message_codes"], strict=True)],
        body_model=[each.body_model_label for each in made],
        fingerprint=pd.util.hash_pandas_object(scores, index=False),
    ), len(every) - len(rows)
