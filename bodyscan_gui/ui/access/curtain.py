"""Hiding the whole window while nobody is signed in, and noticing the input that keeps it unlocked."""

from PySide6.QtCore import QEvent, QObject
from PySide6.QtGui import QAction, QGuiApplication, QWindow
from PySide6.QtWidgets import QDialog, QMainWindow, QMenu, QStackedWidget, QWidget
from shiboken6 import isValid

from bodyscan_gui.ui.access.door_page import DoorPage
from bodyscan_gui.ui.state.door import DoorStage
from bodyscan_gui.ui.state.workstation import Workstation

_INPUT = (QEvent.Type.KeyPress, QEvent.Type.MouseButtonPress, QEvent.Type.MouseMove, QEvent.Type.Wheel)


class Curtain(QStackedWidget):
    def __init__(self, window: QMainWindow, work: Workstation, inside: QWidget) -> None:
        super().__init__()
        self._window, self._work, self._inside = window, work, inside
        self.page = DoorPage(work)
        self.addWidget(inside)
        self.addWidget(self.page)
        self._hidden: list[QWidget] = []
        self._stopped: list[QAction] = []
        self._hidden_from = ""
        self._watcher = _InputWatcher(self, work)
        work.door.changed.connect(self.follow)
        work.door.changed.connect(lambda: self._watcher.watch(window.windowHandle()))
        # No earlier than this: the curtain takes the focus, and so commits whatever the form still holds.
        work.visit.details_changed.connect(self.follow)

    @property
    def is_drawn(self) -> bool:
        return self.currentWidget() is self.page

    def follow(self) -> None:
        work = self._work
        # The demo needs no account, and nothing of the records is on the screen before the first sign-in.
        is_demo = work.filing.is_demo and not work.archive.staff
        is_shut = work.door.stage is not DoorStage.OPEN and not is_demo
        if is_shut == self.is_drawn:
            return
        self.setCurrentWidget(self.page if is_shut else self._inside)
        self._window.setAcceptDrops(not is_shut)
        if is_shut:
            self._draw()
        else:
            self._open()

    def _draw(self) -> None:
        self._stopped = [action for action in self._window.actions() if action.isEnabled()]
        for action in self._stopped:
            action.setEnabled(False)
        self._hidden_from = self._work.archive.staff
        self.hide_other_windows()
        self.page.focus_first_gap()

    def hide_other_windows(self) -> None:
        """Each before those that it opened, which is the order to show them in again."""
        for other in self._window.findChildren(QWidget):
            if other.isWindow() and other.isVisible() and other.parentWidget() is not self.page:
                if not isinstance(other, QMenu):
                    self._hidden.append(other)
                other.hide()

    def _open(self) -> None:
        for action in self._stopped:
            action.setEnabled(True)
        hidden, self._hidden = list(filter(isValid, self._hidden)), []
        for each in hidden:
            # One account's open dialog must not be confirmed by another.
            if isinstance(each, QDialog) and self._hidden_from != self._work.archive.staff:
                each.reject()
            else:
                each.show()


class _InputWatcher(QObject):
    """On whichever window has the keyboard: a filter on the whole application would slow every paint."""

    def __init__(self, curtain: Curtain, work: Workstation) -> None:
        super().__init__(curtain)
        self._curtain, self._door = curtain, work.door
        app = QGuiApplication.instance()
        assert isinstance(app, QGuiApplication)
        app.focusWindowChanged.connect(self.watch)

    def watch(self, window: QWindow | None) -> None:
        if window and self._door.idle.isActive():
            window.installEventFilter(self)
        # Work that ends behind the curtain may open a window of its own, such as a signed report.
        if self._curtain.is_drawn:
            self._curtain.hide_other_windows()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in _INPUT:
            self._door.restart_idle_timer()
        return False
