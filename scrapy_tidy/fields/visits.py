"""The ways to have one value read. A normalizer walks a record, and hands each value to one of these."""

from collections.abc import Callable
from typing import Any

from scrapy_tidy.fields.context import Context
from scrapy_tidy.fields.reading import NO_CONVENTIONS, Conventions, Reading
from scrapy_tidy.fields.scopes import Slot

Visit = Callable[[Slot, Any, Context], Reading]


def learn_and_count(slot: Slot, value: Any, context: Context, counts: bool = True) -> Reading:
    """For a value that the run meets for the first time. It is read as well as is known by then."""
    column = slot.column
    plan, evidence = slot.plan.as_text if column.is_mixed else slot.plan, column.evidence
    reading = plan.recall(value, context, evidence.shown.get(context.site, NO_CONVENTIONS))
    if reading.proves:
        if reading.proves is not evidence.latest or context.site is not evidence.latest_site:
            evidence.learn(context.site, reading.proves, slot.tally.add_contradiction)
    elif reading.is_open:
        evidence.rely(plan.read, reading, context)
    if column.is_guessed:
        reading = column.judge(plan, reading, context)
    if counts:
        slot.tally.add(reading, context)
    return reading


def learn(slot: Slot, value: Any, context: Context) -> Reading:
    """For a value that is part of its column, but wasn't scraped, as a default, or is counted otherwise."""
    return learn_and_count(slot, value, context, counts=False)


def peek(slot: Slot, value: Any, context: Context) -> Reading:
    """Read a value with what its column knows, without teaching the column or counting the value."""
    column = slot.column
    if column.is_mixed:
        return slot.plan.as_text.recall(value, context, NO_CONVENTIONS)
    reading = slot.plan.recall(value, context, column.evidence.shown.get(context.site, NO_CONVENTIONS))
    return column.as_judged(slot.plan, reading, context) if column.is_guessed else reading


def count(slot: Slot, value: Any, context: Context) -> Reading:
    """For a value that is read again, once the columns are settled."""
    reading = peek(slot, value, context)
    slot.tally.add(reading, context)
    return reading


def in_isolation(shown: Conventions = NO_CONVENTIONS) -> Visit:
    """Ignores the column, so that the result doesn't depend on which records came before."""
    return lambda slot, value, context: slot.plan.read(value, context, shown)


class Trail:
    """Follows one item through pipelines that each run one stage.

    So a raw_ field gets the text from before all of them, and a value is counted once.
    """

    def __init__(self, is_settled: bool = False) -> None:
        self._is_settled, self._pipelines = is_settled, 0
        self._originals: dict[tuple[str, str], str] = {}

    def next_visit(self) -> Visit:
        """Each pipeline asks once."""
        self._pipelines += 1
        return self._visit

    def _visit(self, slot: Slot, value: Any, context: Context) -> Reading:
        path, tally = slot.field.path, slot.tally
        reading = (peek if self._is_settled else learn)(slot, value, context)
        changed = tally.changed
        earlier = self._originals.get((path, value)) if type(value) is str else None
        if earlier is not None:
            reading.scraped = earlier
        tally.add(reading, context)
        tally.seen -= self._pipelines > 1
        if earlier is not None:
            tally.changed = changed - reading.is_moved  # an earlier pipeline has counted its change
        if type(reading.value) is str and type(value) is str and reading.value != value:
            self._originals[path, reading.value] = reading.scraped
        return reading
