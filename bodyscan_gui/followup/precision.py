"""How far a value strays when one person is measured again. docs/follow-up.md gives the method."""

from collections.abc import Mapping

from bodyscan_gui.quantities import Estimate

WEIGHT_SD_SHARE = 0.008
"""Meals, water and clothes from one day to another. Assumed: the data hold no repeated weighing."""


def retest_sd(name: str, values: Mapping[str, Estimate]) -> float:
    return 0.01 * values[name].value
