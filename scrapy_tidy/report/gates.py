"""TIDY_GATES: the limits that a run's data must keep to."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from scrapy_tidy.fields.context import own_url
from scrapy_tidy.fields.page import Page
from scrapy_tidy.fields.records import Record, is_empty, value_at
from scrapy_tidy.fields.samples import sample
from scrapy_tidy.fields.tally import OTHER, Tally
from scrapy_tidy.report.notes import missing_name
from scrapy_tidy.report.wording import counted, listed, percent, printable, shortened
from scrapy_tidy.settings.options import Gates, Options
from scrapy_tidy.values.urls import domain_of


class GateResult(NamedTuple):
    gate: str
    field: str | None
    limit: float
    actual: float
    passed: bool
    message: str


def is_filled(value: Any) -> bool:
    """`0` and `False` are filled. A list or a nested record is, if anything in it is."""
    pending, visited = [value], set()
    while pending:
        value = pending.pop()
        if not isinstance(value, list | tuple | dict):
            if not is_empty(value):
                return True
        elif id(value) not in visited:
            visited.add(id(value))
            pending += value.values() if isinstance(value, dict) else value
    return False


class Gatekeeper:
    def __init__(self, gates: Gates, options: Options) -> None:
        self._gates, self._options = gates, options
        self.watches = bool(gates.min_fill) or gates.min_items_per_site is not None  # whether to `observe`
        self._by_site: Counter[str] = Counter()
        self._observed = 0
        self._filled = dict.fromkeys(gates.min_fill, 0)

    def observe(self, record: Record, page: Page | None) -> None:
        if self._gates.min_items_per_site is not None:
            url = (page and page.url) or own_url(record, self._options)
            self._by_site[(url and domain_of(url)) or OTHER] += 1
        self._observed += 1
        for path in self._filled:
            value = record[path] if path in record else value_at(record, path)
            self._filled[path] += type(value) is int or is_filled(value)

    def results(self, tally: Tally) -> Iterator[GateResult]:
        gates = self._gates
        if gates.min_items is not None:
            short = gates.min_items - tally.delivered
            message = f"{counted(tally.delivered, 'item')} delivered; the minimum is {gates.min_items:,}"
            message += f" ({short:,} short)." if short > 0 else "."
            yield GateResult("min_items", None, gates.min_items, tally.delivered, short <= 0, message)
        for path, limit in gates.min_fill.items():
            yield self._min_fill(path, limit, tally)
        if gates.max_refused_share is not None:
            # Over all fields together, one broken field would hide among the sound ones.
            worst = max(tally.fields.values(), key=lambda field: field.refused_share, default=None)
            name, share, finding = None, 0.0, "No value was refused"
            if worst and worst.refused:
                name, share = sample(worst.name), worst.refused_share
                finding = f"{percent(share)} of the values of {shortened(name)} were refused"
            yield _judge("max_refused_share", name, gates.max_refused_share, share, finding)
        if gates.max_invalid_share is not None:
            invalid = tally.invalid + tally.flagged
            share = invalid / tally.scraped if tally.scraped else 0.0
            finding = f"{percent(share)} of items were invalid ({invalid:,} of {tally.scraped:,})"
            yield _judge("max_invalid_share", None, gates.max_invalid_share, share, finding)
        if gates.max_failed_share is not None:
            requests = sum(site.requests for site in tally.sites.values())
            failed = tally.failed_requests
            share = min(failed / max(requests, 1), 1.0)
            finding = (
                f"{percent(share)} of requests failed, or their callbacks did ({failed:,} of {requests:,})"
            )
            yield _judge("max_failed_share", None, gates.max_failed_share, share, finding)
        if gates.min_items_per_site is not None:
            yield self._min_items_per_site(gates.min_items_per_site, tally)

    def _min_items_per_site(self, given: int | Mapping[str, int], tally: Tally) -> GateResult:
        """One number is for every site that was requested, or that a record is from."""
        sites = [site for site in {**tally.sites, **self._by_site} if site != OTHER]
        limits = dict.fromkeys(sites or ["any site"], given) if isinstance(given, int) else given
        short = sorted((self._by_site[site], site) for site in limits if self._by_site[site] < limits[site])
        count, site = short[0] if short else min(((self._by_site[s], s) for s in limits), default=(0, ""))
        limit = limits.get(site, 0)
        message = f"{counted(count, 'item')} delivered from {shortened(site)}; the minimum is {limit:,}."
        if short[1:]:
            message += f" Also short: {listed([shortened(site) for _, site in short[1:]], 5)}."
        return GateResult("min_items_per_site", site, limit, count, not short, printable(message))

    def _min_fill(self, path: str, limit: float, tally: Tally) -> GateResult:
        filled, items = self._filled[path], self._observed
        if not items and tally.seen_before:
            return GateResult(
                "min_fill", path, limit, 0.0, True, f"No item was new, so {path} was not measured."
            )
        if not items:
            return _judge("min_fill", path, limit, 0.0, f"No item was delivered, so {path} is filled in 0%")
        finding = f"{path} is filled in {percent(filled / items)} of items ({filled:,} of {items:,})"
        result = _judge("min_fill", path, limit, filled / items, finding)
        hint = "" if filled else missing_name(path, tally)
        return result._replace(message=f"{result.message} {printable(hint)}") if hint else result


def _judge(gate: str, field: str | None, limit: float, share: float, finding: str) -> GateResult:
    is_minimum = gate.startswith("min")
    miss = limit - share if is_minimum else share - limit
    message = f"{finding}; the {'minimum' if is_minimum else 'maximum'} is {percent(limit)}"
    if miss > 0:
        message += f" ({percent(miss).removesuffix('%')} points {'short' if is_minimum else 'over'})"
    return GateResult(gate, field, limit, share, miss <= 0, printable(f"{message}."))
