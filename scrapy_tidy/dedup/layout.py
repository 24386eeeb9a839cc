"""For one list of field names: which are compared, and which belong together."""

import re
from functools import partial
from typing import Any, NamedTuple

from scrapy_tidy.fields.describe import derived_names, describe_field
from scrapy_tidy.fields.field import Field
from scrapy_tidy.fields.records import Adapter, BoundedCache, Record
from scrapy_tidy.settings.options import Options
from scrapy_tidy.values.names import fold_name

_NEVER_COMPARED = ("scraped_at", "time_since", "tidy_errors", "tidy_first_seen", "tidy_last_seen")
_PLACE_IN_LISTING = ("position", "rank", "page")
# As pandas, R and our own reader name a column that has no heading.
_UNNAMED = re.compile(r"|Unnamed: 0(\.\d+)*|\.\.\.1|column_1")
_MOST_PREFIXES = 1000


class Family(NamedTuple):
    """A field and the fields derived from it, such as `price`, `currency` and `raw_price`."""

    names: tuple[Any, ...]  # a field, then those derived from it
    is_ignored: bool
    raw: str | None = None
    currency: str | None = None
    maximum: str | None = None


class Layout(NamedTuple):
    kinds: dict[Any, str | None]  # each field's type, or None if its values must tell
    families: dict[Any, Family]  # by each field that is not derived from another
    skipped: frozenset[Any]  # the fields that aren't compared
    with_raw: tuple[tuple[Any, str, str | None], ...]  # a field, its raw_ field, and its own locale
    row_numbers: tuple[str, ...]  # fields that may number the rows of a file
    places: tuple[str, ...]  # fields that may tell where in a listing the record was


class LayoutCache:
    def __init__(self, options: Options) -> None:
        self._options = options
        self._layouts: dict[tuple[Adapter, str], BoundedCache] = {}

    def of(self, record: Record, adapter: Adapter, prefix: str = "") -> Layout:
        """`prefix` is the path of a nested record, with its last dot."""
        layouts = self._layouts.get((adapter, prefix))
        if layouts is None:
            if len(self._layouts) > _MOST_PREFIXES:
                self._layouts.clear()
            layouts = BoundedCache(partial(lay_out, self._options, adapter, prefix))
            self._layouts[adapter, prefix] = layouts
        layout: Layout = layouts[tuple(record)]
        return layout


def lay_out(options: Options, adapter: Adapter, prefix: str, names: tuple[Any, ...]) -> Layout:
    ignored = {*map(fold_name, options.dedup_ignore), *options.enrich, *_NEVER_COMPARED}
    fields = {
        name: describe_field(str(name), f"{prefix}{name}", adapter.declarations.get(name, {}), options)
        for name in names
    }
    kinds = {name: field.type for name, field in fields.items()}
    skipped = {name for name in names if fold_name(f"{prefix}{name}") in ignored}
    families = {name: _family(name, fields, name in skipped) for name in names}
    for name in names:
        if family := families.get(name):
            for derived in family.names[1:]:
                families.pop(derived, None)
            skipped.update(family.names if family.is_ignored else filter(None, [family.raw]))
    compared = [name for name in names if name not in skipped]
    outermost = [name for name in compared if isinstance(name, str) and not prefix]
    return Layout(
        kinds,
        families,
        frozenset(skipped),
        tuple(
            (n, raw, fields[n].spec.locale) for n in compared if n in families and (raw := families[n].raw)
        ),
        tuple(name for name in outermost if _UNNAMED.fullmatch(name)),
        tuple(name for name in outermost if fold_name(name) in _PLACE_IN_LISTING),
    )


def _family(name: Any, fields: dict[Any, Field], is_ignored: bool) -> Family:
    derived = derived_names(fields[name], fields) if isinstance(name, str) else {}
    return Family(
        (name, *derived.values()), is_ignored, derived.get("raw"), derived.get("currency"), derived.get("max")
    )
