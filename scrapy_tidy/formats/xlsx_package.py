"""The parts of an XLSX file (ECMA-376, SpreadsheetML) around its rows.

The XML is written directly: a row costs a fraction of what it does through a workbook library, floats keep
all their digits, and the header can be settled after the rows.
"""

import re
import shutil
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import IO

from scrapy_tidy.formats.escaping import NOT_XML, escape_xml

_XML = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'
_SCHEMAS = "http://schemas.openxmlformats.org"
_MAIN = f'xmlns="{_SCHEMAS}/spreadsheetml/2006/main"'
_RELATIONS = f"{_SCHEMAS}/officeDocument/2006/relationships"
_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml"

# The format spells what XML can't hold as _x0001_, so text that already looks like that needs care.
_SPELLED = re.compile(
    rf"([{NOT_XML}]|_(?=x(?:00[01][0-9A-F]|005F|FFF[EF])[_{NOT_XML}]))|_(?=x[0-9A-Fa-f]{{4}}[_{NOT_XML}])"
)
_KEEP_SPACE = '<t xml:space="preserve">'
_NEXT_RUN = f"</t></r><r>{_KEEP_SPACE}"


@dataclass
class Sheet:
    name: str
    rows: IO[bytes]
    """The XML of its rows, from row 2 on."""
    row_count: int = 0
    links: Callable[[], Iterable[Sequence[str]]] = tuple
    """Gives the place and the address of each link."""


def column_letters(index: int) -> str:
    """A for 0, Z for 25, AA for 26."""
    before, letter = divmod(index, 26)
    return (column_letters(before - 1) if before else "") + chr(ord("A") + letter)


def string_cell(place: str, text: str, style: str) -> str:
    has_markup = "&" in text or "<" in text or ">" in text or "_x" in text
    if has_markup or not text.isprintable() or text.strip() != text:
        return f'<c r="{place}"{style} t="inlineStr"><is>{_escaped_string(text)}</is></c>'
    return f'<c r="{place}"{style} t="inlineStr"><is><t>{text}</t></is></c>'


def _escaped_string(text: str) -> str:
    start = _KEEP_SPACE if len(text.strip()) < len(text) else "<t>"
    text = escape_xml(text)
    if "_x" in text or not text.isprintable():
        text = _SPELLED.sub(_spell, text)
        if _NEXT_RUN in text:
            return f"<r>{_KEEP_SPACE}{text}</t></r>"
    return f"{start}{text}</t>"


def _spell(found: re.Match[str]) -> str:
    """openpyxl would show the escape in "a_x1200_.jpg". Split into two runs of text, it needs none."""
    return f"_x{ord(found[1]):04X}_" if found[1] else "_" + _NEXT_RUN


def write_workbook(
    file: IO[bytes], sheets: Sequence[Sheet], header: str, widths: Sequence[int], styles: str
) -> None:
    """Zip the sheets, each under the same `header` cells, into a seekable file."""
    worksheets = [(f"worksheets/sheet{number}.xml", "worksheet") for number in range(1, len(sheets) + 1)]
    parts = [*worksheets, ("styles.xml", "styles")]
    last_column = column_letters(max(len(widths) - 1, 0))
    # The lowest level: a third of the time, for a file a fifth larger.
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, pieces in {
            "[Content_Types].xml": [_content_types([("workbook.xml", "sheet.main"), *parts])],
            "_rels/.rels": _relationships([("xl/workbook.xml", "officeDocument")]),
            "xl/workbook.xml": [_workbook(sheets, last_column if widths else None)],
            "xl/_rels/workbook.xml.rels": _relationships(parts),
            "xl/styles.xml": [f"<styleSheet {_MAIN}>{styles}</styleSheet>"],
        }.items():
            _write_part(archive, name, pieces)
        for number, sheet in enumerate(sheets, 1):
            area = f"A1:{last_column}{sheet.row_count + 1}"
            top = _sheet_top(area, header, widths).encode()
            # Some programs can't read ZIP64, so only a sheet that may need it gets it.
            large = (len(top) + sheet.rows.tell()) * 1.05 > zipfile.ZIP64_LIMIT
            with archive.open(f"xl/worksheets/sheet{number}.xml", "w", force_zip64=large) as part:
                part.write(top)
                sheet.rows.seek(0)
                shutil.copyfileobj(sheet.rows, part)
                _write_text(part, _sheet_end(area if widths else None, sheet))
            if any(sheet.links()):
                links = _relationships((target, "hyperlink") for _, target in sheet.links())
                _write_part(archive, f"xl/worksheets/_rels/sheet{number}.xml.rels", links)


