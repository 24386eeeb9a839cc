"""What a run must remember about each row, kept on disk so that memory stays flat.

These are SQLite's temporary databases, which leave nothing behind even if the process is killed.
"""

import pickle
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import batched
from typing import Any

from scrapy_tidy.delivery.databases.rows import BATCH_ROWS, Change


class Ledger:
    """One fact about each row, under any number of topics. As a context, it is a transaction."""

    def __init__(self) -> None:
        self._file = _temporary(
            "CREATE TABLE facts (topic, identity, fact, PRIMARY KEY (topic, identity)) WITHOUT ROWID"
        )

    def __enter__(self) -> None:
        self._file.__enter__()

    def __exit__(self, *error: Any) -> None:
        self._file.__exit__(*error)

    def put(self, topic: str, facts: Iterable[tuple[str, object]]) -> None:
        rows = ((topic, identity, fact) for identity, fact in facts)
        self._file.executemany("INSERT OR REPLACE INTO facts VALUES (?, ?, ?)", rows)

    def get(self, topic: str, identity: str, default: object = None) -> Any:
        query = "SELECT fact FROM facts WHERE topic = ? AND identity = ?"
        found = self._file.execute(query, (topic, identity)).fetchone()
        return found[0] if found else default

    def get_all(self, topic: str, identities: Sequence[str]) -> dict[str, Any]:
        """The facts of those that have one."""
        query = "SELECT identity, fact FROM facts WHERE topic = ? AND identity IN ({})"
        found: dict[str, Any] = {}
        for some in batched(identities, BATCH_ROWS):
            found.update(self._file.execute(query.format(",".join("?" * len(some))), (topic, *some)))
        return found

    def batches(self, topic: str) -> Iterator[list[tuple[str, Any]]]:
        cursor = self._file.execute("SELECT identity, fact FROM facts WHERE topic = ?", (topic,))
        while batch := cursor.fetchmany(BATCH_ROWS):
            yield batch

    def release(self, topic: str, identity: str) -> Any:
        """Forget a row's fact, and return it unless another row has the same."""
        fact = self.get(topic, identity)
        self._file.execute("DELETE FROM facts WHERE topic = ? AND identity = ?", (topic, identity))
        self._file.execute("CREATE INDEX IF NOT EXISTS by_fact ON facts (topic, fact)")
        query = "SELECT 1 FROM facts INDEXED BY by_fact WHERE topic = ? AND fact = ?"
        return None if self._file.execute(query, (topic, fact)).fetchone() else fact

    def forget(self, topic: str) -> None:
        self._file.execute("DELETE FROM facts WHERE topic = ?", (topic,))

    def close(self) -> None:
        self._file.close()


class WaitingRows:
    """The rows that will replace a table's, until the run has ended well. Each batch is one pickle."""

    def __init__(self) -> None:
        self._file = _temporary("CREATE TABLE batches (start INTEGER PRIMARY KEY, name, data)")
        self._count = 0  # A row's place is its number among all the rows.
        self._removed_before: dict[tuple[str, str], int] = {}  # a place, by table and identity. They are rare
        self.tables: set[str] = set()

    def add(self, changes: Mapping[str, Sequence[Change]], remove: Mapping[str, Sequence[str]]) -> None:
        start = self._count
        with self._file:
            for table, batch in changes.items():
                data = pickle.dumps([each[1:] for each in batch])
                self._file.execute("INSERT INTO batches VALUES (?, ?, ?)", (start, table, data))
                start += len(batch)
        for table, identities in remove.items():
            self._removed_before.update(((table, identity), self._count) for identity in identities)
        self._count = start
        self.tables.update(changes)

    def batches(self, table: str) -> Iterator[list[Change]]:
        """A table's rows, in the order and the batches in which they came."""
        query = "SELECT start, data FROM batches WHERE name = ? ORDER BY start"
        for start, data in self._file.execute(query, (table,)):
            batch = [Change(place, *each) for place, each in enumerate(pickle.loads(data), start)]
            if removed := self._removed_before:
                batch = [each for each in batch if each.place >= removed.get((table, each.identity), 0)]
            if batch:
                yield batch

    def close(self) -> None:
        self._file.close()


def _temporary(schema: str) -> sqlite3.Connection:
    file = sqlite3.connect("", check_same_thread=False)
    file.executescript(f"PRAGMA cache_size = -16000; {schema}")
    return file
