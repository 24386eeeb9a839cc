"""One behaviour for every store, through the engine."""

import json
import sys
import time
from itertools import permutations
from pathlib import Path
from random import Random

import pytest
from redis import Redis

import scrapy_tidy
from scrapy_tidy.dedup.deduplicator import Deduplicator
from scrapy_tidy.dedup.history import History
from scrapy_tidy.errors import OutputError, SettingsError, TidyError
from scrapy_tidy.fields.records import MAPPING, mappings_only
from scrapy_tidy.fields.settings import parse_options
from scrapy_tidy.transform import run_pipeline
from tests.redis_server import PASSWORD
from tests.runs.engine import Engine
from tests.sqlite import query

A, B, CHANGED_A = {"id": "a", "n": 1}, {"id": "b", "n": 1}, {"id": "a", "n": 2}


def engine(store, **options):
    return Engine(parse_options(**{"dedup_store": store, "dedup_keys": "id", "rejects": "r.jsonl"} | options))


def run(store, records, **options):
    tidy = engine(store, **options)
    kept = list(tidy.run(records))
    tidy.commit()
    return kept


def reasons():
    return [json.loads(line)["reason"] for line in Path("r.jsonl").read_text().splitlines()]


def test_only_new_and_changed_records_pass(store):
    assert run(store, [A]) == [A]
    assert run(store, [A, B]) == [B]
    assert run(store, [CHANGED_A], dedup_emit_changed=False) == []
    assert run(store, [CHANGED_A, B]) == [CHANGED_A]
    assert run(store, [A]) == [A]
    assert run(store, [A], dedup_namespace="other") == [A]
    assert reasons() == ["duplicate: another run delivered its key, with other values"]


def test_many_records_keep_their_order_and_verdicts(store):
    records = [{"id": f"k{n}"} for n in range(2500)]
    assert run(store, records[::3]) == records[::3]
    assert run(store, records) == [record for n, record in enumerate(records) if n % 3]


def test_keys_expire_by_the_ttl_of_the_writer_or_of_the_reader(store):
    run(store, [A], dedup_ttl=0.05)
    run(store, [B], dedup_ttl=3600)
    time.sleep(0.1)
    assert run(store, [A, B]) == [A]
    assert run(store, [B], dedup_ttl=0.05) == [B]


def test_a_claim_holds_only_while_its_run_lives(store, caplog):
    run(store, [A])
    first, second = engine(store), engine(store)
    assert list(first.run([CHANGED_A, B])) == [CHANGED_A, B]
    assert list(second.run([CHANGED_A, B])) == []
    first.close()
    second.commit()
    assert "ended without storing them: 2" in caplog.text
    assert reasons() == ["duplicate: another run is about to deliver its key"] * 2
    assert run(store, [A]) == []
    assert run(store, [CHANGED_A, B]) == [CHANGED_A, B]


def test_what_a_run_beside_this_one_delivered_is_no_change(store):
    def records():
        assert run(store, [A]) == [A]
        yield CHANGED_A

    assert run(store, records()) == []


def test_an_abandoned_run_suppresses_nothing(store):
    tidy = scrapy_tidy.Tidy(dedup_store=store)
    records = tidy.run([A, B])
    next(records)
    records.close()
    assert list(tidy.run([A, B])) == [A, B]
    assert list(tidy.run([A, B])) == []


def test_a_transform_that_fails_lets_go_of_its_claims():
    Path("in.jsonl").write_text(json.dumps(A))
    steps = [{"clean": {"from": "$0", "dedup_store": "sqlite:///keys.db"}}, {"sql": "SELECT x FROM {{#1}}"}]
    with pytest.raises(TidyError) as caught:  # which keeps the failed run's objects alive
        run_pipeline({"transformations": steps, "outputs": [{"path": "out.jsonl"}]}, "in.jsonl")
    run_pipeline({"transformations": steps[:1], "outputs": [{"path": "out.jsonl"}]}, "in.jsonl")
    assert json.loads(Path("out.jsonl").read_text()) == A, caught.value


def test_no_key_is_committed_after_a_failed_rejects_file(store):
    with pytest.raises(TidyError, match="Can't write the rejects file"):
        list(scrapy_tidy.Tidy(dedup_store=store, dedup_keys="id", rejects="/dev/full").run([A, CHANGED_A]))
    assert run(store, [A]) == [A]


