"""The `email` type: one address, with its domain in lower case."""

from scrapy_tidy.fields.context import Context
from scrapy_tidy.fields.reading import Conventions, Reading
from scrapy_tidy.fields.types.base import FieldType
lazy from scrapy_tidy.values.emails import read_email, split_emails


class Email(FieldType):
    name = "email"
    noun = "an email"
    head_words = "email mail"
    trailing_words = ("address",)

    def read(self, text: str, context: Context, shown: Conventions) -> Reading | None:
        address = read_email(text, whole=self.whole)
        return Reading(address) if address else None

    @classmethod
    def split(cls, text: str) -> list[str]:
        return split_emails(text)
