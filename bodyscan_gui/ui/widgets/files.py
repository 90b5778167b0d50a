"""The system's file dialogs."""

import datetime
import re
from collections.abc import Iterable
from pathlib import Path

from PySide6.QtCore import QStandardPaths
from PySide6.QtWidgets import QFileDialog, QWidget

from bodyscan_gui.records.identity import Identity

_last_folders: dict[str, str] = {}
"""Not among the settings, which outlast the run: a folder may be named after a patient."""


def pattern(label: str, suffixes: Iterable[str]) -> str:
    return f"{label} ({' '.join(f'*{suffix}' for suffix in suffixes)});;All files (*)"


TABLES = pattern("Tables", (".csv", ".tsv", ".txt", ".xlsx", ".xlsm", ".xls", ".ods"))
MODELS = pattern("Models", (".npz",))


def visit_file_name(who: Identity, day: datetime.date, suffix: str) -> str:
    """So that two patients' files of one day do not replace each other."""
    words = " ".join(re.findall(r"[\w-]+", who.patient_id or who.name))[:60]
    return " ".join(filter(None, ("BodyScan", words, day.isoformat()))) + suffix


def ask_files(parent: QWidget, title: str, kinds: str) -> list[Path]:
    return _ask(QFileDialog(parent, title, _last_opened(), kinds), QFileDialog.FileMode.ExistingFiles)


def ask_file(parent: QWidget, title: str, kinds: str, folder: Path | None = None) -> Path | None:
    dialog = QFileDialog(parent, title, str(folder or _last_opened()), kinds)
    return next(iter(_ask(dialog, QFileDialog.FileMode.ExistingFile)), None)


def ask_folder(parent: QWidget, title: str) -> Path | None:
    dialog = QFileDialog(parent, title, _last_opened())
    dialog.setOption(QFileDialog.Option.ShowDirsOnly)
    return next(iter(_ask(dialog, QFileDialog.FileMode.Directory)), None)


def ask_where_to_save(parent: QWidget, title: str, name: str | Path, kind: str) -> Path | None:
    """A bare `name` is offered in the folder last saved to. Its suffix is added where none is typed."""
    documents = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.DocumentsLocation)
    folder = _last_folders.get("save", documents)
    suffix = Path(name).suffix
    dialog = QFileDialog(parent, title, str(Path(folder) / name), f"{kind} (*{suffix})")
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(suffix)
    return next(iter(_ask(dialog, QFileDialog.FileMode.AnyFile, "save")), None)


def _last_opened() -> str:
    """At first the home folder, since the working folder is often the program's own."""
    return _last_folders.get("open", str(Path.home()))


def _ask(dialog: QFileDialog, mode: QFileDialog.FileMode, purpose: str = "open") -> list[Path]:
    dialog.setFileMode(mode)
    paths = [Path(name) for name in dialog.selectedFiles()] if dialog.exec() else []
    if paths:
        _last_folders[purpose] = str(paths[0].parent)
    # As it is deleted, a dialog writes its folder and history to Qt's own settings file.
    dialog.setDirectory(str(Path.home()))
    dialog.setHistory([])
    dialog.deleteLater()
    return paths
