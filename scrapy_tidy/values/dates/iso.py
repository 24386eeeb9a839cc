"""The forms that machines write: ISO 8601 and Unix times."""

import re
from datetime import UTC, date, datetime, tzinfo

from scrapy_tidy.patterns import lazy_regex

ISO = lazy_regex(
    r"\d{4}(?:-\d\d(?:-\d\d(?P<time>T\d\d:\d\d(?::\d\d(?:[.,]\d+)?)?(?:Z|[+-]\d\d(?::?\d\d){0,2})?)?)?)?",
    re.ASCII,
)
_COMPACT = lazy_regex(r"(?:19|20)\d{6}(?P<time>T\d{4}(?:\d\d)?(?:Z|[+-]\d{4})?|\d{6})?", re.ASCII)
_OTHER_DAY = lazy_regex(
    r"(\d{4}-(?:W\d\d-\d|\d\d-\d\d))(?:\+\d\d:\d\d)?", re.ASCII
)  # by week, or with a zone
_UNIX_TIME = lazy_regex(
    r"([1-9]\d{8,15}(?:\.\d+)?)|/Date\((\d{12,13})(?:[+-]\d{4})?\)/", re.ASCII
)  # or .NET's

YEARS = range(1000, 2200)  # outside them, four digits are more likely something else
_FIRST_SECOND, _LAST_SECOND = 631_152_000, 4_102_444_800  # 1990 and 2100


def read_machine_form(text: str, zone: tzinfo | None) -> str | None:
    """Raises ValueError for a date of the right form that doesn't exist."""
    if match := ISO.fullmatch(text):
        if match["time"]:
            return write_time(datetime.fromisoformat(text), zone)
        if len(text) < 10 and int(text[:4]) not in YEARS:
            return None
        _first_day(text)
        return text
    if match := _COMPACT.fullmatch(text):
        if match["time"]:
            return write_time(datetime.fromisoformat(f"{text[:8]}T{match['time'].lstrip('T')}"), zone)
        return date.fromisoformat(text).isoformat()
    if match := _OTHER_DAY.fullmatch(text):
        return date.fromisoformat(match[1]).isoformat()
    match = _UNIX_TIME.fullmatch(text)
    return from_timestamp(float(match[1] or match[2])) if match else None


def write_time(moment: datetime, zone: tzinfo | None) -> str:
    return (moment.replace(tzinfo=zone) if zone and not moment.tzinfo else moment).isoformat()


def _first_day(iso: str) -> date:
    return date.fromisoformat(f"{iso}-01-01"[:10])


def from_timestamp(number: float) -> str | None:
    """Read seconds, milliseconds or microseconds since 1970, or a year."""
    if isinstance(number, int) and number in YEARS:
        return str(number)
    for per_second in (1, 10**3, 10**6):
        if _FIRST_SECOND * per_second <= number < _LAST_SECOND * per_second:
            moment = datetime.fromtimestamp(number / per_second, UTC)
            return (moment if number % (86400 * per_second) else moment.date()).isoformat()
    return None


def time_since(iso: str, now: datetime) -> str | None:
    """How long ago a date was, by the calendar, and no more exactly than it is given."""
    match = ISO.fullmatch(iso)
    if not match:
        return None
    try:
        moment = datetime.fromisoformat(iso) if match["time"] else None
        day = moment.astimezone(now.tzinfo).date() if moment and moment.tzinfo else _first_day(iso)
    except ValueError, OverflowError:
        return None
    months = (now.year - day.year) * 12 + now.month - day.month
    if len(iso) == 4:
        return _count(now.year - day.year, "year") if day.year != now.year else "This year"
    if len(iso) == 7:
        return _count_months(months) if months else "This month"
    days = (now.date() - day).days
    if abs(days) <= 1:
        return ("Today", "Yesterday", "Tomorrow")[days]
    if abs(days) < 7:
        return _count(days, "day")
    if abs(days) < 30:
        return _count(int(days / 7), "week")
    if days > 0:
        return _count_months(max(1, months - (now.day < day.day)))
    return _count_months(min(-1, months + (now.day > day.day)))


def _count_months(months: int) -> str:
    return _count(months, "month") if abs(months) < 12 else _count(int(months / 12), "year")


def _count(amount: int, unit: str) -> str:
    span = f"{abs(amount)} {unit}{'s' * (abs(amount) != 1)}"
    return f"{span} ago" if amount > 0 else f"in {span}"
