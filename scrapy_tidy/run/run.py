"""The state of one run, however it was started: its steps, counts, rejects, journal and dedup store."""

from collections.abc import Iterable, Iterator
from itertools import batched
from pathlib import Path
from typing import Any

from scrapy_tidy.dedup.stores.base import BATCH_SIZE, NEW, SAME, TAKEN
from scrapy_tidy.fields.columns import Columns
from scrapy_tidy.fields.context import page_url
from scrapy_tidy.fields.page import Page
from scrapy_tidy.fields.records import MAPPING, AdapterFor, as_plain, mappings_only
from scrapy_tidy.fields.tally import Tally
from scrapy_tidy.run.entry import DELIVERED, EXACT_REPEAT, SEEN_BEFORE, Entry
from scrapy_tidy.run.folders import DATA_FOLDER, run_file
from scrapy_tidy.run.journal import Journal
from scrapy_tidy.run.own_files import check_own_files
from scrapy_tidy.run.rejects import Rejects
from scrapy_tidy.run.steps import DEDUPLICATE, SORT, STEPS, Steps
from scrapy_tidy.settings.options import Options
lazy from scrapy_tidy.dedup.history import History

UNNAMED = "tidy"

# Like an exact repeat, such a record is known to be delivered, and needs no place in the rejects file.
_SAME = "duplicate: another run delivered it"


class Run:
    """The state of one run: its options, columns, steps, journal, rejects file and dedup store.

    Without `has_clock`, as for a file of any age, relative dates never count from now.
    """

    def __init__(
        self,
        options: Options,
        *,
        name: str = UNNAMED,
        data_folder: Path = DATA_FOLDER,
        adapter_for: AdapterFor = mappings_only,
        has_clock: bool = True,
    ) -> None:
        check_own_files(options)
        self.options, self.name, self.data_folder = options, name, data_folder
        self.adapter_for, self._has_clock = adapter_for, has_clock
        self.step_names: list[str] = list(STEPS)  # in a crawl, those of its pipelines
        self.columns = Columns(typed_as_wholes=True)
        self.history: History | None = None
        self.steps = self._new_steps(settled=False)
        self.rejects = Rejects(Path(options.rejects or run_file(data_folder, "rejects", name, ".jsonl")))
        self.journal: Journal | None = None
        self.revised = 0  # entries that the end of the run has read otherwise
        self.has_earlier_items = False  # whose keys it knows, but which are in no journal
        self.claims: list[bytes] = []  # of delivered entries that are in no journal

    @property
    def tally(self) -> Tally:
        return self.steps.tally

    @property
    def sort(self) -> tuple[str, ...]:
        return self.options.sort if SORT in self.step_names else ()

    @property
    def steps_but_dedup(self) -> list[str]:
        """For reading a record again without judging anew whether it is a duplicate."""
        return [step for step in self.step_names if step != DEDUPLICATE]

    @property
    def has_groups(self) -> bool:
        """Whether duplicates compete, so that the one to keep is known only at the end."""
        return DEDUPLICATE in self.step_names and self.options.groups_duplicates

    @property
    def holds_items(self) -> bool:
        """Whether no record can be delivered until the last has been seen."""
        return bool(self.sort) or self.has_groups

    def open_store(self) -> None:
        """Before the first record. Raises a TidyError for a dedup store that can't be used."""
        if self.options.dedup_store and self.history is None:
            self.history = History(self.options, self.name)
            self.steps.store_format = self.history.format

    def start_again(self) -> None:
        """For records that have only been normalized: forget them, but not what they have proved."""
        for column in self.columns.by_key.values():
            column.forget_values()
        self.steps = self._new_steps(settled=False)

    def settled_steps(self) -> Steps:
        """Steps for a second pass, with counts of their own."""
        return self._new_steps(settled=True)

    def count(self, entry: Entry, *, is_in_rejects: bool = False) -> None:
        """Count an entry, and write a dropped one to the rejects file unless it is there already."""
        steps = self.steps
        steps.tally.add_item(
            steps.kind_of(entry.adapter).name, entry.fate, entry.broken_rules, entry.differing
        )
        if entry.fate != DELIVERED and entry.reason and entry.reason not in (EXACT_REPEAT, _SAME):
            self.reject(entry, is_in_rejects=is_in_rejects)
        elif (
            entry.withheld
            and entry.fate == DELIVERED
            and not is_in_rejects
            and (reason := entry.withheld.reason)
        ):
            self.rejects.add(as_plain(entry.full_record, self.adapter_for), reason, entry.page)

    def count_anew(self, entry: Entry) -> None:
        """For an entry that was counted as delivered, and has since been dropped."""
        self.tally.remove_item(self.steps.kind_of(entry.adapter).name)
        self.count(entry)

    def reject(self, entry: Entry, *, is_in_rejects: bool = False) -> None:
        item = as_plain(entry.full_record if entry.record else entry.item, self.adapter_for)
        self.tally.keep_drop(entry.reason, item, page_url(entry.page))
        if not is_in_rejects:
            self.rejects.add(item, entry.reason, entry.page)

    def keep_cut_cell(self, record: Any, field: str) -> None:
        """The `on_cut` of a writer whose format limits a cell."""
        self.tally.cut_cells += 1
        self.rejects.add_cut(as_plain(record, self.adapter_for), field)

    def ask_store(self, entries: Iterable[Entry]) -> Iterator[Entry]:
        """Pass entries on, in batches, with the dedup store's verdict on those that have a claim."""
        if self.history is None:
            yield from entries
            return
        for batch in batched(entries, BATCH_SIZE):
            asking = [entry for entry in batch if entry.claim and entry.fate == DELIVERED]
            verdicts = self.history.claim([entry.claim for entry in asking if entry.claim])
            for entry, verdict in zip(asking, verdicts, strict=True):
                apply_verdict(entry, verdict)
            yield from batch

    def commit_keys(self) -> None:
        """Save the delivered records' keys in the dedup store. A fault sets `history.problem`."""
        if self.history:
            self.history.commit(self.claims)
            self.history.commit(self.journal.claims() if self.journal else ())
            self.claims.clear()

    def close(self, *, keep_journal: bool = False) -> None:
        """Call it however the run has ended. Keys that were not committed are new for the next run."""
        self.rejects.close()
        if self.history:
            self.history.finish()
        journal, self.journal = self.journal, None
        if journal:
            journal.close(discard=not keep_journal)

    def _new_steps(self, *, settled: bool) -> Steps:
        return Steps(
            self.options,
            self.columns,
            self.adapter_for,
            has_clock=self._has_clock,
            settled=settled,
            store_format=self.history.format if self.history else None,
        )


def entry_for(item: Any, page: Page | None, adapter_for: AdapterFor) -> Entry:
    adapter = MAPPING if type(item) is dict else adapter_for(type(item))
    if adapter is None:
        raise TypeError(f"A record is a dict or an item, not {type(item).__name__}")
    return Entry(item, page, adapter)


def apply_verdict(entry: Entry, verdict: str) -> None:
    """Drop an entry that a dedup store knows."""
    if verdict == SAME:
        entry.drop(SEEN_BEFORE, _SAME)
    elif verdict != NEW:
        # No proof that this very record is stored anywhere: the other run may yet die.
        deed = "is about to deliver its key" if verdict == TAKEN else "delivered its key, with other values"
        entry.drop(SEEN_BEFORE, f"duplicate: another run {deed}")
