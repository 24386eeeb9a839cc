"""What other runs have delivered: one run's dealings with TIDY_DEDUP_STORE."""

import logging
import weakref
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from itertools import batched
from operator import itemgetter
from secrets import token_hex

from scrapy_tidy.dedup.claims import CONTENT, FIRST, KEY, LATER, ROW, STANDING, as_later, old_rows, twin_of
from scrapy_tidy.dedup.stores.base import (
    AS_TWIN,
    BATCH_SIZE,
    FORMAT_VERSION,
    KNOWN_FORMATS,
    NEW,
    OTHER,
    RUN_SIZE,
    SAME,
    TAKEN,
    Store,
    Terms,
    sqlite_path,
)
from scrapy_tidy.errors import OutputError, SettingsError
from scrapy_tidy.redaction import without_credentials
from scrapy_tidy.settings.options import Options
lazy from scrapy_tidy.dedup.stores.sqlite import SqliteStore

logger = logging.getLogger(__name__)

_SORTED_ROWS = 50_000  # Rows that are committed in their order share the pages of a database.


class History:
    """Asks the dedup store which records other runs have delivered, and saves this run's keys.

    Its calls block. Once the store has failed, `problem` says why, and every record counts as new.
    """

    def __init__(self, options: Options, name: str) -> None:
        """Raises a TidyError if the store can't be used."""
        assert options.dedup_store
        self._name = without_credentials(options.dedup_store).partition("?")[0]
        namespace, run = options.dedup_namespace or name, token_hex(RUN_SIZE // 2)
        terms = Terms(namespace, run, options.dedup_emit_changed, options.dedup_ttl)
        self._store = store = _store_for(options.dedup_store, terms)
        self.close = weakref.finalize(self, _close, store)
        self.problem: str | None = None
        self._emits_changed = options.dedup_emit_changed
        self._taken: list[bytes] = []
        self._outrun: dict[bytes, bytes] = {}  # by claim, the row that it got as another worker had its key
        try:
            self.format = store.open()
        except Exception as error:  # each store's library has errors of its own
            raise OutputError(f"Can't open the dedup store {self._name}: {error}") from None
        if self.format not in KNOWN_FORMATS:
            raise SettingsError(
                f"The dedup store {self._name} has format {self.format}, and this release reads only up to "
                f"format {FORMAT_VERSION}. Use another store, or the release that wrote it."
            )

    @property
    def has_met_workers(self) -> bool:
        """Whether a record was left to another run that is still going."""
        return bool(self._taken)

    def claim(self, claims: list[bytes]) -> str:
        """A verdict for each claim."""
        verdicts = "".join(map(self._judge, batched(claims, BATCH_SIZE)))  # so that others get their turn
        self._taken += (claim for claim, each in zip(claims, verdicts, strict=True) if each == TAKEN)
        return verdicts

    def commit(self, claims: Iterable[bytes]) -> None:
        """Record that these records were delivered."""
        for many in batched(claims, _SORTED_ROWS):
            rows = sorted((self._outrun.get(claim) or claim[ROW] for claim in many), key=itemgetter(KEY))
            for batch in batched(rows, BATCH_SIZE):
                self._call(self._store.commit, batch)

    def finish(self) -> None:
        """Leave the store. What was not committed counts as new for the next run."""
        orphans = sum(self._judge(batch).count(NEW) for batch in batched(self._taken, BATCH_SIZE))
        self._taken.clear()
        if orphans:
            logger.warning(
                "Records left to another run that then ended without storing them: %s. "
                "They are in the rejects file, and count as new for the next run.",
                f"{orphans:,}",
            )
        self.close()

    def _judge(self, claims: Sequence[bytes]) -> str:
        verdicts = self._recall(claims) if self.format == 1 else [NEW] * len(claims)
        self._ask({at: claims[at] for at, verdict in enumerate(verdicts) if verdict == NEW}, verdicts)
        if self._emits_changed:  # Workers that meet distinct records of one identity deliver them all.
            again = {
                at: as_later(claims[at])
                for at, verdict in enumerate(verdicts)
                if verdict in (OTHER, TAKEN) and claims[at][STANDING] == FIRST
            }
            self._ask(again, verdicts)
            self._outrun |= {claims[at]: claim[ROW] for at, claim in again.items() if verdicts[at] == NEW}
        # The first record of this run may be about to take the row by which a later one was known.
        known = [claim for claim, verdict in zip(claims, verdicts, strict=True) if verdict == AS_TWIN]
        self._call(self._store.commit, [claim[ROW] for claim in known if claim[STANDING] == LATER])
        return "".join(verdicts).replace(AS_TWIN, SAME)

    def _ask(self, claims: dict[int, bytes], verdicts: list[str]) -> None:
        """Put the store's verdict on each claim in that claim's place."""
        rows = [claim[ROW] for claim in claims.values()]
        twins = list(map(twin_of, claims.values()))
        answers = self._call(self._store.claim, rows, twins) or NEW * len(rows)
        for at, verdict in zip(claims, answers, strict=True):
            verdicts[at] = verdict

    def _recall(self, claims: Sequence[bytes]) -> list[str]:
        """What the rows of release 0.1.0, as further twins, say of each record. NEW if they don't stop it."""
        twin_rows = {claim: twin_of(claim) + claim[CONTENT] for claim in claims}
        rows = list({row for claim in claims for row in (claim[ROW], twin_rows[claim], *old_rows(claim))})
        known = dict(zip(rows, self._call(self._store.look_up, rows) or NEW * len(rows), strict=True))

        def verdict(claim: bytes) -> str:
            is_later = claim[STANDING] == LATER
            newer_rows = [claim[ROW]] if is_later else [claim[ROW], twin_rows[claim]]
            if any(known[row] != NEW for row in newer_rows):  # Those are for the store to judge.
                return NEW
            answers = {known[row] for row in old_rows(claim)}
            if SAME in answers:
                return AS_TWIN
            return OTHER if OTHER in answers and not (is_later or self._emits_changed) else NEW

        return list(map(verdict, claims))

    def _call[T](self, method: Callable[..., T], *columns: Sequence[bytes]) -> T | None:
        try:
            return None if self.problem or not columns[0] else method(*map(b"".join, columns))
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
        return SqliteStore(path, terms)
    try:
        from scrapy_tidy.dedup.stores.redis import RedisStore
    except ImportError:
        raise SettingsError("A Redis dedup store needs an extra: pip install 'scrapy-tidy[redis]'") from None
    return RedisStore(uri, terms)


def _close(store: Store) -> None:
    with suppress(Exception):
        store.close()
