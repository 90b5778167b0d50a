"""Icons that follow the colour scheme."""

from functools import cache
from pathlib import Path

import qtawesome
from PySide6.QtGui import QAction, QIcon
from PySide6.QtWidgets import QAbstractButton, QApplication

from bodyscan_gui.support.resources import resource_path
from bodyscan_gui.ui.look.colours import colours


@cache
def _font() -> qtawesome.IconicFont:
    """The one font that is used: `qtawesome.icon` would check and load all twelve."""
    folder = Path(qtawesome.__file__).with_name("fonts")
    font, characters = (next(folder.glob(f"materialdesignicons6-*{suffix}")).name for suffix in (".ttf", ".json"))
    # Without the folder, it would also install them all for the user on Windows.
    return qtawesome.IconicFont(("mdi6", font, characters, str(folder)))


def icon(glyph: str, role: str = "ink") -> QIcon:
    """`glyph` is a Material Design icon's name, and `role` a field of `Colours`."""
    scheme = colours()
    colour = getattr(scheme, role)
    return _font().icon(f"mdi6.{glyph}", color=colour, color_active=colour, color_disabled=scheme.strong_line)


def app_icon() -> QIcon:
    return QIcon(str(resource_path("icons", "bodyscan.svg")))


def set_icon(target: QAbstractButton | QAction, glyph: str, role: str = "ink") -> None:
    target.setProperty("glyph", f"{glyph} {role}")
    target.setIcon(icon(glyph, role))


def recolour_icons() -> None:
    for window in QApplication.topLevelWidgets():
        targets: list[QAbstractButton | QAction] = [*window.findChildren(QAbstractButton)]
        for target in (*targets, *window.findChildren(QAction)):
            if recipe := target.property("glyph"):
                target.setIcon(icon(*recipe.split()))
