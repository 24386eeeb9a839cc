"""Runs over records that come from a list, an iterator or a file, not from a crawl."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import batched, chain, islice
from pathlib import Path
from secrets import token_hex
from tempfile import gettempdir
from typing import Any, NoReturn

from scrapy_tidy.errors import InputError, OutputError
from scrapy_tidy.fields.page import Page
from scrapy_tidy.fields.records import copy_of
from scrapy_tidy.run.ending import Ending
from scrapy_tidy.run.entry import DELIVERED, ELSEWHERE, Entry, Origin
from scrapy_tidy.run.journal import Journal
from scrapy_tidy.run.packing import Packer
from scrapy_tidy.run.run import Run, entry_for
from scrapy_tidy.run.settling import settle_journal, start_second_pass
from scrapy_tidy.run.steps import BATCH_SIZE, NORMALIZE, STEPS

_FIRST, _REST = (NORMALIZE,), STEPS[1:]
_CHECKS_AFTER = (50, 1000)  # records


def settle_records(run: Run, ending: Ending, records: Iterable[Any], page: Page | None = None) -> Journal:
    """Read all the records into the run's journal, and settle it. Nothing is rejected before that."""
    journal = _fill_journal(run, records, page)
    ending.settle(pending=[step for step in _REST if step in run.step_names])
    return journal


def normalize_records(run: Run, records: Iterable[Any]) -> Iterator[Entry]:
    """Each record as the settled columns read it. None is checked or dropped."""
    run.step_names = list(_FIRST)
    journal = _fill_journal(run, records, None)
    settle_journal(run, pending=())
    return journal.delivered()


def _fill_journal(run: Run, records: Iterable[Any], page: Page | None) -> Journal:
    journal = run.journal = run.journal or Journal(None, Packer(run.adapter_for, _refuse))
    for batch in _normalized(run, records, page):
        for entry in batch:
            journal.add(entry)
        if journal.is_due:
            journal.flush()
    return journal


def _refuse(value: Any) -> NoReturn:
    """From a file, only one thing can't be put in the journal."""
    raise InputError("A record is nested hundreds of levels deep.")


def deliver_records(run: Run, ending: Ending, records: Iterable[Any], page: Page | None) -> Iterator[Entry]:
    """Yield the delivered entries as early as can be. By the last, the ending is settled."""
    if run.holds_items or run.options.changes:
        yield from _held(run, ending, records, page)
        return
    entries = (
        _checked(run, records, page) if isinstance(records, Sequence) else _as_they_come(run, records, page)
    )
    for entry in run.ask_store(entries):
        run.count(entry)
        if entry.fate == DELIVERED:
            if ending.watches:
                ending.observe(entry)
            yield entry
            if entry.claim:
                run.claims.append(entry.claim)
    ending.settle()


def _normalized(run: Run, records: Iterable[Any], page: Page | None) -> Iterator[Sequence[Entry]]:
    """Most columns show what they are early on. To start again then is cheaper than to read all twice."""
    entries, early, done = _entries(run, records, page), list[Entry](), 0
    for count in _CHECKS_AFTER:
        early += islice(entries, count + 1 - len(early))
        if len(early) <= count:
            break
        for batch in batched(early[done:count], BATCH_SIZE):
            run.steps.apply_all(_FIRST, batch)
        done = count
        if run.columns.is_outdated:
            run.start_again()
            for entry in early:
                entry.rewind()
            done = 0
    yield early[:done]
    for batch in batched(chain(early[done:], entries), BATCH_SIZE):
        run.steps.apply_all(_FIRST, batch)
        yield batch


def _entries(run: Run, records: Iterable[Any], page: Page | None) -> Iterator[Entry]:
    for item in records:
        entry = entry_for(item, page, run.adapter_for)
        assert entry.adapter
        entry.record = copy_of(entry.record, run.adapter_for)
        entry.origin = Origin(entry.record, entry.adapter.item_class)
        yield entry


def _checked(run: Run, records: Sequence[Any], page: Page | None) -> Iterator[Entry]:
    """A list is at hand to be read again, so it needs no journal."""
    batches = deque(_normalized(run, records, page))
    is_outdated = run.columns.settle(run.tally)
    if is_outdated:
        start_second_pass(run)
        for entry in chain.from_iterable(batches):
            entry.rewind()
    while batches:
        run.steps.apply_all(STEPS if is_outdated else _REST, batches[0])
        yield from batches.popleft()


def _as_they_come(run: Run, records: Iterable[Any], page: Page | None) -> Iterator[Entry]:
    for item in records:
        entry = entry_for(item, page, run.adapter_for)
        run.steps.apply(STEPS, entry)
        yield entry
    run.columns.settle(run.tally)  # too late to revise, but the summary counts what it would have


def _held(run: Run, ending: Ending, records: Iterable[Any], page: Page | None) -> Iterator[Entry]:
    """An iterator can't be read again, so its journal is a file that outlives a fault."""
    path = Path(gettempdir(), f"scrapy-tidy-{token_hex(6)}.sqlite")
    journal = run.journal = Journal(path, Packer(run.adapter_for))
    try:
        yield from settle_records(run, ending, records, page).delivered()
    except OutputError as error:
        reject_waiting(run, journal)
        run.close(keep_journal=True)
        raise OutputError(f"{error} {journal.advice}") from error


def reject_waiting(run: Run, journal: Journal) -> None:
    """After a fault of the journal, so that nothing is lost."""
    for entry in journal.take_waiting():
        if entry.fate == DELIVERED:
            entry.drop(ELSEWHERE, "not held: the journal failed")
            run.reject(entry)
