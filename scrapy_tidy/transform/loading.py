"""Files and records as tables.

The shared readers say what a file holds. DuckDB reads a file by itself, which is several times quicker,
only where the file is so plain that the two can't disagree.
"""

import csv
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import date, datetime, time
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import duckdb
lazy import pyarrow.parquet

from scrapy_tidy.delivery.destinations import is_remote, read_source
from scrapy_tidy.errors import InputError, SettingsError
from scrapy_tidy.formats.csv_separator import SAMPLE_LINES, find_separator
from scrapy_tidy.formats.plain import to_json
from scrapy_tidy.formats.readers.table import note_footer
from scrapy_tidy.formats.records import Record
from scrapy_tidy.formats.registry import format_named, format_of
from scrapy_tidy.transform.database import TEXT, Database, SqlColumn, Table, literal, matches, pointer_to
from scrapy_tidy.transform.saving import is_formula

MAX_COLUMNS = 10_000

# Small buffers let a run fit a low memory limit. A file with longer lines goes to the shared readers.
_LINE_BYTES = 2_000_000
_NATIVE_TYPES = {date: "DATE", datetime: "TIMESTAMP", time: "TIME"}
# What DuckDB takes for JSON and Python doesn't, or the other way round. A false match only costs time.
_LOOSE_JSON = r"(?i)[:,\[]\s*-?(nan|inf|infinity|[\d.]+e\+?\d\d\d+)\s*[,}\]]|,\s*[}\]]"


def load(database: Database, place: str, settings: Mapping[str, Any], **options: Any) -> Table:
    """Read a file or a remote source. `options` are those of `read_records`."""
    format = None
    with suppress(SettingsError):
        format = format_named(options["format"]) if options.get("format") else format_of(place)[0]
    read_directly = {"jsonl": _read_lines, "csv": _read_csv, "tsv": _read_csv, "parquet": _read_parquet}
    if format in read_directly and _is_plain_file(place) and not {"encoding", "header"} & options.keys():
        with suppress(duckdb.InvalidInputException, duckdb.ConversionException, duckdb.IOException):
            if table := read_directly[format](database, Path(place).absolute()):
                return table
    return load_records(database, read_source(place, settings=settings, **options), format in ("csv", "tsv"))


def load_records(database: Database, records: Iterable[Record], cells: bool = False) -> Table:
    """Make a table of records. `cells` says that they are the rows of a CSV file."""
    seen: dict[tuple[str, type], None] = {}
    longest = 0
    with database.scratch_file("jsonl") as path:
        with path.open("wb") as file:
            for record in records:
                longest = max(longest, file.write(to_json(record) + b"\n"))
                if not cells:
                    seen.update(dict.fromkeys(zip(record, map(type, record.values()), strict=True)))
        table = _read_lines(database, path, longest)
    assert table
    if cells:
        columns = [SqlColumn(column.name, column.text, TEXT, cells=True) for column in table.columns]
    else:
        columns = [_with_native_type(database, table, column, seen) for column in table.columns]
    return table if columns == table.columns else database.store(columns, f"FROM {table.name}")


def _with_native_type(
    database: Database, table: Table, column: SqlColumn, seen: Mapping[Any, None]
) -> SqlColumn:
    """JSON has no dates, but those of a workbook must stay dates."""
    for kind, native in _NATIVE_TYPES.items():
        if (column.name, kind) in seen:
            kinds = {other for name, other in seen if name == column.name} - {type(None)}
            if kinds == {kind} and not database.has_row(
                table, matches(column.text, ".*:.*[-+].*")
            ):  # No zones.
                return SqlColumn(column.name, f"{column.text}::{native}", native)
    return column


def _is_plain_file(place: str) -> bool:
    """DuckDB would take a name with * or [ for a pattern, and a pipe can be read only once."""
    return (
        not is_remote(place)
        and Path(place).is_file()
        and not re.search(r"[*?\[]", str(Path(place).absolute()))
    )


