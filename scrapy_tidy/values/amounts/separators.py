"""Decides whether the mark in a numeral such as 1.234 is decimal, and whether that is a guess."""

import re
from typing import NamedTuple

from scrapy_tidy.patterns import lazy_regex
from scrapy_tidy.values.amounts import currencies, numerals
from scrapy_tidy.values.locales import Locale

# Fuel and power are priced to a tenth of a cent.
_FINE_UNITS = lazy_regex(r"l|lit(er|re|ro)|gal(lon)?|kwh", re.IGNORECASE)


class Separator(NamedTuple):
    decimal: str | None
    guess: str | None = None
    open: bool = False  # what the field's other values show could change it


def for_number(mark: str, locale: Locale, shown: str | None, is_count: bool) -> Separator:
    if locale.chosen:
        return Separator(numerals.decimal_symbol(locale))
    if shown:
        return _judged(shown, _page_agrees(mark, shown, locale) is not False)
    decimal = numerals.as_thousands(mark) if is_count else _likelier(mark, locale)
    is_local = mark in (numerals.decimal_symbol(locale), numerals.group_symbol(locale))
    return _judged(decimal, bool(_page_agrees(mark, decimal, locale)) and is_local and not locale.overruled)


def for_price(
    mark: str, locale: Locale, shown: str | None, currency: str | None, is_scaled: bool, unit: str | None
) -> Separator:
    """`is_scaled` says that a magnitude follows, so that the currency's decimals don't count."""
    decimals = currencies.decimals(currency) if currency and not is_scaled else 2
    thousands, home = numerals.as_thousands(mark), currencies.home_of(currency)
    if decimals == 0:
        return Separator(thousands)
    if decimals == 3 and mark in (".", *map(numerals.decimal_symbol, (locale, home))):
        return Separator(mark)
    if locale.chosen and (not currency or currency in currencies.local_currencies(locale)):
        return Separator(numerals.decimal_symbol(locale))
    if is_scaled:
        decimal = shown or _likelier(mark, locale)
    else:
        decimal = shown or (mark if _FINE_UNITS.fullmatch(unit or "") else thousands)
        if decimal == mark or (decimals == 3 and not shown):  # more decimals than it has, or as many
            return _judged(decimal, False)
    agrees = _page_agrees(mark, decimal, locale)
    if agrees is None:
        agrees = bool(shown or _page_agrees(mark, decimal, home))
    return _judged(decimal, agrees and (bool(shown) or not locale.overruled))


def _judged(decimal: str, is_sure: bool) -> Separator:
    return Separator(decimal, None if is_sure else "separator", open=True)


def _page_agrees(mark: str, decimal: str, locale: Locale) -> bool | None:
    """Whether the locale would read the mark in the same way. None if it is unknown."""
    if locale.conventions is None:
        return None
    return (mark == decimal) == (mark == numerals.decimal_symbol(locale))


def _likelier(mark: str, locale: Locale) -> str:
    """The likelier decimal separator of a plain number. A dot groups only where the locale says so."""
    if mark == ".":
        return "," if numerals.group_symbol(locale) == "." else "."
    return numerals.decimal_symbol(locale)
