"""Magnitudes ("Mio.", "万") and periods ("Monat") from CLDR, a language at a time."""

import pickle
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cache, lru_cache
from itertools import product
from pathlib import Path
from typing import Any

lazy import babel
lazy from babel.core import get_global
lazy from babel.localedata import get_locale_data, resolve_locale_filename

from scrapy_tidy.patterns import lazy_regex
from scrapy_tidy.values.amounts import words
from scrapy_tidy.values.amounts.templates import INVISIBLES
from scrapy_tidy.values.amounts.tokens import Lexicon, Meaning
from scrapy_tidy.values.locales import Locale, locale_for

# Tried for a word that neither the page's language nor English has.
MAJOR_LANGUAGES = (
    *("ar", "cs", "de", "es", "fa", "fr", "hi", "id", "it", "ja", "ko", "nl"),
    *("pl", "pt", "ro", "ru", "sv", "th", "tr", "uk", "vi", "zh", "zh_Hant"),
)
_NUMERALS = "NMJ"  # the kinds that a magnitude can follow
_PERIODS = ("hour", "day", "night", "week", "month", "year")
_MONTHS = "january february march april may june july august september october november december"
_TRAILING = lazy_regex(r"(?P<zeros>0+)\s?(?P<word>[^0;]+)(;.*)?")
_LEADING = lazy_regex(r"(?P<word>[^0;]+?)\s?(?P<zeros>0+)(;.*)?")

_TABLES = (
    *("currency_symbols", "currency_names", "currency_names_plural"),
    *("compact_decimal_formats", "unit_patterns", "territories"),
)

Tables = Mapping[str, Any]


class _Pattern:
    """Stands in for Babel's patterns of dates and numbers. Only their text, `pattern`, is read."""


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        """Importing `babel.dates` takes as long as reading six locales."""
        return _Pattern if module in ("babel.dates", "babel.numbers") else super().find_class(module, name)


def tables_of(data: babel.Locale) -> Tables:
    return get_locale_data(str(data))


@lru_cache(maxsize=4)
def load_tables(name: str) -> Tables:
    """Read the tables of a locale that is needed only once. Babel would keep 1 MB of each for good."""
    parent = get_global("parent_exceptions").get(name) or name.rpartition("_")[0]
    inherited = load_tables(parent) if parent not in ("", "root") else {}
    with Path(resolve_locale_filename(name)).open("rb") as file:
        own = _Unpickler(file).load()
    return {table: {**inherited.get(table, {}), **own.get(table, {})} for table in _TABLES}


@cache
def english_tables() -> Tables:
    """Nearly every run needs these, and many need nothing else that Babel would load with them."""
    tables = load_tables("en")
    symbols = load_tables("root")["currency_symbols"] | tables["currency_symbols"]
    return {**tables, "currency_symbols": symbols}


def languages_of(locale: Locale) -> list[babel.Locale]:
    """The page's own language, and its region's if that is another (en-BR)."""
    spoken = (
        locale_for(f"{locale.language}-{locale.script}") if locale.script else locale_for(locale.language)
    )
    return [data for data in dict.fromkeys((locale.conventions, spoken.conventions)) if data]


@lru_cache(maxsize=256)
def magnitudes(locale: Locale) -> Lexicon:
    """Kind M, with its power of ten."""
    lexicon = Lexicon(only_after=_NUMERALS)
    for data in sorted(languages_of(locale), key=lambda data: data.language != locale.language):
        for word, power in _magnitude_words(tables_of(data)):
            lexicon.add([word], Meaning("M", power))
    return lexicon


@lru_cache(maxsize=256)
def leading_magnitudes(locale: Locale) -> Lexicon:
    """Kind m: a magnitude that comes before its numeral, as in Swahili."""
    lexicon = Lexicon()
    for data in languages_of(locale):
        for word, power in _magnitude_words(tables_of(data), _LEADING):
            lexicon.add([word], Meaning("m", power))
    return lexicon


@cache
def common_magnitudes() -> Lexicon:
    lexicon = Lexicon(only_after=_NUMERALS)
    for power, phrases in words.MAGNITUDES.items():
        lexicon.add(phrases.split(","), Meaning("M", power))
    for word, power in _magnitude_words(english_tables()):
        lexicon.add([word], Meaning("M", power))
    return lexicon


@cache
def foreign_lexicons() -> tuple[Lexicon, Lexicon]:
    """The major languages' magnitudes and periods.

    A magnitude that is short enough to mean something else, or that languages disagree on, has no power.
    """
    powers: dict[str, int | None] = {}
    sizes, times = Lexicon(only_after=_NUMERALS), Lexicon()
    for tables in map(load_tables, MAJOR_LANGUAGES):
        _add_periods(times, tables)
        for word, power in _magnitude_words(tables):
            is_clear = (len(word.rstrip(".")) > 3 or not word.isascii()) and powers.get(word, power) == power
            powers[word] = power if is_clear else None
    for word, agreed in powers.items():
        if len(word) > 1 or not word.isascii():
            sizes.add([word], Meaning("M", agreed))
    return sizes, times


@lru_cache(maxsize=256)
def periods(locale: Locale) -> Lexicon:
    """Kind T, with its English name; and months, as kind Q."""
    lexicon = Lexicon()
    for data in languages_of(locale):
        _add_periods(lexicon, tables_of(data))
        lexicon.add(map(str.lower, data.months["format"]["wide"].values()), Meaning("Q"))
    return lexicon


@cache
def english_periods() -> Lexicon:
    lexicon = Lexicon()
    _add_periods(lexicon, english_tables())
    lexicon.add(_MONTHS.split(), Meaning("Q"))
    return lexicon


def _add_periods(lexicon: Lexicon, tables: Tables) -> None:
    for period, width in product(_PERIODS, ("long", "short")):
        for form, pattern in tables["unit_patterns"].get(f"duration-{period}", {}).get(width, {}).items():
            word = pattern.replace("{0}", "").strip().lower()
            if form != "per" and "{0}" in pattern and (len(word) > 1 or not word.isascii()):
                lexicon.add([word, word.rstrip(".")], Meaning("T", period))


def _magnitude_words(tables: Tables, order: re.Pattern[str] = _TRAILING) -> Iterator[tuple[str, int]]:
    """A single letter keeps its case: M is not m."""
    found: dict[str, list[int]] = defaultdict(list)
    for forms in tables["compact_decimal_formats"].values():
        for patterns in forms.values():
            for size, pattern in patterns.items():
                if parts := order.fullmatch(INVISIBLES.sub("", pattern.pattern)):
                    found[parts["word"].replace("'", "")].append(len(size) - len(parts["zeros"]))
    for word, powers in found.items():
        power = max(powers, key=powers.count)  # a few of CLDR's patterns miscount their zeros
        for spelling in (word, word.rstrip(".")):
            yield spelling if len(spelling) == 1 else spelling.lower(), power
