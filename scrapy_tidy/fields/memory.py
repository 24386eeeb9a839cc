"""Real columns repeat themselves: brands, prices, dates, ratings. This has each short text read only once."""

from collections.abc import Callable
from typing import Any

from scrapy_tidy.fields.context import Context
from scrapy_tidy.fields.reading import UNREADABLE, Conventions, Reading
from scrapy_tidy.fields.steps import Read

_LONGEST_TEXT = 100
_MOST_READINGS = 20_000  # of all fields together
_TRIAL = 300  # texts that a field may have without a repeat
_WORTH_OF_A_HIT = 5  # in misses

Readings = dict[Any, tuple[Conventions, Reading]]


def remembering(read: Read, readings: Readings, on_giving_up: Callable[[], None]) -> Read:
    """The same function, quicker for a text that it has met. It gives up if too few texts come again."""
    credit, field = _TRIAL, object()

    def recall(value: Any, context: Context, shown: Conventions) -> Reading:
        nonlocal credit
        key = None
        if type(value) is str and len(value) <= _LONGEST_TEXT:
            key = field, context.setting, value
            if (known := readings.get(key)) and (known[0] is shown or not known[1].is_open):
                credit += _WORTH_OF_A_HIT
                return known[1]
        credit -= 1
        if credit <= 0:
            on_giving_up()
        reading = read(value, context, shown)
        if key and not reading.is_relative and reading.refusal in (None, UNREADABLE):
            if len(readings) >= _MOST_READINGS:
                readings.clear()
            readings[key] = shown, reading
        return reading

    return recall
