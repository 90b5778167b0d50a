"""Look into the records and correct them. Unlike the other commands, these print patients' names and values."""

import argparse
import sys
from typing import TYPE_CHECKING

from bodyscan_gui.cli import access, arguments, course
from bodyscan_gui.cli.records_options import add_actions, day, one_line, open_records
from bodyscan_gui.core.measured import MeasuringMethod
from bodyscan_gui.errors import InputError
from bodyscan_gui.intake.units import parse_sex
from bodyscan_gui.records.identity import Identity

if TYPE_CHECKING:
    from bodyscan_gui.records.store import Records

SUMMARY = "list, weigh, treat, follow up, sign, correct or delete"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(title="actions", metavar="ACTION", required=True)
    on_visit = (_sign, _amend, _move, _redate, _discard, _measured)
    parsers = add_actions(actions, (_list, _show, _audit)) | (of_visits := add_actions(actions, on_visit))
    parsers |= add_actions(
        actions, (_import, _consent, _correct, _recompute, _delete, *course.ACTIONS, *access.ACTIONS)
    )
    for each in of_visits.values():
        each.add_argument("visit", metavar="VISIT", help="as `records show` prints it")
    access.add_arguments(parsers)
    course.add_arguments(parsers)
    parsers["list"].add_argument("words", nargs="*", help="parts of a name, an ID or a date of birth")
    for name in ("show", "audit", "move", "consent", "correct", "recompute", "delete"):
        parsers[name].add_argument("--patient", metavar="ID", required=name != "audit")
    for name in ("move", "recompute"):
        arguments.add_learned_options(parsers[name])
    arguments.add_report_options(parsers["sign"])
    parsers["amend"].add_argument("--reason", required=True, metavar="TEXT")
    parsers["redate"].add_argument("date", type=day, metavar="YYYY-MM-DD")
    parsers["measured"].add_argument("method", type=str.lower, choices=[each.value for each in MeasuringMethod])
    parsers["measured"].add_argument("values", nargs="+", metavar="NAME=VALUE", help="such as fat_pct=31.2")
    parsers["import"].add_argument("table", metavar="TABLE", help="with patient_id, date, method and the values")
    parsers["correct"].add_argument("--name", metavar="TEXT")
    parsers["correct"].add_argument("--id", metavar="TEXT", help="the new ID")
    parsers["correct"].add_argument("--sex", help="female or male")
    parsers["correct"].add_argument("--born", type=day, metavar="YYYY-MM-DD")
    parsers["delete"].add_argument("--for-good", action="store_true", required=True, help="it cannot be undone")
    parsers["audit"].add_argument("--verify", action="store_true", help="check that no entry was changed or removed")
    parsers["consent"].add_argument("answer", type=str.lower, choices=["yes", "no"])


def run(options: argparse.Namespace) -> None:
    if options.act in access.ACTIONS:
        options.act(options)
    else:
        options.act(open_records(options, create=options.act in course.CREATING), options)


def _list(records: "Records", options: argparse.Namespace) -> None:
    """find patients"""
    found = records.patients.search(" ".join(options.words), limit=-1)
    for each in found:
        print(f"{one_line(each.identity.label)}\tvisits: {each.visit_count}\tlast: {each.last_visit or 'none'}")
    if not found:
        print("No patient was found.", file=sys.stderr)


def _show(records: "Records", options: argparse.Namespace) -> None:
    """a patient's visits, course, and change since the baseline"""
    from bodyscan_gui.report import trend_text
    from bodyscan_gui.report.units import Units, label_of

    patient = records.patients.with_id(options.patient)
    print(one_line(patient.identity.label))
    if patient.photo_consent is not None:
        print("Consent to photos:", "yes" if patient.photo_consent else "no")
    for visit in records.visits.of(patient.key):
        print(f"  {visit.date}  {visit.id}  {visit.state}")
    course.print_course(records, patient.key, options.units)
    history = records.follow_up.history(patient.key)
    changes = [(trend, trend.change) for trend in map(history.trend, history.headline_names()) if trend.change]
    for trend, change in changes:
        text = trend_text.headline(history, trend, Units(options.units))
        print(f"{label_of(trend.name)}: {text} ({trend_text.verdict_in_text(change)})")
    notes = trend_text.girth_notes(change for _, change in changes)
    for note in notes + trend_text.composition_notes(history, Units(options.units)) + history.notes:
        print(note)


