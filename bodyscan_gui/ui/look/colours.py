"""The two colour schemes, and the colours drawn over photos."""

from dataclasses import dataclass

from PySide6.QtGui import QColor, QGuiApplication


@dataclass(frozen=True)
class Colours:
    page: str
    card: str
    well: str
    """Sunken areas: behind pictures, and under the pointer."""
    line: str
    strong_line: str
    ink: str
    muted: str
    accent: str
    accent_hover: str
    accent_soft: str
    accent_wash: str
    on_accent: str
    ok: str
    ok_wash: str
    review: str
    review_wash: str
    failed: str
    failed_wash: str


LIGHT = Colours(
    page="#f2f5f7",
    card="#ffffff",
    well="#e8edf0",
    line="#dce3e8",
    strong_line="#a9b7c1",
    ink="#16242e",
    muted="#586a77",
    accent="#0b6b7c",
    accent_hover="#095765",
    accent_soft="#9ccfd6",
    accent_wash="#e0f0f3",
    on_accent="#ffffff",
    ok="#17704a",
    ok_wash="#e2f3ea",
    review="#8a5300",
    review_wash="#fdf1d8",
    failed="#b0281f",
    failed_wash="#fce8e6",
)
DARK = Colours(
    page="#10161b",
    card="#1a232a",
    well="#243039",
    line="#2c3943",
    strong_line="#526470",
    ink="#e6edf2",
    muted="#9aabb8",
    accent="#55c3d6",
    accent_hover="#7dd3e2",
    accent_soft="#2f6c79",
    accent_wash="#17373f",
    on_accent="#06222a",
    ok="#6fd3a3",
    ok_wash="#15332a",
    review="#f2c063",
    review_wash="#3a2e14",
    failed="#ff9a90",
    failed_wash="#41211f",
)

# From the Okabe-Ito palette, which colour-blind users can tell apart.
MASK = "#56b4e9"
BODY = "#f0e442"
ATTENTION = "#d55e00"
INSIDE = "#0072b2"

BACKDROP = "#1c242b"
"""Behind photos, in both schemes."""
SKIN = "#c9d3da"


def rgb(colour: str) -> tuple[int, int, int]:
    shade = QColor(colour)
    return shade.red(), shade.green(), shade.blue()


def colours() -> Colours:
    return DARK if QGuiApplication.palette().window().color().lightness() < 128 else LIGHT
