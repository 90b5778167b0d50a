"""The figures of a validation, as one table with a row for each analysis, measure, method and group."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from bodyscan_gui.core.quantities import COMPOSITION_NAMES, is_length
from bodyscan_gui.research.study import Study
from bodyscan_gui.research.validation.estimates import MODEL, REFERENCE, REPORTED, Estimates
from bodyscan_gui.research.validation.statistics import (
    LEAST_PEOPLE,
    agreement,
    bonferroni,
    paired_p,
    precision,
    rmse_change,
)

_WITH_INTERVAL = ("rmse", "mae", "r2", "r", "concordance", "slope", "rmse_change", "sd", "cv_pct")
COLUMNS = (
    *("analysis", "measure", "method", "group", "people", "rmse", "mae", "r2", "r", "concordance"),
    *("bias", "bias_low", "bias_high", "sd", "limit_low", "limit_high", "coverage_pct"),
    *("rmse_change", "cv_pct", "lsc", "lsc_pct", "p", "p_bonferroni", "slope", "slope_p", "limit_margin"),
    *(f"{name}_{end}" for name in _WITH_INTERVAL for end in ("low", "high")),
)
EVERYONE = "All"
_SEXES = {"female": "Women", "male": "Men"}
_UNDER_TEST = (MODEL, REPORTED, "e_shape_network", "d_shape_linear")
"""The first of these that gives a measure is the one that is validated."""
_BANDS = {
    "bmi": ([0, 25, 30, np.inf], ["BMI under 25", "BMI 25 to 30", "BMI 30 and over"]),
    "age_y": ([0, 40, 60, np.inf], ["Age under 40", "Age 40 to 59", "Age 60 and over"]),
}

Record = dict[str, object]


@dataclass(frozen=True, eq=False)
class Scores:
    table: pd.DataFrame
    pairs: Mapping[str, pd.DataFrame]
    """For each measure, a `value` and its `truth` for each person."""
    changes: Mapping[str, pd.DataFrame]
    """The same, of the change from each person's first visit to their last."""
    predictions: pd.DataFrame
    """For each row and measure: the reference, the validated estimate and a column for each other method."""


def score(study: Study, methods: Mapping[str, Estimates], visits: pd.Series, groups: Sequence[str]) -> Scores:
    records: list[Record] = []
    pairs, changes, predictions = {}, {}, []
    subgroups = dict(_subgroups(study, groups))
    people = study.rows[["subject", "sex"]].assign(visit=visits)
    for name in study.truth:
        available = {key: estimates[name] for key, estimates in methods.items() if name in estimates}
        tested = next((key for key in _UNDER_TEST if key in available), None)
        if tested is None:
            continue
        rows = people.assign(truth=study.truth[name]).join(available.pop(tested)).dropna(subset=["value", "truth"])
        first, dated = rows.drop_duplicates("subject"), rows.dropna(subset="visit")
        if len(first) < LEAST_PEOPLE:
            continue
        pairs[name], changes[name] = first, _changes(dated)
        found = [
            *_agreement("agreement", first),
            *(row for group, ids in subgroups.items() for row in _agreement("subgroup", _among(rows, ids), group)),
            *(row for key, other in available.items() for row in _comparison(first, key, other)),
            *_retest(dated, "value"),
            *(row | {"method": REFERENCE} for row in _retest(_without_copies(dated, study.truth, name), "truth")),
            *_agreement("change", changes[name]),
        ]
        records += [{"measure": name, "method": tested} | record for record in found]
        predictions.append(_predictions(rows, name, tested, available))
    table = pd.DataFrame(records, columns=COLUMNS).astype({"p": float})
    families = [table["analysis"], table["group"] == EVERYONE, table["method"] == REFERENCE]
    table["p_bonferroni"] = table.groupby(families)["p"].transform(lambda p: bonferroni(p.to_numpy()))
    return Scores(table, pairs, changes, pd.concat(predictions) if predictions else pd.DataFrame())


