"""A clinic's table of patients, past weights and treatments."""

import datetime
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

import pandas as pd

from bodyscan_gui.core.language import language_code, load_language
from bodyscan_gui.core.patient import Sex
from bodyscan_gui.core.quantities import WAIST_NAMES
from bodyscan_gui.errors import InputError
from bodyscan_gui.intake.columns import BIRTH_COLUMN, DAY_COLUMN, meaning, with_units
from bodyscan_gui.intake.tables import account_for, is_missing, read_table, title_of
from bodyscan_gui.intake.units import date_readings, parse_height_cm, parse_length_cm, parse_sex, parse_weight_kg
from bodyscan_gui.support.files import FilePath
from bodyscan_gui.support.notices import notify

_KINDS = {"program": "programme", "medication": "drug", "medicine": "drug"}
_GOALS = {"goal_kg": "weight_kg", "goal_lb": "weight_kg"} | {f"goal_{name}": name for name in WAIST_NAMES}
_PARSERS: dict[str, Callable[[str], Any]] = {
    "patient_id": str,
    "name": str,
    "first_name": str,
    "last_name": str,
    "sex": parse_sex,
    "height_cm": parse_height_cm,
    "weight_kg": parse_weight_kg,
    "treatment": str,
    "kind": lambda text: _KINDS.get(text.lower(), text.lower()),
    "dose": str,
    "notes": str,
    "goal_kg": parse_weight_kg,
    "goal_lb": lambda text: parse_weight_kg(f"{text} lb" if text[-1].isdigit() else text),
    **{f"goal_{name}": parse_length_cm for name in WAIST_NAMES},
    "language": lambda text: load_language(language_code(text)).code,
}
_DATES = (BIRTH_COLUMN, "date", "treatment_start", "treatment_end", "next_date")
_TITLES = {
    "patient_id": "id mrn patient_number patient_no",
    "name": "patient_name full_name",
    "first_name": "given_name forename",
    "last_name": "family_name surname",
    BIRTH_COLUMN: "born",
    "date": f"{DAY_COLUMN} weight_date weigh_in_date date_weighed",
    "treatment": "medication drug",
    "goal_kg": "goal_weight_kg target_kg target_weight_kg",
    "goal_lb": "goal_lbs goal_weight_lb goal_weight_lbs target_weight_lb target_weight_lbs",
    "treatment_start": "start start_date treatment_date",
    "treatment_end": "end end_date stop_date",
    "next_date": "next_visit next_appointment",
}
_ALIASES = {title: name for name, titles in _TITLES.items() for title in titles.split()}


@dataclass(frozen=True, repr=False)
class CourseRow:
    number: int
    patient_id: str = ""
    name: str = ""
    sex: Sex | None = None
    birth_date: datetime.date | None = None
    height_cm: float | None = None
    language: str = ""
    date: datetime.date | None = None
    weight_kg: float | None = None
    treatment: str = ""
    treatment_start: datetime.date | None = None
    treatment_end: datetime.date | None = None
    kind: Any = None
    dose: str = ""
    notes: str = ""
    goal: tuple[str, float] | None = None
    """The quantity's name and its value."""
    next_date: datetime.date | None = None


def read_course_table(path: FilePath) -> Iterator[CourseRow]:
    """Errors name the row, and leave the file's name to the caller."""
    table = read_table(path, ("patient_id",), _meaning)
    account_for(table, (*_PARSERS, *_DATES))
    if unread := [name for name in table if name not in _PARSERS and name.startswith(("weight", "height"))]:
        raise InputError(f"The column {title_of(table, unread[0])} is unclear: name it weight_kg or height_cm.")
    try:
        table = with_units(table)
    except InputError as error:
        raise InputError(f"The table {error}") from None
    order = _date_order(table)
    parsers: dict[str, Callable[[str], Any]] = _PARSERS | dict.fromkeys(_DATES, lambda text: _date(text, order))
    used = {name: cache(parse) for name, parse in parsers.items() if name in table}
    id_only = []
    for number, *cells in table[list(used)].itertuples(name=None):
        try:
            # "Na" and "Null" are people's names too.
            given = ((name, " ".join(cell.split())) for name, cell in zip(used, cells, strict=True) if cell)
            row = {name: used[name](cell) for name, cell in given if name.endswith("name") or not is_missing(cell)}
        except InputError as error:
            raise InputError(f"Row {number}: {error}") from None
        if row.keys() == {"patient_id"}:
            id_only.append(str(number))
            continue
        if goals := [(name, row.pop(column)) for column, name in _GOALS.items() if column in row]:
            row["goal"] = goals[0]
        parts = " ".join(filter(None, (row.pop("first_name", ""), row.pop("last_name", ""))))
        yield CourseRow(number, **{"name": parts, **row})
    if id_only:
        notify(f"These rows hold nothing but an ID, and are left out: {', '.join(id_only[:12])}.")


def _meaning(name: str) -> str:
    found = name if name in _PARSERS or name in _ALIASES else meaning(name)
    return _ALIASES.get(found, found)


def _date_order(table: pd.DataFrame) -> int | None:
    """Which of two readings the table's other dates show to be meant: 0 for month first, 1 for day first."""
    orders = set()
    for text in {cell for name in _DATES if name in table for cell in table[name]}:
        first = text.replace("/", " ").replace(".", " ").replace("-", " ").split()[:2]
        if len(first) == 2 and all(part.isdecimal() and len(part) < 3 for part in first):
            orders |= {at for at, part in enumerate(reversed(first)) if int(part) > 12}
    return orders.pop() if len(orders) == 1 else None


def _date(text: str, order: int | None) -> datetime.date:
    readings = date_readings(text)
    if len(readings) == 1 or (readings and order is not None):
        return readings[(order or 0) % len(readings)]
    cause = "can be read two ways" if readings else "is not understood"
    raise InputError(f"The date {text!r} {cause}: write it like 2026-03-24.")
