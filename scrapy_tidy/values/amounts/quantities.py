"""Reads quantities: a number or a range, with its unit of measure.

The rules are patterns over the kinds of tokens. `offers` has the legend; here v is also a fraction (½).
"""

import re
from collections.abc import Callable
from fractions import Fraction
from functools import lru_cache, partial
from itertools import pairwise
from typing import NamedTuple

from scrapy_tidy.values.amounts import numerals, separators, units
from scrapy_tidy.values.amounts.numbers import has_stray_minus, is_code, is_negative, read_amount
from scrapy_tidy.values.amounts.numerals import NUMBER, RefusedError, Writer
from scrapy_tidy.values.amounts.quantity_tokens import quantity_tokens
from scrapy_tidy.values.amounts.separators import Separator
from scrapy_tidy.values.amounts.templates import SHAPES_KEPT, shape_of
from scrapy_tidy.values.amounts.tokens import Token, is_currency_sign, kinds_of
from scrapy_tidy.values.amounts.units import UNITS, Unit
from scrapy_tidy.values.digits import MAX_TYPED_LENGTH
from scrapy_tidy.values.locales import Locale

_DIGITS = f"N?v | (?:N-?)?N/N | {NUMBER}"  # 1½, 1 1/2, 45k
_TERM = re.compile(rf"(?P<number> {_DIGITS} ) \+? (?: [-F]?(?P<unit>Q) )?", re.VERBOSE)
_NUMBER = rf"(?: {_DIGITS} ) \+?"
_MEASURE = rf"{_NUMBER} (?: [-F]?Q (?: [&.]? {_NUMBER} Q )* N? )?"  # 85, 85 m², 1 h 30 min, 1h30
_QUANTITY = re.compile(
    rf"""
    (?P<lead> [^NvJQ*/]*? (?: [^NvJ]* \. [^NvJQ*/]*? )? )
    (?P<low> {_MEASURE} )
    (?: (?P<link> [-_~aXy&] ) (?P<sign>-)? (?P<high> {_MEASURE} ) )?
    (?: \( [^()]* \) )?                      # 110 kW (150 PS)
    (?P<trail> (?! [Q/pU*] | a[QT] ) [^NvJ*/]* )
    """,
    re.VERBOSE,
)
# The unit of a last number that names none: 1h30, 5'11, 1m80.
_NEXT_SMALLER = {"h": "min", "min": "s", "ft": "in", "m": "cm"}
_DENOMINATORS = (2, 3, 4, 8, 16, 32, 64)

_Value = Callable[..., float]  # takes a text's runs of digits


class Quantity(NamedTuple):
    value: float | None
    maximum: float | None = None
    unit: str | None = None
    guess: str | None = None  # "separator", or "unit" if a spelling stands for several
    shows: str | None = None  # the decimal separator that the text proves
    open: bool = False  # `shown` could change the reading


class _Term(NamedTuple):
    number: list[Token]
    choices: list[list[Unit]]  # none if it names no unit


class _QuantityFormat(NamedTuple):
    """How to read every text of one shape."""

    low: _Value | None
    high: _Value | None
    scale: int  # the magnitude of the high end, which may cover both: 10-20k km
    rest: tuple[str | None, str | None, str | None, bool]  # of the Quantity


def read_quantity(
    text: str,
    locale: Locale,
    *,
    unit: str | None = None,
    separator: str | None = None,
    shown: str | None = None,
) -> Quantity | None:
    """Read `85 m²` or `1h 30m`. With `unit`, which is a key of UNITS, convert to that or refuse."""
    if len(text) > MAX_TYPED_LENGTH:
        return None
    shape, runs = shape_of(units.hide_digits(text))
    found = _quantity_format(shape, locale, unit, separator, shown)
    if found is None:
        return None
    low, high, scale, rest = found
    try:
        value, maximum = low(*runs) if low else None, high(*runs) if high else None
    except RefusedError, OverflowError:
        return None
    if value is not None and maximum is not None:
        if scale and value * scale <= maximum:
            value = float(Fraction(str(value)) * scale)
        if value > maximum:
            return None
    return tuple.__new__(Quantity, (value, maximum, *rest))  # twice as quick


