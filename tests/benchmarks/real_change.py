"""From photos: how often an unchanged person is told of a real change, and how often a real loss of waist is found.

    python -m tests.benchmarks.real_change BODYM OUT

BODYM holds the three manifests. `calibrate` gives the precisions that `core.quantities` should hold, and the others are
scored with the ones that it does hold. Fits that are already in OUT are reused.
"""

import itertools
import math
import pickle
import sys
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from bodyscan_gui.core.patient import Patient
from bodyscan_gui.core.quantities import QUANTITIES, Z_90
from bodyscan_gui.followup.girths import WEIGHT_SD_SHARE, Z_95, compare_girth, retest_sds
from bodyscan_gui.followup.joint_fit import fit_together
from bodyscan_gui.followup.set_up import mismatches, tilt_gap_deg
from bodyscan_gui.followup.summary import Summary
from bodyscan_gui.pipeline.analysis import analyze
from bodyscan_gui.pipeline.loading import analyze_pictures
from tests.benchmarks.losses import LOSSES, WAIST, after_loss

GIRTHS = [name for name, each in QUANTITIES.items() if each.retest]
FALSE_SHARE = 0.05
WRONG_WEIGHT = "weight typed 7 % low"


class Take(NamedTuple):
    summary: Summary
    pictures: frozenset
    altered: dict
    """The same pictures analysed again after each kind of loss, and with a wrong weight."""


def takes_by_person(manifest, out, most=None, altered=0):
    """Each person's first `most` takes, of which the first `altered` are also altered."""
    if out.exists():
        return pickle.loads(out.read_bytes())
    people, rng = [], np.random.default_rng(0)
    for _, rows in pd.read_csv(manifest).groupby(["subject", "height_cm", "weight_kg"]):
        takes = []
        for row in rows[:most].itertuples() if len(rows) > 1 else ():
            paths = {kind: manifest.parent / getattr(row, kind) for kind in ("front", "side")}
            result = analyze_pictures(Patient(row.sex, row.height_cm, row.weight_kg), **paths, weight_check=False)
            if result.values:
                others = alterations(result, rng) if len(takes) < altered else {}
                takes.append((Summary.of(result), frozenset(view.fingerprint for view in result.views), others))
        people += [takes] * (len(takes) > 1)
    out.write_bytes(pickle.dumps(people))
    return people


def alterations(result, rng):
    visits = {kind: after_loss(result, kind, rng) for kind in LOSSES}
    visits[WRONG_WEIGHT] = replace(result.patient, weight_kg=0.93 * result.patient.weight_kg), result.views
    return {kind: Summary.of(analyze(*visit, weight_check=False)) for kind, visit in visits.items()}


def weighted(groups):
    """Every member of each group, and weights that give each group the same say."""
    groups = [group for group in groups if group]
    return list(itertools.chain(*groups)), np.array([1 / len(group) / len(groups) for group in groups for _ in group])


def retests(people, apart=False):
    """With `apart`, only pairs that share no picture: a fifth of the laboratory's share their side view."""
    return weighted(
        [(a.summary, b.summary) for a, b in itertools.combinations(takes, 2) if not (apart and a.pictures & b.pictures)]
        for takes in people
    )


def altered_pairs(people, kind):
    """Each take, and then another take after the alteration."""
    return weighted(
        [(a.summary, b.altered[kind]) for a, b in itertools.permutations(takes, 2) if b.altered] for takes in people
    )


def findings(pairs, names=GIRTHS):
    """(pairs, names) of the signed and the fitted difference, the least significant change, and whether it is real."""
    found = np.full((4, len(pairs), len(names)), np.nan)
    for row, (before, after) in enumerate(pairs):
        for column, name in enumerate(names if before.values and after.values else ()):
            least, is_shown, fitted, _ = compare_girth(name, before, after)
            found[:, row, column] = after.values[name].value - before.values[name].value, fitted, least, is_shown
    signed, fitted, least, is_shown = found
    return signed, fitted, least, (np.abs(signed) > least) & (is_shown == 1)


def quantile(values, share, weights):
    return np.quantile(values, share, axis=0, weights=weights, method="inverted_cdf")


