"""The clinician's words and the next date, on the patient's first page."""

from bodyscan_gui.core.language import local_day, tr
from bodyscan_gui.report import theme
from bodyscan_gui.report.pages import Pages
from bodyscan_gui.report.typesetting import Style, wrap

_WORDS = Style(9.5, theme.INK)
_DATE_WIDTH, _PADDING, _GAP = 150.0, 12.0, 10.0


def _words_width(pages: Pages) -> float:
    return pages.width - 2 * _PADDING - (_DATE_WIDTH if pages.options.advice.next_date else 0)


def advice_height(pages: Pages) -> float:
    advice = pages.options.advice
    lines = max(len(wrap(advice.words, _WORDS, _words_width(pages))), bool(advice.next_date))
    return 32 + _WORDS.leading * lines + _GAP if lines else 0


def draw_advice(pages: Pages) -> None:
    if not (height := advice_height(pages)):
        return
    sheet, advice, box = pages.sheet, pages.options.advice, pages.take(height - _GAP)
    pages.y += _GAP
    sheet.rectangle(box, theme.TEAL_PALE, 7)
    left = box.left + _PADDING
    if advice.words.strip():
        sheet.text(tr("From your clinician"), left, box.top + 17, theme.SUBHEADING)
        sheet.paragraph(advice.words, left, box.top + 22, _words_width(pages), _WORDS)
        left = box.right - _DATE_WIDTH
    if advice.next_date:
        sheet.text(tr("Your next visit"), left, box.top + 17, theme.SUBHEADING)
        sheet.text(local_day(advice.next_date), left, box.top + 32.5, theme.HEADING, room=_DATE_WIDTH - 8)
