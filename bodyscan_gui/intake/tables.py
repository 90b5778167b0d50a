"""Reading CSV files and workbooks as people save them."""

import math
import os
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice, zip_longest
from pathlib import Path

import pandas as pd

from bodyscan_gui.errors import InputError
from bodyscan_gui.intake.sheets import Grid, open_sheets
from bodyscan_gui.support.files import FilePath
from bodyscan_gui.support.notices import notify

MAX_ROWS = 100_000
MAX_MEGABYTES = 250
MAX_TITLE_ROWS = 50

SURPLUS = "surplus cells"
"""The column for whatever a row holds to the right of the header's last name. No name in a file becomes this."""
SURPLUS_CAUSE = "This row has more cells than the header: look for a comma inside a number or a name."

_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?", re.IGNORECASE)
_THOUSANDS = r"[-+]?[1-9]\d?\d?{}\d\d\d"
_MISSING = frozenset({"", "-", "--", "–", "—", ".", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "null", "none", "\\n"})
_INVISIBLE = dict.fromkeys(map(ord, "\0\x1a\u200b\ufeff"))
_SUMMARY = re.compile(
    r"(?i)((grand |sub-?)?totals?|sum|summe|gesamt|mean|average|avg|median|sd|std\.? ?dev|min(imum)?|max(imum)?|count)"
    r"( ?\(.*\))?:?"
)
_UNIT = re.compile(r"(?i)[(\[]?([mc]?m|in|inches|k?g|lbs?|%|y|yrs|years|weeks|kg/m[2²]|units?)[)\]]?")
_CODE = re.compile(r"([^\W_]+) ?= ?([^\W_]+)")


def read_table(
    path: FilePath,
    required: Collection[str] = ("id",),
    aliases: Mapping[str, str] | Callable[[str], str] | None = None,
    keep_surplus: bool = False,
) -> pd.DataFrame:
    """Every cell as text, indexed by the row number that a spreadsheet shows, without empty rows and totals.

    Each title becomes its `column_name`, which is then looked up in `aliases`. The header is the row that names the
    `required` columns, and that also settles a CSV file's separator and a workbook's sheet. A title may explain its
    column's codes: `sex (1=male, 2=female)`. A row with more cells than the header is refused, unless `keep_surplus`
    lets it fail alone. Call `account_for` once it is known which columns are used.
    """
    path = Path(path)
    header = _Header(path.name, required, aliases or {})
    try:
        if path.stat().st_size > MAX_MEGABYTES * 1e6:
            raise InputError(f"{path.name} is larger than {MAX_MEGABYTES} MB: split it.")
        with open_sheets(path) as sheets:
            table = header.table(*header.find(sheets))
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror or error}.") from error
    if SURPLUS in table and not keep_surplus:
        raise InputError(f"{path.name}, row {(table[SURPLUS] != '').idxmax()}: {SURPLUS_CAUSE}")
    return table


def account_for(table: pd.DataFrame, used: Collection[str]) -> None:
    """Tell the user what was left out of a table from `read_table`, and refuse it if the `used` columns are garbled."""
    source: _Source = table.attrs["source"]
    if source.is_guessed and not all("".join(table[name]).isascii() for name in table if name in used):
        if source.is_garbled:
            raise _not_unicode(source.file_name)
        notify(f"{source.file_name} was read as Windows-1252: if its letters come out wrong, save it as CSV UTF-8.")
    if unused := [title_of(table, name) for name in table if name not in used and name != SURPLUS]:
        notify(f"These columns of {source.file_name} are not used: {', '.join(unused)}.")
    if source.summary_rows:
        notify(
            f"These rows of {source.file_name} are totals, and left out: {', '.join(map(str, source.summary_rows))}."
        )


def title_of(table: pd.DataFrame, name: str) -> str:
    """A column's title as the file has it."""
    return str(table.attrs["source"].titles.get(name, name))


def column_name(title: str) -> str:
    """`Height (cm)` is `height_cm`, and `Fat %` is `fat_pct`."""
    return "_".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", title).lower().replace("%", " pct ")))


def is_missing(cell: str) -> bool:
    return cell.lower() in _MISSING


def path_in(folder: Path, cell: str) -> Path | None:
    """The file that a cell names, from the table's folder. Windows copies a path with quotes and backslashes."""
    if is_missing(cell):
        return None
    if len(cell) > 2 and cell[0] + cell[-1] in ('""', "''", "“”", "„“"):
        cell = cell[1:-1]
    if cell.startswith("file:///"):
        from urllib.request import url2pathname

        return Path(url2pathname(cell.removeprefix("file://")))
    return folder / os.path.expanduser(cell.replace("\\", "/"))  # noqa: PTH111 (Path's raises for a name like ~a.png)


