"""Wall times of every feature through the real window, at a usual size and at ten times that, with its longest stall.

    xvfb-run -a -s "-screen 0 1920x1080x24" python -m tests.benchmarks.window_features [ROW...]

The rows are those of `features`; `window` times photos, and `window_turn` a video. One window does all, once its engine
has loaded, so the usual size includes what a feature loads on first use. The clock starts as the last dialog closes.
"""

import contextlib
import sys
import tempfile
import time
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QDialog, QLineEdit

from bodyscan_gui.ui.import_pane.dxa_dialog import DxaDialog
from bodyscan_gui.ui.widgets.form import FormDialog
from tests.benchmarks import inputs
from tests.benchmarks.inputs import PATIENT, fresh
from tests.benchmarks.window import Stalls
from tests.ui.nurse import dialog, open_signed_in, wait_until


def here(*names):
    return [Path(name).absolute() for name in names]


def to_report(nurse, *files):
    nurse.enter("female", age_y=41, height_cm=PATIENT.height_cm, weight_kg=PATIENT.weight_kg)
    nurse.wait()
    yield
    nurse.drop(*here(*files))
    nurse.go("report")
    wait_until(lambda: nurse.work.reporting.pdf)


def in_cohort(nurse, start, *files, opens=None, then=lambda window: None):
    window = nurse.window.open_cohort()
    if opens:
        window.open_results(*here(opens))
        wait_until(lambda: not window.desk.jobs.running)
    if files:
        nurse.answer(*here(*files))
    start(window)
    yield
    wait_until(lambda: not window.desk.jobs.running, 600)
    then(window)
    wait_until(lambda: not window.desk.jobs.running, 600)
    assert window.notice.property("tone") != "failed", window.notice.text
    window.close()


def masks(nurse, times):
    return inputs.masks(times), to_report(nurse, "front.png", "side.png")


def dxa(nurse, times):
    def steps():
        yield
        nurse.drop(*here("dxa"))
        dialog(DxaDialog).use.click()
        nurse.go("report")
        wait_until(lambda: nurse.work.reporting.pdf)

    return inputs.dxa(times), steps()


def scan(nurse, times):
    return inputs.body_scan(times), to_report(nurse, "body.ply")


def run_manifest(nurse, then=lambda window: None):
    Path(folder := fresh()).mkdir()
    Path("results.csv").unlink(missing_ok=True)  # The file dialog would select it, and ask before replacing it.
    return in_cohort(nurse, lambda each: each.run.click(), "manifest.csv", f"{folder}/out.csv", then=then)


def with_choice(nurse, setting, file, steps):
    nurse.work.settings.choose_file(setting, *here(file))
    yield from steps
    nurse.work.settings.choose_file(setting, None)


def more(window, title):
    next(each for each in window.more.menu().actions() if title in each.text()).trigger()


def fill(**paths):
    form = dialog(FormDialog)
    for name, path in paths.items():
        (getattr(form, name).path,) = here(path)
    return form


def batch(nurse, times):
    return inputs.manifest(times), run_manifest(nurse)


def batch_of_scans(nurse, times):
    return inputs.manifest_of_scans(times), run_manifest(nurse)


def batch_of_dxa(nurse, times):
    def write_meshes(window):
        nurse.answer(Path.cwd())
        more(window, "meshes")

    steps = with_choice(nurse, "male_body_model", "smpl.npz", run_manifest(nurse, write_meshes))
    return inputs.manifest_of_dxa(times), steps


def second_opinion(nurse, times):
    return inputs.manifest(times, 10), with_choice(nurse, "second_opinion", inputs.network(), run_manifest(nurse))


def score(nurse, times):
    def start(window):
        more(window, "BMI")
        fill(network=inputs.network(), manifest="manifest.csv").confirm.click()

    return inputs.manifest(times, 20), in_cohort(nurse, start)


def predict(nurse, times):
    return inputs.tape(times), in_cohort(nurse, lambda each: each.predict.click(), "tape.csv", fresh(".csv"))


def train(nurse, times, method=0):
    def start(window):
        window.train.menu().actions()[method].trigger()

    return inputs.tables(times), in_cohort(nurse, start, "reference.csv", fresh(".npz"), opens="results.csv")


def train_network(nurse, times):
    return train(nurse, times, 1)


def validate(nurse, times):
    def start(window):
        window.validate.click()
        fill(other="results.csv").confirm.click()

    return inputs.tables(times), in_cohort(nurse, start, "taped.csv", opens="results.csv")


