"""A measured sample of one sex and age group, drawn from the body model when first needed."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache

import numpy as np

from bodyscan_gui.arrays import Floats
from bodyscan_gui.blas import one_blas_thread
from bodyscan_gui.body.measures import CM_PER_M
from bodyscan_gui.body.model import BodyModel, load_body_model
from bodyscan_gui.body.sites import SITES
from bodyscan_gui.simulation.population import Peers, draw_shapes

ELEVEN = (
    "stature_cm",
    "waist_narrowest_cm",
    "waist_navel_cm",
    "chest_cm",
    "wrist_cm",
    "neck_cm",
    "arm_length_cm",
    "thigh_cm",
    "biacromial_cm",
    "hip_cm",
    "upper_arm_cm",
)
"""The measures by which bodies are compared, in the order of the exercise paper's Table 1."""
SAMPLE_SIZE = 1000


@dataclass(frozen=True, eq=False)
class Sample:
    shapes: Floats
    """(people, components)"""
    traits: Mapping[str, Floats]
    """Each (people,)."""


def traits_of(model: BodyModel, shape: Floats) -> dict[str, float]:
    """The eleven measures, with the length and the breadths that body types need."""
    measurer, points = model.measurer, model.points(shape)
    tapes = {name: measurer.tape(points, SITES[name])[0] for name in ELEVEN if name in SITES}
    traits = {
        name: CM_PER_M * tapes[name].length if name in tapes else measurer.read(points, name).value for name in ELEVEN
    }
    neck_cm, crotch_cm = (measurer.height_of(points, landmark).value for landmark in ("neck", "crotch"))
    return traits | {
        "torso_length_cm": neck_cm - crotch_cm,
        "waist_breadth_cm": CM_PER_M * float(np.ptp(tapes["waist_navel_cm"].path[:, 0])),
        "hip_breadth_cm": CM_PER_M * float(np.ptp(tapes["hip_cm"].path[:, 0])),
    }


@cache
def sample_of(peers: Peers) -> Sample:
    model = load_body_model(peers.sex)
    with one_blas_thread():
        shapes = draw_shapes(peers, SAMPLE_SIZE)
        rows = [traits_of(model, shape) for shape in shapes]
    return Sample(shapes, {name: np.array([row[name] for row in rows]) for name in rows[0]})
