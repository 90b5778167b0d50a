"""Clothes and hair as a layer outside the skin: which patches a visit has, and the prior on their thickness.

A patch's thickness is its usual one times softplus(score), and the scores are jointly normal. So cloth either rests on
the skin or stands off it, and never lies inside.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from bodyscan_gui.body.model import BodyModel
from bodyscan_gui.body.prior import Gaussian
from bodyscan_gui.core.patient import Clothing, Patient, Sex
from bodyscan_gui.core.views import ViewKind
from bodyscan_gui.fitting.garments import PATCHES, Garment, Patch, dressed_model, hollows_m
from bodyscan_gui.fitting.target import ViewTarget
from bodyscan_gui.support.arrays import Floats


class Looseness(NamedTuple):
    """The mean of a garment's scores, and the standard deviations of their parts."""

    mean: float
    garment: float
    """Shared by the whole garment."""
    local: float
    """Shared by neighbouring patches."""


_LOOSENESS = {
    Clothing.TIGHT: Looseness(-1.9, 0.5, 0.4),
    Clothing.EVERYDAY: Looseness(0.4, 0.8, 0.8),
    None: Looseness(0.1, 1.2, 0.8),
}
"""A covered patient of whom nothing was said may wear anything from a swimsuit to a sweater."""
_HAIR = Looseness(0.3, 1.0, 1.2)
_OUTFIT_LIKENESS = {frozenset({Garment.TOP, Garment.SLEEVES}): 0.6, frozenset({Garment.TOP, Garment.TROUSERS}): 0.3}
_NEXT_LEVEL_LIKENESS, _OTHER_FACING_LIKENESS = 0.6, 0.4
_BRIDGED_SHARE = 1.0
"""Of a hollow's depth: a waistband or a stretch fabric takes cloth part of the way in."""
_ON_THE_HEAD = (Garment.HAIR, Garment.LOOSE_HAIR)
# Beyond the usual neck. Hardly any of BodyM's people, who tied their hair up, pass these.
_MOST_NECK_M = 0.05
_MOST_NECK_DEPTH_M = {Sex.FEMALE: 0.065, Sex.MALE: 0.085}


@dataclass(frozen=True, eq=False)
class LayerFit:
    """The clothes and hair of a fitted body."""

    patches: tuple[Patch, ...]
    scores: Floats
    thickness_m: Floats
    shape_doubt: Floats
    """(components, components) the part of the shape's covariance that knowing the clothes would remove."""

    def mean_mm(self, garment: Garment) -> float:
        """Zero for a garment that is not worn."""
        own = self.thickness_m[[patch.garment is garment for patch in self.patches]]
        return 1000 * float(own.mean()) if len(own) else 0.0


class Layer:
    """The layer of one visit. It has no patches for ready-made masks of somebody with short hair."""

    def __init__(self, model: BodyModel, patient: Patient, photos: Sequence[ViewTarget], usual_shape: Floats) -> None:
        points = model.points(usual_shape)
        neck_m = model.measurer.read(points, "neck_cm").value / 100 / np.pi
        self.patches = _patches_worn(patient.clothing, photos, _has_loose_hair(patient.sex, photos, neck_m))
        self.dressed = dressed_model(model, self.patches) if self.patches else model
        hollows = hollows_m(model, points) if self.patches else {}
        bridged = [hollows.get((each.level, each.facing), 0) * (each.garment is Garment.TOP) for each in self.patches]
        self._usual_m = np.array([each.ease_mm / 1000 for each in self.patches]) + _BRIDGED_SHARE * np.array(bridged)
        self.prior = _prior(self.patches, patient.clothing)

    def thickness_m(self, scores: Floats) -> Floats:
        return self._usual_m * np.logaddexp(0, scores)

    def slopes(self, scores: Floats) -> Floats:
        """Of each thickness, by its score."""
        return self._usual_m * expit(scores)

    def fitted(self, scores: Floats, with_shape: Floats, covariance: Floats) -> LayerFit:
        """`covariance` is that of the scores, and `with_shape` (components, patches) theirs with the shape."""
        shape_doubt = with_shape @ np.linalg.solve(covariance, with_shape.T)
        return LayerFit(self.patches, scores, self.thickness_m(scores), shape_doubt)


def _has_loose_hair(sex: Sex, photos: Sequence[ViewTarget], usual_neck_m: float) -> bool:
    """Whether hair or a headscarf fills the hollows beside or behind the neck."""
    return any(
        each.neck_width_m - usual_neck_m
        > (_MOST_NECK_DEPTH_M[sex] if each.view.facing is ViewKind.SIDE else _MOST_NECK_M)
        for each in photos
        if not each.view.is_oblique
    )


def _patches_worn(clothing: Clothing | None, photos: Sequence[ViewTarget], has_loose_hair: bool) -> tuple[Patch, ...]:
    """What staff said holds. Unsaid, photos show what is covered, and ready-made masks are skin-tight."""
    has_photo = any(each.view.bare is not None for each in photos)
    # From the side, the arm hides the trunk and one leg the other.
    facing = [each.view for each in photos if each.view.facing is not ViewKind.SIDE and not each.view.is_oblique]
    seen = [view.bare for view in facing if view.bare is not None]
    bare = frozenset.intersection(*seen) if seen else frozenset()
    is_dressed = has_photo if clothing is None else bool(photos) and clothing is not Clothing.SKIN
    worn = dict.fromkeys(Garment, is_dressed) | {
        Garment.SHOES: is_dressed and has_photo,
        Garment.HAIR: has_photo or has_loose_hair,
        Garment.LOOSE_HAIR: has_loose_hair,
    }
    return tuple(each for each in PATCHES if worn[each.garment] and not (each.zones and bare.issuperset(each.zones)))


@lru_cache(maxsize=8)
def _prior(patches: tuple[Patch, ...], clothing: Clothing | None) -> Gaussian:
    looseness = [_HAIR if each.garment in _ON_THE_HEAD else _LOOSENESS[clothing] for each in patches]
    mean, garment_sd, local_sd = np.reshape(looseness, (-1, 3)).T
    garments, facings = np.array([each.garment for each in patches]), np.array([each.facing for each in patches])
    levels = list(dict.fromkeys((each.garment, each.level) for each in PATCHES))
    rank = np.array([levels.index((each.garment, each.level)) for each in patches])
    same_garment = np.equal.outer(garments, garments)
    outfit = same_garment.astype(float)
    for pair, likeness in _OUTFIT_LIKENESS.items():
        in_pair = np.isin(garments, list(pair))
        outfit += likeness * (np.outer(in_pair, in_pair) & ~same_garment)
    local = same_garment * _NEXT_LEVEL_LIKENESS ** np.abs(np.subtract.outer(rank, rank))
    local *= np.where(np.equal.outer(facings, facings), 1, _OTHER_FACING_LIKENESS)
    return Gaussian(
        mean, np.linalg.inv(outfit * np.outer(garment_sd, garment_sd) + local * np.outer(local_sd, local_sd))
    )
