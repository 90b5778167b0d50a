"""A table of results that has no batch behind it, such as that of `predict`. Its rows can be looked through."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from bodyscan_gui.core.messages import Status
from bodyscan_gui.errors import InputError
from bodyscan_gui.intake.table_writer import Row
from bodyscan_gui.intake.tables import read_table
from bodyscan_gui.research.cohort.overlays import Overlay
from bodyscan_gui.research.cohort.review import Cohort
from bodyscan_gui.research.cohort.store import store_path
from bodyscan_gui.research.id_tables import numbers_in

_TEXTS = ("id", "status", "sex", "message", "message_codes")
_NUMBERS = ("age_y", "bmi", "waist_who_cm", "hip_cm", "fat_pct")
_WAISTS = ("waist_who_cm", "waist_iliac_cm", "waist_navel_cm", "waist_narrowest_cm")


class ResultsTable:
    """Has `Cohort`'s interface for reading rows, with the main columns and no pictures."""

    has_fits = False

    def __init__(self, results: Path) -> None:
        self.path = results.absolute()
        try:
            table = read_table(self.path, (*_TEXTS, *_NUMBERS))
        except InputError as error:
            raise InputError(f"{error} Open the results of a batch, or of a table of tape measures.") from None
        if (unknown := ~table["status"].isin(list(Status))).any():
            raise InputError(f"{self.path.name}, row {unknown.idxmax()}: the status must be ok, review or failed.")
        self.has_shapes = "shape_00" in table
        numbers = numbers_in(table, self.path, {name: name for name in (*_NUMBERS, *_WAISTS) if name in table})
        # Tape-only results have only the waist that was typed, so show the commonest.
        numbers["waist_who_cm"] = max((numbers[name] for name in _WAISTS if name in numbers), key=pd.Series.count)
        self._table = table[list(_TEXTS)].assign(**numbers)

    def __len__(self) -> int:
        return len(self._table)

    def rows(self) -> Iterator[Row]:
        for row in self._table.to_dict("records"):
            yield {str(name): cell for name, cell in row.items() if cell != "" and pd.notna(cell)}

    def overlays(self, position: int) -> list[Overlay]:
        return []


def open_results(path: Path) -> Cohort | ResultsTable:
    """`predict` may have written over a batch's table, which is then no longer that batch's."""
    if store_path(path.absolute()).is_file() and (
        (cohort := Cohort(path)).is_as_written or ResultsTable(path).has_shapes
    ):
        return cohort
    return ResultsTable(path)
