"""What every database does with rows, with `replace` and without."""

import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from scrapy_tidy.delivery.databases.rows import Row
from scrapy_tidy.delivery.destinations import read_source
from scrapy_tidy.errors import InputError, OutputError
from tests.delivery.databases.conftest import SQL, derived_names, identity, on, row

both_ways = pytest.mark.parametrize("replace", [False, True], ids=["upsert", "replace"])


def test_it_tells_which_rows_are_missing(db):
    database = db.open()
    assert database.missing([row(1)]) == [row(1)]
    database.write([row(1)])
    assert database.missing([row(1, name="Mug"), row(2), row(1, table="other")]) == [
        row(2),
        row(1, table="other"),
    ]


def test_a_second_run_updates_and_adds(db):
    db.run([row(1, name="Mug", price=9.5), row(2, name="Jug", price=4.0)])
    first = {record["n"]: record for record in db.records()}
    db.run([row(1, price=8.5, colour="red"), row(3, name="Pan")])
    assert db.values() == [
        {"n": 1, "name": "Mug", "price": 8.5, "colour": "red"},
        {"n": 2, "name": "Jug", "price": 4.0},
        {"n": 3, "name": "Pan"},
    ]
    second = {record["n"]: record for record in db.records()}
    assert second[1]["tidy_first_seen"] == first[1]["tidy_first_seen"] == first[1]["tidy_last_seen"]
    assert second[1]["tidy_last_seen"] > first[1]["tidy_last_seen"] == second[2]["tidy_last_seen"]
    assert abs(second[3]["tidy_first_seen"] - datetime.now(UTC)) < timedelta(minutes=10)
    assert db.tables() == ["items"]


def test_an_unchanged_row_is_seen_again(db):
    db.run([row(1, name="Mug"), row(2, name="Jug")])
    before = {record["n"]: record for record in db.records()}
    db.run([row(1, name="Mug")])
    after = {record["n"]: record for record in db.records()}
    assert after[1].pop("tidy_last_seen") > before[1].pop("tidy_last_seen")
    assert after == before


def test_a_row_that_only_looks_unchanged_is_written(db):
    db.run([row(1, tags=[1]), row(2, price=5, raw_price="$5"), row(3, name="Mug"), row(4)])
    db.run(
        [
            row(1, tags=[True]),
            row(2, price=5)._replace(cleared=("raw_price",)),
            *(row(3, name="Cup", colour="red"), row(3, name="Mug")),
            row(4, name="Jug"),
        ]
    )
    assert db.values()[0]["tags"][0] is True
    assert db.values()[1:] == [
        {"n": 2, "price": 5},
        {"n": 3, "name": "Mug", "colour": "red"},
        {"n": 4, "name": "Jug"},
    ]


def test_quotes_and_control_characters_stay_text(db):
    chance = random.Random(2)
    texts = ["".join(chance.choices("\\'\"`\n\r\x1a%_0;é縗😀", k=chance.randrange(8))) for _ in range(300)]
    db.run([row(n, text=text) for n, text in enumerate(texts)])
    assert db.column("text") == texts


def test_a_null_clears_a_field_with_its_derived_fields(db):
    priced = {"price": 5.0, "raw_price": "$5", "currency": "USD"}
    db.run([row(n, **priced) for n in (1, 2, 3)])
    db.run([row(1, price=None), row(2), row(3, price=None, raw_price="Call us")])
    assert db.values() == [{"n": 1}, {"n": 2, **priced}, {"n": 3, "raw_price": "Call us"}]
    assert all("price_max" not in record for record in db.records())


@both_ways
def test_any_writes_and_removals_end_as_they_would_in_a_dict(db, replace):
    """With few identities, each is in a batch many times."""
    chance, expected, database = random.Random(1), {}, db.open(replace)
    for _ in range(12):
        remove = chance.sample(range(15), 2)
        for key in remove:
            expected.pop(key, None)
        rows = []
        for key in chance.choices(range(15), k=20):
            names = chance.sample(["price", "currency", "raw_price", "a", "b"], chance.randrange(4))
            rows.append(row(key, **{name: chance.choice([None, "x", "y", "z"]) for name in names}))
            record = rows[-1].record
            nulls = [name for field in record if record[field] is None for name in derived_names(field)]
            expected[key] = expected.get(key, {}) | dict.fromkeys(nulls) | record
        assert database.write(rows, remove=[("items", identity(key)) for key in remove]) == []
    database.finish()
    assert db.values() == [
        {k: v for k, v in expected[key].items() if v is not None} for key in sorted(expected)
    ]


@both_ways
def test_each_table_has_its_own_rows(db, replace):
    db.run([row(1, table="Product", name="Mug"), row(1, table="shop.example", stars=4)], replace=replace)
    assert db.tables() == ["Product", "shop.example"]
    assert db.values("Product") == [{"n": 1, "name": "Mug"}]
    assert db.values("shop.example") == [{"n": 1, "stars": 4}]


@both_ways
def test_calls_may_come_from_any_thread(db, replace):
    database = db.open(replace)
    for call in (database.connect, lambda: database.write([row(1)]), database.finish, database.close):
        with ThreadPoolExecutor() as pool:
            pool.submit(call).result()
    assert db.values() == [{"n": 1}]


