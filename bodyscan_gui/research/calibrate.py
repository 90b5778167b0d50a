"""Learning a site's own protocol from a table of results and a table of its reference measures."""

import os
from collections.abc import Collection
from pathlib import Path

import pandas as pd

from bodyscan_gui.calibration import Calibration, learn
from bodyscan_gui.calibration.model import MEASURE_NAMES
from bodyscan_gui.errors import InputError
from bodyscan_gui.intake.tables import SURPLUS, SURPLUS_CAUSE, parse_numbers, read_table
from bodyscan_gui.messages import Status
from bodyscan_gui.overwrite import require_free
from bodyscan_gui.research.result_rows import LEADING_COLUMNS, TRAILING_COLUMNS, result_columns, shape_columns

_TEXT_COLUMNS = ("id", "subject", "sex", "model_version", "status")
_OTHER_COLUMNS = (*LEADING_COLUMNS, *TRAILING_COLUMNS)
_AMOUNT = r"[-+]?\d+([.,]\d+)?([eE][-+]?\d+| ?(cm|mm|in|kg|%))?"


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
    numeric = [name for name in result_columns(MEASURE_NAMES, shape_columns()) if name not in _OTHER_COLUMNS]
    table = read_table(path, (*_TEXT_COLUMNS, *numeric))
    if "calibration" in table and table["calibration"].any():
        raise InputError(f"{path.name} is calibrated already: learn from a batch that was run without a calibration.")
    table = table[table["status"].str.lower() != Status.FAILED]
    if table.empty:
        raise InputError(f"Every row of {path.name} failed, so there is nothing to learn from.")
    return _typed(table, path, _TEXT_COLUMNS, numeric)


def _read_reference(path: Path) -> pd.DataFrame:
    table = read_table(path)
    # Names, dates and remarks are no measures; a column with one number in it is, and must be numbers throughout.
    candidates = [name for name in table if name not in (*_OTHER_COLUMNS, SURPLUS)]
    measures = [name for name in candidates if table[name].str.fullmatch(_AMOUNT).any()]
    if not measures:
        raise InputError(f"{path.name} has no column of numbers to learn.")
    return _typed(table, path, ["id"], measures)


def _typed(table: pd.DataFrame, path: Path, texts: Collection[str], numbers: Collection[str]) -> pd.DataFrame:
    if SURPLUS in table and (slipped := table[SURPLUS] != "").any():
        raise InputError(f"{path.name}, row {slipped.idxmax()}: {SURPLUS_CAUSE}")
    if (nameless := table["id"] == "").any():
        raise InputError(f"{path.name}, row {nameless.idxmax()}: This row has no id.")
    try:
        columns = {name: table[name].str.normalize("NFC") for name in texts}
        columns |= {name: parse_numbers(table[name]) for name in numbers}
    except InputError as error:
        raise InputError(f"{path.name}, {error}") from None
    return pd.DataFrame(columns).reset_index(drop=True)
