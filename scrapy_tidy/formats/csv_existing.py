"""Reading a CSV file that is about to get more rows or columns, leaving its own text as it is."""

import codecs
import csv
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import IO, Any, NamedTuple

from scrapy_tidy.formats.base import append_error
from scrapy_tidy.formats.columns import loose_name
from scrapy_tidy.formats.csv_separator import find_separator

BOM = "\ufeff"
ALL_QUOTED = {"quotechar": '"', "quoting": csv.QUOTE_ALL, "doublequote": True, "escapechar": None}
_TITLE_ROWS = 20


class RawRow(NamedTuple):
    text: str
    """As it is written, with its line end."""
    cells: list[str]
    has_open_quote: bool = False


@dataclass
class CsvLayout:
    """Where an existing file has its header, and how its rows are written."""

    dialect: dict[str, Any]
    header: list[str] = field(default_factory=list)
    # The rows above the header: a title, say.
    skipped: int = 0
    # The cells of the widest row.
    width: int = 0
    # What the last row lacks of its line end.
    missing_end: str = ""
    has_bom: bool = False


def check_encoding(path: Path, encoding: str) -> int:
    """Raise SettingsError if new rows would leave the file in two encodings.

    Return the size of the half character that a crash may have left at its end.
    """
    decoder = codecs.getincrementaldecoder(encoding)()
    try:
        with path.open("rb") as file:
            while chunk := file.read(1 << 20):
                decoder.decode(chunk)
    except UnicodeError:
        raise append_error(
            path, f"it is not {encoding} text, and the encoding option says no other"
        ) from None
    return len(decoder.getstate()[0])


def read_layout(path: Path, encoding: str, dialect: dict[str, Any], names: Iterable[str]) -> CsvLayout:
    """Read the whole file, to which rows with these column `names` are to be added."""
    wanted = set(map(loose_name, names))
    with path.open("rb") as file:
        top = list(islice(text_lines(file, encoding), 1000))
        readings = [
            _find_header(top, {**dialect, "delimiter": delimiter}, wanted)
            for delimiter in (dialect["delimiter"], find_separator(top, dialect["delimiter"]))
        ]
        found = max(readings, key=lambda reading: _score(reading.header, wanted))
        raw = "\n"
        for raw, cells, _ in raw_rows(text_lines(file, encoding), found.dialect):  # noqa: B007
            if len(cells) > found.width:
                found.width = max(found.width, _filled_width(cells))
        if not raw.endswith("\n"):
            found.missing_end = found.dialect["lineterminator"].removeprefix(raw[-1])
        file.seek(0)
        found.has_bom = file.read(3) == codecs.BOM_UTF8
    return found


def text_lines(file: IO[bytes], encoding: str) -> Iterator[str]:
    """The file's lines from the start, with their ends and without a byte order mark."""
    with open(file.fileno(), encoding=encoding, errors="ignore", newline="", closefd=False) as text:
        text.seek(0)
        if first := text.readline().removeprefix(BOM):
            yield first
        yield from text


def raw_rows(lines: Iterable[str], dialect: dict[str, Any]) -> Iterator[RawRow]:
    csv.field_size_limit(2**31 - 1)
    taken: list[str] = []
    ran_out = False

    def remembered() -> Iterator[str]:
        nonlocal ran_out
        for line in lines:
            taken.append(line)
            yield line
        ran_out = True  # A row comes after this only if the reader was still inside a cell.

    for cells in csv.reader(remembered(), **dialect):
        yield RawRow("".join(taken), cells, ran_out)
        taken.clear()


def _find_header(lines: list[str], dialect: dict[str, Any], wanted: set[str]) -> CsvLayout:
    """The first row that has text, unless a fuller one below it names more of the `wanted` columns."""
    found, best = CsvLayout(dialect), (0, 0)
    for number, (raw, cells, _) in enumerate(islice(raw_rows(lines, dialect), _TITLE_ROWS)):
        named, filled = _score(cells, wanted)
        if filled > best[1] and (named > best[0] or not found.header):
            line_end = raw[len(raw.rstrip("\r\n")) :]
            if not line_end or (line_end == "\r" and number + 1 == len(lines)):  # It may be half of CRLF.
                line_end = dialect["lineterminator"]
            found, best = CsvLayout({**dialect, "lineterminator": line_end}, cells, number), (named, filled)
    return found


def _score(cells: list[str], wanted: set[str]) -> tuple[int, int]:
    names = [name for name in map(loose_name, cells) if name]
    return len(wanted.intersection(names)), len(names)


def _filled_width(cells: list[str]) -> int:
    return max((number for number, cell in enumerate(cells, 1) if cell), default=0)
