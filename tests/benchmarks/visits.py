"""Looks for leaks over many whole visits in one window: import, every step, signing, and the next patient.

    xvfb-run -a -s "-screen 0 1920x1080x24" python -m tests.benchmarks.visits [COUNT] [--masks]

Each visit drops the demo patient's two photos, or with --masks their masks, which leave the outline models out.
Growth is the slope over the second half of the visits, by when the caches are full.
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image
from PySide6.QtCore import QEvent, QObject
from PySide6.QtWidgets import QApplication

from bodyscan_gui.synthetic.demo import demo_visit
from tests.ui.nurse import open_signed_in


def holdings(window):
    status = dict(line.split(":") for line in Path("/proc/self/status").read_text().splitlines())
    return {
        "memory, MB": sum(int(status[name].split()[0]) for name in ("VmRSS", "VmSwap")) / 1000,
        "threads": int(status["Threads"]),
        "open files": len(list(Path("/proc/self/fd").iterdir())),
        "Qt objects": len(window.findChildren(QObject)),
    }


def visit(nurse, number, files):
    nurse.enter("female", f"Synthetic {number}", f"S-{number}", age_y=20 + number % 60, height_cm=166, weight_kg=68)
    nurse.click(nurse.form.consent)
    nurse.drop(*files)
    nurse.wait_for_result()
    for step in ("correct", "fit"):
        nurse.go(step)
        nurse.wait()
    nurse.sign()
    nurse.click(nurse.window.status.next)
    nurse.wait()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("count", nargs="?", type=int, default=200)
    parser.add_argument("--masks", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder, views, rows = Path(scratch), demo_visit()[1], []
        files = [folder / f"{view.kind}.png" for view in views]
        for view, path in zip(views, files, strict=True):
            Image.fromarray(view.mask if options.masks else view.photo).save(path)
        nurse = open_signed_in(folder / "settings", folder / "records")
        for number in range(1, options.count + 1):
            started = time.process_time()
            visit(nurse, number, files)
            rows.append(holdings(nurse.window) | {"processor, s": time.process_time() - started})
            if number % max(1, options.count // 10) == 0:
                figures = "; ".join(f"{name}: {value:.4g}" for name, value in rows[-1].items())
                print(f"Visit {number:4}   {figures}", flush=True)
        nurse.window.close()
    later = pd.DataFrame(rows[len(rows) // 2 :])
    for name, values in later.items():
        print(f"Growth a visit in {name:14}{np.polyfit(later.index, values, 1)[0]:+8.3f}")


if __name__ == "__main__":
    main()
