"""From a table of results and a table of reference values to validation.pdf, validation.csv and predictions.csv."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import pandas as pd

from bodyscan_gui.body.model import model_version
from bodyscan_gui.core.messages import message
from bodyscan_gui.core.patient import require_short
from bodyscan_gui.errors import InputError
from bodyscan_gui.learned.scope import LEAST_PEOPLE
from bodyscan_gui.learned.trained import TrainedModel
from bodyscan_gui.research.id_tables import write_frame
from bodyscan_gui.research.reference import reference_name
from bodyscan_gui.research.study import OnRead, Study
from bodyscan_gui.research.validation import estimates, fairness, statistics
from bodyscan_gui.research.validation.document import validation_pdf
from bodyscan_gui.research.validation.equations import WAIST_SITES
from bodyscan_gui.research.validation.estimates import BASELINES, COMPARATORS, MODEL, REPORTED, Estimates
from bodyscan_gui.research.validation.scoring import Scores, score
from bodyscan_gui.research.validation.visits import how_inferred, visit_numbers
from bodyscan_gui.support.blas import one_blas_thread
from bodyscan_gui.support.files import FilePath, replacing, require_free
from bodyscan_gui.support.notices import listening, notify
from bodyscan_gui.support.progress import Progress, part_of, silent

PDF_NAME, TABLE_NAME, PREDICTIONS_NAME = FILE_NAMES = ("validation.pdf", "validation.csv", "predictions.csv")
_MOST_GROUPS = 20


def validate(
    results: FilePath,
    reference: FilePath,
    out: FilePath,
    *,
    model: FilePath | None = None,
    targets: Sequence[str] = (),
    groups: Sequence[str] = (),
    compare: Sequence[FilePath] = (),
    ablations: bool = True,
    description: str = "",
    seed: int = 0,
    overwrite: bool = False,
    on_read: OnRead = None,
    progress: Progress = silent,
) -> pd.DataFrame:
    """Score estimates against reference values, and write tables and a PDF.

    Args:
        results: A table from `run_batch`, `predict_table` or `export_visits`.
        reference: A table with `id` and one column for each reference measure.
        out: The folder to write in.
        model: A trained model's file. Without one, the results' own values are scored, or else a cross-validated
            network.
        targets: Only these columns of the reference.
        groups: Columns of the reference that name subgroups.
        compare: Other methods: columns of the reference, or tables of results for the same IDs.
        ablations: Whether to compare with models A to E of Qiao et al. (2024).
        description: Your words on the cohort and the reference method.
        seed: Of the random numbers.
        overwrite: Whether existing files may be replaced.
        on_read: Called with a description of the joined tables, before the work begins.
        progress: Called with the share done and the step's name. It may raise `Cancelled`.

    Returns:
        The table of statistics.

    Raises:
        InputError: If the output exists or cannot be written, or the tables cannot be scored fairly.
    """
    folder, tables = Path(out), [Path(each) for each in compare if Path(each).is_file()]
    require_short("The description", description)
    for name in FILE_NAMES:
        require_free(folder / name, overwrite, inputs=(results, reference, model, *tables))
    trained = TrainedModel.load(model) if model else None
    if trained and trained.model_version != model_version():
        raise InputError(message("trained_model_outdated", name=trained.name).text)
    columns = [str(each) for each in compare if Path(each) not in tables]
    study, groups = Study.read(results, reference, targets, groups, compared=columns), [*map(reference_name, groups)]
    with listening(lambda _: None):  # The reference's unused columns have been named.
        batches = {str(table): Study.read(table, reference, targets, groups, compared=columns) for table in tables}
    _require_scorable(study, list(batches.values()), trained, groups)
    site = estimates.waist_site(study)
    # The baselines may learn from the model's training people, as the model did.
    everybody, causes = fairness.without_known_answers(estimates.with_tape(study))
    study = fairness.unseen_by(trained, everybody, list(batches.values())) if trained else everybody
    if on_read:
        on_read(study.description)
    visits = visit_numbers(study)

    methods = _own_estimates(study, trained)
    if trained and not methods[MODEL]:
        raise InputError(f"The reference has none of the model's measures: {', '.join(trained.names)}.")
    for path, batch in batches.items():
        own = _own_estimates(fairness.without_known_answers(batch)[0], trained)
        methods[Path(path).name if Path(path).name not in methods else path] = own[REPORTED] | own[MODEL]
    methods |= estimates.of_other_methods(study)
    keys = list(COMPARATORS) if ablations else BASELINES
    with one_blas_thread():
        for done, key in enumerate(keys):
            share = part_of(progress, 0.9 * done / len(keys), 0.9 * (done + 1) / len(keys))
            methods[key] = estimates.cross_validated(everybody, COMPARATORS[key], seed, share)
    progress(0.9, "Writing the report")
    scores = score(study, methods | estimates.by_equations(study), visits, groups)
    notes = list(_unscored(study, scores, causes, is_required=bool(targets)))
    notes += filter(None, [how_inferred(study, visits)])
    for note in notes:
        notify(note)
    pdf = validation_pdf(study, scores, trained, description, [*notes, *_about_tape(site)])
    progress(1, "Writing the report")
    with replacing(folder / PDF_NAME) as scratch:
        scratch.write_bytes(pdf)
        write_frame(folder / PREDICTIONS_NAME, scores.predictions)
        write_frame(folder / TABLE_NAME, scores.table)
    return scores.table


def _require_scorable(
    study: Study, batches: Sequence[Study], trained: TrainedModel | None, groups: Sequence[str]
) -> None:
    if many := [name for name in groups if study.labels[name].nunique() > _MOST_GROUPS]:
        raise InputError(f"The column {many[0]} names more than {_MOST_GROUPS} groups: merge them into fewer.")
    for each in (study, *batches):
        if each.rows.groupby("sex")["model_version"].nunique().max() > 1:
            raise InputError(f"{each.name} mixes body models, or scans and pictures: run one batch of each kind.")
        if not trained and each.rows["trained_model"].any():
            raise InputError(
                f"{each.name} comes from a trained model: give its file, so that its own people are left out."
            )


def _own_estimates(study: Study, trained: TrainedModel | None) -> dict[str, Estimates]:
    """The trained model's, where it can read these shape scores, and the results' own."""
    own: dict[str, Estimates] = {MODEL: {}, REPORTED: {}}
    if trained and "shape_00" in study.rows and fairness.other_body_model_in(study, trained) is None:
        study.require_plain_shapes()
        own[MODEL] = estimates.by_model(study, trained)
    if not study.rows["trained_model"].any():
        reported = estimates.reported(study)
        own[REPORTED] = {name: table[study.truth[name].notna()] for name, table in reported.items()}
    return own


def _unscored(study: Study, scores: Scores, causes: Mapping[str, str], is_required: bool) -> Iterator[str]:
    """A sentence on each measure that is left out, or some of whose rows are."""
    for name in study.truth:
        if name in scores.pairs:
            if name in causes:
                yield f"Only the other rows of {name} are scored: {causes[name]}."
            continue
        if name in study.rows and study.rows[name].notna().any():
            cause = f"fewer than {statistics.LEAST_PEOPLE} people have both an estimate and a reference value"
        else:
            cause = f"the results lack it, and to learn it here takes shape scores of {LEAST_PEOPLE} people of one sex"
        if is_required or not scores.pairs:
            raise InputError(f"There is nothing to score for {name}: {causes.get(name, cause)}.")
        yield f"{name} is not scored: {causes.get(name, cause)}."


def _about_tape(site: str | None) -> Iterator[str]:
    if site is None:
        yield "Neither table has a waist by tape, so models B and C and the equations that take one are left out."
    elif site != WAIST_SITES[0]:
        yield f"The tape's waist is {site}. The equations that take one were made for {WAIST_SITES[0]}."
