"""Which fields each run has scraped. One that a spider begins or stops scraping is no change."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from scrapy_tidy.fields.records import by_folded_name, spellings_in
from scrapy_tidy.formats.plain import key_text

_MOST_MET = 100


@dataclass
class FieldNames:
    """The fields that one kind of item had in one run."""

    in_any: dict[str, None] = field(default_factory=dict)  # in their order
    in_all: set[str] | None = None
    _met: set[tuple[Any, ...]] = field(default_factory=set)  # only saves time

    def add(self, names: tuple[Any, ...]) -> None:
        if names not in self._met:
            if len(self._met) == _MOST_MET:
                self._met.clear()
            self._met.add(names)
            texts = dict.fromkeys(name if type(name) is str else key_text(name) for name in names)
            self.in_any.update(texts)
            self.in_all = set(texts) if self.in_all is None else self.in_all.intersection(texts)


@dataclass
class FieldHistory:
    """The fields that one kind of item has had, over the runs of a baseline. They count from 1."""

    since: dict[str, int] = field(default_factory=dict)  # the run that first had each field
    in_all: list[str] = field(default_factory=list)  # the fields that every record of the last run had

    @property
    def last_addition(self) -> int:
        return max(self.since.values(), default=0)

    def after(self, run: int, names: FieldNames) -> FieldHistory:
        since = self.since | {name: run for name in names.in_any if name not in self.since}
        return FieldHistory(since, sorted(names.in_all or ()))

    def respellings(self, names: Collection[str]) -> dict[str, str]:
        """The known fields that are among `names` only in another spelling, as `Price` is as `price`."""
        index = by_folded_name(names)
        found = {name: spellings_in(index, [name]) for name in self.since if name not in names}
        # Two names that began in one run were there together, and so are two fields.
        return {
            name: each[0]
            for name, each in found.items()
            if len(each) == 1 and self.since.get(each[0]) != self.since[name]
        }

    def respelt(self, respellings: Mapping[str, str]) -> FieldHistory:
        """It keeps the old spellings too, for the records that no run has seen since."""
        since = self.since | {new: self.since.get(new, self.since[old]) for old, new in respellings.items()}
        return FieldHistory(since, [respellings.get(name, name) for name in self.in_all])

    def added_after(self, run: int) -> list[str]:
        return [name for name, first in self.since.items() if first > run]

    def stopped(self, names: Iterable[str]) -> list[str]:
        """The fields that every record had, and that are not among these `names`."""
        return sorted(set(self.in_all).difference(names))
