"""A crawl's feeds, whatever their exporters and storages."""

import logging
import re
from collections.abc import Callable

from scrapy.crawler import Crawler
from scrapy.extensions.feedexport import FeedExporter
from scrapy.utils.misc import load_object

from scrapy_tidy.crawl.compat import ScrapyFeeds
from scrapy_tidy.crawl.database_feed import DatabaseFeed
from scrapy_tidy.crawl.feed import Feed
from scrapy_tidy.crawl.feed_checks import check_feeds, check_not_disabled
from scrapy_tidy.crawl.job import Job
from scrapy_tidy.crawl.progress import Progress
from scrapy_tidy.delivery.destinations import is_database
from scrapy_tidy.formats.disk import has_content
from scrapy_tidy.redaction import without_credentials
from scrapy_tidy.run.ending import Delivery
from scrapy_tidy.run.journal import Journal
from scrapy_tidy.run.local_files import APPEND
from scrapy_tidy.run.own_files import check_own_files
from scrapy_tidy.run.run import Run
from scrapy_tidy.settings.options import Options

_URI = re.compile(r"\b[a-z][a-z\d+.-]{0,30}://\S+", re.IGNORECASE)


class Feeds:
    """All the feeds of a crawl. It disconnects Scrapy's feed extension, and sends the items itself."""

    def __init__(self, crawler: Crawler, run: Run, job: Job | None, on_failure: Callable[[], None]) -> None:
        self._crawler, self._job, self._on_failure = crawler, job, on_failure
        extension = crawler.get_extension(FeedExporter)
        self._scrapy_feeds = ScrapyFeeds(crawler, extension) if extension else None
        self._files: list[Feed] = []
        self._databases: list[DatabaseFeed] = []
        self.live: list[Feed | DatabaseFeed] = []  # those that get each item at once
        options = self._scrapy_feeds.options if self._scrapy_feeds else {}
        # Scrapy knows no more of these, so it can't log their passwords or keep them in a JOBDIR.
        for template in [each for each in options if _is_our_database(crawler, each)]:
            folder = job.journal_path.parent if job else None
            self._databases.append(
                DatabaseFeed(crawler, run, template, options.pop(template), folder, on_failure)
            )
        hide_credentials_in_log()

    @property
    def _feeds(self) -> list[Feed | DatabaseFeed]:
        """Databases come last: one that makes an item wait must not change the order of a file's rows."""
        return [*self._files, *self._databases]

    def __bool__(self) -> bool:
        return self._scrapy_feeds is not None

    @property
    def stored_up_to(self) -> int:
        return min((feed.stored_up_to for feed in self._feeds), default=0)

    @property
    def would_replace(self) -> bool:
        """Whether a feed would take the place of something that exists."""
        return any(feed.replaces for feed in self._databases) or any(
            feed.kind.replaces_remote
            or (
                feed.output.path
                and has_content(feed.output.path)
                and not (feed.kind.mode == APPEND and feed.kind.grows)
            )
            for feed in self._new_feeds()
            if feed.output
        )

    def check(self, options: Options) -> None:
        """Raise SettingsError for a feed that would be ignored, fail, or spoil a file. Touches nothing."""
        if self._scrapy_feeds is None:
            check_not_disabled(self._crawler)
            return
        feeds = self._new_feeds()
        paths = [str(feed.output.path) for feed in feeds if feed.output and feed.output.path]
        check_own_files(options, paths, "a feed")
        check_feeds(feeds, self._scrapy_feeds.exporters, self._crawler.settings["FEED_TEMPDIR"])

    async def start(self, journal: Journal, *, holds_items: bool) -> None:
        """Not sooner than the engine: until then a spider may set the attributes that a URI names."""
        self._files = self._new_feeds()
        for database in self._databases:
            database.connect()
        for file in self._files:
            file.take_file()
        for feed in self._feeds:
            await feed.start(journal, holds_items=holds_items)
        self.live = [feed for feed in self._feeds if feed.is_live]

    async def store(self, journal: Journal | None, *, is_good: bool, is_pause: bool) -> Delivery:
        """Write and store the feeds. With no `journal`, only those that are live, as they are."""
        routes = []
        try:
            for file in self._files:
                if journal and (route := await file.finish(journal, is_good=is_good, is_pause=is_pause)):
                    routes.append(route)
                elif not journal:
                    file.abandon()
        finally:
            if self._scrapy_feeds:
                await self._scrapy_feeds.close(routes)
        if journal:
            journal.unmended_up_to = min((feed.unmended_up_to for feed in self._feeds), default=0)
        for file in self._files if is_good else ():
            file.note_stale_batches()
        for database in self._databases:
            await database.drain()
            if journal:
                await database.finish(journal, is_good=is_good, is_pause=is_pause)
        notes = list(dict.fromkeys(note for feed in self._feeds for note in feed.notes))
        notes += [
            f"{feed.name} is left as it was." for feed in self._feeds if feed.is_withheld and not is_pause
        ]
        failures = [problem for feed in self._feeds for problem in feed.problems()]
        return Delivery(
            [name for feed in self._feeds for name in feed.stored_names],
            failures,
            notes,
            only_adds=bool(journal and self._feeds)
            and not failures
            and all(file.kind.only_adds for file in self._files)
            and not any(database.replaces or database.is_withheld for database in self._databases),
        )

    @property
    def lack_items(self) -> bool:
        """Whether a feed was kept from replacing an earlier run's, with no other place for its rows."""
        return any(feed.is_withheld for feed in self._feeds)

    def close(self, *, has_succeeded: bool, is_over: bool) -> list[str]:
        """Gives the files in which an earlier run's rows are kept."""
        return [
            name for feed in self._feeds for name in feed.close(has_succeeded=has_succeeded, is_over=is_over)
        ]

    def _new_feeds(self) -> list[Feed]:
        scrapy_feeds, job = self._scrapy_feeds, self._job
        if scrapy_feeds is None:
            return []
        feeds = []
        for template in scrapy_feeds.options:
            progress = job.progress_of(template, self._crawler.spider) if job else Progress()
            feed = Feed(
                scrapy_feeds, template, progress, job.save_progress if job else lambda: None, self._on_failure
            )
            if job and feed.output and job.adopt(progress, feed.output):
                scrapy_feeds.options[template]["mode"] = APPEND
                feed = Feed(scrapy_feeds, template, progress, job.save_progress, self._on_failure)
            feeds.append(feed)
        return feeds


def _is_our_database(crawler: Crawler, uri: str) -> bool:
    """Not if the project has a storage of its own for the scheme."""
    if not is_database(uri):
        return False
    storage = crawler.settings.getwithbase("FEED_STORAGES")[uri.partition(":")[0].lower()]
    return hasattr(load_object(storage), "tidy_database")


def hide_credentials_in_log() -> None:
    """Scrapy logs each feed's whole URI, and FEED_URI among the settings."""
    for module in (FeedExporter.__module__, Crawler.__module__):
        logging.getLogger(module).addFilter(_hide_credentials)


def _hide_credentials(record: logging.LogRecord) -> bool:
    message = record.getMessage()
    if (hidden := _URI.sub(lambda uri: without_credentials(uri[0]), message)) != message:
        record.msg, record.args = hidden, ()
    return True
