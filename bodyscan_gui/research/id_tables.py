"""Tables of numbers with one row for each `id`: results, reference values and people's attributes."""

import math
import re
from collections.abc import Collection, Mapping
from pathlib import Path

import pandas as pd

from bodyscan_gui.core.quantities import QUANTITIES, describe
from bodyscan_gui.errors import InputError
from bodyscan_gui.intake.table_writer import Cell, write_table
from bodyscan_gui.intake.tables import parse_numbers

_AMOUNT = r"[-+]?\d+([.,]\d+)?([eE][-+]?\d+| ?(cm|mm|in|kg|%))?"
_BOOKKEEPING = re.compile(
    r"(shape|iou|typed)_\w+|fit_quality|corrected|trained_model|visit_\w+|days_since_first|signed\w*|revision"
    r"|conditions|clothing|views"
)


def has_numbers(column: pd.Series) -> bool:
    """Names, dates and remarks are no measures; a column with one number in it is, and must be numbers throughout."""
    return bool(column.str.fullmatch(_AMOUNT).any())


def own_columns(table: pd.DataFrame) -> set[str]:
    """The columns that BodyScan wrote itself: estimates, known by their intervals, and facts about them."""
    own = {name for name in table if re.sub("_(low|high)$", "", name) + "_low" in table}
    if "model_version" in table:
        own |= {name for name in table if name in QUANTITIES or _BOOKKEEPING.fullmatch(name)}
    return own


def by_id(
    table: pd.DataFrame, path: Path, texts: Collection[str], numbers: Collection[str] | Mapping[str, str]
) -> pd.DataFrame:
    """Some columns of `read_table`. `numbers` may say which measure each column holds, and so its unit."""
    if (nameless := table["id"] == "").any():
        raise InputError(f"{path.name}, row {nameless.idxmax()}: This row has no id.")
    measures = numbers if isinstance(numbers, Mapping) else {name: name for name in numbers}
    columns = {name: table[name].str.normalize("NFC") for name in ("id", *texts)}
    if (repeated := columns["id"][columns["id"].duplicated()]).size:
        raise InputError(f"The id {repeated.iloc[0]!r} stands twice in {path.name}.")
    return pd.DataFrame(columns | numbers_in(table, path, measures)).set_index("id")


def write_frame(path: Path, table: pd.DataFrame) -> None:
    """Write the table without its index, and with numbers to six digits."""

    def cell(value: Cell) -> Cell:
        return (None if math.isnan(value) else float(f"{value:.6g}")) if isinstance(value, float) else value

    columns = list(table.columns)
    rows = (dict(zip(columns, map(cell, row), strict=True)) for row in table.itertuples(index=False, name=None))
    write_table(path, columns, rows)


def numbers_in(table: pd.DataFrame, path: Path, measures: Mapping[str, str]) -> dict[str, pd.Series]:
    """A cell may repeat its column's own unit, as in 31.2 %. Any other unit stays, to be refused."""
    columns = {}
    for column, name in measures.items():
        cells, unit = table[column], describe(name).unit
        try:
            columns[column] = parse_numbers(cells.str.removesuffix(unit).str.rstrip() if unit else cells)
        except InputError as error:
            raise InputError(f"{path.name}, {error}") from None
    return columns
