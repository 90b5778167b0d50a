"""How often the gate stops a pair of BodyM masks, and how much worse those pairs are.

Usage: python -m tests.benchmarks.quality_gate RESULTS.csv REFERENCE.csv

RESULTS is from `bodyscan batch --calibration` on a BodyM manifest. The error is the mean over chest, waist and hip.
"""

import argparse
from pathlib import Path

import pandas as pd

GIRTHS = ["bodym_chest_cm", "bodym_waist_cm", "bodym_hip_cm"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path)
    parser.add_argument("reference", type=Path)
    arguments = parser.parse_args()
    results = pd.read_csv(arguments.results, index_col="id", usecols=["id", "subject", "status", "message", *GIRTHS])
    reference = pd.read_csv(arguments.reference, index_col="id").loc[results.index]
    results["error_mm"] = 10 * (results[GIRTHS] - reference[GIRTHS]).abs().mean(axis=1)
    summary = results.groupby("status").agg(
        pairs=("status", "size"),
        people=("subject", "nunique"),
        mean_mm=("error_mm", "mean"),
        median_mm=("error_mm", "median"),
    )
    print(summary.assign(percent=100 * summary.pairs / len(results)).round(1))
    stopped = results[results.status != "ok"]
    sentences = stopped.assign(cause=stopped.message.str.split(r"(?<=\.) ", regex=True)).explode("cause")
    print(sentences.groupby(sentences.cause.str[:70]).error_mm.agg(["size", "mean"]).round(1))


if __name__ == "__main__":
    main()
