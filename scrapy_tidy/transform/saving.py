"""Tables as records and files.

The shared writers say what a file looks like. DuckDB writes flat CSV and JSON Lines for them, as it is
several times quicker.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import duckdb

from scrapy_tidy.delivery.destinations import is_database, is_remote, open_target
from scrapy_tidy.formats.base import OnCut
from scrapy_tidy.formats.disk import is_regular, replacing, write_error
from scrapy_tidy.formats.escaping import FIRST_CHARACTERS, FORMULA_START, SIGNED_NUMBER, escape_formula
from scrapy_tidy.formats.files import STDOUT
from scrapy_tidy.formats.plain import to_json
from scrapy_tidy.formats.readers.json import parse_json
from scrapy_tidy.formats.records import Record
from scrapy_tidy.formats.registry import is_gzip
from scrapy_tidy.transform.database import JSON, JSON_NULL, TEXT, Database, SqlColumn, Table, literal, matches

_SEPARATORS = {"csv": ",", "tsv": "\t"}


def records_of(database: Database, table: Table) -> Iterator[Record]:
    """A table's rows. Read them to the end before the next query, which would cut them short."""
    # Dates, decimals and the like keep their types, which a workbook or a Parquet file can hold.
    others = [column for column in table.columns if not _has_json_type(column)]
    line = _json_object(
        [column if _has_json_type(column) else SqlColumn(column.name, JSON_NULL) for column in table.columns]
    )
    selected = ", ".join([line, *(column.sql for column in others)])
    result = database.connection.execute(f"SELECT {selected} FROM {table.name}")
    while rows := result.fetchmany(2048):
        for row in rows:
            record = parse_json(row[0])
            for place, column in enumerate(others, 1):
                record[column.name] = row[place]
            yield record


@contextmanager
def saving(
    database: Database,
    table: Table,
    target: str,
    format: str | None,
    settings: Mapping[str, Any],
    on_cut: OnCut | None,
    keys: Sequence[str] = (),
) -> Iterator[None]:
    """Write a table at once, and put it in its place if the block ends well."""
    if _is_plain_file(target) and (lines := _as_lines(database, table, format)):
        with _saving_lines(database, table, Path(target), *lines):
            yield
        return
    # Without rows, a writer has no other way to learn the columns.
    fields = None if table.rows else [column.name for column in table.columns]
    # A file's rows have been merged by their keys already. A database merges by itself.
    options: dict[str, Any] = {"append": True, "keys": keys} if keys and is_database(target) else {}
    with open_target(
        target, format=format, fields=fields, on_cut=on_cut, settings=settings, **options
    ) as writer:
        for record in records_of(database, table):
            writer.write(record)
        writer.close()
        yield


def is_formula(text: str) -> str:
    """In SQL, whether `escape_formula` changes a text."""
    starts_like_one = f"regexp_matches({text}, {literal(f'^(?:{FORMULA_START})')})"
    formula = f"{starts_like_one} AND NOT {matches(text, SIGNED_NUMBER)}"
    return f"CASE WHEN unicode({text}) IN {tuple(sorted(map(ord, FIRST_CHARACTERS)))} THEN {formula} END"


def _is_plain_file(target: str) -> bool:
    return not (target == STDOUT or is_remote(target) or is_gzip(target)) and is_regular(Path(target))


def _has_json_type(column: SqlColumn) -> bool:
    return column.type in (JSON, TEXT, "BOOLEAN") or (column.is_number and "DECIMAL" not in column.type)


def _as_lines(database: Database, table: Table, format: str | None) -> tuple[str, str, str] | None:
    """The file's start, an expression for a row's line, and the line end; or None if it takes a writer."""
    if not table.rows or not table.columns or not all(map(_has_json_type, table.columns)):
        return None
    if format == "jsonl":
        return "", _with_line_breaks_escaped(_json_object(table.columns)), "\n"
    if format not in _SEPARATORS:
        return None
    # An object becomes several columns, and Python spells very large and small floats in its own way.
    unusual = r"^(\{|-?(\d{17,}\.|0\.0000|[\d.]+e))"
    tests = [f"regexp_matches({c.json}, {literal(unusual)})" for c in table.columns if c.type != TEXT]
    if tests and database.has_row(table, " OR ".join(tests)):
        return None
    between = f'"{_SEPARATORS[format]}"'
    header = between.join(escape_formula(column.name).replace('"', '""') for column in table.columns)
    cells = f", {literal(between)}, ".join(map(_cell, table.columns))
    return f'\ufeff"{header}"\r\n', f"concat('\"', {cells}, '\"')", "\r\n"


def _json_object(columns: Sequence[SqlColumn]) -> str:
    members = [f"{literal(',' + to_json(column.name).decode() + ':')} || {column.json}" for column in columns]
    # concat() skips NULL, and so the fields that a record lacks.
    return f"'{{' || ltrim(concat({', '.join(members) or 'NULL'}), ',') || '}}'"


def _with_line_breaks_escaped(json: str) -> str:
    for character in "\x85\u2028\u2029":
        json = f"replace({json}, {literal(character)}, '\\u{ord(character):04x}')"
    return json


def _cell(column: SqlColumn) -> str:
    text = column.text if column.type == TEXT else column.as_json().text
    return f"replace(if({is_formula(text)}, '''' || {text}, {text}), '\"', '\"\"')"


@contextmanager
def _saving_lines(
    database: Database, table: Table, path: Path, start: str, line: str, end: str
) -> Iterator[None]:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as draft:
            header = ", PREFIX $2, SUFFIX $1" if start else ""
            database.query(
                f"COPY (SELECT {line} FROM {table.name}) TO {literal(draft.name)} (FORMAT csv, HEADER false, "
                f"QUOTE '', ESCAPE '', USE_TMP_FILE false, COMPRESSION none, NEW_LINE $1{header})",
                *filter(None, (end, start)),
            )
            yield
    except OSError as error:
        raise write_error(path, error) from error
    except duckdb.IOException as error:  # Its message names the draft, and then the cause.
        cause = str(error).rpartition(": ")[2].partition('"')[0]
        raise write_error(path, OSError(cause)) from error
