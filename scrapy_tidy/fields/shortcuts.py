"""Shortcuts past a plan's steps, for text that the default stages only clean or read. Most text is such.

A shortcut gives what the steps would, and hands any other value to them. A test holds it to that.
"""

from typing import Any

from scrapy_tidy.fields.context import Context
from scrapy_tidy.fields.reading import Conventions, Reading
from scrapy_tidy.fields.steps import TEXT_STAGES, Read, text_cleaner
from scrapy_tidy.fields.types import FieldType
from scrapy_tidy.values.text.noise import remove_noise
from scrapy_tidy.values.text.plain import is_plain


def shortcut_for(reader: FieldType, finds_links: bool, take_steps: Read) -> Read | None:
    if reader.can_read():
        return _read_value(reader, take_steps)
    return _keep_text(reader, finds_links, take_steps) if reader.text in ("prose", "code") else None


def _read_value(reader: FieldType, take_steps: Read) -> Read:
    read, name, meanings, is_link = reader.read, reader.name, reader.field.meanings, reader.text == "link"
    refuses_guesses = reader.field.options.on_ambiguous == "refuse"

    def read_value(value: Any, context: Context, shown: Conventions) -> Reading:
        if type(value) is not str:
            return take_steps(value, context, shown)
        text = value.strip()
        if not (is_link or text.isascii()):
            text = text.replace("\xa0", " ").replace("\u202f", " ")  # as most of Europe writes prices
        if text in meanings or "[" in text or "<" in text or not (is_link or is_plain(text)):
            return take_steps(value, context, shown)
        found = read(text, context, shown)
        if found is None or found.refusal or (refuses_guesses and found.guess):
            return take_steps(value, context, shown)
        found.scraped, found.type = value, found.type or name
        return found

    return read_value


def _keep_text(reader: FieldType, finds_links: bool, take_steps: Read) -> Read:
    meanings, noise, is_prose = reader.field.meanings, reader.field.options.noise, reader.text == "prose"
    clean = text_cleaner(TEXT_STAGES, reader.field.spec.nfkc, reader.field.spec.multiline)

    def keep_text(value: Any, context: Context, shown: Conventions) -> Reading:
        if type(value) is not str:
            return take_steps(value, context, shown)
        text = value.strip()
        if not is_plain(text):
            if "\n" in text or "://" in text:
                return take_steps(value, context, shown)
            text = clean(value)
        if text in meanings or (finds_links and "://" in text) or (is_prose and remove_noise(text, noise)):
            return take_steps(value, context, shown)
        reading = Reading(text)
        reading.scraped = value
        return reading

    return keep_text
