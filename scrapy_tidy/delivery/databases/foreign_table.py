"""A table that someone else made. It is never altered, and its own keys say which row is which."""

import json
from collections.abc import Iterable, Sequence
from datetime import datetime
from decimal import Decimal, InvalidOperation
from itertools import groupby
from typing import Any, NamedTuple

from sqlalchemy import inspect, types

from scrapy_tidy.delivery.databases.address import driver_error
from scrapy_tidy.delivery.databases.column_types import ValueKind, as_decimal, as_moment, as_utc, kind_of
from scrapy_tidy.delivery.databases.dialect import Dialect
from scrapy_tidy.delivery.databases.names import folded
from scrapy_tidy.delivery.databases.notes import Notes
from scrapy_tidy.delivery.databases.rows import Change, RefusedError
from scrapy_tidy.delivery.databases.scratch import Ledger
from scrapy_tidy.delivery.databases.table import Table
from scrapy_tidy.formats.plain import to_json, to_text

Values = dict[str, Any]

# No integer column has this many digits.
_MOST_DIGITS = 30


class _Row(NamedTuple):
    identity: str
    values: Values
    key: Values
    """The columns and values that find the row. Empty if it can only be added."""


class ForeignTable(Table):
    def __init__(self, name: str, ledger: Ledger, notes: Notes) -> None:
        super().__init__(name, ledger, notes)
        self._types: dict[str, types.TypeEngine[Any]] = {}
        self._clearable: set[str] = set()
        self._primary_key: list[str] = []
        self._keys: list[list[str]] = []
        self._by_folded_name: dict[str, str] = {}
        # The ledger's topics: each row's key, and the values of a row that has none.
        self._key_of, self._values_of = f"keys in {name}", f"values in {name}"

    def prepare(self, sql: Dialect, batches: Iterable[Sequence[Change]], *, replace: bool) -> None:
        if self._types:
            return
        inspector = inspect(sql.connection)
        self._primary_key = inspector.get_pk_constraint(sql.name)["constrained_columns"]
        self._keys = [self._primary_key] if self._primary_key else []
        for index in inspector.get_indexes(sql.name, include_auto_indexes=True):
            is_partial = any(option.endswith("_where") for option in index.get("dialect_options", {}))
            if index["unique"] and not is_partial and all(index["column_names"]):
                self._keys.append(list(map(str, index["column_names"])))
        columns = [column for column in inspector.get_columns(sql.name) if "computed" not in column]
        self._by_folded_name = {folded(column["name"]): column["name"] for column in columns}
        self._clearable = {column["name"] for column in columns if column["nullable"]}
        self._types = {column["name"]: column["type"] for column in columns}

    def store(self, sql: Dialect, changes: Sequence[Change]) -> None:
        keys: dict[str, Values] = {}
        added: dict[str, str] = {}
        rows = [self._row(sql, change) for change in changes]
        for (names, key), alike in groupby(rows, lambda row: (list(row.values), list(row.key))):
            if key:
                some = list(alike)
                _upsert(sql, names, key, some)
                keys.update((row.identity, row.key) for row in some)
            else:
                for row in alike:
                    self._store_without_key(sql, row, keys, added)
        # Only now: the rows before one that is refused are undone with it.
        self._ledger.put(self._key_of, ((identity, json.dumps(key)) for identity, key in keys.items()))
        self._ledger.put(self._values_of, added.items())

    def missing(self, sql: Dialect, changes: Sequence[Change]) -> list[Change]:
        def is_missing(change: Change) -> bool:
            try:
                with sql.undone_after(lambda error: sql.is_refusal(driver_error(error))):
                    key = self._row(sql, change).key
                    query = f"SELECT 1 FROM {sql.table} WHERE {_matching(sql, key)}"
                    return not (key and sql.execute(query, list(key.values())).first())
            except RefusedError:  # The table won't take the row at all.
                return False

        self.prepare(sql, (), replace=False)
        return list(filter(is_missing, changes))

    def remove(self, sql: Dialect, identities: Sequence[str]) -> None:
        for identity in identities:
            if noted := self._ledger.release(self._key_of, identity):
                key = json.loads(noted)
                sql.execute(f"DELETE FROM {sql.table} WHERE {_matching(sql, key)}", list(key.values()))
            elif self._ledger.get(self._values_of, identity):
                self._notes.add(f"rows that the run withdrew stay in {self.name}, which has no primary key")

    def _row(self, sql: Dialect, change: Change) -> _Row:
        values: Values = {}
        for field, value in change.record.items():
            name = self._column_for(field)
            # Of two fields that differ only in case, the one that is spelt as the column has it.
            if name is None or (name != field and (name in change.record or name in values)):
                self._notes.add(f"{self.name} has no column for these fields, which were left out", field)
            else:
                values[name] = None if value is None else self._converted(sql, name, value)
        if not values:
            raise RefusedError(f"{self.name} has a column for none of its fields")
        cleared = map(self._column_for, change.cleared)
        values = {name: None for name in cleared if name in self._clearable} | values
        names = next((key for key in self._keys if all(values.get(name) is not None for name in key)), [])
        return _Row(change.identity, values, {name: values[name] for name in names})

    def _column_for(self, field: str) -> str | None:
        return field if field in self._types else self._by_folded_name.get(folded(field))

    def _store_without_key(
        self, sql: Dialect, row: _Row, keys: dict[str, Values], added: dict[str, str]
    ) -> None:
        """Add a row, or update it if this run has added it before."""
        if key := keys.get(row.identity) or json.loads(self._ledger.get(self._key_of, row.identity, "{}")):
            values = {name: value for name, value in row.values.items() if name not in key}
            if (
                not values
                or sql.execute(_update(sql, values, key), [*values.values(), *key.values()]).rowcount
            ):
                return
        shown = repr(sorted(row.values.items()))
        if earlier := added.get(row.identity) or self._ledger.get(self._values_of, row.identity):
            if earlier != shown:
                raise RefusedError(f"{self.name} has an earlier form of this row, and no key to update it by")
            return
        if key := self._insert(sql, row.values):
            keys[row.identity] = key
        else:
            added[row.identity] = shown
        self._notes.add(
            f"{self.name} has no primary or unique key among the fields of some rows, "
            "so each run adds those rows again. Give it a unique index"
        )

    def _insert(self, sql: Dialect, values: Values) -> Values:
        """Return the primary key that the table gave the row, if it has one."""
        names = list(values)
        statement = f"INSERT INTO {sql.table} ({sql.listed(names)}) VALUES ({sql.placeholders(names)})"
        if self._primary_key and sql.connection.dialect.insert_returning:
            statement += f" RETURNING {sql.listed(self._primary_key)}"
            given = list(sql.execute(statement, list(values.values())).one())
        else:
            result = sql.execute(statement, list(values.values()))
            given = [result.lastrowid or None] if self._primary_key else [None]
        if None in given or len(given) != len(self._primary_key):
            return {}
        return {name: to_text(value) for name, value in zip(self._primary_key, given, strict=True)}

    def _converted(self, sql: Dialect, name: str, value: Any) -> Any:
        """Mostly text, which a server either reads as the column's type or refuses."""
        declared, kind = self._types[name], kind_of(value)
        if isinstance(declared, types.JSON):
            text = to_json(value).decode()
            return text if sql.holds_nul else self._without_nul(text, name, is_json=True)
        if isinstance(declared, types.ARRAY):
            return [self._text(sql, name, each) for each in (value if isinstance(value, list) else [value])]
        if isinstance(declared, types.String):
            return self._text(sql, name, value)
        if kind is ValueKind.BOOLEAN:
            return value if isinstance(declared, types.Boolean) else int(value)
        if not sql.has_strict_types:
            is_native = (
                kind in ValueKind.SMALL_INT | ValueKind.LONG_INT | ValueKind.FLOAT | ValueKind.FAR_FLOAT
            )
            if isinstance(value, int) and not is_native and not isinstance(declared, types.NullType):
                raise RefusedError(f"{name} would round a whole number of more than 64 bits")
            return value if is_native else to_text(value)
        if isinstance(declared, types.Integer):
            return _whole_number(name, value)
        if isinstance(declared, types.DateTime) and kind is ValueKind.INSTANT:
            moment: datetime = as_utc(value)  # A column without a zone would just drop the offset.
            return to_text(moment if sql.reads_offsets else moment.replace(tzinfo=None))
        if _is_cut(declared, value, kind):
            self._notes.add(
                f"{self.name} is less precise than the values of these fields, and cut them", name
            )
        if isinstance(declared, types.Date) and kind in ValueKind.DATETIME | ValueKind.INSTANT:
            value = as_moment(value).date()
        return self._text(sql, name, value)

    def _text(self, sql: Dialect, name: str, value: Any) -> str | None:
        if value is None:
            return None
        return to_text(value) if sql.holds_nul else self._without_nul(to_text(value), name)


