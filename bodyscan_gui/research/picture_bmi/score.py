"""A trained network on another cohort, before and after each kind of fine-tuning."""

from collections.abc import Sequence
from copy import deepcopy
from pathlib import Path

import numpy as np
import pandas as pd
import torch

from bodyscan_gui.intake.manifest import Manifest
from bodyscan_gui.intake.table_writer import require_table_name
from bodyscan_gui.research.id_tables import write_frame
from bodyscan_gui.research.picture_bmi.cohort import SHARES, read_cohort
from bodyscan_gui.research.picture_bmi.model import PictureBmi, errors_of
from bodyscan_gui.research.picture_bmi.train import require_options, rows_path
from bodyscan_gui.research.picture_bmi.tuning import Strategy, fine_tune
from bodyscan_gui.support.arrays import Floats
from bodyscan_gui.support.files import FilePath, require_free
from bodyscan_gui.support.progress import Progress, part_of, silent

UNTUNED = "none"
_RESAMPLES = 2000


def score_picture_bmi(
    network: FilePath,
    manifest: FilePath,
    out: FilePath,
    *,
    strategies: Sequence[str] = (),
    epochs: int = 40,
    seed: int = 0,
    overwrite: bool = False,
    progress: Progress = silent,
) -> pd.DataFrame:
    """Score a network on people whom it has not seen, as it is and after fine-tuning on some of them.

    Args:
        network: A file from `train_picture_bmi`. It is not changed.
        manifest: As for `train_picture_bmi`.
        out: The table of errors. Each row's estimates go beside it.
        strategies: The kinds of fine-tuning to try, each from the same start and on the same split.
        epochs: The number of passes over the training part.
        seed: Of the random numbers.
        overwrite: Whether existing files may be replaced.
        progress: Called with the share done and the step's name. It may raise `Cancelled`.

    Returns:
        The table: the untuned network on everybody and, with `strategies`, it and each of those on the test part.

    Raises:
        InputError: If the output exists or cannot be written, an option is unknown, or too few pictures can be used.
    """
    require_options(strategies, None, epochs, seed)
    require_table_name(out)
    for path in (Path(out), rows_path(out)):
        require_free(path, overwrite, (network, manifest))
    model, strategies = PictureBmi.load(network), list(dict.fromkeys(strategies))
    steps = np.linspace(0, 1, 3 + len(strategies))
    reading, running, *tuning = (part_of(progress, *steps[at : at + 2]) for at in range(len(steps) - 1))
    cohort = read_cohort(Manifest(manifest), model.framing, seed, reading, is_split=bool(strategies), seen=model.seen)
    kept = cohort.kept
    train, validation, test = ((kept.part == part).to_numpy() for part in SHARES)
    estimates = {UNTUNED: model.predict(cohort.pictures, running)}
    for strategy, share in zip(strategies, tuning, strict=True):
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            data = cohort.pictures, kept.bmi.to_numpy(), (train, validation)
            estimates[strategy] = fine_tune(deepcopy(model.network), *data, Strategy(strategy), epochs, share)[0]
    rows = [{"fine_tuning": UNTUNED, "part": "all", **_figures(estimates[UNTUNED], kept)}]
    if strategies:
        rows += [
            {"fine_tuning": name, "part": "test", **_figures(each[test], kept[test])}
            for name, each in estimates.items()
        ]
    table = pd.DataFrame(rows)
    own = pd.DataFrame(estimates, kept.index).add_prefix("bmi_").rename(columns={f"bmi_{UNTUNED}": "bmi_from_picture"})
    write_frame(rows_path(out), cohort.rows.drop(columns=[] if strategies else "part").join(own))
    write_frame(Path(out), table)
    return table


def _figures(estimates: Floats, rows: pd.DataFrame) -> dict[str, float]:
    """The 95 % confidence interval of the MAPE is from resampling people."""
    errors = errors_of(estimates, rows)
    people, rng = errors["mape_pct"].groupby(rows.subject), np.random.default_rng(0)
    sums, counts = people.sum().to_numpy(), people.size().to_numpy()
    draws = (rng.integers(len(sums), size=len(sums)) for _ in range(_RESAMPLES))
    low, high = np.percentile([sums[each].sum() / counts[each].sum() for each in draws], [2.5, 97.5])
    return {"people": len(sums), "pictures": len(rows), **errors.mean(), "mape_pct_low": low, "mape_pct_high": high}
