"""Finds the values that matching needs in a record."""

from scrapy_tidy.dedup.keys import Keyed
from scrapy_tidy.formats.plain import to_text

_LONGEST_TEXT = 300


class Labelled:
    """A record's values by label: a role of the mode, or a field's name in one spelling."""

    def __init__(self, record: Keyed) -> None:
        self.values = record.by_label()

    def text(self, *labels: str) -> str:
        """That of the first label with a value."""
        for label in labels:
            if label in self.values and (texts := self.texts(label)):
                return " ".join(texts)
        return ""

    def texts(self, label: str) -> list[str]:
        value = self.values.get(label)
        if value is None:
            return []
        members = value if type(value) is list else value.values() if type(value) is dict else [value]
        return [to_text(member)[:_LONGEST_TEXT] for member in members if member is not None]
