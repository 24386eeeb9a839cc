"""XML in Scrapy's shape: `<items><item><name>…`, with a `<value>` for each member of a list."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import IO, Any, ClassVar
from xml.parsers import expat

from scrapy_tidy.errors import SettingsError
from scrapy_tidy.formats.base import Writer
from scrapy_tidy.formats.escaping import NOT_XML, escape_xml
from scrapy_tidy.formats.plain import simplify, to_text
from scrapy_tidy.formats.records import Record
from scrapy_tidy.settings.converters import Converter

_FORBIDDEN = re.compile(f"[{NOT_XML}]")
# libxml2 refuses names of over 50,000 bytes.
_MAX_NAME = 1000
# Where Python's name for an encoding is not one that XML parsers know.
_DECLARED = {"ascii": "us-ascii", "utf-16-le": "utf-16le", "utf-16-be": "utf-16be"}


class XmlWriter(Writer, format="xml"):
    """Laid out as Scrapy does: `indent=None` is one line, and 0 is one record a line."""

    errors = "xmlcharrefreplace"
    known_options: ClassVar[Mapping[str, Converter]] = {"root_element": str, "item_element": str}

    def __init__(self, file: IO[bytes], *, indent: int | None = 0, **options: Any) -> None:
        super().__init__(file, indent=indent, **options)
        self._root = self._options.get("root_element", "items")
        self._item = self._options.get("item_element", "item")
        for element in (self._root, self._item):
            if _tags(str(element), self._encoding)[0] != f"<{element}>":
                raise SettingsError(f"{element!r} can't be the name of an XML element.")
        self._step = " " * (indent or 0)
        self._newline = "" if indent is None else "\n"
        declared = _DECLARED.get(self._encoding, self._encoding)
        declared = declared.replace("iso8859", "iso-8859").replace("_", "-")
        self._opening = f'<?xml version="1.0" encoding="{declared}"?>\n<{self._root}>{self._newline}'

    def _write(self, record: Record) -> None:
        element = self._element(self._item, simplify(self._select(record)), 1)
        self._put(self._step + element + self._newline)

    def _finish(self) -> None:
        self._put(f"</{self._root}>{self._newline}")

    def _put(self, text: str) -> None:
        self._file.write(self._encode(self._opening + text))
        self._opening = ""

    def _element(self, name: str, value: Any, depth: int) -> str:
        start, end = _tags(name, self._encoding)
        if type(value) is dict:
            children = [self._element(key, inner, depth + 1) for key, inner in value.items()]
        elif type(value) is list:
            children = [self._element("value", inner, depth + 1) for inner in value]
        else:
            return start + _escape(value if type(value) is str else to_text(value)) + end
        if self._step and children:
            margin = "\n" + self._step * depth
            children = [*(margin + self._step + child for child in children), margin]
        return start + "".join(children) + end


def _escape(text: str) -> str:
    return escape_xml(text if text.isprintable() else _FORBIDDEN.sub("\ufffd", text))


@lru_cache(maxsize=4096)
def _tags(name: str, encoding: str) -> tuple[str, str]:
    """The tags for a field. A name that XML forbids gets underscores, and is kept whole in an attribute."""
    tag = "".join(char if _is_name("_" + char, encoding) else "_" for char in name[:_MAX_NAME])
    if not _is_name(tag, encoding):
        tag = "_" + tag
    if tag == name:
        return f"<{tag}>", f"</{tag}>"
    quoted = _escape(name).replace('"', "&quot;").replace("\n", "&#10;").replace("\t", "&#9;")
    return f'<{tag} name="{quoted}">', f"</{tag}>"


@lru_cache(maxsize=4096)
def _is_name(name: str, encoding: str) -> bool:
    """Asks expat, whose idea of a name is the narrowest among parsers. A colon would need a namespace."""
    try:
        name.encode(encoding)
        expat.ParserCreate().Parse(f"<{name}></{name}>", True)
    except UnicodeEncodeError, expat.ExpatError:
        return False
    return ":" not in name and not name[-1].isspace()
