"""Synthetic input for the speed table, written into the current folder. `times` is 1 for the usual size, or 10."""

import itertools
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import trimesh
from PIL import Image

import bodyscan_gui as bodyscan
from bodyscan_gui.simulation.population import ELEVEN, Peers, sample_of
from tests.dicom_files import write_dicom
from tests.known_bodies import KnownBody
from tests.simulated_scans import USUAL_POSE, scan_of
from tests.turn_clips import turning_masks, write_clip

PATIENT, VIEWS = bodyscan.demo_visit()
DXA_PATIENT = bodyscan.Patient("male", 177, 78, 53)
"""As the DICOM header has him."""
_numbers = itertools.count()


def fresh(suffix=""):
    return f"out{next(_numbers)}{suffix}"


def chosen(features, names):
    """The features with these names, or else all."""
    known = {each.__name__: each for each in features}
    if unknown := set(names) - set(known):
        raise SystemExit(f"There is no row {min(unknown)}. The rows are: {' '.join(known)}")
    return [known[name] for name in names or known]


def print_row(feature, sizes, *columns):
    """Each size is a number and a unit, and each column has a figure for each size."""
    size = f"{int(sizes[0].split()[0]):,}, {int(sizes[1].split()[0]):,} {sizes[1].partition(' ')[2]}"
    figures = (", ".join(f"{each:.{0 if each >= 10 else 1 if each >= 1 else 2}f}" for each in own) for own in columns)
    print("|", " | ".join([feature.__name__, size, *figures]), "|", flush=True)


def _pictures(megapixels, suffix, of_view):
    for view in VIEWS:
        zoom = (megapixels * 1e6 / view.mask.size) ** 0.5
        image = Image.fromarray(of_view(view))
        image.resize((round(zoom * image.width), round(zoom * image.height))).save(view.kind + suffix)
    return f"{megapixels} megapixels"


def masks(times):
    """front.png and side.png"""
    return _pictures(times, ".png", lambda view: view.mask)


def photos(times):
    """front.jpg and side.jpg"""
    return _pictures(5 * times, ".jpg", lambda view: view.photo)


def video(times):
    """One turn of masks in 12 seconds, or ten in two minutes."""
    masks = list(turning_masks(KnownBody.drawn(PATIENT), np.arange(360), (720, 1280)))
    write_clip("turn.mp4", masks * times, rate=30)
    return f"{12 * times} s of masks"


def dxa(times):
    """The folder dxa: one study's export, of a tissue and a bone image or of ten such pairs."""
    scan = scan_of(KnownBody.drawn(DXA_PATIENT, seed=3), pose=USUAL_POSE)
    Path("dxa").mkdir(exist_ok=True)
    for number, pixels in enumerate([scan.tissue, scan.bone] * times):
        write_dicom(Path("dxa", f"{number}.dcm"), pixels)
    return f"{2 * times} images"


def tape(times):
    """tape.csv"""
    row = {"sex": "male", "height_cm": 178, "weight_kg": 84, "age_y": 45, "waist_iliac_cm": 96}
    pd.DataFrame([{"id": number, **row} for number in range(500 * times)]).to_csv("tape.csv", index=False)
    return f"{500 * times} rows"


@cache
def _study():
    bodyscan.write_demo_cohort("study")
    bodyscan.run_batch("study/people.csv", "study/results.csv", pattern="study/masks/{id}_{view}.png")
    return {name: pd.read_csv(f"study/{name}.csv") for name in ("people", "results", "reference")}


def _copies(table, count):
    """Each copy is taken for other people."""
    keys = table.columns.intersection(["id", "subject"])
    return pd.concat([table.assign(**{key: table[key] + f"-{copy}" for key in keys}) for copy in range(count)])


def manifest(times, usual=50):
    """manifest.csv, which uses each of the demo cohort's masks several times."""
    people = _study()["people"]
    people = people.assign(**{view: "study/masks/" + people.id + f"_{view}.png" for view in ("front", "side")})
    _copies(people, times).head(usual * times).to_csv("manifest.csv", index=False)
    return f"{usual * times} pairs"


def _one_mans_manifest(count, **cells):
    details = {"sex": "male", "age_y": 53, "height_cm": 177, "weight_kg": 78, "subject": "one"}
    rows = [{"id": number, **details, **cells} for number in range(count)]
    pd.DataFrame(rows).to_csv("manifest.csv", index=False)


