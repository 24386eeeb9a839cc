"""Keys in an SQLite file, for the runs and workers of one machine.

A run lives while it holds the lock on an empty database of its own, beside the store. Each call is a few
statements over the whole batch: a thread that went row by row would wait for the GIL at every row.
"""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from scrapy_tidy.dedup.stores import base
from scrapy_tidy.dedup.stores.base import CONTENT_SIZE, KEY_SIZE, ROW_SIZE, RUN_SIZE, Terms

_BUSY_SECONDS = 30
_LOG_PAGES = 8000  # Keys are random, so each claim writes a page. A longer log is synced less often.


def _owner(row: str) -> str:
    return f"substr({row}.claimed_by, 1, {RUN_SIZE})"


def _is_claimed(row: str) -> str:
    return f"{_owner(row)} IN (SELECT run FROM tidy_runs WHERE run != :run)"


def _is_delivered(row: str) -> str:
    return f"{row}.stored_by != :run AND {row}.stored > :oldest AND coalesce({row}.expires > :now, true)"


# `claimed_by` is a run's id, and then the hex of the content that it claims the key for.
_TABLES = (
    "CREATE TABLE tidy_format (version INTEGER)",
    f"INSERT INTO tidy_format VALUES ({base.FORMAT_VERSION})",
    "CREATE TABLE tidy_runs (run TEXT PRIMARY KEY)",
    """CREATE TABLE tidy_keys (
        namespace TEXT, key BLOB, content BLOB, stored REAL, expires REAL, stored_by TEXT, claimed_by TEXT,
        PRIMARY KEY (namespace, key)
    ) WITHOUT ROWID""",
)
_BATCH = f"""
    WITH RECURSIVE places(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM places WHERE n + 1 < :count),
    batch AS (
        SELECT n,
            substr(:rows, n * {ROW_SIZE} + 1, {KEY_SIZE}) AS key,
            substr(:rows, n * {ROW_SIZE} + {KEY_SIZE + 1}, {CONTENT_SIZE}) AS content
        FROM places
    )
"""
_JUDGE = f"""{_BATCH}
    SELECT group_concat(CASE
        WHEN known.content = batch.content AND {_is_delivered("known")} THEN '{base.SAME}'
        WHEN twin.content = batch.content AND {_is_delivered("twin")} THEN '{base.AS_TWIN}'
        WHEN substr(twin.claimed_by, {RUN_SIZE + 1}) = hex(batch.content) AND {_is_claimed("twin")}
            THEN '{base.TAKEN}'
        WHEN known.key IS NULL OR :run IN (known.stored_by, {_owner("known")}) THEN '{base.NEW}'
        WHEN {_is_delivered("known")} AND (known.stored > :began OR NOT :emit_changed) THEN '{base.OTHER}'
        WHEN {_is_claimed("known")} THEN '{base.TAKEN}'
        ELSE '{base.NEW}'
    END, '')
    FROM batch
    LEFT JOIN tidy_keys AS known ON known.namespace = :namespace AND known.key = batch.key
    LEFT JOIN tidy_keys AS twin
        ON twin.namespace = :namespace AND twin.key = substr(:twins, n * {KEY_SIZE} + 1, {KEY_SIZE})
"""
_LOOK_UP = f"""{_BATCH}
    SELECT group_concat(CASE
        WHEN {_is_delivered("known")}
        THEN CASE known.content WHEN batch.content THEN '{base.SAME}' ELSE '{base.OTHER}' END
        ELSE '{base.NEW}'
    END, '')
    FROM batch LEFT JOIN tidy_keys AS known ON known.namespace = :namespace AND known.key = batch.key
"""
_CLAIM = f"""{_BATCH}
    INSERT INTO tidy_keys (namespace, key, expires, claimed_by)
    SELECT :namespace, key, :now + {base.CLAIM_SECONDS}, :run || hex(content) FROM batch
    WHERE substr(:verdicts, n + 1, 1) = CAST('{base.NEW}' AS BLOB)
    ON CONFLICT (namespace, key) DO UPDATE SET claimed_by = excluded.claimed_by
"""
_COMMIT = f"""{_BATCH}
    REPLACE INTO tidy_keys SELECT :namespace, key, content, :now, :now + :ttl, :run, NULL FROM batch
"""
_EXPIRE = f"DELETE FROM tidy_keys WHERE expires < ? AND coalesce({_owner('tidy_keys')}, '') NOT IN tidy_runs"


