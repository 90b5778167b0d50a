"""A weigh-in: the patient, the weight, Enter."""

import datetime
from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QObject
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QCheckBox, QLineEdit, QWidget
from shiboken6 import isValid

from bodyscan_gui.core.names import id_key
from bodyscan_gui.errors import InputError
from bodyscan_gui.followup.loss import Weighing
from bodyscan_gui.followup.summary import WEIGHT
from bodyscan_gui.intake.units import parse_weight_kg
from bodyscan_gui.report import course_text
from bodyscan_gui.report.units import unit_of
from bodyscan_gui.ui.records_pane.forms import label_with_birth, read_date
from bodyscan_gui.ui.records_pane.patient_list import PatientList
from bodyscan_gui.ui.state.details import with_unit
from bodyscan_gui.ui.state.jobs import Lane, Latest
from bodyscan_gui.ui.state.workstation import Workstation
from bodyscan_gui.ui.widgets.form import FormDialog, line
from bodyscan_gui.ui.widgets.next_date import NextDateBox
from bodyscan_gui.ui.widgets.notices import Notice
from bodyscan_gui.ui.widgets.parts import Item, OneLine, captioned, column, is_enter, label

if TYPE_CHECKING:
    from bodyscan_gui.records.course_rows import Care
    from bodyscan_gui.records.patients import PatientRecord
    from bodyscan_gui.records.store import Records

_CAPTION_PX = 76


class WeighInDialog(FormDialog):
    """Without a `patient_key` it starts with a search, and never takes the first of several matches by itself."""

    def __init__(self, parent: QWidget, work: Workstation, patient_key: str, tell: Callable[[str], object]) -> None:
        patients, who, last, outlook = PatientList(work), OneLine("", "heading"), label("", "muted"), Notice()
        weight = line("Weight", hint=unit_of(WEIGHT, work.settings.units), longest=20)
        date, next_date = line("Date", datetime.date.today().isoformat(), longest=40), NextDateBox()
        checked = QCheckBox("I have checked the weight and the patient")
        boxes = {"Weight": weight, "Next date": next_date, "Date": date}
        fields = [captioned(caption, box, _CAPTION_PX) for caption, box in boxes.items()]
        items: list[Item] = [patients, column(who, last, gap=2), *fields, outlook, checked]
        super().__init__(parent, "Weigh-in", "A weight alone, for the trends.", "Save", self._save, *items)
        self.patients, self.who, self.last, self.outlook = patients, who, last, outlook
        self.weight, self.date, self.next_date, self.checked = weight, date, next_date, checked
        self._work, self._tell, self._loading = work, tell, Latest(work.jobs, Lane.RECORDS)
        self._known: tuple[PatientRecord, Care] | None = None
        self._wanted = ""
        self.setMinimumWidth(540)
        patients.setFixedHeight(200)
        patients.setVisible(not patient_key)
        checked.hide()
        for box in (weight, date):
            box.textEdited.connect(self._preview)
        patients.search.textChanged.connect(lambda: self._load(""))
        patients.chosen.connect(self._follow_search)
        for signal in (patients.table.currentItemChanged, patients.table.itemClicked):
            signal.connect(self._take_pick)
        for each in (patients.search, patients.table):
            each.installEventFilter(self)
        self.finished.connect(self._loading.drop)
        self.finished.connect(patients.stop)
        self._load(patient_key)
        if patient_key:
            weight.setFocus()
        else:
            patients.reload()
            patients.search.setFocus()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not (event.type() == QEvent.Type.KeyPress and isinstance(event, QKeyEvent) and is_enter(event)):
            return False
        if watched is self.patients.table:
            self._take_pick()
        must_pick = not (self._wanted or self.patients.is_searching)
        (self.patients.table if must_pick else self.weight).setFocus()
        return True

    def _follow_search(self) -> None:
        found, text = self.patients.table.objects, self.patients.search.text()
        if text.strip() and found and (len(found) == 1 or id_key(found[0].identity.patient_id) == id_key(text)):
            self._take_pick()

    def _take_pick(self) -> None:
        if (patient := self.patients.current) and patient.key != self._wanted:
            self._load(patient.key)

    def _load(self, key: str) -> None:
        self._loading.drop()
        self._wanted, self._known = key, None
        self.who.setText("" if key else "Find the patient")
        self.last.setText("")
        self._preview()

        def read(records: "Records") -> "tuple[PatientRecord, Care]":
            return records.patients.get(key), records.course.care_of(key)

        if key:
            self._loading.submit(lambda _: read(self._work.archive.records()), self._show)

    def _show(self, known: "tuple[PatientRecord, Care]") -> None:
        self._known, (patient, care) = known, known
        hidden = patient.hide_sensitive
        self.who.setText(label_with_birth(patient.identity))
        self.weight.setEchoMode(QLineEdit.EchoMode.Password if hidden else QLineEdit.EchoMode.Normal)
        last = course_text.last_weight_text(care.course, self._work.settings.units) or "No weight on record yet."
        self.last.setText("This patient's weight stays off the screen." if hidden else last)
        self._preview()

    def _typed(self) -> Weighing:
        weight_kg = parse_weight_kg(with_unit(WEIGHT, self.weight.text(), self._work.settings.units))
        return Weighing(read_date(self.date.text()), weight_kg)

    def _preview(self) -> None:
        """Show the change and any flags while the weight is typed."""
        self.notice.say("")
        self.checked.setChecked(False)
        self.checked.hide()
        self.outlook.say("")
        if self._known is None:
            return
        course, units = self._known[1].course, self._work.settings.units
        try:
            course.require_possible(weighing := self._typed())
        except InputError:
            return
        if doubt := course.doubt_about(weighing):
            self.outlook.say(doubt, "review")
        elif course.weighings and weighing.date >= course.weighings[-1].date:
            after = course.with_weights([weighing])
            flags = course_text.flag_texts(after.loss, units)
            if self._known[0].hide_sensitive:
                self.outlook.say("This raises a flag for the clinician: see the record." if flags else "", "review")
                return
            step = course_text.step_text(course.weighings[-1], weighing, units)
            loss = [course_text.loss_text(after.loss, units)] if after.loss and len(after.weighings) > 2 else []
            self.outlook.say("\n".join((step, *loss, *flags)), "review" if flags else "accent")

    def _save(self) -> None:
        if self._known is None:
            raise InputError("The record is still loading: save again." if self._wanted else "Pick the patient.")
        (patient, care), weighing, next_date = self._known, self._typed(), self.next_date.date()
        care.course.require_possible(weighing)
        if (doubt := care.course.doubt_about(weighing)) and not self.checked.isChecked():
            self.outlook.say("")
            self.checked.show()
            raise InputError(doubt)
        is_checked, tell, work = self.checked.isChecked(), self._tell, self._work

        def write(records: "Records", _: object) -> None:
            records.course.weigh(patient.key, weighing.weight_kg, weighing.date, is_checked=is_checked)
            if next_date:
                records.course.book(patient.key, next_date)

        def finish(_: None) -> None:
            tell(f"Saved the weigh-in of {patient.identity.label}.")
            if isValid(self):
                self.done(self.DialogCode.Accepted)

        def refuse(problem: str) -> None:
            if isValid(self):
                self.confirm.setEnabled(True)
                self.notice.say(f"Not saved. {problem}", "failed")
            else:
                work.warned.emit(f"The weigh-in of {patient.identity.label} was not saved. {problem}")

        self.confirm.setEnabled(False)
        work.archive.change(write, finish, on_failed=refuse)

    def accept(self) -> None:
        """It closes only once the records have the weight, so that a full disk or a lost server loses none."""