@lru_cache(maxsize=SHAPES_KEPT)
def _quantity_format(
    shape: bytes, locale: Locale, symbol: str | None, separator: str | None, shown: str | None
) -> _QuantityFormat | None:
    text, wanted = units.hide_digits(shape.decode()), UNITS[symbol] if symbol else None
    try:
        if not any(map(str.isnumeric, text)):
            return _counted_form(text, locale, wanted)
        return _parse(quantity_tokens(text, locale), locale, wanted, separator, shown)
    except RefusedError:
        return None


def _counted_form(text: str, locale: Locale, wanted: Unit | None) -> _QuantityFormat:
    count, unit = units.names_in(locale).alone.get(units.squeeze(text), (0, None))
    if unit is None or (wanted and wanted.dimension != unit.dimension):
        raise RefusedError
    factor, offset = units.conversion(unit, wanted or unit)
    rest = (wanted or unit).symbol, None, None, False
    return _QuantityFormat(lambda: float(count * factor + offset), None, 0, rest)


def _parse(
    tokens: list[Token], locale: Locale, wanted: Unit | None, separator: str | None, shown: str | None
) -> _QuantityFormat:
    kinds = kinds_of(tokens)
    match = _QUANTITY.fullmatch(kinds)
    if not match or not _is_plain_measure(match, tokens, locale):
        raise RefusedError
    low, high = (_terms(tokens, *match.span(end)) if match[end] else [] for end in ("low", "high"))
    scale = _borrowed_scale(low, high)
    if high:  # the ends of a range share a unit
        low = low if low[0].choices else [low[0]._replace(choices=high[0].choices)]
        high = high if high[0].choices else [high[0]._replace(choices=low[-1].choices)]
    if not wanted and not low[0].choices and "M" in kinds:  # 2700K may be kelvins
        raise RefusedError
    (low_units, high_units), is_guess = _choose_units([low, high], wanted)
    target = wanted or _smallest([*low_units, *high_units])
    numbers = [token for term in (*low, *high) for token in term.number]
    shows = numerals.evidence(numbers)
    chosen = Separator(shows or separator)
    if not chosen.decimal and (mark := numerals.open_mark(numbers)):
        chosen = separators.for_number(mark, locale, shown, is_count=False)
    lead = tokens[: match.start("low")]
    is_minus = is_negative(lead) or "z" in match["trail"]
    first = _value(low, low_units, target, chosen.decimal, is_minus)
    last = _value(high, high_units, target, chosen.decimal, bool(match["sign"])) if high else None
    rest = target and target.symbol, chosen.guess or ("unit" if is_guess else None), shows, chosen.open
    if not high and _is_upper_bound(lead, match["trail"]):
        return _QuantityFormat(None, first, 0, rest)
    return _QuantityFormat(first, last, scale, rest)


def _is_plain_measure(match: re.Match[str], tokens: list[Token], locale: Locale) -> bool:
    lead, trail = tokens[: match.start("low")], tokens[match.start("trail") :]
    first = tokens[match.start("low")]
    if (
        is_code(lead, first, locale)
        or has_stray_minus(lead, trail)
        or any(map(numerals.could_be_code, tokens))
    ):
        return False
    if any(is_currency_sign(token.text[-1]) for token in tokens) or "%" in match["lead"]:
        return False
    if match["link"] == "&" and "F" not in match["lead"]:  # 5 or 6 kg
        return False
    has_unit = "Q" in match["low"] + (match["high"] or "")
    if any(token.kind == "Q" and not token.value for token in tokens):
        return False
    if trail and trail[0].kind in "WKT%" and not (has_unit and trail[0].spaced):  # a unit that isn't known
        return False
    return has_unit or "(" not in match.string[match.end("low") :]


def _is_upper_bound(lead: list[Token], trail: str) -> bool:
    cues = [token for token in lead if token.kind not in ".L(-"]
    is_before = bool(cues) and (
        cues[-1].kind in "Xx" or (cues[-1].kind == "~" and cues[-1].text[0].isalpha())
    )
    return is_before or re.search("x|X[.)]*$", trail) is not None


def _terms(tokens: list[Token], start: int, end: int) -> list[_Term]:
    terms = []
    for match in _TERM.finditer(kinds_of(tokens), start, end):
        unit = tokens[match.start("unit")] if match["unit"] else None
        choices = units.ranked(unit.value, unit.text) if unit else []
        terms.append(_Term(tokens[slice(*match.span("number"))], choices))
    return terms


