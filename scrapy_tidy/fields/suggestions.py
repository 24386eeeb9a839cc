"""Finds the columns that would suit `quantity` or `country`, which are never guessed."""

from collections.abc import Iterable

from scrapy_tidy.values.locales import UNKNOWN
from scrapy_tidy.values.names import words_of
lazy from scrapy_tidy.values.amounts.quantities import read_quantity
lazy from scrapy_tidy.values.amounts.units import unit_named
lazy from scrapy_tidy.values.countries import read_country

# "CA" and "Jordan" are countries only where the name says so.
_COUNTRY_WORDS = frozenset({"country", "nation", "origin", "land", "pays", "pais", "país", "paese", "страна"})
_LONGEST_MEASURE = 20


class Suggestion:
    """Sees the texts of one column, and names the type that reads all of them."""

    def __init__(self, name: str) -> None:
        self._type: str | None = "quantity" if _COUNTRY_WORDS.isdisjoint(words_of(name)) else "country"
        self._has_seen = False

    def see(self, text: str) -> None:
        self._has_seen = True
        if self._type and not (_is_country if self._type == "country" else _is_measure)(text):
            self._type = None

    @property
    def type(self) -> str | None:
        return self._type if self._has_seen else None


def distinct_units(written: Iterable[str]) -> dict[str, str]:
    """By symbol, the first spelling of each known unit among the words that followed a column's numbers."""
    found: dict[str, str] = {}
    for text in written:
        if unit := unit_named(text):
            found.setdefault(unit.symbol, text)
    return found


def _is_country(text: str) -> bool:
    return read_country(text, UNKNOWN) is not None


def _is_measure(text: str) -> bool:
    if len(text) > _LONGEST_MEASURE or not text[:1].isdigit():
        return False
    found = read_quantity(text, UNKNOWN)
    return found is not None and found.unit is not None
