"""The end of a run, for the crawl, the commands and `Tidy.run` alike.

First `settle`: the columns, the journal, and the gates. Then the caller writes its outputs, and asks
`is_good` whether they may replace earlier ones. Then `finish`: the changes, the report, the transform, the
webhook, and last the baseline and the dedup keys, so that running a failed command again never finds its
rows already known.
"""

import logging
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from scrapy_tidy.errors import OutputError, TidyError
from scrapy_tidy.fields.records import as_plain
from scrapy_tidy.redaction import without_credentials
from scrapy_tidy.report.gates import Gatekeeper, GateResult
from scrapy_tidy.report.summary import summarize
from scrapy_tidy.report.wording import counted, printable
from scrapy_tidy.run.entry import Entry
from scrapy_tidy.run.notes import run_notes
from scrapy_tidy.run.run import UNNAMED, Run
from scrapy_tidy.run.settling import settle_journal
from scrapy_tidy.settings.options import Gates
lazy from scrapy_tidy.report.report import Report
lazy from scrapy_tidy.run.changes import Changes, track_changes

logger = logging.getLogger(__name__)


class Delivery(NamedTuple):
    """How the writing of a run's outputs went."""

    stored: Sequence[str] = ()  # the outputs that are stored in full, without credentials
    failures: Sequence[str] = ()
    notes: Sequence[str] = ()  # for the summary
    only_adds: bool = False  # whether running again would leave these rows where they are


class Outcome(NamedTuple):
    summary: list[str]
    failures: list[str]  # any of these means a non-zero exit
    gates: list[dict[str, Any]]  # one result per gate, ready for JSON


