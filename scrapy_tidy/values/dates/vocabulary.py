"""A language's words, and the tokens that they make of a text."""

import string
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import chain

lazy import babel

from scrapy_tidy.patterns import lazy_regex
from scrapy_tidy.values.dates import sources
from scrapy_tidy.values.dates.sources import FILLER, Entry
from scrapy_tidy.values.dates.symbols import UNITS, Choices, Meaning, Token, constant
from scrapy_tidy.values.dates.words import (
    DAY_PARTS,
    DIRECTED_LABELS,
    ERAS,
    NUMBERS,
    PHRASES,
    REMARKS,
    TERSE_UNITS,
    WORDS,
    ZONES,
)

Zones = dict[str, Choices]

# Scripts that don't space their words (Thai to Myanmar, Khmer, kana, Han, Hangul) match letter by letter.
_UNSPACED = "\u0e00-\u109f\u1780-\u17ff\u3040-\u9fff\uac00-\ud7af"
_MARKS = r"\s\d!-@\[-`{-~"
_PIECE = lazy_regex(rf"0+|[^{_MARKS}{_UNSPACED}]+|\S")
_NOT_LETTERS = lazy_regex(f"[{_MARKS}]+")
_FOLD = str.maketrans(
    dict.fromkeys(map(chr, range(0x300, 0x370)), "")  # accents, which sites often leave out
    | dict.fromkeys(map(chr, range(0x64B, 0x653)), "")  # Arabic vowel signs
    | dict.fromkeys(
        "\u200b\u200c\u200d\u200e\u200f\u061c\u202a\u202b\u202c\u2066\u2067\u2068\u2069\ufeff", " "
    )
    | dict.fromkeys('[]{}"“”«»【】@*°', " ")
    | dict.fromkeys("–—―〜→", "~")
    | dict.fromkeys("‐‑−", "-")
    | dict.fromkeys("’‘ʼʻ`׳", "'")
    | dict.fromkeys("();、،၊", ",")
    | dict.fromkeys("·•・", "|")
    | dict.fromkeys("。॰", ".")
    | {"ı": "i"}
)
_PUNCTUATION = {mark: ((Token(mark),),) for mark in ":./,+'|-~"}
_PUNCTUATION["−"] = ((Token("m"),),)
_CUES = f"MopWVwRL{UNITS}"
_COMMON_LANGUAGES = 45
_INSIDE_WORDS = frozenset(".'-/")
UNKNOWN_WORD: Choices = ((Token("?"),),)
_LIKELIEST_FIRST = ("M", "op", "N", "RL", UNITS, "A", "<>", "c", "_", "WVw", "!")
_RANK = {symbol: rank for rank, symbols in enumerate(_LIKELIEST_FIRST) for symbol in symbols}


def fold(text: str) -> str:
    if text.isascii():
        return text.lower().translate(_FOLD)
    # Ordinal marks go first, or they would become letters.
    text = unicodedata.normalize("NFKD", text.replace("º", " ").replace("ª", " ")).casefold()
    return unicodedata.normalize("NFC", text.translate(_FOLD))


def split(shape: str) -> list[str]:
    """Cut a text whose digits are all 0 into numbers, words and marks."""
    text = " ".join(fold(shape).split()).replace(" -0", " −0")
    return _PIECE.findall(text.replace(" -", " ~").replace("- ", "~ "))


def _key(phrase: str) -> str:
    return _NOT_LETTERS.sub("", fold(phrase))


class Vocabulary:
    """Gives the words of one language their meanings.

    Phrases are kept without spaces, dots and hyphens, so "a.m.", "a. m." and "am" are one.
    """

    def __init__(self, phrases: dict[str, Choices], cues: set[str]) -> None:
        self.phrases = phrases
        self.cues = cues  # a date in words has one of these pieces
        self._beginnings = {key[:end] for key in phrases for end in range(1, len(key) + 1)}

    def over(self, other: Vocabulary) -> Vocabulary:
        """Take the words of another vocabulary too, behind its own."""
        self.phrases = other.phrases | self.phrases
        self.cues |= other.cues
        self._beginnings |= other._beginnings
        return self

    def tokenize(self, pieces: list[str], zones: Zones) -> list[Choices]:
        found: list[Choices] = []
        position = slot = 0
        while position < len(pieces):
            piece = pieces[position]
            position += 1
            if piece[0] == "0":
                found.append(((Token({1: "n", 2: "t", 4: "y"}.get(len(piece), "x"), (slot, len(piece))),),))
                slot += 1
            elif piece in _PUNCTUATION:
                found.append(_PUNCTUATION[piece])
            else:
                choices, position = self._longest(pieces, position - 1)
                found.append(choices + zones.get(piece, ()) or UNKNOWN_WORD)
        return found

    def _longest(self, pieces: list[str], start: int) -> tuple[Choices, int]:
        longest: tuple[Choices, int] = (), start + 1
        key = ""
        for position in range(start, len(pieces)):
            if pieces[position] not in _INSIDE_WORDS:
                key += pieces[position]
                if key not in self._beginnings:
                    break
                if key in self.phrases:
                    longest = self.phrases[key], position + 1
        return longest


