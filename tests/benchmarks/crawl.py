"""Whole crawls of a loopback site to a JSONL feed: five pipelines, the usual pipeline, and none."""

import compileall
import json
import os
import sys
import tempfile
from pathlib import Path

import scrapy_tidy
from tests.benchmarks.measure import print_row
from tests.benchmarks.shop import products
from tests.crawling import FIVE_PIPELINES, Crawls, serving

PER_PAGE, SMALL = 50, 100
PRELUDE = """
import time

ITEMS = json.loads(Path("items.json").read_text())

def first_page(response):
    global START
    START = {start}
    return ITEMS[:{per_page}]

class Timed(MemoryStatsCollector):
    def _persist_stats(self, stats):
        stats["cpu"] = time.process_time() - START
        Path("stats.json").write_text(json.dumps(stats, default=str))
"""
AFRESH = "from tests.benchmarks.measure import read_repeats_afresh; read_repeats_afresh()"
TIDY = {"TIDY_MODE": "product", "TIDY_FIELDS": {"added": "date"}, "TIDY_ENRICH": ["domain", "scraped_at"]}


def time_crawl(count, pipelines, *args, settings=None, prelude=""):
    """CPU per item, in µs, from the first page. A small crawl is timed whole: imports are most of it."""
    with tempfile.TemporaryDirectory() as folder, serving() as site:
        crawl = Crawls(Path(folder), site)
        Path(folder, "items.json").write_text(json.dumps(products(count)))
        process = crawl.start(
            f"[first_page] + [ITEMS[at : at + {PER_PAGE}] for at in range({PER_PAGE}, {count}, {PER_PAGE})]",
            *("-O", "out.jsonl", *args),
            pipelines=pipelines,
            settings=f"{{**{settings or {}}, 'STATS_CLASS': Timed}}",
            prelude=prelude
            + PRELUDE.format(per_page=PER_PAGE, start="time.process_time()" if count > SMALL else 0),
            lang="en-US",
            env={**os.environ, "PYTHONPATH": str(Path(__file__).parents[2])},
        )
        result = crawl.wait(process, timeout=900)
        assert result.code == 0, result.log
        assert len(crawl.jsonl("out.jsonl")) == count
        return result.stats["cpu"] / count * 1e6


def main(large=100_000):
    compileall.compile_dir(Path(scrapy_tidy.__file__).parent, quiet=1)  # as pip does for the others
    own_feed = ("-s", 'FEED_EXPORTERS={"jsonl": "scrapy.exporters.JsonLinesItemExporter"}')
    for count in (SMALL, large):
        # In turns, and the best of each, because a busy moment slows a whole crawl.
        turns = [
            (
                time_crawl(count, FIVE_PIPELINES, settings=TIDY, prelude=AFRESH),
                time_crawl(min(count, 5000), {"tests.benchmarks.usual.UsualPipeline": 100}, *own_feed),
                time_crawl(count, {}, *own_feed),
            )
            for _ in range(3)
        ]
        ours, usual, bare = map(min, zip(*turns, strict=True))
        print_row(f"crawl of {count:,} items, against the usual pipeline", ours, usual)
        print_row(f"crawl of {count:,} items, against a bare crawl", ours, bare)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
