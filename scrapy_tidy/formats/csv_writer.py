"""CSV that opens correctly in a spreadsheet, can be read while it grows, and never loses a column."""

import codecs
import csv
import io
import logging
import math
import time
from collections.abc import Iterable, Mapping
from itertools import islice
from pathlib import Path
from typing import IO, Any, ClassVar

from scrapy_tidy.errors import SettingsError
from scrapy_tidy.formats.base import Writer, append_error, as_given, codec_name
from scrapy_tidy.formats.columns import Columns
from scrapy_tidy.formats.csv_existing import (
    ALL_QUOTED,
    BOM,
    check_encoding,
    raw_rows,
    read_layout,
    text_lines,
)
from scrapy_tidy.formats.disk import is_at, local_path, remove_dead_drafts, replacing_open
from scrapy_tidy.formats.escaping import FIRST_CHARACTERS, escape_formula, unescape_formula
from scrapy_tidy.formats.plain import to_joined_text, to_text, unused_name
from scrapy_tidy.formats.records import Record
from scrapy_tidy.formats.row_buffer import RowBuffer
from scrapy_tidy.formats.torn_rows import ends_with_line_feed, torn_csv_row
from scrapy_tidy.settings import converters
from scrapy_tidy.settings.converters import Converter, boolean

logger = logging.getLogger(__name__)

_DIALECT_OPTIONS = ("delimiter", "lineterminator", *ALL_QUOTED)
# The last two bear only on reading. Scrapy's exporter takes them.
_CSV_MODULE_OPTIONS = ("dialect", *_DIALECT_OPTIONS, "skipinitialspace", "strict")
_NUMBERS = frozenset({int, float})  # never formulas
# Widening copies before the closing one may take this many seconds, plus this share of the running time.
_COPYING_SECONDS = 0.5
_COPYING_SHARE = 0.1


def _error_handler(name: Any) -> str:
    try:
        codecs.lookup_error(converters.text(name))
    except LookupError:
        raise ValueError(f"Python has no error handler {name!r}") from None
    return str(name)


