"""Finds the language in which a text is a date: the page's own, or else another."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

lazy import babel

from scrapy_tidy.patterns import lazy_regex
from scrapy_tidy.values.dates import sources
from scrapy_tidy.values.dates.grammar import Ends, Point
from scrapy_tidy.values.dates.labels import find_date
from scrapy_tidy.values.dates.symbols import Token
from scrapy_tidy.values.dates.vocabulary import (
    UNKNOWN_WORD,
    Zones,
    fold,
    languages_by_word,
    split,
    vocabulary,
)
from scrapy_tidy.values.dates.zones import zone_names
from scrapy_tidy.values.locales import Locale, locale_for

_MAX_LANGUAGES = 8
_COMMONEST_LANGUAGES = 10
_OLD_CODES = {"no": "nb", "iw": "he", "in": "id"}
_NUMERIC_CUE = lazy_regex(r"0[^0]{1,3}0|(?<![0A-Za-z])0000(?!0)")
_THAI = lazy_regex("[\u0e00-\u0e7f]")
_ZONE_IN_FULL = lazy_regex(r"(?<=[+-]0000) \([^\d()]+\)$")  # as JavaScript adds it
_ZONE_BY_PLACE = lazy_regex(
    r"\b((?:Africa|America|Asia|Atlantic|Australia|Europe|Pacific)/[A-Za-z_/-]+)[\])]?$"
)


class Shape(NamedTuple):
    readings: dict[str, Ends]  # by the order of day, month and year; under "" if there is only one
    separator: str
    weekday: int | None
    thai: bool
    may_be_month: bool  # 12/25 may be December 2025
    lossy: bool


@lru_cache(maxsize=8192)
def read_shape(encoded: bytes, locale: Locale, whole: bool) -> Shape | None:
    """`encoded` is a text with every digit turned to 0, so a whole column has only a few of them."""
    text = encoded.decode(errors="replace")
    if ")" in text:
        text = _ZONE_IN_FULL.sub("", text)
    place = _ZONE_BY_PLACE.search(text) if "/" in text else None
    if place:
        text = f"{text[: place.start()]} Z"
    pieces = split(text)
    if not _NUMERIC_CUE.search(text) and _is_junk(pieces, locale):
        return None
    numbers = [piece for piece in pieces if piece[0].isdigit()]
    if numbers != re.findall("0+", text):  # folding made digits of something else, such as ½
        return None
    zones: Zones = {fold(name): ((Token("Z", name),),) for name in numbers and zone_names(text)}
    if place:
        zones["z"] = ((Token("Z", place[1]),),)
    is_code = text.isascii() and " " not in text  # LG4JAN73-IIA
    ends = _read_any_language(pieces, zones, locale, whole, skip=not (whole or is_code))
    if not ends:
        return None
    start, end = ends
    thai = locale.language == "th" or locale.region == "TH" or bool(_THAI.search(text))
    separator = start.separator or (end or start).separator
    may_be_month = start.is_two_numbers() and (end or start).year is None and start.tense != "<"
    return Shape(_readings(start, end), separator, start.weekday, thai, may_be_month, start.lossy)


def _is_junk(pieces: list[str], locale: Locale) -> bool:
    """A quick test, as a column of junk has as many shapes as values."""
    for language, cldr in _own_languages(locale):
        if not vocabulary(language, cldr).cues.isdisjoint(pieces):
            return False
    words = {piece for piece in pieces if piece[0].isalpha()}
    return not any(words <= languages_by_word(rare).keys() for rare in _rarities("0" in "".join(pieces)))


@lru_cache(maxsize=1024)
def _own_languages(locale: Locale) -> list[tuple[str, babel.Locale | None]]:
    """The page's language, its country's, and English; each with the CLDR locale that adds to its words."""
    found: dict[str, babel.Locale | None] = {}
    country = Locale(region=locale.region) if locale.region else locale
    for candidate in (locale, locale_for(locale.language), country):
        cldr = candidate.conventions
        if cldr and (candidate is country or cldr.language == locale.language):
            found.setdefault(_OLD_CODES.get(cldr.language, cldr.language), cldr)
        elif candidate.language and not candidate.region:
            found.setdefault(_OLD_CODES.get(candidate.language, candidate.language), None)
    return list((found | {"en": None}).items())


def _read_any_language(
    pieces: list[str], zones: Zones, locale: Locale, whole: bool, skip: bool
) -> Ends | None:
    (language, cldr), *others = _own_languages(locale)
    words = vocabulary(language, cldr).tokenize(pieces, zones)
    if ends := find_date(words, whole, skip):
        return ends
    for other in others:
        # The page's words lie over the English ones, so English can only help where all are known.
        worth_trying = other[0] != "en" or UNKNOWN_WORD not in words
        if worth_trying and (
            ends := find_date(vocabulary(*other).tokenize(pieces, zones), whole, skip=False)
        ):
            return ends
    if language == "en" and pieces[-1:] == ["ago"] and len(pieces) > 2:  # and no "agosto"
        return None
    # Many pages claim English wrongly. Any other language is believed, where it knows the words.
    has_number = any(piece[0] == "0" for piece in pieces)
    if language == "en" or (has_number and UNKNOWN_WORD in words):
        # Among unknown words, nothing less than a whole date is believed in a language that nobody named.
        skip = skip and "0000" in pieces and ("0" in pieces or "00" in pieces)
        return _read_foreign(pieces, zones, has_number, whole, skip)
    return None


def _read_foreign(pieces: list[str], zones: Zones, has_number: bool, whole: bool, skip: bool) -> Ends | None:
    """Try the languages that know most of the words. They must agree: "listopad" is October or November."""
    words = {piece for piece in pieces if piece[0].isalpha()}
    if not words:
        return None
    # Almost any short word is a month or a "today" in some language.
    short = len("".join(words).encode()) <= 3
    for place, (rare, equals) in enumerate(_candidate_languages(words, zones, has_number, skip)):
        found = set()
        for language in equals:
            tokens = vocabulary(language, None).tokenize(pieces, zones)
            if not (ends := find_date(tokens, whole, skip and place == 0)):
                continue
            point = ends[1] or ends[0]
            if point.steps:
                plausible = (
                    has_number or not short or sources.language_ranks()[language] < _COMMONEST_LANGUAGES
                )
            else:
                plausible = not (short or rare)
            if None not in (point.year, point.day) or (plausible and UNKNOWN_WORD not in tokens):
                found.add(ends)
        if found:
            return found.pop() if len(found) == 1 else None
    return None


def _candidate_languages(
    words: set[str], zones: Zones, has_number: bool, skip: bool
) -> Iterator[tuple[bool, list[str]]]:
    """Languages that know equally many of the words, and whether they are rare. Those load last."""
    for rare in _rarities(has_number):
        known = languages_by_word(rare)
        if skip or words - zones.keys() <= known.keys():
            votes = Counter(*known.get(word, ()) for word in words)
            del votes["en"]
            ranked = sorted(votes, key=lambda name: (-votes[name], sources.language_ranks()[name]))
            yield from ((rare, list(equals)) for _, equals in groupby(ranked[:_MAX_LANGUAGES], votes.get))


def _rarities(has_number: bool) -> tuple[bool, ...]:
    """A word alone is never believed to be of a rare language."""
    return (False, True) if has_number else (False,)


def _readings(start: Point, end: Point | None) -> dict[str, Ends]:
    if not (start.separator or (end and end.separator)):
        return {"": (start, end)}
    orders = start.orders & (end or start).orders
    return {order: (_reordered(start, order), end and _reordered(end, order)) for order in orders}


def _reordered(point: Point, order: str) -> Point:
    if not point.separator or order == "DMY":
        return point
    if order == "MDY":
        return point._replace(day=point.month, month=point.day)
    return point._replace(year=point.day, day=point.year)
