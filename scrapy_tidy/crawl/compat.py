"""All that scrapy-tidy knows of Scrapy beyond its documentation, and of the differences between releases.

`check_scrapy` runs before a crawl touches any file, and tests/crawl/test_compat.py renames each name.
"""

import copy
import inspect
import re
import sys
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import make_dataclass
from pathlib import Path
from types import FrameType, SimpleNamespace
from typing import Any

import scrapy
from pydispatch.errors import DispatcherKeyError
from scrapy import signals
from scrapy.commands import ScrapyCommand
from scrapy.core.scraper import Scraper
from scrapy.crawler import Crawler
from scrapy.exporters import BaseItemExporter
from scrapy.extensions.feedexport import FeedExporter, FileFeedStorage
from scrapy.http import Response
from scrapy.utils.conf import closest_scrapy_cfg
from scrapy.utils.defer import deferred_from_coro, ensure_awaitable
from scrapy.utils.misc import build_from_crawler
from scrapy.utils.project import data_path
from twisted.internet.defer import Deferred, DeferredList

from scrapy_tidy.errors import SettingsError

# It lost its underscore after 2.14.
SERIALIZED_FIELDS = next(
    (name for name in ("get_serialized_fields", "_get_serialized_fields") if hasattr(BaseItemExporter, name)),
    "",
)

_SCRAPER_METHODS = ("start_itemproc_async", "enqueue_scrape")
_FEED_METHODS = ("open_spider", "item_scraped", "close_spider")
_FEED_TABLES = ("feeds", "slots", "storages", "exporters")
_PLACEHOLDER = re.compile(r"%\([^)]+\)[-+ #0]*\d*(?:\.\d+)?[a-zA-Z]")


def check_scrapy(crawler: Crawler) -> None:
    """Raise SettingsError if this release of Scrapy lacks something that is used here."""
    feeds = crawler.get_extension(FeedExporter)
    needs: list[tuple[str, Any, tuple[str, ...]]] = [
        ("Scraper", Scraper, _SCRAPER_METHODS),
        ("BaseItemExporter", BaseItemExporter, (SERIALIZED_FIELDS or "get_serialized_fields",)),
        ("FeedExporter", feeds, (*_FEED_METHODS, *_FEED_TABLES) if feeds else ()),
        ("FileFeedStorage", FileFeedStorage("file", feed_options={}), ("path",)),
        ("Item", scrapy.Item(), ("_values",)),
        ("Selector", scrapy.Selector(text=""), ("response", "root")),
        ("dataclass", make_dataclass("Sample", []), ("__dataclass_params__",)),
    ]
    missing = [
        f"{label}.{name}" for label, owner, names in needs for name in names if not hasattr(owner, name)
    ]
    if missing:
        if feeds:  # or it would put empty files over the old ones
            _disconnect(crawler, feeds)
        raise SettingsError(
            f"scrapy-tidy can't work with Scrapy {scrapy.__version__}, which has no {', '.join(missing)}. "
            "Upgrade scrapy-tidy, or install a Scrapy from 2.14 to 2.20."
        )


def _disconnect(crawler: Crawler, feeds: FeedExporter) -> None:
    """Whatever its handlers are called."""
    for _, method in inspect.getmembers(feeds, inspect.ismethod):
        for signal in (signals.item_scraped, signals.spider_closed):
            with suppress(DispatcherKeyError):
                crawler.signals.disconnect(method, signal)


def local_path(storage: Any) -> Path | None:
    """The file that a feed's storage writes, if it is a local one."""
    return Path(storage.path) if isinstance(storage, FileFeedStorage) else None


def response_of(selector: Any) -> Response | None:
    """Only the selector of a whole document has one."""
    return getattr(selector, "response", None)


def node_of(selector: Any) -> Any:
    """A selector's lxml element, or its text."""
    return getattr(selector, "root", None)


def values_of(item: scrapy.Item) -> dict[str, Any]:
    """The dict inside an item. Its own methods take a call for each field."""
    return item._values


def is_frozen(dataclass: Any) -> bool:
    return bool(dataclass.__dataclass_params__.frozen)


def has_engine(crawler: Crawler) -> bool:
    """Not while the components are built, nor for a pipeline that is called by hand."""
    try:
        return crawler.engine is not None
    except RuntimeError:
        return False


def has_own_pipeline_manager(crawler: Crawler) -> bool:
    """Whether the project has replaced the class that calls the pipelines."""
    return bool(crawler.settings.getpriority("ITEM_PROCESSOR"))


def project_data_folder() -> Path:
    """Raises NotConfigured or OSError if a project's can't be made."""
    return Path(data_path(""))


def project_config() -> str:
    """The path of the nearest scrapy.cfg, or "" outside a project."""
    return closest_scrapy_cfg()


def has_requests_left(crawler: Crawler) -> bool:
    """True if it can't be known. The engine has had `scheduler` only since 2.20."""
    scheduler = getattr(crawler.engine, "scheduler", None)
    if scheduler is None:
        scheduler = getattr(getattr(crawler.engine, "_slot", None), "scheduler", None)
    return scheduler is None or bool(scheduler.has_pending_requests())


def has_dropped_requests(crawler: Crawler) -> bool:
    """Since 2.20, a second Ctrl-C drops the requests that have left the queue. No stat counts them all."""
    return getattr(crawler.engine, "_stop_mode", None) == "fast"


