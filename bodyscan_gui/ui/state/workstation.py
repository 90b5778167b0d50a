"""The parts of the workstation's state, wired together."""

from pathlib import Path

from PySide6.QtCore import QObject, Signal

from bodyscan_gui.core.language import language_names
from bodyscan_gui.core.patient import Patient
from bodyscan_gui.core.views import View
from bodyscan_gui.support.garbage import lasting_objects
from bodyscan_gui.support.progress import Progress
from bodyscan_gui.ui.state.archive import RecordsAccess
from bodyscan_gui.ui.state.details import Details
from bodyscan_gui.ui.state.door import Door
from bodyscan_gui.ui.state.dxa_import import DxaImport
from bodyscan_gui.ui.state.filing import Filing
from bodyscan_gui.ui.state.fitting import Fitting
from bodyscan_gui.ui.state.inbox import InboxWatcher
from bodyscan_gui.ui.state.jobs import JobRunner, Lane, unwatched
from bodyscan_gui.ui.state.masking import Masking
from bodyscan_gui.ui.state.networks import Networks
from bodyscan_gui.ui.state.pacs import PacsSender
from bodyscan_gui.ui.state.recognition import Recognition
from bodyscan_gui.ui.state.reporting import Reporting
from bodyscan_gui.ui.state.settings import Settings
from bodyscan_gui.ui.state.signing import VisitSigner
from bodyscan_gui.ui.state.visit import Visit


class Workstation(QObject):
    warned = Signal(str)
    """A problem that belongs to no one field or picture."""

    def __init__(self, settings_folder: Path, data_dir: Path | None) -> None:
        super().__init__()
        self.settings = Settings(settings_folder)
        self.jobs = JobRunner(self)
        self.visit = Visit()
        self.networks = Networks(self.settings, self.jobs)
        self.masking = Masking(self.visit, self.networks, self.jobs)
        self.dxa = DxaImport(self.visit, self.masking, self.jobs)
        self.inbox = InboxWatcher(self.visit, self.settings, self.jobs)
        self.fitting = Fitting(self.visit, self.settings, self.jobs)
        self.reporting = Reporting(self.visit, self.fitting, self.settings, self.jobs)
        self.archive = RecordsAccess(data_dir, self.jobs)
        self.door = Door(self.archive, self.jobs)
        self.filing = Filing(self.visit, self.fitting, self.reporting, self.archive, self.jobs)
        self.signing = VisitSigner(self.visit, self.filing, self.reporting, self.archive)
        self.pacs = PacsSender(self.archive, self.jobs)
        self.signing.signed.connect(lambda *_: self.pacs.send())
        self.archive.signed_in.connect(lambda: self.pacs.send())
        self.recognition = Recognition(self.visit, self.filing, self.archive, self.jobs)
        self.interrupted_visit = self.settings.open_visit
        """The ID of the visit that was on screen when BodyScan last stopped without being closed."""
        self.filing.changed.connect(self._note_open_visit)
        for signal in (self.jobs.failed, self.masking.refused, self.dxa.refused, self.signing.refused):
            signal.connect(self.warned)

    def warm_up(self) -> None:
        """Load the engine while staff sign in."""

        def load_fitter(progress: Progress) -> None:
            from bodyscan_gui.pipeline.analysis import warm_up

            with lasting_objects():
                warm_up()
                language_names()  # Their locales take 45 ms to load, which would stall the Report step.

        self.jobs.submit(Lane.FIT, load_fitter)
        self.jobs.submit(Lane.MASKS, unwatched(self.networks.segmenter))

    def load_demo(self) -> None:
        def render(progress: Progress) -> tuple[Patient, tuple[View, ...]]:
            from bodyscan_gui.synthetic.demo import demo_visit

            return demo_visit()

        def enter(demo: tuple[Patient, tuple[View, ...]]) -> None:
            if self.visit.is_empty:
                self.filing.is_demo = True
                self.visit.set_details(Details.of(demo[0]))
                self.masking.add_views("Synthetic photo", demo[1])

        self.jobs.submit(Lane.FIT, render, enter, title="Drawing the demo patient")

    def close(self) -> None:
        self.jobs.close()
        self.settings.open_visit = ""
        self.settings.store.sync()

    def _note_open_visit(self) -> None:
        self.settings.open_visit = self.filing.visit_id or ""
