"""What dateparser and CLDR know of a language, as phrases and their meanings."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.util import find_spec, module_from_spec, spec_from_file_location
from itertools import chain
from pathlib import Path
from typing import Any

lazy import babel
lazy from babel.localedata import get_locale_data

from scrapy_tidy.patterns import lazy_regex
from scrapy_tidy.values.dates.symbols import CONSTANTS, Meaning, Token, constant

Entry = tuple[str, Meaning]
Pattern = tuple[str, Token, str]  # "vor {0} Tagen", its unit and its direction

_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
_UNIT_NAMES = {
    "century": Token("Y", 100),
    "decade": Token("Y", 10),
    "year": Token("Y", 1),
    "month": Token("O", 1),
    "fortnight": Token("K", 2),
    "week": Token("K", 1),
    "day": Token("D", 1),
    "hour": Token("H", 1),
    "minute": Token("I", 1),
    "second": Token("S", 1),
}
# The first of the twelve hours in which a part of the day places a time.
_DAY_PARTS = {
    "am": 0,
    "morning": 0,
    "noon": 6,
    "afternoon": 11,
    "pm": 12,
    "evening": 13,
    "night": 18,
    "midnight": 18,
}
_SYMBOLS = {"ago": "<", "in": ">", "skip": "_"}
_PHRASE_KEYS = frozenset((*_MONTHS, *_WEEKDAYS, *_UNIT_NAMES, *_DAY_PARTS, *_SYMBOLS))
_DIRECTIONS = {"last": -1, "this": 0, "next": 1}
_TENSES = {"past": "<", "future": ">"}
_NUMBER_GROUP = lazy_regex(r"\(\\d[^)]*\)(?:\\s\*)?")
_AMOUNT_IN_WORDS = lazy_regex(r"(?:\^|\(\?<![^)]*\))?([^\\()\[?|]+)(?:\(([\w|]+)\)|\(\?=.*)?")
_FORMAT_LITERAL = lazy_regex(r"'([^']+)'|[A-Za-z]+|([^\sA-Za-z'{}\d]+)")
_MONTH_WITH_AFFIXES = lazy_regex(r"([^\WA-Za-z]*)MMM(M?)('\w+'|[^\WA-Za-z]*)")  # Hebrew and Basque join them
FILLER = (Token("_"),)


@cache
def _dateparser_folder() -> Path:
    spec = find_spec("dateparser")
    assert spec
    assert spec.origin
    return Path(spec.origin).parent


def dateparser_module(name: str) -> Any:
    """One of dateparser's data modules, without the cost of importing the package."""
    spec = spec_from_file_location(name, _dateparser_folder() / f"{name}.py")
    assert spec
    assert spec.loader
    module = module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


@cache
def languages() -> dict[str, list[str]]:
    """Each language's data modules, one a script; the most used languages come first."""
    modules = defaultdict(list)
    for name in dateparser_module("data/languages_info").language_order:
        modules[name.partition("-")[0]].append(name)
    return dict(modules)


@cache
def language_ranks() -> dict[str, int]:
    return {language: rank for rank, language in enumerate(languages())}


def dateparser_data(language: str) -> Iterator[dict[str, Any]]:
    """A language's tables. Those who read them skip any key that they don't know."""
    for name in languages().get(language, ()):
        info = dateparser_module(f"data/date_translation_data/{name}").info
        yield info
        yield from info.get("locale_specific", {}).values()


def dateparser_entries(info: dict[str, Any]) -> Iterator[Entry]:
    for key, phrases in info.items():
        if key in _MONTHS:
            yield from (_month(phrase, _MONTHS.index(key) + 1) for phrase in phrases)
        elif key in _WEEKDAYS:
            yield from (_weekday(phrase, _WEEKDAYS.index(key)) for phrase in phrases)
        elif key in _UNIT_NAMES:
            yield from ((phrase, (_UNIT_NAMES[key],)) for phrase in phrases)
        elif key in _DAY_PARTS:
            yield from ((phrase, (Token("A", _DAY_PARTS[key]),)) for phrase in phrases)
        elif symbol := _SYMBOLS.get(key):
            yield from ((phrase, (Token(symbol),)) for phrase in phrases)
    for name, phrases in info.get("relative-type", {}).items():
        if meaning := relative_meaning(name):
            yield from ((phrase, meaning) for phrase in phrases)


def dateparser_phrases(info: dict[str, Any]) -> Iterator[str]:
    """All of a language's phrases, without the cost of their meanings."""
    lists = [phrases for key, phrases in info.items() if key in _PHRASE_KEYS]
    yield from map(" ".join, chain(lists, info.get("relative-type", {}).values()))
    yield _NUMBER_GROUP.sub(" ", " ".join(chain(*info.get("relative-type-regex", {}).values())))
    yield from (phrase for phrase, *_ in dateparser_amounts(info))


def relative_meaning(name: str) -> Meaning:
    """The meaning of "1 day ago night", "in 1 week", "1 year" or "last monday". Any other has none."""
    try:
        return _relative_meaning(*name.split())
    except KeyError, IndexError, TypeError, ValueError:  # a later dateparser may know more
        return ()


def _relative_meaning(first: str, second: str, *rest: str) -> Meaning:
    if first in _DIRECTIONS:
        return (Token("L", (_WEEKDAYS.index(second), _DIRECTIONS[first])),)
    if not rest:
        return Token("c", constant(int(first))), _UNIT_NAMES[second]
    amount, unit = (int(second), rest[0]) if first == "in" else (-int(first), second)
    day_parts = (Token("A", _DAY_PARTS[word]) for word in rest if word in _DAY_PARTS)
    return Token("R", (amount, _UNIT_NAMES[unit])), *day_parts


