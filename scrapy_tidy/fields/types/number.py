"""The `number` type: the one number in a text."""

import re
from collections.abc import Mapping
from decimal import Decimal
from typing import Any, ClassVar

from scrapy_tidy.fields.context import Context
from scrapy_tidy.fields.field import Field
from scrapy_tidy.fields.reading import READ, Conventions, Reading
from scrapy_tidy.fields.types.base import NUMBERS, Advice, FieldType, Topic, is_number
from scrapy_tidy.patterns import lazy_regex
from scrapy_tidy.settings import converters as to
from scrapy_tidy.values.names import words_of
lazy from scrapy_tidy.values.amounts import numbers

SEPARATOR = "separator"  # the topic: which of "." and "," is decimal
MACHINE_SEPARATOR = "machine separator"  # what a bare 19.99 proves: nothing about how people write there
FORCED_SEPARATOR = "forced separator"  # as strong as the option, to check what an earlier cleaning made
GROUPED = "grouped"  # a reading's type: a number only in a column that has decimal commas

SEPARATOR_OPTION = {"decimal_separator": to.one_of("separator", (".", ","))}
SEPARATOR_ADVICE = {
    SEPARATOR: Advice(
        "could be thousands or decimals", "Set TIDY_LOCALE, or decimal_separator in TIDY_FIELDS."
    )
}

_PROOFS = {".": ((SEPARATOR, "."),), ",": ((SEPARATOR, ","),)}
_MACHINE_PROOFS = ((MACHINE_SEPARATOR, "."),)
_is_machine_spelling = re.compile(r"-?[0-9]+\.[0-9]+").fullmatch
_is_only_digits = re.compile(r"-?[0-9.,]+").fullmatch
_WITH_HEMISPHERE = lazy_regex(r"(\d+(?:[.,]\d+)?) ?°? ?([NSEW])")
_is_grouped = re.compile(r"[-−]?[1-9]\d{0,2}(?:[. ]\d{3}){1,2}(?:,\d+)?").fullmatch


def could_be_thousands(value: Any) -> bool:
    """Whether a CSV file would hold it as something like 1.234. Then only its raw_ field can tell."""
    return type(value) in (float, Decimal) and str(value)[-4:-3] == "." and 1 <= abs(value) < 1000


def separator_proofs(text: str, shows: str) -> tuple[tuple[str, str], ...]:
    return _MACHINE_PROOFS if shows == "." and _is_machine_spelling(text) else _PROOFS[shows]


def known_separator(text: str, shown: Conventions, topic: str = SEPARATOR) -> str | None:
    """What the column has proved that holds for this text. A machine's dot counts only for bare digits."""
    known = shown.get(topic)
    if MACHINE_SEPARATOR in shown and _is_only_digits(text):
        return "." if known in (None, ".") else None
    return known or None


class Number(FieldType):
    name = "number"
    noun = "a number"
    other_names: ClassVar[tuple[str, ...]] = ("float", "decimal")
    options = SEPARATOR_OPTION
    bounds = "number"
    classes = NUMBERS
    head_words = "latitude longitude lat lng lon"
    advice = SEPARATOR_ADVICE
    # Programs write a decimal point whatever a site's convention, so that tells nothing of other columns.
    topics: ClassVar[Mapping[str, Topic]] = {
        SEPARATOR: Topic("decimal_separator", {",": "with decimal commas"})
    }
    is_integer: ClassVar[bool] = False

    def __init__(self, field: Field) -> None:
        super().__init__(field)
        self._separator = field.option("decimal_separator")
        is_named_so = not set(Number.head_words.split()).isdisjoint(words_of(field.leaf))
        self._is_coordinate = field.type == Number.name and is_named_so

    def read(self, text: str, context: Context, shown: Conventions) -> Reading | None:
        separator, number = shown.get(FORCED_SEPARATOR) or self._separator, text
        if self._is_coordinate:  # too small to have thousands
            separator = "," if "," in text else "."
            if bearing := _WITH_HEMISPHERE.fullmatch(text):
                number = ("-" if bearing[2] in "SW" else "") + bearing[1]
        found = numbers.read_number(
            number,
            self.field.locale or context.locale,
            integer=self.is_integer,
            whole=self.whole,
            separator=separator,
            shown=known_separator(text, shown) if shown else None,
        )
        if found is None:
            return self._read_otherwise(text, context, shown)
        value, guess, shows, is_open, lossy, unit = found
        keeps_raw = lossy or (type(value) is float and could_be_thousands(value) and repr(value) != text)
        proves = separator_proofs(text, shows) if shows else ()
        return Reading(value, READ, None, keeps_raw, guess, None, proves, is_open, unit)

    def detect(self, text: str, context: Context, shown: Conventions) -> Reading | None:
        if shown.get(FORCED_SEPARATOR) or self._separator:
            is_bare = self._is_bare(text, context, ".") or self._is_bare(text, context, ",")
        else:
            is_bare = self._is_bare(text, context, shown.get(SEPARATOR))
        return self.read(text, context, shown) if is_bare else None

    def detect_in_column(self, text: str, context: Context, shown: Conventions) -> Reading | None:
        """Alone, "8,10" might be a pair of sizes, and "1.200" or "560 001" a code."""
        if self._is_bare(text, context, ","):
            return self.read(text, context, shown)
        reading = self.read(text, context, shown) if _is_grouped(text) else None
        if reading:
            reading.type, reading.is_open = GROUPED, True
        return reading

    def convert(self, value: Any, context: Context) -> Reading | None:
        return Reading(value, is_rewritten=could_be_thousands(value)) if is_number(value) else None

    def _read_otherwise(self, text: str, context: Context, shown: Conventions) -> Reading | None:
        """For text that is no number of this type."""
        return None

    def _is_bare(self, text: str, context: Context, separator: str | None) -> bool:
        locale = self.field.locale or context.locale
        return numbers.is_bare_number(text, locale, separator or None)
