"""A cohort's results joined with its reference values."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from bodyscan_gui.body.model import load_body_model, model_version
from bodyscan_gui.errors import InputError
from bodyscan_gui.intake.tables import read_table
from bodyscan_gui.intake.units import parse_sex
from bodyscan_gui.messages import Status
from bodyscan_gui.patient import Sex
from bodyscan_gui.pictures import FilePath
from bodyscan_gui.research.paired import TEXT_COLUMNS, measure_columns, typed
from bodyscan_gui.research.training.learning import Sample
from bodyscan_gui.trained.model import GAUGE_NAME

_TYPED = ("age_y", "height_cm", "weight_kg")
_GIRTHS = (GAUGE_NAME, "hip_cm")
_ORIGINS = ("calibration", "trained_model", "typed_tape", "message_codes")


@dataclass(frozen=True, eq=False)
class Study:
    """Each table has one row for each visit that has both a result and a reference value, indexed by `id`."""

    name: str
    rows: pd.DataFrame
    """What the results say. `subject` is never empty; `bmi`, `gauge` and `fingerprint` are added."""
    truth: pd.DataFrame
    labels: pd.DataFrame
    """The reference's `visit`, and the columns that name subgroups, as text."""
    left_out: dict[str, int]
    """How many rows of the results were of no use, by cause."""

    @classmethod
    def read(
        cls, results: FilePath, reference: FilePath, targets: Sequence[str] = (), groups: Sequence[str] = ()
    ) -> "Study":
        results, reference = Path(results), Path(reference)
        table = read_table(reference, ("id", *targets, *groups))
        names = list(dict.fromkeys(targets)) or measure_columns(table, reference, but=(*groups, "bmi"))
        labels = list(dict.fromkeys(name for name in ("subject", "visit", *groups) if name in table))
        known = _by_id(typed(table, reference, ["id", *labels], names), reference).dropna(subset=names, how="all")
        every = read_table(results, (*TEXT_COLUMNS, *_TYPED))
        rows = _read_results(every[every["status"].str.lower() != Status.FAILED], results, names)
        left_out = {
            "failed": len(every) - len(rows),
            "had no reference value": int((~rows.index.isin(known.index)).sum()),
        }
        rows = rows[rows.index.isin(known.index)]
        if rows.empty:
            raise InputError(f"No id of {reference.name} has a result in {results.name}: check for lost leading zeros.")
        known = known.loc[rows.index]
        subjects = rows["subject"].where(rows["subject"] != "", known.get("subject", ""))
        rows["subject"] = subjects.where(subjects != "", rows.index)
        study = cls(results.name, rows, known[names], known[labels], left_out)
        return study.without(rows["message_codes"].str.contains("measures_only"), "had a stated condition")

    def without(self, unwanted: pd.Series, cause: str) -> "Study":
        kept, left_out = ~unwanted, self.left_out | {cause: int(unwanted.sum())}
        return replace(self, rows=self.rows[kept], truth=self.truth[kept], labels=self.labels[kept], left_out=left_out)

    @property
    def has_shapes(self) -> bool:
        return "shape_00" in self.rows

    def shape_names(self, sex: Sex) -> list[str]:
        count = load_body_model(sex).component_count
        return [name for name in self.rows if name.startswith("shape_")][:count]

    def require_plain_shapes(self) -> None:
        """As a model takes them: of today's body model, with the fit's own intervals."""
        if not self.has_shapes:
            raise InputError(f"{self.name} has no shape scores: use a table that `bodyscan batch` wrote.")
        if self.rows["calibration"].any():
            raise InputError(f"{self.name} is calibrated: use a batch that was run without a calibration.")
        if others := set(self.rows["model_version"]) - {model_version()}:
            raise InputError(
                f"{self.name} was made with body model {min(others)}, and this is {model_version()}: run batch again."
            )

    def sample(self, sex: Sex, inputs: Sequence[str], targets: Sequence[str]) -> Sample:
        rows = self.rows[self.rows["sex"] == sex].dropna(subset=[*inputs, "weight_kg"])
        truth = self.truth.loc[rows.index, list(targets)]
        return Sample(rows[list(inputs)], truth, rows["subject"], rows["weight_kg"].to_numpy())


def _read_results(table: pd.DataFrame, path: Path, targets: Sequence[str]) -> pd.DataFrame:
    if table.empty:
        raise InputError(f"Every row of {path.name} failed.")
    shapes = sorted((name for name in table if name.startswith("shape_")), key=lambda name: (len(name), name))
    values = [name + end for name in (*_GIRTHS, *targets) for end in ("", "_low", "_high")]
    numbers = [name for name in dict.fromkeys((*_TYPED, *values, *shapes)) if name in table]
    table = table.assign(**{name: "" for name in _ORIGINS if name not in table})
    rows = _by_id(typed(table, path, (*TEXT_COLUMNS, *_ORIGINS), numbers), path)
    waist, low, high = rows.reindex(columns=[GAUGE_NAME + end for end in ("", "_low", "_high")]).to_numpy().T
    scores = rows.reindex(columns=shapes[:10] or ["shape_00"]).round(3) + 0.0
    return rows.assign(
        sex=rows["sex"].map({text: parse_sex(text).value for text in rows["sex"].unique()}),
        bmi=rows["weight_kg"] / (rows["height_cm"] / 100) ** 2,
        gauge=(high - low) / waist,
        fingerprint=pd.util.hash_pandas_object(scores, index=False),
    )


def _by_id(table: pd.DataFrame, path: Path) -> pd.DataFrame:
    if (repeated := table["id"][table["id"].duplicated()]).size:
        raise InputError(f"The id {repeated.iloc[0]!r} stands twice in {path.name}.")
    return table.set_index("id")
