"""The fields at one place in a record, its top level or one nested record, each with its plan."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from typing import Any

from scrapy_tidy.fields.column import Column
from scrapy_tidy.fields.field import Field
from scrapy_tidy.fields.plan import Plan
from scrapy_tidy.fields.records import (
    Adapter,
    AdapterFor,
    BoundedCache,
    Record,
    find_name,
    is_empty,
    value_at,
)
from scrapy_tidy.fields.tally import FieldTally
from scrapy_tidy.fields.types import TYPES
from scrapy_tidy.settings.declarations import Declaration

MAX_PLANS = 2000

_is_qualifier = re.compile("|".join(word for each in TYPES.values() for word in each.looks_at)).search


@dataclass(slots=True, eq=False)
class Slot:
    """All that a normalizer holds for one field."""

    field: Field
    plan: Plan
    column: Column
    tally: FieldTally
    is_list: bool  # whether the option `many` makes a list of a single text too


@dataclass(slots=True, eq=False)
class SlotLayout:
    """What is known of the records that have one list of field names."""

    names: tuple[Any, ...]
    slots: tuple[Slot, ...]  # one for each name
    with_raw: tuple[tuple[Any, Slot], ...]  # the fields whose raw_ sibling is there too
    qualifiers: tuple[Any, ...]  # the fields that readers of other fields look at, such as `currency`


class Scope:
    """The fields of one level of a record (the top, or one nested record), each with its `Slot`."""

    def __init__(
        self,
        prefix: str,
        adapter: Adapter,
        settings: Mapping[str, Declaration],
        make_slot: Callable[[str, str, Declaration], Slot],
    ) -> None:
        metadata, self.names = adapter.declarations, adapter.field_names
        self._prefix, self._metadata, self._make_slot = prefix, metadata, make_slot
        self._slots: dict[str, Slot] = {}
        self.layouts = BoundedCache(self._lay_out)
        here = {path.removeprefix(prefix): each for path, each in settings.items() if path.startswith(prefix)}
        declared = [*metadata.items(), *((name, each) for name, each in here.items() if "." not in name)]
        self.borrowers = _sources_first({name: each["from"] for name, each in declared if each.get("from")})
        self.defaulted = list(
            dict.fromkeys(name for name, each in declared if each.get("default") is not None)
        )

    def slot(self, name: str) -> Slot:
        if name not in self._slots:
            self._slots[name] = self._make_slot(name, self._prefix + name, self._metadata.get(name, {}))
        return self._slots[name]

    def _lay_out(self, names: tuple[Any, ...]) -> SlotLayout:
        if len(self._slots) > MAX_PLANS + len(names):  # this record's own plans stay, however wide it is
            self._slots = {name: self._slots[name] for name in names if name in self._slots}
            self.layouts.clear()
        slots, present = tuple(self.slot(str(name)) for name in names), set(names) - {None}
        pairs = zip(names, slots, strict=True)
        with_raw = tuple((name, slot) for name, slot in pairs if slot.field.raw_name in present)
        qualifiers = tuple(name for name in names if _is_qualifier(str(name).lower()))
        return SlotLayout(names, slots, with_raw, qualifiers)

    def borrow(self, record: Record, top: Mapping[Any, Any], adapter_for: AdapterFor) -> Record:
        """Fill each empty field that has the option `from`."""
        for name in self.borrowers:
            key = find_name(record, name) or name
            field, plan = self.slot(key).field, self.slot(key).plan
            own, source = record.get(key), field.spec.source or ""
            if (is_empty(own) or field.means_null(own)) and is_empty(record.get(field.raw_name)):
                candidates = (
                    # The text as scraped, if the record was cleaned before.
                    record.get(self.slot(find_name(record, source) or source).field.raw_name or ""),
                    value_at(record, source, adapter_for),
                    value_at(top, source, adapter_for),
                )
                record = {**record, key: plan.borrow(next((c for c in candidates if not is_empty(c)), None))}
        return record

    def lacking_default(self, record: Record) -> Iterator[tuple[Any, Slot]]:
        """The fields that have a default, and are empty but not refused."""
        for name in self.defaulted:
            key = find_name(record, name) or name
            slot = self.slot(key)
            if is_empty(record.get(key)) and is_empty(record.get(slot.field.raw_name)):
                yield key, slot


def _sources_first(sources: Mapping[str, str]) -> list[str]:
    """A field may take its value from one that takes its own from a third."""
    graph = {name: [source] if source in sources else [] for name, source in sources.items()}
    try:
        return list(TopologicalSorter(graph).static_order())
    except CycleError:
        return [*sources]
