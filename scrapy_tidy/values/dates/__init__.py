"""Dates as people write them, to ISO 8601.

The grammar reads a text's *shape*, in which every digit is 0, and what it finds is kept. So most texts cost
only a look-up and the arithmetic on their own numbers.
"""

import re
from datetime import datetime, tzinfo
from zoneinfo import ZoneInfoNotFoundError

from scrapy_tidy.patterns import lazy_regex
from scrapy_tidy.values.dates.iso import from_timestamp, read_machine_form, time_since
from scrapy_tidy.values.dates.languages import read_shape
from scrapy_tidy.values.dates.order import choose
from scrapy_tidy.values.dates.persian import to_gregorian
from scrapy_tidy.values.dates.resolve import BUDDHIST_YEARS, Date, Resolver, new_date
from scrapy_tidy.values.dates.symbols import CONSTANTS
from scrapy_tidy.values.digits import MAX_TYPED_LENGTH, fold_digits
from scrapy_tidy.values.locales import UNKNOWN, Locale

__all__ = ["Date", "detect_date", "from_timestamp", "read_date", "time_since"]

_TO_SHAPE = bytes.maketrans(b"123456789", b"0" * 9)
_TO_NUMBERS = bytes(byte if chr(byte) in "0123456789" else 32 for byte in range(256))
_CONSTANTS = list(CONSTANTS)
# Years that, in these languages, belong to the Islamic, Persian or Nepali calendar.
_OTHER_CALENDARS = dict.fromkeys(("ar", "ckb", "fa", "ps"), range(1200, 1600)) | {"ne": range(2060, 2200)}

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_WRITTEN = rf"(?:[a-z]{{3,9}},? )?(?:{_MONTH} {_DAY}|{_DAY}[ -]{_MONTH}),?[ -]\d{{4}}"
_COMPLETE = lazy_regex(
    rf"(?:\d{{4}}-\d\d-\d\d|{_WRITTEN})(?:$|[T ,])",
    re.IGNORECASE | re.ASCII,
)


def read_date(
    text: str,
    locale: Locale,
    *,
    now: datetime | None = None,
    zone: tzinfo | None = None,
    order: str | None = None,
    shown: str | None = None,
    future: bool = False,
    whole: bool = False,
) -> Date | None:
    """Read one date or range, or refuse with None.

    `zone` is that of times which name none, and of relative days. `order` is the field's own option, and
    `shown` what its other values have proved. With `future`, a missing year is the next one, not the latest,
    unless a label says otherwise. With `whole`, no unknown word is skipped as a label.
    """
    if len(text) > MAX_TYPED_LENGTH:
        return None
    text = fold_digits(text).strip()
    if "13" in text or "14" in text:
        text = to_gregorian(text, locale)
    try:
        iso = read_machine_form(text, zone) if text[:4].isdigit() or text[:1] == "/" else None
    except ValueError:
        iso = None
    if iso and _is_gregorian(iso, locale):
        return new_date((iso, None, None, False, None, False))

    encoded = text.encode(errors="replace")
    shape = read_shape(encoded.translate(_TO_SHAPE), locale, whole)
    if shape is None:
        return None
    numbers = [*map(int, encoded.translate(_TO_NUMBERS).split()), *_CONSTANTS]
    resolver = Resolver(numbers, now, zone, future, locale.region, shape.thai)
    valid = {}
    for name, (start, end) in shape.readings.items():
        try:
            found = resolver.resolve(start, end)
        except ValueError, OverflowError, OSError, ZoneInfoNotFoundError:
            continue
        if _is_gregorian(found.start, locale) and (not found.end or _is_gregorian(found.end, locale)):
            valid[name] = found
    chosen = choose(valid, shape, locale, order, shown) if shape.separator else valid.get("")
    return chosen._replace(lossy=True) if chosen and shape.lossy else chosen


def _is_gregorian(iso: str, locale: Locale) -> bool:
    if "1600" <= iso < "2060":
        return True
    year = int(iso[:4])
    return year not in BUDDHIST_YEARS and year not in _OTHER_CALENDARS.get(locale.language or "", ())


def detect_date(text: str) -> bool:
    """Whether the text is unmistakably one complete date: ISO 8601, or with an English month's name."""
    if len(text) < 10 or not _COMPLETE.match(text):
        return False
    found = read_date(text, UNKNOWN, whole=True)
    return found is not None and found.end is None
