"""The predictor's inputs, for many people of one sex at once."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from bodyscan_gui.core.quantities import HAND_MEASURES, READINGS
from bodyscan_gui.support.arrays import Floats

GIRTH_INPUTS = ("waist_iliac_cm", "hip_cm", "upper_arm_cm", "mid_thigh_cm", "calf_cm")
TAPE_INPUTS = (*GIRTH_INPUTS, *HAND_MEASURES)
ALL_INPUTS = (*TAPE_INPUTS, *READINGS)

OLDEST_Y = 85.0
"""NHANES records everyone older as this age."""
OLDEST_REGIONAL_Y = 59.0
"""The oldest with visceral fat, or with arms and legs apart."""
UNDER_60_ONLY = ("vat_kg", "vat_area_cm2", "sat_kg")

_pairs = cache(np.triu_indices)


@dataclass(frozen=True, eq=False)
class People:
    height_cm: Floats
    weight_kg: Floats
    age_y: Floats
    tape_cm: Floats
    """(people, inputs) as in `TAPE_INPUTS`, or `ALL_INPUTS` for a `ReadingPredictor`; NaN where not measured."""
    early_era: Floats | float = 0.0
    """1 for NHANES 1999-2006, whose scanners read differently. Patients are put on the later scale."""

    @property
    def bmi(self) -> Floats:
        return self.weight_kg / (self.height_cm / 100) ** 2

    def basics(self, oldest_y: float = OLDEST_Y) -> Floats:
        """(people, 3) height, BMI and age, each near zero mean and unit spread."""
        age = (np.minimum(self.age_y, oldest_y) - 42) / 16
        return np.column_stack([np.log(self.height_cm / 168) / 0.05, np.log(self.bmi / 28) / 0.22, age])

    def terms(self, inputs: Floats) -> Floats:
        """(people, terms) a constant, the era, each column of `inputs`, and each product of two columns."""
        first, second = _pairs(inputs.shape[1])
        constant = np.ones(len(inputs))
        return np.column_stack([constant, constant * self.early_era, inputs, inputs[:, first] * inputs[:, second]])
