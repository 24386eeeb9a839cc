"""MySQL and MariaDB. A change to a table commits, so each one must be safe to stop after."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from decimal import Decimal
from functools import cached_property, lru_cache
from typing import Any
from zlib import crc32

from sqlalchemy.exc import DBAPIError
lazy from pymysql.converters import escape_item  # type: ignore[import-untyped]

from scrapy_tidy.delivery.databases.address import driver_error, words_of
from scrapy_tidy.delivery.databases.column_types import (
    HOLDS,
    Type,
    ValueKind,
    as_decimal,
    as_moment,
    as_utc,
    parse_exact_json,
)
from scrapy_tidy.delivery.databases.dialect import FIELD_NOTE, Column, Dialect
from scrapy_tidy.delivery.databases.engine import LOCK_SECONDS
from scrapy_tidy.delivery.databases.rows import KEY, RefusedError
from scrapy_tidy.formats.plain import to_text

_TYPES = {
    Type.BOOLEAN: "tinyint(1)",
    Type.INTEGER: "bigint",
    Type.FLOAT: "double",
    Type.DECIMAL: "decimal(65,30)",
    Type.DATE: "date",
    Type.DATETIME: "datetime(6)",
    Type.INSTANT: "datetime(6)",  # TIMESTAMP ends in 2038.
    Type.JSON: "json",
    Type.TEXT: "longtext",
}
_TYPE_NAMED = {name: each for each, name in reversed(_TYPES.items())} | {"bigint(20)": Type.INTEGER}
# The comment tells apart the types that the server shows alike: MariaDB's JSON is a LONGTEXT.
_MARKS = {Type.INSTANT: "UTC", Type.JSON: "JSON"}
_MARKED = {(Type.DATETIME, "UTC"): Type.INSTANT, (Type.TEXT, "JSON"): Type.JSON}
_COMMENT = re.compile(f"(?P<mark>UTC|JSON)? ?(?:{FIELD_NOTE})?")
_LONGEST_COMMENT = 1024

_NULL_NOT_ALLOWED, _NO_SUCH_TABLE = 1048, 1146
# By SQLSTATE: a value that would be cut, bad data, a constraint, and an error that a trigger raised.
_REFUSALS = ("01", "22", "23", "45")
# Those with a general SQLSTATE: a row too large, no default, a bad value, a failed check.
_REFUSAL_CODES = (1118, 1364, 1366, 3819)
_STATEMENT_BYTES = 1_000_000
_CACHED_LITERALS = 10_000


def _without_padding(number: Decimal) -> Decimal:
    return Decimal(format(number, "f").rstrip("0").rstrip(".") or 0)


def _as_sql(rows: Iterable[Sequence[Any]]) -> Iterator[bytes]:
    """Each row as a list of literals, several times quicker than by the driver's cursor."""
    literal = lru_cache(_CACHED_LITERALS, typed=True)(lambda value: escape_item(value, "utf8mb4"))
    for row in rows:
        literals = [_quoted(value) if type(value) is str else literal(value) for value in row]
        yield f"({','.join(literals)})".encode()


def _quoted(text: str) -> str:
    """Only these two need an escape, since the session's sql_mode and character set are our own."""
    escaped = text.replace("\\", "\\\\").replace("'", "''")
    return f"'{escaped}'"


