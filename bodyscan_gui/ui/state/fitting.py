"""Keeping the visit's result in step with what was entered."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QObject, QTimer, Signal

from bodyscan_gui.core.messages import Status
from bodyscan_gui.core.results import Result
from bodyscan_gui.core.views import View
from bodyscan_gui.fitting.fit import ViewFit
from bodyscan_gui.support.progress import Progress
from bodyscan_gui.ui.state.chosen_files import FILE_SETTINGS, ChosenFiles
from bodyscan_gui.ui.state.jobs import JobRunner, Lane, Latest
from bodyscan_gui.ui.state.settings import Settings
from bodyscan_gui.ui.state.shot import Shot
from bodyscan_gui.ui.state.visit import Visit

_TYPING_PAUSE_MS = 300
_BRUSH_PAUSE_MS = 900
_SETTINGS_USED = ("station_focal_px", "station_size_px", *FILE_SETTINGS)


class Fitting(QObject):
    """After a stroke, a quick refit starts from the last result. When the brush rests, the whole analysis runs afresh,
    so that what is printed never depends on the order of the strokes."""

    changed = Signal()

    def __init__(self, visit: Visit, settings: Settings, jobs: JobRunner) -> None:
        super().__init__()
        self._visit, self._settings, self._engine = visit, settings, jobs.engine
        self._latest = Latest(jobs, Lane.FIT)
        self._pause = QTimer(self, singleShot=True)
        self._pause.timeout.connect(self._run_unless_held)
        self._is_held = False
        self.files = ChosenFiles(settings, jobs.engine)
        self.reviewer: Callable[[], Callable[[Result], Result]] = lambda: lambda result: result
        """Gives, as each fit starts, the function through which its worker passes the result."""
        self._shots: list[Shot] = []
        self.result: Result | None = None
        """For the current patient and pictures, though perhaps from before the last stroke."""
        self.is_behind = False
        """Whether a mask has changed since `result`."""
        self.final: Result | None = None
        """The whole analysis of exactly what is on screen: the only result that may be printed or exported."""
        self.problem = ""
        visit.details_changed.connect(self._follow_typing)
        visit.shots_changed.connect(self.start_over)
        visit.shot_edited.connect(self._follow_edit)
        settings.changed.connect(self._follow_setting)

    @property
    def waiting_for(self) -> str:
        """Why there is no final result."""
        return self._visit.obstacle or self.problem or "Fitting the body…"

    def fit_of(self, shot: Shot) -> ViewFit | None:
        fit = self.result and self.result.fit
        return fit.views[self._shots.index(shot)] if fit and shot in self._shots else None

    def run(self) -> None:
        """Start the whole analysis now, unless it is done or cannot be."""
        if self.final is None and (self._pause.isActive() or not self._latest.busy):
            self._analyze(previous=None)

    def hold(self) -> None:
        """Put off the full analysis during a stroke."""
        self._is_held = True

    def resume(self) -> None:
        self._is_held = False

    def _run_unless_held(self) -> None:
        if self._is_held:
            self._pause.start()
        else:
            self.run()

    def _follow_typing(self) -> None:
        self.start_over(_TYPING_PAUSE_MS)

    def start_over(self, pause_ms: int = 0) -> None:
        self._latest.drop()
        self.result = self.final = None
        self._shots, self.problem, self.is_behind = [], "", False
        self._pause.start(pause_ms)
        self.changed.emit()

    def _follow_edit(self) -> None:
        self.final, self.is_behind = None, True
        self._analyze(previous=self.result if self.result and self.result.body else None)

    def _follow_setting(self, name: str) -> None:
        if name in _SETTINGS_USED:
            self.files = ChosenFiles(self._settings, self._engine)
            self.start_over()

    def _analyze(self, previous: Result | None) -> None:
        self._pause.stop()
        patient, shots, files = self._visit.reading.patient, self._visit.ready_shots, self.files
        self.problem = ""
        if patient is not None and not self._visit.obstacle:
            views = [self._at_station(shot.view) for shot in shots if shot.view]
            quick, review = previous is not None, self.reviewer()
            surface, stored_method = self._visit.surface, self._visit.stored_method
            # Skipping the check halves a refit, but a doubt on screen must not seem to have been painted away.
            weight_check = previous is None or previous.status is not Status.OK

            def work(progress: Progress) -> Result:
                from bodyscan_gui.pipeline.analysis import analyze_capture
                from bodyscan_gui.pipeline.capture import Capture

                method = replace(files.method(patient.sex).or_else(stored_method), weight_check=weight_check)
                capture = Capture(tuple(views), surface.source(patient.sex) if surface else None)
                result = analyze_capture(patient, capture, method, previous, progress)
                if surface:
                    surface.scanned = result.scanned or surface.scanned
                return review(result)

            self._latest.submit(
                work,
                partial(self._accept, shots, quick),
                title="" if quick else "Fitting the body",
                on_failed=self._give_up,
                on_cancelled=partial(self._give_up, "The fit was cancelled."),
            )
        self.changed.emit()

    def _at_station(self, view: View) -> View:
        """The saved focal length serves photos of the station's size that carry none of their own.

        A turn's size says nothing of its camera, since every clip is reduced alike.
        """
        is_photo = view.turn_deg is None and view.focal_px is None
        if is_photo and size_key(*view.mask.shape[::-1]) == self._settings.station_size_px:
            return replace(view, focal_px=self._settings.station_focal_px)
        return view

    def _accept(self, shots: list[Shot], quick: bool, result: Result) -> None:
        self._shots, self.result, self.is_behind = shots, result, False
        if quick:
            self._pause.start(_BRUSH_PAUSE_MS)
        else:
            self.final = result
        self.changed.emit()

    def _give_up(self, problem: str) -> None:
        self.result, self.problem, self.is_behind = None, problem, False
        self.changed.emit()


def size_key(width_px: int, height_px: int) -> str:
    return f"{width_px} × {height_px}"
