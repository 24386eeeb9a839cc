"""Excel workbooks: numbers, booleans and dates are typed, and text is always text."""

import logging
import re
from collections.abc import Iterator, Mapping
from datetime import date, datetime, timedelta
from decimal import Decimal
from functools import partial
from math import isfinite
from typing import IO, Any, ClassVar

from scrapy_tidy.formats import xlsx_package as package
from scrapy_tidy.formats import xlsx_styles as styles
from scrapy_tidy.formats.base import Writer
from scrapy_tidy.formats.moments import moment_of
from scrapy_tidy.formats.plain import cut_to_units, to_joined_text, to_utf8
from scrapy_tidy.formats.prices import currency_of, decimals_to_show
from scrapy_tidy.formats.records import Record
from scrapy_tidy.formats.xlsx_columns import SheetColumn
from scrapy_tidy.formats.xlsx_links import Links
from scrapy_tidy.settings import converters

logger = logging.getLogger(__name__)

SHEET_ROWS = 1_000_000
MAX_COLUMNS = 16_384
# In UTF-16 code units, so an emoji counts twice.
MAX_CELL = 32_767
SHEET_LINKS = 65_530
_MAX_DIGITS = 15
_LARGEST = 10**_MAX_DIGITS
_MAX_SHEET_NAME = 31

_EPOCH = datetime(1899, 12, 30)
_EPOCH_DAY = _EPOCH.toordinal()
# Excel has no dates before 1900, and takes that year for a leap year.
_FIRST_DAY = date(1900, 3, 1).toordinal()
_DAY = timedelta(days=1)

# What a spreadsheet would turn into a formula, number or date once the cell is edited.
_RETYPED = frozenset("=+-@0123456789")


def _sheet_name(value: Any) -> str:
    name = converters.text(value)
    is_short = bool(name.strip()) and cut_to_units(name, _MAX_SHEET_NAME) == name
    if not is_short or not name.isprintable() or re.search(r"[][:*?/\\]|^'|'$|^history$", name, re.I):
        raise ValueError(
            f"Excel refuses {name!r}. A name has 1 to {_MAX_SHEET_NAME} characters, none of [ ] : * ? / \\, "
            "no apostrophe at either end, and is not History."
        )
    return name


