"""The `country` type: the ISO 3166 two-letter code."""

from scrapy_tidy.fields.context import Context
from scrapy_tidy.fields.reading import Conventions, Reading
from scrapy_tidy.fields.types.base import FieldType
lazy from scrapy_tidy.values.countries import read_country


class Country(FieldType):
    name = "country"
    noun = "a country"

    def read(self, text: str, context: Context, shown: Conventions) -> Reading | None:
        found = read_country(text, self.field.locale or context.locale)
        return Reading(found.code, keeps_raw=found.lossy) if found else None
