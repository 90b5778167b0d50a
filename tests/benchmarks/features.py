"""Every feature through the Python API and the command line, at a usual size and at ten times that.

Usage: python -m tests.benchmarks.features [FEATURE...]

The API is timed on its second call in a process, and the command as a whole process. All input is synthetic.
"""

import contextlib
import itertools
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from functools import cache
from pathlib import Path

import pandas as pd
from PIL import Image

import bodyscan_gui as bodyscan

PATIENT, VIEWS = bodyscan.demo_visit()
TYPED = f"--sex female --age 41 --height {PATIENT.height_cm} --weight {PATIENT.weight_kg}"
_numbers = itertools.count()


def fresh(suffix=""):
    return f"out{next(_numbers)}{suffix}"


def pictures(megapixels, suffix, of_view):
    for view in VIEWS:
        zoom = (megapixels * 1e6 / view.mask.size) ** 0.5
        image = Image.fromarray(of_view(view))
        image.resize((round(zoom * image.width), round(zoom * image.height))).save(view.kind + suffix)

    def call():
        bodyscan.save_result(bodyscan.analyze_pictures(PATIENT, front=f"front{suffix}", side=f"side{suffix}"), fresh())

    return call, f"analyze --front front{suffix} --side side{suffix} {TYPED} --out {fresh()}"


def masks(times):
    return f"{times} MP each", *pictures(times, ".png", lambda view: view.mask)


def photos(times):
    return f"{5 * times} MP each", *pictures(5 * times, ".jpg", lambda view: view.photo)


def predict(times):
    row = {"sex": "male", "height_cm": 178, "weight_kg": 84, "age_y": 45, "waist_iliac_cm": 96}
    pd.DataFrame([{"id": number, **row} for number in range(500 * times)]).to_csv("tape.csv", index=False)
    command = f"predict tape.csv --out {fresh('.csv')}"
    return f"{500 * times} rows", lambda: bodyscan.predict_table("tape.csv", fresh(".csv")), command


@cache
def study():
    bodyscan.write_demo_cohort("study")
    bodyscan.run_batch("study/people.csv", "study/results.csv", pattern="study/masks/{id}_{view}.png")
    return [pd.read_csv(f"study/{name}.csv") for name in ("results", "reference")]


def tables(times):
    """The demo cohort, with each copy of it taken for other people."""
    for name, table in zip(("results", "reference"), study(), strict=True):
        keys = table.columns.intersection(["id", "subject"])
        copies = [table.assign(**{key: table[key] + f"-{copy}" for key in keys}) for copy in range(2 * times)]
        pd.concat(copies).to_csv(f"{name}.csv", index=False)
    return f"{100 * times} people"


def calibrate(times):
    size = tables(times)
    pd.read_csv("reference.csv")[["id", "alm_kg"]].set_axis(["id", "own"], axis=1).to_csv("own.csv", index=False)
    command = f"calibrate results.csv own.csv --out {fresh()}"
    return size, lambda: bodyscan.calibrate_files("results.csv", "own.csv", fresh()), command


def train(times):
    command = f"train results.csv reference.csv --out {fresh('.npz')}"
    return tables(times), lambda: bodyscan.train_model("results.csv", "reference.csv", fresh(".npz")), command


def validate(times):
    command = f"validate results.csv reference.csv --out {fresh()}"
    return tables(times), lambda: bodyscan.validate("results.csv", "reference.csv", fresh()), command


def export(times):
    folder, result = fresh(), bodyscan.analyze(replace(PATIENT, tape_cm={"waist_iliac_cm": 86}), [])
    records = bodyscan.Records(folder, staff="Demo nurse")
    for number in range(100 * times):
        records.visits.add(replace(result, patient=replace(result.patient, patient_id=str(number))))
    command = f"export --data-dir {folder} --out {fresh('.csv')}"
    return f"{100 * times} visits", lambda: bodyscan.export_visits(records, fresh(".csv")), command


def saved_visit():
    folder = fresh()
    bodyscan.save_result(bodyscan.analyze(PATIENT, VIEWS), folder)
    return f"{folder}/result.json"


def simulate(_):
    visit = saved_visit()
    command = f"simulate {visit} --plan 11 --out {fresh()}"
    return "one plan", lambda: bodyscan.save_simulation(bodyscan.simulate(visit, 11), fresh()), command


def body_type(_):
    visit = saved_visit()
    command = f"body-type {visit} --out {fresh()}"
    return "one body", lambda: bodyscan.save_body_type(bodyscan.classify_body(visit), fresh()), command


def explore(_):
    def call():
        heads = bodyscan.open_space("head")
        bodyscan.write_mesh(heads.mesh(heads.with_measures({"head_length_cm": 20})), fresh(".ply"))

    return "one head", call, f"explore head --set head_length_cm=20 --out {fresh('.ply')}"


WITH_A_SIZE = (masks, photos, predict, calibrate, train, validate, export)


def seconds(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def run(command):
    subprocess.run([sys.executable, "-m", "bodyscan_gui", *command.split()], check=True, stdout=subprocess.DEVNULL)


def main(wanted):
    print(f"| --help | | | {seconds(lambda: run('--help')):.2f} |")
    for feature in (*WITH_A_SIZE, simulate, body_type, explore):
        if wanted and feature.__name__ not in wanted:
            continue
        for times in (1, 10) if feature in WITH_A_SIZE else (1,):
            size, call, command = feature(times)
            if times == 1:
                call()
            figures = seconds(call), seconds(lambda command=command: run(command))
            print("| {} | {} | {:.2f} | {:.2f} |".format(feature.__name__, size, *figures), flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(Path(scratch)):
        main(sys.argv[1:])
