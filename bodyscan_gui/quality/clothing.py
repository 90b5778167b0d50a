"""Loose clothes, which an outline shows as bulk that no body of this height and weight has."""

from collections.abc import Iterator

import numpy as np

from bodyscan_gui.body.parts import HAS_GIRTHS
from bodyscan_gui.core.messages import Message, message
from bodyscan_gui.core.patient import Clothing, Patient
from bodyscan_gui.core.views import ViewKind
from bodyscan_gui.fitting.fit import Fit, ViewFit
from bodyscan_gui.fitting.garments import Garment

MOST_SLACK_MM = 3.4
MOST_HEM_MM = 50.0
MOST_TOP_MM = 25.0
_GAP_CAP_MM = 60.0
_UNDER_HEM_MM = 20.0


def check_clothing(patient: Patient, fit: Fit, fitted: ViewFit) -> Iterator[Message]:
    """A gown or coat hides too much for any layer. Where no layer was fitted, everyday clothes do too."""
    top_mm = fit.layer.mean_mm(Garment.TOP) if fit.layer else 0
    allows_for_clothes = top_mm > 0 and patient.clothing is not Clothing.TIGHT
    if hem_mm(fitted) > MOST_HEM_MM or top_mm > MOST_TOP_MM:
        yield message("loose_clothes")
    elif slack_mm(fitted) > MOST_SLACK_MM:
        yield message("loose_clothes" if allows_for_clothes else "loose_clothes/unsaid")


def slack_mm(fitted: ViewFit) -> float:
    """How far the outline of trunk and legs lies outside the fitted body and its clothes, on average."""
    gaps = fitted.gap_mm[HAS_GIRTHS[fitted.part]]
    return float(gaps.clip(-_GAP_CAP_MM, _GAP_CAP_MM).mean()) if len(gaps) else 0.0


def hem_mm(fitted: ViewFit) -> float:
    """The width of the gap between the legs just under its top, if that top is well below the crotch.

    Thighs that touch part in a narrow wedge. Under a tunic, gown or skirt the gap starts at its full width.
    """
    if fitted.view.kind is ViewKind.SIDE:
        return 0.0
    mask, mm_per_px = fitted.view.mask, 1000 * fitted.distance_m / fitted.focal_px
    hips, knees, ankles = map(fitted.keypoints.between, ("hip", "knee", "ankle"))
    rows = np.arange(max(0, round(hips[1])), min(len(mask), round(ankles[1])))
    middle = np.interp(rows, *np.array([hips, knees, ankles]).T[::-1]).round().astype(int).clip(0, mask.shape[1] - 1)
    parted = np.flatnonzero(~mask[rows, middle])
    if not len(parted) or rows[parted[0]] < (hips[1] + knees[1]) / 2:
        return 0.0
    under = min(len(rows) - 1, parted[0] + round(_UNDER_HEM_MM / mm_per_px))
    body = np.flatnonzero(mask[rows[under]]) - middle[under]
    if not (body <= 0).any() or not (body >= 0).any():
        return 0.0
    return float(body[body >= 0].min() - body[body <= 0].max()) * mm_per_px
