"""A run's records don't depend on the order of its pages."""

import random

import pytest

from scrapy_tidy import Page, Tidy
from scrapy_tidy.errors import InputError
from scrapy_tidy.fields.columns import MAX_COLUMNS
from tests.runs import sites


@pytest.mark.parametrize("first", [0, 50])
def test_shuffled_pages_give_the_same_records(first):
    for seed in range(first, first + 50):
        pages = list(sites.pages(seed))
        wanted = sites.settled(pages)
        random.Random(seed).shuffle(pages)
        assert repr(sorted(sites.settled(pages).items())) == repr(sorted(wanted.items())), seed
        for name in ("price", "added", "range", "salary", "seen"):
            kinds = {type(record[name]) is str for record in wanted.values() if record[name] is not None}
            assert len(kinds) <= 1, (seed, name)


@pytest.mark.parametrize("has_one_site", [True, False])
def test_the_advised_fields_give_the_settled_values_from_the_first_item(has_one_site):
    options = 0
    for seed in range(100):
        pages = list(sites.pages(seed))
        pages = [(*pages[0][:2], records) for *_, records in pages] if has_one_site else pages
        wanted, advice = sites.settled(pages), dict(sites.first_pass(pages)[0].columns.advice())
        options += sum(isinstance(entry, dict) for entry in advice.values())
        for entry in sites.first_pass(pages, advice)[1]:
            assert all(entry.record[name] == wanted[entry.record["name"]][name] for name in advice), seed
    assert options > 5


@pytest.mark.parametrize(
    ("column", "values", "wanted"),
    [
        ("price", ["19.99", "1.299 €"], [19.99, 1299.0]),
        ("range", ["106", "Partner"], ["106", "Partner"]),
        ("size", ["2.5", "5989.500000000001"], [2.5, 5989.500000000001]),
        ("build", ["3.10", "beta"], ["3.10", "beta"]),
        ("salary", ["40.000 €", "Not Disclosed"], [40000.0, None]),
        (
            "salary",
            ["40.000 €", "Not Disclosed", "Competitive"],
            ["40.000 €", "Not Disclosed", "Competitive"],
        ),
    ],
)
@pytest.mark.parametrize("step", [1, -1])
def test_a_column_has_one_type(column, values, wanted, step):
    page = Page("https://shop.example/", language="de-DE")
    records = Tidy().run([{column: value} for value in values[::step]], page)
    assert [record[column] for record in records] == wanted[::step]


def test_a_long_list_is_settled_as_a_crawl_of_it_would_be():
    for seed in range(3):
        records = [record for *_, records in sites.pages(seed, 600) for record in records]
        found = {record["name"]: record for record in Tidy().run(records, Page("http://shop.example/"))}
        assert found == sites.settled([("http://shop.example/", None, records)])


def test_every_column_is_settled_up_to_the_limit():
    names = [f"c{number}" for number in range(MAX_COLUMNS)]
    first, _ = Tidy().run([dict.fromkeys(names, "106"), dict.fromkeys(names, "Partner")])
    assert set(first.values()) == {"106"}


def test_past_the_limit_the_advice_works():
    records = [{"specs": {f"c{number}": "1" for number in range(MAX_COLUMNS + 1)}}]
    with pytest.raises(InputError, match=r"more than 20,000 .* 'specs' are data, declare it verbatim"):
        list(Tidy().run(records))
    assert list(Tidy(fields={"specs": "verbatim"}).run(records)) == records


@pytest.mark.parametrize(("language", "is_outdated"), [("de-DE", False), ("en-US", True), ("", True)])
def test_a_proof_that_only_confirms_the_page_needs_no_second_reading(language, is_outdated):
    records = [{"added": "03.04.2026" if language == "de-DE" else "03/04/2026"}, {"added": "25/04/2026"}]
    run, _ = sites.first_pass([("http://shop.example/", language, records)])
    assert run.columns.is_outdated == is_outdated


def test_a_column_at_a_time_gives_what_a_record_at_a_time_gives():
    page = Page("http://shop.example/")
    for seed in range(30):
        rng, records = random.Random(seed), [each for *_, some in sites.pages(seed) for each in some]
        # Other fields and orders, nested records, and derived fields that are there already.
        extras = [{}, {"currency": "€"}, {"raw_price": None}, {"offer": {"price": "2,50 €"}}]
        records = [dict(rng.sample([*each.items()], 6)) | rng.choice(extras) for each in records]
        records = [each | {"name": f"Item {number}"} for number, each in enumerate(records)]
        wanted = sites.settled([(page.url, None, records)]).values()
        assert repr(list(Tidy().run(records, page))) == repr(list(wanted)), seed


def test_a_generator_may_fill_one_dict_again_and_again():
    def records():
        record = {"offer": {"tags": []}}
        for number in range(500):
            record["offer"]["tags"][:] = [f"tag {number}"]
            record["rank"], record["size"] = str(number), "3.10" if number < 499 else "large"
            yield record

    found = list(Tidy(sort=["-rank"]).run(records()))
    assert [each["rank"] for each in found] == list(range(499, -1, -1))
    assert found[-1] == {"offer": {"tags": ["tag 0"]}, "rank": 0, "size": "3.10"}