def manifest_of_scans(times):
    _one_mans_manifest(times, scan=bodyscan.write_example_scans(fresh(), "male", 1)[0])
    return f"{times} scans"


def manifest_of_dxa(times):
    """With smpl.npz, a body model from the stand-in for SMPL."""
    if not Path("smpl.npz").exists():
        bodyscan.write_smpl_stand_in("stand-in.npz", "male")
        bodyscan.convert_smpl("stand-in.npz", "male", "smpl.npz")
        Image.fromarray(scan_of(KnownBody.drawn(DXA_PATIENT), pose=USUAL_POSE).tissue).save("dxa.png")
    _one_mans_manifest(10 * times, dxa="dxa.png")
    return f"{10 * times} images"


@cache
def network():
    """The file of a whole DenseNet-201 with random weights, for crops 128 pixels high."""
    from bodyscan_gui.research.picture_bmi.framing import Crop, Framing
    from bodyscan_gui.research.picture_bmi.model import Training
    from bodyscan_gui.research.picture_bmi.network import BmiNetwork

    training = Training("head", "random", 0, {}, [], 0, 0, 1.2, 0)
    bodyscan.PictureBmi("random", BmiNetwork(), Framing(Crop.FULL, 128, True), training).save("random.safetensors")
    return "random.safetensors"


def tables(times):
    """results.csv; reference.csv, and taped.csv with a waist and hip too; and own.csv with one new measure."""
    results, reference = (_copies(_study()[name], 2 * times).set_index("id") for name in ("results", "reference"))
    results.to_csv("results.csv")
    reference.to_csv("reference.csv")
    reference.join(results[["waist_who_cm", "hip_cm"]].add_prefix("tape_") + 1).to_csv("taped.csv")
    reference["alm_kg"].rename("own").to_csv("own.csv")
    return f"{100 * times} people"


def survey(times):
    """survey.csv: women's measures, for body types of their own or as a library."""
    rng, count = np.random.default_rng(0), 3000 * times
    traits = pd.DataFrame(sample_of(Peers(PATIENT.sex)).traits)[list(ELEVEN)]
    usual = traits[(abs(traits / traits.median() - 1) < 0.3).all(axis=1)]
    table = usual.sample(count, replace=True, random_state=0) * rng.normal(1, 0.01, (count, len(ELEVEN)))
    table.round(1).assign(sex=PATIENT.sex, age_y=rng.integers(18, 80, count)).to_csv("survey.csv", index=False)
    return f"{count} people"


def scans(times):
    """The folder scans1 or scans10."""
    bodyscan.write_example_scans(f"scans{times}", "male", 3 * times)
    return f"{3 * times} bodies"


def head_space(times):
    """space.npz: the built-in heads, with every vertex and face repeated."""
    head = bodyscan.open_space("head")
    arrays = {name: np.concatenate([getattr(head, name)] * times) for name in ("mean_m", "directions_m")}
    faces = np.concatenate([head.faces + copy * len(head.mean_m) for copy in range(times)])
    bodyscan.save_space(replace(head, faces=faces, **arrays), "space.npz")
    return f"{np.round(times * len(head.mean_m), -2)} vertices"


def body_scan(times):
    """body.ply, of a woman. The larger has each triangle cut in sixteen."""
    mesh = trimesh.load(*bodyscan.write_example_scans(fresh(), "female", count=1), process=False)
    for _ in range(2 * (times > 1)):
        mesh = mesh.subdivide()
    mesh.export("body.ply")
    return f"{np.round(len(mesh.faces), -3)} triangles"


@cache
def records(times):
    """A data folder with tape-only visits, and its size."""
    folder, result = fresh(), bodyscan.analyze(replace(PATIENT, tape_cm={"waist_iliac_cm": 86}), [])
    store = bodyscan.Records(folder, staff="Demo nurse")
    for number in range(100 * times):
        store.visits.add(replace(result, patient=replace(result.patient, patient_id=str(number))))
    return folder, f"{100 * times} visits"


@cache
def saved_visit():
    folder = fresh()
    bodyscan.save_result(bodyscan.analyze(PATIENT, VIEWS), folder)
    return f"{folder}/result.json"
