"""Remakes the manual's picture of the cohort window, from the synthetic cohort.

xvfb-run -a -s "-screen 0 1920x1080x24" python -m tests.benchmarks.cohort_picture docs/images
"""

import sys
import tempfile
from pathlib import Path

from PIL import ImageQt
from PySide6.QtWidgets import QApplication

from bodyscan_gui import run_batch, write_demo_cohort
from tests.benchmarks.manual_pictures import WINDOW_PX, save
from tests.ui.nurse import open_signed_in, wait_until

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        write_demo_cohort(study := Path(name))
        run_batch(study / "people.csv", study / "results.csv", pattern=study / "masks" / "{id}_{view}.png")
        workstation = open_signed_in(study / "settings", study / "records").window
        window = workstation.open_cohort()
        window.open_results(study / "results.csv")
        wait_until(window.browser.isVisible)
        window.browser.look.choose(1)
        QApplication.processEvents()
        save(ImageQt.fromqpixmap(window.grab()), Path(sys.argv[1], "cohort.png"), WINDOW_PX[0])
        window.close()
        workstation.close()
