"""The baseline of TIDY_CHANGES, and a history of changes, on real servers."""

from scrapy_tidy import Tidy
from tests.delivery.databases.conftest import SQL, on


def run_day(prices, **options):
    tidy = Tidy(**options)
    list(
        tidy.run(
            [{"sku": sku, "price": price, "note": "😀\0 100%s" * 20_000} for sku, price in prices.items()]
        )
    )
    return tidy.summary[-1]


@on(*SQL)
def test_a_baseline(db):
    options = {"changes": "changes.jsonl", "changes_store": db.uri}
    assert "2 new, 0 changed, 0 gone" in run_day({"a": 5, "b": 6}, **options)
    assert "1 new, 1 changed (price 1), 1 gone" in run_day({"a": 4, "c": 7}, **options)
    assert "0 new, 0 changed, 0 gone, 2 unchanged" in run_day({"a": 4, "c": 7}, **options)
    assert "This is the first run" in run_day(
        {"a": 4}, **options | {"changes_store": f"{db.uri}?table=other"}
    )


@on(*SQL)
def test_a_store_of_format_1_gains_its_column_and_serves_crawls_with_arguments(db, crawl):
    run_day({"a": 5, "b": 6}, changes="changes.jsonl", changes_store=db.uri)
    db.sql("ALTER TABLE tidy_baseline_records DROP COLUMN arguments", "UPDATE tidy_baselines SET version = 1")
    settings = {"TIDY_CHANGES": "shop.jsonl", "TIDY_CHANGES_STORE": db.uri}
    gone = [
        crawl([[{"sku": sku} for sku in skus]], "-a", f"part={part}", settings=settings).stats[
            "tidy/changes/gone"
        ]
        for part, skus in [(1, "xyz"), (2, "xy"), (2, "x")]
    ]
    assert gone == [0, 0, 1]
    assert "1 gone, 1 unchanged" in run_day({"a": 5}, changes="changes.jsonl", changes_store=db.uri)


def test_a_history(db):
    for price in (5, 4, 5):
        list(Tidy(changes=db.uri).run([{"sku": "a", "price": price}]))
    rows = {(row["tidy_change"], row["price"], row.get("previous_price")) for row in db.records("changes")}
    assert rows == {("new", 5, None), ("changed", 4, 5), ("changed", 5, 4)}