def _write_part(archive: zipfile.ZipFile, name: str, pieces: Iterable[str]) -> None:
    # Unlike writestr(), this stamps no time, so the same records give the same bytes.
    with archive.open(name, "w") as part:
        _write_text(part, chain([_XML], pieces))


def _write_text(part: IO[bytes], pieces: Iterator[str]) -> None:
    while text := "".join(islice(pieces, 1000)):
        part.write(text.encode())


def _sheet_end(filtered_area: str | None, sheet: Sheet) -> Iterator[str]:
    yield "</sheetData>"
    if filtered_area:
        yield f'<autoFilter ref="{filtered_area}"/>'
    if any(sheet.links()):
        yield f'<hyperlinks xmlns:r="{_RELATIONS}">'
        for number, (place, _) in enumerate(sheet.links(), 1):
            yield f'<hyperlink ref="{place}" r:id="rId{number}"/>'
        yield "</hyperlinks>"
    yield "</worksheet>"


def _sheet_top(area: str, header: str, widths: Sequence[int]) -> str:
    if not widths:
        return f"{_XML}<worksheet {_MAIN}><sheetData>"
    columns = "".join(
        f'<col min="{number}" max="{number}" width="{width}" customWidth="1"/>'
        for number, width in enumerate(widths, 1)
    )
    return (
        f'{_XML}<worksheet {_MAIN}><dimension ref="{area}"/><sheetViews><sheetView workbookViewId="0">'
        '<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/></sheetView></sheetViews>'
        f'<sheetFormatPr defaultRowHeight="15"/><cols>{columns}</cols><sheetData><row r="1">{header}</row>'
    )


def _workbook(sheets: Sequence[Sheet], last_column: str | None) -> str:
    names = filters = ""
    for number, sheet in enumerate(sheets, 1):
        name = escape_xml(sheet.name).replace('"', "&quot;")
        in_formula = "'" + name.replace("'", "''") + "'"
        names += f'<sheet name="{name}" sheetId="{number}" r:id="rId{number}"/>'
        filters += (
            f'<definedName name="_xlnm._FilterDatabase" localSheetId="{number - 1}" hidden="1">'
            f"{in_formula}!$A$1:${last_column}${sheet.row_count + 1}</definedName>"
        )
    filters = f"<definedNames>{filters}</definedNames>" if last_column else ""
    return (
        f'<workbook {_MAIN} xmlns:r="{_RELATIONS}"><bookViews><workbookView/></bookViews>'
        f"<sheets>{names}</sheets>{filters}</workbook>"
    )


def _content_types(parts: list[tuple[str, str]]) -> str:
    overrides = "".join(
        f'<Override PartName="/xl/{name}" ContentType="{_TYPE}.{kind}+xml"/>' for name, kind in parts
    )
    return (
        f'<Types xmlns="{_SCHEMAS}/package/2006/content-types">'
        '<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
        f'<Default Extension="xml" ContentType="application/xml"/>{overrides}</Types>'
    )


def _relationships(targets: Iterable[tuple[str, str]]) -> Iterator[str]:
    yield f'<Relationships xmlns="{_SCHEMAS}/package/2006/relationships">'
    for number, (target, kind) in enumerate(targets, 1):
        mode = ' TargetMode="External"' if kind == "hyperlink" else ""
        link = f'Type="{_RELATIONS}/{kind}" Target="{escape_xml(target)}"{mode}'
        yield f'<Relationship Id="rId{number}" {link}/>'
    yield "</Relationships>"
