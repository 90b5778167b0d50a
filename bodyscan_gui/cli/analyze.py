"""Analyse one patient's photos, masks, video, DXA image, 3D scan or tape measures, and write result.json, report.pdf
and body.ply. Tape measures alone give no mesh."""

import argparse
import datetime
from collections.abc import Iterable
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bodyscan_gui.cli import ahead, arguments, filing
from bodyscan_gui.cli.records_options import day
from bodyscan_gui.core.measured import MeasuringMethod
from bodyscan_gui.core.patient import Ancestry, Clothing, Condition, Patient
from bodyscan_gui.core.quantities import READINGS
from bodyscan_gui.errors import InputError
from bodyscan_gui.intake import units
from bodyscan_gui.intake.measured import parse_measurement
from bodyscan_gui.support.garbage import lasting_objects, reuse_freed_memory
from bodyscan_gui.support.progress import part_of

if TYPE_CHECKING:
    from bodyscan_gui.pipeline.method import Method
    from bodyscan_gui.report.units import Units
    from bodyscan_gui.segmentation.dxa.reading import DxaScan

_HEADER_FIELDS = {
    "name": "name",
    "patient_id": "ID",
    "sex": "sex",
    "age_y": "age",
    "height_cm": "height",
    "weight_kg": "weight",
}

SUMMARY = "one patient's photos, video, DXA image or tape to values, a report and a mesh"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    pictures = parser.add_argument_group("pictures", "Photos or two-valued masks. Repeat an option for more shots.")
    for view in ("front", "side", "back"):
        pictures.add_argument(f"--{view}", type=Path, action="append", default=[], metavar="FILE")
    pictures.add_argument("--video", type=Path, metavar="FILE", help="one turn before a fixed camera, as MP4 or MOV")
    dxa_image = parser.add_argument_group("whole-body DXA", "The DXA header supplies what is not given of the patient.")
    dxa_image.add_argument(
        "--dxa", type=Path, metavar="PATH", help="a DICOM file, folder, DICOMDIR, zip, PDF or picture"
    )
    dxa_image.add_argument("--dxa-study", default="", metavar="N", help="which of several studies, by number or date")
    dxa_image.add_argument(
        "--dxa-box", metavar="L,T,R,B", help="where the body is, in pixels, or in percent as 7%%,18%%,30%%,67%%"
    )

    patient = parser.add_argument_group("patient")
    patient.add_argument("--sex", help="female or male")
    patient.add_argument("--age", help="years, or a date of birth; without it there is no body composition")
    patient.add_argument("--height", help="165, 1.65m or 5ft5")
    patient.add_argument("--weight", help="62, 137lb or 9st11; without it the result is `review`")
    patient.add_argument(
        "--tape",
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="a tape measure, skinfold or impedance, such as hip_cm=98 or triceps_skinfold_mm=18; repeatable",
    )
    patient.add_argument(
        "--clothing",
        **arguments.one_of(Clothing),
        help="what was worn; unsaid, photos show what is covered, and masks are taken as skin",
    )
    patient.add_argument(
        "--measured",
        action="append",
        default=[],
        metavar="METHOD:NAME=VALUE",
        help="such as dxa:fat_pct=22.3; repeatable",
    )
    patient.add_argument("--ancestry", **arguments.one_of(Ancestry), help="for BMI and waist limits")
    patient.add_argument("--name", default="", metavar="TEXT", help="printed on the report")
    patient.add_argument("--id", default="", metavar="TEXT", help="printed on the report")
    patient.add_argument("--date", type=day, metavar="YYYY-MM-DD", help="the day of the visit, if not today")
    for condition in Condition:
        patient.add_argument(
            f"--{condition.replace('_', '-')}",
            dest="conditions",
            action="append_const",
            const=condition,
            default=[],
            help=f"with {condition.label}, only measures are given",
        )

    patient.add_argument("--no-conditions", action="store_true", help="with --visit, lift those that it had")
    arguments.add_output(parser, "DIR", "the folder for the three files")
    filing.add_arguments(parser)
    arguments.add_fit_options(parser)
    research = parser.add_argument_group("research")
    research.add_argument("--scan", type=Path, metavar="MESH", help="a 3D scan instead of pictures: OBJ, PLY, STL")
    research.add_argument("--body-model", type=Path, metavar="FILE", help="from `bodyscan register` or `bodyscan smpl`")
    research.add_argument("--second-opinion", type=Path, metavar="FILE", help="from `bodyscan picture-bmi train`")
    arguments.add_report_options(parser)