@lru_cache(maxsize=256)
def vocabulary(language: str, cldr: babel.Locale | None) -> Vocabulary:
    """A language's words over the English ones, which turn up on every page."""
    own = Vocabulary(*_phrases(language, [cldr] if cldr else []))
    return own if language == "en" else own.over(vocabulary("en", None))


def _phrases(language: str, cldr: list[babel.Locale]) -> tuple[dict[str, Choices], set[str]]:
    infos = list(sources.dateparser_data(language))
    patterns = chain(*map(sources.cldr_patterns, cldr), *map(sources.dateparser_patterns, infos))
    entries = chain(
        sources.pattern_entries(patterns),
        *map(sources.cldr_entries, cldr),
        *map(sources.dateparser_entries, infos),
        *(sources.day_part(name, part) for part, name in DAY_PARTS.get(language, {}).items()),
        _numbers(language),
    )
    found: defaultdict[str, list[Meaning]] = defaultdict(list)
    cues: set[str] = set()

    def meanings_of(phrase: str, meaning: Meaning) -> list[Meaning]:
        """The phrase's meanings so far. Notes its cues too, if this meaning could make a date."""
        pieces = _PIECE.findall(_NOT_LETTERS.sub(" ", fold(phrase)))
        key = "".join(pieces)
        if pieces and any(token.symbol in _CUES for token in meaning):
            cues.update((key, max(pieces, key=len)))
        return found[key]

    for phrase, meaning in dict.fromkeys(entries):
        meanings_of(phrase, meaning).append(meaning)
    for phrase, number, unit in chain(*map(sources.dateparser_amounts, infos)):
        units = (
            [meaning for meaning in found.get(_key(unit), ()) if meaning[0].symbol in UNITS] if unit else [()]
        )
        for meaning in units[:1]:
            meanings_of(phrase, meaning).append((number, *meaning))
    for literal in chain(*map(sources.cldr_literals, cldr)):
        if not any(meaning[0].symbol in "YDopM" for meaning in found[_key(literal)]):
            found[_key(literal)].append(FILLER)
    for meanings in found.values():
        if len({meaning for meaning in meanings if meaning[0].symbol == "M"}) > 1:
            meanings.clear()  # two months that differ only by an accent
        meanings.sort(key=lambda meaning: _RANK[meaning[0].symbol])
    for phrase, meaning in reversed(list(_typed_entries(language))):
        meanings_of(phrase, meaning).insert(0, meaning)
    return {key: tuple(dict.fromkeys(meanings)) for key, meanings in found.items() if key and meanings}, cues


def _typed_entries(language: str) -> Iterator[Entry]:
    for symbol, phrases in WORDS.get(language, {}).items():
        yield from ((phrase, (Token(*symbol),)) for phrase in phrases.split(","))
    for way, phrases in DIRECTED_LABELS.get(language, {}).items():
        for meaning in (Token("B", way if way == "<" else None), Token(way)):
            yield from ((phrase, (meaning,)) for phrase in phrases.split(","))
    yield from ((phrase, (Token("B"),)) for phrase in REMARKS.get(language, "").split(",") if phrase)
    for name, phrases in PHRASES.get(language, {}).items():
        yield from ((phrase, sources.relative_meaning(name)) for phrase in phrases.split(","))
    if language == "en":
        yield from ((era, (Token("E", year),)) for era, year in ERAS.items())
        for zone, phrases in ZONES.items():
            yield from ((phrase, (Token("Z", zone),)) for phrase in phrases.split(","))
        yield from ((phrase, (Token("O", 1),)) for phrase in ("mons", "mth", "mths", "mnth", "mnths"))
        yield from (("mon", (meaning,)) for meaning in (Token("V", 0), Token("O", 1)))
        for unit, phrases in TERSE_UNITS.items():
            yield from ((phrase, (Token(unit, 1), Token("e"))) for phrase in phrases.split(","))


def _numbers(language: str) -> Iterator[Entry]:
    for number, forms in enumerate(NUMBERS.get(language, "").split(","), 1):
        yield from ((form, (Token("c", constant(number)),)) for form in forms.split("/"))


@cache
def languages_by_word(rare: bool) -> dict[str, list[str]]:
    """The languages that have each word: English, and either the common ones or the rare."""
    names = list(sources.languages())
    found = defaultdict(list)
    for language in ["en", *names[_COMMON_LANGUAGES:]] if rare else names[:_COMMON_LANGUAGES]:
        phrases = [phrase for phrase, _ in chain(_typed_entries(language), _numbers(language))]
        phrases += string.ascii_lowercase if language == "en" else ""  # as in "p.m."
        phrases += chain.from_iterable(map(sources.dateparser_phrases, sources.dateparser_data(language)))
        words = " ".join(set(" ".join(phrases).split()))  # most of them repeat, and folding is slow
        for word in set(_PIECE.findall(_NOT_LETTERS.sub(" ", fold(words)))):
            found[word].append(language)
    return dict(found)