def dateparser_patterns(info: dict[str, Any]) -> Iterator[Pattern]:
    for name, patterns in info.get("relative-type-regex", {}).items():
        match = re.fullmatch(r"(in )?\\1 (\w+)( ago)?", name)
        if match and match[2] in _UNIT_NAMES:
            direction = ">" if match[1] else "<" if match[3] else "_"
            for pattern in patterns:
                yield _NUMBER_GROUP.sub("{0}", pattern).replace("s?", "s"), _UNIT_NAMES[match[2]], direction


def dateparser_amounts(info: dict[str, Any]) -> Iterator[tuple[str, Token, str]]:
    """Words that stand for a number, with the unit that they include if any: "zwei", "полчаса"."""
    for rule in info.get("simplifications", ()):
        for pattern, replacement in rule.items():
            words = _AMOUNT_IN_WORDS.fullmatch(pattern)
            amount = re.fullmatch(r"(\d+)(?: (\D+))?", replacement)
            if words and amount and int(amount[1]) in CONSTANTS:
                for ending in (words[2] or "").split("|"):
                    yield words[1] + ending, Token("c", constant(int(amount[1]))), amount[2] or ""


def cldr_entries(locale: babel.Locale) -> Iterator[Entry]:
    for format_ in locale.date_formats.values():
        if match := _MONTH_WITH_AFFIXES.search(format_.pattern):
            for number, name in locale.months["format"]["wide" if match[2] else "abbreviated"].items():
                yield _month(match[1] + name + match[3], number)
    for context in ("format", "stand-alone"):
        for width in ("wide", "abbreviated"):
            yield from (_month(name, number) for number, name in locale.months[context][width].items())
            yield from (_weekday(name, number) for number, name in locale.days[context][width].items())
            for part, name in locale.day_periods[context][width].items():
                yield from day_part(name, part.rstrip("12"))
    narrow = locale.days["format"]["narrow"]  # an initial elsewhere, but a word in Chinese: 2月25日(三)
    yield from (_weekday(name, number) for number, name in narrow.items() if locale.language == "zh")
    yield from ((name, (Token("!_"[era]),)) for era, name in locale.eras["abbreviated"].items())
    for unit, field in _relative_fields(locale):
        for amount, phrase in field.get("relative", {}).items():
            yield phrase, (Token("R", (int(amount), unit)),)
        for tense, direction in _TENSES.items():
            forms = dict(field.get(tense, {}))
            for count, amount in (("one", 1), ("two", 2)):
                # A form that belongs to one count needs no number: "час назад", "قبل يومين".
                if (
                    count in forms
                    and forms[count] not in (forms.get("few"), forms["other"])
                    and (amount == 1 or "{" not in forms[count])
                ):
                    meaning = Token("c", constant(amount)), unit, Token(direction)
                    yield forms[count].replace("{0}", ""), meaning


def day_part(name: str, part: str) -> Iterator[Entry]:
    if part in ("noon", "midnight"):
        yield name, (Token("N", constant(12 * (part == "noon"))),)
    if part in _DAY_PARTS:
        yield name, (Token("A", _DAY_PARTS[part]),)


def cldr_patterns(locale: babel.Locale) -> Iterator[Pattern]:
    for unit, field in _relative_fields(locale):
        for tense, direction in _TENSES.items():
            for pattern in field.get(tense, {}).values():
                if "{0}" in pattern and pattern[0] not in "+-−":
                    yield pattern, unit, direction


def cldr_literals(locale: babel.Locale) -> Iterator[str]:
    """The words that a locale's formats put between the parts of a date: "de", "г.", "klo"."""
    for formats in (locale.date_formats, locale.time_formats, locale.datetime_formats):
        for format_ in formats.values():
            for quoted, bare in _FORMAT_LITERAL.findall(getattr(format_, "pattern", format_)):
                yield quoted or bare


def _relative_fields(locale: babel.Locale) -> Iterator[tuple[Token, Any]]:
    fields = get_locale_data(str(locale))["date_fields"]  # a Locale has no accessor for them
    for name, unit in _UNIT_NAMES.items():
        yield from (
            (unit, fields[name + width]) for width in ("", "-short", "-narrow") if name + width in fields
        )


def pattern_entries(patterns: Iterable[Pattern]) -> Iterator[Entry]:
    """The text on either side of a pattern's number means what all the patterns that have it agree on."""
    units, directions = defaultdict(set), defaultdict(set)
    partners: defaultdict[str, set[str]] = defaultdict(set)
    for pattern, unit, direction in patterns:
        sides = [side.strip(" .").lower() for side in pattern.split("{0}")]
        for side in filter(None, sides):
            units[side].add(unit)
            directions[side].add(direction)
            partners[side].update(other for other in sides if other and other != side)
    for side, found in units.items():
        meaning = list(found) if len(found) == 1 else []
        # In "před {0} dny", "dny" says nothing of the direction, though only the past uses it.
        told = meaning and " " not in side and any(len(directions[other]) == 1 for other in partners[side])
        if len(directions[side]) == 1 and not told:
            meaning.append(Token(*directions[side]))
        yield side, tuple(meaning) or FILLER


def _month(name: str, number: int) -> Entry:
    before, *after = re.split(r"\d+", name)
    if not after:
        return name, (Token("M", constant(number)),)
    return (before, (Token("p"),)) if before else (after[0], (Token("o"),))


def _weekday(name: str, number: int) -> Entry:
    before, *after = re.split(r"\d+", name)
    if after:
        return before, (Token("w"),)
    return name, (Token("V" if len(name.strip(".()")) <= (3 if name < "\u0900" else 1) else "W", number),)