def test_rows_can_be_read_as_soon_as_they_are_written(db):
    db.open().write([row(1), row(2, {})])
    assert sorted(record.get("n") or 0 for record in db.records()) == [0, 1]


def test_a_replacement_shows_only_once_the_run_has_finished(db):
    db.run([row(1, name="Mug", price=2.0), row(2, name="Jug")])
    [since] = [record["tidy_first_seen"] for record in db.records() if record["n"] == 1]
    old = db.values()
    dropped, database = db.open(replace=True), db.open(replace=True)
    for each in (dropped, database):
        each.connect()
        each.write([row(3, colour="red"), row(1, name="Cup")])
    dropped.close()
    assert db.values() == old
    database.finish()
    assert db.values() == [{"n": 1, "name": "Cup"}, {"n": 3, "colour": "red"}]
    assert [record["tidy_first_seen"] for record in db.records() if record["n"] == 1] == [since]
    assert db.tables() == ["items"]
    db.run([row(3, name="Pan")])
    assert db.column("name") == ["Cup", "Pan"]


def test_a_replacement_with_no_rows_empties_the_table(db):
    db.run([row(1)])
    db.run(replace=True)
    assert db.records() == []


KILLED = """
import os, sys
from scrapy_tidy.delivery.destinations import database_for
from tests.delivery.databases.conftest import row

database = database_for(sys.argv[1], replace=True, default_table="items")
database.write([row(n, name="new") for n in range(6000)])

def store_a_batch_and_die(changes, store):
    store(changes)
    os._exit(9)

sys.modules[type(database).__module__].store_what_fits = store_a_batch_and_die
database.finish()
"""


def test_a_run_killed_while_it_replaces_leaves_the_old_rows(db, kept):
    db.run([row(1, name="old")])
    killed = subprocess.run([sys.executable, "-c", KILLED, db.uri], cwd=Path(__file__).parents[3])
    assert killed.returncode == 9
    assert db.values() == [{"n": 1, "name": "old"}]
    assert not kept()
    db.run([row(2)], replace=True)
    assert db.tables() == ["items"]


def allow_each_size_once(db):
    db.run([row(0, name="first", size=0)])
    if db.scheme == "mongodb":
        db.mongo().items.create_index("size", unique=True)
    else:
        db.sql("CREATE UNIQUE INDEX one_size ON items (size)")


def test_a_refused_row_costs_no_other(db):
    allow_each_size_once(db)
    rows = [row(1, size=1), row(2, size=0), row(3, size=3), row(3, size=1, name="bad"), row(4, size=4)]
    refusals = db.open().write(rows)
    assert [refusal.index for refusal in refusals] == [1, 3]
    assert all("size" in refusal.reason or "unique index" in refusal.reason for refusal in refusals)
    assert db.values() == [{"n": 0, "name": "first", "size": 0}, *({"n": n, "size": n} for n in (1, 3, 4))]


def test_rows_that_a_replacement_refuses_are_handed_back(db):
    allow_each_size_once(db)
    database, refused = db.open(replace=True), []
    database.write([row(1, size=0), row(2, size=0)])
    with pytest.raises(OutputError, match="keeps its old rows, because it refused 1 of the 2"):
        database.finish()
    assert (db.column("n"), db.tables()) == ([0], ["items"])
    database.finish(lambda row, reason: refused.append(row))
    assert (db.column("n"), refused) == ([1], [row(2, size=0)])


@on("mysql", "mongodb")
def test_a_row_too_large_for_the_server_is_refused(db):
    [refusal] = db.open().write([row(1), row(2, text="x" * 17_000_000), row(3, text="x" * 2_000_000)])
    assert refusal.index == 1
    assert "max_allowed_packet" in refusal.reason or "larger than 16777216" in refusal.reason
    assert db.column("n") == [1, 3]


@on(*SQL)
def test_a_row_past_the_limit_on_columns_is_refused(db):
    limit = 250 if db.scheme == "mysql" else 1000
    too_wide = row(1, **{f"junk{n}": n for n in range(limit)})
    widest = row(2, **{f"f{n}": "text" for n in range(limit - 1)})
    refusals = db.open().write([too_wide, widest, row(3, more=1), row(4, more=None)])
    assert [refusal.index for refusal in refusals] == [0, 2]
    assert f"no room for 'more': the limit is {limit:,} columns" in refusals[1].reason
    assert db.values() == [widest.record, {"n": 4}]


def test_records_can_go_from_one_table_to_another(db):
    db.run([row(1, name="Mug")])
    [record] = db.records()
    assert set(record) == {"n", "name", "tidy_first_seen", "tidy_last_seen"}
    db.run([Row("copy", identity(1), record)])
    assert set(db.records("copy")[0]) == set(record)


def test_a_source_names_its_table_unless_there_is_only_one(db):
    db.run([row(1)])
    assert [record["n"] for record in read_source(db.uri)] == [1]
    db.run([row(1, table="reviews")])
    with pytest.raises(InputError, match=r"Add \?table=NAME, with one of: items, reviews"):
        list(read_source(db.uri))
    with pytest.raises(InputError, match=r"Unknown table 'review'\. Did you mean 'reviews'"):
        db.records("review")
