"""The `boolean` type: true and false, yes and no, and a shop's word on its stock."""

from collections.abc import Sequence
from typing import Any

from scrapy_tidy.fields.context import Context
from scrapy_tidy.fields.reading import Conventions, Reading
from scrapy_tidy.fields.types.base import FieldType, is_number
from scrapy_tidy.values.text.noise import is_ad_label
lazy from scrapy_tidy.values.booleans import read_boolean

_FLAGS = ("in_stock", "instock", "available", "sponsored")
_TRUE_OR_FALSE = {"true": True, "false": False}


class Boolean(FieldType):
    name = "boolean"
    noun = "a boolean"
    other_names = ("bool",)
    classes = (bool,)
    is_split_over_nodes = True

    @classmethod
    def is_named_by(cls, words: Sequence[str]) -> bool:
        return "_".join(words) in _FLAGS or (len(words) > 1 and words[0] in ("is", "has"))

    def read(self, text: str, context: Context, shown: Conventions) -> Reading | None:
        value = read_boolean(text, whole=self.whole)
        if value is None and "sponsored" in self.field.leaf.lower() and is_ad_label(text):
            value = True
        return None if value is None else Reading(value)

    def detect(self, text: str, context: Context, shown: Conventions) -> Reading | None:
        value = _TRUE_OR_FALSE.get(text.lower())
        return None if value is None else Reading(value)

    def convert(self, value: Any, context: Context) -> Reading | None:
        is_flag = isinstance(value, bool) or (is_number(value) and value in (0, 1))
        return Reading(bool(value)) if is_flag and not self.whole else None
