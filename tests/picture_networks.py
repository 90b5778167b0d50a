"""A shallow DenseNet with random weights, and a cohort to train it on, so that no test downloads anything."""

import numpy as np
import pandas as pd
import torch
from PIL import Image
from safetensors.torch import save_file

from bodyscan_gui import Patient
from bodyscan_gui.research.picture_bmi.network import BmiNetwork
from tests.known_bodies import KnownBody


def write_weights(path):
    with torch.random.fork_rng():
        torch.manual_seed(0)
        weights = BmiNetwork((1, 1, 1, 1)).state_dict()
    save_file({name: value for name, value in weights.items() if "excitation" not in name}, path)


def write_cohort(folder, people=80):
    """Every fourth person comes twice."""
    rng, rows = np.random.default_rng(0), []
    for person in range(people):
        height_cm = round(rng.uniform(155, 180))
        patient = Patient("female", height_cm, round(rng.uniform(18, 40) * (height_cm / 100) ** 2), 40)
        known = KnownBody.drawn(patient, seed=person)
        for visit in range(1 + (person % 4 == 0)):
            name = f"{person:03}-{visit}"
            mask = known.view("front", frame_px=(360, 480), focal_px=400, distance_m=2.1 + 0.2 * visit).mask
            Image.fromarray(mask).save(folder / f"{name}.png")
            rows.append([name, f"{person:03}", "F", height_cm, patient.weight_kg, f"{name}.png"])
    table = pd.DataFrame(rows, columns=["id", "subject", "sex", "height_cm", "weight_kg", "front"])
    table.to_csv(folder / "manifest.csv", index=False)
    write_weights(folder / "weights.safetensors")
    return folder / "manifest.csv", folder / "weights.safetensors"
