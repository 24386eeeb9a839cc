"""A finished feed holds settled columns, whatever order the pages came in."""

import ast
import json
import random
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from scrapy_tidy.formats.files import open_output
from scrapy_tidy.formats.readers import read_records
from tests.crawling import THREE_PIPELINES
from tests.runs import sites

FORMATS = ["csv", "jsonl", "json", "xlsx", "parquet"]
LATE = [
    [{"name": "A", "added": "03/04/2026", "range": "106"}],
    [{"name": "B", "added": "25/04/2026", "range": "Van"}],
]
SETTLED = [
    {"name": "A", "added": "2026-04-03", "range": "106"},
    {"name": "B", "added": "2026-04-25", "range": "Van"},
]

# The made-up sites are answered before any download.
MANY_SITES = """
    from scrapy.http import HtmlResponse

    SITES = {pages!r}

    class Answer:
        def process_request(self, request):
            if "language" in request.meta:
                body = f"<html lang='{{request.meta['language']}}'></html>"
                return HtmlResponse(request.url, body=body.encode(), request=request)

    def visit(response, number=0):
        if number:
            yield from SITES[number - 1][2]
        if number < len(SITES):
            url, language, _ = SITES[number]
            meta = {{"language": language}}
            yield scrapy.Request(url, visit, cb_kwargs={{"number": number + 1}}, meta=meta)
"""


def rows(path):
    found = [
        {name: value for name, value in row.items() if value not in (None, "")} for row in read_records(path)
    ]
    return sorted(found, key=lambda row: row["name"])


@pytest.mark.parametrize("seed", range(4))
def test_every_format_holds_the_settled_records(crawl, seed):
    pages = list(sites.pages(seed))
    wanted = sites.settled(pages)
    random.Random(seed).shuffle(pages)
    result = crawl(
        "[visit]",
        *(part for each in FORMATS for part in ("-O", f"out.{each}")),
        prelude=MANY_SITES.format(pages=pages),
        settings="{'DOWNLOADER_MIDDLEWARES': {Answer: 1}}",
    )
    assert result.code == 0, result.log
    for each in FORMATS:
        with open_output(f"wanted.{each}") as writer:
            for record in wanted.values():
                writer.write(record)
        assert rows(f"out.{each}") == rows(f"wanted.{each}"), each


@pytest.mark.parametrize("seed", range(2))
def test_a_feed_is_what_clean_makes_of_the_raw_items(crawl, seed):
    pages = [records for _, _, records in sites.pages(seed)]
    Path("raw.json").write_text(json.dumps([record for page in pages for record in page]))
    subprocess.run(
        [sys.executable, "-Bm", "scrapy_tidy", "clean", "raw.json", "-O", "clean.jsonl"], check=True
    )
    assert crawl(pages[::-1], "-O", "out.jsonl").code == 0
    assert rows("out.jsonl") == rows("clean.jsonl")


@pytest.mark.parametrize("name", ["out.jsonl", "out.csv"])
def test_appending_writes_only_this_runs_rows_again(crawl, name):
    crawl([[{"name": "Old", "added": "03/04/2026", "range": "1.50"}]], "-o", name)
    earlier = rows(name)
    assert crawl(LATE, "-o", name).code == 0
    assert rows(name) == [*SETTLED, *earlier]


def test_a_kill_while_rows_are_written_again_loses_nothing(crawl):
    prelude = """
        import os, signal
        from scrapy_tidy.exporters import JsonLinesExporter

        class Dying(JsonLinesExporter):
            def export_item(self, item):
                if item["added"] == "2026-04-25" and item["name"] in SEEN:
                    os.kill(os.getpid(), signal.SIGKILL)
                SEEN.add(item["name"])
                super().export_item(item)

        SEEN = set()
    """
    Path("out.jsonl").write_text('{"name": "Old"}\n')
    result = crawl(LATE, "-o", "out.jsonl", "-s", 'FEED_EXPORTERS={"jsonl": "shop.Dying"}', prelude=prelude)
    assert result.code == -signal.SIGKILL
    assert [row["name"] for row in crawl.jsonl("out.jsonl")] == ["Old", "A", "B"]


def test_a_run_with_nothing_to_settle_leaves_its_file_as_it_grew(crawl):
    prelude = """
        def note_the_file(response):
            Path("inode").write_text(str(Path("out.jsonl").stat().st_ino))
            yield {"name": "C", "added": "03/05/2026", "range": "Car"}
    """
    pages = f"[{LATE[1]!r}, {LATE[0]!r}, note_the_file]"
    assert crawl(pages, "-O", "out.jsonl", prelude=prelude, delay=0.1).code == 0
    assert str(Path("out.jsonl").stat().st_ino) == Path("inode").read_text()
    assert rows("out.jsonl")[:2] == SETTLED


