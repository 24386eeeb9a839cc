"""Turn the rows of a CSV file or a sheet into records: find the header, and name each cell."""

import logging
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice, zip_longest
from typing import Any

from scrapy_tidy.formats.csv_separator import FIELD_NAME
from scrapy_tidy.formats.plain import numbered
from scrapy_tidy.formats.readers.json import parse_json
from scrapy_tidy.formats.readers.source import Source
from scrapy_tidy.formats.records import Record

logger = logging.getLogger(__name__)

# A line number, cells that are None where empty, and whether any of them may be a list in JSON.
Row = tuple[int, list[Any], bool]

SAMPLE_ROWS = 200

# What values look like and headings don't.
_DATA = re.compile(
    r"""(?P<year>(?:19|20)\d\d)
    | (?P<date>\d{1,4}[-/.]\d\d?[-/.]\d{1,4}(?:[T ][\d:.+Z-]+)? | \d{4}-\d\d)
    | (?P<number>[-+(]?(?:[A-Z]{0,2}[$€£¥₹]\ ?)?\d[\d.,()\ -]*[$€£¥₹%]?)
    | (?P<url>https?://\S+)
    | (?P<email>[^\s@]+@[^\s@]+\.\w+)""",
    re.VERBOSE,
)
_FOOTER = re.compile(r",*(?:(?:grand |sub)?totals?|sum):?,[\d.,\s-]*", re.IGNORECASE)


class NullRecord(list[Any]):
    """The cells of a row that is not a gap, but a record with no values."""


