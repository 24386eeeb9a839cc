"""A record as deduplication sees it: its values, its site, and its keys. All is worked out once."""

from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any, NamedTuple

from scrapy_tidy.dedup.comparing import Comparer, has_date, remove_visit
from scrapy_tidy.dedup.digests import canonical_json, digest
from scrapy_tidy.dedup.folding import Fold, fold_code, fold_text
from scrapy_tidy.dedup.layout import Layout
from scrapy_tidy.dedup.shapes import EXACT_TYPES, Shape, own_id_of, shape_of
from scrapy_tidy.fields.context import own_url
from scrapy_tidy.fields.page import Page
from scrapy_tidy.fields.records import Adapter, AdapterFor, BoundedCache, Record, spellings, value_at
from scrapy_tidy.formats.plain import SCALARS
from scrapy_tidy.settings.modes import URL_NAMES
from scrapy_tidy.settings.options import Options
from scrapy_tidy.values.names import fold_name
from scrapy_tidy.values.urls import domain_of, origin_of

_LIST_KEY_LENGTH = 3
_domain_of = lru_cache(maxsize=256)(domain_of)


@dataclass(slots=True)
class Keyed:
    """A record prepared for deduplication: the values to compare, its site and its keys."""

    values: Record  # those that are compared
    shape: Shape
    folded: dict[str, Any]  # by label: the values that have more than one spelling
    site: str | None  # the domain of its own URL, or else of its page
    keys: list[bytes]  # a digest of each complete key

    def by_label(self) -> dict[str, Any]:
        return dict(zip(self.shape.labels, self.values.values(), strict=False))

    def content(self) -> bytes:
        """Equal for identical records."""
        return self.shape.content(self.values)


class Part(NamedTuple):
    """One field of a key, which is looked up in the record itself."""

    role: str
    names: tuple[str, ...]  # the first that has a value counts
    fold: Fold


@dataclass(slots=True)
class KeyLayout:
    """What is known of the records that have one list of field names."""

    fields: Layout
    visit: tuple[str, ...]  # the fields that don't count if they describe the visit
    chosen: tuple[Part, ...]  # TIDY_DEDUP_KEYS
    shapes: BoundedCache

    def shape_of(self, values: Record) -> Shape:
        """That of a record's compared values, from which it first removes those of the visit."""
        if self.visit:
            remove_visit(values, self.visit)
        shape: Shape = self.shapes[tuple(values)]
        return shape


class Keys:
    def __init__(self, options: Options, adapter_for: AdapterFor, kind: str = "") -> None:
        self._options, self._adapter_for, self._kind = options, adapter_for, kind
        self.comparer = Comparer(options, adapter_for)
        self._layouts = BoundedCache(lambda key: self._lay_out(key[0], key[1:]))  # by adapter and names

    def read(self, record: Record, page: Page | None, adapter: Adapter) -> Keyed:
        layout: KeyLayout = self._layouts[adapter, *record]
        values = self.comparer.values(record, layout.fields)
        shape = layout.shape_of(values)
        site = self._site(values.get(shape.url), page) if shape.needs_site else None
        if not shape.folds:
            found = self.read_parts(layout.chosen, record, page) if layout.chosen else None
            return Keyed(values, shape, {}, site, [digest(canonical_json(found))] if found else [])
        folded, keys = {}, []
        for label, name, fold in shape.folds:
            folded[label] = fold(values[name])
        for labels in _list_keys(values, shape) if shape.naming else shape.keys:
            parts: list[Any] = [*labels]
            for label in labels:
                parts.append(folded.get(label, site))  # only `source` can be missing
            if None not in parts:
                keys.append(digest(canonical_json(parts)))
                if "source" in labels:  # the other keys are for records whose site is unknown
                    break
        return Keyed(values, shape, folded, site, keys)

    def content(self, record: Record, adapter: Adapter) -> bytes:
        """That of `read`, without the work of its site and keys."""
        layout: KeyLayout = self._layouts[adapter, *record]
        values = self.comparer.values(record, layout.fields)
        return layout.shape_of(values).content(values)

    def ageless_content(self, record: Record, page: Page | None, adapter: Adapter) -> bytes:
        """Like `content`, but in one spelling, and fit to compare with that of another day.

        Dedup stores hold its digest, so how it is made must not change.
        """
        layout: KeyLayout = self._layouts[adapter, *record]
        values = self.comparer.values(record, layout.fields, "", self.comparer.relative_in(record, page))
        shape = layout.shape_of(values)
        for _, name, fold in shape.folds:
            values[name] = fold(values[name])
        return shape.content(values)

    def layout_of(self, record: Record, adapter: Adapter) -> KeyLayout:
        layout: KeyLayout = self._layouts[adapter, *record]
        return layout

    def part(self, role: str, synonyms: tuple[str, ...], layout: Layout) -> Part:
        names = spellings(layout.kinds, synonyms) or tuple(path for path in synonyms if "." in path)
        is_exact = any(layout.kinds.get(name) in EXACT_TYPES for name in names)
        return Part(role, names, fold_code if is_exact else fold_text)

    def read_parts(self, parts: tuple[Part, ...], record: Record, page: Page | None) -> list[Any] | None:
        """Each part's role and value, in turn. None unless every part has a value."""
        found: list[Any] = []
        for part in parts:
            value = self._read_part(part, record, page)
            if value is None:
                return None
            found += (part.role, value)
        return found

    def _read_part(self, part: Part, record: Record, page: Page | None) -> Any:
        for name in part.names:
            value = record[name] if name in record else value_at(record, name, self._adapter_for)
            if type(value) not in SCALARS:
                value = self.comparer.whole(value, ".")
            if value is not None and (value := part.fold(value)) is not None:
                return value
        return self._site(own_url(record, self._options), page) if part.role in ("source", "domain") else None

    def _site(self, url: Any, page: Page | None) -> str | None:
        if type(url) is str and (site := _web_domain(origin_of(url))):
            return site
        url = (page and page.url) or self._options.base_url
        return _domain_of(url) if url else None

    def _lay_out(self, adapter: Adapter, names: tuple[Any, ...]) -> KeyLayout:
        options, layout = self._options, self.comparer.layouts.of(dict.fromkeys(names), adapter)
        ignored = set(map(fold_name, options.dedup_ignore))
        roles = [role for role in options.dedup_keys or () if fold_name(role) not in ignored]
        chosen = tuple(self.part(role, options.mode.names_of(role), layout) for role in roles)
        # In a table with no URL or id, a rank or a page may be all that tells two rows apart.
        is_listing = options.dedup_keys is None and bool(
            options.mode.name != "table" or spellings(names, URL_NAMES) or own_id_of(names, self._kind)
        )
        visit = layout.row_numbers + (layout.places if is_listing else ())
        return KeyLayout(layout, visit, chosen, BoundedCache(partial(shape_of, options, layout, self._kind)))


@lru_cache(maxsize=256)
def _web_domain(origin: str) -> str | None:
    return domain_of(origin) if origin.lower().startswith(("http://", "https://")) else None


def _list_keys(values: Record, shape: Shape) -> list[tuple[str, ...]]:
    """The first three fields that hold text."""
    labels = [
        label
        for label, name, is_typed in shape.naming
        if is_typed or (type(values[name]) is str and not has_date(values[name]))
    ]
    return [tuple(labels[:_LIST_KEY_LENGTH])] if labels else []
