"""Debugging symbols, which are a tenth of a Linux bundle."""

import mmap
import re
import subprocess
from pathlib import Path


def strip_libraries(folder: Path) -> None:
    for library in [file for file in folder.rglob("*.so*") if file.is_file() and not file.is_symlink()]:
        stripped = library.with_name("stripped")
        done = subprocess.run(["strip", "--strip-unneeded", "-o", stripped, library], capture_output=True)
        if done.returncode == 0 and _is_aligned(stripped):
            stripped.replace(library)
        stripped.unlink(missing_ok=True)


def _is_aligned(library: Path) -> bool:
    """In a library that patchelf has changed, strip can move a segment off its page, and it then does not load."""
    headers = subprocess.check_output(["readelf", "--segments", "--wide", library], text=True)
    segments = re.findall(r"LOAD +(0x\w+) +(0x\w+)", headers)
    return all((int(offset, 16) - int(address, 16)) % mmap.PAGESIZE == 0 for offset, address in segments)