@pytest.mark.parametrize("keep", ["most_complete", "merge"])
def test_the_store_judges_the_record_that_is_kept(store, keep):
    fuller = A | {"colour": "red"}
    assert run(store, [A, fuller], dedup_keep=keep) == [fuller]
    assert run(store, [fuller, A], dedup_keep=keep) == []
    assert run(store, [A], dedup_keep=keep) == [A]


def test_records_without_a_key_that_differ_only_in_a_relative_date_all_pass_once(store):
    records = [{"text": "Great", "posted_at": f"{days} days ago"} for days in (2, 3)]
    assert len(run(store, records, now="2026-03-01")) == 2
    assert run(store, records, now="2026-03-02") == []


def test_a_store_that_fails_in_mid_run_fails_the_run_after_its_last_record(redis_server):
    def records():
        redis_server.kill()
        redis_server.wait()
        yield from (A, B, A)

    kept = []
    with pytest.raises(TidyError, match=r"The dedup store redis://127\.0\.0\.1:\d+/0 failed"):
        kept.extend(scrapy_tidy.Tidy(dedup_store=redis_server.url).run(records()))
    assert kept == [A, B]


def test_another_format_is_refused(store):
    run(store, [A])
    if store.startswith("redis"):
        with Redis.from_url(store) as client:
            client.set("tidy:tidy:format", 99)
    else:
        query("keys.db", "UPDATE tidy_format SET version = 99")
    with pytest.raises(SettingsError, match="has format 99"):
        run(store, [A])


@pytest.mark.parametrize("password", ["wrong-s3cret", "s3cret/x", "12/s3cret", "s3cret#x", "s3cret?x"])
def test_a_wrong_or_unescaped_password_is_refused_and_not_shown(redis_server, password):
    with pytest.raises(TidyError, match=r"Can't open|Percent-encode") as caught:
        run(redis_server.url.replace(PASSWORD, password), [A])
    assert "s3cret" not in str(caught.value)
    assert caught.value.__suppress_context__


def test_a_file_that_is_no_database_is_left_alone():
    Path("notes.txt").write_text("Not a database. " * 20)
    with pytest.raises(OutputError, match="not a database"):
        run("sqlite:///notes.txt", [A])
    assert Path("notes.txt").read_text() == "Not a database. " * 20


def test_the_missing_extra_is_named(monkeypatch, redis_server):
    monkeypatch.delitem(sys.modules, "scrapy_tidy.dedup.stores.redis", raising=False)
    monkeypatch.setitem(sys.modules, "redis", None)
    with pytest.raises(SettingsError, match=r"scrapy-tidy\[redis\]"):
        run(redis_server.url, [A])


@pytest.mark.parametrize("password", ["x&s3cret", "x&s3cret=1"])
def test_no_part_of_a_password_in_the_query_is_shown(redis_server, password):
    with pytest.raises(TidyError, match=r"Can't open|Percent-encode") as caught:
        run(f"redis://{redis_server.url.partition('@')[2]}?password={password}", [A])
    assert "s3cret" not in str(caught.value)


def test_a_claim_on_a_key_that_has_just_expired_holds_against_a_later_worker(store):
    run(store, [A], dedup_ttl=0.1)

    def records():
        time.sleep(0.15)
        yield A

    first = engine(store)
    assert list(first.run(records())) == [A]
    assert run(store, [A]) == []
    first.close()


@pytest.mark.parametrize(
    ("before", "after", "is_change"),
    [
        ("2&nbsp;days  ago\n", "6&nbsp;days ago", False),
        ("hace 2 d\xc3\xadas", "hace 6 d\xc3\xadas", False),
        (["2 days ago", "March 3, 2025"], ["1 week ago", "March 3, 2025"], False),
        (["2 days ago", "March 3, 2025"], ["1 week ago", "March 4, 2025"], True),
        ("new", "new", False),
        ("03/04/2026", "03/05/2026", True),
        (None, "today", True),
    ],
)
def test_a_relative_date_is_no_change_however_it_was_scraped(before, after, is_change):
    fields = {"seen": {"type": "date", "map": {"new": "today"}}}
    assert run("sqlite:///keys.db", [A | {"seen": before}], fields=fields, now="2026-03-01")
    assert bool(run("sqlite:///keys.db", [A | {"seen": after}], fields=fields, now="2026-03-05")) == is_change


@pytest.mark.parametrize(
    "options",
    [
        {"rejects": "a.json", "report": "./a.json"},
        {"rejects": "a.json", "dedup_store": "sqlite:///a.json"},
        {"report": "a.json", "dedup_store": "sqlite:///a.json"},
    ],
)
def test_two_settings_cannot_share_a_file(options):
    with pytest.raises(SettingsError, match=r"a\.json is also TIDY_"):
        scrapy_tidy.Tidy(**options)


