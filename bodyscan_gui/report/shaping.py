"""Text in any script, as runs of one font and one direction in the order that they are drawn."""

import unicodedata
from dataclasses import dataclass
from functools import cache
from itertools import groupby

import uharfbuzz as harfbuzz
from bidi import algorithm as bidi

from bodyscan_gui.support.resources import resource_path

REGULAR_FONT = "IBMPlexSans-Regular.ttf"
BOLD_FONT = "IBMPlexSans-SemiBold.ttf"
FALLBACK_FONTS = (
    *(f"NotoSans{script}-Regular.ttf" for script in ("Arabic", "Hebrew", "Thai", "Devanagari", "Bengali", "Tamil", "")),
    "wqy-microhei.ttc",
)
_JOINERS = "\u200c\u200d"


@dataclass(frozen=True)
class Run:
    text: str
    font_file: str
    right_to_left: bool

    @property
    def is_plain(self) -> bool:
        """Whether the house font prints it correctly one character after another."""
        return self.font_file in (REGULAR_FONT, BOLD_FONT) and not (
            self.right_to_left or any(map(_is_combining, self.text))
        )

    def shape(self) -> harfbuzz.Buffer:
        buffer = harfbuzz.Buffer()
        buffer.add_str(self.text)
        buffer.guess_segment_properties()
        buffer.direction = "rtl" if self.right_to_left else "ltr"
        harfbuzz.shape(load_font(self.font_file), buffer)
        return buffer


@cache
def load_font(file: str) -> harfbuzz.Font:
    """Scaled to 1000 units an em."""
    font = harfbuzz.Font(harfbuzz.Face(resource_path("fonts", file).read_bytes()))
    font.scale = (1000, 1000)
    return font


def tidy(text: str) -> str:
    """One line, with accents composed and without the invisible controls that pasting brings along."""
    line = " ".join(unicodedata.normalize("NFC", text).split())
    return line.translate({ord(c): None for c in set(line) if c not in _JOINERS and _is_invisible(c)})


def clusters(text: str) -> list[str]:
    """Each letter with the marks and joiners that follow it."""
    found: list[str] = []
    for character in text:
        if found and _is_combining(character):
            found[-1] += character
        else:
            found.append(character)
    return found


def runs(line: str, house_font: str) -> list[Run]:
    """A tidy line from left to right. A letter that no font has is spelt as its code point, never as a box."""
    if all(_is_ordinary(character, house_font) for character in set(line)):
        return [Run(line, house_font, False)]
    letters = []
    for cluster in clusters(line):
        if font := _font_for(cluster, house_font):
            letters.append((cluster, font))
        else:
            letters += [(c, house_font) for c in "".join(f"[U+{ord(unknown):04X}]" for unknown in cluster)]
    for at in range(1, len(letters) - 1):
        # A space or a hyphen stays in its name's run, which is then copied out of the PDF in one piece.
        (_, before), (cluster, _), (following, after) = letters[at - 1 : at + 2]
        is_inside = before == after and unicodedata.bidirectional(following[0]) in ("R", "AL")
        if is_inside and not cluster[0].isalnum() and _font_for(cluster, after) == after:
            letters[at] = (cluster, after)
    found = []
    order = _visual_order("".join(cluster[0] for cluster, _ in letters))
    for (level, font), group in groupby(order, key=lambda item: (item[1], letters[item[0]][1])):
        found.append(Run("".join(letters[index][0] for index, _ in sorted(group)), font, level % 2 == 1))
    return found


@cache
def _is_ordinary(character: str, house_font: str) -> bool:
    """Whether it needs neither another font nor reordering."""
    is_left_to_right = unicodedata.bidirectional(character) not in ("R", "AL", "AN")
    return is_left_to_right and not _is_combining(character) and _font_for(character, house_font) == house_font


def _font_for(cluster: str, house_font: str) -> str | None:
    wanted = [ord(character) for character in cluster if character not in _JOINERS]
    return next((f for f in (house_font, *FALLBACK_FONTS) if all(map(load_font(f).get_nominal_glyph, wanted))), None)


def _visual_order(text: str) -> list[tuple[int, int]]:
    """(index, embedding level) from left to right. `bidi.get_display` runs these steps but returns no levels."""
    storage = bidi.get_empty_storage()
    storage["base_level"] = bidi.get_base_level(text)
    storage["base_dir"] = "LR"[storage["base_level"]]
    bidi.get_embedding_levels(text, storage)
    for index, character in enumerate(storage["chars"]):
        character["index"] = index
    for step in (
        bidi.explicit_embed_and_overrides,
        bidi.resolve_weak_types,
        bidi.resolve_neutral_types,
        bidi.resolve_implicit_levels,
        bidi.reorder_resolved_levels,
    ):
        step(storage, False)
    return [(character["index"], character["level"]) for character in storage["chars"]]


@cache
def _is_combining(character: str) -> bool:
    return character in _JOINERS or unicodedata.category(character).startswith("M")


@cache
def _is_invisible(character: str) -> bool:
    return unicodedata.category(character) in ("Cc", "Cf", "Cs") or "VARIATION SEL" in unicodedata.name(character, "")
