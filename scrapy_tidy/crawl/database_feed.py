"""An entry of FEEDS that is a database. It is written in a thread, a batch at a time."""

import logging
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from time import monotonic
from typing import Any

from scrapy.crawler import Crawler
from scrapy.extensions.feedexport import ItemFilter
from scrapy.utils.defer import deferred_from_coro
from scrapy.utils.misc import load_object

from scrapy_tidy.crawl.compat import fill_uri
from scrapy_tidy.crawl.feed_kinds import FeedKind
from scrapy_tidy.crawl.outputs import cause_of
from scrapy_tidy.crawl.progress import target_of
from scrapy_tidy.crawl.waiting import run_in_thread, sleep
from scrapy_tidy.errors import SettingsError, TidyError
from scrapy_tidy.redaction import without_credentials
from scrapy_tidy.run.database_output import Batch, DatabaseOutput
from scrapy_tidy.run.database_rows import Choose
from scrapy_tidy.run.entry import Entry
from scrapy_tidy.run.journal import Journal
from scrapy_tidy.run.local_files import OVERWRITE
from scrapy_tidy.run.run import Run

logger = logging.getLogger(__name__)

_BATCH_SECONDS = 1
_POLL_SECONDS = 0.02


class DatabaseFeed:
    """A feed that writes to a database. Upserts are sent during the crawl, and corrected at its end.

    A replacement waits for the end.
    It has the interface of `Feed`. `job_folder` is where a job keeps which rows it has sent.
    """

    stored_up_to = 0  # The end of the run may need any entry again.
    unmended_up_to = 0  # It can take any row back.

    def __init__(
        self,
        crawler: Crawler,
        run: Run,
        template: str,
        options: dict[str, Any],
        job_folder: Path | None,
        on_failure: Callable[[], None],
    ) -> None:
        self._crawler, self._run, self._template, self._options = crawler, run, template, options
        self._job_folder, self._on_failure = job_folder, on_failure
        self._processor = options.get("item_processor") and load_object(options["item_processor"])
        self.name = without_credentials(template)
        self.replaces = FeedKind.mode_of(options, None) == OVERWRITE
        self._needs_good_run = self.replaces or run.options.upserts_wait
        self.is_live = self.is_withheld = False
        self.stored_names: list[str] = []
        self.notes: list[str] = []
        self._output: DatabaseOutput | None = None
        self._batch = Batch()
        self._entry_count = 0  # that it was sent live
        self._is_writing = self._is_ending = False
        self._error: Exception | None = None

    def connect(self) -> None:
        """Before the first request. Raises a TidyError for a wrong address, password or privilege."""
        uri, folder = self._uri(), self._job_folder
        self._output = DatabaseOutput(
            uri,
            self._run,
            replace=self.replaces,
            default_table=self._run.name,
            fields=self._options["fields"],
            chooser=self._chooser,
            sent_path=folder / f"{target_of(uri)}.sent" if folder and not self.replaces else None,
        )
        self.name = self._output.name
        self._output.connect()

    async def start(self, journal: Journal, *, holds_items: bool) -> None:
        self.is_live = not (holds_items or self._needs_good_run)

    async def send(self, entry: Entry) -> None:
        """It waits while one batch is being written and the next is full, and so slows the crawl."""
        if self._error:  # The entry waits in the journal.
            return
        assert self._output
        try:
            for row in self._output.maker.rows(entry):
                self._batch.add(row)
        except Exception as error:  # From an item filter or an item processor.
            self._fail(error)
        self._entry_count += 1
        if not self._is_writing:
            self._is_writing = True
            deferred_from_coro(self._write_batches())
        while self._batch.is_full and not self._error:
            await sleep(_POLL_SECONDS)

    async def finish(self, journal: Journal, *, is_good: bool, is_pause: bool) -> None:
        """After `drain`."""
        if self._needs_good_run and not is_good:
            self.is_withheld = journal.count_delivered() > 0
        elif not is_pause:
            try:
                await run_in_thread(self._complete, journal)
            except Exception as error:
                self._fail(error)
            self._count()

    async def drain(self) -> None:
        """Write the rows that it has been sent."""
        self._is_ending = True
        while self._is_writing:
            await sleep(_POLL_SECONDS)

    def problems(self) -> Iterator[str]:
        if self._error:
            yield f"The feed {self.name} was not stored in full: {cause_of(self._error)}"

    def close(self, *, has_succeeded: bool, is_over: bool) -> list[str]:
        if self._output:
            self._output.close()
        for path in self._job_folder.glob("*.sent") if self._job_folder and is_over else ():
            path.unlink()
        return []

    async def _write_batches(self) -> None:
        assert self._output
        try:
            while self._batch.rows and not self._error:
                due = monotonic() + _BATCH_SECONDS
                while not (self._batch.is_full or self._is_ending) and monotonic() < due:
                    await sleep(_POLL_SECONDS)
                batch, self._batch = self._batch, Batch()
                await run_in_thread(self._output.write_early, batch.rows)
        except Exception as error:
            self._fail(error)
        finally:
            self._is_writing = False

    def _complete(self, journal: Journal) -> None:
        output, count = self._output, journal.count_delivered()
        assert output
        if self._error:  # The server may be back. If it is not, this says so at once.
            output.connect()
        is_behind = self._error or self._entry_count != count or journal.count_changed()
        # A record that a dedup store held back may share the identity of one that was sent.
        if is_behind or output.maker.has_shared_identities or (count and self._run.history):
            output.catch_up(journal)
        self._error = None
        if output.row_count or self._options["store_empty"]:
            output.finish(journal)
            self.stored_names.append(self.name)
        self.notes = output.notes()

    def _count(self) -> None:
        """In the stats and the log, as Scrapy does for its feeds."""
        stats = self._crawler.stats
        assert stats
        assert self._output
        if self._error:
            stats.inc_value("feedexport/failed_count/DatabaseStorage")
        elif self.stored_names:
            stats.inc_value("feedexport/success_count/DatabaseStorage")
            logger.info("Stored database feed (%d items) in: %s", self._output.row_count, self.name)

    def _fail(self, error: Exception) -> None:
        self._error = error
        if not isinstance(error, TidyError):
            logger.error("Can't pass an item to the feed %s", self.name, exc_info=error)
        elif not self._is_ending:
            logger.error("%s The items wait in the journal, for another try at the end.", error)
        self._on_failure()

    def _chooser(self) -> Choose:
        return partial(self._choose, load_object(self._options.get("item_filter", ItemFilter))(self._options))

    def _choose(self, item_filter: ItemFilter, entry: Entry) -> list[Entry]:
        if not item_filter.accepts(entry.item):
            return []
        if not self._processor:
            return [entry]
        adapter_for = self._run.adapter_for
        return [Entry(item, entry.page, adapter_for(type(item))) for item in self._processor(entry.item)]

    def _uri(self) -> str:
        """With the placeholders that Scrapy documents filled in."""
        spider, now = self._crawler.spider, datetime.now(UTC)
        values = {name: getattr(spider, name) for name in dir(spider)}
        time = now.isoformat(timespec="seconds").replace(":", "-")
        values |= {"time": time, "batch_time": time, "batch_id": 1}
        if function := self._options["uri_params"]:
            values = load_object(function)(values, spider) or values
        try:
            return fill_uri(self._template, values)
        except KeyError as error:
            raise SettingsError(f"Feed {self.name}: the spider has no attribute {error}.") from None
