"""Composition on a site's own scale. The shares of the weight are shifted, so the parts still add up."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, logit

from bodyscan_gui.composition.tissues import shares_of, tissues
from bodyscan_gui.core.patient import Patient, Sex
from bodyscan_gui.core.quantities import COMPOSITION_NAMES, Estimate
from bodyscan_gui.support.arrays import Floats, Mask

IMPEDANCE_CODE = "impedance_used"
_FURTHEST_SD = 2.5
"""Beyond the people learned from, the shift is held level."""
_LEAST_LOW = 0.1
"""Of the value: no mass is negative."""


def basis_of(pictures: str | None, codes: Collection[str]) -> str:
    """What a composition was estimated from. Each kind errs in its own way, as does each impedance device."""
    capture = pictures or "tape measures"
    return f"{capture} and impedance" if IMPEDANCE_CODE in codes else capture


def shift_terms(logits: Floats, is_male: Mask, centres: Floats, spreads: Floats) -> Floats:
    """(shares, people, 2) from (shares, people) logits: the sex, and how far the share is from that sex's usual."""
    scores = ((logits - centres[:, is_male.astype(int)]) / spreads[:, None]).clip(-_FURTHEST_SD, _FURTHEST_SD)
    return np.stack(np.broadcast_arrays(2.0 * is_male - 1, scores), axis=-1)


def moved_half_width(value: Floats, low: Floats, high: Floats, moved: Floats) -> Floats:
    """Scaled by the root of the shift: between a constant error, as in percent fat, and a proportional one."""
    return (high - low) / 2 * np.sqrt(moved / value)


@dataclass(frozen=True, eq=False)
class CompositionCorrection:
    """For both sexes together, since they share the scanner."""

    sexes: tuple[str, ...]
    """Those that had enough people."""
    centres: Floats
    """(shares, 2) the mean logit of women and of men."""
    spreads: Floats
    weights: Floats
    """(shares, 3) a constant, then `shift_terms`."""
    scales: Floats
    """(quantities,) of `moved_half_width`; zero where the reference said nothing, and the built-in interval stays."""
    mean_errors: Floats
    people: Floats
    """(quantities,) with a reference value; zero where they were too few."""

    def estimates(self, values: Mapping[str, Estimate], patient: Patient) -> dict[str, Estimate]:
        """The composition in `values`, corrected."""
        withheld = Estimate(np.nan, np.nan, np.nan)
        given = [values.get(name, withheld) for name in COMPOSITION_NAMES]
        value, low, high = np.array([(each.value, each.low, each.high) for each in given]).T
        logits = logit(shares_of(dict(zip(COMPOSITION_NAMES, value, strict=True))))
        terms = shift_terms(logits[:, None], np.array([patient.sex is Sex.MALE]), self.centres, self.spreads)[:, 0]
        logits += self.weights[:, 0] + (terms * self.weights[:, 1:]).sum(axis=1)
        parts = tissues(expit(logits), values["fat_kg"].value + values["ffm_kg"].value, patient.height_cm)
        moved = np.array([parts[name] for name in COMPOSITION_NAMES])
        half = self.scales * moved_half_width(value, low, high, moved)
        learned = np.maximum(moved - half, _LEAST_LOW * moved), moved + half
        ends = np.vstack([moved, np.where(self.scales > 0, learned, np.array([low, high]) * moved / value)])
        # GE's visceral mass is not that of Hologic's slab, so a mass says nothing of the area, which has the cut-offs.
        people = dict(zip(COMPOSITION_NAMES, self.people, strict=True))
        unmoved = "vat_area_cm2" if people["vat_kg"] and not people["vat_area_cm2"] else None
        return {
            name: replace(values[name], value=own[0], low=own[1], high=own[2])
            for name, own in zip(COMPOSITION_NAMES, ends.T.tolist(), strict=True)
            if name in values and name != unmoved
        }

    def as_lists(self) -> dict[str, list[object]]:
        return {name: np.asarray(array).tolist() for name, array in vars(self).items()}

    @classmethod
    def from_lists(cls, lists: Mapping[str, list[object]]) -> "CompositionCorrection":
        arrays = {name: np.array(each, float) for name, each in lists.items() if name != "sexes"}
        return cls(tuple(map(str, lists["sexes"])), **arrays)
