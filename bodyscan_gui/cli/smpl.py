"""Turn your own licensed SMPL or SMPL-X file into a body model for `analyze --body-model` and the workstation.
Results then hold its betas. This needs the smplx package."""

import argparse
from pathlib import Path

from bodyscan_gui.cli import arguments

SUMMARY = "make a body model from your SMPL or SMPL-X file"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", type=Path, metavar="MODEL", help="the .pkl or .npz file")
    parser.add_argument("--sex", required=True, help="of the patients that it is to serve")
    parser.add_argument("--betas", type=int, default=10, metavar="N", help="how many to fit (10)")
    arguments.add_output(parser, "FILE.npz", "the body model")


def run(options: argparse.Namespace) -> None:
    from bodyscan_gui.research.smpl.conversion import convert_smpl

    model = convert_smpl(options.source, options.sex, options.out, betas=options.betas, overwrite=options.overwrite)
    print(f"Wrote {options.out}: model {model.version}")
