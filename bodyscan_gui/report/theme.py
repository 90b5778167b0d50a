"""The report's colours and type. Colours that must be told apart also differ in lightness, for grey printers."""

from bodyscan_gui.report.typesetting import Style

INK = "#15283a"
MUTED = "#566676"
RULE = "#d3dbe1"
PANEL = "#f1f5f7"
WHITE = "#ffffff"
TEAL = "#0a6f7b"
TEAL_LIGHT = "#a9d8d6"
TEAL_PALE = "#ddefee"
AMBER = "#eba744"
AMBER_LIGHT = "#f4c784"
AMBER_PALE = "#fcefd6"
AMBER_DARK = "#7a4a00"
GREY = "#e2e7eb"

HEADING = Style(11, INK, bold=True)
SUBHEADING = Style(9, TEAL, bold=True)
TEXT = Style(8.5, INK)
QUIET = Style(8.5, MUTED)
CELL = Style(7.9, INK)
CELL_BOLD = Style(7.9, INK, bold=True)
CELL_QUIET = Style(7.9, MUTED)
CAPTION = Style(7.5, MUTED)
SMALL = Style(7, MUTED)
