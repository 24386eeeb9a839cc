"""Rewrites a date of the Persian (Solar Hijri) calendar as a Gregorian one."""

import re
from datetime import date

from scrapy_tidy.patterns import lazy_regex
from scrapy_tidy.values.locales import Locale

# Iran's names for each month, and then Afghanistan's.
_MONTHS = (
    *("فروردین حمل", "اردیبهشت ثور", "خرداد جوزا", "تیر سرطان", "مرداد امرداد اسد", "شهریور سنبله"),
    *("مهر میزان", "آبان ابان عقرب", "آذر اذر قوس", "دی جدی", "بهمن دلو", "اسفند حوت"),
)
_MONTH_NUMBERS = {name: number for number, names in enumerate(_MONTHS, 1) for name in names.split()}
_ARABIC = lazy_regex("[\u0600-\u06ff]")
_YEAR = r"(?<!\d)(?P<year>13\d\d|14[0-2]\d)(?!\d)"  # later years are more likely of the lunar calendar
_MONTH = rf"(?P<month>{'|'.join(_MONTH_NUMBERS)})(?:[ \u200c]?ماه)?"
_NAMED = lazy_regex(rf"(?<!\d)(?P<day>\d\d?)(?: ?ام)?[ /-]?{_MONTH}[ ,،/-]*{_YEAR}")
_IN_DIGITS = lazy_regex(rf"{_YEAR}([./-])(?P<month>\d\d?)\2(?P<day>\d\d?)(?!\d)")
_DAY_FIRST = lazy_regex(rf"(?<![\d./-])(?P<day>\d\d?)([./-])(?P<month>\d\d?)\2{_YEAR}")
_EPOCH = 226_895  # 1 Farvardin of year 1, as `date.toordinal` counts, under the 33-year cycle of leap years


def to_gregorian(text: str, locale: Locale) -> str:
    """Digits alone are of this calendar only where it is in use. An impossible date stays as it is."""
    # Arabic's yeh often stands for Persian's.
    if _ARABIC.search(text) and _NAMED.search(respelt := text.replace("ي", "ی")):
        text = _NAMED.sub(_rewrite, respelt)
    if locale.language in ("fa", "ps") or locale.region in ("IR", "AF"):
        return _DAY_FIRST.sub(_rewrite, _IN_DIGITS.sub(_rewrite, text))
    return text


def _rewrite(match: re.Match[str]) -> str:
    year, day = int(match["year"]), int(match["day"])
    month = _MONTH_NUMBERS.get(match["month"]) or int(match["month"])
    ordinal = _month_start(year, month) + day - 1
    following = _month_start(year + month // 12, month % 12 + 1)
    exists = 1 <= month <= 12 and day >= 1 and ordinal < following
    return date.fromordinal(ordinal).isoformat() if exists else match[0]


def _month_start(year: int, month: int) -> int:
    leap_days = (8 * year + 21) // 33
    return _EPOCH + 365 * (year - 1) + leap_days + 30 * (month - 1) + min(month - 1, 6)
