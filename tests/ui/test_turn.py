import cv2
import numpy as np
import pytest
from PySide6.QtCore import Qt, QTimer
from PySide6.QtMultimedia import QVideoFrame
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from bodyscan_gui.core.views import LEAST_FRAMES
from bodyscan_gui.pipeline.loading import analyze_pictures
from bodyscan_gui.synthetic.demo import DEMO_TAPE_CM
from bodyscan_gui.ui.import_pane import sounds, webcam
from bodyscan_gui.ui.import_pane.capture_dialog import CaptureDialog
from bodyscan_gui.ui.state.fitting import size_key
from bodyscan_gui.ui.widgets.pictures import to_image
from tests.filmed_demo import FRAME_PX, Actor, filmed
from tests.ui.nurse import LEFT, wait_until

ANNA = {"sex": "female", "name": "Anna Roth", "patient_id": "A-1", "age_y": 41, "height_cm": 166, "weight_kg": 68}


def write_masks(path, last_deg=360):
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"mp4v"), 5, FRAME_PX)
    for turn_deg in range(0, last_deg + 1, 12):
        writer.write(np.dstack([filmed(turn_deg)[1] * np.uint8(255)] * 3))
    writer.release()
    return path


def pick(strip, row):
    QTest.mouseClick(strip.viewport(), LEFT, pos=strip.visualItemRect(strip.item(row)).center())


def test_a_dropped_clip_is_corrected_thinned_signed_and_reopened(nurse, tmp_path):
    window, visit, pane = nurse.window, nurse.work.visit, nurse.window.correct_pane
    # Another camera's, of the same size.
    nurse.work.settings.station_size_px, nurse.work.settings.station_focal_px = size_key(*FRAME_PX), 400.0
    nurse.enter(**ANNA)
    nurse.drop(write_masks(tmp_path / "half.mp4", 180))
    nurse.wait()
    assert ("half a turn" in window.notice.text, visit.shots) == (True, [])
    nurse.drop(clip := write_masks(tmp_path / "turn.mp4"))
    whole = nurse.wait_for_result()
    assert whole.values["hip_cm"] == analyze_pictures(whole.patient, video=clip).values["hip_cm"]
    count = len(whole.views)
    nurse.drop(clip)
    assert "already has a video" in window.notice.text

    pick(window.import_pane.turn.strip, 3)
    frame = visit.frames[3]
    assert (pane.strip.isVisible(), pane.strip.count(), nurse.canvas.shot) == (True, count, frame)
    nurse.stroke((180, 150), (280, 150))
    assert frame.view.mask[150, 275]
    nurse.press("PgDown")
    nurse.click(pane.drop)
    assert (pane.strip.item(4).text(), len(nurse.wait_for_result().views)) == ("Dropped", count - 1)
    nurse.click(pane.drop)
    for row in range(count):
        pick(pane.strip, row)
        nurse.press("Del")
    assert (len(visit.shots), pane.drop.isEnabled()) == (LEAST_FRAMES, False)
    for row in range(3, count - LEAST_FRAMES):
        pick(pane.strip, row)
        nurse.press("Del")
    kept = nurse.wait_for_result()
    nurse.go("fit")
    window.fit_pane.tabs.setCurrentIndex(1)
    assert f"{count - 3} frames" in nurse.reads()

    visit_id = nurse.work.filing.visit_id
    nurse.sign()
    nurse.work.filing.resume(visit_id, "A second look")
    wait_until(lambda: visit.frames)
    assert nurse.wait_for_result().values["hip_cm"].value == pytest.approx(kept.values["hip_cm"].value, abs=0.01)
    assert window.import_pane.turn.strip.count() == count - 3
    assert sum(shot.view.mask[150, 275] for shot in visit.frames) == 1
    nurse.answer("Remove it")
    nurse.click(window.import_pane.turn.remove)
    assert not visit.shots