class MySQL(Dialect):
    # Beyond this, the columns of a full row no longer fit on one of InnoDB's pages.
    max_fields = 250
    types = _TYPES
    holds = {**HOLDS, Type.DECIMAL: HOLDS[Type.DECIMAL] & ~(ValueKind.FAR_FLOAT | ValueKind.FAR_DECIMAL)}  # noqa: RUF012
    key_type = "char(32) CHARACTER SET ascii"
    table_options = " ENGINE=InnoDB ROW_FORMAT=DYNAMIC DEFAULT CHARSET=utf8mb4"
    reads_offsets = False
    alters_in_transaction = False
    no_table = " FROM DUAL"
    encoders = {  # noqa: RUF012
        Type.DECIMAL: as_decimal,
        Type.DATETIME: as_moment,
        Type.INSTANT: as_utc,
        Type.JSON: to_text,
    }
    decoders = {  # noqa: RUF012
        Type.BOOLEAN: bool,
        Type.DECIMAL: _without_padding,
        Type.INSTANT: as_utc,
        Type.JSON: parse_exact_json,
    }

    @contextmanager
    def locked(self) -> Iterator[None]:
        # The lock belongs to the session, so the caller commits before the block ends.
        name = f"tidy {crc32(f'{self.connection.engine.url.database}.{self.name}'.lower().encode())}"
        if not self.execute(f"SELECT GET_LOCK(%s, {LOCK_SECONDS})", [name]).scalar():
            raise TimeoutError(f"another worker keeps {self.name} locked")
        try:
            yield
        except BaseException:
            self.connection.invalidate()  # Which undoes the transaction and frees the lock.
            raise
        self.execute("SELECT RELEASE_LOCK(%s)", [name])

    def columns(self) -> list[Column]:
        try:
            found = self.execute(f"SHOW FULL COLUMNS FROM {self.table}").mappings().all()
        except DBAPIError as error:
            if driver_error(error).args[0] == _NO_SUCH_TABLE:
                return []
            raise
        columns = []
        for each in found:
            name, declared = each["Field"], _TYPE_NAMED.get(each["Type"])
            comment = _COMMENT.fullmatch(each["Comment"])
            mark, field = comment.group("mark", "field") if comment else (None, None)
            declared = _MARKED.get((declared, mark), declared) if declared and mark else declared
            columns.append(Column(name, declared, json.loads(field) if field else name))
        return columns

    def define(self, column: Column) -> str:
        assert column.type
        mark = _MARKS.get(column.type, "")
        comment = f"{mark} {column.field_note}".strip()
        if len(comment) > _LONGEST_COMMENT:
            comment = mark
        literal = self._cursor.mogrify("%s", [comment]).replace("%", "%%")
        return f"{self.quote(column.name)} {_TYPES[column.type]} COMMENT {literal}"

    def check_creation(self) -> None:
        # The server checks the privileges for a statement before it looks for the table.
        self.execute("PREPARE tidy_check FROM %s", [self._creation([]) % ()])
        self.execute("DEALLOCATE PREPARE tidy_check")
        for statement in (
            f"INSERT INTO {self.table} () SELECT 1 FROM DUAL WHERE 1 = 0",
            f"UPDATE {self.table} SET {KEY} = {KEY} WHERE 1 = 0",
            f"ALTER TABLE {self.table}",
        ):
            try:
                self.execute(statement)
            except DBAPIError as error:
                if driver_error(error).args[0] != _NO_SUCH_TABLE:
                    raise

    def has_transactions(self) -> bool:
        query = (
            "SELECT transactions FROM information_schema.tables JOIN information_schema.engines "
            "USING (engine) WHERE table_schema = DATABASE() AND table_name = %s"
        )
        return bool(self.execute(query, [self.name]).scalar() != "NO")

    @contextmanager
    def altering(self) -> Iterator[None]:
        try:
            yield
        except DBAPIError as error:  # No savepoint outlives a change to a table, and none is needed.
            if not self._is_final(error):
                raise
            raise RefusedError(words_of(error)) from None

    def retype(self, old: Column, new: Column) -> None:
        self.execute(f"ALTER TABLE {self.table} MODIFY COLUMN {self.define(new)}")

    def upsert(
        self, names: Sequence[str], rows: Iterable[Sequence[Any]], updates: Mapping[str, bool]
    ) -> None:
        # The driver's executemany() takes a statement apart with a pattern, which a scraped name can fool.
        start = (f"INSERT INTO {self.table} ({self.listed(names)}) VALUES " % ()).encode()
        # Any unique index makes a duplicate. The null stops a row from overwriting one of another identity.
        guard = f"{KEY} = IF({KEY} = VALUES({KEY}), {KEY}, NULL)"
        end = (f" ON DUPLICATE KEY UPDATE {guard}, {self._assignments(updates, 'VALUES({})')}" % ()).encode()
        room = self._largest_statement - len(start) - len(end)
        values: list[bytes] = []
        size = 0
        for encoded in _as_sql(rows):
            if len(encoded) > room:  # The server would hang up.
                raise RefusedError(f"the row is over max_allowed_packet, {self._largest_statement:,} bytes")
            if values and size + len(encoded) > min(room, _STATEMENT_BYTES):
                self._send(start + b",".join(values) + end)
                values, size = [], 0
            values.append(encoded)
            size += len(encoded) + 1
        self._send(start + b",".join(values) + end)

    def _send(self, upsert: bytes) -> None:
        try:
            self._cursor.execute(upsert)
        except self.connection.dialect.loaded_dbapi.IntegrityError as error:
            if error.args[0] == _NULL_NOT_ALLOWED and f"'{KEY}'" in error.args[1]:
                raise RefusedError("another row has the same value in a unique index") from None
            raise

    def is_refusal(self, error: BaseException) -> bool:
        has_code = bool(error.args) and error.args[0] in _REFUSAL_CODES
        return has_code or (getattr(error, "sqlstate", None) or "").startswith(_REFUSALS)

    @cached_property
    def _cursor(self) -> Any:
        return self.connection.connection.cursor()

    @cached_property
    def _largest_statement(self) -> int:
        return int(self.execute("SELECT @@max_allowed_packet").scalar_one()) - 100
