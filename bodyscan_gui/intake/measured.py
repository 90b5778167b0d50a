"""Measured values as they are typed, or listed in a table."""

import datetime
import re
from collections.abc import Iterator
from pathlib import Path
from typing import cast

from bodyscan_gui.core.measured import MEASURABLE, Measurement, MeasuringMethod
from bodyscan_gui.core.quantities import Quantity, describe
from bodyscan_gui.errors import InputError
from bodyscan_gui.intake.units import parse_birth_date, parse_length_cm, parse_weight_kg
from bodyscan_gui.support.files import FilePath

_GRAMS = re.compile(r"\s*(\d{1,3}(?:[., ]\d{3})|\d+)(?:[.,]\d{1,2})?\s*g\s*", re.IGNORECASE)
"""As scanners print masses. Three digits after a mark are thousands, and parts of a gram do not matter."""
_OTHER_METHOD_NAMES = {"dexa": "dxa", "bia": "bioimpedance"}
_OTHER_UNITS = {"kg": ("g", "lb", "lbs"), "cm": ("in",)}


def read_measurement(method: str, name: str, text: str) -> Measurement:
    """From what was typed. A bare number is in the quantity's metric unit."""
    method = _OTHER_METHOD_NAMES.get(method.lower(), method.lower())
    return Measurement(cast(MeasuringMethod, method), name, _value(describe(name), text))


def _value(quantity: Quantity, text: str) -> float:
    if quantity.unit == "kg":
        return int(re.sub(r"\D", "", grams[1])) / 1000 if (grams := _GRAMS.fullmatch(text)) else parse_weight_kg(text)
    if quantity.unit == "cm":
        return parse_length_cm(text)
    if number := re.fullmatch(r"\s*(\d+(?:[.,]\d*)?)\s*(?:%|cm[²2]|[sLl°])?\s*", text):
        return float(number[1].replace(",", "."))
    raise InputError(f"{quantity.label} {text.strip()!r} is not understood: type a number, like 31.2.")


def parse_measurement(entry: str) -> Measurement:
    """From METHOD:NAME=VALUE."""
    if not (parts := re.fullmatch(r"\s*(\w+)\s*:\s*(\w+)\s*=(.*)", entry)):
        raise InputError(f"A measured value is METHOD:NAME=VALUE, such as dxa:fat_pct=22.3, not {entry!r}.")
    return read_measurement(parts[1], parts[2].lower(), parts[3])


def read_measured_table(path: FilePath) -> Iterator[tuple[str, str, datetime.date, list[Measurement]]]:
    """For each row: where it stands, for messages, and its patient's ID, its day and its values."""
    from bodyscan_gui.intake.tables import account_for, column_name, is_missing, read_table, without_exponent

    names = list(dict.fromkeys(name for each in MEASURABLE.values() for name in each))
    columns, titles = {}, {}
    for name in names:
        quantity = describe(name)
        columns[name], titles[column_name(f"{quantity.label} {quantity.unit}")] = (name, ""), name
        for unit in _OTHER_UNITS.get(quantity.unit, ()):
            column = f"{name.removesuffix(quantity.unit)}{unit}"
            columns[column], titles[column_name(f"{quantity.label} {unit}")] = (name, unit), column
    table = read_table(path, ("patient_id", "date", "method"), titles | {"id": "patient_id", "visit_date": "date"})
    account_for(table, ("patient_id", "date", "method", *columns))
    if table.columns.intersection(list(columns)).empty:
        raise InputError(f"{Path(path).name} has no column of measured values, such as fat_pct or lean_kg.")
    for number, row in table.iterrows():
        where = f"{Path(path).name}, row {number}"
        try:
            if (day := parse_birth_date(row["date"])) is None:
                raise InputError(f"The date {row['date']!r} is unclear: write it like 2026-03-24.")
            values = [
                read_measurement(row["method"], name, f"{cell} {unit}" if unit and cell[-1].isdigit() else cell)
                for column, (name, unit) in columns.items()
                if not is_missing(cell := without_exponent(row.get(column, "")))
            ]
        except InputError as error:
            raise InputError(f"{where}: {error}") from None
        yield where, row["patient_id"], day, values
