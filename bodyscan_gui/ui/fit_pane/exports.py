"""Saving the body or the values for other programs."""

from PySide6.QtWidgets import QMenu, QWidget

from bodyscan_gui.progress import Progress
from bodyscan_gui.ui.state.jobs import Lane
from bodyscan_gui.ui.state.workstation import Workstation
from bodyscan_gui.ui.widgets.files import ask_where_to_save

_FORMATS = {
    "body.ply": "Body as PLY",
    "body.obj": "Body as OBJ",
    "body.stl": "Body as STL",
    "body.glb": "Body as binary glTF",
    "body.gltf": "Body as glTF",
    "result.json": "Values as JSON",
}


def export_menu(parent: QWidget, work: Workstation) -> QMenu:
    menu = QMenu(parent)
    actions = {name: menu.addAction(f"{title}…") for name, title in _FORMATS.items()}
    for name, action in actions.items():
        action.triggered.connect(lambda _=False, name=name: _export(parent, work, name))

    def offer_what_there_is() -> None:
        result = work.fitting.final
        for name, action in actions.items():
            action.setEnabled(result is not None and (result.body is not None or not name.startswith("body")))

    menu.aboutToShow.connect(offer_what_there_is)
    return menu


def _export(parent: QWidget, work: Workstation, name: str) -> None:
    result = work.fitting.final
    if result is None or not (path := ask_where_to_save(parent, "Export", name, _FORMATS[name])):
        return

    def write(progress: Progress) -> None:
        from bodyscan_gui.report.exports import write_json, write_mesh

        if name.startswith("body") and result.body:
            write_mesh(result.body, path)
        else:
            write_json(result, path)

    work.jobs.submit(Lane.REPORT, write, title="Exporting")
