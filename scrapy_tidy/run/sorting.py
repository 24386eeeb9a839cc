"""A record's place in the order of TIDY_SORT, as bytes that a database can sort."""

import struct
from contextlib import suppress
from datetime import UTC, datetime
from decimal import Decimal
from math import inf, isfinite
from typing import Any
from unicodedata import normalize

from scrapy_tidy.fields.records import AdapterFor, Record, is_empty, value_at
from scrapy_tidy.formats.plain import SCALARS, simplify, to_text
from scrapy_tidy.patterns import lazy_regex
from scrapy_tidy.values.text.unicode import without_accents

# The first byte of a value. An end sorts before all of them, and a null after all, inverted or not.
_END, _NUMBER, _TEXT, _LIST, _NULL = b"\x00", b"\x01", b"\x02", b"\x03", b"\xff"
_INVERTED = bytes(reversed(range(256)))
_ZONED_TIME = lazy_regex(r"\d{4}-\d\d-\d\dT[\d:.]+(?:Z|[+-]\d\d:\d\d)")


class Order:
    def __init__(self, fields: tuple[str, ...], adapter_for: AdapterFor) -> None:
        self._fields = [(name.removeprefix("-"), name.startswith("-")) for name in fields]
        self._adapter_for = adapter_for
        self.unmet = {name for name, _ in self._fields}  # the fields that no record has had a value for

    def place(self, record: Record) -> bytes:
        place = b""
        for name, descending in self._fields:
            part = _encode(record[name] if name in record else value_at(record, name, self._adapter_for))
            if part != _NULL:
                self.unmet.discard(name)
                if descending:
                    part = part.translate(_INVERTED)
            place += part
        return place


def _encode(value: Any) -> bytes:
    if type(value) not in SCALARS:
        value = simplify(value)
    if is_empty(value):
        return _NULL
    if isinstance(value, int | float | Decimal):
        return _NUMBER + _number(value)
    if isinstance(value, list):
        parts = list(map(_encode, value))
        return _NULL if set(parts) == {_NULL} else _LIST + b"".join(parts) + _END
    text = value if type(value) is str else to_text(value)
    if _ZONED_TIME.fullmatch(text):
        with suppress(ValueError, OverflowError):
            text = datetime.fromisoformat(text).astimezone(UTC).isoformat()
    text = text.casefold()
    if text.isascii():
        return _TEXT + _text(text) + _END
    text = normalize("NFKD", text)
    bare = without_accents(text)
    return _TEXT + _text(bare) + _text("" if bare == text else text)


def _text(text: str) -> bytes:
    return text.replace("\0", "\1").encode(errors="surrogatepass") + _END


def _number(value: int | float | Decimal) -> bytes:
    """The nearest float, then what it misses by: long ids differ only there."""
    try:
        near = float(value)
    except OverflowError:
        near = inf if value > 0 else -inf
    is_exact = near == value or not isfinite(near)
    return _float(near) + _float(0.0 if is_exact else float(Decimal(value) - Decimal(near)))


def _float(number: float) -> bytes:
    packed = struct.pack(">d", number or 0.0)
    return packed.translate(_INVERTED) if number < 0 else bytes([packed[0] | 0x80]) + packed[1:]
