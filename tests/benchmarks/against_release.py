"""The main speed figures for this checkout and for a checkout of release 7e27fb7, in turn, on an idle computer.

    xvfb-run -a -s "-screen 0 1920x1080x24" python -m tests.benchmarks.against_release RELEASE MANIFEST FRONT SIDE

MANIFEST lists pairs of masks, as for `fit_speed`. FRONT and SIDE are photos, which are enlarged to 12 megapixels. Each
checkout runs its own `fit_speed` and `window`. This Python must also have the release's dependencies.
The start ends signed in, where there are accounts. It counts neither the typing nor the password's key derivation.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from statistics import median

from tests.benchmarks.window import save_enlarged

TYPED = ["--sex=female", "--age=41", "--height=166", "--weight=68"]
MASKS = "Two masks to measures, one core, ms"
COMMAND = "Two photos to a PDF, as a command, s"
WINDOW = "The same in an open window, s"
START = "From start until a photo can be outlined, s"
MEMORY = "Peak memory of the window, GB"
STALL = "Longest stall, ms"
CHEAP_PASSWORDS = """
import sys
from pathlib import Path
from bodyscan_gui.records import passwords
from tests.ui.nurse import Nurse, protect

passwords._MEMORY_BYTES = 1 << 16
"""
PROTECT = 'protect(Path(sys.argv[1], "records"))'
UNTIL_READY = """
import os, sys, time
from pathlib import Path
from PySide6.QtWidgets import QApplication
from bodyscan_gui.ui.app import open_window
from bodyscan_gui.ui.state.jobs import Lane

def ready(_):
    print(time.time(), flush=True)
    os._exit(0)

app = QApplication([])
window = open_window(app, Path(sys.argv[1], "settings"), Path(sys.argv[1], "records"))
window.work.warm_up()
{sign_in}
window.work.jobs.submit(Lane.MASKS, lambda _: window.work.networks.segmenter(), ready)
app.exec()
"""


class Checkout:
    def __init__(self, folder, scratch):
        self.folder, self.figures = folder, defaultdict(list)
        links = Path(tempfile.mkdtemp(dir=scratch))
        (links / "bodyscan_resources").symlink_to(folder / "resources")
        # As on a clinic's computer: every core, and source that is compiled once.
        unset = ("_NUM_THREADS", "PYTHONDONTWRITEBYTECODE")
        self.variables = {name: value for name, value in os.environ.items() if not name.endswith(unset)}
        self.variables["PYTHONPATH"] = os.pathsep.join([str(folder), str(links)])

    def run(self, *arguments, option="-m"):
        command = [sys.executable, option, *map(str, arguments)]
        return subprocess.check_output(command, cwd=self.folder, env=self.variables, text=True)

    def time_masks(self, manifest):
        printed = self.run("tests.benchmarks.fit_speed", manifest, "--rows=40")
        self.figures[MASKS] += numbers(r"files to measures: (\d+)", printed)

    def time_command(self, scratch):
        photos, start = ["--front", scratch / "0.jpg", "--side", scratch / "1.jpg"], time.perf_counter()
        self.run("bodyscan_gui", "analyze", *photos, *TYPED, "--out", tempfile.mkdtemp(dir=scratch))
        self.figures[COMMAND].append(time.perf_counter() - start)

    def time_start(self, scratch):
        folder, script = tempfile.mkdtemp(dir=scratch), UNTIL_READY.format(sign_in="")
        if (self.folder / "bodyscan_gui/records/accounts.py").exists():
            self.run(CHEAP_PASSWORDS + PROTECT, folder, option="-c")
            script = CHEAP_PASSWORDS + UNTIL_READY.format(sign_in="assert Nurse(window).sign_in()")
        launched = time.time()
        self.figures[START].append(float(self.run(script, folder, option="-c")) - launched)

    def time_window(self, photos):
        printed = self.run("tests.benchmarks.window", *photos)
        assert "networks in use: True" in printed
        self.figures[WINDOW] += numbers(r"PDF on screen +([\d.]+)", printed)
        self.figures[MEMORY].append(max(numbers(r"peak memory ([\d.]+)", printed)))
        self.figures[STALL].append(max(numbers(r"stall +(\d+)", printed)))


def numbers(pattern, text):
    return list(map(float, re.findall(pattern, text)))


def without_bfloat16(release, scratch):
    copy = shutil.copytree(release, scratch / "release", ignore=shutil.ignore_patterns(".*"))
    source, question = copy / "bodyscan_gui/segmentation/networks.py", "torch.cpu._is_avx512_bf16_supported()"
    assert question in source.read_text()
    source.write_text(source.read_text().replace(question, "False"))
    return copy


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("release", "manifest", "front", "side"):
        parser.add_argument(name, type=lambda text: Path(text).resolve())
    options = parser.parse_args()
    photos = options.front, options.side
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        save_enlarged(photos, 12, scratch)
        ours, release = Checkout(Path(__file__).parents[2], scratch), Checkout(options.release, scratch)
        ours.run("bodyscan_gui", "demo", "--out", scratch / "ours")  # To compile what is not yet.
        release.run("bodyscan_gui", "demo", "--out", scratch / "theirs")
        plain = Checkout(without_bfloat16(options.release, scratch), scratch)
        for each in (release, ours):
            each.time_masks(options.manifest)
        for _ in range(3):
            for each in (release, plain, ours):
                each.time_command(scratch)
                if each is not plain:
                    each.time_start(scratch)
        for each in (release, plain, ours, ours):
            each.time_window(photos)
    print("| Medians | Release | Without bfloat16 | Now | Share of the release | Without bfloat16 |")
    print("|---|---|---|---|---|---|")
    for row in (MASKS, COMMAND, WINDOW, START, MEMORY, STALL):
        now, before = median(ours.figures[row]), median(release.figures[row])
        slower = median(plain.figures[row]) if row in (COMMAND, WINDOW) else None
        cells = before, slower, now, now / before, slower and now / slower
        print(f"| {row} |", *(f"{cell:.3g} |" if cell else "|" for cell in cells))


if __name__ == "__main__":
    main()
