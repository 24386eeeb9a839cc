"""Recognising the prices in a record, for the formats that people read."""

import re
from decimal import Decimal
from functools import lru_cache

lazy from babel.numbers import get_currency_precision

from scrapy_tidy.formats.records import Record, exact_value

_CURRENCY_CODE = re.compile(r"[A-Z]{3}")


def currency_of(field: str, record: Record) -> str | None:
    """The currency that cleaning put beside a field. None if the field is no price."""
    for sibling in _currency_fields(field):
        code = exact_value(record, sibling)
        if isinstance(code, str):
            return code if _CURRENCY_CODE.fullmatch(code) else None
    return None


def decimals_to_show(amount: str, currency: str) -> int:
    """The currency's usual decimals, or more where the amount has more: a unit price may be $0.184."""
    if "e" in amount or "E" in amount:
        amount = f"{Decimal(amount):f}"
    return max(_usual_decimals(currency), len(amount.partition(".")[2].rstrip("0")))


@lru_cache(maxsize=20_000)
def _currency_fields(field: str) -> tuple[str, ...]:
    """The top of a range shares its price's currency. So does a changed price, unless that changed too."""
    path = str(field).removesuffix("_max")
    parent, dot, name = path.rpartition(".")
    names = ("currency", "Currency") if name.lower() == "price" else (f"{name}_currency",)
    own = tuple(parent + dot + each for each in names)
    if not path.startswith("previous_"):
        return own
    current = _currency_fields(path.removeprefix("previous_"))
    return *own, *(f"previous_{each}" for each in current), *current


@lru_cache(maxsize=256)
def _usual_decimals(currency: str) -> int:
    return get_currency_precision(currency)
