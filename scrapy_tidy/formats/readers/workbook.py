"""The sheets and cell values of an XLSX file (ECMA-376, SpreadsheetML).

openpyxl's own loader can't be used: it undoes half of the format's escapes in shared strings, and doesn't
tell a formula that has no saved value from an empty cell.
"""

import posixpath
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import datetime, time
from typing import Any, NamedTuple
from zipfile import ZipFile

from lxml import etree
from openpyxl.styles.numbers import builtin_format_code, is_date_format, is_datetime, is_timedelta_format
from openpyxl.utils.cell import column_index_from_string
from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH, from_excel, from_ISO8601

from scrapy_tidy.formats.readers.table import Row

# How the format spells what XML can't hold. Only these: many programs write "a_x1200_.jpg" as it is.
_ESCAPED = re.compile(r"_x(00[01][0-9A-F]|005F|FFF[EF])_")
_ZERO_PADDED = re.compile(r"00+")


class Sheet(NamedTuple):
    title: str
    is_visible: bool
    part: str
    """The file in the zip archive that holds it."""


class Workbook:
    def __init__(self, archive: ZipFile) -> None:
        self._archive = archive
        main = self._parts_of("")["officeDocument"]
        parts = self._parts_of(main)
        properties = [element.get("date1904") for element in self._elements(main, "workbookPr")]
        self._epoch = MAC_EPOCH if {"1", "true"}.intersection(properties) else WINDOWS_EPOCH
        self.sheets = [
            Sheet(sheet.get("name"), sheet.get("state", "visible") == "visible", parts[_link_of(sheet)])
            for sheet in self._elements(main, "sheet")
        ]
        self._strings = [_text_of(string) for string in self._elements(parts.get("sharedStrings"), "si")]
        self._converters = self._number_converters(parts.get("styles"))
        # The formulas that were read and have no saved value: how many, and where the first is.
        self.empty_formulas = 0
        self.first_empty_formula = ""

    def rows(self, sheet: Sheet) -> Iterator[Row]:
        number = 0
        for row in self._elements(sheet.part, "row", within="sheetData"):
            number = int(row.get("r") or number + 1)
            cells: list[Any] = []
            for cell in row.iterchildren(row.tag.removesuffix("row") + "c"):
                if place := cell.get("r"):  # Empty cells are left out.
                    cells += [None] * (column_index_from_string(place.rstrip("0123456789")) - 1 - len(cells))
                value = self._value(cell) if len(cell) else None
                if value is None and len(cell) and _lacks_saved_value(cell):
                    self.empty_formulas += 1
                    self.first_empty_formula = self.first_empty_formula or f"{sheet.title}, row {number}"
                cells.append(value)
            yield number, cells, True

    def _value(self, cell: Any) -> Any:
        kind, content = cell.get("t", "n"), cell[0]
        if not content.tag.endswith(("}v", "}is")):  # A formula comes before its value.
            content = next(cell.iterchildren("{*}v", "{*}is"), None)
            if content is None:
                return None
        if kind == "inlineStr":
            return _text_of(content) or None
        if not (text := content.text):
            return None
        if kind == "s":
            return self._strings[int(text)] or None
        if kind == "n":
            number = int(text) if text.lstrip("-").isdigit() else float(text)
            converter = self._converters.get(cell.get("s", "0"))
            return converter(number) if converter else number
        if kind == "b":
            return text in ("1", "true")
        return from_ISO8601(text) if kind == "d" else _unescaped(text)

    def _number_converters(self, styles: str | None) -> dict[str, Callable[[Any], Any]]:
        """For each style that shows a number as something else, what makes that of it."""
        codes = {
            int(code.get("numFmtId")): code.get("formatCode") for code in self._styles(styles, "numFmts")
        }
        converters = {}
        for index, style in enumerate(self._styles(styles, "cellXfs")):
            format_id = int(style.get("numFmtId", 0))
            if converter := self._converter(codes.get(format_id) or builtin_format_code(format_id) or ""):
                converters[str(index)] = converter
        return converters

    def _converter(self, code: str) -> Callable[[Any], Any] | None:
        if _ZERO_PADDED.fullmatch(code):  # A postcode or an id, as the sheet shows it.
            return lambda number: str(number).zfill(len(code)) if type(number) is int else number
        if not is_date_format(code):
            return None
        is_duration, is_day = is_timedelta_format(code), is_datetime(code.lower()) == "date"

        def moment(number: float) -> Any:
            with suppress(OverflowError, ValueError):  # Too large for a date, it stays a number.
                value = from_excel(number, self._epoch, is_duration)
                return (
                    value.date() if is_day and type(value) is datetime and value.time() == time() else value
                )
            return number

        return moment

    def _styles(self, part: str | None, group: str) -> Iterator[Any]:
        for element in self._elements(part, group):
            yield from element.iterchildren(etree.Element)

    def _parts_of(self, owner: str) -> dict[str, str]:
        """The parts that one part links to, under both the link's id and its type."""
        folder, name = posixpath.split(owner)
        parts = {}
        for link in self._elements(posixpath.join(folder, "_rels", f"{name}.rels"), "Relationship"):
            target = posixpath.normpath(posixpath.join(folder, link.attrib["Target"])).lstrip("/")
            parts[link.attrib["Id"]] = parts[posixpath.basename(link.attrib["Type"])] = target
        return parts

    def _elements(self, part: str | None, name: str, within: str = "") -> Iterator[Any]:
        """Each element of that name in a part, up to the end of `within`. Each is freed as it is read."""
        if part is None:
            return
        tags = [f"{{*}}{each}" for each in (name, within) if each]
        with self._archive.open(part) as file:
            for _, element in etree.iterparse(file, tag=tags, resolve_entities=False, remove_comments=True):
                if within and element.tag.endswith(within):
                    return
                yield element
                element.clear()
                while element.getprevious() is not None:
                    del element.getparent()[0]


def _link_of(sheet: Any) -> str:
    """Its `r:id`, whose namespace differs between the two editions of the format."""
    return str({etree.QName(name).localname: value for name, value in sheet.items()}["id"])


def _text_of(string: Any) -> str:
    """A string is one piece of text, or runs of it. `rPh` holds a pronunciation, which is not part of it."""
    if len(string) == 1 and string[0].tag.endswith("}t"):
        return _unescaped(string[0].text or "")
    pieces = (piece for piece in string.iter("{*}t") if not piece.getparent().tag.endswith("}rPh"))
    return "".join(_unescaped(piece.text or "") for piece in pieces)


def _unescaped(text: str) -> str:
    return _ESCAPED.sub(lambda match: chr(int(match[1], 16)), text) if "_x" in text else text


def _lacks_saved_value(cell: Any) -> bool:
    """A formula whose result is empty text has the type `str`, and an empty value."""
    return cell.find("{*}f") is not None and (cell.get("t") != "str" or cell.find("{*}v") is None)
