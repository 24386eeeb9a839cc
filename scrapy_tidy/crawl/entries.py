"""Follows each item of a crawl from pipeline to pipeline, and notes what other people's code does to it."""

import asyncio
from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from typing import Any, NamedTuple

from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.utils.asyncio import is_asyncio_available

from scrapy_tidy.crawl.compat import around_each_item
from scrapy_tidy.crawl.items import adapter_for
from scrapy_tidy.crawl.pages import page_of
from scrapy_tidy.fields.records import Record, as_plain
from scrapy_tidy.fields.withheld import Withheld
from scrapy_tidy.run.entry import DELIVERED, Edit, Entry, Origin, cleaned_fields, find_edit

_MAX_LOADED = 1000  # items that a loader has made and no pipeline has seen


class CrawlEntry(Entry):
    is_counted = False
    is_new = False  # it has come from the spider, and no pipeline has had it
    steps_ahead = 0  # the next pipelines, whose steps it has already taken
    steps_taken: tuple[str, ...] = ()
    error: Exception | None = None  # that one of those steps raised
    as_we_left_it: Record | None = None  # a copy, to tell what the next pipeline changes

    def note_skipped(self, steps: list[str]) -> None:
        """Once its fate is known. A dropped entry has skipped none after the step that it came to last."""
        if self.origin and len(self.steps_taken) < len(steps):
            end = len(steps) if self.fate == DELIVERED else max(map(steps.index, self.steps_taken), default=0)
            self.origin.skipped = frozenset(steps[:end]).difference(self.steps_taken)


class _Loaded(NamedTuple):
    item: Any  # kept, so that no other object gets its id
    mode: str
    scraped: Record
    cleaned: Record
    withheld: Withheld | None


_Handler = Callable[[CrawlEntry], None]

_current: ContextVar[CrawlEntry] = ContextVar("scrapy_tidy_entry")


class Entries:
    """Keeps the `Entry` of each item that is in the pipelines, and what loaders have already cleaned."""

    def __init__(self) -> None:
        self.has_other_pipelines = True
        self._loaded: dict[int, _Loaded] = {}

    def follow(self, crawler: Crawler, on_lost: _Handler, gather: _Handler | None) -> None:
        """`on_lost` gets each entry that has left the pipelines uncounted.

        `gather` gets each new one. That then waits a turn of the event loop, for the others of its page.
        """
        can_wait = is_asyncio_available()

        def wrap(start: Callable[..., Awaitable[None]]) -> Callable[..., Awaitable[None]]:
            async def start_with_entry(item: Any, *, response: Any) -> None:
                entry = CrawlEntry(item, page_of(response), None)
                token = _current.set(entry)
                try:
                    if gather:
                        gather(entry)
                        if can_wait and response is not None:  # which keeps the spider open meanwhile
                            await asyncio.sleep(0)
                    await start(item, response=response)
                finally:
                    _current.reset(token)
                    if not entry.is_counted:
                        on_lost(entry)

            return start_with_entry

        around_each_item(crawler, wrap)

    def current(self) -> CrawlEntry:
        """A new one if no item is on its way from the spider, as when a pipeline is called by hand."""
        entry = _current.get(None)
        return CrawlEntry(None, None, None) if entry is None or entry.is_counted else entry

    def note_loaded(
        self, item: Any, mode: str, scraped: Record, cleaned: Record, withheld: Withheld | None
    ) -> None:
        """Remember a loader's work, so that no value is cleaned or counted twice."""
        if len(self._loaded) >= _MAX_LOADED:
            del self._loaded[next(iter(self._loaded))]
        self._loaded[id(item)] = _Loaded(item, mode, scraped, as_plain(cleaned, adapter_for), withheld)

    def receive(self, entry: CrawlEntry, item: Any, step: str) -> None:
        """Bring an entry up to date with the item that has come to this step."""
        if entry.origin and item is entry.item and not self.has_other_pipelines:
            return
        before = entry.as_we_left_it or entry.record
        entry.open(item, adapter_for(type(item)))
        if entry.adapter is None:
            entry.origin = None
        elif entry.origin:
            _note_edit(entry, step, before)
        elif loaded := self._loaded.pop(id(item), None):
            entry.origin = Origin(loaded.scraped, entry.adapter.item_class, loaded.mode)
            entry.loaded = cleaned_fields(loaded.cleaned, loaded.scraped)
            entry.withheld = loaded.withheld
            _note_edit(entry, step, loaded.cleaned)
        else:
            entry.origin = Origin(dict(entry.record), entry.adapter.item_class)

    def hand_on(self, entry: CrawlEntry) -> Any:
        """The item for the next pipeline."""
        if self.has_other_pipelines:
            entry.as_we_left_it = as_plain(entry.record, adapter_for)
        return entry.current_item()


def _note_edit(entry: Entry, step: str, before: Record) -> None:
    assert entry.origin
    if edit := find_edit(before, as_plain(entry.record, adapter_for)):
        changed = {name: entry.record[name] for name in edit.changed}
        entry.origin.edits = {**(entry.origin.edits or {}), step: Edit(edit.names, changed, edit.removed)}


def without_request(value: Any) -> Any:
    """For a value that must wait in memory. Scrapy stalls a crawl that keeps the responses themselves."""
    return value.replace(request=None, certificate=None) if isinstance(value, Response) else value
