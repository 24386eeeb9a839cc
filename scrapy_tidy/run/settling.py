"""What a run makes of its journal once it has seen every record: better readings, groups and order."""

import logging
from collections.abc import Callable, Iterator, Sequence
from itertools import batched

from scrapy_tidy.dedup.claims import revised
from scrapy_tidy.dedup.verdicts import Group, Held, Loaded
from scrapy_tidy.fields.records import Record, as_plain, value_at
from scrapy_tidy.fields.validate import messages_of
from scrapy_tidy.formats.plain import to_json
from scrapy_tidy.run.entry import (
    DELIVERED,
    ELSEWHERE,
    INVALID,
    MERGED,
    NEAR_DUPLICATE,
    REPEAT,
    SEEN_BEFORE,
    Entry,
)
from scrapy_tidy.run.journal import Journal
from scrapy_tidy.run.kinds import Kind
from scrapy_tidy.run.run import Run, apply_verdict
from scrapy_tidy.run.sorting import Order
from scrapy_tidy.run.steps import BATCH_SIZE

logger = logging.getLogger(__name__)

_TOO_LATE = "dropped early: its column was settled too late for the other pipelines to see it"


def settle_journal(run: Run, *, pending: Sequence[str] | None = None, may_restore: bool = True) -> None:
    """Revise, merge and sort the journal after the last record. Raises OutputError if it fails.

    With `pending`, no entry has been counted yet, or been through those steps. Without `may_restore`, a
    record that was dropped on a wrong reading stays out, because other pipelines would have had to see it.
    """
    journal = run.journal
    assert journal
    journal.flush()
    journal.forget_revisions()
    is_outdated = run.columns.settle(run.tally)
    with journal.transaction():
        if pending is not None:
            # The journal has no withheld fields, so they are read again.
            _take_pending_steps(run, journal, pending, is_outdated or run.options.derived != "all")
        elif is_outdated and (journal.removed_up_to or run.has_earlier_items):
            _revise_the_rest(run, journal)
        elif is_outdated:
            _revise_all(run, journal, may_restore)
        if run.has_groups:
            # From the journal: a resumed job may not have met all the kinds that it holds.
            for kind in dict.fromkeys(run.steps.kind_of(entry.adapter) for entry in journal.delivered()):
                _keep_best_of_groups(run, journal, kind)
        if run.history and (pending or run.has_groups):
            _drop_seen(run, journal)
        if run.sort:
            _sort(run, journal)


def start_second_pass(run: Run) -> None:
    """The records are counted afresh. What isn't about them is carried over."""
    first, run.steps = run.steps, run.settled_steps()
    run.tally.carry_over(first.tally)


def _take_pending_steps(run: Run, journal: Journal, pending: Sequence[str], is_outdated: bool) -> None:
    if is_outdated:
        start_second_pass(run)
    for batch in batched(journal.entries(with_origins=is_outdated), BATCH_SIZE):
        journaled = [entry.record for entry in batch]
        if is_outdated:
            for entry in batch:
                entry.rewind()
        run.steps.apply_all(run.step_names if is_outdated else pending, batch)
        for entry, before in zip(batch, journaled, strict=True):
            run.count(entry)
            is_delivered = entry.fate == DELIVERED
            has_new_record = (
                is_delivered and entry.record is not before and _differ(run, before, entry.record)
            )
            if has_new_record or entry.claim or not is_delivered:
                journal.revise(entry, has_new_record=has_new_record)


def _revise_all(run: Run, journal: Journal, may_restore: bool) -> None:
    """Those that were kept come first, so that of two duplicates the same one stays."""
    scraped = run.tally.scraped
    start_second_pass(run)
    for fates in ((DELIVERED, SEEN_BEFORE), (INVALID, REPEAT, NEAR_DUPLICATE)):
        for old, new in run.steps.replay_all(run.step_names, journal.entries(fates=fates)):
            _ask_store_again(run, old, new)
            if new.fate == DELIVERED and old.fate != DELIVERED and not may_restore:
                new.drop(ELSEWHERE, _TOO_LATE)
                run.tally.too_late += 1
            refused = new.withheld.refused if new.withheld and new.fate == DELIVERED else ()
            has_new_refusals = any(
                value_at(old.record, path, run.adapter_for) != value_at(new.record, path, run.adapter_for)
                for path in refused
            )
            run.count(new, is_in_rejects=new.fate == old.fate and not has_new_refusals)
            _save_revision(run, journal, old, new)
    readers = run.steps_but_dedup
    for old in journal.entries(fates=[ELSEWHERE]):
        run.steps.replay(readers, old)  # only to count its values
        run.count(old)
    for _ in range(scraped - run.tally.scraped):  # stopped by an error, or before our first step
        run.tally.add_item("", ELSEWHERE)


