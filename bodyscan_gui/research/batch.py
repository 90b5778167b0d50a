"""Analysing every visit in a manifest."""

from collections import Counter
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from itertools import compress
from pathlib import Path

from bodyscan_gui.core.messages import Status
from bodyscan_gui.errors import InputError
from bodyscan_gui.intake.columns import CAPTURE_COLUMNS
from bodyscan_gui.intake.manifest import Manifest, ManifestRow
from bodyscan_gui.intake.table_writer import require_table_name
from bodyscan_gui.pipeline.loading import PictureOptions
from bodyscan_gui.research.cohort import cluster
from bodyscan_gui.research.cohort.checking import Checked, check_row
from bodyscan_gui.research.cohort.digests import content_digest
from bodyscan_gui.research.cohort.fitter import Fitted
from bodyscan_gui.research.cohort.masks import Corrections
from bodyscan_gui.research.cohort.meshes import require_free_folder, write_meshes
from bodyscan_gui.research.cohort.outputs import batch_columns, dictionary_path, log_path, write_outputs
from bodyscan_gui.research.cohort.pattern import build_manifest
from bodyscan_gui.research.cohort.rows import crashed_row, fit_row, prepare_row, reader_and_method
from bodyscan_gui.research.cohort.settings import BatchSettings
from bodyscan_gui.research.cohort.store import Store, open_store
from bodyscan_gui.research.workers import job_count, map_in_order, require_jobs
from bodyscan_gui.support.files import FilePath, require_free
from bodyscan_gui.support.progress import Progress, part_of, silent

_FITTING_SHARE = 0.99
# A worker takes as long to start as some dozens of masks take to fit.
_ROWS_PER_WORKER = 25
_WORKER_BYTES, _NETWORK_WORKER_BYTES = 0.6e9, 1.2e9


@dataclass(frozen=True)
class BatchPlan:
    """What the check of every row found, before the first fit."""

    to_fit: int
    reused: int
    problems: dict[int, str]
    """Why a row cannot be used, by its number from 1 below the header."""


