"""The empty item that a loader starts from."""

import dataclasses
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from inspect import Parameter, signature
from typing import Any

lazy import attrs

from scrapy_tidy.fields.records import Record


def blank_item(cls: Any) -> Any:
    """An item with its class's defaults, and null for each field that has none."""
    if cls is dict or issubclass(cls, Mapping):
        return cls()
    if construct := getattr(cls, "model_construct", None):  # pydantic
        return construct()
    with suppress(Exception):  # its validators, or its `__post_init__`, may not take null
        return cls(**_nulls_for_required(cls))
    item = object.__new__(cls)
    for name, default in _defaults(cls).items():
        object.__setattr__(item, name, default)
    return item


def _defaults(cls: Any) -> Record:
    """Of each field of a dataclass or attrs class. Null for one that has none, or needs the others for it."""
    if dataclasses.is_dataclass(cls):
        return {field.name: _dataclass_default(field) for field in dataclasses.fields(cls)}
    return {field.name: _attrs_default(field.default) for field in cls.__attrs_attrs__}


def _dataclass_default(field: dataclasses.Field[Any]) -> Any:
    if field.default_factory is not dataclasses.MISSING:
        return field.default_factory()
    return None if field.default is dataclasses.MISSING else field.default


def _attrs_default(default: Any) -> Any:
    if hasattr(default, "takes_self"):  # a Factory
        return None if default.takes_self else default.factory()
    return None if default is attrs.NOTHING else default


@lru_cache(maxsize=1024)
def _nulls_for_required(cls: type) -> dict[str, None]:
    by_name = (Parameter.POSITIONAL_OR_KEYWORD, Parameter.KEYWORD_ONLY)
    parameters = signature(cls).parameters.values()
    return {
        each.name: None for each in parameters if each.default is Parameter.empty and each.kind in by_name
    }
