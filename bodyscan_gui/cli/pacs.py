"""Name the clinic's PACS, send signed reports to it, and see which are still waiting."""

import argparse
from typing import TYPE_CHECKING

from bodyscan_gui.cli.records_options import add_records_options, open_records
from bodyscan_gui.errors import InputError
from bodyscan_gui.support.plural import count_of

if TYPE_CHECKING:
    from bodyscan_gui.records.store import Records

SUMMARY = "signed reports to the clinic's PACS"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(title="actions", metavar="ACTION", required=True)
    parsers = {}
    for name, act in {"set": _set, "off": _off, "test": _test, "send": _send, "status": _status}.items():
        parsers[name] = actions.add_parser(name, help=act.__doc__, description=act.__doc__, allow_abbrev=False)
        parsers[name].set_defaults(act=act)
        add_records_options(parsers[name])
    parsers["set"].add_argument("--host", required=True, help="the PACS's host name or IP address")
    parsers["set"].add_argument("--port", type=int, default=104, help="104 by default")
    parsers["set"].add_argument("--ae-title", required=True, metavar="TITLE", help="the PACS's")
    parsers["set"].add_argument("--own-ae-title", default="BODYSCAN", metavar="TITLE", help="BODYSCAN by default")
    parsers["set"].add_argument("--send-all", action="store_true", help="queue every report as it is signed")
    for name in ("send", "status"):
        which = parsers[name].add_mutually_exclusive_group()
        which.add_argument("--visit", metavar="VISIT", help="this visit's signed report")
        which.add_argument("--patient", metavar="ID", help="this patient's last signed report")


def run(options: argparse.Namespace) -> None:
    options.act(open_records(options, create=options.act is _set), options)


def _set(records: "Records", options: argparse.Namespace) -> None:
    """name the PACS"""
    from bodyscan_gui.records.pacs_queue import PacsServer

    server = PacsServer(options.host, options.port, options.ae_title, options.own_ae_title, options.send_all)
    records.pacs.server = server
    print(f"Reports go to {server.label}.")


def _off(records: "Records", options: argparse.Namespace) -> None:
    """forget the PACS, and send nothing more"""
    records.pacs.server = None
    print("No reports will be sent.")


def _test(records: "Records", options: argparse.Namespace) -> None:
    """check that the PACS answers and takes reports"""
    from bodyscan_gui.records.exports.pacs import check_pacs
    from bodyscan_gui.records.pacs_queue import NO_PACS

    if (server := records.pacs.server) is None:
        raise InputError(NO_PACS)
    check_pacs(server)
    print(f"{server.label} answers, and takes PDF reports.")


def _send(records: "Records", options: argparse.Namespace) -> None:
    """queue a report if one is named, and send all that are waiting"""
    from bodyscan_gui.records.exports.pacs import send_to_pacs

    if visit_id := _chosen_visit(records, options):
        records.pacs.add(visit_id)
    count = send_to_pacs(records)
    print(f"Sent {count_of(count, 'report')}.")
    if unsent := [each for each in records.pacs.unsent() if visit_id in (None, each.visit_id)]:
        raise InputError(f"{unsent[0].text} See `bodyscan pacs status`.")


def _status(records: "Records", options: argparse.Namespace) -> None:
    """list the reports that have not arrived, or one visit's"""
    server, visit_id = records.pacs.server, _chosen_visit(records, options)
    print(f"PACS: {server.label if server else 'none'}")
    deliveries = records.pacs.of(visit_id) if visit_id else records.pacs.unsent()
    for each in deliveries:
        print(f"{each.visit_id}  {each.visit_date}  revision {each.revision}  {each.state}  {each.text}")
    if not deliveries:
        print("This report has not been queued." if visit_id else "Nothing is waiting.")


def _chosen_visit(records: "Records", options: argparse.Namespace) -> str | None:
    from bodyscan_gui.records.exports.source import last_signed_visit

    if options.patient is not None:
        return last_signed_visit(records, options.patient)
    return records.visits.get(options.visit).id if options.visit else None
