"""A cohort's rows for the table and the contact sheet."""

from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, Any, cast

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QObject, QPersistentModelIndex, Qt
from PySide6.QtGui import QColor

from bodyscan_gui.core.messages import Status
from bodyscan_gui.report.units import Units, format_value
from bodyscan_gui.ui.look.colours import colours

if TYPE_CHECKING:
    from bodyscan_gui.intake.table_writer import Row
    from bodyscan_gui.research.cohort.overlays import Overlay
    from bodyscan_gui.research.cohort.results_table import ResultsTable
    from bodyscan_gui.research.cohort.review import Cohort

Index = QModelIndex | QPersistentModelIndex
TITLES = {
    "id": "ID",
    "status": "Status",
    "overlap": "Overlap",
    "sex": "Sex",
    "age_y": "Age",
    "bmi": "BMI",
    "waist_who_cm": "Waist",
    "hip_cm": "Hip",
    "fat_pct": "Body fat",
    "corrected": "Corrected",
    "message": "Message",
}
NAMES = tuple(TITLES)
_FIGURES = ("overlap", "age_y", "bmi", "waist_who_cm", "hip_cm", "fat_pct")
_ROOT = QModelIndex()


@dataclass(frozen=True)
class Entry:
    position: int
    cells: dict[str, Any]

    @classmethod
    def of(cls, position: int, row: "Row") -> "Entry":
        overlaps = [value for name, value in row.items() if name.startswith("iou_") and isinstance(value, float)]
        cells = {name: row.get(name) for name in (*NAMES, "message_codes")}
        return cls(position, cells | {"overlap": min(overlaps, default=None)})

    @property
    def status(self) -> Status:
        return Status(self.cells["status"])

    def order(self, name: str) -> tuple[Any, ...]:
        """By status, the worst fit comes first: failed, then review, each by its least overlap."""
        if name == "status":
            return -list(Status).index(self.status), self.cells["overlap"] or 0
        return self.cells[name] is not None, self.cells[name]

    def text(self, name: str, units: Units) -> str:
        value = self.cells[name]
        if value is None:
            return ""
        if name not in _FIGURES:
            return "OK" if (name, value) == ("status", "ok") else value if name in ("id", "message") else value.title()
        plain = {"overlap": f"{100 * value:.1f} %", "age_y": str(int(value)), "bmi": f"{value:.1f}"}
        return plain.get(name) or format_value(name, value, units)


class CohortTable(QAbstractTableModel):
    def __init__(self, parent: QObject, units: Units) -> None:
        super().__init__(parent)
        self.units = units
        self.entries: list[Entry] = []
        self.shown: list[Entry] = []
        self._only: Status | None = None
        self._sorting = NAMES.index("status"), Qt.SortOrder.AscendingOrder
        self.overlays = lru_cache(maxsize=512)(self._overlays)
        self.cohort: Cohort | ResultsTable | None = None

    def show_cohort(self, cohort: "Cohort | ResultsTable", entries: list[Entry]) -> None:
        self.cohort, self.entries = cohort, entries
        self.overlays.cache_clear()
        self.sort(*self._sorting)

    @property
    def batch(self) -> "Cohort | None":
        """The cohort, if it has fits that can be corrected."""
        return cast("Cohort", self.cohort) if self.cohort and self.cohort.has_fits else None

    def replace(self, entry: Entry) -> None:
        """The row keeps its place, so that the next one to look at is still below it."""
        self.entries[entry.position] = entry
        self.shown = [self.entries[each.position] for each in self.shown]
        self.overlays.cache_clear()
        self.dataChanged.emit(self.index(0, 0), self.index(len(self.shown) - 1, len(NAMES) - 1))

    def show_only(self, status: Status | None) -> None:
        self._only = status
        self.sort(*self._sorting)

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        self._sorting = column, order
        self.beginResetModel()
        chosen = (each for each in self.entries if self._only in (None, each.cells["status"]))
        backwards = order == Qt.SortOrder.DescendingOrder
        self.shown = sorted(chosen, key=lambda each: each.order(NAMES[column]), reverse=backwards)
        self.endResetModel()

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.shown)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return len(NAMES)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        return TITLES[NAMES[section]] if role == Qt.ItemDataRole.DisplayRole else _alignment(NAMES[section], role)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        entry, name = self.shown[index.row()], NAMES[index.column()]
        if role == Qt.ItemDataRole.DisplayRole:
            return entry.text(name, self.units)
        if role == Qt.ItemDataRole.ForegroundRole and name == "status":
            return QColor(getattr(colours(), entry.status))
        return _alignment(name, role)

    def _overlays(self, position: int) -> "list[Overlay]":
        return self.cohort.overlays(position) if self.cohort else []


def _alignment(name: str, role: int) -> Qt.AlignmentFlag | None:
    if role != Qt.ItemDataRole.TextAlignmentRole:
        return None
    flags = Qt.AlignmentFlag
    of_text = flags.AlignHCenter if name in ("sex", "corrected") else flags.AlignLeft
    return flags.AlignVCenter | (flags.AlignRight if name in _FIGURES else of_text)
