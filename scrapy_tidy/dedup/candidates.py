"""Finds the earlier record that a new one duplicates, among those that share a key with it."""

from collections import Counter
from collections.abc import Iterator
from functools import lru_cache, partial
from itertools import islice
from typing import Any

from scrapy_tidy.dedup.digests import Index, canonical_json, digest
from scrapy_tidy.dedup.fingerprints import Fingerprint, Fingerprints
from scrapy_tidy.dedup.keys import Keyed
from scrapy_tidy.dedup.shapes import is_sites_own
from scrapy_tidy.dedup.verdicts import Duplicate
from scrapy_tidy.settings.options import Options

# A key lists this many records. Later ones are listed under the key together with their rarest values,
# so that a record is compared with few others, however many have its name.
_CROWD = 3
_RAREST = 3
_CACHED_GROUPS = 500
_MOST_SITES = 16  # of one group, that a record is compared with one by one

_Site = tuple[int, int, bool]  # the marks of its domain and its source, and whether it has a URL of its own


class _Facts:
    """All that the records of one group say, site by site."""

    def __init__(self) -> None:
        self.by_site: dict[_Site, dict[str, int]] = {}
        self.together: dict[str, int] = {}

    def add(self, site: _Site, facts: dict[str, int]) -> None:
        self.by_site.setdefault(site, {}).update(facts)
        self.together.update(facts)

    def to_compare(self, site: _Site) -> Iterator[tuple[dict[str, int], bool]]:
        """Sets of facts, each with whether it is from another site than this one."""
        for other, facts in islice(self.by_site.items(), _MOST_SITES):
            yield facts, _are_different(site, other)
        if len(self.by_site) > _MOST_SITES:
            yield self.by_site.get(site, {}), False
            yield self.together, True

    def has(self, record: Fingerprint) -> bool:
        return record.facts.items() <= self.by_site.get(_site_of(record), {}).items()


