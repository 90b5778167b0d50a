"""Wall times of every feature through the Python API and the command line, at a usual size and at ten times that.

Usage: python -m tests.benchmarks.features [ROW...]

The API is timed after a first call in the same process, and the command as a whole process. All input is synthetic.
"""

import contextlib
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import bodyscan_gui as bodyscan
from tests.benchmarks import inputs
from tests.benchmarks.inputs import PATIENT, fresh

TYPED = f"--sex female --age 41 --height {PATIENT.height_cm} --weight {PATIENT.weight_kg}"


def pictures(suffix):
    def call():
        bodyscan.save_result(bodyscan.analyze_pictures(PATIENT, front=f"front{suffix}", side=f"side{suffix}"), fresh())

    return call, f"analyze --front front{suffix} --side side{suffix} {TYPED} --out {fresh()}"


def masks(times):
    return inputs.masks(times), *pictures(".png")


def photos(times):
    return inputs.photos(times), *pictures(".jpg")


def video(times):
    def call():
        bodyscan.save_result(bodyscan.analyze_pictures(PATIENT, video="turn.mp4"), fresh())

    return inputs.video(times), call, f"analyze --video turn.mp4 {TYPED} --out {fresh()}"


def dxa(times):
    def call():
        bodyscan.save_result(bodyscan.analyze_pictures(inputs.DXA_PATIENT, dxa="dxa"), fresh())

    return inputs.dxa(times), call, f"analyze --dxa dxa --out {fresh()}"


def scan(times):
    def call():
        bodyscan.save_result(bodyscan.analyze_scan(PATIENT, "body.ply"), fresh())

    return inputs.body_scan(times), call, f"analyze --scan body.ply {TYPED} --out {fresh()}"


def _batch(size, flags="", **options):
    """Each run has a folder of its own, or it would find the last one's rows already fitted."""
    command = f"batch manifest.csv --out {fresh('/results.csv')} {flags}"
    return size, lambda: bodyscan.run_batch("manifest.csv", fresh("/results.csv"), **options), command


def batch(times):
    return _batch(inputs.manifest(times))


def batch_of_scans(times):
    return _batch(inputs.manifest_of_scans(times))


def batch_of_dxa(times):
    """With SMPL's layout, and meshes."""
    options = {"body_models": ["smpl.npz"], "meshes": fresh(), "overwrite": True}
    return _batch(inputs.manifest_of_dxa(times), f"--body-model smpl.npz --meshes {fresh()}", **options)


def second_opinion(times):
    return _batch(inputs.manifest(times, 10), f"--second-opinion {inputs.network()}", second_opinion=inputs.network())


def score(times):
    def call():
        bodyscan.score_picture_bmi(inputs.network(), "manifest.csv", fresh(".csv"))

    return inputs.manifest(times, 20), call, f"picture-bmi score {inputs.network()} manifest.csv --out {fresh('.csv')}"


def predict(times):
    command = f"predict tape.csv --out {fresh('.csv')}"
    return inputs.tape(times), lambda: bodyscan.predict_table("tape.csv", fresh(".csv")), command


def calibrate(times):
    command = f"calibrate results.csv own.csv --out {fresh()}"
    return inputs.tables(times), lambda: bodyscan.calibrate_files("results.csv", "own.csv", fresh()), command


def train(times, method="linear"):
    def call():
        bodyscan.train_model("results.csv", "reference.csv", fresh(".npz"), method=method)

    return inputs.tables(times), call, f"train results.csv reference.csv --method {method} --out {fresh('.npz')}"


def train_network(times):
    return train(times, "network")


def validate(times):
    """Four measures, with tape and a second table of results, so that every method is compared."""

    def call():
        bodyscan.validate("results.csv", "taped.csv", fresh(), compare=["results.csv"])

    return inputs.tables(times), call, f"validate results.csv taped.csv --compare results.csv --out {fresh()}"


def register(times):
    command = f"register scans{times} --template male --out {fresh()}"
    return inputs.scans(times), lambda: bodyscan.register_scans(f"scans{times}", "male", fresh()), command


def export(times):
    folder, size = inputs.records(times)
    command = f"export --data-dir {folder} --out {fresh('.csv')}"
    return size, lambda: bodyscan.export_visits(bodyscan.Records(folder), fresh(".csv")), command


def backup(times):
    folder, size = inputs.records(times)
    passphrase = "four words for a benchmark"
    Path("passphrase").write_text(passphrase)
    command = f"backup --data-dir {folder} --passphrase-file passphrase --out {fresh()}"
    return size, lambda: bodyscan.Records(folder).backups.write(fresh(), passphrase), command


def simulate(times):
    """With a library of the clinic's own."""
    visit = inputs.saved_visit()

    def call():
        bodyscan.save_simulation(bodyscan.simulate(visit, 11), fresh(), library=bodyscan.read_library("survey.csv"))

    return inputs.survey(times), call, f"simulate {visit} --plan 11 --library survey.csv --out {fresh()}"


def body_type(times):
    visit = inputs.saved_visit()

    def call():
        bodyscan.save_body_type(bodyscan.classify_body(visit, bodyscan.read_library("survey.csv")), fresh())

    return inputs.survey(times), call, f"body-type {visit} --library survey.csv --out {fresh()}"


def body_types_of_a_table(times):
    command = f"body-type survey.csv --out {fresh()}"
    return inputs.survey(times), lambda: bodyscan.classify_cohort("survey.csv", fresh()), command


def explore(times):
    def call():
        heads = bodyscan.open_space("space.npz")
        bodyscan.write_mesh(heads.mesh(heads.with_measures({"head_length_cm": 20})), fresh(".ply"))

    return inputs.head_space(times), call, f"explore space.npz --set head_length_cm=20 --out {fresh('.ply')}"


FEATURES = (
    *(masks, photos, video, dxa, scan, batch, batch_of_scans, batch_of_dxa, predict, calibrate, train, train_network),
    *(validate, register, export, backup, simulate, body_type, body_types_of_a_table, explore, second_opinion, score),
)


def seconds(work, *arguments):
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def run(command):
    subprocess.run([sys.executable, "-m", "bodyscan_gui", *command.split()], check=True, stdout=subprocess.DEVNULL)


def measure(feature, times):
    size, call, command = feature(times)
    if times == 1:
        call()
    return size, seconds(call), seconds(run, command)


def main(names):
    warnings.simplefilter("ignore", bodyscan.InputWarning)
    features = inputs.chosen(FEATURES, names)
    print(f"| Row | Sizes | Python, s | Command, s |\n| --help | | | {seconds(run, '--help'):.2f} |")
    for feature in features:
        inputs.print_row(feature, *zip(measure(feature, 1), measure(feature, 10), strict=True))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        main(sys.argv[1:])