def _predictions(rows: pd.DataFrame, name: str, tested: str, others: Estimates) -> pd.DataFrame:
    own = rows[["subject", "sex"]].assign(measure=name, reference=rows["truth"], method=tested, estimate=rows["value"])
    return own.join(rows[["low", "high"]]).assign(**{key: each["value"] for key, each in others.items()}).reset_index()


def _among(rows: pd.DataFrame, ids: pd.Index) -> pd.DataFrame:
    return rows[rows.index.isin(ids)].drop_duplicates("subject")


def _by_sex(rows: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    yield EVERYONE, rows
    if rows["sex"].nunique() > 1:
        yield from ((label, rows[rows["sex"] == sex]) for sex, label in _SEXES.items())


def _agreement(analysis: str, rows: pd.DataFrame, group: str = EVERYONE) -> Iterator[Record]:
    if len(rows) >= LEAST_PEOPLE:
        record = dict(vars(agreement(rows["value"].to_numpy(), rows["truth"].to_numpy())))
        if "low" in rows and rows["low"].notna().all():
            record["coverage_pct"] = 100 * rows["truth"].between(rows["low"], rows["high"]).mean()
        yield {"analysis": analysis, "group": group, **record}


def _comparison(tested: pd.DataFrame, method: str, other: pd.DataFrame) -> Iterator[Record]:
    """On the same people. The test is whether the two methods' squared errors differ."""
    both = tested[["sex", "truth"]].assign(tested=tested["value"]).join(other).dropna(subset="value")
    for group, rows in _by_sex(both):
        for record in _agreement("comparison", rows, group):
            theirs, own = ((rows[column] - rows["truth"]).to_numpy() for column in ("value", "tested"))
            change = zip(("rmse_change", "rmse_change_low", "rmse_change_high"), rmse_change(theirs, own), strict=True)
            yield record | dict(change) | {"method": method, "p": paired_p(theirs**2, own**2)}


def _retest(rows: pd.DataFrame, column: str) -> Iterator[Record]:
    """Of each person's first visit that was measured more than once."""
    repeated = rows[rows.duplicated(["subject", "visit"], keep=False)]
    repeated = repeated[repeated["visit"] == repeated.groupby("subject")["visit"].transform("min")]
    for group, own in _by_sex(repeated):
        values = own[column].to_numpy()
        if len(repeats := [values[at] for at in own.groupby("subject").indices.values()]) >= LEAST_PEOPLE:
            yield {"analysis": "retest", "group": group, **vars(precision(repeats))}


def _without_copies(rows: pd.DataFrame, truth: pd.DataFrame, name: str) -> pd.DataFrame:
    """Drop the rows that repeat one scan's, or one taping's, values. Each instrument is judged by itself."""
    related = [each for each in truth if _instrument(each) == _instrument(name)]
    rows = rows[~rows[["subject", "visit"]].join(truth[related]).duplicated()]
    was_repeated = (rows.groupby(["subject", "visit"])["truth"].nunique() > 1).any()
    return rows if was_repeated else rows.head(0)


def _instrument(name: str) -> str:
    return "the scanner" if name in COMPOSITION_NAMES else "the tape" if is_length(name) else name


def _changes(rows: pd.DataFrame) -> pd.DataFrame:
    visits = rows.drop_duplicates(["subject", "visit"]).sort_values("visit", kind="stable")
    people = visits[visits.duplicated("subject", keep=False)].groupby("subject")[["value", "truth"]]
    return people.last() - people.first()


def _subgroups(study: Study, columns: Sequence[str]) -> Iterator[tuple[str, pd.Index]]:
    rows = study.rows
    splits = [
        rows["sex"].map(_SEXES),
        *(pd.cut(rows[name], edges, labels=labels, right=False) for name, (edges, labels) in _BANDS.items()),
        "Status " + rows["status"].str.lower(),
        *((f"{name} " + study.labels[name]).where(study.labels[name] != "") for name in columns),
    ]
    for split in splits:
        if split.nunique() > 1:
            yield from ((str(label), group.index) for label, group in split.groupby(split, observed=True))
