"""Places a date on the calendar, from the parts that the grammar found and the text's numbers."""

from calendar import monthrange
from collections.abc import Callable
from datetime import date, datetime, timedelta, timezone, tzinfo
from functools import partial
from typing import Any, NamedTuple

from scrapy_tidy.values.dates.grammar import Clock, Point
from scrapy_tidy.values.dates.iso import YEARS
from scrapy_tidy.values.dates.zones import zone_named

BUDDHIST_YEARS = range(2443, 2644)  # 1900 to 2100
_BUDDHIST_ERA = 543
_SHORT_YEARS_AHEAD = 20
_SECONDS = {"K": 604800, "D": 86400, "H": 3600, "I": 60, "S": 1}
_DAY = timedelta(days=1)
_OVERDUE = timedelta(days=182)  # how long a page may go on showing a deadline that has passed


class Date(NamedTuple):
    start: str
    end: str | None = None
    guess: str | None = None  # "order", "page order", "year", "day" or "zone"
    relative: bool = False  # it depends on `now`
    shows: str | None = None  # the order, "DMY" or "MDY", that the text proves
    lossy: bool = False  # words were skipped, which may say more


new_date: Callable[[tuple[Any, ...]], Date] = partial(tuple.__new__, Date)  # twice as quick as `Date`


