"""Forms and fields for a date and a patient's details."""

import datetime
from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QWidget

from bodyscan_gui.core.patient import Sex
from bodyscan_gui.errors import InputError
from bodyscan_gui.intake.units import parse_birth_date, parse_height_cm
from bodyscan_gui.records.identity import Identity
from bodyscan_gui.report.units import Units, unit_of
from bodyscan_gui.ui.state.details import with_unit
from bodyscan_gui.ui.widgets.form import FormDialog, line, required
from bodyscan_gui.ui.widgets.parts import captioned
from bodyscan_gui.ui.widgets.segments import Segments

if TYPE_CHECKING:
    from bodyscan_gui.records.patients import PatientRecord


def read_date(text: str) -> datetime.date:
    day = parse_birth_date(text)
    if day is None or day > datetime.date.today():
        raise InputError("Type a date that has passed, as year-month-day: 1985-03-24.")
    return day


def label_with_birth(who: Identity) -> str:
    return f"{who.label}, born {who.born_text}" if who.born_text else who.label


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
    FormDialog(parent, "Correct the details", text, "Save", submit, *fields, captioned("Sex", sex)).open()


def ask_new_patient(parent: QWidget, units: Units, then: Callable[[Identity, float | None], object]) -> None:
    name, patient_id = line("Name"), line("Patient ID", longest=64)
    born, height = line("Date of birth", hint="1985-03-24"), line("Height", hint=unit_of("height_cm", units))
    sex = Segments({each: each.title() for each in Sex})

    def submit() -> None:
        given = required(patient_id.text(), "A patient without a visit needs an ID.")
        who = Identity(name.text(), given, sex.value, read_date(born.text()) if born.text().strip() else None)
        height_cm = parse_height_cm(with_unit("height_cm", height.text(), units)) if height.text().strip() else None
        who.require_adult(height_cm)
        then(who, height_cm)

    fields = (captioned(each.accessibleName(), each) for each in (name, patient_id, born, height))
    text = "For weigh-ins and a treatment before any visit."
    FormDialog(parent, "Add a patient", text, "Add", submit, *fields, captioned("Sex", sex)).open()
