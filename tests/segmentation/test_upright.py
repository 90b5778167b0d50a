import cv2
import numpy as np
import pytest
from PIL import Image

from bodyscan_gui.core.views import ViewKind
from bodyscan_gui.intake.photos import Photo, photo_from_pixels
from bodyscan_gui.pipeline.loading import CaptureLoader, PictureOptions
from bodyscan_gui.segmentation.segmenter import Segmenter
from bodyscan_gui.segmentation.upright import way_up
from tests.segmentation.scenes import PATIENT, clutter, iou, photograph, stand, wall

SMALL = {"frame_px": (300, 400), "focal_px": 475}


@pytest.mark.parametrize("turn_deg", [0, 90, -90, 180])
@pytest.mark.parametrize("rows", [800, 640])
def test_the_way_up_is_found_even_without_the_feet(turn_deg, rows):
    mask = stand(turn_deg).mask[:rows]
    assert [way_up(np.rot90(mask, -turns))[0] for turns in range(4)] == [0, 1, 2, 3]


@pytest.mark.parametrize("part", [np.s_[:430], np.s_[230:], np.s_[:, :310]])
def test_an_upright_picture_of_part_of_somebody_is_left_for_the_gate_to_name(part):
    assert way_up(stand().mask[part])[0] == 0


@pytest.mark.parametrize(("turn_deg", "turns"), [(0, 1), (0, 2), (90, 3)])
def test_a_photo_with_no_tag_gives_the_upright_photos_view(turn_deg, turns):
    photo = photo_from_pixels(photograph(stand(turn_deg, shot=SMALL).mask, wall((400, 300))))
    upright, turned = (Segmenter(False).segment(each, None).view for each in (photo, photo.turned(-turns)))
    assert (turned.turns, turned.kind, turned.fingerprint) == (turns, upright.kind, upright.fingerprint)
    assert np.array_equal(turned.mask, upright.mask)


@pytest.mark.parametrize("turns", [1, 2])
def test_a_photo_of_the_empty_scene_serves_whichever_way_either_lies(turns):
    mask, scene = stand(shot=SMALL).mask, clutter((400, 300))
    photo, empty = photo_from_pixels(photograph(mask, scene)), Photo(scene)
    assert iou(Segmenter(False).segment(photo.turned(turns), None, background=empty).view.mask, mask) > 0.85


@pytest.mark.parametrize("seed", [19, 29])
def test_an_upright_photo_is_not_turned_for_the_furniture(seed):
    scene, rng = wall((400, 300)), np.random.default_rng(seed)
    for _ in range(12):
        corner = rng.integers(0, (300, 400))
        cv2.rectangle(scene, corner, corner + rng.integers(15, 120, 2), rng.integers(60, 255, 3).tolist(), cv2.FILLED)
    photo = photo_from_pixels(photograph(stand(90, shot=SMALL).mask, scene))
    assert Segmenter(False).segment(photo, ViewKind.SIDE).view.turns == 0


def test_a_mask_file_is_turned_too_unless_staff_have_turned_it(tmp_path):
    mask = stand().mask
    Image.fromarray(np.rot90(mask)).save(tmp_path / "a.png")
    (view,) = CaptureLoader(PictureOptions()).load(PATIENT, [(ViewKind.FRONT, tmp_path / "a.png")]).views
    assert np.array_equal(view.mask, mask)
    by_staff = photo_from_pixels(np.dstack([mask * np.uint8(255)] * 3)).turned(2, by_staff=True)
    assert np.array_equal(Segmenter(False).segment(by_staff, None).view.mask, np.rot90(mask, 2))


@pytest.mark.parametrize("colour", [(205, 203, 196), (70, 170, 80)])
@pytest.mark.parametrize(("arm_out", "inset_px"), [(5, 0), (5, 14), (30, 25)])
def test_hands_that_reach_the_frame_bring_no_backdrop_with_them(colour, arm_out, inset_px):
    mask = stand(shot=SMALL, arm_out=arm_out).mask
    columns = np.flatnonzero(mask.any(axis=0))
    window = np.s_[:, columns[0] + inset_px : columns[-1] - inset_px]
    photo = photo_from_pixels(photograph(mask, wall((400, 300), colour), shirt=(200, 150, 125))[window])
    found = Segmenter(False).segment(photo, ViewKind.FRONT).view.mask
    assert np.count_nonzero(found & ~mask[window]) < 0.02 * np.count_nonzero(mask)
    assert iou(found, mask[window]) > 0.94
