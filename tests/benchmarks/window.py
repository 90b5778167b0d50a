"""Times the real window: start, photos to a PDF, clicks, painting, refits, signing, sheets, stalls and memory.

    xvfb-run -a -s "-screen 0 1920x1080x24" python -m tests.benchmarks.window [FRONT SIDE] [--megapixels 12]

Without photos it uses the demo patient's. They are enlarged to the given size and saved as JPEG first.
A stall is the longest gap between the ticks of a 2 ms timer on the window's thread. On a busy computer, judge by
the figures in brackets, which count only the processor time of this process. `tests.benchmarks.visits` looks for leaks.
"""

import argparse
import resource
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np


def save_enlarged(photos, megapixels, folder):
    from PIL import Image, ImageOps

    from bodyscan_gui.synthetic.demo import demo_visit

    images = [ImageOps.exif_transpose(Image.open(path)) for path in photos]
    for index, image in enumerate(images or [Image.fromarray(view.photo) for view in demo_visit()[1]]):
        scale = (megapixels * 1e6 / (image.width * image.height)) ** 0.5
        image.resize((round(image.width * scale), round(image.height * scale))).save(
            folder / f"{index}.jpg", quality=92
        )


def clocks():
    return np.array([time.perf_counter(), time.process_time()])


class Stalls:
    def __init__(self):
        from PySide6.QtCore import Qt, QTimer

        self._timer = QTimer(interval=2, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._tick)
        self._timer.start()
        self._last, self._gaps = clocks(), []

    def _tick(self):
        now = clocks()
        self._gaps.append(now - self._last)
        self._last = now

    def start(self):
        self._gaps, self._last = [], clocks()

    def stop(self):
        """The seconds since `start` and the longest stall in milliseconds, each by the wall and by the processor."""
        self._tick()
        gaps = np.array(self._gaps)
        return gaps.sum(axis=0), (1000 * gaps[:, 0].max(), 1000 * gaps.min(axis=1).max())

    @contextmanager
    def during(self, name):
        self.start()
        yield
        (wall, processor), stall_ms = self.stop()
        stall = "stall {:4.0f} ms ({:3.0f})".format(*stall_ms)
        over = f"{sum(gap[0] > 0.05 for gap in self._gaps):2} over 50"
        peak = f"peak memory {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.2f} GB"
        print(f"{name:44}{wall:7.2f} s ({processor:5.2f})   {stall}, {over}   {peak}", flush=True)


def report(name, seconds):
    median, worst = 1000 * np.median(seconds), 1000 * np.max(seconds)
    print(f"  {name:42}{median:7.1f} ms median, {worst:.0f} ms worst of {len(seconds)}")


def timed(action, condition=None):
    from PySide6.QtWidgets import QApplication

    from tests.ui.nurse import wait_until

    started = time.perf_counter()
    action()
    if condition:
        wait_until(condition)
    QApplication.processEvents()
    return time.perf_counter() - started