class Table:
    """Rows with their column `names`, which are empty if the table is."""

    def __init__(self, source: Source, rows: Iterable[Row]) -> None:
        self._source = source
        rows = iter(rows)
        sample = list(islice((row for row in rows if not _is_gap(row[1])), SAMPLE_ROWS))
        if source.header:
            self._take_header(source.header)
        else:
            self._take_header(self._pop_header(sample) if sample else [])
        first = [cells for _, cells, _ in sample]
        self._kinds = [_column_kind(first, column) for column in range(len(self.names))]
        self._rows = chain(sample, rows)
        if len(first) > 1 and _is_units(first[0], first[1:]):
            logger.info("%s: the first row is kept, but may be units: %.80s", source.name, _shown(first[0]))

    def records(self) -> Iterator[Record]:
        last_row: list[Any] = []
        for line, cells, may_hold_lists in self._rows:
            starts_with_text = cells and type(first := cells[0]) is str and not first.isspace()
            if not starts_with_text and _is_gap(cells):
                continue
            last_row = cells
            if not self._headings.isdisjoint(cells) and self._is_another_header(cells):
                logger.info("%s, line %d: read as a header, not a record.", self._source.name, line)
                self._take_header(cells)
                continue
            width = len(self.names)
            if len(cells) > width:
                if not _is_blank(cells[width:]):
                    reason = f"{len(cells)} cells under {width} headings (a separator in an unquoted value?)"
                    self._source.broken(line, _shown(cells), reason)
                    continue
                cells = cells[:width]
            record = dict(zip_longest(self.names, cells))
            for name in self._unnamed:
                if record[name] is None:
                    del record[name]
            if may_hold_lists and self._source.lists:
                _restore_lists(record)
            yield record
        if len(self.names) > 1:
            note_footer(self._source.name, last_row)

    def _pop_header(self, sample: list[Row]) -> list[Any]:
        """Take the header, and any title above it, off the first rows."""
        counts = sorted(_filled(cells) for _, cells, _ in sample[len(sample) // 2 :])
        usual = counts[len(counts) // 2]
        while _is_title([cells for _, cells, _ in sample], usual):
            line, cells, _ = sample.pop(0)
            logger.info("%s, line %d: skipped as a title: %.80s", self._source.name, line, _shown(cells))
        line, header, _ = sample.pop(0)
        below = [cells for _, cells, _ in sample]
        for column, cell in enumerate(header):
            kind = _kind(cell)
            if kind and (kind == _column_kind(below, column) if below else kind != "year"):
                raise self._source.error(
                    f"{str(cell)!r} looks like data, not a heading. Name the columns with --header a,b,c.",
                    line,
                )
        return header

    def _take_header(self, cells: Sequence[Any]) -> None:
        """Give every column a name of its own. One with no heading shows only where it has a value."""
        headings = ["" if cell is None else str(cell).strip() for cell in cells]
        self._headings = {*headings, *cells} - {"", None}
        self._unnamed: list[str] = []
        self.names: list[str] = []
        taken = set(headings)
        untried: dict[str, Iterator[str]] = {}  # the names that are left for each heading's copies
        for column, heading in enumerate(headings, 1):
            name = heading or f"column_{column}"
            needs_name = not heading or heading in untried
            candidates = untried.setdefault(name, numbered(name))
            if needs_name:
                name = next(each for each in candidates if each not in taken)
            taken.add(name)
            self.names.append(name)
            if not heading:
                self._unnamed.append(name)

    def _is_another_header(self, cells: list[Any]) -> bool:
        """Each run that Scrapy appends starts with a header, whose columns may have moved, come or gone."""
        filled = [cell for cell in cells if cell is not None]
        known = len(self._headings.intersection(filled))
        named = len(self.names) - len(self._unnamed)
        if len(filled) == named and self._headings.issuperset(filled) and known * 2 > named:
            return True
        new = {cell for cell in filled if cell not in self._headings}
        if known + len(new) != len(cells) - len(self._unnamed) or any(map(_kind, [*new, *self._headings])):
            return False
        if known >= 2 and known * 2 > min(named, len(cells)):
            return True
        # Less overlap will do where a field name stands in a column of numbers, dates or links.
        return any(self._kinds[: len(cells)]) and all(FIELD_NAME.fullmatch(str(cell)) for cell in new)


def note_footer(name: str, last_row: Sequence[Any]) -> None:
    if _FOOTER.fullmatch(text := _shown(last_row)[:200]):
        logger.info("%s: the last row is kept, but may be a footer: %s", name, text)


def _restore_lists(record: Record) -> None:
    for name, cell in record.items():
        if type(cell) is str and cell[0] == "[" and cell[-1] == "]":
            with suppress(ValueError, RecursionError):
                record[name] = parse_json(cell)


def _is_title(rows: list[list[Any]], usual: int) -> bool:
    """Whether the first row is too empty to be the header, or a later one is plainly better."""
    first, filled = rows[0], _filled(rows[0])
    if filled >= usual or len(rows) < 2:
        return False
    index, full = next((index, cells) for index, cells in enumerate(rows) if _filled(cells) >= usual)
    if len(set(first).intersection(full) - {None}) * 2 > filled:
        return False  # The header of an earlier run, with fewer columns.
    if filled == 1 and first[0] is not None and not FIELD_NAME.fullmatch(str(first[0])):
        return True
    over_data = any(_column_kind(rows[index + 1 :], column) for column in range(len(full)))
    return not any(map(_kind, full)) and (over_data or filled * 2 < usual)


def _is_units(cells: list[Any], below: list[list[Any]]) -> bool:
    """Whether all that a row has is a few characters over numbers or dates, such as "kg" and "EUR"."""
    filled = {column: str(cell) for column, cell in enumerate(cells) if cell is not None}
    over_data = [column for column in filled if _column_kind(below, column) in ("number", "year", "date")]
    is_short_text = all(len(text) <= 12 and not _kind(text) for text in filled.values())
    return is_short_text and len(over_data) >= min(len(filled), 2) > 0


def _kind(cell: object) -> str | None:
    text = "" if cell is None else str(cell).strip()
    match = _DATA.fullmatch(text) if len(text) < 1000 else None
    return match.lastgroup if match else None


def _column_kind(rows: list[list[Any]], column: int) -> str | None:
    kinds = [_kind(cells[column]) for cells in rows[:20] if column < len(cells) and cells[column] is not None]
    return max(kinds, key=kinds.count, default=None)


def _is_gap(cells: list[Any]) -> bool:
    return _is_blank(cells) and type(cells) is not NullRecord


def _is_blank(cells: list[Any]) -> bool:
    for cell in cells:  # noqa: SIM110 (all() over a generator is three times slower, on every row)
        if cell is not None and not (type(cell) is str and cell.isspace()):
            return False
    return True


def _filled(cells: list[Any]) -> int:
    return len(cells) - cells.count(None)


def _shown(cells: Sequence[Any]) -> str:
    return ",".join("" if cell is None else str(cell) for cell in cells).rstrip(",")
