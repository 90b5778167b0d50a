import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from bodyscan_gui.core.views import KEYPOINT_NAMES, View
from bodyscan_gui.ui.state.undo import UNDO_STEPS, UndoHistory
from bodyscan_gui.ui.widgets.pictures import to_pixels
from tests.ui.nurse import LEFT, NO_KEYS, RIGHT, wait_until

BELLY, WALL = (450, 520), (250, 900)


@pytest.fixture
def editing(fitted):
    fitted.go("correct")
    return fitted


def at(nurse, point):
    return bool(nurse.canvas.shot.view.mask[round(point[1]), round(point[0])])


def colour_at(nurse, point):
    spot = nurse.on_canvas(point)
    return to_pixels(nurse.canvas.grab().toImage())[spot.y(), spot.x()].tolist()


def test_brush_eraser_and_their_keys_with_one_undo_step_a_stroke(editing):
    nurse, original = editing, editing.canvas.shot.view.mask
    nurse.stroke(WALL, (250, 950), (250, 1000))
    assert at(nurse, (250, 975))
    nurse.press("X")
    nurse.stroke(BELLY)
    nurse.stroke(WALL)
    nurse.stroke((700, 900), button=RIGHT)
    assert [at(nurse, point) for point in (BELLY, WALL, (700, 900))] == [False, False, True]
    edited = nurse.canvas.shot.view.mask
    for _ in range(4):
        nurse.press("Ctrl+Z")
    assert np.array_equal(nurse.canvas.shot.view.mask, original)
    for _ in range(4):
        nurse.press("Ctrl+Shift+Z")
    assert np.array_equal(nurse.canvas.shot.view.mask, edited)

    nurse.press("H")
    nurse.press("L")
    nurse.wait()
    assert [at(nurse, point) for point in (BELLY, (250, 975), (700, 900))] == [True, False, False]
    nurse.press("Ctrl+R")
    assert np.array_equal(nurse.canvas.shot.view.mask, original)

    nurse.press("B")
    nurse.press("[")
    nurse.press("[")
    nurse.press("]")
    nurse.stroke(WALL)
    radius_px = np.sqrt((nurse.canvas.shot.view.mask & ~original).sum() / np.pi)
    assert radius_px * nurse.canvas.zoom == pytest.approx(12, abs=1)
    nurse.press("E")
    nurse.work.visit.clear()
    assert nurse.canvas.tool.hint.startswith("Paint what belongs")


def test_polygon_snapping_brush_and_click(editing):
    nurse, original = editing, editing.canvas.shot.view.mask
    nurse.press("P")
    for corner in ((100, 800), (300, 800), (300, 900), (100, 900)):
        nurse.stroke(corner)
    nurse.press("Return")
    assert (nurse.canvas.shot.view.mask & ~original).sum() == pytest.approx(200 * 100, rel=0.05)
    nurse.press("S")
    nurse.stroke((200, 850), button=RIGHT)
    nurse.wait()
    assert not at(nurse, (200, 850))
    assert at(nurse, BELLY)

    nurse.press("Ctrl+R")
    edge = np.flatnonzero(original[620, :450])[-1]
    while original[620, edge]:
        edge -= 1
    nurse.press("G")
    nurse.stroke((edge + 10, 610), (edge + 10, 630), button=RIGHT)
    assert not at(nurse, (edge + 10, 620))
    nurse.stroke((edge + 10, 610), (edge + 10, 630))
    assert at(nurse, (edge + 10, 620))
    assert not at(nurse, (edge - 6, 620))


