"""Joins similar records into groups. Only records that share a block are compared."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import combinations, product
from typing import Any, NamedTuple, Protocol

from scrapy_tidy.dedup.keys import Keyed

# In a larger block, a record is compared only with its neighbours in a few sorted orders.
_LARGEST_BLOCK = 30
_NEIGHBOURS = 4
_WITNESSES = 12  # a large group is checked for conflicts by so many of its first members, and of its last


class Match(NamedTuple):
    strength: float
    why: str


class Matcher[Signature: tuple[Any, ...]](Protocol):
    """What makes two records of one mode similar. A signature is all that is kept of a record."""

    def sign(self, record: Keyed) -> Signature: ...

    def learn(self, signatures: Sequence[Signature]) -> None:
        """See all of them, before any is compared."""

    def blocks(self, signature: Signature) -> Iterable[Hashable]: ...

    def orders(self, signature: Signature) -> tuple[Any, ...]:
        """Its sort key in each order that brings similar records together."""

    def match(self, one: Signature, other: Signature) -> Match | None: ...

    def conflict(self, one: Signature, other: Signature) -> bool:
        """Whether they must stay apart, even if a third record matches both."""


class Link(NamedTuple):
    """Why a record is in its group."""

    other: int
    why: str


class Grouper[Signature: tuple[Any, ...]]:
    """The groups don't depend on the order of the records: it sorts them, and joins the best pairs first."""

    def __init__(self, matcher: Matcher[Signature]) -> None:
        self._matcher = matcher
        self._ids: dict[Signature, list[int]] = {}
        self._first_of_key: dict[bytes, int] = {}
        self._links: dict[int, list[Link]] = {}

    def add(self, id: int, record: Keyed, key: bytes | None) -> None:
        """Records with the same `key` are one, whatever they say."""
        self._ids.setdefault(self._matcher.sign(record), []).append(id)
        if key and (first := self._first_of_key.setdefault(key, id)) != id:
            self._link(first, id, "the same key")

    def groups(self) -> Iterator[list[int]]:
        """The ids of each group of two or more, in order. Call it once, after the last record."""
        self._link_similar()
        grouped: set[int] = set()
        for id in sorted(self._links):
            if id not in grouped:
                members = sorted([id, *self.links_from(id)])
                grouped.update(members)
                yield members

    def links_from(self, kept: int) -> dict[int, Link]:
        """For each other member of a record's group, the match that leads toward that record."""
        found, waiting = {}, [kept]
        for id in waiting:
            for other, why in self._links[id]:
                if other != kept and other not in found:
                    found[other] = Link(id, why)
                    waiting.append(other)
        return found

    def _link_similar(self) -> None:
        matcher, signatures = self._matcher, sorted(self._ids)
        matcher.learn(signatures)
        for signature, ids in self._ids.items():
            if len(ids) > 1 and (match := matcher.match(signature, signature)):
                for id in ids[1:]:
                    self._link(ids[0], id, match.why)
        matches = [
            (-match.strength, one, other, match.why)
            for one, other in self._pairs(signatures)
            if (match := matcher.match(signatures[one], signatures[other]))
        ]
        groups: dict[int, list[int]] = {}
        for _, one, other, why in sorted(matches):
            ours, theirs = groups.setdefault(one, [one]), groups.setdefault(other, [other])
            if ours is theirs:
                continue
            witnesses = product(_witnesses(ours), _witnesses(theirs))
            if not any(matcher.conflict(signatures[a], signatures[b]) for a, b in witnesses):
                self._link(self._ids[signatures[one]][0], self._ids[signatures[other]][0], why)
                small, large = sorted((ours, theirs), key=len)
                large += small
                groups.update(dict.fromkeys(small, large))

    def _pairs(self, signatures: list[Signature]) -> Iterator[tuple[int, int]]:
        """The places of the signatures to compare, each pair once."""
        firsts: dict[Hashable, int] = {}
        blocks: dict[Hashable, list[int]] = {}
        for at, signature in enumerate(signatures):
            for block in self._matcher.blocks(signature):
                if (first := firsts.setdefault(block, at)) != at:
                    blocks.setdefault(block, [first]).append(at)
        firsts.clear()
        count, seen = len(signatures), set()
        for places in blocks.values():
            for one, other in self._pairs_in(places, signatures):
                if one != other and (pair := one * count + other) not in seen:
                    seen.add(pair)
                    yield one, other

    def _pairs_in(self, places: list[int], signatures: list[Signature]) -> Iterator[tuple[int, int]]:
        if len(places) <= _LARGEST_BLOCK:
            yield from combinations(places, 2)
            return
        for keys in zip(*(self._matcher.orders(signatures[at]) for at in places), strict=True):
            ordered = [at for _, at in sorted(zip(keys, places, strict=True))]
            for distance in range(1, _NEIGHBOURS + 1):
                for one, other in zip(ordered, ordered[distance:], strict=False):
                    yield (one, other) if one < other else (other, one)

    def _link(self, one: int, other: int, why: str) -> None:
        self._links.setdefault(one, []).append(Link(other, why))
        self._links.setdefault(other, []).append(Link(one, why))


def _witnesses(members: list[int]) -> list[int]:
    return members if len(members) <= 2 * _WITNESSES else members[:_WITNESSES] + members[-_WITNESSES:]
