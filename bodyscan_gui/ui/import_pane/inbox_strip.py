"""The inbox's groups, each dragged onto the visit. They show no pictures, since another patient may see the screen."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QMimeData, Qt, QUrl
from PySide6.QtGui import QDesktopServices, QDrag, QDragEnterEvent, QMouseEvent
from PySide6.QtWidgets import QFrame

from bodyscan_gui.intake.inbox import InboxContents, InboxGroup
from bodyscan_gui.support.plural import count_of
from bodyscan_gui.ui.state.workstation import Workstation
from bodyscan_gui.ui.widgets.notices import Glyph, Notice
from bodyscan_gui.ui.widgets.parts import OneLine, button, column, empty, icon_button, label, row, strip

_MOST_SHOWN = 24
_REMINDER = (
    "The inbox folder still holds {} that you have added to visits, with faces uncovered. "
    "BodyScan never deletes the originals, there or on the phone."
)


class GroupCard(QFrame):
    def __init__(self, group: InboxGroup, add: Callable[[list[Path]], object]) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self.setCursor(Qt.CursorShape.OpenHandCursor)
        self.setFixedWidth(232)
        self.group = group
        self.add = icon_button("plus", "Add to this visit", lambda: add(group.paths))
        glyph = Glyph("video-outline" if group.files[0].is_clip else "image-multiple-outline", "accent", 24)
        words = column(OneLine(group.when, "strong"), OneLine(group.contents, "small"), gap=0)
        self.setLayout(row(glyph, words, self.add, margin=9, grows=[words]))

    def dragged_data(self) -> QMimeData:
        data = QMimeData()
        data.setUrls([QUrl.fromLocalFile(path) for path in self.group.paths])
        return data

    def mousePressEvent(self, event: QMouseEvent) -> None:
        event.accept()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        # The window's, since a file that arrives meanwhile replaces this card.
        drag = QDrag(self.window())
        drag.setMimeData(self.dragged_data())
        drag.setPixmap(self.grab())
        drag.setHotSpot(event.position().toPoint())
        drag.exec(Qt.DropAction.CopyAction)


class InboxStrip(QFrame):
    def __init__(self, work: Workstation, add: Callable[[list[Path]], object]) -> None:
        super().__init__()
        self.setAcceptDrops(True)
        self._work, self._add = work, add
        self._groups: tuple[InboxGroup, ...] = ()
        self.cards: list[GroupCard] = []
        self._row = row()
        self._cards = strip(self._row)
        self.state, self.reminder = OneLine("", "muted"), Notice()
        opening = button("Open the folder", self._open_folder, "folder-outline", "quiet")
        head = row(label("Inbox", "heading"), self.state, opening, gap=10, grows=[self.state])
        self.setLayout(column(head, self._cards, self.reminder, gap=6))
        work.inbox.changed.connect(self._refresh)
        self._refresh()

    def show_if_allowed(self) -> None:
        """The demo needs no account, and must not lead to patients' photos."""
        self.setVisible(self._work.settings.inbox is not None and bool(self._work.archive.staff))

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        """A group that is let go here again goes nowhere."""
        event.accept()

    def _open_folder(self) -> None:
        QDesktopServices.openUrl(QUrl.fromLocalFile(self._work.settings.inbox or ""))

    def _refresh(self) -> None:
        inbox = self._work.inbox
        contents = inbox.contents
        if (groups := contents.groups[:_MOST_SHOWN]) != self._groups:
            empty(self._row)
            self._groups, self.cards = groups, [GroupCard(group, self._add) for group in groups]
            for card in self.cards:
                self._row.addWidget(card)
            self._row.addStretch(1)
        self._cards.setVisible(bool(groups))
        self.state.setText("" if inbox.problem else _state(contents))
        if inbox.problem:
            self.reminder.say(inbox.problem, "failed")
        else:
            self.reminder.say(_REMINDER.format(count_of(len(contents.used), "file")) if contents.used else "", "review")


def _state(contents: InboxContents) -> str:
    if contents.copying:
        return f"Waiting for {count_of(contents.copying, 'file')} to finish copying…"
    said = "Check the time, and drag this patient's group onto the visit." if contents.groups else "Nothing new."
    if len(contents.groups) > _MOST_SHOWN:
        said += " Older ones are in the folder."
    return f"{said} {count_of(contents.unreadable, 'file')} cut short or damaged." if contents.unreadable else said