def parse_number(cell: str) -> float:
    """A number with a decimal point or a decimal comma; NaN for a cell that is empty or marked as missing."""
    if is_missing(cell):
        return math.nan
    text = unicodedata.normalize("NFKC", cell).replace("\N{MINUS SIGN}", "-")
    if not _NUMBER.fullmatch(text) or not math.isfinite(number := float(text.replace(",", "."))):
        raise InputError(f"{cell!r} is not a number.")
    return number


def without_exponent(cell: str) -> str:
    """Programs write numbers such as 1.72e2, which the readers of typed text do not take."""
    return f"{parse_number(cell):f}" if re.search(r"\d[eE][-+]?\d", cell) else cell


def parse_numbers(column: pd.Series) -> pd.Series:
    """A column of `read_table` as numbers. An error names the row and the column."""
    column = _ungrouped(column)
    commas = column[[("," in cell) for cell in column]]
    # 1,250 is a decimal only beside other decimal commas, and there 1.250 is not.
    grouped = commas.str.fullmatch(_THOUSANDS.format(","))
    unclear = commas if grouped.all() else column[column.str.fullmatch(_THOUSANDS.format(r"\."))]
    if not unclear.empty:
        raise InputError(
            f"row {unclear.index[0]}, {column.name}: {unclear.iloc[0]!r} can be read two ways: "
            "save the numbers with a decimal point and no thousands separator."
        )
    numbers = pd.to_numeric(column, errors="coerce").astype(float)
    others = {}
    for row, cell in column[~(numbers.abs() < math.inf)].items():
        try:
            others[row] = parse_number(cell)
        except InputError as error:
            raise InputError(f"row {row}, {column.name}: {error}") from None
    numbers.loc[list(others)] = list(others.values())
    return numbers


def _ungrouped(column: pd.Series) -> pd.Series:
    """Without thousands separators, where one number such as 1,250.5 or 1 250 shows which mark they are."""
    text = "\n".join(column)
    for mark, decimals in ((",", r"\.\d+"), (r"\.", r",\d+"), ("[ '\xa0\u202f]", r"([.,]\d+)?")):
        if re.search(rf"(?m)\d{mark}\d\d\d{decimals}$", text):
            is_grouped = column.str.fullmatch(rf"[-+]?[1-9]\d?\d?(?:{mark}\d\d\d)+(?:{decimals})?")
            return column.where(~is_grouped, column.str.replace(mark, "", regex=True))
    return column


@dataclass(frozen=True)
class _Source:
    file_name: str
    titles: Mapping[str, str]
    summary_rows: Sequence[int]
    is_guessed: bool
    is_garbled: bool

    def __deepcopy__(self, _: object) -> "_Source":
        return self  # pandas copies a table's attributes at every operation.


