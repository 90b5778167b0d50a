"""Write the records for other systems. The name of --out chooses the format: .csv or .xlsx for one row a visit, .json
for a FHIR bundle, and .dcm or .pdf for one visit's signed report."""

import argparse

from bodyscan_gui.cli import arguments
from bodyscan_gui.cli.records_options import add_records_options, open_records
from bodyscan_gui.errors import InputError
from bodyscan_gui.support.plural import count_of

SUMMARY = "the records as a table, FHIR, DICOM or PDF"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_output(parser, "FILE", "the file to write")
    which = parser.add_mutually_exclusive_group()
    which.add_argument("--patient", metavar="ID", help="only this patient; for a report, the last signed one")
    which.add_argument("--visit", metavar="VISIT", help="only this visit, for .json, .dcm and .pdf")
    table = parser.add_mutually_exclusive_group()
    table.add_argument("--research", action="store_true", help="a table with random IDs, and no names, dates or text")
    table.add_argument("--weights", action="store_true", help="a table of every weight, treatment, dose and goal")
    parser.add_argument(
        "--id-system", metavar="URI", help="for .json: the receiver's name for the clinic's patient IDs"
    )
    add_records_options(parser)
    copy = parser.add_argument_group("the patient's copy of a signed report")
    copy.add_argument("--patient-page-only", action="store_true", help="for .pdf: write this, and not the whole report")
    arguments.add_page_options(copy)
    parser.set_defaults(include_photos=False, accept=[], accepted_by="")


def run(options: argparse.Namespace) -> None:
    from bodyscan_gui.cli.console import progress_bar
    from bodyscan_gui.records.exports.courses import export_courses
    from bodyscan_gui.records.exports.dicom import export_dicom, export_pdf
    from bodyscan_gui.records.exports.fhir import export_fhir
    from bodyscan_gui.records.exports.source import last_signed_visit
    from bodyscan_gui.records.exports.tables import export_visits
    from bodyscan_gui.report.options import ReportOptions

    out, suffix, overwrite = options.out, options.out.suffix.lower(), options.overwrite
    is_table = suffix in (".csv", ".xlsx")
    if not is_table and suffix not in (".json", ".dcm", ".pdf"):
        raise InputError("The name of --out chooses the format: end it in .csv, .xlsx, .json, .dcm or .pdf.")
    if (options.research or options.weights) and not is_table:
        raise InputError("This export is a table: end the name of --out in .csv or .xlsx.")
    if suffix in (".dcm", ".pdf") and not (options.visit or options.patient):
        raise InputError("A report needs --visit, or a --patient who has a signed visit.")
    if options.visit and is_table:
        raise InputError("A table takes --patient, not --visit.")
    page = arguments.report_options(options)
    if page != ReportOptions() and not (suffix == ".pdf" and page.patient_page_only):
        raise InputError("A signed report is frozen: its page options need --patient-page-only, and a .pdf name.")
    records = open_records(options)
    key = None if options.patient is None else records.patients.with_id(options.patient).key
    with progress_bar() as progress:
        if options.weights:
            count = export_courses(records, out, patient_key=key, overwrite=overwrite, progress=progress)
        elif is_table:
            count = export_visits(
                records, out, patient_key=key, research=options.research, overwrite=overwrite, progress=progress
            )
        elif suffix == ".json":
            count = export_fhir(
                records,
                out,
                patient_key=key,
                visit_id=options.visit,
                id_system=options.id_system,
                overwrite=overwrite,
                progress=progress,
            )
        else:
            visit_id = options.visit or last_signed_visit(records, options.patient)
            for_patient = page if page.patient_page_only else None
            if suffix == ".dcm":
                export_dicom(records, out, visit_id=visit_id, overwrite=overwrite)
            else:
                export_pdf(records, out, visit_id=visit_id, overwrite=overwrite, for_patient=for_patient)
            count = 1
    weigh_ins = ", and any weigh-ins" if suffix == ".json" and not options.visit else ""
    print(f"Wrote {out}: {count_of(count, 'patient' if options.weights else 'visit')}{weigh_ins}")
