"""A run's entries as rows of a database: their table, identity and columns."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain, starmap
from typing import Any, NamedTuple

from scrapy_tidy.dedup.digests import DIGEST_SIZE
from scrapy_tidy.dedup.identity import Identities
from scrapy_tidy.delivery.databases.rows import TIMES, Row
from scrapy_tidy.fields.describe import derived_names, describe_field
from scrapy_tidy.fields.records import MAPPING, MARKS, Adapter, BoundedCache, Record, as_plain
from scrapy_tidy.formats.base import Fields, headings_of
from scrapy_tidy.formats.plain import simplify
from scrapy_tidy.formats.records import select_fields
from scrapy_tidy.run.entry import Entry
from scrapy_tidy.run.held_back import held_back
from scrapy_tidy.run.journal import Journal
from scrapy_tidy.run.run import Run
from scrapy_tidy.settings.options import PREFIX

Choose = Callable[[Entry], Iterable[Entry]]
"""What an output takes of an entry: itself, nothing, or other entries in its place."""

Chooser = Callable[[], Choose]
Chosen = tuple[Entry, int, Adapter, Record]  # the number is that of `EntryRow.part`

_IDENTITY_SETTINGS = (
    "MODE",
    "FIELDS",
    "ITEMS",
    "DEDUP_KEYS",
    "DEDUP_IGNORE",
    "ENRICH",
    "DERIVED",
    "BASE_URL",
)


def identity_settings(settings: Mapping[Any, Any]) -> dict[str, Any]:
    """Those that bear on a record's identity."""
    return {
        PREFIX + name: settings[PREFIX + name] for name in _IDENTITY_SETTINGS if PREFIX + name in settings
    }


class EntryRow(NamedTuple):
    entry: int  # its id in the journal
    part: int  # an item processor can make several rows of one entry
    row: Row


class RowMaker:
    """Makes database rows of entries.

    Without `table`, each item class has a table of its name, and dicts have `default_table`.

    Each pass over the entries gets a `Choose` from `chooser`, since an item filter may remember its items.
    """

    def __init__(
        self, run: Run, table: str | None, default_table: str, fields: Fields | None, chooser: Chooser | None
    ) -> None:
        self._run, self._table, self._default_table = run, table, default_table
        self._headings = headings_of(fields)
        self._chooser = chooser or (lambda: lambda entry: (entry,))
        self._choose = self._chooser()
        self._identities: dict[str, Identities] = {}
        self._settled = bytearray()  # the identity of each entry's first row, by id
        self._cleared = BoundedCache(lambda key: self._stale_names(*key))

    @property
    def has_shared_identities(self) -> bool:
        """If so, which record got which identity has depended on their order."""
        return any(each.has_shared for each in self._identities.values())

    def settle(self, journal: Journal) -> None:
        """Work out the identities anew from all the entries, so that they won't depend on their order.

        Those that a dedup store held back count too, or a new record could take the row of one of them.
        """
        self._identities, self._settled = {}, bytearray(DIGEST_SIZE * (journal.last_id + 1))
        for entry, part, adapter, record in self._scraped_records(journal):
            identity = self._identities_of(adapter).of(record, entry.page, adapter)
            if part == 0:
                self._settled[_place_of(entry)] = identity
            if self.has_shared_identities:
                break
        else:
            return
        # Only now is this needed, and it is several times slower.
        self._identities, self._settled = {}, bytearray()
        for entry, _, adapter, record in self._scraped_records(journal):
            self._identities_of(adapter).expect(record, entry.page, adapter)

    def rows(self, entry: Entry) -> Iterator[EntryRow]:
        return starmap(self._row, _records(entry, self._choose))

    def all_rows(self, journal: Journal) -> Iterator[EntryRow]:
        return starmap(self._row, self._records_of(journal.delivered()))

    def shared_identities(self) -> list[tuple[str, bytes]]:
        """After `settle`: those that several records have, and so none of their rows. Each with its table."""
        return [
            (self._table_of(kind), identity)
            for kind, identities in self._identities.items()
            for identity in identities.shared
        ]

    def held_back_rows(self) -> Iterator[EntryRow]:
        """After `settle`: the rows of records that a dedup store held back, and that share an identity."""
        for entry, part, adapter, record in self._records_of(held_back(self._run)):
            identities = self._identities_of(adapter)
            if next(identities.choices(record, entry.page, adapter)) in identities.shared:
                yield self._row(entry, part, adapter, record)

    def notes(self) -> list[str]:
        return [note for each in self._identities.values() if (note := each.note())]

    def _scraped_records(self, journal: Journal) -> Iterator[Chosen]:
        return self._records_of(chain(journal.delivered(), held_back(self._run)))

    def _records_of(self, entries: Iterable[Entry]) -> Iterator[Chosen]:
        choose = self._chooser()
        return (each for entry in entries for each in _records(entry, choose))

    def _table_of(self, kind: str) -> str:
        return self._table or kind or self._default_table

    def _row(self, entry: Entry, part: int, adapter: Adapter, record: Record) -> EntryRow:
        run = self._run
        table = self._table_of(run.steps.kind_of(adapter).name)
        identity = bytes(self._settled[_place_of(entry)])
        if part or not any(identity):
            identity = self._identities_of(adapter).of(record, entry.page, adapter)
        values = simplify(record if adapter is MAPPING else as_plain(record, run.adapter_for))
        nulls = tuple(name for name, value in values.items() if value is None)
        cleared = self._cleared[adapter, tuple(values), nulls]
        if self._headings:
            values = select_fields(values, self._headings)
        return EntryRow(entry.id, part, Row(table, identity, values, cleared))

    def _identities_of(self, adapter: Adapter) -> Identities:
        kind = self._run.steps.kind_of(adapter)
        if kind.name not in self._identities:
            self._identities[kind.name] = Identities(kind.options, self._run.adapter_for, kind.name)
        return self._identities[kind.name]

    def _stale_names(
        self, adapter: Adapter, names: tuple[str, ...], nulls: tuple[Any, ...]
    ) -> tuple[str, ...]:
        """The columns that may hold what was derived from an earlier value of one of these fields."""
        options, headings = self._run.steps.kind_of(adapter).options, self._headings
        stale = list(MARKS)
        for name in names:
            field = describe_field(name, name, adapter.declarations.get(name, {}), options)
            for role, derived in derived_names(field).items():
                # Spiders scrape a plain `currency` too, so it stays for as long as there is a price.
                if name in nulls or role != "currency" or derived.startswith(name):
                    stale.append(derived)
        stale = [name for name in dict.fromkeys(stale) if name not in names]
        return tuple([headings[name] for name in stale if name in headings] if headings else stale)


def _records(entry: Entry, choose: Choose) -> Iterator[Chosen]:
    for part, chosen in enumerate(choose(entry)):
        if chosen.adapter is None:
            raise TypeError(f"A row is a dict or an item, not {type(chosen.item).__name__}")
        record = chosen.record
        if not record.keys().isdisjoint(TIMES):  # It was read from a database.
            record = {name: value for name, value in record.items() if name not in TIMES}
        yield entry, part, chosen.adapter, record


def _place_of(entry: Entry) -> slice:
    return slice(DIGEST_SIZE * entry.id, DIGEST_SIZE * (entry.id + 1))
