"""Asks the dedup store from a thread, for all the items that wait at that moment, so the crawl goes on."""

import asyncio
from collections.abc import Awaitable
from threading import Lock

from scrapy.utils.asyncio import is_asyncio_available
from scrapy.utils.defer import deferred_from_coro
from twisted.internet.defer import Deferred

from scrapy_tidy.crawl.waiting import run_in_thread, sleep
from scrapy_tidy.dedup.history import History
from scrapy_tidy.dedup.stores.base import BATCH_SIZE

_Waiter = asyncio.Future[str] | Deferred[str]


class Claims:
    """Sends claims to the dedup store in batches, from a thread, and gives each item its verdict."""

    def __init__(self, history: History) -> None:
        self._history, self._lock = history, Lock()
        self._claims: list[bytes] = []
        self._waiters: list[_Waiter] = []
        self._delivered: list[bytes] = []
        self._is_busy = False
        self.are_awaited = False  # after DedupPipeline. If not, that pipeline blocks for each verdict.

    def verdict(self, claim: bytes) -> Awaitable[str]:
        """Items get their verdicts in the order in which they asked."""
        waiter: _Waiter = asyncio.Future() if is_asyncio_available() else Deferred()
        self._claims.append(claim)
        self._waiters.append(waiter)
        self._wake()
        return waiter

    def verdicts_now(self, claims: list[bytes]) -> str:
        """Blocks."""
        with self._lock:
            return self._history.claim(claims)

    def commit_soon(self, claim: bytes) -> None:
        self._delivered.append(claim)
        self._wake()

    async def drain(self) -> None:
        while self._is_busy:
            await sleep(0.005)

    def _wake(self) -> None:
        if not self._is_busy:
            self._is_busy = True
            deferred_from_coro(self._work())

    def _commit(self, claims: list[bytes]) -> None:
        with self._lock:
            self._history.commit(claims)

    async def _work(self) -> None:
        while self._claims or self._delivered:
            if self._delivered:
                delivered, self._delivered = self._delivered, []
                await run_in_thread(self._commit, delivered)
            if self._claims:
                claims, waiters = self._claims[:BATCH_SIZE], self._waiters[:BATCH_SIZE]
                del self._claims[:BATCH_SIZE], self._waiters[:BATCH_SIZE]
                for waiter, verdict in zip(
                    waiters, await run_in_thread(self.verdicts_now, claims), strict=True
                ):
                    if isinstance(waiter, Deferred):
                        waiter.callback(verdict)
                    elif not waiter.cancelled():
                        waiter.set_result(verdict)
        self._is_busy = False
