"""Spaces, line breaks and invisible characters."""

import re

from scrapy_tidy.patterns import lazy_regex

_INVISIBLE = lazy_regex("[\xad\u200b\u2060\ufeff]")
_DIRECTION_MARK = lazy_regex("[\u200e\u200f\u202a-\u202c\u2066-\u2069]")
_RIGHT_TO_LEFT = lazy_regex(
    "[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\U00010800-\U00010fff\U0001e800-\U0001efff]"
)
_BLANK_LINES = re.compile("\n\n\n+")


def collapse_whitespace(text: str, multiline: bool = False) -> str:
    """Trim, and make each gap one space. `multiline` keeps line breaks, and one blank line in a row."""
    text = text.strip()
    if "  " not in text and text.isprintable():  # so nothing is invisible, and each gap is a plain space
        return text
    text = _collapse(text, multiline)
    if text.isascii() or text.isprintable():
        return text
    visible = _INVISIBLE.sub("", text)
    if _DIRECTION_MARK.search(visible) and not _RIGHT_TO_LEFT.search(visible):
        visible = _DIRECTION_MARK.sub("", visible)
    return text if visible == text else _collapse(visible, multiline)


def _collapse(text: str, multiline: bool) -> str:
    if not multiline:
        return " ".join(text.split())
    lines = [" ".join(line.split()) for line in text.splitlines()]
    return _BLANK_LINES.sub("\n\n", "\n".join(lines)).strip()
