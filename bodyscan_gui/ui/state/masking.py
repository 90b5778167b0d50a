"""From files and camera frames to outlined shots, and the mask edits too slow for the window's thread."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import QObject, Signal

from bodyscan_gui.core.views import MOST_VIEWS, View, ViewKind
from bodyscan_gui.intake.photos import Photo, photo_from_pixels, read_photo
from bodyscan_gui.intake.video import Clip, is_video
from bodyscan_gui.support.arrays import Mask, Pixels
from bodyscan_gui.support.progress import Progress
from bodyscan_gui.ui.state.jobs import JobRunner, Lane, Latest, unwatched
from bodyscan_gui.ui.state.networks import Networks
from bodyscan_gui.ui.state.shot import AutomaticOutline, Shot, outline_clip, outline_photo, outlined_as, read_unless_dxa
from bodyscan_gui.ui.state.undo import UndoHistory
from bodyscan_gui.ui.state.visit import Visit

HAS_TURN = "This visit already has a video: remove it first, or start a new visit."


class Masking(QObject):
    background_changed = Signal()
    refused = Signal(str)
    dxa_suspected = Signal(Path)

    def __init__(self, visit: Visit, networks: Networks, jobs: JobRunner) -> None:
        super().__init__()
        self._visit, self._networks, self._jobs = visit, networks, jobs
        self._reading_background = Latest(jobs, Lane.FILES)
        self._active: set[Shot] = set()
        self.background: Photo | None = None
        networks.arrived.connect(self._outline_again)
        visit.cleared.connect(self._forget)

    def add_files(self, paths: Sequence[Path], are_photos: bool = False) -> None:
        read = read_photo if are_photos else read_unless_dxa
        self._add([(Shot(path.name), partial(read, path)) for path in paths if not is_video(path)])
        if len(clips := list(filter(is_video, paths))) > 1:
            self.refused.emit(f"A visit takes one video, not {len(clips)}: choose the one with the whole turn.")
        elif clips:
            self.add_turn(clips[0].name, clips[0])

    def add_turn(self, name: str, video: Path | Clip) -> None:
        """Only the frames that are chosen outlast the job."""
        if self._visit.has_turn:
            self.refused.emit(HAS_TURN)
            return
        waiting = Shot(name, ViewKind.TURN)
        self._visit.shots.append(waiting)
        self._active.add(waiting)
        waiting.job = self._jobs.submit(
            Lane.MASKS,
            partial(outline_clip, self._networks.segmenter, video, self.background),
            partial(self._take_turn, waiting),
            title="Reading the video",
            on_failed=partial(self._refuse, waiting),
            on_cancelled=partial(self._refuse, waiting, ""),
        )
        self._visit.shots_changed.emit()

    def remove_turn(self) -> None:
        visit = self._visit
        frames = [shot for shot in visit.shots if shot.is_frame]
        visit.shots, visit.dropped = [shot for shot in visit.shots if not shot.is_frame], {}
        for shot in frames:
            self._jobs.cancel(shot.job)
        visit.shots_changed.emit()

    def add_capture(self, pixels: Pixels, kind: ViewKind) -> None:
        self._add([(Shot("From the webcam", kind), partial(photo_from_pixels, pixels))])

    def add_views(self, name: str, views: Iterable[View]) -> None:
        """Pictures that already have their masks."""
        for view in views:
            shot = Shot(name, view.kind)
            self._visit.shots.append(shot)
            self._start(shot, partial(outlined_as, view))

    def remove(self, shot: Shot) -> None:
        self._visit.shots.remove(shot)
        self._active.discard(shot)
        self._jobs.cancel(shot.job)
        self._visit.shots_changed.emit()

    def read_background(self, path: Path) -> None:
        self._reading_background.submit(lambda _: read_photo(path), self.set_background, title="Reading the background")

    def capture_background(self, pixels: Pixels) -> None:
        self._reading_background.submit(lambda _: photo_from_pixels(pixels), self.set_background)

    def set_background(self, photo: Photo | None) -> None:
        self.background = photo
        if not self._networks.available:
            self._outline_again()
        self.background_changed.emit()

    def outline(self, shot: Shot) -> None:
        if shot.photo is not None:
            self._start(shot, partial(outline_photo, self._networks.segmenter, shot.photo, self.background))

    def turn(self, shot: Shot) -> None:
        """A quarter turn clockwise from the way it is shown. The outline is made afresh."""
        if (photo := shot.photo) is not None:
            shot.photo = photo.turned((shot.view.turns if shot.view else 0) - 1, by_staff=True)
            self.outline(shot)

    def start_blank(self, shot: Shot) -> None:
        """For a photo in which no patient was found."""
        if (photo := shot.photo) is not None:
            shot.chosen_kind = shot.chosen_kind or ViewKind.FRONT
            blank = View(shot.chosen_kind, np.zeros(photo.pixels.shape[:2], bool), photo.pixels, photo.focal_px)
            self._start(shot, partial(outlined_as, blank))

    def click(self, shot: Shot, x: float, y: float, add: bool) -> None:
        if (outlined := shot.outlined) is not None:
            self.apply(shot, lambda mask: outlined.segmentation.click(mask, x, y, add))

    def apply(self, shot: Shot, change: Callable[[Mask], Mask]) -> None:
        """If the mask moves on meanwhile, the change is made again on the newer one, so that neither is lost."""
        if (view := shot.view) is None:
            return

        def finish(mask: Mask) -> None:
            if shot in self._visit.shots and shot.view is view:
                self._visit.edit_mask(shot, mask)
            elif shot in self._visit.shots:
                self.apply(shot, change)

        self._jobs.submit(Lane.EDITS, lambda _: change(view.mask), finish)

    def _add(self, sources: list[tuple[Shot, Callable[[], Photo | Path]]]) -> None:
        if sum(not shot.is_frame for shot in self._visit.shots) + len(sources) > MOST_VIEWS:
            self.refused.emit(f"A visit takes at most {MOST_VIEWS} pictures: choose those of one patient.")
            return
        for shot, read in sources:
            self._visit.shots.append(shot)
            self._active.add(shot)
            shot.job = self._jobs.submit(
                Lane.FILES,
                unwatched(read),
                partial(self._take_photo, shot),
                title="Reading the photo",
                on_failed=partial(self._refuse, shot),
                on_cancelled=partial(self._refuse, shot, ""),
            )
        if sources:
            self._visit.shots_changed.emit()

    def _take_photo(self, shot: Shot, photo: Photo | Path) -> None:
        if isinstance(photo, Path):
            self._refuse(shot, "")
            self.dxa_suspected.emit(photo)
        else:
            shot.photo = photo
            self.outline(shot)

    def _refuse(self, shot: Shot, problem: str) -> None:
        if shot in self._visit.shots:
            self.remove(shot)
            if problem:
                self.refused.emit(problem)

    def _start(self, shot: Shot, work: Callable[[Progress], AutomaticOutline]) -> None:
        self._jobs.cancel(shot.job)
        shot.view, shot.outlined, shot.problem, shot.history = None, None, "", UndoHistory()
        self._active.add(shot)
        shot.job = self._jobs.submit(
            Lane.MASKS,
            work,
            partial(self._take_outline, shot),
            title="Outlining the patient",
            on_failed=partial(self._give_up, shot),
            on_cancelled=partial(self._give_up, shot, "The outlining was cancelled."),
        )
        self._visit.shots_changed.emit()

    def _take_outline(self, shot: Shot, outlined: AutomaticOutline) -> None:
        from bodyscan_gui.segmentation.recognition import assign_kinds

        # The analysis would fail for it, but staff need only be told.
        if any(other.outlined and other.outlined.fingerprint == outlined.fingerprint for other in self._visit.shots):
            self._refuse(shot, f"{shot.name} is already in this visit.")
            return
        shot.outlined, shot.view = outlined, outlined.view
        shots = [each for each in self._visit.ready_shots if each.chosen_kind not in (ViewKind.DXA, ViewKind.TURN)]
        for each, kind in zip(shots, assign_kinds([each.odds for each in shots]), strict=True):
            each.become(each.chosen_kind or kind)
        self._visit.shots_changed.emit()

    def _take_turn(self, waiting: Shot, frames: list[AutomaticOutline]) -> None:
        self._visit.shots.remove(waiting)
        self._visit.shots += [Shot(waiting.name, ViewKind.TURN, outlined=each, view=each.view) for each in frames]
        self._visit.shots_changed.emit()

    def _give_up(self, shot: Shot, problem: str) -> None:
        shot.problem = problem
        if shot in self._visit.shots:
            self._visit.shots_changed.emit()

    def _outline_again(self) -> None:
        """Once the models or a background have come. Masks that staff have corrected are left alone."""
        for shot in self._visit.shots:
            if shot.photo and shot.photo.mask is None and not shot.is_edited:
                self.outline(shot)

    def _forget(self) -> None:
        while self._active:
            self._jobs.cancel(self._active.pop().job)
        self._reading_background.drop()
        self.background = None
