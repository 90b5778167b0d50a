"""Labels, buttons and layouts in the workstation's style. A `role` or `tone` selects rules of the style sheet."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from PySide6.QtCore import QObject, QPoint, QSize, Qt
from PySide6.QtGui import QAction, QKeyEvent, QPainter, QPaintEvent, QWheelEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QMenu,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from bodyscan_gui.ui.look.icons import set_icon

CAPTION_WIDTH_PX = 128

Target = TypeVar("Target", bound=QObject)
Box = TypeVar("Box", bound=QBoxLayout)
Item = QWidget | QLayout | int | None
"""A number is a gap in pixels, and None takes up the spare room."""


def configured(target: Target, **properties: object) -> Target:
    """Set Qt properties, as a constructor's keywords do; PySide's type stubs leave the inherited ones out."""
    for name, value in properties.items():
        # Not `setProperty`, which before PySide 6.10 refuses enums.
        getattr(target, f"set{name[0].upper()}{name[1:]}")(value)
    return target


def restyle(widget: QWidget, name: str, value: object) -> None:
    if widget.property(name) != value:
        widget.setProperty(name, value)
        widget.style().unpolish(widget)
        widget.style().polish(widget)


def label(text: str = "", role: str = "", *, wrap: bool = False) -> QLabel:
    """Always plain text: names and file names are never read as markup."""
    made = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    made.setProperty("role", role)
    return made


class OneLine(QLabel):
    """Takes the room that is left, and ends in an ellipsis where that is too little."""

    def __init__(self, text: str = "", role: str = "") -> None:
        super().__init__(text, textFormat=Qt.TextFormat.PlainText)
        self.setProperty("role", role)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            text = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, self.width())
            painter.drawText(self.rect(), self.alignment() | Qt.TextFlag.TextSingleLine, text)


def is_enter(event: QKeyEvent) -> bool:
    is_plain = not event.modifiers() & ~Qt.KeyboardModifier.KeypadModifier
    return is_plain and event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)


class Button(QPushButton):
    """Enter presses it while it has the focus, where Qt would do nothing, or press a dialog's default button."""

    def __init__(self, text: str) -> None:
        super().__init__(text, autoDefault=False)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if not is_enter(event):
            super().keyPressEvent(event)
        elif not event.isAutoRepeat():
            self.click()


class DropDown(QComboBox):
    """For a panel that scrolls: there, the wheel would change whichever choice passed under the pointer."""

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()


def button(text: str, run: Callable[[], object], glyph: str = "", role: str = "") -> QPushButton:
    made = Button(f" {text}" if glyph else text)
    made.setProperty("role", role)
    made.setIconSize(QSize(18, 18))
    if glyph:
        set_icon(made, glyph, "on_accent" if role == "primary" else "ink")
    made.clicked.connect(lambda: run())
    return made


def menu_button(text: str, glyph: str, menu: QMenu) -> QPushButton:
    made = button(text, lambda: None, glyph)
    made.setMenu(menu)
    return made


def tool_button(action: QAction, size_px: int = 22) -> QToolButton:
    made = QToolButton()
    made.setDefaultAction(action)
    made.setIconSize(QSize(size_px, size_px))
    made.setAccessibleName(action.text())
    action.visibleChanged.connect(lambda: made.setVisible(action.isVisible()))
    return made


def icon_button(glyph: str, tip: str, run: Callable[[], object]) -> QToolButton:
    made = configured(QToolButton(), toolTip=tip, accessibleName=tip)
    set_icon(made, glyph, "muted")
    made.clicked.connect(lambda: run())
    return made


def row(*items: Item, gap: int = 8, margin: int = 0, grows: Sequence[Item] = ()) -> QHBoxLayout:
    return _fill(QHBoxLayout(), items, gap, margin, grows)


def column(*items: Item, gap: int = 8, margin: int = 0, grows: Sequence[Item] = ()) -> QVBoxLayout:
    return _fill(QVBoxLayout(), items, gap, margin, grows)


def captioned(caption: str, widget: QWidget, width_px: int = CAPTION_WIDTH_PX) -> QHBoxLayout:
    text = label(caption, wrap=True)
    text.setFixedWidth(width_px)
    return row(text, widget)


def frame(layout: QLayout | None = None, role: str = "") -> QFrame:
    made = QFrame()
    made.setProperty("role", role)
    if layout is not None:
        made.setLayout(layout)
    return made


def rule() -> QFrame:
    return frame(role="rule")


def scrolled(layout: QLayout) -> QScrollArea:
    area = configured(
        QScrollArea(), widgetResizable=True, horizontalScrollBarPolicy=Qt.ScrollBarPolicy.ScrollBarAlwaysOff
    )
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setWidget(frame(layout, "scrolled"))
    return area


def strip(layout: QLayout, height_px: int = 72) -> QScrollArea:
    """A row that scrolls sideways."""
    area = scrolled(layout)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAsNeeded)
    area.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    area.setFixedHeight(height_px)
    return area


def scroll_to(widget: QWidget) -> None:
    """Bring the top of a widget as high in its scroll area as it will go."""
    holder = widget.parentWidget()
    while holder is not None and not isinstance(holder, QScrollArea):
        holder = holder.parentWidget()
    if holder is not None and (content := holder.widget()):
        holder.verticalScrollBar().setValue(widget.mapTo(content, QPoint()).y() - 8)


def side_card(layout: QLayout, width_px: int) -> QFrame:
    card = frame(column(scrolled(layout), margin=1), "card")
    card.setFixedWidth(width_px)
    return card


def empty(layout: QLayout) -> None:
    while (item := layout.takeAt(0)) is not None:
        if widget := item.widget():
            widget.hide()
            widget.deleteLater()


def _fill(layout: Box, items: tuple[Item, ...], gap: int, margin: int, grows: Sequence[Item]) -> Box:
    """The items in `grows` share the spare room evenly."""
    layout.setSpacing(gap)
    layout.setContentsMargins(margin, margin, margin, margin)
    for item in items:
        if item is None:
            layout.addStretch(1)
        elif isinstance(item, int):
            layout.addSpacing(item)
        elif isinstance(item, QLayout):
            layout.addLayout(item, int(item in grows))
        else:
            layout.addWidget(item, int(item in grows))
    return layout
