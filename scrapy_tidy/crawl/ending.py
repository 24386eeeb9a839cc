"""The run's ending, as a crawl goes through it: off the reactor, with its feeds, its job and its verdict."""

import logging
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from scrapy.core.scheduler import Scheduler
from scrapy.crawler import Crawler
from scrapy.utils.misc import load_object

from scrapy_tidy.crawl.command import Command
from scrapy_tidy.crawl.compat import spider_arguments
from scrapy_tidy.crawl.feeds import Feeds
from scrapy_tidy.crawl.job import Job
from scrapy_tidy.crawl.stats import publish_counts
from scrapy_tidy.crawl.waiting import run_in_thread
from scrapy_tidy.errors import OutputError, blaming
from scrapy_tidy.fields.records import as_plain
from scrapy_tidy.formats.files import open_output
from scrapy_tidy.redaction import without_credentials
from scrapy_tidy.report.wording import counted, listed
from scrapy_tidy.run.ending import Delivery, Ending, Outcome
from scrapy_tidy.run.notes import advise_fields
from scrapy_tidy.run.records import reject_waiting
from scrapy_tidy.run.run import Run
from scrapy_tidy.run.transforms import parse_transform, run_transform
lazy from scrapy_tidy.delivery.webhook import Webhook

logger = logging.getLogger("scrapy_tidy")

_INTERRUPTIONS = ("shutdown", "memusage_")
_PAUSES = (*_INTERRUPTIONS, "closespider_", "tidy_error")  # a spider's own reason is one if requests are left


