"""Digits of every script, as ASCII."""

import unicodedata

from scrapy_tidy.patterns import lazy_regex

# Typed parsers refuse longer text, so that none of them needs to be linear.
MAX_TYPED_LENGTH = 1000

_FOREIGN_DIGIT = lazy_regex(r"[^\0-\u065f\D]")  # the first that is not ASCII is U+0660


def fold_digits(text: str) -> str:
    """Write decimal digits as 0-9. Superscripts and fractions mean something else, and stay."""
    if text.isascii():
        return text
    return _FOREIGN_DIGIT.sub(lambda digit: str(unicodedata.decimal(digit[0])), text)