def _read_lines(database: Database, path: Path, longest: int | None = None) -> Table | None:
    """Read JSON Lines. The `longest` line is known of a file that was written here, and needs no checks."""
    size = f", maximum_object_size = {max(longest or 0, _LINE_BYTES)}"
    lines = (
        f"read_json_objects({literal(path)}, format = 'newline_delimited', hive_partitioning = false{size})"
    )
    loose = f"json::VARCHAR NOT LIKE '{{%' OR regexp_matches(json, {literal(_LOOSE_JSON)})"
    keys = "json_keys(json)" if longest is not None else f"if({loose}, NULL, json_keys(json))"
    layouts = database.query(f"SELECT DISTINCT {keys} FROM {lines} LIMIT 2")
    if len(layouts) > 1:  # Only then does it take the slower query that knows which came first.
        layouts = database.query(
            f"SELECT {keys} FROM {lines} WITH ORDINALITY GROUP BY 1 ORDER BY min(ordinality)"
        )
    if any(layout is None or len(set(layout)) < len(layout) for (layout,) in layouts):
        return None
    names = list({name: None for (layout,) in layouts for name in layout})
    if len(names) > MAX_COLUMNS:
        raise InputError(
            f"The records have {len(names):,} different fields, and the limit is {MAX_COLUMNS:,}."
        )
    columns = [SqlColumn(name, f"found[{place}]") for place, name in enumerate(names, 1)]
    values = f"SELECT json_extract(json, ?::VARCHAR[]) AS found FROM {lines}"
    return database.store(columns, f"FROM ({values})", [pointer_to(name) for name in names] or ["/"])


def _read_csv(database: Database, path: Path) -> Table | None:
    try:
        names = list(next(read_source(path), ()))
    except InputError:
        return None
    separator = _separator_of_header(path, names)
    if not separator or _has_spaces_beside_quotes(path, separator):
        return None
    cells = [f"c{place}" for place in range(len(names))]
    table = database.store(
        [
            SqlColumn(
                name, f"if({cell} ^@ '''' AND {is_formula(cell)}, {cell}[2:], {cell})", TEXT, cells=True
            )
            for name, cell in zip(names, cells, strict=True)
        ],
        f"FROM read_csv({literal(path)}, auto_detect = false, header = true, delim = {literal(separator)}, "
        f"quote = '\"', escape = '\"', buffer_size = {2 * _LINE_BYTES}, "
        f"max_line_size = {_LINE_BYTES}, hive_partitioning = false, columns = {dict.fromkeys(cells, TEXT)})",
    )
    headings = ", ".join(map(literal, names))
    another_header = " OR ".join(f"{cell} IN ({headings})" for cell in cells)
    blank = " AND ".join(matches(f"coalesce({cell}, '')", r"[\pZ\pC]*") for cell in cells)
    # Files that were joined end to end have a byte order mark before each one's first row.
    if database.has_row(table, f"{another_header} OR ({blank}) OR c0 ^@ chr(65279)"):
        return None
    for last in database.query(f"FROM {table.name} WHERE rowid = {table.rows - 1}"):
        note_footer(str(path), last)
    return table


def _separator_of_header(path: Path, names: list[str]) -> str | None:
    """The separator, if the first line is just these headings."""
    with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        lines = list(islice(file, SAMPLE_LINES))
    if not 1 < len(names) <= 500 or "\0" in lines[0]:
        return None
    separator = find_separator(lines, ",")
    return separator if next(csv.reader(lines[:1], delimiter=separator), None) == names else None


def _has_spaces_beside_quotes(path: Path, separator: str) -> bool:
    """Whether a space may be beside a cell's quotes, where DuckDB would drop it."""
    ends = re.escape(separator).encode() + rb"\r\n"
    loose = re.compile(rb' (?:(?<![^%s] )"|(?<=" ) *+(?![^%s]))' % (ends, ends))
    with path.open("rb") as file:
        blocks = (block + file.readline() for block in iter(partial(file.read, 2**20), b""))
        return any(b'"' in lines and loose.search(lines) for lines in blocks)


def _read_parquet(database: Database, path: Path) -> Table | None:
    rows = f"FROM read_parquet({literal(path)}, hive_partitioning = false)"
    types = [type for _, type, *_ in database.query(f"DESCRIBE {rows}")]
    # DuckDB renames `name` beside `Name`. That is undone here for a column, but can't be inside one.
    if any(re.search(r'_\d+"? |JSON', type) for type in types) or not database.query(f"{rows} LIMIT 1"):
        return None
    names = pyarrow.parquet.read_schema(path).names
    columns = [
        SqlColumn(name, f"#{n}", type) for n, (name, type) in enumerate(zip(names, types, strict=True), 1)
    ]
    return database.store(columns, rows)
