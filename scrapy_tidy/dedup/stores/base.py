"""What a store of keys across runs and workers does. Its calls block, and take many rows at once.

A row is the digest of a key, then that of a record's content. A claim on it holds against other runs only
while its own run lives, which a store knows from a lock or a connection that ends with the process.
A row's twin is another key under which a run may have put the same record.
"""

from pathlib import Path
from typing import NamedTuple, Protocol

BATCH_SIZE = 1000  # claims in one call
FORMAT_VERSION = 2  # of a new store. Version 1 is laid out alike, and may hold the keys of release 0.1.0.
KNOWN_FORMATS = (1, FORMAT_VERSION)
RUN_SIZE = 12  # characters in a run's id
KEY_SIZE = 16
CONTENT_SIZE = 8
ROW_SIZE = KEY_SIZE + CONTENT_SIZE
CLAIM_SECONDS = 7 * 24 * 3600  # after which what a dead run left is cleared away

# The verdicts.
NEW = "n"  # unknown, expired or changed: it is now claimed for this run
SAME = "s"  # delivered before, with this content
AS_TWIN = "w"  # delivered before, with this content, under its twin
OTHER = "o"  # delivered with other content, by a run beside this one or while changes don't count
TAKEN = "t"  # a run that is still going has claimed the key, or the twin for this content


def sqlite_path(uri: str) -> Path | None:
    """The file of a store's URI, if it has one."""
    return Path(uri.removeprefix("sqlite:///")).expanduser() if uri.startswith("sqlite:") else None


class Terms(NamedTuple):
    """The settings with which one run uses a store. `run` is its random id, and `ttl` is in seconds."""

    namespace: str
    run: str
    emit_changed: bool
    ttl: float | None


class Store(Protocol):
    def open(self) -> int:
        """Join the store, and give its format version. If that is an unknown one, nothing is changed."""

    def look_up(self, rows: bytes) -> str:
        """For each row, whether another run has delivered its key: NEW if not, else SAME or OTHER."""

    def claim(self, rows: bytes, twins: bytes) -> str:
        """One verdict for each row, all in one atomic step."""

    def commit(self, rows: bytes) -> None:
        """Record these rows as delivered."""

    def close(self) -> None:
        """End the claims that were not committed."""
