"""The optional page that shows a patient's body after a plan or at a target."""

from dataclasses import replace

import numpy as np

from bodyscan_gui.body.body import Body
from bodyscan_gui.report import theme
from bodyscan_gui.report.figures import draw_figure
from bodyscan_gui.report.pages import Pages
from bodyscan_gui.report.sheet import Box, Sheet
from bodyscan_gui.report.typesetting import Style, wrap
from bodyscan_gui.report.what_if_rows import change_rows, goal_title
from bodyscan_gui.simulation.plans import Plan
from bodyscan_gui.simulation.what_if import WhatIf
from bodyscan_gui.simulation.wording import ILLUSTRATION, basis, plan_facts

ROW_HEIGHT = 15.5
_COLUMN_WIDTH = 78.0
_TALLEST_PANEL, _SHORTEST_PANEL = 400.0, 200.0
_BOLD = Style(8.5, theme.INK, bold=True)


def draw_what_if_page(pages: Pages, what_if: WhatIf) -> None:
    hidden, units = pages.options.hide_sensitive, pages.options.units
    pages.start("What if", for_patient=True)
    pages.banner(ILLUSTRATION)
    write(pages, goal_title(what_if.goal, units, hidden), Style(14, theme.TEAL, bold=True))
    for fact in plan_facts(what_if.goal) if isinstance(what_if.goal, Plan) else ():
        write(pages, fact, theme.QUIET)
    pages.y += 8
    rows = change_rows(what_if, units, hidden)
    if not hidden:
        room = pages.bottom - pages.y - ROW_HEIGHT * (len(rows) + 1) - 48
        panel = pages.take(float(np.clip(room, _SHORTEST_PANEL, _TALLEST_PANEL)))
        draw_body_panels(pages.sheet, panel, {"Now": what_if.now, "After": what_if.after})
        pages.y += 10
    draw_row(pages, ("", "Now", "After", "Change", "In percent"), theme.QUIET)
    for row in rows:
        draw_row(pages, row.cells, _BOLD if row.is_given else theme.TEXT)
    pages.y += 8
    write(pages, basis(what_if), theme.CAPTION)


def write(pages: Pages, text: str, style: Style) -> None:
    box = pages.take(style.leading * len(wrap(text, style, pages.width)) + 2)
    pages.sheet.paragraph(text, box.left, box.top, box.width, style)


def draw_row(pages: Pages, cells: tuple[str, ...], style: Style) -> None:
    """A label, and figures in columns at the right."""
    box = pages.take(ROW_HEIGHT)
    pages.sheet.text(cells[0], box.left, box.top + 11, style)
    for place, cell in enumerate(reversed(cells[1:])):
        pages.sheet.text(cell, box.right - place * _COLUMN_WIDTH, box.top + 11, style, "right")
    pages.sheet.rule(box.left, box.right, box.bottom, theme.RULE)


def draw_body_panels(sheet: Sheet, box: Box, bodies: dict[str, Body]) -> None:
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
        front = Box(panel.left + gap + (scale * breadth - size[0]) / 2, floor - size[1], size[0], size[1])
        draw_figure(sheet, body, front)
        draw_figure(
            sheet, body, replace(front, left=panel.right - gap - (scale * depth + size[2]) / 2, width=size[2]), -90
        )