def test_the_fit_follows_the_brush_and_marks_where_it_cannot(editing):
    nurse, pane, fitting = editing, editing.window.correct_pane, editing.work.fitting
    first = fitting.final
    assert not nurse.canvas.layers.places
    nurse.press("PgDown")
    mask = nurse.canvas.shot.view.mask
    for _ in range(3):
        nurse.press("[")
    nurse.stroke(*((np.flatnonzero(mask[y])[-1], y) for y in range(420, 560, 10)))
    assert fitting.final is None
    wait_until(lambda: not fitting.is_behind)
    waist_cm = fitting.result.values["waist_who_cm"].value
    assert waist_cm > first.values["waist_who_cm"].value + 1
    assert pane.figures.values["waist"].text() == f"{waist_cm:.1f} cm"
    assert nurse.canvas.layers.body is fitting.result.fit.views[1].silhouette

    back = np.flatnonzero(mask[380])[0]
    for _ in range(3):
        nurse.press("]")
    nurse.stroke((back, 380), (back - 30, 380))
    wait_until(lambda: not fitting.is_behind)
    places = nurse.canvas.layers.places
    assert any(np.hypot(place.x_px - back + 30, place.y_px - 380) < place.radius_px for place in places)

    nurse.press("Ctrl+R")
    assert nurse.wait_for_result().values == first.values


def test_a_dragged_keypoint_reaches_the_fit(editing):
    nurse, knee = editing, KEYPOINT_NAMES.index("left_knee")
    before = nurse.work.fitting.final.fit.views[0].keypoints.points_px[knee]
    nurse.press("K")
    nurse.stroke(before, before + 10, before + 20)
    used = nurse.wait_for_result().fit.views[0].keypoints
    assert used.points_px[knee] == pytest.approx(before + 20, abs=2)
    assert used.spread_px[knee] < 5
    nurse.press("Ctrl+Z")
    assert nurse.canvas.shot.view.keypoints is None


def test_zoom_pan_hide_and_the_covered_face(editing):
    nurse, canvas = editing, editing.canvas
    spot, zoom = QPointF(nurse.on_canvas(BELLY)), canvas.zoom
    buttons, phase = Qt.MouseButton.NoButton, Qt.ScrollPhase.NoScrollPhase
    QApplication.sendEvent(canvas, QWheelEvent(spot, spot, QPoint(), QPoint(0, 240), buttons, NO_KEYS, phase, False))
    assert canvas.zoom > 1.5 * zoom
    assert canvas.to_photo(spot).toTuple() == pytest.approx(BELLY, abs=1.5)

    QTest.keyPress(canvas, Qt.Key.Key_Space)
    QTest.mousePress(canvas, LEFT, pos=QPoint(100, 100))
    QTest.mouseMove(canvas, QPoint(140, 130))
    QTest.mouseRelease(canvas, LEFT, pos=QPoint(140, 130))
    QTest.keyRelease(canvas, Qt.Key.Key_Space)
    assert canvas.to_photo(spot + QPointF(40, 30)).toTuple() == pytest.approx(BELLY, abs=1.5)
    assert not canvas.shot.is_edited
    nurse.press("Ctrl+0")
    assert canvas.to_screen.mapRect(canvas.photo_rect).height() == pytest.approx(canvas.height())

    tinted, photo = colour_at(nurse, BELLY), canvas.shot.view.photo
    nurse.press("O")
    assert tinted != colour_at(nurse, BELLY) == pytest.approx(photo[BELLY[::-1]].tolist(), abs=3)
    nurse.press("O")
    nurse.press("V")
    assert colour_at(nurse, BELLY) != tinted

    covered = to_pixels(canvas.grab().toImage())
    nurse.press("F")
    changed_rows = np.flatnonzero((to_pixels(canvas.grab().toImage()) != covered).any(axis=(1, 2)))
    crown = np.flatnonzero(canvas.shot.view.mask.any(axis=1))[0]
    assert changed_rows[0] < nurse.on_canvas((0, crown + 60)).y() < changed_rows[-1]
    nurse.go("import")
    assert not nurse.window.correct_pane.look.show_face.isChecked()


def test_undo_goes_back_a_hundred_steps():
    masks = np.random.default_rng(0).random((UNDO_STEPS + 6, 7, 9)) > 0.5
    history = UndoHistory()
    for mask in masks[:-1]:
        history.record(View("front", mask))
    view, undone = View("front", masks[-1]), 0
    while history.can_undo:
        view, undone = history.undo(view), undone + 1
        assert np.array_equal(view.mask, masks[-1 - undone])
    assert undone == 100
