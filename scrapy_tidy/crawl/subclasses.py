"""Gives each of the user's item classes one subclass, of the same name, with room for derived fields.

The subclass gains a field when an item first needs it, so that all items of one class stay of one class.
"""

import dataclasses
import operator
import warnings
from abc import ABCMeta
from collections.abc import Callable, Iterable
from functools import lru_cache
from keyword import iskeyword
from typing import Any

from itemadapter import ItemAdapter
from itemadapter.adapter import AttrsAdapter, PydanticAdapter
from scrapy import Field, Item
lazy import attrs

from scrapy_tidy.crawl.compat import is_frozen

_COMPARISONS = (operator.lt, operator.le, operator.gt, operator.ge)


def has_attribute_fields(cls: type) -> bool:
    """Whether it is a dataclass, an attrs class or a pydantic model."""
    return not issubclass(cls, dict) and (
        dataclasses.is_dataclass(cls) or AttrsAdapter.is_item_class(cls) or PydanticAdapter.is_item_class(cls)
    )


def users_class(cls: type) -> type:
    """The class itself, or the one that it was made from here."""
    base: type = vars(cls).get("__tidy_base__", cls)
    return base


def merge_names(known: Iterable[str], present: Iterable[str]) -> list[str]:
    """The known names in their order, with each other name after the one that it follows in `present`."""
    order, previous = list(known), None
    for name in present:
        if name not in order:
            order.insert(0 if previous is None else order.index(previous) + 1, name)
        previous = name
    return order


def widen(base: type, names: Iterable[str]) -> type | None:
    """The subclass of `base`, which from now on has all of these fields. None if it can't have them."""
    try:
        cls = _subclass_of(base)
        order = merge_names(cls.__tidy_fields__, names)
        if new := [name for name in order if name not in cls.__tidy_fields__]:
            _add_fields(cls, new, order)
            cls.__tidy_fields__, cls.__tidy_added__ = tuple(order), (*cls.__tidy_added__, *new)
    except Exception:  # A name can't be an attribute, or the library refuses it.
        return None
    widened: type = cls
    return widened


class _Widened:
    """The subclass's first base. It hides the subclass from the hooks with which people register theirs."""

    __slots__ = ()

    def __init_subclass__(cls, **options: Any) -> None:
        pass

    @classmethod
    def __pydantic_init_subclass__(cls, **options: Any) -> None:
        pass

    def __reduce_ex__(self: Any, protocol: Any) -> tuple[Any, ...]:
        """Pickle can't import a class that was made on the fly, so it is made again."""
        return _restore, (self.__tidy_base__, self.__tidy_fields__, *_state_of(self))


@lru_cache(maxsize=1024)
def _subclass_of(base: Any) -> Any:
    namespace = {"__module__": base.__module__, "__qualname__": base.__qualname__, "__doc__": base.__doc__}
    bases = (_Widened, base)
    cls: Any
    if PydanticAdapter.is_item_class(base):
        cls = type(base)(base.__name__, bases, namespace)
    else:  # Past the metaclass's own code, which may keep a register too.
        make: Any = ABCMeta.__new__ if isinstance(base, ABCMeta) else type.__new__
        cls = make(type(base), base.__name__, bases, namespace)
    cls.__tidy_base__, cls.__tidy_added__ = base, ()
    cls.__tidy_fields__ = tuple(ItemAdapter.get_field_names_from_class(base) or ())
    if issubclass(base, Item):
        return cls
    if dataclasses.is_dataclass(base):
        frozen = is_frozen(cls)
        dataclasses.dataclass(cls, init=False, repr=False, eq=False, match_args=False, frozen=frozen)
    if not PydanticAdapter.is_item_class(base):
        cls.__init__, cls.__repr__ = _init, _repr
    if base.__eq__ is not object.__eq__:
        cls.__eq__ = _equal
    cls.__hash__ = base.__hash__
    for compare in _COMPARISONS:
        name = f"__{compare.__name__}__"
        if getattr(base, name) is not getattr(object, name):
            setattr(cls, name, _compared_as_base(compare))
    return cls


def _add_fields(cls: Any, new: list[str], order: list[str]) -> None:
    if issubclass(cls, Item):
        cls.fields = {name: cls.fields.get(name, Field()) for name in order}
        return
    if not all(name.isidentifier() and not iskeyword(name) and name[0] != "_" for name in new):
        raise ValueError(new)
    if dataclasses.is_dataclass(cls):
        _add_dataclass_fields(cls, new, order)
    elif AttrsAdapter.is_item_class(cls):
        _add_attrs_fields(cls, new, order)
    else:
        _add_pydantic_fields(cls, new, order)
    for name in new:
        if any(name in vars(each) for each in cls.__tidy_base__.__mro__):
            setattr(cls, name, _Inherited(name))