JOB = {"title": "Cook", "company": "Inn", "location": "Bath"}
LOW, MIDDLE, HIGH = (JOB | {"grade": grade} for grade in (1, 2, 3))
BY_MODE = {"mode": "jobs", "dedup_keys": None}


@pytest.mark.parametrize("keep", ["first", "merge"])
def test_records_that_share_a_modes_key_each_pass_once_in_any_order(store, keep):
    for records, new in [([LOW], [LOW]), ([MIDDLE, LOW], [MIDDLE]), ([HIGH, LOW, MIDDLE], [HIGH])]:
        assert run(store, records, dedup_keep=keep, **BY_MODE) == new
    for records in permutations([LOW, MIDDLE, HIGH]):
        assert run(store, records, dedup_keep=keep, **BY_MODE) == []


def test_under_a_mode_a_change_and_a_change_back_pass_but_a_new_position_doesnt(store):
    low, high, other = (job | {"url": f"https://a.example/{n}"} for job, n in [(LOW, 1), (HIGH, 1), (LOW, 2)])
    for record in (low, high, low):
        assert run(store, [record], **BY_MODE) == [record]
    assert run(store, [low | {"position": 4}], **BY_MODE) == []
    assert run(store, [high, other], dedup_emit_changed=False, **BY_MODE) == [other]


def test_workers_deliver_distinct_records_of_one_key_once_each(store):
    first, second = engine(store, **BY_MODE), engine(store, **BY_MODE)
    assert list(first.run([LOW])) == [LOW]
    assert list(second.run([HIGH, LOW | {"title": "COOK"}])) == [HIGH]
    first.commit()
    second.commit()
    assert run(store, [HIGH, LOW | {"company": "INN Ltd"}], **BY_MODE) == []


@pytest.mark.parametrize("seed", range(12))
def test_workers_that_take_turns_deliver_each_record_once(store, seed):
    """Each meets some of the records of one identity, in its own order, and commits when it likes."""
    chance, delivered = Random(seed), []
    choices = [chance.sample([JOB | {"grade": n} for n in range(4)], chance.randint(1, 4)) for _ in range(3)]
    workers = [History(parse_options(dedup_store=store), "shop") for _ in choices]

    def work(history, records):
        seen, kept = Deduplicator(parse_options(mode="jobs"), mappings_only, "", history.format), []
        for record in records:
            claim = seen.check(record, None, MAPPING).claim
            if history.claim([claim]) == "n":
                kept.append(claim)
                delivered.append(record["grade"])
            yield True
        history.commit(kept)
        history.finish()

    turns = list(map(work, workers, choices, strict=True))
    while turns:
        if not next(turn := chance.choice(turns), False):
            turns.remove(turn)
    met = {record["grade"]: record for records in choices for record in records}
    assert sorted(delivered) == sorted(met)
    assert run(store, list(met.values()), dedup_namespace="shop", **BY_MODE) == []


@pytest.mark.parametrize("options", [{}, {"dedup_keys": "title"}, {"mode": "jobs"}])
def test_items_of_another_class_are_new(store, options):
    options, verdicts = parse_options(dedup_store=store, **options), ""
    for kind in ("", "Brand", "Tag", "Brand"):
        history = History(options, "shop")
        claims = [Deduplicator(options, mappings_only, kind, history.format).check(JOB, None, MAPPING).claim]
        verdicts += history.claim(claims)
        history.commit(claims)
        history.finish()
    assert verdicts == "nnns"


def test_a_delivered_record_leaves_one_row(store):
    run(store, [LOW, HIGH], **BY_MODE)
    if store.startswith("redis"):
        with Redis.from_url(store) as client:
            assert len(client.keys("tidy:tidy:*:*")) == 2
    else:
        assert query("keys.db", "SELECT count(*) FROM tidy_keys") == [(2,)]


@pytest.mark.parametrize("kinds", [["pubsub"], ["normal"], ["pubsub", "normal"]])
def test_redis_connections_that_were_dropped_are_made_again(redis_server, kinds):
    def drop():
        with Redis.from_url(redis_server.url) as client:
            assert all(client.client_kill_filter(_type=kind, skipme=True) for kind in kinds)

    def records():
        drop()
        yield A

    tidy = engine(redis_server.url)
    assert list(tidy.run(records())) == [A]
    assert run(redis_server.url, [A]) == []  # the claim holds
    drop()
    tidy.commit()
    assert run(redis_server.url, [A, B]) == [B]
