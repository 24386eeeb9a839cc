"""The digests by which release 0.1.0 knew a record. Its stores and its paused jobs hold them."""

from typing import Any
from zlib import crc32

from scrapy_tidy.dedup.comparing import Comparer, has_date
from scrapy_tidy.dedup.digests import DIGEST_SIZE, canonical_json, digest
from scrapy_tidy.dedup.keys import Keys, Part
from scrapy_tidy.dedup.layout import Layout
from scrapy_tidy.dedup.stores.base import CONTENT_SIZE
from scrapy_tidy.dedup.verdicts import Duplicate
from scrapy_tidy.fields.page import Page
from scrapy_tidy.fields.records import Adapter, AdapterFor, BoundedCache, Record
from scrapy_tidy.patterns import lazy_regex
from scrapy_tidy.settings.options import Options
from scrapy_tidy.values.names import fold_name

_MODE_KEYS = {
    "product": (("name", "source"), ("name", "brand")),
    "contact": (("name", "email"), ("name", "org"), ("name", "phone")),
    "jobs": (("title", "company", "location"),),
    "events": (("title", "date", "location"),),
    "article": (("url",),),
}
_IDS = lazy_regex(r"seller|sku|gtin|id|.*_id")  # these were a part of every mode's key

_Parts = tuple[Part, ...]


class Version1:
    def __init__(self, options: Options, adapter_for: AdapterFor, keys: Keys) -> None:
        self._options, self._keys = options, keys
        self._comparer = Comparer(options, adapter_for, as_version_1=True)
        self._parts = BoundedCache(lambda key: self._mode_parts(dict.fromkeys(key[1:]), key[0]))

    def rows(self, record: Record, page: Page | None, adapter: Adapter) -> list[bytes]:
        """The rows under which a store may have the record."""
        layout = self._keys.layout_of(record, adapter).fields
        content = digest(canonical_json(self._comparer.ageless(record, page, layout)))
        return [key + content[:CONTENT_SIZE] for key in self._keys_of(record, page, adapter) or [content]]

    def seen_by_job(
        self, buckets: dict[bytes, bytes], record: Record, page: Page | None, adapter: Adapter
    ) -> Duplicate | None:
        """Under a mode's key, a job's digests can prove only an exact repeat."""
        options, keys = self._options, self._keys_of(record, page, adapter)
        layout = self._keys.layout_of(record, adapter).fields
        body = canonical_json(self._comparer.ordered(record, layout))
        if not keys or options.dedup_keep != "first":
            wholes = [digest(key + body) for key in keys or [b""]]
            return Duplicate(True) if any(whole in buckets.get(whole[:2], b"") for whole in wholes) else None
        for key in keys:
            bucket = buckets.get(key[:2], b"")
            if (at := bucket.find(key)) >= 0:
                is_identical = bucket.startswith(crc32(body).to_bytes(CONTENT_SIZE), at + DIGEST_SIZE)
                if is_identical or options.dedup_keys:
                    return Duplicate(is_identical)
        return None

    def _keys_of(self, record: Record, page: Page | None, adapter: Adapter) -> list[bytes]:
        read, layout = self._keys.read_parts, self._keys.layout_of(record, adapter)
        if self._options.dedup_keys is not None:
            return [digest(canonical_json(found))] if (found := read(layout.chosen, record, page)) else []
        keys, ids, address = self._parts[adapter, *record]
        if self._options.mode.name == "list":
            keys = [tuple(part for part in keys[0] if _is_text(part.role, record, layout.fields))[:3]]
        for parts in keys:
            if found := read(parts, record, page):
                for part in ids:
                    found += read((part,), record, page) or ()
                key = digest(canonical_json(found))
                if self._options.mode.name != "contact" or parts[-1].role != "phone":
                    return [key]
                # A phone's key included the address, unless a record without one had come first.
                marks = [digest(canonical_json(each)) for each in (read((address,), record, page) or ())[1:]]
                return [digest(key + mark[:CONTENT_SIZE]) for mark in (*marks, bytes(CONTENT_SIZE))]
        return []

    def _mode_parts(self, record: Record, adapter: Adapter) -> tuple[list[_Parts], _Parts, Part]:
        mode, part, layout = self._options.mode, self._keys.part, self._keys.layout_of(record, adapter).fields
        ignored = set(map(fold_name, self._options.dedup_ignore))
        names = [name for name in record if name not in layout.skipped and isinstance(name, str)]
        keys = [
            tuple(part(role, mode.names_of(role), layout) for role in key if role not in ignored)
            for key in _MODE_KEYS.get(mode.name, ())
        ]
        if mode.name == "list":
            keys = [tuple(part(name, (name,), layout) for name in names if name in layout.families)]
        ids = sorted((fold_name(name), name) for name in names if _IDS.fullmatch(fold_name(name)))
        address = part("address", mode.names_of("address"), layout)
        return keys, tuple(part(role, (name,), layout) for role, name in ids), address


def _is_text(name: Any, record: Record, layout: Layout) -> bool:
    if kind := layout.kinds[name]:
        return kind in ("text", "id", "url")
    return isinstance(record[name], str) and not has_date(record[name])