def _revise_the_rest(run: Run, journal: Journal) -> None:
    """Some entries have left the journal, so neither the counts nor the duplicates can be made afresh."""
    steps = run.settled_steps()
    for old, new in steps.replay_all(run.step_names, journal.entries(fates=[DELIVERED])):
        if new.fate in (REPEAT, NEAR_DUPLICATE):  # The row that would stand for it may be past mending.
            new = steps.replay(run.steps_but_dedup, old)
        new.claim = revised(old.claim, new.claim) if old.origin and old.claim and new.claim else old.claim
        _ask_store_again(run, old, new)
        if new.fate != DELIVERED:
            run.count_anew(new)
        _save_revision(run, journal, old, new)


def _ask_store_again(run: Run, old: Entry, new: Entry) -> None:
    if new.fate != DELIVERED or not (run.history and new.claim) or run.has_groups:
        return
    if new.claim != old.claim:
        apply_verdict(new, run.history.claim([new.claim]))
    elif old.fate == SEEN_BEFORE:
        new.drop(SEEN_BEFORE, "")


def _save_revision(run: Run, journal: Journal, old: Entry, new: Entry) -> None:
    if DELIVERED in (old.fate, new.fate):
        has_new_record = new.fate == DELIVERED and _differ(run, old.record, new.record)
        run.revised += has_new_record or new.fate != old.fate
        if has_new_record or (new.fate, new.claim) != (old.fate, old.claim):
            journal.revise(new, has_new_record=has_new_record)


def _differ(run: Run, one: Record, other: Record) -> bool:
    """As a file would hold them. In Python, 1 equals 1.0 and NaN equals nothing."""
    return to_json(as_plain(one, run.adapter_for)) != to_json(as_plain(other, run.adapter_for))


def _keep_best_of_groups(run: Run, journal: Journal, kind: Kind) -> None:
    withholds = run.options.derived == "none"
    entry_at = _with_withheld_fields(run, journal) if withholds else journal.entry

    def held() -> Iterator[Held]:
        for entry in journal.delivered():
            if entry.adapter and run.steps.kind_of(entry.adapter) is kind:
                record = entry_at(entry.id).full_record if withholds else entry.record
                yield entry.id, record, entry.page, entry.adapter

    def load(id: int) -> Loaded:
        entry = entry_at(id)
        assert entry.adapter
        return entry.full_record, entry.page, entry.adapter

    for group in kind.deduplicator.groups(held(), load):
        _keep_best(run, journal, kind, group, entry_at)


def _with_withheld_fields(run: Run, journal: Journal) -> Callable[[int], Entry]:
    """Like `journal.entry`. Without the fields that the journal lacks, $5 would be merged with 5 €."""
    steps, readers = run.settled_steps(), run.steps_but_dedup

    def entry_at(id: int) -> Entry:
        entry = journal.entry(id, with_origin=True)
        entry.withheld = steps.replay(readers, entry).withheld
        return entry

    return entry_at


def _keep_best(
    run: Run, journal: Journal, kind: Kind, group: Group, entry_at: Callable[[int], Entry]
) -> None:
    """The kept record takes the place of the group's first."""
    best = entry_at(group.kept)
    assert best.adapter
    names = set(best.record)  # those that a member has, and so are not withheld
    has_flags = bool(best.record.get("tidy_errors"))
    for loser in group.losers:
        entry = entry_at(loser.id)
        names.update(entry.record)
        has_flags = has_flags or bool(entry.record.get("tidy_errors"))
        entry.drop(MERGED, loser.reason)
        entry.differing = loser.differing
        run.count_anew(entry)
        journal.revise(entry, has_new_record=False)
    record = {name: value for name, value in group.record.items() if name in names}
    if _differ(run, record, best.record):
        record |= kind.enricher.corrections(best.record, record, best.page, best.adapter)
        if has_flags:  # A merge can mend a flagged record, or bring in what another was flagged for.
            record.pop("tidy_errors", None)
            if problems := kind.validator.problems(record, best.adapter):
                record["tidy_errors"] = messages_of(problems)
    best.fate = MERGED
    journal.revise(best, has_new_record=False)
    best.id, best.fate, best.record, best.claim = group.first, DELIVERED, record, group.claim
    journal.revise(best)


def _drop_seen(run: Run, journal: Journal) -> None:
    for entry in run.ask_store(journal.delivered()):
        if entry.fate != DELIVERED:
            run.count_anew(entry)
            journal.revise(entry, has_new_record=False)


def _sort(run: Run, journal: Journal) -> None:
    order = Order(run.sort, run.adapter_for)
    journal.put_in_order((order.place(entry.record), entry.id) for entry in journal.delivered())
    if run.tally.delivered and order.unmet:
        logger.warning("TIDY_SORT: no record has a value for %s.", ", ".join(sorted(order.unmet)))
