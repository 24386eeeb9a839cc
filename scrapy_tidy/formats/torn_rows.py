"""Finding the part of a row that a full disk or a kill left at the end of a file.

A row that is whole and only lacks its line end, as editors save it, is not torn.
"""

import json
import mmap
import re
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from scrapy_tidy.formats.base import append_error
from scrapy_tidy.formats.csv_existing import ALL_QUOTED, BOM, RawRow, check_encoding, raw_rows, text_lines
from scrapy_tidy.formats.csv_separator import SAMPLE_LINES, find_separator


def encoded(text: str, encoding: str) -> bytes:
    """As it stands in the middle of a file: without a byte order mark."""
    return text.encode(encoding).removeprefix("".encode(encoding))


def ends_with_line_feed(path: Path, encoding: str) -> bool:
    """True too of a file that has only a byte order mark."""
    line_feed = encoded("\n", encoding)
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - len(line_feed), 0))
        return file.read() in (line_feed, "".encode(encoding))


def torn_json_line(path: Path, encoding: str) -> int:
    """The size in bytes of a last line that opens an object and doesn't close it."""
    line_feed = encoded("\n", encoding)
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        found = data.rfind(line_feed)
        while found > 0 and found % len(line_feed):  # In UTF-16, the halves of two characters.
            found = data.rfind(line_feed, 0, found + len(line_feed) - 1)
        line = data[found + len(line_feed) if found >= 0 else 0 :]
    text = line.decode(encoding, "replace").lstrip(BOM + " \t\r")
    if not text.strip("\ufffd"):  # Half a character, or half a byte order mark.
        return len(line) if text else 0
    if text.startswith("{"):
        try:
            json.JSONDecoder(strict=False, parse_int=str).raw_decode(text)
        except ValueError, RecursionError:
            return len(line)
    return len(line) % len(line_feed)


def torn_csv_row(path: Path, encoding: str, dialect: dict[str, Any]) -> int:
    """The size in bytes of a torn last row. Raise SettingsError if it can't be told from a whole one."""
    half_character = check_encoding(path, encoding)
    ending = _read_ending(path, encoding, dialect)
    if ending.is_torn():
        if ending.may_hold_other_rows():
            raise append_error(path, f"a quote is never closed in the row {ending.last.text[:80]!r}")
        return len(encoded(ending.last.text, encoding)) + half_character
    if ending.last_cell_is_bare() and (half_character or ending.may_be_ours()):
        raise append_error(
            path,
            f"its last row, {ending.last.text[-80:]!r}, has no line end and may be cut short",
            "Add a line end if the row is whole, or else delete the row",
        )
    return half_character


_NO_ROW = RawRow("", [])


@dataclass
class _Ending:
    """The last row of a CSV file, and what the rows above it lead one to expect."""

    dialect: dict[str, Any]
    last: RawRow = _NO_ROW
    previous: RawRow = _NO_ROW
    has_short_rows: bool = False
    has_bare_empty_cells: bool = False

    def add(self, row: RawRow) -> None:
        if self.last.cells:
            self.has_short_rows |= len(self.last.cells) < len(self.previous.cells)
            self.has_bare_empty_cells |= self.last.text.rstrip("\r\n").endswith(self.dialect["delimiter"])
            self.previous = self.last
        self.last = row

    def is_torn(self) -> bool:
        if self.last.has_open_quote:
            return True
        if self.last.text.endswith(("\r", "\n")):
            return False
        if self._is_all_quoted(self.previous) or not self.previous.text:
            if not self._is_all_quoted(self.last):
                return False  # Someone typed it.
            if self.last.text.endswith(self.dialect["delimiter"]) and not self.has_bare_empty_cells:
                return True
        return len(self.last.cells) < len(self.previous.cells) and not self.has_short_rows

    def may_hold_other_rows(self) -> bool:
        """A stray quote draws all the rows below it into one cell."""
        if self._is_all_quoted(self.previous):
            return False
        below = self.last.text.splitlines()[1:]
        return any(line.count(self.dialect["delimiter"]) + 1 >= len(self.previous.cells) for line in below)

    def last_cell_is_bare(self) -> bool:
        """Whether neither a quote nor a line end shows where it stops."""
        return bool(self.last.text) and self.last.text[-1] not in ("\r", "\n", self.dialect["quotechar"])

    def may_be_ours(self) -> bool:
        """Whether a writer with this dialect leaves cells without quotes."""
        return bool(self.previous.text) and not ALL_QUOTED.items() <= self.dialect.items()

    def _is_all_quoted(self, row: RawRow) -> bool:
        quote, separator = re.escape(self.dialect["quotechar"] or '"'), re.escape(self.dialect["delimiter"])
        cell = f"(?:{quote}[^{quote}]*+{quote})++"
        return bool(re.fullmatch(f"(?:{cell}{separator}?)++[\r\n]*", row.text))


def _read_ending(path: Path, encoding: str, dialect: dict[str, Any]) -> _Ending:
    with path.open("rb") as file:
        top = list(islice(text_lines(file, encoding), SAMPLE_LINES))
        separator = find_separator(top, dialect["delimiter"])
        ending = _Ending({**dialect, "delimiter": separator})
        for row in raw_rows(text_lines(file, encoding), ending.dialect):
            ending.add(row)
    return ending
