"""Where Numba keeps compiled kernels in the bundle, which carries this file as `bodyscan_kernels`.

Numba reads only a cache that it can also write. So the kernels that were compiled with the bundle are copied, once,
to the user's cache folder, and the bundle itself may be read-only.
"""

import atexit
import hashlib
import os
import shutil
import tempfile
from functools import cache
from pathlib import Path

import platformdirs
from numba.core.caching import InTreeCacheLocator

SHIPPED = Path(__file__).with_name("bodyscan_kernels.cache")


class Locator(InTreeCacheLocator):
    def __init__(self, function: object, source_file: str) -> None:
        super().__init__(function, source_file)
        self._package = Path(source_file).parent.name

    def get_cache_path(self) -> str:
        return str(working_copy() / self._package)


@cache
def working_copy() -> Path:
    if not SHIPPED.exists():
        # The bundle is being built.
        return SHIPPED
    kernels = {file.relative_to(SHIPPED): file.read_bytes() for file in sorted(SHIPPED.glob("*/*"))}
    edition = hashlib.sha256(b"".join(kernels.values())).hexdigest()[:16]
    folder = platformdirs.user_cache_path("BodyScan", appauthor=False) / f"kernels-{edition}"
    try:
        _fill(folder, kernels)
    except OSError:
        folder = Path(tempfile.mkdtemp(prefix="bodyscan-kernels-"))
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
        _fill(folder, kernels)
    return folder


def _fill(folder: Path, kernels: dict[Path, bytes]) -> None:
    """Each file arrives whole, since a batch's workers all start at once."""
    folder.mkdir(parents=True, exist_ok=True)
    tempfile.TemporaryFile(dir=folder).close()
    for name, content in kernels.items():
        if not (folder / name).exists():
            scratch = folder / name.with_suffix(f".{os.getpid()}")
            scratch.parent.mkdir(exist_ok=True)
            scratch.write_bytes(content)
            scratch.replace(folder / name)
