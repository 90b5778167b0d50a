import cv2
import numpy as np
import pytest

from bodyscan_gui.core.messages import message
from bodyscan_gui.core.views import Keypoints, View
from bodyscan_gui.segmentation.faces import cover_faces, cover_head, head_box
from tests.segmentation.scenes import stand


@pytest.fixture(scope="module")
def detail():
    """Squares of the size of an eye, everywhere."""
    y, x = np.indices((800, 600)) // 6
    return np.dstack([(x + y) % 2 * 255] * 3).astype(np.uint8)


@pytest.mark.parametrize("turn_deg", [0, 90, -90])
@pytest.mark.parametrize("given", ["keypoints", "mask", "both", "neither"])
def test_no_detail_is_left_at_the_face(detail, turn_deg, given):
    rendering = stand(turn_deg)
    keypoints = Keypoints(rendering.keypoints_px, np.ones(17), turn_deg > 0) if given in ("keypoints", "both") else None
    covered = cover_head(detail, keypoints, rendering.mask if given in ("mask", "both") else None)
    nose = rendering.keypoints_px[0]
    for x, y in np.rint([*rendering.keypoints_px[:3], nose + np.array([0, 14])]).astype(int):
        assert covered[y - 6 : y + 6, x - 6 : x + 6].std() < 12
    assert np.array_equal(covered[250:], detail[250:]) == (given != "neither")
    assert detail.std() > 127


def test_a_face_is_covered_when_the_mask_has_lost_the_head_or_the_legs(detail):
    rendering = stand()
    x, y = rendering.keypoints_px[0].round().astype(int)
    rows = np.arange(800)[:, None]
    for mask in (rendering.mask & (rows > y + 35), rendering.mask & (rows < 350)):
        assert cover_head(detail, None, mask)[y - 16 : y + 16, x - 12 : x + 12].std() < 12


def skin_on(picture, *heads):
    """Tinted as skin is, where the masks have their heads."""
    tinted = picture.copy()
    for mask in heads:
        window = head_box(mask).window
        tinted[window] = picture[window] * np.array([1, 0.75, 0.6])
    return tinted


def is_sharp(picture, point, reach=12):
    """Whether any of the squares is left near a point. The outline's own edge is one step, and they are many."""
    x, y = np.rint(point).astype(int)
    patch = picture[y - reach : y + reach, x - reach : x + reach, 0].astype(int)
    return np.mean(np.abs(np.diff(patch)) > 60) > 0.05


@pytest.mark.parametrize("turn_deg", [0, 90])
def test_a_kept_photo_shows_the_clothes_and_their_edge_and_nothing_else(detail, turn_deg):
    rendering = stand(turn_deg)
    covered = cover_faces(View("side" if turn_deg else "front", rendering.mask, skin_on(detail, rendering.mask)))
    hips = rendering.keypoints_px[11:13].mean(axis=0)
    row = round(hips[1]) + 25
    edge = np.flatnonzero(rendering.mask[row])[0]
    assert is_sharp(covered, hips)
    assert np.array_equal(covered[row, edge - 1 : edge + 1], detail[row, edge - 1 : edge + 1])
    assert not is_sharp(covered, rendering.keypoints_px[0])
    room = ~cv2.dilate(rendering.mask.view(np.uint8), np.ones((17, 17), np.uint8)).view(bool)
    assert np.abs(np.diff(covered[..., 0].astype(int)))[room[:, 1:]].max() < 8


@pytest.mark.parametrize("turn_deg", [0, 90])
@pytest.mark.parametrize("quarter_turns", [1, 2, 3])
def test_the_face_is_covered_however_the_picture_lies(detail, turn_deg, quarter_turns):
    rendering = stand(turn_deg)
    covered = cover_faces(View("front", rendering.mask, detail).turned(quarter_turns))
    assert not is_sharp(np.rot90(covered, -quarter_turns), rendering.keypoints_px[0])


@pytest.mark.parametrize(("scale", "left"), [(0.8, 230), (0.55, 215), (0.55, 135), (0.4, 250)])
def test_the_face_of_somebody_who_joined_the_outline_is_covered(detail, scale, left):
    rendering = stand()
    place = np.array([[scale, 0, left], [0, scale, 740 * (1 - scale)]])
    other = cv2.warpAffine(rendering.mask.view(np.uint8), place, (600, 800), flags=cv2.INTER_NEAREST) > 0
    covered = cover_faces(View("front", rendering.mask | other, skin_on(detail, rendering.mask, other)))
    assert not is_sharp(covered, place @ [*rendering.keypoints_px[0], 1], reach=7)
    assert not is_sharp(covered, rendering.keypoints_px[0])


def test_with_a_second_person_about_or_no_colour_even_the_clothes_are_blurred(detail):
    rendering = stand()
    crowded = View("front", rendering.mask, skin_on(detail, rendering.mask), messages=(message("second_person/photo"),))
    for view in (crowded, View("front", rendering.mask, detail)):
        assert not is_sharp(cover_faces(view), rendering.keypoints_px[[5, 6, 11, 12]].mean(axis=0))


def test_without_an_outline_nothing_is_left(detail):
    assert cover_faces(View("front", np.zeros((800, 600), bool), detail)).std() < 8
