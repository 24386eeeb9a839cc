"""A Markdown table for people to read: prices with their symbols, spaced phones, and N/A for null."""

import re
from datetime import UTC, datetime
from decimal import Decimal
from functools import lru_cache
from pathlib import Path
from typing import IO, Any

from babel.numbers import get_currency_symbol

from scrapy_tidy.formats.base import Writer, append_error
from scrapy_tidy.formats.moments import moment_of
from scrapy_tidy.formats.plain import simplify, to_text
from scrapy_tidy.formats.prices import currency_of, decimals_to_show
from scrapy_tidy.formats.records import Record
from scrapy_tidy.formats.row_buffer import RowBuffer
from scrapy_tidy.values.phones import format_phone

_NULL = "N/A"
_NUMBERS = (int, float, Decimal)
_E164 = re.compile(r"\+[1-9]\d{6,14}", re.ASCII)
# An underscore inside a word, and an ampersand that starts no entity, mean nothing to Markdown.
_MARKUP = re.compile(r"[\\`*\[\]|~<>]|_(?:(?<![^\W_]_)|(?![^\W_]))|&(?=#?\w+;)")
_ENTITIES = {"<": "&lt;", ">": "&gt;", "&": "&amp;"}
_LINE_BREAK = re.compile(r"\r\n|[\n\r\v\f\x85\u2028\u2029]")
_CONTROL = re.compile(r"[\0-\x08\x0e-\x1f\x7f-\x9f]")


class MarkdownWriter(Writer, format="md"):
    """Rows wait on disk, since a column is right-aligned only if all its values are numbers."""

    tabular = True

    def __init__(self, file: IO[bytes], **options: Any) -> None:
        super().__init__(file, **options)
        self._columns = self._new_columns()
        self._rows = RowBuffer(self._temporary_file())
        self._with_numbers: set[int] = set()
        self._with_text: set[int] = set()

    @classmethod
    def check_append(cls, path: Path | str, *, readable: bool = True, **options: Any) -> None:
        """Each run adds a table of its own, after a blank line."""
        if not readable:
            raise append_error(path, "a second table would run into the first")

    def _write(self, record: Record) -> None:
        row = self._columns.row(self._select(record))
        # Currencies are looked up in the whole record: `fields` may leave them out.
        fields = list(self._fields) or self._columns.names
        cells = []
        for index, value in enumerate(row):
            if type(value) in _NUMBERS:
                text = _amount(value, currency_of(fields[index], record))
                self._with_numbers.add(index)
            elif text := _shown(value):
                self._with_text.add(index)
            cells.append(text or _NULL)
        self._rows.add(cells)

    def _finish(self) -> None:
        width = len(self._columns.names)
        if not width:
            return
        right = self._with_numbers - self._with_text
        if self._earlier:
            self._file.write(self._encode("\n\n"))
        self._put([_escape(name) for name in self._columns.names])
        self._put(["---:" if index in right else "---" for index in range(width)])
        for cells in self._rows:
            self._put(cells + [_NULL] * (width - len(cells)))

    def _put(self, cells: list[str]) -> None:
        self._file.write(self._encode(f"| {' | '.join(cells)} |\n"))


def _shown(value: Any) -> str:
    if type(value) is list:
        members = simplify(value)
        plain = not any(isinstance(member, list | dict) for member in members)
        return ", ".join(_shown(member) or _NULL for member in members) if plain else _escape(to_text(value))
    text = value if type(value) is str else to_text(value)
    if _E164.fullmatch(text):
        return format_phone(text)
    if isinstance(moment := moment_of(text), datetime):
        return _time(moment)
    return _escape(text)


def _time(moment: datetime) -> str:
    """Without zero seconds, and with the offset of any zone but UTC."""
    shown = moment.replace(tzinfo=None) if moment.tzinfo is UTC else moment
    return shown.isoformat(" ", "seconds" if moment.second else "minutes")


def _escape(text: str) -> str:
    text = _MARKUP.sub(lambda found: _ENTITIES.get(found[0]) or "\\" + found[0], text)
    return text if text.isprintable() else _CONTROL.sub("\ufffd", _LINE_BREAK.sub("<br>", text))


def _amount(number: int | float | Decimal, currency: str | None) -> str:
    text = to_text(number)
    if not (text and currency):
        return text
    amount = Decimal(text)
    if not -20 < amount.adjusted() < 20:
        return f"{text} {currency}"
    decimals = decimals_to_show(text, currency)
    return f"{'-' if amount < 0 else ''}{_symbol(currency)}{amount.copy_abs():,.{decimals}f}"


@lru_cache(maxsize=256)
def _symbol(currency: str) -> str:
    symbol = get_currency_symbol(currency, "en")
    return symbol + " " * symbol[-1].isalpha()
