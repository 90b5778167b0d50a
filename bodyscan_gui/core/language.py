"""The language of a patient's pages: words from gettext catalogues, and local dates and numbers.

Text is English except inside `speaking`, so the window, the clinician's pages and files for programs never change.
"""

import datetime
import gettext
import io
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from string import Formatter
from typing import TYPE_CHECKING

import platformdirs

from bodyscan_gui.errors import InputError
from bodyscan_gui.support.resources import resource_path

if TYPE_CHECKING:
    from babel import Locale

ENGLISH = "en"


@dataclass(frozen=True)
class Language:
    code: str
    words: gettext.NullTranslations
    locale: "Locale | None" = None
    """None for plain English, which spares loading Babel."""


_PLAIN_ENGLISH = Language(ENGLISH, gettext.NullTranslations())
_current = ContextVar("language", default=_PLAIN_ENGLISH)


def _catalogues() -> dict[str, Path]:
    """By code. A clinic's own catalogue replaces a shipped one."""
    folders = resource_path("locale"), platformdirs.user_config_path("BodyScan", appauthor=False) / "locale"
    return {path.stem: path for folder in folders for path in sorted(folder.glob("*.po"))}


def language_names() -> dict[str, str]:
    """By code, each language's name for itself."""
    from babel import Locale, localedata

    codes = filter(localedata.exists, _catalogues())
    return {ENGLISH: "English"} | {code: (Locale.parse(code).display_name or code).title() for code in codes}


def language_code(text: str) -> str:
    """`Spanish` and `Español` are `es`. Any other text stays as it is."""
    from babel import Locale

    in_english = Locale(ENGLISH).languages
    codes = {
        name.casefold(): code for code, own in language_names().items() for name in (own, in_english.get(code, own))
    }
    return codes.get(text.casefold(), text)


def load_language(code: str) -> Language:
    """From a code such as `es`, or `es_MX` for one country's dates and numbers. Empty is English."""
    if code.strip().lower() in ("", ENGLISH):
        return _PLAIN_ENGLISH
    from babel import Locale, UnknownLocaleError

    catalogues = _catalogues()
    try:
        locale = Locale.parse(code.strip().replace("-", "_"))
        path = None if locale.language == ENGLISH else catalogues.get(str(locale)) or catalogues[locale.language]
    except (ValueError, UnknownLocaleError, KeyError):
        raise InputError(f"The language must be one of {', '.join([ENGLISH, *catalogues])}, not {code!r}.") from None
    return Language(str(locale), _read(path, path.stat().st_mtime_ns) if path else _PLAIN_ENGLISH.words, locale)


def usable_language(code: str) -> str:
    """Empty for a stored language whose catalogue this computer lacks."""
    return code if code.partition("_")[0] in (ENGLISH, *_catalogues()) or code in _catalogues() else ""


@cache
def _read(path: Path, changed_ns: int) -> gettext.GNUTranslations:
    """`changed_ns` only renews the cache."""
    from babel.messages.mofile import write_mo
    from babel.messages.pofile import PoFileError, read_po

    try:
        text = path.read_text("utf-8-sig")
        catalogue = read_po(io.StringIO(text), path.stem, abort_invalid=True)
        for entry in catalogue:
            if entry.id and entry.string and not _blanks(str(entry.string)) <= _blanks(str(entry.id)):
                raise ValueError(f"the translation of “{entry.id}” has other blanks than it")
    except (OSError, ValueError, PoFileError) as error:
        raise InputError(f"The catalogue {path} cannot be used: {error}.") from error
    compiled = io.BytesIO()
    catalogue.charset = "utf-8"
    write_mo(compiled, catalogue)
    compiled.seek(0)
    return gettext.GNUTranslations(compiled)


def _blanks(text: str) -> set[tuple[str | None, ...]]:
    return {tuple(blank) for _, *blank in Formatter().parse(text) if blank[0] is not None}


@contextmanager
def speaking(code: str) -> Iterator[None]:
    token = _current.set(load_language(code))
    try:
        yield
    finally:
        _current.reset(token)


def current_language() -> str:
    return _current.get().code


def tr(text: str, **blanks: object) -> str:
    """Translate, and fill the blanks. Text that no catalogue has stays as it is."""
    words = text and _current.get().words.gettext(text)
    return words.format_map(blanks) if blanks else words


def translatable(text: str) -> str:
    """Mark a constant for the catalogues. It goes through `tr` when it is shown."""
    return text


def translation_note() -> str:
    """Each catalogue says here who translated it."""
    entry = translatable("Translated from English.")
    return "" if _current.get().words is _PLAIN_ENGLISH.words else tr(entry)


def local_number(digits: str) -> str:
    """`35.4` becomes `35,4` where that is the custom."""
    if (locale := _current.get().locale) is None:
        return digits
    from babel.numbers import get_decimal_symbol

    return digits.replace(".", get_decimal_symbol(locale))


def local_day(day: datetime.date, *, short: bool = False) -> str:
    if (locale := _current.get().locale) is None:
        return f"{day.day} {day:%b %Y}" if short else f"{day.day} {day:%B %Y}"
    from babel.dates import format_date

    return format_date(day, "medium" if short else "long", locale)
