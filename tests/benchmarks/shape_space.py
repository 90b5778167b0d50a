"""Holds sampled bodies against the survey tables, and the tape against two scans with published measures.

Usage: python -m tests.benchmarks.shape_space DATA, where DATA holds tables/ and scans/. It needs the `recipes` extra.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
import trimesh
import yaml

from bodyscan_gui.body.model import load_body_model
from bodyscan_gui.body.section import lay_tape
from bodyscan_gui.body.typical import likely_shape
from bodyscan_gui.core.patient import Patient, Sex
from resources.recipes.body.people import ANSUR_MEASURES, NHANES_MEASURES, read_ansur, read_nhanes

PEOPLE = 1500


def compare(title, sex, rows, columns):
    """Each body is drawn from a row's age, height and weight alone."""
    model, rng = load_body_model(sex), np.random.default_rng(0)
    rows = rows.query("age_y >= 18").sample(PEOPLE, random_state=1)
    drawn = []
    for row in rows.itertuples():
        points = model.points(likely_shape(model, Patient(sex, row.height_cm, row.weight_kg, row.age_y), rng))
        drawn.append({name: model.measurer.read(points, name).value for name in columns})
    real = rows[list(columns.values())].set_axis(list(columns), axis=1).reset_index(drop=True)
    ours = pd.DataFrame(drawn).where(real.notna())
    print(f"{title}, {sex}")
    summary = {"mean": real.mean(), "ours": ours.mean(), "sd": real.std(), "our sd": ours.std()}
    print(pd.DataFrame(summary).round(1).to_string())
    gaps = (ours.corr() - real.corr()).abs().to_numpy()[np.triu_indices(len(columns), 1)]
    print(f"correlations differ by {np.nanmean(gaps):.3f} on average, {np.nanmax(gaps):.3f} at most\n")


def scan_girths(scans, sex):
    """The scans' own files give each girth's height."""
    mesh = trimesh.load(scans / f"mean_{sex}.obj", process=False)
    mesh.merge_vertices(merge_tex=True, merge_norm=True)
    given = yaml.safe_load((scans / f"mean_{sex}.yaml").read_text())["body"]
    nape_cm = given["height"] - given["head_l"]
    waist_cm = nape_cm - given["waist_line"]
    levels = {"bust": nape_cm - given["vert_bust_line"], "waist": waist_cm, "hips": waist_cm - given["hips_line"]}
    vertices, edges = np.array(mesh.vertices), np.array(mesh.edges_unique)
    for name, level_cm in levels.items():
        level_m = vertices[:, 1].min() + level_cm / 100
        loops = mesh.section([0, 1, 0], [0, level_m, 0]).discrete
        trunk = min(loops, key=lambda loop: abs(loop[:, 0].mean()))
        own = edges[np.abs(vertices[edges, 0]).min(axis=1) <= np.abs(trunk[:, 0]).max()]
        girth_cm = 100 * lay_tape(vertices, own, np.array([0, level_m, 0])).length
        print(f"{sex} scan, {name}: ours {girth_cm:.1f} cm, published {given[name]:.1f}")


def main(data):
    for sex in Sex:
        nhanes = read_nhanes(data / "tables", sex)
        measured = nhanes.assign(**{name: nhanes[name].where(nhanes[f"{name}_sd"] == 0) for name in NHANES_MEASURES})
        compare("NHANES", sex, measured, {name: name for name in NHANES_MEASURES})
        ours = {name: column for name, (column, _) in ANSUR_MEASURES.items() if name.endswith("_cm")}
        compare("ANSUR II", sex, read_ansur(data / "tables", sex, nhanes), ours)
        scan_girths(data / "scans", sex)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
