"""Prices: an amount or a range, with its currency and unit."""

import re
from collections.abc import Callable
from decimal import Decimal
from functools import lru_cache
from typing import Any, NamedTuple

from scrapy_tidy.values.amounts import currencies, numerals, separators
from scrapy_tidy.values.amounts.lexicons import wording
from scrapy_tidy.values.amounts.numerals import Amount, RefusedError, Writer
from scrapy_tidy.values.amounts.offers import Money, Offer, choose_offers
from scrapy_tidy.values.amounts.price_tokens import price_tokens
from scrapy_tidy.values.amounts.separators import Separator
from scrapy_tidy.values.amounts.templates import SHAPES_KEPT, shape_of
from scrapy_tidy.values.amounts.tokens import Token, is_currency_sign, kinds_of, scan
from scrapy_tidy.values.digits import MAX_TYPED_LENGTH
from scrapy_tidy.values.locales import Locale, locale_for
from scrapy_tidy.values.names import words_of

_FREE = Amount((("0", 0),))
# As in `price_with_shipping`.
_PREPOSITIONS = frozenset({"with", "without", "before", "after", "incl", "excl", "plus"})
_could_be_money = re.compile(r"(?=.*\D)\D{0,7}\d[\d.,'’\s]{0,24}\D{0,8}").fullmatch
# Letters that mean money wherever they stand beside a number.
_PLAIN_SYMBOLS = frozenset({"kr", "Rp", "Rs", "TL", "zl", "lei", "KSh", "Ksh", "đ"})


class Price(NamedTuple):
    amount: Decimal | float | None
    maximum: Decimal | float | None = None
    currency: str | None = None
    unit: str | None = None
    guess: str | None = None  # "separator" if two readings remained, "domain" for the currency
    shows: str | None = None  # the decimal separator that the text proves
    open: bool = False  # `shown` could change the reading


class _PriceFormat(NamedTuple):
    """How to read one amount or range from every text of one shape."""

    low: Writer | None
    high: Writer | None
    scaled_low: Writer | None  # if the magnitude of the high end may cover both: 10-20k
    currency: str | None
    unit: str | None
    guess: str | None
    shows: str | None
    open: bool


def read_price(
    text: str,
    locale: Locale,
    *,
    whole: bool = False,
    currency: str | None = None,
    separator: str | None = None,
    shown: str | None = None,
    name: str = "",
    as_amount: Callable[[str], Any] = Decimal,
) -> Price | None:
    """Read the one price in a text. With `whole`, only if every word of the text is understood.

    `name` is the field's. In one called `shipping` or `discount`, that amount is the one wanted.
    """
    if len(text) > MAX_TYPED_LENGTH:
        return None
    shape, runs = shape_of(text)
    first = None
    for low, high, scaled_low, code, unit, guess, shows, is_open in _price_formats(
        shape, locale, whole, currency, separator, shown, name
    ):
        amount, maximum = as_amount(low(*runs)) if low else None, None
        if high:
            maximum = as_amount(high(*runs))
            if scaled_low and (scaled := as_amount(scaled_low(*runs))) <= maximum:
                amount = scaled
            if amount is not None and amount > maximum:
                return None
        if first is None:
            unit = unit and unit.format(*runs).removeprefix("1 ")
            first = tuple.__new__(Price, (amount, maximum, code, unit, guess, shows, is_open))  # quicker
        elif first[:2] != (amount, maximum):  # a price may be repeated, not contradicted
            return None
    return first


def is_bare_price(text: str, locale: Locale) -> bool:
    """Whether a text is only an amount and an unmistakable currency."""
    return _could_be_money(text) is not None and _is_money(shape_of(text)[0], locale)


@lru_cache(maxsize=SHAPES_KEPT)
def _is_money(shape: bytes, locale: Locale) -> bool:
    tokens = scan(shape.decode(), [currencies.symbols(locale)])
    if not re.fullmatch(r"-?C+\.?-?NW?C?|-?NW?\.?C+\.?", kinds_of(tokens)):
        return False
    return any(_is_unmistakable(token, tokens, locale) for token in tokens if token.kind == "C")


