"""The `html` type: the text that a browser would show."""

from typing import Any

from scrapy_tidy.fields.context import Context
from scrapy_tidy.fields.reading import Reading
from scrapy_tidy.fields.types.base import FieldType


class Html(FieldType):
    name = "html"
    text = "markup"

    def convert(self, value: Any, context: Context) -> Reading | None:
        return Reading(value)