class Ending:
    """Ends a run: settles it, checks the gates, writes the report and commits the dedup keys.

    Build it before any work: it raises SettingsError for a report that can't be written.
    """

    def __init__(
        self, run: Run, subject: str | None = None, settings: Mapping[str, Any] | None = None
    ) -> None:
        """`subject` titles the report of a run that has no spider. `settings` are for services."""
        self._run, options = run, run.options
        self._gatekeeper = Gatekeeper(options.gates or Gates(), options)
        title = subject or (None if run.name == UNNAMED else run.name)
        self._merges = not (options.dedup_match == "similar" and options.dedup_keep == "first")
        self._report: Report | None = None
        if options.report:
            self._report = Report(options.report, title, merges=self._merges)
        self.watches = self._gatekeeper.watches or self._report is not None  # whether `observe` is needed
        self.failures: list[str] = []  # that make the run's rows unfit to replace an earlier run's
        self._gates: list[GateResult] = []
        # A crawl sets these. The transform gives its outputs, and the webhook takes its payload.
        self.transform: Callable[[], list[str]] | None = None
        self.notify: Callable[[Mapping[str, Any]], None] | None = None
        self.changes: Changes | None = None
        if options.changes:
            self.changes = track_changes(run, settings or {})

    def fail(self, failure: str) -> None:
        if failure not in self.failures:
            self.failures.append(failure)

    def observe(self, entry: Entry) -> None:
        """Take note of a delivered entry that is in no journal, or is about to leave it."""
        record = as_plain(entry.record, self._run.adapter_for)
        if self._gatekeeper.watches:
            self._gatekeeper.observe(record, entry.page)
        if self._report:
            self._report.observe(record, self._run.steps.kind_of(entry.adapter).name)

    def settle(self, *, pending: Sequence[str] | None = None, may_restore: bool = True) -> None:
        """After the last record. The options are those of `settle_journal`, and so are the errors."""
        run = self._run
        if run.journal:
            settle_journal(run, pending=pending, may_restore=may_restore)
            for entry in run.journal.delivered() if self.watches else ():
                self.observe(entry)
        run.columns.mark_misnamed(run.tally)
        if run.columns.spans_locales:
            for field in run.tally.fields.values():
                field.spans_locales = True
        for kind in run.steps.kinds.values():
            kind.deduplicator.warn_of_unmet_keys()
        self._gates = list(self._gatekeeper.results(run.tally))

    def fail_if_empty(self) -> None:
        """No item at all, for a bad reason, must not pass for a delivery."""
        tally = self._run.tally
        if tally.scraped and tally.invalid == tally.scraped:
            self.fail(printable(f"Every item was dropped as invalid: {tally.reasons.most_common(1)[0][0]}."))
        elif tally.scraped and tally.errors + tally.invalid == tally.scraped:
            self.fail("A pipeline failed on every valid item. They are in the rejects file.")
        elif not tally.scraped and (failed := tally.failed_requests):
            self.fail(f"No item was scraped, and {counted(failed, 'request')} failed.")

    @property
    def is_good(self) -> bool:
        """Whether the run's rows may take the place of what an earlier run delivered."""
        return not (self.failures or self._run.rejects.problem) and all(gate.passed for gate in self._gates)

    def finish(self, delivery: Delivery, *, commits: bool = True) -> Outcome:
        """With `commits` off, the caller has outputs of its own to store before `commit`."""
        run, gates = self._run, self._gates
        changes = self.changes
        if changes and self.is_good and not delivery.failures:
            self._attempt(changes.write, self.failures)
        failures = self._failures(delivery)
        drift: list[str] = []
        if self._report:
            try:
                drift = self._report.write(
                    run.tally, run.rejects, gates, failures, changes.document() if changes else None
                )
            except OutputError as error:
                failures.append(f"TIDY_REPORT: {error}")
        failures += [f"Missed the gate {gate.gate}: {gate.message}" for gate in gates if not gate.passed]
        transformed = self._transform(failures)
        self._notify(failures, delivery, transformed)
        # These need a failed run's records to come through all the pipelines again.
        needs_rerun = self.transform or (changes and not changes.is_last_to_edit)
        is_kept = delivery.only_adds and not (delivery.failures or run.rejects.problem or needs_rerun)
        if commits:
            self.commit(failures, keeps_rows=is_kept)
        report = self._report.written if self._report else None
        notes = dict.fromkeys([*run_notes(run), *delivery.notes, *(changes.summary() if changes else ())])
        summary = summarize(
            run.tally, run.rejects, gates, notes=[*notes, *drift], report=report, merges=self._merges
        )
        return Outcome(summary, failures, [gate._asdict() for gate in gates])

    def commit(self, failures: list[str], *, keeps_rows: bool = False) -> None:
        """Save the new baseline, and then the dedup keys. Errors are added to `failures`.

        A run that has failed commits only its keys, and only if a rerun `keeps_rows` where they are.
        """
        run = self._run
        if self.changes and self.changes.stored and not failures:
            self._attempt(self.changes.commit, failures)
        if failures and not keeps_rows:
            return
        self._attempt(run.commit_keys, failures)
        if run.history and run.history.problem and run.history.problem not in failures:
            failures.append(run.history.problem)

    def pause(self, delivery: Delivery, last_line: str) -> Outcome:
        """In place of `settle` and `finish`, for a job that will go on. Gates are about the whole job."""
        run, failures = self._run, self._failures(delivery)
        if failures:
            self._notify(failures, delivery, [])
        return Outcome(
            summarize(run.tally, run.rejects, [], notes=[*delivery.notes, last_line]), failures, []
        )

    @staticmethod
    def _attempt(action: Callable[[], None], failures: list[str]) -> None:
        try:
            action()
        except TidyError as error:
            failures.append(str(error))

    def _failures(self, delivery: Delivery) -> list[str]:
        run = self._run
        run.rejects.close()
        problems = filter(None, [run.rejects.problem, run.history.problem if run.history else None])
        return list(dict.fromkeys([*self.failures, *delivery.failures, *problems]))

    def _transform(self, failures: list[str]) -> list[str]:
        if self.transform is None:
            return []
        if failures:
            logger.warning("TIDY_TRANSFORM was not run, because the crawl failed.")
            return []
        try:
            return self.transform()
        except TidyError as error:
            failures.append(f"TIDY_TRANSFORM failed: {error}")
            return []

    def _notify(self, failures: list[str], delivery: Delivery, transformed: list[str]) -> None:
        if self.notify is None:
            return
        tally = self._run.tally
        payload = {
            "success": not failures,
            "failures": list(failures),
            "feeds": list(delivery.stored),
            "transformed": list(map(without_credentials, transformed)),
            "counts": {
                "scraped": tally.scraped,
                "delivered": tally.delivered,
                "invalid": tally.invalid,
                "duplicate": tally.duplicates,
                "merged": tally.merged,
                "refused": sum(field.refused for field in tally.fields.values()),
                "guessed": sum(field.guessed for field in tally.fields.values()),
            },
            "gates": [gate._asdict() for gate in self._gates],
        }
        if self.changes:
            payload["changes"] = self.changes.totals() or None
        try:
            self.notify(payload)
        except TidyError as error:
            failures.append(str(error))
