"""How complete a record is, and how one fills its nulls from others."""

from typing import Any

from scrapy_tidy.dedup.layout import Family, LayoutCache
from scrapy_tidy.fields.records import MARKS, Adapter, AdapterFor, Record, is_empty

_DEEPEST = 10  # below this, a nested record counts as one value
_MOST_CONTACTS = 100


def completeness(
    record: Record, adapter: Adapter, layouts: LayoutCache, adapter_for: AdapterFor, prefix: str = ""
) -> int:
    """Higher for fewer nulls. An absent field is a null. Of derived fields, only currencies count."""
    score = 0
    for name, family in layouts.of(record, adapter, prefix).families.items():
        if family.is_ignored or name in MARKS:
            continue
        if inner := _inner_adapter(record[name], adapter_for, prefix):
            score += completeness(inner.open(record[name]), inner, layouts, adapter_for, f"{prefix}{name}.")
        elif _has_value(record, family):
            score += 1 if family.currency and is_empty(record[family.currency]) else 2
    return score


class Merge:
    """One record, whose nulls others fill. Each filling takes only as long as the other record is wide.

    A field goes together with its derived fields: a price never gets another price's currency.
    """

    def __init__(
        self,
        record: Record,
        adapter: Adapter,
        layouts: LayoutCache,
        adapter_for: AdapterFor,
        prefix: str = "",
    ) -> None:
        self._original, self._record, self._adapter = record, dict(record), adapter
        self._layouts, self._adapter_for, self._prefix = layouts, adapter_for, prefix
        self._relatives: dict[Any, dict[Any, None]] = {}  # each name's family, as far as it has been met
        self._nested: dict[Any, Merge] = {}
        self._taken: set[Any] = set()
        self._learn_families(record)

    def fill(self, other: Record, displaced: Record) -> None:
        """Refused text that gives way to a value goes to `displaced`."""
        self._learn_families(other)
        names = dict.fromkeys(each for name in other for each in self._relatives.get(name, (name,)))
        for name, family in self._families(names).items():
            if name not in MARKS and not self._fill_nested(name, other.get(name), displaced):
                taken = self._to_take(family, other, displaced)
                self._record |= taken
                self._taken.update(taken)

    def result(self) -> Record:
        """The original itself, if nothing was taken. Derived fields sit beside their field."""
        record, taken = dict(self._record), set(self._taken)
        for name, nested in self._nested.items():
            if (filled := nested.result()) is not nested._original:
                record[name] = nested._adapter.rebuild(record[name], filled)
                taken.add(name)
        if not taken:
            return self._original
        families = self._families(record).items()
        moved = {name: family.names for name, family in families if not taken.isdisjoint(family.names)}
        return {each: record[each] for name in record for each in moved.get(name, (name,))}

    def _fill_nested(self, name: Any, theirs: Any, displaced: Record) -> bool:
        ours = self._record.get(name)
        inner = _inner_adapter(ours, self._adapter_for, self._prefix)
        their_inner = _inner_adapter(theirs, self._adapter_for, self._prefix)
        if not (inner and their_inner):
            return False
        if name not in self._nested:
            prefix = f"{self._prefix}{name}."
            self._nested[name] = Merge(inner.open(ours), inner, self._layouts, self._adapter_for, prefix)
        self._nested[name].fill(their_inner.open(theirs), displaced)
        return True

    def _to_take(self, family: Family, other: Record, displaced: Record) -> Record:
        record, name = self._record, family.names[0]
        if len(family.names) == 1 and (more := self._more_contacts(name, other)):
            return {name: [*record[name], *more]}
        if _has_value(record, family) or name in self._nested:
            lacks_currency = family.currency and is_empty(record.get(family.currency))
            is_same = lacks_currency and record.get(name) == other.get(name)
            return _values(other, (family.currency,)) if is_same else {}
        refused = _values(record, family.names)
        if not _has_value(other, family) and (refused or not _values(other, family.names)):
            return {}
        displaced |= {
            f"{self._prefix}{each}": text for each, text in refused.items() if text != other.get(each)
        }
        return {each: other.get(each) for each in family.names if each in other or each in record}

    def _more_contacts(self, name: Any, other: Record) -> list[Any]:
        """Two lists of phones or emails are both true."""
        ours, theirs = self._record.get(name), other.get(name)
        if type(ours) is not list or type(theirs) is not list or not 0 < len(ours) < _MOST_CONTACTS:
            return []
        is_contact = self._layouts.of(other, self._adapter, self._prefix).kinds[name] in ("phone", "email")
        return [each for each in theirs if is_contact and each is not None and each not in ours]

    def _learn_families(self, record: Record) -> None:
        for name, family in self._families(record).items():
            if len(family.names) > 1:
                relatives = self._relatives.setdefault(name, {})
                relatives |= dict.fromkeys(family.names)
                self._relatives |= dict.fromkeys(family.names, relatives)

    def _families(self, record: Record) -> dict[Any, Family]:
        return self._layouts.of(record, self._adapter, self._prefix).families


def _inner_adapter(value: Any, adapter_for: AdapterFor, prefix: str) -> Adapter | None:
    return adapter_for(type(value)) if prefix.count(".") < _DEEPEST else None


def _has_value(record: Record, family: Family) -> bool:
    """An "up to" price has only its maximum."""
    return not is_empty(record.get(family.names[0])) or not is_empty(
        family.maximum and record.get(family.maximum)
    )


def _values(record: Record, names: tuple[Any, ...]) -> Record:
    return {name: record[name] for name in names if not is_empty(record.get(name))}
