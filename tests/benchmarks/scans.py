"""Usage: python tests/benchmarks/scans.py DATA OUT [heads] [real] [bodies]

DATA holds heads/ (ICT-FaceKit and Lee Perry-Smith) and scans/ (GarmentCode's mean bodies). Distances are MeshLab's.
"""

import sys
import time
from pathlib import Path

import numpy as np
import pymeshlab
import trimesh

from bodyscan_gui.body.model import load_body_model
from bodyscan_gui.registration.registration import register
from bodyscan_gui.registration.scan import read_scan
from bodyscan_gui.registration.skin import ScanSurface
from bodyscan_gui.registration.template import open_template
from bodyscan_gui.research.scans.cohort import superimpose
from bodyscan_gui.research.scans.examples import as_scanned, example_mesh
from bodyscan_gui.research.scans.space import MESHES, register_scans
from bodyscan_gui.simulation.space import ShapeSpace

data, out = Path(sys.argv[1]), Path(sys.argv[2])
HEADS, SKIN_VERTICES, LEADING = 100, 11248, 10
ict = np.load(data / "heads" / "ict_identity.npz")
FACES = ict["triangles"][(ict["triangles"] < SKIN_VERTICES).all(axis=1)]
MEAN, MODES = ict["mean"][:SKIN_VERTICES] / 100.0, ict["modes"][:, :SKIN_VERTICES].astype(float) / 100


def one_way_mm(source, target):
    meshes = pymeshlab.MeshSet()
    for vertices, faces in (source, target):
        meshes.add_mesh(pymeshlab.Mesh(1000.0 * vertices.astype(float), faces))
    return meshes.get_hausdorff_distance(
        samplenum=8000, samplevert=False, sampleface=True, sampledmesh=0, targetmesh=1
    )["mean"]


def remeshing(edge_mm):
    """New triangles for the mean head, and how to carry their corners to any other."""
    meshes = pymeshlab.MeshSet()
    meshes.add_mesh(pymeshlab.Mesh(1000 * MEAN.astype(float), FACES))
    meshes.meshing_isotropic_explicit_remeshing(iterations=3, targetlen=pymeshlab.PureValue(edge_mm), featuredeg=90)
    vertices, faces = meshes.current_mesh().vertex_matrix() / 1000, meshes.current_mesh().face_matrix()
    found = ScanSurface(MEAN, FACES).nearest(vertices, 8)
    corners = FACES[found.faces]
    return corners, trimesh.triangles.points_to_barycentric(1000 * MEAN[corners], 1000 * found.places), faces


