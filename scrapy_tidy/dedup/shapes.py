"""For the fields in which a record has values: what each means to the mode, and which keys they make."""

from collections.abc import Callable, Iterable
from operator import itemgetter
from typing import Any, NamedTuple

from scrapy_tidy.dedup.digests import canonical_json, digest
from scrapy_tidy.dedup.folding import (
    Fold,
    fold_address,
    fold_case,
    fold_code,
    fold_party,
    fold_text,
    fold_url,
)
from scrapy_tidy.dedup.layout import Layout
from scrapy_tidy.fields.records import Record, by_folded_name, spellings, spellings_in
from scrapy_tidy.settings.modes import URL_NAMES, Mode
from scrapy_tidy.settings.options import Options
from scrapy_tidy.values.names import fold_name, word_set, words_of

EXACT_TYPES = ("id", "url", "verbatim")

# The names of a record's own id, best first. A `seller_id` is the id of something else.
_THINGS = ("listing", "ad", "advert", "offer", "variant", "job", "event", "article", "property", "item")
_OWN_IDS = ("id", "_id", "uuid", "guid", *(f"{thing}_id" for thing in _THINGS), "sku", "asin", "product_id")

# A field with one of these words in its name is a site's own: another site has another value for it.
_SITE_WORDS = word_set(
    "id uid uuid guid ref reference slug sku source domain url urls link links href permalink image images "
    "img photo logo thumbnail rating ratings stars score review reviews description desc summary snippet "
    "posted published updated created"
)
_COMMON_WORDS = frozenset({"website", "homepage", "tax", "vat"})  # as in `website_url` and `tax_id`


class Shape(NamedTuple):
    """How to build the keys of the records that have values in the same fields.

    A field's label is the role that it plays in the mode, or else its name in one spelling.
    """

    names: tuple[str, ...]
    labels: tuple[str, ...]  # of each name, and then of each of `folds`
    folds: tuple[tuple[str, Any, Fold], ...]  # a label, its field, and how to fold the value
    keys: tuple[tuple[str, ...], ...]  # those of the mode that it has labels for
    naming: tuple[tuple[str, Any, bool], ...]  # in list mode: a label, its field, and whether that has a type
    roles: dict[str, Any]  # the field that plays each role
    url: Any
    id: Any
    needs_site: bool
    mark: bytes  # of its names, in whatever order
    in_order: Callable[[Record], Any]  # gives the values, sorted by name

    def content(self, values: Record) -> bytes:
        return self.mark + canonical_json(self.in_order(values))


def shape_of(options: Options, layout: Layout, kind: str, names: tuple[Any, ...]) -> Shape:
    mode, index = options.mode, by_folded_name(names)
    synonyms = {"url": URL_NAMES, "source": ("source",), **(mode.roles or {"name": ("name", "title")})}
    roles = {role: found[0] for role, each in synonyms.items() if (found := spellings_in(index, each))}
    labels = _labels(names, roles)
    own_id, keys, naming = own_id_of(names, kind), [], []
    if options.dedup_keys is None:
        ignored, known = set(map(fold_name, options.dedup_ignore)), {*labels.values(), "source"}
        wanted = [tuple(role for role in key if role not in ignored) for key in mode.keys]
        keys = [key for key in wanted if key and known.issuperset(key)]
        if mode.name == "list":
            own = [name for name in layout.families if name in labels]
            naming = [name for name in own if layout.kinds[name] in ("text", "id", "url", None)]
    keyed = {label for key in keys for label in key} | {labels[name] for name in naming}
    folds = [
        (label, name, fold)
        for name, label in (labels.items() if keyed else ())
        if (fold := _fold_for(label, layout.kinds[name], label in keyed, mode))
    ]
    ordered = sorted(names, key=str)
    return Shape(
        tuple(map(str, names)),
        (*labels.values(), *(label for label, _, _ in folds)),
        tuple(folds),
        tuple(keys),
        tuple((labels[name], name, bool(layout.kinds[name])) for name in naming),
        roles,
        roles.get("url", ...),  # no field has that name, though one may be called None
        own_id,
        bool(keyed or own_id),
        digest(canonical_json(list(map(str, ordered)))),
        itemgetter(*ordered) if ordered else len,
    )


def own_id_of(names: Iterable[Any], kind: str) -> str | None:
    """The field that holds a record's own id. For a `Review`, that is `review_id` before `product_id`."""
    found = spellings(names, ("id", f"{fold_name(kind)}_id", *_OWN_IDS) if kind else _OWN_IDS)
    return found[0] if found else None


def is_sites_own(label: str, mode: Mode) -> bool:
    words = words_of(label)
    is_own = not _SITE_WORDS.isdisjoint(words) and _COMMON_WORDS.isdisjoint(words)
    return is_own or label == "site" or (mode.name == "jobs" and words[:1] == ["date"])


def _labels(names: tuple[Any, ...], roles: dict[str, Any]) -> dict[Any, str]:
    by_name = {name: role for role, name in roles.items()}
    labels, taken = {}, set(roles)
    for name in names:
        label = by_name.get(name) or _derived_label(str(name), by_name)
        while name not in by_name and label in taken:  # as with `jobTitle` beside `job_title`
            label += "'"
        labels[name] = label
        taken.add(label)
    return labels


def _derived_label(name: str, roles_by_name: dict[Any, str]) -> str:
    """If `pay` is the salary, `pay_max` is `salary_max`."""
    head, _, tail = name.rpartition("_")
    return f"{roles_by_name[head]}_{tail}" if head in roles_by_name else fold_name(name)


def _fold_for(label: str, kind: str | None, is_in_key: bool, mode: Mode) -> Fold | None:
    if label in mode.parties:
        return fold_party
    if label in mode.addresses:
        return fold_address
    if label == "url":
        return fold_url
    if is_in_key and kind in EXACT_TYPES:
        return fold_code
    if is_in_key or label == "source":
        return fold_text
    # One site writes a text in one way.
    may_vary = label in mode.roles or (mode.spans_sites and not is_sites_own(label, mode))
    return fold_case if may_vary and kind in ("text", "email") else None