def body_types_of_a_table(nurse, times):
    time.sleep(1)  # The results' folder is named by the second.
    return inputs.survey(times), in_cohort(nurse, lambda each: more(each, "body types"), "survey.csv")


def register(nurse, times):
    def start(window):
        more(window, "Register")
        form = fill(scans=f"scans{times}", out=fresh())
        form.template.choose("male")
        form.confirm.click()

    return inputs.scans(times), in_cohort(nurse, start)


def calibrate(nurse, times):
    def steps():
        sheet = nurse.open("calibration")
        nurse.answer(*here("results.csv", "own.csv", fresh(".npz")))
        sheet.learn.click()
        yield
        nurse.wait()
        assert sheet.tape.errors.objects, sheet.notice.text
        sheet.tape.clear.click()
        sheet.accept()

    return inputs.tables(times), steps()


def on_records(times, start, outcome):
    folder, size = inputs.records(times)

    def steps():
        nurse = open_signed_in(*here(fresh(), folder), starts_visit=False)
        nurse.window.show_patients()
        nurse.wait()
        start(nurse)
        yield
        nurse.wait()
        assert outcome in nurse.window.records_pane.notice.text
        nurse.window.close()

    return size, steps()


def export(_, times):
    def start(nurse):
        nurse.answer(*here(fresh(".csv")))
        nurse.open("visits.csv")

    return on_records(times, start, "Saved as")


def backup(_, times):
    def start(nurse):
        form = nurse.open("back_up")
        for box in form.findChildren(QLineEdit):
            box.setText("four words for a benchmark")
        nurse.answer(*here(fresh(".bodyscan")))
        form.confirm.click()

    return on_records(times, start, "encrypted")


def in_sheet(nurse, name, use):
    """From the demo patient's Fit step."""
    nurse.work.settings.research_controls = True
    nurse.work.load_demo()
    nurse.wait_for_result()
    nurse.go("fit")
    nurse.wait()
    yield
    nurse.window.fit_pane.explore.open(name)
    sheet = dialog(QDialog)
    nurse.wait()
    use(sheet)
    nurse.wait()
    assert sheet.notice.property("tone") != "failed", sheet.notice.text
    sheet.accept()


def with_library(nurse, times, name, use):
    """Timed until the nearest body of the clinic's own library is found. Nothing is printed."""
    size, (nurse.work.settings.body_library,) = inputs.survey(times), here("survey.csv")
    return size, in_sheet(nurse, name, use)


def simulate(nurse, times):
    def compare(sheet):
        sheet.compare.setChecked(True)
        sheet.kind.choose("plan")

    return with_library(nurse, times, "what_if", compare)


def body_type(nurse, times):
    return with_library(nurse, times, "body_type", lambda sheet: None)


def explore(nurse, times):
    """Its time includes two file dialogs."""

    def set_and_export(sheet):
        nurse.answer(*here("space.npz"))
        sheet.own_space.click()
        nurse.wait()
        sheet.measures["head_length_cm"].slider.setValue(200)
        nurse.wait()
        nurse.answer(*here(fresh(".ply")))
        sheet.export.menu().actions()[0].trigger()

    return inputs.head_space(times), in_sheet(nurse, "explorer", set_and_export)


FEATURES = (
    *(masks, dxa, scan, batch, batch_of_scans, batch_of_dxa, predict, calibrate, train, train_network, validate),
    *(register, export, backup, simulate, body_type, body_types_of_a_table, explore, second_opinion, score),
)
"""Each gives its size and a generator, which yields once: where the clock starts."""


def measure(nurse, stalls, feature, times):
    size, steps = feature(nurse, times)
    next(steps)
    stalls.start()
    next(steps, None)
    (seconds, _), (stall_ms, _) = stalls.stop()
    nurse.wait()
    nurse.focus()
    nurse.window.new_visit()
    return size, seconds, stall_ms


def main(names):
    features = inputs.chosen(FEATURES, names)
    QApplication.setAttribute(Qt.ApplicationAttribute.AA_DontUseNativeDialogs)
    nurse, stalls = open_signed_in(*here("settings", "records")), Stalls()
    nurse.work.warm_up()
    nurse.wait()
    print("| Row | Sizes | Window, s | Longest stall, ms |")
    for feature in features:
        inputs.print_row(feature, *zip(*(measure(nurse, stalls, feature, times) for times in (1, 10)), strict=True))
    nurse.window.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        main(sys.argv[1:])
