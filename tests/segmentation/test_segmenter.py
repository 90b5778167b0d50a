"""Masks without the networks, on rendered photos."""

import subprocess
import sys

import cv2
import numpy as np
import pytest

from bodyscan_gui.core.views import PHOTO_KINDS
from bodyscan_gui.errors import InputError
from bodyscan_gui.intake.photos import photo_from_pixels
from bodyscan_gui.segmentation.edges import refine_edges, tidy
from bodyscan_gui.segmentation.faces import head_box
from bodyscan_gui.segmentation.recognition import assign_kinds, view_odds
from bodyscan_gui.segmentation.segmenter import Segmenter
from bodyscan_gui.support.progress import Cancelled
from bodyscan_gui.synthetic.demo import demo_visit
from tests.segmentation.scenes import HAIR, clutter, iou, photograph, stand, wall

FRONT, SIDE, BACK = PHOTO_KINDS


@pytest.fixture(scope="module")
def truth():
    return stand().mask


def segment(pixels, background=None):
    empty_scene = None if background is None else photo_from_pixels(background)
    return Segmenter(use_networks=False).segment(photo_from_pixels(pixels), None, background=empty_scene)


def codes(segmentation):
    return [message.code for message in segmentation.view.messages]


def green_screen_in_a_room():
    scene = clutter()
    scene[:, 80:520] = wall(colour=(40, 170, 70))[:, 80:520]
    return scene


@pytest.mark.parametrize("scene", [wall, lambda: wall(colour=(40, 170, 70)), green_screen_in_a_room])
def test_a_plain_backdrop_gives_the_outline(truth, scene):
    found = segment(photograph(truth, scene()))
    assert iou(found.view.mask, truth) > 0.97
    assert codes(found) == []


def test_a_shadow_between_the_feet_is_left_out(truth):
    light = np.ones(truth.shape, np.float32)
    cv2.ellipse(light, (300, np.flatnonzero(truth.any(axis=1))[-1] - 15), (110, 30), 0, 0, 360, 0.65, cv2.FILLED)
    scene = wall() * cv2.GaussianBlur(light, (0, 0), 8)[..., None]
    assert iou(segment(photograph(truth, scene)).view.mask, truth) > 0.97


def test_clutter_needs_a_background_photo_which_may_be_nudged_and_darker(truth):
    pixels = photograph(truth, clutter())
    nudge = cv2.getRotationMatrix2D((100, 700), 0.6, 1)
    empty_scene = cv2.warpAffine(
        cv2.GaussianBlur(clutter(), (0, 0), 0.6), nudge, (600, 800), borderMode=cv2.BORDER_REPLICATE
    )
    found = segment(pixels, cv2.convertScaleAbs(empty_scene, alpha=0.85))
    assert iou(found.view.mask, truth) > 0.95
    assert codes(found) == []
    with pytest.raises(InputError, match="cannot be told from this background"):
        segment(pixels)


def test_furniture_beside_the_patient_is_a_doubt(truth):
    scene = wall()
    scene[540:720, 90:190] = (30, 60, 150)
    assert "busy_background" in codes(segment(photograph(truth, scene)))


def test_a_shadow_on_a_green_screen_is_left_out(truth):
    light = cv2.GaussianBlur(np.where(np.roll(truth, 25, axis=1), 0.7, 1.0), (0, 0), 5)[..., None]
    scene = np.full((*truth.shape, 3), (40, 170, 70)) * light
    assert iou(segment(photograph(truth, scene)).view.mask, truth) > 0.97


def test_a_background_photo_of_another_shape_is_refused(truth):
    with pytest.raises(InputError, match="another shape"):
        segment(photograph(truth, wall()), wall((600, 600)))


def test_a_second_person_is_left_out_and_named(truth):
    pair = np.pad(truth, ((0, 0), (200, 400)))
    other = np.roll(np.pad(stand(90).mask, ((0, 0), (200, 400))), 400, axis=1)
    found = segment(photograph(pair | other, wall(pair.shape)))
    assert iou(found.view.mask, pair) > 0.97
    assert codes(found) == ["second_person"]


@pytest.mark.parametrize(
    ("pixels", "cause"),
    [
        (wall(), "Nobody"),
        (wall((8, 6)), "Nobody"),
        (wall((2, 900)), "Nobody"),
        (np.zeros((80, 60, 3), np.uint8), "empty"),
    ],
)
def test_a_picture_of_nobody_is_refused(pixels, cause):
    with pytest.raises(InputError, match=cause):
        segment(pixels)


