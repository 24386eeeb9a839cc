"""What is remembered of each record: four bytes a value, which tell in what fields two records differ."""

from array import array
from typing import Any, NamedTuple
from zlib import crc32

from orjson import dumps

from scrapy_tidy.dedup.digests import canonical_json
from scrapy_tidy.dedup.keys import Keyed
from scrapy_tidy.dedup.shapes import Shape
from scrapy_tidy.dedup.verdicts import Differences

BLANKS = (b"null", b"[]", b"{}", b'""')  # as JSON
_MAX = "_max"
_EMPTY = frozenset(map(crc32, BLANKS))


class Fingerprint(NamedTuple):
    spelt: dict[str, int]  # by name: each value as it is
    facts: dict[str, int]  # by label: each value in its one spelling
    site: int  # 0 if unknown

    def differences(self, other: Fingerprint) -> Differences:
        """The fields that differ in any way, or that only one of the two has."""
        if self.spelt == other.spelt:
            return Differences()
        return Differences.between(self.spelt, other.spelt, _EMPTY)


class Fingerprints:
    """The fingerprints of a run's records, packed in one array. The place of each there is its id."""

    def __init__(self, state: dict[str, Any] | None = None) -> None:
        self._words = array("I", state["words"] if state else b"")
        self._shapes: list[tuple[tuple[str, ...], ...]] = list(state["shapes"]) if state else []
        self._numbers = {shape: number for number, shape in enumerate(self._shapes)}
        self._latest: Shape | None = None

    def add(self, record: Keyed) -> int:
        shape, words = record.shape, self._words
        if shape is not self._latest:
            self._latest, fields = shape, (shape.names, shape.labels)
            self._number = self._numbers.setdefault(fields, len(self._shapes))
            if self._number == len(self._shapes):
                self._shapes.append(fields)
        values, print_id = [record.site, *record.values.values(), *record.folded.values()], len(words)
        try:
            words.fromlist([self._number, *map(crc32, map(dumps, values))])
        except TypeError:
            words.fromlist([self._number, *map(crc32, map(canonical_json, values))])
        return print_id

    def get(self, print_id: int) -> Fingerprint:
        names, labels = self._shapes[self._words[print_id]]
        site, *marks = self._words[print_id + 1 : print_id + 2 + len(labels)]
        facts = dict(zip(labels, marks, strict=True))  # a folded value comes later, and so wins
        if not _EMPTY.isdisjoint(marks):
            facts = {label: mark for label, mark in facts.items() if mark not in _EMPTY}
        for label in facts:
            if label.endswith(_MAX) and (low := label.removesuffix(_MAX)) in facts:
                facts[low] += facts[label]  # a range is one value: $5-$9 contradicts $5
        return Fingerprint(dict(zip(names, marks, strict=False)), facts, 0 if site in _EMPTY else site)

    def forget(self, print_id: int) -> None:
        """Remove the latest one."""
        del self._words[print_id:]

    def state(self) -> dict[str, Any]:
        return {"words": self._words.tobytes(), "shapes": list(self._shapes)}
