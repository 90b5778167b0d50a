"""Write a synthetic study: masks, a table of people and a table of made-up reference values."""

import argparse

from bodyscan_gui.cli import arguments

SUMMARY = "a synthetic cohort to try batch, train and validate on"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_output(parser, "DIR", "the folder for masks/, people.csv and reference.csv")
    parser.add_argument("--people", type=int, default=50, metavar="N")


def run(options: argparse.Namespace) -> None:
    from bodyscan_gui.cli.console import progress_bar
    from bodyscan_gui.research.demo_cohort import write_demo_cohort

    with progress_bar() as progress:
        write_demo_cohort(options.out, options.people, overwrite=options.overwrite, progress=progress)
    print("Wrote", options.out)
