"""Datasets as DuckDB tables that hold every value as it came.

A field's name never enters SQL here: a table's columns are c0, c1…, and its order is that of `rowid`.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import duckdb

from scrapy_tidy.errors import SettingsError

JSON, TEXT = "JSON", "VARCHAR"
JSON_NULL = "'null'::JSON"

_NUMBER_TYPE = re.compile(r"U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|FLOAT|DOUBLE|DECIMAL\(\d+,\d+\)")
_ADVICE_TO_SET = re.compile(r"""(?:, or|\s*\bUse|\s*\*) ["']?SET [a-z]+_\w+.*""")
_BYTES_PER_THREAD = 150_000_000


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def literal(text: object) -> str:
    return "'" + str(text).replace("'", "''") + "'"


def matches(text: str, pattern: str) -> str:
    """SQL that tests whether all of a text fits a regular expression."""
    return f"regexp_full_match({text}, {literal(pattern)})"


def pointer_to(name: str) -> str:
    """The JSON Pointer of a field."""
    return "/" + name.replace("~", "~0").replace("/", "~1")


def cause_of(error: duckdb.Error) -> str:
    """DuckDB's message, less its advice on settings that can't be reached from a pipeline."""
    if isinstance(error, duckdb.OutOfMemoryException):
        return f"Out of memory or temporary space; raise the memory limit. {str(error).splitlines()[0]}"
    message = re.split(r"\s*(?:Candidate functions|Please try installing|LINE \d+: CREATE)", str(error))[0]
    return _ADVICE_TO_SET.sub(lambda advice: "." if advice[0].startswith(",") else "", message)


@dataclass(frozen=True)
class SqlColumn:
    """A field. A JSON column holds each value's JSON text, and NULL where a record lacks the field.

    Any other type is that of a Parquet file or a SQL result, or VARCHAR for the `cells` of a CSV file,
    which alone don't say whether they are text or numbers. `sql` is an expression that gives the column.
    """

    name: str
    sql: str
    type: str = JSON
    cells: bool = False

    @property
    def is_number(self) -> bool:
        return bool(_NUMBER_TYPE.fullmatch(self.type))

    @property
    def json(self) -> str:
        """SQL for each value's JSON text."""
        if self.type == JSON:
            return self.sql
        value = self.text if self.type.startswith("TIMESTAMP") and "[" not in self.type else self.sql
        if self.type in ("FLOAT", "DOUBLE"):
            value = f"CASE WHEN isfinite({value}) THEN {value} END"
        return f"coalesce(to_json({value}), {JSON_NULL})"

    @property
    def text(self) -> str:
        """SQL for a string's content, any other value's spelling, or NULL."""
        if self.type == JSON:  # Only a string needs parsing.
            return f"""if({self.sql} ^@ '"', {self.sql} ->> '$', nullif({self.sql}::VARCHAR, 'null'))"""
        if self.type.startswith("TIMESTAMP"):
            return rf"regexp_replace(replace({self.sql}::VARCHAR, ' ', 'T'), '\+00$', '+00:00')"
        return f"{self.sql}::VARCHAR"

    def as_json(self) -> SqlColumn:
        return SqlColumn(self.name, self.json)


@dataclass(frozen=True)
class Table:
    """A dataset. `name` is that of its table or view, ready for SQL, and `rows` is their number."""

    name: str
    columns: Sequence[SqlColumn]
    rows: int

    def aliased(self, alias: str) -> list[SqlColumn]:
        return [replace(column, sql=f"{alias}.{column.sql}") for column in self.columns]


class Database:
    """The DuckDB connection of one run, and its temporary folder."""

    def __init__(self, connection: duckdb.DuckDBPyConnection, folder: Path) -> None:
        self.connection = connection
        self._folder = folder
        self._numbers = count()

    def query(self, sql: str, *parameters: Any) -> list[Any]:
        return self.connection.execute(sql, parameters).fetchall()

    def has_row(self, table: Table, condition: str) -> bool:
        return bool(self.query(f"SELECT 1 FROM {table.name} WHERE {condition} LIMIT 1"))

    def store(self, columns: Sequence[SqlColumn], clauses: str, *parameters: Any) -> Table:
        """Make a table of `SELECT columns clauses`."""
        name = f'"{{table {next(self._numbers)}}}"'  # Braces keep it apart from the names in a pipeline.
        selected = ", ".join(f"{column.sql} AS c{place}" for place, column in enumerate(columns))
        self.query(f"CREATE TABLE {name} AS SELECT {selected or 'true'} {clauses}", *parameters)
        [(rows,)] = self.query(f"SELECT count(*) FROM {name}")
        return Table(name, [replace(column, sql=f"c{place}") for place, column in enumerate(columns)], rows)

    def select_rows(self, table: Table, rowids: str) -> Table:
        """The rows whose ids a query gives. Unlike a join, a bit mask keeps their order, and copies none."""
        mask = f"{{rows {next(self._numbers)}}}"
        [(last,)] = self.query(f"SELECT coalesce(max(rowid), 0) FROM {table.name}")
        self.query(f"SET VARIABLE {quoted(mask)} = (SELECT bitstring_agg(#1, 0, {last}) FROM ({rowids}))")
        selected = ", ".join([*(column.sql for column in table.columns), "rowid"])
        self.query(
            f"CREATE VIEW {quoted(mask)} AS SELECT {selected} FROM {table.name} "
            f"WHERE get_bit(getvariable({literal(mask)}), rowid::INTEGER) = 1"
        )
        [(rows,)] = self.query(f"SELECT count(*) FROM {quoted(mask)}")
        return Table(quoted(mask), table.columns, rows)

    @contextmanager
    def scratch_file(self, suffix: str) -> Iterator[Path]:
        path = self._folder / f"{next(self._numbers)}.{suffix}"
        yield path
        path.unlink(missing_ok=True)


@contextmanager
def open_database(memory_limit: str | None) -> Iterator[Database]:
    with TemporaryDirectory(prefix="scrapy-tidy-") as folder:
        config: dict[str, Any] = {
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "temp_directory": str(Path(folder, "spill")),
            "python_enable_replacements": False,
        }
        with duckdb.connect(config=config) as connection:
            database = Database(connection, Path(folder))
            database.query("SET TimeZone = 'UTC'; SET enable_progress_bar = false")
            if memory_limit is not None:
                _limit_memory(database, memory_limit)
            yield database


def _limit_memory(database: Database, limit: str) -> None:
    try:
        [(size, threads)] = database.query(
            "SELECT parse_formatted_bytes(?), current_setting('threads')", str(limit)
        )
    except duckdb.Error:
        raise SettingsError(f"The memory limit must be a size such as 500MB or 2GB, not {limit!r}.") from None
    # Each thread has buffers of its own, which can't spill.
    database.query(f"SET threads = {max(1, min(threads, size // _BYTES_PER_THREAD))}")
    database.query(f"SET memory_limit = '{size}B'")
