"""The whole chain of Tian et al. (2020) on real men's scans, split by person. Girth errors are in mm.

Usage: python -m tests.benchmarks.own_space spring.npz OUT

The truth of a girth is a taut level tape on the raw scan, at the height at which the fit lays its own. The scans have
no DXA, so what is learned is the built-in predictor's percent fat for the girths of each scan, at age 40.
"""

import contextlib
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import trimesh
from PIL import Image

import bodyscan_gui as bodyscan
from tests.benchmarks import draping

GIRTHS = ("waist_who_cm", "waist_iliac_cm", "hip_cm", "mid_thigh_cm", "calf_cm")
TEST_PEOPLE = 33
SPACE = "space/body-model.npz"


def timed(title, work, *arguments, **options):
    start = time.process_time()
    found = work(*arguments, **options)
    print(f"{title}: {time.process_time() - start:.1f} s of CPU", flush=True)
    return found


def write_study(file):
    """Returns the test people's bodies and details, and the training people's IDs."""
    stored, rows, tested = dict(np.load(file)), [], {}
    men = np.random.default_rng(0).permutation(np.flatnonzero(stored["sex"] == "male"))
    for folder in ("scans", "photos"):
        Path(folder).mkdir(exist_ok=True)
    for at, index in enumerate(men):
        name, body = f"m{index}", draping.Sliced(stored["vertices_tenth_mm"][index] / 1e4, stored["faces"])
        trimesh.Trimesh(body.vertices, body.faces, process=False).export(f"scans/{name}.ply")
        for view, mask in zip(("front", "side"), draping.outlines(body, [], np.random.default_rng(index)), strict=True):
            Image.fromarray(mask).save(f"photos/{name}_{view}.png")
        patient = bodyscan.Patient("male", round(100 * body.stature, 1), float(stored["weight_kg"][index]), 40)
        rows.append({"id": name} | {key: getattr(patient, key) for key in ("sex", "age_y", "height_cm", "weight_kg")})
        if at < TEST_PEOPLE:
            tested[name] = body, patient
    pd.DataFrame(rows).to_csv("people.csv", index=False)
    return tested, [row["id"] for row in rows if row["id"] not in tested]


def girth_errors(tested):
    own = bodyscan.ChosenModel.load(SPACE)
    poor = replace(own, directions_m=own.directions_m[..., :10].copy())
    for title, model in (("built in", None), ("own space", own), ("its first ten", poor)):
        for views in (("front", "side"), ("front",)):
            for name, (body, patient) in tested.items():
                files = {view: f"photos/{name}_{view}.png" for view in views}
                result = bodyscan.analyze_pictures(patient, **files, body_model=model, weight_check=False)
                for girth in GIRTHS:
                    share, estimate = result.body.tapes_m[girth][:, 1].mean() / body.stature, result.values[girth]
                    is_leg = girth.startswith(("mid_thigh", "calf"))
                    rings = [body.leg(share, side) for side in (-1, 1)] if is_leg else [body.trunk(share)]
                    true_cm = 100 * draping.girth_m(np.array(rings)).mean()
                    error, covered = 10 * (estimate.value - true_cm), estimate.low <= true_cm <= estimate.high
                    doubted = result.status != "ok"
                    yield " and ".join(views), title, girth, error, abs(error), 100 * covered, 100 * doubted


def main(file):
    tested, training = write_study(file)
    once = {"jobs": 1, "overwrite": True}
    scans = [f"scans/{name}.ply" for name in training]
    built = timed(f"register {len(scans)} scans", bodyscan.register_scans, scans, "male", "space", **once)
    print(pd.DataFrame(built.rows)["status"].value_counts().to_dict(), built.space.component_count, "components")
    timed("register them again", bodyscan.register_scans, scans, "male", "space", **once)
    for name, pattern in (("scans", "scans/{id}.ply"), ("photos", "photos/{id}_{view}.png")):
        options = {"pattern": pattern, "body_models": [SPACE], "weight_check": False, **once}
        print(timed(f"batch of {name}", bodyscan.run_batch, "people.csv", f"{name}.csv", **options))
    reference = pd.read_csv("scans.csv", index_col="id")["fat_pct"].round(2).rename("standin_fat_pct")
    reference.to_csv("reference.csv")
    reference[training].to_csv("training.csv")
    timed("train", bodyscan.train_model, "scans.csv", "training.csv", "model.npz", overwrite=True)
    options = {"model": "model.npz", "compare": ["scans.csv"], "ablations": False, "overwrite": True}
    table = timed("validate", bodyscan.validate, "photos.csv", "reference.csv", "check", **options)
    print(table.query("analysis != 'subgroup'")[["method", "people", "rmse", "r2", "bias", "coverage_pct"]].round(2))
    columns = ["views", "model", "girth", "bias", "mae", "coverage_pct", "review_pct"]
    print(pd.DataFrame(girth_errors(tested), columns=columns).groupby(columns[:3], sort=False).mean().round(1))


if __name__ == "__main__":
    source, out = (Path(each).absolute() for each in sys.argv[1:])
    out.mkdir(parents=True, exist_ok=True)
    with contextlib.chdir(out):
        main(source)
