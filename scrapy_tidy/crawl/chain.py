"""Our pipelines among a crawl's others, and the steps that the items of one page take together."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import takewhile
from typing import Any

from scrapy.crawler import Crawler
from scrapy.utils.misc import load_object

from scrapy_tidy.crawl.claims import Claims
from scrapy_tidy.crawl.compat import has_own_pipeline_manager
from scrapy_tidy.crawl.entries import CrawlEntry, Entries
from scrapy_tidy.crawl.items import adapter_for
from scrapy_tidy.fields.records import copy_of
from scrapy_tidy.formats.plain import is_flat, is_simple
from scrapy_tidy.run.entry import DELIVERED
from scrapy_tidy.run.steps import DEDUPLICATE, NORMALIZE, STEPS, VALIDATE, Steps


class Chain:
    """The crawl's pipelines, in their order. With `claims`, an item waits after DedupPipeline."""

    def __init__(self, crawler: Crawler, entries: Entries, claims: Claims | None) -> None:
        self._entries, self._gathered = entries, list[CrawlEntry]()
        orders = crawler.settings.getwithbase("ITEM_PIPELINES")
        paths = sorted((each for each in orders if orders[each] is not None), key=orders.get)
        classes = map(load_object, paths)
        steps: list[str] = [cls.step if cls.__module__ == "scrapy_tidy.pipelines" else "" for cls in classes]
        checks = [at for at, step in enumerate(steps) if step in (VALIDATE, DEDUPLICATE)]
        self.has_others = not all(steps)
        self.has_others_after_checks = not all(steps[checks[0] if checks else 0 :])
        # The steps that every item takes first, with no one else's code between them.
        self.first_steps: tuple[str, ...] = ()
        if not has_own_pipeline_manager(crawler):
            self.first_steps = tuple(takewhile(STEPS.__contains__, steps))
        if claims and DEDUPLICATE in self.first_steps:  # Its pipeline has opened, and has set `are_awaited`.
            at = self.first_steps.index(DEDUPLICATE)
            self.first_steps = self.first_steps[: at + 1 if claims.are_awaited else at]

    def gather(self, entry: CrawlEntry) -> None:
        """Open an item that has come from the spider, and let it wait for `take_first_steps`."""
        entry.is_new = True
        self._gathered.append(entry)
        _for_each([entry], self._open)

    def _open(self, entry: CrawlEntry) -> None:
        self._entries.receive(entry, entry.item, self.first_steps[0])
        if entry.origin and entry.origin.is_bare:  # A loader's items are always new.
            entry.origin.record = copy_of(entry.record, adapter_for)
            entry.record = entry.origin.record.copy()

    def take_first_steps(self, steps: Steps) -> None:
        """Take all waiting items through the first steps together, which is quicker than one at a time.

        An entry keeps any error, for its own pipeline to raise.
        """
        if not self._gathered:
            return
        arrived, self._gathered = self._gathered, []
        for at, step in enumerate(self.first_steps):
            rest = _normalize_together(arrived, steps) if (at, step) == (0, NORMALIZE) else arrived
            _for_each(rest, partial(steps.apply, (step,)))


def _normalize_together(entries: list[CrawlEntry], steps: Steps) -> list[CrawlEntry]:
    """Normalize entries as one batch. Gives those still to do: all, if it was skipped or has failed."""
    if len(entries) > 1 and all(map(_suits_a_batch, entries)):
        with suppress(Exception):
            steps.apply_all([NORMALIZE], entries)
            return []
        for entry in entries:
            entry.rewind()
    return entries


def _suits_a_batch(entry: CrawlEntry) -> bool:
    """Another kind of value may raise, and then those that were read before it would be counted twice."""
    if entry.error or entry.loaded or not entry.adapter:
        return False
    return is_flat(entry.record) or all(map(is_simple, entry.record.values()))


def _for_each(entries: list[CrawlEntry], action: Callable[[CrawlEntry], Any]) -> None:
    for entry in entries:
        if entry.fate == DELIVERED and entry.error is None:
            try:
                action(entry)
            except Exception as error:  # The item's own code ran, or its class has bad metadata.
                entry.error = error
