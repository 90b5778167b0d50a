"""Starting the workstation."""

import locale
import ssl  # noqa: F401  Before Qt can load the system's OpenSSL, which may be too old for a conda Python.
import sys
from functools import partial
from pathlib import Path

import platformdirs
from PySide6.QtWidgets import QApplication

from bodyscan_gui.support.garbage import reuse_freed_memory
from bodyscan_gui.ui.look.theme import apply_theme, install_style
from bodyscan_gui.ui.main_window import MainWindow
from bodyscan_gui.ui.state.faults import catch_faults
from bodyscan_gui.ui.state.workstation import Workstation

# How long the window waits each time that a worker holds the interpreter. Python's own 5 ms adds up to a stutter.
_SWITCH_INTERVAL_S = 0.0005


def open_window(app: QApplication, settings_folder: Path, data_dir: Path | None) -> MainWindow:
    reuse_freed_memory()
    # Qt takes the computer's language for dates, which would put "Mär" on English pages and in date boxes.
    locale.setlocale(locale.LC_TIME, "C")
    work = Workstation(settings_folder, data_dir)
    install_style(app, work.settings.appearance)
    window = MainWindow(work)
    work.settings.follow("appearance", partial(apply_theme, app))
    app.styleHints().colorSchemeChanged.connect(work.settings.follow_system)
    sys.setswitchinterval(_SWITCH_INTERVAL_S)
    window.show()
    # The first job loads the engine, which would delay the first paint.
    app.processEvents()
    work.networks.look()
    return window


def run(demo: bool = False, data_dir: Path | None = None, cohort: Path | None = None) -> int:
    """Open the window, with the synthetic demo patient if asked, and return the exit status once it is closed."""
    app = QApplication(["BodyScan"])
    window = open_window(app, platformdirs.user_config_path("BodyScan", appauthor=False), data_dir)
    catch_faults(platformdirs.user_log_path("BodyScan", appauthor=False) / "workstation.log", window.work.warned.emit)
    if demo:
        window.go_to(window.import_pane)
        window.work.load_demo()
    else:
        window.work.warm_up()
    if cohort:
        window.open_cohort().open_results(cohort)
    return app.exec()
