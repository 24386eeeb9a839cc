"""The `url` type: an absolute URL, without tracking parameters."""

from typing import Any

from scrapy_tidy.fields.context import Context
from scrapy_tidy.fields.field import Field
from scrapy_tidy.fields.reading import NO_CONVENTIONS, Conventions, Reading
from scrapy_tidy.fields.types.base import FieldType
from scrapy_tidy.formats.plain import to_text, well_formed
from scrapy_tidy.settings import converters as to
from scrapy_tidy.values.urls import is_absolute_url, read_url, split_urls


class Url(FieldType):
    name = stage = "url"
    noun = "a URL"
    text = "link"
    options = {"drop_params": to.texts, "keep_params": to.texts}
    head_words = (
        "url uri link href src permalink website homepage image img photo picture thumbnail logo avatar "
        "lien enlace ссылка 链接 webseite"
    )
    suffix_length = 2  # url_en

    def __init__(self, field: Field) -> None:
        super().__init__(field)
        self._drop = frozenset(field.option("drop_params") or ())
        self._keep = frozenset(field.option("keep_params") or ())
        self._is_href = field.is_declared and field.leaf.lower() in ("href", "link", "src")

    def read(self, text: str, context: Context, shown: Conventions) -> Reading | None:
        if text == "TBD":  # no path, though a browser would take it for one
            return None
        is_href = self._is_href and context.page.url is not None
        url = read_url(
            well_formed(text),
            context.base_url,
            drop=self._drop,
            keep=self._keep,
            whole=self.whole,
            is_href=is_href,
        )
        if not url:
            return None
        reading = Reading(url)
        reading.is_relative = True
        return reading

    @classmethod
    def split(cls, text: str) -> list[str]:
        return split_urls(text)

    def convert(self, value: Any, context: Context) -> Reading | None:
        if self.whole or not is_absolute_url(text := to_text(value)):
            return None
        return self.read(text, context, NO_CONVENTIONS)  # pydantic's HttpUrl, say
