"""Small dialogs that ask one thing."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QEvent, Qt
from PySide6.QtWidgets import QDialog, QLineEdit, QMessageBox, QWidget

from bodyscan_gui.errors import InputError
from bodyscan_gui.ui.widgets.notices import Notice
from bodyscan_gui.ui.widgets.parts import Button, Item, button, column, configured, label, row


class FormDialog(QDialog):
    """`submit` runs on the main button. If it raises `InputError`, the cause shows and what was typed stays."""

    def __init__(
        self, parent: QWidget, title: str, text: str, action: str, submit: Callable[[], object], *items: Item
    ) -> None:
        super().__init__(parent)
        configured(self, windowTitle="BodyScan", minimumWidth=480)
        self.setWindowModality(Qt.WindowModality.WindowModal)
        self.notice = Notice()
        self.confirm = button(action, partial(self._try, submit), role="primary")
        self.cancel = button("Cancel", self.reject)
        # Enter confirms what was typed, but never a bare question.
        (self.confirm if items else self.cancel).setDefault(True)
        head = (label(title, "title", wrap=True), label(text, "muted", wrap=True))
        self._actions = row(None, self.cancel, self.confirm)
        self.setLayout(column(*head, *items, self.notice, 4, self._actions, gap=10, margin=22))
        self.finished.connect(self.deleteLater)

    def open(self) -> None:
        super().open()
        self.resize(self.width(), self.heightForWidth(self.width()))  # Qt leaves room for narrower, taller text.
        boxes = (each for each in self.findChildren(QWidget) if not isinstance(each, Button) and _takes_focus(each))
        if self.confirm.isDefault() and not any(boxes):
            self.confirm.setFocus()  # Or Cancel would get it, and Enter would press that.

    def event(self, event: QEvent) -> bool:
        # Qt makes no room for wrapped text that appears later, as a refusal does.
        if event.type() == QEvent.Type.LayoutRequest and self.isVisible():
            self.resize(self.width(), max(self.height(), self.heightForWidth(self.width())))
        return super().event(event)

    def add_action(self, action: str, submit: Callable[[], object]) -> None:
        """Another way to submit, beside the main button."""
        made = button(action, partial(self._try, submit))
        self._actions.insertWidget(self._actions.indexOf(self.confirm), made)
        self.setTabOrder(self.cancel, made)

    def _try(self, submit: Callable[[], object]) -> None:
        try:
            submit()
        except InputError as error:
            self.notice.say(str(error), "failed")
        else:
            self.accept()


def _takes_focus(widget: QWidget) -> bool:
    return widget.isVisible() and widget.isEnabled() and bool(widget.focusPolicy() & Qt.FocusPolicy.TabFocus)


def line(name: str, text: str = "", hint: str = "", longest: int = 200) -> QLineEdit:
    return configured(QLineEdit(text), accessibleName=name, placeholderText=hint, maxLength=longest)


def secret(name: str, hint: str = "") -> QLineEdit:
    return configured(line(name, hint=hint, longest=1000), echoMode=QLineEdit.EchoMode.Password)


def required(text: str, cause: str) -> str:
    if not text.strip():
        raise InputError(cause)
    return text.strip()


def confirm(parent: QWidget, state: str, question: str, choice: str, *, safe: str) -> bool:
    return choose(parent, state, question, choice, safe=safe) == choice


def choose(parent: QWidget, state: str, question: str, *choices: str, safe: str) -> str:
    """Enter and Escape both give the safe answer."""
    box = configured(QMessageBox(parent), windowTitle="BodyScan", text=state, informativeText=question)
    box.setTextFormat(Qt.TextFormat.PlainText)
    buttons = {choice: box.addButton(choice, QMessageBox.ButtonRole.DestructiveRole) for choice in choices}
    box.setDefaultButton(box.addButton(safe, QMessageBox.ButtonRole.RejectRole))
    box.exec()
    box.deleteLater()
    return next((choice for choice, each in buttons.items() if each is box.clickedButton()), safe)
