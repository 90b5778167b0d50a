"""Small dialogs that ask one thing."""

import datetime
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QDialog, QLineEdit, QWidget

from bodyscan_gui.errors import InputError
from bodyscan_gui.intake.units import parse_birth_date
from bodyscan_gui.patient import Sex
from bodyscan_gui.records.identity import Identity
from bodyscan_gui.ui.widgets.notices import Notice
from bodyscan_gui.ui.widgets.parts import Item, button, captioned, column, configured, label, row
from bodyscan_gui.ui.widgets.segments import Segments

if TYPE_CHECKING:
    from bodyscan_gui.records.patients import PatientRecord


class Form(QDialog):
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


def line(name: str, text: str = "", hint: str = "", longest: int = 200) -> QLineEdit:
    return configured(QLineEdit(text), accessibleName=name, placeholderText=hint, maxLength=longest)


def required(text: str, cause: str) -> str:
    if not text.strip():
        raise InputError(cause)
    return text.strip()


def read_date(text: str) -> datetime.date:
    day = parse_birth_date(text)
    if day is None or day > datetime.date.today():
        raise InputError("Type a date that has passed, as year-month-day: 1985-03-24.")
    return day


def staff_box(names: list[str], current: str) -> QComboBox:
    box = configured(QComboBox(), editable=True, accessibleName="Your name")
    box.addItems(names)
    box.setCurrentText(current)
    if edit := box.lineEdit():
        configured(edit, placeholderText="Pick or type your name", maxLength=80)
    return box


def ask_identity(parent: QWidget, record: "PatientRecord", then: Callable[[Identity], object]) -> None:
    who = record.identity
    name, patient_id = line("Name", who.name), line("Patient ID", who.patient_id, longest=64)
    born = line("Date of birth", who.birth_date.isoformat() if who.birth_date else "", "1985-03-24")
    sex = Segments({each: each.title() for each in Sex}, who.sex)

    def submit() -> None:
        required(name.text() + patient_id.text(), "A patient needs a name or an ID.")
        birth_date = read_date(born.text()) if born.text().strip() else None
        then(Identity(name.text(), patient_id.text(), sex.value and Sex(sex.value), birth_date, who.birth_year))

    text = "Signed reports keep the details that they were signed with, until you amend them."
    fields = (captioned(each.accessibleName(), each) for each in (name, patient_id, born))
    Form(parent, "Correct the details", text, "Save", submit, *fields, captioned("Sex", sex)).open()