def _audit(records: "Records", options: argparse.Namespace) -> None:
    """who did what and when, to one patient or to the records as a whole"""
    if options.verify:
        if problems := records.audit.verify():
            raise InputError(" ".join(["The audit trail is not whole.", *problems[:20]]))
        print("No entry was changed or removed.")
        return
    key = None if options.patient is None else records.patients.with_id(options.patient).key
    for entry in records.audit.trail(key):
        print(f"{entry.at.astimezone():%Y-%m-%d %H:%M:%S}", entry.staff, entry.action, entry.visit_id or "", sep="\t")


def _sign(records: "Records", options: argparse.Namespace) -> None:
    """freeze a visit and its report, in the name of --staff"""
    options.accepted_by = options.accepted_by or records.audit.signer()
    records.signing.sign(options.visit, arguments.report_options(options))
    print("Signed visit", options.visit)
    if any(each.state == "waiting" for each in records.pacs.of(options.visit)):
        from bodyscan_gui.records.exports.pacs import send_to_pacs

        send_to_pacs(records, only_due=True)
        print(records.pacs.of(options.visit)[-1].text)


def _amend(records: "Records", options: argparse.Namespace) -> None:
    """start a new revision of a signed visit; `analyze --visit` or the window then changes it"""
    print("Started revision", len(records.visits.amend(options.visit, options.reason).record.revisions))


def _move(records: "Records", options: argparse.Namespace) -> None:
    """give a visit to the right patient"""
    key = records.patients.with_id(options.patient).key
    moved = records.visits.move(options.visit, key, *arguments.load_learned(options))
    print(f"Moved. Check the height and weight, and sign revision {moved.record.revisions[-1].number}.")


def _redate(records: "Records", options: argparse.Namespace) -> None:
    """change the day of a visit that is unsigned or being amended"""
    records.visits.set_date(options.visit, options.date)
    print("The visit is now of", options.date)


def _discard(records: "Records", options: argparse.Namespace) -> None:
    """throw away an unsigned visit, or the unsigned amendment of a signed one"""
    records.visits.discard(options.visit)
    print("Discarded.")


def _measured(records: "Records", options: argparse.Namespace) -> None:
    """enter values from DXA, bioimpedance, a tape or a strength test"""
    from bodyscan_gui.intake.measured import read_measurement

    entries = [entry.partition("=") for entry in options.values]
    if not all(equals for _, equals, _ in entries):
        raise InputError("Give each value as NAME=VALUE, such as fat_pct=31.2.")
    added = [read_measurement(options.method, name.strip().lower(), text) for name, _, text in entries]
    records.visits.set_measurements(options.visit, [*records.visits.get(options.visit).measurements, *added])
    print("Entered", ", ".join(each.name for each in added))


def _import(records: "Records", options: argparse.Namespace) -> None:
    """add a table of measured values to the visits of their days"""
    from bodyscan_gui.records.measurements import import_measurements

    print("Visits with values added:", import_measurements(records, options.table))


def _consent(records: "Records", options: argparse.Namespace) -> None:
    """record whether a patient consents to photos; `no` drops those that are stored"""
    records.patients.set_photo_consent(records.patients.with_id(options.patient).key, options.answer == "yes")
    print("Recorded.")


def _correct(records: "Records", options: argparse.Namespace) -> None:
    """change a patient's name, ID, sex or date of birth"""
    typed = Identity(
        (options.name or "").strip(), (options.id or "").strip(), options.sex and parse_sex(options.sex), options.born
    )
    if typed == Identity():
        raise InputError("Give --name, --id, --sex or --born.")
    patient = records.patients.with_id(options.patient)
    records.correct_patient(patient.key, typed.completed_by(patient.identity))
    print("Corrected. A signed report keeps its details until the visit is amended.")


def _recompute(records: "Records", options: argparse.Namespace) -> None:
    """work a patient's visits out again with today's model, for trends alone"""
    from bodyscan_gui.cli.console import progress_bar

    key = records.patients.with_id(options.patient).key
    calibration, model = arguments.load_learned(options)
    with progress_bar() as progress:
        count = records.follow_up.recompute(key, calibration, progress, model)
    print("Visits recomputed:", count)


def _delete(records: "Records", options: argparse.Namespace) -> None:
    """delete a patient and every visit, from the automatic backups too"""
    from bodyscan_gui.cli.console import progress_bar

    with progress_bar() as progress:
        records.delete_patient(records.patients.with_id(options.patient).key, progress)
    print("Deleted. Exports and encrypted backups that were made earlier still hold the patient.")
