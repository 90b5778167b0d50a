"""Reading a study's reference table: which column is the truth for each measure, and which are other methods'."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from bodyscan_gui.core.measured import MeasuringMethod
from bodyscan_gui.core.quantities import COMPOSITION_NAMES, MEASURED_ONLY, QUANTITIES, describe
from bodyscan_gui.errors import InputError
from bodyscan_gui.intake.tables import account_for, column_name, read_table
from bodyscan_gui.report.result_rows import LEADING_COLUMNS, TRAILING_COLUMNS
from bodyscan_gui.research.id_tables import by_id, has_numbers, own_columns
from bodyscan_gui.research.validation.equations import WAIST_SITES

_NO_MEASURES = (*LEADING_COLUMNS, *TRAILING_COLUMNS, "visit", "age", "bmi")
_KNOWN = QUANTITIES | MEASURED_ONLY
_AS_REPORTED = {column_name(f"{each.label} {each.unit}"): name for name, each in QUANTITIES.items()}
"""A reference may title a measure as the report does: `Body fat (%)` is `fat_pct`."""
_ALSO_CALLED = {MeasuringMethod.DXA: ["dexa"], MeasuringMethod.BIOIMPEDANCE: ["bia"]}
_ALIASES = {
    **_AS_REPORTED,
    **{
        spelling: f"{method}_{name}"
        for method in MeasuringMethod
        for title, name in (_AS_REPORTED | {name: name for name in _KNOWN}).items()
        for word in (method, *_ALSO_CALLED.get(method, ()))
        for spelling in (f"{word}_{title}", f"{title}_{word}")
    },
    "visit_number": "visit",
}
_METHODS = {f"{method}_{name}": (method, name) for method in MeasuringMethod for name in _KNOWN}
_MOST = {"%": 100, "cm": 900, "kg": 900}


@dataclass(frozen=True, eq=False)
class Reference:
    """Each table is indexed by `id`."""

    truth: pd.DataFrame
    """A column for each measure."""
    labels: pd.DataFrame
    """Any `subject` and `visit`, and the columns that name subgroups, as text."""
    others: pd.DataFrame
    """The columns that are not the truth, by their own names."""
    measure_of: dict[str, str]
    """The measure in each column that was read."""
    sources: dict[str, str]
    """For each measure, the column that `truth` is from."""


def reference_name(title: str) -> str:
    return _ALIASES.get(name := column_name(title), name)


def reference_columns(path: Path) -> list[str]:
    """The columns that could be a target, name subgroups or hold another method's values."""
    table = read_table(path, aliases=_ALIASES)
    unusable = {"id", "subject", *own_columns(table)}
    return [name for name in table if name not in unusable and table[name].any()]


def read_reference(
    path: Path, targets: Sequence[str] = (), groups: Sequence[str] = (), compared: Sequence[str] = ()
) -> Reference:
    """The `targets`, or else every measure. A column that is `compared` is never the truth."""
    targets, groups, compared = ([*map(reference_name, titles)] for titles in (targets, groups, compared))
    table = read_table(path, ("id", *groups, *compared), _ALIASES)
    labels = list(dict.fromkeys(name for name in ("subject", "visit", *groups) if name in table))
    if both := set(targets) & {"id", *labels}:
        raise InputError(f"The column {min(both)} names people or groups, so it is no measure.")
    own = own_columns(table)
    unusable = {*_NO_MEASURES, *own, *labels, *compared}
    columns = [name for name in table if name not in unusable and has_numbers(table[name])]
    sources = _best_columns(columns)
    if targets:
        sources = {_measure(name): _target_column(name, sources, table, own, path) for name in targets}
    if not sources:
        why = " Its values are BodyScan's own estimates: add measured ones, such as dxa_fat_pct." * bool(own)
        raise InputError(f"{path.name} has no column of numbers to learn.{why}")
    # Any tape is kept too, as the input of other methods.
    measure_of = {name: _measure(name) for name in (*sources.values(), *columns)}
    measure_of = {name: each for name, each in measure_of.items() if each in sources or _is_girth(each)}
    measure_of |= {name: _compared_measure(name, sources) for name in compared}
    # An export has a column for everything that could have been measured.
    spare = [*own, *_NO_MEASURES, *(name for name in table if not table[name].any())] if own else []
    account_for(table, ["id", *labels, *measure_of, *spare])
    rows = by_id(table, path, labels, measure_of)
    for column, name in measure_of.items():
        absurd = (rows[column] < 0) | (rows[column] > _MOST.get(describe(name).unit, float("inf")))
        if name in QUANTITIES and absurd.any():
            raise InputError(
                f"{path.name}, row {table.index[absurd.argmax()]}, {column}: nobody has "
                f"{rows[column][absurd].iloc[0]:g}. Leave a missing value's cell empty, and check the unit."
            )
    rows = rows.dropna(subset=list(sources.values()), how="all")
    truth = rows[list(sources.values())].set_axis(list(sources), axis=1)
    return Reference(truth, rows[labels], rows[list(measure_of)].drop(columns=sources.values()), measure_of, sources)


def _measure(column: str) -> str:
    return _METHODS[column][1] if column in _METHODS else column


def _is_girth(name: str) -> bool:
    return name.removeprefix("tape_") in (*WAIST_SITES, "hip_cm")


def _best_columns(columns: Sequence[str]) -> dict[str, str]:
    """For each measure, the plain column or else the first method's. Impedance never fills a gap in DXA."""
    methods = {name: _METHODS[name][0] for name in columns if name in _METHODS}
    has_dxa, order = MeasuringMethod.DXA in methods.values(), [None, *MeasuringMethod]
    best: dict[str, str] = {}
    for column in columns:
        name, method = _measure(column), methods.get(column)
        if has_dxa and method is MeasuringMethod.BIOIMPEDANCE and name in COMPOSITION_NAMES:
            continue
        if name not in best or order.index(method) < order.index(methods.get(best[name])):
            best[name] = column
    return best


def _target_column(name: str, best: dict[str, str], table: pd.DataFrame, own: Collection[str], path: Path) -> str:
    if name in best:
        return best[name]
    if name in own:
        raise InputError(f"{name} in {path.name} is BodyScan's own estimate: give measured values as the reference.")
    if name not in table:
        raise InputError(f"{path.name} has no column named {name}.")
    return name


def _compared_measure(column: str, measures: Collection[str]) -> str:
    """`bodpod_fat_pct` is another method's `fat_pct`."""
    named = [name for name in measures if f"_{name}_" in f"_{column}_"]
    if not named and len(measures) > 1:
        raise InputError(f"{column} names no measure of the reference: end its title in one, such as {min(measures)}.")
    return max(named or measures, key=len)
