"""Keeping text as text: in a CSV cell, which a spreadsheet might run as a formula, and in XML."""

import re

from scrapy_tidy.patterns import lazy_regex

# What OWASP lists as the start of a formula, with the full-width forms of = + - @.
_SIGNS = "=+@\uff1d\uff0b\uff0d\uff20-"
_CONTROLS = "\t\r\n"
# Importers drop NULs, and may trim spaces. Apostrophes are passed over so that escaping can be undone.
_SKIPPED = "'\0 \xa0\u3000"

# Text that starts with none of these needs no escape.
FIRST_CHARACTERS = frozenset(_SIGNS + _CONTROLS + _SKIPPED)

# A text is escaped if it starts like a formula, unless all of it is a signed number, as an E.164 phone is.
# The transform gives these patterns to DuckDB, so they keep to what both Python and RE2 understand.
FORMULA_START = rf"['\x00]*[{_CONTROLS}]|[{_SKIPPED}{_CONTROLS}]*[{_SIGNS}]".replace("\0", r"\x00")
SIGNED_NUMBER = rf"[{_SKIPPED}]*[+-](?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?".replace("\0", r"\x00")
_FORMULA = lazy_regex(rf"(?!{SIGNED_NUMBER}\Z)(?:{FORMULA_START})", re.ASCII)

# For a character class. XML 1.0 has no way to write these, not even as character references.
NOT_XML = r"\0-\x08\v\f\x0e-\x1f\ufffe\uffff"


def escape_formula(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run."""
    return "'" + text if _FORMULA.match(text) else text


def unescape_formula(text: str) -> str:
    """The exact inverse of `escape_formula`."""
    return text[1:] if text[:1] == "'" and _FORMULA.match(text) else text


def escape_xml(text: str) -> str:
    """A CR is escaped too, or a parser would turn it into LF."""
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;").replace("\r", "&#13;")
