"""A choice among a few values, all in view."""

from collections.abc import Mapping
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QFrame, QPushButton

from bodyscan_gui.ui.widgets.parts import configured, row


class Segments(QFrame):
    chosen = Signal(object)
    """By the user; `show_value` is silent."""

    def __init__(self, labels: Mapping[Any, str], value: object = None) -> None:
        super().__init__()
        self.setProperty("role", "segments")
        self.buttons = {
            each: configured(QPushButton(text), autoDefault=False, checkable=True) for each, text in labels.items()
        }
        for each, button in self.buttons.items():
            button.setProperty("role", "segment")
            button.clicked.connect(lambda _=False, each=each: self.choose(each))
        self.setLayout(row(*self.buttons.values(), gap=2, margin=2))
        self.show_value(value)

    def show_value(self, value: object) -> None:
        self.value: Any = value
        had_focus = any(button.hasFocus() for button in self.buttons.values())
        tab_stop = value if value in self.buttons else next(iter(self.buttons))
        for each, button in self.buttons.items():
            # Exclusive buttons follow the arrow keys, but refuse to be all unchecked.
            button.setAutoExclusive(False)
            button.setChecked(each == value)
            button.setAutoExclusive(True)
            button.setFocusPolicy(Qt.FocusPolicy.TabFocus if each == tab_stop else Qt.FocusPolicy.NoFocus)
        if had_focus:  # Space must not undo a value that was just filled in.
            self.buttons[tab_stop].setFocus()

    def choose(self, value: object) -> None:
        self.show_value(value)
        self.chosen.emit(value)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """A choice's first letter makes it. Enter never does, since staff press it to pass through a form."""
        for each, button in self.buttons.items():
            if button.text()[:1].lower() == event.text().lower() and button.isEnabled():
                button.setFocus()
                self.choose(each)
                return
        event.ignore()
