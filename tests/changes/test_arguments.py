"""Runs of one spider with different arguments share a baseline, and can't prove each other's records gone."""

import subprocess
import sys
from pathlib import Path

import pytest

from scrapy_tidy.changes.arguments import Arguments
from tests.changes.conftest import brief, saved
from tests.crawling import OFFLINE, THREE_PIPELINES

BOOT, CLOG, CAP = ({"sku": name, "name": name, "price": "$5"} for name in ("boot", "clog", "cap"))


@pytest.fixture
def run(crawl):
    """Crawl these items with these `-a` arguments, and give the changes. The log is left in `run.log`."""

    def run(items, *arguments, **settings):
        options = [part for each in arguments for part in ("-a", each)]
        result = crawl([items], *options, settings={"TIDY_CHANGES": "changes.jsonl", **settings})
        assert result.code == 0, result.log
        run.log = result.log
        return brief(saved())

    return run


@pytest.mark.parametrize(
    ("shoes", "hats", "name"),
    [
        (["category=shoes"], ["category=hats"], "category"),
        (["start_urls=/shoes", "lang=en"], ["lang=en", "start_urls=/hats"], "start_urls"),
        ([], ["category=hats"], "category"),
    ],
)
def test_each_part_of_a_site_proves_only_its_own_records_gone(run, shoes, hats, name):
    run([BOOT, CLOG], *shoes)
    assert run([CAP], *hats) == [("new", "cap")]
    assert f"2 missing records of 127.0.0.1 (last seen with other spider arguments: {name})." in run.log
    assert run([BOOT], *shoes) == [("gone", "clog")]


def test_a_record_belongs_to_the_run_that_saw_it_last(run):
    run([BOOT, CLOG], "category=shoes")
    assert run([CLOG, CAP], "category=sale") == [("new", "cap")]
    assert run([BOOT], "category=shoes") == []
    assert run([CAP], "category=sale") == [("gone", "clog")]


def test_an_argument_that_always_differs_hides_no_change_and_the_advice_works(run):
    run([BOOT, CLOG], "day=1", "category=shoes")
    assert run([BOOT | {"price": "$4"}], "day=2", "category=shoes") == [("changed", "boot")]
    assert "If day doesn't choose what is crawled, add it to TIDY_CHANGES_IGNORE_ARGS." in run.log
    assert run([CAP], "day=3", "category=hats", TIDY_CHANGES_IGNORE_ARGS="day") == [("new", "cap")]
    assert run([BOOT | {"price": "$4"}], "day=4", "category=shoes", TIDY_CHANGES_IGNORE_ARGS="day") == [
        ("gone", "clog")
    ]


def test_the_job_id_of_scrapyd_needs_no_setting(run):
    run([BOOT, CLOG], "_job=1")
    assert run([BOOT], "_job=2") == [("gone", "clog")]


def test_no_value_is_stored_or_logged(run):
    for account, items in enumerate([[BOOT], [CAP]]):
        changes = run(items, f"token=hunter{account}", TIDY_REPORT="report.json")
    assert changes == [("new", "cap")]
    files = {path.name: path.read_bytes() for path in Path().rglob("*") if path.is_file()}
    assert {"changes.sqlite", "report.json", "crawl.log"} <= set(files)
    assert [name for name, data in files.items() if b"hunter" in data] == []


SCRIPT = """
import sys
import scrapy.crawler

class Shop(scrapy.Spider):
    name = "shop"

    def __init__(self, *parts, more=()):
        self.start_urls = [f"{url}/{{part}}" for part in (*parts, *more)]

    def parse(self, response):
        yield {{"name": response.url.rpartition("/")[2], "url": response.url}}

process = scrapy.crawler.{process}({settings})
process.crawl(Shop, sys.argv[1], more=sys.argv[2:])
process.start()
"""


@pytest.mark.parametrize("process", ["CrawlerProcess", "AsyncCrawlerProcess"])
def test_a_script_and_a_spider_that_keeps_no_argument(site, process):
    """This also fails if Scrapy renames the methods that are given the arguments."""
    settings = OFFLINE | {"ITEM_PIPELINES": THREE_PIPELINES, "TIDY_CHANGES": "changes.jsonl"}
    script = SCRIPT.format(url=site.url, process=process, settings=settings)
    for parts in (["shoes", "bags"], ["hats"]):
        done = subprocess.run(
            [sys.executable, "-c", script, *parts], capture_output=True, text=True, check=True
        )
    assert brief(saved()) == [("new", "hats")]
    assert "(last seen with other spider arguments: #1, more)" in done.stderr


@pytest.mark.parametrize(
    ("before", "now", "differing"),
    [
        ({"page": 1}, {"page": "1"}, ()),
        ({"ids": {0, 8}}, {"ids": {8, 0}}, ()),
        ({"ids": [1, 2]}, {"ids": [1]}, ("ids",)),
        ({"a": "", "b": "\udcff"}, {"b": "\udcfe"}, ("a", "b")),
    ],
)
def test_which_values_are_the_same(before, now, differing):
    assert Arguments(now).differing(Arguments(before).json) == differing


def test_an_iterator_is_not_used_up():
    urls = iter(["/shoes"])
    Arguments({"urls": urls})
    assert list(urls) == ["/shoes"]
