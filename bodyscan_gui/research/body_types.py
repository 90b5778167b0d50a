"""Size factors, size clusters and body types of a group's own measured people, after the simulation paper (2024)."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from bodyscan_gui.core.patient import AGE_RANGE_Y, Sex
from bodyscan_gui.core.quantities import describe, is_length
from bodyscan_gui.errors import InputError
from bodyscan_gui.intake.tables import account_for, column_name, read_table
from bodyscan_gui.intake.units import parse_sex
from bodyscan_gui.research.id_tables import has_numbers, numbers_in, write_frame
from bodyscan_gui.simulation.factors import varimax_factors
from bodyscan_gui.simulation.library import ALIASES, RANGES
from bodyscan_gui.simulation.population import DECADES, Peers, decade_of
from bodyscan_gui.simulation.sizes import CLUSTER_COUNT, FACTORS, clusters_of, decile
from bodyscan_gui.support.blas import one_blas_thread
from bodyscan_gui.support.files import FilePath, require_free
from bodyscan_gui.support.notices import notify
from bodyscan_gui.support.progress import Progress, silent

FILE_NAMES = ("factors.csv", "size_clusters.csv", "body_types.csv", "people.csv")
LEAST_PEOPLE = 50
_MOST_COUNT = 12
_STATURE = "stature_cm"
_FURTHEST_FACTOR = 2.0
"""A length past twice or half the median is a typing error, and would form a cluster by itself."""
_NOTABLE_SD = 0.5
_DEGREES = ((1.0, "very "), (_NOTABLE_SD, ""), (0.25, "slightly "))
_MOST_TRAITS = 6


@dataclass(frozen=True, eq=False)
class CohortTypes:
    """Four tables, each with the column `group`.

    Attributes:
        factors: For each factor: its share of the variance, its leading measures and every measure's loading.
        size_clusters: For each cluster: its share of the people, and each factor's mean score and decile.
        body_types: For each cluster of proportions: its share, its figure, its traits and each measure's mean score.
        people: For each person and each of their groups: factor scores, size cluster and body type.
    """

    factors: pd.DataFrame
    size_clusters: pd.DataFrame
    body_types: pd.DataFrame
    people: pd.DataFrame


def classify_cohort(
    table: FilePath,
    out: FilePath,
    *,
    measures: Sequence[str] = (),
    factors: int = len(FACTORS),
    clusters: int = CLUSTER_COUNT,
    overwrite: bool = False,
    progress: Progress = silent,
) -> CohortTypes:
    """Find the factors and clusters of each sex, and of each of its age groups that has 50 people.

    Args:
        table: With `sex`, `stature_cm` and other lengths in `_cm` or `_mm`, and for age groups `age_y`.
        out: The folder for the four tables.
        measures: Only these columns, and the stature.
        factors, clusters: How many of each.
        overwrite: Whether existing files may be replaced.
        progress: Called with the share done and the step's name. It may raise `Cancelled`.

    Returns:
        The tables.

    Raises:
        InputError: If the output exists or cannot be written, a value is impossible, or people or measures are too few.
    """
    if not (1 <= factors <= _MOST_COUNT and 2 <= clusters <= _MOST_COUNT):
        raise InputError(f"There can be 1 to {_MOST_COUNT} factors, and 2 to {_MOST_COUNT} clusters.")
    for name in FILE_NAMES:
        require_free(Path(out) / name, overwrite, [table])
    people, lengths = _read(Path(table), measures)
    if lengths.shape[1] <= factors:
        raise InputError(f"{factors} factors need more than {factors} measures, and there are {lengths.shape[1]}.")
    groups, parts = list(_groups(people)), []
    if not groups:
        women, men = ((people["sex"] == sex).sum() for sex in Sex)
        need = f"Body types need {LEAST_PEOPLE} adults of one sex with every measure"
        raise InputError(f"{need}: there are {women} women and {men} men.")
    with one_blas_thread():
        for done, (peers, own) in enumerate(groups):
            progress(done / len(groups), f"Clustering {peers.label}")
            tables = _tables(own["id"], lengths.loc[own.index], factors, clusters)
            parts.append([each.assign(group=peers.label)[["group", *each]] for each in tables])
    joined = [pd.concat(tables, ignore_index=True) for tables in zip(*parts, strict=True)]
    for name, each in zip(FILE_NAMES, joined, strict=True):
        write_frame(Path(out) / name, each)
    return CohortTypes(*joined)


def _read(path: Path, measures: Sequence[str]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each adult's first row that has every measure: `id`, `sex` and `age_y`, and the lengths."""
    named = [ALIASES.get(name, name) for name in map(column_name, measures)]
    table = read_table(path, ("sex", _STATURE, *named), ALIASES)
    # A batch's results repeat the stature as the typed height, and each girth as it was typed.
    found = [name for name in table if is_length(name) and not name.startswith(("typed_", "height_cm"))]
    names = list(dict.fromkeys([_STATURE, *(named or (name for name in found if has_numbers(table[name])))]))
    account_for(table, table.columns if "model_version" in table else ["id", "subject", "sex", "age_y", *names])
    numbers = pd.DataFrame(numbers_in(table, path, {name: name for name in (*names, "age_y") if name in table}))
    numbers = numbers.reindex(columns=["age_y", *names])
    is_kept = numbers[names].notna().all(axis=1) & ~(numbers["age_y"] < AGE_RANGE_Y[0])
    if not is_kept.all():
        gaps = numbers[names].isna().sum()
        most = f" The most gaps are in {gaps.idxmax()}." if gaps.any() else ""
        notify(f"{(~is_kept).sum():,} rows of {path.name} are left out, as under 18 or for a missing measure.{most}")
    table = table[is_kept]
    if "subject" in table:
        table = table[(table["subject"] == "") | ~table["subject"].duplicated()]
    numbers = numbers.loc[table.index]
    for name in names:
        usual = numbers[name].median()
        low, high = RANGES.get(name, (usual / _FURTHEST_FACTOR, usual * _FURTHEST_FACTOR))
        if len(wrong := table.index[~numbers[name].between(low, high) | (numbers[name] <= 0)]):
            limits = f"between {low:g} and {high:g}, not {table[name][wrong[0]]!r}"
            raise InputError(f"{path.name}, row {wrong[0]}: {name} must be {limits}.")
    sexes = table["sex"].map({text: parse_sex(text).value for text in table["sex"].unique()})
    ids = table["id"] if "id" in table else "Row " + table.index.astype(str).to_series(index=table.index)
    return pd.DataFrame({"id": ids, "sex": sexes, "age_y": numbers["age_y"]}), numbers[names]


