"""The journal: the one place where a run's items wait on disk. It is an SQLite file.

Entries are only ever added. What the end of the run makes of them, revisions and an order, is kept beside
them and written in one transaction, so that a kill at any moment leaves a journal that can be read.
"""

import shlex
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

from scrapy_tidy.errors import OutputError, as_output_error
from scrapy_tidy.fields.page import Page
from scrapy_tidy.run.entry import DELIVERED, Entry
from scrapy_tidy.run.locks import WriterLock, has_writer
from scrapy_tidy.run.packing import Packer

FORMAT_VERSION = 2
_BATCH_ROWS = 500
_BATCH_BYTES = 4_000_000

# A null fate is DELIVERED. `json` is the item for when its pickle can't be read, and null for a plain dict.
_TABLES = f"""
    CREATE TABLE IF NOT EXISTS items (
        id INTEGER PRIMARY KEY, fate TEXT, claim BLOB, json TEXT, pickle BLOB, page BLOB, origin BLOB
    );
    CREATE TABLE revisions (id INTEGER PRIMARY KEY, fate TEXT, claim BLOB, json TEXT, pickle BLOB);
    CREATE TABLE sequence (position INTEGER PRIMARY KEY, id INTEGER);
    CREATE TABLE removed (up_to INTEGER);
    INSERT INTO removed VALUES (0);
    PRAGMA user_version = {FORMAT_VERSION};
"""
_UPGRADES = {0: "", 1: "ALTER TABLE items ADD fate TEXT; ALTER TABLE items ADD origin BLOB;"}

_ENTRIES = "items LEFT JOIN revisions AS new USING (id)"
_FATE, _CLAIM, _JSON, _PICKLE = (
    f"iif(new.id IS NULL, items.{column}, new.{column})" for column in ("fate", "claim", "json", "pickle")
)
_COLUMNS = f"id, {_FATE}, {_CLAIM}, CAST({_JSON} AS BLOB), {_PICKLE}, page"
_HAS_RETURNED = "(items.fate IS NOT NULL AND new.id IS NOT NULL)"

Row = tuple[Any, ...]


