"""Turns tokens into the parts of one date.

Each token is one character, its *symbol*, so each rule is a regular expression. `3 May 2026` is `nMy`.

    n t y x   a number of one, two, four, or any other count of digits
    c         a number in words
    M         a month's name; `o` marks the number before it as a month (3月), `p` the one after (tháng 3)
    W V       a weekday's name, and its abbreviation; `w` marks the number after it as one (thứ 2)
    Y O K D   years, months, weeks, days
    H I S     hours, minutes, seconds
    < >       ago, and from now; `e` is an "ago" that is only implied (2h)
    R L       a whole relative date (yesterday), and a relative weekday (last Friday)
    A N C     a part of the day (pm), noon or midnight, and o'clock
    Z E       a time zone, and an era that counts years from another start (令和)
    T F       "to" and "between", in a range
    _ B ! ?   a filler (of), a label (Posted), a word that changes a date's meaning (before), any other word
    - ~ m     a hyphen between its neighbours, a dash, and a minus before a number
"""

import re
from collections.abc import Iterator
from itertools import chain, islice, product
from typing import NamedTuple

from scrapy_tidy.patterns import lazy_regex
from scrapy_tidy.values.dates.symbols import UNITS, Choices, Token, constant, symbols_of

ZERO = constant(0)
_MAX_TRIES, _MAX_WORDS, _MAX_NUMBERS = 64, 26, 9


class Clock(NamedTuple):
    hour: int
    minute: int = ZERO
    second: int = ZERO
    fraction: tuple[int, int] = (ZERO, 0)  # and its count of digits
    day_part: int | None = None
    zone: str | None = None
    offset: tuple[int, int, int | None] | None = None  # sign, hours, minutes; without those, hours are hhmm


class Step(NamedTuple):
    """So many units from now."""

    unit: str
    factor: int
    amount: int
    fraction: tuple[int, int] = (ZERO, 0)


class Point(NamedTuple):
    """One date, in slots."""

    year: int | None = None
    month: int | None = None
    day: int | None = None
    clock: Clock | None = None
    weekday: int | None = None
    direction: int | None = None  # last, this or next, of a weekday
    steps: tuple[Step, ...] = ()
    implied: bool = False  # nothing says which way the steps go
    tense: str = ""  # the way that its label points: "<" for "Posted", ">" for "Closes"
    short_year: bool = False
    era: int = 0
    lossy: bool = False  # unknown words stand beside it
    bare: bool = False  # two numbers, which alone may be a fraction, a decimal, or a month and year
    padded: bool = False  # 25/02, unlike 3/4
    separator: str = ""  # of a date in digits, whose parts may be in any of `orders`
    orders: frozenset[str] = frozenset({"DMY", "MDY", "YMD"})

    def is_time_only(self) -> bool:
        return self == Point(clock=self.clock)

    def is_two_numbers(self) -> bool:
        return self.bare and not self.clock and self.weekday is None


Ends = tuple[Point, Point | None]


def _compile(pattern: str) -> re.Pattern[str]:
    """`#` is a number of one or two digits, a space is any marks and fillers, and `(name=` names a group."""
    pattern = pattern.replace("#", "[nt]").replace(" ", "[-~m_.,/|Z]*+")
    return lazy_regex(re.sub(r"\((\w+)=", r"(?P<\1>", pattern))


_SECONDS = r"(second=t)(?:[.,](fraction=[ntyx])(?![./-]#|\.?[MY]|(?<=,y)))?"
# A hyphen after a time starts a range, unless seconds or a zone's name come first, or four digits follow.
_SIGN = r"(sign=\+|(?:(?<=Z)|(?<=:t:t)|(?<=:t:tA)|(?<=t[.,][ntyx])|(?=.y))[-m])"
_OFFSET = rf"(?:(?:[,_]*Z)?,?{_SIGN}(?:(hhmm=y)|(hh=#)(?::(mm=t))?))?"

