"""What loaders and processors need from around them: the crawl's engine, if any, and the page."""

import sys
from collections.abc import Mapping
from functools import cache
from types import FrameType
from typing import Any

from scrapy import Spider
from scrapy.crawler import Crawler
from scrapy.http import Response

from scrapy_tidy.crawl.crawl import Crawl
from scrapy_tidy.crawl.entries import Entries
from scrapy_tidy.crawl.items import adapter_for
from scrapy_tidy.crawl.nodes import Combiner
from scrapy_tidy.crawl.pages import page_of, page_of_selector
from scrapy_tidy.fields import visits
from scrapy_tidy.fields.columns import Columns
from scrapy_tidy.fields.normalizer import Normalizer
from scrapy_tidy.fields.page import Page
from scrapy_tidy.fields.records import Adapter, BoundedCache, Record
from scrapy_tidy.fields.settings import parse_options
from scrapy_tidy.fields.withheld import Withheld
from scrapy_tidy.run.steps import Steps
from scrapy_tidy.settings.options import Options


class Cleaner:
    """Cleans records for the loaders of one mode. In a crawl, it shares the pipelines' counts and columns."""

    def __init__(self, steps: Steps, mode: str, entries: Entries | None) -> None:
        self._steps, self._mode, self._entries = steps, mode, entries
        self.combiners = BoundedCache(lambda key: self._combiner(*key))  # by item class and field name

    def clean(
        self,
        record: Record,
        page: Page | None,
        adapter: Adapter,
        *,
        given: Record | None = None,
        counts: bool = True,
        withheld: Withheld | None = None,
    ) -> Record:
        """`given` is what the loader's item held at the start, which an earlier loader may have cleaned."""
        normalizer = self._steps.kind_of(adapter).normalizer_for(mode=self._mode)
        outdated = _outdated_raw(normalizer, record, given, adapter) if given else {}
        # Outside a crawl, one cleaner serves everyone, so it must learn nothing.
        visit = visits.learn_and_count if counts and self._entries else visits.peek
        return normalizer.clean(record, page, adapter, visit, outdated, withheld)

    def note_loaded(self, item: Any, scraped: Record, cleaned: Record, withheld: Withheld) -> None:
        if self._entries:
            self._entries.note_loaded(
                item, self._mode, scraped, cleaned, withheld if withheld.fields else None
            )

    def _combiner(self, cls: type, name: str) -> Combiner:
        return Combiner(
            self._steps.kind_of(adapter_for(cls)).normalizer_for(mode=self._mode).options, cls, name
        )


def _outdated_raw(normalizer: Normalizer, record: Record, given: Record, adapter: Adapter) -> Record:
    """The raw_ fields of replaced values. Passed on without their field, they are known to be stale."""
    slot_of = normalizer.scope("", adapter).slot
    raw_names = (slot_of(str(name)).field.raw_name for name in given if record[name] is not given[name])
    return {name: given[name] for name in raw_names if given.get(name) and given[name] is record[name]}


def surroundings(context: Mapping[str, Any], mode: str | None = None) -> tuple[Cleaner, Page | None]:
    """What cleans a loader's values, and their page. Both come from its context, or from the spider."""
    crawler, callbacks_response = _calling_spider()
    crawler = context.get("crawler") or crawler
    page = page_of(context.get("response")) or page_of_selector(context.get("selector"))
    if page is None or page.fetched_at is None:  # No response is known, but it may well be the callback's.
        callbacks = page_of(callbacks_response)
        if callbacks and (page is None or page.url in (None, callbacks.url, callbacks.base_url)):
            page = callbacks
    if not isinstance(crawler, Crawler) or not crawler.crawling:
        return _cleaner_outside_crawl(mode), page
    cleaners = vars(crawler).setdefault("_scrapy_tidy_cleaners", {})
    if mode not in cleaners:
        crawl = Crawl.of(crawler)
        cleaners[mode] = Cleaner(crawl.run.steps, _mode_name(mode), crawl.entries)
    return cleaners[mode], page


def _mode_name(given: str | None) -> str:
    return parse_options(mode=given).mode.name if given else ""


@cache
def _cleaner_outside_crawl(mode: str | None) -> Cleaner:
    """It can't know the settings, so it leaves an ambiguous value for a pipeline."""
    steps = Steps(Options(on_ambiguous="leave"), Columns(typed_as_wholes=False), adapter_for, has_clock=True)
    return Cleaner(steps, _mode_name(mode), None)


def _calling_spider() -> tuple[Crawler | None, Response | None]:
    """The crawler of the spider whose method is running, and the first response that the method was given.

    A loader is given at most a response or a selector, and neither leads to its crawl.
    """
    frame: FrameType | None = sys._getframe(2)
    crawler = None
    while frame:
        code = frame.f_code
        if code.co_argcount and code.co_varnames[0] == "self":
            variables = frame.f_locals
            if isinstance(spider := variables.get("self"), Spider):
                crawler = crawler or getattr(spider, "crawler", None)
                for name in code.co_varnames[1 : code.co_argcount + code.co_kwonlyargcount]:
                    if isinstance(argument := variables.get(name), Response):
                        return crawler, argument
        frame = frame.f_back
    return crawler, None
