"""Usage: python -m tests.benchmarks.picture_bmi BODYM OUT [RUN ...]

Trains the DenseNet on one front silhouette of each of BodyM's laboratory people, and scores it on the test part
beside bmi_from_shape. The networks in OUT derive from BodyM, so they must not ship.
"""

import sys
import time
from pathlib import Path

import pandas as pd

from bodyscan_gui import Patient, analyze_pictures
from bodyscan_gui.research.picture_bmi.export import export_picture_bmi
from bodyscan_gui.research.picture_bmi.train import rows_path, train_picture_bmi


def mape_pct(estimates, truth):
    return 100 * (estimates / truth - 1).abs().mean()


bodym, out = Path(sys.argv[1]).absolute(), Path(sys.argv[2])
RUNS = {
    "head": {"strategy": "head", "size_px": 128},
    "last-block": {"strategy": "last-block", "size_px": 128, "epochs": 15},
    "all": {"strategy": "all", "size_px": 128, "epochs": 8},
    "torso": {"strategy": "head", "crop": "torso", "size_px": 64},
    "face": {"strategy": "head", "crop": "face", "size_px": 64},
}
people = pd.concat(pd.read_csv(bodym / name) for name in ("calibrate_one_each.csv", "check.csv"))
people = people.drop_duplicates("subject").set_index("id")
for column in ("front", "side"):
    people[column] = [bodym / path for path in people[column]]
out.mkdir(parents=True, exist_ok=True)
people.to_csv(out / "manifest.csv")

for name in sys.argv[3:] or [*RUNS, "shape", "export"]:
    began = time.process_time()
    if name in RUNS:
        model = train_picture_bmi(out / "manifest.csv", out / f"{name}.safetensors", overwrite=True, **RUNS[name])
        print(name, model.training)
    elif name == "export":
        print("export differs by", export_picture_bmi(out / "all.safetensors", out / "all.onnx", overwrite=True))
    else:
        rows = pd.read_csv(rows_path(out / "head.safetensors"), index_col="id")
        print(rows.cause.value_counts())
        test = people.join(rows[rows.part == "test"].bmi, how="inner")
        print("the training median", mape_pct(rows[rows.part == "train"].bmi.median(), test.bmi))
        for views in (["front"], ["front", "side"]):
            results = [analyze_pictures(Patient(row.sex, row.height_cm), **row[views]) for _, row in test.iterrows()]
            shape = pd.Series([each.values["bmi_from_shape"].value if each.values else None for each in results])
            print("bmi_from_shape", views, mape_pct(shape.set_axis(test.index), test.bmi), "of", shape.count())
    print(f"  {time.process_time() - began:.0f} s of CPU", flush=True)