class SqliteStore:
    def __init__(self, path: Path, terms: Terms) -> None:
        self._path, self._terms = path.resolve(), terms
        self._connections: list[sqlite3.Connection] = []

    def open(self) -> int:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        self._db = self._connect(self._path)
        _use_log(self._db)
        with self._transaction() as db:
            if not db.execute("SELECT 1 FROM sqlite_master WHERE name = 'tidy_format'").fetchone():
                for statement in _TABLES:
                    db.execute(statement)
            version: int = db.execute("SELECT max(version) FROM tidy_format").fetchone()[0]
            if version in base.KNOWN_FORMATS:
                self._began = time.time()
                db.execute(_EXPIRE, [self._began])
                lock = self._connect(self._lock_path(self._terms.run))
                lock.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
                db.execute("INSERT INTO tidy_runs VALUES (?)", [self._terms.run])
        return version

    def look_up(self, rows: bytes) -> str:
        [(verdicts,)] = self._db.execute(_LOOK_UP, self._values(rows))
        return str(verdicts)

    def claim(self, rows: bytes, twins: bytes) -> str:
        with self._transaction() as db:
            self._forget_dead_runs()
            values = self._values(rows)
            verdicts: str = db.execute(_JUDGE, values | {"twins": twins}).fetchone()[0]
            db.execute(_CLAIM, values | {"verdicts": verdicts.encode()})
        return verdicts

    def commit(self, rows: bytes) -> None:
        with self._transaction() as db:
            db.execute(_COMMIT, self._values(rows))

    def close(self) -> None:
        while self._connections:
            self._connections.pop().close()
        self._lock_path(self._terms.run).unlink(missing_ok=True)

    def _values(self, rows: bytes) -> dict[str, object]:
        now, ttl = time.time(), self._terms.ttl
        times = {"now": now, "began": self._began, "oldest": now - ttl if ttl else 0}
        return self._terms._asdict() | times | {"rows": rows, "count": len(rows) // ROW_SIZE}

    def _forget_dead_runs(self) -> None:
        for (run,) in self._db.execute(
            "SELECT run FROM tidy_runs WHERE run != ?", [self._terms.run]
        ).fetchall():
            if not _is_locked(self._lock_path(run)):
                self._db.execute("DELETE FROM tidy_runs WHERE run = ?", [run])
                self._lock_path(run).unlink(missing_ok=True)

    def _lock_path(self, run: str) -> Path:
        return self._path.with_name(f"{self._path.name}-run-{run}")

    def _connect(self, path: Path) -> sqlite3.Connection:
        db = sqlite3.connect(path, timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False)
        self._connections.append(db)
        return db

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        with self._db as db:
            db.execute("BEGIN IMMEDIATE")
            yield db


def _use_log(db: sqlite3.Connection) -> None:
    """With a write-ahead log, a transaction doesn't wait for the disk."""
    deadline = time.monotonic() + _BUSY_SECONDS
    while True:
        try:
            db.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL")
            db.execute(f"PRAGMA wal_autocheckpoint = {_LOG_PAGES}")
            return
        except sqlite3.OperationalError as error:  # workers that start together are refused, not queued
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.02)


def _is_locked(path: Path) -> bool:
    with closing(sqlite3.connect(path, timeout=0)) as db:
        try:
            db.execute("PRAGMA schema_version")
        except sqlite3.OperationalError as error:
            return error.sqlite_errorcode == sqlite3.SQLITE_BUSY
    return False
