"""Loading on a second core what a command will need later. A failure is reported when the command gets there."""

import argparse
import importlib
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from bodyscan_gui.core.patient import Patient

_PHOTO_SUFFIXES = {".jpg", ".jpeg", ".heic", ".heif"}


def has_photos(options: argparse.Namespace) -> bool:
    """By the files' names alone: a wrong guess costs only time."""
    paths = (*options.front, *options.side, *options.back)
    return bool(options.video) or any(path.suffix.lower() in _PHOTO_SUFFIXES for path in paths)


@contextmanager
def loading_fit_and_report(patient: Patient) -> Iterator[None]:
    """For a block that leaves the interpreter idle, as the outline models do."""
    from bodyscan_gui.body.typical import typical_body

    with ThreadPoolExecutor(1) as pool:
        pool.submit(typical_body, patient)  # For the body model and the compiled kernels.
        pool.submit(importlib.import_module, "trimesh")
        yield
