"""The scanner's own results, from the Total row of a report's table.

A PDF keeps no order among a table's headings, so the columns are known by their arithmetic: the masses must add up
and give the printed percentage. The rows of a trend table start with a date, and are never read.
"""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from bodyscan_gui.core.measured import Measurement, MeasuringMethod
from bodyscan_gui.errors import InputError
from bodyscan_gui.intake.units import KG_PER_POUND

_KG_PER = {"g": 0.001, "kg": 1.0, "lb": KG_PER_POUND}
_TOTAL_ROW = re.compile(r"^ *(?:totale?|gesamt|totaal)(?: body)?:? +(\d.{0,200})$", re.I | re.M)
_LEAN_WITH_BONE = re.compile(r"lean *\+|\+\s*(bmc|cmo)", re.I)
_LEAST_GRAMS = 20_000
_BONE_SHARE = (0.02, 0.12)
"""Of the fat-free mass."""
_PCT_SLACK = 0.15
_SUM_SLACK = 0.003


class Totals(NamedTuple):
    """By their names in `QUANTITIES`. The percentage is of the whole mass, bone included."""

    fat_pct: float
    fat_kg: float
    ffm_kg: float
    lean_kg: float | None
    bmc_kg: float | None


class _Masses(NamedTuple):
    fat: float
    fat_free: float
    lean: float | None = None

    @property
    def total(self) -> float:
        return self.fat + self.fat_free

    @property
    def fat_pct(self) -> float:
        return 100 * self.fat / self.total


def totals_in(page: str) -> Iterator[Totals]:
    """Every reading of a page's Total rows that adds up."""
    page = re.sub(r"[^\S\n]+", " ", page)
    units = {unit.lower() for unit in re.findall(r"[(\[](kg|lb)s?\.?[)\]]", page, re.I)}
    layout = _hologic_masses if _LEAN_WITH_BONE.search(page) else _ge_masses
    for row in _TOTAL_ROW.findall(page):
        # A space may part two columns, or the thousands of one.
        for cells in map(_numbers, {row, re.sub(r"(?<![\d.,])(\d{1,3}) (?=\d{3}(?!\d))", r"\1", row)}):
            for masses in filter(_has_usual_bone, layout(cells)):
                if masses.total > _LEAST_GRAMS:
                    yield _in_kg(masses, cells, "g")
                elif len(units) == 1:
                    yield _in_kg(masses, cells, *units)


def agreed_results(found: Iterable[Totals]) -> tuple[Measurement, ...]:
    """Empty unless all are of one exam, and an adult's. One table may give more than another."""
    values: dict[str, float] = {}
    for totals in sorted(found, key=lambda each: each[:3]):
        for name, value in totals._asdict().items():
            if value is not None and abs(values.setdefault(name, value) - value) > 0.11:
                return ()
    with suppress(InputError):
        return tuple(Measurement(MeasuringMethod.DXA, name, value) for name, value in values.items())
    return ()


def _numbers(row: str) -> list[float]:
    """A point or a comma before exactly three digits marks thousands, and any other marks decimals."""
    cells = (re.sub(r"[.,'’](?=\d{3}(?!\d))", "", cell).replace(",", ".").rstrip("%*") for cell in row.split())
    return [float(cell) for cell in cells if re.fullmatch(r"\d{1,6}(\.\d+)?", cell) and float(cell)]


def _hologic_masses(cells: list[float]) -> Iterator[_Masses]:
    """Fat, perhaps lean, lean with bone, perhaps the total, and the percentage."""
    for at, fat in enumerate(cells):
        for lean, rest in ((None, cells[at + 1 :]), (next(iter(cells[at + 1 :]), None), cells[at + 2 :])):
            if len(rest) >= 2:
                masses = _Masses(fat, rest[0], lean)
                pct = rest[2] if len(rest) > 2 and _is_sum(rest[1], masses.total) else rest[1]
                if abs(pct - masses.fat_pct) <= _PCT_SLACK:
                    yield masses


def _ge_masses(cells: list[float]) -> Iterator[_Masses]:
    """Fat, lean and bone. Elsewhere are the total, in any unit, and Region %Fat or Tissue %Fat, which omits bone."""
    for at, (fat, lean, bone) in enumerate(zip(cells, cells[1:], cells[2:], strict=False)):
        masses, others = _Masses(fat, lean + bone, lean), cells[:at] + cells[at + 3 :]
        totals = (masses.total, masses.total / 1000, masses.total / 1000 / _KG_PER["lb"])
        percentages = (masses.fat_pct, _Masses(fat, lean).fat_pct)
        if any(_is_sum(cell, total) for cell in others for total in totals) and any(
            abs(cell - pct) <= _PCT_SLACK for cell in others for pct in percentages
        ):
            yield masses


def _is_sum(printed: float, total: float) -> bool:
    return abs(printed - total) <= _SUM_SLACK * total


def _has_usual_bone(masses: _Masses) -> bool:
    return masses.lean is None or _BONE_SHARE[0] < 1 - masses.lean / masses.fat_free < _BONE_SHARE[1]


def _in_kg(masses: _Masses, cells: list[float], unit: str) -> Totals:
    def kg(mass: float) -> float:
        return round(mass * _KG_PER[unit], 3)

    fat, fat_free, lean = masses
    pct = round(masses.fat_pct, 1)
    if unit != "g":  # Masses with one decimal can miss the printed percentage by a digit.
        pct = min((cell for cell in cells if abs(cell - masses.fat_pct) <= 0.1), default=pct)
    return Totals(pct, kg(fat), kg(fat_free), lean and kg(lean), lean and kg(fat_free - lean))
