"""Both sides of a comparison, in a temporary SQLite file, so that memory stays flat."""

import sqlite3
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from scrapy_tidy.changes.snapshots import Snapshot

OLD, NEW = "old", "new"

_SNAPSHOT = "kind, site, language, json"
_TABLES = f"""
    PRAGMA page_size = 16384;
    PRAGMA journal_mode = OFF;
    PRAGMA cache_size = -8000;
    CREATE TABLE old (id INTEGER PRIMARY KEY, arguments, run, identity, checksum, {_SNAPSHOT});
    CREATE TABLE new (id INTEGER PRIMARY KEY, checksum, {_SNAPSHOT});
    CREATE TABLE old_identities (id INTEGER PRIMARY KEY, identity, checksum);
    CREATE TABLE new_identities (id INTEGER PRIMARY KEY, identity);
    CREATE TABLE pairs (new INTEGER PRIMARY KEY, old);
    CREATE TABLE settled (new INTEGER PRIMARY KEY);
    CREATE TABLE dropped (clue PRIMARY KEY) WITHOUT ROWID;
    CREATE TABLE old_repeats (old INTEGER PRIMARY KEY);
    CREATE TABLE changed (id INTEGER PRIMARY KEY, difference);
    CREATE TABLE gone (old INTEGER PRIMARY KEY);
    BEGIN;
"""
_IS_ADDED = "id NOT IN settled AND id NOT IN (SELECT new FROM pairs)"

Row = tuple[Any, ...]