def edit(nurse, stalls):
    from PySide6.QtCore import QEvent, QObject
    from PySide6.QtTest import QTest

    from tests.ui.nurse import LEFT, RIGHT

    class Paints(QObject):
        def __init__(self, widget):
            super().__init__()
            self.count = 0
            widget.installEventFilter(self)

        def eventFilter(self, widget, event):
            self.count += event.type() == QEvent.Type.Paint
            return False

    canvas, fitting, jobs = nurse.canvas, nurse.work.fitting, nurse.work.jobs
    mask = canvas.shot.view.mask
    rows = np.flatnonzero(mask.any(axis=1))
    thigh = [(np.flatnonzero(mask[y])[-1] - 8, y) for y in rows[round(0.6 * len(rows)) : round(0.8 * len(rows))]]

    with stalls.during("Painting"):
        for key, name in (("B", "brush"), ("G", "edge-snapping brush")):
            nurse.press(key)
            QTest.mousePress(canvas, LEFT, pos=nurse.on_canvas(thigh[0]))
            paints = Paints(canvas)
            frames = [timed(lambda at=at: QTest.mouseMove(canvas, nurse.on_canvas(at))) for at in thigh[::3]]
            nurse.press("Esc")
            QTest.mouseRelease(canvas, LEFT)
            report(f"{name}, {paints.count / sum(frames):.0f} frames a second", frames)
        report("whole canvas, as in a pan", [timed(lambda: canvas.frame(canvas.photo_rect)) for _ in range(30)])
    with stalls.during("Strokes"):
        nurse.press("B")
        strokes = [thigh[start : start + 12 : 4] for start in range(0, len(thigh) - 12, len(thigh) // 10)]
        waits = [timed(lambda at=at: nurse.stroke(*at), lambda: not fitting.is_behind) for at in strokes]
        report("stroke to new numbers", waits)
    with stalls.during("Clicks"):
        nurse.press("S")
        waits = []
        for at in thigh[:: len(thigh) // 5]:
            nurse.press("Ctrl+R")
            nurse.wait_for_result()
            nurse.stroke(at, button=RIGHT)
            waits.append(timed(lambda: None, lambda click=jobs.running[-1]: click.ending))
        report("click to new mask", waits)
        nurse.press("Ctrl+R")
        nurse.wait_for_result()


def explore(nurse, stalls):
    from PySide6.QtWidgets import QApplication

    nurse.go("fit")
    nurse.work.settings.research_controls = True
    for name, button in nurse.window.fit_pane.explore.buttons.items():
        with stalls.during(f"Opening {name.replace('_', ' ')}"):
            nurse.click(button)
            nurse.wait()
            QApplication.processEvents()
        QApplication.activeModalWidget().reject()
        nurse.focus()


def visit(folder, launched):
    from PySide6.QtWidgets import QApplication

    from bodyscan_gui.ui.app import open_window
    from tests.ui.nurse import Nurse, wait_until

    app = QApplication([])
    nurse = Nurse(open_window(app, folder / "settings", folder / "records"))
    app.processEvents()
    print(f"{'From launch to a painted window':44}{time.time() - launched:7.2f} s ({time.process_time():5.2f})")
    work, stalls = nurse.work, Stalls()
    with stalls.during("Loading the engine, and signing in"):
        work.warm_up()
        assert nurse.sign_in()
        nurse.wait()
    nurse.window.new_visit()
    print(f"  networks in use: {work.networks.available}")
    photos = sorted(folder.glob("*.jpg"))
    for turn in ("First visit", "Second visit"):
        print(turn)
        nurse.enter("female", turn, age_y=41, height_cm=166, weight_kg=68)
        nurse.click(nurse.form.consent)
        with stalls.during("Two photos to a PDF on screen"):
            nurse.drop(*photos)
            nurse.go("report")
            wait_until(lambda: work.reporting.pdf)
            app.processEvents()
        nurse.go("import")
        for shot in list(work.visit.shots):
            work.masking.remove(shot)
        work.reporting.is_done = False
        nurse.wait()
        with stalls.during("First photo to its mask"):
            nurse.drop(*photos)
            wait_until(lambda: work.visit.ready_shots)
        with stalls.during("Second photo and the fit, in Correct"):
            nurse.go("correct")
            nurse.wait_for_result()
        edit(nurse, stalls)
        with stalls.during("Opening Fit"):
            nurse.go("fit")
            nurse.wait()
            app.processEvents()
        with stalls.during("Opening Report"):
            nurse.go("report")
            wait_until(lambda: work.reporting.pdf)
        explore(nurse, stalls)
        with stalls.during("Signing, and opening the signed report"):
            nurse.sign()
        nurse.click(nurse.window.status.next)
    nurse.window.close()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", nargs="*", type=Path)
    parser.add_argument("--megapixels", type=float, default=12)
    parser.add_argument("--prepared", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--launched", type=float, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.prepared:
        visit(options.prepared, options.launched)
        return
    from tests.ui.nurse import protect

    with tempfile.TemporaryDirectory() as folder:
        protect(Path(folder, "records"))
        save_enlarged(options.photos, options.megapixels, Path(folder))
        # A fresh process, so that the preparation counts towards neither the start nor the memory.
        hidden = ["--prepared", folder, "--launched", str(time.time())]
        subprocess.run([sys.executable, "-m", __spec__.name, *hidden], check=True)


if __name__ == "__main__":
    main()
