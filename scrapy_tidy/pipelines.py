"""The item pipelines. Any subset works, from ITEM_PIPELINES alone. None changes the spider's own object."""

from typing import Any, ClassVar, Self

from scrapy.crawler import Crawler
from scrapy.exceptions import DropItem

from scrapy_tidy.crawl.compat import after_pipeline, has_engine
from scrapy_tidy.crawl.crawl import Crawl
from scrapy_tidy.crawl.entries import CrawlEntry
from scrapy_tidy.errors import TidyError
from scrapy_tidy.run import steps
from scrapy_tidy.run.entry import DELIVERED, INVALID
from scrapy_tidy.run.run import apply_verdict


class InvalidItem(DropItem):
    """The item broke a rule. It is in the rejects file."""


class DuplicateItem(DropItem):
    """The item repeats an earlier one. Unless it is identical, it is in the rejects file."""


class _Pipeline:
    step: ClassVar[str]  # one of the run's steps, or one stage

    def __init__(self, crawl: Crawl) -> None:
        self._crawl = crawl
        crawl.add_step(self.step)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(Crawl.of(crawler))

    def open_spider(self) -> None:
        pass

    def close_spider(self) -> None:
        self._crawl.pipelines_closed()

    def process_item(self, item: Any) -> Any:
        """Returns the item, never an awaitable, whatever the settings."""
        crawl = self._crawl
        entry = crawl.entries.current()
        if entry.steps_ahead:
            entry.steps_ahead -= 1
            return item
        try:
            self._apply(item, entry)
            if entry.fate == DELIVERED:
                return crawl.entries.hand_on(entry)
        except TidyError as error:  # such as bad metadata in an item's class, which can't be known sooner
            crawl.stop(str(error))
            crawl.reject(item, f"not cleaned: {error}")
            raise InvalidItem(str(error)) from None
        except Exception as error:
            crawl.reject(item, f"not cleaned: {error!r}")
            crawl.fail("A pipeline of scrapy-tidy failed on some items. They are in the rejects file.")
            raise
        raise _drop(entry)

    def _apply(self, item: Any, entry: CrawlEntry) -> None:
        self._crawl.apply(self.step, item, entry)


def _drop(entry: CrawlEntry) -> DropItem:
    if entry.fate == INVALID:
        return InvalidItem(entry.reason.removeprefix("invalid: "), log_level="DEBUG")
    return DuplicateItem(entry.reason, log_level="DEBUG")


class NormalizePipeline(_Pipeline):
    """Runs the stages of TIDY_STAGES."""

    step = steps.NORMALIZE


class ValidationPipeline(_Pipeline):
    """Drops or flags the items that break a rule or TIDY_SCHEMA."""

    step = steps.VALIDATE


class DedupPipeline(_Pipeline):
    """Drops the items whose key has been seen. With TIDY_DEDUP_KEEP, the feeds get the best of each key."""

    step = steps.DEDUPLICATE

    def open_spider(self) -> None:
        """Ask a store without blocking, right after this pipeline, unless a subclass needs its answer."""
        crawl, is_plain = self._crawl, type(self).process_item is DedupPipeline.process_item
        if crawl.claims and is_plain and has_engine(crawl.crawler):
            crawl.claims.are_awaited = after_pipeline(crawl.crawler, self, self._ask_store)

    def _apply(self, item: Any, entry: CrawlEntry) -> None:
        super()._apply(item, entry)
        if entry.claim and self._crawl.claims and not self._crawl.claims.are_awaited:
            self._obey(entry, self._crawl.claims.verdicts_now([entry.claim]))

    async def _ask_store(self, item: Any) -> Any:
        entry, claims = self._crawl.entries.current(), self._crawl.claims
        if entry.claim and claims:
            self._obey(entry, await claims.verdict(entry.claim))
        if entry.fate != DELIVERED:
            raise _drop(entry)
        return item

    def _obey(self, entry: CrawlEntry, verdict: str) -> None:
        apply_verdict(entry, verdict)
        if entry.fate != DELIVERED:
            self._crawl.record(entry)


class SortPipeline(_Pipeline):
    """Holds items back from the feeds until the crawl ends, and writes them in the order of TIDY_SORT."""

    step = steps.SORT


class EnrichPipeline(_Pipeline):
    """Adds the fields of TIDY_ENRICH."""

    step = steps.ENRICH


# The pipeline of each of the run's steps, in their usual order.
PIPELINES = [cls for step in steps.STEPS for cls in _Pipeline.__subclasses__() if cls.step == step]


# Each of the rest runs one stage, whatever TIDY_STAGES says.


class EncodingPipeline(_Pipeline):
    step = "encoding"


class EntitiesPipeline(_Pipeline):
    step = "entities"


class UnicodePipeline(_Pipeline):
    step = "unicode"


class WhitespacePipeline(_Pipeline):
    step = "whitespace"


class EmptyPipeline(_Pipeline):
    step = "empty"


class UrlPipeline(_Pipeline):
    step = "url"


class CoercePipeline(_Pipeline):
    step = "coerce"


class PricePipeline(_Pipeline):
    step = "price"


class DatePipeline(_Pipeline):
    step = "date"


class PhonePipeline(_Pipeline):
    step = "phone"


class NoisePipeline(_Pipeline):
    step = "noise"


class CasePipeline(_Pipeline):
    step = "case"
