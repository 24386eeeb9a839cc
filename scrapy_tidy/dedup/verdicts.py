"""What deduplication finds out about a record, or about a group of records."""

from collections.abc import Callable, Container, Mapping
from typing import Any, NamedTuple, Self

from scrapy_tidy.fields.page import Page
from scrapy_tidy.fields.records import Adapter, Record

# A record that waited for the end of the run, under the caller's number for it.
Held = tuple[int, Record, Page | None, Adapter]
Loaded = tuple[Record, Page | None, Adapter]
Load = Callable[[int], Loaded]


class Differences(NamedTuple):
    """The fields in which a record is unlike the one that was kept."""

    names: tuple[str, ...] = ()  # all of them
    added: tuple[str, ...] = ()  # the kept record has no value for these
    lacking: tuple[str, ...] = ()  # this one has none

    @classmethod
    def between(cls, kept: Mapping[str, Any], other: Mapping[str, Any], blanks: Container[Any]) -> Self:
        """The mappings hold a mark for each value, and `blanks` has the marks of empty ones."""
        names = tuple(name for name in {**kept, **other} if kept.get(name) != other.get(name))
        ours, theirs = (
            {name for name in names if name in each and each[name] not in blanks} for each in (kept, other)
        )
        return cls(
            names,
            tuple(name for name in names if name in theirs and name not in ours),
            tuple(name for name in names if name in ours and name not in theirs),
        )

    def describe(self) -> str:
        changed = [name for name in self.names if name not in self.added and name not in self.lacking]
        parts = {"differs from the kept record in": changed, "adds": self.added, "lacks": self.lacking}
        phrases = [f"{verb} {', '.join(names)}" for verb, names in parts.items() if names]
        return "; ".join(phrases) or "differs from the kept record in some fields"


class Duplicate(NamedTuple):
    is_identical: bool
    differences: Differences = Differences()  # none if the kept record is no longer at hand


class Verdict(NamedTuple):
    duplicate: Duplicate | None
    claim: bytes | None = None  # what `History` knows the record by; None for a duplicate, or with no store


class Loser(NamedTuple):
    """A record that gave way to another of its group."""

    id: int
    differing: tuple[str, ...]
    reason: str  # for the rejects file


class Group(NamedTuple):
    """Two or more records that are delivered as one."""

    first: int  # the earliest member, whose place the result takes
    kept: int
    record: Record  # that of `kept`, or what a merge made of it
    claim: bytes | None
    losers: list[Loser]
