"""The values by which records are compared, within one run and from one day to another."""

from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from functools import partial
from secrets import token_hex
from types import NoneType
from typing import Any

from scrapy_tidy.dedup.layout import Layout, LayoutCache
from scrapy_tidy.fields.context import Context
from scrapy_tidy.fields.page import Page
from scrapy_tidy.fields.records import MAPPING, Adapter, AdapterFor, Record, is_empty
from scrapy_tidy.formats.plain import SCALARS, is_flat, to_text
from scrapy_tidy.patterns import lazy_regex
from scrapy_tidy.settings.options import Options
from scrapy_tidy.values.leftovers import PLAIN_AMOUNT, left_out
from scrapy_tidy.values.locales import locale_for
from scrapy_tidy.values.text.encoding import repair_encoding
from scrapy_tidy.values.text.entities import decode_entities
from scrapy_tidy.values.urls import is_absolute_url
lazy from scrapy_tidy.values.dates import read_date

_NOT_NULL = SCALARS - {NoneType}
_ISO_DATE = lazy_regex(r"\d{4}(-\d\d|$)")

# Whether a date's text, in a field with this locale of its own, counts from now.
IsRelative = Callable[[Any, str | None], bool]


class Comparer:
    """Picks the values by which records are compared: no nulls, enriched fields or ignored fields.

    Refused text stands for its value. Otherwise a raw_ field holds only the words that cleaning left out.
    """

    def __init__(self, options: Options, adapter_for: AdapterFor, *, as_version_1: bool = False) -> None:
        """Version 1 of stores and jobs didn't count the words that cleaning left out."""
        self._options, self._adapter_for, self._as_version_1 = options, adapter_for, as_version_1
        self.layouts = LayoutCache(options)

    def lasting(self, record: Record, page: Page | None, adapter: Adapter = MAPPING) -> Record:
        """For comparing with another day's run: without the visit's fields, and relative dates are equal."""
        layout = self.layouts.of(record, adapter)
        values = self.ageless(record, page, layout)
        remove_visit(values, layout.row_numbers + layout.places)
        return values

    def ageless(self, record: Record, page: Page | None, layout: Layout) -> Record:
        """Like `values`, but a date counts by its raw_ text, unless that is relative."""
        return self.ordered(record, layout, "", self.relative_in(record, page))

    def relative_in(self, record: Record, page: Page | None) -> IsRelative:
        return partial(self._is_relative, record, page)

    def ordered(
        self, record: Record, layout: Layout, prefix: str = "", is_relative: IsRelative | None = None
    ) -> Record:
        """`values`, in an order that a digest can rely on. Version 1 put refused text last."""
        values = in_order(self.values(record, layout, prefix, is_relative))
        if self._as_version_1:
            for name, value in record.items():
                if value is None and name in values:
                    values[name] = values.pop(name)
        return values

    def values(
        self, record: Record, layout: Layout, prefix: str = "", is_relative: IsRelative | None = None
    ) -> Record:
        """For comparing within one run."""
        values = record.copy()
        for name in layout.skipped:
            del values[name]
        for name, raw_field, locale in layout.with_raw:
            raw, value = record[raw_field], values.get(name)
            if raw is None or (type(value) is float and type(raw) is str and not raw.strip(PLAIN_AMOUNT)):
                continue
            if value is None:
                if not is_empty(raw):
                    values[name] = raw
            elif has_date(value):
                if is_relative:
                    texts = raw if type(raw) is list else [raw]
                    values[name] = [text for text in texts if not is_relative(text, locale)]
                    values.pop(f"{name}_end", None)
                elif type(raw) is str and "T" in value and ":" not in raw:
                    values[name] = raw  # "2 hours ago" gives a new time with each fetch
            elif not self._as_version_1:
                kind = "price" if layout.families[name].currency else layout.kinds[name]
                if words := left_out(raw, value, kind):
                    values[raw_field] = words
        if _NOT_NULL.issuperset(map(type, values.values())):
            return values
        values = {name: value for name, value in values.items() if value is not None}
        if is_flat(values):
            return values
        for name, value in values.items():
            try:
                values[name] = self.whole(value, f"{prefix}{name}.", is_relative)
            except RecursionError:  # JSON has a way to write it
                if prefix:
                    raise
        return values

    def whole(self, value: Any, prefix: str, is_relative: IsRelative | None = None) -> Any:
        """A value of any type, as it is compared."""
        if type(value) in SCALARS:
            return value
        if isinstance(value, Iterator):
            return token_hex()  # Reading it would use it up, so it equals nothing.
        if isinstance(value, list | tuple):
            return [self.whole(each, prefix, is_relative) for each in value]
        if adapter := self._adapter_for(type(value)):
            record = adapter.open(value)
            return self.ordered(record, self.layouts.of(record, adapter, prefix), prefix, is_relative)
        return value

    def _is_relative(self, record: Record, page: Page | None, text: Any, own_locale: str | None) -> bool:
        locale = (
            locale_for(own_locale, None, True)
            if own_locale
            else Context(self._options, record, page, True).locale
        )
        found = read_date(decode_entities(repair_encoding(to_text(text))), locale, now=datetime.now(UTC))
        return found is not None and found.relative


def in_order(values: Record) -> Record:
    """So that the order of the fields doesn't matter to a digest."""
    return {name: values[name] for name in sorted(values, key=str)}


def remove_visit(values: Record, names: tuple[str, ...]) -> None:
    """Remove those of `names` that hold a number or a page's URL. A footballer's `position` stays."""
    for name in names:
        value = values.get(name)
        if type(value) is str:
            is_visit = value.lstrip("#").isdigit() or (name.lower() == "page" and is_absolute_url(value))
        else:
            is_visit = type(value) in (int, float)
        if is_visit:
            del values[name]


def has_date(value: Any) -> bool:
    if type(value) is list:
        return any(map(has_date, value))
    return type(value) is str and _ISO_DATE.match(value) is not None
