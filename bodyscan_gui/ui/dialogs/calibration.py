"""Calibrating to a clinic's tape protocol, scanner and camera."""

from functools import partial
from pathlib import Path

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QTabWidget, QWidget

from bodyscan_gui.support.progress import Progress
from bodyscan_gui.ui.dialogs.learned_page import LearnedPage
from bodyscan_gui.ui.dialogs.sheet import SettingsDialog
from bodyscan_gui.ui.dialogs.station import StationPage
from bodyscan_gui.ui.scanning.research_page import ResearchPage
from bodyscan_gui.ui.state.chosen_files import FILE_SETTINGS
from bodyscan_gui.ui.state.jobs import Lane
from bodyscan_gui.ui.state.workstation import Workstation
from bodyscan_gui.ui.widgets.files import TABLES, ask_file, ask_where_to_save
from bodyscan_gui.ui.widgets.parts import button

_TAPE = (
    "A calibration makes the reported measures agree with your own tape, and body composition with your own scanner. "
    "It is learned from results of the cohort window, tape-only ones too, and a table of your values for the same IDs. "
    "The cohort window is among the research controls, which Settings turns on."
)
_TRAINED = (
    "A model trained on your own cohort, in the cohort window or with “bodyscan train”, gives body composition in "
    "place of the built-in predictor. Only the measures that it learned are reported, and the report names it."
)


class CalibrationDialog(SettingsDialog):
    def __init__(self, parent: QWidget, work: Workstation) -> None:
        super().__init__(parent, work, "Calibration")
        self.learn = button("Learn from files…", self._learn)
        self.tape = LearnedPage(work, "calibration", _TAPE, "No calibration is in use.", self.learn)
        self.trained = LearnedPage(work, "trained_model", _TRAINED, "The built-in predictor is in use.")
        self.station, self.research, self.tabs = StationPage(work), ResearchPage(work), QTabWidget()
        self.tabs.addTab(self.tape, "Tape and scanner")
        self.tabs.addTab(self.station, "Camera station")
        self.tabs.addTab(self.trained, "Trained model")
        self.tabs.addTab(self.research, "Research models")
        self.tabs.setMinimumHeight(430)
        self.for_administrators += [self.tape, self.station, self.trained]
        self.for_administrators += [*self.research.bodies.values(), self.research.opinion]
        self.fill(self.tabs, width_px=760)
        work.settings.changed.connect(lambda: self.notice.say(""))

    def showEvent(self, event: QShowEvent) -> None:
        """A research model that is in use stays in sight, since it changes the results."""
        settings = self.work.settings
        is_in_use = any(getattr(settings, name) for name in FILE_SETTINGS if name != "calibration")
        for page in (self.trained, self.research):
            self.tabs.setTabVisible(self.tabs.indexOf(page), settings.research_controls or is_in_use)
        super().showEvent(event)

    def _learn(self) -> None:
        results = ask_file(self, "1 of 3: the results of a cohort", TABLES)
        reference = results and ask_file(self, "2 of 3: your own measures of the same people", TABLES)
        out = reference and ask_where_to_save(self, "3 of 3: where to save it", "our tape.npz", "Calibration")
        if not (results and reference and out):
            return

        def learn(progress: Progress) -> Path:
            from bodyscan_gui.research.calibrate import calibrate_files

            calibrate_files(results, reference, out, overwrite=True)
            return out

        self.notice.say("Learning the calibration…")
        adopt = partial(self.work.settings.choose_file, "calibration")
        self.work.jobs.submit(Lane.FILES, learn, adopt, title="Learning the calibration")
