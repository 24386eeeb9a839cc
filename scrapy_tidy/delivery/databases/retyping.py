"""Changing the type of a column of ours, without loss: wider when a value needs it, narrower at the end.

A run writes rows as they come, and again if it knows better by its end. So a column of prices may be text for
a while, for the sake of one "Call us" that later becomes null. But "106" in a column of text doesn't tell
whether it was a number. So once a column's values differ in kind, the kind of each is noted in the ledger.
"""

import pickle
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from typing import Any

from scrapy_tidy.delivery.databases.column_types import Type, ValueKind, kind_of, kinds_of, narrowed
from scrapy_tidy.delivery.databases.dialect import KEY_COLUMN, Column, Dialect
from scrapy_tidy.delivery.databases.rows import KEY, RefusedError
from scrapy_tidy.delivery.databases.scratch import Ledger
from scrapy_tidy.formats.plain import to_text

_VALUES = "values of the column that is changing"


class Retyper:
    """Chooses the types of one table's columns. It narrows only those that this run has made or widened."""

    def __init__(self, table: str, ledger: Ledger) -> None:
        self._table = table
        self._ledger = ledger
        # By field, the kinds of the values that are not in the ledger.
        self._unnoted: dict[str, ValueKind] = {}
        self._mixed: set[str] = set()
        # By field, why the database wouldn't change its column.
        self._fixed: dict[str, str] = {}

    @property
    def is_settled(self) -> bool:
        return not self._mixed

    def adopt(
        self, sql: Dialect, column: Column, coming: ValueKind, stored: ValueKind = ValueKind.NULL
    ) -> None:
        """Take charge of a column's final type, before values of the `coming` kinds are written to it."""
        if column.field in self._mixed:
            return
        self._unnoted[column.field] = self._unnoted.get(column.field, ValueKind.NULL) | stored
        if any(sql.type_for(kind) is not column.type for kind in coming | stored):
            self._mixed.add(column.field)
        else:
            self._unnoted[column.field] |= coming

    def widen(self, sql: Dialect, column: Column, coming: ValueKind, *, replace: bool) -> Column:
        """Return the column, with a type that holds both its values and those of the `coming` kinds."""
        if column.type is None or not coming or column.field in self._fixed:
            return column
        # A field that has only been null so far has a column of text.
        is_undecided = column.type is Type.TEXT and sql.type_for(coming) is not Type.TEXT
        if coming in sql.holds[column.type] and not (is_undecided and _is_empty(sql, column)):
            if replace or column.field in self._unnoted:
                self.adopt(sql, column, coming)
            return column
        stored = ValueKind.NULL

        def as_it_is(value: Any) -> Any:
            nonlocal stored
            stored |= kind_of(value)
            return value

        self._save_values(sql, column, as_it_is)
        wider = column._replace(type=sql.type_for(stored | coming))
        try:
            with sql.altering():
                self._retype(sql, column, wider)
        except RefusedError as error:
            self._fixed[column.field] = str(error)
            return column
        self.adopt(sql, wider, coming, stored)
        return wider

    def check(self, sql: Dialect, column: Column, values: Sequence[Any]) -> None:
        """Raise RefusedError for values that would need a column to widen which the database keeps fixed."""
        if column.type and column.field in self._fixed and kinds_of(values) not in sql.holds[column.type]:
            cause = self._fixed[column.field]
            raise RefusedError(f"{column.name} needs a wider type than {sql.types[column.type]}: {cause}")

    def observe(self, rows: Mapping[str, Mapping[str, Any]]) -> None:
        """Note the kinds of what was written, by identity, to the mixed columns."""
        for field in self._mixed:
            kinds = (
                (key, kind_of(row[field]).value) for key, row in rows.items() if row.get(field) is not None
            )
            self._ledger.put(self._topic(field), kinds)

    def narrow(self, sql: Dialect) -> None:
        for column in sql.columns():
            if column.field in self._mixed and column.type:
                self._narrow(sql, column)

    def _narrow(self, sql: Dialect, column: Column) -> None:
        assert column.type
        topic, unnoted = self._topic(column.field), self._unnoted[column.field] or ValueKind.TEXT
        kinds = ValueKind.NULL
        with closing(sql.stream([KEY_COLUMN], _has_value(sql, column))) as rows:
            for (identity,) in rows:
                kind = ValueKind(self._ledger.get(topic, identity, unnoted.value))
                if kind not in kinds:
                    kinds |= kind
                    if sql.type_for(kinds) >= column.type:
                        return
        to = sql.type_for(kinds)
        if kinds and self._save_values(sql, column, lambda value: narrowed(value, to, kinds)):
            self._retype(sql, column, column._replace(type=to))

    def _save_values(self, sql: Dialect, column: Column, convert: Callable[[Any], Any]) -> bool:
        """Copy the column's values to the ledger. Give up at one that converts to None."""
        self._ledger.forget(_VALUES)
        with closing(sql.stream([KEY_COLUMN, column], _has_value(sql, column))) as rows:
            for identity, value in rows:
                if (converted := convert(value)) is None:
                    return False
                self._ledger.put(_VALUES, [(identity, pickle.dumps(converted))])
        return True

    def _retype(self, sql: Dialect, old: Column, new: Column) -> None:
        """The saved values are written again, since each database has its own way to spell them as text."""
        # Where the change can't be undone, the server's own conversion must be one that it can do.
        is_written_first = old.type is Type.TEXT and not sql.alters_in_transaction
        if not is_written_first:
            sql.retype(old, new)
        encode = to_text if new.type is Type.TEXT else sql.encoders.get(new.type, lambda value: value)
        for batch in self._ledger.batches(_VALUES):
            rows = ((identity, encode(pickle.loads(value))) for identity, value in batch)
            sql.upsert([KEY, new.name], rows, {new.name: False})
        if is_written_first:
            sql.retype(old, new)

    def _topic(self, field: str) -> str:
        return f"kinds of {field!r} in {self._table}"


def _has_value(sql: Dialect, column: Column) -> str:
    return f"{sql.quote(column.name)} IS NOT NULL"


def _is_empty(sql: Dialect, column: Column) -> bool:
    return not sql.execute(f"SELECT 1 FROM {sql.table} WHERE {_has_value(sql, column)} LIMIT 1").first()
