"""A table of results: its columns, and one row for each row of the input, whatever becomes of that."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from bodyscan_gui.core.messages import Message, Status
from bodyscan_gui.core.patient import Patient, Sex
from bodyscan_gui.core.quantities import TAPE_NAMES, Estimate, shape_name
from bodyscan_gui.core.results import Result
from bodyscan_gui.errors import InputError
from bodyscan_gui.intake.table_writer import Row, write_table
from bodyscan_gui.support.files import FilePath
from bodyscan_gui.support.progress import Progress

if TYPE_CHECKING:
    from bodyscan_gui.intake.manifest import ManifestRow

PATIENT_COLUMNS = ("id", "subject", "sex", "age_y", "height_cm", "weight_kg")
LEADING_COLUMNS = (*PATIENT_COLUMNS, "model_version", "status", "message")
TRAILING_COLUMNS = ("message_codes", "predictor_version", "calibration")
_DECIMALS = 4


def result_columns(names: Iterable[str], fit_columns: Sequence[str] = ()) -> list[str]:
    return [*LEADING_COLUMNS, *value_columns(names), *fit_columns, *TRAILING_COLUMNS]


def value_columns(names: Iterable[str]) -> list[str]:
    return [name + suffix for name in dict.fromkeys(names) for suffix in ("", "_low", "_high")]


def value_cells(values: Mapping[str, Estimate]) -> Row:
    numbers = np.array([(each.value, each.low, each.high) for each in values.values()], float).round(_DECIMALS)
    return dict(zip(_columns_of(tuple(values)), numbers.ravel().tolist(), strict=True))


# Most rows of a table have the same names.
_columns_of = lru_cache(64)(value_columns)


def message_cells(messages: Iterable[Message]) -> Row:
    worst_first = sorted(messages, key=lambda message: -list(Status).index(message.status))
    return {
        "message": " ".join(message.text for message in worst_first) or None,
        "message_codes": " ".join(dict.fromkeys(message.code for message in worst_first)) or None,
    }


def shape_columns() -> list[str]:
    from bodyscan_gui.body.model import load_body_model

    count = max(load_body_model(sex).component_count for sex in Sex)
    return [shape_name(index) for index in range(count)]


def identity_cells(visit: "ManifestRow") -> Row:
    return {name: visit.cells.get(name) for name in ("id", "subject")}


def patient_cells(patient: Patient) -> Row:
    return {name: getattr(patient, name) for name in ("sex", "age_y", "height_cm", "weight_kg")}


def failed_cells(code: str, cause: str) -> Row:
    return {"status": Status.FAILED.value, "message": cause, "message_codes": code}


def failure_cells(error: Exception) -> Row:
    """Whatever goes wrong becomes its row's cause of failure."""
    if _is_interruption(error):
        raise KeyboardInterrupt from None
    if isinstance(error, InputError):
        return failed_cells("bad_input", str(error))
    cause = f"A fault in BodyScan stopped this row ({type(error).__name__}): `bodyscan analyze` shows where."
    return failed_cells("fault", cause)


def write_results(
    path: FilePath, columns: Sequence[str], rows: Iterable[Row], total: int, progress: Progress
) -> Counter[Status]:
    """Write the rows as they come, and count their statuses."""
    counts: Counter[Status] = Counter()

    def counted() -> Iterator[Row]:
        progress(0, f"0 of {total} rows")
        for done, row in enumerate(rows, 1):
            counts[Status(str(row["status"]))] += 1
            yield row
            progress(done / total, f"{done} of {total} rows")

    write_table(path, columns, counted())
    return counts


def _is_interruption(error: BaseException | None) -> bool:
    """Ctrl+C inside a compiled kernel arrives at the end of a chain of SystemErrors."""
    return error is not None and (isinstance(error, KeyboardInterrupt) or _is_interruption(error.__cause__))


def result_cells(result: Result, picture_columns: Sequence[str] = ()) -> Row:
    numbers: dict[str, float] = {}
    if result.fit is not None and result.status is not Status.FAILED:
        overlaps = defaultdict(list)
        for column, view in zip(picture_columns, result.fit.views, strict=True):
            overlaps[column.partition("#")[0]].append(view.iou)  # The frames of a video share a column.
        numbers |= {f"iou_{column}": sum(each) / len(each) for column, each in overlaps.items()}
    if result.shape is not None and result.status is not Status.FAILED:
        numbers["fit_quality"] = result.fit_quality or 0
        numbers |= zip(shape_columns(), result.shape, strict=False)
    chosen = result.method and result.method.body_model(result.patient.sex)
    return {
        "model_version": result.model_version,
        "status": result.status.value,
        **message_cells(result.messages),
        **value_cells(result.values),
        "predictor_version": result.provenance.predictor_label if "fat_pct" in result.values else None,
        "typed_tape": " ".join(name for name in TAPE_NAMES if name in result.patient.tape_cm) or None,
        **{f"typed_{name}": value for name, value in result.patient.tape_cm.items()},
        "shape_source": (chosen and chosen.source) or None,
        "trained_model": result.trained_model or None,
        "calibration": result.provenance.calibration_name or None,
        **{name: round(float(number), _DECIMALS) for name, number in numbers.items()},
    }