class Journal:
    """Stores a run's entries in an SQLite file, which is temporary if there is no `path`.

    A fault raises OutputError, and what was written stays.
    """

    def __init__(self, path: Path | None, packer: Packer) -> None:
        self.path, self._packer = path, packer
        finding = f"Can't use the journal {path or 'in the temporary folder'}"
        self._explained = partial(as_output_error, finding, sqlite3.Error, OSError)
        self._connection: sqlite3.Connection | None = None
        self._lock: WriterLock | None = None
        self.waiting: list[Row] = []  # not on disk yet
        self._waiting_bytes = 0
        self._last_page: tuple[Page | None, bytes | None] = None, None
        self.last_id = self.removed_up_to = 0
        self.unmended_up_to = 0  # every output has the entries up to this one as they were first delivered
        if path and path.exists():
            self.removed_up_to = self._value("SELECT up_to FROM removed")
            self.last_id = self._value("SELECT max(id) FROM items") or self.removed_up_to

    @property
    def advice(self) -> str:
        command = f"scrapy-tidy recover {shlex.quote(str(self.path))} -O items.jsonl"
        return f"The items are kept in a journal. To write them in any format: {command}"

    def describe_run(self, name: str, settings: dict[str, Any]) -> None:
        """Keep what it takes to give the entries the same table and identity as their run did."""
        with self.transaction() as db:
            db.execute("DROP TABLE IF EXISTS run")
            db.execute("CREATE TABLE run AS SELECT ? AS pickle", [self._packer.pack((name, settings))])

    def run_description(self) -> tuple[str, dict[str, Any]] | None:
        """None unless it was described, and this process can import the classes that its settings name."""
        if not self._value("SELECT count(*) FROM sqlite_master WHERE name = 'run'"):
            return None
        return self._packer.unpack(self._value("SELECT pickle FROM run")) or None

    def add(self, entry: Entry) -> None:
        """Gives the entry its id. It is on disk after the next `flush`."""
        data, json = self._packer.pack_item(entry.current_item(), entry.record)
        if entry.page is not self._last_page[0]:
            self._last_page = entry.page, self._packer.pack_page(entry.page) if entry.page else None
        origin = self._packer.pack_origin(entry.origin) if entry.origin else None
        entry.id = self.last_id = self.last_id + 1
        self.waiting.append((entry.id, _fate(entry), entry.claim, json, data, self._last_page[1], origin))
        self._waiting_bytes += len(data)

    @property
    def is_due(self) -> bool:
        """Whether enough is waiting for a flush."""
        return len(self.waiting) >= _BATCH_ROWS or self._waiting_bytes > _BATCH_BYTES

    def flush(self) -> None:
        if self.waiting:
            with self.transaction() as db:
                db.executemany(
                    "REPLACE INTO items (id, fate, claim, json, pickle, page, origin) "
                    "VALUES (?, ?, ?, CAST(? AS TEXT), ?, ?, ?)",
                    self.waiting,
                )
            self.last_id = max(self.last_id, self.waiting[-1][0])
            self.waiting, self._waiting_bytes = [], 0

    def take_waiting(self) -> list[Entry]:
        """After a fault: the entries that didn't reach the disk."""
        rows, self.waiting, self._waiting_bytes = self.waiting, [], 0
        return list(map(self._entry, rows))

    def entries(
        self, after: int = 0, *, fates: Iterable[str] | None = None, with_origins: bool = True
    ) -> Iterator[Entry]:
        """The entries as they were added."""
        columns = "id, fate, claim, CAST(json AS BLOB), pickle, page" + ", origin" * with_origins
        wanted = (
            "true" if fates is None else f"coalesce(fate, '{DELIVERED}') IN ({', '.join(map(repr, fates))})"
        )
        query = f"SELECT id, {columns} FROM items WHERE id > ? AND {wanted} ORDER BY id"
        return map(self._entry, self._pages(query, after))

    def delivered(self, after: int = 0, up_to: int | None = None) -> Iterator[Entry]:
        """The entries that the outputs get, as revised, in their final order.

        One that was dropped at first, and has been revised, is included however early it came.
        """
        wanted = f"{_FATE} IS NULL AND (id > {after:d} OR {_HAS_RETURNED}) AND id <= {up_to or 2**62:d}"
        if self._value("SELECT count(*) FROM (SELECT 1 FROM sequence LIMIT 1)"):
            key, tables = "position", f"sequence JOIN items USING (id) {_ENTRIES.removeprefix('items ')}"
        else:
            key, tables = "id", _ENTRIES
        query = f"SELECT {key}, {_COLUMNS} FROM {tables} WHERE {key} > ? AND {wanted} ORDER BY {key}"
        return map(self._entry, self._pages(query, 0))

    def dropped(self, fates: Iterable[str]) -> Iterator[Entry]:
        """The entries that have one of these fates, as revised."""
        wanted = f"{_FATE} IN ({', '.join(map(repr, fates))})"
        query = f"SELECT id, {_COLUMNS}, origin FROM {_ENTRIES} WHERE id > ? AND {wanted} ORDER BY id"
        return map(self._entry, self._pages(query, 0))

    def entry(self, id: int, *, with_origin: bool = False) -> Entry:
        with self._explained():
            query = f"SELECT {_COLUMNS}{', origin' * with_origin} FROM {_ENTRIES} WHERE id = ?"
            return self._entry(self._db().execute(query, [id]).fetchone())

    def claims(self) -> Iterator[bytes]:
        """Of the delivered entries, as the outputs have them."""
        is_unmended = f"id <= {self.unmended_up_to:d} AND items.fate IS NULL"
        claim = f"CASE WHEN {is_unmended} THEN items.claim WHEN {_FATE} IS NULL THEN {_CLAIM} END"
        query = f"SELECT id, {claim} FROM {_ENTRIES} WHERE id > ? AND {claim} IS NOT NULL ORDER BY id"
        return (claim for (claim,) in self._pages(query, 0))

    def count_delivered(self) -> int:
        return int(self._value(f"SELECT count(*) FROM {_ENTRIES} WHERE {_FATE} IS NULL"))

    def count_changed(self, after: int = 0, up_to: int | None = None) -> int:
        """How many of the entries that were delivered at first have since been changed or dropped."""
        return int(
            self._value(
                f"""SELECT count(*) FROM revisions AS new JOIN items USING (id)
                WHERE id > {after:d} AND id <= {2**62 if up_to is None else up_to:d} AND items.fate IS NULL
                AND (new.fate IS NOT NULL OR new.pickle != items.pickle)"""
            )
        )

    def remove(self, up_to: int) -> None:
        """Make room: every output has stored these."""
        with self.transaction() as db:
            db.execute("DELETE FROM items WHERE id <= ?", [up_to])
            db.execute("UPDATE removed SET up_to = ?", [up_to])
        self.removed_up_to = up_to

    def forget_revisions(self) -> None:
        with self.transaction() as db:
            db.execute("DELETE FROM revisions")
            db.execute("DELETE FROM sequence")

    def revise(self, entry: Entry, *, has_new_record: bool = True) -> None:
        """Inside a transaction, as is `put_in_order`."""
        if has_new_record:
            data, json = self._packer.pack_item(entry.current_item(), entry.record)
            values = [entry.id, _fate(entry), entry.claim, json, data]
            self._db().execute("REPLACE INTO revisions VALUES (?, ?, ?, CAST(? AS TEXT), ?)", values)
        else:
            query = f"REPLACE INTO revisions SELECT id, ?, ?, {_JSON}, {_PICKLE} FROM {_ENTRIES} WHERE id = ?"
            self._db().execute(query, [_fate(entry), entry.claim, entry.id])

    def put_in_order(self, places: Iterable[tuple[bytes, int]]) -> None:
        """Takes each delivered entry's place and id."""
        db = self._db()
        db.execute("CREATE TABLE places (place BLOB, id INTEGER)")
        db.executemany("INSERT INTO places VALUES (?, ?)", places)
        db.execute("INSERT INTO sequence (id) SELECT id FROM places ORDER BY place, id")
        db.execute("DROP TABLE places")

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        with self._explained(), self._db() as db:
            db.execute("BEGIN")
            yield db

    def close(self, *, discard: bool = False) -> None:
        connection, lock, self._connection, self._lock = self._connection, self._lock, None, None
        if connection:
            connection.close()
        if discard and self.path:
            with suppress(OSError):
                self.path.unlink()
        if lock:
            lock.release()

    def _db(self) -> sqlite3.Connection:
        """The file is made on first need."""
        if self._connection is None:
            self._lock = self._lock or (WriterLock(self.path) if self.path else None)
            if self.path and not self.path.exists():
                self.path.touch(0o600)  # it may be in a folder that others can read
            db = sqlite3.connect(self.path or "", isolation_level=None, check_same_thread=False)
            try:
                self._prepare(db)
            except BaseException:
                db.close()
                raise
            self._connection = db
        return self._connection

    def _prepare(self, db: sqlite3.Connection) -> None:
        db.execute("PRAGMA synchronous = OFF")  # enough to survive a kill, though not a power cut
        [version] = db.execute("PRAGMA user_version").fetchone()
        if version > FORMAT_VERSION:
            raise OutputError(f"The journal {self.path} has format {version}. Use the release that wrote it.")
        if not version and db.execute("SELECT 1 FROM sqlite_master").fetchone():
            raise OutputError(f"{self.path} is a database, but no journal.")
        if version in _UPGRADES:
            db.executescript(f"BEGIN; {_UPGRADES[version]} {_TABLES} COMMIT;")

    def _value(self, query: str) -> Any:
        with self._explained():
            return self._db().execute(query).fetchone()[0]

    def _pages(self, query: str, after: int) -> Iterator[Row]:
        """Rows that begin with their key, without it. No cursor stays open, so the caller may write."""
        while True:
            rows, size = list[Row](), 0
            with self._explained():
                cursor = self._db().execute(query, [after])
                while size < _BATCH_BYTES and len(rows) < _BATCH_ROWS and (more := cursor.fetchmany(50)):
                    rows += more
                    size += sum(len(row[5]) for row in more) if len(more[0]) > 5 else 0
                cursor.close()
            if not rows:
                return
            after = rows[-1][0]
            yield from (row[1:] for row in rows)

    def _entry(self, row: Row) -> Entry:
        id, fate, claim, json, data, page, *origin = row
        if page != self._last_page[1]:
            self._last_page = page and self._packer.unpack_page(page), page
        item = self._packer.unpack(data, json)
        entry = Entry(item, self._last_page[0], self._packer.adapter_for(type(item)))
        entry.id, entry.fate, entry.claim = id, fate or DELIVERED, claim
        if origin and origin[0]:
            entry.origin = self._packer.unpack_origin(origin[0])
        return entry


def left_journals(*data_folders: Path) -> list[Path]:
    """Those of runs that are no longer alive, the latest last. Release 0.1.0 called them spools."""
    paths = (
        path
        for folder in data_folders
        for kind in ("journal", "spool")
        for path in folder.glob(f"tidy/{kind}/*.sqlite")
    )
    return sorted((path for path in paths if not has_writer(path)), key=lambda path: path.stat().st_mtime)


def _fate(entry: Entry) -> str | None:
    return None if entry.fate == DELIVERED else entry.fate
