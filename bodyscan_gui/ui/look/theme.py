"""The application's font, palette and style sheet."""

from dataclasses import asdict
from string import Template

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QFont, QFontDatabase, QPalette
from PySide6.QtWidgets import QApplication

from bodyscan_gui.support.resources import resource_path
from bodyscan_gui.ui.look.colours import DARK, LIGHT, Colours
from bodyscan_gui.ui.look.icons import recolour_icons
from bodyscan_gui.ui.state.settings import Appearance

_TEXT_PX = 13


def install_style(app: QApplication, appearance: Appearance) -> None:
    """All but the style sheet, which Qt would match anew each time that a widget is put into another."""
    app.setStyle("Fusion")
    for weight in ("Regular", "SemiBold"):
        QFontDatabase.addApplicationFont(str(resource_path("fonts", f"IBMPlexSans-{weight}.ttf")))
    font = QFont("IBM Plex Sans")
    font.setHintingPreference(QFont.HintingPreference.PreferVerticalHinting)
    font.setPixelSize(_TEXT_PX)
    app.setFont(font)
    app.setPalette(_palette(_scheme(app, appearance)))


def apply_theme(app: QApplication, appearance: Appearance) -> None:
    scheme, folder = _scheme(app, appearance), resource_path("icons")
    sheet = Template((folder / "workstation.qss").read_text(encoding="utf-8")).substitute(
        asdict(scheme), icons=folder.as_posix(), scheme="dark" if scheme is DARK else "light"
    )
    if sheet != app.styleSheet():
        app.setPalette(_palette(scheme))
        app.setStyleSheet(sheet)
        recolour_icons()


def _scheme(app: QApplication, appearance: Appearance) -> Colours:
    system_is_dark = app.styleHints().colorScheme() == Qt.ColorScheme.Dark
    return DARK if appearance is Appearance.DARK or (appearance is Appearance.SYSTEM and system_is_dark) else LIGHT


def _palette(scheme: Colours) -> QPalette:
    role = QPalette.ColorRole
    palette = QPalette(QColor(scheme.card), QColor(scheme.page))
    for colour, roles in (
        (scheme.ink, (role.WindowText, role.Text, role.ButtonText, role.ToolTipText)),
        (scheme.card, (role.Base, role.ToolTipBase)),
        (scheme.page, (role.AlternateBase,)),
        (scheme.well, (role.Dark,)),
        (scheme.muted, (role.PlaceholderText,)),
        (scheme.accent, (role.Highlight, role.Link, role.Accent)),
        (scheme.on_accent, (role.HighlightedText,)),
    ):
        for each in roles:
            palette.setColor(each, QColor(colour))
    return palette
