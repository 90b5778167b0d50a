"""The body model: a linear shape space over one anatomy, with its prior."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import cache, cached_property, lru_cache
from pathlib import Path

import numpy as np

from bodyscan_gui.body.anatomy import Anatomy
from bodyscan_gui.body.mass import mass_kg, tissue_density_kg_l
from bodyscan_gui.body.measures import Measurer
from bodyscan_gui.body.prior import ShapePrior
from bodyscan_gui.core.bodies import Body
from bodyscan_gui.core.patient import Sex
from bodyscan_gui.support.arrays import Floats, Indices
from bodyscan_gui.support.resources import resource_path

METHOD_REVISION = 8
"""Raise this when a change to the fit or the tape changes results."""


@dataclass(frozen=True, eq=False)
class BodyModel:
    anatomy: Anatomy
    template: Floats
    """(points, 3) in metres, in the reference pose."""
    directions: Floats
    """(points, 3, components): how the points move for one standard deviation of each shape score."""
    prior: ShapePrior
    fat_pct_map: Floats
    """(1 + components,) percent fat as a linear function of shape. It serves only to set the density."""
    misses: Mapping[str, Floats] | None = None
    """Of a chosen model: each measure's relative error on bodies outside its space, for each independent cause."""

    @property
    def component_count(self) -> int:
        return self.directions.shape[2]

    @property
    def parts(self) -> Indices:
        return self.anatomy.parts

    @cached_property
    def measurer(self) -> Measurer:
        return Measurer(self.anatomy)

    def points(self, shape: Floats) -> Floats:
        return _points(self, shape.astype(np.float32).tobytes()).copy()

    def nearest_shape(self, vertices_m: Floats) -> Floats:
        """The scores that come nearest to a mesh in the reference pose, by area, wherever it stands."""
        return self.projection @ (vertices_m - self.template[: len(vertices_m)]).ravel()

    @cached_property
    def projection(self) -> Floats:
        """(components, 3 × vertices), from a mesh's offsets to its nearest scores."""
        from bodyscan_gui.body.surface import Surface

        count = self.anatomy.vertex_count
        areas = np.repeat(Surface(self.template[:count], self.anatomy.faces).areas, 3)
        design = np.hstack([self.directions[:count].reshape(3 * count, -1), np.tile(np.eye(3), (count, 1))])
        weighted = design.T * areas
        return (np.linalg.pinv(weighted @ design, hermitian=True) @ weighted)[:-3].astype(np.float32)

    def body(self, shape: Floats) -> Body:
        return self.measurer.body(self.points(shape))

    def measure(self, shape: Floats, points: Floats, name: str) -> tuple[float, Floats]:
        """A measure of `points`, which are those of `shape`, and its slope by shape. `weight_kg` is one."""
        if name != "weight_kg":
            reading = self.measurer.read(points, name)
            return reading.value, reading.slope(self.directions)
        volume_l, volume_slope = self.measure(shape, points, "volume_l")
        fat_pct = float(np.clip(self.fat_pct_map[0] + self.fat_pct_map[1:] @ shape, 4, 60))
        mass = mass_kg(volume_l, self.measurer.read(points, "stature_cm").value, fat_pct)
        return mass, tissue_density_kg_l(fat_pct) * volume_slope - mass / (fat_pct + 450) * self.fat_pct_map[1:]

    def save(self, path: Path) -> None:
        count = self.anatomy.vertex_count
        np.savez_compressed(
            path,
            **{field.name: getattr(self.anatomy, field.name) for field in fields(Anatomy)},
            template=self.template[:count],
            directions=self.directions[:count].astype(np.float16),
            coefficients=self.prior.coefficients,
            precisions=self.prior.precisions,
            fat_pct_map=self.fat_pct_map,
        )

    @classmethod
    def load(cls, path: Path) -> "BodyModel":
        with np.load(path) as stored:
            arrays = {field.name: stored[field.name] for field in fields(Anatomy)}
            anatomy = Anatomy(**{**arrays, "landmark_names": tuple(arrays["landmark_names"].tolist())})
            return cls(
                anatomy,
                anatomy.with_landmarks(stored["template"]),
                anatomy.with_landmarks(stored["directions"].astype(np.float32)),
                ShapePrior(stored["coefficients"], stored["precisions"]),
                stored["fat_pct_map"],
            )


@lru_cache(maxsize=2)
def _points(model: BodyModel, shape: bytes) -> Floats:
    """Each sum reads all of the directions, and a fitted shape is asked for again and again."""
    moved = model.directions.reshape(-1, model.component_count) @ np.frombuffer(shape, np.float32)
    return model.template + moved.reshape(-1, 3)


def body_model_path(sex: Sex) -> Path:
    return resource_path("models", f"body_{sex}.npz")


@cache
def load_body_model(sex: Sex) -> BodyModel:
    return BodyModel.load(body_model_path(sex))


@cache
def model_version() -> str:
    """Changes with anything that changes the measures, so that a calibration cannot outlive its model."""
    files = [*map(body_model_path, Sex), resource_path("models", "keypoints.onnx")]
    digest = hashlib.sha256(b"".join(file.read_bytes() for file in files))
    return f"{METHOD_REVISION}-{digest.hexdigest()[:8]}"