def _is_unmistakable(mark: Token, tokens: list[Token], locale: Locale) -> bool:
    """Whether a currency can't be a unit or part of a name, as in `20 AWG`, `R2`, `RM 101` and `Euro 6`."""
    text = mark.text.rstrip(".")
    if text in _PLAIN_SYMBOLS or any(map(is_currency_sign, text)):
        return True
    if text in "块塊":  # also "pieces"
        return False
    if not text.isascii():
        return len(text) > 1 or text.upper() == text.lower()  # руб and 円, but not р
    if text in currencies.WORD_CODES or text == "RM":
        return any(map(numerals.has_cents, tokens))
    if text in currencies.current_codes():
        is_familiar = text in currencies.MAJOR_CODES or text in currencies.local_currencies(locale)
        return any((token.spaced and is_familiar) or numerals.has_cents(token) for token in tokens)
    return text.lower() in ("euro", "euros") and tokens[0].kind == "N"


@lru_cache(maxsize=SHAPES_KEPT)
def _price_formats(
    shape: bytes,
    locale: Locale,
    whole: bool,
    hint: str | None,
    separator: str | None,
    shown: str | None,
    name: str,
) -> tuple[_PriceFormat, ...]:
    tokens = price_tokens(shape.decode(), locale)
    try:
        offers = choose_offers(tokens, whole, _subject(name, tokens))
        formats = tuple(_price_format(offer, locale, hint, separator, shown) for offer in offers)
    except RefusedError:
        return ()
    named = [each for each, offer in zip(formats, offers, strict=True) if offer.marks]
    if len({each.currency for each in named}) > 1:
        return ()
    return (*named, *(each for each in formats if each not in named))


def _subject(name: str, tokens: list[Token]) -> str | None:
    """Whether the field is for a "fee" or a "saving": its name says so, or the text names it as a fee's."""
    if not any(token.kind in "Ss" or token.value == "no fee" for token in tokens):
        return None
    words = words_of(name)
    for token in scan(" ".join(words), [wording()]):
        if token.kind == "S" and token.value:
            is_price = token.value == "saving" and len(words) > 1 and words[-1] not in ("amount", "value")
            return None if is_price or not _PREPOSITIONS.isdisjoint(words) else str(token.value)
    is_named = any(token.kind == "W" and token.text.lower() in words for token in tokens)
    return "fee" if is_named and len(words) == 1 else None


def _price_format(
    offer: Offer, locale: Locale, hint: str | None, separator: str | None, shown: str | None
) -> _PriceFormat:
    currency = _currency(offer.marks, locale, hint)
    ends = [money for money in (offer.low, offer.high) if money]
    number = [token for money in ends for token in money.number]
    shows = numerals.evidence(number)
    decimal, guess, is_open = Separator(shows or separator)
    if not decimal and (mark := numerals.open_mark(number)):
        is_scaled = "M" in kinds_of(number)
        decimal, guess, is_open = separators.for_price(mark, locale, shown, currency, is_scaled, offer.unit)
    if locale.overruled and _currency(offer.marks, locale_for("en-US"), hint) not in (currency, None):
        guess = guess or "domain"
    low, high = (money and _amount(money, decimal) for money in (offer.low, offer.high))
    power = _shared_power(offer, high)
    write_low, write_high = (end.writer() if end else None for end in (low, high))
    scaled_low = low.scaled(power).writer() if low and power else None
    return _PriceFormat(write_low, write_high, scaled_low, currency, offer.unit, guess, shows, is_open)


def _shared_power(offer: Offer, high: Amount | None) -> int:
    """The power of ten that the low end may borrow: 10-20k and 50-75¢, but not $1-150¢."""
    if not high or not offer.low or len(offer.low.number) != 1 or offer.low.is_hundredths:
        return 0
    power = high.terms[0][1]
    return max(power, 0) if offer.low.marks else power


def _amount(money: Money, decimal: str | None) -> Amount:
    if not money.number:
        return _FREE
    amount = numerals.amount_of(money.number, decimal, money.negative)
    if money.cents:
        if amount.has_decimals or len(money.number) > 1:
            raise RefusedError
        return Amount((*amount.terms, ("-" * money.negative + money.cents.template, -2)))
    return amount.scaled(-2) if money.is_hundredths else amount


def _currency(marks: list[Token], locale: Locale, hint: str | None) -> str | None:
    if not marks:
        return hint
    candidates = currencies.agree(mark.value for mark in marks)
    if candidates is None:
        raise RefusedError
    return currencies.settle(candidates, locale, hint)