def test_a_ready_mask_is_taken_as_it_is_without_loading_the_networks(tmp_path, truth):
    cv2.imwrite(str(tmp_path / "mask.png"), truth.astype(np.uint8) * 255)
    script = (
        "import sys; from bodyscan_gui.intake.photos import read_photo;"
        "from bodyscan_gui.segmentation.segmenter import Segmenter;"
        "view = Segmenter(True).segment(read_photo(sys.argv[1]), None).view;"
        "print(view.kind, view.mask.sum(), view.photo, 'onnxruntime' in sys.modules)"
    )
    output = subprocess.check_output([sys.executable, "-c", script, tmp_path / "mask.png"], text=True)
    assert output.split() == ["front", str(truth.sum()), "None", "False"]


def test_progress_can_cancel(truth):
    def cancel(share, step):
        raise Cancelled

    with pytest.raises(Cancelled):
        Segmenter(use_networks=False).segment(photo_from_pixels(photograph(truth, wall())), FRONT, progress=cancel)


def test_views_are_recognised(truth):
    photos = [
        photograph(stand(180).mask, wall(), head=HAIR),
        photograph(stand(-90).mask, wall()),
        photograph(truth, wall()),
    ]
    found = [segment(pixels) for pixels in photos]
    assert [each.view.kind for each in found] == [BACK, SIDE, FRONT]
    assert assign_kinds([each.odds for each in found]) == [BACK, SIDE, FRONT]


@pytest.mark.parametrize("channels", [[0, 1, 2], [1, 1, 1]])
def test_a_bald_head_from_behind_is_told_from_the_face_in_colour_and_in_grey(channels):
    front = demo_visit()[1][0]
    head, bald = head_box(front.mask), front.photo.copy()
    bald[head.window] = cv2.medianBlur(bald[head.window], 41)
    odds = [view_odds(front.mask, np.ascontiguousarray(each[..., channels])) for each in (bald, front.photo)]
    assert assign_kinds(odds) == [BACK, FRONT]


def test_photos_dropped_together_share_out_the_kinds():
    def odds(front, side):
        return {FRONT: front, SIDE: side, BACK: 1 - front - side}

    assert assign_kinds([odds(0.6, 0.01), odds(0.7, 0.01)]) == [BACK, FRONT]
    assert assign_kinds([odds(0.985, 0.01), odds(0.985, 0.01)]) == [FRONT, FRONT]
    assert assign_kinds([odds(0.001, 0.998)] * 3 + [odds(0.4, 0.01)]) == [SIDE, SIDE, SIDE, FRONT]
    assert assign_kinds([]) == []


def test_clicks_restore_a_calf_and_remove_a_patch_of_wall_and_nothing_else(truth):
    found = segment(photograph(truth, wall()))
    x, y = stand().keypoints_px[13].round().astype(int)
    broken = truth.copy()
    broken[y - 20 : y + 20, 300:] = False
    broken[100:140, 40:80] = True
    mended = found.click(broken, x, y, add=True)
    assert mended[100:140, 40:80].all()
    assert iou(found.click(mended, 60, 120, add=False), truth) > 0.995
    assert np.array_equal(found.click(broken, -5, 9000, add=True), broken)


@pytest.mark.parametrize("spoil", [cv2.dilate, cv2.erode])
def test_a_coarse_outline_moves_to_the_edge(truth, spoil):
    coarse = spoil(truth.astype(np.uint8), np.ones((5, 5), np.uint8)) > 0
    assert iou(coarse, truth) < 0.92
    assert iou(refine_edges(photograph(truth, wall()), coarse), truth) > 0.95


def test_an_outline_stays_where_the_photo_shows_no_edge(truth):
    assert iou(refine_edges(np.full((*truth.shape, 3), 128, np.uint8), truth), truth) > 0.995


def test_tidying_fills_a_covered_face_and_keeps_the_gap_inside_an_arm():
    rendering = stand(arm_out=18, arm_forward=-15, arm_twist=80, elbow_bend=100)
    x, y = rendering.keypoints_px[0].round().astype(int)
    spoilt = rendering.mask.copy()
    spoilt[y - 15 : y + 15, x - 12 : x + 12] = False
    spoilt[5:9, 5:9] = True
    assert iou(tidy(spoilt), rendering.mask) > 0.999
