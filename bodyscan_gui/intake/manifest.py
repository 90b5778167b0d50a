"""Tables with one visit a row: who was measured, and where the pictures are."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pandas as pd

from bodyscan_gui.core.messages import Message, message
from bodyscan_gui.core.patient import Condition, Patient
from bodyscan_gui.core.quantities import LIMITS, READINGS, TYPED_NAMES
from bodyscan_gui.errors import InputError
from bodyscan_gui.intake.columns import (
    BIRTH_COLUMN,
    CAPTURE_COLUMNS,
    DAY_COLUMN,
    DXA_COLUMN,
    DXA_OPTIONS,
    PICTURE_COLUMNS,
    USED_COLUMNS,
    meaning,
    refuse_near_misses,
    with_units,
)
from bodyscan_gui.intake.conditions import parse_conditions
from bodyscan_gui.intake.dxa.header import DxaHeader
from bodyscan_gui.intake.tables import (
    SURPLUS,
    SURPLUS_CAUSE,
    account_for,
    is_missing,
    path_in,
    read_table,
    without_exponent,
)
from bodyscan_gui.intake.units import (
    parse_age_y,
    parse_answer,
    parse_birth_date,
    parse_height_cm,
    parse_length_cm,
    parse_reading,
    parse_sex,
    parse_weight_kg,
)
from bodyscan_gui.support.files import FilePath

_SPARE_TAPE = tuple(
    f"{site}_cm"
    for site in ("neck", "chest", "forearm", "wrist", "thigh", "ankle", "arm_length", "inseam", "biacromial")
)
"""Composition does not use these, so an implausible one is left out and does not fail its row."""


@dataclass(frozen=True)
class ManifestRow:
    """One row, still as text, so that whatever is wrong with it concerns no other row."""

    cells: Mapping[str, str]
    """Without those that are empty, and without unused columns such as names, since a batch stores its rows."""
    folder: Path
    repeats_row: int | None = None
    """The earlier row that has the same ID, if there is one."""

    def patient(self, header: DxaHeader | None = None) -> Patient:
        """A DXA image's `header` supplies what the row leaves empty."""
        if SURPLUS in self.cells:
            raise InputError(SURPLUS_CAUSE)
        if "id" not in self.cells:
            raise InputError("This row has no id.")
        if self.repeats_row is not None:
            raise InputError(f"Row {self.repeats_row} has the same id: give each row its own.")
        height_cm = self._amount("height_cm", parse_height_cm)
        if height_cm is None and header is None:
            raise InputError("This row has no height_cm.")
        sex, clothing = self.cells.get("sex", ""), self.cells.get("clothing", "")
        return (header or DxaHeader()).patient(
            sex=None if header and is_missing(sex) else parse_sex(sex),
            height_cm=height_cm,
            weight_kg=self._amount("weight_kg", parse_weight_kg),
            age_y=self._age_y(),
            tape_cm={
                name: cm for name in TYPED_NAMES if name in self.cells and (cm := self._tape_cm(name)) is not None
            },
            readings=self._readings(),
            conditions=self._conditions(),
            clothing=None if is_missing(clothing) else clothing.casefold(),
        )

    def notes(self) -> tuple[Message, ...]:
        """For the row's result."""
        typed = filter(self.cells.__contains__, _SPARE_TAPE)
        return tuple(message("tape_left_out_{measure}", measure=name) for name in typed if self._is_odd(name))

    def pictures(self) -> dict[str, Path]:
        """The path in each picture column that has one."""
        paths = {column: self.path(column) for column in PICTURE_COLUMNS}
        return {column: path for column, path in paths.items() if path}

    def path(self, column: str) -> Path | None:
        return path_in(self.folder, self.cells.get(column, ""))

    def _amount(self, column: str, parse: Callable[[str], float]) -> float | None:
        cell = self.cells.get(column)
        if not cell or is_missing(cell):
            return None
        try:
            return parse(without_exponent(cell))
        except InputError as error:
            raise InputError(f"{column}: {error}") from None

    def _age_y(self) -> float | None:
        if (age_y := self._amount("age_y", parse_age_y)) is not None or BIRTH_COLUMN not in self.cells:
            return age_y
        day = self.cells.get(DAY_COLUMN, "")
        if (visited := parse_birth_date(day)) is None and not is_missing(day):
            raise InputError(f"{DAY_COLUMN}: {day!r} is not one clear date: type it like 2025-03-24, or give age_y.")
        return self._amount(BIRTH_COLUMN, lambda cell: parse_age_y(cell, visited))

    def _tape_cm(self, name: str) -> float | None:
        return None if name in _SPARE_TAPE and self._is_odd(name) else self._amount(name, parse_length_cm)

    def _readings(self) -> dict[str, float]:
        values = {name: self._amount(name, partial(parse_reading, name)) for name in READINGS if name in self.cells}
        return {name: value for name, value in values.items() if value is not None}

    def _is_odd(self, name: str) -> bool:
        try:
            cm = self._amount(name, parse_length_cm)
        except InputError:
            return True
        return cm is not None and not LIMITS[name][0] <= cm <= LIMITS[name][1]

    def _conditions(self) -> frozenset[Condition]:
        answers = {each: cell for each in Condition if not is_missing(cell := self.cells.get(each, ""))}
        for condition, cell in answers.items():
            if parse_answer(cell) is None:
                raise InputError(f"{condition} must be yes or no, not {cell!r}.")
        listed = parse_conditions(self.cells.get("conditions", ""), frozenset(answers))
        return listed | {condition for condition, cell in answers.items() if parse_answer(cell)}