class Candidates:
    """Puts records that share a key into groups. A group's id is that of its first fingerprint.

    With TIDY_DEDUP_KEYS, a shared key is enough. With a mode, a record must contradict no member of the
    group: one without a salary can take in the job at 30,000 or the job at 45,000, but not both.
    """

    def __init__(self, options: Options, kept_apart: Counter[str]) -> None:
        self._trusts_keys, self._spans_sites = options.dedup_keys is not None, options.mode.spans_sites
        self._is_sites_own = lru_cache(maxsize=4096)(partial(is_sites_own, mode=options.mode))
        self._kept_apart = kept_apart
        self._index, self._prints = Index(), Fingerprints()
        self._leaders: dict[int, int] = {}  # the group of each fingerprint that is not the first of its own
        self._followers: dict[int, list[int]] = {}
        self._cache: dict[int, _Facts] = {}

    def place(self, record: Keyed) -> tuple[int, Duplicate | None]:
        """Put a record that has a key in a group. Gives the group, and how it differs from the first."""
        index, keys = self._index, record.keys
        print_id = self._prints.add(record)
        if len(keys) == 1 and index.add(keys[0], print_id, if_new=True):
            return print_id, None
        listed, room = self._look_up(record)
        groups = sorted({self.group_of(other) for others in listed.values() for other in others})
        matches = groups
        if groups:
            own = self._prints.get(print_id)
            matches = groups if self._trusts_keys else self._matches(record, own, groups)
        if not matches:
            for key in room:
                index.add(key, print_id)
            return print_id, None
        group, differences = matches[0], self._prints.get(matches[0]).differences(own)
        if self._trusts_keys or (len(matches) == 1 and self._facts(group).has(own)):
            self._prints.forget(print_id)
        else:
            for other in (print_id, *matches[1:]):
                self._join(group, other)
            for key in room:
                if group not in map(self.group_of, listed[key]):
                    index.add(key, print_id)
        return group, Duplicate(not differences.names, differences)

    def group_of(self, print_id: int) -> int:
        return self._leaders.get(print_id, print_id)

    def state(self) -> dict[str, Any]:
        return {"index": self._index.state(), "prints": self._prints.state(), "leaders": dict(self._leaders)}

    def restore(self, state: dict[str, Any]) -> None:
        self._index, self._prints = Index(state["index"]), Fingerprints(state["prints"])
        self._leaders, self._followers, self._cache = dict(state["leaders"]), {}, {}
        for print_id, group in self._leaders.items():
            self._followers.setdefault(group, []).append(print_id)

    def _look_up(self, record: Keyed) -> tuple[dict[bytes, list[int]], list[bytes]]:
        """The fingerprints to compare with, by key; and the keys under which to list the record."""
        listed, room = {}, []
        for key in record.keys:
            listed[key] = self._index.find(key)
            if len(listed[key]) < _CROWD:
                room.append(key)
                continue
            facts = record.by_label() | record.folded
            whole = digest(key + canonical_json(facts))
            narrower = [digest(key + canonical_json(fact)) for fact in sorted(facts.items(), key=_url_first)]
            rare = {each: found for each in narrower if len(found := self._index.find(each)) < _CROWD}
            room += sorted(rare, key=lambda each: len(rare[each]))[:_RAREST]
            listed |= rare
            listed[whole] = self._index.find(whole)
            if len(listed[whole]) < _CROWD:
                room.append(whole)
        return listed, room

    def _matches(self, record: Keyed, own: Fingerprint, groups: list[int]) -> list[int]:
        """The groups that the record doesn't contradict. If there is none, the closest one says why."""
        site = _site_of(own)
        conflicts = {group: self._conflicts(self._facts(group), site, own.facts) for group in groups}
        matches = [group for group in groups if not conflicts[group]]
        if not matches:
            names = dict(zip(record.shape.labels, record.shape.names, strict=False))
            self._kept_apart.update(names[label] for label in min(conflicts.values(), key=len))
        return matches

    def _conflicts(self, group: _Facts, site: _Site, facts: dict[str, int]) -> list[str]:
        for known, is_elsewhere in group.to_compare(site):
            labels = [label for label, mark in facts.items() if known.get(label, mark) != mark]
            if labels and is_elsewhere and self._spans_sites:
                labels = [label for label in labels if not self._is_sites_own(label)]
            if labels:
                return labels
        return []

    def _join(self, group: int, other: int) -> None:
        """Unless they contradict each other, as two groups may that one record agrees with."""
        facts, joining = self._facts(group), self._facts(other)
        if any(self._conflicts(facts, site, known) for site, known in joining.by_site.items()):
            return
        for site, known in joining.by_site.items():
            facts.add(site, known)
        members = [other, *self._followers.pop(other, ())]
        self._leaders.update(dict.fromkeys(members, group))
        self._followers.setdefault(group, []).extend(members)
        self._cache.pop(other, None)

    def _facts(self, group: int) -> _Facts:
        facts = self._cache.pop(group, None)
        if facts is None:
            facts = _Facts()
            for print_id in (group, *self._followers.get(group, ())):
                member = self._prints.get(print_id)
                facts.add(_site_of(member), member.facts)
            if len(self._cache) > _CACHED_GROUPS:
                del self._cache[next(iter(self._cache))]
        self._cache[group] = facts  # the last is the latest used
        return facts


def _site_of(record: Fingerprint) -> _Site:
    return record.site, record.facts.get("source", 0), "url" in record.facts


def _are_different(one: _Site, other: _Site) -> bool:
    """Their own URLs tell, then their sources, then their pages. An unknown site may be any."""
    (domain, source, has_url), (other_domain, other_source, other_has_url) = one, other
    if source and other_source and not (has_url and other_has_url):
        return source != other_source
    return bool(domain and other_domain) and domain != other_domain


def _url_first(fact: tuple[str, Any]) -> bool:
    return fact[0] != "url"
