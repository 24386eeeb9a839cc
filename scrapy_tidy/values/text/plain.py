"""A quick test for text that needs no cleaning."""

import re
import unicodedata

from scrapy_tidy.values.text.encoding import find_suspect
from scrapy_tidy.values.text.unicode import CURLY_QUOTES

_find_curly_quote = re.compile(f"[{CURLY_QUOTES}]").search


def is_plain(text: str) -> bool:
    """True only if the encoding, entities, unicode and whitespace stages would all leave the text alone."""
    if "  " in text or ("&" in text and ";" in text) or "\\" in text or text.strip() != text:
        return False
    if text.isascii():
        return text.isprintable()
    return _is_everyday(text) is not None or _has_plain_characters(text)


def _has_plain_characters(text: str) -> bool:
    return (
        text.isprintable()
        and unicodedata.is_normalized("NFKC", text)
        and not (find_suspect(text) or _find_curly_quote(text))
    )


# Letters, dashes and signs that are plain in any company, so that one pass settles most text.
_EVERYDAY = "".join(
    character
    for character in map(
        chr, (*range(0x180), *range(0x380, 0x460), *range(0x2010, 0x2016), *range(0x20A0, 0x20C0))
    )
    if _has_plain_characters(character * 2)
)
# The euro sign is also a piece of mojibake, so it is plain only among ASCII.
_is_everyday = re.compile(rf"(?:[{re.escape(_EVERYDAY)}]++|(?<![^ -~])€(?![^ -~]))*+").fullmatch
