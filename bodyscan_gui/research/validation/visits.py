"""Which of a person's rows repeat one visit, and in what order their visits came."""

import pandas as pd

from bodyscan_gui.errors import InputError
from bodyscan_gui.intake.tables import is_missing
from bodyscan_gui.research.study import Study

_SAME_WEIGHT_KG = 0.5
_SPELLINGS = [
    f"{day} {year}" for day in ("%d %m", "%m %d", "%d %b", "%d %B", "%b %d", "%B %d") for year in ("%Y", "%y")
]
_NUMBERED = r"^(\D*)(\d+(?:[.,]\d+)?)(\D*)$"


def visit_numbers(study: Study) -> pd.Series:
    """A number for each row that its repeats share, and that rises with time. NaN where the `visit` cell is empty."""
    subjects = study.rows["subject"]
    if "visit" not in study.labels:
        return _inferred(study)
    labels = study.labels["visit"].str.casefold()
    labels = labels[~labels.map(is_missing)]
    times = _numbers(labels)
    if times is None:
        times = _dates(labels, subjects)
    if times is None:
        times = labels.groupby([subjects[labels.index], labels], sort=False).ngroup()
    return times.rank(method="dense").reindex(subjects.index)


def how_inferred(study: Study, visits: pd.Series) -> str:
    """A sentence for the user, if the reference leaves it open and anybody has several rows."""
    subjects = study.rows["subject"]
    if "visit" in study.labels or subjects.is_unique:
        return ""
    repeats = int(visits.duplicated().sum())
    return (
        f"The reference has no column visit, so {repeats:,} rows count as repeats, by their reference values or their "
        f"age and weight, and {subjects.duplicated().sum() - repeats:,} as later visits. Add that column to settle it."
    )


def _inferred(study: Study) -> pd.Series:
    """A row repeats an earlier one with the same reference values, or the one before it of the same age and weight."""
    rows, subjects = study.rows, study.rows["subject"]
    steps = rows[["age_y", "weight_kg"]].groupby(subjects).diff().abs()
    is_repeat = (steps["weight_kg"] <= _SAME_WEIGHT_KG) & ~(steps["age_y"] > 0)
    occasions = (~is_repeat).groupby(subjects).cumsum()
    same_values = [subjects, *(study.truth[name] for name in study.truth)]
    occasions = occasions.groupby(same_values, dropna=False).transform("min")
    return occasions.groupby([subjects, occasions], sort=False).ngroup()


def _numbers(labels: pd.Series) -> pd.Series | None:
    """Of labels such as 2, V2 or month 12, whose words are all the same."""
    parts = labels.str.extract(_NUMBERED)
    if parts.isna().any(axis=None) or len(parts[[0, 2]].drop_duplicates()) > 1:
        numbers = pd.to_numeric(labels, errors="coerce")
        return numbers if numbers.notna().all() else None
    return parts[1].str.replace(",", ".").astype(float)


def _dates(labels: pd.Series, subjects: pd.Series) -> pd.Series | None:
    """The day may come before the month or after it, so long as every reading puts each person's visits alike."""
    plain = labels.str.replace(r"[./ ,-]+", " ", regex=True)
    tries = [
        pd.to_datetime(labels.str.upper(), errors="coerce", format="ISO8601", utc=True),
        *(pd.to_datetime(plain, errors="coerce", format=spelling) for spelling in _SPELLINGS),
    ]
    readings = [times for times in tries if times.notna().all()]
    orders = [times.groupby(subjects).rank(method="dense") for times in readings]
    for other in orders[1:]:
        if (unclear := labels[other != orders[0]]).size:
            raise InputError(f"The visit {unclear.iloc[0]} can be read two ways: write the dates as 2026-03-31.")
    return readings[0] if readings else None
