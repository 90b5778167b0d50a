"""python -m resources.recipes.composition TABLES, where TABLES is the folder with the NHANES tables."""

import argparse
from dataclasses import astuple
from pathlib import Path

import numpy as np

from bodyscan_gui.composition.predictor import MODEL_PATH
from bodyscan_gui.composition.reference import CURVE_NAMES, CURVES_PATH
from bodyscan_gui.core.patient import Sex

from .curves import fit_curves
from .errors import CrossValidation, fit_error_model, fit_predictors
from .nhanes import read_nhanes
from .readings import save_parts, save_reading_predictors
from .regressors import fit_network


def main() -> None:
    parser = argparse.ArgumentParser(description="Rebuild the composition predictor and the percentile curves.")
    parser.add_argument("tables", type=Path, help="the folder with the NHANES tables")
    rows = read_nhanes(parser.parse_args().tables)
    by_sex = {sex: rows[rows.sex == sex] for sex in Sex}

    validation = CrossValidation.fit(rows, fit_network)
    errors = {sex: fit_error_model(own, validation.predict(own)) for sex, own in by_sex.items()}
    predictors = fit_predictors(rows, fit_network)
    parts = {"network": vars(predictors[Sex.FEMALE].regressor)}
    for sex in Sex:
        parts |= {f"{sex}_tape": vars(predictors[sex].tape), f"{sex}_errors": vars(errors[sex])}
    save_parts(MODEL_PATH, parts)
    save_reading_predictors(rows)

    curves = {f"{name}.{sex}": fit_curves(own, name) for name in CURVE_NAMES for sex, own in by_sex.items()}
    np.savez_compressed(CURVES_PATH, allow_pickle=False, **{key: np.stack(astuple(c)) for key, c in curves.items()})


if __name__ == "__main__":
    main()
