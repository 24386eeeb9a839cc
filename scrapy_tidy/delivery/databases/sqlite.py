"""SQLite. Its columns have no comments and no ALTER for their type, so both work on the table's own SQL."""

import json
import re
import sqlite3
from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from decimal import Decimal
from typing import Any

from scrapy_tidy.delivery.databases.column_types import HOLDS, Type, ValueKind, as_moment, parse_exact_json
from scrapy_tidy.delivery.databases.dialect import FIELD_NOTE, Column, Dialect
from scrapy_tidy.delivery.databases.rows import KEY
from scrapy_tidy.formats.plain import to_text

_TYPES = {
    Type.BOOLEAN: "BOOLEAN",
    Type.INTEGER: "INTEGER",
    Type.FLOAT: "REAL",
    Type.DECIMAL: "DECIMAL_TEXT",  # Without "TEXT" in the name, SQLite would round it to a float.
    Type.DATE: "DATE",
    Type.DATETIME: "DATETIME",
    Type.INSTANT: "TIMESTAMPTZ",
    Type.JSON: "JSON",
    Type.TEXT: "TEXT",
}
_TYPE_NAMED = {name: each for each, name in _TYPES.items()}
# Each quoted name, with what `define` may have put after it.
_DEFINITION = re.compile(rf'"(?P<name>(?:[^"]|"")*)"(?: /\* {FIELD_NOTE} \*/)?(?: (?P<type>\w+))?')
_REFUSALS = ("SQLITE_CONSTRAINT", "SQLITE_MISMATCH", "SQLITE_TOOBIG")


def _leniently(decode: Any) -> Any:
    """Other programs can put any value in any column."""

    def decoded(value: Any) -> Any:
        with suppress(ArithmeticError, TypeError, ValueError):
            if (result := decode(value)) is not None:
                return result
        return value

    return decoded


class SQLite(Dialect):
    max_fields = 1000
    types = _TYPES
    # A price is of more use as a number than as text, where that loses no digit.
    holds = {**HOLDS, Type.FLOAT: HOLDS[Type.FLOAT] | ValueKind.SHORT_DECIMAL}  # noqa: RUF012
    key_type = "TEXT"
    placeholder = "?"
    has_strict_types = False
    encoders = {  # noqa: RUF012
        Type.FLOAT: float,
        **dict.fromkeys([Type.DECIMAL, Type.DATE, Type.DATETIME, Type.INSTANT, Type.JSON], to_text),
    }
    decoders = {  # noqa: RUF012
        Type.BOOLEAN: _leniently({0: False, 1: True}.get),
        Type.DECIMAL: _leniently(Decimal),
        Type.JSON: _leniently(parse_exact_json),
        **dict.fromkeys([Type.DATE, Type.DATETIME, Type.INSTANT], _leniently(as_moment)),
    }

    def locked(self) -> AbstractContextManager[object]:
        return nullcontext()  # The transaction has the whole file.

    def columns(self) -> list[Column]:
        defined = self._definitions(self._creation_now())
        columns = []
        query = "SELECT name, upper(type) FROM pragma_table_xinfo(?) WHERE hidden != 1"
        for name, declared in self.execute(query, [self.name]):
            found = defined.get(name)
            field = json.loads(found["field"]) if found and found["field"] else name
            columns.append(Column(name, _TYPE_NAMED.get(declared) if found else None, field))
        return columns

    def define(self, column: Column) -> str:
        assert column.type
        note = column.field_note.replace("/", "\\/")  # so that it can't end the comment
        comment = f" /* {note} */" if note else ""
        return f"{self.quote(column.name)}{comment} {_TYPES[column.type]}"

    def add(self, columns: Sequence[Column]) -> None:
        for column in columns:
            super().add([column])

    def retype(self, old: Column, new: Column) -> None:
        creation = self._creation_now()
        start, end = self._definitions(creation)[old.name].span()
        query = "SELECT sql FROM sqlite_master WHERE tbl_name = ? COLLATE NOCASE AND type != 'table'"
        indexes_and_triggers = self.execute(query, [self.name]).scalars().all()
        stored = self.execute("SELECT name FROM pragma_table_info(?)", [self.name]).scalars()
        names = self.listed(stored)
        for statement in (
            f"CREATE TEMP TABLE tidy_copy AS SELECT {names} FROM {self.table}",
            f"DROP TABLE {self.table}",
            creation[:start] + self.define(new) + creation[end:],
            f"INSERT INTO {self.table} ({names}) SELECT * FROM temp.tidy_copy",
            "DROP TABLE temp.tidy_copy",
            *filter(None, indexes_and_triggers),
        ):
            self.execute(statement)

    def upsert(
        self, names: Sequence[str], rows: Iterable[Sequence[Any]], updates: Mapping[str, bool]
    ) -> None:
        self.execute_each(
            f"INSERT INTO {self.table} ({self.listed(names)}) VALUES ({self.placeholders(names)}) "
            f"ON CONFLICT ({KEY}) DO UPDATE SET {self._assignments(updates, 'excluded.{}')}",
            rows,
        )

    def is_refusal(self, error: BaseException) -> bool:
        return isinstance(error, sqlite3.Error) and getattr(error, "sqlite_errorname", "").startswith(
            _REFUSALS
        )

    def _creation_now(self) -> str:
        query = "SELECT sql FROM sqlite_master WHERE name = ? COLLATE NOCASE AND type = 'table'"
        return self.execute(query, [self.name]).scalar() or ""

    @staticmethod
    def _definitions(creation: str) -> dict[str, re.Match[str]]:
        found = (each for each in _DEFINITION.finditer(creation) if each["type"] in _TYPE_NAMED)
        return {each["name"].replace('""', '"'): each for each in found}