class Manifest:
    def __init__(self, path: FilePath, has_pictures: bool = True) -> None:
        self.path = Path(path)
        headers = [("id", "sex", "height_cm"), *([("id", DXA_COLUMN)] if has_pictures else [])]
        self._table = read_visits(self.path, headers, has_pictures=has_pictures)
        self.columns: tuple[str, ...] = tuple(self._table.columns)

    def __len__(self) -> int:
        return len(self._table)

    def __iter__(self) -> Iterator[ManifestRow]:
        folder = self.path.absolute().parent
        first_rows: dict[str, int] = {}
        for number, *texts in self._table.itertuples(name=None):
            cells = {column: text for column, text in zip(self.columns, texts, strict=True) if text}
            first = first_rows.setdefault(cells.get("id", ""), number)
            yield ManifestRow(cells, folder, None if first == number else first)


def read_visits(
    path: Path, headers: Sequence[Collection[str]], known: Collection[str] = (), has_pictures: bool = True
) -> pd.DataFrame:
    """The used columns of a table that has any one of the `headers`. Columns that are `known` come from elsewhere."""
    table = _read_any(path, headers)
    used = USED_COLUMNS - (set() if has_pictures else {*CAPTURE_COLUMNS, *DXA_OPTIONS}) | {SURPLUS}
    if BIRTH_COLUMN in table and "age_y" not in table:
        used |= {BIRTH_COLUMN, DAY_COLUMN}
        known = [*known, "age_y"]
    given = [name for name in table if name in used]
    try:
        refuse_near_misses(table, [name for name in table if name not in used], [*given, *known], has_pictures)
        table = with_units(table)
    except InputError as error:
        raise InputError(f"{path.name} {error}") from None
    if "sex" in table and table["sex"].isin(["h", "H"]).any():
        raise InputError(f'{path.name} has the sex H, so M may be either: title the column "sex (H=male M=female)".')
    account_for(table, given)
    return table[given]


def _read_any(path: Path, headers: Sequence[Collection[str]]) -> pd.DataFrame:
    errors = []
    for required in headers:
        try:
            return read_table(path, required, meaning, keep_surplus=True)
        except InputError as error:
            errors.append(error)
    raise errors[0]
