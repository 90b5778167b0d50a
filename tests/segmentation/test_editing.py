import numpy as np
import pytest

from bodyscan_gui.segmentation.editing import brush, fill_holes, keep_largest, polygon, snapping_brush


@pytest.fixture
def empty():
    mask = np.zeros((100, 200), bool)
    mask.flags.writeable = False
    return mask


def test_a_click_paints_a_disc_at_its_place(empty):
    dot = brush(empty, [(150, 30)], 10, add=True)
    assert dot.sum() == pytest.approx(np.pi * 100, rel=0.15)
    assert np.argwhere(dot).mean(axis=0) == pytest.approx([30, 150], abs=0.5)


def test_a_quick_stroke_leaves_no_gaps_and_may_leave_the_picture(empty):
    stroke = brush(empty, [(-50, 50), (400, 50)], 5, add=True)
    assert stroke[46:55].all()
    assert not stroke[:44].any()
    assert not brush(stroke, [(-50, 50), (400, 50)], 5, add=False).any()


@pytest.mark.parametrize("add", [True, False])
def test_the_snapping_brush_stops_at_an_edge_in_a_noisy_photo(empty, add):
    scene = np.where(np.arange(200)[:, None] < 100, (190, 140, 120), (150, 150, 150))
    pixels = np.random.default_rng(0).normal(scene, 4, (100, 200, 3)).astype(np.uint8)
    changed = snapping_brush(empty | (not add), pixels, [(92, -20), (92, 120)], 20, add) == add
    assert changed[:, 76:99].all()
    assert not changed[:, 101:].any()
    assert not changed[:, :70].any()


def test_polygon(empty):
    assert polygon(empty, [(10, 10), (59, 10), (59, 29), (10, 29)], add=True).sum() == 50 * 20
    assert not polygon(empty, [(10, 10), (59, 10)], add=True).any()


def test_fill_holes_leaves_a_gap_that_reaches_the_frame(empty):
    mask = empty.copy()
    mask[:, :90] = True
    mask[20:30, 20:30] = mask[80:, 40:50] = False
    assert (fill_holes(mask) & ~mask).sum() == 100
    assert np.array_equal(fill_holes(mask, max_area_px=99), mask)


def test_keep_largest(empty):
    mask = empty.copy()
    mask[:10, :10] = mask[50:70, 50:70] = True
    assert keep_largest(mask).sum() == 400
    assert not keep_largest(empty).any()
