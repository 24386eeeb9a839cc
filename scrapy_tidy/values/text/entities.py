"""HTML character references in plain text."""

import html
import re
from html.entities import html5

from scrapy_tidy.patterns import lazy_regex
from scrapy_tidy.values.text.encoding import repair_encoding
from scrapy_tidy.values.text.escapes import is_serialized
from scrapy_tidy.values.text.markup import is_markup

# An ampersand, however often it was escaped, and then the reference that it starts, if any.
_ESCAPES = r"(?:amp;|AMP;|#0{0,5}38;|#[xX]0{0,5}26;)"
_NAME = r"(?:[A-Za-z][A-Za-z0-9]{1,31}|#[0-9]{1,8}|#[xX][0-9A-Fa-f]{1,8});"
_REFERENCE = lazy_regex(f"&{_ESCAPES}*+({_NAME})?")
_ONE = f"&(?:{_ESCAPES}++(?:{_NAME})?|{_NAME})"
_RUN = lazy_regex(f"{_ONE}(?:{_ONE})*+")


def decode_entities(text: str) -> str:
    """Decode references that end in a semicolon. In markup and JSON they are needed, and stay."""
    if "&" not in text or ";" not in text or is_markup(text) or is_serialized(text):
        return text
    return _RUN.sub(_decode_run, text)


def _decode_run(run: re.Match[str]) -> str:
    # Together, references can spell mojibake or a surrogate pair, which later stages would spoil.
    return html5.get(run[0][1:]) or repair_encoding(_REFERENCE.sub(_decode, run[0]))


def _decode(reference: re.Match[str]) -> str:
    name = reference[1] or ""
    if not name.startswith("#"):
        return html5.get(name) or f"&{name}"
    code = int(name[2:-1], 16) if name[1] in "xX" else int(name[1:-1])
    return chr(code) if 0xD800 <= code <= 0xDFFF else html.unescape(f"&{name}")
