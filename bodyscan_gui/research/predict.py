"""Body composition for a table of tape measures."""

import os
from collections import Counter
from functools import partial
from pathlib import Path

from bodyscan_gui.analysis import analyze
from bodyscan_gui.intake.manifest import Manifest
from bodyscan_gui.messages import Status
from bodyscan_gui.overwrite import require_free
from bodyscan_gui.progress import Progress, silent
from bodyscan_gui.quantities import QUANTITIES
from bodyscan_gui.research.result_rows import result_columns, result_row, write_results


def predict_table(
    table: str | os.PathLike[str], out: str | os.PathLike[str], *, overwrite: bool = False, progress: Progress = silent
) -> Counter[Status]:
    """Treat each row as a tape-only visit, write the results in the table's order, and count their statuses."""
    require_free(Path(out), overwrite, inputs=(table,))
    visits = Manifest(table)
    rows = (result_row(visit, partial(analyze, views=())) for visit in visits)
    return write_results(out, result_columns(QUANTITIES), rows, len(visits), progress)
