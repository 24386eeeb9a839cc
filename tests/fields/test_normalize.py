import random
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from itertools import product
from uuid import UUID

import pytest
from pydantic import HttpUrl

from scrapy_tidy import Page, Tidy
from scrapy_tidy.fields import visits
from scrapy_tidy.fields.columns import Columns
from scrapy_tidy.fields.context import Context
from scrapy_tidy.fields.describe import describe_field
from scrapy_tidy.fields.normalizer import Normalizer
from scrapy_tidy.fields.plan import Plan
from scrapy_tidy.fields.scopes import MAX_PLANS
from scrapy_tidy.fields.settings import parse_options
from scrapy_tidy.fields.tally import Tally
from scrapy_tidy.fields.types import TYPES
from scrapy_tidy.formats.files import open_output
from scrapy_tidy.formats.plain import to_plain
from scrapy_tidy.formats.readers import read_records
from scrapy_tidy.settings.options import Options
from tests.runs.engine import Engine

NOON = datetime(2026, 8, 19, 12, tzinfo=UTC)
GERMAN = Page("https://shop.example/de/", language="de-DE", fetched_at=NOON)


def same(got, want):
    """Equal, with the same order and types."""
    assert repr(got) == repr(want)


FIELD_CASES = [
    # Options that come before typing.
    ({"extract": r"SKU: (\w+)"}, " SKU: A1 (new)", {"x": "A1", "raw_x": " SKU: A1 (new)"}),
    ({"extract": r"\d+", "type": "integer"}, "Size 42 of 50", {"x": 42}),
    ({"extract": r"SKU: (\w+)"}, "none given", {"x": None, "raw_x": "none given"}),
    ({"extract": r"SKU: (\w+)"}, "N/A", {"x": None}),
    ({"remove": ["^By ", r"\(verified\)"]}, "\n By Ann (verified) Lee", {"x": "Ann Lee"}),
    ({"remove": "^By "}, "By By Lee", {"x": "By Lee", "raw_x": "By By Lee"}),
    ({"remove": r"^\w+"}, "gone", {"x": None}),
    ({"type": "rating", "map": {"Three": 3}}, " three ", {"x": 3.0}),
    ({"map": {"a": "b", "b": "c"}}, "a", {"x": "b", "raw_x": "a"}),
    ({"type": "integer", "map": {"-": 0}}, "-", {"x": 0}),
    ({"type": "text", "map": {1: "new"}}, 1, {"x": "new"}),
    ({"type": "price", "null_values": ["POA"]}, "poa", {"x": None}),
    ({"type": "price", "null_values": ["POA"]}, "<b>POA</b>", {"x": None}),
    ({"type": "rating", "map": {"good": 4}}, '<i class="stars"> Good </i>', {"x": 4.0}),
    ({"type": "text", "null_values": ["POA"]}, "<b>POA</b>", {"x": "<b>POA</b>"}),
    ({"type": "integer", "null_values": [-1]}, -1, {"x": None}),
    # Defaults fill an empty value, never a refused one.
    ({"type": "integer", "default": 0}, "n/a", {"x": 0}),
    ({"type": "integer", "default": 0}, "many", {"x": None, "raw_x": "many"}),
    ({"type": "price", "default": 0}, "", {"x": 0.0}),
    ({"default": "7"}, None, {"x": 7}),
    ({"type": "integer", "default": "unknown"}, "-", {"x": "unknown"}),
    # Raw text.
    ("integer", " a &amp; b ", {"x": None, "raw_x": " a &amp; b "}),
    ({"type": "price", "raw_field": "rawX"}, "5", {"x": 5.0, "rawX": "5"}),
    ({"type": "price", "raw_field": False}, "5", {"x": 5.0}),
    ("number", "1,234", {"x": 1.234, "raw_x": "1,234"}),
    # Options of one type.
    ({"decimal": True}, "0,10 €", {"x": Decimal("0.10"), "x_currency": "EUR", "raw_x": "0,10 €"}),
    ({"currency": "CAD"}, "$5", {"x": 5.0, "x_currency": "CAD", "raw_x": "$5"}),
    ({"type": "number", "decimal_separator": "."}, "1.234", {"x": 1.234}),
    ({"date_order": "MDY"}, "03/04/2026", {"x": "2026-03-04"}),
    ({"type": "date", "locale": "en-US"}, "03/04/2026", {"x": "2026-03-04"}),
    ({"precision": "day"}, "2026-02-25T14:30:00Z", {"x": "2026-02-25"}),
    ({"timezone": "Europe/Berlin"}, "25.02.2026 14:30", {"x": "2026-02-25T14:30:00+01:00"}),
    ({"future": True}, "3. März", {"x": "2027-03-03", "raw_x": "3. März"}),
    ({"type": "text", "multiline": True}, "a  b\n\n\n c", {"x": "a b\n\nc"}),
    ({"type": "text", "nfkc": True}, "m²", {"x": "m2"}),
    ("verbatim", " &amp; N/A ", {"x": " &amp; N/A "}),
    ({"type": "verbatim", "remove": "<!--.*?-->"}, " <p>a  <!-- b --></p>", {"x": " <p>a  </p>"}),
    ("url", "TBA", {"x": None, "raw_x": "TBA"}),
    ({"precision": "year"}, "3.-5. März 2026", {"x": "2026", "x_end": "2026", "raw_x": "3.-5. März 2026"}),
    ("url", '<a href="/x">Mug</a>', {"x": None, "raw_x": '<a href="/x">Mug</a>'}),
    ("id", " 0042 ", {"x": "0042"}),
    ("html", "&lt;p&gt;Hi &amp;amp; bye&lt;/p&gt;", {"x": "Hi & bye"}),
    ("html", "Use &lt;b&gt; tags", {"x": "Use <b> tags", "raw_x": "Use &lt;b&gt; tags"}),
    ("price", "19 99 €", {"x": None, "raw_x": "19 99 €"}),
    ("text", "1\u202f299\xa0€ \xa0", {"x": "1 299 €"}),
    ("html", "<p> </p>", {"x": None}),
    (
        "html",
        "<p>Use &lt;b&gt;it&lt;/b&gt;</p>",
        {"x": "Use <b>it</b>", "raw_x": "<p>Use &lt;b&gt;it&lt;/b&gt;</p>"},
    ),
    ("date", "<time>3. März 2026</time>", {"x": "2026-03-03"}),
    # Typed values are converted, never read as text.
    ("price", 1.23, {"x": 1.23}),
    ("price", 1.234, {"x": 1.234, "raw_x": "1.2340"}),
    ("price", Decimal("1.234"), {"x": 1.234, "raw_x": "1.2340"}),
    ({"decimal": True}, 1.234, {"x": Decimal("1.234"), "raw_x": "1.2340"}),
    ("number", 1.234, {"x": 1.234, "raw_x": "1.2340"}),
    ({"type": "number", "locale": "en"}, 1.234, {"x": 1.234}),
    ("url", HttpUrl("https://a.example/?utm_source=x"), {"x": "https://a.example/"}),
    ("price", True, {"x": None, "raw_x": True}),
    ("price", float("nan"), {"x": None}),
    ("price", 10**400, {"x": None, "raw_x": 10**400}),
    ("integer", 3.0, {"x": 3}),
    ("integer", 3.5, {"x": None, "raw_x": 3.5}),
    ("id", 42, {"x": "42"}),
    ("id", UUID(int=1), {"x": str(UUID(int=1))}),
    ("boolean", 0, {"x": False}),
    ("date", date(2026, 4, 3), {"x": "2026-04-03"}),
    ("date", 1740441600, {"x": "2025-02-25"}),
    ({"scale": 10}, 9, {"x": 4.5, "raw_x": 9}),
    ("rating", 8.7, {"x": None, "raw_x": 8.7}),
    # Lists.
    ("price", ["5 €", "6 €"], {"x": [5.0, 6.0], "x_currency": "EUR", "raw_x": ["5 €", "6 €"]}),
    (
        "price",
        ["5 €", "£6", "?"],
        {"x": [5.0, 6.0, None], "x_currency": ["EUR", "GBP", None], "raw_x": ["5 €", "£6", "?"]},
    ),
    ("text", (" a ", ["-", " b"]), {"x": ("a", [None, "b"])}),
    # What is left of noise goes through the stages again.
    ({}, "123[edit]", {"x": 123}),
    ({}, "N/A [edit]", {"x": None}),
    (
        {},
        "Sponsored\n  Blue kettle",
        {"x": "Blue kettle", "sponsored": True, "raw_x": "Sponsored\n  Blue kettle"},
    ),
    ({}, " https://a.example/It’s?utm_source=x ", {"x": "https://a.example/It%E2%80%99s"}),
]


