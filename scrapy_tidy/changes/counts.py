"""What a comparison found, for the summary, the report and the webhook. Everything here is capped."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import count
from typing import Any

from scrapy_tidy.changes.rows import CHANGED, GONE, NEW
from scrapy_tidy.fields.records import Record, spellings
from scrapy_tidy.fields.samples import is_secret, sample
from scrapy_tidy.fields.tally import MAX_SITES, OTHER, bump
from scrapy_tidy.settings.modes import URL_NAMES

UNCHANGED, UNJUDGED = "unchanged", "unjudged"
VERDICTS = (NEW, CHANGED, GONE, UNCHANGED, UNJUDGED)

_MAX_MOVES = 5
_MAX_NUMBERS = 12
_MAX_SHOWN_SITES = 200
_LABEL_NAMES = ("name", "title", "id", "sku", *URL_NAMES)


class Counts:
    def __init__(self) -> None:
        self.totals = dict.fromkeys(VERDICTS, 0)
        self.fields: Counter[str] = Counter()  # how many records have changed in each
        self.unjudged: Counter[tuple[str, str]] = Counter()  # by reason and site
        self.differing_arguments: set[str] = set()  # the names of those that left records unjudged
        self.added_fields: list[str] = []
        self.stopped_fields: list[str] = []
        self.is_first = False
        self._sites = defaultdict[str, Counter[str]](Counter)
        self._moves: dict[tuple[str, str], list[tuple[float, int, dict[str, Any]]]] = {}
        self._order = count(0, -1)

    def add(self, verdict: str, site: str, number: int = 1) -> None:
        self.totals[verdict] += number
        self._sites[self._capped(site)][verdict] += number

    def add_unjudged(self, reason: str, site: str) -> None:
        self.add(UNJUDGED, site)
        self.unjudged[reason, self._capped(site)] += 1

    def add_change(self, kind: str, site: str, old: Record, new: Record, changed: Sequence[str]) -> None:
        self.add(CHANGED, site)
        # An amount in another currency or unit has not moved by any share.
        has_new_unit = any(name.endswith(("currency", "_unit")) for name in changed)
        for name in changed:
            bump(self.fields, name)
            if not has_new_unit and _is_number(old.get(name)) and _is_number(new.get(name)):
                self._add_move(kind, name, site, old[name], new)

    def document(self) -> dict[str, Any]:
        """As JSON-ready data."""
        sites = sorted(self._sites.items(), key=lambda pair: (pair[1][UNCHANGED] - pair[1].total(), pair[0]))
        return {
            "counts": self.totals,
            "is_first": self.is_first,
            "sites": [
                {"name": site, **{verdict: counts[verdict] for verdict in VERDICTS}}
                for site, counts in sites[:_MAX_SHOWN_SITES]
            ],
            "fields": dict(self.fields.most_common()),
            "moves": list(self._largest_moves()),
            "unjudged": [
                {"site": site, "reason": reason, "count": number}
                for (reason, site), number in self.unjudged.most_common(_MAX_SHOWN_SITES)
            ],
            "added_fields": list(map(sample, self.added_fields)),
            "stopped_fields": list(map(sample, self.stopped_fields)),
        }

    def _capped(self, site: str) -> str:
        return site if site in self._sites or len(self._sites) < MAX_SITES else OTHER

    def _add_move(self, kind: str, name: str, site: str, before: float, new: Record) -> None:
        if (kind, name) not in self._moves and (len(self._moves) == _MAX_NUMBERS or is_secret(name)):
            return
        largest, after = self._moves.setdefault((kind, name), []), new[name]
        size = abs(after - before) / max(abs(after), abs(before))  # so that a halving equals a doubling
        if len(largest) == _MAX_MOVES and size <= largest[0][0]:
            return
        label = next((new[each] for each in spellings(new, _LABEL_NAMES) if new[each]), None)
        label = label or next((v for n, v in new.items() if type(v) is str and not is_secret(n)), None)
        share = (after - before) / abs(before) if before else None
        move = {"record": sample(label), "site": site, "before": before, "after": after, "share": share}
        push = heapq.heappushpop if len(largest) == _MAX_MOVES else heapq.heappush
        push(largest, (size, next(self._order), move))

    def _largest_moves(self) -> Iterator[dict[str, Any]]:
        for (kind, name), largest in self._moves.items():
            moves = [move for _, _, move in sorted(largest, reverse=True)]
            yield {"field": sample(name), "kind": kind or "dict", "largest": moves}


def _is_number(value: Any) -> bool:
    return type(value) in (int, float) and abs(value) < 2**63
