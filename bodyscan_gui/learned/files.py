"""The file format of calibrations and trained models: an .npz with JSON in `about`, and arrays named `SEX.FIELD`."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from bodyscan_gui.core.patient import Sex
from bodyscan_gui.support.arrays import npz_bytes, read_npz
from bodyscan_gui.support.files import require_known_format

CALIBRATION, TRAINED_MODEL = "BodyScan calibration", "BodyScan trained model"
_VERSIONS = {CALIBRATION: 3, TRAINED_MODEL: 2}

BySex = Mapping[Sex, Mapping[str, Any]]


def pack_learned(kind: str, about: Mapping[str, Any], by_sex: BySex, **shared: Any) -> bytes:
    arrays = {f"{sex}.{field}": value for sex, own in by_sex.items() for field, value in own.items()}
    return npz_bytes(about=json.dumps({"format": kind, "format_version": _VERSIONS[kind], **about}), **arrays, **shared)


def unpack_learned(kind: str, data: bytes, file: Path) -> tuple[dict[str, Any], BySex]:
    """Return `about` joined with the arrays of neither sex, and each sex's arrays. Call it inside `files.reading`."""
    stored = read_npz(data)
    # A calibration of format 2 has no `about`: the same facts are arrays of their own.
    about = stored | (json.loads(str(stored["about"])) if "about" in stored else {"format": CALIBRATION})
    if about["format"] != kind:
        raise ValueError("The file is of another kind.")
    require_known_format(file, int(about["format_version"]), _VERSIONS[kind])
    return about, {
        sex: {key.removeprefix(f"{sex}."): value for key, value in stored.items() if key.startswith(f"{sex}.")}
        for sex in Sex
        if f"{sex}.names" in stored
    }
