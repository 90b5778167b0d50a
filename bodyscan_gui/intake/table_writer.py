"""Writing a table row by row, so that text stays text in a spreadsheet."""

import csv
import datetime
import re
import shutil
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any
from zipfile import ZIP_DEFLATED, ZipFile

from bodyscan_gui.errors import InputError
from bodyscan_gui.intake.sheets import FORMULA_START
from bodyscan_gui.support.files import FilePath, spooling

Cell = str | float | datetime.date | None
Row = Mapping[str, Cell]

_FORMULA = re.compile(FORMULA_START)
_HYPHENATED_WORD = re.compile(r"-[\w-]*")
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_OTHER_FORMATS = ("xls", "xlsm", "xlsb", "ods", "numbers", "pdf", "json", "parquet", "sav", "dta", "zip", "gz")


def require_table_name(path: FilePath) -> None:
    """Call this before long work. Another program would trust the name, and fail to open the file."""
    if (suffix := Path(path).suffix.lower())[1:] in _OTHER_FORMATS:
        raise InputError(f"BodyScan writes no {suffix} tables: name the file .xlsx or .csv.")


def write_table(path: FilePath, columns: Sequence[str], rows: Iterable[Row], encoding: str = "utf-8") -> None:
    """Write a workbook if `path` ends in .xlsx, otherwise CSV, with tabs for .tsv. It appears only once complete."""
    require_table_name(path)
    suffix = Path(path).suffix.lower()
    with spooling(path) as file:
        if suffix == ".xlsx":
            with TemporaryFile(dir=Path(path).parent) as sheet_file:
                _write_workbook(file, sheet_file, columns, rows)
        else:
            with open(file.fileno(), "w", encoding=encoding, errors="replace", newline="", closefd=False) as text:
                _write_csv(text, "\t" if suffix == ".tsv" else ",", columns, rows)


def _write_csv(file: IO[str], delimiter: str, columns: Sequence[str], rows: Iterable[Row]) -> None:
    writer = csv.writer(file, delimiter=delimiter)
    writer.writerow([_guarded(name, "") for name in columns])
    for row in rows:
        cells = zip(map(row.get, columns), columns, strict=True)
        writer.writerow([_guarded(cell, name) if isinstance(cell, str) else cell for cell, name in cells])


def _guarded(cell: str, column: str) -> str:
    """Put an apostrophe, which `read_table` takes off again, before text that a spreadsheet would run."""
    if not _FORMULA.match(cell):
        return cell
    # Other programs join on the ID, and a mere word after a hyphen can call nothing.
    return cell if column == "id" and _HYPHENATED_WORD.fullmatch(cell) else "'" + cell


class _Archive(ZipFile):
    """Takes a sheet from an open file, where openpyxl expects the name of one."""

    def write(self, source: Any, name: Any) -> None:  # type: ignore[override]
        source.seek(0)
        with self.open(name, "w") as member:
            shutil.copyfileobj(source, member)


def _write_workbook(file: IO[bytes], sheet_file: IO[bytes], columns: Sequence[str], rows: Iterable[Row]) -> None:
    from openpyxl import Workbook
    from openpyxl.cell.cell import WriteOnlyCell
    from openpyxl.worksheet._writer import WorksheetWriter
    from openpyxl.writer.excel import ExcelWriter

    workbook = Workbook(write_only=True)
    sheet = workbook.create_sheet("Results")
    sheet.freeze_panes = "B2"
    # Excel shows a date as ##### in a column of the usual width.
    sheet.sheet_format.baseColWidth = 14

    def typed(cell: Cell) -> object:
        if not isinstance(cell, str):
            return cell
        text = WriteOnlyCell(sheet, _NOT_IN_XML.sub("", cell))
        text.data_type = "s"
        return text

    # openpyxl's own writer keeps the rows under a name in the temporary folder, where a kill would leave them.
    sheet._writer = writer = WorksheetWriter(sheet, sheet_file)
    writer.cleanup = lambda: None
    writer.write_top()
    try:
        sheet.append([typed(name) for name in columns])
        for row in rows:
            sheet.append([typed(row.get(name)) for name in columns])
    finally:
        sheet.close()
    ExcelWriter(workbook, _Archive(file, "w", ZIP_DEFLATED)).save()
