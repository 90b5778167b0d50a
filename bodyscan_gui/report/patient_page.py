"""The page about today's body, which the patient keeps."""

import datetime
from dataclasses import replace

from bodyscan_gui.core.catalogue import NOTES
from bodyscan_gui.core.language import local_day, tr, translatable
from bodyscan_gui.core.messages import Message
from bodyscan_gui.core.quantities import TYPED_NAMES, Estimate
from bodyscan_gui.report import theme
from bodyscan_gui.report.advice_box import advice_height, draw_advice
from bodyscan_gui.report.cards import CARD_HEIGHT, Card, cards_of, draw_card, draw_marker
from bodyscan_gui.report.charts import draw_ring
from bodyscan_gui.report.figures import draw_measured_body
from bodyscan_gui.report.pages import Pages
from bodyscan_gui.report.sheet import Frame
from bodyscan_gui.report.typesetting import Style
from bodyscan_gui.report.units import format_basis, format_number, format_value, label_of, unit_of

_MOST_CARDS = 6
_SHORTEST_PORTRAIT = 240.0
_KEY_HEIGHT, _NOTE_HEIGHT = 44.0, 11.0
_SMALL_PRINT = Style(7.4, theme.INK)
WITHHOLDING = ("measures_only", "age_missing", "size_beyond_data", "visceral_fat_withheld")
_MAKE_UP_WIDTH = 150.0
_TILE_COLUMNS, _TILE_HEIGHT = 5, 42.0
_TISSUES = (
    ("lean_kg", translatable("Lean"), translatable("muscle, organs, water"), theme.TEAL),
    ("fat_kg", translatable("Fat"), translatable("energy store"), theme.AMBER),
    ("bmc_kg", translatable("Bone"), translatable("mineral"), "#c3cdd6"),
)
_WITHOUT_BONE = (("ffm_kg", translatable("Fat-free"), translatable("muscle, bone, water"), theme.TEAL), _TISSUES[1])
"""For a trained model that gives fat alone."""


