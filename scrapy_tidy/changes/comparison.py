"""One comparison of old records with new ones, from their pairing to the rows and counts."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache

from scrapy_tidy.changes import rows
from scrapy_tidy.changes.arguments import Arguments
from scrapy_tidy.changes.comparing import RecordComparer
from scrapy_tidy.changes.counts import UNCHANGED, Counts
from scrapy_tidy.changes.pairing import OF_CONTENT, pair_up, repeats_in
from scrapy_tidy.changes.proof import NO_KIND, NOT_DELIVERED, OTHER_ARGUMENTS, Coverage, Proof
from scrapy_tidy.changes.scraped_fields import FieldHistory, FieldNames
from scrapy_tidy.changes.scratch import NEW, OLD, Row, Scratch
from scrapy_tidy.changes.snapshots import Snapshot, own_site, page_of, take_snapshot
from scrapy_tidy.fields.context import own_url
from scrapy_tidy.fields.page import Page
from scrapy_tidy.fields.records import Record
from scrapy_tidy.formats.plain import to_json
from scrapy_tidy.formats.readers.json import parse_json
from scrapy_tidy.settings.options import Options

_NO_KEY = (
    "Some records have no id or URL, so an edit shows as one gone and one new. "
    "To follow them, name a key: TIDY_DEDUP_KEYS, or --key for diff."
)

Scraped = tuple[Record, Page | None, str]
"""A plain record, its page and its kind."""


class Comparison:
    """Compares old records with new ones: add both sides, and then `compare`.

    Both sides get their identities under this run's settings, so a new key is no change of the data.
    A fault of the temporary file raises sqlite3.Error.
    """

    def __init__(
        self, options: Options, comparer_for: Callable[[str], RecordComparer], arguments: Arguments
    ) -> None:
        self._options, self._comparer, self._scratch = options, cache(comparer_for), Scratch()
        self._names = defaultdict[str, FieldNames](FieldNames)
        self._items_by_site: Counter[str] = Counter()
        self._new_kinds: set[str] = set()
        self._last_run = 0
        self._stopped: dict[str, list[str]] = {}
        self._respellings: dict[str, dict[str, str]] = {}
        self._has_keyless_gone = False
        self._passed_over = cache(self._fields_to_pass_over)
        self.arguments = arguments
        self.fields: dict[str, FieldHistory] = {}  # by kind
        self.counts = Counts()

    def add_baseline(self, records: Iterable[Row], fields: dict[str, FieldHistory], last_run: int) -> None:
        self.fields, self._last_run = fields, last_run
        self._scratch.add_old(records)

    def add_old(self, records: Iterable[Scraped]) -> None:
        """In place of a baseline."""
        names = defaultdict[str, FieldNames](FieldNames)
        snapshots = enumerate(self._snapshots(records, names, Counter()))
        self._scratch.add_old((number, None, 1, None, *snapshot) for number, snapshot in snapshots)
        self.fields = {kind: FieldHistory().after(1, each) for kind, each in names.items()}
        self._last_run = 1

    def add_new(self, records: Iterable[Scraped]) -> None:
        self._scratch.add_new(self._snapshots(records, self._names, self._items_by_site))
        self._new_kinds.update(self._names)

    def add_unfinished(self, records: Iterable[Scraped]) -> None:
        """Last: new records that have missed a pipeline, and so count as unchanged if they are known."""
        names = defaultdict[str, FieldNames](FieldNames)
        self._scratch.add_unfinished(self._snapshots(records, names, self._items_by_site))
        self._new_kinds.update(names)
        for kind, each in names.items():
            self.fields.setdefault(kind, FieldHistory().after(self._last_run + 1, each))

    def compare(self, coverage: Coverage, dropped: Iterable[Scraped]) -> None:
        """`dropped` were scraped, but not delivered. They only prove that an old record isn't gone."""
        self.counts.is_first = not self._last_run
        self._learn_fields()
        for record, page, kind in dropped:
            snapshot = take_snapshot(record, page, kind, self._options)
            self._scratch.add_dropped(filter(None, self._clues(snapshot, record)))
        self._pair()
        for site, number in self._scratch.keep_unchanged(self._last_additions()):
            self.counts.add(UNCHANGED, site, number)
        for site, number in self._scratch.count_added():
            self.counts.add(rows.NEW, site, number)
        for pair in self._scratch.unsettled_pairs():
            self._judge_pair(*pair)
        proof = Proof(coverage, self._items_by_site)
        self._scratch.add_gone(
            number
            for number, arguments, *snapshot in self._scratch.missing()
            if self._judge_missing(Snapshot(*snapshot), arguments, proof)
        )

    def rows(self) -> Iterator[Record]:
        """In the order of the new records. Those that are gone come last."""
        for kind, json, difference in self._scratch.added_and_changed():
            if difference:
                changed, previous = parse_json(difference)
                yield self._row(rows.CHANGED, kind, parse_json(json) | previous, changed)
            else:
                yield self._row(rows.NEW, kind, parse_json(json))
        for kind, json in self._scratch.gone():
            yield self._row(rows.GONE, kind, self._record(kind, json))

    def notes(self) -> list[str]:
        notes = [self._comparer(kind).identities.note() for kind in self.fields]
        if self._has_keyless_gone and self.counts.totals[rows.NEW]:
            notes.append(_NO_KEY)
        return list(filter(None, notes))

    def outdated(self) -> Iterator[int]:
        """The numbers of the baseline's records that are gone, or have a replacement."""
        return self._scratch.outdated()

    def taken_over(self) -> Iterator[int]:
        """The numbers of those that are unchanged, but were last seen with other arguments."""
        return self._scratch.kept_with_other(self.arguments.json)

    def replacements(self) -> Iterator[Row]:
        """What the baseline gains: a run, an identity, a checksum, and a snapshot's parts."""
        runs, keeps_identities = self._last_additions(), self._has_same_fields
        for identity, checksum, kind, *rest in self._scratch.replacements():
            yield runs[kind], identity if keeps_identities else "", checksum, kind, *rest

    def _snapshots(
        self, records: Iterable[Scraped], names: Mapping[str, FieldNames], sites: Counter[str]
    ) -> Iterator[Row]:
        """Each with its checksum in front."""
        for record, page, kind in records:
            snapshot = take_snapshot(record, page, kind, self._options)
            names[kind].add(tuple(record))
            sites[snapshot.site] += 1
            yield self._comparer(kind).checksum(record, snapshot), *snapshot

    def _last_additions(self) -> dict[str, int]:
        """By kind: the last run that added a field."""
        return {kind: history.last_addition for kind, history in self.fields.items()}

    @property
    def _has_same_fields(self) -> bool:
        """If not, this run's identities leave out some fields, and are of no use to the next."""
        return not any(self._passed_over(kind, self._last_run) for kind in self._names)

    def _learn_fields(self) -> None:
        for kind, names in self._names.items():
            if before := self.fields.get(kind):
                self._respellings[kind] = before.respellings(names.in_any)
                before = before.respelt(self._respellings[kind])
            self.fields[kind] = history = (before or FieldHistory()).after(self._last_run + 1, names)
            if before:
                self._stopped[kind] = before.stopped(names.in_any)
                families = self._comparer(kind).families(dict.fromkeys(history.since))
                compared = [name for name, family in families.items() if not family.is_ignored]
                passed_over = self._passed_over(kind, self._last_run)
                for name in filter(passed_over.__contains__, compared):
                    counts = self.counts
                    (counts.added_fields if name in names.in_any else counts.stopped_fields).append(name)

    def _fields_to_pass_over(self, kind: str, run: int) -> frozenset[str]:
        """For a record of that run: the fields that only one side was scraped for, and their derived ones."""
        if kind not in self._stopped:
            return frozenset()
        history = self.fields[kind]
        families = self._comparer(kind).families(dict.fromkeys(history.since))
        own = [name for name in (*history.added_after(run), *self._stopped[kind]) if name in families]
        return frozenset(each for name in own for each in families[name].names)

    def _record(self, kind: str, json: str) -> Record:
        """With its fields as the new records spell them."""
        record: Record = parse_json(json)
        if respellings := self._respellings.get(kind):
            return {respellings.get(name, name): value for name, value in record.items()}
        return record

    def _choices(self, kind: str, site: str, language: str, json: str) -> Iterator[bytes]:
        """A record's identities, widest first. A field that only one side has is part of none."""
        comparer, record = self._comparer(kind), self._record(kind, json)
        for name in self._passed_over(kind, self._last_run):
            record.pop(name, None)
        return comparer.identities.choices(record, page_of(site, language), comparer.adapter)

    def _clues(self, snapshot: Snapshot, record: Record) -> tuple[bytes, str | None]:
        """Its identity, and its URL: an item may be invalid for lack of a part of its identity."""
        url = own_url(record, self._options)
        return next(self._choices(*snapshot)), url and f"{snapshot.kind} {url!a}"

    def _pair(self) -> None:
        scratch = self._scratch
        scratch.identify(
            lambda *snapshot: next(self._choices(*snapshot)).hex(), trusts_checksums=self._has_same_fields
        )
        for old_numbers, new_numbers in scratch.group():
            old = {number: list(self._choices(*scratch.snapshot(OLD, number))) for number in old_numbers}
            new = {number: list(self._choices(*scratch.snapshot(NEW, number))) for number in new_numbers}
            for records, set_aside in ((old, scratch.add_old_repeats), (new, scratch.add_new_repeats)):
                set_aside(repeats := repeats_in(records))
                for number in repeats:
                    del records[number]
            scratch.add_pairs(pair_up(old, new))
            for number in new if len(new) > 1 else ():  # for the note on what would tell them apart
                kind, site, language, json = scratch.snapshot(NEW, number)
                comparer = self._comparer(kind)
                comparer.identities.expect(parse_json(json), page_of(site, language), comparer.adapter)

    def _judge_pair(
        self, number: int, kind: str, site: str, language: str, json: str, run: int, old_json: str
    ) -> None:
        comparer, old, new = self._comparer(kind), self._record(kind, old_json), parse_json(json)
        if changed := comparer.changed_fields(
            old, new, page_of(site, language), self._passed_over(kind, run)
        ):
            self.counts.add_change(kind, site, old, new, changed)
            previous = rows.previous_values(old, changed, comparer.families(old), self.fields[kind].since)
            self._scratch.add_changed(number, to_json([changed, previous]).decode())
        else:
            self.counts.add(UNCHANGED, site)

    def _judge_missing(self, snapshot: Snapshot, arguments: str | None, proof: Proof) -> bool:
        """Whether it is gone. `arguments` are those of the run that last saw it."""
        if names := self.arguments.differing(arguments):
            self.counts.add_unjudged(f"{OTHER_ARGUMENTS}: {', '.join(names)}", snapshot.site)
            self.counts.differing_arguments.update(names)
            return False
        record = self._record(snapshot.kind, snapshot.json)
        is_dropped = self._scratch.is_dropped(*self._clues(snapshot, record))
        doubt = NOT_DELIVERED if is_dropped else proof.doubt(snapshot.site, own_site(record, self._options))
        if doubt := doubt or (None if snapshot.kind in self._new_kinds else NO_KIND):
            self.counts.add_unjudged(doubt, snapshot.site)
            return False
        self.counts.add(rows.GONE, snapshot.site)
        self._has_keyless_gone = self._has_keyless_gone or len(list(self._choices(*snapshot))) == OF_CONTENT
        return True

    def _row(self, change: str, kind: str, record: Record, changed: Sequence[str] = ()) -> Record:
        return rows.change_row(change, record, changed, kind if len(self.fields) > 1 else None)