class CrawlEnding(Ending):
    """Ends a crawl: the run's `Ending`, and its feeds, job, transform, webhook and exit code.

    Checks its settings when it is built, before the first request.
    """

    def __init__(self, crawler: Crawler, run: Run, command: Command) -> None:
        super().__init__(run, settings=crawler.settings)
        assert crawler.stats
        self._crawler, self.stats, self._command = crawler, crawler.stats, command
        self.has_begun = self.has_requests_left = False
        self.may_restore = True  # whether a dropped item can be delivered without any other pipeline's say
        self._is_already_over = self._finds_items_unfit = False
        self._reason = ""
        if self.changes:
            self.changes.set_arguments(spider_arguments(crawler))
        if run.options.webhook:
            self._webhook, self.notify = Webhook.parse(run.options.webhook), self._send_webhook
        if run.options.transform:
            with blaming("TIDY_TRANSFORM"):
                self._pipeline = parse_transform(run.options.transform, True, crawler.settings)
            self.transform = self._run_transform

    def is_already_over(self, feeds: Feeds, job: Job | None) -> bool:
        """A finished job knows all its pages and items, so running it again would deliver none of them."""
        self._is_already_over = bool(
            job and job.is_finished and (feeds.would_replace or self.transform or self.changes)
        )
        return self._is_already_over

    def may_forget(self, job: Job | None) -> bool:
        """Whether entries may leave the journal once the feeds have stored them."""
        return not (self.transform or self.changes or (job and self.watches))

    def forget(self, up_to: int) -> None:
        run = self._run
        assert run.journal
        for entry in run.journal.delivered(up_to=up_to) if self.watches or run.history else ():
            if self.watches:
                self.observe(entry)
            if entry.claim:
                run.claims.append(entry.claim)
        run.journal.remove(up_to)

    async def end(self, reason: str, error: bool, feeds: Feeds | None, job: Job | None) -> None:
        self._reason, outcome, is_pause = reason, Outcome([], ["The crawl did not reach its end."], []), False
        try:
            if feeds is not None and not self.has_begun:
                outcome = await self._end_unbegun(feeds, job)
            else:
                is_pause = (
                    bool(job)
                    and reason != "finished"
                    and (self.has_requests_left or reason.startswith(_PAUSES))
                )
                outcome = await self._end_begun(error, is_pause, feeds, job)
        finally:
            self._run.close(keep_journal=True)  # if it is still open, something unforeseen has happened
            self._tell(outcome, is_pause)

    async def _end_unbegun(self, feeds: Feeds, job: Job | None) -> Outcome:
        """The crawl was stopped before its first request. Nothing has been touched."""
        await feeds.store(None, is_good=False, is_pause=False)
        feeds.close(has_succeeded=False, is_over=False)
        self._run.close(keep_journal=job is not None)
        return Outcome([_finished(job)] if job and self._is_already_over else [], self.failures, [])

    async def _end_begun(self, error: bool, is_pause: bool, feeds: Feeds | None, job: Job | None) -> Outcome:
        run = self._run
        snapshot = job.snapshot() if job else b""
        is_idle = bool(job and job.is_finished and not run.tally.delivered and not self.failures)
        self._judge_the_close(error, is_pause, job)
        if self.changes:
            self.changes.gap, self.changes.is_last_to_edit = self._gap(), self.may_restore
        can_read = await run_in_thread(self._prepare, is_pause or is_idle, job)
        delivery = Delivery()
        if feeds:
            is_held = is_pause and run.holds_items
            journal = run.journal if can_read and not is_held else None
            try:
                delivery = await feeds.store(
                    journal, is_good=self.is_good and not (is_pause or is_idle), is_pause=is_pause
                )
            except OutputError as fault:
                delivery = Delivery(failures=[str(fault)])
        if job and is_idle:
            outcome = Outcome([_finished(job)], list(delivery.failures), [])
        elif is_pause:
            outcome = await run_in_thread(
                self.pause, delivery, "The job is paused. Run it again to finish it."
            )
        else:
            delivery = delivery._replace(notes=[*delivery.notes, *self._advice()])
            outcome = await run_in_thread(self.finish, delivery, commits=job is None)
        has_faults = delivery.failures or run.rejects.problem or (feeds and feeds.lack_items)
        is_stored = can_read and not has_faults
        is_over = job is None or await run_in_thread(self._save, job, snapshot, outcome.failures, is_pause)
        self._clean_up(outcome, is_stored, is_pause, is_over, feeds, job)
        return outcome

    def _save(self, job: Job, snapshot: bytes, failures: list[str], is_pause: bool) -> bool:
        """Gives whether the job is finished. Until then it may run again, so it commits nothing."""
        is_finished = not (failures or is_pause)
        try:
            job.save(snapshot, is_finished=is_finished)
        except OutputError as error:
            failures.append(str(error))
            if self._run.journal:
                reject_waiting(self._run, self._run.journal)
            return False
        if is_finished:
            self.commit(failures)
        return is_finished

    def _judge_the_close(self, error: bool, is_pause: bool, job: Job | None) -> None:
        if self._command.is_inspecting:
            return
        if error:
            self.fail(f"The crawl closed with an error ({self._reason}).")
        if not job and self._reason.startswith(_INTERRUPTIONS):
            self.fail(f"The crawl was interrupted ({self._reason}), so items may be missing. Run it again.")
        if job and job.has_lost_requests and not is_pause:
            self.fail(
                f"The job in {job.jobdir} was cut off earlier, and Scrapy lost requests, so pages may be "
                f"missing. What was scraped is kept. For all of it, delete {job.jobdir} and run it again."
            )

    def _gap(self) -> str | None:
        """Why the crawl may have missed records of any site."""
        if self._reason != "finished":
            return f"the crawl stopped early: {self._reason}"
        # Any other scheduler, such as that of scrapy-redis, may share its queue.
        has_own_queue = issubclass(load_object(self._crawler.settings["SCHEDULER"]), Scheduler)
        return None if has_own_queue else "the crawl's scheduler may be shared with other workers"

    def _prepare(self, is_paused: bool, job: Job | None) -> bool:
        """Settle the run, unless it will go on. Gives whether the journal can be read."""
        run = self._run
        try:
            if is_paused and run.journal:
                run.journal.flush()
            elif not is_paused:
                if run.journal is None:
                    run.columns.settle(run.tally)
                self.settle(may_restore=self.may_restore)
                if not self._command.is_inspecting:
                    self.fail_if_empty()
                self._finds_items_unfit = not self.is_good and not run.rejects.problem
        except Exception as error:  # Besides the disk, an item's own code may be the cause.
            if not isinstance(error, OutputError):
                logger.exception("Can't settle the items")
            self.fail(str(error) if isinstance(error, OutputError) else f"Can't settle the items: {error!r}.")
            if run.journal and not job:  # a job's state has room for them
                reject_waiting(run, run.journal)
            return False
        return True

    def _advice(self) -> list[str]:
        """The feeds are right by now, but other pipelines, and listeners, have had the first readings."""
        run = self._run
        if not run.revised or run.tally.has_contradictions:
            return []
        finding = (
            f"Later values changed how {counted(run.revised, 'item')} should be read. "
            "Any pipeline of yours got the first reading."
        )
        return [" ".join(filter(None, [finding, advise_fields(run)]))]

    def _clean_up(
        self,
        outcome: Outcome,
        is_stored: bool,
        is_pause: bool,
        is_over: bool,
        feeds: Feeds | None,
        job: Job | None,
    ) -> None:
        run, failures = self._run, outcome.failures
        has_succeeded = not (failures or is_pause)
        is_needed = bool(failures and run.tally.delivered) and (not is_stored or self.transform is not None)
        can_go_on = job is not None and not (is_over or job.has_lost_requests)
        if job and can_go_on and failures and (is_needed or is_pause):
            failures.append(f"The job's items are kept in {job.jobdir}. Mend the cause, and run it again.")
        elif is_needed and run.journal:
            failures.append(run.journal.advice)
        if job and can_go_on and not is_pause and self._finds_items_unfit:
            failures.append(
                "The job has no request left, so running it again gives the same items. "
                f"To fetch its pages anew, delete {job.jobdir} and run it again."
            )
        run.close(keep_journal=is_needed or not is_over)
        if feeds and (kept := feeds.close(has_succeeded=has_succeeded, is_over=is_over)):
            outcome.summary.append(f"An earlier run's rows are kept in {listed(kept)} until a run succeeds.")

    def _tell(self, outcome: Outcome, is_pause: bool) -> None:
        log = logging.LoggerAdapter(logger, {"spider": self._crawler.spider})
        if outcome.summary:
            log.info("%s", "\n".join(outcome.summary))
        for failure in outcome.failures:
            log.error("%s", failure)
        publish_counts(self.stats, self._run.tally)
        for verdict, count in self.changes.totals().items() if self.changes else ():
            self.stats.set_value(f"tidy/changes/{verdict}", count)
        self.stats.set_value("tidy/success", not (outcome.failures or is_pause))
        self.stats.set_value("tidy/failures", outcome.failures)
        # A pause at a limit is what was asked for.
        has_failed = bool(outcome.failures) or (is_pause and self._reason.startswith(_INTERRUPTIONS))
        if has_failed:
            self.stats.set_value("finish_reason_error", True)
        self._command.end(has_failed=has_failed)

    def _run_transform(self) -> list[str]:
        run = self._run
        assert run.journal
        with TemporaryDirectory(prefix="scrapy-tidy-") as folder:
            path = Path(folder, "items.jsonl")
            with open_output(path) as writer:
                for entry in run.journal.delivered():
                    writer.write(as_plain(entry.record, run.adapter_for))
            written = run_transform(self._pipeline, path, self._crawler.settings)
        for target, rows in written:
            logger.info("TIDY_TRANSFORM wrote %s rows to %s", f"{rows:,}", without_credentials(target))
        return [target for target, _ in written]

    def _send_webhook(self, payload: Mapping[str, Any]) -> None:
        self._webhook.send({"version": 1, "spider": self._run.name, "reason": self._reason, **payload})


def _finished(job: Job) -> str:
    finished = f"The job in {job.jobdir} is finished, and its outputs are left as they are."
    return f"{finished} To crawl again, use a new JOBDIR."
