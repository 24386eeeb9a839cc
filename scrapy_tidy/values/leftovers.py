"""The words of a scraped text that its cleaned value doesn't hold, such as `incl. VAT` after a price."""

import re
from functools import lru_cache
from typing import Any

from scrapy_tidy.patterns import lazy_regex
from scrapy_tidy.values.locales import locale_for
from scrapy_tidy.values.text.encoding import repair_encoding
from scrapy_tidy.values.text.entities import decode_entities
lazy from scrapy_tidy.values.amounts.price_tokens import price_tokens

PLAIN_AMOUNT = "0123456789.,$€£¥₹₽ \xa0\u202f"  # a text of only these has no words
_TAG = lazy_regex(r"</?[A-Za-z][^<>]*+>")
_DIGITS = re.compile(r"\d+")
_WORD = lazy_regex(r"[^\W\d_]+|[+<>~≤≥%]")
_UNIT = lazy_regex(r"(?<=\d) ?(?:(?:sq|square)\.? )?[^\W\d_]+")
_LONGEST_PRICE = 500
# For these types, any words are a way to write the value.
_WHOLLY_READ = ("date", "phone", "email", "url", "rating", "country")
# The kinds of token that a price's fields don't hold. `values.amounts.offers` has the legend.
_UNREAD = "WLFXxOSsKQJf+%*"


def left_out(raw: Any, value: Any, kind: str | None) -> str:
    """Those words, in one spelling. `kind` is the field's type."""
    if type(raw) is list:
        return " ".join(filter(None, (left_out(each, value, kind) for each in raw)))
    if type(raw) is not str or kind in _WHOLLY_READ:
        return ""
    raw = _TAG.sub("", decode_entities(repair_encoding(raw)))
    if not _WORD.search(raw):  # An unusual sign alone must not load the whole world's currencies.
        return ""
    if kind == "price" and len(raw) <= _LONGEST_PRICE:
        words, has_other_numbers = _beside_price(_DIGITS.sub("1", raw))
        return " ".join([words, *_DIGITS.findall(raw)]) if has_other_numbers else words
    text = _UNIT.sub("", raw) if kind == "quantity" else raw
    held = set(_WORD.findall(value.casefold())) if type(value) is str else ()
    return " ".join(word for word in _WORD.findall(text.casefold()) if word not in held)


@lru_cache(maxsize=1024)
def _beside_price(text: str) -> tuple[str, bool]:
    tokens = price_tokens(text, locale_for())
    unread = " ".join(token.text for token in tokens if token.kind in _UNREAD).casefold()
    words = [word for word in _WORD.findall(unread) if word != "price"]
    return " ".join(words), bool(words) and sum(token.kind == "N" for token in tokens) > 1
