import random
import subprocess
import sys
from decimal import Decimal

import pytest
from babel.numbers import format_currency, get_currency_precision

from scrapy_tidy.values.amounts.cldr import english_tables
from scrapy_tidy.values.amounts.currencies import current_codes, local_currencies
from scrapy_tidy.values.amounts.prices import is_bare_price, read_price
from scrapy_tidy.values.locales import UNKNOWN, locale_for
from tests.values.tables import arbitrary_texts, rows, sample_of_locales

GERMAN = locale_for("de-DE")
CHOSEN_GERMAN = locale_for("de-DE", chosen=True)


def describe(price):
    if price is None:
        return "refused"
    low, high = ("" if end is None else f"{end.normalize():f}" for end in price[:2])
    return " ".join(
        filter(None, [low + (high and f"..{high}"), price.currency, price.unit and f"/{price.unit}"])
    )


@pytest.mark.parametrize(("language", "text", "expected"), rows("prices"))
def test_table(language, text, expected):
    assert describe(read_price(text, locale_for(language))) == expected


@pytest.mark.parametrize(
    ("text", "locale", "options", "amount", "guess"),
    [
        ("1.234,5", UNKNOWN, {"separator": "."}, "1234.5", None),
        ("19.99", CHOSEN_GERMAN, {}, "19.99", None),
        ("1234.567", GERMAN, {}, "1234.567", None),
        ("0.184", UNKNOWN, {"separator": ","}, "0.184", None),
        ("¥1.234", UNKNOWN, {"separator": "."}, "1.234", None),
        ("KWD 1.250", CHOSEN_GERMAN, {"shown": ","}, "1.250", None),
        ("1,250 TND", UNKNOWN, {}, "1.250", None),
        ("KWD 1,250", UNKNOWN, {}, "1250", "separator"),
        ("1.250", UNKNOWN, {"currency": "CLP", "shown": "."}, "1250", None),
        ("1,234 €", CHOSEN_GERMAN, {"shown": "."}, "1.234", None),
        ("$1,234", CHOSEN_GERMAN, {}, "1234", "separator"),
        ("1,234 €", UNKNOWN, {"shown": ","}, "1.234", "separator"),
        ("1,234 €", GERMAN, {}, "1234", "separator"),
        ("1,234 - 2,50 €", UNKNOWN, {}, "1.234", None),
        ("$1.234 million", UNKNOWN, {}, "1234000", None),
        ("£65,000", UNKNOWN, {}, "65000", None),
        ("1.299 €", UNKNOWN, {}, "1299", "separator"),
        ("1.299 €", GERMAN, {}, "1299", None),
        ("1.299 €", GERMAN, {"shown": "."}, "1.299", "separator"),
        ("€1,299", GERMAN, {"shown": "."}, "1299", "separator"),
        ("$3.459", locale_for("en-US"), {}, "3459", "separator"),
        ("1.299 €", locale_for("en-US", "shop.de"), {}, "1299", "separator"),
        ("$5", locale_for("en-US", "shop.com.au"), {}, "5", "domain"),
        ("A$5", locale_for("en-US", "shop.com.au"), {}, "5", None),
    ],
)
def test_what_settles_a_separator(text, locale, options, amount, guess):
    price = read_price(text, locale, **options)
    assert (str(price.amount), price.guess) == (amount, guess)


@pytest.mark.parametrize(
    ("text", "shows"),
    [("$5.99", "."), ("5,99 €", ","), ("1.234.567", ","), ("1.299,-", ","), ("1.234", None), ("1 234", None)],
)
def test_what_a_text_proves(text, shows):
    assert read_price(text, UNKNOWN).shows == shows


@pytest.mark.parametrize(
    ("text", "hint", "currency"),
    [
        ("$20", "NZD", "NZD"),
        ("20 kr", "NOK", "NOK"),
        ("20", "EUR", "EUR"),
        ("$20", "EUR", "USD"),
        ("US$20", "CAD", "USD"),
        ("20 kr", "EUR", None),
        ("GY$20", None, "GYD"),
        ("Z$20", None, None),
        ("20 doubloons", None, None),
    ],
)
def test_a_hint_settles_only_what_the_text_leaves_open(text, hint, currency):
    assert read_price(text, UNKNOWN, currency=hint).currency == currency


@pytest.mark.parametrize(
    "text",
    ["$29.99", "From $9.99", "$50k–$70k a year", "Was $100 Now $80", "Free", "1.627", "9 € inkl. MwSt."],
)
def test_whole_texts(text):
    assert read_price(text, UNKNOWN, whole=True) == read_price(text, UNKNOWN) is not None