class Resolver:
    """Turns the grammar's points into dates, with the numbers of one text.

    Raises ValueError or OverflowError for a date that doesn't exist, or that needs an unknown `now`.
    """

    __slots__ = ("future", "guess", "now", "numbers", "region", "relative", "thai", "zone")

    def __init__(
        self,
        numbers: list[int],
        now: datetime | None,
        zone: tzinfo | None,
        future: bool,
        region: str | None,
        thai: bool,
    ) -> None:
        self.numbers = numbers
        self.now = now
        self.zone = zone
        self.future = future
        self.region = region
        self.thai = thai

    def resolve(self, start: Point, end: Point | None) -> Date:
        self.guess: str | None = None
        self.relative = False
        if end is None:
            first = self._day(start)
            text = _write(self._at(first, start.clock) if start.clock else first, start)
            return new_date((text, None, self.guess, self.relative, None, False))
        if end.is_time_only():
            first, last = self._hours(start, end)
        else:
            first, last = self._days(start, end)
        return Date(_write(first, start), _write(last, end), self.guess, self.relative)

    def _hours(self, start: Point, end: Point) -> tuple[date, date]:
        assert start.clock
        assert end.clock
        day = self._day(start)
        first, last = self._at(day, start.clock), self._at(day, end.clock)
        if start.clock.day_part is None and end.clock.day_part is not None:  # 6-9pm, 11-2pm, 9-1am
            first = last - (last - first) % timedelta(hours=12) if first.hour <= 12 else first
            if first.date() < day:
                first, last = first + _DAY, last + _DAY
        elif end.clock.day_part is None and start.clock.day_part is not None and last.hour <= 12:
            last = first + (last - first) % timedelta(hours=12)
        elif last < first and end.clock.day_part is None and first.hour <= 12:
            raise ValueError("10:00-2:00 may end in the afternoon or at night")
        return first, last + _DAY if last < first else last

    def _days(self, start: Point, end: Point) -> tuple[date, date]:
        """An end without a year takes the nearest one on its own side of the other end."""
        if start.year is None and not start.steps and (end.year is not None or self._looks_ahead(start)):
            last = self._day(end)
            first = self._day(start, last.year)
            if first.toordinal() > last.toordinal() and start.month != end.month:
                first = self._day(start, last.year - 1)
        else:
            first = self._day(start)
            last = self._day(end, first.year)
            if last.toordinal() < first.toordinal() and start.month != end.month:
                last = self._day(end, first.year + 1)
        if last.toordinal() < first.toordinal():
            raise ValueError("the range runs backwards")
        first = self._at(first, start.clock) if start.clock else first
        last = self._at(last, end.clock) if end.clock else last
        if start.clock and end.clock and last < first:
            raise ValueError("the range runs backwards")
        return first, last

    def _now(self) -> datetime:
        if self.now is None:
            raise ValueError("the date depends on when it was written")
        self.relative = True
        return self.now.astimezone(self.zone) if self.zone else self.now

    def _day(self, point: Point, year: int | None = None) -> date:
        if point.steps:
            stepped = self._stepped(point)
            stated = [self.numbers[slot] for slot in (point.month, point.day) if slot is not None]
            if stated and stated != [stepped.month, stepped.day]:
                raise ValueError("the day and its name disagree")
            return stepped
        numbers = self.numbers
        month = 1 if point.month is None else numbers[point.month]
        day = 1 if point.day is None else numbers[point.day]
        if point.year is not None:
            return date(self._year(numbers[point.year], point), month, day)
        if point.month is None:
            return self._weekday(point)
        return date(year, month, day) if year else self._nearest(month, day, point)

    def _looks_ahead(self, point: Point) -> bool:
        return point.tense == ">" if point.tense else self.future

    def _year(self, year: int, point: Point) -> int:
        if point.short_year:
            if self.thai and year >= 43:  # 2543 was 2000
                return 2500 + year - _BUDDHIST_ERA
            latest = self.now.year + _SHORT_YEARS_AHEAD if self.now else 2049
            return latest - (latest - year) % 100
        year += point.era - (_BUDDHIST_ERA if self.thai and year in BUDDHIST_YEARS else 0)
        # In digits alone, an early year is far more often of the Islamic or Persian calendar.
        if year not in YEARS or (year < 1600 and (point.month or 0) >= 0):
            raise ValueError("not a Gregorian year")
        return year

    def _nearest(self, month: int, day: int, point: Point) -> date:
        """The latest such day, or the next. A weekday may point to the other side of today."""
        today = self._now().date()
        self.guess = "year"
        step = 1 if self._looks_ahead(point) else -1
        if step > 0 and not self.future:
            today -= _OVERDUE
        side = ((month, day) > (today.month, today.day)) - ((month, day) < (today.month, today.day))
        year = today.year + step * (side == -step)
        if point.weekday is not None:
            for candidate in (year, year - step):
                if (
                    day <= monthrange(candidate, month)[1]
                    and date(candidate, month, day).weekday() == point.weekday
                ):
                    return date(candidate, month, day)
        while (month, day) == (2, 29) and monthrange(year, 2)[1] < 29:
            year += step
        return date(year, month, day)

    def _weekday(self, point: Point) -> date:
        assert point.weekday is not None
        today = self._now().date()
        ahead = (point.weekday - today.weekday()) % 7
        if point.direction:
            return today + timedelta(ahead - 7 if point.direction < 0 else ahead or 7)
        return today + timedelta(ahead if self._looks_ahead(point) or point.direction == 0 else -(-ahead % 7))

    def _stepped(self, point: Point) -> date:
        now, numbers = self._now(), self.numbers
        if point.implied and self._looks_ahead(point):
            raise ValueError("a length of time")
        months = days = elapsed = 0.0
        timed = False
        for unit, factor, slot, (fraction, digits) in point.steps:
            amount = factor * (numbers[slot] + numbers[fraction] / 10**digits if digits else numbers[slot])
            if unit in "YO":
                months += amount * 12 if unit == "Y" else amount
            elif unit in "KD":
                days += amount * _SECONDS[unit]
            else:
                elapsed += amount * _SECONDS[unit]
                timed = True
        if months % 1:
            raise ValueError("months differ in length")
        if months:
            year, month = divmod(now.year * 12 + now.month - 1 + int(months), 12)
            now = now.replace(year, month + 1, min(now.day, monthrange(year, month + 1)[1]))
        if days:
            now += timedelta(0, days)
        if not timed:
            if not point.clock and all(step.factor and step.unit in "YOK" for step in point.steps):
                self.guess = "day"  # "2 years ago" is rounded
            return now.date()
        # Days go by the calendar, but hours by the time that passed, across a change of the clocks too.
        return datetime.fromtimestamp((now.timestamp() + elapsed) // 1, now.tzinfo)

    def _at(self, day: date, clock: Clock) -> datetime:
        numbers = self.numbers
        hour, minute = numbers[clock.hour], numbers[clock.minute]
        if clock.day_part is not None and (hour <= 12 or clock.day_part == 0):
            if hour > 12:
                raise ValueError("not in the morning")
            hour = ((hour - clock.day_part) % 12 + clock.day_part) % 24
        if hour == 24 and not minute:
            hour, day = 0, day + _DAY
        fraction, digits = clock.fraction
        microsecond = numbers[fraction] * 10**6 // 10**digits if digits else 0
        zone = self._zone(clock) if clock.zone or clock.offset else self.zone
        return datetime(day.year, day.month, day.day, hour, minute, numbers[clock.second], microsecond, zone)

    def _zone(self, clock: Clock) -> tzinfo:
        if clock.offset:
            sign, first, second = clock.offset
            numbers = self.numbers
            hours, minutes = (
                divmod(numbers[first], 100) if second is None else (numbers[first], numbers[second])
            )
            if hours > 14 or minutes not in (0, 30, 45):
                raise ValueError("not an offset")
            return timezone(sign * timedelta(hours=hours, minutes=minutes))
        zone, guessed = zone_named(clock.zone, self.region)
        if guessed:
            self.guess = self.guess or "zone"
        return zone


def _write(moment: date, point: Point) -> str:
    text = moment.isoformat()
    if point.day is not None or point.clock:
        return text
    if point.year is None and point.month is None:
        unit, factor = point.steps[0][:2] if point.steps else ("", 1)
        return text if factor else text[: {"Y": 4, "O": 7}.get(unit)]  # "this month" names no day
    return text[: 4 if point.month is None else 7]
