"""The `date` type: ISO 8601 at the precision that the page gave, and the end of a range."""

import re
from collections.abc import Sequence
from datetime import UTC, date, datetime
from typing import Any

from scrapy_tidy.fields.context import Context
from scrapy_tidy.fields.field import Field
from scrapy_tidy.fields.reading import Conventions, Reading, refused
from scrapy_tidy.fields.types.base import Advice, FieldType, Topic, is_number
from scrapy_tidy.settings import converters as to
from scrapy_tidy.values.names import words_of
from scrapy_tidy.values.text.markup import is_markup, markup_to_text
lazy from scrapy_tidy.values import dates

ORDER = "order"  # the topic: whether the day or the month comes first

_LENGTH_AT = {"year": 4, "month": 7, "day": 10}  # of an ISO date, at each precision
_SMALLEST_TIMESTAMP = 10**8
_PARTICIPLES = ("published", "posted", "created", "updated", "modified", "added")
_AHEAD = ("deadline", "closing", "closes", "expires", "expiry", "expiration", "due", "until", "available")
_NO_MOMENTS = ("based", "depends", "hosted", "located", "priced", "runs", "sells", "valued", "works")
_is_in_digits = re.compile(r"\d\d?([./-])\d\d?\1\d{4}(?!\d)").match


class Date(FieldType):
    name = stage = "date"
    noun = "a date"
    options = {
        "date_order": to.one_of("date order", ("DMY", "MDY", "YMD")),
        "precision": to.one_of("precision", ("day", "month", "year")),
        "timezone": to.time_zone,
        "future": to.boolean,
    }
    bounds = "date"
    classes = (date, datetime)
    derived = ("end",)
    head_words = (
        "date datetime timestamp birthday dob deadline expiry published posted created updated modified "
        "added expires datum fecha"
    )
    trailing_words = ("time",)
    advice = {
        ORDER: Advice("day and month could be swapped", "Set TIDY_LOCALE, or date_order in TIDY_FIELDS."),
        "year": Advice("no year given", "Set TIDY_NOW, or future in TIDY_FIELDS, to choose the year."),
        "day": Advice("the day is not exact", "Set precision to month or year in TIDY_FIELDS."),
        "zone": Advice("ambiguous time zone", "Set TIDY_LOCALE with a region, such as en-US."),
        "now": Advice("relative to an unknown day", "Set TIDY_NOW to the time of the crawl."),
    }
    topics = {ORDER: Topic("date_order", {"DMY": "day first", "MDY": "month first"})}
    is_split_over_nodes = True

    @classmethod
    def is_named_by(cls, words: Sequence[str]) -> bool:
        verb, last = ["", *words][-2:]  # posted_at, but not located_at
        return last in ("at", "on") and verb.endswith(("ed", "s", "nt")) and verb not in _NO_MOMENTS

    @classmethod
    def is_ruled_out(cls, words: Sequence[str], before: str, head: str) -> bool:
        is_amount = before.endswith("s") or before in ("value", "amount", "total", "year")
        return head in _PARTICIPLES and is_amount  # books_published, value_added

    def __init__(self, field: Field) -> None:
        super().__init__(field)
        self._order = field.option("date_order")
        self._zone = field.option("timezone") or field.options.timezone
        self._length = _LENGTH_AT.get(field.option("precision"))
        # The day of "2 years ago" is a guess only if it is kept.
        self._no_guesses = ("page order", "day") if self._length in (4, 7) else ("page order",)
        self._future = _looks_ahead(field) if field.option("future") is None else field.option("future")

    def read(self, text: str, context: Context, shown: Conventions) -> Reading | None:
        if text == "TBD":
            return Reading(text)
        if "<" in text and not self.whole and is_markup(text):  # or the tags would be skipped as words
            visible = markup_to_text(text)
            if not is_markup(visible) and (reading := self.read(visible, context, shown)):
                return reading
        now, known = context.now, shown.get(ORDER) or None
        found = self._parse(text, context, now, known)
        if found is None:
            return refused("now") if now is None and self._lacks_only_now(text, context) else None
        start, end, guess, relative, shows, lossy = found
        reading = Reading(start[: self._length])
        reading.guess = None if guess in self._no_guesses else guess
        if shows:
            reading.proves = ((ORDER, shows),)
        else:
            reading.is_open = guess is not None or known is not None
        if end:
            reading.derive(self.names["end"], end := end[: self._length])
        # A bare year in the _end field would pass for a number, but for the text that reproduces it.
        reading.keeps_raw = bool(reading.guess or relative or lossy or (end and end.isdigit()))
        reading.is_relative = relative or start[:4] not in text
        return reading

    def detect(self, text: str, context: Context, shown: Conventions) -> Reading | None:
        return self.read(text, context, shown) if dates.detect_date(text) else None

    def detect_in_column(self, text: str, context: Context, shown: Conventions) -> Reading | None:
        return self.read(text, context, shown) if _is_in_digits(text) else None

    def convert(self, value: Any, context: Context) -> Reading | None:
        if is_number(value) and (not self.whole or value >= _SMALLEST_TIMESTAMP):
            moment = dates.from_timestamp(value if isinstance(value, int) else float(value))
            return Reading(moment[: self._length]) if moment else None
        if self.whole or not isinstance(value, date):
            return None
        if isinstance(value, datetime) and not value.tzinfo:
            value = value.replace(tzinfo=self._zone)
        return Reading(value.isoformat()[: self._length])

    def _parse(self, text: str, context: Context, now: datetime | None, shown: str | None) -> Any:
        return dates.read_date(
            text,
            self.field.locale or context.locale,
            now=now,
            zone=self._zone,
            order=self._order,
            shown=shown,
            future=self._future,
            whole=self.whole,
        )

    def _lacks_only_now(self, text: str, context: Context) -> bool:
        found = self._parse(text, context, datetime.now(UTC), None)
        return found is not None and (found.relative or found.guess == "year")


def _looks_ahead(field: Field) -> bool:
    """Whether a date with no year is the next one: a `deadline` is, and an event's `posted_at` isn't."""
    words = set(words_of(field.leaf))
    is_event = field.options.mode.name == "events"
    return not words.isdisjoint(_AHEAD) or (is_event and words.isdisjoint(_PARTICIPLES))