def _upsert(sql: Dialect, names: Sequence[str], key: Sequence[str], rows: Sequence[_Row]) -> None:
    """A database's own upsert won't do: it wants each required column even for a row that is there."""
    values = [(*row.values.values(), *row.key.values()) for row in rows]
    update = _update(sql, names, key)
    missing = len(rows) - sql.execute_each(update, values)
    if missing > 0:
        missing -= sql.execute_each(
            f"INSERT INTO {sql.table} ({sql.listed(names)}) SELECT {sql.placeholders(names)}{sql.no_table} "
            f"WHERE NOT EXISTS (SELECT 1 FROM {sql.table} WHERE {_matching(sql, key)})",
            values,
        )
    if missing > 0:  # A new key came twice, and the later row must win.
        sql.execute_each(update, values)


def _update(sql: Dialect, names: Iterable[str], key: Iterable[str]) -> str:
    assignments = ", ".join(f"{sql.quote(name)} = {sql.placeholder}" for name in names)
    return f"UPDATE {sql.table} SET {assignments} WHERE {_matching(sql, key)}"


def _matching(sql: Dialect, key: Iterable[str]) -> str:
    return " AND ".join(f"{sql.quote(name)} = {sql.placeholder}" for name in key)


def _whole_number(name: str, value: Any) -> int:
    """A server would round 9.5, and say nothing."""
    try:
        number = Decimal(to_text(value))
        if number.adjusted() < _MOST_DIGITS and number == int(number):
            return int(number)
    except InvalidOperation, OverflowError, ValueError:
        pass
    raise RefusedError(f"{name} takes whole numbers, and can't hold {to_text(value)[:50]!r}")


def _is_cut(declared: types.TypeEngine[Any], value: Any, kind: ValueKind) -> bool:
    if isinstance(declared, types.Date):
        return kind in ValueKind.DATETIME | ValueKind.INSTANT
    places = getattr(declared, "scale", None)
    if places is None or not isinstance(value, float | Decimal):
        return False
    return len(format(as_decimal(value), "f").partition(".")[2].rstrip("0")) > int(places)
