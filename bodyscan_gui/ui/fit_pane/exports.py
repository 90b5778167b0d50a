"""Saving the body or the values for other programs."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QMenu, QWidget

from bodyscan_gui.support.progress import Progress
from bodyscan_gui.ui.state.jobs import Lane
from bodyscan_gui.ui.state.workstation import Workstation
from bodyscan_gui.ui.widgets.files import ask_where_to_save, visit_file_name

_VALUES = ".json"
_FORMATS = {
    ".ply": "Body as PLY",
    ".obj": "Body as OBJ",
    ".stl": "Body as STL",
    ".glb": "Body as binary glTF",
    ".gltf": "Body as glTF",
    _VALUES: "Values as JSON",
}


class ExportMenu(QMenu):
    exported = Signal(str)
    """A sentence for the user."""

    def __init__(self, parent: QWidget, work: Workstation) -> None:
        super().__init__(parent)
        self._owner, self._work = parent, work
        for suffix, title in _FORMATS.items():
            self.addAction(f"{title}…", partial(self._export, suffix))
        self.aboutToShow.connect(self._offer_what_there_is)

    def _offer_what_there_is(self) -> None:
        result = self._work.fitting.final
        for suffix, action in zip(_FORMATS, self.actions(), strict=True):
            action.setEnabled(result is not None and (result.body is not None or suffix == _VALUES))

    def _export(self, suffix: str) -> None:
        result, filing = self._work.fitting.final, self._work.filing
        name = visit_file_name(filing.identity, filing.day, suffix)
        if result is None or not (path := ask_where_to_save(self._owner, "Export", name, _FORMATS[suffix])):
            return

        def write(progress: Progress) -> str:
            from bodyscan_gui.report.exports import write_json, write_mesh

            if suffix != _VALUES and result.body:
                write_mesh(result.body, path)
            else:
                write_json(result, path)
            return f"Saved as {path.name}."

        filing.note("Exported an unsigned visit's values" if suffix == _VALUES else "Exported an unsigned visit's body")
        self._work.jobs.submit(Lane.REPORT, write, self.exported.emit, title="Exporting")
