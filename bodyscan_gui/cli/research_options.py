"""The part of `analyze` that takes a 3D scan, a chosen body model or a second opinion."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from bodyscan_gui.errors import InputError

if TYPE_CHECKING:
    from bodyscan_gui.body.chosen import ChosenModel
    from bodyscan_gui.research.picture_bmi.model import PictureBmi

_FOR_PICTURES = ("front", "side", "back", "dxa", "calibration", "model", "body_model", "second_opinion")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("research")
    group.add_argument("--scan", type=Path, metavar="MESH", help="a 3D body scan in place of pictures: OBJ, PLY or STL")
    group.add_argument("--body-model", type=Path, metavar="FILE", help="from `bodyscan register` or `bodyscan smpl`")
    group.add_argument("--second-opinion", type=Path, metavar="FILE", help="from `bodyscan picture-bmi train`")


def load(options: argparse.Namespace) -> "tuple[ChosenModel | None, PictureBmi | None]":
    from bodyscan_gui.body.chosen import ChosenModel

    if options.scan and (given := [name for name in _FOR_PICTURES if getattr(options, name)]):
        raise InputError(f"--scan is measured directly, so it cannot go with --{given[0].replace('_', '-')}.")
    body_model = ChosenModel.load(options.body_model) if options.body_model else None
    if not options.second_opinion:
        return body_model, None
    from bodyscan_gui.research.picture_bmi.model import PictureBmi

    return body_model, PictureBmi.load(options.second_opinion)
