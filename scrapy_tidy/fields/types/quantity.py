"""The `quantity` type: a measure, with its unit and upper end."""

from typing import Any

from scrapy_tidy.errors import SettingsError
from scrapy_tidy.fields.context import Context
from scrapy_tidy.fields.field import Field
from scrapy_tidy.fields.reading import READ, Conventions, Reading
from scrapy_tidy.fields.types.base import NUMBERS, Advice, FieldType, is_number
from scrapy_tidy.fields.types.number import (
    FORCED_SEPARATOR,
    SEPARATOR_ADVICE,
    SEPARATOR_OPTION,
    Number,
    could_be_thousands,
    known_separator,
    separator_proofs,
)
lazy from scrapy_tidy.values.amounts.quantities import read_quantity
lazy from scrapy_tidy.values.amounts.units import unit_named


def _unit(value: Any) -> str:
    unit = unit_named(value) if isinstance(value, str) else None
    if unit is None:
        raise SettingsError(f"Unknown unit {value!r}. Use a symbol such as 'm²', 'ft²', 'kg', 'km' or 'min'.")
    return unit.symbol


class Quantity(FieldType):
    name = "quantity"
    noun = "a quantity"
    other_names = ("measure", "measurement", "duration")
    options = {"unit": _unit, **SEPARATOR_OPTION}
    bounds = "number"
    classes = NUMBERS
    derived = ("unit", "max")
    always_keeps_raw = True
    looks_at = ("_unit",)
    advice = {
        **SEPARATOR_ADVICE,
        "unit": Advice("the unit's spelling has two meanings", "Set unit in TIDY_FIELDS."),
    }
    topics = Number.topics
    is_split_over_nodes = True

    def __init__(self, field: Field) -> None:
        super().__init__(field)
        self._unit, self._separator = field.option("unit"), field.option("decimal_separator")

    def read(self, text: str, context: Context, shown: Conventions) -> Reading | None:
        found = read_quantity(
            text,
            self.field.locale or context.locale,
            unit=self._unit,
            separator=shown.get(FORCED_SEPARATOR) or self._separator,
            shown=known_separator(text, shown) if shown else None,
        )
        if found is None:
            return None
        value, maximum, unit, guess, shows, is_open = found
        derived: dict[str, Any] = {self.names["unit"]: unit} if unit else {}
        if maximum is not None:
            derived[self.names["max"]] = maximum
        proves = separator_proofs(text, shows) if shows else ()
        return Reading(value, READ, derived, True, guess, None, proves, is_open)

    def convert(self, value: Any, context: Context) -> Reading | None:
        """A bare number is in the unit that the record gives beside it, or else in the field's."""
        if not is_number(value):
            return None
        stated = context.beside.get(self.names["unit"])
        if self._unit and isinstance(stated, str) and stated.strip() not in ("", self._unit):
            return None
        reading = Reading(float(value), keeps_raw=could_be_thousands(value))
        if self._unit:
            reading.derive(self.names["unit"], self._unit)
        return reading
