"""Learning a site's own protocol from a table of results and a table of its reference measures."""

import os
from pathlib import Path

import pandas as pd

from bodyscan_gui.calibration import Calibration
from bodyscan_gui.calibration.learning import learn
from bodyscan_gui.calibration.model import MEASURE_NAMES
from bodyscan_gui.errors import InputError
from bodyscan_gui.intake.tables import read_table
from bodyscan_gui.messages import Status
from bodyscan_gui.overwrite import require_free
from bodyscan_gui.research.paired import NO_MEASURES, TEXT_COLUMNS, measure_columns, typed
from bodyscan_gui.research.result_rows import result_columns, shape_columns


def calibrate_files(
    results: str | os.PathLike[str],
    reference: str | os.PathLike[str],
    out: str | os.PathLike[str],
    *,
    overwrite: bool = False,
) -> Calibration:
    """Learn the reference's measures from a batch's results, and save what was learned to `out`."""
    require_free(Path(out), overwrite, inputs=(results, reference))
    calibration = learn(_read_results(Path(results)), _read_reference(Path(reference)))
    calibration.save(Path(out))
    return calibration


def _read_results(path: Path) -> pd.DataFrame:
    numeric = [name for name in result_columns(MEASURE_NAMES, shape_columns()) if name not in NO_MEASURES]
    table = read_table(path, (*TEXT_COLUMNS, *numeric))
    if "calibration" in table and table["calibration"].any():
        raise InputError(f"{path.name} is calibrated already: learn from a batch that was run without a calibration.")
    if "typed_tape" in table and table["typed_tape"].any():
        # Those fits lean on the tape already, so they would teach too small a correction.
        raise InputError(f"{path.name} was fitted with typed tape: learn from a batch that had no tape columns.")
    table = table[table["status"].str.lower() != Status.FAILED]
    if table.empty:
        raise InputError(f"Every row of {path.name} failed, so there is nothing to learn from.")
    return typed(table, path, TEXT_COLUMNS, numeric)


def _read_reference(path: Path) -> pd.DataFrame:
    table = read_table(path)
    return typed(table, path, ["id"], measure_columns(table, path))
