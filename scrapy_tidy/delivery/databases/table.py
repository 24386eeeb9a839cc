"""What a run does with one SQL table, whoever made it."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence

from scrapy_tidy.delivery.databases.dialect import Dialect
from scrapy_tidy.delivery.databases.notes import Notes
from scrapy_tidy.delivery.databases.rows import Change
from scrapy_tidy.delivery.databases.scratch import Ledger

_JSON_ESCAPE = re.compile(r"\\(?:\\|u0000)")


class Table(ABC):
    """Stores a run's rows in one table.

    It lasts for the run. Each method is given the table's SQL, in a transaction that holds its lock.
    """

    def __init__(self, name: str, ledger: Ledger, notes: Notes) -> None:
        self.name = name
        self._ledger = ledger
        self._notes = notes

    @abstractmethod
    def prepare(self, sql: Dialect, batches: Iterable[Sequence[Change]], *, replace: bool) -> None:
        """Get ready to store these rows. Call it first in each transaction."""

    @abstractmethod
    def store(self, sql: Dialect, changes: Sequence[Change]) -> None:
        """Upsert rows, or raise: RefusedError, or the driver's error."""

    @abstractmethod
    def missing(self, sql: Dialect, changes: Sequence[Change]) -> list[Change]:
        """Those that have no row yet. It needs no `prepare`."""

    @abstractmethod
    def remove(self, sql: Dialect, identities: Sequence[str]) -> None: ...

    def empty(self, sql: Dialect) -> None:
        sql.execute(f"DELETE FROM {sql.table}")

    def _without_nul(self, text: str, field: str, *, is_json: bool = False) -> str:
        """For a database that can't hold the character."""
        if is_json:
            mended = _JSON_ESCAPE.sub(lambda found: found[0] if found[0] == "\\\\" else "\ufffd", text)
        else:
            mended = text.replace("\0", "\ufffd")
        if mended != text:
            self._notes.add(f"{self.name} can't hold the character NUL, so it has U+FFFD instead in", field)
        return mended