class Scratch:
    """The temporary tables of one comparison. Its methods raise sqlite3.Error.

    A record's `run` is the last that had added a field by its time. A new record is `settled` if it needs
    neither a row nor a place in the baseline: it is a repeat, or its old record can stay as it is.
    """

    def __init__(self) -> None:
        self._db = sqlite3.connect("", isolation_level=None, check_same_thread=False)
        self._db.executescript(_TABLES)
        weakref.finalize(self, self._db.close)
        self._last_finished: int | None = None

    def add_old(self, rows: Iterable[Row]) -> None:
        """Each is a number, arguments, run, identity, checksum, and a snapshot's parts. Repeats do no harm.

        The identity is None for a file's record, and "" for a stored one that should be stored anew.
        """
        self._db.executemany("REPLACE INTO old VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)

    def add_new(self, rows: Iterable[Row]) -> None:
        """Each is a checksum, and a snapshot's parts."""
        self._db.executemany("INSERT INTO new VALUES (NULL, ?, ?, ?, ?, ?)", rows)

    def add_unfinished(self, rows: Iterable[Row]) -> None:
        """New records that never replace an old one."""
        [self._last_finished] = self._db.execute("SELECT count(*) FROM new").fetchone()
        self.add_new(rows)

    def add_dropped(self, clues: Iterable[bytes | str]) -> None:
        """The identities and URLs of records that were scraped but not delivered."""
        self._db.executemany("INSERT OR IGNORE INTO dropped VALUES (?)", zip(clues))

    def is_dropped(self, *clues: bytes | str | None) -> bool:
        query = "SELECT 1 FROM dropped WHERE clue = ?"
        return any(self._db.execute(query, [each]).fetchone() for each in clues)

    def snapshot(self, side: str, number: int) -> Snapshot:
        return Snapshot(
            *self._db.execute(f"SELECT {_SNAPSHOT} FROM {side} WHERE id = ?", [number]).fetchone()
        )

    def identify(self, identity_of: Callable[[str, str, str, str], str], *, trusts_checksums: bool) -> None:
        """Working out an identity is slow, so it is taken from an old record with the same checksum."""
        db = self._db
        if trusts_checksums:
            db.execute(
                """INSERT INTO old_identities SELECT id, identity, checksum FROM old
                WHERE identity != '' AND checksum IN (SELECT checksum FROM new)"""
            )
        rest = db.execute(
            f"SELECT id, checksum, {_SNAPSHOT} FROM old WHERE id NOT IN (SELECT id FROM old_identities)"
        )
        db.executemany(
            "INSERT INTO old_identities VALUES (?, ?, ?)",
            ((row[0], identity_of(*row[2:]), row[1]) for row in rest),
        )
        db.execute("CREATE INDEX by_checksum ON old_identities (checksum, identity)")
        db.execute(
            """INSERT INTO new_identities
            SELECT id, (SELECT identity FROM old_identities WHERE checksum = new.checksum) FROM new"""
        )
        rest = db.execute(
            f"SELECT id, {_SNAPSHOT} FROM new_identities CROSS JOIN new USING (id) WHERE identity IS NULL"
        )
        db.executemany(
            "UPDATE new_identities SET identity = ? WHERE id = ?",
            ((identity_of(*row[1:]), row[0]) for row in rest),
        )

    def group(self) -> Iterator[list[list[int]]]:
        """Pair the records that alone have their identity. Yield the old and new numbers of other groups."""
        db = self._db
        db.execute(
            """CREATE TABLE groups AS
            SELECT group_concat(old) AS olds, group_concat(new) AS news, max(count(old), count(new)) AS size
            FROM (
                SELECT identity, id AS old, NULL AS new FROM old_identities
                UNION ALL SELECT identity, NULL, id FROM new_identities
            )
            GROUP BY identity HAVING count(*) > 1"""
        )
        db.execute("INSERT INTO pairs SELECT news + 0, olds + 0 FROM groups WHERE size = 1 ORDER BY 1")
        for sides in db.execute("SELECT olds, news FROM groups WHERE size > 1"):
            yield [sorted(map(int, numbers.split(","))) if numbers else [] for numbers in sides]

    def add_pairs(self, pairs: Iterable[tuple[int, int]]) -> None:
        self._db.executemany("INSERT INTO pairs (old, new) VALUES (?, ?)", pairs)

    def add_new_repeats(self, new: Iterable[int]) -> None:
        self._db.executemany("INSERT INTO settled VALUES (?)", zip(new))

    def add_old_repeats(self, old: Iterable[int]) -> None:
        self._db.executemany("INSERT INTO old_repeats VALUES (?)", zip(old))

    def keep_unchanged(self, runs: Mapping[str, int]) -> Iterator[tuple[str, int]]:
        """Set aside the pairs whose old record can stay as it is, and count them by site.

        `runs` has the last run that added a field, by kind.
        """
        db = self._db
        db.execute("INSERT INTO settled SELECT new FROM pairs WHERE new > ?", [self._last_finished])
        db.executemany(
            """INSERT OR IGNORE INTO settled SELECT new.id
            FROM pairs JOIN new ON new.id = pairs.new JOIN old ON old.id = pairs.old
            WHERE new.kind = ? AND old.run = ? AND old.checksum = new.checksum AND old.identity IS NOT ''""",
            runs.items(),
        )
        query = (
            "SELECT site, count(*) FROM pairs JOIN new ON id = pairs.new WHERE id IN settled GROUP BY site"
        )
        return db.execute(query)

    def count_added(self) -> Iterator[tuple[str, int]]:
        """The new records that have no old one, by site."""
        return self._db.execute(f"SELECT site, count(*) FROM new WHERE {_IS_ADDED} GROUP BY site")

    def unsettled_pairs(self) -> Iterator[Row]:
        """Each is the new record's number and its snapshot's parts, then the old record's run and JSON."""
        return self._db.execute(
            """SELECT new.id, new.kind, new.site, new.language, new.json, old.run, old.json
            FROM pairs JOIN new ON new.id = pairs.new JOIN old ON old.id = pairs.old
            WHERE pairs.new NOT IN settled ORDER BY pairs.new"""
        )

    def replacements(self) -> Iterator[Row]:
        """The new records that are not settled, each as its identity, checksum, and snapshot's parts."""
        tables = "new JOIN new_identities USING (id)"
        return self._db.execute(
            f"SELECT identity, checksum, {_SNAPSHOT} FROM {tables} WHERE id NOT IN settled"
        )

    def missing(self) -> Iterator[Row]:
        """The old records that have no new one, each with its number and arguments in front."""
        unpaired = "id NOT IN (SELECT old FROM pairs) AND id NOT IN old_repeats"
        return self._db.execute(f"SELECT id, arguments, {_SNAPSHOT} FROM old WHERE {unpaired}")

    def kept_with_other(self, arguments: str | None) -> Iterator[int]:
        """The old records that were seen again and stay as they are, but don't have these arguments."""
        query = "SELECT id FROM pairs JOIN old ON id = pairs.old WHERE new IN settled AND arguments IS NOT ?"
        return (number for (number,) in self._db.execute(query, [arguments]))

    def add_changed(self, new: int, difference: str) -> None:
        self._db.execute("INSERT INTO changed VALUES (?, ?)", [new, difference])

    def add_gone(self, old: Iterable[int]) -> None:
        self._db.executemany("INSERT INTO gone VALUES (?)", zip(old))

    def added_and_changed(self) -> Iterator[Row]:
        """In their order. Each is a kind, the JSON, and the difference of one that has changed."""
        return self._db.execute(
            f"""SELECT kind, json, difference FROM new LEFT JOIN changed USING (id)
            WHERE difference IS NOT NULL OR ({_IS_ADDED}) ORDER BY id"""
        )

    def gone(self) -> Iterator[Row]:
        """Each is a kind, and the JSON."""
        return self._db.execute("SELECT kind, json FROM old WHERE id IN gone ORDER BY id")

    def outdated(self) -> Iterator[int]:
        """The old records that leave the baseline: repeats, gone ones, and those of unsettled pairs."""
        query = """SELECT old FROM old_repeats UNION ALL SELECT old FROM gone
            UNION ALL SELECT old FROM pairs WHERE new NOT IN settled"""
        return (number for (number,) in self._db.execute(query))
