"""Hashes of files, settings and code, which are the keys of a batch's cache."""

import hashlib
import json
from functools import cache
from pathlib import Path

import bodyscan_gui
from bodyscan_gui.body.model import model_version
from bodyscan_gui.errors import InputError

_MASK_CODE = ("intake/**/*.py", "segmentation/**/*.py")
_FIT_PACKAGES = (
    *("core", "body", "composition", "fitting", "quality", "registration", "learned", "pipeline"),
    *("research/cohort", "research/picture_bmi", "research/scans"),
)


def digest_of(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()[:32]


def content_digest(path: Path) -> str:
    """Of a file's bytes. Of a folder, or the one that a DICOMDIR indexes, only its files' names, sizes and times."""
    folder = path.parent if path.name.upper() == "DICOMDIR" and path.exists() else path
    try:
        if folder.is_dir():
            files = {file: file.stat() for file in sorted(folder.rglob("*")) if file.is_file()}
            return digest_of([(f.relative_to(folder), stat.st_size, stat.st_mtime_ns) for f, stat in files.items()])
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[:32]
    except OSError as error:
        raise InputError(f"{path} cannot be opened: {error.strerror}.") from error


@cache
def masking_digest() -> str:
    return _source_digest(*_MASK_CODE)


@cache
def engine_digest() -> str:
    """Changes with the models and with the code, since an edit to either may change the numbers."""
    code = _source_digest("report/result_rows.py", *(f"{package}/**/*.py" for package in _FIT_PACKAGES))
    return digest_of(model_version(), masking_digest(), code)


def _source_digest(*patterns: str) -> str:
    package = Path(bodyscan_gui.__file__).parent
    return digest_of(sorted(file.read_text("utf-8") for pattern in patterns for file in package.glob(pattern)))
