"""The `phone` type: a number in E.164, and its extension."""

from scrapy_tidy.fields.context import Context
from scrapy_tidy.fields.reading import Conventions, Reading
from scrapy_tidy.fields.types.base import NUMBER_WORDS, Advice, FieldType
lazy from scrapy_tidy.values.phones import read_phone, split_phones


class Phone(FieldType):
    name = stage = "phone"
    noun = "a phone number"
    is_code = True
    derived = ("extension",)
    head_words = "phone telephone tel mobile cellphone hotline fax whatsapp telefon telefono telefone"
    trailing_words = NUMBER_WORDS
    advice = {"region": Advice("no country given", "Set TIDY_LOCALE with a region, such as en-US.")}
    remedy = "Set TIDY_LOCALE for national numbers; or in TIDY_FIELDS, many for lists, or null_values."
    is_split_over_nodes = True

    def read(self, text: str, context: Context, shown: Conventions) -> Reading | None:
        found = read_phone(text, self.field.locale or context.locale, whole=self.whole)
        if found is None:
            return None
        reading = Reading(found.number)
        reading.guess = found.guess
        if found.extension:
            reading.derive(self.names["extension"], found.extension)
        return reading

    @classmethod
    def split(cls, text: str) -> list[str]:
        return split_phones(text)