def run(options: argparse.Namespace) -> None:
    reuse_freed_memory()
    has_photos = ahead.has_photos(options)
    if has_photos and not options.no_networks:
        from bodyscan_gui.segmentation.networks import start_loading

        start_loading(options.models)
    with lasting_objects():
        from bodyscan_gui.cli.console import progress_bar, show_result
        from bodyscan_gui.core.views import PHOTO_KINDS
        from bodyscan_gui.pipeline.analysis import analyze_capture
        from bodyscan_gui.pipeline.loading import LOADING_SHARE, CaptureLoader
        from bodyscan_gui.report.result_folder import clear_results, save_result
        from bodyscan_gui.segmentation.dxa.reading import choose_dxa, read_dxa

    pictures = [(kind, path) for kind in PHOTO_KINDS for path in getattr(options, kind)]
    has_files = bool(pictures or options.video or options.dxa or options.scan)
    is_typed_only = not has_files and (options.tape or options.measured or options.visit)
    if not (options.front or options.video or options.dxa or options.scan or is_typed_only):
        raise InputError("Give --front, --video, --dxa or --scan, or --tape without pictures.")
    report, typed = arguments.report_options(options), _typed(options)
    _require_usable(options, typed)
    # Before any file is read, or a failure would leave the last patient's report looking like this one's.
    clear_results(options.out, options.overwrite, inputs=[options.scan, options.dxa])
    dxa, date = None, options.date
    if options.dxa:
        studies = read_dxa(options.dxa, box=options.dxa_box)
        dxa = choose_dxa(studies, options.dxa_study, options.name, typed["patient_id"])
        if not (date or options.front or options.video or options.visit):
            date = dxa.header.scanned
    filer = None if options.patient is None else filing.Filer(options, date)
    date = filer.date if filer else date
    patient, method = _patient(options, typed, dxa, filer, date), _method(options)
    if dxa:
        patient = dxa.with_results(patient)
        print(_results_note(dxa, patient, report.units))
    replaced = filer.replaced if filer else None
    with progress_bar() as progress:
        if replaced and not has_files:
            capture = filing.stored_capture(replaced)
        else:
            loader = CaptureLoader(arguments.picture_options(options))
            with ahead.loading_fit_and_report(patient) if has_photos else nullcontext():
                capture = loader.load(
                    patient, pictures, dxa, options.scan, part_of(progress, 0, LOADING_SHARE), options.video
                )
        method = method.or_else(replaced.method if replaced else None)
        result = analyze_capture(patient, capture, method, progress=part_of(progress, LOADING_SHARE, 1))
    if filer:
        result, report = filer.file(result, report)
    born = report.birth_date or units.parse_birth_date(options.age or "")
    show_result(result, save_result(result, options.out, replace(report, date=date, birth_date=born)))


def _results_note(dxa_image: "DxaScan", patient: Patient, shown_in: "Units") -> str:
    from bodyscan_gui.report.units import format_value, label_of

    found, used = dxa_image.results, {each for each in patient.measured if each.method is MeasuringMethod.DXA}
    if used and used != set(found):
        return "The scanner's results are those of --measured."
    if used:
        values = (f"{label_of(each.name).lower()} {format_value(each.name, each.value, shown_in)}" for each in found)
        return f"From the scanner's results: {', '.join(values)}. Check them against its report."
    cause = "do not add up to the weight" if found else "could not be read from the file"
    return f"The scanner's results {cause}, so composition is estimated. Give them as --measured dxa:fat_pct=VALUE."


