"""Fitting one row. This is all that a cluster runs, so nothing here knows whose row it is."""

from dataclasses import dataclass, replace

from bodyscan_gui.core.messages import Message
from bodyscan_gui.core.patient import Patient
from bodyscan_gui.intake.table_writer import Row
from bodyscan_gui.learned.second_opinion import Opinion
from bodyscan_gui.pipeline.analysis import analyze_capture
from bodyscan_gui.pipeline.capture import Capture
from bodyscan_gui.pipeline.method import Method
from bodyscan_gui.report.result_rows import failure_cells, result_cells
from bodyscan_gui.research.cohort.overlays import pack_overlays


@dataclass(frozen=True, eq=False)
class AnonymousRow:
    patient: Patient
    """Without a name or an ID."""
    capture: Capture
    """Without photos or a raw scan."""
    columns: tuple[str, ...]
    """The manifest's column of each view."""
    notes: tuple[Message, ...] = ()
    """About the row's cells."""
    opinion: Opinion | None = None
    """The BMI network's estimate, made before the photo was dropped."""


@dataclass(frozen=True)
class Fitted:
    cells: Row
    overlays: bytes = b""
    sketches: bytes = b""
    """Small signatures of the row's pictures, to find other rows that share one."""

    @property
    def is_reusable(self) -> bool:
        """False if the row failed before its fit, for example on a locked file, so that the next run retries it."""
        return "model_version" in self.cells


def fit_anonymous(method: Method, row: AnonymousRow) -> Fitted:
    try:
        result = analyze_capture(row.patient, row.capture, replace(method, second_opinion=row.opinion))
    except Exception as error:
        return Fitted(failure_cells(error))
    views = row.capture.views
    bodies = [each.silhouette for each in result.fit.views] if result.fit else [None] * len(views)
    frames = [view for view in views if view.turn_deg is not None]
    # A tile has room for three frames of a turn.
    shown = {*views} - {*frames} | {*frames[:: len(frames) // 3 + 1]}
    overlays = pack_overlays([(view.mask, body) for view, body in zip(views, bodies, strict=True) if view in shown])
    return Fitted(result_cells(replace(result, messages=(*result.messages, *row.notes)), row.columns), overlays)
