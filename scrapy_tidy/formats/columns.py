"""Records as the rows of a table whose columns grow: nested dicts become `a.b` columns."""

from collections.abc import Iterable, Mapping
from typing import Any

from scrapy_tidy.formats.plain import SCALARS, key_text, numbered, simplify

_FLAT = SCALARS | {list}
_MAX_CACHED_KEYS = 50_000
# Starts the tuple of keys that leads to a nested value, since a field's own key may be a tuple too.
_PATH = sentinel("_PATH")


class Columns:
    """Gives each field a column, in order of first appearance. A column never moves.

    `names` starts as the headings that a file already has. A field finds its heading there in any
    letter case. With `flatten` off, a nested dict stays in one cell.
    """

    def __init__(self, names: Iterable[str] = (), *, flatten: bool = True) -> None:
        self.names = list(names)
        self._flatten = flatten
        self._by_name = {name: index for index, name in reversed(list(enumerate(self.names)))}
        self._by_loose_name = {loose_name(name): index for name, index in self._by_name.items()}
        self._by_key: dict[Any, int] = {}
        self._layouts: dict[tuple[Any, ...], list[int]] = {}
        self._keys_in_order: tuple[Any, ...] | None = None

    def row(self, record: Mapping[Any, Any]) -> list[Any]:
        """The record's simplified values, one for each of `names`, which grows first if it must."""
        values = list(record.values())
        if not _FLAT.issuperset(map(type, values)):
            record = _leaves(record, self._flatten)
            values = list(record.values())
        keys = tuple(record)
        if keys == self._keys_in_order:
            return values
        layout = self._layouts.get(keys) or self._lay_out(keys)
        row: list[Any] = [None] * len(self.names)
        for index, value in zip(layout, values, strict=True):
            row[index] = value
        return row

    def _lay_out(self, keys: tuple[Any, ...]) -> list[int]:
        if len(self._layouts) * len(keys) > _MAX_CACHED_KEYS:
            self._layouts.clear()
        places: dict[Any, int] = {}
        used: set[int] = set()
        # A field "a.b" and a nested a.b share a column until one record has both. Then the elder keeps it.
        for key in sorted(keys, key=self._claim):
            index = self._by_key.get(key)
            if index is None or index in used:
                index = self._by_key[key] = self._column_for(_name(key), used)
                self._layouts.clear()
                self._keys_in_order = None
            places[key] = index
            used.add(index)
        layout = self._layouts[keys] = [places[key] for key in keys]
        if layout == list(range(len(self.names))):
            self._keys_in_order = keys
        return layout

    def _claim(self, key: Any) -> int:
        """Fields that have a column choose first, then those with a heading's exact name."""
        return 0 if key in self._by_key else 1 if _name(key) in self._by_name else 2

    def _column_for(self, name: str, used: set[int]) -> int:
        name = next(each for each in numbered(name) if self._by_name.get(each) not in used)
        index = self._by_name.get(name, self._by_loose_name.get(loose_name(name)))
        if index is None or index in used:
            index = self._by_name[name] = len(self.names)
            self.names.append(name)
        return index


def _leaves(record: Mapping[Any, Any], flatten: bool) -> dict[Any, Any]:
    leaves: dict[Any, Any] = {}
    for key, value in record.items():
        if type(value) not in _FLAT:
            if type(value) is not dict or not _FLAT.issuperset(map(type, value.values())):
                value = simplify(value)
            if flatten and type(value) is dict and value:
                _add_nested(leaves, (_PATH, key), value)
                continue
        leaves[key] = value
    return leaves


def _add_nested(leaves: dict[Any, Any], path: tuple[Any, ...], values: dict[Any, Any]) -> None:
    for key, value in values.items():
        if type(value) is dict and value:
            _add_nested(leaves, (*path, key), value)
        else:
            leaves[*path, key] = value


def _name(key: Any) -> str:
    is_path = type(key) is tuple and key[:1] == (_PATH,)
    return ".".join(map(key_text, key[1:])) if is_path else key_text(key)


def loose_name(name: str) -> str:
    """What is left of a heading after people have edited it: any letter case, and spaces around it."""
    return name.strip(' \t\xa0"').casefold()
