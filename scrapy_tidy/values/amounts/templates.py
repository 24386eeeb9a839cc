"""Separates a text's digits from its wording, so that each wording is parsed only once.

`$1,299.00` and `$4,850.75` have one shape, `$1,111.11`. A parser reads each shape once, into templates
such as `{0}{1}.{2}`, and then only fills those with the runs of digits of each new text.
"""

import html
import re
import unicodedata
from functools import lru_cache

from scrapy_tidy.patterns import lazy_regex
from scrapy_tidy.values.amounts import han
from scrapy_tidy.values.digits import fold_digits
from scrapy_tidy.values.text.markup import remove_hidden

SHAPES_KEPT = 4096
RAISED_MARK = "⎖"  # stands before raised digits, which in a price are its cents

_INVISIBLE = "\xad\u061c\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufe0f\ufeff"
_WIDE = "\ufe50-\ufe6b\uff01-\uffe6"
_RAISED = "⁰¹²³⁴-⁹"
INVISIBLES = re.compile(f"[{_INVISIBLE}]")
_COMPATIBLE = lazy_regex(f"[{_WIDE}]+")
_RAISED_CENTS = lazy_regex(rf"(?<=\d)[.,]?([{_RAISED}]{{2}})(?![{_RAISED}])")
_SUP_CENTS = lazy_regex(r"(?<=\d)[.,]?(?:\s|</\w+>)*<sup\b[^<>]*>\s*[.,]?(\d\d)(?!\d)", re.IGNORECASE)
_SUP_DIGIT = lazy_regex(r"<sup\b[^<>]*>([0-9])</sup>", re.IGNORECASE)
_STRUCK = lazy_regex(r"<(del|s|strike)\b[^<>]*>", re.IGNORECASE)
_TAGS = lazy_regex(r"(?:</?[a-z][^<>]*>)+", re.IGNORECASE)

# A zero that opens a number is part of its shape: 0.184 can't be in thousands.
_find_leading_zero = re.compile(r"0(?<![0-9]0)(?<![0-9][., \xa0\u202f]0)").search
_ALL_ONES = bytes.maketrans(b"023456789", b"1" * 9)
_ZEROS_KEPT = bytes.maketrans(b"23456789", b"1" * 8)
_ONLY_DIGITS = bytes(byte if byte in b"0123456789" else ord(" ") for byte in range(256))


def shape_of(text: str, is_plain: bool = False) -> tuple[bytes, list[str]]:
    """The shape (in UTF-8, which is far quicker to translate) and the runs of digits."""
    data = text.encode("utf-8", "replace")
    shape = data.translate(_ZEROS_KEPT if _find_leading_zero(text) else _ALL_ONES)
    if is_plain or not _needs_cleaning(shape):
        return shape, data.translate(_ONLY_DIGITS).decode().split()
    return shape_of(fold_digits(_to_plain_text(text)), is_plain=True)


@lru_cache(maxsize=SHAPES_KEPT)
def _needs_cleaning(shape: bytes) -> bool:
    return (
        re.search(
            rf"[<&{_INVISIBLE}{_WIDE}{han.DIGITS}]|\d[.,]?[{_RAISED}]|[^\D0-9]|(?<!\d)[百千][元円]",
            shape.decode(),
        )
        is not None
    )


def _to_plain_text(text: str) -> str:
    """Remove markup, invisible marks and full-width forms."""
    if "<" in text:
        text = _SUP_DIGIT.sub(lambda digit: "⁰¹²³⁴⁵⁶⁷⁸⁹"[int(digit[1])], remove_hidden(text))
        text = _STRUCK.sub(" was ", _SUP_CENTS.sub(RAISED_MARK + r"\1", text))
        text = _TAGS.sub(_gap, text)
    text = han.to_digits(INVISIBLES.sub("", html.unescape(text)))
    text = _RAISED_CENTS.sub(lambda cents: RAISED_MARK + unicodedata.normalize("NFKC", cents[1]), text)
    return _COMPATIBLE.sub(lambda wide: unicodedata.normalize("NFKC", wide[0]), text)


def _gap(tags: re.Match[str]) -> str:
    """Tags may split one number at its separator, but must not glue two numbers or words together."""
    before, after = tags.string[: tags.start()][-1:], tags.string[tags.end() :][:1]
    if before.isdigit() and after.isdigit():
        return " | "
    return " " if before.isalnum() and after.isalnum() else ""
