"""A synthetic study, on which every research command can be tried."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image

from bodyscan_gui.body.model import load_body_model
from bodyscan_gui.body.skeleton import pose_from_degrees
from bodyscan_gui.body.typical import likely_shape
from bodyscan_gui.composition.estimate import estimate_composition
from bodyscan_gui.core.patient import Patient, Sex
from bodyscan_gui.core.quantities import TAPE_NAMES
from bodyscan_gui.errors import InputError
from bodyscan_gui.fitting.uncertainty import exact
from bodyscan_gui.intake.table_writer import Cell, write_table
from bodyscan_gui.support.arrays import Floats, Mask
from bodyscan_gui.support.blas import one_blas_thread
from bodyscan_gui.support.files import FilePath, replacing, require_free
from bodyscan_gui.support.progress import Progress, silent
from bodyscan_gui.synthetic.rendering import CameraSetup, render_mask

_MOST_PEOPLE = 20_000
_SCANNER_ERROR = {"fat_pct": 0.04, "alm_kg": 0.03}
"""The spread of the made-up scanner about the built-in predictor, as a share of the value."""
_RETEST_EVERY, _RETURN_EVERY = 7, 5


def write_demo_cohort(
    folder: FilePath, people: int = 50, *, seed: int = 0, overwrite: bool = False, progress: Progress = silent
) -> None:
    """Write a synthetic study: masks/ID_VIEW.png, people.csv and reference.csv.

    Args:
        folder: The folder to write in, which is made if need be.
        people: How many. Some are retested, and some have a later visit.
        seed: Of the random numbers.
        overwrite: Whether existing files may be replaced.
        progress: Called with the share done and the step's name. It may raise `Cancelled`.

    Raises:
        InputError: If the output exists or cannot be written, or the number of people is out of range.
    """
    if not 1 <= people <= _MOST_PEOPLE:
        raise InputError(f"The number of people must be from 1 to {_MOST_PEOPLE:,}, not {people}.")
    folder, rows = Path(folder), []
    for name in ("people.csv", "reference.csv"):
        require_free(folder / name, overwrite)
    # The masks of a larger, earlier cohort would match the pattern, and fail for want of details.
    for earlier in (folder / "masks").glob("synthetic-*.png"):
        require_free(earlier, overwrite)
        earlier.unlink()
    with one_blas_thread():
        for number in range(people):
            progress(number / people, f"{number} of {people} people")
            for row, masks in _visits(number, np.random.default_rng([seed, number])):
                rows.append(row)
                for view, mask in masks.items():
                    with replacing(folder / "masks" / f"{row['id']}_{view}.png") as scratch:
                        Image.fromarray(mask).save(scratch)
    write_table(folder / "people.csv", ("id", "subject", "sex", "age_y", "height_cm", "weight_kg"), rows)
    write_table(folder / "reference.csv", ("id", "visit", *_SCANNER_ERROR), rows)


def photograph(sex: Sex, points: Floats, random: np.random.Generator) -> dict[str, Mask]:
    """Front and side masks, with the pose and the camera a little different each time."""
    masks = {}
    for view, turn_deg, arm_out in (("front", 0, 8), ("side", 90, -13)):
        usual = {"arm_out": arm_out, "elbow_bend": 8, "leg_out": 5, "foot_out": 6, "waist_bend": 0, "head_nod": 0}
        pose = pose_from_degrees(**{name: random.normal(degrees, 1.5) for name, degrees in usual.items()})
        distance_m, height_m = random.uniform(2.0, 2.4), random.uniform(0.85, 1.05)
        shot = CameraSetup(random.normal(turn_deg, 2), distance_m=distance_m, camera_height_m=height_m)
        masks[view] = render_mask(load_body_model(sex).anatomy, points, pose, shot).mask
    return masks


def _visits(number: int, random: np.random.Generator) -> Iterator[tuple[dict[str, Cell], dict[str, Mask]]]:
    sex = list(Sex)[number % 2]
    height_cm = round((163 if sex is Sex.FEMALE else 176) + 6 * np.clip(random.normal(), -2.5, 2.5), 1)
    weight_kg = np.clip(random.lognormal(np.log(26), 0.17), 18.5, 42) * (height_cm / 100) ** 2
    first = Patient(sex, height_cm, round(weight_kg, 1), age := int(random.integers(20, 58)))
    later = replace(first, weight_kg=round(weight_kg * random.uniform(0.88, 1.1), 1), age_y=age + 1)
    model, build, subject = load_body_model(sex), random.integers(1 << 32), f"synthetic-{number + 1:04}"
    errors = {name: random.normal(1, spread) for name, spread in _SCANNER_ERROR.items()}
    for visit, patient in enumerate([first, later][: 1 + (number % _RETURN_EVERY == 1)], 1):
        assert patient.weight_kg is not None
        points = model.points(likely_shape(model, patient, np.random.default_rng(build)))
        tape_cm = np.array([model.measurer.read(points, name).value for name in TAPE_NAMES])
        composition, _ = estimate_composition(patient, exact(patient.weight_kg), TAPE_NAMES, tape_cm, None)
        row: dict[str, Cell] = {name: getattr(patient, name) for name in ("sex", "age_y", "height_cm", "weight_kg")}
        row |= {name: round(composition[name].value * random.normal(error, 0.01), 2) for name, error in errors.items()}
        for take in "ab"[: 1 + (visit == 1 and number % _RETEST_EVERY == 0)]:
            named = {"id": f"{subject}-{visit}{take}", "subject": subject, "visit": str(visit)}
            yield row | named, photograph(sex, points, random)
