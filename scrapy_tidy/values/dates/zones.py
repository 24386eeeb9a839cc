"""Time zones by their abbreviations."""

import re
from datetime import datetime, timedelta, timezone, tzinfo
from functools import cache, lru_cache
from zoneinfo import ZoneInfo

lazy from babel.core import get_global

from scrapy_tidy.values.dates.sources import dateparser_module

# North America's names for a zone in any season.
_SEASONLESS = {
    "ET": "America/New_York",
    "CT": "America/Chicago",
    "MT": "America/Denver",
    "PT": "America/Los_Angeles",
}
# In wide use for more than one zone. The page's country may settle these; else the commonest is a guess.
_UNCLEAR = {"IST": 5.5, "CST": -6, "AST": -4, "GST": 4, "AMT": 4, "ECT": -5, "SST": 8, "ACT": -5, "BDT": 6}
# Clear, except in the countries that use them for a zone of their own.
_BORROWED = {("BST", "BD"): 6, ("AST", "SA"): 3, ("EST", "AU"): 10, ("CST", "AU"): 9.5, ("MST", "MY"): 8}


@cache
def _offsets() -> dict[str, int]:
    groups = dateparser_module("timezones").timezone_info_list
    listed = {name: offset for group in groups for name, offset in group["timezones"] if name.isalpha()}
    return listed | {"МСК": listed["MSK"]}


def zone_names(text: str) -> list[str]:
    """Many abbreviations are also words (EAT, WET), so they count only in capitals."""
    words = re.findall(r"(?<![^\W\d])(?:[A-ZČ]{1,5}|(?i:utc|gmt|мск|[ecmp][sd]t|z))(?![^\W\d])", text)
    return [word.upper() for word in words if word.upper() in _offsets() or word in _SEASONLESS]


@lru_cache(maxsize=1024)
def zone_named(name: str, region: str | None) -> tuple[tzinfo, bool]:
    """The zone, and whether it is a guess."""
    if name in _SEASONLESS or "/" in name:
        return ZoneInfo(_SEASONLESS.get(name, name)), False
    if region and (name, region) in _BORROWED:
        return timezone(timedelta(hours=_BORROWED[name, region])), False
    if region and name.endswith(("ST", "DT")):
        for key in get_global("territory_zones").get(region, ()):
            for month in (1, 7):
                moment = datetime(2025, month, 15, tzinfo=ZoneInfo(key))
                if moment.tzname() == name:
                    return timezone(moment.utcoffset() or timedelta()), False
    if name in _UNCLEAR:
        return timezone(timedelta(hours=_UNCLEAR[name])), True
    return timezone(timedelta(seconds=_offsets()[name])), False