class _Inherited:
    """Lets an added field hide a property of the same name, on only the items that have the field."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __get__(self, item: Any, cls: Any) -> Any:
        return getattr(super(cls, cls if item is None else item), self._name)


def _add_dataclass_fields(cls: Any, new: list[str], order: list[str]) -> None:
    specs = [(name, Any, dataclasses.field(default=None, kw_only=True)) for name in new]
    added = {field.name: field for field in dataclasses.fields(dataclasses.make_dataclass("Added", specs))}
    cls.__dataclass_fields__ = _DataclassFields(dict.fromkeys(order) | cls.__dataclass_fields__ | added)


class _DataclassFields:
    """Shows all fields on the class. On an item, it leaves out the added ones that only other items have."""

    def __init__(self, fields: dict[str, Any]) -> None:
        self._fields = fields

    def __get__(self, item: Any, cls: Any) -> dict[str, Any]:
        if item is None:
            return self._fields
        absent = set(cls.__tidy_added__).difference(vars(item))
        return {name: field for name, field in self._fields.items() if name not in absent}


def _add_attrs_fields(cls: Any, new: list[str], order: list[str]) -> None:
    """attrs asks only the class for its fields, so an item that lacks one shows it as null."""

    def arrange(_: type, added: list[Any]) -> list[Any]:
        return sorted([*attrs.fields(cls), *added], key=lambda field: order.index(field.name))

    specs = {name: attrs.field(default=None, kw_only=True) for name in new}
    template = attrs.make_class("Added", specs, init=False, repr=False, eq=False, field_transformer=arrange)
    cls.__attrs_attrs__ = attrs.fields(template)
    for name in new:
        setattr(cls, name, None)


def _add_pydantic_fields(cls: Any, new: list[str], order: list[str]) -> None:
    namespace = {"__module__": cls.__module__, "__annotations__": dict.fromkeys(new, Any)}
    with warnings.catch_warnings(action="ignore"):  # that a field shadows a property
        template = type(cls)("Added", (cls,), namespace | dict.fromkeys(new))
        fields = cls.model_fields
        arranged = {name: fields.get(name) or template.model_fields[name] for name in order}
        fields.clear()
        fields.update(arranged)
        cls.model_rebuild(force=True, raise_errors=False)


def _init(item: Any, /, *args: Any, **values: Any) -> None:
    """Takes the added fields too, as `dataclasses.replace` and `attrs.evolve` need."""
    added = {name: values.pop(name) for name in item.__tidy_added__ if name in values}
    vars(item).update(added)  # Before, for a `__post_init__` that reads them.
    item.__tidy_base__.__init__(item, *args, **values)
    vars(item).update(added)  # After, because pydantic's dataclasses start afresh.


def _repr(item: Any) -> str:
    text: str = item.__tidy_base__.__repr__(item)
    added = ", ".join(f"{name}={value!r}" for name, value in _added_values(item).items())
    if not added or not text.endswith(")"):
        return text
    return f"{text[:-1]}{'' if text.endswith('()') else ', '}{added})"


def _equal(item: Any, other: Any) -> Any:
    """Equal by the user's class's own rule, and in the added fields. An absent one equals a null one."""
    if users_class(type(other)) is not item.__tidy_base__:
        return _narrowed(item) == other
    return _narrowed(item) == _narrowed(other) and all(
        getattr(item, name, None) == getattr(other, name, None) for name in item.__tidy_added__
    )


def _compared_as_base(compare: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    """dataclasses and attrs order only items of exactly one class."""
    return lambda item, other: compare(_narrowed(item), _narrowed(other))


def _added_values(item: Any) -> dict[str, Any]:
    return {name: value for name, value in vars(item).items() if name in item.__tidy_added__}


def _narrowed(item: Any) -> Any:
    """The item as an instance of the user's own class, without the added fields."""
    base = users_class(type(item))
    if base is type(item):
        return item
    attributes, slots = _state_of(item)
    own = {name: value for name, value in attributes.items() if name not in item.__tidy_added__}
    return _with_state(object.__new__(base), own, slots)


def _state_of(item: Any) -> tuple[dict[str, Any], dict[str, Any]]:
    """What the item holds in its `__dict__`, and in its slots."""
    state: Any = object.__getstate__(item)
    attributes, slots = state if isinstance(state, tuple) else (state, {})
    return attributes or {}, slots


def _with_state(item: Any, attributes: dict[str, Any], slots: dict[str, Any]) -> Any:
    if hasattr(item, "__dict__"):
        vars(item).update(attributes)
    for name, value in slots.items():
        if name != "__dict__":
            object.__setattr__(item, name, value)
    return item


def _restore(base: type, order: tuple[str, ...], attributes: dict[str, Any], slots: dict[str, Any]) -> Any:
    """Unpickles an item. Paused jobs name this function: keep its place, name and arguments."""
    cls: Any = widen(base, order)
    return _with_state(cls.__new__(cls), attributes, slots)
