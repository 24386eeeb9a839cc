"""Reads integers and numbers: the one number in a text.

The rules are patterns over the kinds of tokens. `offers` has the legend; here v is also a fraction (½).
"""

import re
import unicodedata
from collections.abc import Callable
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from scrapy_tidy.values.amounts import currencies, numerals, separators
from scrapy_tidy.values.amounts.lexicons import tokenize
from scrapy_tidy.values.amounts.numerals import NUMBER, Amount, RefusedError, Writer
from scrapy_tidy.values.amounts.separators import Separator
from scrapy_tidy.values.amounts.templates import RAISED_MARK, SHAPES_KEPT, shape_of
from scrapy_tidy.values.amounts.tokens import Token, is_currency_sign, kinds_of
from scrapy_tidy.values.amounts.words import LANGUAGES_WITH_BOUNDS
from scrapy_tidy.values.digits import MAX_TYPED_LENGTH
from scrapy_tidy.values.locales import Locale

# Over kinds of tokens, where v is a fraction that has an exact decimal.
FRACTIONS = "¼½¾⅛⅜⅝⅞"
_ONE_NUMBER = re.compile(f"[^NJv]*(N?v(?!M)|{NUMBER})[^NJv]*")
# Nothing but brackets, labels and the name of what is counted.
_WHOLE = re.compile(rf"[(.LK]*[-+]?{NUMBER}(?:F?K)?[().LK]*")

_is_bare = re.compile(r"[-−]?(?!0\d|(?:\d+\.){3}\d+$)\d+(?:\s\d{3})*(?:[.,]\d+)*").fullmatch  # no IP address
_is_dotted = re.compile(r"[-−]?[1-9]\d{0,2}(?:\.\d{3})+").fullmatch
_is_comma_pair = re.compile(r"\d+,(?:\d\d?|\d{4,})").fullmatch
_is_spaced_code = re.compile(r"\d{3} \d{3}|\d+(?: \d{3}){2,}").fullmatch
_is_spaced_phone = re.compile(r"\d{3}(?: \d{3}){2,}").fullmatch
_MAX_DIGITS = 15  # that a float, or a spreadsheet, keeps


class Number(NamedTuple):
    value: int | float
    guess: str | None = None  # "separator" if two readings remained
    shows: str | None = None  # the decimal separator that the text proves
    open: bool = False  # `shown` could change the reading
    lossy: bool = False  # the text says more than the number does
    unit: str | None = None  # the word or sign after the number, unless it names what is counted


class _NumberFormat(NamedTuple):
    """How to read every text of one shape."""

    write: Writer
    convert: Callable[[str], int | float | None]
    rest: tuple[str | None, str | None, bool, bool, str | None]  # of the Number


def read_number(
    text: str,
    locale: Locale,
    *,
    integer: bool = False,
    whole: bool = False,
    separator: str | None = None,
    shown: str | None = None,
) -> Number | None:
    """Read `2.7K reviews` or `(102)`. With `whole`, only if no meaning is lost with the rest of the text."""
    if len(text) > MAX_TYPED_LENGTH:
        return None
    shape, runs = shape_of(text)
    number_format = _number_format(shape, locale, integer, whole, separator, shown)
    if number_format is None:
        return None
    write, convert, rest = number_format
    value = convert(write(*runs))
    if value is None and shown:  # 1,234 is no integer by the column's separator, but is one by the other
        found = read_number(text, locale, integer=integer, whole=whole, separator=separator)
        return found and found._replace(guess="separator")
    return None if value is None else tuple.__new__(Number, (value, *rest))  # twice as quick


def is_bare_number(text: str, locale: Locale, shown: str | None = None) -> bool:
    """Whether a text can only be a number, and is no code: not `007`, `+55` or a card number."""
    if not _is_bare(text) or (len(text) > _MAX_DIGITS and _loses_digits(text)):
        return False
    if text.isdigit():
        return True
    if _is_dotted(text) and (text.count(".") == 1) == (numerals.group_symbol(locale) == "."):
        return False  # 1.234 could be either there, and elsewhere 1.200.300 is a version
    if _is_comma_pair(text) and "," not in (shown, numerals.decimal_symbol(locale)):
        return False  # sizes 8,10
    # Not the postcode 560 001, or the phone 912 345 678.
    return not _is_spaced_code(text) or (
        not _is_spaced_phone(text) and numerals.group_symbol(locale).isspace()
    )


def _loses_digits(text: str) -> bool:
    """A float that a program wrote in full, such as 5989.500000000001, loses none."""
    is_float = re.fullmatch(r"-?[0-9]+\.[0-9]+", text) and repr(float(text)) == text
    return not is_float and sum(map(str.isdigit, text)) > _MAX_DIGITS


