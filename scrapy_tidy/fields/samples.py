"""Scraped values as examples for a summary or a report: short, and without credentials."""

import re
from datetime import date
from decimal import Decimal
from typing import Any

from scrapy_tidy.formats.plain import to_json, to_plain, well_formed
from scrapy_tidy.patterns import lazy_regex
from scrapy_tidy.redaction import without_credentials

MAX_TEXT = 200
HIDDEN = "***"

_SECRET = (
    r"(?:password|passwd|pwd|secret|token|(?:api|access|private|secret)[ _-]?key|authorization|credential"
    r"|cookie|session[ _-]?id)s?"
)
_SECRET_NAME = lazy_regex(rf"{_SECRET}(?:\.|$)", re.IGNORECASE)
_SECRET_MEMBER = lazy_regex(rf'({_SECRET}": ?)(?:"(?:[^"\\]|\\.)*"?|[\[{{].*|\d+)', re.IGNORECASE)
_BEARER = re.compile(r"(?<=Bearer )[\w.~+/=-]{16,}")
_URL_TAIL = re.compile(r'(?://|\?)[^\s"<>]+')


def sample(value: Any) -> Any:
    """A copy that is small enough to keep, fits in JSON, and holds no credentials."""
    if value is None or isinstance(value, bool | float) or (isinstance(value, int) and abs(value) < 2**63):
        return value
    if isinstance(value, str):
        # Before the cut, which could part a password from the "@" that gives it away.
        text = redacted(value[: MAX_TEXT * 5])
        is_whole = len(text) <= MAX_TEXT and len(value) <= MAX_TEXT * 5
        return well_formed(text if is_whole else text[: MAX_TEXT - 1] + "…")
    return sample(to_plain(value) if isinstance(value, Decimal | date) else to_json(value).decode())


def redacted(text: str) -> str:
    """Without the credentials of URLs, bearer tokens, and the secret members of JSON."""
    text = _BEARER.sub(HIDDEN, _URL_TAIL.sub(_redact_url, text))
    return _SECRET_MEMBER.sub(rf'\1"{HIDDEN}"', text) if '":' in text else text


def _redact_url(tail: re.Match[str]) -> str:
    start = ":" if tail[0].startswith("//") else "://"
    return without_credentials(start + tail[0]).removeprefix(start)


def is_secret(name: str) -> bool:
    """Whether no value of this field, or of one nested in it, may be shown."""
    return _SECRET_NAME.search(name) is not None
