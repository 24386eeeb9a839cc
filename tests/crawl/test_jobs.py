"""With JOBDIR, a paused and resumed crawl gives the same records as an unbroken one."""

import json
import pickle
import shutil
import signal

import pytest

from tests.crawling import FIVE_PIPELINES, wait_until
from tests.sqlite import query

# The second page proves the date order of the fourth.
PAGES = [
    [{"sku": "a", "size": 5}, {"sku": "b", "size": 1}],
    [{"sku": "c", "size": 4, "date": "25/02/2026"}, {"size": 9}],
    [{"sku": "a", "size": 5}],
    [{"sku": "d", "size": 2, "date": "03/04/2026"}],
    [{"sku": "b", "size": 1, "colour": "red"}, {"sku": "e", "size": 3}],
]
BASE = {"TIDY_DEDUP_KEYS": "sku", "TIDY_REQUIRED": "sku", "JOBDIR": "job"}
PAUSE = ("-s", "CLOSESPIDER_PAGECOUNT=2")
TRANSFORM = {"transformations": [{"sql": "SELECT sku FROM {{$0}}"}], "outputs": [{"path": "t.jsonl"}]}


def skus(records):
    return "".join(record["sku"] for record in records)


@pytest.fixture
def job(crawl):
    def run(*args, start=False, **settings):
        method = crawl.start if start else crawl
        return method(PAGES, *args, settings=BASE | settings, pipelines=FIVE_PIPELINES, delay=0.1)

    return run


def test_streamed_feeds_counts_gates_and_the_transform_cover_the_whole_job(crawl, job):
    feeds = {
        "over.json": {"format": "json", "mode": "overwrite"},
        "more.csv": {"format": "csv", "mode": "append"},
    }
    settings = {"FEEDS": feeds, "TIDY_GATES": {"min_items": 5}, "TIDY_TRANSFORM": TRANSFORM}
    paused = job(*PAUSE, **settings)
    assert paused.code == 0, paused.log
    assert "The job is paused" in paused.log
    assert skus(crawl.csv("more.csv")) == "abc"
    assert not (crawl.folder / "t.jsonl").exists()

    resumed = job(**settings)
    assert resumed.code == 0, resumed.log
    whole = json.loads((crawl.folder / "over.json").read_text())
    assert skus(whole) == skus(crawl.csv("more.csv")) == skus(crawl.jsonl("t.jsonl")) == "abcde"
    assert whole[3]["date"] == "2026-04-03"
    assert "8 items in, 5 out" in resumed.log
    [rejects] = crawl.folder.glob(".scrapy/tidy/rejects/*")
    assert len(crawl.jsonl(rejects)) == 2
    assert [path.name for path in (crawl.folder / "job/tidy").iterdir()] == ["state.pickle"]


def test_a_resumed_job_adds_only_the_rest_to_another_file(crawl, job):
    job("-O", "one.jsonl", *PAUSE)
    job("-O", "two.jsonl")
    assert (skus(crawl.jsonl("one.jsonl")), skus(crawl.jsonl("two.jsonl"))) == ("abc", "de")


def test_held_items_wait_out_ctrl_c_and_a_failed_feed_then_come_sorted_and_merged(crawl, job, site):
    settings = {"TIDY_SORT": "size", "TIDY_DEDUP_KEEP": "merge"}
    process = job("-o", "out.json", start=True, **settings)
    wait_until(lambda: len(site.requests) > 1)
    process.send_signal(signal.SIGINT)
    assert "The job is paused" in crawl.wait(process).log
    assert not (crawl.folder / "out.json").exists()

    changed = job("-o", "out.json", TIDY_SORT="-size")
    assert changed.code == 1
    assert "began with TIDY_SORT=size TIDY_DEDUP_KEEP=merge" in changed.log
    assert job("-O", "/dev/full:jsonl", **settings).code == 1

    resumed = job("-o", "out.json", **settings)
    assert resumed.code == 0, resumed.log
    records = json.loads((crawl.folder / "out.json").read_text())
    assert (skus(records), records[0]["colour"]) == ("bdeca", "red")
    assert "8 items in, 5 out" in resumed.log


def test_the_keys_of_held_items_are_committed_when_the_job_ends(crawl, job):
    settings = {"TIDY_SORT": "size", "TIDY_DEDUP_STORE": "sqlite:///keys.db"}
    count = "SELECT count(stored) FROM tidy_keys"
    job("-O", "out.jsonl", *PAUSE, **settings)
    assert query("keys.db", count) == [(0,)]
    job("-O", "out.jsonl", **settings)
    assert skus(crawl.jsonl("out.jsonl")) == "bdeca"
    assert query("keys.db", count) == [(5,)]


@pytest.mark.parametrize(("sort", "expected"), [("size", "bdeca"), ("", "abcde")])
def test_the_items_of_a_killed_job_are_written_once(crawl, job, site, sort, expected):
    process = job("-O", "out.jsonl", start=True, TIDY_SORT=sort)
    wait_until(lambda: len(site.requests) > 3)
    process.kill()
    crawl.wait(process)
    (crawl.folder / "job/requests.seen").unlink()  # so that every page comes again
    shutil.rmtree(crawl.folder / "job/requests.queue")
    assert "5 out" in job("-O", "out.jsonl", TIDY_SORT=sort).log
    assert skus(crawl.jsonl("out.jsonl")) == expected


def test_a_job_whose_feed_failed_can_write_another(crawl, job):
    assert "Mend the cause, and run it again" in job("-O", "/dev/full:jsonl").log
    assert job("-O", "out.jsonl").code == 0
    assert skus(crawl.jsonl("out.jsonl")) == "abcde"


def test_a_state_of_another_format_is_refused(crawl, job, site):
    (crawl.folder / "job/tidy").mkdir(parents=True)
    (crawl.folder / "job/tidy/state.pickle").write_bytes(pickle.dumps(99))
    result = job()
    assert (result.code, site.requests) == (1, [])
    assert "it has format 99" in result.log


def test_a_resumed_job_leaves_its_last_batch_alone(crawl, job):
    feeds = {"%(batch_id)d.jsonl": {"format": "jsonl", "batch_item_count": 2, "mode": "overwrite"}}
    job(*PAUSE, FEEDS=feeds)
    job(FEEDS=feeds)
    assert [skus(crawl.jsonl(f"{batch}.jsonl")) for batch in (1, 2, 3)] == ["ab", "c", "de"]


def test_a_paused_job_cannot_change_how_it_matches(crawl, job):
    job("-O", "out.jsonl", *PAUSE, TIDY_MODE="contact", TIDY_DEDUP_KEYS="")
    changed = job("-O", "out.jsonl", TIDY_MODE="contact", TIDY_DEDUP_KEYS="", TIDY_DEDUP_MATCH="similar")
    assert changed.code == 1
    assert "TIDY_DEDUP_MATCH=exact. Finish it with those settings" in changed.log
