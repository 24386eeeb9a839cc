"""Records as MongoDB's documents, and back."""

import re
from datetime import UTC, date, datetime, time
from decimal import Decimal, DecimalException
from functools import lru_cache
from typing import Any
from urllib.parse import quote, unquote

from bson import DBRef, Decimal128

from scrapy_tidy.delivery.databases.column_types import ValueKind, as_utc, kind_of
from scrapy_tidy.formats.moments import moment_of
from scrapy_tidy.formats.plain import simplify, to_text

_ESCAPED = "tidy_field:"
# A name can't hold NUL, and the driver takes a dict with these names for a reference to another document.
_NEEDS_ESCAPE = re.compile(rf"{_ESCAPED}|\$(?:ref|id|db)\Z|.*\0", re.DOTALL)


@lru_cache(maxsize=4096)
def escaped(name: str, reserved: tuple[str, ...] = ()) -> str:
    """A name that a document can have, and from which `to_record` gets the field's back."""
    return _ESCAPED + quote(name) if name in reserved or _NEEDS_ESCAPE.match(name) else name


def to_document(record: dict[str, Any], reserved: tuple[str, ...] = ()) -> dict[str, Any]:
    return {escaped(field, reserved): _to_bson(value) for field, value in record.items()}


def to_record(document: dict[str, Any]) -> dict[str, Any]:
    return {
        unquote(name.removeprefix(_ESCAPED)) if name.startswith(_ESCAPED) else name: _from_bson(value)
        for name, value in document.items()
    }


def _to_bson(value: Any) -> Any:
    """What BSON has no exact type for becomes text."""
    match value:
        case str() if not moment_of(value):
            return value
        # BSON's date is an instant. A date or time without a zone would gain one.
        case str() | datetime() if kind_of(value) is ValueKind.INSTANT:
            return as_utc(value)
        case int() if -(2**63) <= value < 2**63:
            return value
        case int() | Decimal():
            try:
                return Decimal128(Decimal(value))
            except DecimalException:
                return to_text(value)
        case date() | time():
            return to_text(value)
        case list():
            return [_to_bson(member) for member in value]
        case dict():
            return to_document(value)
    return value


def _from_bson(value: Any) -> Any:
    match value:
        case Decimal128():
            return simplify(value.to_decimal())
        case datetime():
            return value.replace(tzinfo=UTC)
        case DBRef():
            return to_record(dict(value.as_doc()))
        case list():
            return [_from_bson(member) for member in value]
        case dict():
            return to_record(value)
    return simplify(value)
