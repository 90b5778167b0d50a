"""The searchable list of patients."""

from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QHeaderView, QLineEdit, QWidget

from bodyscan_gui.errors import InputError
from bodyscan_gui.support.plural import count_of
from bodyscan_gui.ui.state.jobs import Lane, Latest
from bodyscan_gui.ui.state.workstation import Workstation
from bodyscan_gui.ui.widgets.form import FormDialog
from bodyscan_gui.ui.widgets.parts import column, configured, label
from bodyscan_gui.ui.widgets.table import TextTable

if TYPE_CHECKING:
    from bodyscan_gui.records.patients import PatientRecord
    from bodyscan_gui.records.store import Records

_MOST_SHOWN = 200


class PatientList(QWidget):
    chosen = Signal()

    def __init__(self, work: Workstation) -> None:
        super().__init__()
        self._work, self._latest = work, Latest(work.jobs, Lane.RECORDS)
        self._wanted: str | None = None
        hint = "Name, ID or date of birth"
        self.search = configured(QLineEdit(), placeholderText=hint, accessibleName=hint, clearButtonEnabled=True)
        self.search.setMaxLength(200)
        self.table = TextTable("Patients", {"Name": 0, "ID": 70, "Born": 88})
        self.table.header().setSectionResizeMode(1, QHeaderView.ResizeMode.ResizeToContents)
        self.table.header().setResizeContentsPrecision(-1)
        self.note = label("", "small", wrap=True)
        self.setLayout(column(self.search, self.table, self.note))
        self.search.textChanged.connect(lambda: self.reload())
        self.search.returnPressed.connect(self.table.setFocus)
        self.table.currentItemChanged.connect(self.chosen)

    @property
    def current(self) -> "PatientRecord | None":
        return self.table.current

    @property
    def is_searching(self) -> bool:
        return self._latest.busy

    def stop(self) -> None:
        self._latest.drop()

    def reload(self, key: str | None = None) -> None:
        """Stay with the current patient, or go to the one with `key`."""
        self._wanted = key or self._wanted or (self.current.key if self.current else None)
        text, archive = self.search.text(), self._work.archive
        pinned = None if text else self._wanted

        def search(records: "Records") -> "list[PatientRecord]":
            found = records.patients.search(text, _MOST_SHOWN + 1)
            if pinned and len(found) > _MOST_SHOWN and all(each.key != pinned for each in found[:_MOST_SHOWN]):
                with suppress(InputError):
                    found.insert(0, records.patients.get(pinned))
            return found

        self._latest.submit(lambda _: search(archive.records()), self._show, on_failed=self.note.setText)

    def _show(self, found: "list[PatientRecord]") -> None:
        keys, wanted, self._wanted = [each.key for each in found[:_MOST_SHOWN]], self._wanted, None
        rows = [
            (each, (each.identity.name or "Unnamed", each.identity.patient_id, each.identity.born_text))
            for each in found
        ]
        self.table.fill(rows[:_MOST_SHOWN], keys.index(wanted) if wanted in keys else 0)
        if len(found) > _MOST_SHOWN:
            self.note.setText(f"The {_MOST_SHOWN} seen last. Type to find others.")
        else:
            self.note.setText(count_of(len(found), "patient"))
        self.chosen.emit()


def ask_other_patient(
    parent: QWidget, work: Workstation, own_key: str, title: str, text: str, move: Callable[[str], object]
) -> None:
    """Ask which record to move something to, and call `move` with its key."""
    patients = PatientList(work)
    patients.setMinimumHeight(260)
    patients.reload()

    def submit() -> None:
        if (target := patients.current) is None or target.key == own_key:
            raise InputError("Choose another patient's record.")
        move(target.key)

    FormDialog(parent, title, text, "Move", submit, patients).open()
