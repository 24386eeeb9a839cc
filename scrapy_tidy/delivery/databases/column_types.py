"""The kinds of value, the types of column that hold them without loss, and values as each type has them."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from datetime import MAXYEAR, MINYEAR, UTC, date, datetime
from decimal import Decimal
from enum import Flag, IntEnum, auto
from functools import reduce
from operator import or_
from types import NoneType
from typing import Any

from scrapy_tidy.formats.moments import moment_of
from scrapy_tidy.formats.plain import to_text

# MySQL's widest DECIMAL has this many digits before and after the point.
_WHOLE_DIGITS, _PLACES = 35, 30
# PostgreSQL's has more places than this, and Python's int() takes more digits.
_MOST_DIGITS = 4000
_FLOAT_DIGITS = 17
_STARTS_WITH_YEAR = re.compile(r"\d{4}-").match  # only saves time


class ValueKind(Flag):
    """What a value needs of its column. The kinds of many values are joined with `|`."""

    NULL = 0
    BOOLEAN = auto()
    SMALL_INT = auto()  # A float holds it exactly.
    LONG_INT = auto()  # 64 bits hold it.
    FLOAT = auto()
    FAR_FLOAT = auto()  # Too large or too small for MySQL's DECIMAL.
    SHORT_DECIMAL = auto()  # A float gives its digits back.
    DECIMAL = auto()
    FAR_DECIMAL = auto()  # Too large or too fine for MySQL's DECIMAL.
    DATE = auto()
    DATETIME = auto()
    INSTANT = auto()  # A date and time with a zone.
    JSON = auto()
    TEXT = auto()


class Type(IntEnum):
    """The type of a column, from narrow to wide."""

    BOOLEAN = auto()
    INTEGER = auto()
    FLOAT = auto()
    DECIMAL = auto()
    DATE = auto()
    DATETIME = auto()
    INSTANT = auto()
    JSON = auto()
    TEXT = auto()


DECIMALS = ValueKind.SHORT_DECIMAL | ValueKind.DECIMAL | ValueKind.FAR_DECIMAL
HOLDS: Mapping[Type, ValueKind] = {
    Type.BOOLEAN: ValueKind.BOOLEAN,
    Type.INTEGER: ValueKind.SMALL_INT | ValueKind.LONG_INT,
    Type.FLOAT: ValueKind.SMALL_INT | ValueKind.FLOAT | ValueKind.FAR_FLOAT,
    Type.DECIMAL: ValueKind.SMALL_INT | ValueKind.LONG_INT | ValueKind.FLOAT | ValueKind.FAR_FLOAT | DECIMALS,
    # A date gets no midnight, and a time no zone, that the page didn't give: a mixture is text.
    Type.DATE: ValueKind.DATE,
    Type.DATETIME: ValueKind.DATETIME,
    Type.INSTANT: ValueKind.INSTANT,
    Type.JSON: ValueKind.JSON,
    Type.TEXT: ~ValueKind.NULL,
}


def kind_of(value: Any) -> ValueKind:
    """Cleaning leaves dates as ISO 8601 text, so such text counts as a date."""
    if isinstance(value, str):
        value = moment_of(value) or value
    match value:
        case None:
            return ValueKind.NULL
        case bool():
            return ValueKind.BOOLEAN
        case int() if -(2**63) <= value < 2**63:
            return ValueKind.SMALL_INT if abs(value) <= 2**53 else ValueKind.LONG_INT
        case float():
            is_near = not value or 10.0 ** (_FLOAT_DIGITS - _PLACES) <= abs(value) < 10.0**_WHOLE_DIGITS
            return ValueKind.FLOAT if is_near else ValueKind.FAR_FLOAT
        case int():
            return _kind_of_exact(Decimal(value), may_be_short=False)
        case Decimal():
            return _kind_of_exact(value, may_be_short=True)
        case datetime() if value.utcoffset() is None:
            return ValueKind.DATETIME
        case datetime():  # In the first and last year, UTC may be out of range.
            return ValueKind.INSTANT if MINYEAR < value.year < MAXYEAR else ValueKind.TEXT
        case date():
            return ValueKind.DATE
        case list() | dict():
            return ValueKind.JSON
    return ValueKind.TEXT


def kinds_of(values: Sequence[Any]) -> ValueKind:
    """The kinds among a column's values, without a look at each where their classes say enough."""
    classes = set(map(type, values)) - {NoneType}
    if classes and classes <= {list, dict}:
        return ValueKind.JSON
    if classes == {str}:
        if not any(map(moment_of, filter(_STARTS_WITH_YEAR, filter(None, values)))):
            return ValueKind.TEXT
        values = list(set(values))
    elif classes in ({int}, {float}, {bool}):
        # The numbers furthest from zero, and the one nearest to it, are the hardest to hold.
        numbers = list(filter(None, values)) or [classes.pop()()]
        values = [min(numbers), max(numbers), min(numbers, key=abs)]
    return reduce(or_, set(map(kind_of, values)), ValueKind.NULL)