@pytest.mark.parametrize(("field", "value", "want"), FIELD_CASES, ids=lambda each: ascii(each)[:30])
def test_field(field, value, want):
    got = Tidy(fields={"x": field}).clean({"x": value}, GERMAN)
    same(got, want)
    same(Tidy(fields={"x": field}).clean(got, GERMAN), want)


RECORD_CASES = [
    # `from`
    (
        {"fields": {"size": {"from": "name", "extract": r"(\d+) cm"}}},
        {"name": "Pan 28 cm"},
        {"name": "Pan 28 cm", "size": 28},
    ),
    (
        {"fields": {"size": {"from": "name", "extract": r"(\d+) cm"}}},
        {"name": "Pan"},
        {"name": "Pan", "size": None},
    ),
    ({"fields": {"a": {"from": "b"}}}, {"a": "own", "b": "other"}, {"a": "own", "b": "other"}),
    ({"fields": {"a": {"from": "b.c"}}}, {"a": "-", "b": {"c": " x "}}, {"a": "x", "b": {"c": "x"}}),
    ({"fields": {"a": {"from": "b"}, "b": {"from": "c"}}}, {"c": "5"}, {"c": 5, "b": 5, "a": 5}),
    # The item's own currency, however it is spelt.
    (
        {},
        {"price": "$5", "priceCurrency": "CAD"},
        {"price": 5.0, "currency": "CAD", "raw_price": "$5", "priceCurrency": "CAD"},
    ),
    (
        {},
        {"fee": "1.234", "currency_code": "KWD"},
        {"fee": 1.234, "fee_currency": "KWD", "raw_fee": "1.234", "currency_code": "KWD"},
    ),
    (
        {"mode": "jobs"},
        {"salary": "€5", "Salary Currency": "USD"},
        {"salary": None, "raw_salary": "€5", "Salary Currency": "USD"},
    ),
    (
        {},
        {"o": {"currency": "CAD"}, "price": "$5"},
        {"o": {"currency": "CAD"}, "price": 5.0, "currency": "USD", "raw_price": "$5"},
    ),
    # Guesses that would do harm.
    ({}, {"seats_available": "1", "value_added": 10**9}, {"seats_available": 1, "value_added": 10**9}),
    ({}, {"num_baths": "2.5", "review_count": "2.5"}, {"num_baths": 2.5, "review_count": "2.5"}),
    ({}, {"tags": ["2024"], "firmware": "1.10"}, {"tags": ["2024"], "firmware": "1.10"}),
    # What the spider set stays.
    (
        {},
        {"price": "$5", "raw_price": "mine", "currency": "cad"},
        {"price": 5.0, "raw_price": "mine", "currency": "CAD"},
    ),
    ({}, {"price": "1.627", "raw_price": "1.627"}, {"price": 1627.0, "raw_price": "1.627"}),
    (
        {},
        {"currency": "", "price": "€5", "raw_price": None},
        {"currency": "EUR", "price": 5.0, "raw_price": "€5"},
    ),
    (
        {"mode": "product"},
        {"price": "?", "raw_price": "mine"},
        {"price": None, "raw_raw_price": "?", "raw_price": "mine"},
    ),
    (
        {"mode": "product"},
        {"price": "€5", "currency": "USD"},
        {"price": None, "raw_price": "€5", "currency": "USD"},
    ),
    ({}, {"price": "C$5", "currency": "$"}, {"price": 5.0, "raw_price": "C$5", "currency": "CAD"}),
    ({}, {"raw_material": " wool "}, {"raw_material": "wool"}),
    # Names in another letter case.
    (
        {"mode": "jobs"},
        {"Job Title": "1984", "SALARY": "?"},
        {"Job Title": "1984", "SALARY": None, "raw_SALARY": "?"},
    ),
    (
        {"mode": "product"},
        {"Product URL": "https://a.de/x", "image": "/i.png"},
        {"Product URL": "https://a.de/x", "image": "https://a.de/i.png"},
    ),
    ({"fields": {"data": "verbatim"}}, {"data.price": "$5"}, {"data.price": "$5"}),
    ({"fields": {"part_size": "id"}}, {"Part Size": "12"}, {"Part Size": "12"}),
    ({}, {"offer.price": "€5"}, {"offer.price": 5.0, "offer.currency": "EUR", "offer.raw_price": "€5"}),
    ({"fields": {"offers.n": "id"}}, {"offers": [{"n": "1"}], "n": "1"}, {"offers": [{"n": "1"}], "n": 1}),
    ({"fields": {"lat": "number"}}, {"lat": "33.860° S", "lng": "151,2 E"}, {"lat": -33.86, "lng": 151.2}),
    # Settings.
    (
        {"guess_types": False},
        {"price": " $5", "n": "1", "a_html": " x"},
        {"price": "$5", "n": "1", "a_html": " x"},
    ),
    ({"empty_values": ["?"]}, {"a": "?", "b": "N/A", "c": ""}, {"a": None, "b": "N/A", "c": None}),
    ({"noise": [r"(?i)buy now!", r"\[\d+\]"]}, {"a": "Good[1] BUY NOW!"}, {"a": "Good"}),
    ({"currency": "SEK"}, {"price": "5 kr"}, {"price": 5.0, "currency": "SEK", "raw_price": "5 kr"}),
    (
        {"base_url": "https://a.de/x/"},
        {"url": "y.html", "date": "03/04/2026"},
        {"url": "https://a.de/x/y.html", "date": "2026-04-03"},
    ),
    (
        {},
        {"url": "https://a.fr/x/", "image": "y.png"},
        {"url": "https://a.fr/x/", "image": "https://a.fr/x/y.png"},
    ),
    ({"now": "2026-01-10"}, {"date": "yesterday"}, {"date": "2026-01-09", "raw_date": "yesterday"}),
    (
        {"on_ambiguous": "refuse"},
        {"price": "1.627", "phone": "(202) 555-0143"},
        {"price": "1.627", "phone": "(202) 555-0143"},
    ),
    ({"stages": ["whitespace"]}, {"price": " $5 &amp; ", "a": "-"}, {"price": "$5 &amp;", "a": "-"}),
    ({"stages": ["empty", "case"]}, {"a": "NONE", "code": "ABCD"}, {"a": "NONE", "code": "ABCD"}),
    ({}, {1: " a ", None: "2"}, {1: "a", None: 2}),
]


