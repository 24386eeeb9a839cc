"""A field's values in brief: a histogram of numbers or dates, or else the commonest values."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import date, timedelta
from itertools import accumulate, pairwise
from math import ceil, floor, log10
from typing import Any

from scrapy_tidy.fields.samples import sample
from scrapy_tidy.patterns import lazy_regex
from scrapy_tidy.report.profile import ColumnProfile

_COMMONEST = 5
_MAX_BINS = 24
_MAX_DATE_BINS = 36
_ISO_DAY = lazy_regex(r"([12]\d{3}-(?:0[1-9]|1[0-2]))(-\d\d)?(?:T|$)", re.ASCII)


def chart_of(column: ColumnProfile, kind: str) -> dict[str, Any] | None:
    counts, step = column.counts, column.step
    if not counts:
        return None
    distinct = len(counts) if step == 1 else None
    chart = {"count": counts.total() * step, "distinct": distinct, "estimated": step > 1}
    measured: Counter[Any] = Counter()
    for value, count in counts.items():
        if (measure := _day_of(value) if kind == "date" else _number_of(value)) is not None:
            measured[measure] += count
    if len(measured) > _COMMONEST and 2 * measured.total() > counts.total():
        return chart | _spread(column, measured, kind)
    commonest = [
        {
            "value": sample(value[0] if type(value) is tuple else value),
            # In a sample, a value that was met once or twice may well be unique.
            "count": count * step if count > 2 or step == 1 else None,
        }
        for value, count in counts.most_common(_COMMONEST)
    ]
    return chart | {"commonest": commonest}


def _spread(column: ColumnProfile, counts: Counter[Any], kind: str) -> dict[str, Any]:
    median, ladder = _median(counts), None
    edges: Sequence[Any]
    if kind == "date":
        lowest, highest = min(counts), max(counts)
        edges = _date_edges(lowest, highest)
    else:
        lowest, highest, is_whole = column.lowest, column.highest, not column.kinds["number"]
        ladder = _widening_edges(lowest, median, highest, is_whole)
        edges = ladder or _even_edges(lowest, highest, is_whole, min(len(counts) + 4, _MAX_BINS - 2))
    return {
        "min": lowest,
        "median": median,
        "max": highest,
        "scale": "log" if ladder else "linear",
        "histogram": _histogram(counts, edges, column.step),
    }


def _median(counts: Mapping[Any, int]) -> Any:
    """The lower one, so that it is a value that occurred."""
    values = sorted(counts)
    running = list(accumulate(counts[value] for value in values))
    return values[bisect_left(running, running[-1] / 2)]


def _histogram(counts: Mapping[Any, int], edges: Sequence[Any], step: int) -> list[dict[str, Any]]:
    totals = [0] * (len(edges) - 1)
    for value, count in counts.items():
        totals[min(max(bisect_right(edges, value), 1), len(totals)) - 1] += count * step
    return [
        {"from": start, "to": end, "count": total}
        for (start, end), total in zip(pairwise(edges), totals, strict=True)
    ]


def _round_numbers(start: float, end: float, digits: Sequence[int] = (1, 2, 5)) -> list[float]:
    """1, 2, 5, 10, 20… from the power of ten below `start` to the one above `end`."""
    powers = range(floor(log10(start)), floor(log10(end)) + 2)
    return [float(f"{digit}e{power}") for power in powers for digit in digits]


def _widening_edges(lowest: float, median: float, highest: float, is_whole: bool) -> list[float] | None:
    """With even bins, a long tail would squeeze nearly every value into the first."""
    if lowest >= 0 and highest > 20 * max(median, is_whole) > 1e-9:
        start = max(lowest, median / 100, is_whole)
        for digits in ((1, 2, 5), (1,)):
            ladder = _round_numbers(start, highest, digits)
            edges = ladder[max(bisect_right(ladder, start) - 1, 0) : bisect_right(ladder, highest) + 1]
            if len(edges) <= _MAX_BINS:
                return [0.0, *edges] if lowest < edges[0] else edges
    return None


def _even_edges(lowest: float, highest: float, is_whole: bool, bins: int) -> list[float]:
    # Floats can't tell apart edges that are closer than this.
    finest = max(1.0 if is_whole else 1e-12, abs(highest) * 1e-12)
    least = max((highest - lowest) / bins, finest)
    width = next(width for width in _round_numbers(least, least) if width >= least)
    first, last = floor(lowest / width + 1e-9), floor(highest / width + 1e-9)
    return [float(f"{index * width:.15g}") for index in range(first, last + 2)]


def _number_of(value: Any) -> float | None:
    return value if isinstance(value, int | float) else None


def _day_of(value: Any) -> date | None:
    """A month counts as its first day."""
    match = _ISO_DAY.match(value) if isinstance(value, str) else None
    try:
        return date.fromisoformat(match[1] + (match[2] or "-01")) if match else None
    except ValueError:
        return None


def _date_edges(first: date, last: date) -> list[date]:
    """Days, weeks, months or years: the finest that fit."""
    days = (last - first).days + 1
    for length in (1, 7):
        if days <= length * _MAX_DATE_BINS:
            return [first + timedelta(length * index) for index in range(ceil(days / length) + 1)]
    start, end = first.year * 12 + first.month - 1, last.year * 12 + last.month - 1
    length = 1 if end - start < _MAX_DATE_BINS else 12 * ceil((last.year - first.year + 1) / _MAX_DATE_BINS)
    months = range(start - start % length, end + length + 1, length)
    return [date(month // 12, month % 12 + 1, 1) for month in months]
