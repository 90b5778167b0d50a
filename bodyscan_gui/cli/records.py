"""Look into the records and put them right. These print names and values, since that is what they are asked for."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from bodyscan_gui.cli import arguments
from bodyscan_gui.cli.records_options import add_records_options, open_records
from bodyscan_gui.errors import InputError

if TYPE_CHECKING:
    from bodyscan_gui.calibration import Calibration
    from bodyscan_gui.records.store import Records
    from bodyscan_gui.trained import TrainedModel

SUMMARY = "list, follow up, sign, move or delete"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(title="actions", metavar="ACTION", required=True)
    parsers = {}
    for act in (_list, _show, _audit, _sign, _amend, _move, _measured, _recompute, _delete):
        name = act.__name__.removeprefix("_")
        parsers[name] = actions.add_parser(name, help=act.__doc__, description=act.__doc__, allow_abbrev=False)
        parsers[name].set_defaults(act=act)
        add_records_options(parsers[name])
    parsers["list"].add_argument("words", nargs="*", help="parts of a name, an ID or a date of birth")
    for name in ("sign", "amend", "move", "measured"):
        parsers[name].add_argument("visit", metavar="VISIT", help="as `records show` prints it")
    for name in ("show", "audit", "move", "recompute", "delete"):
        parsers[name].add_argument("--patient", metavar="ID", required=name != "audit")
    for name in ("move", "recompute"):
        parsers[name].add_argument("--calibration", type=Path, metavar="FILE")
        parsers[name].add_argument("--model", type=Path, metavar="FILE")
    arguments.add_report_options(parsers["sign"])
    parsers["amend"].add_argument("--reason", required=True, metavar="TEXT")
    parsers["measured"].add_argument("method", choices=("dxa", "bioimpedance", "tape"))
    parsers["measured"].add_argument("values", nargs="+", metavar="NAME=VALUE", help="such as fat_pct=31.2")
    parsers["delete"].add_argument("--for-good", action="store_true", required=True, help="it cannot be undone")


def run(options: argparse.Namespace) -> None:
    options.act(open_records(options), options)


def _list(records: "Records", options: argparse.Namespace) -> None:
    """find patients"""
    for each in records.patients.search(" ".join(options.words), limit=-1):
        print(each.identity.label, f"visits: {each.visit_count}", f"last: {each.last_visit or 'none'}", sep="\t")


def _show(records: "Records", options: argparse.Namespace) -> None:
    """a patient's visits, and the change since the first"""
    from bodyscan_gui.followup.change import INFERRED_NOTE, Verdict
    from bodyscan_gui.report import trend_text
    from bodyscan_gui.report.units import Units

    patient = records.patients.with_id(options.patient)
    print(patient.identity.label)
    for visit in records.visits.of(patient.key):
        print(f"  {visit.date}  {visit.id}  {visit.state}")
    history = records.follow_up.history(patient.key)
    changes = [(trend, trend.change) for trend in map(history.trend, history.headline_names()) if trend.change]
    for trend, change in changes:
        text = trend_text.headline(history, trend, Units.METRIC)
        print(f"{trend_text.label_of(trend.name)}: {text} ({change.verdict.label.lower()})")
    for note in history.notes + [INFERRED_NOTE] * any(change.verdict is Verdict.INFERRED for _, change in changes):
        print(note)


def _audit(records: "Records", options: argparse.Namespace) -> None:
    """who did what and when, to one patient or to the records as a whole"""
    for entry in records.audit.trail(options.patient and records.patients.with_id(options.patient).key):
        print(f"{entry.at.astimezone():%Y-%m-%d %H:%M:%S}", entry.staff, entry.action, entry.visit_id or "", sep="\t")


def _sign(records: "Records", options: argparse.Namespace) -> None:
    """freeze a visit and its report, in the name of --staff"""
    options.accepted_by = options.accepted_by or records.audit.signer()
    records.signing.sign(options.visit, arguments.report_options(options))
    print("Signed visit", options.visit)


def _amend(records: "Records", options: argparse.Namespace) -> None:
    """start a new revision of a signed visit; `analyze --visit` or the window then changes it"""
    print("Started revision", len(records.visits.amend(options.visit, options.reason).record.revisions))


def _move(records: "Records", options: argparse.Namespace) -> None:
    """give a visit to the right patient"""
    key = records.patients.with_id(options.patient).key
    moved = records.visits.move(options.visit, key, _calibration(options), _model(options))
    print(f"Moved. Check the height and weight, and sign revision {moved.record.revisions[-1].number}.")


def _measured(records: "Records", options: argparse.Namespace) -> None:
    """enter values from DXA, bioimpedance or a tape"""
    from bodyscan_gui.followup.measured import read_measurement

    entries = [entry.partition("=") for entry in options.values]
    if not all(equals for _, equals, _ in entries):
        raise InputError("Give each value as NAME=VALUE, such as fat_pct=31.2.")
    added = [read_measurement(options.method, name.strip().lower(), text) for name, _, text in entries]
    records.visits.set_measurements(options.visit, [*records.visits.get(options.visit).measurements, *added])
    print("Entered", ", ".join(each.name for each in added))


def _recompute(records: "Records", options: argparse.Namespace) -> None:
    """work a patient's visits out again with today's model, for trends alone"""
    from bodyscan_gui.cli.console import progress_bar

    key = records.patients.with_id(options.patient).key
    with progress_bar() as progress:
        count = records.follow_up.recompute(key, _calibration(options), progress, _model(options))
    print("Visits recomputed:", count)


def _delete(records: "Records", options: argparse.Namespace) -> None:
    """delete a patient and every visit, from the automatic backups too"""
    records.delete_patient(records.patients.with_id(options.patient).key)
    print("Deleted. Exports and encrypted backups that were made earlier still hold the patient.")


def _calibration(options: argparse.Namespace) -> "Calibration | None":
    from bodyscan_gui.calibration import Calibration

    return Calibration.load(options.calibration) if options.calibration else None


def _model(options: argparse.Namespace) -> "TrainedModel | None":
    from bodyscan_gui.trained import TrainedModel

    return TrainedModel.load(options.model) if options.model else None
