"""The manager's page: outcomes by treatment."""

import datetime
import io
from collections.abc import Sequence
from itertools import groupby

from bodyscan_gui.core.language import local_day
from bodyscan_gui.followup.outcomes import THRESHOLDS_PCT, TreatmentOutcome
from bodyscan_gui.report import theme
from bodyscan_gui.report.options import ReportOptions
from bodyscan_gui.report.outcomes_text import METHOD, NOTHING_YET, TITLES, outcome_cells
from bodyscan_gui.report.pages import MARGIN, draw_letterhead, paper_size
from bodyscan_gui.report.sheet import ONE_PDF_AT_A_TIME, Frame, Sheet
from bodyscan_gui.report.typesetting import Style

_ROW, _HEAD, _KEY = 18.0, 22.0, 70.0
_COLUMNS_AT = (0.0, 0.16, 0.28, 0.37, 0.46, 0.55, 0.64, 0.73, 0.81)
_BAR_AT = 0.84
_BANDS = (
    ("15 % or more", theme.TEAL),
    ("10 to 15 %", "#4fa3a9"),
    ("5 to 10 %", theme.TEAL_LIGHT),
    ("under 5 %", theme.AMBER_LIGHT),
)
_LOST = ("lost to follow-up", theme.GREY)


def outcomes_bytes(outcomes: Sequence[TreatmentOutcome], day: datetime.date, options: ReportOptions) -> bytes:
    file = io.BytesIO()
    with ONE_PDF_AT_A_TIME:
        sheet = Sheet(file, paper_size(options.paper))
        sheet.canvas.setTitle("Outcomes by treatment")
        page = Frame(0, 0, sheet.width, sheet.height).inset(MARGIN, MARGIN)
        y = _start_page(sheet, page, day, options)
        if not outcomes:
            y = sheet.paragraph(NOTHING_YET, page.left, y + 12, page.width, theme.TEXT)
        for name, group in groupby(outcomes, lambda each: each.treatment):
            rows = list(group)
            if y + _HEAD + _ROW * len(rows) > page.bottom - _KEY:
                sheet.canvas.showPage()
                y = _start_page(sheet, page, day, options)
            sheet.text(name, page.left, y + 17, Style(10.5, theme.TEAL, bold=True), room=page.width)
            y += _HEAD
            for each in rows:
                _draw_row(sheet, Frame(page.left, y, page.width, _ROW), each)
                y += _ROW
        _draw_key(sheet, page, y + 26)
        sheet.canvas.save()
    return file.getvalue()


def _start_page(sheet: Sheet, page: Frame, day: datetime.date, options: ReportOptions) -> float:
    y = draw_letterhead(sheet, options, "Outcomes by treatment", local_day(day)) + 8
    for at, title in zip(_COLUMNS_AT[1:], TITLES[1:], strict=True):
        right = page.left + at * page.width
        sheet.paragraph(title, right - 40, y, 40, theme.CELL_QUIET, "right")
    sheet.text("All patients, by loss", page.left + _BAR_AT * page.width, y + 7.9, theme.CELL_QUIET)
    sheet.rule(page.left, page.right, y + 25, theme.MUTED)
    return y + 25


def _draw_key(sheet: Sheet, page: Frame, key_y: float) -> None:
    x = page.left
    for label, colour in (*_BANDS, _LOST):
        sheet.rectangle(Frame(x, key_y - 7, 9, 8), colour, 1.5)
        x += 26 + sheet.text(label, x + 13, key_y, theme.CELL)
    sheet.paragraph(METHOD, page.left, key_y + 8, page.width, theme.CAPTION)


def _draw_row(sheet: Sheet, row: Frame, outcome: TreatmentOutcome) -> None:
    sheet.rule(row.left, row.right, row.bottom, theme.RULE)
    for index, (at, cell) in enumerate(zip(_COLUMNS_AT, outcome_cells(outcome), strict=True)):
        style = Style(8.5, theme.INK, bold=index == 3)
        sheet.text(cell, row.left + at * row.width, row.top + 12, style, "right" if index else "left")
    ends = [0, *(outcome.past[pct] for pct in reversed(THRESHOLDS_PCT)), outcome.weighed, outcome.patients]
    left, scale = row.left + _BAR_AT * row.width, (1 - _BAR_AT) * row.width / max(outcome.patients, 1)
    for start, end, (_, colour) in zip(ends, ends[1:], (*_BANDS, _LOST), strict=False):
        if end > start:
            sheet.rectangle(Frame(left + scale * start, row.top + 4, scale * (end - start), 10), colour)
