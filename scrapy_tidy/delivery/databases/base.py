"""The interface of every database, and the part of it that they all share."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any

from scrapy_tidy.delivery.databases.address import Address
from scrapy_tidy.delivery.databases.notes import Notes, listed
from scrapy_tidy.delivery.databases.rows import KEY, Change, Refusal, Row
from scrapy_tidy.delivery.databases.scratch import Ledger, WaitingRows
from scrapy_tidy.errors import InputError, OutputError, TidyError, unknown

OnRefused = Callable[[Row, str], object]
Judge = Callable[[str, int, list[Refusal]], None]
"""Is given a table's name, its number of new rows, and those that it refused."""


class Database(ABC):
    """One database for one run. Every method blocks; call them one at a time, from any thread.

    Building it only checks the URI and the driver, and raises SettingsError.
    """

    def __init__(self, uri: str, *, replace: bool, default_table: str) -> None:
        self._address = Address(uri)
        self.name = self._address.name
        self.table = self._address.table
        self._main_table = self.table or default_table
        self._waiting = WaitingRows() if replace else None
        self._ledger = Ledger()
        self._notes = Notes()

    @abstractmethod
    def connect(self) -> None:
        """Raise OutputError now for a wrong address, password or privilege. No data is changed."""

    def write(self, rows: Sequence[Row], *, remove: Sequence[tuple[str, bytes]] = ()) -> list[Refusal]:
        """Delete the rows in `remove`, by table and identity, and then upsert `rows`, in one transaction.

        A lost server gets about a minute to come back. After an OutputError, the call can be made again.
        With `replace`, rows wait on the local disk, so it is `finish` that learns of refusals.
        """
        changes = _by_table(rows)
        identities: dict[str, list[str]] = {}
        for table, identity in remove:
            identities.setdefault(table, []).append(identity.hex())
        if waiting := self._waiting:
            self._address.attempt(lambda: waiting.add(changes, identities), lambda _: False, patient=True)
            return []
        return sorted(self._upsert(changes, identities)) if changes or identities else []

    def missing(self, rows: Sequence[Row]) -> list[Row]:
        """The rows that `write` would add rather than update."""
        return [rows[change.place] for change in self._missing(_by_table(rows))]

    @abstractmethod
    def has_identities(self, table: str) -> bool:
        """Whether the table's rows are found by identity. In one that someone else made, they are not."""

    def finish(self, on_refused: OnRefused | None = None) -> None:
        """End a good run. With `replace`, put the new rows in place of the old in one transaction.

        `on_refused` is given each row that a table refuses then, with the reason. Without it, such a row
        raises OutputError and the old rows stay, as they do if a table refuses every row.
        """
        if waiting := self._waiting:

            def judge(table: str, count: int, refusals: list[Refusal]) -> None:
                if refusals and (on_refused is None or len(refusals) == count):
                    raise OutputError(
                        f"{self.name}: {table} keeps its old rows, because it refused {len(refusals):,} "
                        f"of the {count:,} new ones. The first: {refusals[0].reason}."
                    )

            # A run without any row empties its table.
            tables = sorted(waiting.tables or [self._main_table])
            reasons = dict(self._replace(tables, waiting, judge))
            for table in tables if reasons else ():
                for place, identity, record, _ in chain.from_iterable(waiting.batches(table)):
                    if on_refused and place in reasons:
                        on_refused(Row(table, bytes.fromhex(identity), record), reasons[place])
        self._settle()

    def close(self) -> None:
        """Release all. Rows that still wait for `finish` are dropped."""
        self._ledger.close()
        if self._waiting:
            self._waiting.close()

    def notes(self) -> list[str]:
        """Sentences for the summary."""
        return [f"{self.name}: {sentence}" for sentence in self._notes.sentences()]

    def records(self) -> Iterator[dict[str, Any]]:
        """Stream the rows of the URI's table, or else of the only table there is. Raises InputError."""
        try:
            tables = self._table_names()
            if self.table is None and len(tables) != 1:
                found = f"Add ?table=NAME, with one of: {listed(tables)}" if tables else "It has no table"
                raise InputError(f"Can't read {self.name}. {found}.")
            yield from self._read(self.table or tables[0])
        except NoSuchTableError:
            advice = unknown("table", self.table, tables) if tables else "It has no table."
            raise InputError(f"Can't read {self.name}. {advice}") from None
        except TidyError:
            raise
        except Exception as error:  # Each driver has error classes of its own.
            raise InputError(f"Can't read {self.name}: {self._address.cause(error)}.") from None

    def stored_rows(self) -> Iterator[Row]:
        """Stream the main table's rows, if it is one that keeps their identities. Raises OutputError."""
        try:
            for record in self._read(self._main_table, with_key=True):
                if KEY not in record:
                    return
                yield Row(self._main_table, bytes.fromhex(record.pop(KEY)), record)
        except NoSuchTableError:
            return
        except Exception as error:  # Each driver has error classes of its own.
            raise OutputError(f"Can't read {self.name}: {self._address.cause(error)}.") from None

    @abstractmethod
    def _upsert(
        self, changes: Mapping[str, Sequence[Change]], remove: Mapping[str, Sequence[str]]
    ) -> list[Refusal]:
        """Do what `write` says. Both arguments are by table."""

    @abstractmethod
    def _missing(self, changes: Mapping[str, Sequence[Change]]) -> list[Change]: ...

    @abstractmethod
    def _replace(self, tables: Sequence[str], waiting: WaitingRows, judge: Judge) -> list[Refusal]:
        """Give the tables the waiting rows instead of theirs, unless `judge` raises for one of them."""

    def _settle(self) -> None:  # noqa: B027
        """Do what is left once every row is stored."""

    @abstractmethod
    def _table_names(self) -> list[str]: ...

    @abstractmethod
    def _read(self, table: str, *, with_key: bool = False) -> Iterator[dict[str, Any]]:
        """Stream a table's records, or raise NoSuchTableError."""


def _by_table(rows: Sequence[Row]) -> dict[str, list[Change]]:
    changes: dict[str, list[Change]] = {}
    for place, (table, identity, record, cleared) in enumerate(rows):
        changes.setdefault(table, []).append(Change(place, identity.hex(), record, cleared))
    return changes


class NoSuchTableError(Exception):
    """The table to read isn't there."""
