"""Learning a site's own protocol from a table of results and a table of its reference measures."""

from dataclasses import replace
from pathlib import Path

from bodyscan_gui.core.patient import Sex
from bodyscan_gui.core.quantities import COMPOSITION_NAMES
from bodyscan_gui.errors import InputError
from bodyscan_gui.learned.calibration import Calibration
from bodyscan_gui.learned.calibration_composition_learning import learn_composition
from bodyscan_gui.learned.calibration_learning import learn
from bodyscan_gui.learned.scope import LEAST_PEOPLE, Pictures
from bodyscan_gui.research.study import OnRead, Study
from bodyscan_gui.support.files import FilePath, require_free
from bodyscan_gui.support.notices import notify


def calibrate_files(
    results: FilePath, reference: FilePath, out: FilePath, *, overwrite: bool = False, on_read: OnRead = None
) -> Calibration:
    """Learn a site's measuring protocol and scale of composition from results and its own reference values.

    Args:
        results: A table from `run_batch`, or for composition alone from `predict_table`.
        reference: A table with `id` and one column for each reference measure.
        out: The calibration's file.
        overwrite: Whether existing files may be replaced.
        on_read: Called with a description of the joined tables, before the work begins.

    Returns:
        The calibration.

    Raises:
        InputError: If the output exists or cannot be written, there are too few people, or the results are not
            uncalibrated ones of today's version.
    """
    require_free(Path(out), overwrite, inputs=(results, reference))
    study = Study.read(results, reference, estimates=COMPOSITION_NAMES)
    if on_read:
        on_read(study.description)
    calibration = calibrate_study(study)
    calibration.save(out)
    return calibration


def calibrate_study(study: Study) -> Calibration:
    """Calibrate measures and composition. If only one of them fails, its cause becomes a notice."""
    measures = [name for name in study.truth if name not in COMPOSITION_NAMES]
    calibration, causes = Calibration({}, Pictures.PHOTOS), []
    try:
        calibration = _of_measures(study, measures) if measures else calibration
    except InputError as error:
        causes.append(error)
    try:
        if len(measures) < study.truth.shape[1]:
            study.require_plain_composition()
            calibration = replace(calibration, composition=learn_composition(study.rows, study.truth))
    except InputError as error:
        causes.append(error)
    if not (calibration.corrections or calibration.composition):
        raise causes[-1]
    for cause in causes:
        notify(f"Only {'composition was' if calibration.composition else 'measures were'} calibrated. {cause}")
    if few := [name for name in measures if calibration.corrections and name not in calibration.names]:
        notify(f"Fewer than {LEAST_PEOPLE} people of one sex have {', '.join(few)}, which is too few to learn from.")
    return replace(calibration, chosen_models=study.body_models())


def _of_measures(study: Study, names: list[str]) -> Calibration:
    if not any(map(study.shape_names, Sex)) or (study.rows["pictures"] == Pictures.SCANS).any():
        raise InputError(f"{study.name} has no fits to pictures, so it can calibrate composition, but not {names[0]}.")
    study.require_plain_shapes()
    if study.rows["typed_tape"].any():
        # Those fits lean on the tape already, so they would teach too small a correction.
        raise InputError(f"{study.name} was fitted with typed tape: learn from a batch that had no tape columns.")
    return learn(study.rows, study.truth[names])