@lru_cache(maxsize=SHAPES_KEPT)
def _number_format(
    shape: bytes, locale: Locale, integer: bool, whole: bool, separator: str | None, shown: str | None
) -> _NumberFormat | None:
    text = shape.decode()
    if not any(map(str.isnumeric, text)) or RAISED_MARK in text:
        return None
    if re.search(r"\d['’]\d\d?(?!\d)", text) and numerals.decimal_symbol(locale) == ".":
        return None  # 5'11 is a height, though in Spain it is 5.11
    tokens = tokenize(re.sub(f"[{FRACTIONS}]", r"\g<0> ", text), locale)
    tokens = [token._replace(kind="v") if token.text in FRACTIONS else token for token in tokens]
    kinds = kinds_of(tokens)
    match = _ONE_NUMBER.fullmatch(kinds)
    if not match:
        return None
    start, end = match.span(1)
    before, number, after = tokens[:start], tokens[start:end], tokens[end:]
    is_whole = _is_whole(tokens, number[0])
    if whole and not (is_whole or (integer and _names_what_it_counts(tokens))):
        return None
    if numerals.could_be_code(number[0]) and (whole or kinds not in ("N", "-N")):
        return None
    if _is_bound(before, after) or is_code(before, number[0], locale) or has_stray_minus(before, after):
        return None
    if _may_be_bound(before, after, locale):
        return None
    try:
        shows = numerals.evidence(number)
        chosen = Separator(shows or separator)
        if not chosen.decimal and (mark := numerals.open_mark(number)):
            is_count = len(number) == 1 and (integer or kinds[end : end + 1] == "K")
            chosen = separators.for_number(mark, locale, shown, is_count)
        amount = read_amount(number, chosen.decimal, is_negative(before) or "z" in kinds)
    except RefusedError:
        return None
    convert = int if not amount.has_decimals else _as_integer if integer else float
    lossy = (
        not is_whole
        or (kinds[0] == "+" and "K" in kinds)
        or any(token.value == "approximate" for token in tokens)
    )
    unit = _unit(after)
    return _NumberFormat(amount.writer(), convert, (chosen.guess, shows, chosen.open, lossy, unit))


def read_amount(number: list[Token], decimal: str | None, negative: bool) -> Amount:
    *units, last = number
    if last.kind != "v":
        return numerals.amount_of(number, decimal, negative)
    amount = numerals.amount_of(units, decimal, negative) if units else Amount(())
    if amount.has_decimals:
        raise RefusedError
    return Amount((*amount.terms, ("-" * negative + str(unicodedata.numeric(last.text)), 0)))


def _as_integer(written: str) -> int | None:
    value = Decimal(written)
    return int(value) if value == int(value) else None


def _is_whole(tokens: list[Token], numeral: Token) -> bool:
    has_plain_marks = all(token.text in ".,:#!|·•" for token in tokens if token.kind == ".")  # 6' is in feet
    return has_plain_marks and bool(_WHOLE.fullmatch(kinds_of(tokens))) and not re.match(r"0\d", numeral.text)


def _names_what_it_counts(tokens: list[Token]) -> bool:
    """True for `4 videos`: a word that is too long to be a unit's symbol or a magnitude."""
    noun = tokens[-1]
    return bool(re.fullmatch(f"{NUMBER}W", kinds_of(tokens))) and noun.spaced and len(noun.text) > 3


def _unit(after: list[Token]) -> str | None:
    if not after or after[0].kind not in "QTW%":
        return None
    return re.sub("1$", "²", after[0].text)  # a shape hides the digit of m2


def _is_bound(before: list[Token], after: list[Token]) -> bool:
    """True for `> 10` and `50 or less`. `Over 200 reviews` is a rounded count, like `200+`."""
    trail = kinds_of(after)
    if re.search("[xy]|X[.)]*$", trail) or (after and after[0].text in "<>≤≥"):
        return True
    lead = [token for token in before if token.kind not in ".L(-" and not is_currency_sign(token.text[-1])]
    if not lead:
        return False
    kind, value, text = lead[-1][:3]
    if kind == "F":
        return (value == "bound" or text.lower().startswith("min")) and not (
            text[0].isalpha() and "K" in trail
        )
    return kind in "Xxy" or (kind == "~" and text[0].isalpha())


def _may_be_bound(before: list[Token], after: list[Token], locale: Locale) -> bool:
    """Whether an unknown word stands where a bound, a sign or a number would, and is no label."""
    if re.search("W/$", kinds_of(before)) and before[-1].text == "/":  # the second of two: ground/4
        return True
    if kinds_of(after).startswith(".WW") and not after[1].spaced:  # 100'den az
        return after[0].text == "'"
    words = [token.text for token in before if token.kind != "a"]
    if not re.search("Wa?$", kinds_of(before)) or not words[-1].isalpha() or locale.language == "en":
        return False
    return words[-1].islower() or (locale.language or "en") not in LANGUAGES_WITH_BOUNDS


def is_code(before: list[Token], numeral: Token, locale: Locale) -> bool:
    """Whether a few letters are joined to the number, as in `B3` and `PG-13`, and aren't a currency."""
    if before and before[-1].kind == "-" and not before[-1].spaced:
        before, numeral = before[:-1], before[-1]
    letters = before[-1].text if before and not numeral.spaced and before[-1].kind not in "*-F" else ""
    if not letters.isalpha() or letters.lower() == letters.upper() or len(letters) > 3:
        return False
    if before[-1].kind == "L" or len(letters) == 1:
        return len(letters) == 1
    symbols = currencies.symbols(locale)
    return not (symbols.get(letters) or symbols.get(letters.lower()))


def has_stray_minus(before: list[Token], after: list[Token]) -> bool:
    """A word for minus that isn't straight before the number may be its sign, or mean "less"."""
    return any(token.kind == "-" and token.text[0].isalpha() for token in (*before[:-1], *after))


def is_negative(before: list[Token]) -> bool:
    """True for -5 and -$5, but not for PG-13."""
    if kinds_of(before).endswith("-W") and (is_currency_sign(before[-1].text[-1]) or len(before) == 2):
        before = before[:-1]
    if not before or before[-1].kind != "-":
        return False
    return (
        len(before) == 1
        or before[-1].spaced
        or before[-1].text.isalpha()
        or not before[-2].text[-1].isalpha()
    )
