"""One item on its way through a run, with what is needed to take it through again."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from scrapy_tidy.fields.page import Page
from scrapy_tidy.fields.records import MAPPING, Adapter, Record
from scrapy_tidy.fields.visits import Trail
from scrapy_tidy.fields.withheld import Withheld
from scrapy_tidy.formats.plain import is_simple

# What became of an item. Each is also the name of its count in the tally.
DELIVERED = "delivered"
INVALID = "invalid"
REPEAT = "repeats"
NEAR_DUPLICATE = "near_duplicates"
SEEN_BEFORE = "seen_before"
MERGED = "merged"
ELSEWHERE = "elsewhere"  # someone else's pipeline dropped it, or failed on it

EXACT_REPEAT = "duplicate: an exact repeat"  # the reason of a REPEAT

END = "end"  # in place of a step's name: after the last one


class Edit(NamedTuple):
    """What someone else's code did to a record between two of our steps."""

    names: tuple[Any, ...]  # that the record had before
    changed: Record
    removed: tuple[Any, ...]

    def apply(self, record: Record) -> Record:
        """Do the same to a record that has since been read better. Their values win."""
        theirs = [str(name) for name in (*self.removed, *self.changed) if name in self.names]
        # A new raw_phone must not bring back a phone that they have removed or masked.
        unwanted = {name for name in record if name not in self.names and any(t in str(name) for t in theirs)}
        unwanted.update(self.removed)
        return {name: value for name, value in record.items() if name not in unwanted} | self.changed


@dataclass(slots=True)
class Origin:
    """An item as it was before our first step."""

    record: Record
    item_class: type
    loader_mode: str | None = None  # if a loader cleaned it first: that loader's mode, or "" for the run's
    edits: Mapping[str, Edit] | None = None  # by the step that followed
    skipped: frozenset[str] = frozenset()  # the steps that a subclass of our pipelines spared it

    @property
    def is_bare(self) -> bool:
        """Whether the record and our steps are all that made the item what it is."""
        return self.loader_mode is None and not (self.edits or self.skipped)


class Entry:
    """One item on its way through a run, with its page and its fate.

    `record` is the item's fields, as the steps have left them. `item` is brought up to date on demand.
    """

    # Most items never have these set.
    id = 0  # in the journal
    fate, reason = DELIVERED, ""
    broken_rules: tuple[str, ...] = ()
    differing: tuple[str, ...] = ()  # the fields in which it differs from the record that was kept
    claim: bytes | None = None  # what a dedup store knows it by
    origin: Origin | None = None
    loaded: Record | None = None  # the fields that a loader has cleaned
    trail: Trail | None = None
    withheld: Withheld | None = None  # the derived fields that TIDY_DERIVED keeps from the record

    def __init__(self, item: Any, page: Page | None, adapter: Adapter | None = MAPPING) -> None:
        self.page = page
        self.open(item, adapter)

    def open(self, item: Any, adapter: Adapter | None) -> None:
        """`adapter` is None for something that is no item, and then the record is empty."""
        self.item, self.adapter = item, adapter
        self.record = self._opened = adapter.open(item) if adapter else {}

    def current_item(self) -> Any:
        """The item with the values of `record`. The item that was opened is never changed."""
        if self.record is not self._opened and self.adapter:
            self.item, self._opened = self.adapter.rebuild(self.item, self.record), self.record
        return self.item

    @property
    def full_record(self) -> Record:
        """With the fields that were withheld."""
        return self.record | self.withheld.fields if self.withheld else self.record

    def rewind(self) -> None:
        """Back to before the first step, for an entry that no loader or other pipeline has touched."""
        if self.origin:
            self.record, self.withheld = self.origin.record, None

    def drop(self, fate: str, reason: str) -> None:
        self.fate, self.reason = fate, reason


def find_edit(before: Record, after: Record) -> Edit | None:
    changed = {name: value for name, value in after.items() if not _has(before, name, value)}
    removed = tuple(name for name in before if name not in after)
    return Edit(tuple(before), changed, removed) if changed or removed else None


def untouched(loaded: Record, record: Record) -> Record:
    """The fields that a loader has cleaned, and that nobody has changed since."""
    return {name: record[name] for name, value in loaded.items() if _has(record, name, value)}


def cleaned_fields(record: Record, scraped: Record) -> Record:
    """A copy of a loader's work, so that the pipeline can pass over what the spider leaves alone."""
    return {
        name: list(value) if type(value) is list else value
        for name, value in record.items()
        if is_simple(value)
        and not (name in scraped and str(name).startswith("raw_"))  # the spider's own, so never stale
    }


def _has(record: Record, name: Any, value: Any) -> bool:
    try:
        return name in record and (record[name] is value or bool(record[name] == value))
    except Exception:  # An array's == gives no yes or no, and a list may hold itself.
        return False