def draw_patient_page(pages: Pages, *, with_advice: bool) -> None:
    result, hidden = pages.result, pages.options.hide_sensitive
    pages.start(tr("Your body report"), for_patient=True)
    # Verdicts on the waist are verdicts on fat, so a patient spared the one is spared the other.
    cards = [
        card
        for card in cards_of(replace(result, patient=pages.patient, values=pages.values))
        if not hidden or card.name in ("almi", "grip_kg")
    ][:_MOST_CARDS]
    notes = _notes(pages)
    room = pages.bottom - pages.y - _KEY_HEIGHT - _NOTE_HEIGHT * len(notes) - CARD_HEIGHT * ((len(cards) + 1) // 2)
    room -= advice_height(pages) if with_advice else 0
    if result.body is not None and pages.options.shows_body:
        # Long words from the clinician take the place of the least important cards.
        while room < _SHORTEST_PORTRAIT and cards:
            cards, room = cards[: (len(cards) - 1) // 2 * 2], room + CARD_HEIGHT
        _draw_portrait(pages, pages.take(min(room, 480) - 12))
        pages.y += 12
    else:
        if _has_make_up(pages) and not hidden:
            _draw_make_up_strip(pages, pages.take(124))
            pages.y += 12
            room -= 136
        _draw_tiles(pages, room)
    _draw_cards(pages, cards)
    for note in notes:
        line = pages.take(_NOTE_HEIGHT)
        pages.sheet.text(note, line.left, line.top + 2, _SMALL_PRINT, room=line.width)
    if with_advice:
        draw_advice(pages)
    _draw_key(pages, has_cards=bool(cards))


def _notes(pages: Pages) -> list[str]:
    """Why anything is withheld, and what a dagger means."""
    notes = [_translated(each) for each in pages.result.messages if each.code in WITHHOLDING]
    if pages.options.hide_sensitive:
        return [*notes, tr("Some results and the body picture are left off this page, as you asked.")]
    for each in (each for each in pages.result.messages if each.code == "anchored"):
        method, day = tr(each.arguments["method"]), each.arguments.get("day")
        if day:
            day = local_day(datetime.date.fromisoformat(day))
            notes.append(tr("† Worked out from your {method} of {day}.", method=method, day=day))
        else:
            notes.append(tr("† Worked out from your {method}.", method=method))
    return notes


def _translated(note: Message) -> str:
    if note.key != "measures_only":
        return tr(note.text)
    joiner = tr("and")
    conditions = f" {joiner} ".join(map(tr, note.arguments["conditions"].split(" and ")))
    return tr(NOTES[note.key], conditions=conditions)


def _has_make_up(pages: Pages) -> bool:
    return all(name in pages.result.values for name, *_ in _WITHOUT_BONE)


def _tissues(pages: Pages) -> tuple[tuple[str, str, str, str], ...]:
    return _TISSUES if all(name in pages.result.values for name, *_ in _TISSUES) else _WITHOUT_BONE


def _draw_portrait(pages: Pages, panel: Frame) -> None:
    sheet, result = pages.sheet, pages.result
    assert result.body is not None
    sheet.rectangle(panel, theme.PANEL, 9)
    inside = panel.inset(14, 12)
    if _has_make_up(pages):
        side = Frame(inside.right - _MAKE_UP_WIDTH, inside.top, _MAKE_UP_WIDTH, inside.height)
        inside = replace(inside, width=inside.width - _MAKE_UP_WIDTH - 12)
        sheet.rectangle(side, theme.WHITE, 6)
        title = tr("What your weight is made of")
        sheet.text(title, side.centre_x, side.top + 20, theme.SUBHEADING, "centre", side.width - 10)
        list_top = side.bottom - 106 - max(side.height - 260, 0) / 4
        radius = min(56, (list_top - side.top - 42) / 2)
        _draw_weight_ring(pages, side.centre_x, (side.top + 24 + list_top) / 2, radius)
        for index, tissue in enumerate(_tissues(pages)):
            _draw_tissue(pages, Frame(side.left + 10, list_top + 33 * index, side.width - 20, 33), *tissue)
    draw_measured_body(sheet, result.body, result.patient.sex, pages.values, inside, pages.options.units)


def _draw_make_up_strip(pages: Pages, panel: Frame) -> None:
    pages.sheet.rectangle(panel, theme.PANEL, 9)
    pages.sheet.text(tr("What your weight is made of"), panel.left + 16, panel.top + 25, theme.HEADING, room=185)
    text = tr("From your size and girths, unless a method is named. The small figures are the likely range.")
    pages.sheet.paragraph(text, panel.left + 16, panel.top + 34, 160, theme.QUIET)
    _draw_weight_ring(pages, panel.centre_x, panel.top + panel.height / 2, 50)
    for index, tissue in enumerate(_tissues(pages)):
        _draw_tissue(pages, Frame(panel.right - 176, panel.top + 13 + 33 * index, 160, 33), *tissue)


def _draw_weight_ring(pages: Pages, x: float, y: float, radius: float) -> None:
    values, units = pages.result.values, pages.options.units
    parts = [(values[name].value, colour) for name, _, _, colour in _tissues(pages)]
    draw_ring(pages.sheet, x, y, radius, parts)
    # A trained model learns each tissue alone, so its parts need not add up to what the scale said.
    weight_kg = pages.result.patient.weight_kg or sum(amount for amount, _ in parts)
    total = format_number("weight_kg", weight_kg, units)
    unit = unit_of("weight_kg", units) + (", " + tr("estimated") if pages.result.patient.weight_kg is None else "")
    pages.sheet.text(total, x, y + 3, Style(min(19, 0.42 * radius), theme.INK, bold=True), "centre")
    pages.sheet.text(unit, x, y + 14, theme.CELL_QUIET, "centre")


def _draw_tissue(pages: Pages, row: Frame, name: str, label: str, meaning: str, colour: str) -> None:
    sheet, units, estimate = pages.sheet, pages.options.units, pages.result.values[name]
    bold = Style(9.5, theme.INK, bold=True)
    sheet.rule(row.left, row.right, row.top, theme.RULE)
    sheet.dot(row.left + 3.5, row.top + 11.5, 3.5, colour)
    sheet.text(tr(label), row.left + 11, row.top + 15, bold, room=row.width - 55)
    sheet.text(format_value(name, estimate.value, units), row.right, row.top + 15, bold, "right")
    sheet.text(tr(meaning), row.left + 11, row.top + 25, theme.SMALL, room=row.width - 60)
    sheet.text(format_basis(name, estimate, units), row.right, row.top + 25, theme.SMALL, "right")


def _draw_tiles(pages: Pages, room: float) -> None:
    """The tape measures without a picture, as many as fit. The clinician's page has them all."""
    result, sheet, units = pages.result, pages.sheet, pages.options.units
    typed = {name: Estimate(value, value, value) for name, value in result.patient.tape_cm.items()}
    values = {**pages.values, **typed}
    names = [name for name in TYPED_NAMES if name in values][: _TILE_COLUMNS * int((room - 30) // _TILE_HEIGHT)]
    if not names:
        return
    heading = pages.take(20)
    sheet.text(tr("Your measures"), heading.left, heading.top + 12, theme.HEADING)
    for first in range(0, len(names), _TILE_COLUMNS):
        tiles = replace(pages.take(_TILE_HEIGHT), height=_TILE_HEIGHT - 6).columns(_TILE_COLUMNS, 6)
        for name, tile in zip(names[first:], tiles, strict=False):
            sheet.rectangle(tile, theme.PANEL, 5)
            sheet.text(label_of(name), tile.left + 8, tile.top + 13, theme.CELL_QUIET, room=tile.width - 12)
            sheet.text(format_value(name, values[name].value, units), tile.left + 8, tile.top + 28, theme.HEADING)
    pages.y += 10


def _draw_cards(pages: Pages, cards: list[Card]) -> None:
    for first in range(0, len(cards), 2):
        for card, box in zip(cards[first:], pages.take(CARD_HEIGHT).columns(min(len(cards), 2), 24), strict=False):
            draw_card(pages.sheet, card, box, pages.options.units)


def _draw_key(pages: Pages, *, has_cards: bool) -> None:
    sheet, box = pages.sheet, pages.take(_KEY_HEIGHT)
    sheet.rectangle(box, theme.PANEL, 6)
    left, right = box.inset(12, 6).columns(2, 24)
    if has_cards:
        draw_marker(sheet, left.left + 1, left.left + 15, left.left + 29, left.top + left.height / 2)
        text = tr(
            "The dot is your estimate, and the line is where the true value is likely to be. "
            "“Probably” means that the line crosses a boundary, so we cannot be sure."
        )
        sheet.paragraph(text, left.left + 40, left.top + 1, left.width - 40, _SMALL_PRINT)
    else:
        text = tr("This visit gives measures only. Your clinician can tell you what they mean for you.")
        sheet.paragraph(text, left.left, left.top + 1, left.width, _SMALL_PRINT)
    text = tr(
        "Bodies differ, and no one number says how healthy you are. Small changes between visits can come from "
        "the measuring alone. Your clinician can go through any of this with you."
    )
    sheet.paragraph(text, right.left, right.top + 1, right.width, _SMALL_PRINT)
