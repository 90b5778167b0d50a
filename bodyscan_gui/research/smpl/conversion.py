"""SMPL's shape space on our mesh.

In any one pose SMPL's vertices are linear in its betas. So its mean is stood in the reference pose, our template is
registered to it once, and each of our vertices then moves as the place under it does. The scores are the betas.
"""

import hashlib
from pathlib import Path

import numpy as np
import trimesh
from scipy.spatial.transform import Rotation

from bodyscan_gui.body.chosen import ChosenModel
from bodyscan_gui.body.model import BodyModel, load_body_model
from bodyscan_gui.errors import InputError
from bodyscan_gui.intake.units import parse_sex
from bodyscan_gui.registration.registration import register
from bodyscan_gui.registration.scan import Scan
from bodyscan_gui.registration.skin import ScanSurface
from bodyscan_gui.registration.template import open_template
from bodyscan_gui.research.smpl.files import SmplFile, read_smpl
from bodyscan_gui.support.arrays import Floats
from bodyscan_gui.support.files import FilePath, require_free
from bodyscan_gui.support.progress import Progress, silent

DEFAULT_BETAS, MOST_BETAS = 10, 72
_LEFT_JOINTS = {"hip": 1, "knee": 4, "ankle": 7, "collar": 13, "shoulder": 16, "elbow": 18, "wrist": 20}
SMPL_JOINTS = {"pelvis": 0, "waist": 3, "thorax": 9, "neck": 12, "head": 15} | {
    f"{side}_{name}": left + (side == "right") for name, left in _LEFT_JOINTS.items() for side in ("left", "right")
}
"""The place of each of our joints among SMPL's, which SMPL-X shares."""
_BONES = (("shoulder", "elbow"), ("elbow", "wrist"), ("hip", "ankle"))


def convert_smpl(
    source: FilePath,
    sex: str,
    out: FilePath,
    *,
    betas: int = DEFAULT_BETAS,
    overwrite: bool = False,
    progress: Progress = silent,
) -> ChosenModel:
    """Turn an SMPL or SMPL-X file into a body model, which the same licence then binds.

    Args:
        source: Your licensed model file.
        sex: The patients whom it is to serve.
        out: The body model's file.
        betas: How many shape components to keep.
        overwrite: Whether existing files may be replaced.
        progress: Called with the share done and the step's name. It may raise `Cancelled`.

    Returns:
        The body model.

    Raises:
        InputError: If the output exists or cannot be written, or the source cannot be read or has too few components.
    """
    require_free(Path(out), overwrite, [source])
    smpl, template = read_smpl(source), open_template(own_sex := parse_sex(sex))
    if not 1 <= betas <= (most := min(MOST_BETAS, smpl.shape_directions.shape[2])):
        raise InputError(f"With this model, the number of betas must be between 1 and {most}, not {betas}.")
    bodies = smpl.vertices(np.eye(1 + betas, betas, -1), _reference_pose(smpl, load_body_model(own_sex))).astype(float)
    found = register(Scan.tidied(bodies[0], smpl.faces), template, unit="m", progress=progress)
    places = found.placement.undo(found.vertices_m)
    under = ScanSurface(bodies[0], smpl.faces).nearest(places, 8)
    corners = smpl.faces[under.faces]
    shares = trimesh.triangles.points_to_barycentric(1000 * bodies[0][corners], 1000 * under.places)
    directions = np.einsum("vc,bvca->vab", shares, (bodies[1:] - bodies[0])[:, corners])
    mean = places - (places - template.vertices).mean(axis=0) * [1, 0, 1]
    digest = hashlib.sha256(smpl.shape_directions[..., :betas].tobytes()).hexdigest()[:8]
    chosen = ChosenModel(smpl.kind, own_sex, mean.astype(np.float32), directions.astype(np.float32), digest)
    chosen.save(out)
    return chosen


def _reference_pose(smpl: SmplFile, ours: BodyModel) -> Floats:
    """(joints, 3): the limbs turned to point as ours do, with the feet kept flat."""
    joints, pose = smpl.joint_regressor @ smpl.template, np.zeros((len(smpl.parents), 3))
    for side in ("left", "right"):
        turns = {}
        for bone in _BONES:
            names = [f"{side}_{end}" for end in bone]
            theirs = np.diff(joints[[SMPL_JOINTS[name] for name in names]], axis=0)
            wanted = np.diff(ours.template[[ours.anatomy.landmark(name) for name in names]], axis=0)
            if bone[0] == "hip":  # Only sideways: how far the legs slope forward is the model's own posture.
                theirs[:, 2] = wanted[:, 2] = 0
            turns[bone[0]] = Rotation.align_vectors(wanted, theirs)[0]
        turns |= {"elbow": turns["shoulder"].inv() * turns["elbow"], "ankle": turns["hip"].inv()}
        for name, turn in turns.items():
            pose[SMPL_JOINTS[f"{side}_{name}"]] = turn.as_rotvec()
    return pose