def test_rows_that_cannot_be_taken_back_are_counted_and_the_advice_works(crawl):
    first = crawl(LATE, "-o", "-:jsonl")
    assert json.loads(first.output.splitlines()[0])["added"] == "2026-03-04"
    [advice] = re.findall(r"add to TIDY_FIELDS: (\{.*\})", first.log)
    second = crawl(LATE, "-o", "-:jsonl", settings={"TIDY_FIELDS": ast.literal_eval(advice)})
    assert list(map(json.loads, second.output.splitlines())) == SETTLED
    assert "add to TIDY_FIELDS" not in second.log


@pytest.mark.parametrize("keys", [{}, {"TIDY_DEDUP_KEYS": "name"}, {"TIDY_MODE": "list"}])
def test_a_store_gets_the_key_of_a_row_that_was_mended_in_the_last_batch(crawl, keys):
    pages = [[{"name": name} for name in "XYZ"], [{"name": "W"}], *LATE]
    for run, wanted in (("first", SETTLED), ("second", [])):
        feeds = {f"{run}-%(batch_id)d.jsonl": {"batch_item_count": 4}}
        settings = keys | {"FEEDS": feeds, "TIDY_DEDUP_STORE": "sqlite:///keys.db"}
        assert crawl(pages, settings=settings, delay=0.4).code == 0  # the first batch has left the journal
        rows = [row for path in sorted(crawl.folder.glob(f"{run}-*")) for row in crawl.jsonl(path.name)]
        assert [{name: row[name] for name in SETTLED[0]} for row in rows if "range" in row] == wanted
        assert len(rows) == (6 if wanted else 0)


def test_a_row_that_was_mended_too_late_comes_with_the_next_run(crawl):
    settings = {"TIDY_DEDUP_STORE": "sqlite:///keys.db", "TIDY_DEDUP_KEYS": "name"}
    first, second = (crawl(LATE, "-o", "-:jsonl", settings=settings).output.splitlines() for _ in range(2))
    assert [json.loads(line)["range"] for line in first] == [106, "Van"]
    assert [json.loads(line)["added"] for line in second] == ["2026-04-03"]


@pytest.mark.parametrize(
    ("name", "spared"),
    [
        ("Normalize", [{"name": " as it is "}]),
        ("Validation", [{"name": "Free", "added": "2026-01-01", "stock": -1}]),
        ("Dedup", [{"name": "Twice"}] * 2),
    ],
)
def test_the_end_of_a_run_leaves_out_a_step_that_a_subclass_did(crawl, name, spared):
    prelude = f"""
        class Sparing(scrapy_tidy.{name}Pipeline):
            def process_item(self, item):
                return item if item["name"] not in ("A", "B") else super().process_item(item)
    """
    pipelines = {
        path.replace(f"scrapy_tidy.{name}Pipeline", "shop.Sparing"): n for path, n in THREE_PIPELINES.items()
    }
    settings = {"TIDY_FIELDS": {"stock": {"type": "integer", "min": 0}}}
    crawl([spared, *LATE], "-O", "out.jsonl", prelude=prelude, pipelines=pipelines, settings=settings)
    assert crawl.jsonl("out.jsonl") == [*spared, *SETTLED]


def test_a_right_row_does_not_give_way_to_one_in_a_stored_batch(crawl):
    others = [{"name": name} for name in "VWXYZ"]
    pages = [others[:3], [*others[3:], *LATE[0]], [SETTLED[0], *LATE[1]]]
    crawl(pages, settings={"FEEDS": {"%(batch_id)d.jsonl": {"batch_item_count": 3}}}, delay=0.4)
    assert crawl.jsonl("3.jsonl") == SETTLED


def test_no_one_locale_is_advised_for_pages_in_several(crawl):
    pages = [
        ("http://shop.example/en", "en-GB", [{"price": "£1,384"}, {"price": "£2.50"}]),
        ("http://shop.example/de", "", [{"price": "2.670 €"}]),
    ]
    settings = "{'DOWNLOADER_MIDDLEWARES': {Answer: 1}}"
    result = crawl("[visit]", "-O", "out.jsonl", prelude=MANY_SITES.format(pages=pages), settings=settings)
    assert "one TIDY_LOCALE would make others wrong" in result.log
    assert "Set TIDY_LOCALE" not in result.log
