"""Setting values. Each function reads a Python value or the string of `-s`, or raises ValueError."""

import json
import math
import re
from collections.abc import Callable, Iterable, Mapping
from datetime import UTC, date, datetime, tzinfo
from os import PathLike, fspath
from typing import Any
lazy from zoneinfo import ZoneInfo, available_timezones

from scrapy_tidy.errors import SettingsError, unknown
lazy from scrapy_tidy.values.amounts.currencies import is_currency
lazy from scrapy_tidy.values.locales import is_known_tag

Converter = Callable[[Any], Any]


def convert[T](where: str, converter: Callable[[Any], T], value: Any) -> T:
    try:
        return converter(value)
    except ValueError as error:
        raise SettingsError(f"{where}: {error}") from None


def convert_all(what: str, converters: Mapping[str, Converter], given: Any) -> dict[str, Any]:
    """Read a dict of named options. None stays None, so that it can switch an inherited option off."""
    values = {}
    for name, value in mapping(given).items():
        if name not in converters:
            raise unknown(what, name, converters)
        values[name] = None if value is None else convert(name, converters[name], value)
    return values


def text(value: Any) -> str:
    if isinstance(value, PathLike):
        value = fspath(value)
    if not isinstance(value, str):
        raise ValueError(f"expected text, got {type(value).__name__}")
    return value


def boolean(value: Any) -> bool:
    word = str(value).strip().lower()
    if word not in ("true", "1", "yes", "false", "0", "no"):
        raise ValueError(f"expected true or false, got {value!r}")
    return word in ("true", "1", "yes")


def number(value: Any) -> float:
    try:
        result = float(value)
    except TypeError, ValueError, OverflowError:
        result = math.nan
    if isinstance(value, bool) or not math.isfinite(result):
        raise ValueError(f"expected a number, got {value!r}")
    return value if isinstance(value, int) else result


def positive(value: Any) -> float:
    if number(value) <= 0:
        raise ValueError(f"expected a number above 0, got {value!r}")
    return number(value)


def count(value: Any) -> int:
    if number(value) < 0 or number(value) % 1:
        raise ValueError(f"expected a whole number, 0 or more, got {value!r}")
    return int(number(value))


def share(value: Any) -> float:
    if not 0 <= number(value) <= 1:
        raise ValueError(f"expected a share from 0 to 1, got {value!r}")
    return number(value)


def one_of(what: str, choices: Iterable[str]) -> Callable[[Any], str]:
    def choose(value: Any) -> str:
        for choice in choices:
            if isinstance(value, str) and choice.lower() == value.strip().lower():
                return choice
        raise unknown(what, value, choices)

    return choose


def _from_json(value: str) -> Any:
    try:
        return json.loads(value)
    except ValueError as error:
        raise ValueError(f"not valid JSON ({error}). Names and text need double quotes.") from None


def mapping(value: Any) -> dict[Any, Any]:
    if isinstance(value, str):
        value = _from_json(value)
    if not isinstance(value, Mapping):
        raise ValueError(f"expected a dict, got {type(value).__name__}")
    return dict(value)


def sequence(value: Any) -> tuple[Any, ...]:
    """A list, a JSON array, or `a,b,c`."""
    if isinstance(value, str):
        if value.lstrip().startswith("["):
            return tuple(_from_json(value))
        return tuple(part.strip() for part in value.split(",") if part.strip())
    if isinstance(value, Mapping | bytes) or not isinstance(value, Iterable):
        raise ValueError(f"expected a list, got {type(value).__name__}")
    return tuple(value)


def ordered(value: Any) -> tuple[Any, ...]:
    if isinstance(value, set | frozenset):
        raise ValueError("expected a list: the order matters, and a set has none")
    return sequence(value)


def texts(value: Any) -> tuple[str, ...]:
    return tuple(map(text, sequence(value)))


def pattern(value: Any) -> re.Pattern[str]:
    try:
        return value if isinstance(value, re.Pattern) else re.compile(text(value))
    except re.error as error:
        raise ValueError(f"{value!r} is not a regular expression ({error})") from None


def any_pattern(value: Any) -> re.Pattern[str] | None:
    """One pattern or a list of them, as one. A comma belongs to the pattern."""
    is_one = isinstance(value, re.Pattern) or (isinstance(value, str) and not value.startswith('["'))
    patterns = [pattern(each) for each in ([value] if is_one else sequence(value))]
    if len(patterns) < 2:
        return patterns[0] if patterns else None
    if any(re.search(r"(?<!\\)\\[1-9]", each.pattern) for each in patterns[1:]):
        raise ValueError(r"in a list of patterns, refer to a group by name: (?P=name), not \1")
    return pattern("|".join(map(_scoped, patterns)))


def _scoped(compiled: re.Pattern[str]) -> str:
    flags = "".join(letter for letter in "aimsx" if compiled.flags & getattr(re, letter.upper()))
    return f"(?{flags}:{re.sub(r'^[(][?][aimsux]+[)]', '', compiled.pattern)})"


def locale(value: Any) -> str:
    if not is_known_tag(text(value)):
        raise ValueError(f"{value!r} is not a known language tag. Write it like 'de' or 'pt-BR'.")
    return text(value)


def currency(value: Any) -> str:
    code = text(value).strip().upper()
    if not is_currency(code):
        raise ValueError(f"{value!r} is not an ISO currency code. Write it like 'EUR'.")
    return code


def time_zone(value: Any) -> tzinfo:
    if isinstance(value, tzinfo):
        return value
    if re.fullmatch(r"[+-][01]\d:?[0-5]\d", text(value)):
        return datetime.strptime(value, "%z").tzinfo or UTC
    try:
        return ZoneInfo(value)
    except KeyError, ValueError, OSError:
        raise unknown("time zone", value, available_timezones()) from None


def moment(value: Any) -> datetime:
    if isinstance(value, datetime):
        return value
    try:
        return datetime.fromisoformat(value.isoformat() if isinstance(value, date) else text(value).strip())
    except ValueError:
        raise ValueError(f"expected a date like 2026-02-25 or 2026-02-25T14:30:00Z, got {value!r}") from None


def web_url(value: Any) -> str:
    if not re.match(r"https?://[^/\s]", text(value), re.IGNORECASE):
        raise ValueError("expected a URL that starts with http:// or https://")
    return text(value)