@pytest.mark.parametrize(("options", "record", "want"), RECORD_CASES, ids=lambda each: ascii(each)[:30])
def test_record(options, record, want):
    same(Tidy(**options).clean(record), want)
    same(Tidy(**options).clean(want), want)


def test_a_value_that_its_raw_text_reproduces_is_final_without_the_page():
    written = {
        "weight": "1.234",
        "raw_weight": "1,234",
        "price": "",
        "price_max": "9.0",
        "raw_price": "up to 9",
    }
    got = Tidy(fields={"weight": "number"}, locale="de").clean(written)
    assert (got["weight"], got["price"], got["price_max"]) == (1.234, None, 9.0)


@pytest.mark.parametrize("locale", [None, "de"])
@pytest.mark.parametrize(
    "field",
    ["price", "number", {"decimal": True}, {"type": "number", "decimal_separator": ","}, {"scale": 10}],
)
def test_numbers_survive_a_trip_through_csv(field, locale):
    options = parse_options(fields={"x": field}, locale=locale)
    for value in ("1.234", "1,234", "12.3450", "9", 1.234, Decimal("1.234"), 5, ["1.234", "2"], [1.234, 5]):
        clean = Engine(options).clean({"n": 1, "x": value})
        with open_output("out.csv") as writer:
            writer.write(clean)
        [row] = read_records("out.csv", lists=True)
        assert to_plain(Engine.for_files(options).clean(row)["x"]) == to_plain(clean["x"]), value


