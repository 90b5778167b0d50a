"""The patient's body on the page: with its tape lines, and as a map of regions."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from PIL import Image, ImageColor
from scipy.optimize import isotonic_regression

from bodyscan_gui.body.model import load_body_model
from bodyscan_gui.body.parts import Part
from bodyscan_gui.body.render import Picture
from bodyscan_gui.core.bodies import Body
from bodyscan_gui.core.language import tr
from bodyscan_gui.core.patient import Sex
from bodyscan_gui.core.quantities import WAIST_NAMES, Estimate
from bodyscan_gui.report import theme
from bodyscan_gui.report.mannequin import PORCELAIN, blended, draw_mannequin
from bodyscan_gui.report.pages import Pages
from bodyscan_gui.report.sheet import Frame, Sheet
from bodyscan_gui.report.typesetting import Style
from bodyscan_gui.report.units import Units, format_value
from bodyscan_gui.support.arrays import Floats

PX_PER_POINT = 3.0
TAPE_LABELS = {
    "neck_cm": "Neck",
    "chest_cm": "Chest",
    **dict.fromkeys(WAIST_NAMES, "Waist"),
    "hip_cm": "Hip",
    "mid_thigh_cm": "Mid-thigh",
    "calf_cm": "Calf",
}
_UNDER_SHIRT_M = 0.06
_LABEL_PITCH = 24.0
_LABEL_WIDTH = 66.0
_REGIONS = {
    "arms": ((Part.ARM, Part.HAND), theme.AMBER_LIGHT),
    "trunk": ((Part.TRUNK, Part.NECK), theme.TEAL_LIGHT),
    "legs": ((Part.THIGH, Part.SHANK, Part.FOOT), "#93b1d4"),
}
REGION_COLOURS = {region: colour for region, (_, colour) in _REGIONS.items()}
ROW_HEIGHT = 15.5
_COLUMN_WIDTH = 78.0


@dataclass(frozen=True, eq=False)
class BodyFigure:
    picture: Picture
    box: Frame

    def place(self, points_m: Floats) -> Floats:
        """(points, 3) on the body -> (points, 2) on the page."""
        rows, columns = self.picture.rgba.shape[:2]
        scale = np.array([self.box.width / columns, self.box.height / rows])
        return (self.picture.project(points_m) + 0.5) * scale + (self.box.left, self.box.top)


def draw_figure(
    sheet: Sheet, body: Body, sex: Sex, box: Frame, turn_deg: float = 0.0, colours: Floats | None = None
) -> BodyFigure:
    size_px = (round(box.width * PX_PER_POINT), round(box.height * PX_PER_POINT))
    picture = draw_mannequin(body, sex, turn_deg, size_px, colours)
    sheet.image(Image.fromarray(picture.rgba), box)
    return BodyFigure(picture, box)


def draw_measured_body(
    sheet: Sheet, body: Body, sex: Sex, values: Mapping[str, Estimate], box: Frame, units: Units
) -> None:
    """Front and side at one scale, with the girths named between them."""
    breadth, height, depth = np.ptp(body.vertices_m, axis=0)
    scale = min(box.height / height, (box.width - _LABEL_WIDTH) / (breadth + depth))
    top, gap = box.bottom - height * scale, (box.width - _LABEL_WIDTH - (breadth + depth) * scale) / 4
    front_box = Frame(box.left + gap, top, breadth * scale, height * scale)
    side_box = Frame(box.right - gap - depth * scale, top, depth * scale, height * scale)
    front, side = draw_figure(sheet, body, sex, front_box), draw_figure(sheet, body, sex, side_box, -90)

    tapes = {name: _resampled(body.tapes_m[name]) for name in TAPE_LABELS if name in body.tapes_m and name in values}
    starts = {}
    for name, path in tapes.items():
        # A limb's tape lies on one side only; the picture shows it on the side of the labels.
        tape = path * (1 if path[:, 0].mean() > -0.03 else [-1, 1, 1])
        for figure in (front, side):
            _draw_tape(sheet, figure, tape)
        points = front.place(tape)
        starts[name] = points[points[:, 0].argmax()]

    # Each label stays as near its tape's level as its neighbours allow.
    names = sorted(starts, key=lambda name: starts[name][1])
    spacing = _LABEL_PITCH * np.arange(len(names))
    levels = isotonic_regression(np.array([starts[name][1] for name in names]) - spacing).x + spacing
    x = (front_box.right + side_box.left) / 2
    for name, y in zip(names, levels, strict=True):
        start = starts[name]
        leader = [start + np.array([2.5, 0]), (max(x - 46, start[0] + 3), y), (x - 26, y)]
        sheet.line(leader, theme.TEAL, 0.5, dash=(0.1, 1.8))
        sheet.text(tr(TAPE_LABELS[name]), x, y - 3.5, theme.SMALL, "centre")
        sheet.text(format_value(name, values[name].value, units), x, y + 6.5, Style(9, theme.INK, True), "centre")


def draw_body_map(sheet: Sheet, body: Body, sex: Sex, box: Frame) -> None:
    """The regions of the clinician's table. Android and gynoid follow Hologic's proportions."""
    parts = load_body_model(sex).parts
    colours = np.tile(PORCELAIN, (len(parts), 1))
    for members, colour in _REGIONS.values():
        colours[np.isin(parts, members)] = ImageColor.getrgb(colour)
    figure = draw_figure(sheet, body, sex, box, colours=blended(colours, body.faces))
    crest_m, neck_m = (body.tapes_m[name][:, 1].mean() for name in ("waist_iliac_cm", "neck_cm"))
    step_m = 0.2 * (neck_m - crest_m)
    for label, top_m, bottom_m in (
        ("android", crest_m + step_m, crest_m),
        ("gynoid", crest_m - 1.5 * step_m, crest_m - 3.5 * step_m),
    ):
        x, y = body.vertices_m[:, :2].T
        half_m = np.abs(x[np.isin(parts, (Part.TRUNK, Part.THIGH)) & (y < top_m) & (y > bottom_m)]).max() + 0.008
        corners = np.array([[-half_m, top_m, 0], [half_m, bottom_m, 0]])
        (left, top), (right, bottom) = figure.place(corners)
        sheet.line([(left, top), (right, top), (right, bottom), (left, bottom), (left, top)], theme.INK, 0.6, (2, 1.6))
        sheet.rectangle(Frame((left + right) / 2 - 14, (top + bottom) / 2 - 4.2, 28, 8.4), theme.WHITE, 4.2)
        sheet.text(label, (left + right) / 2, (top + bottom) / 2 + 2, Style(6.2, theme.INK, bold=True), "centre")


def _resampled(path_m: Floats, count: int = 160) -> Floats:
    closed = np.vstack([path_m, path_m[:1]])
    along = np.concatenate([[0], np.cumsum(np.linalg.norm(np.diff(closed, axis=0), axis=1))])
    return np.column_stack([np.interp(np.linspace(0, along[-1], count), along, axis) for axis in closed.T])


def _draw_tape(sheet: Sheet, figure: BodyFigure, tape_m: Floats) -> None:
    shown = np.flatnonzero(figure.picture.visible(tape_m, _UNDER_SHIRT_M))
    points = figure.place(tape_m)
    for stretch in np.split(shown, np.flatnonzero(np.diff(shown) > 1) + 1):
        if len(stretch) > 3:
            sheet.line(points[stretch], theme.TEAL, 1.3)


def draw_row(pages: Pages, cells: tuple[str, ...], style: Style) -> None:
    """A label, and figures in columns at the right."""
    box = pages.take(ROW_HEIGHT)
    pages.sheet.text(cells[0], box.left, box.top + 11, style)
    for place, cell in enumerate(reversed(cells[1:])):
        pages.sheet.text(cell, box.right - place * _COLUMN_WIDTH, box.top + 11, style, "right")
    pages.sheet.rule(box.left, box.right, box.bottom, theme.RULE)


def draw_body_panels(sheet: Sheet, box: Frame, bodies: dict[str, Body], sex: Sex) -> None:
    """Each body from the front and the side, all at one scale."""
    panels = box.columns(len(bodies), 10)
    sizes = np.array([np.ptp(body.vertices_m, axis=0) for body in bodies.values()])
    breadth, height, depth = sizes.max(axis=0)
    scale = min((box.height - 40) / height, (panels[0].width - 16) / (breadth + depth))
    for (caption, body), panel, size in zip(bodies.items(), panels, scale * sizes, strict=True):
        sheet.rectangle(panel, theme.PANEL, 9)
        sheet.text(caption, panel.centre_x, panel.top + 19, theme.HEADING, "centre")
        gap = (panel.width - scale * (breadth + depth)) / 3
        floor = panel.bottom - 10 - (box.height - 40 - scale * height) / 2
        front = Frame(panel.left + gap + (scale * breadth - size[0]) / 2, floor - size[1], size[0], size[1])
        side = replace(front, left=panel.right - gap - (scale * depth + size[2]) / 2, width=size[2])
        draw_figure(sheet, body, sex, front)
        draw_figure(sheet, body, sex, side, -90)
