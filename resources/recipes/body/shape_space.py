"""The shipped model: principal components of the fitted bodies, and their prior."""

from itertools import product

import numpy as np
import pandas as pd

from bodyscan_gui.body.model import BodyModel
from bodyscan_gui.body.parts import Part
from bodyscan_gui.body.prior import ShapePrior, prior_features, spread_factor
from bodyscan_gui.body.render import vertex_normals
from bodyscan_gui.body.surface import Surface
from bodyscan_gui.support.arrays import Floats
from resources.recipes.body.population import NhanesBodies
from resources.recipes.body.wide_space import WideSpace

COMPONENT_COUNT = 72
_PART_WEIGHTS = {Part.HEAD: 0.3, Part.HAND: 0.3, Part.FOOT: 0.3, Part.ARM: 0.7, Part.SHANK: 2.0}
"""How much each part's movement counts, beside the trunk's. A millimetre is more of a calf than of a waist."""
_WAIST_WEIGHT = 2.5
_SLIDING_WEIGHT = 0.1
"""Skin that slides along itself changes no outline."""


def principal_model(space: WideSpace, public: NhanesBodies, rows: pd.DataFrame) -> BodyModel:
    mean = public.bodies.mean(axis=0)
    left_open = public.covariance * np.mean(spread_factor(rows.bmi) ** 2)
    covariance = np.cov(public.bodies.T) + left_open
    metric = np.linalg.cholesky(_metric(space))
    variances, axes = np.linalg.eigh(metric.T @ covariance @ metric)
    to_scores = (metric @ axes / np.sqrt(variances))[:, ::-1][:, :COMPONENT_COUNT]
    scores = (public.bodies - mean) @ to_scores
    fat_pct_map = np.r_[rows.fat_pct.mean(), (rows.fat_pct - rows.fat_pct.mean()) @ scores / len(scores)]
    directions = (space.directions @ (covariance @ to_scores)).astype(np.float32)
    prior = _prior(scores, to_scores.T @ public.covariance @ to_scores, rows)
    return BodyModel(space.anatomy, space.points(mean), directions, prior, fat_pct_map)


def _metric(space: WideSpace) -> Floats:
    """(directions, directions): the squared movement of the skin, summed over its area."""
    anatomy, count = space.anatomy, space.anatomy.vertex_count
    base, directions = space.base[:count], space.directions[:count].astype(float)
    weights = Surface(base, anatomy.faces).areas * [_PART_WEIGHTS.get(part, 1.0) for part in anatomy.parts]
    low_m, high_m = space.base[[anatomy.landmark("crotch"), anatomy.landmark("tenth_rib")], 1]
    weights[anatomy.region(Part.TRUNK, Part.THIGH) & (base[:, 1] > low_m) & (base[:, 1] < high_m)] *= _WAIST_WEIGHT
    directions *= np.sqrt(weights)[:, None, None]
    across = np.einsum("va,vad->vd", vertex_normals(base, anatomy.faces), directions)
    anywhere = directions.reshape(3 * count, -1)
    return across.T @ across + _SLIDING_WEIGHT * anywhere.T @ anywhere


def _prior(scores: Floats, left_open: Floats, rows: pd.DataFrame) -> ShapePrior:
    """`left_open` is the covariance of a person's scores about their row of `scores`, at an ordinary BMI."""
    most_features = prior_features(170, 70, 40).size
    coefficients = np.zeros((2, 2, most_features, COMPONENT_COUNT))
    precisions = np.zeros((2, 2, COMPONENT_COUNT, COMPONENT_COUNT))
    own_spread = spread_factor(rows.bmi)[:, None]
    for weighed, aged in product((0, 1), repeat=2):
        features = prior_features(rows.height_cm, rows.weight_kg if weighed else None, rows.age_y if aged else None)
        spread = own_spread if weighed else 1
        solution = np.linalg.lstsq(features / spread, scores / spread)[0]
        coefficients[weighed, aged, : len(solution)] = solution
        covariance = np.cov(((scores - features @ solution) / spread).T)
        precisions[weighed, aged] = np.linalg.inv(covariance + left_open * np.mean((own_spread / spread) ** 2))
    return ShapePrior(coefficients, precisions)
