"""Rows of text in a table that is as tall as they are."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QFont
from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem

from bodyscan_gui.report.what_if_rows import Row
from bodyscan_gui.ui.widgets.parts import configured

_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


class RowTable(QTreeWidget):
    def __init__(self, name: str, headings: Sequence[str], width_px: int = 84) -> None:
        super().__init__()
        configured(self, rootIsDecorated=False, indentation=0, uniformRowHeights=True, accessibleName=name)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setSelectionMode(QTreeWidget.SelectionMode.NoSelection)
        self.setHeaderLabels(["", *headings])
        self.header().setStretchLastSection(False)
        self.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        for place in range(1, self.columnCount()):
            self.setColumnWidth(place, width_px)
            self.headerItem().setTextAlignment(place, _RIGHT)
        self.rows: dict[str, Row] = {}

    def show_rows(self, rows: Sequence[Row]) -> None:
        self.rows = {each.name: each for each in rows}
        self.clear()
        strong = QFont(self.font())
        strong.setWeight(QFont.Weight.DemiBold)
        for each in rows:
            item = QTreeWidgetItem(self, list(each.cells[: self.columnCount()]))
            for place in range(self.columnCount()):
                item.setFont(place, strong if each.is_given else self.font())
                if place:
                    item.setTextAlignment(place, _RIGHT)
        self.setFixedHeight(self.header().sizeHint().height() + len(rows) * self.sizeHintForRow(0) + 2)
        self.setVisible(bool(rows))