def test_a_refusals_example_is_the_text_as_scraped():
    tidy = Engine(parse_options(fields={"price": "price"}))
    for value in ("TBA", ["$5", "Ask &amp; see"]):
        tidy.clean({"price": value})
    assert [each.before for each in tidy.tally.fields["price"].refusals] == ["TBA", "Ask &amp; see"]


@pytest.mark.parametrize("fetched_at", [datetime(2026, 3, 1, 23, 30, tzinfo=UTC), "2026-03-01T23:30"])
def test_today_is_the_day_in_the_chosen_zone(fetched_at):
    got = Tidy(timezone="Asia/Tokyo").clean({"date": "today"}, Page(fetched_at=fetched_at))
    assert got["date"] == "2026-03-02"


def test_without_a_page_relative_times_count_from_the_clock():
    tidy = Tidy(timezone="Asia/Tokyo")
    got = tidy.clean({"date": "2 hours ago"})
    assert got["date"].endswith("+09:00")
    assert round((datetime.now(UTC) - datetime.fromisoformat(got["date"])) / timedelta(hours=1)) == 2
    assert tidy.clean(got) == got


def test_a_wide_record_is_planned_once():
    planned, wide = set(), {f"f{number}": "a" for number in range(MAX_PLANS + 100)}
    normalizer = Normalizer(Options(), Columns(typed_as_wholes=False), Tally())

    def visit(slot, value, context):
        planned.add(slot.plan)
        return visits.peek(slot, value, context)

    for name in "abc":
        normalizer.clean({**wide, name: "a"}, visit=visit)
    assert len(planned) == len(wide) + 3


