"""One spelling for characters that have several."""

import re
import unicodedata
from typing import Literal

from scrapy_tidy.patterns import lazy_regex
from scrapy_tidy.values.text.escapes import is_serialized

CURLY_QUOTES = "‘’‚‛“”„‟"

_STRAIGHT = dict(zip(CURLY_QUOTES, "''''\"\"\"\"", strict=True))
_VARIANTS = "ﬀ-ﬆ０-９Ａ-Ｚａ-ｚ"
_FOLDED = lazy_regex(f"[{CURLY_QUOTES}{_VARIANTS}]")
_FOLDED_IN_DATA = lazy_regex(f"[{_VARIANTS}]")
_ACCENTS = lazy_regex("[\u0300-\u036f]")
# Python sorts the marks on one letter in quadratic time. No language piles up this many.
_PILE = lazy_regex(r"((?:[^\w\x00-\u02ff]|[\uff9e\uff9f]){64,}+)")


def normalize_unicode(text: str, nfkc: bool = False) -> str:
    """NFC, with straight quotes and plain letters and digits for ligatures and full-width ones."""
    if text.isascii():
        return text
    if _FOLDED.search(text):
        text = (_FOLDED_IN_DATA if is_serialized(text) else _FOLDED).sub(_fold, text)
    form: Literal["NFC", "NFKC"] = "NFKC" if nfkc else "NFC"
    if unicodedata.is_normalized(form, text):
        return text
    parts = _PILE.split(text)
    parts[::2] = [unicodedata.normalize(form, part) for part in parts[::2]]
    return "".join(parts)


def without_accents(text: str) -> str:
    """Of Latin, Greek and Cyrillic letters. The result is in NFKD."""
    return _ACCENTS.sub("", unicodedata.normalize("NFKD", text))


def _fold(character: re.Match[str]) -> str:
    return _STRAIGHT.get(character[0]) or unicodedata.normalize("NFKC", character[0])
