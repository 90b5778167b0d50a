"""Reading and fitting one row of a manifest, in this process or a worker."""

from dataclasses import dataclass, replace
from functools import lru_cache

from bodyscan_gui.intake.columns import SCAN_COLUMN
from bodyscan_gui.intake.manifest import ManifestRow
from bodyscan_gui.intake.table_writer import Row
from bodyscan_gui.pipeline.capture import Capture
from bodyscan_gui.pipeline.method import Method
from bodyscan_gui.report.result_rows import failed_cells, failure_cells, identity_cells, patient_cells
from bodyscan_gui.research.cohort.fitter import AnonymousRow, Fitted, fit_anonymous
from bodyscan_gui.research.cohort.row_views import RowReader
from bodyscan_gui.research.cohort.settings import BatchSettings
from bodyscan_gui.research.cohort.shared_pictures import pack_sketches

CRASH = failed_cells("crash", "This row's process was killed: look for a damaged picture, or use fewer jobs.")


@dataclass(frozen=True, eq=False)
class Prepared:
    cells: Row
    """The row's ID and details, which are never sent to a cluster."""
    case: AnonymousRow | None = None
    """None if the cells say why there is nothing to fit."""
    sketches: bytes = b""

    def completed(self, fitted: Fitted | None = None) -> Fitted:
        if fitted is None:
            return Fitted(self.cells)
        return replace(fitted, cells={**self.cells, **fitted.cells}, sketches=self.sketches)


@lru_cache(maxsize=1)
def reader_and_method(settings: BatchSettings) -> tuple[RowReader, Method]:
    """Loaded once in each process. Clear the cache after a run, since the files may change before the next."""
    method = Method.load(settings.calibration, settings.model, settings.body_models, settings.weight_check)
    return RowReader(settings), method


def prepare_row(settings: BatchSettings, visit: ManifestRow) -> Prepared:
    try:
        reader = reader_and_method(settings)[0]
        patient, read = reader.read(visit)
        scan = reader.loader.load(patient, scan=visit.path(SCAN_COLUMN)).scan
        capture = Capture(tuple(each.view for each in read.values()), scan).prepared(patient)
        network = reader.second_opinion
        opinion = network.opinion_on(capture.views) if network and capture.views else None
    except Exception as error:
        return Prepared({**identity_cells(visit), **failure_cells(error)})
    corrected = " ".join(column for column, each in read.items() if each.is_corrected)
    cells = {**identity_cells(visit), **patient_cells(patient), "corrected": corrected or None}
    anonymous = replace(patient, name="", patient_id="")
    case = AnonymousRow(anonymous, capture.without_photos(), tuple(read), visit.notes(), opinion)
    return Prepared(cells, case, pack_sketches(each.automatic for each in read.values()))


def fit_row(settings: BatchSettings, visit: ManifestRow) -> Fitted:
    prepared = prepare_row(settings, visit)
    return prepared.completed(fit_anonymous(reader_and_method(settings)[1], prepared.case) if prepared.case else None)


def crashed_row(visit: ManifestRow) -> Prepared:
    return Prepared({**identity_cells(visit), **CRASH})
