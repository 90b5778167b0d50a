"""Correcting one row of a cohort. It has its own jobs and visit, so that the workstation never waits."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from bodyscan_gui.core.patient import Patient
from bodyscan_gui.core.views import View
from bodyscan_gui.support.progress import Progress
from bodyscan_gui.ui.cohort.dxa_box import BoxDialog
from bodyscan_gui.ui.cohort.table import CohortTable, Entry
from bodyscan_gui.ui.correct_pane.pane import CorrectPane
from bodyscan_gui.ui.state.chosen_files import BODY_MODEL_SETTINGS
from bodyscan_gui.ui.state.details import Details
from bodyscan_gui.ui.state.engine import Engine
from bodyscan_gui.ui.state.fitting import Fitting
from bodyscan_gui.ui.state.jobs import Job, JobRunner, Lane
from bodyscan_gui.ui.state.masking import Masking
from bodyscan_gui.ui.state.networks import Networks
from bodyscan_gui.ui.state.settings import Settings
from bodyscan_gui.ui.state.shot import Shot, outlined_as
from bodyscan_gui.ui.state.visit import Visit
from bodyscan_gui.ui.state.workstation import Workstation
from bodyscan_gui.ui.widgets.form import confirm
from bodyscan_gui.ui.widgets.parts import button

if TYPE_CHECKING:
    from bodyscan_gui.intake.table_writer import Row
    from bodyscan_gui.research.cohort.review import Cohort
    from bodyscan_gui.segmentation.dxa.reading import DxaScan

_MODULES = tuple(
    f"bodyscan_gui.research.{name}"
    for name in ("batch", "calibrate", "cohort.review", "cohort.results_table", "train", "validation.validate")
)

OpenedRow = tuple[Patient, Mapping[str, tuple[Shot, View]]]
"""By manifest column, a shot with the automatic mask, and the view with any earlier correction."""


class _BorrowedEngine(Engine):
    """Imports through the workstation's engine, but does not hold it: an hour's batch would stop its imports."""

    def __init__(self, shared: Engine) -> None:
        super().__init__()
        self._shared = shared

    @contextmanager
    def in_use(self) -> Iterator[None]:
        self.load(*_MODULES)
        yield

    def load(self, *modules: str) -> None:
        with self._shared.in_use():
            self._shared.load(*modules)


class CohortDesk:
    def __init__(self, owner: QObject, work: Workstation) -> None:
        self.settings = Settings(work.settings.folder / "cohort")
        self.settings.units = work.settings.units
        self.jobs = JobRunner()
        self.jobs.engine = _BorrowedEngine(work.jobs.engine)
        self.visit = Visit()
        self.masking = Masking(self.visit, Networks(self.settings, self.jobs), self.jobs)
        self.fitting = Fitting(self.visit, self.settings, self.jobs)
        # Their connections hold one another where the garbage collector cannot see, so Qt must end them.
        for part in (self.settings, self.jobs, self.visit, self.masking, self.fitting):
            part.setParent(owner)
        self._shots: dict[str, tuple[Shot, View | None]] = {}

    def enter(self, cohort: "Cohort", row: OpenedRow) -> None:
        """An earlier correction comes as a first edit, so that Reset goes back to the automatic mask."""
        patient, shots = row
        self.leave()
        self.settings.calibration, self.settings.trained_model = cohort.settings.calibration, cohort.settings.model
        for sex, setting in BODY_MODEL_SETTINGS.items():
            setattr(self.settings, setting, cohort.body_models.get(sex))
        self.visit.set_details(Details.of(patient))
        self.visit.shots += [shot for shot, _ in shots.values()]
        self.visit.shots_changed.emit()
        for column, (shot, view) in shots.items():
            if shot.view and view.mask is not shot.view.mask:
                self.visit.edit(shot, mask=view.mask, keypoints=view.keypoints)
            self._shots[column] = shot, shot.view
        self.fitting.run()

    def leave(self) -> None:
        self._shots = {}
        self.visit.clear()

    @property
    def job(self) -> Job | None:
        """The job under way on the cohort itself, not counting a row's live fit."""
        return next((job for job in self.jobs.running if job.title and job.lane is Lane.FILES), None)

    @property
    def edits(self) -> dict[str, View]:
        return {
            column: shot.view for column, (shot, opened) in self._shots.items() if shot.view and shot.view is not opened
        }


def read_row(cohort: "Cohort", position: int, progress: Progress) -> OpenedRow:
    patient, views = cohort.read(position)
    shots = {}
    for column, each in views.items():
        outlined = outlined_as(each.paintable, progress)
        shots[column] = Shot(column, each.view.kind, outlined=outlined, view=outlined.view), each.view
    return patient, shots


class RowEditor(QObject):
    """The window places its pane and its two buttons."""

    changed = Signal()
    """A row was opened or left."""

    def __init__(self, window: QWidget, desk: CohortDesk, table: CohortTable) -> None:
        super().__init__(window)
        self._desk, self._table = desk, table
        self.entry: Entry | None = None
        self.pane = CorrectPane(desk)
        self.back = button("Back to the cohort", self._go_back)
        self.save = button("Save and refit", self._save, role="primary")
        for signal in (self.changed, desk.jobs.changed, desk.visit.shot_edited):
            signal.connect(self._refresh)

    def open(self, entry: Entry) -> None:
        if (cohort := self._table.batch) is None or self._desk.job:
            return

        def show(opened: OpenedRow) -> None:
            self.entry = entry
            self._desk.enter(cohort, opened)
            self.changed.emit()

        self._desk.jobs.submit(Lane.FILES, partial(read_row, cohort, entry.position), show, title="Reading the row")

    def draw_box(self, entry: Entry) -> None:
        if (cohort := self._table.batch) is None or self._desk.job:
            return

        def use(box: str) -> None:
            self._refit(entry, partial(cohort.set_dxa_box, entry.position, box))

        def show(page: "DxaScan") -> None:
            BoxDialog(self.pane.window(), self._desk.jobs, page, use).open()

        self._desk.jobs.submit(Lane.FILES, lambda _: cohort.dxa_page(entry.position), show, title="Reading the row")

    def may_leave(self) -> bool:
        state, cost = "This row's corrections are not saved.", "They will be lost."
        return not self._desk.edits or confirm(self.pane, state, cost, "Discard them", safe="Keep working")

    def leave(self) -> None:
        self.entry = None
        self._desk.leave()
        self.changed.emit()

    def _go_back(self) -> None:
        if self.may_leave():
            self.leave()

    def _save(self) -> None:
        if (cohort := self._table.batch) and (entry := self.entry):
            self._refit(entry, partial(cohort.correct, entry.position, self._desk.edits))

    def _refit(self, entry: Entry, correct: "Callable[[Progress], Row]") -> None:
        def work(progress: Progress) -> Entry:
            return Entry.of(entry.position, correct(progress))

        def show(refitted: Entry) -> None:
            self._table.replace(refitted)
            self.leave()

        self._desk.jobs.submit(Lane.FILES, work, show, title="Saving the correction")

    def _refresh(self) -> None:
        is_free = self._desk.job is None
        self.pane.setEnabled(is_free)
        for each, is_enabled in ((self.back, is_free), (self.save, is_free and bool(self._desk.edits))):
            each.setVisible(self.entry is not None)
            each.setEnabled(is_enabled)