class XlsxWriter(Writer, format="xlsx"):
    """Rows wait as XML in a temporary file for each sheet, and are zipped under their header at the end."""

    tabular = True
    known_options: ClassVar[Mapping[str, converters.Converter]] = {
        "sheet_name": _sheet_name,
        "join_multivalued": converters.text,
        "links": converters.boolean,
    }

    def __init__(self, file: IO[bytes], **options: Any) -> None:
        super().__init__(file, **options)
        self._join = self._options.get("join_multivalued")
        self._columns = self._new_columns()
        self._field_under = {heading: field for field, heading in self._fields.items()}
        self._sheet_columns: list[SheetColumn] = []
        self._url_columns: list[SheetColumn] = []
        self._sheets: list[package.Sheet] = []
        self._add_sheet()
        self._measures_all_text = True
        # The fields whose cells did not fit in the row being written.
        self._cut: list[str] = []
        self._cut_count = 0

    def _write(self, record: Record) -> None:
        row = self._columns.row(self._select(record))
        if self._sheet.row_count == SHEET_ROWS:
            self._add_sheet()
        if len(row) > len(self._sheet_columns):
            self._add_columns()
        count = self._sheet.row_count = self._sheet.row_count + 1
        # Elsewhere only a column's longest text is measured, though a shorter one may have wider letters.
        self._measures_all_text = count <= 200 or count % 100 == 0
        number = str(count + 1)
        cells = []
        for column, value in zip(self._sheet_columns, row):  # noqa: B905
            kind = type(value)
            if kind is str:
                cells.append(self._text_cell(column.letters + number, value, column))
            elif (kind is float and isfinite(value)) or (kind is int and -_LARGEST < value < _LARGEST):
                cells.append(_number_cell(column.letters + number, value, column, record))
            elif value is not None:
                cells.append(self._other_cell(column.letters + number, value, column, record))
        # Readers pass over a row that has no cell.
        content = "".join(cells) or f'<c r="A{number}"{styles.STAYS_TEXT}/>'
        self._sheet.rows.write(to_utf8(f'<row r="{number}">{content}</row>'))
        if self._cut or len(row) > MAX_COLUMNS:
            self._report_cuts(record, row)

    def _finish(self) -> None:
        self._add_columns()
        header = "".join(
            package.string_cell(f"{column.letters}1", cut_to_units(column.heading, MAX_CELL), styles.BOLD)
            for column in self._sheet_columns
        )
        widths = [column.width for column in self._sheet_columns]
        url_styles = [styles.LINK if column.has_links else styles.PLAIN for column in self._url_columns]
        # Built aside: a zip file needs to seek, and the output may be a pipe or compressed.
        workbook = self._temporary_file()
        package.write_workbook(workbook, self._sheets, header, widths, styles.styles_xml(url_styles))
        self._copy_out(workbook)
        if self._cut_count and not self._on_cut:
            logger.warning(
                "%s: %d cells were cut, because XLSX holds %d characters a cell and %d columns.",
                *(self.name, self._cut_count, MAX_CELL, MAX_COLUMNS),
            )

    def _add_sheet(self) -> None:
        number, given = len(self._sheets) + 1, self._options.get("sheet_name")
        suffix = f" ({number})" if self._sheets else ""
        name = cut_to_units(given, _MAX_SHEET_NAME - len(suffix)) + suffix if given else f"Sheet{number}"
        self._links = Links(self._temporary_file(), SHEET_LINKS if self._options.get("links", True) else 0)
        self._sheet = package.Sheet(name, self._temporary_file(), links=partial(self._linked, self._links))
        self._sheets.append(self._sheet)

    def _add_columns(self) -> None:
        for heading in self._columns.names[len(self._sheet_columns) : MAX_COLUMNS]:
            letters = package.column_letters(len(self._sheet_columns))
            self._sheet_columns.append(SheetColumn(heading, self._field_under.get(heading, heading), letters))

    def _linked(self, links: Links) -> Iterator[list[str]]:
        return links.in_columns({column.letters for column in self._url_columns if column.has_links})

    def _other_cell(self, place: str, value: Any, column: SheetColumn, record: Record) -> str:
        if type(value) is bool:
            return f'<c r="{place}"{styles.BOOLEAN} t="b"><v>{"01"[value]}</v></c>'
        if type(value) is float:  # It is not finite.
            return ""
        if isinstance(value, Decimal) and _fits(value):
            return _number_cell(place, value, column, record)
        typed = _date_cell(place, value, column) if isinstance(value, date) else None
        return typed or self._text_cell(place, to_joined_text(value, self._join), column, styles.STAYS_TEXT)

    def _text_cell(self, place: str, text: str, column: SheetColumn, style: str = "") -> str:
        """Text that comes with no `style` becomes a date if it is one."""
        first, length = text[:1], len(text)
        if first in _RETYPED:
            moment = not style and text[4:5] == "-" and moment_of(text)
            if moment and (typed := _date_cell(place, moment, column)):
                return typed
            style = styles.STAYS_TEXT
        elif first == "h" and text.startswith(("http://", "https://")):
            style = self._url_style(place, text, column)
        column.text_count += 1
        if length > column.longest_text or self._measures_all_text:
            column.fit_text(text)
        if length > MAX_CELL // 2 and len(shown := cut_to_units(text, MAX_CELL)) < length:
            text = shown
            self._cut.append(column.field)
        return package.string_cell(place, text, style)

    def _url_style(self, place: str, text: str, column: SheetColumn) -> str:
        """Keep a URL for the sheet's list of links, if it can be one."""
        column.url_count += 1
        if column.is_raw or not self._links.add(place, text):
            return ""
        if not column.url_style:
            column.url_style = styles.extra_style(len(self._url_columns))
            self._url_columns.append(column)
        return column.url_style

    def _report_cuts(self, record: Record, row: list[Any]) -> None:
        headings = self._columns.names
        dropped = [headings[index] for index in range(MAX_COLUMNS, len(row)) if row[index] is not None]
        self._cut_count += len(self._cut) + len(dropped)
        if self._on_cut:
            # The columns past the last are reported as one, since each report carries the whole record.
            for field in self._cut + [self._field_under.get(heading, heading) for heading in dropped[:1]]:
                self._on_cut(record, field)
        self._cut = []


def _number_cell(place: str, number: float | Decimal, column: SheetColumn, record: Record) -> str:
    text, style, currency = str(number), "", currency_of(column.field, record)
    decimals = decimals_to_show(text, currency) if currency and abs(number) < _LARGEST else None
    if decimals is not None and decimals <= styles.MAX_DECIMALS:
        style = styles.PRICE[decimals]
        column.fit_price(number, decimals)
    elif type(number) is int and len(text) > 6:
        style = styles.ALL_DIGITS  # Or it could show as 4.00638E+12.
        column.fit(len(text))
    elif len(text) > 6:
        column.fit(min(len(text), 11))  # A number without a format shows no more.
    return f'<c r="{place}"{style}><v>{text}</v></c>'


def _date_cell(place: str, moment: date, column: SheetColumn) -> str | None:
    """None where a date cell would lose something: it has no zone, and is exact to the millisecond."""
    if (day := moment.toordinal()) < _FIRST_DAY:
        return None
    if not isinstance(moment, datetime):
        column.fit(10)  # 2026-02-25
        return f'<c r="{place}"{styles.DATE}><v>{day - _EPOCH_DAY}</v></c>'
    if moment.tzinfo or moment.microsecond % 1000:
        return None
    column.fit(19)  # 2026-02-25 14:30:00
    return f'<c r="{place}"{styles.DATETIME}><v>{(moment - _EPOCH) / _DAY!r}</v></c>'


def _fits(number: Decimal) -> bool:
    """Whether a cell, which is a double shown to 15 digits, holds it exactly."""
    return -300 < number.adjusted() < _MAX_DIGITS and Decimal(f"{float(number):.{_MAX_DIGITS}g}") == number
