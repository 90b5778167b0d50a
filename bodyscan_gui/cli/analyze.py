"""Analyse one patient's photos, masks, DXA scan or 3D scan, and write result.json, report.pdf and body.ply."""

import argparse
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bodyscan_gui.cli import arguments, filing, research_options
from bodyscan_gui.errors import InputError
from bodyscan_gui.intake import units
from bodyscan_gui.patient import Condition, Patient

if TYPE_CHECKING:
    from bodyscan_gui.segmentation.dxa.scan import DxaScan

_FROM_HEADER = {"sex": "sex", "age_y": "age", "height_cm": "height", "weight_kg": "weight"}

SUMMARY = "one patient's photos or DXA scan to values, a report and a mesh"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    pictures = parser.add_argument_group("pictures", "Photos or two-valued masks. Repeat an option for more shots.")
    for view in ("front", "side", "back"):
        pictures.add_argument(f"--{view}", type=Path, action="append", default=[], metavar="FILE")
    scan = parser.add_argument_group("whole-body DXA", "The scan's header supplies what is not given of the patient.")
    scan.add_argument("--dxa", type=Path, metavar="PATH", help="a DICOM file, folder, DICOMDIR, zip, PNG or JPEG")
    scan.add_argument("--dxa-study", default="", metavar="N", help="which of several studies, by number or date")

    patient = parser.add_argument_group("patient")
    patient.add_argument("--sex", help="female or male")
    patient.add_argument("--age", help="years, or a date of birth; without it there is no body composition")
    patient.add_argument("--height", help="165, 1.65m or 5ft5")
    patient.add_argument("--weight", help="62, 137lb or 9st11; without it the result is `review`")
    patient.add_argument(
        "--tape", action="append", default=[], metavar="NAME=CM", help="a tape measure, such as hip_cm=98; repeatable"
    )
    patient.add_argument("--name", default="", metavar="TEXT", help="printed on the report")
    patient.add_argument("--id", default="", metavar="TEXT", help="printed on the report")
    for condition in Condition:
        patient.add_argument(
            f"--{condition.replace('_', '-')}",
            dest="conditions",
            action="append_const",
            const=condition,
            default=[],
            help=f"with {condition.label}, only measures are given",
        )

    arguments.add_output(parser, "DIR", "the folder for the three files")
    filing.add_arguments(parser)
    arguments.add_fit_options(parser)
    research_options.add_arguments(parser)
    arguments.add_report_options(parser)


def run(options: argparse.Namespace) -> None:
    from bodyscan_gui.result_folder import clear_results, save_result

    # Before anything that can fail, or the last patient's report would be left looking like this one's.
    clear_results(options.out, options.overwrite, inputs=[options.scan])
    report = arguments.report_options(options)
    if report.logo:
        from bodyscan_gui.report.pages import read_logo

        read_logo(report.logo)  # Refused now, not after the visit is filed.
    body_model, second_opinion = research_options.load(options)
    patient, scan = _patient_and_scan(options)
    if scan and options.patient and not (options.date or options.visit):
        options.date = scan.header.scanned
    filer = filing.filer_for(options)
    patient = filer.completed(patient) if filer else patient

    from bodyscan_gui.calibration import Calibration
    from bodyscan_gui.cli.console import progress_bar, show_result
    from bodyscan_gui.pictures import analyze_pictures
    from bodyscan_gui.trained import TrainedModel

    with progress_bar() as progress:
        if options.scan:
            from bodyscan_gui.research.scans.visit import analyze_scan

            result = analyze_scan(patient, options.scan, progress=progress)
        else:
            result = analyze_pictures(
                patient,
                front=options.front,
                side=options.side,
                back=options.back,
                dxa=scan,
                options=arguments.picture_options(options),
                calibration=Calibration.load(options.calibration) if options.calibration else None,
                model=TrainedModel.load(options.model) if options.model else None,
                body_model=body_model,
                weight_check=options.weight_check,
                progress=progress,
            )
    result = second_opinion.apply(result) if second_opinion else result
    if filer:
        result, report = filer.file(result, report)
    show_result(result, save_result(result, options.out, report))


def _patient_and_scan(options: argparse.Namespace) -> "tuple[Patient, DxaScan | None]":
    required = ("sex", "height") if options.scan else ("front", "sex", "height")
    if options.dxa is None and (lacking := [name for name in required if not getattr(options, name)]):
        raise InputError(f"Without --dxa, these are required: {', '.join(f'--{name}' for name in lacking)}.")
    typed: dict[str, Any] = {
        "sex": units.parse_sex(options.sex) if options.sex else None,
        "height_cm": units.parse_height_cm(options.height) if options.height else None,
        "weight_kg": units.parse_weight_kg(options.weight) if options.weight else None,
        "age_y": units.parse_age_y(options.age) if options.age else None,
        "name": options.name,
        "patient_id": options.id or (options.patient or "").strip(),
        "tape_cm": _tape_cm(options.tape),
        "conditions": frozenset(options.conditions),
    }
    if options.dxa is None:
        return Patient(**typed), None

    from bodyscan_gui.segmentation.dxa.choice import choose_scan
    from bodyscan_gui.segmentation.dxa.scan import read_dxa

    scan = choose_scan(read_dxa(options.dxa), options.dxa_study, typed["name"], typed["patient_id"])
    if options.age:
        typed["age_y"] = units.parse_age_y(options.age, today=scan.header.scanned)
    patient = scan.header.patient(**typed)
    if taken := [name for name in _FROM_HEADER if typed[name] is None and getattr(patient, name) is not None]:
        print(f"From the scan's header: {', '.join(_FROM_HEADER[name] for name in taken)}. Check them on the report.")
    return patient, scan


def _tape_cm(entries: Iterable[str]) -> dict[str, float]:
    tape_cm: dict[str, float] = {}
    for entry in entries:
        name, equals, length = entry.partition("=")
        name = name.strip().lower()
        if not equals:
            raise InputError(f"--tape takes NAME=CM, such as hip_cm=98, not {entry!r}.")
        if name in tape_cm:
            raise InputError(f"--tape gives {name} twice: keep one.")
        tape_cm[name] = units.parse_length_cm(length)
    return tape_cm
