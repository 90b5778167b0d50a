"""Open the cohort window, to look through a batch's fits, worst first, and correct their masks."""

import argparse
from pathlib import Path

from bodyscan_gui.cli import window

SUMMARY = "look through and correct a batch's fits in the window"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("results", type=Path, metavar="RESULTS.csv", help="from `bodyscan batch`")


def run(options: argparse.Namespace) -> None:
    window.run(options, cohort=options.results)
