"""The `integer` type: a whole number, which is never rounded."""

from collections.abc import Sequence
from typing import Any

from scrapy_tidy.fields.context import Context
from scrapy_tidy.fields.field import Field
from scrapy_tidy.fields.reading import Conventions, Reading
from scrapy_tidy.fields.types.base import NUMBER_WORDS, Topic, is_number
from scrapy_tidy.fields.types.number import SEPARATOR, Number
from scrapy_tidy.values.names import words_of


class Integer(Number):
    name = "integer"
    noun = "an integer"
    other_names = ("int",)
    head_words = "count quantity qty reviews ratings votes views likes followers"
    trailing_words = (*NUMBER_WORDS, "amount", "total")
    # In a count, three digits after a separator are likelier to be thousands, whatever other columns do.
    topics = {SEPARATOR: Topic("decimal_separator", {})}
    is_integer = True

    @classmethod
    def is_named_by(cls, words: Sequence[str]) -> bool:
        if len(words) > 2 and words[0] in NUMBER_WORDS and words[1] == "of":
            return True
        return len(words) > 1 and words[0] in ("number", "num", "nr", "n") and words[-1].endswith("s")

    @classmethod
    def is_ruled_out(cls, words: Sequence[str], before: str, head: str) -> bool:
        return not {"per", "avg", "average"}.isdisjoint(words)  # a rate, so 1.125 is no thousand

    @classmethod
    def can_detect(cls) -> bool:
        return False  # `number` detects whole numbers too

    def __init__(self, field: Field) -> None:
        super().__init__(field)
        may_be_fraction = self.whole and "count" not in words_of(field.leaf)  # 2.5 baths
        self._fraction = Number(field) if may_be_fraction else None

    def _read_otherwise(self, text: str, context: Context, shown: Conventions) -> Reading | None:
        if self._fraction is None:
            return None
        detected = self._fraction.detect(text, context, shown)
        return detected or self._fraction.detect_in_column(text, context, shown)

    def convert(self, value: Any, context: Context) -> Reading | None:
        return Reading(int(value)) if not self.whole and is_number(value) and value == int(value) else None
