"""Options that several commands share."""

import argparse
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bodyscan_gui.cli.records_options import any_day
from bodyscan_gui.core.patient import Ancestry
from bodyscan_gui.core.quantities import WaistSite
from bodyscan_gui.errors import InputError

if TYPE_CHECKING:
    from bodyscan_gui.learned.calibration import Calibration
    from bodyscan_gui.learned.trained import TrainedModel
    from bodyscan_gui.pipeline.loading import PictureOptions
    from bodyscan_gui.report.options import ReportOptions


def one_of(choices: Iterable[str]) -> dict[str, Any]:
    """The arguments for an option that takes one of `choices`, in any letter case."""
    by_text = {str(choice): choice for choice in choices}
    return {"choices": list(by_text), "type": lambda text: by_text.get(text.lower(), text)}


def add_output(parser: argparse.ArgumentParser, metavar: str, meaning: str, required: bool = True) -> None:
    parser.add_argument("--out", type=Path, metavar=metavar, required=required, help=meaning)
    parser.add_argument("--overwrite", action="store_true", help="replace earlier results")


def add_learned_options(parser: argparse._ActionsContainer) -> None:
    parser.add_argument("--calibration", type=Path, metavar="FILE", help="a file from `bodyscan calibrate`")
    parser.add_argument("--model", type=Path, metavar="FILE", help="a file from `bodyscan train`")


def load_learned(options: argparse.Namespace) -> "tuple[Calibration | None, TrainedModel | None]":
    from bodyscan_gui.learned.calibration import Calibration
    from bodyscan_gui.learned.trained import TrainedModel

    return (
        Calibration.load(options.calibration) if options.calibration else None,
        TrainedModel.load(options.model) if options.model else None,
    )


def add_jobs(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--jobs", type=int, metavar="N", help="worker processes (default: the cores that memory allows)"
    )


def add_fit_options(parser: argparse.ArgumentParser) -> None:
    fit = parser.add_argument_group("fit")
    add_learned_options(fit)
    fit.add_argument(
        "--no-weight-check",
        dest="weight_check",
        action="store_false",
        help="skip the second solve, which gives bmi_from_shape",
    )
    fit.add_argument("--focal-35mm", type=float, metavar="MM", help="the station's focal length, as 35 mm equivalent")

    masks = parser.add_argument_group("masks from photos")
    masks.add_argument("--background", type=Path, metavar="FILE", help="a photo of the empty scene")
    source = masks.add_mutually_exclusive_group()
    source.add_argument("--models", type=Path, metavar="DIR", help="take the networks from this folder")
    source.add_argument("--no-networks", action="store_true", help="use GrabCut, for a plain backdrop")
    masks.add_argument("--no-download", action="store_true", help="open no connection, even if the networks are absent")


def picture_options(options: argparse.Namespace) -> "PictureOptions":
    from bodyscan_gui.cli.networks import download_once, explain_absence
    from bodyscan_gui.pipeline.loading import PictureOptions

    return PictureOptions(
        background=options.background,
        focal_35mm=options.focal_35mm,
        use_networks=not options.no_networks,
        models=options.models,
        fetch_networks=explain_absence if options.no_download else download_once,
    )


def add_letterhead_options(report: argparse._ActionsContainer) -> None:
    report.add_argument("--clinic", default="", metavar="TEXT", help="the clinic's name")
    report.add_argument("--address", default="", metavar="TEXT", help="the clinic's address")
    report.add_argument("--logo", type=Path, metavar="FILE", help="the clinic's logo, PNG or JPEG")
    report.add_argument("--paper", **one_of(("a4", "letter")), default="a4")


def letterhead(options: argparse.Namespace) -> "ReportOptions":
    from bodyscan_gui.report.options import Paper, ReportOptions

    if options.logo:
        from bodyscan_gui.report.pages import read_logo

        read_logo(options.logo)  # Refused now, and not after the work is done or the visit filed.
    return ReportOptions(options.clinic, options.logo, Paper(options.paper), clinic_address=options.address)


def add_page_options(report: argparse._ActionsContainer) -> None:
    add_letterhead_options(report)
    report.add_argument("--language", default="", metavar="CODE", help="of the patient's pages: en, es, fr or de")
    report.add_argument("--units", **one_of(("metric", "us")), default="metric", help="of the PDF; the JSON is metric")
    report.add_argument("--waist-site", **one_of(WaistSite), default=WaistSite.WHO, help="the one waist to show")
    report.add_argument(
        "--hide-sensitive", action="store_true", help="leave the body picture, weight and fat off the patient's page"
    )
    report.add_argument("--hide-body-picture", action="store_true", help="leave only the body picture off")
    report.add_argument("--default-ancestry", **one_of(Ancestry), help="for a patient who has stated none")


def add_report_options(parser: argparse.ArgumentParser, whole_report: bool = True) -> None:
    report = parser.add_argument_group("the report")
    add_page_options(report)
    if whole_report:
        report.add_argument("--patient-page-only", action="store_true", help="leave out the clinician's page")
        report.add_argument("--words", default="", metavar="TEXT", help="the clinician's, for the patient's first page")
        report.add_argument("--next-date", type=any_day, metavar="YYYY-MM-DD", help="the day to come back")
        report.add_argument("--include-photos", action="store_true", help="add a page with the photos, faces covered")
    else:
        parser.set_defaults(patient_page_only=False, include_photos=False)
    report.add_argument(
        "--accept", action="append", default=[], metavar="CODE", help="accept the doubt with this code; repeatable"
    )
    report.add_argument("--accepted-by", default="", metavar="NAME", help="who accepts those doubts")


def report_options(options: argparse.Namespace) -> "ReportOptions":
    from bodyscan_gui.followup.course import Advice
    from bodyscan_gui.report.units import Units

    if options.accept and not options.accepted_by.strip():
        raise InputError("--accept needs --accepted-by: the report names who accepted each doubt.")
    return replace(
        letterhead(options),
        language=options.language,
        advice=Advice(getattr(options, "words", "").strip(), getattr(options, "next_date", None)),
        units=Units(options.units),
        waist_site=options.waist_site,
        hide_sensitive=options.hide_sensitive,
        default_ancestry=options.default_ancestry,
        hide_body_picture=options.hide_body_picture,
        patient_page_only=options.patient_page_only,
        include_photos=options.include_photos,
        accepted_doubts=frozenset(options.accept),
        accepted_by=options.accepted_by,
    )
