"""One field of a record: its options, its type, and where that came from."""

import re
from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass, field, fields
from functools import lru_cache
from typing import Any

from scrapy_tidy.settings.declarations import Declaration
from scrapy_tidy.settings.options import Options
from scrapy_tidy.values.locales import locale_for
from scrapy_tidy.values.names import fold_name, split_column, word_set, words_of

DECLARED = ("settings", "metadata", "mode")  # the other origins of a type are "name" and "value"

# In fields with such names, `NA` may be Namibia, North America or sodium.
_CODE_WORDS = word_set(
    "country countries region regions continent state province code codes iso ticker symbol element"
)


@dataclass(frozen=True, slots=True)
class FieldSpec:
    """The options and rules that any field can have. Those of its type are in `type_options`."""

    type: str | None = None
    source: str | None = None  # the option `from`
    extract: re.Pattern[str] | None = None
    remove: re.Pattern[str] | None = None
    map: Mapping[str, Any] | None = None
    null_values: tuple[str, ...] = ()
    raw_field: str | bool = True
    locale: str | None = None
    multiline: bool = False
    nfkc: bool = False
    join: str | bool | None = None
    many: bool | None = None
    required: bool = False
    min: float | str | None = None
    max: float | str | None = None
    min_length: int | None = None
    max_length: int | None = None
    pattern: re.Pattern[str] | None = None
    choices: tuple[Any, ...] | None = None
    default: Any = None
    type_options: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, *weakest_first: Declaration) -> FieldSpec:
        merged = {name: value for declaration in weakest_first for name, value in declaration.items()}
        merged["source"] = merged.pop("from", None)
        given = {name: value for name, value in merged.items() if value is not None}
        common = {name: given.pop(name) for name in _COMMON_OPTIONS & given.keys()}
        return cls(**common, type_options=given)


_COMMON_OPTIONS = frozenset(each.name for each in fields(FieldSpec))


class Field:
    """`type` is a type's name, or None if the values must tell. `describe_field` makes these."""

    def __init__(
        self, name: str, path: str, spec: FieldSpec, type: str | None, origin: str, options: Options
    ) -> None:
        self.name, self.path, self.spec, self.options = name, path, spec, options
        self.type, self.origin, self.is_declared = type, origin, spec.type is not None
        self.prefix, self.leaf = split_column(name)  # of a flattened name: "offer." and "price"
        self.raw_name = self._raw_name(spec.raw_field)
        is_modes_text = origin == "mode" and type == "text" and spec.join is None
        self.joins = not spec.many and bool(spec.join or is_modes_text)
        self.has_shape = self.joins or bool(spec.many)  # whether it must be one value, or must be a list
        self.locale = locale_for(spec.locale, None, True) if spec.locale else None
        self.meanings = _meanings(options.empty_values, not _CODE_WORDS.isdisjoint([*words_of(name), type]))

    def _raw_name(self, raw_field: str | bool) -> str | None:
        if not raw_field:
            return None
        return self.prefix + (f"raw_{self.leaf}" if raw_field is True else raw_field)

    @property
    def is_plural(self) -> bool:
        """Whether the mode expects that it may name several, as of authors."""
        mode = self.options.mode
        return any(fold_name(self.path) in mode.names_of(role) for role in mode.plural)

    @property
    def default(self) -> Any:
        return deepcopy(self.spec.default)

    def option(self, name: str) -> Any:
        """One of its type's options, or None."""
        return self.spec.type_options.get(name)

    def means_null(self, value: Any) -> bool:
        return isinstance(value, str) and self.meanings.get(value.strip(), value) is None


@lru_cache(maxsize=64)
def _meanings(empty_values: tuple[str, ...], is_code: bool) -> Mapping[str, str | None]:
    """What the `empty` stage makes of the texts that it knows."""
    nulls = dict.fromkeys(text for text in ("", *empty_values) if not (is_code and text == "NA"))
    return nulls if is_code else {"TBA": "TBD", **nulls}
