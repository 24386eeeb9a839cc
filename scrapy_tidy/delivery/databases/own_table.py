"""A table that this package made. Rows are upserted by their identity, and columns follow the data."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from datetime import UTC, datetime
from functools import cache, lru_cache
from itertools import chain, repeat
from types import NoneType
from typing import Any

from scrapy_tidy.delivery.databases.column_types import Type, ValueKind, kinds_of
from scrapy_tidy.delivery.databases.dialect import KEY_COLUMN, Column, Dialect
from scrapy_tidy.delivery.databases.names import folded, is_usable, substitute
from scrapy_tidy.delivery.databases.notes import Notes
from scrapy_tidy.delivery.databases.retyping import Retyper
from scrapy_tidy.delivery.databases.rows import (
    BOOKKEEPING,
    FIRST_SEEN,
    KEY,
    LAST_SEEN,
    TIMES,
    Change,
    RefusedError,
)
from scrapy_tidy.delivery.databases.scratch import Ledger
from scrapy_tidy.delivery.databases.table import Table
from scrapy_tidy.formats.plain import to_text

_TIME_COLUMNS = [Column(name, Type.INSTANT, name) for name in TIMES]


def is_ours(columns: Sequence[Column]) -> bool:
    """Whether a table with these columns is one that we made, or are free to make."""
    return not columns or {column.name for column in columns}.issuperset(BOOKKEEPING)


class OwnTable(Table):
    def __init__(self, name: str, ledger: Ledger, notes: Notes) -> None:
        super().__init__(name, ledger, notes)
        self._retyper = Retyper(name, ledger)
        self._columns: dict[str, Column] = {}
        self._has_replaced = False
        self._first_seen = f"first seen in {name}"

    def prepare(self, sql: Dialect, batches: Iterable[Sequence[Change]], *, replace: bool) -> None:
        # Another worker may have changed the table since the last transaction.
        present = sql.columns()
        self._columns = {column.field: column for column in present if column.name not in BOOKKEEPING}
        taken = {folded(column.name): column for column in present}
        added = []
        for field, kinds in self._survey(batches, sql.max_fields).items():
            # A table that was copied may have lost the comments that tie substitutes to their fields.
            if column := self._columns.get(field) or taken.get(folded(substitute(field))):
                column = self._retyper.widen(sql, column._replace(field=field), kinds, replace=replace)
            else:
                name = field if is_usable(field) and folded(field) not in taken else substitute(field)
                column = taken[folded(name)] = Column(name, sql.type_for(kinds), field)
                self._retyper.adopt(sql, column, kinds)
                added.append(column)
            self._columns[field] = column
            if column.name != field:
                text = f"in {self.name}, these columns stand for fields whose names it can't have"
                self._notes.add(text, column.name)
        if not present:
            sql.create([*added, *_TIME_COLUMNS])
        elif added:
            sql.add(added)

    def store(self, sql: Dialect, changes: Sequence[Change]) -> None:
        rows = self._merged(changes)
        identities, records = list(rows), list(rows.values())
        columns: dict[str, Iterable[Any]] = {KEY: identities}
        updates: dict[str, bool] = {LAST_SEEN: False}
        for field in _fields_of(records):
            values = [record.get(field) for record in records]
            nulls = values.count(None)
            if field not in self._columns:
                if nulls < len(values):
                    raise RefusedError(f"{self.name} has no room for {field!r}: {_limit(sql)}")
                continue
            column = self._columns[field]
            self._retyper.check(sql, column, values)
            columns[column.name] = self._encoded(sql, column, values)
            # One statement has one meaning for a null. Where rows lack the field, it is "leave the value".
            updates[column.name] = bool(nulls) and not all(field in record for record in records)
            if updates[column.name]:
                cleared = [identity for identity, record in rows.items() if record.get(field, True) is None]
                sql.execute_for(f"UPDATE {sql.table} SET {sql.quote(column.name)} = NULL", cleared)
        now = sql.encoders[Type.INSTANT](datetime.now(UTC))
        columns[LAST_SEEN] = repeat(now)
        columns[FIRST_SEEN] = self._first_times(sql, identities, now) if self._has_replaced else repeat(now)
        sql.upsert(list(columns), zip(*columns.values(), strict=False), updates)
        self._retyper.observe(rows)

    def missing(self, sql: Dialect, changes: Sequence[Change]) -> list[Change]:
        query = f"SELECT {sql.selected(KEY_COLUMN)} FROM {sql.table}"
        stored = set(sql.execute_for(query, [change.identity for change in changes]))
        return [change for change in changes if change.identity not in stored]

    def remove(self, sql: Dialect, identities: Sequence[str]) -> None:
        sql.execute_for(f"DELETE FROM {sql.table}", identities)

    def empty(self, sql: Dialect) -> None:
        """A row that comes back keeps the time at which it was first seen."""
        as_text = lru_cache(to_text)  # The rows of one batch have the same time.
        with closing(sql.stream([KEY_COLUMN, _TIME_COLUMNS[0]])) as stored:
            self._ledger.put(self._first_seen, ((key, as_text(time)) for key, time in stored if time))
        self._has_replaced = True
        super().empty(sql)

    @property
    def is_settled(self) -> bool:
        return self._retyper.is_settled

    def settle(self, sql: Dialect) -> None:
        """Narrow the columns that were wide only for the sake of values that have since been written anew."""
        self._retyper.narrow(sql)

    def _survey(self, batches: Iterable[Sequence[Change]], limit: int) -> dict[str, ValueKind]:
        """The kinds of value in each field. A row that would pass the limit is given no column."""
        kinds: dict[str, ValueKind] = {}
        known = set(self._columns)
        for changes in batches:
            records = [change.record for change in changes]
            if len(known.union(_fields_of(records))) > limit:
                records = list(_within(limit, known, records))
            for field in _fields_of(records):
                known.add(field)
                values = [record.get(field) for record in records]
                kinds[field] = kinds.get(field, ValueKind.NULL) | kinds_of(values)
        return kinds

    def _merged(self, changes: Sequence[Change]) -> dict[str, dict[str, Any]]:
        """One record for each identity, in which the later rows win field by field."""
        rows: dict[str, dict[str, Any]] = {}
        nulls_for = cache(lambda cleared: {field: None for field in cleared if field in self._columns})
        for _, identity, record, cleared in changes:
            if nulls := nulls_for(cleared):
                record = record | nulls
            rows[identity] = rows[identity] | record if identity in rows else record
        return rows

    def _encoded(self, sql: Dialect, column: Column, values: list[Any]) -> list[Any]:
        is_text = column.type in (Type.TEXT, None)
        encode = to_text if is_text else sql.encoders.get(column.type)
        if encode and not (encode is to_text and set(map(type, values)) <= {str, NoneType}):
            values = [value if value is None else encode(value) for value in values]
        if not sql.holds_nul and (is_text or column.type is Type.JSON):
            nul = "\0" if is_text else "\\u0000"
            if nul in "".join(filter(None, values)):
                return [
                    text and self._without_nul(text, column.field, is_json=not is_text) for text in values
                ]
        return values

    def _first_times(self, sql: Dialect, identities: Sequence[str], now: Any) -> list[Any]:
        times, encode = self._ledger.get_all(self._first_seen, identities), cache(sql.encoders[Type.INSTANT])
        return [encode(times[identity]) if identity in times else now for identity in identities]


def _fields_of(records: Iterable[dict[str, Any]]) -> list[str]:
    """In the order of their first use. A record from another table of ours leaves its times behind."""
    return [field for field in dict.fromkeys(chain.from_iterable(records)) if field not in TIMES]


def _within(limit: int, known: set[str], records: Iterable[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    """The records whose fields, added to those that are `known`, are still within the limit."""
    for record in records:
        new = record.keys() - known - set(TIMES)
        if len(known) + len(new) <= limit:
            known.update(new)
            yield record
        else:  # It may yet be stored, if the fields without a column are all null.
            yield {field: value for field, value in record.items() if field in known}


def _limit(sql: Dialect) -> str:
    return f"the limit is {sql.max_fields:,} columns. Nest rare fields in one dict, which becomes one column"
