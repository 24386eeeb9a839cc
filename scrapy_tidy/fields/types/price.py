"""The `price` type: an amount, with its currency, upper end and unit."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from decimal import Decimal
from functools import lru_cache
from typing import Any

from scrapy_tidy.fields.context import Context
from scrapy_tidy.fields.field import Field
from scrapy_tidy.fields.reading import READ, Conventions, Correction, Reading, refused
from scrapy_tidy.fields.records import is_empty
from scrapy_tidy.fields.types.base import NUMBERS, Advice, FieldType, Topic, is_number
from scrapy_tidy.fields.types.number import (
    FORCED_SEPARATOR,
    SEPARATOR,
    SEPARATOR_ADVICE,
    SEPARATOR_OPTION,
    could_be_thousands,
    known_separator,
    separator_proofs,
)
from scrapy_tidy.patterns import lazy_regex
from scrapy_tidy.settings import converters as to
from scrapy_tidy.values.locales import Locale
from scrapy_tidy.values.names import fold_name, split_column
lazy from scrapy_tidy.values.amounts import currencies, prices

_FLOAT_DIGITS = 15
_SPLIT_AT_SEPARATOR = lazy_regex(r"(?<=\d)\s*+([.,])\s*+(?=\d)")
_WHOLE_THEN_CENTS = lazy_regex(r"[$€£¥₹₽] ?\d[\d,. ]{0,12}(?<![.,]\d\d)\|\d\d")
_is_fragment = re.compile(r"[$€£¥₹₽]|[.,]\d{0,2}").fullmatch


class Price(FieldType):
    name = stage = "price"
    noun = "a price"
    other_names = ("money", "currency")
    options = {"currency": to.currency, "decimal": to.boolean, **SEPARATOR_OPTION}
    bounds = "number"
    classes = NUMBERS
    derived = ("currency", "max", "unit")
    always_keeps_raw = True
    looks_at = ("currency",)
    head_words = (
        "price cost fee salary wage rent fare msrp rrp preis prix precio preco preço prezzo prijs pris cena "
        "fiyat harga цена ціна стоимость зарплата gehalt salaire salario salário sueldo stipendio salaris "
        "gaji miete loyer 价格 價格 售价 薪酬 薪资 薪資 工资 薪水 月薪 年薪 租金 価格 料金 給与 家賃 "
        "가격 급여"
    )
    trailing_words = ("amount", "total")
    suffix_length = 3  # price_brl
    advice = {
        **SEPARATOR_ADVICE,
        "domain": Advice("the page says en-US, and its domain another country", "Set TIDY_LOCALE."),
        "currency": Advice("at odds with the item's currency", "Correct the currency that the spider sets."),
    }
    topics = {SEPARATOR: Topic("decimal_separator", {})}

    @classmethod
    def derived_names(cls, name: str) -> dict[str, str]:
        prefix, leaf = split_column(name)
        return super().derived_names(name) | (
            {"currency": f"{prefix}currency"} if leaf.lower() == "price" else {}
        )

    def __init__(self, field: Field) -> None:
        super().__init__(field)
        self._currency = field.option("currency") or field.options.currency
        self._heading = None if field.option("currency") else currencies.named_in_heading(field.leaf)
        self._separator = field.option("decimal_separator")
        self._as_amount: Callable[[str], Any] = Decimal if field.option("decimal") else float

    def read(self, text: str, context: Context, shown: Conventions) -> Reading | None:
        locale = self.field.locale or context.locale
        stated, is_own = self._stated_currency(context.beside) if context.beside else (None, False)
        code = currencies.read_currency(stated, locale) if isinstance(stated, str) else None
        hint = code or self._hint(locale)
        separator = shown.get(FORCED_SEPARATOR) or self._separator
        parse, whole, name, kind = prices.read_price, self.whole, self.field.leaf, self._as_amount
        found = parse(
            text, locale, whole=whole, currency=hint, separator=separator, name=name, as_amount=kind
        )
        if found is None or (len(text) > _FLOAT_DIGITS and math.isinf(found.maximum or found.amount or 0)):
            return None
        if is_own and code and found.currency != code:
            # An item's "$" agrees with "C$5"; its "USD" doesn't.
            as_meant = prices.read_price(f"1 {stated}", locale, currency=found.currency)
            if as_meant is None or as_meant.currency != found.currency:
                return refused("currency")
        if found.open and (known := known_separator(text, shown, _topic(found.currency, shown))):
            found = (
                parse(text, locale, whole=whole, currency=hint, shown=known, name=name, as_amount=kind)
                or found
            )
        reading = self._reading(text, found)
        if is_own and code and found.currency != stated and self.names["currency"] in context.beside:
            reading.derive(self.names["currency"], Correction(found.currency))
        return reading

    def detect(self, text: str, context: Context, shown: Conventions) -> Reading | None:
        is_price = prices.is_bare_price(text, self.field.locale or context.locale)
        return self.read(text, context, shown) if is_price else None

    def convert(self, value: Any, context: Context) -> Reading | None:
        if not is_number(value):
            return None
        amount = value if self.whole else self._as_amount(str(value))
        reading = Reading(amount, keeps_raw=could_be_thousands(value))
        locale, (stated, is_own) = self.field.locale or context.locale, self._stated_currency(context.beside)
        code = currencies.read_currency(stated, locale) if isinstance(stated, str) else None
        if is_own and code and code != stated and self.names["currency"] in context.beside:
            reading.derive(self.names["currency"], Correction(code))
        elif hint := self._hint(locale):
            reading.derive(self.names["currency"], code or stated or hint)
        return reading

    @classmethod
    def are_pieces(cls, nodes: Sequence[str]) -> bool:
        """`$`, `19`, `.99`; and `£4`, `99`, whose cents were raised."""
        has_raised_cents = len(nodes) > 1 and bool(
            _WHOLE_THEN_CENTS.fullmatch("|".join(map(str.strip, nodes)))
        )
        return has_raised_cents or any(_is_fragment(node.strip()) for node in nodes)

    @classmethod
    def combine(cls, nodes: Sequence[str], is_readable: Callable[[str], bool]) -> str | None:
        """Joined even if that can't be read: the first of two amounts may be the old one."""
        return _SPLIT_AT_SEPARATOR.sub(r"\1", " ".join(nodes))

    def _reading(self, text: str, found: prices.Price) -> Reading:
        amount, maximum, currency, unit, guess, shows, is_open = found
        derived: dict[str, Any] = {}
        if currency:
            derived[self.names["currency"]] = currency
        if maximum is not None:
            derived[self.names["max"]] = maximum
        if unit:
            derived[self.names["unit"]] = unit
        proves = _proofs(separator_proofs(text, shows), currency) if shows else ()
        reading = Reading(amount, READ, derived, True, guess, None, proves, is_open)
        if is_open:
            reading.topic = _separator_of(currency)
        return reading

    def _hint(self, locale: Locale) -> str | None:
        """The currency of an amount that names none: by the field's option, its name, or the setting."""
        return (self._heading and currencies.read_currency(self._heading, locale)) or self._currency or None

    def _stated_currency(self, record: Mapping[Any, Any]) -> tuple[Any, bool]:
        """What the item gives as the currency, and whether it says so of this very field."""
        keys = _currency_keys(tuple(record))
        own = f"{self.field.name}_currency"
        for name in (own, f"{self.field.prefix}currency") if keys else ():
            for key in keys.get(fold_name(name), ()):
                stated = record[key]
                if not is_empty(stated) and not self.field.means_null(stated):
                    return stated, name in (own, self.names["currency"])
        return None, False


@lru_cache(maxsize=512)
def _proofs(general: tuple[tuple[str, str], ...], currency: str | None) -> tuple[tuple[str, str], ...]:
    """What "$41.25" proves says nothing about "€70.000", so each currency has a topic too."""
    [(topic, separator)] = general
    return (*general, (_separator_of(currency), separator)) if topic == SEPARATOR else general


def _separator_of(currency: str | None) -> str:
    """The topic of one currency. Paused jobs have stored these names."""
    return f"{SEPARATOR} of {currency}"


def _topic(currency: str | None, shown: Conventions) -> str:
    """Whose proofs count for an amount: those of its own currency, or else of amounts that have none."""
    if currency is None:
        return SEPARATOR
    own = _separator_of(currency)
    return own if own in shown else _separator_of(None)


@lru_cache(maxsize=256)
def _currency_keys(names: tuple[Any, ...]) -> dict[str, list[Any]]:
    """A record's currency fields. `priceCurrency` and `price_currency_code` are under `price_currency`."""
    keys: dict[str, list[Any]] = {}
    for name in names:
        if isinstance(name, str) and "currency" in name.lower():
            keys.setdefault(re.sub("_(code|symbol|iso|id)$", "", fold_name(name)), []).append(name)
    return keys
