"""Inline messages, and the placeholder of an empty pane."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QFrame, QWidget

from bodyscan_gui.core.messages import Message, Status
from bodyscan_gui.ui.look.icons import icon
from bodyscan_gui.ui.widgets.parts import column, empty, label, restyle, row

_GLYPHS = {"accent": "information-outline", "ok": "check-circle", "review": "alert", "failed": "close-circle"}


class Glyph(QWidget):
    def __init__(self, glyph: str, role: str, size_px: int) -> None:
        super().__init__()
        self.glyph, self.role = glyph, role
        self.setFixedSize(size_px, size_px)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            icon(self.glyph, self.role).paint(painter, self.rect())


class Notice(QFrame):
    """Hidden while it has nothing to say. Its tone is `accent` or a `Status`, and shows in shape as well as colour."""

    def __init__(self, *extras: QWidget) -> None:
        super().__init__()
        self.setProperty("role", "notice")
        self._glyph = Glyph(_GLYPHS["accent"], "accent", 18)
        self._text = label(wrap=True)
        layout = row(self._glyph, self._text, *extras, grows=[self._text])
        layout.setContentsMargins(10, 8, 10, 8)
        self.setLayout(layout)
        self.hide()

    @property
    def text(self) -> str:
        return self._text.text()

    def say(self, text: str, tone: str = "accent") -> None:
        self._text.setText(text)
        self._glyph.glyph, self._glyph.role = _GLYPHS[tone], tone
        restyle(self, "tone", str(tone))
        self.setVisible(bool(text))
        self.update()


class MessageList(QWidget):
    """Worst first. Beyond `most`, the rest are only counted."""

    def __init__(self, most: int | None = None) -> None:
        super().__init__()
        self._most = most
        self._layout = column(gap=6)
        self.setLayout(self._layout)
        self.messages: list[Message] = []
        self.hide()

    def show_messages(self, messages: Sequence[Message]) -> None:
        ordered = sorted(messages, key=lambda message: list(Status).index(message.status), reverse=True)
        if ordered == self.messages:
            return
        self.messages = ordered
        empty(self._layout)
        for message in ordered[: self._most]:
            notice = Notice()
            self._layout.addWidget(notice)
            notice.say(message.text, "accent" if message.status is Status.OK else message.status)
        if self._most and len(ordered) > self._most:
            self._layout.addWidget(label(f"and {len(ordered) - self._most} more, in the report", "small"))
        self.setVisible(bool(ordered))


class Placeholder(QWidget):
    """What an empty pane shows: why it is empty, and what to do next."""

    def __init__(self, glyph: str, title: str = "", text: str = "", *actions: QWidget) -> None:
        super().__init__()
        self.title, self.text = label(title, "title"), label(text, "muted", wrap=True)
        for each in (self.title, self.text):
            each.setAlignment(Qt.AlignmentFlag.AlignCenter)
        picture = row(None, Glyph(glyph, "accent", 56), None)
        self.setLayout(column(None, picture, self.title, self.text, 6, row(None, *actions, None), None, margin=24))

    def say(self, title: str, text: str) -> None:
        self.title.setText(title)
        self.text.setText(text)