def around_each_item(crawler: Crawler, wrap: Callable[..., Callable[..., Awaitable[None]]]) -> None:
    """No pipeline is told which response an item came from. `wrap` gets the method that knows."""
    scraper: Any = crawler.engine.scraper
    scraper.start_itemproc_async = wrap(scraper.start_itemproc_async)


def before_each_result(crawler: Crawler, observe: Callable[[Any, Any], None]) -> None:
    """No signal tells of a request that has failed for good. `observe` gets each result and its request."""
    scraper: Any = crawler.engine.scraper
    enqueue = scraper.enqueue_scrape

    def observe_and_enqueue(result: Any, request: Any, *args: Any) -> Any:
        observe(result, request)
        return enqueue(result, request, *args)

    scraper.enqueue_scrape = observe_and_enqueue


def after_pipeline(crawler: Crawler, pipeline: Any, process_item: Callable[[Any], Any]) -> bool:
    """Put one more `process_item` behind a pipeline's own. False if that can't be done."""
    try:
        methods: Any = crawler.engine.scraper.itemproc.methods["process_item"]
        methods.insert(methods.index(pipeline.process_item) + 1, process_item)
    except AttributeError, KeyError, ValueError:
        return False
    return True


def running_command() -> ScrapyCommand | None:
    """The `scrapy` command that is running, whose `exitcode` every release exits with. None in a script."""
    for frame in _callers("run"):
        if isinstance(command := frame.f_locals.get("self"), ScrapyCommand):
            return command
    return None


def spider_arguments(crawler: Crawler) -> dict[str, Any] | None:
    """Scrapy keeps them nowhere, so they are known only while `Crawler.crawl` builds the components."""
    for frame in _callers("crawl", "crawl_async"):
        _, positional, named, values = inspect.getargvalues(frame)
        if positional and named and values.get("self") is crawler:
            return {f"#{at}": each for at, each in enumerate(values[positional], 1)} | dict(values[named])
    return None


def _callers(*names: str) -> Iterator[FrameType]:
    """The running calls of functions with these names, innermost first."""
    frame: FrameType | None = sys._getframe()
    while frame:
        if frame.f_code.co_name in names:
            yield frame
        frame = frame.f_back


def fill_uri(template: str, values: Mapping[str, Any]) -> str:
    """A feed's URI with its placeholders filled in. Any other percent sign stays."""
    return _PLACEHOLDER.sub(lambda placeholder: placeholder[0] % values, template)


class ScrapyFeeds:
    """Scrapy's feed extension, taken off its signals. It still routes items, but one feed at a time."""

    def __init__(self, crawler: Crawler, extension: FeedExporter) -> None:
        self._crawler, self._extension = crawler, extension
        self.options: dict[str, dict[str, Any]] = extension.feeds  # by URI template, with the defaults
        self.exporters: Mapping[str, Any] = extension.exporters
        self._storing: set[Deferred[Any]] = set()
        _disconnect(crawler, extension)

    def route(
        self,
        template: str,
        options: dict[str, Any],
        on_storage: Callable[[Any, str], object],
        on_exporter: Callable[[Any], object],
    ) -> Route:
        """A copy of the extension with one feed. It shows each storage, with its URI, and each exporter."""

        def storage(cls: Any) -> Callable[..., Any]:
            def build(crawler: Crawler, uri: str, **kwargs: Any) -> Any:
                on_storage(built := build_from_crawler(cls, crawler, uri, **kwargs), uri)
                return built

            return build

        def exporter(crawler: Crawler, *args: Any, **kwargs: Any) -> Any:
            on_exporter(
                built := build_from_crawler(self.exporters[options["format"]], crawler, *args, **kwargs)
            )
            return built

        own: Any = copy.copy(self._extension)
        own.feeds, own.slots = {template: options}, []
        own.storages = {
            name: SimpleNamespace(from_crawler=storage(cls)) for name, cls in own.storages.items()
        }
        own.exporters = {options["format"]: SimpleNamespace(from_crawler=exporter)}
        return Route(self._crawler, own, self._storing)

    async def close(self, routes: list[Route]) -> None:
        """Store the last file of each of these. Scrapy logs and counts them, and sends its signals."""
        extension: Any = self._extension
        extension.slots = [slot for route in routes for slot in route.extension.slots]
        await ensure_awaitable(DeferredList(list(self._storing)))
        await ensure_awaitable(extension.close_spider(self._crawler.spider))


class Route:
    """The way into one feed: its filter, item processor, batches, post-processing and exporter."""

    def __init__(self, crawler: Crawler, extension: Any, storing: set[Deferred[Any]]) -> None:
        self._crawler, self.extension, self._storing = crawler, extension, storing
        # Scrapy 2.14 leaves each full batch here, open, until the crawl ends.
        self._full_batches: list[Any] = getattr(extension, "_pending_close_coros", [])

    def open(self) -> None:
        """Works out the first URI, and builds its storage. Nothing is opened before the first item."""
        self.extension.open_spider(self._crawler.spider)

    def send(self, item: Any) -> Awaitable[None] | None:
        """It has been a coroutine only since 2.20."""
        result: Awaitable[None] | None = self.extension.item_scraped(item, self._crawler.spider)
        while self._full_batches:
            self._storing.add(storing := deferred_from_coro(self._full_batches.pop(0)))
            storing.addBoth(lambda _, done: self._storing.remove(done), storing)
        return result
