"""Analysing every visit in a manifest."""

import math
from collections import Counter
from contextlib import closing
from dataclasses import dataclass
from functools import cache, lru_cache, partial
from pathlib import Path

from joblib import cpu_count

from bodyscan_gui.calibration import Calibration
from bodyscan_gui.errors import InputError
from bodyscan_gui.intake.manifest import PICTURE_COLUMNS, SCAN_COLUMN, VIEW_COLUMNS, Manifest, Visit
from bodyscan_gui.messages import Status
from bodyscan_gui.overwrite import require_free
from bodyscan_gui.pictures import FilePath, PictureAnalyzer, PictureOptions
from bodyscan_gui.progress import Progress, silent
from bodyscan_gui.quantities import QUANTITIES
from bodyscan_gui.research.result_rows import failed_row, result_columns, result_row, shape_columns, write_results
from bodyscan_gui.research.table_writer import Row
from bodyscan_gui.research.workers import map_in_order
from bodyscan_gui.segmentation.dxa.choice import choose_scan
from bodyscan_gui.segmentation.dxa.scan import DxaScan, read_dxa

# A worker takes as long to start as some dozens of masks take to fit, and with the networks it holds gigabytes.
_ROWS_WORTH_A_WORKER = 25
_MOST_DEFAULT_JOBS = 4


def run_batch(
    manifest: FilePath,
    out: FilePath,
    *,
    jobs: int | None = None,
    calibration: FilePath | None = None,
    weight_check: bool = True,
    options: PictureOptions | None = None,
    overwrite: bool = False,
    progress: Progress = silent,
) -> Counter[Status]:
    """Write one row of results for each row of the manifest, in its order, and count their statuses."""
    if jobs is not None and jobs < 1:
        raise InputError(f"The number of jobs must be at least 1, not {jobs}.")
    require_free(Path(out), overwrite, inputs=(manifest, calibration))
    visits = Manifest(manifest)
    if set(VIEW_COLUMNS).isdisjoint(visits.columns):
        raise InputError(f"{visits.path.name} has no column named front, side, back or dxa: for tape, use predict.")
    run = _Run(options or PictureOptions(), calibration, weight_check)
    if jobs is None:
        jobs = min(cpu_count(), _MOST_DEFAULT_JOBS, math.ceil(len(visits) / _ROWS_WORTH_A_WORKER))
    try:
        # Made here first, so that an unusable option is refused before any row is tried.
        learned = _analyzer(run).calibration
        fit_columns = [*(f"iou_{column}" for column in VIEW_COLUMNS), *shape_columns()]
        columns = result_columns([*QUANTITIES, *(learned.names if learned else ())], fit_columns)
        with closing(map_in_order(partial(_row, run), visits, min(jobs, len(visits)), _crashed_row)) as rows:
            return write_results(out, columns, rows, len(visits), progress)
    finally:
        _analyzer.cache_clear()


@dataclass(frozen=True)
class _Run:
    """All that a worker needs to make its analyzer, and small enough to send with every row."""

    options: PictureOptions
    calibration: FilePath | None
    weight_check: bool


@lru_cache(maxsize=1)
def _analyzer(run: _Run) -> PictureAnalyzer:
    calibration = Calibration.load(Path(run.calibration)) if run.calibration else None
    return PictureAnalyzer(run.options, calibration, run.weight_check)


def _row(run: _Run, visit: Visit) -> Row:
    pictures = [(PICTURE_COLUMNS[column], path) for column, path in visit.pictures().items()]

    @cache
    def scan() -> DxaScan | None:
        path = visit.path(SCAN_COLUMN)
        return choose_scan(read_dxa(path), visit.cells.get("dxa_study", "")) if path else None

    return result_row(
        visit,
        lambda patient: _analyzer(run).analyze(patient, pictures, scan=scan()),
        lambda: found.header if (found := scan()) else None,
    )


def _crashed_row(visit: Visit) -> Row:
    return failed_row(visit, "crash", "This row's process was killed: look for a damaged picture, or use fewer jobs.")
