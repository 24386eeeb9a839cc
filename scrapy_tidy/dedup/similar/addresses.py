"""Whether two street addresses are one place."""

import re
from enum import Enum, auto
from sys import intern
from typing import NamedTuple

from scrapy_tidy.dedup.folding import address_words
from scrapy_tidy.dedup.similar.words import MOST_WORDS, Words, pair_up
from scrapy_tidy.values.names import word_set

_UNIT = re.compile(
    r"(?:#|\b(?:suite|ste|unit|apt|apartment|flat|room|rm|floor|fl)\b\.?) ?#? ?(?:\w?-?\d\w*|\w\b)", re.I
)
_HOUSE_NUMBER = re.compile(r"(\d{1,6})[a-z]?")
_ORDINAL = re.compile(r"(\d+)(?:st|nd|rd|th)")
_DIRECTIONS = frozenset({"n", "s", "e", "w", "ne", "nw", "se", "sw"})
_STREET_TYPES = word_set("st ave blvd rd dr ln ct pl sq ter pkwy hwy cir cres trl way")
_FILLERS = _STREET_TYPES | word_set("rue via calle rua ul de del la le les du des da do di the of and at")
_CITY_FILLERS = frozenset({"city", "greater", "area", "metropolitan", "metro", "the", "of"})
# Most towns have such a street, so a chain can have the same address in two of them.
_EVERYWHERE = word_set(
    "main high market church station park broadway oak elm maple ctr king queen haupt bahnhof"
)


class Place(Enum):
    SAME = auto()
    UNKNOWN = auto()
    OTHER = auto()


class Address(NamedTuple):
    number: str = ""
    street: Words = ()
    direction: str = ""
    town: Words = ()
    postcode: str = ""


def read_address(text: str, town: str, postcode: str) -> Address:
    """The street is the first part with a number. What follows it stands for a missing `town`."""
    parts = [words for part in _UNIT.sub("", text).split(",") if (words := address_words(part))]
    at = next((at for at, part in enumerate(parts) if any(map(_HOUSE_NUMBER.fullmatch, part))), 0)
    words, rest = parts[at] if parts else [], parts[at + 1 :]
    if len(words) == 1 and len(parts) > 1 and words[0].isdigit():  # "12, Rue Cler" or "Via Roma, 12"
        words += parts[at - 1] if at else rest.pop(0)
    number, words = _take_number(words[:MOST_WORDS])
    direction = next((word for word in words if word in _DIRECTIONS), "")
    end = next((at for at in range(1, len(words)) if _ends_street(words, at)), len(words))
    after = [word for word in words[end + 1 :] if word not in _DIRECTIONS]
    street = [match[1] if (match := _ORDINAL.fullmatch(word)) else word for word in words[:end]]
    street += [word for word in after[:1] if word.isdigit() and len(word) < 4]  # "County Road 12"
    named = [word for word in street if word not in _FILLERS and word not in _DIRECTIONS]
    return Address(
        number,
        tuple(map(intern, named or street)),
        direction,
        town_words(address_words(town) if town else rest[0] if rest else after),
        "".join(address_words(postcode.partition("-")[0])) if postcode else "",
    )


def town_words(words: list[str]) -> Words:
    return tuple(intern(word) for word in words[:MOST_WORDS] if word.isalpha() and word not in _CITY_FILLERS)


def compare_addresses(one: Address, other: Address) -> Place:
    if _differ(one.number, other.number) or _differ(one.direction, other.direction):
        return Place.OTHER
    has_streets = bool(one.street and other.street)
    if has_streets and one.street != other.street and not pair_up(one.street, other.street).is_contained:
        return Place.OTHER
    if not (has_streets and one.number and other.number):
        if _is_elsewhere(one, other):
            return Place.OTHER
        return Place.SAME if has_streets and one.number == other.number else Place.UNKNOWN
    # Directories disagree on districts and postcodes, so one of them alone is rarely proof.
    if one.street[0] in _EVERYWHERE:
        return Place.OTHER if _is_elsewhere(one, other) else Place.SAME
    if _has_other_town(one, other) and (one.street[0].isdigit() or _differ(one.postcode, other.postcode)):
        return Place.OTHER
    return Place.SAME


def _take_number(words: list[str]) -> tuple[str, list[str]]:
    """The house number, which may come before or after the street, and the words that are left."""
    for at, word in enumerate(words):
        if number := _HOUSE_NUMBER.fullmatch(word):
            before, after = words[:at], words[at + 1 :]
            comes_first = _FILLERS.isdisjoint(before) and not all(map(str.isdigit, after))
            if comes_first and after[0].isdigit() and not _STREET_TYPES.issuperset(after[1:2]):
                del after[0]  # "7146-48 Ashland"
            return number[1], after if comes_first else before or after
    return "", words


def _ends_street(words: list[str], at: int) -> bool:
    """The `St` of `N St Louis Ave` doesn't."""
    return words[at] in _STREET_TYPES and not (at == 1 and words[0] in _DIRECTIONS and len(words) > 2)


def _is_elsewhere(one: Address, other: Address) -> bool:
    if one.postcode and other.postcode:
        return one.postcode != other.postcode
    return _has_other_town(one, other)


def _has_other_town(one: Address, other: Address) -> bool:
    if not (one.town and other.town):
        return False
    initials = ["".join(word[0] for word in town) for town in (one.town, other.town)]
    is_abbreviated = other.town[0].startswith(initials[0]) or one.town[0].startswith(initials[1])
    return not (
        pair_up(one.town, other.town).is_contained or (is_abbreviated and max(map(len, initials)) > 1)
    )


def _differ(one: str, other: str) -> bool:
    return bool(one and other) and one != other
