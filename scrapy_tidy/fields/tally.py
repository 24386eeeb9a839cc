"""What a run changed, refused, guessed and dropped. Everything here is capped."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, NamedTuple
from unicodedata import normalize

from scrapy_tidy.fields.context import Context
from scrapy_tidy.fields.field import DECLARED, Field
from scrapy_tidy.fields.reading import UNREADABLE, Reading
from scrapy_tidy.fields.samples import HIDDEN, is_secret, sample
from scrapy_tidy.formats.plain import key_text

MAX_FIELDS = 500
MAX_SITES = 100_000
MAX_EXAMPLES = 3
MAX_DROPS_OF_A_KIND = 8
MAX_DROP_FIELDS = 12
OTHER = "(other)"  # stands for every field or reason past the cap
_SAMPLED_CHANGES = 200  # a field's examples come from its first changes
_MAX_UNITS = 20
_LONGEST_MISS = 100  # longer text is prose, and no failed value


class Example(NamedTuple):
    before: Any
    after: Any
    cause: str | None = None  # what was guessed, or what was too ambiguous to accept
    page: str | None = None


class Drop(NamedTuple):
    reason: str
    item: dict[str, Any]  # a sample of its first fields
    page: str | None


@dataclass(slots=True)
class FieldTally:
    name: str
    kind: str = ""  # of item: its class's name, or "" for a dict
    raw_name: str | None = None
    type: str | None = None  # None: each value tells, and `found` counts what they told
    origin: str = "value"  # settings, metadata, mode, name or value
    seen: int = 0  # values other than null
    changed: int = 0
    refused: int = 0
    moved: int = 0  # refused, and now null
    guessed: int = 0
    contradicted: int = 0  # read in a way that the field's later values disproved
    found: Counter[str] = field(default_factory=Counter)
    changes: list[Example] = field(default_factory=list)
    refusals: list[Example] = field(default_factory=list)
    guesses: list[Example] = field(default_factory=list)
    contradictions: list[Example] = field(default_factory=list)
    units: dict[str, Example] = field(default_factory=dict)  # the words that followed its numbers
    with_unit: int = 0
    is_withheld: bool = False  # refused text goes to the rejects file, not to the raw_ field
    is_misnamed: bool = False  # its values are words, and none has the type that its name suggests
    spans_locales: bool = False  # the run's pages do, so that no one setting fits all of them

    def add(self, reading: Reading, context: Context) -> None:
        """Count one value. A refusal that made it null is no change."""
        self.seen += 1
        if reading.refusal or reading.guess:
            self._add_doubt(reading, context)
            if reading.is_moved:
                return
        scraped = reading.scraped
        if type(scraped) is not str:
            return
        if reading.value != scraped:
            self.changed += 1
            if self.changed < _SAMPLED_CHANGES and len(self.changes) < MAX_EXAMPLES and scraped:
                _keep_change(self.changes, scraped, reading.value)
            if reading.lost_unit:
                self._add_unit(reading.lost_unit, reading)
        if self.origin == "value" and reading.type and not reading.refusal:
            self.found["integer" if type(reading.value) is int else reading.type] += 1

    def _add_unit(self, unit: str, reading: Reading) -> None:
        self.with_unit += 1
        if unit not in self.units and len(self.units) < _MAX_UNITS:
            self.units[unit] = Example(sample(reading.scraped.strip()), reading.value)

    def _add_doubt(self, reading: Reading, context: Context) -> None:
        if reading.guess:
            self.guessed += 1
            _keep_reading(self.guesses, reading, reading.value, reading.guess, context)
        is_prose = type(reading.value) is str and len(reading.value) > _LONGEST_MISS
        if reading.refusal and not (is_prose and reading.refusal == UNREADABLE):
            self.refused += 1
            self.moved += reading.is_moved
            cause = None if reading.refusal == UNREADABLE else reading.refusal
            _keep_reading(self.refusals, reading, None, cause, context)

    def add_contradiction(self, count: int, example: Reading, context: Context, cause: str) -> None:
        self.contradicted += count
        _keep_reading(self.contradictions, example, example.value, cause, context)

    @property
    def is_declared(self) -> bool:
        return self.origin in DECLARED

    @property
    def refused_share(self) -> float:
        # Several stages can each refuse one value.
        return self.refused / max(self.seen, self.refused, 1)


def _keep_change(examples: list[Example], before: str, after: Any) -> None:
    """Unless its samples look alike: the change is past their end, or in how an accent is encoded."""
    count = len(examples)
    keep_example(examples, before, after)
    if len(examples) > count and normalize("NFC", examples[-1].before) == examples[-1].after:
        examples.pop()


def _keep_reading(
    examples: list[Example], reading: Reading, after: Any, cause: str | None, context: Context
) -> None:
    if len(examples) < MAX_EXAMPLES:
        before = reading.scraped.strip() if isinstance(reading.scraped, str) else reading.scraped
        if type(before) is not str or all(kept.before != before for kept in examples):
            keep_example(examples, before, after, cause, context.page_url)


def keep_example(
    examples: list[Example], before: Any, after: Any, cause: str | None = None, page: str | None = None
) -> None:
    if len(examples) < MAX_EXAMPLES:
        # A field with one or two distinct values comes here for every item.
        known = [kept.before for kept in examples]
        if not (type(before) is str and before in known) and (before := sample(before)) not in known:
            examples.append(Example(before, sample(after), cause, sample(page)))


@dataclass(slots=True)
class SiteTally:
    requests: int = 0
    failed: int = 0  # for good: after retries, and with a status that is no answer
    errors: int = 0  # callbacks that raised
    cause: str | None = None  # of the first of either


@dataclass(slots=True)
class Tally:
    """The counts of one run, for its summary, stats and report: by fate, field, item class and site."""

    scraped: int = 0
    delivered: int = 0
    invalid: int = 0  # dropped
    flagged: int = 0  # invalid, but kept
    repeats: int = 0  # dropped: identical to a kept record
    near_duplicates: int = 0  # dropped: a kept record's key, with other values
    seen_before: int = 0  # dropped: delivered by an earlier run or another worker
    merged: int = 0
    elsewhere: int = 0  # dropped by someone else's pipeline, or lost to an error
    errors: int = 0  # of those, the ones on which a pipeline raised
    too_late: int = 0  # of those, the ones that we dropped on a reading that proved wrong
    cut_cells: int = 0
    reasons: Counter[str] = field(default_factory=Counter)  # the rules that invalid records broke
    differing: Counter[str] = field(default_factory=Counter)  # the fields in which near duplicates differed
    drops: list[Drop] = field(default_factory=list)
    fields: dict[str, FieldTally] = field(default_factory=dict)
    kinds: dict[str, Counter[str]] = field(default_factory=dict)  # the fates of each item class's items
    sites: dict[str, SiteTally] = field(default_factory=dict)

    @property
    def duplicates(self) -> int:
        return self.repeats + self.near_duplicates + self.seen_before

    @property
    def failed_requests(self) -> int:
        """Those that failed for good, and those whose callback raised."""
        return sum(site.failed + site.errors for site in self.sites.values())

    @property
    def has_contradictions(self) -> bool:
        return any(each.contradicted for each in self.fields.values())

    def add_item(
        self, kind: str, fate: str, broken_rules: Sequence[str] = (), differing: Sequence[str] = ()
    ) -> None:
        """`fate` is the name of the count that it goes to, such as "invalid"."""
        self.scraped += 1
        setattr(self, fate, getattr(self, fate) + 1)
        (self.kinds.get(kind) or self.kinds.setdefault(kind, Counter()))[fate] += 1
        if broken_rules:
            self.flagged += fate != "invalid"
            for rule in broken_rules:
                bump(self.reasons, rule)
        for name in differing:
            bump(self.differing, name)

    def remove_item(self, kind: str) -> None:
        """Take back the count of a delivered item, whose fate has changed."""
        self.scraped -= 1
        self.delivered -= 1
        self.kinds.setdefault(kind, Counter())["delivered"] -= 1

    def carry_over(self, first: Tally) -> None:
        """For a second pass over a run's records: take what that pass can't count again."""
        self.sites, self.cut_cells, self.errors = first.sites, first.cut_cells, first.errors

    def label_of(self, field: FieldTally) -> str:
        """A field's name, with its item class if the run has several."""
        return f"{field.kind}.{field.name}" if field.kind and len(self.kinds) > 1 else field.name

    def site_named(self, name: str | None) -> SiteTally:
        name = name or OTHER
        if name not in self.sites and len(self.sites) >= MAX_SITES:
            name = OTHER
        return self.sites.get(name) or self.sites.setdefault(name, SiteTally())

    def field_named(self, name: str, kind: str = "") -> FieldTally:
        key = field_key(name, kind)
        if key not in self.fields and len(self.fields) >= MAX_FIELDS:
            key, name, kind = OTHER, OTHER, ""
        return self.fields.get(key) or self.fields.setdefault(key, FieldTally(name, kind))

    def field_for(self, described: Field, kind: str) -> FieldTally:
        tally = self.field_named(described.path, kind)
        if tally.name == described.path:
            tally.type, tally.origin, tally.raw_name = described.type, described.origin, described.raw_name
            tally.is_withheld = described.options.derived == "none"
        return tally

    def keep_drop(self, reason: str, item: Any, page: str | None) -> None:
        """Many duplicates must leave room for an invalid item."""
        kind = reason.partition(":")[0]
        alike = [drop.reason for drop in self.drops if drop.reason.startswith(kind)]
        if len(alike) < MAX_DROPS_OF_A_KIND and alike.count(reason := sample(reason)) < MAX_EXAMPLES:
            self.drops.append(Drop(reason, _first_fields(item), sample(page)))


def field_key(name: str, kind: str) -> str:
    return f"{kind}:{name}" if kind else name


def _first_fields(item: Any) -> dict[str, Any]:
    pairs = islice(item.items(), MAX_DROP_FIELDS) if isinstance(item, dict) else [("item", item)]
    first = ((sample(key_text(name)), value) for name, value in pairs)
    return {name: HIDDEN if is_secret(name) else sample(value) for name, value in first}


def bump(counter: Counter[str], name: str) -> None:
    name = name if name in counter else sample(name)
    counter[name if name in counter or len(counter) < MAX_FIELDS else OTHER] += 1
