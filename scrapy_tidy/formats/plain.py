"""Any Python value as JSON, as JSON-compatible objects, or as the text of a cell. Nothing here raises."""

import dataclasses
from collections.abc import Callable, Container, Iterator, Mapping, Sequence, Set, ValuesView
from datetime import date, time
from decimal import Decimal
from enum import Enum
from itertools import count
from math import isfinite
from typing import Any

import orjson

MAX_DEPTH = 100
TOO_DEEP = "[nested too deeply]"
CIRCULAR = "[circular reference]"

SCALARS = frozenset({str, int, float, bool, type(None)})

# orjson's own reading of a dataclass skips the fields that start with an underscore.
_OPTIONS = orjson.OPT_PASSTHROUGH_DATACLASS
# Unicode's other line breaks, on which str.splitlines() and some JavaScript parsers split.
_LINE_BREAKS = [(char.encode(), b"\\u%04x" % ord(char)) for char in "\x85\u2028\u2029"]


def is_flat(record: Mapping[Any, Any]) -> bool:
    """Whether each of its values is text, a number, a boolean or null."""
    return SCALARS.issuperset(map(type, record.values()))


def is_simple(value: object) -> bool:
    """Whether it is such a value, or a list of them."""
    return type(value) in SCALARS or (type(value) is list and SCALARS.issuperset(map(type, value)))


def to_json(value: object, option: int = 0) -> bytes:
    """One line of compact UTF-8 JSON, with exact numbers. `option` takes orjson's flags."""
    try:
        data = orjson.dumps(value, _for_orjson, _OPTIONS | option)
    except TypeError:
        data = orjson.dumps(_walk(value, _exact_json, set()), option=option)
    # Looking for the last byte of each line break is far quicker than looking for all of it.
    if 0x85 in data or 0xA8 in data or 0xA9 in data:
        for raw, escaped in _LINE_BREAKS:
            data = data.replace(raw, escaped)
    return data


def to_plain(value: object) -> Any:
    """A copy made of dicts, lists, strings, ints, finite floats, booleans and None."""
    return _walk(value, _plain_leaf, set())


def simplify(value: object) -> Any:
    """Like `to_plain`, but Decimals, dates and times keep their types."""
    return _walk(value, lambda leaf: leaf, set())


def to_text(value: object) -> str:
    """What a cell shows: nothing for null, text as it is, and anything else as in JSON."""
    if type(value) is str:
        return well_formed(value)
    if type(value) is float:
        return repr(value) if isfinite(value) else ""
    if type(value) is int and value.bit_length() < 64:
        return str(value)
    if type(value) in (bool, list, dict):
        return to_json(value).decode()
    value = simplify(value)
    if isinstance(value, date | time):
        return value.isoformat()
    return "" if value is None else value if isinstance(value, str) else to_json(value).decode()


def to_joined_text(value: object, separator: str | None) -> str:
    """Like `to_text`, but with a separator, a list is its members with that between them."""
    return (
        separator.join(map(to_text, value))
        if separator is not None and type(value) is list
        else to_text(value)
    )


def cut_to_units(text: str, limit: int) -> str:
    """The start of a text, up to a length in UTF-16 code units, where an emoji counts twice."""
    if len(text) <= limit // 2:
        return text
    return well_formed(text).encode("utf-16-le")[: 2 * limit].decode("utf-16-le", "ignore")


def well_formed(text: str) -> str:
    """Replace lone surrogates, which no file can hold, with U+FFFD."""
    if not text.isascii():
        try:
            text.encode()
        except UnicodeEncodeError:
            return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return text


def to_utf8(text: str) -> bytes:
    try:
        return text.encode()
    except UnicodeEncodeError:
        return well_formed(text).encode()


def key_text(key: object) -> str:
    return "null" if key is None else to_text(key)


def numbered(name: str) -> Iterator[str]:
    """`name`, `name_2`, `name_3`…"""
    yield name
    yield from (f"{name}_{number}" for number in count(2))


def unused_name(name: str, taken: Container[str]) -> str:
    return next(each for each in numbered(name) if each not in taken)


def _walk(value: Any, leaf: Callable[[Any], Any], parents: set[int]) -> Any:
    """Copy `value`, passing each int, Decimal, date and time through `leaf`."""
    kind = type(value)
    if kind is str:
        return well_formed(value)
    if value is None or kind is bool:
        return value
    if kind is float:
        return value if isfinite(value) else None
    if isinstance(value, Decimal):
        return leaf(value) if value.is_finite() else None
    if kind is int or isinstance(value, date | time):
        return leaf(value) if value == value else None  # pandas' NaT is a date unequal to itself.
    if id(value) in parents:
        return CIRCULAR
    if len(parents) > MAX_DEPTH:
        return TOO_DEEP
    parents.add(id(value))
    opened = value if kind is dict or kind is list else _open(value)
    if type(opened) is dict:
        copy: Any = {}
        for key, inner in opened.items():
            name = well_formed(key) if type(key) is str else key_text(key)
            copy[unused_name(name, copy) if name in copy else name] = _walk(inner, leaf, parents)
    elif type(opened) is list:
        copy = [_walk(inner, leaf, parents) for inner in opened]
    else:
        copy = _walk(opened, leaf, parents)
    parents.remove(id(value))
    return copy


def _open(value: Any) -> Any:
    """Take one step from an object of any other type towards the built-in ones."""
    try:
        return _builtin_of(value)
    except Exception:  # The object's own methods ran, and the row must still be written.
        return f"<{type(value).__name__}>"


def _builtin_of(value: Any) -> Any:
    kind = type(value)
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, str):
        return "".join(value)
    if isinstance(value, int | float):
        return int(value) if isinstance(value, int) else float(value)
    if isinstance(value, bytes | bytearray | memoryview):
        return bytes(value).decode(errors="backslashreplace")
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Set):
        # Sorted, so that two runs write the same file.
        return sorted(
            value, key=lambda member: (0, member) if type(member) in (int, float) else (1, str(member))
        )
    if isinstance(value, Sequence | ValuesView | Iterator):
        return list(value)
    if dataclasses.is_dataclass(kind):
        names = [field.name for field in dataclasses.fields(kind)]
    elif hasattr(kind, "__attrs_attrs__"):
        names = [field.name for field in kind.__attrs_attrs__]
    elif hasattr(kind, "model_fields"):  # pydantic
        return dict(value)
    else:
        return value.tolist() if hasattr(kind, "tolist") else str(value)  # NumPy's values have tolist().
    return {name: getattr(value, name) for name in names if hasattr(value, name)}


def _for_orjson(value: object) -> Any:
    if isinstance(value, Iterator | date):
        raise TypeError  # Left to the walk: an iterator can be read only once.
    if isinstance(value, Decimal):
        return _exact_json(value) if value.is_finite() else None
    return _open(value)


def _exact_json(leaf: int | Decimal | date | time) -> Any:
    if isinstance(leaf, date | time):
        return leaf.isoformat()
    # Through Decimal, because str() refuses an int of over 4,300 digits.
    return orjson.Fragment(str(Decimal(leaf)))


def _plain_leaf(leaf: int | Decimal | date | time) -> Any:
    if isinstance(leaf, Decimal):
        if leaf.as_tuple().exponent == 0:
            return int(leaf)
        return float(leaf) if isfinite(leaf) else str(leaf)
    return leaf if isinstance(leaf, int) else leaf.isoformat()
