"""The adapter of each item class: how to read an item as a dict, and to make a new one from a dict."""

import copy
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache, partial
from inspect import getattr_static
from types import MemberDescriptorType
from typing import Any

from itemadapter import ItemAdapter
from scrapy import Item

from scrapy_tidy.crawl.compat import values_of
from scrapy_tidy.crawl.subclasses import has_attribute_fields, merge_names, users_class, widen
from scrapy_tidy.fields.declarations import parse_declaration
from scrapy_tidy.fields.records import MAPPING, Adapter, BoundedCache, Record, mappings_only
from scrapy_tidy.settings.converters import convert
from scrapy_tidy.settings.declarations import Declaration

_MISSING = sentinel("_MISSING")


def open_item(item: Any) -> Record:
    """A new dict of the item's fields that are set."""
    return _opener(type(item))(item)  # type: ignore[arg-type]


@lru_cache(maxsize=1024)
def _opener(cls: type) -> Callable[[Any], Record]:
    """The common kinds of item go without an ItemAdapter, which triples the cost."""
    if issubclass(cls, Item):
        is_plain = cls.__getitem__ is Item.__getitem__ and cls.keys is Item.keys
        return (lambda item: values_of(item).copy()) if is_plain else dict
    if not has_attribute_fields(cls):
        return lambda item: dict(ItemAdapter(item))
    if users_class(cls) is not cls:
        return _open_widened
    return partial(_attributes, names=tuple(field_metadata(cls)))


def _attributes(item: Any, names: Iterable[str]) -> Record:
    return {name: value for name in names if (value := getattr(item, name, _MISSING)) is not _MISSING}


def _open_widened(item: Any) -> Record:
    """Without the added fields that only other items of its class have."""
    held, added = vars(item), item.__tidy_added__
    return _attributes(item, [name for name in item.__tidy_fields__ if name in held or name not in added])


def field_metadata(cls: type) -> dict[str, Mapping[str, Any]]:
    """The metadata of each field that the user's class declares."""
    cls = users_class(cls)
    names = ItemAdapter.get_field_names_from_class(cls) or ()
    return {name: ItemAdapter.get_field_meta_from_class(cls, name) for name in names}


def field_order(cls: type, present: Iterable[str]) -> list[str]:
    """The fields that the user's class declares, and each other one after the field that it follows."""
    return merge_names(field_metadata(cls), present)


def adapter_for(cls: type) -> Adapter | None:
    """The adapter of a class, or None if it is no item class. Bad `tidy` metadata raises SettingsError."""
    return MAPPING if cls is dict else _adapter_for(cls)


@lru_cache(maxsize=1024)
def _adapter_for(cls: type) -> Adapter | None:
    if (base := users_class(cls)) is not cls:
        return _adapter_for(base)
    if not ItemAdapter.is_item_class(cls):
        return mappings_only(cls)
    if issubclass(cls, Item):
        return _ScrapyItemAdapter(cls)
    return _AttributeAdapter(cls) if has_attribute_fields(cls) else _GenericAdapter(cls)


class _GenericAdapter:
    """For dict subclasses, and classes for which the user has registered an adapter with itemadapter."""

    def __init__(self, cls: type) -> None:
        self.item_class, self.field_names = cls, tuple(ItemAdapter.get_field_names_from_class(cls) or ())
        self.declarations: Mapping[str, Declaration] = {
            name: convert(f"{cls.__name__}.{name}", parse_declaration, given)
            for name in self.field_names
            if (given := _tidy_metadata(cls, name)) is not None
        }
        self._classes = BoundedCache(self._class_for)

    def open(self, item: Any) -> Record:
        return open_item(item)

    def rebuild(self, item: Any, record: Record) -> Any:
        try:
            new = ItemAdapter(copy.copy(item) if isinstance(item, dict) else copy.deepcopy(item))
            if isinstance(item, dict):
                new.clear()  # so that derived fields sit beside their field
            new.update(record)
        except KeyError, AttributeError, TypeError:  # it has no place for a derived field
            return record
        return new.item

    def _class_for(self, names: tuple[Any, ...]) -> type | None:
        """The class itself if it has these fields, else its subclass. None if that can't have them."""
        order = field_order(self.item_class, names)
        if len(order) == len(self.field_names):
            return self.item_class
        return widen(self.item_class, order)


class _ScrapyItemAdapter(_GenericAdapter):
    """For subclasses of `scrapy.Item`."""

    def rebuild(self, item: Any, record: Record) -> Any:
        cls = self._classes[tuple(record)]
        if cls is None:
            return record
        new = cls.__new__(cls)
        vars(new).update(vars(item))
        Item.__init__(new)  # not the class's own, so that no code of the user's runs on the cleaned values
        values_of(new).update(record)
        return new


class _AttributeAdapter(_GenericAdapter):
    """For dataclasses, attrs and pydantic. No `__init__` or validator runs again on the cleaned values."""

    def __init__(self, cls: type) -> None:
        super().__init__(cls)
        self._slots = [
            name
            for each in cls.__mro__
            for name, member in vars(each).items()
            if isinstance(member, MemberDescriptorType)
        ]
        members = {name: getattr_static(cls, name, None) for name in self.field_names}
        self._read_only = {
            name for name, each in members.items() if isinstance(each, property) and not each.fset
        }
        self._is_pydantic = hasattr(cls, "model_construct")

    def rebuild(self, item: Any, record: Record) -> Any:
        cls = self._classes[tuple(record)]
        if cls is None:
            return record
        new = object.__new__(cls)
        if hasattr(item, "__dict__") and hasattr(new, "__dict__"):
            vars(new).update(vars(item))
            for name in getattr(item, "__tidy_added__", ()):  # It keeps only those in the record.
                vars(new).pop(name, None)
        for name in self._slots:
            if name not in record and (value := getattr(item, name, _MISSING)) is not _MISSING:
                # pydantic keeps its own sets and dicts in slots.
                object.__setattr__(new, name, copy.copy(value) if type(value) in (set, dict) else value)
        for name, value in record.items():
            if name not in self._read_only:
                object.__setattr__(new, name, value)
        if self._is_pydantic:  # for `model_dump(exclude_unset=True)`
            new.model_fields_set.update(
                name for name in record if record[name] is not getattr(item, name, None)
            )
        return new


def _tidy_metadata(cls: type, name: str) -> Any:
    metadata = ItemAdapter.get_field_meta_from_class(cls, name)
    pydantic_extra = metadata.get("json_schema_extra")
    return metadata.get("tidy", pydantic_extra.get("tidy") if isinstance(pydantic_extra, Mapping) else None)