def _groups(people: pd.DataFrame) -> Iterator[tuple[Peers, pd.DataFrame]]:
    decades = people["age_y"].map({age: decade_of(age) for age in people["age_y"].dropna().unique()})
    for sex in Sex:
        for decade in (None, *DECADES):
            own = people[(people["sex"] == sex) & (decade is None or decades == decade)]
            if len(own) >= LEAST_PEOPLE:
                yield Peers(sex, decade), own


def _tables(ids: pd.Series, lengths: pd.DataFrame, factor_count: int, cluster_count: int) -> list[pd.DataFrame]:
    """Those of `CohortTypes`, for one group."""
    if flat := [name for name in lengths if lengths[name].nunique() < 2]:
        raise InputError(f"Everybody of one group has the same {flat[0]}: leave that measure out.")
    logs = np.log(lengths.to_numpy())
    loadings, scores = varimax_factors(logs, factor_count)
    titles = [f"factor_{number}" for number in range(1, factor_count + 1)]
    factors = pd.DataFrame(loadings.T, columns=lengths.columns)
    leading = [
        "; ".join(describe(name).label.lower() for name in row.abs().nlargest(3).index) for _, row in factors.iterrows()
    ]
    about = {"factor": titles, "variance_pct": 100 * (loadings**2).mean(axis=0), "leading_measures": leading}

    centres, size_of = clusters_of(scores, cluster_count)
    sizes = _shares(size_of).join(pd.DataFrame(centres, columns=titles))
    sizes = sizes.join(sizes[titles].map(lambda score: f"P{decile(score)}").add_suffix("_decile"))

    # Proportions are what is left of each measure once the stature is known.
    design = np.column_stack([np.ones(len(logs)), logs[:, 0]])
    rest = logs[:, 1:] - design @ np.linalg.lstsq(design, logs[:, 1:])[0]
    type_of = clusters_of(varimax_factors(rest, factor_count)[1], cluster_count)[1]
    means = pd.DataFrame(rest / rest.std(axis=0), columns=lengths.columns[1:]).groupby(type_of).mean()
    words = {
        title: [of(row) for _, row in means.iterrows()] for title, of in (("figure", _figure), ("traits", _traits))
    }
    types = _shares(type_of).assign(**words).join(means)

    people = pd.DataFrame(scores, columns=titles).assign(size_cluster=size_of + 1, body_type=type_of + 1)
    return [
        pd.DataFrame(about).join(factors),
        sizes.rename(columns={"number": "cluster"}),
        types.rename(columns={"number": "body_type"}),
        pd.DataFrame({"id": ids.to_numpy()}).join(people),
    ]


def _shares(clusters: np.ndarray) -> pd.DataFrame:
    counts = np.bincount(clusters)
    return pd.DataFrame(
        {"number": 1 + np.arange(len(counts)), "people": counts, "share_pct": 100 * counts / sum(counts)}
    )


def _figure(scores: pd.Series) -> str | None:
    """Rasband's name for the balance of upper body and hips, by our own thresholds. None without those measures."""
    upper = scores.reindex(["biacromial_cm", "chest_cm"]).mean()
    if np.isnan(balance := upper - scores.get("hip_cm", np.nan)):
        return None
    girth = scores.filter(regex="^(chest|waist|hip)").mean()
    size = "large " if girth > _NOTABLE_SD else "small " if girth < -_NOTABLE_SD else ""
    shape = (
        "inverted triangular" if balance > _NOTABLE_SD else "triangular" if balance < -_NOTABLE_SD else "rectangular"
    )
    return (size + shape).capitalize()


def _traits(scores: pd.Series) -> str:
    """The measures that differ most from those usual for the stature."""
    words = [
        f"{degree}{'large' if score > 0 else 'small'} {describe(str(name)).label.lower()}"
        for name, score in scores.sort_values(key=abs, ascending=False).head(_MOST_TRAITS).items()
        if (degree := next((word for least, word in _DEGREES if abs(score) >= least), None)) is not None
    ]
    return "; ".join(words).capitalize() or "Near the average"
