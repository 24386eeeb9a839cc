"""Text that was taken from a script or from JSON, and still has its syntax."""

import re

from scrapy_tidy.patterns import lazy_regex

_ESCAPES = lazy_regex(r"(?:\\{1,4}+(?:u[0-9A-Fa-f]{4}|U000[12][0-9A-Fa-f]{4}|x[89A-Fa-f][0-9A-Fa-f]))++")
_ANY_ESCAPE = lazy_regex(r"\\[uUx]")  # far quicker to search for
_ONE_ESCAPE = lazy_regex(r"\\++[uUx]([0-9A-Fa-f]++)")
_WINDOWS_PATH = lazy_regex(r"\b[A-Za-z]:\\(?![ux][0-9A-Fa-f]{2})")
_OPENS_DATA = lazy_regex(r"""\s*+[\[{(][\s\[{(\d.,-]*+u?["']""")


def is_serialized(text: str) -> bool:
    """Whether the text is JSON, or a list as Python prints it. One more straight quote would break it."""
    return _OPENS_DATA.match(text) is not None and text.rstrip().endswith(("]", "}", ")"))


def decode_escapes(text: str) -> str:
    r"""Decode `\u00f1` and `\xf1`, except in serialized data and in file paths."""
    if not _ANY_ESCAPE.search(text) or is_serialized(text) or _WINDOWS_PATH.search(text):
        return text
    return _ESCAPES.sub(_decode_run, text)


def _decode_run(run: re.Match[str]) -> str:
    characters = "".join(chr(int(code, 16)) for code in _ONE_ESCAPE.findall(run[0]))
    try:
        return characters.encode("utf-16", "surrogatepass").decode("utf-16")
    except UnicodeError:  # half of a surrogate pair
        return run[0]
