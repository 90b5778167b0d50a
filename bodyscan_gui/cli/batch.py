"""Analyse every row of a manifest. It needs the columns id, sex and height_cm, and pictures in front, side, side2,
back or dxa. A DXA header can supply sex and height. A row that cannot be used fails alone."""

import argparse
from pathlib import Path

from bodyscan_gui.cli import arguments

SUMMARY = "a table of patients and pictures to a table of results"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("manifest", type=Path, metavar="MANIFEST", help="a CSV file or an Excel workbook")
    arguments.add_output(parser, "RESULTS.csv", "the results; a workbook if the name ends in .xlsx")
    parser.add_argument("--jobs", type=int, metavar="N", help="worker processes (default: one a core, at most 4)")
    arguments.add_fit_options(parser)


def run(options: argparse.Namespace) -> None:
    from bodyscan_gui.cli.console import progress_bar, show_counts
    from bodyscan_gui.research.batch import run_batch

    with progress_bar() as progress:
        counts = run_batch(
            options.manifest,
            options.out,
            jobs=options.jobs,
            calibration=options.calibration,
            weight_check=options.weight_check,
            options=arguments.picture_options(options),
            overwrite=options.overwrite,
            progress=progress,
        )
    show_counts(counts, options.out)
