"""One crawl's run, shared by its pipelines, loaders, exporters and storages."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.utils.asyncio import CallLaterResult, call_later
from scrapy.utils.defer import deferred_from_coro
from twisted.python.failure import Failure

from scrapy_tidy.crawl import setup
from scrapy_tidy.crawl.chain import Chain
from scrapy_tidy.crawl.claims import Claims
from scrapy_tidy.crawl.command import Command, errors_in_one_line
from scrapy_tidy.crawl.compat import check_scrapy, has_dropped_requests, has_engine, has_requests_left
from scrapy_tidy.crawl.ending import CrawlEnding
from scrapy_tidy.crawl.entries import CrawlEntry, Entries, without_request
from scrapy_tidy.crawl.feeds import Feeds
from scrapy_tidy.crawl.health import Health
from scrapy_tidy.crawl.items import adapter_for
from scrapy_tidy.crawl.job import Job
from scrapy_tidy.crawl.stats import publish_counts
from scrapy_tidy.errors import OutputError, SettingsError, TidyError
from scrapy_tidy.fields.records import Record, as_plain
from scrapy_tidy.fields.samples import sample
from scrapy_tidy.fields.settings import options_from_settings
from scrapy_tidy.formats.disk import check_writable
from scrapy_tidy.formats.plain import is_flat
from scrapy_tidy.run.database_rows import identity_settings
from scrapy_tidy.run.entry import DELIVERED, ELSEWHERE, END
from scrapy_tidy.run.folders import run_file
from scrapy_tidy.run.journal import Journal
from scrapy_tidy.run.packing import Packer
from scrapy_tidy.run.run import Run
from scrapy_tidy.run.steps import DEDUPLICATE
from scrapy_tidy.settings.options import Options

logger = logging.getLogger("scrapy_tidy")

_ATTRIBUTE = "_scrapy_tidy_crawl"
_TICK_SECONDS = 0.25


class Crawl:
    """Connects one Scrapy crawl to its `Run`: takes items through the steps, to the journal and feeds."""

    @classmethod
    def of(cls, crawler: Crawler) -> Crawl:
        """Before the crawl starts, a bad setting raises SettingsError. Later, it fails the crawl."""
        crawl: Crawl | None = getattr(crawler, _ATTRIBUTE, None)
        if crawl is None:
            is_under_way = has_engine(crawler) and crawler.engine.spider is not None
            try:
                with errors_in_one_line():
                    crawl = cls(crawler, options_from_settings(crawler.settings), is_under_way)
            except SettingsError as error:
                if not is_under_way:
                    raise
                crawl = cls(crawler, Options(), is_under_way)
                crawl.stop(str(error))
            setattr(crawler, _ATTRIBUTE, crawl)
        return crawl

    def __init__(self, crawler: Crawler, options: Options, is_under_way: bool) -> None:
        name = getattr(crawler.spider or crawler.spidercls, "name", None) or "spider"
        options = replace(options, **setup.paths_for_spider(options, name))
        if options.rejects:
            check_writable(Path(options.rejects))
        self.crawler, self._command = crawler, Command()
        if self._command.is_inspecting:  # `scrapy parse` must not move the baseline
            options = replace(options, changes={})
        self.run = Run(options, name=name, data_folder=setup.data_folder(), adapter_for=adapter_for)
        self.run.step_names.clear()  # each pipeline adds its own
        self.entries, self._ending = Entries(), CrawlEnding(crawler, self.run, self._command)
        self.claims: Claims | None = None
        self._feeds: Feeds | None = None
        self._job: Job | None = None
        self._is_started = self._is_stopping = False
        self._timer: CallLaterResult | None = None
        crawler.signals.connect(self._spider_closed, signals.spider_closed)
        if not is_under_way:
            crawler.signals.connect(self.start, signals.engine_started)

    def add_step(self, step: str) -> None:
        """Each pipeline calls this as it is built. A setting takes effect only through its pipeline."""
        with errors_in_one_line():
            feeds = self._checked_feeds()
            self.run.step_names.append(step)
            if self.run.holds_items and not (
                feeds or self.run.options.changes or self._command.is_inspecting
            ):
                raise setup.nothing_to_shape(self.run)
            if step == DEDUPLICATE:
                self.run.open_store()
                self.claims = (
                    Claims(self.run.history) if self.run.history and not self.run.has_groups else None
                )

    async def start(self) -> None:
        """When the engine starts, before the first request."""
        if self._is_started:
            return
        self._is_started, crawler, run = True, self.crawler, self.run
        self._command.begin()
        try:
            feeds = self._checked_feeds()
            setup.warn_of_idle_settings(run)
            self._chain = chain = Chain(crawler, self.entries, self.claims)
            self.entries.has_other_pipelines = chain.has_others
            self._ending.may_restore = not chain.has_others_after_checks
            self.entries.follow(crawler, self._lose, chain.gather if chain.first_steps else None)
            self._health = Health(crawler, run)  # kept, since Scrapy holds its handlers only weakly
            crawler.signals.connect(self._deliver, signals.item_scraped)
            crawler.signals.connect(self._reject_failed, signals.item_error)
            if self._ending.is_already_over(feeds, self._job):
                self._close("job_finished")
                return
            self._open_journal(feeds)
            if self._job:
                self._job.begin(run.journal)
            if run.journal:
                await feeds.start(run.journal, holds_items=run.holds_items)
            self._ending.has_begun = True
        except (TidyError, OSError) as error:
            self.stop(str(error))

    def apply(self, step: str, item: Any, entry: CrawlEntry) -> None:
        """Take an item through a pipeline's step. If that drops it, it has been counted."""
        if entry.is_new:
            self._chain.take_first_steps(self.run.steps)
            entry.is_new, entry.steps_ahead = False, len(self._chain.first_steps) - 1
            entry.steps_taken = self._chain.first_steps
            if entry.error:
                raise entry.error
        else:
            self.entries.receive(entry, item, step)
            self.run.steps.apply((step,), entry)
            entry.steps_taken += (step,)
        if entry.fate != DELIVERED:
            self.record(entry)

    def record(self, entry: CrawlEntry) -> None:
        """Count an entry whose fate is known, and put it in the journal."""
        run, entry.is_counted = self.run, True
        if run.journal and (entry.origin or entry.fate == DELIVERED):
            entry.note_skipped(run.step_names)
            run.journal.add(entry)
            if run.journal.is_due:
                self._flush()
        elif entry.fate == DELIVERED:
            if self._ending.watches:
                self._ending.observe(entry)
            if entry.claim and self.claims:  # with no output to wait for, it is delivered
                self.claims.commit_soon(entry.claim)
        run.count(entry)
        if self._timer is None and self._is_started:
            self._timer = call_later(_TICK_SECONDS, self._tick)

    def reject(self, item: Any, reason: str) -> None:
        """For an item that an error has stopped. It needn't be readable."""
        entry = self.entries.current()
        entry.is_counted = True
        try:
            item = as_plain(item, adapter_for)
        except Exception:
            logger.debug("Can't open an item for the rejects file", exc_info=True)
        self.run.tally.add_item(self.run.steps.kind_of(entry.adapter).name if entry.origin else "", ELSEWHERE)
        self.run.tally.errors += 1
        self.run.rejects.add(item, reason, entry.page)

    def fail(self, failure: str) -> None:
        """The crawl goes on, and its exit will be non-zero."""
        self._ending.fail(failure)

    def stop(self, failure: str) -> None:
        """End the crawl early, with a non-zero exit."""
        self.fail(failure)
        self._close("tidy_error")

    def pipelines_closed(self) -> None:
        """The last moment at which the scheduler can be asked."""
        if self._job and self._is_started:
            self._job.release_reserve()
            self._job.has_lost_requests |= has_dropped_requests(self.crawler)
            self._ending.has_requests_left = has_requests_left(self.crawler)
        if self._is_started:
            publish_counts(self._ending.stats, self.run.tally)

    def _checked_feeds(self) -> Feeds:
        """Not in __init__: a storage asks for the crawl while Scrapy is still building its feeds."""
        if self._feeds is None:
            check_scrapy(self.crawler)
            jobdir = self.crawler.settings["JOBDIR"]
            try:
                self._job = Job(Path(jobdir), self.run) if jobdir else None
            finally:  # Even if that fails, so that Scrapy doesn't put empty files over the old ones.
                self._feeds = Feeds(self.crawler, self.run, self._job, self._pause_job)
            if not (self._job and self._job.is_finished and self._feeds.would_replace):
                self._feeds.check(self.run.options)
        return self._feeds

    def _open_journal(self, feeds: Feeds) -> None:
        run, job = self.run, self._job
        if feeds or run.options.transform or run.options.changes or (job and self._ending.watches):
            path = job.journal_path if job else run_file(run.data_folder, "journal", run.name, ".sqlite")
            setup.mention_left_journals(run)
            run.journal = Journal(path, Packer(adapter_for, without_request))
            run.journal.forget_revisions()  # makes the file, so that a fault shows now
            run.journal.describe_run(run.name, identity_settings(self.crawler.settings))
            logger.debug("This run's journal is %s", path)

    async def _deliver(self, item: Any) -> None:
        """The item has passed every pipeline."""
        entry = self.entries.current()
        try:
            self.entries.receive(entry, item, END)
            entry.record = _with_lists_for_iterators(entry.record)
            entry.current_item()
            self.record(entry)
        except Exception as error:  # The item's own code ran, or its class has bad metadata.
            self.reject(item, f"not delivered: {error!r}")
            self.fail(f"Can't read an item: {error!r}. It is in the rejects file.")
        else:
            assert self._feeds is not None
            for feed in self._feeds.live:
                await feed.send(entry)

    def _lose(self, entry: CrawlEntry) -> None:
        entry.drop(ELSEWHERE, "")
        self.record(entry)

    def _reject_failed(self, item: Any, failure: Failure) -> None:
        """Scrapy would log the error and lose the item. Our own pipelines have seen to theirs."""
        entry = self.entries.current()
        if entry.item is not None:
            self.reject(
                entry.current_item() if entry.origin else item,
                f"a pipeline failed: {sample(repr(failure.value))}",
            )

    def _tick(self) -> None:
        self._timer = None
        self._flush()
        publish_counts(self._ending.stats, self.run.tally)

    def _flush(self) -> None:
        journal = self.run.journal
        if journal is None or self._feeds is None:
            return
        try:
            journal.flush()
            if (stored := self._feeds.stored_up_to) > journal.removed_up_to and self._ending.may_forget(
                self._job
            ):
                self._ending.forget(stored)
        except OutputError as error:
            if self._job:
                self._pause_job(str(error))
            else:
                self.stop(str(error))

    def _pause_job(self, failure: str = "A feed could not be written, so the job was paused.") -> None:
        """At the first failed write. What is still on its way waits in the journal, for the resumed job."""
        if self._job and self._feeds is not None and not self._is_stopping:
            self._job.release_reserve()
            self._feeds.live = []
            self.stop(failure)

    def _close(self, reason: str) -> None:
        if not self._is_stopping and has_engine(self.crawler):
            self._is_stopping = True
            deferred_from_coro(self.crawler.engine.close_spider_async(reason=reason))

    async def _spider_closed(self, reason: str, error: bool = False) -> None:
        self._is_stopping = True
        if self._timer:
            self._timer.cancel()
        if self.claims:
            await self.claims.drain()
        if self._feeds is None:  # A loader was all that the crawl had of ours, so its feeds are Scrapy's.
            self.run.tally.scraped = self.run.tally.delivered = self._ending.stats.get_value(
                "item_scraped_count", 0
            )
        await self._ending.end(reason, error, self._feeds, self._job)


def _with_lists_for_iterators(record: Record) -> Record:
    """The journal and each feed must all be able to read them."""
    if is_flat(record):
        return record
    lists = {name: list(value) for name, value in record.items() if isinstance(value, Iterator)}
    return record | lists if lists else record