def _method(options: argparse.Namespace) -> "Method":
    from bodyscan_gui.pipeline.method import Method

    body_models = [options.body_model] if options.body_model else []
    method = Method.load(options.calibration, options.model, body_models, options.weight_check)
    if not options.second_opinion:
        return method
    from bodyscan_gui.research.picture_bmi.model import PictureBmi

    return replace(method, second_opinion=PictureBmi.load(options.second_opinion))


def _typed(options: argparse.Namespace) -> dict[str, Any]:
    """`Patient`'s fields but the age, which waits for the day of the visit."""
    return {
        "sex": units.parse_sex(options.sex) if options.sex else None,
        "height_cm": units.parse_height_cm(options.height) if options.height else None,
        "weight_kg": units.parse_weight_kg(options.weight) if options.weight else None,
        "name": options.name,
        "patient_id": options.id or (options.patient or "").strip(),
        **_tape_and_readings(options.tape),
        "conditions": frozenset(options.conditions),
        "clothing": options.clothing,
        "measured": tuple(map(parse_measurement, options.measured)),
        "ancestry": options.ancestry,
    }


def _require_usable(options: argparse.Namespace, typed: dict[str, Any]) -> None:
    """Refuse whatever the command line alone shows to be wrong, before anything is touched."""
    filing.require_usable(options)
    lacking = [name for name in ("sex", "height_cm") if typed[name] is None]
    if lacking and not (options.dxa or options.patient):
        raise InputError(f"Give {' and '.join(f'--{_HEADER_FIELDS[name]}' for name in lacking)}.")
    stand_ins: dict[str, Any] = {"sex": typed["sex"] or "female"}
    if "height_cm" in lacking:
        stand_ins |= {"height_cm": 170, "weight_kg": None}
    if options.age:
        stand_ins["age_y"] = units.parse_age_y(options.age, options.date, is_kept=bool(options.patient))
    Patient(**typed | stand_ins)


def _patient(
    options: argparse.Namespace,
    typed: dict[str, Any],
    dxa_image: "DxaScan | None",
    filer: filing.Filer | None,
    date: datetime.date | None,
) -> Patient:
    """What was typed comes first, then the DXA header, then the records."""
    values: dict[str, Any] = typed | {"age_y": units.parse_age_y(options.age, today=date) if options.age else None}
    stated = {name: getattr(dxa_image.header, name) for name in _HEADER_FIELDS} if dxa_image else {}
    for source, known in (("DXA header", stated), ("records", filer.on_record() if filer else {})):
        if taken := {name: value for name, value in known.items() if value and values[name] in (None, "")}:
            print(f"From the {source}: {', '.join(map(_HEADER_FIELDS.__getitem__, taken))}. Check the report.")
            values |= taken
    if lacking := [f"--{_HEADER_FIELDS[name]}" for name in ("sex", "height_cm") if values[name] is None]:
        raise InputError(f"Give {' and '.join(lacking)}" + (", which the DXA header lacks." if dxa_image else "."))
    return filer.completed(Patient(**values)) if filer else Patient(**values)


def _tape_and_readings(entries: Iterable[str]) -> dict[str, dict[str, float]]:
    tape_cm: dict[str, float] = {}
    readings: dict[str, float] = {}
    for entry in entries:
        name, equals, text = entry.partition("=")
        name = name.strip().lower()
        if not equals:
            raise InputError(f"--tape takes NAME=CM, such as hip_cm=98, not {entry!r}.")
        if name in tape_cm | readings:
            raise InputError(f"--tape gives {name} twice: keep one.")
        if name in READINGS:
            readings[name] = units.parse_reading(name, text)
        else:
            tape_cm[name] = units.parse_length_cm(text)
    return {"tape_cm": tape_cm, "readings": readings}
