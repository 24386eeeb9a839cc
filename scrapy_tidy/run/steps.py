"""The steps that one record goes through. The pipelines, `Tidy` and the commands all call these."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import batched, groupby
from operator import attrgetter

from scrapy_tidy.fields import visits
from scrapy_tidy.fields.columns import Columns
from scrapy_tidy.fields.records import MAPPING, Adapter, AdapterFor
from scrapy_tidy.fields.tally import Tally
from scrapy_tidy.fields.validate import messages_of
from scrapy_tidy.fields.withheld import Withheld
from scrapy_tidy.run.entry import (
    DELIVERED,
    END,
    EXACT_REPEAT,
    INVALID,
    NEAR_DUPLICATE,
    REPEAT,
    Entry,
    cleaned_fields,
    untouched,
)
from scrapy_tidy.run.kinds import Kind, kind_name
from scrapy_tidy.settings.options import Options

# In their usual order. Sorting needs all the records, so it is done at the end of the run.
STEPS = NORMALIZE, VALIDATE, DEDUPLICATE, SORT, ENRICH = (
    "normalize",
    "validate",
    "deduplicate",
    "sort",
    "enrich",
)

BATCH_SIZE = 200  # of the entries for `apply_all`. More are no quicker.


class Steps:
    """One pass over a run's records. A step changes an entry's record or fate; the caller counts the fates.

    On the first pass the columns learn. Once they are `settled`, they only read.
    """

    def __init__(
        self,
        options: Options,
        columns: Columns,
        adapter_for: AdapterFor,
        *,
        has_clock: bool,
        settled: bool = False,
        store_format: int | None = None,
    ) -> None:
        self._options, self._columns, self._adapter_for = options, columns, adapter_for
        self._has_clock, self._is_settled = has_clock, settled
        self._visit = visits.count if settled else visits.learn_and_count
        self.store_format = store_format  # of the run's dedup store, for the kinds that are still to come
        self.tally = Tally()
        self.kinds: dict[str, Kind] = {}
        self._by_adapter: dict[Adapter, Kind] = {}
        self._classes: dict[str, type] = {}
        self.on_new_kind: Callable[[Kind], None] = lambda kind: None
        self._methods: Mapping[str, Callable[[Entry, Kind, Adapter], None]] = {
            NORMALIZE: self._normalize,
            VALIDATE: self._validate,
            DEDUPLICATE: self._deduplicate,
            SORT: lambda entry, kind, adapter: None,
            ENRICH: self._enrich,
        }

    def kind_of(self, adapter: Adapter | None) -> Kind:
        """What is no item is counted with the dicts."""
        adapter = adapter or MAPPING
        return self._by_adapter.get(adapter) or self._add_kind(adapter)

    def apply(self, steps: Iterable[str], entry: Entry) -> None:
        """Take an entry through these, until one drops it. Any other name than of STEPS is one stage."""
        if adapter := entry.adapter:
            kind = self._by_adapter.get(adapter) or self._add_kind(adapter)
            for step in steps:
                if method := self._methods.get(step):
                    method(entry, kind, adapter)
                else:
                    self._run_stage(step, entry, kind, adapter)
                if entry.fate != DELIVERED:
                    return

    def apply_all(self, steps: Sequence[str], entries: Sequence[Entry]) -> None:
        """`apply` for entries that come from no loader. It goes a step at a time, which is quicker."""
        for adapter, group in groupby(entries, attrgetter("adapter")):
            kind, alike = self.kind_of(adapter), list(group)
            for step in steps:
                alike = [entry for entry in alike if entry.fate == DELIVERED]
                if step == NORMALIZE:
                    self._normalize_all(alike, kind, adapter)
                else:
                    method = self._methods[step]
                    for entry in alike:
                        method(entry, kind, adapter)

    def replay(self, steps: Iterable[str], entry: Entry) -> Entry:
        """A new entry, for the same item taken through the steps again. What others did to it is kept."""
        origin, again = entry.origin, self._at_origin(entry)
        if origin is None:  # Only the result is known, which can still have duplicates.
            self.apply([step for step in steps if step == DEDUPLICATE], again)
            return again
        assert again.adapter
        if origin.loader_mode is not None:
            normalizer = self.kind_of(again.adapter).normalizer_for(mode=origin.loader_mode)
            again.record = normalizer.clean(
                origin.record, entry.page, again.adapter, self._visit, {}, self._withheld(again)
            )
            again.loaded = cleaned_fields(again.record, origin.record)
        for step in (*steps, END):
            if origin.edits and step in origin.edits:
                again.record = origin.edits[step].apply(again.record)
            if step != END and step not in origin.skipped and again.fate == DELIVERED:
                self.apply((step,), again)
        again.adapter = entry.adapter
        return again

    def replay_all(self, steps: Sequence[str], entries: Iterable[Entry]) -> Iterator[tuple[Entry, Entry]]:
        """Each entry with its `replay`. Those that only our steps have touched go in batches."""
        for batch in batched(entries, BATCH_SIZE):
            if set(steps).issubset(STEPS) and all(each.origin and each.origin.is_bare for each in batch):
                replayed = list(map(self._at_origin, batch))
                self.apply_all(steps, replayed)
                for entry, again in zip(batch, replayed, strict=True):
                    again.adapter = entry.adapter
                    yield entry, again
            else:
                yield from ((entry, self.replay(steps, entry)) for entry in batch)

    def _at_origin(self, entry: Entry) -> Entry:
        origin, again = entry.origin, Entry(entry.item, entry.page, entry.adapter)
        again.id, again.origin = entry.id, origin
        if origin:
            again.adapter, again.record = self._adapter_for(origin.item_class) or MAPPING, origin.record
        return again

    def _add_kind(self, adapter: Adapter) -> Kind:
        cls = adapter.item_class
        name = kind_name(cls)
        if name and self._classes.setdefault(name, cls) is not cls:
            name = f"{cls.__module__}.{cls.__qualname__}"
        if name not in self.kinds:
            self.kinds[name] = Kind(
                name,
                adapter,
                self._options,
                self._columns,
                self.tally,
                self._adapter_for,
                self._has_clock,
                self.store_format,
            )
            self.on_new_kind(self.kinds[name])
        kind = self._by_adapter[adapter] = self.kinds[name]
        return kind

    def _normalize(self, entry: Entry, kind: Kind, adapter: Adapter) -> None:
        loaded = untouched(entry.loaded, entry.record) if entry.loaded else {}
        entry.record = kind.normalizer.clean(
            entry.record, entry.page, adapter, self._visit, loaded, self._withheld(entry)
        )

    def _normalize_all(self, entries: list[Entry], kind: Kind, adapter: Adapter) -> None:
        records = [(entry.record, entry.page, self._withheld(entry)) for entry in entries]
        for entry, clean in zip(
            entries, kind.normalizer.clean_all(records, adapter, self._visit), strict=True
        ):
            entry.record = clean

    def _run_stage(self, stage: str, entry: Entry, kind: Kind, adapter: Adapter) -> None:
        entry.trail = entry.trail or visits.Trail(self._is_settled)
        normalizer = kind.normalizer_for(stage=stage)
        entry.record = normalizer.clean(
            entry.record, entry.page, adapter, entry.trail.next_visit(), {}, self._withheld(entry)
        )

    def _withheld(self, entry: Entry) -> Withheld | None:
        if self._options.derived != "all" and entry.withheld is None:
            entry.withheld = Withheld()
        return entry.withheld

    def _validate(self, entry: Entry, kind: Kind, adapter: Adapter) -> None:
        scope = kind.normalizer.scope("", adapter)
        if scope.defaulted:  # for when nothing has normalized the record
            entry.record = entry.record | {
                name: slot.field.default for name, slot in scope.lacking_default(entry.full_record)
            }
        problems = kind.validator.problems(entry.record, adapter)
        if not problems:
            if entry.record.get("tidy_errors"):  # an earlier cleaning's are out of date
                entry.record = entry.record | {"tidy_errors": None}
            return
        entry.broken_rules = tuple(dict.fromkeys(problem.rule for problem in problems))
        has_place = kind.options.derived != "none" or "tidy_errors" in (*entry.record, *adapter.field_names)
        if kind.options.on_invalid != "flag":
            entry.drop(INVALID, f"invalid: {'; '.join(messages_of(problems))}")
        elif not has_place and (withheld := self._withheld(entry)):
            withheld.fields["tidy_errors"] = messages_of(problems)
        else:
            entry.record = entry.record | {"tidy_errors": messages_of(problems)}

    def _deduplicate(self, entry: Entry, kind: Kind, adapter: Adapter) -> None:
        duplicate, claim = kind.deduplicator.check(entry.full_record, entry.page, adapter)
        if duplicate is None:
            entry.claim = claim
        elif duplicate.is_identical:
            entry.drop(REPEAT, EXACT_REPEAT)
        else:
            entry.differing = duplicate.differences.names
            entry.drop(NEAR_DUPLICATE, f"duplicate: {duplicate.differences.describe()}")

    def _enrich(self, entry: Entry, kind: Kind, adapter: Adapter) -> None:
        if kind.options.enrich:
            entry.record = entry.record | kind.enricher.additions(entry.record, entry.page, adapter)