class CsvWriter(Writer, format="csv"):
    """Rows go straight to a local file, or to a stream when `fields` fixes the header. Else they wait.

    A new column goes on the right, and the rows so far are copied under the wider header. The copy replaces
    the file in one step. If copies are taking too much of the time, new rows wait for the next one, so the
    file never has a row that is wider than its header.
    """

    tabular = True
    delimiter = ","
    known_options: ClassVar[Mapping[str, Converter]] = {
        "escape_formulas": boolean,
        "bom": boolean,
        "include_headers_line": boolean,
        "join_multivalued": converters.text,
        "errors": _error_handler,
        **dict.fromkeys(_CSV_MODULE_OPTIONS, as_given),
    }

    def __init__(self, file: IO[bytes], **options: Any) -> None:
        self._set_dialect(self._dialect_from(options))
        super().__init__(file, **options)
        self._formula_starts = FIRST_CHARACTERS if self._options.get("escape_formulas", True) else frozenset()
        self._bom = BOM if self._options.get("bom", True) and self._encoding == "utf-8" else ""
        self._has_header = self._options.get("include_headers_line", True)
        self._join = self._options.get("join_multivalued")
        self._columns = self._new_columns()
        # The columns that the file has. None until the first row, which is when the file is first touched.
        self._width: int | None = None
        self._rows_above_header = 0
        self._started_at, self._copying_time = time.monotonic(), 0.0
        # Lines that can't go to the file yet, each with its number of cells.
        self._waiting: RowBuffer | None = None
        path = local_path(file)
        # A widening copy would take anything that the caller has written for the header.
        self._path = path if path and (self._earlier or not file.tell()) else None

    @classmethod
    def check_append(cls, path: Path | str, *, readable: bool = True, **options: Any) -> None:
        if readable:
            encoding = codec_name(options.get("encoding"))
            check_encoding(Path(path), encoding)
            if not ends_with_line_feed(Path(path), encoding):
                cls._torn_size(Path(path), encoding, options)  # It refuses a row that is in doubt.
        elif options.get("include_headers_line", True) or not options.get("fields"):
            raise append_error(path, "the header of a compressed or remote CSV file can't be read or widened")

    @classmethod
    def _torn_size(cls, path: Path, encoding: str, options: Mapping[str, Any]) -> int:
        return torn_csv_row(path, encoding, cls._dialect_from(options))

    @classmethod
    def _dialect_from(cls, options: Mapping[str, Any]) -> dict[str, Any]:
        given = {key: options[key] for key in _DIALECT_OPTIONS if key in options}
        if "dialect" not in options:
            given = {"delimiter": cls.delimiter, "quoting": csv.QUOTE_ALL, **given}
        try:
            dialect = csv.writer(io.StringIO(), options.get("dialect", "excel"), **given).dialect
        except (TypeError, ValueError, csv.Error) as error:
            raise SettingsError(f"Bad {cls.title} option: {error}.") from None
        if not dialect.escapechar and (dialect.quoting == csv.QUOTE_NONE or not dialect.doublequote):
            raise SettingsError(f"{cls.title} without quotes or doubled quotes needs the escapechar option.")
        if dialect.lineterminator not in ("\r\n", "\n", "\r"):
            raise SettingsError(
                f"The lineterminator option must be CRLF, LF or CR, not {dialect.lineterminator!r}."
            )
        return {key: getattr(dialect, key) for key in _DIALECT_OPTIONS}

    def _set_dialect(self, dialect: dict[str, Any]) -> None:
        self._dialect = dialect
        self._separator, self._end = f'"{dialect["delimiter"]}"', f'"{dialect["lineterminator"]}'
        self._all_quoted = ALL_QUOTED.items() <= dialect.items()

    def _write(self, record: Record) -> None:
        chosen = self._select(record) if self._fields else record
        row = self._columns.row(chosen)
        if len(row) != self._width:
            if self._width is None:
                self._start()
                row = self._columns.row(chosen)
            self._widen_if_due()
        line = self._line(row)
        data = self._encode(line)
        if self._waiting:
            self._waiting.add((line, len(row) or 1))
        else:
            self._file.write(data)

    def _flush(self) -> None:
        self._widen_if_due()
        self._file.flush()

    def _finish(self) -> None:
        if self._width is None and self._fields and not self._earlier:
            self._start()
        if self._path:
            self._check_in_place(self._path)
            if self._lacks_columns():
                self._widen(self._path)
        elif self._waiting:
            self._encoder.reset()
            self._file.write(self._encode(self._top()))
            self._write_padded(self._waiting, self._file)

    def _start(self) -> None:
        self._width = len(self._columns.names)
        if self._earlier:
            self._follow(self._earlier)
        elif self._path or self._fields:
            self._file.write(self._encode(self._top()))
        else:
            self._waiting = RowBuffer(self._temporary_file())

    def _top(self) -> str:
        return self._bom + (self._line(self._columns.names) if self._has_header else "")

    def _follow(self, path: Path) -> None:
        """Go on from an earlier run's file, in its separator and column order."""
        remove_dead_drafts(path.parent)
        layout = read_layout(path, self._encoding, self._dialect, self._columns.names)
        self._set_dialect(layout.dialect)
        self._bom = BOM if layout.has_bom else ""
        self._rows_above_header = layout.skipped
        if self._has_header:
            names = [unescape_formula(name) if self._formula_starts else name for name in layout.header]
            self._width = len(names)
            # Cells that have no heading keep their columns.
            for index in range(len(names), layout.width):
                names.append(unused_name(f"column_{index + 1}", names))
            self._columns = Columns(names, flatten=not self._fields)
        if layout.missing_end:
            logger.warning("The last row of %s had no line end. It looks whole, and is kept.", self.name)
            self._file.write(self._encode(layout.missing_end))

    def _line(self, row: list[Any]) -> str:
        formula_starts = self._formula_starts
        cells = [
            (escape_formula(value) if value[:1] in formula_starts else value)
            if type(value) is str
            else ("" if value is None else to_text(value) if type(value) in _NUMBERS else self._text(value))
            for value in row
        ]
        if self._all_quoted:
            if '"' in "".join(cells):
                cells = [cell.replace('"', '""') for cell in cells]
            return f'"{self._separator.join(cells)}{self._end}'
        if self._dialect["quoting"] == csv.QUOTE_NONNUMERIC:
            cells = [
                value if cell and type(value) in _NUMBERS else cell
                for value, cell in zip(row, cells, strict=True)
            ]
        line = io.StringIO()
        csv.writer(line, **self._dialect).writerow(cells)
        return line.getvalue()

    def _text(self, value: Any) -> str:
        text = to_joined_text(value, self._join)
        return escape_formula(text) if text[:1] in self._formula_starts else text

    def _check_in_place(self, path: Path) -> None:
        """Another writer's copy would leave this one's rows in a file that has no name."""
        if not is_at(self._file, path):
            raise OSError("something else moved or replaced it while it was being written")

    def _lacks_columns(self) -> bool:
        return self._width is not None and self._width < len(self._columns.names)

    def _widen_if_due(self) -> None:
        """Give a local file its new columns, or else make new rows wait."""
        if not (self._path and self._lacks_columns()):
            return
        if self._copying_time < _COPYING_SECONDS + _COPYING_SHARE * (time.monotonic() - self._started_at):
            try:
                self._widen(self._path)
                return
            except PermissionError:  # On Windows, while someone reads the file. The close tries again.
                self._copying_time = math.inf
        self._waiting = self._waiting or RowBuffer(self._temporary_file())

    def _widen(self, path: Path) -> None:
        began = time.monotonic()
        self._check_in_place(path)
        self._file.flush()
        with replacing_open(self._file, path) as new, path.open("rb") as old:
            self._copy_widened(old, new)
            self._write_padded(self._waiting or (), new)
        if self._waiting:
            self._waiting.close()
        self._width, self._waiting = len(self._columns.names), None
        self._copying_time += time.monotonic() - began

    def _copy_widened(self, source: IO[bytes], target: IO[bytes]) -> None:
        """Copy the text of each row as it is, with the cells that it lacks added."""
        rows = raw_rows(text_lines(source, self._encoding), self._dialect)
        top = "".join(row.text for row in islice(rows, self._rows_above_header))
        if self._has_header:
            # The header of a new file that had no columns yet is a line too.
            old = next(rows).text.rstrip("\r\n") if self._width or not self._earlier else ""
            kept = old + self._dialect["delimiter"] if self._width else ""
            top += kept + self._line(self._columns.names[self._width :])
        self._encoder.reset()
        target.write(self._encode(self._bom + top))
        self._write_padded(((row.text, len(row.cells)) for row in rows), target)

    def _write_padded(self, lines: Iterable[tuple[str, int]], target: IO[bytes]) -> None:
        width, end = len(self._columns.names), self._dialect["lineterminator"]
        empty_cell = self._dialect["delimiter"] + ('""' if self._all_quoted else "")
        padded = (
            line.rstrip("\r\n") + (empty_cell * (width - cell_count) if cell_count else "") + end
            for line, cell_count in lines
        )
        while text := "".join(islice(padded, 100)):  # Each write to a compressed stream has its cost.
            target.write(self._encode(text))


class TsvWriter(CsvWriter, format="tsv"):
    delimiter = "\t"