@pytest.mark.parametrize("text", ["Church of 8 Wheels", "6 mugs for $54", "$50 gift card", "Tier 2", "5 kg"])
def test_texts_that_say_more_than_a_price(text):
    assert read_price(text, UNKNOWN, whole=True) is None


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("$29.99", "29.99 USD"),
        ("-1.299,50 €", "-1299.5 EUR"),
        ("EUR 7", "7 EUR"),
        ("100 zł", "100 PLN"),
        ("3,500円", "3500 JPY"),
        ("$2.4M", "2400000 USD"),
        ("PHP 1,299.00", "1299 PHP"),
        *[(text, "refused") for text in ("ALL 5", "TOP 10", "PHP 8", "R2", "K9", "5 m", "1080p", "Euro 6")],
        *[
            (text, "refused")
            for text in ("RM 101", "US 10", "100 Ft", "1990 р.", "19.99", "$5 off", "From $5")
        ],
    ],
)
def test_detection(text, expected):
    assert (
        describe(read_price(text, UNKNOWN, whole=True) if is_bare_price(text, UNKNOWN) else None) == expected
    )


def test_texts_of_one_shape_keep_their_own_values():
    texts = ["$10 - $20k", "$90 - $20k", "$20 $20", "$20 $30", "£1.184", "£0.184"]
    expected = ["10000..20000 USD", "90..20000 USD", "20 USD", "refused", "1184 GBP", "0.184 GBP"]
    assert [describe(read_price(text, UNKNOWN)) for text in texts] == expected


def test_long_texts_and_numerals_are_refused():
    assert read_price("$5" + " " * 1000, UNKNOWN) is None
    assert read_price("$" + "9" * 400, UNKNOWN) is None


@pytest.mark.parametrize("name", sample_of_locales())
def test_prices_formatted_by_babel_read_back(name):
    rng, locale = random.Random(name), locale_for(name, chosen=True)
    for code in (local_currencies(locale)[0], "USD", "EUR", rng.choice(sorted(current_codes()))):
        digits = get_currency_precision(code)
        amount = Decimal(rng.randrange(-(10**9), 10**9)).scaleb(-digits)
        for style in ("standard", "name"):
            text = format_currency(amount, code, locale=name, format_type=style, numbering_system="default")
            assert read_price(text, locale)[:3] == (amount, None, code), text


def test_any_text_is_refused_or_read_as_a_sound_price():
    for text in arbitrary_texts():
        for price in filter(None, (read_price(text, GERMAN), read_price(text, UNKNOWN, whole=True))):
            ends = [end for end in price[:2] if end is not None]
            assert ends, text
            assert ends == sorted(ends), text


def test_prices_keep_only_their_own_language_in_babels_memory():
    script = """
from babel import localedata
from scrapy_tidy.values.locales import locale_for
from scrapy_tidy.values.amounts.prices import is_bare_price, read_price
read_price("ab 1.299,50 € pro Monat", locale_for("de-DE"))
is_bare_price("3 rooms", locale_for("de-DE"))
read_price("3 doubloons", locale_for("de-DE"))
print(*sorted({name.partition("_")[0] for name in localedata._cache}))
"""
    result = subprocess.run(
        [sys.executable, "-X", "utf8", "-c", script], capture_output=True, text=True, check=True
    )
    assert result.stdout.split() == ["de", "root"]


def test_a_price_from_no_known_place_needs_no_locale_of_babels():
    script = """
import sys
from scrapy_tidy.values.locales import UNKNOWN
from scrapy_tidy.values.amounts.prices import read_price
assert read_price("$5.99", UNKNOWN) and read_price("from 5 euros a month", UNKNOWN)
assert "babel.dates" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_english_symbols_are_those_that_babel_gives():
    assert english_tables()["currency_symbols"] == dict(locale_for("en").conventions.currency_symbols)


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("shipping", "$24.99 + $5 shipping", "5 USD"),
        ("shipping_cost", "Free International Shipping", "0"),
        ("versand", "zzgl. 4,95 € Versandkosten", "4.95 EUR"),
        ("shipping", "Free delivery over $50", "refused"),
        ("shipping", "Save $5 on delivery", "refused"),
        ("discount", "Was $100, save $20", "20 USD"),
        ("discount_price", "$80, save $20", "80 USD"),
        ("price_with_shipping", "$5 shipping", "refused"),
    ],
)
def test_a_field_for_a_fee_or_a_saving_takes_that(name, text, expected):
    assert describe(read_price(text, UNKNOWN, name=name)) == expected
