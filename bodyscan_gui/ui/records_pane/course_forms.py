"""Asking for a treatment, a dose, a goal or a next date."""

import datetime
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QComboBox, QLineEdit, QWidget

from bodyscan_gui.errors import InputError
from bodyscan_gui.followup.course import GOAL_LOSSES_PCT, Course, Goal, require_start
from bodyscan_gui.followup.summary import WEIGHT
from bodyscan_gui.followup.treatment import LONGEST_DOSE, LONGEST_TREATMENT, LONGEST_WORDS, Treatment, TreatmentKind
from bodyscan_gui.intake.units import parse_birth_date, parse_weight_kg
from bodyscan_gui.records.identity import Identity
from bodyscan_gui.report.units import format_day, format_weight, unit_of
from bodyscan_gui.ui.records_pane.patient_list import ask_other_patient
from bodyscan_gui.ui.state.details import with_unit
from bodyscan_gui.ui.state.workstation import Workstation
from bodyscan_gui.ui.widgets.form import FormDialog, line, required
from bodyscan_gui.ui.widgets.next_date import NextDateBox
from bodyscan_gui.ui.widgets.parts import button, captioned, configured, frame, row
from bodyscan_gui.ui.widgets.segments import Segments

if TYPE_CHECKING:
    from bodyscan_gui.records.patients import PatientRecord
    from bodyscan_gui.ui.records_pane.dossier import Dossier

_CAPTION_PX = 76


def _read_day(text: str) -> datetime.date:
    if day := parse_birth_date(text):
        return day
    raise InputError("Type the date as year-month-day: 2026-03-24.")


def _goal_box(
    work: Workstation, dossier: "Dossier", baseline_kg: Callable[[], float | None]
) -> tuple[QLineEdit, QWidget]:
    """The box, and a row that has it beside the usual shares of the baseline."""
    units = work.settings.units
    box = line("Goal", hint=unit_of(WEIGHT, units), longest=20)
    if dossier.hides(WEIGHT):
        box.setEchoMode(QLineEdit.EchoMode.Password)

    def fill(pct: int) -> None:
        if weight_kg := baseline_kg():
            box.setText(format_weight(weight_kg * (1 - pct / 100), units))

    offered = GOAL_LOSSES_PCT if dossier.history.course.weighings else ()
    return box, frame(row(box, *(button(f"−{pct} %", partial(fill, pct), role="quiet") for pct in offered), gap=2))


def _baseline_kg(course: Course, start_text: str) -> float | None:
    """Of a treatment with that start, which may be long past."""
    try:
        return replace(course, treatments=(Treatment("New", _read_day(start_text)),)).goal_baseline_kg
    except InputError:
        return None


def _read_goal(work: Workstation, course: Course, box: QLineEdit) -> float | None:
    if not box.text().strip():
        return None
    goal_kg = parse_weight_kg(with_unit(WEIGHT, box.text(), work.settings.units))
    course.require_healthy(Goal(datetime.date.today(), WEIGHT, goal_kg))
    return goal_kg


def ask_treatment(parent: QWidget, work: Workstation, dossier: "Dossier", old: Treatment | None = None) -> None:
    """A new one, or a correction of `old`."""
    key, course = dossier.patient.key, dossier.history.course
    name = configured(QComboBox(), editable=True, accessibleName="Treatment")
    name.addItems(dossier.treatment_names)
    name.setCurrentText(old.name if old else "")
    if edit := name.lineEdit():
        configured(edit, placeholderText="Its name, without the dose", maxLength=LONGEST_TREATMENT)
    kind = Segments({each: each.title() for each in TreatmentKind}, old.kind if old else TreatmentKind.DRUG)
    start = line("Start", (old.start if old else datetime.date.today()).isoformat())
    first_dose = dict(old.doses).get(old.start, "") if old else ""
    dose = line("First dose", first_dose, "Such as 0.25 mg", LONGEST_DOSE)
    end = line("Stopped", old.end.isoformat() if old and old.end else "", "Empty while it goes on")
    notes = line("Notes", old.notes if old else "", "For staff: never on the patient's pages", LONGEST_WORDS)
    goal, goal_row = _goal_box(work, dossier, lambda: _baseline_kg(course, start.text()))
    dose.setEnabled(kind.value != TreatmentKind.SURGERY)
    kind.chosen.connect(lambda chosen: dose.setEnabled(chosen != TreatmentKind.SURGERY))

    def submit() -> None:
        day, text = _read_day(start.text()), dose.text().strip() if dose.isEnabled() else ""
        later = tuple(each for each in old.doses if each[0] > old.start) if old else ()
        doses = ((day, text), *later) if text else later
        stopped = _read_day(end.text()) if end.text().strip() else None
        new = Treatment(name.currentText(), day, kind.value, doses, stopped, notes.text().strip())
        require_start(day)
        if old:
            work.archive.change(lambda records, _: records.course.correct_treatment(key, old, new))
            return
        goal_kg = _read_goal(work, course, goal)
        work.archive.change(
            lambda records, _: records.course.treat(
                key, new.name, day, kind=new.kind, dose=text, notes=new.notes, goal_kg=goal_kg
            )
        )

    boxes = {"Treatment": name, "Kind": kind, "Start": start, "First dose": dose}
    boxes |= {"Stopped": end, "Notes": notes} if old else {"Goal": goal_row, "Notes": notes}
    title = "Correct or stop the treatment" if old else "Start a treatment"
    fields = (captioned(caption, box, _CAPTION_PX) for caption, box in boxes.items())
    form = FormDialog(parent, title, "The weight at its start becomes the baseline.", "Save", submit, *fields)
    form.setMinimumWidth(540)
    form.open()