class ActedCamera(webcam.VideoSource):
    """Its clock runs only as fast as the window looks, so that a busy computer sees the same turn."""

    name, time_s, dialog = "Fake camera", 0.0, None

    def __init__(self, actor):
        super().__init__()
        self.actor, self.timer = actor, QTimer(self, interval=5)
        self.timer.timeout.connect(self._deliver)

    def start(self, sink):
        self.sink = sink
        self.timer.start()

    def stop(self):
        self.timer.stop()

    def _deliver(self):
        if not (self.dialog and self.dialog.recorder.is_busy):
            self.time_s += 0.25 if self.actor.stance["turn_deg"] else 1.1
            self.sink.setVideoFrame(QVideoFrame(to_image(self.actor.frame)))


def open_webcam(nurse, camera, monkeypatch):
    monkeypatch.setattr(webcam, "find_webcams", lambda: [camera])
    nurse.click(nurse.window.import_pane.webcam)
    camera.dialog = QApplication.activeModalWidget()
    return camera.dialog


def test_the_webcam_coaches_a_turn_and_shows_its_outline_at_the_next_visit(nurse, monkeypatch, tmp_path):
    played = []
    monkeypatch.setattr(sounds.Sounds, "play", lambda _, tune: played.append(tune))
    nurse.enter(**ANNA)
    camera = ActedCamera(Actor(arm_out=-14))
    dialog = open_webcam(nurse, camera, monkeypatch)
    dialog.recorder.advised.connect(lambda advice: camera.actor.obey(advice.cue))
    nurse.click(dialog.subject.buttons["turn"])
    nurse.click(dialog.shutter)
    wait_until(lambda: "done" in played)
    assert [tune for tune in played if tune != "tick"] == ["cue", "cue", "start", "done"]
    assert (camera.timer.isActive(), dialog.picture.image.isNull()) == (False, True)
    dialog.accept()
    result = nurse.wait_for_result()
    assert result.values["hip_cm"].value == pytest.approx(DEMO_TAPE_CM["hip_cm"], abs=3)
    nurse.focus()
    visit_id = nurse.work.filing.visit_id
    nurse.sign()
    assert {each.view.photo for each in nurse.work.archive.records().visits.open(visit_id).contents.views} == {None}

    nurse.click(nurse.window.status.next)
    nurse.enter(patient_id="A-1")
    nurse.wait()
    dialog = open_webcam(nurse, ActedCamera(Actor()), monkeypatch)
    wait_until(lambda: "The outline is from" in nurse.reads(dialog) and not dialog.picture.image.isNull())
    assert dialog.subject.value == "turn"
    rows = np.flatnonzero(filmed()[1].any(axis=1)) / FRAME_PX[1] - 0.5
    assert np.percentile(dialog.picture.outline[:, 1], [0, 100]) == pytest.approx(rows[[0, -1]], abs=0.015)
    dialog.accept()


@pytest.mark.parametrize("answer", [Qt.PermissionStatus.Granted, Qt.PermissionStatus.Denied])
def test_the_camera_is_asked_for_before_it_is_opened(nurse, qapp, monkeypatch, answer):
    status, asked = [Qt.PermissionStatus.Undetermined], []
    monkeypatch.setattr(qapp, "checkPermission", lambda _: status[-1])
    monkeypatch.setattr(qapp, "requestPermission", lambda permission, _, then: asked.append(then))
    assert open_webcam(nurse, ActedCamera(Actor()), monkeypatch) is None
    status.append(answer)
    asked.pop()(None)
    dialog = nurse.window.findChild(CaptureDialog)
    assert (dialog is None) == ("privacy settings" in nurse.reads()) == (answer is Qt.PermissionStatus.Denied)
    if dialog:
        dialog.accept()


def test_a_tune_has_its_notes():
    spectra = (np.abs(np.fft.rfft(note, 48_000)) for note in np.split(sounds.samples_of("start"), 2))
    assert [each.argmax() for each in spectra] == [523, 784]