_CLOCKS = [
    _compile(rf"(?:(before=A)\.?)?(?<!\+)(?<![nt]:){time}(?:\.?_*(after=A))?\.?{_OFFSET}")
    for time in (
        rf"(hour=#):(minute=t)(?::{_SECONDS})?(?:[CH]e?)?",
        r"(hour=#)\.(minute=t)(?:C|(?:\.(second=t))?(?=\.?_*A))",
        r"(hour=#)C(?:(minute=#)(?:Ie?(?:(second=#)Se?)?)?)?",
        r"(hour=#)(?:C|(?=_*A))",
        r"(?:(?<![./-])|(?<=[y_]\.))(?P<dotted>)(hour=#)\.(minute=t)(?:\.(second=t))?(?!\.?[-~m/T]?#)",
        r"(hour=N)",
    )
]
_NUMERIC = [
    _compile(rf" D?{date}Y? :? ")
    for date in (
        r"(year=y)(separator=[./-])(month=#)(?:\2(day=#))?",
        r"(day=#)(separator=[./-])(month=#)(?:\2'?(year=[nty])|\.?[,_]?(year2=y))?\.?",
        r"(month=#)(separator=[./-])(year=y)",
        r"(year=y):(month=t):(day=t)",
    )
]
# A number of two digits is a year only where it can't be a day or an hour.
_SHORT_YEAR = [
    _compile(rf" {date}(?![~m-]\|) ")
    for date in (
        r"(day=#)[_.]?(month=M)\.?,?(year=t)Y?",
        r"(day=#)([/-])(month=M)\.?\2(year=t)",
        r"(month=M)([/-])(day=#)\2(year=t)",
    )
]
_DAY = r"D?(day=#)D? "
_MONTH = r"(?:O?(month=M)'??O?|(month2=#)-?o|p\.?(month3=#)) "
_YEAR = r"(?:(?:Y? (year=y)\.?Y?|'(year2=t)|(era=E)(year3=[ntx])Y|(year4=t)Y(?=#o))'? )"
_NAMED = [
    _compile(f" {date}:? ")
    for date in (
        f"{_DAY}'?{_MONTH}{_YEAR}?",
        f"(?!M-t(?!.*y)){_MONTH}(?:{_DAY})?{_YEAR}?",  # Mar-26 may be a month and year
        f"{_YEAR}(?:{_MONTH}(?:{_DAY})?)?",
        f"{_YEAR}{_DAY}{_MONTH}",
        f"{_DAY}{_YEAR}?",
    )
]
_AMOUNT = r"(?:[ntyx](?:[.,]#)?|c)"
_STEPS = _compile(rf"(?:{_AMOUNT}[{UNITS}])+|(?:[{UNITS}][ntc])+")
_TERSE = _compile(rf"(?:#[{UNITS}]e)+\.?")
_HOURS_AFTER_UNIT = _compile(rf"[{UNITS}e],?#C(?:#Ie?)?$")
_BETWEEN_STEPS = _compile(r"[_<>e'A|]|(?<![ntyx])[.,]|[.,](?!#)|(?<=[ntyx])-(?=[A-Z])")
_RELATIVE_WORD = _compile(r" A?R A? [WV]? ")
_WEEKDAY = _compile("[WVL]|wn")
_NOTHING = _compile(" ")


def readings(words: list[Choices], bare_hour: bool = False) -> Iterator[Point]:
    """Every way to read the words as one date, trying their likeliest meanings first."""
    if len(words) > _MAX_WORDS or sum(choices[0][0].symbol in "ntyx" for choices in words) > _MAX_NUMBERS:
        return
    usable = ([meaning for meaning in choices if meaning[0].symbol != "T"] for choices in words)
    for meanings in islice(product(*usable), _MAX_TRIES):
        yield from _points(list(chain.from_iterable(meanings)), bare_hour)


def stands_alone(point: Point) -> bool:
    if point.steps:
        return True
    if point.day is None:
        if point.year is None:
            return point.month is None and point.weekday is not None
        return not point.clock and point.weekday is None
    if point.bare:
        return point.padded or bool(point.clock) or (point.weekday is not None and point.separator != ".")
    return point.month is not None


def _points(tokens: list[Token], bare_hour: bool) -> Iterator[Point]:
    """Every way to read the tokens as a time of day, a date, or both."""
    symbols = symbols_of(tokens)
    if point := _date(tokens):
        yield point
    if len({token for token in tokens if token.symbol == "Z"}) > 1:
        return
    # These need not be next to the time: "GMT 17:27", "last night at 11:30".
    elsewhere = {
        name: tokens[symbols.index(mark)]
        for mark, name in (("Z", "zone"), ("A", "before"))
        if mark in symbols
    }
    for pattern in _CLOCKS:
        for match in pattern.finditer(symbols):
            if point := _date([*tokens[: match.start()], Token("|"), *tokens[match.end() :]]):
                if "dotted" in pattern.groupindex and point.weekday is not None and point.day is None:
                    continue  # "Sat 19.09" may be a time or a day
                if point.steps and (
                    any(step.unit in "HIS" for step in point.steps)
                    or _HOURS_AFTER_UNIT.search(symbols, 0, match.end())
                ):
                    continue  # the "4h" of "4h 30m ago" or "3d 4h ago"
                yield point._replace(clock=_clock(elsewhere | _groups(match, tokens)))
    if bare_hour and symbols[-1:] in ("n", "t") and (point := _date([*tokens[:-1], Token("|")])):
        yield point._replace(clock=Clock(_slot(tokens[-1])))


def _groups(match: re.Match[str], tokens: list[Token]) -> dict[str, Token]:
    """The token at each group that matched. Names may repeat, with a digit after them."""
    return {name.rstrip("234"): tokens[match.start(name)] for name, text in match.groupdict().items() if text}


def _slot(token: Token) -> int:
    return int(token.value[0] if token.symbol in "ntyx" else token.value)


