"""Works out the value of a written number from its separators and magnitudes."""

import re
from collections.abc import Callable, Sequence
from decimal import Context, Decimal
from functools import reduce
from typing import NamedTuple

from scrapy_tidy.values.amounts.templates import RAISED_MARK
from scrapy_tidy.values.amounts.tokens import Token, is_unspaced
from scrapy_tidy.values.locales import Locale

# A number in kinds: 5, 2.4 million, 1억 2천만.
NUMBER = "N(?:M+N)*M*"

# Takes a text's runs of digits, and writes a number from them as Python does: -1299.50.
Writer = Callable[..., str]

_MAX_DIGITS = 40
_EXACT = Context(prec=200)
_GROUPED = re.compile(r"[1-9]\d{0,2}(?:(\D)\d{3}(?:\1\d{3})*)|[1-9]\d?(\D)(?:\d\d\2)+\d{3}|\d*")
_PARTS = re.compile(rf"(.*?)(?:([.,٫{RAISED_MARK}]|['،](?=\d\d?$))(\d+|\D+))?")
_OTHER = {".": ",", ",": "."}


class RefusedError(Exception):
    """A shape has no safe reading."""


class Amount(NamedTuple):
    """Templates of the terms of a sum, and their powers of ten."""

    terms: tuple[tuple[str, int], ...]

    def writer(self) -> Writer:
        template, power = self.terms[0]
        is_simple = len(self.terms) == 1 and not power and "E" not in template
        return template.format if is_simple else self._write_sum

    def _write_sum(self, *runs: str) -> str:
        terms = [Decimal(template.format(*runs)).scaleb(power, _EXACT) for template, power in self.terms]
        return f"{reduce(_EXACT.add, terms):f}"

    def scaled(self, by: int) -> Amount:
        return Amount(tuple((template, power + by) for template, power in self.terms))

    @property
    def has_decimals(self) -> bool:
        return any("." in template or "E" in template for template, _ in self.terms)


def _proved_separator(numeral: str) -> str | None:
    """The decimal separator that a numeral's shape proves."""
    whole, mark, fraction = _split(numeral)
    if mark not in _OTHER or is_ambiguous(numeral):
        return None
    decimal = _OTHER[mark] if mark in whole else mark
    return decimal if _GROUPED.fullmatch(numeral if mark in whole else whole) and fraction else None


def has_cents(token: Token) -> bool:
    return token.kind == "N" and re.search(r"[.,]\d\d$", token.text) is not None


def could_be_code(token: Token) -> bool:
    """1e5 is also a model's name, and 5e50 is 5€50. A spreadsheet signs its exponents: 1E+05."""
    return token.kind == "N" and re.search(r"[eE]\d", token.text) is not None


def is_ambiguous(numeral: str) -> bool:
    return re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", numeral) is not None


def evidence(tokens: Sequence[Token]) -> str | None:
    """The decimal separator that all of these numerals agree on."""
    proved = {_proved_separator(token.text) for token in tokens if token.kind == "N"} - {None}
    return proved.pop() if len(proved) == 1 else None


def decimal_symbol(locale: Locale) -> str:
    return _symbol(locale, "decimal", ".")


def group_symbol(locale: Locale) -> str:
    return _symbol(locale, "group", ",")


def as_thousands(mark: str) -> str:
    """The decimal separator under which this mark groups thousands."""
    return _OTHER[mark]


def open_mark(tokens: Sequence[Token]) -> str | None:
    """The separator, if any, that could be either kind, as in 1.234."""
    marks = {token.text[-4] for token in tokens if token.kind == "N" and is_ambiguous(token.text)}
    if len(marks) > 1:
        raise RefusedError
    return marks.pop() if marks else None


def amount_of(tokens: Sequence[Token], decimal: str | None, negative: bool = False) -> Amount:
    """Read the tokens of one NUMBER. `decimal` settles numerals such as 1.234."""
    terms: list[tuple[str, int]] = []
    for token in tokens:
        if token.kind == "N":
            terms.append(("-" * negative + _template(token, decimal), 0))
        elif token.value is None or terms[-1][1] > token.value:
            raise RefusedError
        else:  # a magnitude also covers the smaller terms before its own: 2천 500만
            *earlier, (last, power) = terms
            terms = [(term, size + token.value if size < token.value else size) for term, size in earlier]
            terms.append((last, power + token.value))
    powers = [power for _, power in terms]
    if powers != sorted(set(powers), reverse=True) or powers[0] > 20 or not _ends_plainly(tokens):
        raise RefusedError
    return Amount(tuple(terms))


def _ends_plainly(tokens: Sequence[Token]) -> bool:
    """1万2000 is a sum, but 1万2, 2 tỷ 5 and 3억 5,000 are shorthand for more."""
    if len(tokens) == 1 or tokens[-1].kind == "M":
        return True
    magnitude, digits = tokens[-2], len(tokens[-1].text.replace(",", ""))
    return is_unspaced(magnitude.text[0]) and 3 <= digits <= magnitude.value <= 4


def _template(token: Token, decimal: str | None) -> str:
    if "e" in token.text.lower():
        return token.template.upper().replace(",", ".")
    whole, mark, fraction = _split(token.text)
    if mark in whole or (is_ambiguous(token.text) and mark != decimal):
        whole, fraction = token.text, ""
    if not _GROUPED.fullmatch(whole) or len(token.text) > _MAX_DIGITS:
        raise RefusedError
    runs = re.findall(r"\{\d+\}", token.template)
    return f"{''.join(runs[:-1])}.{runs[-1]}" if fraction.isdigit() else "".join(runs)


def _split(numeral: str) -> tuple[str, str, str]:
    """What stands before and after the last mark that could be decimal."""
    parts = _PARTS.fullmatch(numeral)
    assert parts
    return parts[1], parts[2] or "", parts[3] or ""


def _symbol(locale: Locale, name: str, default: str) -> str:
    if locale.conventions is None:
        return default
    return str(locale.conventions.number_symbols["latn"].get(name, default))
