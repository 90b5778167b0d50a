"""Everything entered for the patient on screen."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QObject, Signal

from bodyscan_gui.core.bodies import ScannedBody
from bodyscan_gui.core.measured import Measurement, checked_together
from bodyscan_gui.core.messages import message
from bodyscan_gui.core.patient import Sex
from bodyscan_gui.core.quantities import READINGS, TYPED_NAMES
from bodyscan_gui.core.views import LEAST_FRAMES, View, ViewKind
from bodyscan_gui.report.options import is_sensitive
from bodyscan_gui.support.arrays import Mask
from bodyscan_gui.ui.state.details import Details, read_details
from bodyscan_gui.ui.state.shot import Shot

if TYPE_CHECKING:
    from bodyscan_gui.pipeline.method import Method
    from bodyscan_gui.registration.scan import Scan


@dataclass(eq=False, repr=False)
class SurfaceScan:
    path: Path | None = None
    scan: "Scan | None" = None
    """With `path`, None in a visit that was taken up again from the records."""
    scanned: ScannedBody | None = None
    """The last registration, so that typing does not repeat it."""

    def source(self, sex: Sex) -> "Scan | ScannedBody | None":
        return self.scanned if self.scanned and self.scanned.sex is sex else self.scan or self.scanned


class Visit(QObject):
    details_changed = Signal()
    shots_changed = Signal()
    """A picture came or went, got its first mask, or changed kind."""
    shot_edited = Signal(object)
    hiding_changed = Signal()
    cleared = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.details = Details()
        self.reading = read_details(self.details)
        self.shots: list[Shot] = []
        self.dropped: dict[Shot, int] = {}
        """Frames that staff have left out, with the place that each had. They are not saved."""
        self.surface: SurfaceScan | None = None
        self.stored_method: Method | None = None
        """Of a visit that was taken up again from the records."""
        self.hide_sensitive = False

    @property
    def is_empty(self) -> bool:
        details = self.details
        return not (
            self.shots
            or self.surface
            or details.name
            or details.patient_id
            or details.sex
            or details.measured
            or any(details.typed.values())
        )

    @property
    def has_work(self) -> bool:
        """Whether there is more than who the patient is, which is what picking a returning patient fills in."""
        return bool(self.shots or self.surface or self.details.measured) or any(
            self.details.typed.get(name) for name in ("weight_kg", *TYPED_NAMES, *READINGS)
        )

    @property
    def is_tape_only(self) -> bool:
        return not (self.shots or self.surface) and (
            bool(self.details.measured) or not self.reading.values.keys().isdisjoint((*TYPED_NAMES, *READINGS))
        )

    def hides(self, name: str) -> bool:
        return self.hide_sensitive and is_sensitive(name)

    @property
    def ready_shots(self) -> list[Shot]:
        return [shot for shot in self.shots if shot.view is not None]

    @property
    def frames(self) -> list[Shot]:
        """Of the turn, dropped ones too, from the front round to the front."""
        frames = [shot for shot in (*self.ready_shots, *self.dropped) if shot.is_frame]
        return sorted(frames, key=lambda shot: (_angle_of(shot) + 10) % 360)

    @property
    def has_turn(self) -> bool:
        return any(shot.is_frame for shot in self.shots)

    @property
    def can_drop_frame(self) -> bool:
        return sum(shot.is_frame for shot in self.shots) > LEAST_FRAMES

    @property
    def obstacle(self) -> str:
        """What stands between this visit and its analysis, as a sentence; empty when nothing does."""
        reading = self.reading
        if reading.problems:
            return next(iter(reading.problems.values()))
        if self.shots and self.surface:
            return message("scan_with_pictures").text
        if not (self.shots or self.surface or self.is_tape_only):
            return "Add a front and a side photo, a video or a DXA image, or type tape measures."
        if reading.missing:
            return f"Enter the patient's {' and '.join(reading.missing)}."
        if pending := [shot for shot in self.shots if shot.is_pending]:
            return f"The {'video is' if pending[0].is_frame else 'photos are'} still being outlined."
        if self.shots and not self.ready_shots:
            return "None of the photos can be used: add another."
        return ""

    @property
    def needs_input(self) -> bool:
        """Whether the obstacle is for staff to remove, and not only a wait for the outlines."""
        is_waiting = self.reading.patient and any(shot.is_pending for shot in self.shots)
        return bool(self.obstacle) and not is_waiting

    def label_of(self, shot: Shot) -> str:
        """`Front`, or `Side 2` where a kind repeats."""
        if shot.view is None:
            return "Photo"
        if shot.is_frame:
            return f"{round(_angle_of(shot)) % 360}°"
        kinds = [each.view.kind for each in self.shots if each.view]
        kind = shot.view.kind
        number = kinds[: self.ready_shots.index(shot) + 1].count(kind)
        return kind.label if kinds.count(kind) == 1 else f"{kind.label} {number}"

    def clear(self) -> None:
        self.details, self.shots, self.hide_sensitive = Details(), [], False
        self.surface = self.stored_method = None
        self.dropped = {}
        self.reading = read_details(self.details)
        for signal in (self.cleared, self.shots_changed, self.details_changed, self.hiding_changed):
            signal.emit()

    def set_details(self, details: Details) -> None:
        before, self.details = self.details, details
        if details == before:
            return
        self.reading = read_details(details)
        self.details_changed.emit()

    def set_measured(self, measurements: Iterable[Measurement]) -> None:
        measured = checked_together(measurements, self.reading.values.get("weight_kg"))
        self.set_details(replace(self.details, measured=measured))

    def set_hiding(self, hide: bool) -> None:
        self.hide_sensitive = hide
        self.hiding_changed.emit()

    def set_surface(self, surface: SurfaceScan | None) -> None:
        self.surface = surface
        self.shots_changed.emit()

    def choose_kinds(self, kinds: dict[Shot, ViewKind]) -> None:
        for shot, kind in kinds.items():
            shot.chosen_kind = kind
            shot.become(kind)
        self.shots_changed.emit()

    def toggle_frame(self, shot: Shot) -> None:
        """Leave a frame out of the fit, or take it back."""
        if shot in self.dropped:
            self.shots.insert(self.dropped.pop(shot), shot)
        elif shot.is_frame and self.can_drop_frame:
            self.dropped[shot] = self.shots.index(shot)
            self.shots.remove(shot)
        else:
            return
        self.shots_changed.emit()

    def edit(self, shot: Shot, **changes: object) -> None:
        """Change a view's `mask` or `keypoints`, as one step of undo."""
        if shot.view is not None:
            shot.history.record(shot.view)
            self._show(shot, replace(shot.view, **changes))  # type: ignore[arg-type]

    def edit_mask(self, shot: Shot, mask: Mask) -> None:
        """A stroke that changes nothing leaves nothing to undo."""
        if shot.view is not None and not np.array_equal(mask, shot.view.mask):
            self.edit(shot, mask=mask)

    def reset(self, shot: Shot) -> None:
        if shot.outlined is not None:
            self.edit(shot, mask=shot.outlined.view.mask, keypoints=None)

    def undo(self, shot: Shot) -> None:
        if shot.view is not None and shot.history.can_undo:
            self._show(shot, shot.history.undo(shot.view))

    def redo(self, shot: Shot) -> None:
        if shot.view is not None and shot.history.can_redo:
            self._show(shot, shot.history.redo(shot.view))

    def _show(self, shot: Shot, view: View) -> None:
        shot.view = view
        self.shot_edited.emit(shot)


def _angle_of(shot: Shot) -> float:
    return (shot.view.turn_deg or 0) if shot.view else 0
