"""What a whole file settles for each of its columns."""

import pytest

from scrapy_tidy.fields.settings import parse_options
from scrapy_tidy.run.records import normalize_records
from tests.runs.engine import Engine


def cleaned(columns, **options):
    """The last column once cleaned, and the tally of its field."""
    records = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    run = Engine(parse_options(**options), has_clock=False)
    *_, name = columns
    return [entry.record[name] for entry in normalize_records(run, records)], run.tally.fields[name]


def sites(*hosts):
    return [host and f"https://{host}/" for host in hosts]


@pytest.mark.parametrize(
    ("columns", "wanted", "guesses"),
    [
        ({"price": ["2,50", "3"], "x": ["1.200", "850"]}, [1200, 850], 0),
        ({"price": ["2,50", "3"], "x": ["2,125", "850"]}, [2.125, 850], 0),
        ({"price": ["2,50", "3"], "x": ["1 200", "850"]}, [1200, 850], 0),
        ({"price": ["2,50", "3"], "x": ["552 100 554", "542 051 180"]}, ["552 100 554", "542 051 180"], 0),
        ({"price": ["2,50"], "y": ["1,000.5"], "x": ["1.200"]}, [1.2], 1),
        ({"y": ["8,10", "S,M"], "x": ["1.200", "850"]}, [1.2, 850], 1),
        ({"y": ["1.5"], "price": ["1.627"]}, [1627], 1),
        ({"y": ["8,10"], "price": ["1,299"]}, [1299], 1),
        ({"x": ["1\xa0200,5", "3"]}, [1200.5, 3], 0),
        ({"x": ["560 001", "3"]}, ["560 001", "3"], 0),
        ({"y": ["8,10"], "x": ["$1,299"]}, [1299], 0),
        ({"x": ["10", "01"]}, ["10", "01"], 0),
        ({"added": ["25/04/2026"], "date": ["03/04/2026"]}, ["2026-04-03"], 0),
        ({"added": ["25/04/2026"], "x": ["03/04/2026"]}, ["2026-04-03"], 0),
        ({"added": ["25/04/2026"], "y": ["04/25/2026"], "date": ["03/04/2026"]}, ["2026-03-04"], 1),
        ({"date": ["3/4/26", "31/2/26", "25/4/26"]}, ["2026-04-03", None, "2026-04-25"], 0),
        ({"date": ["03/04/2026", "٢٥/٠٤/٢٠٢٦"]}, ["2026-04-03", "2026-04-25"], 0),
        ({"date": ["3/4/2026", "25/4/2026", "4/26/2026"]}, ["2026-03-04", "2026-04-25", "2026-04-26"], 1),
    ],
)
def test_a_file_has_one_convention_unless_it_shows_two(columns, wanted, guesses):
    found, tally = cleaned(columns)
    assert (found, tally.guessed) == (wanted, guesses)


@pytest.mark.parametrize(
    ("hosts", "wanted"),
    [
        (["a.com", "a.com", "a.com"], "2026-04-03"),
        ([None, "a.com", "a.com"], "2026-04-03"),
        (["b.com", "a.com", "a.com"], "2026-03-04"),
        (["c.com", "a.com", "b.com"], "2026-04-03"),
        (["c.us", "a.com", "b.com"], "2026-03-04"),
    ],
)
def test_a_site_speaks_for_itself_and_several_for_all(hosts, wanted):
    found, _ = cleaned({"url": sites(*hosts), "date": ["03/04/2026", "25/04/2026", "26/04/2026"]})
    assert found[0] == wanted


@pytest.mark.parametrize(
    ("column", "wanted"), [(["1.234", "2,5"], [1234, 2.5]), (["1.234", "2.5"], ["1.234", "2.5"])]
)
def test_where_dots_group_only_a_decimal_comma_makes_them_numbers(column, wanted):
    assert cleaned({"x": column}, locale="de")[0] == wanted


@pytest.mark.parametrize("text", ["2026-04-25", "25/04/2026"])
def test_dates_among_numbers_stay_text(text):
    assert cleaned({"x": [text, "46115"]})[0] == [text, "46115"]


def test_a_column_that_follows_the_others_is_named(caplog):
    caplog.set_level("INFO")
    cleaned({"price": ["2,50"], "n": ["5"], "x": ["1.200"], "added": ["25/04/2026"], "date": ["2026-04-03"]})
    assert caplog.messages == ["x: read with decimal commas, like values in other columns."]


@pytest.mark.parametrize(("odd", "is_noted"), [("#DIV/0!", True), ("007", False)])
def test_the_value_that_keeps_numbers_as_text_is_named(caplog, odd, is_noted):
    caplog.set_level("INFO")
    assert cleaned({"x": [odd, "1.5", "2"]})[0] == [odd, "1.5", "2"]
    assert (f"x: its numbers stay text, as it also holds {odd!r}" in caplog.text) == is_noted
