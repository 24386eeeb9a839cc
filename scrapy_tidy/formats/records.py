"""A record is one item as a dict. This module finds fields in it."""

from collections.abc import Mapping
from typing import Any

Record = dict[Any, Any]

_MISSING = sentinel("_MISSING")


def exact_value(record: Mapping[Any, Any], path: str, default: object = None) -> Any:
    """The field of exactly that name, or else the nested one that a dotted path leads to."""
    if path in record:
        return record[path]
    if "." not in str(path):
        return default
    value: Any = record
    for key in str(path).split("."):
        if not isinstance(value, Mapping) or key not in value:
            return default
        value = value[key]
    return value


def select_fields(record: Record, headings: Mapping[str, str], *, keep_missing: bool = False) -> Record:
    """The chosen fields, under their headings."""
    chosen = {}
    for field, heading in headings.items():
        value = exact_value(record, field, _MISSING)
        if value is not _MISSING:
            chosen[heading] = value
        elif keep_missing:
            chosen[heading] = None
    return chosen
