"""Adds `domain`, `word_count`, `time_since` and `scraped_at`. The record's own value is never replaced."""

from datetime import UTC, datetime
from itertools import filterfalse
from typing import Any

from scrapy_tidy.fields.context import own_url
from scrapy_tidy.fields.describe import describe_field
from scrapy_tidy.fields.page import Page
from scrapy_tidy.fields.records import Adapter, BoundedCache, Record, is_empty, spellings
from scrapy_tidy.formats.plain import to_text
from scrapy_tidy.patterns import lazy_regex
from scrapy_tidy.settings.modes import MODES
from scrapy_tidy.settings.options import Options
from scrapy_tidy.values.urls import domain_of
lazy from scrapy_tidy.values.dates import time_since

_TEXT_NAMES = (*MODES["article"].names_of("body"), "description", "summary")
# Chinese and Japanese have no spaces. As word processors do, count each of their characters.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_HAS_UNSPACED = lazy_regex(f"[{_UNSPACED}]")
_WORD = lazy_regex(f"[{_UNSPACED}]|[^\\s\u3000-\u303f\uff00-\uff0f{_UNSPACED}]+")


class Enricher:
    def __init__(self, options: Options) -> None:
        self._options = options
        self._makers = [(name, getattr(self, f"_{name}")) for name in options.enrich]
        self._text_names = BoundedCache(lambda names: spellings(names, _TEXT_NAMES))
        self._date_names = BoundedCache(lambda key: self._find_dates(key[0], key[1:]))  # by adapter and names
        self._last_moment: datetime | None = None
        self._last_stamp = ""

    def additions(self, record: Record, page: Page | None, adapter: Adapter) -> Record:
        return {
            name: make(record, page, adapter)
            for name, make in self._makers
            if name not in record or is_empty(record[name])
        }

    def corrections(self, before: Record, after: Record, page: Page | None, adapter: Adapter) -> Record:
        """What has to change among the additions to `before`, now that a merge has made it `after`."""
        changes = {}
        for name, make in self._makers:
            if name in before and name != "scraped_at":
                old, new = make(before, page, adapter), make(after, page, adapter)
                if old != new and (is_empty(before[name]) or before[name] == old):
                    changes[name] = new
        return changes

    def _domain(self, record: Record, page: Page | None, adapter: Adapter) -> str | None:
        url = own_url(record, self._options) or (page and page.url)
        return domain_of(url) if url else None

    def _word_count(self, record: Record, page: Page | None, adapter: Adapter) -> int:
        values = (record[name] for name in self._text_names[tuple(record)])
        text: Any = next(filterfalse(is_empty, values), "")
        if not isinstance(text, str):
            text = " ".join(map(to_text, text)) if isinstance(text, list | tuple) else to_text(text)
        return len(_WORD.findall(text) if not text.isascii() and _HAS_UNSPACED.search(text) else text.split())

    def _time_since(self, record: Record, page: Page | None, adapter: Adapter) -> str | None:
        now = self._now(page)
        now = now.astimezone(self._options.timezone or now.tzinfo)
        for name, is_typed in self._date_names[adapter, *record]:
            value = record[name]
            if value is not None and (is_typed or (isinstance(value, str) and value[4:8:3] == "--")):
                return time_since(to_text(value), now)
        return None

    def _find_dates(self, adapter: Adapter, names: tuple[Any, ...]) -> list[tuple[str, bool]]:
        """The mode's date field, then other date fields, then the fields whose value may be one."""
        fields = [
            describe_field(name, name, adapter.declarations.get(name, {}), self._options)
            for name in names
            if isinstance(name, str) and name != "scraped_at"
        ]
        raw_names = {field.raw_name for field in fields}
        kinds = {field.name: field.type for field in fields if field.name not in raw_names}
        texts = list(kinds)
        dates = spellings(texts, self._options.mode.names_of("date")) or [
            n for n in texts if kinds[n] == "date"
        ]
        return [(name, True) for name in dates] or [(name, False) for name in texts if kinds[name] is None]

    def _scraped_at(self, record: Record, page: Page | None, adapter: Adapter) -> str:
        moment = self._now(page)
        if moment is not self._last_moment:  # a page's items come together
            self._last_moment, self._last_stamp = moment, moment.isoformat(timespec="seconds")
        return self._last_stamp

    def _now(self, page: Page | None) -> datetime:
        moment = self._options.now or (page and page.fetched_at) or datetime.now(UTC)
        return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
