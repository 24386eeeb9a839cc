"""Kinds of item. Each item class has its own options, columns, rules and duplicates."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from scrapy_tidy.dedup.deduplicator import Deduplicator
from scrapy_tidy.fields.columns import Columns
from scrapy_tidy.fields.enrich import Enricher
from scrapy_tidy.fields.normalizer import Normalizer
from scrapy_tidy.fields.records import Adapter, AdapterFor, spellings
from scrapy_tidy.fields.tally import Tally
from scrapy_tidy.fields.validate import Validator
from scrapy_tidy.settings.declarations import Declarations
from scrapy_tidy.settings.modes import MODES
from scrapy_tidy.settings.options import Options


class Kind:
    """What cleans the items of one class. `name` is that of the class, or "" for dicts."""

    def __init__(
        self,
        name: str,
        adapter: Adapter,
        options: Options,
        columns: Columns,
        tally: Tally,
        adapter_for: AdapterFor,
        has_clock: bool,
        store_format: int | None,
    ) -> None:
        # How TIDY_ITEMS may name it, the nearest first.
        self.spellings = [
            spelling
            for cls in adapter.item_class.__mro__
            for spelling in (cls, f"{cls.__module__}.{cls.__qualname__}", cls.__name__)
        ]
        own = next((options.items[each] for each in self.spellings if each in options.items), {})
        self.lacks_the_mode = "mode" not in own and _lacks_required_fields(adapter, _with_own(options, own))
        options = _with_own(options, {**own, "mode": MODES["table"]} if self.lacks_the_mode else own)
        self.name, self.adapter, self.options = name, adapter, options
        self._columns, self._tally, self._adapter_for, self._has_clock = (
            columns,
            tally,
            adapter_for,
            has_clock,
        )
        self._normalizers: dict[tuple[str, str], Normalizer] = {}
        self.normalizer = self.normalizer_for()
        self.validator = Validator(options, adapter_for)
        self.deduplicator = Deduplicator(options, adapter_for, name, store_format)
        self.enricher = Enricher(options)

    def normalizer_for(self, *, mode: str = "", stage: str = "") -> Normalizer:
        """For a loader that has a `mode` of its own, or a pipeline that runs one `stage`."""
        if (mode, stage) not in self._normalizers:
            self._normalizers[mode, stage] = Normalizer(
                replace(self.options, mode=MODES[mode]) if mode else self.options,
                self._columns,
                self._tally,
                kind=self.name,
                stage=stage,
                adapter_for=self._adapter_for,
                has_clock=self._has_clock,
            )
        return self._normalizers[mode, stage]


def kind_name(cls: type) -> str:
    return "" if cls.__module__ in ("builtins", "collections") else cls.__name__


def _with_own(options: Options, entry: Mapping[str, Any]) -> Options:
    """The run's options, under a class's entry in TIDY_ITEMS. Its fields are added to the run's."""
    own = dict(entry)
    if "fields" in own:
        own["fields"] = Declarations(options.fields | own["fields"])
    if "mode" in own and options.enrich == options.mode.enrich and options.derived != "none":
        own.setdefault("enrich", own["mode"].enrich)
    return replace(options, **own) if own else options


def _lacks_required_fields(adapter: Adapter, options: Options) -> bool:
    """Whether a class declares its fields, and has none for something that the mode requires."""
    if not adapter.field_names:
        return False
    made = [name for name, each in options.fields.items() if each.get("from") or "default" in each]
    names, mode = [*adapter.field_names, *made], options.mode
    return not all(any(spellings(names, mode.names_of(role)) for role in roles) for roles in mode.required)
