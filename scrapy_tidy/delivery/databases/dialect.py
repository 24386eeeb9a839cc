"""The SQL for one table. A subclass for each database fills in what differs."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from itertools import batched
from typing import Any, ClassVar, NamedTuple

from sqlalchemy import Connection, CursorResult
from sqlalchemy.exc import DBAPIError

from scrapy_tidy.delivery.databases.address import words_of
from scrapy_tidy.delivery.databases.column_types import HOLDS, Type, ValueKind
from scrapy_tidy.delivery.databases.engine import may_pass
from scrapy_tidy.delivery.databases.rows import BATCH_ROWS, KEY, RefusedError

Converters = Mapping[Type | None, Callable[[Any], Any]]


class Column(NamedTuple):
    name: str
    type: Type | None
    """None for a type that we don't make. Such a column is never altered."""

    field: str
    """The field that it holds: its name, unless that had to be a substitute."""

    @property
    def field_note(self) -> str:
        """For its comment, from which FIELD_NOTE reads the field back. Empty if its name says it."""
        return f"field {json.dumps(self.field)}" if self.field != self.name else ""


FIELD_NOTE = r'field (?P<field>"(?:[^"\\]|\\["\\/bfnrt]|\\u[0-9a-f]{4})*")'
KEY_COLUMN = Column(KEY, None, KEY)


class Dialect(ABC):
    """One table, on one connection, for one transaction."""

    max_fields: ClassVar[int]
    types: ClassVar[Mapping[Type, str]]
    holds: ClassVar[Mapping[Type, ValueKind]] = HOLDS
    key_type: ClassVar[str]
    table_options: ClassVar[str] = ""
    placeholder: ClassVar[str] = "%s"

    encoders: ClassVar[Converters]
    """What makes a value fit for the driver, by its column's type. Nulls, and other types, need nothing."""

    decoders: ClassVar[Converters]
    """The same, for what the driver returns."""

    has_strict_types: ClassVar[bool] = True
    holds_nul: ClassVar[bool] = True
    reads_offsets: ClassVar[bool] = True
    alters_in_transaction: ClassVar[bool] = True
    no_table: ClassVar[str] = ""
    """What a SELECT of no table needs before its WHERE."""

    def __init__(self, connection: Connection, name: str) -> None:
        self.connection = connection
        self.name = name
        self.quote = connection.dialect.identifier_preparer.quote_identifier
        self.table = self.quote(name)

    @abstractmethod
    def locked(self) -> AbstractContextManager[object]:
        """Keep other workers off the table, even one that isn't made yet, until the transaction ends."""

    @abstractmethod
    def columns(self) -> list[Column]:
        """No columns means no table."""

    @abstractmethod
    def define(self, column: Column) -> str:
        """A column's definition, from which `columns` gets it back."""

    @abstractmethod
    def retype(self, old: Column, new: Column) -> None:
        """Change a column's type. Its values may come out spelt in the database's own way."""

    @abstractmethod
    def upsert(
        self, names: Sequence[str], rows: Iterable[Sequence[Any]], updates: Mapping[str, bool]
    ) -> None:
        """Insert rows, or else set the columns in `updates`. Where that says True, a null changes nothing."""

    @abstractmethod
    def is_refusal(self, error: BaseException) -> bool:
        """Whether the driver's error is the fault of a row."""

    @classmethod
    def type_for(cls, kinds: ValueKind) -> Type:
        """The narrowest type that holds values of all these kinds."""
        return next(each for each in Type if kinds in cls.holds[each]) if kinds else Type.TEXT

    def check_creation(self) -> None:
        """Raise the driver's error if the table can't be made. The caller rolls back."""
        self.create([])

    def check_upserts(self) -> None:  # noqa: B027
        """The same, for what `upsert` needs beyond the right to insert and update."""

    def has_transactions(self) -> bool:
        return True

    def create(self, columns: Sequence[Column]) -> None:
        self.execute(self._creation(columns))

    def add(self, columns: Sequence[Column]) -> None:
        additions = ", ".join(f"ADD COLUMN {self.define(column)}" for column in columns)
        self.execute(f"ALTER TABLE {self.table} {additions}")

    def selected(self, column: Column) -> str:
        """The expression that reads a column."""
        return self.quote(column.name)

    def execute(self, statement: str, values: Sequence[Any] = ()) -> CursorResult[*tuple[Any, ...]]:
        return self.connection.exec_driver_sql(statement, tuple(values))

    def execute_each(self, statement: str, rows: Iterable[Sequence[Any]]) -> int:
        """Return how many rows were matched or inserted."""
        return self.connection.exec_driver_sql(statement, [tuple(row) for row in rows]).rowcount

    def execute_for(self, statement: str, identities: Sequence[str]) -> list[Any]:
        """Run a statement on the rows with these identities. Of a SELECT, return the first column."""
        found: list[Any] = []
        for some in batched(identities, BATCH_ROWS):
            result = self.execute(f"{statement} WHERE {KEY} IN ({self.placeholders(some)})", some)
            found += result.scalars() if result.returns_rows else ()
        return found

    def stream(self, columns: Sequence[Column], condition: str = "1 = 1") -> Generator[list[Any]]:
        """Decoded rows. Run no other statement until this has ended, or been closed."""
        decoders = [(at, self.decoders[c.type]) for at, c in enumerate(columns) if c.type in self.decoders]
        query = f"SELECT {', '.join(map(self.selected, columns))} FROM {self.table} WHERE {condition}"
        with self.connection.exec_driver_sql(query, (), {"stream_results": True}) as result:
            for row in map(list, result):
                for at, decode in decoders:
                    if row[at] is not None:
                        row[at] = decode(row[at])
                yield row

    @contextmanager
    def undone_after(self, is_local: Callable[[Exception], bool]) -> Iterator[None]:
        """After an error that `is_local`, undo only the block, and raise RefusedError."""
        self.execute("SAVEPOINT tidy")
        try:
            yield
        except Exception as error:
            if not is_local(error):
                raise
            self.execute("ROLLBACK TO SAVEPOINT tidy")
            self.execute("RELEASE SAVEPOINT tidy")
            raise RefusedError(words_of(error)) from None
        self.execute("RELEASE SAVEPOINT tidy")

    @contextmanager
    def altering(self) -> Iterator[None]:
        """Raise RefusedError if the database won't have the table changed, as when a view needs a column."""
        with self.undone_after(self._is_final):
            yield

    def _is_final(self, error: Exception) -> bool:
        return isinstance(error, DBAPIError) and not may_pass(self.connection.engine, error)

    def listed(self, names: Iterable[str]) -> str:
        return ", ".join(map(self.quote, names))

    def placeholders(self, values: Sequence[object]) -> str:
        return ", ".join([self.placeholder] * len(values))

    def _creation(self, columns: Sequence[Column]) -> str:
        definitions = ", ".join([*map(self.define, columns), f"{KEY} {self.key_type} NOT NULL PRIMARY KEY"])
        return f"CREATE TABLE {self.table} ({definitions}){self.table_options}"

    def _assignments(self, updates: Mapping[str, bool], new_value: str) -> str:
        """The end of an upsert. `new_value` is a template for the value that wasn't inserted."""
        assignments = []
        for name, skips_null in updates.items():
            column = self.quote(name)
            value = new_value.format(column)
            if skips_null:
                value = f"COALESCE({value}, {self.table}.{column})"
            assignments.append(f"{column} = {value}")
        return ", ".join(assignments)
