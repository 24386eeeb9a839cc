"""An SQL database as a destination.

Each transaction locks its tables against other workers, and then looks at them afresh. So no worker ever
writes to columns that another is changing, and none can deadlock with another.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from typing import Any

from sqlalchemy import Connection, inspect
from sqlalchemy.exc import DBAPIError

from scrapy_tidy.delivery.databases.address import driver_error
from scrapy_tidy.delivery.databases.base import Database, Judge, NoSuchTableError
from scrapy_tidy.delivery.databases.dialect import Dialect
from scrapy_tidy.delivery.databases.engine import SqlEngine
from scrapy_tidy.delivery.databases.foreign_table import ForeignTable
from scrapy_tidy.delivery.databases.mysql import MySQL
from scrapy_tidy.delivery.databases.names import is_usable, substitute
from scrapy_tidy.delivery.databases.own_table import OwnTable, is_ours
from scrapy_tidy.delivery.databases.postgresql import PostgreSQL
from scrapy_tidy.delivery.databases.rows import KEY, Change, Refusal, RefusedError, store_what_fits
from scrapy_tidy.delivery.databases.scratch import WaitingRows
from scrapy_tidy.delivery.databases.sqlite import SQLite
from scrapy_tidy.delivery.databases.table import Table
from scrapy_tidy.errors import OutputError
from scrapy_tidy.formats.plain import simplify

_DIALECTS: Mapping[str, type[Dialect]] = {"sqlite": SQLite, "postgresql": PostgreSQL, "mysql": MySQL}


class SqlDatabase(Database):
    def __init__(self, uri: str, **options: Any) -> None:
        super().__init__(uri, **options)
        self._engine = SqlEngine(self._address)
        self._tables: dict[str, Table] = {}

    def connect(self) -> None:
        def check(connection: Connection) -> None:
            sql = self._sql(connection, self._main_table)
            with sql.locked():
                self._check_privileges(sql)
                connection.rollback()

        self._engine.run(check, patient=False)

    def has_identities(self, table: str) -> bool:
        return self._transaction([table], lambda tables: is_ours(tables[table].columns()))

    def close(self) -> None:
        self._engine.close()
        super().close()

    def _upsert(
        self, changes: Mapping[str, Sequence[Change]], remove: Mapping[str, Sequence[str]]
    ) -> list[Refusal]:
        def work(tables: Mapping[str, Dialect]) -> list[Refusal]:
            # All tables are made ready first, since in MySQL that commits.
            for name, sql in tables.items():
                self._table(name, sql).prepare(sql, [changes.get(name, ())], replace=False)
            for name, identities in remove.items():
                self._tables[name].remove(tables[name], identities)
            return [each for name, some in changes.items() for each in self._store(name, tables[name], some)]

        return self._transaction([*changes, *remove], work)

    def _missing(self, changes: Mapping[str, Sequence[Change]]) -> list[Change]:
        def work(tables: Mapping[str, Dialect]) -> list[Change]:
            missing: list[Change] = []
            for name, sql in tables.items():
                some = changes[name]
                missing += self._table(name, sql).missing(sql, some) if sql.columns() else some
            return missing

        return self._transaction(list(changes), work)

    def _replace(self, tables: Sequence[str], waiting: WaitingRows, judge: Judge) -> list[Refusal]:
        def work(tables: Mapping[str, Dialect]) -> list[Refusal]:
            for name, sql in tables.items():
                self._table(name, sql).prepare(sql, waiting.batches(name), replace=True)
                self._check_replaceable(sql)
            refusals = []
            for name, sql in tables.items():
                self._tables[name].empty(sql)
                count, refused = 0, []
                for changes in waiting.batches(name):
                    count += len(changes)
                    refused += self._store(name, sql, changes)
                judge(name, count, refused)
                refusals += refused
            return refusals

        return self._transaction(tables, work)

    def _settle(self) -> None:
        for name, table in self._tables.items():
            if isinstance(table, OwnTable) and not table.is_settled:
                try:
                    self._transaction([name], lambda tables: table.settle(tables[name]))  # noqa: B023
                except OutputError as error:  # Every row is stored, so the delivery is whole.
                    self._notes.add(f"columns of {name} may be of a wider type than they need. {error}"[:-1])

    def _table_names(self) -> list[str]:
        with self._engine.reading() as connection:
            return sorted(inspect(connection).get_table_names())

    def _read(self, table: str, *, with_key: bool = False) -> Iterator[dict[str, Any]]:
        with self._engine.reading() as connection:
            sql = self._sql(connection, table)
            if not (columns := sql.columns()):
                raise NoSuchTableError
            if is_ours(columns) and not with_key:
                columns = [column for column in columns if column.name != KEY]
            fields = [column.field for column in columns]
            unknown = [column.field for column in columns if column.type is None]
            for values in sql.stream(columns):
                record = dict(zip(fields, values, strict=True))
                for field in unknown:
                    record[field] = simplify(record[field])
                yield record

    def _sql(self, connection: Connection, table: str) -> Dialect:
        return _DIALECTS[self._engine.dialect](connection, table if is_usable(table) else substitute(table))

    def _table(self, name: str, sql: Dialect) -> Table:
        if name not in self._tables:
            self._tables[name] = (OwnTable if is_ours(sql.columns()) else ForeignTable)(
                sql.name, self._ledger, self._notes
            )
        return self._tables[name]

    def _transaction[T](self, names: Sequence[str], work: Callable[[Mapping[str, Dialect]], T]) -> T:
        def locked(connection: Connection) -> T:
            tables = {name: self._sql(connection, name) for name in sorted(set(names))}
            with ExitStack() as locks, self._ledger:
                for sql in tables.values():
                    locks.enter_context(sql.locked())
                result = work(tables)
                connection.commit()
            return result

        return self._engine.run(locked)

    def _store(self, name: str, sql: Dialect, changes: Sequence[Change]) -> list[Refusal]:
        def is_a_rows_fault(error: Exception) -> bool:
            return isinstance(error, RefusedError) or sql.is_refusal(driver_error(error))

        def store(some: Sequence[Change]) -> None:
            with sql.undone_after(is_a_rows_fault):
                self._tables[name].store(sql, some)

        return store_what_fits(changes, store)

    def _check_privileges(self, sql: Dialect) -> None:
        """Try each kind of statement that the run needs, on no row."""
        columns = sql.columns()
        if is_ours(columns):
            sql.check_upserts()
        if not columns:
            sql.check_creation()
            return
        # The table itself fills some columns, and lets no one else.
        reflected = [] if is_ours(columns) else inspect(sql.connection).get_columns(sql.name)
        free = (each["name"] for each in reflected if "computed" not in each and "identity" not in each)
        name = sql.quote(next(free, KEY))
        try:
            sql.execute(f"INSERT INTO {sql.table} ({name}) SELECT {name} FROM {sql.table} WHERE 1 = 0")
        except DBAPIError as error:
            # Once it has checked the privilege, MySQL misses the required columns, even of no row.
            if not sql.is_refusal(driver_error(error)):
                raise
        sql.execute(f"UPDATE {sql.table} SET {name} = {name} WHERE 1 = 0")
        if self._waiting:
            sql.execute(f"DELETE FROM {sql.table} WHERE 1 = 0")
            self._check_replaceable(sql)

    def _check_replaceable(self, sql: Dialect) -> None:
        """Refuse where deleting the old rows would reach into other tables, or couldn't be undone."""
        inspector = inspect(sql.connection)
        advice = "Upsert instead, with -o or without `overwrite`"
        for (_, other), keys in inspector.get_multi_foreign_keys().items():
            if other != sql.name and any(key["referred_table"] == sql.name for key in keys):
                raise OutputError(
                    f"{self.name}: {sql.name} can't be replaced, as {other} refers to it. {advice}."
                )
        if not sql.has_transactions():
            raise OutputError(f"{self.name}: {sql.name} has no transactions to be replaced in. {advice}.")
