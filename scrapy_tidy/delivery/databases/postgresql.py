"""PostgreSQL. Rows arrive by COPY in a temporary table, and one statement upserts them from there."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any
from zlib import crc32

from scrapy_tidy.delivery.databases.column_types import Type, as_utc, parse_exact_json
from scrapy_tidy.delivery.databases.dialect import FIELD_NOTE, Column, Dialect
from scrapy_tidy.delivery.databases.rows import KEY
from scrapy_tidy.formats.plain import to_text

# As format_type() spells them.
_TYPES = {
    Type.BOOLEAN: "boolean",
    Type.INTEGER: "bigint",
    Type.FLOAT: "double precision",
    Type.DECIMAL: "numeric",
    Type.DATE: "date",
    Type.DATETIME: "timestamp without time zone",
    Type.INSTANT: "timestamp with time zone",
    Type.JSON: "jsonb",
    Type.TEXT: "text",
}
_TYPE_NAMED = {name: each for each, name in _TYPES.items()}
# By SQLSTATE: bad data, a constraint, a view's check, a row too large, and an error that a trigger raised.
_REFUSALS = ("22", "23", "44", "54", "P0001")
_LOCK_SPACE = 0x74696479  # "tidy"


class PostgreSQL(Dialect):
    max_fields = 1000
    types = _TYPES
    key_type = "uuid"
    holds_nul = False
    encoders = {Type.DECIMAL: to_text, Type.INSTANT: as_utc, Type.JSON: to_text}  # noqa: RUF012
    decoders = {Type.INSTANT: as_utc, Type.JSON: parse_exact_json}  # noqa: RUF012

    def locked(self) -> AbstractContextManager[object]:
        number = crc32(self.name.encode()) >> 1
        self.execute(f"SELECT pg_advisory_xact_lock({_LOCK_SPACE}, {number})")
        self.execute("SET CONSTRAINTS ALL IMMEDIATE")  # At the commit, one bad row would cost them all.
        return nullcontext()

    def columns(self) -> list[Column]:
        found = self.execute(
            "SELECT attname, format_type(atttypid, atttypmod), col_description(attrelid, attnum) "
            "FROM pg_attribute JOIN pg_class ON pg_class.oid = attrelid "
            "WHERE relname = %s AND pg_table_is_visible(attrelid) AND attnum > 0 AND NOT attisdropped "
            "ORDER BY attnum",
            [self.name],
        )
        return [
            Column(name, _TYPE_NAMED.get(declared), _field_in(comment or "", name))
            for name, declared, comment in found
        ]

    def define(self, column: Column) -> str:
        assert column.type
        return f"{self.quote(column.name)} {_TYPES[column.type]}"

    def check_upserts(self) -> None:
        self.execute("CREATE TEMP TABLE tidy_batch ()")

    def create(self, columns: Sequence[Column]) -> None:
        super().create(columns)
        self._comment(columns)

    def add(self, columns: Sequence[Column]) -> None:
        super().add(columns)
        self._comment(columns)

    def retype(self, old: Column, new: Column) -> None:
        assert new.type
        name, declared = self.quote(old.name), _TYPES[new.type]
        # No cast goes from 5.0 in a text straight to a whole number.
        casts = f"::text::numeric::{declared}" if new.type is Type.INTEGER else f"::text::{declared}"
        self.execute(f"ALTER TABLE {self.table} ALTER COLUMN {name} TYPE {declared} USING {name}{casts}")

    def selected(self, column: Column) -> str:
        if column.name == KEY:
            return f"replace({KEY}::text, '-', '')"
        # The driver would round a long number in JSON.
        return self.quote(column.name) + ("::text" if column.type is Type.JSON else "")

    def upsert(
        self, names: Sequence[str], rows: Iterable[Sequence[Any]], updates: Mapping[str, bool]
    ) -> None:
        columns = self.listed(names)
        self.execute(f"CREATE TEMP TABLE tidy_batch AS SELECT {columns} FROM {self.table} WITH NO DATA")
        cursor: Any = self.connection.connection.cursor()
        with cursor, cursor.copy("COPY pg_temp.tidy_batch FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)
        self.execute(
            f"INSERT INTO {self.table} ({columns}) SELECT * FROM pg_temp.tidy_batch "
            f"ON CONFLICT ({KEY}) DO UPDATE SET {self._assignments(updates, 'excluded.{}')}"
        )
        self.execute("DROP TABLE pg_temp.tidy_batch")

    def is_refusal(self, error: BaseException) -> bool:
        # The driver refuses some values by itself, with no SQLSTATE.
        is_bad_data = isinstance(error, self.connection.dialect.loaded_dbapi.DataError)
        return is_bad_data or (getattr(error, "sqlstate", None) or "").startswith(_REFUSALS)

    def _comment(self, columns: Sequence[Column]) -> None:
        for column in columns:
            if note := column.field_note:
                # COMMENT takes no parameters.
                literal = self.execute("SELECT quote_literal(%s::text)", [note]).scalar_one()
                place = f"{self.table}.{self.quote(column.name)}"
                self.execute(f"COMMENT ON COLUMN {place} IS {literal.replace('%', '%%')}")


def _field_in(comment: str, default: str) -> str:
    found = re.fullmatch(FIELD_NOTE, comment)
    return json.loads(found["field"]) if found else default
