"""Units of measure: their symbols, their names in each language, and the factors between them."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from fractions import Fraction
from functools import cache, lru_cache
from itertools import product
from typing import Any, NamedTuple

lazy from pint import UnitRegistry

from scrapy_tidy.values.amounts import cldr
from scrapy_tidy.values.amounts.templates import INVISIBLES
from scrapy_tidy.values.amounts.tokens import Lexicon, Meaning, scan
from scrapy_tidy.values.amounts.unit_table import DIMENSIONS
from scrapy_tidy.values.locales import Locale, locale_for

# Where a spelling comes from. If two units share one, the earlier source wins.
_LOCAL, _TYPED, _ENGLISH, _NARROW = range(4)
_COUNTS = {"one": 1, "two": 2}
_POWER = re.compile(r"(?:(?<=[mMмМ])|(?<=ft|in|yd|mi|mt)|(?<=mts))\^?([23])(?![^\W_]|[.,]\d)")
_PER_100_KM = re.compile(r"(?i)/ ?100 ?(?:km|км)")


class Unit(NamedTuple):
    symbol: str
    dimension: str
    cldr_name: str
    definition: str  # as pint reads it
    spellings: str  # that listings use and CLDR lacks


class Spelling(NamedTuple):
    source: int
    text: str
    unit: Unit


class UnitNames(NamedTuple):
    after: Lexicon  # kind Q, whose value is a list of Spelling
    around: dict[tuple[str, str], Unit]  # by the words before and after the number: 時速 5 km
    alone: dict[str, tuple[int, Unit]]  # forms that include their count: متران is 2 m


UNITS = {row[0]: Unit(row[0], dimension, *row[1:]) for dimension, rows in DIMENSIONS.items() for row in rows}


def hide_digits(text: str) -> str:
    """Respell `m2` and `l/100 km`, so that each digit that is left belongs to a number."""
    if "/" in text:
        text = _PER_100_KM.sub("/hkm", text)
    return _POWER.sub(lambda power: "²" if power[1] == "2" else "³", text)


def squeeze(text: str) -> str:
    return "".join(INVISIBLES.sub("", text).split())


def unit_named(text: str) -> Unit | None:
    """The unit that a symbol or an English name stands for: `m2`, `sq ft`, `minutes`."""
    if text in UNITS:
        return UNITS[text]
    tokens = scan(hide_digits(text), [names_in(locale_for("en")).after])
    return ranked(tokens[0].value, tokens[0].text)[0][0] if len(tokens) == 1 and tokens[0].value else None


def ranked(spellings: list[Spelling], written: str) -> list[list[Unit]]:
    """The units that a text can stand for, in groups of equally likely ones, the likeliest first."""
    written = squeeze(written)
    groups: dict[tuple[bool, int], list[Unit]] = defaultdict(list)
    for source, text, unit in spellings:
        is_exact = source != _NARROW and text in (written, written.removesuffix("."))
        if unit not in groups[not is_exact, source]:
            groups[not is_exact, source].append(unit)
    return [groups[rank] for rank in sorted(groups)]


@lru_cache(maxsize=64)
def names_in(locale: Locale) -> UnitNames:
    """The names of the page's language and of English, and the symbols."""
    local = [(_LOCAL, data.language, cldr.tables_of(data)) for data in cldr.languages_of(locale)]
    return _names([*local, (_ENGLISH, "en", cldr.english_tables())])


@cache
def foreign_names() -> Lexicon:
    """The names of the major languages. Their abbreviations in Latin letters could mean anything."""
    found = (
        spelling
        for language in cldr.MAJOR_LANGUAGES
        for spelling, _ in _cldr_spellings(_LOCAL, language, cldr.load_tables(language))
        if spelling.source == _LOCAL and spelling.text.startswith("{0}")
    )
    after = (spelling._replace(text=spelling.text[3:].strip()) for spelling in found)
    return _lexicon(spelling for spelling in after if len(spelling.text) > 3 or not spelling.text.isascii())


def _names(languages: list[tuple[int, str, cldr.Tables]]) -> UnitNames:
    after = [
        Spelling(_TYPED, text.strip(), unit)
        for unit in UNITS.values()
        for text in (unit.symbol, *filter(None, unit.spellings.split(",")))
    ]
    around: dict[tuple[str, str], Unit] = {}
    alone: dict[str, tuple[int, Unit]] = {}
    for language in languages:
        for spelling, count in _cldr_spellings(*language):
            before, number, text = spelling.text.partition("{0}")
            if not number:
                if count in _COUNTS:
                    alone.setdefault(squeeze(before), (_COUNTS[count], spelling.unit))
            elif squeeze(before):
                around.setdefault((squeeze(before), squeeze(text)), spelling.unit)
            else:
                after.append(spelling._replace(text=text.strip()))
    return UnitNames(_lexicon(after), around, alone)


def _cldr_spellings(source: int, language: str, tables: cldr.Tables) -> Iterator[tuple[Spelling, str]]:
    """Each pattern, such as `{0} Meter`, with its plural form."""
    for width, unit in product(("long", "short", "narrow"), UNITS.values()):
        for count, pattern in tables["unit_patterns"].get(unit.cldr_name, {}).get(width, {}).items():
            if count != "per":
                is_metric = unit.symbol == "hp" and language != "en" and "hp" not in pattern.lower()
                meant = UNITS["PS"] if is_metric else unit  # CLDR has one horsepower for the two
                yield Spelling(_NARROW if width == "narrow" else source, hide_digits(pattern), meant), count


def _lexicon(spellings: Iterable[Spelling]) -> Lexicon:
    """People leave out the dots and spaces of an abbreviation, or add a dot, and mind no capitals."""
    by_variant: dict[str, list[Spelling]] = defaultdict(list)
    for source, text, unit in dict.fromkeys(spellings):
        if any(map(str.isdigit, text.replace("²", "").replace("³", ""))):
            continue
        lowered = text.replace("İ", "i").lower()
        words = lowered.replace(".", " ").split()
        gaps = product(*[(" ", ".", "")] * (len(words) - 1)) if len(words) < 4 else [(" ",) * len(words)]
        variants = {
            "".join(word + gap for word, gap in zip(words, (*between, ""), strict=False)) for between in gaps
        }
        spelling = Spelling(source, squeeze(text), unit)
        for variant in {lowered, *variants, *(f"{variant}." for variant in variants)}:
            by_variant[Lexicon.normal_form(variant)].append(spelling)
    lexicon = Lexicon()
    for variant, meant in by_variant.items():
        lexicon.add([variant], Meaning("Q", meant))
    return lexicon


@cache
def conversion(source: Unit, target: Unit) -> tuple[Fraction, Fraction]:
    """The factor, and the offset that temperatures have, from one unit to another of its dimension."""
    if source == target:
        return Fraction(1), Fraction(0)
    if source.dimension == "temperature":
        zero, one = (
            _registry().Quantity(Fraction(degrees), source.definition).m_as(target.definition)
            for degrees in (0, 1)
        )
        return one - zero, zero
    ratio = _registry().Quantity(source.definition) / _registry().Quantity(target.definition)
    return Fraction(ratio.m_as("")), Fraction(0)


@cache
def _registry() -> Any:
    return UnitRegistry(non_int_type=Fraction)
