"""The part of `analyze` that files the visit."""

import argparse
import datetime
import sys
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from bodyscan_gui.cli.records_options import add_records_options, open_records
from bodyscan_gui.core.messages import Status
from bodyscan_gui.core.names import id_key
from bodyscan_gui.core.patient import Patient
from bodyscan_gui.errors import InputError
from bodyscan_gui.intake.units import parse_birth_date
from bodyscan_gui.support.files import require_writable

if TYPE_CHECKING:
    from bodyscan_gui.core.results import Result
    from bodyscan_gui.pipeline.capture import Capture
    from bodyscan_gui.records.contents import Contents
    from bodyscan_gui.report.options import ReportOptions


def add_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("records", "Without --patient, nothing is stored.")
    group.add_argument("--patient", metavar="ID", help="also file the visit under this patient, new or returning")
    group.add_argument("--visit", metavar="VISIT", help="change this unsigned visit or amendment; the rest of it stays")
    add_records_options(group)


def require_usable(options: argparse.Namespace) -> None:
    if options.patient is None:
        if options.visit:
            raise InputError("--visit needs --patient.")
    elif not options.patient.strip():
        raise InputError("--patient needs an ID.")
    elif options.id and id_key(options.id) != id_key(options.patient):
        raise InputError("--id and --patient differ: give --patient alone.")


def stored_capture(contents: "Contents") -> "Capture":
    from bodyscan_gui.records.reanalysis import capture_of

    if (capture := capture_of(contents)) is None:
        raise InputError("Only the result of this visit's 3D scan was kept: give --scan again.")
    return capture


def _has_photos(result: "Result") -> bool:
    return any(view.photo is not None for view in result.views)


class Filer:
    """Whatever can be refused is refused before the visit is filed, so that running the command again files it once."""

    def __init__(self, options: argparse.Namespace, date: datetime.date | None) -> None:
        self._options, self._records = options, open_records(options, create=True)
        self.date: datetime.date = self._records.visits.start(date).date
        self.replaced: Contents | None = None
        if options.visit:
            visit = self._records.visits.get(options.visit)
            if visit.patient_key != self._records.patients.with_id(options.patient).key:
                raise InputError("That visit is another patient's.")
            if date not in (None, visit.date):
                raise InputError(f"That visit's date is {visit.date}: leave out --date.")
            self.date = self._records.visits.resume(visit).date
            self.replaced = self._records.visits.open(visit.id).contents
        self._birth_date = parse_birth_date(options.age or "")

    def on_record(self) -> dict[str, Any]:
        """A returning patient's sex and last height, or the details of the visit that is being changed."""
        if (record := self._records.patients.find(self._options.patient)) is None:
            return {}
        known = {"sex": record.identity.sex, "height_cm": self._records.visits.carried_over(record.key).height_cm}
        if self.replaced and (result := self.replaced.result):
            known |= {name: getattr(result.patient, name) for name in ("age_y", "height_cm", "weight_kg")}
        return known

    def completed(self, patient: Patient) -> Patient:
        """With a returning patient's name, age and lasting conditions filled in."""
        from bodyscan_gui.records.contents import Form
        from bodyscan_gui.records.drafts import clash_with_record

        identity, patients = Form.of(patient, self.date, self._birth_date).identity, self._records.patients
        if (record := patients.find(patient.patient_id)) is None:
            for other in patients.likely_duplicates(identity):
                print(f"bodyscan: This may be the patient with ID {other.identity.patient_id!r}.", file=sys.stderr)
            return patient
        if clash := clash_with_record(record, identity):
            raise InputError(clash)
        known = record.identity
        earlier = self._records.visits.carried_over(record.key, self._options.visit)
        lasting, ancestry = earlier.conditions, (self.replaced and self.replaced.form.ancestry) or earlier.ancestry
        if self.replaced:
            lasting = frozenset() if self._options.no_conditions else lasting | self.replaced.form.conditions
            filed = self.replaced.result.patient if self.replaced.result else patient
            patient = replace(patient, tape_cm={**filed.tape_cm, **patient.tape_cm})
            patient = replace(patient, readings={**filed.readings, **patient.readings})
            patient = replace(patient, clothing=patient.clothing or self.replaced.form.clothing, dicom=filed.dicom)
        patient = replace(patient, conditions=patient.conditions | lasting, ancestry=patient.ancestry or ancestry)
        age_y = patient.age_y or known.age_on(self.date)
        return replace(patient, name=patient.name or known.name, patient_id=known.patient_id, age_y=age_y)

    def file(self, result: "Result", report: "ReportOptions") -> tuple["Result", "ReportOptions"]:
        """The result as it was filed, and the options that add the patient's trends. A failed one is not filed."""
        from bodyscan_gui.followup.course import require_next_date

        if result.status is Status.FAILED:
            return result, report
        require_writable(self._options.out)
        require_next_date(report.advice.next_date, self.date)
        visits, visit_id = self._records.visits, self._options.visit
        hide = report.hide_sensitive or None
        if visit_id:
            opened = visits.replace_result(visit_id, result, hide_sensitive=hide)
        else:
            opened = visits.add(result, self.date, self._birth_date, hide_sensitive=hide)
        report = self._records.signing.completed(opened.record.id, report)
        print("Filed as visit", opened.record.id)
        if self._records.audit.login and opened.patient.photo_consent is None and _has_photos(result):
            print(
                "Only its outlines were stored. Photos and signing need the patient's consent: see `records consent`."
            )
        return opened.result or result, report
