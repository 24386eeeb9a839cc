"""What TIDY_REPORT adds to a crawl, and its memory with many items or many field names."""

import sys
import tempfile
import tracemalloc
from pathlib import Path

from scrapy_tidy import Page, Tidy
from scrapy_tidy.report.report import Report
from scrapy_tidy.run.run import Run
from scrapy_tidy.settings.options import Options
from tests.benchmarks.crawl import TIDY, time_crawl
from tests.benchmarks.measure import cpu_per_item
from tests.benchmarks.shop import PAGE_URL, products
from tests.crawling import FIVE_PIPELINES


def observe(records):
    with tempfile.TemporaryDirectory() as folder:
        report, run = Report(str(Path(folder, "report.json")), None), Run(Options())
        for record in records:
            report.observe(record, "")
        report.write(run.tally, run.rejects, [], [])


def peak_megabytes_of(records):
    tracemalloc.start()
    observe(records)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak / 2**20


def main(count=50_000, rounds=3):
    cleaner, page = Tidy(mode="product"), Page(PAGE_URL, language="en-US")

    def observing(_):
        records = [cleaner.clean(item, page) for item in products(count)]
        return lambda: observe(records)

    print(f"profiling alone: {cpu_per_item(observing, count):.1f} µs an item")

    # In turns, so that a busy moment slows both alike.
    turns = [
        [
            time_crawl(count, FIVE_PIPELINES, settings=TIDY | extra)
            for extra in ({}, {"TIDY_REPORT": "r.html"})
        ]
        for _ in range(rounds)
    ]
    plain, reported = map(min, zip(*turns, strict=True))
    added = reported / plain - 1
    print(f"crawl of {count:,} items: {plain:.1f} µs an item, {reported:.1f} with a report ({added:+.1%})")

    for label, records in {
        "10,000 items": ({"name": f"item {n}", "price": n / 7} for n in range(10_000)),
        "1,000,000 items": ({"name": f"item {n}", "price": n / 7} for n in range(1_000_000)),
        "10,000 field names": ({f"field {n % 10_000}": f"value {n}"} for n in range(100_000)),
    }.items():
        print(f"peak memory with {label}: {peak_megabytes_of(records):.1f} MB")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
