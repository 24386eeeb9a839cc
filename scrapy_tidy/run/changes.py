"""TIDY_CHANGES: compares a run's settled journal with the baseline, and writes what differs."""

import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from typing import Any, Protocol
from urllib.parse import quote

from scrapy_tidy.changes.arguments import Arguments
from scrapy_tidy.changes.comparing import RecordComparer
from scrapy_tidy.changes.comparison import Comparison, Scraped
from scrapy_tidy.changes.outputs import ChangeOutputs, output_for
from scrapy_tidy.changes.proof import Coverage
from scrapy_tidy.errors import as_output_error, blaming
from scrapy_tidy.fields.records import MAPPING, as_plain
from scrapy_tidy.fields.tally import OTHER
from scrapy_tidy.formats.files import STDOUT
from scrapy_tidy.redaction import without_credentials
from scrapy_tidy.report.changes import change_lines
from scrapy_tidy.run.entry import ELSEWHERE, INVALID, MERGED, NEAR_DUPLICATE, Entry
from scrapy_tidy.run.held_back import held_back
from scrapy_tidy.run.run import UNNAMED, Run
lazy from scrapy_tidy.changes.baseline import Baseline

_explained = partial(as_output_error, "Can't compare the records in the temporary folder", sqlite3.Error)
SEVERAL_WORKERS = "the crawl is one of several workers"


class OldRecords(Protocol):
    """The baseline, or a file in its place."""

    has_other_writers: bool

    def load(self, comparison: Comparison) -> None: ...

    def save(self, comparison: Comparison) -> None: ...


class Changes:
    """One run's changes. They are written with its outputs, and committed only once all has gone well."""

    def __init__(self, run: Run, outputs: ChangeOutputs, old: OldRecords) -> None:
        self._run, self._outputs, self._old = run, outputs, old
        self._comparison: Comparison | None = None
        self._arguments: Arguments | None = Arguments({})
        self.gap: str | None = None  # why the run may have missed records of any site
        self.is_last_to_edit = True  # whether no other pipeline follows the dedup store's verdict
        self.stored: list[str] = []  # the outputs that were written, without credentials

    def set_arguments(self, given: Mapping[str, Any] | None) -> None:
        """The spider's, or None if they can't be known."""
        ignored = self._run.options.changes_ignore_args
        self._arguments = None if given is None else Arguments(given, ignored, self._run.name)

    def write(self) -> None:
        """Raises OutputError."""
        run = self._run
        assert run.journal
        with _explained():
            arguments = self._arguments or Arguments({})
            self._comparison = comparison = Comparison(run.options, self._comparer_for, arguments)
            self._old.load(comparison)
            comparison.add_new(scraped(run, run.journal.delivered()))
            add = comparison.add_new if self.is_last_to_edit else comparison.add_unfinished
            add(scraped(run, held_back(run)))
            dropped = run.journal.dropped([INVALID, NEAR_DUPLICATE, MERGED, ELSEWHERE])
            comparison.compare(self._coverage(), scraped(run, dropped))
            self._outputs.write(comparison.rows, run.keep_cut_cell)
        self.stored = [without_credentials(output.place) for output in self._outputs.outputs]

    def commit(self) -> None:
        """Move the baseline. Raises OutputError."""
        assert self._comparison
        with blaming("TIDY_CHANGES_STORE"), _explained():
            self._old.save(self._comparison)

    def document(self) -> dict[str, Any] | None:
        """For the report. None unless the changes were written."""
        if not (self._comparison and self.stored):
            return None
        return {**self._comparison.counts.document(), "outputs": self.stored}

    def totals(self) -> dict[str, int]:
        """For the webhook and the stats. Empty unless the changes were written."""
        return self._comparison.counts.totals if self._comparison and self.stored else {}

    def summary(self) -> list[str]:
        if not (self._comparison and self.stored):
            return ["The changes were not delivered, because the run failed. The next good run reports them."]
        places = [place for place in self.stored if place != STDOUT]
        return [*change_lines(self._comparison.counts, places), *self._comparison.notes()]

    def _comparer_for(self, name: str) -> RecordComparer:
        kind = self._run.steps.kinds.get(name)
        if kind is None:  # only the baseline has it
            return RecordComparer(name, self._run.options, MAPPING)
        return RecordComparer(name, kind.options, kind.adapter)

    def _coverage(self) -> Coverage:
        run = self._run
        assert run.journal
        failing = {name for name, site in run.tally.sites.items() if site.failed or site.errors}
        gaps = {
            SEVERAL_WORKERS: self._old.has_other_writers or (run.history and run.history.has_met_workers),
            "the job was begun by an earlier run": run.has_earlier_items or run.journal.removed_up_to,
            "a pipeline failed on some items": run.tally.errors,
            "the spider raised an error": OTHER in failing,
            "the spider's arguments are unknown": self._arguments is None,
        }
        gap = self.gap or next((reason for reason, applies in gaps.items() if applies), None)
        return Coverage(gap, failing, has_pages=bool(run.tally.sites))


def track_changes(run: Run, settings: Mapping[str, Any]) -> Changes:
    """Raises a TidyError for an output or a store that can't be used."""
    options, is_named = run.options, run.name != UNNAMED
    with blaming("TIDY_CHANGES"):
        wanted = [output_for(uri, each, run.name) for uri, each in options.changes.items()]
        outputs = ChangeOutputs(wanted, f"{run.name}_changes" if is_named else "changes", settings)
    # Files that are cleaned in one folder have only their outputs to tell them apart.
    name = run.name if is_named else without_credentials(next(iter(options.changes)))
    default = f"sqlite:///{quote(str(run.data_folder / 'tidy' / 'changes.sqlite'))}"
    with blaming("TIDY_CHANGES_STORE"):
        return Changes(run, outputs, Baseline(options.changes_store or default, name))


def scraped(run: Run, entries: Iterable[Entry]) -> Iterator[Scraped]:
    for entry in entries:
        if entry.adapter:
            yield as_plain(entry.record, run.adapter_for), entry.page, run.steps.kind_of(entry.adapter).name
