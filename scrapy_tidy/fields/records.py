"""How the engine sees records that are not plain dicts, and finds fields in them."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, Protocol

from scrapy_tidy.formats.plain import MAX_DEPTH, SCALARS, is_flat
from scrapy_tidy.formats.records import Record as Record
from scrapy_tidy.settings.declarations import Declaration
from scrapy_tidy.values.names import fold_name

COLLECTIONS = (list, tuple, set, frozenset)
# Cleaning adds these only to a record that gives cause to. They speak of it, and are no part of its data.
MARKS = ("sponsored", "tidy_errors")


class Adapter(Protocol):
    """One class of item."""

    item_class: type
    field_names: tuple[str, ...]  # that the class declares
    declarations: Mapping[str, Declaration]  # from its fields' metadata

    def open(self, item: Any) -> Record: ...

    def rebuild(self, item: Any, record: Record) -> Any:
        """A new item like `item` that holds `record`."""


# The adapter of a class, or None if its instances are not records.
AdapterFor = Callable[[type], Adapter | None]


class MappingAdapter:
    item_class: type = dict

    def __init__(self, declarations: Mapping[str, Declaration], field_names: tuple[str, ...] = ()) -> None:
        self.declarations, self.field_names = declarations, field_names

    def open(self, item: Any) -> Record:
        return item if type(item) is dict else dict(item)

    def rebuild(self, item: Any, record: Record) -> Any:
        return record


MAPPING: Adapter = MappingAdapter({})


def mappings_only(cls: type) -> Adapter | None:
    return MAPPING if cls is dict or issubclass(cls, Mapping) else None


def as_plain(value: Any, adapter_for: AdapterFor) -> Any:
    """The value with every item in it as a dict."""
    if type(value) is dict and is_flat(value):
        return value.copy()
    try:
        return _as_plain(value, adapter_for, 0)
    except RecursionError:
        adapter = adapter_for(type(value))
        return adapter.open(value) if adapter else value


def _as_plain(value: Any, adapter_for: AdapterFor, depth: int) -> Any:
    if depth > MAX_DEPTH:
        raise RecursionError
    if isinstance(value, list | tuple):
        return [each if type(each) in SCALARS else _as_plain(each, adapter_for, depth + 1) for each in value]
    if adapter := adapter_for(type(value)):
        return {
            name: each if type(each) in SCALARS else _as_plain(each, adapter_for, depth + 1)
            for name, each in adapter.open(value).items()
        }
    return value


def copy_of(record: Record, adapter_for: AdapterFor) -> Record:
    """For a record that must wait. Whoever made it may fill it, or what is nested in it, again meanwhile."""
    try:
        return record.copy() if is_flat(record) else _copy(record, adapter_for, 0)
    except RecursionError:
        return record.copy()


def _copy(value: Any, adapter_for: AdapterFor, depth: int) -> Any:
    """Not `deepcopy`, which would copy a response, and fail on a generator."""
    if depth > MAX_DEPTH:
        raise RecursionError
    cls = type(value)
    if cls in SCALARS:
        return value
    if cls in COLLECTIONS:
        return cls([_copy(each, adapter_for, depth + 1) for each in value])
    if (adapter := adapter_for(cls)) is None or adapter.item_class is not cls:
        return value
    fields = {name: _copy(each, adapter_for, depth + 1) for name, each in adapter.open(value).items()}
    return adapter.rebuild(value, fields)


def find_name(record: Mapping[Any, Any], name: str) -> Any:
    """The record's own spelling of a name, or None."""
    if name in record:
        return name
    folded = fold_name(name)
    return next((key for key in record if isinstance(key, str) and fold_name(key) == folded), None)


def by_folded_name(keys: Iterable[Any]) -> dict[str, list[str]]:
    index: dict[str, list[str]] = {}
    for key in keys:
        if isinstance(key, str):
            index.setdefault(fold_name(key), []).append(key)
    return index


def spellings(keys: Iterable[Any], names: Iterable[str]) -> tuple[str, ...]:
    """The keys that are one of `names`, however spelt, in the order of `names`."""
    return spellings_in(by_folded_name(keys), names)


def spellings_in(index: Mapping[str, list[str]], names: Iterable[str]) -> tuple[str, ...]:
    found = []
    for name in names:
        keys = index.get(fold_name(name), [])
        found += [name] if name in keys else keys
    return tuple(found)


def value_at(record: Mapping[Any, Any], path: str, adapter_for: AdapterFor = mappings_only) -> Any:
    """The value of a name or dotted path, or None. A path through a list gives a list."""
    if (key := find_name(record, path)) is not None:
        return record[key]
    head, _, rest = path.partition(".")
    if not rest or (key := find_name(record, head)) is None:
        return None

    def inside(value: Any) -> Any:
        adapter = adapter_for(type(value))
        return value_at(adapter.open(value), rest, adapter_for) if adapter else None

    nested = record[key]
    return [inside(each) for each in nested] if isinstance(nested, list | tuple) else inside(nested)


def is_empty(value: Any) -> bool:
    """`0` and `False` are values."""
    if isinstance(value, str):
        return not value or value.isspace()
    if isinstance(value, float):
        return value != value
    return value is None or (isinstance(value, (list, tuple, dict, set)) and not value)


class BoundedCache(dict[tuple[Any, ...], Any]):
    """A dict that makes a missing value with `build`, and is emptied when it grows too large.

    Most are keyed by a record's field names, of which a site has few.
    """

    def __init__(self, build: Callable[[tuple[Any, ...]], Any]) -> None:
        self._build, self._size = build, 0

    def __missing__(self, names: tuple[Any, ...]) -> Any:
        self._size += len(names) + 1
        if self._size > 50_000:
            self.clear()
            self._size = len(names)
        layout = self[names] = self._build(names)
        return layout
