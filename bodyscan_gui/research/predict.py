"""Body composition for a table of tape measures."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from bodyscan_gui.core.messages import Status
from bodyscan_gui.core.quantities import QUANTITIES, TYPED_NAMES
from bodyscan_gui.intake.manifest import Manifest, ManifestRow
from bodyscan_gui.intake.table_writer import Row
from bodyscan_gui.pipeline.tape import TapeVisit, tape_only_results
from bodyscan_gui.report.result_rows import (
    failure_cells,
    identity_cells,
    patient_cells,
    result_cells,
    result_columns,
    write_results,
)
from bodyscan_gui.support.blas import one_blas_thread
from bodyscan_gui.support.files import FilePath, require_free
from bodyscan_gui.support.progress import Progress, silent

if TYPE_CHECKING:
    from bodyscan_gui.pipeline.method import Method

_ROWS_AT_ONCE = 128


def predict_table(
    table: FilePath,
    out: FilePath,
    *,
    calibration: FilePath | None = None,
    overwrite: bool = False,
    progress: Progress = silent,
) -> Counter[Status]:
    """Estimate composition for each row of a table of tape measures, in the table's order.

    Args:
        table: A CSV file or workbook.
        out: The table of results.
        calibration: A file from `calibrate_files`, which puts composition on a site's own scale.
        overwrite: Whether existing files may be replaced.
        progress: Called with the share done and the step's name. It may raise `Cancelled`.

    Returns:
        The number of rows with each status.

    Raises:
        InputError: If the output exists or cannot be written, or the table or calibration cannot be read.
    """
    require_free(Path(out), overwrite, inputs=(table, calibration))
    method = None
    if calibration:  # Importing the fitter takes as long as predicting a thousand rows.
        from bodyscan_gui.pipeline.method import Method

        method = Method.load(calibration)
    visits = Manifest(table, has_pictures=False)
    columns = result_columns(QUANTITIES, [f"typed_{name}" for name in TYPED_NAMES if name in visits.columns])
    with one_blas_thread():
        return write_results(out, columns, _rows(iter(visits), method), len(visits), progress)


def _rows(visits: Iterator[ManifestRow], method: "Method | None") -> Iterator[Row]:
    while some := list(islice(visits, _ROWS_AT_ONCE)):
        rows, usable = [dict(identity_cells(visit)) for visit in some], {}
        for at, visit in enumerate(some):
            try:
                rows[at] |= patient_cells(patient := visit.patient())
                usable[at] = TapeVisit(patient)
            except Exception as error:
                rows[at] |= failure_cells(error)
        for at, result in zip(usable, tape_only_results(list(usable.values())), strict=True):
            result = method.apply_without_pictures(result) if method else result
            rows[at] |= result_cells(result.with_messages(*some[at].notes()))
        yield from rows
