"""Works out a field's type and options from the settings, the item's class, the mode and its name."""

from collections.abc import Container
from typing import Any

from scrapy_tidy.fields.field import Field, FieldSpec
from scrapy_tidy.fields.names import guess_type
from scrapy_tidy.fields.types import TYPES
from scrapy_tidy.settings.declarations import Declaration
from scrapy_tidy.settings.options import Options
from scrapy_tidy.values.names import fold_name, split_column

_NO_OPTIONS = FieldSpec()


def describe_field(name: str, path: str, metadata: Declaration, options: Options) -> Field:
    """Work out a field's type and options. Settings win over metadata, and metadata over the mode."""
    layers = {
        "mode": options.mode.declaration_of(fold_name(path)),
        "metadata": metadata,
        "settings": options.fields.of(path),
    }
    spec = FieldSpec.of(*layers.values()) if any(layers.values()) else _NO_OPTIONS
    if spec.type:
        origin = next(source for source in reversed(layers) if layers[source].get("type"))
        return Field(name, path, spec, spec.type, origin, options)
    return Field(name, path, spec, *_undeclared_type(name, path, options), options)


def _undeclared_type(name: str, path: str, options: Options) -> tuple[str | None, str]:
    prefix, leaf = split_column(name)
    if prefix and options.fields.of(prefix.partition(".")[0]).get("type") == "verbatim":
        return "verbatim", "settings"  # a column that was flattened out of such a field
    guessed = guess_type(leaf, path.removesuffix(leaf).rstrip(".").rpartition(".")[2])
    if not options.guess_types and guessed != "verbatim":
        return "text", "settings"
    return guessed, "name" if guessed else "value"


def derived_names(field: Field, present: Container[Any] | None = None) -> dict[str, str]:
    """The fields that cleaning can derive from this one, by role: {"currency": …, "raw": …}.

    With `present`, a record's names, only those that the record has.
    """
    has_raw = present is None or field.raw_name in present
    # A field whose values tell its type may have been read as any.
    untyped = (each for each in TYPES.values() if has_raw or not each.always_keeps_raw)
    names: dict[str, str] = {}
    for field_type in [TYPES[field.type]] if field.type else untyped:
        names |= field_type.derived_names(field.name)
    if field.raw_name:
        names["raw"] = field.raw_name
    return {
        role: name
        for role, name in names.items()
        if name != field.name and (present is None or name in present)
    }
