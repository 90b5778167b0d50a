"""Every value of a result, with its interval."""

from collections.abc import Callable

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QColor, QFont
from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem

from bodyscan_gui.quantities import PICTURE_BMI, QUANTITIES, Group, describe
from bodyscan_gui.report.units import Units, format_interval, format_number, unit_of
from bodyscan_gui.results import Result
from bodyscan_gui.ui.look.colours import colours
from bodyscan_gui.ui.widgets.parts import configured

_TITLES = {
    Group.GIRTH: "Girths",
    Group.COMPOSITION: "Composition",
    Group.INDEX: "Indices",
    Group.LENGTH: "Lengths",
    Group.SIZE: "Volumes and surface",
    None: "Learned on your own data",
}
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


class MeasureTable(QTreeWidget):
    picked = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        configured(self, rootIsDecorated=False, indentation=0, uniformRowHeights=True, accessibleName="Measures")
        self.setHeaderLabels(["", "Value", "", "90 % interval"])
        self.header().setStretchLastSection(False)
        self.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        for place, width in ((1, 64), (2, 52), (3, 104)):
            self.setColumnWidth(place, width)
        for place in (1, 3):
            self.headerItem().setTextAlignment(place, _RIGHT)
        self.rows: dict[str, QTreeWidgetItem] = {}
        self.currentItemChanged.connect(self._pick)

    def _pick(self, item: QTreeWidgetItem | None) -> None:
        if item is not None and item.parent() is not None:
            self.picked.emit(item.data(0, Qt.ItemDataRole.UserRole))

    def show_result(self, result: Result | None, units: Units, hides: Callable[[str], bool]) -> None:
        self.rows = {}
        self.clear()
        if result is None:
            return
        scheme, strong = colours(), QFont(self.font())
        strong.setWeight(QFont.Weight.DemiBold)
        for group, title in _TITLES.items():
            names = [name for name in result.values if _group(name) is group and not hides(name)]
            if not names:
                continue
            heading = QTreeWidgetItem(self, [title])
            heading.setFlags(Qt.ItemFlag.ItemIsEnabled)
            heading.setFont(0, strong)
            heading.setForeground(0, QColor(scheme.accent))
            for name in names:
                quantity, estimate = describe(name), result.values[name]
                cells = [quantity.label, format_number(name, estimate.value, units), unit_of(name, units)]
                item = QTreeWidgetItem(heading, [*cells, format_interval(name, estimate, units) or "as typed"])
                item.setData(0, Qt.ItemDataRole.UserRole, name)
                item.setToolTip(0, quantity.site)
                item.setFont(1, strong)
                for place in (1, 3):
                    item.setTextAlignment(place, _RIGHT)
                for place in (2, 3):
                    item.setForeground(place, QColor(scheme.muted))
                self.rows[name] = item
        self.expandAll()


def _group(name: str) -> Group | None:
    return describe(name).group if name in QUANTITIES or name == PICTURE_BMI.name else None