def test_a_field_remembers_what_it_has_shown_on_each_site():
    tidy, here, there = Tidy(), Page("https://a.example/", language="en-US"), Page("https://b.example/")

    def read(text, page):
        return tidy.clean({"date": text}, page)["date"]

    assert read("25/02/2026", here) == "2026-02-25"
    assert read("03/04/2026", here) == "2026-04-03"
    assert read("03/04/2026", there) == "2026-03-04"
    read("02/25/2026", here)  # clashing evidence cancels
    assert read("03/04/2026", here) == "2026-03-04"


def test_a_separator_is_proved_only_for_its_own_currency():
    tidy = Tidy()
    texts = ("$41.25", "€70.000", "$1.250", "1.250")
    assert [tidy.clean({"price": text})["price"] for text in texts] == [41.25, 70000, 1.25, 1.25]


@pytest.mark.parametrize(
    ("mode", "name", "want"),
    [
        ("events", "date", "2027-03-03"),
        ("events", "posted_at", "2026-03-03"),
        ("jobs", "date", "2026-03-03"),
        ("jobs", "closingDate", "2027-03-03"),
    ],
)
def test_a_fields_name_can_say_which_year_is_missing(mode, name, want):
    assert Tidy(mode=mode).clean({name: "3. März"}, GERMAN)[name] == want


def test_each_member_of_a_list_is_counted():
    tidy = Engine(Options())
    tidy.clean({"prices": ["$1"] * 8 + [2, None, "x"]})
    field = tidy.tally.fields["prices"]
    assert (field.seen, field.changed, field.refused) == (10, 8, 1)


def test_a_value_is_counted_once_by_several_single_stage_pipelines():
    columns, tally, trail = Columns(typed_as_wholes=False), Tally(), visits.Trail()
    record = {"price": " $1 ", "cost": "x"}
    for stage in ("whitespace", "empty", "price"):
        record = Normalizer(Options(), columns, tally, stage=stage).clean(record, visit=trail.next_visit())
    counts = [(each.seen, each.changed, each.refused) for each in tally.fields.values()]
    assert counts == [(1, 1, 0), (1, 0, 1)]


def test_a_chosen_locale_beats_evidence():
    tidy = Tidy(locale="en-US")
    tidy.clean({"date": "25/02/2026"})
    assert tidy.clean({"date": "03/04/2026"})["date"] == "2026-03-04"


def test_guesses_that_later_values_disprove_are_counted():
    tidy = Engine(Options())
    for text in ("03/04/2026", "05/06/2026", "25/06/2026", "07/08/2026"):
        tidy.clean({"date": text})
    field = tidy.tally.fields["date"]
    assert (field.seen, field.guessed, field.contradicted) == (4, 2, 2)


@pytest.mark.parametrize(
    ("name", "column", "want"),
    [
        ("date", ["03/04/2026", "25/04/2026"], ["2026-04-03", "2026-04-25"]),
        ("when", ["03/04/2026", "25/04/2026", ""], ["2026-04-03", "2026-04-25", None]),
        ("price", ["1.250", "3.50"], [1.25, 3.5]),
        ("x", ["1,234", "4,5"], [1.234, 4.5]),
        ("x", ["123", "00742"], ["123", "00742"]),
        ("x", ["123", "1.5", "-"], [123, 1.5, None]),
        ("date", ["2 days ago"], ["2 days ago"]),
    ],
)
def test_in_a_file_the_whole_column_counts(name, column, want):
    records = Engine.for_files(Options()).run([{name: value} for value in column])
    same([record[name] for record in records], want)


def test_relative_dates_in_a_file_count_from_scraped_at():
    got = Engine.for_files(Options()).clean({"date": "2 days ago", "scraped_at": "2026-03-10T08:00:00Z"})
    assert got["date"] == "2026-03-08"


