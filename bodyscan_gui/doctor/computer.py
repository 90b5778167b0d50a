"""The data folder, worker processes and the screen."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from bodyscan_gui.doctor.findings import CheckStatus, Finding
from bodyscan_gui.support.screen import has_screen, qt_environment

_LEAST_FREE_BYTES = 1e9
_WINDOW_TIMEOUT_S = 300


def check_data_folder(data_dir: Path | None) -> Finding:
    """Nothing is made or changed there, and no patient is read."""
    from bodyscan_gui.records.address import server_of
    from bodyscan_gui.records.embedded import File
    from bodyscan_gui.records.folder import default_folder, is_protected, require_local
    from bodyscan_gui.records.guard import GuardedDatabase
    from bodyscan_gui.records.place import FILE_NAME

    folder = (data_dir or default_folder()).expanduser().absolute()
    try:
        require_local(folder)
        nearest = next(place for place in (folder, *folder.parents) if place.exists())
        tempfile.TemporaryFile(dir=nearest).close()
    except OSError as error:
        return Finding(CheckStatus.FAILED, f"{folder} cannot hold the records: {error.strerror}.")
    if address := server_of(folder):
        return Finding(CheckStatus.OK, f"The records are on the server {address}.")
    database = GuardedDatabase(folder / FILE_NAME)
    database.require_usable()
    if database.path.exists() and not is_protected(folder) and not File(database.path).is_whole():
        return Finding(CheckStatus.FAILED, f"The records in {folder} are damaged: restore a backup.")
    free = shutil.disk_usage(nearest).free
    status = CheckStatus.OK if free >= _LEAST_FREE_BYTES else CheckStatus.LIMITED
    return Finding(status, f"{folder} is local and writable, with {free / 1e9:.1f} GB free.")


def check_workers() -> Finding:
    from bodyscan_gui.research.workers import map_in_order

    if list(map_in_order(abs, (-1, -2), jobs=2, crashed=lambda _: 0)) != [1, 2]:
        return Finding(CheckStatus.FAILED, "Worker processes die as they start. Batches need --jobs 1.")
    return Finding(CheckStatus.OK, "A batch can use several processes.")


def check_window() -> Finding:
    """In a process of its own, since Qt aborts its process when a library is missing."""
    platform = {} if has_screen() else {"QT_QPA_PLATFORM": "offscreen"}
    trial = subprocess.run(
        [sys.executable, "-P", "-m", "bodyscan_gui.ui.trial"],
        env=qt_environment() | platform,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        timeout=_WINDOW_TIMEOUT_S,
        check=False,
    )
    if trial.returncode != 0:
        said = " ".join(trial.stderr.strip().splitlines()[-1:])
        return Finding(CheckStatus.FAILED, f"The window ended with code {trial.returncode}. {said}".strip())
    if platform:
        return Finding(CheckStatus.LIMITED, "Qt loads, but there is no screen: only the commands can be used here.")
    return Finding(CheckStatus.OK, "It opens, and draws the 3D view.")