def run_batch(
    manifest: FilePath | None,
    out: FilePath,
    *,
    pattern: FilePath | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    calibration: FilePath | None = None,
    model: FilePath | None = None,
    body_models: Sequence[FilePath] = (),
    second_opinion: FilePath | None = None,
    meshes: FilePath | None = None,
    weight_check: bool = True,
    options: PictureOptions | None = None,
    overwrite: bool = False,
    fresh: bool = False,
    on_checked: Callable[[BatchPlan], object] | None = None,
    progress: Progress = silent,
) -> Counter[Status]:
    """Analyse every row of a manifest, and write a row of results for each, in the same order.

    A row that cannot be used fails alone. Rows that an earlier run to `out` fitted from the same inputs are reused.

    Args:
        manifest: A CSV file or workbook. It may be None with `pattern`.
        out: The table of results.
        pattern: Finds the pictures by name, such as `photos/{id}_{view}.jpg`.
        jobs: The number of worker processes. By default, as many as the cores and memory allow.
        scheduler: The address of a Dask cluster to fit on.
        calibration, model, body_models: Paths of the files that `analyze` takes. Give one body model for each sex.
        second_opinion: A network from `train_picture_bmi`, which adds `bmi_from_picture`.
        meshes: A folder for each row's fitted body.
        weight_check: As for `analyze`.
        options: How photos become masks.
        overwrite: Whether existing files may be replaced.
        fresh: Fit every row again. Masks and corrections are kept.
        on_checked: Called before the first fit with the rows `to_fit`, those `reused`, and the `problems`.
        progress: Called with the share done and the step's name. It may raise `Cancelled`.

    Returns:
        The number of rows with each status.

    Raises:
        InputError: If the output exists or cannot be written, or the manifest or an option cannot be used.
    """
    require_jobs(jobs)
    require_table_name(out)
    if scheduler:
        cluster.connection_options(scheduler)
    if meshes:
        require_free_folder(Path(meshes), overwrite)
    options = options or PictureOptions()
    settings = BatchSettings.of(out, options, calibration, model, body_models, weight_check, second_opinion)
    require_free(Path(out), overwrite, inputs=(manifest, *settings.files))
    for companion in (dictionary_path(settings.results), log_path(settings.results)):
        require_free(companion, True, inputs=(manifest, *settings.files))
    visits = _manifest(manifest, pattern, settings)
    try:
        # Loaded here first, so that an unusable option is refused before any row is tried.
        (reader, method), basis = reader_and_method(settings), settings.basis()
        columns = batch_columns(method, reader.second_opinion is not None)
        with open_store(settings.results) as store:
            checks = _check_rows(visits, basis, Corrections(settings.folder), store, progress)
            wanted = [not each.problem and (fresh or not store.has(each.key)) for each in checks]
            problems = {number: each.problem for number, each in enumerate(checks, 1) if each.problem}
            if on_checked:
                on_checked(BatchPlan(sum(wanted), len(checks) - sum(wanted) - len(problems), problems))
            waiting = list(compress(checks, wanted))
            if waiting:
                networks = any(each.has_photos for each in waiting) and settings.options.use_networks
                worker_bytes = _NETWORK_WORKER_BYTES if networks or second_opinion else _WORKER_BYTES
                jobs = job_count(jobs, len(waiting), _ROWS_PER_WORKER, worker_bytes)
                with closing(_fitted(settings, _ChosenRows(visits, wanted), jobs, scheduler)) as rows:
                    for done, (fitted, check) in enumerate(zip(rows, waiting, strict=True), 1):
                        store.put(check.key, fitted)
                        progress(_FITTING_SHARE * done / len(waiting), f"{done} of {len(waiting)} rows")
            keys = [each.key for each in checks]
            counts = write_outputs(settings.results, columns, store, keys, part_of(progress, _FITTING_SHARE, 1))
            about = {
                "settings": settings.as_dict(),
                "body_model_sexes": [each.sex for each in method.body_models],
                "basis": basis,
                "results": content_digest(settings.results),
            }
            store.finish(about, zip(range(len(keys)), keys, visits, strict=True), len(keys))
            if meshes:
                write_meshes(Path(meshes), map(store.cells, keys), len(keys), method, part_of(progress, 1, 1))
            return counts
    finally:
        reader_and_method.cache_clear()


def _manifest(table: FilePath | None, pattern: FilePath | None, settings: BatchSettings) -> Manifest:
    if pattern:
        built = settings.folder / f"{settings.results.stem}.manifest.csv"
        with open_store(settings.results):
            build_manifest(pattern, table, built, overwrite=True)
        table = built
    if table is None:
        raise InputError("Give a manifest, or a pattern of file names.")
    visits = Manifest(table)
    if set(CAPTURE_COLUMNS).isdisjoint(visits.columns):
        raise InputError(
            f"{visits.path.name} has no column front, side, back, video, dxa or scan: "
            "give --pattern, or for tape use predict."
        )
    return visits


def _check_rows(
    visits: Manifest, basis: str, corrections: Corrections, store: Store, progress: Progress
) -> list[Checked]:
    checks = []
    for visit in visits:
        progress(0, "Checking the rows")
        checks.append(check := check_row(visit, basis, corrections))
        if check.failed_row:
            store.put(check.key, Fitted(check.failed_row))
    return checks


@dataclass(frozen=True)
class _ChosenRows:
    """A filtered manifest that can be iterated again after a worker's crash, and is not held in memory."""

    visits: Manifest
    wanted: Sequence[bool]

    def __iter__(self) -> Iterator[ManifestRow]:
        return compress(self.visits, self.wanted)


def _fitted(
    settings: BatchSettings, visits: _ChosenRows, jobs: int, scheduler: str | None
) -> Generator[Fitted, None, None]:
    if not scheduler:
        yield from map_in_order(partial(fit_row, settings), visits, jobs, lambda visit: crashed_row(visit).completed())
        return
    with closing(map_in_order(partial(prepare_row, settings), visits, jobs, crashed_row)) as prepared:
        yield from cluster.fit_on_cluster(scheduler, reader_and_method(settings)[1], prepared)
