"""The files of a batch: the results, their dictionary and the log of failures."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from bodyscan_gui.core.messages import Status
from bodyscan_gui.core.quantities import PICTURE_BMI, QUANTITIES, TYPED_NAMES, Group, describe
from bodyscan_gui.intake.columns import VIEW_COLUMNS
from bodyscan_gui.intake.table_writer import Row, write_table
from bodyscan_gui.pipeline.method import Method
from bodyscan_gui.report.result_rows import result_columns, shape_columns, write_results
from bodyscan_gui.research.cohort.store import Store
from bodyscan_gui.support.files import replacing
from bodyscan_gui.support.progress import Progress

_LOG_TITLE = "Rows that failed, counted from the first below the header. The results' message column says more.\n"
_SPREAD = (
    "Estimates lean towards the average for the sex, age and size, so they understate the spread between people: "
    "do not take their SD, percentiles or share beyond a cut-off for the cohort's."
)
_SHAPES = "Shape scores do not pool across sexes, unless these share a shape_source, nor across body models."
_PLAIN = {
    "id": ("", "The manifest's ID, as text."),
    "subject": ("", "The person, where one has several rows."),
    "sex": ("", "female or male."),
    "age_y": ("years", "Age, as given."),
    "height_cm": ("cm", "Height, as given."),
    "weight_kg": ("kg", "Weight, as given."),
    "model_version": ("", "The body model. Compare only results of one version."),
    "status": ("", "ok; review, which has a named doubt; or failed, which has no values."),
    "message": ("", "Causes, doubts and notes, the most serious first."),
    "message_codes": ("", "The messages' stable names, separated by spaces."),
    "fit_quality": ("", "Width of the waist's interval over the waist, without typed tape. Lower is better."),
    "corrected": ("", "The views whose masks were corrected by hand."),
    "typed_tape": ("", "The typed tape measures that the fit used, separated by spaces."),
    "shape_source": ("", "The SMPL file behind the shape scores. Where it is the same, they pool across sexes."),
    "predictor_version": ("", "What gave the composition."),
    "trained_model": ("", "The trained model that was used, if any."),
    "calibration": ("", "The calibration that was used, if any."),
}


def dictionary_path(results: Path) -> Path:
    return results.with_suffix(".dictionary.csv")


def log_path(results: Path) -> Path:
    return results.with_suffix(".failures.log")


def batch_columns(method: Method, has_second_opinion: bool) -> list[str]:
    learned = [name for each in (method.model, method.calibration) if each for name in each.names]
    learned += [PICTURE_BMI.name] * has_second_opinion
    overlaps = [f"iou_{column}" for column in VIEW_COLUMNS]
    fit_columns = [*overlaps, "fit_quality", *shape_columns(), "corrected", "typed_tape", "trained_model"]
    fit_columns += ["shape_source", *(f"typed_{name}" for name in TYPED_NAMES)]
    return result_columns([*QUANTITIES, *learned], fit_columns)


def write_outputs(
    results: Path, columns: Sequence[str], store: Store, keys: Sequence[str], progress: Progress
) -> Counter[Status]:
    # Numbers and codes only: a cause's words may quote an ID, a file's name or a body's size.
    failures: list[str] = []

    def rows() -> Iterator[Row]:
        for number, row in enumerate(map(store.cells, keys), 1):
            if row["status"] == Status.FAILED:
                failures.append(f"row {number}: {row['message_codes']}\n")
            yield row

    store.mark_shared_pictures(keys)
    counts = write_results(results, columns, rows(), len(keys), lambda share, _: progress(share, "Writing the results"))
    write_dictionary(dictionary_path(results), columns)
    if failures:
        with replacing(log_path(results)) as scratch:
            scratch.write_text(_LOG_TITLE + "".join(failures), encoding="utf-8")
    else:
        log_path(results).unlink(missing_ok=True)
    return counts


def write_dictionary(path: Path, columns: Sequence[str]) -> None:
    write_table(path, ("column", "unit", "meaning", "loinc", "caution"), _entries(columns))


def _entries(columns: Sequence[str]) -> Iterator[Row]:
    for column in columns:
        stem, _, end = column.rpartition("_")
        unit, loinc, caution = "", "", ""
        if column in _PLAIN:
            unit, meaning = _PLAIN[column]
        elif column.startswith("typed_"):
            unit, meaning = "cm", f"{describe(column.removeprefix('typed_')).label} by tape, as given."
        elif stem == "iou":
            meaning = f"Overlap of the {end} mask and the fitted body: intersection over union, from 0 to 1."
        elif stem == "shape" and end.isdecimal():
            unit, meaning, caution = "SD", f"Score on shape component {int(end) + 1}.", f"{_SHAPES} {_SPREAD}"
        elif end in ("low", "high") and stem in columns:
            unit, meaning = describe(stem).unit, f"The {end} end of the 90 % interval of {stem}."
        else:
            quantity = describe(column)
            unit, loinc = quantity.unit, quantity.loinc
            meaning = ": ".join(filter(None, (quantity.label, quantity.site)))
            meaning += ". Empty where it is withheld." if quantity.group is Group.COMPOSITION else "."
            caution = "" if column == "bmi" else _SPREAD
        yield {"column": column, "unit": unit, "meaning": meaning, "loinc": loinc, "caution": caution}
