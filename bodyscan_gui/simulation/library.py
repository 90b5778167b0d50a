"""Reference bodies, built in or from a group's table, and the search for the nearest."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from bodyscan_gui.body.measures import CM_PER_M
from bodyscan_gui.body.model import load_body_model
from bodyscan_gui.core.bodies import Body
from bodyscan_gui.core.patient import AGE_RANGE_Y, HEIGHT_RANGE_CM
from bodyscan_gui.core.quantities import LIMITS
from bodyscan_gui.errors import InputError
from bodyscan_gui.intake.meshes import read_mesh
from bodyscan_gui.intake.tables import account_for, parse_numbers, path_in, read_table
from bodyscan_gui.intake.units import parse_sex
from bodyscan_gui.simulation.population import ELEVEN, Peers, decade_of, sample_of
from bodyscan_gui.support.arrays import Floats
from bodyscan_gui.support.files import FilePath

RANGES = {"age_y": (0, AGE_RANGE_Y[1]), "stature_cm": HEIGHT_RANGE_CM, **LIMITS}
ALIASES = {
    "gender": "sex",
    "age": "age_y",
    "height_cm": "stature_cm",
    "3d_model_file_obj": "mesh",
    "waist_circumference_natural_indentation_cm": "waist_narrowest_cm",
    "waist_circumference_omphalion_cm": "waist_navel_cm",
    "bust_cm": "chest_cm",
    "bust_circumference_cm": "chest_cm",
    "biacromial_breadth_cm": "biacromial_cm",
    **{name.replace("_cm", "_circumference_cm"): name for name in ELEVEN},
}


@dataclass(frozen=True, eq=False)
class PeerGroup:
    """The bodies of one sex and age group."""

    measures_cm: Floats
    """(bodies, 11) in the order of `ELEVEN`."""
    label: Callable[[int], str]
    body: Callable[[int], Body | None]
    is_synthetic: bool = False


@dataclass(frozen=True, eq=False)
class Match:
    library: str
    peers: Peers
    group: PeerGroup
    row: int
    distance_cm: float
    """The sum of absolute differences."""

    @property
    def label(self) -> str:
        return self.group.label(self.row)

    @property
    def measures_cm(self) -> dict[str, float]:
        return dict(zip(ELEVEN, self.group.measures_cm[self.row].tolist(), strict=True))

    @cached_property
    def body(self) -> Body | None:
        """None where a group's table names no mesh."""
        return self.group.body(self.row)

    def with_body(self) -> "Match":
        """Read the mesh now, on this thread, rather than at its first use."""
        _ = self.body
        return self


@dataclass(frozen=True, eq=False)
class Library:
    name: str
    group_of: Callable[[Peers], PeerGroup]

    def nearest(self, peers: Peers, measures_cm: Mapping[str, float]) -> Match:
        group = self.group_of(peers)
        distances = cdist([[measures_cm[name] for name in ELEVEN]], group.measures_cm, "cityblock")[0]
        row = int(distances.argmin())
        return Match(self.name, peers, group, row, float(distances[row]))


@cache
def _synthetic_group(peers: Peers) -> PeerGroup:
    sample, model = sample_of(peers), load_body_model(peers.sex)
    return PeerGroup(
        np.column_stack([sample.traits[name] for name in ELEVEN]),
        lambda row: f"Synthetic body {row + 1}",
        lambda row: model.body(sample.shapes[row]),
        is_synthetic=True,
    )


SYNTHETIC_LIBRARY = Library("the synthetic library", _synthetic_group)


def read_library(path: FilePath) -> Library:
    """Read your own reference bodies. People under 18 are left out.

    Args:
        path: A table of their measures. A mesh that it names is read only when that body is the nearest.

    Returns:
        The library, for `classify_body` and `nearest_after`.

    Raises:
        InputError: If the table cannot be read, or a value is out of range.
    """
    file = Path(path).absolute()
    table = read_table(file, ("sex", "age_y", *ELEVEN), ALIASES)
    account_for(table, ("id", "sex", "age_y", "mesh", "body_type", *ELEVEN))
    try:
        ages = _column(table, "age_y")
        table, ages = table[ages >= AGE_RANGE_Y[0]], ages[ages >= AGE_RANGE_Y[0]]
        measures = np.column_stack([_column(table, name) for name in ELEVEN])
        sexes = table["sex"].map({text: parse_sex(text) for text in table["sex"].unique()}).to_numpy()
    except InputError as error:
        raise InputError(f"{file.name}, {error}") from None
    decades = ages.map({age: decade_of(age) for age in ages.unique()}).to_numpy()

    @cache
    def group_of(peers: Peers) -> PeerGroup:
        chosen = (sexes == peers.sex) & (peers.decade is None or decades == peers.decade)
        if not chosen.any():
            raise InputError(f"{file.name} has no {peers.label}.")
        rows, measures_cm = np.flatnonzero(chosen), measures[chosen]

        def label(row: int) -> str:
            cells = table.iloc[rows[row]]
            name = cells.get("id") or Path(cells.get("mesh", "")).stem or f"Row {cells.name}"
            return f"{name} ({cells['body_type']})" if cells.get("body_type") else name

        def body(row: int) -> Body | None:
            mesh = path_in(file.parent, table.iloc[rows[row]].get("mesh", ""))
            return _read_mesh(mesh, measures_cm[row, 0]) if mesh else None

        return PeerGroup(measures_cm, label, body)

    return Library(file.name, group_of)


def _column(table: pd.DataFrame, name: str) -> pd.Series:
    numbers, (low, high) = parse_numbers(table[name]), RANGES[name]
    if len(wrong := table.index[~numbers.between(low, high)]):
        raise InputError(f"row {wrong[0]}: {name} must be between {low:g} and {high:g}, not {table[name][wrong[0]]!r}.")
    return numbers


def _read_mesh(path: Path, stature_cm: float) -> Body:
    """Standing on the floor at its stature, whatever its unit and whether y or z is up."""
    try:
        vertices, faces = read_mesh(path)
    except InputError as error:
        raise InputError(f"The library's mesh {error}") from error
    if np.ptp(vertices[:, 2]) > np.ptp(vertices[:, 1]):
        vertices = vertices[:, [0, 2, 1]] * [1, 1, -1]
    low, high = vertices.min(axis=0), vertices.max(axis=0)
    foot = np.where([True, False, True], (low + high) / 2, low)
    return Body((vertices - foot) * stature_cm / CM_PER_M / (high - low)[1], faces, {})
