"""What other runs have delivered: one run's dealings with TIDY_DEDUP_STORE."""

import logging
import weakref
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from secrets import token_hex
from typing import TypeVar

from scrapy_tidy.batching import batched
from scrapy_tidy.dedup.claims import FIRST, LATER, Claim
from scrapy_tidy.dedup.stores.base import (
    BATCH_SIZE,
    FORMAT_VERSION,
    NEW,
    OTHER,
    SAME,
    TAKEN,
    Store,
    Terms,
    sqlite_path,
)
from scrapy_tidy.errors import OutputError, SettingsError
from scrapy_tidy.redaction import without_credentials
from scrapy_tidy.settings.options import Options

logger = logging.getLogger(__name__)

_T = TypeVar("_T")


class History:
    """Asks the dedup store which records other runs have delivered, and saves this run's keys.

    Its calls block. Once the store has failed, `problem` says why, and every record counts as new.
    """

    def __init__(self, options: Options, name: str) -> None:
        """Raises a TidyError if the store can't be used."""
        assert options.dedup_store
        self._name = without_credentials(options.dedup_store).partition("?")[0]
        terms = Terms(
            options.dedup_namespace or name, token_hex(6), options.dedup_emit_changed, options.dedup_ttl
        )
        self._store = store = _store_for(options.dedup_store, terms)
        self.close = weakref.finalize(self, _close, store)
        self.problem: str | None = None
        self._emits_changed = options.dedup_emit_changed
        self._taken: list[bytes] = []
        self._outrun: set[bytes] = set()  # own rows of records whose identity another worker had first
        try:
            version = store.open()
        except Exception as error:  # each store's library has errors of its own
            raise OutputError(f"Can't open the dedup store {self._name}: {error}") from None
        if version != FORMAT_VERSION:
            raise SettingsError(
                f"The dedup store {self._name} has format {version}, and this release reads only format "
                f"{FORMAT_VERSION}. Use another store, or the release that wrote it."
            )

    @property
    def has_met_workers(self) -> bool:
        """Whether a record was left to another run that is still going."""
        return bool(self._taken)

    def claim(self, claims: list[bytes]) -> str:
        """A verdict for each claim."""
        verdicts = "".join(map(self._judge, _batches(claims)))
        self._taken += (claim for claim, verdict in zip(claims, verdicts, strict=True) if verdict == TAKEN)
        return verdicts

    def commit(self, claims: Iterable[bytes]) -> None:
        """Record that these records were delivered."""
        for batch in _batches(claims):
            rows = [c.own if c.standing == LATER or c.own in self._outrun else c.shared for c in batch]
            self._call(self._store.commit, rows)
            self._call(
                self._store.release, [c.own for c, row in zip(batch, rows, strict=True) if row != c.own]
            )

    def finish(self) -> None:
        """Leave the store. What was not committed counts as new for the next run."""
        orphans = sum(self._judge(batch).count(NEW) for batch in _batches(self._taken))
        self._taken.clear()
        if orphans:
            logger.warning(
                "Records left to another run that then ended without storing them: %s. "
                "They are in the rejects file, and count as new for the next run.",
                f"{orphans:,}",
            )
        self.close()

    def _judge(self, claims: list[Claim]) -> str:
        known = self._ask(self._store.look_up, [row for c in claims for row in (c.shared, c.own, *c.old)])
        verdicts = [self._recall(claim, known) for claim in claims]
        # The first record of this run may be about to take the row by which a later one was known.
        moved = [c.own for c, v in zip(claims, verdicts, strict=True) if v == SAME and c.standing == LATER]
        self._call(self._store.commit, [row for row in moved if known[row] != SAME])

        # Workers compete for a record's own row, so each record is delivered once, and distinct ones all are.
        places = [at for at, verdict in enumerate(verdicts) if verdict == NEW]
        granted = self._ask(self._store.claim, [claims[at].own for at in places])
        for at in places:
            verdicts[at] = granted[claims[at].own]
        places = [at for at in places if verdicts[at] == NEW and claims[at].standing == FIRST]
        granted = self._ask(self._store.claim, [claims[at].shared for at in places])
        for at in places:
            verdict = granted[claims[at].shared]
            if verdict in (OTHER, TAKEN) and self._emits_changed:
                self._outrun.add(claims[at].own)
            else:
                verdicts[at] = verdict
        return "".join(verdicts)

    def _recall(self, claim: Claim, known: dict[bytes, str]) -> str:
        """What earlier deliveries say of a record. NEW if they don't stop it."""
        answers = {known[claim.shared], known[claim.own]}
        if claim.standing == LATER or answers == {NEW}:  # else release 0.1.0's rows are out of date
            answers.update(known[row] for row in claim.old)
        if SAME in answers:
            return SAME
        return OTHER if OTHER in answers and claim.standing != LATER and not self._emits_changed else NEW

    def _ask(self, method: Callable[[bytes], str], rows: list[bytes]) -> dict[bytes, str]:
        rows = list(dict.fromkeys(rows))
        return dict(zip(rows, self._call(method, rows) or NEW * len(rows), strict=True))

    def _call(self, method: Callable[[bytes], _T], rows: list[bytes]) -> _T | None:
        try:
            return None if self.problem or not rows else method(b"".join(rows))
        except Exception as error:
            self.problem = (
                f"The dedup store {self._name} failed: {str(error).rstrip('.')}. No record is lost, "
                "but this run and the next may repeat some that were delivered before."
            )
            logger.warning("The dedup store %s has failed. Going on with this run's own keys.", self._name)
            self.close()
            return None


def _store_for(uri: str, terms: Terms) -> Store:
    if path := sqlite_path(uri):
        from scrapy_tidy.dedup.stores.sqlite import SqliteStore

        return SqliteStore(path, terms)
    try:
        from scrapy_tidy.dedup.stores.redis import RedisStore
    except ImportError:
        raise SettingsError("A Redis dedup store needs an extra: pip install 'scrapy-tidy[redis]'") from None
    return RedisStore(uri, terms)


def _close(store: Store) -> None:
    with suppress(Exception):
        store.close()


def _batches(claims: Iterable[bytes]) -> Iterator[list[Claim]]:
    """Short calls, so that other workers get their turn."""
    return batched(map(Claim.unpack, claims), BATCH_SIZE)
