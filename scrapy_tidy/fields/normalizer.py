"""Walks a record once, has each value read, and puts derived fields beside their field."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from enum import Enum
from itertools import chain, repeat
from typing import Any

from scrapy_tidy.fields import visits
from scrapy_tidy.fields.columns import Columns
from scrapy_tidy.fields.context import Context
from scrapy_tidy.fields.derived import (
    is_written_as,
    reading_of_list,
    reproduced_fields,
    wanted_fields,
    with_raw_field,
)
from scrapy_tidy.fields.describe import describe_field
from scrapy_tidy.fields.lists import join_pieces, reshape
from scrapy_tidy.fields.memory import Readings
from scrapy_tidy.fields.page import Page
from scrapy_tidy.fields.plan import Plan
from scrapy_tidy.fields.reading import Correction, Reading
from scrapy_tidy.fields.records import (
    COLLECTIONS,
    MAPPING,
    Adapter,
    AdapterFor,
    Record,
    is_empty,
    mappings_only,
)
from scrapy_tidy.fields.scopes import MAX_PLANS, Scope, Slot, SlotLayout
from scrapy_tidy.fields.tally import Tally
from scrapy_tidy.fields.types.number import FORCED_SEPARATOR
from scrapy_tidy.fields.visits import Visit
from scrapy_tidy.fields.withheld import Withheld
from scrapy_tidy.formats.plain import MAX_DEPTH, SCALARS, to_text
from scrapy_tidy.settings.declarations import Declaration
from scrapy_tidy.settings.options import Options

_Row = tuple[Iterable[Any], Context, Record]  # a record's values, context and clean record
_Cell = tuple[Any, Slot, Any, Context, Record]  # a field's name, slot and value; its context and clean record

_NOTHING: Mapping[Any, Any] = {}
_ALONE = visits.in_isolation()
# The page that settled "1,234" may be gone by the second cleaning, so either reading will do.
_EITHER_WAY = (_ALONE, *(visits.in_isolation({FORCED_SEPARATOR: each}) for each in ".,"))


class Normalizer:
    """Cleans the records of one `kind` of item. With `stage`, it runs only that one."""

    def __init__(
        self,
        options: Options,
        columns: Columns,
        tally: Tally,
        *,
        kind: str = "",
        stage: str = "",
        adapter_for: AdapterFor = mappings_only,
        has_clock: bool = True,
    ) -> None:
        self.options, self._columns, self._tally = options, columns, tally
        self._kind, self._stage, self._adapter_for, self._has_clock = kind, stage, adapter_for, has_clock
        self._scopes: dict[tuple[str, Adapter], Scope] = {}
        self._readings: Readings = {}

    def clean(
        self,
        record: Record,
        page: Page | None = None,
        adapter: Adapter = MAPPING,
        visit: Visit = visits.learn_and_count,
        loaded: Mapping[Any, Any] = _NOTHING,
        withheld: Withheld | None = None,
    ) -> Record:
        """A new, normalized record.

        `loaded` holds the fields that a loader has already cleaned. A raw_ field that is there without
        its field is out of date. `withheld` gets the fields that TIDY_DERIVED keeps from the record.
        """
        context = self._context(record, page, withheld)
        return self._clean_record(record, self.scope("", adapter), context, visit, 0, loaded)

    def clean_all(
        self, records: Iterable[tuple[Record, Page | None, Withheld | None]], adapter: Adapter, visit: Visit
    ) -> list[Record]:
        """`clean` for many records. It goes a column at a time, which a processor does far more quickly."""
        scope, contexts, results = self.scope("", adapter), list[Context](), list[Record]()
        rows: dict[SlotLayout, list[_Row]] = defaultdict(list)
        for record, page, withheld in records:
            clean: Record = {}
            context = self._context(record, page, withheld)
            layout, values, context = self._prepare(record, scope, context, visit, 0, _NOTHING)
            rows[layout].append((values, context, clean))
            contexts.append(context)
            results.append(clean)
        for layout, alike in rows.items():
            self._fill(_by_column(layout, alike), scope, visit, 0)
        if scope.defaulted:
            for clean, context in zip(results, contexts, strict=True):
                self._fill_defaults(clean, scope, context, visit, 0)
        return results

    def _context(self, record: Record, page: Page | None, withheld: Withheld | None) -> Context:
        context = Context(self.options, record, page, self._has_clock)
        if self.options.derived != "all":
            context.withheld = withheld or Withheld()
        return context

    def scope(self, prefix: str, adapter: Adapter) -> Scope:
        scope = self._scopes.get((prefix, adapter))
        if scope is None:
            if len(self._scopes) >= MAX_PLANS:
                self._scopes.clear()
            scope = Scope(prefix, adapter, self.options.fields, self._make_slot)
            self._scopes[prefix, adapter] = scope
        return scope

    def _make_slot(self, name: str, path: str, metadata: Declaration) -> Slot:
        field = describe_field(name, path, metadata, self.options)
        plan = Plan.of(field, self._stage, in_column=self._columns.typed_as_wholes)
        plan.remember_in(self._readings)
        column = self._columns.column_for(field, self._kind, self._stage)
        return Slot(field, plan, column, self._tally.field_for(field, self._kind), bool(field.spec.many))

    def _clean_record(
        self,
        record: Record,
        scope: Scope,
        context: Context,
        visit: Visit,
        depth: int,
        loaded: Mapping[Any, Any] = _NOTHING,
    ) -> Record:
        layout, values, context = self._prepare(record, scope, context, visit, depth, loaded)
        clean: Record = {}
        cells = zip(layout.names, layout.slots, values, repeat(context), repeat(clean))
        self._fill(cells, scope, visit, depth)
        if scope.defaulted:
            self._fill_defaults(clean, scope, context, visit, depth)
        return clean

    def _prepare(
        self,
        record: Record,
        scope: Scope,
        context: Context,
        visit: Visit,
        depth: int,
        loaded: Mapping[Any, Any],
    ) -> tuple[SlotLayout, Iterable[Any], Context]:
        """A record's layout, values and context. A value that is already clean is given as a Reading."""
        if scope.borrowers:
            record = scope.borrow(record, context.top, self._adapter_for)
        layout, final = scope.layouts[tuple(record)], loaded
        if final and layout.with_raw:
            record, final = self._without_stale(record, layout.with_raw, context, final)
        if record is not context.record:
            context = context.within(record)
        if layout.qualifiers:
            context.qualify(layout.qualifiers)
        if layout.with_raw:
            final = {**self._final_fields(layout.with_raw, context, visit, depth, final), **final}
        if not final:
            return layout, record.values(), context
        values = [Reading(final[name]) if name in final else value for name, value in record.items()]
        return layout, values, context

    def _fill(self, cells: Iterable[_Cell], scope: Scope, visit: Visit, depth: int) -> None:
        """Read each value, and put it in its clean record, followed by its derived fields."""
        late: dict[tuple[int, str], tuple[Record, Any]] = {}  # those that the record has a place for
        for name, slot, value, context, clean in cells:
            if value is None:
                clean[name] = None
                continue
            if type(value) is str and not slot.is_list:
                reading = visit(slot, value, context)
            else:
                reading = self._read_field(value, slot, context, visit, depth)
            clean[name] = reading.value
            if not (
                reading.keeps_raw
                or reading.derived
                or reading.refusal
                or reading.guess
                or reading.is_rewritten
            ):
                continue
            if reading.guess and self.options.on_ambiguous == "leave":  # for a pipeline that knows more
                clean[name] = reading.scraped
                continue
            for key, each in self._derived_fields(reading, slot, context, scope).items():
                if key in context.record:
                    late.setdefault((id(clean), key), (clean, each))
                elif key not in clean:
                    clean[key] = each
        for (_, name), (clean, value) in late.items():
            if isinstance(value, Correction):
                clean[name] = str(value)
            elif is_empty(clean[name]):
                clean[name] = value

    def _derived_fields(
        self, reading: Reading, slot: Slot, context: Context, scope: Scope
    ) -> Mapping[str, Any]:
        derived = reading.derived or _NOTHING
        if (
            reading.keeps_raw
            or reading.is_moved
            or (reading.is_rewritten and self._drifts(reading, slot, context))
        ):
            derived = with_raw_field(derived, slot.field, reading, context)
        if context.withheld:
            places = {*context.record, *scope.names}
            return wanted_fields(slot.field, reading, derived, places, context.withheld)
        return derived

    def _fill_defaults(self, clean: Record, scope: Scope, context: Context, visit: Visit, depth: int) -> None:
        if self._stage:
            return
        visit = visits.learn if visit is visits.learn_and_count else visits.peek
        for name, slot in scope.lacking_default(clean):
            if context.withheld and slot.field.path in context.withheld.refused:
                continue
            result = self._read_field(slot.field.default, slot, context, visit, depth).value
            clean[name] = slot.field.default if result is None else result

    def _read_field(self, value: Any, slot: Slot, context: Context, visit: Visit, depth: int) -> Reading:
        """A top-level field that is nested too deeply is left as it is."""
        if type(value) is Reading:
            return value
        try:
            if slot.field.has_shape and not self._stage:
                return self._read_reshaped(value, slot, context, visit, depth)
            return self._read_value(value, slot, context, visit, depth)
        except RecursionError:
            if depth:
                raise
        self._count(slot, Reading(value, refusal="nesting", scraped="(nested too deeply)"), context, visit)
        return Reading(value)

    def _read_reshaped(self, value: Any, slot: Slot, context: Context, visit: Visit, depth: int) -> Reading:
        shaped = reshape(slot.field, value)
        reading = self._read_value(shaped, slot, context, visit, depth)
        if type(shaped) is list:
            reading.scraped = value
        return reading

    def _read_value(self, value: Any, slot: Slot, context: Context, visit: Visit, depth: int) -> Reading:
        if value is None:
            return Reading(None)
        if type(value) in SCALARS:
            return visit(slot, value, context)
        if isinstance(value, Enum) or (slot.plan.is_verbatim and slot.field.is_declared):
            return self._count(slot, Reading(value), context, visit)
        if depth >= MAX_DEPTH:
            raise RecursionError
        if isinstance(value, COLLECTIONS):
            return self._read_list(value, slot, context, visit, depth + 1)
        adapter = None if isinstance(value, str | int | float) else self._adapter_for(type(value))
        if adapter is None:
            return visit(slot, str(value) if isinstance(value, str) else value, context)
        record, scope = adapter.open(value), self.scope(f"{slot.field.path}.", adapter)
        clean = self._clean_record(record, scope, context, visit, depth + 1)
        return self._count(slot, Reading(adapter.rebuild(value, clean)), context, visit)

    def _read_list(self, values: Any, slot: Slot, context: Context, visit: Visit, depth: int) -> Reading:
        nodes = join_pieces(slot.field, values) if type(values) is list else values
        members = [self._read_value(value, slot, context, visit, depth) for value in nodes]
        return reading_of_list(slot.field, values, members)

    def _count(self, slot: Slot, reading: Reading, context: Context, visit: Visit) -> Reading:
        """For a value that no plan reads."""
        if visit in (visits.learn_and_count, visits.count):
            slot.tally.add(reading, context)
        return reading

    def _drifts(self, reading: Reading, slot: Slot, context: Context) -> bool:
        """Whether a second cleaning, after a trip through a file, would change the result."""
        result = reading.value
        if result is None:
            return False
        written = result if isinstance(result, (str, *COLLECTIONS)) else to_text(result)
        return not is_written_as(self._read_field(written, slot, context, _ALONE, 0).value, result)

    def _final_fields(
        self,
        with_raw: Sequence[tuple[Any, Slot]],
        context: Context,
        visit: Visit,
        depth: int,
        loaded: Mapping[Any, Any],
    ) -> Record:
        """An earlier cleaning's work: raw_ fields, the values they reproduce, and derived fields."""
        record = context.record
        final: Record = {}
        for name, slot in with_raw:
            field = slot.field
            value, raw = record[name], record[field.raw_name]
            final[field.raw_name] = None if isinstance(raw, str) and not raw else raw
            # A spider that copies its text to the raw_ field has settled nothing.
            if is_empty(raw) or name in loaded or name in final or (isinstance(raw, str) and value == raw):
                continue
            for way in _EITHER_WAY if isinstance(value, str) else [_ALONE]:
                reading = self._read_field(raw, slot, context, way, depth)
                if reproduced := reproduced_fields(name, reading, record):
                    final |= reproduced
                    if visit is visits.learn_and_count and reading.type:
                        slot.column.observe(reading)
                    break
            else:
                if field.type == "date" and field.spec.extract and isinstance(value, str):
                    final[name] = value  # "2 days ago" has moved on, and `extract` wouldn't know its result
        return final

    def _without_stale(
        self,
        record: Record,
        with_raw: Sequence[tuple[Any, Slot]],
        context: Context,
        loaded: Mapping[Any, Any],
    ) -> tuple[Record, Record]:
        """Where new text has replaced a loader's value, blank the fields derived from the old text."""
        context, stale = context.within({}), list[Any]()
        for name, slot in with_raw:
            raw_name = slot.field.raw_name
            if name not in loaded and raw_name in loaded and isinstance(record[name], str):
                derived = self._read_field(record[raw_name], slot, context, _ALONE, 0).derived or {}
                stale += [raw_name, *(key for key, each in derived.items() if record.get(key) == each)]
        return record | dict.fromkeys(stale), {name: loaded[name] for name in loaded if name not in stale}


def _by_column(layout: SlotLayout, rows: list[_Row]) -> Iterable[_Cell]:
    table, contexts, results = zip(*rows, strict=True)
    columns = zip(layout.names, layout.slots, zip(*table, strict=True), strict=True)
    return chain.from_iterable(
        zip(repeat(name), repeat(slot), values, contexts, results) for name, slot, values in columns
    )
