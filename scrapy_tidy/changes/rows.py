"""The rows of a changes output: a record, what became of it, and its previous values."""

from collections.abc import Container, Mapping, Sequence

from scrapy_tidy.dedup.layout import Family
from scrapy_tidy.fields.records import Record
from scrapy_tidy.formats.plain import unused_name

NEW, CHANGED, GONE = "new", "changed", "gone"
CHANGE, CHANGED_FIELDS, CHANGED_AT, KIND = (
    "tidy_change",
    "tidy_changed_fields",
    "tidy_changed_at",
    "tidy_kind",
)


def change_row(change: str, record: Record, changed: Sequence[str] = (), kind: str | None = None) -> Record:
    """Our columns come first. They win over the record's own, which a row of an earlier `diff` has."""
    ours: Record = {CHANGE: change, CHANGED_FIELDS: list(changed) or None}
    if kind is not None:
        ours[KIND] = kind or "dict"
    return {**ours, **record, **ours}


def previous_values(
    old: Record, changed: Sequence[str], families: Mapping[str, Family], taken: Container[str]
) -> Record:
    """A value that was refused comes with its text. No name in `taken`, a scraped field's, is used."""
    names = list(changed)
    for name in changed:
        if old.get(name) is None and name in families and (raw := families[name].raw) and old.get(raw):
            names.append(raw)
    return {unused_name(f"previous_{name}", taken): old.get(name) for name in names}
