"""Compares two records of one kind: whether they are the same thing, and in which fields it has changed."""

import re
from collections.abc import Set
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from typing import Any

from scrapy_tidy.changes.snapshots import Snapshot
from scrapy_tidy.dedup.comparing import has_date
from scrapy_tidy.dedup.digests import canonical_json, digest
from scrapy_tidy.dedup.folding import fold_code
from scrapy_tidy.dedup.identity import Identities
from scrapy_tidy.dedup.layout import Family, LayoutCache
from scrapy_tidy.fields.context import Context
from scrapy_tidy.fields.derived import is_written_as
from scrapy_tidy.fields.page import Page
from scrapy_tidy.fields.records import Adapter, Record, is_empty, mappings_only, spellings
from scrapy_tidy.formats.plain import to_json, to_utf8
from scrapy_tidy.settings.options import Options
from scrapy_tidy.values.urls import is_absolute_url
lazy from scrapy_tidy.values.dates import read_date

_VISIT_TIMES = ("scraped_at", "time_since")
_LONGEST_DATE = 60
_DECIMAL = re.compile(r"-?\d+\.\d+")


class RecordComparer:
    """Compares plain records of one kind. `adapter` only tells what their class declares."""

    def __init__(self, kind: str, options: Options, adapter: Adapter) -> None:
        self.options, self.adapter = options, adapter
        self.identities = Identities(options, mappings_only, kind)
        self._layouts = LayoutCache(options)
        self._visit_times = dict.fromkeys(
            () if spellings(_VISIT_TIMES, options.dedup_keys or ()) else _VISIT_TIMES
        )
        rules: list[Any] = [
            kind,
            options.mode.name,
            options.dedup_keys,
            options.dedup_ignore,
            options.enrich,
            options.base_url,
        ]
        rules += [options.guess_types, options.fields, adapter.declarations, _release()]
        self._rules = digest(to_json(rules))

    def checksum(self, record: Record, snapshot: Snapshot) -> str:
        """It is equal only for records with the same values, and under these settings the same identity."""
        if record.keys().isdisjoint(self._visit_times):
            json = snapshot.json.encode()
        else:
            json = canonical_json(record | self._visit_times)
        return digest(self._rules + to_utf8(snapshot.site) + json).hex()

    def families(self, record: Record) -> dict[str, Family]:
        """Each field that is not derived from another, with those that are derived from it."""
        return self._layouts.of(record, self.adapter).families

    def changed_fields(self, old: Record, new: Record, page: Page, passed_over: Set[str]) -> list[str]:
        """A derived field is named if it alone has changed, or from one value to another."""
        both = new | old
        differing = {name for name in both if old.get(name) != new.get(name)}
        families = [
            family
            for name, family in self.families(both).items()
            if not (family.is_ignored or name in passed_over or differing.isdisjoint(family.names))
        ]
        if not families:
            return []
        before, after = (self.identities.comparable(each, page, self.adapter) for each in (old, new))
        changed: list[str] = []
        for family in families:
            name, *derived = family.names
            value = new.get(name)
            if has_date(value) and value == old.get(name):  # `comparable` goes by a date's spelling
                changed += [each for each in derived if each != family.raw and each in differing]
                continue
            names = [each for each in family.names if not _is_same(before.get(each), after.get(each))]
            if (value is None) != (old.get(name) is None) and has_date(value or old.get(name)):
                names = [name]  # and gives nothing for a relative one
            if not names or self._has_aged(family, old, new, page):
                continue
            if name in names:
                changed += [] if _has_same_text(family, old, new) else [name]
                names = [
                    each for each in names[1:] if each != family.raw and each in before and each in after
                ]
            changed += names
        return changed

    def _has_aged(self, family: Family, old: Record, new: Record, page: Page) -> bool:
        """Whether "2 days ago" has become "3 days ago", or a day in the past."""
        texts = [_scraped(family, each) for each in (old, new)]
        if not all(type(text) is str and len(text) <= _LONGEST_DATE for text in texts):
            return False
        locale, now = Context(self.options, new, page).locale, datetime.now(UTC)
        before = read_date(texts[0], locale, now=now, whole=True)
        if not (before and before.relative):
            return False
        after = read_date(texts[1], locale, now=now, whole=True)
        return bool(after and (after.relative or str(after.start) < now.isoformat()))


@cache
def _release() -> str | None:
    try:
        return version("scrapy-tidy")
    except PackageNotFoundError:  # a copy of the source
        return None


def _scraped(family: Family, record: Record) -> Any:
    raw = record.get(family.raw)
    return record.get(family.names[0]) if is_empty(raw) else raw


def _has_same_text(family: Family, old: Record, new: Record) -> bool:
    """If so, the site hasn't changed: each run has only settled the column in its own way."""
    return bool(_scraped(family, old) == _scraped(family, new))


def _is_same(one: Any, other: Any) -> bool:
    """106 and "106" are the same: a column keeps its text on a day when one of its values is no number."""
    if one == other or (is_empty(one) and is_empty(other)):
        return True
    if type(one) is str and type(other) is str:
        return is_absolute_url(one) and bool(fold_code(one) == fold_code(other))
    text, value = (one, other) if type(one) is str else (other, one)
    if type(text) is not str or value is None:
        return False
    return is_written_as(value, text) or (_DECIMAL.fullmatch(text) is not None and float(text) == value)
