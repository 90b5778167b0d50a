"""The cohort window's long jobs: batch, predict, train, calibrate and validate."""

from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from bodyscan_gui.support.progress import Progress
from bodyscan_gui.ui.cohort.forms import ValidateDialog
from bodyscan_gui.ui.cohort.tools import dated_name
from bodyscan_gui.ui.state.chosen_files import BODY_MODEL_SETTINGS
from bodyscan_gui.ui.state.jobs import JobRunner, Lane
from bodyscan_gui.ui.state.settings import Settings
from bodyscan_gui.ui.widgets.files import TABLES, ask_file, ask_where_to_save
from bodyscan_gui.ui.widgets.form import FormDialog, line, required

_ABOUT_PATTERNS = (
    "This table names no pictures, so say how they are named, starting from its folder. "
    "{id} stands for a row's ID, and {view} for front, side, back or dxa. For 3D scans, type such as scans/{id}.ply."
)


class CohortJobs(QObject):
    table_asked = Signal()
    table_written = Signal(Path)
    learned = Signal(str, Path)
    """The setting that can take the file, and the file."""
    validated = Signal(Path)

    def __init__(self, window: QWidget, settings: Settings, jobs: JobRunner) -> None:
        super().__init__(window)
        self._window, self._settings, self._jobs = window, settings, jobs

    def run_batch(self) -> None:
        if paths := self._ask_for_tables("the manifest", "results.csv"):
            self._jobs.submit(Lane.FILES, partial(_names_pictures, paths[0]), partial(self._find_pictures, *paths))

    def predict(self) -> None:
        if not (paths := self._ask_for_tables("the tape measures", "composition.csv")):
            return
        calibration = self._settings.calibration

        def work(progress: Progress) -> Path:
            from bodyscan_gui.research.predict import predict_table

            predict_table(*paths, calibration=calibration, overwrite=True, progress=progress)
            return paths[1]

        self._jobs.submit(Lane.FILES, work, self.table_written.emit, title="Estimating composition")

    def _ask_for_tables(self, source: str, name: str) -> tuple[Path, Path] | None:
        self.table_asked.emit()
        table = ask_file(self._window, f"1 of 2: {source}", TABLES)
        out = table and ask_where_to_save(
            self._window, "2 of 2: where to save the results", table.with_name(name), "Table"
        )
        return (table, out) if table and out else None

    def _find_pictures(self, table: Path, out: Path, names_pictures: bool) -> None:
        if names_pictures:
            self._start_batch(table, out, None)
            return
        box = line("Pattern", "photos/{id}_{view}.jpg")

        def submit() -> None:
            self._start_batch(table, out, table.parent / required(box.text(), "Type how the pictures are named."))

        FormDialog(self._window, "Where are the pictures?", _ABOUT_PATTERNS, "Run", submit, box).open()

    def _start_batch(self, table: Path, out: Path, pattern: Path | None) -> None:
        settings = self._settings
        calibration, model, models = settings.calibration, settings.trained_model, settings.models_folder
        second_opinion = settings.second_opinion
        body_models = [path for setting in BODY_MODEL_SETTINGS.values() if (path := getattr(settings, setting))]

        def work(progress: Progress) -> Path:
            from bodyscan_gui.pipeline.loading import PictureOptions
            from bodyscan_gui.research.batch import run_batch

            if second_opinion:
                self._jobs.engine.load("torch", "bodyscan_gui.research.picture_bmi.model")
            options = PictureOptions(models=models)
            run_batch(
                table,
                out,
                pattern=pattern,
                calibration=calibration,
                model=model,
                body_models=body_models,
                second_opinion=second_opinion,
                options=options,
                overwrite=True,
                progress=progress,
            )
            return out

        self._jobs.submit(Lane.FILES, work, self.table_written.emit, title="Running the batch")

    def train(self, results: Path, method: str) -> None:
        if not (paths := self._ask_to_learn(results, "model")):
            return
        reference, out = paths

        def work(progress: Progress) -> Path:
            from bodyscan_gui.research.train import train_model

            train_model(results, reference, out, method=method, overwrite=True, progress=progress)
            return out

        self._jobs.submit(Lane.FILES, work, partial(self.learned.emit, "trained_model"), title="Training")

    def calibrate(self, results: Path) -> None:
        if not (paths := self._ask_to_learn(results, "calibration")):
            return
        reference, out = paths

        def work(progress: Progress) -> Path:
            from bodyscan_gui.research.calibrate import calibrate_files

            calibrate_files(results, reference, out, overwrite=True)
            return out

        self._jobs.submit(Lane.FILES, work, partial(self.learned.emit, "calibration"), title="Calibrating")

    def _ask_to_learn(self, results: Path, kind: str) -> tuple[Path, Path] | None:
        reference = ask_file(self._window, "1 of 2: the reference values of these people", TABLES)
        title, name = f"2 of 2: where to save the {kind}", results.with_name(f"our {kind}.npz")
        out = reference and ask_where_to_save(self._window, title, name, kind.capitalize())
        return (reference, out) if reference and out else None

    def validate(self, results: Path) -> None:
        if not (reference := ask_file(self._window, "The reference values of these people", TABLES)):
            return

        def read_columns(progress: Progress) -> list[str]:
            from bodyscan_gui.research.reference import reference_columns

            return reference_columns(reference)

        def ask(columns: list[str]) -> None:
            ValidateDialog(self._window, columns, partial(self._start_validation, results, reference)).open()

        self._jobs.submit(Lane.FILES, read_columns, ask, title="Reading the reference")

    def _start_validation(self, results: Path, reference: Path, options: dict[str, Any]) -> None:
        folder = results.with_name(dated_name("validation"))

        def work(progress: Progress) -> Path:
            from bodyscan_gui.research.validation.validate import PDF_NAME, validate

            validate(results, reference, folder, **options, progress=progress)
            return folder / PDF_NAME

        self._jobs.submit(Lane.FILES, work, self.validated.emit, title="Validating")


def _names_pictures(table: Path, progress: Progress) -> bool:
    from bodyscan_gui.intake.columns import CAPTURE_COLUMNS
    from bodyscan_gui.intake.manifest import Manifest

    return not set(CAPTURE_COLUMNS).isdisjoint(Manifest(table).columns)