def ask_dose(parent: QWidget, work: Workstation, key: str, old: Treatment) -> None:
    dose = line("Dose", hint="Such as 1 mg", longest=LONGEST_DOSE)
    date = line("From", datetime.date.today().isoformat())

    def submit() -> None:
        new = old.with_dose(_read_day(date.text()), required(dose.text(), "Type the new dose."))
        work.archive.change(lambda records, _: records.course.correct_treatment(key, old, new))

    fields = (captioned(each.accessibleName(), each, _CAPTION_PX) for each in (dose, date))
    text = "The charts mark it. The baseline stays."
    FormDialog(parent, f"New dose of {old.name}", text, "Save", submit, *fields).open()


def ask_to_remove(parent: QWidget, work: Workstation, key: str, wrong: Treatment | datetime.date) -> None:
    """A treatment, or the weigh-in of a day."""

    def submit() -> None:
        if isinstance(wrong, Treatment):
            work.archive.change(lambda records, _: records.course.correct_treatment(key, wrong, None))
        else:
            work.archive.change(lambda records, _: records.course.remove_weigh_in(key, wrong))

    what = wrong.name if isinstance(wrong, Treatment) else f"the weigh-in of {format_day(wrong)}"
    text = "Only for a mistake: it leaves the trends and outcomes."
    FormDialog(parent, f"Remove {what}?", text, "Remove", submit).open()


def ask_to_move(parent: QWidget, work: Workstation, patient: "PatientRecord") -> None:
    def move(to_key: str) -> None:
        work.archive.change(lambda records, _: records.course.move(patient.key, to_key))

    text = "For a patient with two records. Weigh-ins, treatments, the goal and the next date move. Visits stay."
    ask_other_patient(parent, work, patient.key, f"Move the course of {patient.identity.label}", text, move)


def ask_goal(parent: QWidget, work: Workstation, dossier: "Dossier") -> None:
    key, course = dossier.patient.key, dossier.history.course
    box, goal_row = _goal_box(work, dossier, lambda: course.goal_baseline_kg)
    if course.goal and course.goal.name == WEIGHT:
        box.setText(format_weight(course.goal.value, work.settings.units))
        box.selectAll()

    def submit() -> None:
        goal_kg = _read_goal(work, course, box)
        work.archive.change(lambda records, _: records.course.set_goal(key, goal_kg))

    text = "The charts and the patient's first page show it. Leave it empty for none."
    if course.goal and course.goal.name != WEIGHT:
        text += " Saving replaces the goal for the waist."
    FormDialog(parent, "Goal", text, "Save", submit, captioned("Weight", goal_row, _CAPTION_PX)).open()


def ask_next_date(parent: QWidget, work: Workstation, key: str, who: Identity, booked: datetime.date | None) -> None:
    box = NextDateBox()
    box.show_date(booked if booked and booked >= box.start else None)
    box.box.selectAll()

    def submit() -> None:
        day = box.date()
        work.archive.change(lambda records, _: records.course.book(key, day))

    text = "They show among that day's patients, and after it as overdue. Leave it empty for none."
    FormDialog(parent, f"Next date for {who.label}", text, "Save", submit, box).open()
