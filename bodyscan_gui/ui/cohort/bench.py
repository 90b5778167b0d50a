"""The cohort window's long jobs: batch, train and validate."""

from datetime import datetime
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QInputDialog, QWidget

from bodyscan_gui.progress import Progress
from bodyscan_gui.ui.state.jobs import JobRunner, Lane
from bodyscan_gui.ui.state.settings import Settings
from bodyscan_gui.ui.widgets.files import ask_file, ask_where_to_save, pattern

TABLES = pattern("Tables", (".csv", ".tsv", ".txt", ".xlsx"))
_ASK_PATTERN = "This table names no pictures. How are they named, starting from its folder?"


class Bench(QObject):
    batch_done = Signal(Path)
    trained = Signal(Path)
    validated = Signal(Path)

    def __init__(self, window: QWidget, settings: Settings, jobs: JobRunner) -> None:
        super().__init__(window)
        self._window, self._settings, self._jobs = window, settings, jobs

    def run_batch(self) -> None:
        table = ask_file(self._window, "1 of 2: the manifest", TABLES)
        out = table and ask_where_to_save(self._window, "2 of 2: where to save the results", "results.csv", "Table")
        if table and out:
            self._jobs.submit(Lane.FILES, partial(_names_pictures, table), partial(self._start_batch, table, out))

    def _start_batch(self, table: Path, out: Path, names_pictures: bool) -> None:
        names = None
        if not names_pictures:
            typed, accepted = QInputDialog.getText(
                self._window, "Pictures", _ASK_PATTERN, text="photos/{id}_{view}.jpg"
            )
            if not accepted:
                return
            names = table.parent / typed.strip()
        settings = self._settings
        calibration, model, models = settings.calibration, settings.trained_model, settings.models_folder

        def work(progress: Progress) -> Path:
            from bodyscan_gui.pictures import PictureOptions
            from bodyscan_gui.research.batch import run_batch
            from bodyscan_gui.segmentation.weights import networks_available

            if networks_available(models):
                self._jobs.engine.load("torch")
            options = PictureOptions(models=models)
            run_batch(
                table,
                out,
                pattern=names,
                calibration=calibration,
                model=model,
                options=options,
                overwrite=True,
                progress=progress,
            )
            return out

        self._jobs.submit(Lane.FILES, work, self.batch_done.emit, title="Running the batch")

    def train(self, results: Path, method: str) -> None:
        reference = ask_file(self._window, "1 of 2: the reference values of these people", TABLES)
        out = reference and ask_where_to_save(self._window, "2 of 2: where to save the model", "our model.npz", "Model")
        if not (reference and out):
            return

        def work(progress: Progress) -> Path:
            from bodyscan_gui.research.training.train import train_model

            if method == "network":
                self._jobs.engine.load("torch")
            train_model(results, reference, out, method=method, overwrite=True, progress=progress)
            return out

        self._jobs.submit(Lane.FILES, work, self.trained.emit, title="Training")

    def validate(self, results: Path, of_model: bool) -> None:
        model = ask_file(self._window, "The trained model", pattern("Models", (".npz",))) if of_model else None
        reference = (model or not of_model) and ask_file(self._window, "The reference values of these people", TABLES)
        if not isinstance(reference, Path):
            return
        folder = results.with_name(f"validation {datetime.now():%Y-%m-%d %H.%M.%S}")

        def work(progress: Progress) -> Path:
            from bodyscan_gui.research.validation.validate import PDF_NAME, validate

            self._jobs.engine.load("torch")
            validate(results, reference, folder, model=model, progress=progress)
            return folder / PDF_NAME

        self._jobs.submit(Lane.FILES, work, self.validated.emit, title="Validating")


def _names_pictures(table: Path, progress: Progress) -> bool:
    from bodyscan_gui.intake.manifest import VIEW_COLUMNS, Manifest

    return not set(VIEW_COLUMNS).isdisjoint(Manifest(table).columns)
