"""If Scrapy renames something that crawl/compat.py uses, the crawl says so and touches no file."""

import pytest
import scrapy

from scrapy_tidy.crawl import compat
from tests.crawling import FIVE_PIPELINES

# Renames a name all through a module of Scrapy's, as a new release would.
RENAME = """
import importlib, inspect, re, textwrap

def rename(module, owner, name):
    module = importlib.import_module(module)
    cls, namespace = getattr(module, owner), vars(module)
    source = re.sub(rf"(def |self\\.|exporter\\.){{name}}\\b", r"\\1renamed", inspect.getsource(cls))
    exec("from __future__ import annotations\\n" + textwrap.dedent(source), namespace)
    from scrapy_tidy.crawl import compat
    if hasattr(compat, owner):
        setattr(compat, owner, namespace[owner])
    from scrapy_tidy.crawl import feeds
    feeds.FeedExporter = compat.FeedExporter

rename(*{arguments})
"""
FEEDS = "scrapy.extensions.feedexport"
NAMES = [
    *(("scrapy.core.scraper", "Scraper", name) for name in compat._SCRAPER_METHODS),
    *((FEEDS, "FeedExporter", name) for name in (*compat._FEED_METHODS, *compat._FEED_TABLES)),
    (FEEDS, "FileFeedStorage", "path"),
    ("scrapy.exporters", "BaseItemExporter", compat.SERIALIZED_FIELDS),
]
CASES = [(*name, FIVE_PIPELINES) for name in NAMES]
CASES += [
    (FEEDS, "FeedExporter", "close_spider", {}),
    ("scrapy.core.scraper", "Scraper", "enqueue_scrape", {}),
]


@pytest.mark.parametrize(("module", "owner", "name", "pipelines"), CASES)
def test_a_renamed_name_stops_the_crawl_before_any_file_is_touched(
    crawl, site, module, owner, name, pipelines
):
    earlier = crawl.folder / "out.jsonl"
    earlier.write_text('{"n": 0}\n')
    prelude = RENAME.format(arguments=(module, owner, name))
    result = crawl([[{"n": 1}]], "-O", "out.jsonl", "-O", "new.csv", prelude=prelude, pipelines=pipelines)
    assert (
        f"can't work with Scrapy {scrapy.__version__}, which has no {owner}.{name.lstrip('_')}." in result.log
    )
    assert (result.code, site.requests, earlier.read_text()) == (1, [], '{"n": 0}\n')
    assert {path.name for path in crawl.folder.iterdir()} <= {
        "out.jsonl",
        "shop.py",
        "crawl.log",
        "stats.json",
    }


@pytest.mark.parametrize("name", ["response", "root"])
def test_a_selector_is_checked_too(crawl, name):
    prelude = f"scrapy.Selector.{name} = property(lambda self: self.renamed, lambda self, value: None)"
    result = crawl([[{"n": 1}]], "-O", "out.jsonl", prelude=prelude)
    assert result.code == 1
    assert f"which has no Selector.{name}." in result.log


def test_an_items_dict_is_checked_too(crawl):
    prelude = "scrapy.Item.__init__ = lambda self: setattr(self, '_renamed', {})"
    result = crawl([[{"n": 1}]], "-O", "out.jsonl", prelude=prelude)
    assert result.code == 1
    assert "which has no Item._values." in result.log


def test_the_names_that_a_crawl_can_do_without_are_there(crawl):
    """Without them, a store would block the crawl, and a spider's own close would count as a pause."""
    prelude = """
        from scrapy_tidy.crawl import compat

        class Probe:
            @classmethod
            def from_crawler(cls, crawler):
                cls.crawler = crawler
                return cls()

            def process_item(self, item):
                return item

            def open_spider(self):
                print(compat.after_pipeline(self.crawler, self, lambda item: item))

            def close_spider(self):
                print(compat.has_requests_left(self.crawler), compat.running_command() is not None)
    """
    assert crawl([[]], prelude=prelude, pipelines={"shop.Probe": 1}).output.split() == [
        b"True",
        b"False",
        b"True",
    ]


def test_each_item_keeps_its_own_page_behind_a_pipeline_that_waits_and_copies(crawl):
    prelude = """
        import asyncio

        class Slow:
            async def process_item(self, item):
                await asyncio.sleep(0.1 / (item["n"] + 1))
                return dict(item)
    """
    pages = [[{"n": page * 5 + at, "url": f"?n={page * 5 + at}"} for at in range(5)] for page in range(4)]
    settings = {"TIDY_DEDUP_STORE": "sqlite:///keys.db", "TIDY_SORT": "n"}
    pipelines = {**FIVE_PIPELINES, "shop.Slow": 1}
    crawl(pages, "-O", "out.jsonl", settings=settings, pipelines=pipelines, prelude=prelude)
    paths = [record["url"].partition("/list/")[2] for record in crawl.jsonl("out.jsonl")]
    assert paths == [f"{n // 5}?n={n}" for n in range(20)]
