"""Both sides of a comparison, in a temporary SQLite file, so that memory stays flat."""

import sqlite3
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from scrapy_tidy.changes.snapshots import Snapshot

OLD, NEW = "old", "new"

_SNAPSHOT = "kind, site, language, json"
_TABLES = f"""
    PRAGMA journal_mode = OFF;
    PRAGMA cache_size = -8000;
    CREATE TABLE old (id INTEGER PRIMARY KEY, arguments, run, identity, mark, {_SNAPSHOT});
    CREATE TABLE new (id INTEGER PRIMARY KEY, mark, {_SNAPSHOT});
    CREATE TABLE old_identities (id INTEGER PRIMARY KEY, identity, mark);
    CREATE TABLE new_identities (id INTEGER PRIMARY KEY, identity);
    CREATE TABLE pairs (new INTEGER PRIMARY KEY, old);
    CREATE TABLE settled (new INTEGER PRIMARY KEY);
    CREATE TABLE held (sign PRIMARY KEY) WITHOUT ROWID;
    CREATE TABLE outdated (old INTEGER PRIMARY KEY);
    CREATE TABLE rows (id INTEGER PRIMARY KEY, json);
    BEGIN;
"""

Row = tuple[Any, ...]


class Scratch:
    """Its methods raise sqlite3.Error. A record's `run` is the last that had added a field by its time."""

    def __init__(self) -> None:
        self._db = sqlite3.connect("", isolation_level=None, check_same_thread=False)
        self._db.executescript(_TABLES)
        weakref.finalize(self, self._db.close)
        self._last_finished: int | None = None

    def add_old(self, rows: Iterable[Row]) -> None:
        """Each is a number, arguments, run, identity, mark, and a snapshot's parts. Repeats do no harm.

        The identity is None for a file's record, and "" for a stored one that should be stored anew.
        """
        self._db.executemany("REPLACE INTO old VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)

    def add_new(self, rows: Iterable[Row]) -> None:
        """Each is a mark, and a snapshot's parts."""
        self._db.executemany("INSERT INTO new VALUES (NULL, ?, ?, ?, ?, ?)", rows)

    def add_unfinished(self, rows: Iterable[Row]) -> None:
        """New records that never replace an old one."""
        [self._last_finished] = self._db.execute("SELECT count(*) FROM new").fetchone()
        self.add_new(rows)

    def add_held(self, signs: Iterable[bytes | str]) -> None:
        """The identities and URLs of records that were scraped but not delivered."""
        self._db.executemany("INSERT OR IGNORE INTO held VALUES (?)", zip(signs))

    def is_held(self, *signs: bytes | str | None) -> bool:
        return any(self._db.execute("SELECT 1 FROM held WHERE sign = ?", [s]).fetchone() for s in signs)

    def snapshot(self, side: str, number: int) -> Snapshot:
        return Snapshot(
            *self._db.execute(f"SELECT {_SNAPSHOT} FROM {side} WHERE id = ?", [number]).fetchone()
        )

    def identify(self, identity_of: Callable[[str, str, str, str], str], *, trusts_marks: bool) -> None:
        """Working out an identity is slow, so it is taken from an old record with the same mark."""
        db = self._db
        if trusts_marks:
            db.execute(
                """INSERT INTO old_identities SELECT id, identity, mark FROM old
                WHERE identity != '' AND mark IN (SELECT mark FROM new)"""
            )
        rest = db.execute(
            f"SELECT id, mark, {_SNAPSHOT} FROM old WHERE id NOT IN (SELECT id FROM old_identities)"
        )
        db.executemany(
            "INSERT INTO old_identities VALUES (?, ?, ?)",
            ((row[0], identity_of(*row[2:]), row[1]) for row in rest),
        )
        db.execute("CREATE INDEX by_mark ON old_identities (mark, identity)")
        db.execute(
            """INSERT INTO new_identities
            SELECT id, (SELECT identity FROM old_identities WHERE mark = new.mark) FROM new"""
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

    def add_repeats(self, new: Iterable[int]) -> None:
        self._db.executemany("INSERT INTO settled VALUES (?)", zip(new))

    def add_outdated(self, old: Iterable[int]) -> None:
        """These leave the baseline."""
        self._db.executemany("INSERT INTO outdated VALUES (?)", zip(old))

    def keep_unchanged(self, runs: Mapping[str, int]) -> Iterator[tuple[str, int]]:
        """Set aside the pairs whose old record can stay as it is, and count them by site.

        `runs` has the last run that added a field, by kind.
        """
        db = self._db
        db.execute("INSERT INTO settled SELECT new FROM pairs WHERE new > ?", [self._last_finished])
        db.executemany(
            """INSERT OR IGNORE INTO settled SELECT new.id
            FROM pairs JOIN new ON new.id = pairs.new JOIN old ON old.id = pairs.old
            WHERE new.kind = ? AND old.run = ? AND old.mark = new.mark AND old.identity IS NOT ''""",
            runs.items(),
        )
        query = (
            "SELECT site, count(*) FROM pairs JOIN new ON id = pairs.new WHERE id IN settled GROUP BY site"
        )
        return db.execute(query)

    def unsettled(self) -> Iterator[Row]:
        """The other new records: a snapshot's parts, then the old record's run and JSON, if it has one."""
        return self._db.execute(
            """SELECT new.kind, new.site, new.language, new.json, old.run, old.json
            FROM new LEFT JOIN pairs ON pairs.new = new.id LEFT JOIN old ON old.id = pairs.old
            WHERE new.id NOT IN settled ORDER BY new.id"""
        )

    def replacements(self) -> Iterator[Row]:
        """The same records, each as its identity, its mark, and a snapshot's parts."""
        tables = "new JOIN new_identities USING (id)"
        return self._db.execute(f"SELECT identity, mark, {_SNAPSHOT} FROM {tables} WHERE id NOT IN settled")

    def missing(self) -> Iterator[Row]:
        """The old records that have no new one, each with its number and arguments in front."""
        unpaired = "id NOT IN (SELECT old FROM pairs) AND id NOT IN outdated"
        return self._db.execute(f"SELECT id, arguments, {_SNAPSHOT} FROM old WHERE {unpaired}")

    def kept_with_other(self, arguments: str | None) -> Iterator[int]:
        """The old records that were seen again and stay as they are, but don't have these arguments."""
        query = "SELECT id FROM pairs JOIN old ON id = pairs.old WHERE new IN settled AND arguments IS NOT ?"
        return (number for (number,) in self._db.execute(query, [arguments]))

    def add_row(self, json: str) -> None:
        self._db.execute("INSERT INTO rows VALUES (NULL, ?)", [json])

    def rows(self) -> Iterator[str]:
        return (json for (json,) in self._db.execute("SELECT json FROM rows"))

    def outdated(self) -> Iterator[int]:
        """Those that were added, and those whose place an unsettled record takes."""
        query = "SELECT old FROM outdated UNION ALL SELECT old FROM pairs WHERE new NOT IN settled"
        return (number for (number,) in self._db.execute(query))
