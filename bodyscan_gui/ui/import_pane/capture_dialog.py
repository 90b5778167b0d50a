"""Taking photos, or recording a turn, with a webcam."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from PySide6.QtCore import QSize, Qt, QTimer
from PySide6.QtGui import QTransform
from PySide6.QtMultimedia import QVideoFrame, QVideoSink
from PySide6.QtWidgets import QComboBox, QDialog, QWidget

from bodyscan_gui.core.language import speaking, tr
from bodyscan_gui.core.patient import Patient, Sex
from bodyscan_gui.core.views import ViewKind
from bodyscan_gui.report.units import format_day
from bodyscan_gui.support.arrays import Floats, Mask
from bodyscan_gui.ui.import_pane.pose_outline import LivePicture, is_same_frame, outline_of, pose_outlines
from bodyscan_gui.ui.import_pane.sounds import Sounds
from bodyscan_gui.ui.import_pane.webcam import VideoSource
from bodyscan_gui.ui.state.jobs import Lane, Latest
from bodyscan_gui.ui.state.last_outlines import LastOutlines, last_outlines
from bodyscan_gui.ui.state.masking import HAS_TURN
from bodyscan_gui.ui.state.recording import TurnRecorder
from bodyscan_gui.ui.state.workstation import Workstation
from bodyscan_gui.ui.widgets.notices import Notice
from bodyscan_gui.ui.widgets.parts import button, column, configured, label, row
from bodyscan_gui.ui.widgets.pictures import to_image, to_pixels
from bodyscan_gui.ui.widgets.segments import Segments
from bodyscan_gui.ui.widgets.shot_picture import blurred

if TYPE_CHECKING:
    from bodyscan_gui.pipeline.coach import Coaching

BACKGROUND = "background"
_ADVICE = {
    ViewKind.FRONT: "Face the camera inside the outline, arms away from the body and feet apart.",
    ViewKind.SIDE: "Turn a quarter, stand tall and breathe out normally.",
    ViewKind.BACK: "Turn your back to the camera, arms away from the body and feet apart.",
    ViewKind.TURN: "The screen guides the patient. Two rising tones mean turn, and four mean done.",
    BACKGROUND: "Everyone out of the picture. Do not move the camera afterwards.",
}
_TUNES = {"TURN": "start", "DONE": "done", "TOO_FAST": "again", "AGAIN": "again"}
_GUIDE_BODY = Patient(Sex.FEMALE, 168, 70)


class CaptureDialog(QDialog):
    def __init__(self, parent: QWidget, work: Workstation, sources: Sequence[VideoSource]) -> None:
        super().__init__(parent)
        configured(self, windowTitle="Webcam", modal=True)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(QSize(1200, 860).boundedTo(parent.window().size()))
        self._work, self._sources = work, sources
        self._source: VideoSource | None = None
        self._outlines: dict[ViewKind, Floats] = {}
        self._last: LastOutlines | None = None
        self._frame_size = QSize()
        self._coaching: Coaching | None = None
        self._wants_frame = self._is_paused = False
        self.recorder, self.sounds = TurnRecorder(work), Sounds(self)
        self.recorder.advised.connect(self._follow_coach)
        self._whose_outline = label("", "muted")
        self.picture, self.notice = LivePicture(), Notice()
        self.subject = Segments({kind: str(kind).title() for kind in _ADVICE}, ViewKind.FRONT)
        self.delay = Segments({0: "No timer", 3: "3 s", 10: "10 s", 20: "20 s"}, work.settings.timer_s)
        self.turn = button("Rotate", self._rotate, "rotate-right")
        self.shutter = button("Take photo", self._press_shutter, "camera-outline", "primary")
        self.shutter.setDefault(True)
        self._advice = label("", "heading")
        cameras = configured(QComboBox(), accessibleName="Camera")
        cameras.addItems([source.name for source in sources])
        self.setLayout(
            column(
                row(self.subject, None, cameras, self.turn),
                row(self._advice, None, self._whose_outline),
                self.picture,
                self.notice,
                row(self.delay, None, button("Done", self.accept), self.shutter),
                gap=10,
                margin=16,
            )
        )
        self._sink = QVideoSink(self)
        self._sink.videoFrameChanged.connect(self._show_frame)
        self.clock = QTimer(self, interval=1000)
        self.clock.timeout.connect(self._tick)
        self.subject.chosen.connect(self._change_subject)
        self.delay.chosen.connect(lambda seconds: setattr(work.settings, "timer_s", seconds))
        cameras.currentIndexChanged.connect(self._use_source)
        work.warned.connect(self._show_failure)
        for source in sources:
            source.failed.connect(self._show_failure)
        # Their own outline is a picture of their body too.
        hides, returning = work.visit.hide_sensitive, work.recognition.finding.returning
        patient = _GUIDE_BODY if hides else work.visit.reading.patient or _GUIDE_BODY
        self._drawing = Latest(work.jobs, Lane.PICTURES)
        self._drawing.submit(lambda _: pose_outlines(patient), self._take_outlines)
        self._recalling, visit_id = Latest(work.jobs, Lane.RECORDS), work.filing.visit_id
        if returning:
            self._recalling.submit(
                lambda _: last_outlines(work.archive.records(), returning.key, visit_id), self._take_last_visit
            )
        self._use_source(0)
        self._show_subject()

    def done(self, result: int) -> None:
        self._count_from(0)
        self._wants_frame = False
        self.recorder.stop()
        self._drawing.drop()
        self._recalling.drop()
        if self._source:
            self._source.stop()
        super().done(result)

    def _use_source(self, index: int) -> None:
        if self._source:
            self._source.stop()
        self._stop_coaching()
        self._source, self._is_paused = self._sources[index], False
        self.notice.say("")
        self._source.start(self._sink)

    def _show_failure(self, problem: str) -> None:
        self._count_from(0)
        self._wants_frame = False
        if self._coaching:
            self.sounds.play("again")
        self._stop_coaching()
        self.notice.say(problem, "failed")

    def _rotate(self) -> None:
        self._stop_coaching()
        self._work.settings.webcam_turn_deg = (self._work.settings.webcam_turn_deg + 90) % 360

    def _take_outlines(self, outlines: dict[ViewKind, Floats]) -> None:
        self._outlines = outlines
        self._show_subject()

    def _take_last_visit(self, last: LastOutlines | None) -> None:
        """The same kind of capture as last time compares best."""
        self._last = last
        if last and last.was_turn and not (self._work.visit.shots or self.clock.isActive()):
            self.subject.show_value(ViewKind.TURN)
        self._show_subject()

    @property
    def _pose(self) -> ViewKind:
        return ViewKind.FRONT if self.subject.value == ViewKind.TURN else self.subject.value

    @property
    def _last_mask(self) -> Mask | None:
        return self._last.masks.get(self._pose) if self._last else None

    def _change_subject(self) -> None:
        self._count_from(0)
        self._stop_coaching()
        self._resume_camera()

    def _show_subject(self) -> None:
        is_turn, mask = self.subject.value == ViewKind.TURN, self._last_mask
        self._advice.setText(_ADVICE[self.subject.value])
        self.delay.setVisible(not is_turn)
        if self._last and mask is not None and not self._work.visit.hide_sensitive:
            self.picture.outline = outline_of(mask, self._frame_size)
            self._whose_outline.setText(f"The outline is from {format_day(self._last.day)}.")
        else:
            self.picture.outline = self._outlines.get(self._pose)
            self._whose_outline.setText("")
        idle = " Record a turn" if is_turn else " Take photo"
        self.shutter.setText(" Stop" if self.recorder.is_on else " Stop the timer" if self.clock.isActive() else idle)
        self.picture.update()

    def _start_coaching(self) -> None:
        if self._work.visit.has_turn:
            self.notice.say(HAS_TURN, "failed")
            return
        mask, size = self._last_mask, self._frame_size
        self._resume_camera()
        self.notice.say(
            "" if self.sounds.can_play else "No loudspeaker was found: tell the patient when they are done."
        )
        self.recorder.start(mask if mask is not None and is_same_frame(mask, size) else None)
        self._show_subject()

    def _stop_coaching(self) -> None:
        self.recorder.stop()
        self._coaching, self.picture.cue = None, ""
        self._show_subject()

    def _resume_camera(self) -> None:
        if self._is_paused and self._source:
            self._is_paused = False
            self._source.start(self._sink)

    def _follow_coach(self, advice: "Coaching") -> None:
        before, self._coaching = self._coaching, advice
        if before is None or advice.cue is not before.cue:
            self.sounds.play(_TUNES.get(advice.cue.name, "cue"))
        elif int(4 * advice.turned) > int(4 * before.turned) and advice.turned < 1:
            self.sounds.play("tick")
        with speaking(self._work.reporting.options.language):
            self.picture.cue, self.picture.turned = tr(advice.cue.value), advice.turned
        if advice.problem or (before and before.problem):
            self.notice.say(advice.problem)
        if not self.recorder.is_on and self._source:
            # The patient now dresses, and nobody need see that.
            self._is_paused = True
            self._source.stop()
            self.picture.show_image(None)
            self.notice.say("The turn is recorded, and the camera is off.", "ok")
            self._show_subject()
        self.picture.update()

    def _press_shutter(self) -> None:
        if self.subject.value == ViewKind.TURN:
            (self._stop_coaching if self.recorder.is_on else self._start_coaching)()
            return
        self._wants_frame = not self.clock.isActive() and not self.delay.value
        self._count_from(0 if self.clock.isActive() else self.delay.value)

    def _tick(self) -> None:
        self._count_from(self.picture.seconds_left - 1)
        self._wants_frame = not self.picture.seconds_left

    def _count_from(self, seconds: int) -> None:
        self.picture.seconds_left = seconds
        (self.clock.start if seconds else self.clock.stop)()
        self._show_subject()

    def _show_frame(self, frame: QVideoFrame) -> None:
        """The photo is the first frame after the timer, never one left over from a camera that has stalled."""
        image = frame.toImage()
        if image.isNull() or self._is_paused or self._source is None:
            return
        image = image.transformed(QTransform().rotate(self._work.settings.webcam_turn_deg))
        # Only the preview is a mirror, so that the patient steps the right way.
        preview = to_image(blurred(to_pixels(image))) if self._work.visit.hide_sensitive else image
        self.picture.show_image(preview.transformed(QTransform.fromScale(-1, 1)))
        if image.size() != self._frame_size:
            self._frame_size = image.size()
            self._show_subject()
        self.recorder.offer(lambda: to_pixels(image), self._source.time_s)
        if self._wants_frame:
            self._wants_frame = False
            subject = self.subject.value
            self.notice.say(f"{subject.title()} photo taken.", "ok")
            self.sounds.play("tick")
            if subject == BACKGROUND:
                self._work.masking.capture_background(to_pixels(image))
            else:
                self._work.masking.add_capture(to_pixels(image), ViewKind(subject))
            self.subject.choose({BACKGROUND: ViewKind.FRONT, ViewKind.FRONT: ViewKind.SIDE}.get(subject, subject))