def shout(value, context):
    return f"{value.upper()} ({context.field}, {context.page.language})"


def test_own_stages_run_in_their_place(caplog):
    tidy = Tidy(stages=["whitespace", "coerce", f"{__name__}.shout", "entities"])
    assert tidy.clean({"a": {"b": " x &amp; "}, "n": "1"}, GERMAN) == {"a": {"b": "X & (a.b, de-DE)"}, "n": 1}
    assert "failed on the field 'n', whose value is kept" in caplog.text


def test_nesting_past_the_limit_is_refused_and_kept():
    deep = cycle = [" a "]
    cycle += [cycle, cycle]
    for _ in range(200):
        deep = {"in": deep}
    tidy = Engine(Options())
    got = tidy.clean({"deep": deep, "cycle": cycle, "price": "$5"})
    assert got["deep"] is deep
    assert got["cycle"] is cycle
    assert got["price"] == 5
    assert tidy.tally.fields["deep"].refused == 1


def test_many_field_names_leave_the_caches_capped():
    tidy = Engine(Options())
    for number in range(2500):
        assert tidy.clean({f"f{number}": " 1 "}) == {f"f{number}": 1}
    assert len(tidy.tally.fields) <= 501


PIECES = [
    *"0123456789.,-/:+%$€& <>[]\n\t\x00\xa0\u200b\ud800é１ﬁ’",
    *("&amp;", "&#48;", "amp;", "Ã©", "[edit]", "Read more...", "Ad: ", "N/A", "TBA", "true", "May", "ago"),
    *(
        "days",
        "USD",
        "k",
        "<b>",
        "</b>",
        "http://a.example/",
        "?utm_source=",
        "@a.example",
        " out of 5",
        "2026",
    ),
]


@pytest.mark.parametrize("field", [*TYPES, "x", "price", "date", "url", "phone", "count", "rating", "is_new"])
def test_cleaning_never_raises_and_is_idempotent(field):
    pick = random.Random(field)
    for declared in {field in TYPES, False}:
        options = {"fields": {field: field}} if declared else {}
        engine = Engine(parse_options(**options))
        engine.columns.typed_as_wholes = False
        for _ in range(1500):
            parts = [
                pick.choice(PIECES) if pick.random() < 0.9 else chr(pick.randrange(0x3000)) for _ in range(8)
            ]
            record = {field: "".join(parts[: pick.randint(1, 8)])}
            once = engine.steps.kind_of(None).normalizer.clean(record, GERMAN, visit=visits.peek)
            assert engine.steps.kind_of(None).normalizer.clean(once, GERMAN, visit=visits.peek) == once, (
                record
            )


@pytest.mark.parametrize("declared", [True, False])
@pytest.mark.parametrize("kind", TYPES)
def test_a_shortcut_gives_what_the_steps_would(kind, declared):
    pick, options = random.Random(kind), parse_options(fields={kind: kind} if declared else {})
    field, context = describe_field(kind, kind, {}, options), Context(options, {}, GERMAN)
    for plan in (Plan.of(field), Plan.of(field).as_text):
        for _ in range(1000):
            text = "".join(pick.choices(PIECES, k=pick.randint(1, 4)))
            short, long = plan.read(text, context, {}), plan.walk(text, context, {})
            assert replace(short, state=None) == replace(long, state=None)


@pytest.mark.parametrize("kind", TYPES)
def test_no_value_makes_a_run_raise(kind):
    odd = [
        b"\xff",
        {1, "a"},
        object(),
        10**5000,
        float("inf"),
        Decimal("sNaN"),
        1j,
        {(): []},
        NOON,
        range(3),
        [[]],
    ]
    low = "2026-01-01" if kind == "date" else 0
    field = {"type": kind, "min": low, "max_length": 9, "pattern": "a", "choices": [1], "null_values": ["1"]}
    tidy = Tidy(fields={"x": field}, on_invalid="flag", schema={"type": "object"}, sort=["x"])
    assert len(list(tidy.run({"n": at, "x": value} for at, value in enumerate(odd)))) == len(odd)
    tidy = Tidy(fields={"x": kind, "y": {"from": "x", "extract": "1"}})
    for value, raw in product([*odd, "5"], repeat=2):
        assert "x" in tidy.clean({"x": value, "raw_x": raw})
