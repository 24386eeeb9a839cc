"""Which rows a run has sent to a database, so that its end sends only what differs. An SQLite file."""

import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path

from scrapy_tidy.dedup.digests import digest
from scrapy_tidy.delivery.databases.rows import BATCH_ROWS, Row
from scrapy_tidy.errors import OutputError, as_output_error
from scrapy_tidy.formats.plain import to_json
from scrapy_tidy.run.database_rows import EntryRow

FORMAT_VERSION = 1

_explained = partial(as_output_error, "Can't keep track of the rows that a database has", sqlite3.Error)

# `added` has the rows that the database lacked until this run. `final` has those that the run ends with.
_TABLES = f"""
    PRAGMA synchronous = OFF;
    CREATE TABLE IF NOT EXISTS sent (
        entry, part, name, identity, content, refusal, PRIMARY KEY (entry, part)
    ) WITHOUT ROWID;
    CREATE TABLE IF NOT EXISTS added (name, identity);
    CREATE TEMP TABLE final (entry, part, name, identity, PRIMARY KEY (entry, part)) WITHOUT ROWID;
    PRAGMA user_version = {FORMAT_VERSION};
"""
_OUTDATED = """
    SELECT name, identity FROM sent LEFT JOIN final USING (entry, part, name, identity)
    WHERE final.entry IS NULL
"""


class SentRows:
    """Records which rows a database has been sent. Without a `path`, in a temporary file.

    A fault raises OutputError.
    """

    def __init__(self, path: Path | None) -> None:
        with _explained():
            self._db = sqlite3.connect(path or "", check_same_thread=False)
            if self._db.execute("PRAGMA user_version").fetchone()[0] > FORMAT_VERSION:
                raise OutputError(f"{path} has a later format. Use the release that wrote it.")
            self._db.executescript(_TABLES)

    def count(self) -> int:
        with _explained():
            return int(self._db.execute("SELECT count(*) FROM sent").fetchone()[0])

    def note_added(self, rows: Iterable[Row]) -> None:
        with _explained(), self._db as db:
            db.executemany("INSERT INTO added VALUES (?, ?)", (row[:2] for row in rows))

    def note_sent(self, rows: Sequence[EntryRow], refusals: Mapping[int, str]) -> None:
        """`refusals` has the reasons, by place in `rows`."""
        values = (
            (entry, part, row.table, row.identity, _content(row), refusals.get(place))
            for place, (entry, part, row) in enumerate(rows)
        )
        with _explained(), self._db as db:
            db.executemany("REPLACE INTO sent VALUES (?, ?, ?, ?, ?, ?)", values)

    def note_refused(self, row: Row, reason: str) -> None:
        with _explained(), self._db as db:
            db.execute("CREATE INDEX IF NOT EXISTS by_identity ON sent (identity)")
            db.execute("UPDATE sent SET refusal = ? WHERE name = ? AND identity = ?", [reason, *row[:2]])

    def is_stored(self, each: EntryRow) -> bool:
        """Whether the database has taken this very row."""
        query = "SELECT name, identity, content FROM sent WHERE entry = ? AND part = ? AND refusal IS NULL"
        with _explained():
            return bool(self._db.execute(query, each[:2]).fetchone() == (*each.row[:2], _content(each.row)))

    def withdraw_all_but(self, final: Iterable[EntryRow]) -> Iterator[list[tuple[str, bytes]]]:
        """Yield, in batches, the rows that the run added for an entry that now has another row, or none.

        After the last, every row that such an entry was written to counts as not sent.
        """
        with _explained(), self._db as db:
            db.execute("DELETE FROM final")
            db.executemany("INSERT INTO final VALUES (?, ?, ?, ?)", ((*e[:2], *e.row[:2]) for e in final))
            cursor = db.execute(f"{_OUTDATED} INTERSECT SELECT name, identity FROM added")
            while batch := cursor.fetchmany(BATCH_ROWS):
                yield batch
            db.execute(f"DELETE FROM sent WHERE (name, identity) IN ({_OUTDATED})")

    def refusals(self) -> Iterator[tuple[int, str]]:
        """Each refused row's entry, with the reason."""
        with _explained():
            yield from self._db.execute("SELECT entry, refusal FROM sent WHERE refusal IS NOT NULL")

    def close(self) -> None:
        self._db.close()


def _content(row: Row) -> bytes:
    return digest(to_json(row.record))