def heads():
    rng = np.random.default_rng(3)
    start, *truths = MEAN + np.tensordot(rng.normal(size=(1 + HEADS, len(MODES))), MODES, 1)
    remeshings = [remeshing(edge_mm) for edge_mm in (2.0, 2.3, 2.6, 3.0)]
    (out / "heads").mkdir(parents=True, exist_ok=True)
    trimesh.Trimesh(start, FACES, process=False).export(out / "start.ply")
    for number, truth in enumerate(truths):
        corners, shares, faces = remeshings[number % len(remeshings)]
        scan = as_scanned(np.einsum("vc,vca->va", shares, truth[corners]), faces, rng)[0]
        suffix = (".ply", ".stl", ".obj")[number % 3]
        trimesh.Trimesh(scan.vertices, scan.faces, process=False).export(out / "heads" / f"{number:03}{suffix}")
    began = time.process_time()
    built = register_scans(out / "heads", out / "start.ply", out / "space", jobs=1, overwrite=True)
    print(f"{(time.process_time() - began) / HEADS:.2f} s a head, in all;", [r for r in built.rows if r["message"]])
    print("to the noisy scan:", np.percentile([row["distance_mm"] for row in built.rows], [50, 100]))

    template, truths = open_template(out / "start.ply"), np.array(truths)
    assert np.allclose(template.vertices, start, atol=1e-6)
    found = [trimesh.load_mesh(path, process=False).vertices for path in sorted((out / "space" / MESHES).iterdir())]
    errors = []
    for vertices, truth in zip(found, truths, strict=True):
        # The registered meshes have lost their place, so each is laid on its true surface again, rigidly.
        vertices = trimesh.registration.procrustes(vertices, truth, reflection=False, scale=False)[1]
        skin, some = (
            ScanSurface(truth, FACES),
            rng.choice(len(vertices), 1500, p=template.surface.areas / template.surface.areas.sum()),
        )
        for _ in range(5):
            near = skin.nearest(vertices[some])
            rows = np.hstack([np.cross(vertices[some], near.normals), near.normals])
            move = np.linalg.lstsq(rows, ((near.places - vertices[some]) * near.normals).sum(axis=1))[0]
            vertices = vertices + np.cross(move[:3], vertices) + move[3:]
        pair = (vertices, FACES), (truth, FACES)
        errors.append(
            [one_way_mm(*pair), one_way_mm(*pair[::-1]), 1000 * np.linalg.norm(vertices - truth, axis=1).mean()]
        )
    print("to the truth, from it, vertex to vertex: mean", np.mean(errors, axis=0), "worst", np.max(errors, axis=0))

    true_space = ShapeSpace.from_meshes("true", superimpose(truths, template), FACES)
    ours, theirs = (each.directions_m.reshape(-1, each.component_count) for each in (built.space, true_space))
    ours, theirs = (each / np.linalg.norm(each, axis=0) for each in (ours, theirs))
    print("cosine of each component", np.abs((ours[:, :LEADING] * theirs[:, :LEADING]).sum(axis=0)).round(3))
    print("of each within our first ten", np.linalg.norm(theirs[:, :LEADING].T @ ours[:, :LEADING], axis=1).round(3))
    print("variance", built.space.variance_shares[:5].round(3), "true", true_space.variance_shares[:5].round(3))


def real():
    out.mkdir(parents=True, exist_ok=True)
    trimesh.Trimesh(MEAN, FACES, process=False).export(out / "ict.ply")
    head = data / "heads" / "lee_perry_smith.ply"
    cases = [(head, "head", "none"), (head, out / "ict.ply", "none")]
    for path, source, unit in cases + [(data / "scans" / f"mean_{sex}.obj", sex, None) for sex in ("female", "male")]:
        began, scan, template = time.process_time(), read_scan(path), open_template(source)
        found = register(scan, template, unit=unit)
        seconds, fitted = time.process_time() - began, template.faces[template.is_fitted[template.faces].all(axis=1)]
        to_scan = one_way_mm((found.vertices_m, fitted), (found.placement(scan.vertices), scan.faces))
        print(f"{path.name}, {template.name}: {to_scan:.2f} mm to it, {found.distance_mm:.2f} from it, {seconds:.1f} s")
        if found.posed:
            points, names = (
                found.posed.to_reference_pose(found.vertices_m),
                ("stature", "chest", "waist_narrowest", "hip"),
            )
            print({name: round(template.model.measurer.read(points, f"{name}_cm").value, 1) for name in names})


def bodies():
    rng, errors = np.random.default_rng(2), []
    names = ("stature_cm", "chest_cm", "waist_iliac_cm", "hip_cm", "upper_arm_cm", "mid_thigh_cm", "volume_l")
    for sex in ("female", "male") * 15:
        model, (scores, vertices, faces) = load_body_model(sex), example_mesh(sex, rng)
        found = register(as_scanned(vertices, faces, rng, 0.001)[0], open_template(sex))
        pair = found.posed.to_reference_pose(found.vertices_m), model.points(scores)
        errors.append([np.subtract(*(model.measurer.read(points, name).value for points in pair)) for name in names])
    print(
        names,
        "mean",
        np.mean(errors, 0).round(2),
        "absolute",
        np.abs(errors).mean(0).round(2),
        np.abs(errors).max(0).round(2),
    )


for name in sys.argv[3:] or ("heads", "real", "bodies"):
    {"heads": heads, "real": real, "bodies": bodies}[name]()
