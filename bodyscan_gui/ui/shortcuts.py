"""The one table of commands and their keys. Buttons, tooltips and Help all read it."""

from collections.abc import Callable
from dataclasses import dataclass

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QWidget

from bodyscan_gui.ui.look.icons import set_icon


@dataclass(frozen=True)
class Command:
    label: str
    keys: tuple[str, ...]
    glyph: str = ""

    @property
    def keys_text(self) -> str:
        return QKeySequence(self.keys[0]).toString(QKeySequence.SequenceFormat.NativeText)


GROUPS = {
    "Visit": {
        "new_visit": Command("New visit", ("Ctrl+N",), "account-plus-outline"),
        "today": Command("Today", ("Ctrl+T",), "calendar-today-outline"),
        "weigh_in": Command("Weigh-in", ("Ctrl+W",), "scale-bathroom"),
        "patients": Command("Patients", ("Ctrl+F",), "account-search-outline"),
        "add_photos": Command("Add photos", ("Ctrl+O",), "image-plus"),
        "add_dxa": Command("Add a DXA image", ("Ctrl+D",), "radiology-box-outline"),
        "next_step": Command("Next step", ("Ctrl+Return", "Ctrl+Enter")),
        "step_1": Command("Import", ("Ctrl+1",), "numeric-1-circle"),
        "step_2": Command("Correct", ("Ctrl+2",), "numeric-2-circle"),
        "step_3": Command("Fit", ("Ctrl+3",), "numeric-3-circle"),
        "step_4": Command("Report", ("Ctrl+4",), "numeric-4-circle"),
        "save": Command("Save the report", ("Ctrl+S",), "content-save-outline"),
        "print": Command("Print the report", ("Ctrl+P",), "printer-outline"),
        "sign": Command("Sign the visit", ("Ctrl+Shift+S",), "draw-pen"),
        "cohort": Command("Cohort", ("Ctrl+K",), "account-group-outline"),
        "calibration": Command("Calibration", ("Ctrl+L",), "tune-variant"),
        "settings": Command("Settings", ("Ctrl+,",), "cog-outline"),
        "lock": Command("Lock the screen", ("Ctrl+Shift+L",), "lock-outline"),
        "help": Command("Help", ("F1",), "help-circle-outline"),
    },
    "Correcting a mask": {
        "select": Command("Click to select", ("S",), "auto-fix"),
        "brush": Command("Brush", ("B",), "brush"),
        "eraser": Command("Eraser", ("E",), "eraser"),
        "snap": Command("Edge brush", ("G",), "magnet"),
        "polygon": Command("Polygon", ("P",), "vector-polygon"),
        "keypoints": Command("Keypoints", ("K",), "vector-polyline"),
        "swap": Command("Swap brush and eraser", ("X",)),
        "smaller": Command("Smaller brush", ("[",)),
        "larger": Command("Larger brush", ("]",)),
        "fill_holes": Command("Fill holes", ("H",), "format-color-fill"),
        "keep_largest": Command("Keep largest", ("L",), "broom"),
        "reset": Command("Reset", ("Ctrl+R",), "restore"),
        "drop_frame": Command("Drop or restore a frame", ("Del", "Backspace")),
        "undo": Command("Undo", ("Ctrl+Z",), "undo"),
        "redo": Command("Redo", ("Ctrl+Shift+Z", "Ctrl+Y"), "redo"),
    },
    "Looking at a mask": {
        "hide_mask": Command("Hide or show the mask", ("V",), "eye-off-outline"),
        "outline": Command("Overlay or outline", ("O",)),
        "show_face": Command("Show or cover the face", ("F",)),
        "next_doubt": Command("Next place to check", ("N",), "magnify-plus-outline"),
        "whole_photo": Command("Whole photo", ("Ctrl+0",), "fit-to-screen-outline"),
        "next_photo": Command("Next photo", ("PgDown",)),
        "previous_photo": Command("Previous photo", ("PgUp",)),
    },
}
COMMANDS = {name: command for group in GROUPS.values() for name, command in group.items()}

GESTURES = {
    "Zoom at the pointer": "Wheel",
    "Pan": "Space + drag",
    "Remove instead of add": "Right button",
    "Close the polygon": "Enter",
    "Abandon the polygon": "Esc",
}
"""What the mask canvas handles itself."""


def add_command(owner: QWidget, name: str, run: Callable[[], object], *, checkable: bool = False) -> QAction:
    """An action whose keys work while `owner` is on screen."""
    command = COMMANDS[name]
    action = QAction(command.label, owner)
    action.setObjectName(name)
    action.setCheckable(checkable)
    action.setShortcuts([QKeySequence(keys) for keys in command.keys])
    action.setToolTip(f"{command.label} ({command.keys_text})")
    if command.glyph:
        set_icon(action, command.glyph)
    action.triggered.connect(lambda: run())
    owner.addAction(action)
    return action
