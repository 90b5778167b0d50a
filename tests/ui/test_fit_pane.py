import numpy as np
import pytest
import trimesh
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from bodyscan_gui.ui.fit_pane.scene import residual_colours
from bodyscan_gui.ui.widgets.pictures import to_pixels


def picture_of(view):
    return to_pixels(view.grab().toImage()).astype(int)


def extent(picture):
    drawn = np.abs(picture - picture[0, 0]).sum(axis=2) > 40
    return np.ptp(np.flatnonzero(drawn.any(axis=0))), np.ptp(np.flatnonzero(drawn.any(axis=1)))


def test_the_body_is_drawn_and_turns(fitted):
    pane, fitted.work.settings.research_controls = fitted.window.fit_pane, True
    fitted.go("fit")
    fitted.wait()
    view = pane.viewport
    front = picture_of(view)
    width, height = extent(front)
    assert height > 0.7 * front.shape[0]
    assert height > width
    fitted.click(pane.turn.buttons[90])
    fitted.wait()
    side = picture_of(view)
    assert extent(side)[0] < 0.7 * width
    for box in (pane.tape_lines, pane.residuals):
        fitted.click(box)
        fitted.wait()
        before, side = side, picture_of(view)
        assert not np.array_equal(before, side)


def test_a_drag_turns_the_body_and_the_wheel_zooms_on_what_is_under_the_pointer(fitted):
    def picked_at(spot):
        QTest.mouseDClick(view, Qt.MouseButton.LeftButton, pos=spot)
        return picks.pop()

    fitted.go("fit")
    fitted.wait()
    view, picks = fitted.window.fit_pane.viewport, []
    view.picked.connect(picks.append)
    chest = QPoint(view.width() // 2 + 10, view.height() // 3)
    front, below = picked_at(chest), picked_at(chest + QPoint(0, 30))
    keys = Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier, Qt.ScrollPhase.NoScrollPhase
    QApplication.sendEvent(view, QWheelEvent(QPointF(chest), QPointF(), QPoint(), QPoint(0, 720), *keys, False))
    fitted.wait()
    assert picked_at(chest) == pytest.approx(front, abs=0.005)
    assert (front - picked_at(chest + QPoint(0, 30)))[1] == pytest.approx((front - below)[1] / 3, abs=0.003)

    QTest.mousePress(view, Qt.MouseButton.LeftButton, pos=QPoint(10, 10))
    for x in (100, 200, 370):
        QTest.mouseMove(view, QPoint(x, 10))
    QTest.mouseRelease(view, Qt.MouseButton.LeftButton, pos=QPoint(370, 10))
    fitted.wait()
    back = picked_at(chest)
    assert back[:2] == pytest.approx(front[:2] * [-1, 1], abs=0.005)
    assert 0.15 < front[2] - back[2] < 0.3


def test_the_movable_tape_agrees_with_the_table_and_parts_at_the_legs(fitted):
    pane, fitted.work.settings.research_controls = fitted.window.fit_pane, True
    fitted.go("fit")
    pane.table.setCurrentItem(pane.table.rows["hip_cm"])
    fitted.wait()
    [tape] = pane.tape.drawing.tapes
    assert tape.girth_cm == pytest.approx(float(pane.table.rows["hip_cm"].text(1)), abs=1)
    pane.tape.slider.setValue(350)
    fitted.wait()
    assert len(pane.tape.drawing.tapes) == 2
    for index in (1, 2):
        pane.tabs.setCurrentIndex(index)
        assert np.ptp(to_pixels(pane.tabs.currentWidget().grab().toImage())) > 100
    pane.tabs.setCurrentIndex(1)
    assert f"Side · {100 * fitted.work.fitting.final.fit.views[1].iou:.1f} % overlap" in fitted.reads()


def test_each_export_holds_the_fitted_body_and_is_in_the_audit_trail(patient_fitted, tmp_path):
    fitted = patient_fitted
    fitted.go("fit")
    for action in fitted.window.fit_pane.export.menu().actions():
        fitted.answer(tmp_path / "out")
        action.trigger()
    fitted.wait()
    for suffix in ("ply", "obj", "stl", "glb", "gltf"):
        assert trimesh.load_mesh(tmp_path / f"out.{suffix}").extents[1] == pytest.approx(1.66, abs=0.01)
    assert "waist_who_cm" in (tmp_path / "out.json").read_text()
    assert "Saved as out.json." in fitted.reads()
    trail = fitted.work.archive.records().audit.trail(fitted.work.filing.slot.saved.patient.key)
    assert "Exported an unsigned visit's body" in [each.action for each in trail]


def test_residuals_are_warm_outside_and_blue_inside():
    outside, inside, agreeing, unseen = residual_colours(np.array([30, -30, 0, np.nan]))
    assert outside[0] > outside[2]
    assert inside[2] > inside[0]
    assert np.array_equal(agreeing, unseen)
