"""Tells a record's first appearance in a run from its repeats and near duplicates."""

import logging
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from scrapy_tidy.dedup.candidates import Candidates
from scrapy_tidy.dedup.claims import ClaimMaker
from scrapy_tidy.dedup.digests import Index, canonical_json, digest
from scrapy_tidy.dedup.fingerprints import BLANKS
from scrapy_tidy.dedup.keys import Keyed, Keys
from scrapy_tidy.dedup.merge import Merge, completeness
from scrapy_tidy.dedup.verdicts import Differences, Duplicate, Group, Held, Load, Loser, Verdict
from scrapy_tidy.dedup.version_1 import Version1
from scrapy_tidy.errors import unknown
from scrapy_tidy.fields.page import Page
from scrapy_tidy.fields.records import MARKS, Adapter, AdapterFor, Record, spellings
from scrapy_tidy.fields.tally import bump
from scrapy_tidy.settings.options import Options
lazy from scrapy_tidy.dedup.similar import MATCHERS
lazy from scrapy_tidy.dedup.similar.grouping import Grouper

logger = logging.getLogger(__name__)

STATE_VERSION = 2
_MOST_NAMES = 10_000
_NEW, _REPEAT = Verdict(None), Verdict(Duplicate(is_identical=True))


class Deduplicator:
    """Deduplicates the items of one class. `kind` is its name, or empty for dicts.

    With a `store_format`, each record that passes gets a claim for a dedup store of that format.
    """

    def __init__(
        self, options: Options, adapter_for: AdapterFor, kind: str = "", store_format: int | None = None
    ) -> None:
        self._options, self._adapter_for, self._kind = options, adapter_for, kind
        self.needs_groups = options.groups_duplicates
        self.kept_apart: Counter[str] = Counter()  # the fields in which candidates contradicted each other
        self.unmerged: Counter[str] = Counter()  # the fields that only dropped duplicates had a value for
        self._keys = Keys(options, adapter_for, kind)
        self._candidates, self._wholes = Candidates(options, self.kept_apart), Index()
        self._version_1 = Version1(options, adapter_for, self._keys)
        in_store = self._version_1 if store_format == 1 else None
        self._claims = ClaimMaker(options, kind, self._keys, in_store) if store_format else None
        self._needs_no_keys = options.mode.name == "table" and not (options.dedup_keys or store_format)
        self._old_keys: dict[bytes, bytes] = {}  # of a job that release 0.1.0 began
        # Until a record has the whole of TIDY_DEDUP_KEYS: the fields that records do have.
        self._names: set[Any] | None = set() if options.dedup_keys else None

    def check(self, record: Record, page: Page | None, adapter: Adapter) -> Verdict:
        """With `needs_groups`, only exact repeats are known this early."""
        if self._needs_no_keys and not self._old_keys:
            is_new = self._wholes.add(digest(self._keys.content(record, adapter)), if_new=True)
            return _NEW if is_new else _REPEAT
        keyed = self._keys.read(record, page, adapter)
        keys = keyed.keys
        if self._names is not None:
            self._note_names(record, has_key=bool(keys))
        if self._old_keys and (seen := self._version_1.seen_by_job(self._old_keys, record, page, adapter)):
            return Verdict(seen)
        if keys and not self.needs_groups:
            if duplicate := self._candidates.place(keyed)[1]:
                self._count_unmerged(duplicate.differences, record, adapter)
                return Verdict(duplicate)
        elif not self._wholes.add(digest(b"".join(keys) + keyed.content()), if_new=True):
            return _REPEAT
        return Verdict(None, self._claims.make(keyed, record, page, adapter)) if self._claims else _NEW

    def groups(self, records: Iterable[Held], load: Load) -> Iterator[Group]:
        """The duplicates among the records that `check` let pass. Call it once, after the last."""
        if self._options.dedup_match == "similar":
            return self._similar_groups(records, load)
        return self._exact_groups(records, load)

    def warn_of_unmet_keys(self) -> None:
        """Call it after the last record: a misspelt name must not pass for a run without duplicates."""
        if not self._names:
            return
        wanted, names = self._options.dedup_keys or (), sorted(map(str, self._names))
        hints = [
            f" {unknown('field', path, names)}"
            for path in wanted
            if not spellings(names, (*self._options.mode.names_of(path), path.partition(".")[0]))
        ]
        logger.warning(
            "TIDY_DEDUP_KEYS: no %s has a value for each of %s, so only exact repeats were dropped.%s",
            self._kind or "record",
            ", ".join(wanted),
            "".join(hints),
        )

    def state(self) -> dict[str, Any]:
        """What a paused job must remember, in built-in types."""
        return {
            "version": STATE_VERSION,
            "candidates": self._candidates.state(),
            "wholes": self._wholes.state(),
            "firsts": self._claims.firsts.state() if self._claims else b"",
            "kept_apart": dict(self.kept_apart),
            "has_met_keys": self._names is None,
            "keys": self._old_keys,
        }

    def restore(self, state: dict[str, Any]) -> None:
        self._old_keys = state["keys"]
        if state["version"] == 1:
            return
        self._candidates.restore(state["candidates"])
        self._wholes = Index(state["wholes"])
        if self._claims:
            self._claims.firsts = Index(state["firsts"])
        self.kept_apart.clear()
        self.kept_apart.update(state["kept_apart"])
        if state["has_met_keys"]:
            self._names = None

    def _note_names(self, record: Record, *, has_key: bool) -> None:
        if has_key:
            self._names = None
        elif self._names is not None and len(self._names) < _MOST_NAMES:
            self._names.update(record)

    def _count_unmerged(self, differences: Differences, record: Record, adapter: Adapter) -> None:
        """Only what a merge would take: a derived field goes with its own value."""
        if differences.added:
            families = self._keys.comparer.layouts.of(record, adapter).families
            for name in differences.added:
                if name in families and name not in MARKS:
                    bump(self.unmerged, name)

    def _similar_groups(self, records: Iterable[Held], load: Load) -> Iterator[Group]:
        options = self._options
        if options.mode.name not in MATCHERS:
            logger.log(
                logging.INFO if self._kind else logging.WARNING,  # another class may have such a mode
                "TIDY_DEDUP_MATCH = 'similar' needs the mode contact, jobs or events. "
                "%s were matched exactly.",
                f"{self._kind} items" if self._kind else "The records",
            )
            yield from self._exact_groups(records, load)
            return
        grouper = Grouper(MATCHERS[options.mode.name]())
        for id, record, page, adapter in records:
            keyed = self._keys.read(record, page, adapter)
            grouper.add(id, keyed, keyed.keys[0] if options.dedup_keys and keyed.keys else None)
        for ids in grouper.groups():
            group = self._settle(ids, load)
            links = grouper.links_from(group.kept)
            for at, loser in enumerate(group.losers):
                other, why = links[loser.id]
                matched = _in_short(self._keys.read(*load(other)))
                outcome, _, details = loser.reason.partition(": ")
                group.losers[at] = loser._replace(
                    reason=f"{outcome}: similar to {matched}, by {why}; {details}"
                )
            yield group

    def _exact_groups(self, records: Iterable[Held], load: Load) -> Iterator[Group]:
        self.kept_apart.clear()
        candidates = Candidates(self._options, self.kept_apart)
        ids, print_ids, shared = array("q"), array("I"), set()
        for id, record, page, adapter in records:
            keyed = self._keys.read(record, page, adapter)
            if keyed.keys:
                print_id, duplicate = candidates.place(keyed)
                ids.append(id)
                print_ids.append(print_id)
                if duplicate:
                    shared.add(print_id)
        groups: dict[int, list[int]] = {candidates.group_of(print_id): [] for print_id in sorted(shared)}
        for id, print_id in zip(ids, print_ids, strict=True):
            if (members := groups.get(candidates.group_of(print_id))) is not None:
                members.append(id)
        return (self._settle(members, load) for members in groups.values())

    def _settle(self, ids: list[int], load: Load) -> Group:
        """Each member is loaded when it is needed, since a group may not fit in memory."""
        keep, read, tools = (
            self._options.dedup_keep,
            self._keys.read,
            (self._keys.comparer.layouts, self._adapter_for),
        )

        def score(id: int) -> int:
            record, _, adapter = load(id)
            return completeness(record, adapter, *tools)

        best = ids[0] if keep == "first" else max(ids, key=score)
        kept, page, adapter = load(best)
        values, losers = _as_json(read(kept, page, adapter).values), []
        merge = Merge(kept, adapter, *tools) if keep == "merge" else None
        for id in ids:
            if id == best:
                continue
            other, other_page, other_adapter = load(id)
            theirs = _as_json(read(other, other_page, other_adapter).values)
            differences = Differences.between(values, theirs, BLANKS)
            reason = f"{'duplicate' if keep == 'first' else 'merged'}: {differences.describe()}"
            displaced: Record = {}
            if merge:
                merge.fill(other, displaced)
            else:
                self._count_unmerged(differences, other, other_adapter)
            if displaced:
                reason += f"; its values took the place of {canonical_json(displaced).decode()}"
            losers.append(Loser(id, differences.names, reason))
        kept, claim = merge.result() if merge else kept, None
        if self._claims:
            claim = self._claims.make(read(kept, page, adapter), kept, page, adapter, map(load, ids))
        return Group(ids[0], best, kept, claim, losers)


def _in_short(record: Keyed) -> str:
    """Enough to find the record again."""
    names = [name for role, name in record.shape.roles.items() if role != "salary"] or list(record.values)[:3]
    return canonical_json({str(name): record.values[name] for name in names}).decode()


def _as_json(values: Record) -> dict[str, bytes]:
    return {str(name): canonical_json(value) for name, value in values.items()}
