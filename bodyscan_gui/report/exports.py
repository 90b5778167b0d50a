"""A result for other programs: its values as JSON and its body as a mesh."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

from bodyscan_gui.composition.findings import findings
from bodyscan_gui.composition.reference import percentiles
from bodyscan_gui.core.bodies import Body
from bodyscan_gui.core.quantities import describe
from bodyscan_gui.core.results import Result
from bodyscan_gui.errors import InputError
from bodyscan_gui.support.files import FilePath, replacing, write_bytes

MESH_SUFFIXES = (".ply", ".obj", ".stl", ".glb", ".gltf")


def result_as_dict(result: Result) -> dict[str, Any]:
    """What `write_json` writes; docs/exports.md lists the keys."""
    patient, fit, chosen = result.patient, result.fit, result.provenance.body_model
    shape = result.shape.tolist() if result.shape is not None and result.body else None
    return {
        "status": result.status.value,
        "messages": [message.as_dict() for message in result.messages],
        "model_version": result.model_version,
        "predictor_version": result.provenance.predictor_label,
        "trained_model": result.trained_model or None,
        "calibration": result.provenance.calibration_name or None,
        "patient": {
            "name": patient.name,
            "id": patient.patient_id,
            "sex": patient.sex.value,
            "age_y": patient.age_y,
            "height_cm": patient.height_cm,
            "weight_kg": patient.weight_kg,
            "tape_cm": dict(patient.tape_cm),
            "readings": dict(patient.readings),
            "conditions": sorted(patient.conditions),
            "ancestry": patient.ancestry,
            "clothing": patient.clothing and patient.clothing.value,
        },
        "values": {name: {**asdict(value), "unit": describe(name).unit} for name, value in result.values.items()},
        "percentiles": {
            name: {"value": each.value, "low": each.low, "high": each.high}
            for name, each in percentiles(patient, result.values).items()
        },
        "findings": findings(patient, result.values),
        "views": [{"kind": view.view.kind.value, "iou": view.iou} for view in fit.views] if fit else [],
        "shape": shape,
        **({"betas": shape} if shape and chosen and chosen.name != "space" else {}),
    }


def write_json(result: Result, path: FilePath) -> None:
    """Write a result's values, messages and versions as JSON.

    Args:
        result: The result of an analysis.
        path: The file to write. Any that is there is replaced.

    Raises:
        InputError: If the file cannot be written.
    """
    text = json.dumps(result_as_dict(result), indent=2, allow_nan=False, default=float)
    with replacing(path) as scratch:
        scratch.write_text(text + "\n", encoding="ascii")


def write_mesh(body: Body, path: FilePath) -> None:
    """Write a mesh in metres, with y up.

    Args:
        body: A result's `body`, or a shape space's mesh.
        path: Its suffix names the format: .ply, .obj, .stl, .glb or .gltf.

    Raises:
        InputError: If the suffix is none of those, or the file cannot be written.
    """
    import trimesh

    suffix = Path(path).suffix.lower()
    if suffix not in MESH_SUFFIXES:
        raise InputError(f"A mesh file's name must end in one of {', '.join(MESH_SUFFIXES)}: {Path(path).name}.")
    mesh = trimesh.Trimesh(body.vertices_m, body.faces, process=False)
    if suffix == ".gltf":
        data = mesh.export(file_type="gltf", embed_buffers=True)["model.gltf"]
    else:
        data = mesh.export(file_type=suffix[1:])
    write_bytes(path, data.encode() if isinstance(data, str) else data)
