"""Draw a known body, photograph it, and get its girths back."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from bodyscan_gui.body.skeleton import HINGES, pose_from_degrees
from bodyscan_gui.body.typical import TAPE_SD_SHARE
from bodyscan_gui.core.patient import Patient
from bodyscan_gui.core.quantities import Z_90
from bodyscan_gui.core.views import View
from bodyscan_gui.fitting.objective import Objective
from bodyscan_gui.fitting.residuals import vertex_residuals_mm
from bodyscan_gui.fitting.settings import DEFAULT_SETTINGS
from bodyscan_gui.fitting.solver import fit_body
from bodyscan_gui.fitting.target import ViewTarget
from bodyscan_gui.pipeline.analysis import analyze
from bodyscan_gui.segmentation.keypoints import KeypointEstimate, find_keypoints
from bodyscan_gui.segmentation.outline import Outline
from bodyscan_gui.synthetic.rendering import CameraSetup, render_mask
from tests.known_bodies import ARMS_DOWN, ARMS_OUT, TURNS_DEG, KnownBody

GIRTHS = ("waist_iliac_cm", "hip_cm", "chest_cm")
WOMAN = Patient("female", 164, 72, 45)


@pytest.fixture(scope="module")
def woman():
    """Far from the usual shape for her size, so that the prior alone cannot pass."""
    body = KnownBody.drawn(WOMAN, seed=3, waist_iliac_cm=81, hip_cm=112)
    assert abs(body.true("waist_iliac_cm") - KnownBody.drawn(WOMAN).true("waist_iliac_cm")) > 7
    return body


def fitted(body, views, **options):
    return analyze(body.patient, views, weight_check=False, **options)


def worst_error_cm(body, result):
    return max(abs(result.values[name].value - body.true(name)) for name in GIRTHS)


def width(result, name="waist_iliac_cm"):
    return result.values[name].high - result.values[name].low


@pytest.mark.parametrize(
    "patient",
    [Patient("female", 152, 42, 22), Patient("male", 190, 88, 30), Patient("male", 170, 135, 60), WOMAN],
    ids=["slight", "tall", "heavy", "ordinary"],
)
def test_girths_are_recovered_from_front_and_side(patient):
    body = KnownBody.drawn(patient, seed=1)
    result = fitted(body, body.pair())
    assert result.status == "ok"
    assert all(result.values[name].low < body.true(name) < result.values[name].high for name in GIRTHS)
    # A heavy patient's arms hide the sides of the chest, so only its interval is held to the truth.
    assert all(result.values[name].value == pytest.approx(body.true(name), abs=2) for name in GIRTHS[:2])
    assert result.values["stature_cm"].value == pytest.approx(patient.height_cm, abs=0.3)
    assert min(view.iou for view in result.fit.views) > 0.96


@pytest.mark.parametrize(
    "shot",
    [
        {"camera_height_m": 0.1, "tilt_deg": -20, "distance_m": 2.2},
        {"camera_height_m": 1.6, "tilt_deg": 20, "roll_deg": 4},
        {"focal_px": 1800, "distance_m": 4.5},
        {"frame_px": (3000, 4000), "focal_px": 3300},
    ],
    ids=["on the floor", "at eye level", "far away", "twelve megapixels"],
)
def test_an_unknown_camera_is_solved(woman, shot):
    result = fitted(woman, woman.pair(**shot))
    front, truth = result.fit.views[0], CameraSetup(**shot)
    assert worst_error_cm(woman, result) < 2.5
    assert (front.tilt_deg, front.roll_deg) == pytest.approx((truth.tilt_deg, truth.roll_deg), abs=5)
    assert front.focal_px == pytest.approx(truth.focal_px, rel=0.3)


def test_a_known_focal_length_gives_the_distance(woman):
    views = [replace(view, focal_px=1400) for view in woman.pair(focal_px=1400, distance_m=3.2)]
    assert fitted(woman, views).fit.views[0].distance_m == pytest.approx(3.2, rel=0.03)


@pytest.mark.parametrize(
    "angles",
    [
        {"arm_out": 60, "leg_out": 9},
        {"arm_out": -12, "leg_out": -1},
        {"arm_out": 18, "arm_forward": -15, "arm_twist": 75, "elbow_bend": 90, "leg_out": 4},
    ],
    ids=["arms wide", "arms down and feet together", "hands on hips"],
)
def test_other_poses_are_followed_within_human_limits(woman, angles):
    result = fitted(woman, [woman.view("front", pose_from_degrees(**angles)), woman.view("right")])
    front = result.fit.views[0]
    assert front.iou > 0.95
    assert worst_error_cm(woman, result) < 2.5
    assert all(hinge.low_deg - 1e-6 <= front.pose_deg[hinge.name] <= hinge.high_deg + 1e-6 for hinge in HINGES)


@pytest.mark.parametrize("directions", [("front", "left"), ("back", "right"), tuple(TURNS_DEG)])
def test_any_views_share_one_solve(woman, directions):
    result = fitted(woman, [woman.view(direction) for direction in directions])
    assert worst_error_cm(woman, result) < 2
    for view, direction in zip(result.fit.views, directions, strict=True):
        assert view.pose_deg["turn"] == pytest.approx(TURNS_DEG[direction], abs=6)


def test_a_side_view_may_be_cut_by_the_frame(woman):
    side = woman.view("right", distance_m=1.5, camera_height_m=1.15)
    assert side.mask[-1].any()
    assert worst_error_cm(woman, fitted(woman, [woman.view("front"), side])) < 2


def test_holes_blobs_and_hair_do_not_move_the_answer(woman):
    clean = woman.pair()
    spoiled = []
    for view in clean:
        image = view.mask.astype(np.uint8)
        rows, columns = np.nonzero(image)
        crown = int(columns[rows.argmin()]), int(rows.min())
        cv2.circle(image, (60, 100), 25, 1, -1)
        cv2.circle(image, (crown[0], crown[1] + 230), 14, 0, -1)
        cv2.circle(image, (crown[0] - 10, crown[1] - 5), 22, 1, -1)
        spoiled.append(View(view.kind, image > 0))
    before, after = fitted(woman, clean), fitted(woman, spoiled)
    assert [after.values[name].value for name in GIRTHS] == pytest.approx(
        [before.values[name].value for name in GIRTHS], abs=0.6
    )


def test_three_centimetres_of_waist_at_one_weight_are_seen():
    before, after = (KnownBody.drawn(WOMAN, seed=2, waist_iliac_cm=waist) for waist in (92, 89))
    truth = before.true("waist_iliac_cm") - after.true("waist_iliac_cm")
    first, second = (fitted(body, body.pair()).values["waist_iliac_cm"].value for body in (before, after))
    assert (first - second) / truth > 2.5 / 3


def test_intervals_widen_with_fewer_views_and_looser_clothes(woman):
    pair = fitted(woman, woman.pair())
    assert width(fitted(woman, woman.pair()[:1])) > 1.15 * width(pair)
    assert width(fitted(woman, woman.clothed(0.025).pair())) > 1.15 * width(pair)
    assert width(fitted(woman, [woman.view(direction) for direction in TURNS_DEG])) < width(pair)


def test_repeated_shots_are_not_counted_as_independent(woman):
    shifted = [replace(view, mask=np.roll(view.mask, by, axis=1)) for by in range(3) for view in woman.pair()]
    once, thrice = fitted(woman, woman.pair()), fitted(woman, shifted)
    assert 0.6 * np.trace(once.fit.covariance) < np.trace(thrice.fit.covariance) < np.trace(once.fit.covariance)


def test_typed_tape_is_evidence(woman):
    front = woman.pair()[:1]
    taped = replace(woman, patient=replace(WOMAN, tape_cm={"waist_iliac_cm": woman.true("waist_iliac_cm")}))
    result = fitted(taped, front)
    assert result.values["waist_iliac_cm"].value == pytest.approx(woman.true("waist_iliac_cm"), abs=0.4)
    assert width(result, "waist_navel_cm") < width(fitted(woman, front), "waist_navel_cm")


def test_typed_tape_counts_once(woman):
    plain = fitted(woman, woman.pair()).values["hip_cm"]
    taped = fitted(replace(woman, patient=replace(WOMAN, tape_cm={"hip_cm": plain.value})), woman.pair())
    tape_half = Z_90 * TAPE_SD_SHARE * plain.value
    assert width(taped, "hip_cm") / 2 == pytest.approx(
        ((plain.high - plain.value) ** -2 + tape_half**-2) ** -0.5, rel=0.02
    )


def test_a_warm_refit_agrees_with_a_cold_one_and_marks_the_edit(woman):
    front, side = woman.pair()
    first = fitted(woman, [front, side])
    row = int(first.fit.views[1].keypoints.points_px[11, 1]) - 45
    image = side.mask.astype(np.uint8)
    cv2.circle(image, (int(np.flatnonzero(image[row]).max()), row), 10, 1, -1)
    edited = [front, View("side", image > 0)]
    warm, cold = fitted(woman, edited, previous=first), fitted(woman, edited)
    assert len(warm.fit.energies) < len(cold.fit.energies)
    assert warm.values["waist_iliac_cm"].value == pytest.approx(cold.values["waist_iliac_cm"].value, abs=0.3)
    residuals = vertex_residuals_mm(warm.fit, warm.body)
    x, y, z = warm.body.vertices_m[np.nanargmax(residuals)]
    assert 0.85 < y < 1.1
    assert z > abs(x)


@pytest.mark.parametrize("direction", TURNS_DEG)
def test_keypoints_and_direction_come_from_the_outline(woman, direction):
    pose = ARMS_DOWN if direction in ("left", "right") else ARMS_OUT
    rendering = render_mask(woman.model.anatomy, woman.points, pose, CameraSetup(TURNS_DEG[direction]))
    view = woman.view(direction)
    found = find_keypoints(rendering.mask, view.kind)
    body_px = np.ptp(rendering.points_px[:, 1])
    assert np.linalg.norm(found.points_px - rendering.keypoints_px, axis=1).mean() < 0.02 * body_px
    assert (KeypointEstimate(Outline.of(view.mask)).side_probability > 0.5) == (view.kind == "side")


def test_a_ragged_side_view_is_trusted_less_than_a_clean_one(woman):
    front, side = woman.pair()
    image, rng = side.mask.astype(np.uint8), np.random.default_rng(0)
    rows = np.flatnonzero(image.any(axis=1))
    for row in rows[len(rows) // 4 : -len(rows) // 4 : 18]:
        for column in np.flatnonzero(side.mask[row])[[0, -1]]:
            cv2.circle(image, (int(column), int(row)), int(rng.integers(4, 10)), 0, -1)

    fit = fitted(woman, [front, side]).fit

    def share_of_full_trust(mask):
        targets = [ViewTarget(view, WOMAN.height_cm) for view in (front, View("side", mask))]
        fit_of_mask = fit_body(woman.model, WOMAN, targets, start=fit)
        unknowns = np.concatenate([fit_of_mask.shape, *(view.parameters for view in fit_of_mask.views)])
        trusting = replace(DEFAULT_SETTINGS, least_trust=DEFAULT_SETTINGS.most_trust)
        adapted, full = (
            Objective(woman.model, WOMAN, targets, each).linearise(unknowns, each.stages[-1]).outlines[1].jacobian[:, 0]
            for each in (DEFAULT_SETTINGS, trusting)
        )
        return (adapted @ adapted) / (full @ full)

    assert share_of_full_trust(side.mask) > 0.9
    assert share_of_full_trust(image > 0) < 0.5
