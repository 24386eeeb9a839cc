"""One entry of FEEDS: when it gets its items, and whether it may replace what an earlier run delivered."""

import logging
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from scrapy.utils.misc import load_object

from scrapy_tidy.crawl.compat import Route, ScrapyFeeds, fill_uri
from scrapy_tidy.crawl.feed_kinds import FeedKind
from scrapy_tidy.crawl.outputs import Output, cause_of
from scrapy_tidy.crawl.progress import Progress
from scrapy_tidy.crawl.waiting import sleep
from scrapy_tidy.errors import SettingsError
from scrapy_tidy.redaction import without_credentials
from scrapy_tidy.report.wording import counted
from scrapy_tidy.run.entry import Entry
from scrapy_tidy.run.journal import Journal
from scrapy_tidy.run.local_files import APPEND, LocalFile, failed_run_path
from scrapy_tidy.run.locks import WriterLock

logger = logging.getLogger(__name__)

_MAX_OPEN_BATCHES = 8
_STREAM_MEMORY = 100_000  # the journal keeps this many of a stream's rows, to count those that it got wrong


class Feed:
    """One file or stream of FEEDS. It gets its items during the crawl, or from the journal at the end.

    A file can be written again from there.
    """

    kind: FeedKind  # only if it has an output

    def __init__(
        self,
        scrapy_feeds: ScrapyFeeds,
        template: str,
        progress: Progress,
        on_progress: Callable[[], None],
        on_failure: Callable[[], None],
    ) -> None:
        self._scrapy_feeds, self.template, self.name = scrapy_feeds, template, without_credentials(template)
        self.options, self.progress = scrapy_feeds.options[template], progress
        self._on_progress, self.on_failure = on_progress, on_failure
        self.output: Output | None = None  # the file that the next item goes to
        self.is_live = False
        self.stored_names: list[str] = []
        self.notes: list[str] = []
        self.is_withheld = False  # it was not written, so that an earlier run's rows stay
        self.unmended_up_to = 0  # the last entry whose row it could not take back
        self._unstored: dict[Output, None] = {}
        self._files: list[LocalFile] = []  # that have something beside them to clean up
        self._lock: WriterLock | None = None
        self._uri_values: dict[str, Any] | None = None
        self._is_rewrite = self._is_shared = self._goes_on = False
        self._may_replace = True
        self._unrouted, self._routing_error = 0, ""
        self._last_id = progress.sent  # of the entries that it has been sent
        self._batch = progress.batch
        self._route = self._new_route()
        if self.output:
            self.kind = FeedKind(
                template, self.options, scrapy_feeds.exporters[self.options["format"]], self.output
            )

    @property
    def stored_up_to(self) -> int:
        """The journal needn't keep the entries up to this one for this feed."""
        if self.output is None or not (self.kind.is_batched or self.kind.is_stream) or not self.is_live:
            return 0
        if not self.kind.is_batched:
            return self._last_id - _STREAM_MEMORY
        return min((output.first_id - 1 for output in self._unstored), default=self._last_id)

    def take_file(self) -> None:
        """Before the first item. Raises SettingsError if another process is writing the file."""
        output = self.output
        if not (output and output.local):
            return
        if not self.kind.is_batched:
            self._lock = WriterLock(output.local.path)
            self._is_shared = not self._lock.is_alone()
        if self._is_shared and not self.kind.can_be_shared:
            raise SettingsError(f"Another crawl is writing {output.name}. Give each a file of its own.")

    async def start(self, journal: Journal, *, holds_items: bool) -> None:
        """A resumed job's feed is first sent the earlier items that it lacks."""
        if self.output is None:
            return
        self.is_live = not (holds_items or self.kind.is_written_at_end)
        self._last_id, self._goes_on = self.progress.resume(self.output, self.kind.mode, self.is_live)
        if self.is_live:
            await self._send_all(journal.delivered(self._last_id))

    async def send(self, entry: Entry) -> None:
        try:
            if sending := self._route.send(entry.item):
                await sending
        except Exception as error:  # From an item filter, an item processor or a batch's URI.
            if not self._unrouted:
                logger.exception("Can't pass an item to the feed %s", self.name)
            self._unrouted += 1
            self._routing_error = self._routing_error or cause_of(error)
        self._last_id = max(self._last_id, entry.id)

    async def finish(self, journal: Journal, *, is_good: bool, is_pause: bool) -> Route | None:
        """Send what the feed still lacks. Gives its route, unless the feed is to be left as it was."""
        output = self.output
        if output is None:
            return None
        self._may_replace = is_good
        is_empty = output.file is None and next(journal.delivered(self._last_id), None) is None
        would_cost = self.kind.replaces_remote or (
            is_pause and bool(output.local and output.local.holds_earlier_rows)
        )
        if not is_good and (is_empty or would_cost):
            self.is_withheld = not is_empty
            self.abandon()
            return None
        if self.is_live and not is_pause:
            self._take_back(journal, output)
        if not (is_pause and self.is_live):
            await self._send_all(journal.delivered(self._last_id))
        return self._route

    def abandon(self) -> None:
        if self.output and self.output in self._unstored and self.output.is_whole:
            del self._unstored[self.output]
            self.output.abandon()

    def note_stale_batches(self) -> None:
        """Once the feed is closed. As in Scrapy, they stay: no run deletes a file that it didn't write."""
        output, values = self.output, self._uri_values
        if output and output.local and values and self.kind.is_batched and not self.kind.only_adds:
            following = fill_uri(self.template, values | {"batch_id": self._batch + bool(output.file)})
            if Path(following).exists():
                self.notes.append(f"{following} and any later batches are an earlier run's. Delete them.")

    def problems(self) -> Iterator[str]:
        """One for each file that is not proved stored in full. Ask once the feeds are closed."""
        if self.output is None:
            yield f"The feed {self.name} was never opened: check the placeholders in its URI."
        yield from (output.problem() for output in self._unstored)
        if self._unrouted:
            yield f"{counted(self._unrouted, 'item')} may be missing from {self.name}: {self._routing_error}"

    def close(self, *, has_succeeded: bool, is_over: bool) -> list[str]:
        """Clear away what was kept beside the files. Gives the names of earlier files that stay."""
        if has_succeeded and self.output and self.output.local:
            self._files.append(self.output.local)  # a failed run may have left something
        for local in self._files:
            local.clean_up(has_succeeded=has_succeeded, is_over=is_over and not self._is_shared)
        if self._lock:
            self._lock.release()
        return list({str(local.last_good): None for local in self._files if local.last_good.exists()})

    # What an Output asks of its feed.

    def open_file(self, output: Output, local: LocalFile) -> IO[bytes]:
        self._files.append(local)
        if self._is_shared:
            return local.share()
        if local.mode == APPEND and local.base_size is None:
            self.kind.cut_torn_row(local.path)
        if self._is_rewrite or not self.kind.grows or (self.kind.is_ours and not self.is_live):
            return local.open_draft()
        file = local.open_in_place(go_on=self._goes_on)
        if local.last_good.exists() and not self.kind.is_batched:
            logger.info(
                "Until this run succeeds, the last good %s is kept as %s", output.name, local.last_good
            )
        return file

    def place_file(self, local: LocalFile) -> None:
        is_whole = all(output.is_whole for output in self._unstored if output.local is local)
        if self._is_rewrite and not local.can_start_over:
            self.notes.append(
                f"{local.name} was not written again, because another crawl has begun to add to it."
            )
            return
        if local.holds_earlier_rows and self.kind.is_batched:
            local.set_aside()
        elif local.holds_earlier_rows and not (self._may_replace and is_whole and not self._unrouted):
            local.put_in_place(failed_run_path(local.path))
            self.notes.append(
                f"{local.name} is left as it was. This run's rows are in {failed_run_path(local.name)}"
            )
            return
        local.put_in_place()

    def opened(self, output: Output) -> None:
        output.first_id = self._next_first_id
        self._unstored[output] = None
        if not self._goes_on:
            self.progress.rows = 0
        self._goes_on = False
        if len(self._unstored) == 1:
            self.progress.begin(output, self.kind.mode)
            self._on_progress()

    def stored(self, output: Output) -> None:
        del self._unstored[output]
        self.stored_names.append(output.name)
        if not self.kind.is_batched:
            self.progress.finish(output, self._last_id)
        else:
            if output.local:
                output.local.clean_up(has_succeeded=False)
                if not output.local.last_good.exists():
                    self._files.remove(output.local)
            if self.is_live:  # Held items are all written again if the job's ending fails.
                self._note_stored_batch(output)
        self._on_progress()

    def _note_stored_batch(self, output: Output) -> None:
        if oldest := next(iter(self._unstored), None):
            self.progress.finish_batch(self.stored_up_to, oldest.batch)
            self.progress.begin(oldest, self.kind.mode)
        else:
            is_last = output is self.output and not self.kind.goes_on
            self.progress.finish_batch(self.stored_up_to, self._batch + is_last)

    @property
    def _next_first_id(self) -> int:
        """Of the first entry in the next file to be opened."""
        return self.progress.first_id if self._goes_on else self._last_id + 1

    def _take_back(self, journal: Journal, output: Output) -> None:
        """If the end of the run has changed rows that the open file holds, start it over."""
        first_id = output.first_id if output.file else self._next_first_id
        kept = journal.count_changed(self.progress.began_after, first_id - 1)
        self.unmended_up_to = first_id - 1
        if changed := journal.count_changed(first_id - 1, self._last_id):
            if self._can_rewrite(output):
                self.abandon()
                self._is_rewrite, self._goes_on, self._last_id = True, False, first_id - 1
                self._route = self._new_route(output.local)
            else:
                kept, self.unmended_up_to = kept + changed, self._last_id
        if kept:
            rows = f"{'at least ' if journal.removed_up_to else ''}{counted(kept, 'row')}"
            self.notes.append(
                f"{self.name} has {rows} that the end of the run read otherwise, too late to take back."
            )

    def _can_rewrite(self, output: Output) -> bool:
        if not (self.kind.can_be_rewritten and output.is_whole) or self._is_shared:
            return False
        if output.local and output.local.mode == APPEND and self.kind.can_be_shared:
            output.flush()
            own_rows = self.progress.rows + output.item_count
            return output.local.can_start_over and output.local.count_own_lines() <= own_rows
        return output.local is None or output.local.can_start_over

    async def _send_all(self, entries: Iterator[Entry]) -> None:
        for count, entry in enumerate(entries, 1):
            await self.send(entry)
            if len(self._unstored) > _MAX_OPEN_BATCHES or not count % 500:
                await sleep(0)
                while len(self._unstored) > _MAX_OPEN_BATCHES and any(o.is_storing for o in self._unstored):
                    await sleep(0.005)  # each has a file open

    def _new_route(self, local: LocalFile | None = None) -> Route:
        """With `local`, or for a rewrite, it begins with the URI that the last route had come to."""
        first_batch, again = self._batch, self._uri_values if self._is_rewrite else None
        own_function = self.options.get("uri_params")

        def uri_values(values: dict[str, Any], spider: Any) -> dict[str, Any]:
            if again and values["batch_id"] == 1:
                return again
            self._batch = values["batch_id"] = values["batch_id"] + first_batch - 1
            self._uri_values = (own_function and load_object(own_function)(values, spider)) or values
            return self._uri_values

        def on_storage(storage: Any, uri: str) -> None:
            self.output = Output(self, storage, uri, FeedKind.mode_of(self.options, storage))
            self.output.batch = self._batch
            if local and self.output.path == local.name:
                self.output.local = local

        def on_exporter(exporter: Any) -> None:
            assert self.output
            self.output.guard(exporter)

        stores_empty = self._is_rewrite or (self.options["store_empty"] and first_batch == 1)
        options = {**self.options, "uri_params": uri_values, "store_empty": stores_empty}
        route = self._scrapy_feeds.route(self.template, options, on_storage, on_exporter)
        with suppress(KeyError):  # A placeholder names an attribute that the spider lacks.
            route.open()
        return route
