"""Random people, poses and cameras, as clinics and homes produce them."""

import numpy as np

from bodyscan_gui.arrays import Floats
from bodyscan_gui.body.skeleton import HINGE_NAMES, LIMITS_RAD, pose_from_degrees
from bodyscan_gui.fitting.studio import Shot
from bodyscan_gui.patient import Patient, Sex

_JITTER_DEG = pose_from_degrees(
    **dict.fromkeys(["waist_bend", "thorax_bend", "shrug", "shoulder_back", "arm_out", "leg_twist"], 4),
    **dict.fromkeys(["waist_lean", "thorax_lean", "leg_forward", "leg_out", "knee_bend", "knee_out"], 1.7),
    **dict.fromkeys(["neck_bend", "head_nod", "head_turn", "hand_forward", "foot_out", "arm_twist"], 8),
    **dict.fromkeys(["thorax_twist", "neck_lean", "arm_forward", "elbow_bend", "toes_down"], 4),
    **dict.fromkeys(["hand_twist", "hand_out"], 12),
)


def random_patient(rng: np.random.Generator) -> Patient:
    sex = Sex.FEMALE if rng.random() < 0.5 else Sex.MALE
    height_cm = rng.normal(162 if sex is Sex.FEMALE else 175, 7.5)
    bmi = np.clip(rng.lognormal(np.log(26), 0.22) if rng.random() < 0.85 else rng.uniform(35, 60), 16, 60)
    return Patient(sex, height_cm, bmi * (height_cm / 100) ** 2, rng.uniform(18, 85))


def random_pose(rng: np.random.Generator, from_side: bool) -> Floats:
    arms = {
        "out": {"arm_out": rng.uniform(-10, 30), "elbow_bend": rng.uniform(0, 25), "arm_twist": rng.uniform(-20, 40)},
        "wide": {"arm_out": rng.uniform(25, 68), "elbow_bend": rng.uniform(0, 15)},
        "down": {"arm_out": rng.uniform(-22, -10), "elbow_bend": rng.uniform(0, 30)},
        "on_hips": {
            "arm_out": rng.uniform(10, 25),
            "arm_forward": rng.uniform(-25, -5),
            "arm_twist": rng.uniform(60, 90),
            "elbow_bend": rng.uniform(75, 105),
        },
        "forward": {"arm_out": rng.uniform(-22, -5), "arm_forward": rng.uniform(15, 90)},
    }
    chances = [0.3, 0.03, 0.55, 0.06, 0.06] if from_side else [0.55, 0.12, 0.21, 0.12, 0]
    angles = {
        "arm_forward": rng.normal(2, 7),
        "hand_twist": rng.normal(0, 35),
        "leg_out": rng.uniform(-2.5, 1) if rng.random() < 0.25 else rng.uniform(1, 13),
        "leg_forward": rng.normal(0, 3),
        "leg_twist": rng.normal(6, 7),
        "knee_bend": rng.normal(0, 3),
    } | arms[rng.choice(list(arms), p=chances)]
    angles["shrug"] = angles["arm_out"] / 6
    angles["toes_down"] = angles["leg_forward"] - angles["knee_bend"]
    return (pose_from_degrees(**angles) + _JITTER_DEG * rng.normal(size=len(HINGE_NAMES))).clip(*LIMITS_RAD.T)


def random_shot(rng: np.random.Generator, turn_deg: float, frame_px: tuple[int, int]) -> Shot:
    """Held at any height, the floor included, and aimed roughly at the middle of the patient."""
    distance_m = rng.uniform(1.4, 2.3) if rng.random() < 0.7 else rng.uniform(2.3, 6)
    height_m = rng.uniform(0.7, 1.6) if rng.random() < 0.8 else rng.uniform(0.05, 0.7)
    aim_m = rng.normal(0.88, 0.12)
    return Shot(
        turn_deg + rng.normal(0, 4 if turn_deg % 180 == 0 else 9),
        frame_px,
        focal_px=frame_px[1] * distance_m / rng.uniform(1.8, 2.9),
        distance_m=distance_m,
        camera_height_m=height_m,
        aside_m=rng.normal(0, 0.12),
        tilt_deg=np.degrees(np.arctan2(height_m - aim_m, distance_m)),
        roll_deg=rng.normal(0, 2),
    )
