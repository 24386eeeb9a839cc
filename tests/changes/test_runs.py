"""The baseline, the outputs, and what proves that a record is gone."""

import csv
import json
import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest

from scrapy_tidy import Tidy
from scrapy_tidy.changes.proof import FAILURES, NO_ITEMS, Coverage, Proof
from scrapy_tidy.errors import SettingsError, TidyError
from tests import stored
from tests.changes.conftest import brief, saved
from tests.sqlite import query


def product(name, price=5, site="a.example"):
    return {"name": name, "price": price, "url": f"https://{site}/{name}"}


def test_a_failed_run_moves_nothing(day):
    day([product("a"), product("b")])
    with pytest.raises(TidyError, match="min_items"):
        day([product("a", 4)], gates={"min_items": 2})
    assert brief(saved()) == [("new", "a"), ("new", "b")]
    assert brief(day([product("a", 4), product("b")])) == [("changed", "a")]


def test_a_site_that_gave_no_items_stays_in_the_baseline(day):
    day([product("a"), product("b", site="b.example")])
    assert day([product("a")]) == []
    assert "Not counted as gone: 1 missing record of b.example (the site gave no items)." in day.summary
    assert brief(day([product("a"), product("b", 4, "b.example")])) == [("changed", "b")]


def test_a_class_that_gave_no_items_is_not_gone(day):
    @dataclass
    class Opinion:
        text: str
        url: str = "https://a.example/a"

    day([product("a"), Opinion("Good")])
    assert day([product("a")]) == []
    assert "(no item of their class came)" in day.summary


def test_an_invalid_record_is_not_gone(day):
    day([product("Mug"), product("Pot")], mode="product")
    assert day([product("Mug"), product("Pot") | {"name": None}], mode="product") == []
    assert "(scraped, but dropped)" in day.summary


@pytest.mark.parametrize(
    ("site", "own_site", "doubt"),
    [
        ("good.example", None, None),
        ("good.example", "bad.example", FAILURES),
        ("bad.example", None, FAILURES),
        ("shop.bad.example", None, FAILURES),
        ("parent.example", None, FAILURES),
        ("silent.example", None, NO_ITEMS),
        ("", None, FAILURES),
    ],
)
def test_proof(site, own_site, doubt):
    coverage = Coverage(None, {"bad.example", "api.parent.example"})
    proof = Proof(coverage, {"good.example": 2, "bad.example": 2, "parent.example": 1})
    assert proof.doubt(site, own_site) == doubt


def test_records_that_a_dedup_store_held_back_are_compared(day):
    options = {"dedup_store": "sqlite:///keys.db", "dedup_emit_changed": False, "enrich": ["domain"]}
    options["dedup_keys"] = ["url"]
    day([product("a"), product("b"), product("c")], **options)
    rows = day([product("a"), product("b", 4)], **options)
    assert (day.delivered, brief(rows)) == ([], [("changed", "b"), ("gone", "c")])
    assert rows[0]["domain"] == "a.example"


def test_kinds_of_item_are_kept_apart(day):
    @dataclass
    class Product:
        id: str
        stars: int

    @dataclass
    class Review(Product):
        pass

    day([Product("1", 5), Review("1", 5)])
    assert brief(day([Product("1", 5), Review("1", 4)]), "tidy_kind") == [("changed", "Review")]


def test_histories_grow_and_files_are_replaced(day):
    outputs = {"changes.jsonl": {}, "history.csv": {"mode": "append"}, "sqlite:///shop.db": {}}
    for price in (5, 4, 5, 4, 4):
        rows = day([product("a", price)], changes=outputs)
    assert rows == []
    history = query("shop.db", "SELECT price, previous_price FROM changes WHERE tidy_changed_at IS NOT NULL")
    assert sorted(history, key=str) == [(4, 5), (4, 5), (5, 4), (5, None)]
    with Path("history.csv").open(encoding="utf-8-sig") as file:
        lines = list(csv.DictReader(file))
    assert [line["previous_price"] for line in lines] == ["", "5", "4", "5"]
    assert all(line["tidy_changed_at"] for line in lines)


def test_a_baseline_of_format_1_opens(day):
    shutil.copy(Path(stored.__file__).with_name("v1") / "baseline.db", "store.db")
    store = {"changes_store": "sqlite:///store.db?table=shop"}
    records = [{"sku": "a", "name": "a", "price": "$4"}, {"sku": "b", "name": "b", "price": "$5"}]
    assert brief(day(records, **store)) == [("changed", "a"), ("gone", "c")]
    assert day(records, **store) == []
    assert query("store.db", "SELECT version, runs FROM tidy_baselines") == [(2, 3)]


def test_a_baseline_of_another_format_is_refused_and_can_be_deleted(day):
    store = {"changes_store": "sqlite:///store.db"}
    day([product("a")], **store)
    query("store.db", "UPDATE tidy_baselines SET version = 3")
    with pytest.raises(SettingsError, match=r"TIDY_CHANGES_STORE: .* has format 3"):
        day([product("a")], **store)
    query("store.db", "DELETE FROM tidy_baselines")
    assert brief(day([product("a")], **store)) == [("new", "a")]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"changes": "changes.txt"}, "TIDY_CHANGES: Can't tell the format"),
        ({"changes": {"c.csv": {"mod": "append"}}}, "mode"),
        ({"changes": "r.json", "report": "r.json"}, "a path of its own"),
        ({"changes": "c.csv", "changes_store": "redis://localhost"}, "sqlite:///PATH"),
    ],
)
def test_bad_settings(options, message):
    with pytest.raises(SettingsError, match=message):
        list(Tidy(**options).run([]))


def test_the_report_has_the_counts_and_the_largest_moves(day):
    day([product("a", 10), product("b", 10), product("c", 10) | {"token": 1}, product("d", site="b.example")])
    day([product("a", 9), product("b", 20), product("c", 10) | {"token": 2}], report="report.json")
    changes = json.loads(Path("report.json").read_bytes())["changes"]
    assert changes["counts"] == {"new": 0, "changed": 3, "gone": 0, "unchanged": 0, "unjudged": 1}
    [moves] = changes["moves"]
    assert [(move["record"], move["share"]) for move in moves["largest"]] == [("b", 1), ("a", -0.1)]
    assert changes["unjudged"] == [{"site": "b.example", "reason": NO_ITEMS, "count": 1}]
