"""Derived fields: which a reading adds, and how an earlier cleaning's are known again."""

from collections.abc import Container, Mapping, Sequence
from decimal import Decimal
from typing import Any

from scrapy_tidy.fields.context import Context
from scrapy_tidy.fields.describe import derived_names
from scrapy_tidy.fields.field import Field
from scrapy_tidy.fields.lists import without_blanks
from scrapy_tidy.fields.reading import MEMBER_MOVED, Reading
from scrapy_tidy.fields.records import COLLECTIONS, Record, is_empty
from scrapy_tidy.fields.types import TYPES
from scrapy_tidy.fields.types.number import could_be_thousands
from scrapy_tidy.fields.types.url import Url
from scrapy_tidy.fields.withheld import Withheld
from scrapy_tidy.formats.plain import to_text
from scrapy_tidy.values.leftovers import left_out


def reading_of_list(field: Field, values: Any, members: list[Reading]) -> Reading:
    """A list's derived fields are lists in step with it, but for a mark or a currency that all share."""
    kept = members if isinstance(values, tuple) else without_blanks(members, _are_urls(field, members))
    reading = Reading(_like(values, [member.value for member in kept]), scraped=values)
    for member in members:
        reading.keeps_raw |= member.keeps_raw
        reading.is_rewritten |= member.is_rewritten
        reading.refusal = MEMBER_MOVED if member.is_moved else reading.refusal
        reading.guess = reading.guess or member.guess
        reading.type = reading.type or member.type
    for name in dict.fromkeys(name for member in kept for name in member.derived or ()):
        column = [(member.derived or {}).get(name) for member in kept]
        first = next(each for each in column if each is not None)
        is_currency = name == derived_names(field).get("currency")
        reading.derive(
            name, first if first is True or (is_currency and {first, None} >= set(column)) else column
        )
    return reading


def _are_urls(field: Field, members: Sequence[Reading]) -> bool:
    types = {member.type for member in members if member.value is not None}
    return field.type == Url.name or types == {Url.name}


def _like(values: Any, results: list[Any]) -> Any:
    """The results in the kind of collection that the values came in."""
    try:
        if hasattr(values, "_make"):  # a named tuple
            return values._make(results)
        return type(values)(results) if type(values) in COLLECTIONS else results
    except TypeError:  # a set's member became a list
        return results


def with_raw_field(
    derived: Mapping[str, Any], field: Field, reading: Reading, context: Context
) -> Mapping[str, Any]:
    """Add the raw_ field, which keeps what was scraped. Refused text never overwrites the spider's own."""
    name, scraped = field.raw_name, reading.scraped
    if name is None:
        return derived
    if reading.refusal and reading.is_moved:
        own = context.record.get(name)
        name = name if is_empty(own) or is_written_as(scraped, own) else f"raw_{name}"
    elif type(scraped) is not str and could_be_thousands(scraped):
        scraped = f"{scraped}0"  # A typed 1.234 is kept as 1.2340, which no locale takes for a thousand.
    return {**derived, name: scraped}


def is_written_as(result: Any, value: Any) -> bool:
    """Whether `value` is `result`, as it is or after a trip through a file."""
    if result is None or value is None:
        return result is None and is_empty(value)
    if isinstance(value, str) and not isinstance(result, str | Decimal):
        written = repr(result) if isinstance(result, float) else to_text(result).lower()
        return value.lower() in (written, written.removesuffix(".0"))
    try:
        if Decimal in (type(result), type(value)):
            return Decimal(str(result)) == Decimal(str(value))
        return bool(result == value)
    except ArithmeticError, ValueError:  # no number; or an array, whose == gives no yes or no
        return False


def reproduced_fields(name: Any, reading: Reading, record: Mapping[Any, Any]) -> Record | None:
    """If a reading of its raw_ text gives a field's value: that, and the derived fields that it gives too."""
    result, value = reading.value, record[name]
    if not is_written_as(result, value):
        return None
    derived = {
        key: each for key, each in (reading.derived or {}).items() if is_written_as(each, record.get(key))
    }
    return {name: Decimal(str(value)) if Decimal in (type(result), type(value)) else result, **derived}


def wanted_fields(
    source: Field, reading: Reading, derived: Mapping[str, Any], places: Container[Any], withheld: Withheld
) -> Mapping[str, Any]:
    """Apply TIDY_DERIVED. An item gets the derived fields that it has `places` for, and the needed ones."""
    new = [name for name in derived if name not in places]
    if source.options.derived == "needed":
        new = [name for name in new if name == source.raw_name and not _needs_raw(reading)]
    elif reading.is_moved and source.raw_name in new:
        withheld.refused.append(source.path)
    return withheld.sift(source, derived, new)


def _needs_raw(reading: Reading) -> bool:
    """Whether its text was refused, guessed, or says more than the value and its other derived fields."""
    if reading.refusal or reading.guess or reading.is_rewritten:
        return True
    is_habit = reading.type in TYPES and TYPES[reading.type].always_keeps_raw
    return not is_habit or bool(left_out(reading.scraped, reading.value, reading.type))