def _borrowed_scale(low: list[_Term], high: list[_Term]) -> int:
    if high and not low[0].choices and kinds_of(low[0].number) + kinds_of(high[0].number) == "NNM":
        return int(10 ** (high[0].number[1].value or 0))
    return 0


def _choose_units(ends: list[list[_Term]], wanted: Unit | None) -> tuple[list[list[Unit | None]], bool]:
    """The unit of each term, all of one dimension; and whether another would have done as well."""
    named = [term for terms in ends for term in terms if term.choices]
    if not named:
        return [[wanted] * len(terms) for terms in ends], False
    fitting = [[{unit.dimension for unit in group} for group in term.choices] for term in named]
    shared = set.intersection(*(set[str]().union(*groups) for groups in fitting))
    shared &= {wanted.dimension} if wanted else shared
    if not shared:
        raise RefusedError
    groups = ([unit for unit in group if unit.dimension in shared] for group in named[0].choices)
    likeliest = next(filter(None, groups))
    dimension = likeliest[0].dimension
    return [_compound_units(terms, dimension) for terms in ends], len(likeliest) > 1


def _compound_units(terms: list[_Term], dimension: str) -> list[Unit | None]:
    """The parts of a compound must get smaller: `1 h 30 min`, but not `30 cm 40 cm`."""
    found: list[Unit] = []
    for term in terms:
        fitting = [unit for group in term.choices for unit in group if unit.dimension == dimension]
        if not fitting:
            larger = found[-1].symbol if found else ""
            if larger not in _NEXT_SMALLER or not (len(term.number[0].text) == 2 or larger == "ft"):
                raise RefusedError
            fitting = [UNITS[_NEXT_SMALLER[larger]]]
        found.append(fitting[0])
    if len(found) > 1 and dimension not in ("length", "mass", "duration"):
        raise RefusedError
    if any(units.conversion(*pair)[0] <= 1 for pair in pairwise(found)):
        raise RefusedError
    return [*found]


def _smallest(found: list[Unit | None]) -> Unit | None:
    named = [unit for unit in found if unit]
    return min(named, key=lambda unit: units.conversion(unit, named[0])[0], default=None)


def _value(
    terms: list[_Term], found: list[Unit | None], target: Unit | None, decimal: str | None, negative: bool
) -> _Value:
    writers = [_writer(term.number, decimal, negative) for term in terms]
    if len(terms) == 1 and found[0] == target and "/" not in kinds_of(terms[0].number):
        return lambda *runs: float(writers[0](*runs))
    factors = [
        units.conversion(unit, target) if unit and target else (Fraction(1), Fraction(0)) for unit in found
    ]
    parts = [(write, *factor.as_integer_ratio()) for write, (factor, _) in zip(writers, factors, strict=True)]
    return partial(_add_up, parts, factors[0][1].as_integer_ratio())


def _add_up(parts: list[tuple[Writer, int, int]], offset: tuple[int, int], *runs: str) -> float:
    """An exact sum, rounded once. Plain integers do this several times quicker than Fraction."""
    total, divisor = offset
    for write, multiplier, share in parts:
        written = write(*runs)
        whole, _, decimals = written.partition(".")
        numerator, _, denominator = whole.partition("/")
        share *= 10 ** len(decimals) * int(denominator or 1)
        total, divisor = total * share + int(numerator + decimals) * multiplier * divisor, divisor * share
    return total / divisor


def _writer(number: list[Token], decimal: str | None, negative: bool) -> Writer:
    if "/" not in kinds_of(number):
        return read_amount(number, decimal, negative).writer()
    numerals_only = [token for token in number if token.kind == "N"]
    if not all(token.text.isdigit() for token in numerals_only):
        raise RefusedError

    def write(*runs: str) -> str:
        *whole, numerator, denominator = (int(runs[token.run]) for token in numerals_only)
        if denominator not in _DENOMINATORS or numerator >= denominator:  # 8/128 GB is two sizes
            raise RefusedError
        return f"{'-' * negative}{sum(whole) * denominator + numerator}/{denominator}"

    return write
