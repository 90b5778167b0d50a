"""Every measure of a body in its reference pose, in the unit that its name states."""

from collections.abc import Callable
from functools import partial

import numpy as np

from bodyscan_gui.body import solid
from bodyscan_gui.body.anatomy import Anatomy
from bodyscan_gui.body.parts import Part
from bodyscan_gui.body.reading import Reading, path_length, span
from bodyscan_gui.body.section import UP, Loop, lay_tape
from bodyscan_gui.body.sites import SITES, Region, Site
from bodyscan_gui.core.bodies import Body
from bodyscan_gui.support.arrays import Floats, Indices, Mask

CM_PER_M = 100.0
L_PER_M3 = 1000.0


class Measurer:
    """Reads measures off the points (vertices, then landmarks) of any body with this anatomy."""

    def __init__(self, anatomy: Anatomy) -> None:
        self.anatomy = anatomy
        self._edges: dict[Region, Indices] = {}
        arms, legs = anatomy.region(Part.ARM, Part.HAND), anatomy.region(Part.THIGH, Part.SHANK, Part.FOOT)
        right = anatomy.on_right
        head = [self._piece(anatomy.region(Part.HEAD, Part.NECK))]
        both_arms = [self._piece(arms & right), self._piece(arms & ~right)]
        both_legs = [self._piece(legs & right), self._piece(legs & ~right)]
        at = anatomy.landmark
        arm = [at("right_acromion"), at("right_elbow"), at("right_wrist")]
        self._readers: dict[str, Callable[[Floats], Reading]] = {
            **{name: partial(self.girth, site=site) for name, site in SITES.items()},
            "stature_cm": partial(self.height_of, landmark="crown"),
            "arm_length_cm": lambda points: path_length(points, arm).times(CM_PER_M),
            "inseam_cm": partial(self.height_of, landmark="inseam_top"),
            "biacromial_cm": lambda points: span(points, arm[0], at("left_acromion"), 0).times(CM_PER_M),
            "volume_l": partial(self._volume, whole=True, pieces=[]),
            "head_volume_l": partial(self._volume, whole=False, pieces=head),
            "trunk_volume_l": partial(self._volume, whole=True, pieces=head + both_arms + both_legs),
            "arms_volume_l": partial(self._volume, whole=False, pieces=both_arms),
            "legs_volume_l": partial(self._volume, whole=False, pieces=both_legs),
            "surface_m2": self._surface,
        }

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(self._readers)

    def read(self, points: Floats, name: str) -> Reading:
        return self._readers[name](points)

    def body(self, points: Floats) -> Body:
        tapes = {name: self.tape(points, site)[0].path for name, site in SITES.items()}
        return Body(points[: self.anatomy.vertex_count], self.anatomy.faces, tapes)

    def height_of(self, points: Floats, landmark: str) -> Reading:
        return span(points, self.anatomy.landmark("sole"), self.anatomy.landmark(landmark), 1).times(CM_PER_M)

    def girth(self, points: Floats, site: Site) -> Reading:
        loop, share = self.tape(points, site)
        return self.along_tape(points, site, loop, share, loop.length, loop.length_gradient())

    def tape(self, points: Floats, site: Site) -> tuple[Loop, float]:
        """The tape at a site, and the share of the way between the site's landmarks at which it came to lie."""
        start = points[self.anatomy.landmark(site.start)].astype(float)
        axis = points[self.anatomy.landmark(site.end)] - start
        normal = UP if site.level else axis / np.linalg.norm(axis)
        edges = self.edges_of(site.region)
        loops = [
            (loop, share) for share in site.shares if (loop := lay_tape(points, edges, start + share * axis, normal))
        ]
        return (min if site.least else max)(loops, key=lambda placed: placed[0].length)

    def along_tape(
        self, points: Floats, site: Site, loop: Loop, share: float, length_m: float, corner_gradient: Floats
    ) -> Reading:
        """The reading, in cm, of any length that is a function of a tape's corners."""
        vertices, gradient, origin = loop.pull_back(points, corner_gradient)
        ends = [self.anatomy.landmark(site.start), self.anatomy.landmark(site.end)]
        gradient = np.concatenate([gradient, np.outer([1 - share, share], origin)])
        return Reading(length_m, np.append(vertices, ends), gradient).times(CM_PER_M)

    def edges_of(self, region: Region) -> Indices:
        if region not in self._edges:
            inside = self.anatomy.region(*region.parts) & (self.anatomy.on_right | (not region.right_only))
            inside &= self.anatomy.moved_by(*region.moved_by)
            edges = self.anatomy.edges
            self._edges[region] = edges[inside[edges[:, 0]] & inside[edges[:, 1]]]
        return self._edges[region]

    def _piece(self, inside: Mask) -> tuple[Indices, Indices]:
        """A segment's faces, and the vertices around its opening."""
        own = np.all(inside[self.anatomy.faces], axis=1)
        edges = self.anatomy.edges
        return self.anatomy.faces[own], np.unique(edges[own[edges[:, 2]] != own[edges[:, 3]], :2])

    def _volume(self, points: Floats, whole: bool, pieces: list[tuple[Indices, Indices]]) -> Reading:
        """The volume of the pieces, or of the whole body without them."""
        count = self.anatomy.vertex_count
        vertices = points[:count]
        total, gradient = 0.0, np.zeros((count, 3), np.float32)
        if whole:
            total, gradient = solid.volume(vertices, self.anatomy.faces, vertices[0])
        sign = -1 if whole else 1
        for faces, opening in pieces:
            part, part_gradient = solid.volume(vertices, faces, vertices[opening].mean(axis=0))
            part_gradient[opening] -= np.einsum("vx->x", part_gradient) / len(opening)
            total += sign * part
            gradient += sign * part_gradient
        return Reading(total, slice(count), gradient).times(L_PER_M3)

    def _surface(self, points: Floats) -> Reading:
        count = self.anatomy.vertex_count
        total, gradient = solid.area(points[:count], self.anatomy.faces)
        return Reading(total, slice(count), gradient)
