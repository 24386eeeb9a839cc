"""Cuts a text into tokens. Each has a one-character kind, so that a grammar is a pattern over kinds.

A `Lexicon` gives words their kinds. `offers` has the legend.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from scrapy_tidy.values.amounts.templates import INVISIBLES, RAISED_MARK

# Scripts that put no spaces around words are matched a character at a time.
_UNSPACED_RANGES = ("\u0e00\u0eff", "\u1000\u109f", "\u1780\u17ff", "\u3040\u9fff", "\uac00\ud7af")
_UNSPACED = "".join(map("-".join, _UNSPACED_RANGES))
_LETTER = r"(?:[^\W\d_]|[\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u0900-\u0dff\u200c\u200d])"
_DASHES = "-‐‑‒–—―−"
_ATOM = re.compile(
    rf"""
    (?P<masked> \d [\d.,]*+ [xX?]{{2}} [\d.,xX?]* )
    | (?P<numeral>
        \d (?: [.,] \d+ )? [eE] [-+]? \d\d? (?! \w | [.,]\d )
      | (?: [1-9]\d{{0,2}} (?: \ \d{{3}} (?!\d) )+ | (?<![\w.,/\u0900-\u0dff]) [.,] \d+ | \d+ )
        (?: [.,'٫٬،⹁{RAISED_MARK}] \d+ )*
        (?: [.,] \ ? [{_DASHES}]{{1,2}} (?! \ ? \d ) )?  # 12,- has no cents
    )
    | (?P<area> (?: [ck]?m | ft | м ) \d (?![\d.,]\d|\d) )  # m2
    | (?: {_LETTER} (?<![{_UNSPACED}]) )+
    | \S
    """,
    re.VERBOSE,
)
_ATOM_KINDS = {"masked": "J", "numeral": "N", "area": "Q"}
_MARKS = str.maketrans("’‘ʼʻ`´[]{}【】٪∕", "''''''()()()%/")
_has_mark = re.compile(f"[{re.escape(''.join(map(chr, _MARKS)))}]").search  # far quicker than translating


class Meaning(NamedTuple):
    kind: str
    value: Any = None


class Token(NamedTuple):
    kind: str
    value: Any
    text: str
    spaced: bool  # from the token before
    run: int  # the index of the first run of digits at or after it

    @property
    def template(self) -> str:
        runs = iter(range(self.run, self.run + len(self.text)))
        return re.sub("[0-9]+", lambda _: f"{{{next(runs)}}}", self.text)


class Lexicon:
    """Phrases and their meanings. A phrase with a capital must match in case; the first one added wins.

    Add all phrases before the first look-up. Most are never needed, so a phrase is cut into atoms only once
    a text has a word with the same initial.
    """

    def __init__(self, lists: Mapping[str, str] | None = None, only_after: str = "") -> None:
        self.only_after = only_after  # kinds, one of which must come just before
        self._by_initial: defaultdict[str, list[tuple[str, Meaning]]] = defaultdict(list)
        self._indexed: set[str] = set()  # the initials whose phrases are in the next two
        self._meanings: dict[tuple[str, ...], Meaning] = {}
        self._longest: dict[str, int] = {}
        for kind, phrases in (lists or {}).items():
            self.add(phrases.split(","), Meaning(kind))

    def add(self, phrases: Iterable[str], meaning: Meaning) -> None:
        for phrase in phrases:
            if phrase := _tidy(phrase):
                self._by_initial[_lower(phrase[0])].append((phrase, meaning))

    def over(self, other: Lexicon) -> Lexicon:
        """Take the phrases of another lexicon too, behind its own."""
        for initial, phrases in other._by_initial.items():
            self._by_initial[initial] += phrases
        return self

    def get(self, word: str) -> Meaning | None:
        """What one word means, in just this case."""
        return self._meanings.get((word,)) if self._has_initial(_lower(word[:1])) else None

    @staticmethod
    def normal_form(phrase: str) -> str:
        """One spelling for the phrases that are the same to a lexicon."""
        return " ".join(atom[0] for atom in _ATOM.finditer(_tidy(phrase)))

    def match(self, atoms: tuple[str, ...], lowered: tuple[str, ...], at: int) -> tuple[int, Meaning | None]:
        """Where the longest phrase at `at` ends, and what it means."""
        if not self._has_initial(lowered[at][0]):
            return at, None
        for end in range(min(at + self._longest.get(lowered[at], 0), len(atoms)), at, -1):
            if meaning := self._meanings.get(atoms[at:end]) or self._meanings.get(lowered[at:end]):
                return end, meaning
        return at, None

    def _has_initial(self, initial: str) -> bool:
        """Whether any phrase starts with it. Those that do can then be looked up."""
        if initial not in self._by_initial:
            return False
        if initial not in self._indexed:
            for phrase, meaning in self._by_initial[initial]:
                key = tuple(atom[0] for atom in _ATOM.finditer(phrase))
                self._meanings.setdefault(key, meaning)
                first = _lower(key[0])
                self._longest[first] = max(len(key), self._longest.get(first, 0))
            self._indexed.add(initial)
        return True


def scan(text: str, lexicons: Sequence[Lexicon]) -> list[Token]:
    """The longest phrase wins, and then the first lexicon."""
    text = _tidy(text)
    found = list(_ATOM.finditer(text))
    atoms = tuple(atom[0] for atom in found)
    lowered = tuple(map(_lower, atoms))
    tokens: list[Token] = []
    at = run = 0
    while at < len(atoms):
        before = tokens[-1].kind if tokens else " "
        end, meaning = at, None
        for lexicon in lexicons:
            if not lexicon.only_after or before in lexicon.only_after:
                match = lexicon.match(atoms, lowered, at)
                if match[0] > end:
                    end, meaning = match
        start = found[at].start()
        if meaning is None or (before == "W" and re.match(r"[A-Za-z] \$", text[start : start + 3])):
            end, meaning = at + 1, Meaning(_plain_kind(found[at]))  # "Plan A $10" is not in A$
        token = Token(*meaning, text[start : found[end - 1].end()], text[start - 1 : start] == " ", run)
        if token.kind == before == "W" and not token.spaced:
            tokens[-1] = tokens[-1]._replace(text=tokens[-1].text + token.text)
        else:
            tokens.append(token)
        at, run = end, run + len(re.findall("[0-9]+", token.text))
    return tokens


def kinds_of(tokens: Iterable[Token]) -> str:
    return "".join([token.kind for token in tokens])


def is_unspaced(character: str) -> bool:
    return any(ends[0] <= character <= ends[1] for ends in _UNSPACED_RANGES)


def is_currency_sign(character: str) -> bool:
    return unicodedata.category(character) == "Sc"


def _plain_kind(atom: re.Match[str]) -> str:
    text = atom[0]
    if atom.lastgroup:
        return _ATOM_KINDS[atom.lastgroup]
    if text in _DASHES:
        before, after = atom.string[: atom.start()][-1:], atom.string[atom.end() :][:1]
        return "-" if text == "−" or after.strip() or (before and is_currency_sign(before)) else "_"
    if text in "()+%/":
        return text
    category = unicodedata.category(text[0])
    return "J" if category == "No" else "W" if category[0] in "LMN" or category == "Sc" else "."


def _tidy(text: str) -> str:
    if not text.isascii():
        text = unicodedata.normalize("NFC", INVISIBLES.sub("", text))
    return " ".join((text.translate(_MARKS) if _has_mark(text) else text).split())


def _lower(text: str) -> str:
    return text.replace("İ", "i").lower()