def _kind_of_exact(number: Decimal, *, may_be_short: bool) -> ValueKind:
    whole_digits, places = number.adjusted() + 1, -int(number.as_tuple().exponent)
    if max(whole_digits, places) > _MOST_DIGITS:
        return ValueKind.TEXT
    if whole_digits > _WHOLE_DIGITS or places > _PLACES:
        return ValueKind.FAR_DECIMAL
    return (
        ValueKind.SHORT_DECIMAL
        if may_be_short and Decimal(repr(float(number))) == number
        else ValueKind.DECIMAL
    )


def as_moment(value: Any) -> Any:
    return moment_of(value) if isinstance(value, str) else value


def as_utc(value: Any) -> Any:
    """An instant in UTC. One that a database gives without its zone is in UTC already."""
    moment = as_moment(value)
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


def as_decimal(value: Any) -> Decimal:
    """A float becomes the digits that it shows, not those of its binary fraction."""
    return Decimal(repr(value) if isinstance(value, float) else value)


def parse_exact_json(text: str | bytes) -> Any:
    return json.loads(text, parse_float=_float_if_exact, parse_int=_whole_number)


def _float_if_exact(digits: str) -> float | Decimal:
    number = float(digits)
    return number if repr(number) == digits or as_decimal(number) == Decimal(digits) else Decimal(digits)


def _whole_number(digits: str) -> int:
    return int(digits) if len(digits) < _MOST_DIGITS else int(Decimal(digits))


_PARSERS: Mapping[Type, Callable[[str], Any]] = {
    Type.BOOLEAN: {"true": True, "false": False}.__getitem__,
    Type.INTEGER: lambda text: int(text.removesuffix(".0")),
    Type.FLOAT: float,
    Type.DECIMAL: Decimal,
    Type.DATE: moment_of,
    Type.DATETIME: moment_of,
    Type.INSTANT: moment_of,
    Type.JSON: parse_exact_json,
}


def narrowed(value: Any, to: Type, kinds: ValueKind) -> Any:
    """What a wider column made of a value of one of `kinds`, as it was before. None if it was none such."""
    text = to_text(value)
    try:
        parsed = _PARSERS[to](text)
        if to is Type.JSON or isinstance(parsed, date):
            return parsed if kind_of(parsed) in HOLDS[to] else None
        if kinds & DECIMALS:  # Which may have zeros at their end.
            return parsed if as_decimal(parsed) == Decimal(text) else None
    except ArithmeticError, KeyError, RecursionError, TypeError, ValueError:
        return None
    # "007" and "3.10" were text all along.
    is_same = text.removesuffix(".0") == to_text(parsed).removesuffix(".0") or text == repr(parsed)
    return parsed if is_same and text else None
