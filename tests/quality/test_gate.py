"""Rendered patients with one fault each, through the whole analysis."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from bodyscan_gui.core.messages import Status
from bodyscan_gui.core.patient import Patient
from bodyscan_gui.core.views import View
from bodyscan_gui.fitting.target import ViewTarget
from bodyscan_gui.pipeline.analysis import analyze
from bodyscan_gui.quality.gate import check_views, with_photo_doubts
from tests.segmentation.scenes import PATIENT, photograph, stand, wall

HEAVY = Patient("female", 163, 122, 50)


@pytest.fixture(scope="module")
def front():
    return stand()


@pytest.fixture(scope="module")
def side():
    return stand(90)


def doubts(front_mask, side_mask=None, patient=PATIENT):
    views = [View(kind, mask) for kind, mask in (("front", front_mask), ("side", side_mask)) if mask is not None]
    return by_code(analyze(patient, views, weight_check=False).messages)


def before_the_fit(views):
    of_photos = [each for view in with_photo_doubts(PATIENT, views) for each in view.messages]
    return [*of_photos, *check_views([ViewTarget(view, PATIENT.height_cm) for view in views])]


def by_code(messages):
    return {message.code: message.status for message in messages if message.status is not Status.OK}


def row_between(rendering, upper, lower, share):
    return round(np.interp(share, [0, 1], rendering.keypoints_px[[upper, lower], 1]))


def test_good_pictures_raise_no_doubt(front, side):
    views = [
        View(kind, mask, photograph(mask, wall()))
        for kind, mask in (("front", front.mask), ("side", side.mask), ("back", stand(180).mask))
    ]
    assert analyze(PATIENT, views).status is Status.OK


def test_cut_off_feet_matter_in_front_but_not_from_the_side(front, side):
    shin = row_between(front, 13, 15, 0.7)
    messages = before_the_fit([View("front", front.mask[:shin])])
    assert [(m.status, m.text) for m in messages] == [("review", "Step back: the feet are cut off in the front view.")]
    assert doubts(front.mask, side.mask[:shin]) == {}
    assert doubts(None, side.mask[:shin])["feet_cut_off"] == "review"


def test_half_a_body_fails(front):
    assert doubts(front.mask[: row_between(front, 11, 13, 0.4)]) == {"legs_cut_off": "failed"}
    assert doubts(front.mask[row_between(front, 5, 11, 0.1) :]) == {"head_cut_off": "failed"}


def test_a_cropped_head_or_flank_is_a_doubt(front):
    assert doubts(front.mask[round(front.keypoints_px[1, 1]) - 5 :])["head_cut_off"] == "review"
    assert "side_cut_off" in doubts(front.mask[:, : round(front.keypoints_px[11, 0]) + 15])


def test_a_distant_patient_is_a_doubt(front):
    assert doubts(np.pad(front.mask, 1000))["too_small"] == "review"
    assert doubts(front.mask[::4, ::4])["too_small"] == "review"


def test_a_speck_left_on_a_photo_fails_and_names_its_view(front):
    speck = np.zeros_like(front.mask)
    speck[100:120, 100:120] = True
    (cause,) = analyze(PATIENT, [View("front", speck, photograph(front.mask, wall()))]).messages
    assert (cause.status, "too small in the front mask" in cause.text) == ("failed", True)


def test_two_figures_are_a_doubt_but_a_belt_is_not(front):
    assert "second_person" in by_code(before_the_fit([View("front", np.hstack([front.mask, front.mask]))]))
    belted = front.mask.copy()
    belted[row_between(front, 5, 11, 0.85) + np.arange(3)] = False
    assert "second_person" not in by_code(before_the_fit([View("front", belted)]))


@pytest.mark.parametrize("shape", ["disc", "pillar", "upside down", "lying"])
def test_what_is_no_standing_person_gives_no_confident_number(front, shape):
    y, x = np.ogrid[:800, :600]
    mask = {
        "disc": np.hypot(x - 300, y - 400) < 250,
        "pillar": (abs(x - 300) < 60) & (abs(y - 400) < 330),
        "upside down": front.mask[::-1],
        "lying": front.mask.T,
    }[shape]
    assert doubts(mask)


def test_swapped_or_repeated_views_fail(front, side):
    assert doubts(side.mask, front.mask) == {"wrong_view": "failed"}
    assert doubts(front.mask, np.roll(front.mask, 1, axis=1)) == {"wrong_view": "failed"}
    assert doubts(front.mask, front.mask) == {"same_picture": "failed"}


def test_a_half_turn_is_a_doubt(front):
    assert {"turned", "wrong_view"} & set(doubts(stand(40, arm_out=5).mask))
    assert {"turned", "wrong_view"} & set(doubts(front.mask, stand(50).mask))


def test_a_crouch_is_a_doubt(front):
    crouch = stand(90, knee_bend=45, leg_forward=35, waist_bend=20, thorax_bend=15, toes_down=-10)
    assert doubts(front.mask, crouch.mask)["posture"] == "review"


@pytest.mark.parametrize(("bend_deg", "knees_apart_deg"), [(60, 6), (85, 10), (85, 0)])
def test_somebody_who_sits_is_told_from_the_front(side, bend_deg, knees_apart_deg):
    seated = stand(leg_forward=bend_deg, knee_bend=bend_deg, leg_out=knees_apart_deg)
    assert doubts(seated.mask)["posture"] == doubts(seated.mask, side.mask)["posture"] == "review"


def test_a_camera_at_eye_height_is_not_taken_for_sitting():
    assert doubts(stand(shot={"camera_height_m": 1.7, "tilt_deg": 19, "distance_m": 2.3}).mask) == {}


@pytest.mark.parametrize("smear", [lambda p: cv2.GaussianBlur(p, (0, 0), 3.5), lambda p: cv2.blur(p, (11, 1))])
def test_defocus_and_shake_are_doubts_even_in_a_noisy_photo(front, smear):
    blurred = smear(photograph(front.mask, wall()))
    noisy = np.random.default_rng(0).normal(blurred, 3).clip(0, 255).astype(np.uint8)
    assert by_code(before_the_fit([View("front", front.mask, noisy)])) == {"blur": "review"}


def test_arms_against_the_trunk_are_a_doubt_only_if_they_could_be_held_out(side):
    assert doubts(stand(arm_out=-23, elbow_bend=0).mask, side.mask)["arms_against_trunk"] == "review"
    assert doubts(stand(0, HEAVY, arm_out=-10).mask, stand(90, HEAVY).mask, HEAVY) == {}


def test_a_gown_is_a_doubt(front, side):
    gown = front.mask.astype(np.uint8)
    cv2.fillConvexPoly(gown, front.keypoints_px[[11, 13, 14, 12]].round().astype(np.int32), 1)
    assert doubts(gown > 0, side.mask)["loose_clothes"] == "review"


def test_a_thick_layer_of_clothes_is_a_doubt(front, side):
    padded = [cv2.dilate(view.mask.astype(np.uint8), np.ones((1, 13), np.uint8)) > 0 for view in (front, side)]
    assert doubts(*padded)["loose_clothes"] == "review"


def test_a_chair_joined_to_the_hip_is_a_doubt(front, side):
    x, y = front.keypoints_px[11].round().astype(int)
    mask = front.mask.copy()
    mask[y + 20 : y + 80, x : x + 65] = True
    assert {"outline_flaw", "poor_overlap"} & set(doubts(mask, side.mask))


def test_a_flawed_outline_keeps_its_doubt_beside_that_of_loose_clothes(front, side):
    x, y = front.keypoints_px[11].round().astype(int)
    mask = cv2.dilate(front.mask.astype(np.uint8), np.ones((1, 13), np.uint8)) > 0
    mask[y + 20 : y + 110, x : x + 75] = True
    found = doubts(mask, side.mask)
    assert "loose_clothes" in found
    assert {"outline_flaw", "poor_overlap"} & set(found)


def test_another_patients_side_view_is_a_doubt(front):
    assert doubts(front.mask, stand(90, replace(PATIENT, weight_kg=58)).mask)["views_disagree"] == "review"


def test_other_clothes_are_a_doubt_but_other_exposure_is_not(front, side):
    def with_side(pixels):
        views = [View("front", front.mask, photograph(front.mask, wall())), View("side", side.mask, pixels)]
        return by_code(before_the_fit(views))

    assert with_side(photograph(side.mask, wall(), shirt=(60, 110, 170))) == {"clothes_differ": "review"}
    assert with_side(cv2.convertScaleAbs(photograph(side.mask, wall()), alpha=0.8)) == {}