def precisions(people):
    """At which `FALSE_SHARE` of the matching pairs that share no picture pass each of the two tests."""
    pairs, weights = retests(people, apart=True)
    matching = [not mismatches(*pair) for pair in pairs]
    sizes = []
    for before, after in itertools.compress(pairs, matching):
        together = fit_together(before.evidence, after.evidence)
        changes = np.array([[each.cm for each in together.girths[name][:2]] for name in GIRTHS])
        tilt_deg = tilt_gap_deg(before.evidence, after.evidence)
        sizes.append(np.abs(changes) / [retest_sds(name, together, tilt_deg) for name in GIRTHS])
    equal, unweighed = np.transpose(sizes, (2, 0, 1))
    needed = (
        quantile(equal, 1 - FALSE_SHARE, weights[matching]),
        quantile(unweighed, 1 - 2 * FALSE_SHARE, weights[matching]),
    )
    held = np.array([QUANTITIES[name].retest for name in GIRTHS])
    return dict(zip(GIRTHS, (held * np.transpose(needed) / [Z_95, Z_90]).round(2).tolist(), strict=True))


def weighed_again(visit, rng):
    """The joint fit takes the typed weight only from here, so the pictures need no new fit."""
    weight_kg = visit.patient.weight_kg * rng.normal(1, math.sqrt(2) * WEIGHT_SD_SHARE)
    return replace(visit, patient=replace(visit.patient, weight_kg=weight_kg))


def score(title, people):
    pairs, weights = retests(people)
    causes = [mismatches(*pair) for pair in pairs]
    matching = np.array([not each for each in causes])
    print(f"\n{title}: {len(people)} people, {len(pairs)} pairs, {weights @ matching:.1%} seen to match")
    print(" ", {str(cause): f"{weights @ [cause in each for each in causes]:.1%}" for cause in set().union(*causes)})
    signed, fitted, least, is_real = findings(pairs)
    rng = np.random.default_rng(1)
    others = {
        "no shared picture": retests(people, apart=True),
        "weight of another day": ([(a, weighed_again(b, rng)) for a, b in pairs], weights),
        WRONG_WEIGHT: altered_pairs(people, WRONG_WEIGHT),
    }
    table = {
        "SD signed": np.sqrt(weights @ signed**2 / 2),
        "SD together": np.sqrt(weights @ fitted**2 / 2),
        "LSC matching": quantile(least[matching], 0.5, weights[matching]),
        "LSC other": quantile(least[~matching], 0.5, weights[~matching]),
        "false %": 100 * weights @ is_real,
        "if matching": 100 * np.average(is_real[matching], axis=0, weights=weights[matching]),
    } | {name: 100 * theirs @ findings(own)[-1] for name, (own, theirs) in others.items()}
    table = pd.DataFrame(table, GIRTHS)
    print(pd.concat([table, table.mean().to_frame("mean").T]).round(2).to_string())
    print(f"  Pairs with any false call: {weights @ is_real.any(axis=1):.1%}")
    same = [(take.summary, take.altered[WRONG_WEIGHT]) for takes in people for take in takes if take.altered]
    print(f"  The same masks with the {WRONG_WEIGHT}: {findings(same)[-1].sum()} real of {len(same) * len(GIRTHS)}")
    for kind in LOSSES:
        pairs, weights = altered_pairs(people, kind)
        difference, _, least, is_real = (each[:, 0] for each in findings(pairs, [WAIST]))
        print(f"  Loss at the {kind}: found {weights @ (is_real & (difference < 0)):.1%},", end=" ")
        print(f"follows weight {weights @ (~is_real & (-difference > least)):.1%},", end=" ")
        print(f"median reading {quantile(np.nan_to_num(difference), 0.5, weights):.2f} cm")


def main(bodym, out):
    out.mkdir(parents=True, exist_ok=True)
    for name, options in (("calibrate", {"most": 4}), ("check", {"altered": 2}), ("wild", {"altered": 1})):
        people = takes_by_person(bodym / f"{name}.csv", out / f"{name}.pickle", **options)
        people = [list(itertools.starmap(Take, takes)) for takes in people]
        if name == "calibrate":
            print(f"Precisions from {len(people)} people:", precisions(people))
        else:
            score(name, people)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
