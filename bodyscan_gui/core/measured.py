"""Values that were measured by other means, which take the place of the estimates."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum

from bodyscan_gui.core.quantities import LIMITS, TAPE_NAMES, describe
from bodyscan_gui.errors import InputError


class MeasuringMethod(StrEnum):
    """Where two give one value, the earlier in this list is used."""

    DXA = "dxa"
    BIOIMPEDANCE = "bioimpedance"
    TAPE = "tape"
    STRENGTH = "strength"

    @property
    def label(self) -> str:
        return "DXA" if self is MeasuringMethod.DXA else self.capitalize()

    @property
    def short_label(self) -> str:
        return {"dxa": "DXA", "bioimpedance": "impedance", "strength": "test"}.get(self, self.value)


_TISSUES = ("fat_pct", "fat_kg", "lean_kg", "ffm_kg", "alm_kg", "vat_area_cm2")
MEASURABLE = {
    MeasuringMethod.DXA: (*_TISSUES, "vat_kg", "trunk_fat_kg", "bmc_kg"),
    MeasuringMethod.BIOIMPEDANCE: (*_TISSUES, "muscle_kg", "water_l", "phase_angle_deg"),
    MeasuringMethod.TAPE: TAPE_NAMES,
    MeasuringMethod.STRENGTH: ("grip_kg", "chair_stands_s"),
}
"""What each method can give."""


@dataclass(frozen=True)
class Measurement:
    """A value measured by other means, kept with a visit.

    Attributes:
        method: `dxa`, `bioimpedance`, `tape` or `strength`.
        name: Its name in `QUANTITIES`.
        value: In that quantity's metric unit.

    Raises:
        InputError: If the method cannot give that value, or the value is outside the range of adults.
    """

    method: MeasuringMethod
    name: str
    value: float

    def __post_init__(self) -> None:
        if self.method not in list(MeasuringMethod):
            raise InputError(f"The method must be one of {', '.join(MeasuringMethod)}, not {self.method!r}.")
        object.__setattr__(self, "method", MeasuringMethod(self.method))
        names = MEASURABLE[self.method]
        if self.name not in names:
            raise InputError(f"{self.method.label} does not give {self.name!r}: use one of {', '.join(names)}.")
        (low, high), quantity = LIMITS[self.name], describe(self.name)
        if not low <= self.value <= high:
            limits = f"between {low:g} and {high:g} {quantity.unit}"
            raise InputError(f"{quantity.label} must be {limits}, not {self.value:g}.")


def checked_together(measurements: Iterable[Measurement], weight_kg: float | None) -> tuple[Measurement, ...]:
    """The last of each method's values, in a fixed order. Raises `InputError` if they cannot be one body's."""
    latest = {(each.method, each.name): each for each in measurements}
    for method in dict.fromkeys(by for by, _ in latest):
        own = {name: each.value for (by, name), each in latest.items() if by is method}
        fat_kg = own.get("fat_kg") or (weight_kg or 0) * own.get("fat_pct", 0) / 100
        rest_kg = own.get("ffm_kg") or own.get("lean_kg", 0)
        if weight_kg and (
            max(fat_kg, rest_kg) >= weight_kg
            or (fat_kg and rest_kg and abs((fat_kg + rest_kg) / weight_kg - 0.98) > 0.15)
        ):
            raise InputError(f"Fat and lean by {method.label} do not add up to the weight: check them and their units.")
    return tuple(latest[key] for key in sorted(latest))