def _without(pattern: re.Pattern[str], tokens: list[Token]) -> list[Token]:
    dropped = {index for match in pattern.finditer(symbols_of(tokens)) for index in range(*match.span())}
    return [token for index, token in enumerate(tokens) if index not in dropped]


def _clock(parts: dict[str, Token]) -> Clock:
    hour, minute, second, minutes = (
        _slot(parts[name]) if name in parts else ZERO for name in ("hour", "minute", "second", "mm")
    )
    offset = None
    if "sign" in parts:
        sign = 1 if parts["sign"].symbol == "+" else -1
        offset = (
            (sign, _slot(parts["hhmm"]), None) if "hhmm" in parts else (sign, _slot(parts["hh"]), minutes)
        )
    fraction = parts["fraction"].value if "fraction" in parts else (ZERO, 0)
    day_part = parts.get("after") or parts.get("before")
    zone = parts["zone"].value if "zone" in parts else None
    return Clock(hour, minute, second, fraction, day_part.value if day_part else None, zone, offset)


def _date(tokens: list[Token]) -> Point | None:
    """Read what is left beside the time of day. Parts may be missing, for a range to supply."""
    symbols = symbols_of(tokens)
    if "R" in symbols:
        return _relative_word(tokens, symbols)
    if re.search("[<>e]", symbols):
        return _steps(tokens, symbols)
    weekdays = [tokens[match.start()] for match in _WEEKDAY.finditer(symbols)]
    if len(weekdays) > 1:
        return None
    weekday, direction = None, None
    if weekdays:
        tokens = _without(_WEEKDAY, tokens)
        weekday, direction = weekdays[0].value if "L" in symbols else (weekdays[0].value, None)
    if _NOTHING.fullmatch(symbols_of(tokens)):
        # An abbreviation may be any short word, so it needs a time beside it.
        return None if "V" in symbols and "|" not in symbols else Point(weekday=weekday, direction=direction)
    point = _calendar_date(tokens)
    return point._replace(weekday=weekday) if point and direction is None else None


def _calendar_date(tokens: list[Token]) -> Point | None:
    symbols = symbols_of(tokens)
    match = next(filter(None, (form.fullmatch(symbols) for form in _NUMERIC + _SHORT_YEAR + _NAMED)), None)
    if not match:
        return None
    parts = _groups(match, tokens)
    year, month, day = (_slot(parts[name]) if name in parts else None for name in ("year", "month", "day"))
    either_way = "separator" in parts and day is not None and month is not None and day < month
    separator = parts["separator"].symbol if either_way else ""

    era = parts["era"].value if "era" in parts else 0
    last = parts["year"].symbol if year is not None else "y"
    point = Point(year, month, day, short_year=last != "y" and not era, era=era, separator=separator)
    if not separator:
        return point
    orders = {"YMD"} if point.short_year and parts["day"].symbol == "t" else set()
    orders |= set() if last == "n" else {"DMY", "MDY"}
    bare = year is None and not (separator == "." and symbols.startswith(".", match.end("month")))
    return point._replace(orders=frozenset(orders), bare=bare, padded=bare and "t/t" in symbols)


def _relative_word(tokens: list[Token], symbols: str) -> Point | None:
    at = symbols.index("R")
    amount, unit = tokens[at].value
    steps = (Step(unit.symbol, unit.value * amount, constant(1)),)
    if (amount, unit.symbol) == (0, "K"):  # "this week" is no day, and ISO 8601's weeks are little known
        return None
    if _RELATIVE_WORD.fullmatch(symbols):
        return Point(steps=steps) if unit.symbol == "D" or not re.search("[WV]", symbols) else None
    rest = tokens[:at] + tokens[at + 1 :]
    if "R" in symbols_of(rest):
        return None
    if amount == 0 and re.match("R[-+~m]", symbols):  # now - 2 hours
        return _date([Token(">" if symbols[1] == "+" else "<"), *rest[1:]])
    point = _date(rest) if unit.symbol == "D" and "~" not in symbols else None  # Tomorrow, August 20
    if not point or point.day is None or point.month is None:
        return None
    return point._replace(steps=steps) if point.year is None else point


def _steps(tokens: list[Token], symbols: str) -> Point | None:
    directions = set(symbols) & set("<>")
    implied = bool(_TERSE.fullmatch(symbols))
    tokens = _without(_BETWEEN_STEPS, tokens)
    symbols = symbols_of(tokens)
    if not (implied or len(directions) == 1) or not _STEPS.fullmatch(symbols):
        return None
    units = [token for token in tokens if token.symbol in UNITS]
    if len(set(units)) < len(units):
        return None
    sign = 1 if ">" in directions else -1
    steps = []
    for unit, amount in zip(units, re.finditer("[ntyxc]([.,][nt])?", symbols), strict=True):
        step = Step(unit.symbol, sign * unit.value, _slot(tokens[amount.start()]))
        steps.append(step._replace(fraction=tokens[amount.end() - 1].value) if amount[1] else step)
    return Point(steps=tuple(steps), implied=implied)