class _Header:
    def __init__(
        self, file_name: str, required: Collection[str], aliases: Mapping[str, str] | Callable[[str], str]
    ) -> None:
        self._file_name, self._required = file_name, required
        self._alias = aliases if callable(aliases) else lambda name: aliases.get(name, name)

    def find(self, sheets: Sequence[Grid]) -> tuple[Grid, int]:
        """The sheet that holds the table, and the position of its header."""
        found = [(self._best((sheet.first_rows or sheet.rows)()), sheet) for sheet in sheets]
        tables = [sheet.title for (count, _, _), sheet in found if sheet.title and count == len(self._required)]
        if len(tables) > 1:
            raise InputError(f"{self._file_name} has a table on several sheets ({', '.join(tables)}): keep one.")
        (_, _, position), sheet = max(found, key=lambda each: each[0])
        return sheet, -position

    def table(self, sheet: Grid, position: int) -> pd.DataFrame:
        rows = sheet.rows()
        titles = _cells(next(islice(rows, position, None), []))
        if sheet.is_garbled and not "".join(titles).isascii():
            raise _not_unicode(self._file_name)
        below = _cells(next(rows, []))
        if (
            any(below)
            and all(is_missing(cell) or _UNIT.fullmatch(cell) for cell in below)
            and len(below) <= len(titles)
        ):
            titles, below = [_with_unit(*each) for each in zip_longest(titles, below, fillvalue="")], []
        names = self._checked_names(titles)
        width, data, summary_rows = len(names), {}, []
        for number, row in enumerate(chain([below], rows), position + 2):
            cells = _cells(row)
            if _is_summary(cells):
                summary_rows.append(number)
            # Joined files repeat their header.
            elif any(cells) and cells != titles:
                data[number] = [*cells[:width], *[""] * (width - len(cells)), "".join(cells[width:])]
            if len(data) > MAX_ROWS:
                raise InputError(f"{self._file_name} has more than {MAX_ROWS:,} rows: split it.")
        if not data:
            raise InputError(f"{self._file_name} has no rows below its header.")
        shown = {name or f"column {at + 1}": " ".join(titles[at].split()) for at, name in enumerate(names)}
        table = pd.DataFrame(list(data.values()), index=list(data), columns=[*shown, SURPLUS], dtype=object)
        table = table.drop(columns=[name for name in table if name not in names and not table[name].any()])
        for name in filter(None, names):
            if codes := _codes(shown[name]):
                table[name] = [codes.get(cell.casefold().removesuffix(".0"), cell) for cell in table[name]]
            if not sheet.shows_formats and name.endswith("_pct"):
                self._refuse_fractions(shown[name], table[name])
        shown = {name: title or f"{name} (no title)" for name, title in shown.items()}
        table.attrs["source"] = _Source(self._file_name, shown, summary_rows, sheet.is_guessed, sheet.is_garbled)
        return table

    def _names(self, titles: Sequence[str]) -> list[str]:
        """A column with the very name keeps it, and one that only means the same is left unused."""
        plain = [column_name(_CODE.sub("", title) if _codes(title) else title) for title in titles]
        return [name if (alias := self._alias(name)) in plain else alias for name in plain]

    def _best(self, rows: Iterable[Sequence[str]]) -> tuple[int, int, int]:
        """Of the likeliest header: how many required names it has, how many names in all, and minus its position."""
        candidates = map(self._names, islice(rows, MAX_TITLE_ROWS + 1))
        return max(
            ((len({*self._required} & {*names}), sum(map(bool, names)), -at) for at, names in enumerate(candidates)),
            default=(0, 0, 0),
        )

    def _checked_names(self, titles: Sequence[str]) -> list[str]:
        """Up to the last column that has one."""
        names = self._names(titles)
        if lacking := [name for name in self._required if name not in names]:
            raise InputError(f"{self._file_name} has no column named {' or '.join(lacking[:3])}.")
        if twice := [name for name, count in Counter(names).items() if name and count > 1]:
            both = " and ".join(title for title, name in zip(titles, names, strict=True) if name == twice[0])
            raise InputError(f"{self._file_name} has more than one column for {twice[0]}: {both}.")
        return names[: max(at for at, name in enumerate(names) if name) + 1]

    def _refuse_fractions(self, title: str, column: pd.Series) -> None:
        if 0 < pd.to_numeric(column, errors="coerce").abs().max() < 1:
            raise InputError(f"{self._file_name} does not say whether {title} holds percentages: save it as .xlsx.")


def _cells(row: Sequence[str]) -> list[str]:
    if "".join(row).isprintable():
        return [cell.strip() for cell in row]
    return [cell.translate(_INVISIBLE).strip() for cell in row]


def _with_unit(title: str, unit: str) -> str:
    """From a row of units below the header."""
    word = column_name(unit)
    is_needed = word in ("cm", "mm", "m", "in", "inches", "kg", "g", "lb", "lbs", "pct")
    return f"{title} {unit}" if is_needed and not column_name(title).endswith(f"_{word}") else title


def _is_summary(cells: Sequence[str]) -> bool:
    """A word such as "Total", and after it no other word."""
    filled = filter(None, cells)
    return bool(_SUMMARY.fullmatch(next(filled, ""))) and all(
        is_missing(cell) or re.search(r"^[-+#]?[\d.,]|^#|^n ?=", cell) for cell in filled
    )


def _codes(title: str) -> dict[str, str]:
    """From `1=male, 2=female` or `male=1, female=2`: the shorter side of each pair is the code."""
    pairs = (sorted(pair, key=lambda side: (not side.isdigit(), len(side))) for pair in _CODE.findall(title))
    return {code.casefold(): word for code, word in pairs if len(code) == 1}


def _not_unicode(file_name: str) -> InputError:
    return InputError(
        f"{file_name} is in an old encoding that cannot be told for sure, so its letters would come out wrong: "
        "save it as CSV UTF-8 or as .xlsx."
    )
