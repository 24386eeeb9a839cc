import math
import random
from decimal import Decimal

import pytest
from babel.numbers import format_compact_decimal, format_decimal

from scrapy_tidy.values.amounts.numbers import Number, is_bare_number, read_number
from scrapy_tidy.values.locales import UNKNOWN, locale_for
from tests.values.tables import arbitrary_texts, rows, sample_of_locales

GERMAN = locale_for("de-DE")


@pytest.mark.parametrize(("language", "text", "expected"), rows("numbers"))
def test_table(language, text, expected):
    number = read_number(text, locale_for(language))
    assert (f"{number.value:.12g}" if number else "refused") == expected


@pytest.mark.parametrize(
    ("text", "locale", "options", "expected"),
    [
        ("12", UNKNOWN, {}, Number(12)),
        ("12.0", UNKNOWN, {}, Number(12.0, shows=".")),
        ("12.0", UNKNOWN, {"integer": True}, Number(12, shows=".")),
        ("4.7", UNKNOWN, {"integer": True}, None),
        ("1.2345K", UNKNOWN, {"integer": True}, None),
        ("8.2M", UNKNOWN, {"integer": True}, Number(8_200_000, shows=".")),
        ("9" * 30, UNKNOWN, {"integer": True}, Number(10**30 - 1)),
        ("1.234", UNKNOWN, {}, Number(1.234, "separator", open=True)),
        ("1.234", GERMAN, {}, Number(1234, open=True)),
        ("1,850", locale_for("en-US"), {}, Number(1850, open=True)),
        ("1,234", GERMAN, {}, Number(1.234, open=True)),
        ("1,234", GERMAN, {"integer": True}, Number(1234, "separator", open=True)),
        ("1.234", GERMAN, {"shown": "."}, Number(1.234, "separator", open=True)),
        ("1.234", locale_for("de", chosen=True), {"shown": "."}, Number(1234)),
        ("1.234", locale_for("de", chosen=True), {"separator": "."}, Number(1.234)),
        ("0,234", UNKNOWN, {"separator": "."}, Number(0.234, shows=",")),
        ("\u200f１\u00a0２３４\n", UNKNOWN, {}, Number(1234)),
        ("5" + " " * 1000, UNKNOWN, {}, None),
    ],
)
def test_types_and_separators(text, locale, options, expected):
    assert repr(read_number(text, locale, **options)) == repr(expected)


@pytest.mark.parametrize(
    ("text", "value"),
    [("(102)", 102), ("2.7K reviews", 2700), ("1,203 ratings", 1203), ("Reviews: 8", 8), ("-33.86", -33.86)],
)
def test_whole_texts(text, value):
    assert read_number(text, UNKNOWN, whole=True).value == value


@pytest.mark.parametrize(
    "text", ["Church of 8 Wheels", "3/4", "5-10", "5 kg", "45%", "$5", "6'", "007", "500+", "Over 200", "1e5"]
)
def test_texts_that_say_more_than_a_number(text):
    assert read_number(text, UNKNOWN, whole=True) is None


@pytest.mark.parametrize(
    ("text", "locale", "value"),
    [
        ("123", UNKNOWN, 123),
        ("0", UNKNOWN, 0),
        ("-12.99", UNKNOWN, -12.99),
        ("1,234", UNKNOWN, 1234),
        ("1.234", UNKNOWN, 1.234),
        ("4,7", GERMAN, 4.7),
        ("1\xa0200", UNKNOWN, 1200),
        ("1 200 300", locale_for("fr"), 1200300),
        ("1.234.567", GERMAN, 1234567),
    ],
)
def test_detected(text, locale, value):
    assert is_bare_number(text, locale)
    assert read_number(text, locale, whole=True).value == value


@pytest.mark.parametrize(
    ("text", "locale"),
    [
        *[
            (text, UNKNOWN)
            for text in ("007", "+55", "1" * 16, "1e5", "3/4", "1_000", "NaN", "2K", "", "1.2.3")
        ],
        *[(text, UNKNOWN) for text in ("8,10", "1,2,3", "1.200.300", "560 001", "1 200 300")],
        ("912 345 678", locale_for("pl")),
        *[(text, GERMAN) for text in ("1.234", "192.168.100.200", "25.02.2026")],
    ],
)
def test_left_alone(text, locale):
    assert not (is_bare_number(text, locale) and read_number(text, locale, whole=True))


@pytest.mark.parametrize("name", sample_of_locales())
def test_numbers_formatted_by_babel_read_back(name):
    rng, locale = random.Random(name), locale_for(name, chosen=True)
    for decimals in range(4):
        value = Decimal(rng.randrange(-(10**9), 10**9) // 1000 ** rng.randrange(3)).scaleb(-decimals)
        text = format_decimal(value, locale=name, numbering_system="default")
        assert read_number(text, locale).value == float(value), text


@pytest.mark.parametrize(
    "name", ["en_IN", "de_DE", "es_ES", "pt_BR", "ru_RU", "tr_TR", "hi_IN", "ko_KR", "th_TH"]
)
@pytest.mark.parametrize("width", ["short", "long"])
def test_compact_numbers_read_back(name, width):
    for value in (25 * 10**power for power in range(3, 12)):
        text = format_compact_decimal(value, format_type=width, locale=name, fraction_digits=2)
        assert read_number(text, locale_for(name), integer=True).value == value, text


def test_any_text_is_refused_or_read_as_a_number_that_reads_back():
    for text in arbitrary_texts():
        for number in filter(None, (read_number(text, GERMAN), read_number(text, UNKNOWN, whole=True))):
            assert math.isfinite(number.value), text
            written = f"{Decimal(repr(number.value)):f}"
            assert read_number(written, UNKNOWN, separator=".").value == number.value, text


@pytest.mark.parametrize(
    ("text", "lossy"),
    [
        ("85 m²", True),
        ("2k+", True),
        ("+5 sold", True),
        ("about 5", True),
        ("Only 3 left", False),
        ("+5", False),
    ],
)
def test_whether_meaning_is_left_behind(text, lossy):
    assert read_number(text, UNKNOWN).lossy is lossy
