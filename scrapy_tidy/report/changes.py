"""The summary's lines on what has changed since the last run."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from scrapy_tidy.changes.counts import Counts
from scrapy_tidy.report.wording import counted, listed, shortened


def change_lines(counts: Counts, outputs: Sequence[str]) -> Iterator[str]:
    totals = counts.totals
    fields = listed([f"{shortened(name, 30)} {n:,}" for name, n in counts.fields.most_common()], 5)
    found = (
        f"Changes: {totals['new']:,} new, {totals['changed']:,} changed{f' ({fields})' if fields else ''}, "
        f"{totals['gone']:,} gone, {totals['unchanged']:,} unchanged."
    )
    first = " This is the first run." if counts.is_first else ""
    yield found + first + (f" See {listed(list(outputs))}" if outputs else "")
    yield from _unjudged(counts)
    for names, when in ((counts.added_fields, "new"), (counts.stopped_fields, "no longer scraped")):
        if names:
            yield f"Fields that are {when} were not compared: {listed(list(map(shortened, names)), 6)}."


def _unjudged(counts: Counts) -> Iterator[str]:
    by_reason = defaultdict[str, dict[str, int]](dict)
    for (reason, site), number in counts.unjudged.most_common():
        by_reason[reason][site] = number
    for reason, sites in by_reason.items():
        where = listed([shortened(site) for site in sites if site])
        missing = counted(sum(sites.values()), "missing record")
        yield f"Not counted as gone: {missing}{f' of {where}' if where else ''} ({reason})."
    if counts.differing_arguments:
        names = " or ".join(sorted(counts.differing_arguments))
        yield f"If {names} doesn't choose what is crawled, add it to TIDY_CHANGES_IGNORE_ARGS."
