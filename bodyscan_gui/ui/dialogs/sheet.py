"""The frame that every dialog of settings shares."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QDialog, QWidget

from bodyscan_gui.ui.state.archive import FOR_ADMINISTRATORS
from bodyscan_gui.ui.state.workstation import Workstation
from bodyscan_gui.ui.widgets.notices import Notice
from bodyscan_gui.ui.widgets.parts import Item, button, column, configured, label, row


class SettingsDialog(QDialog):
    """Changes take effect at once. A window keeps each sheet, so a job may outlast its being on screen."""

    def __init__(self, parent: QWidget, work: Workstation, title: str) -> None:
        super().__init__(parent)
        configured(self, windowTitle=title)
        self.setWindowModality(Qt.WindowModality.WindowModal)
        self.work = work
        self.notice = Notice()
        self.for_administrators: list[QWidget] = []
        work.warned.connect(self._warn)
        self.finished.connect(lambda: self.notice.say(""))

    def fill(self, *items: Item, width_px: int) -> None:
        footer = row(None, button("Close", self.accept, role="primary"))
        self.setLayout(column(label(self.windowTitle(), "title"), *items, self.notice, None, footer, gap=10, margin=22))
        self.setMinimumWidth(width_px)

    def showEvent(self, event: QShowEvent) -> None:
        may_configure = self.work.archive.may_configure()
        for widget in self.for_administrators:
            widget.setEnabled(may_configure)
        if self.for_administrators and not may_configure:
            self.notice.say(FOR_ADMINISTRATORS)
        super().showEvent(event)

    def _warn(self, problem: str) -> None:
        if self.isVisible():
            self.notice.say(problem, "failed")
