"""What release 0.1.0 had seen stays seen."""

import json
import pickle
import shutil
from pathlib import Path

import pytest
from redis import Redis

from scrapy_tidy import Tidy
from scrapy_tidy.dedup.deduplicator import Deduplicator
from scrapy_tidy.dedup.history import History
from scrapy_tidy.fields.records import MAPPING, mappings_only
from scrapy_tidy.fields.settings import parse_options
from tests.stored.listings import CASES, RECORDS, deliver

SAMPLES = Path(__file__).parents[1] / "stored" / "v1"


@pytest.fixture
def old_store(store):
    if store.startswith("redis"):
        rows = json.loads((SAMPLES / "modes.redis.json").read_text())
        with Redis.from_url(store) as client:
            client.mset({bytes.fromhex(key): bytes.fromhex(value) for key, value in rows.items()})
    else:
        shutil.copy(SAMPLES / "modes.db", "keys.db")
    return store


@pytest.mark.parametrize("as_items", [False, True])
def test_a_store_goes_on_suppressing(old_store, as_items):
    for _ in range(2):
        assert {case: deliver(old_store, case, as_items=as_items) for case in CASES} == {
            case: [] for case in CASES
        }


def test_a_new_store_has_a_format_that_release_0_1_0_refuses(store):
    """Only so can it be known to have none of that release's keys."""
    assert History(parse_options(dedup_store=store), "shop").format == 2


def test_a_known_key_still_never_passes_if_changes_dont_count(old_store):
    for case in CASES.keys() - {"table"}:
        changed = [CASES[case][1][0] | {"stock": 2}]
        assert deliver(old_store, case, records=changed, dedup_emit_changed=False) == []


def test_a_change_passes_and_so_does_a_change_back(old_store):
    kettle = RECORDS["product"][0]
    for record, count in [(kettle | {"price": "£6"}, 1), (kettle, 1), (kettle, 0)]:
        assert len(deliver(old_store, "product", records=[record])) == count


def test_a_record_that_was_wrongly_dropped_is_now_delivered_once(old_store):
    kettle = RECORDS["product"][0]
    records = [kettle | {"url": "/2"}, kettle]
    assert [each["url"] for each in deliver(old_store, "product", records=records)] == [
        "https://www.shop.example/2"
    ]
    assert deliver(old_store, "product", records=records) == []


class StateReader(pickle.Unpickler):
    """The state also has classes of release 0.1.0, which don't matter here."""

    def find_class(self, module, name):
        return (
            type(name, (), {"__new__": lambda cls, *_: object.__new__(cls)})
            if module.startswith("scrapy_tidy")
            else super().find_class(module, name)
        )


def job_state(name):
    with (SAMPLES / name / "job" / "tidy" / "state.pickle").open("rb") as file:
        pickle.load(file)
        return StateReader(file).load()


@pytest.mark.parametrize(("job", "keep"), [("appending", "first"), ("holding", "merge")])
@pytest.mark.parametrize("kind", ["", "Book"])
def test_a_paused_job_keeps_its_keys_through_another_pause(job, keep, kind):
    options = {"dedup_keys": "sku", "dedup_keep": keep, "fields": {"price": "price"}}
    first, second = (Deduplicator(parse_options(**options), mappings_only, kind) for _ in range(2))
    first.restore({"version": 1, "keys": job_state(job)["keys"]})
    second.restore(pickle.loads(pickle.dumps(first.state())))

    def check(**record):
        return second.check(Tidy(**options).clean(record), None, MAPPING).duplicate

    assert check(sku="b", size=1, price="$1").is_identical
    assert bool(check(sku="a", size=6)) == (keep == "first")
    assert check(sku="z") is None


def test_the_claims_of_a_paused_job_can_be_judged_and_committed(store):
    claims = [bytes([n]) * 24 for n in range(2)]
    for expected in ("nn", "sn"):
        history = History(parse_options(dedup_store=store), "shop")
        assert history.claim(claims) == expected
        history.commit(claims[:1])
        history.finish()
