"""CSV and TSV, with whichever separator the file uses."""

import codecs
import csv
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

from scrapy_tidy.formats.csv_separator import EXCEL_HINT, SAMPLE_LINES, find_separator
from scrapy_tidy.formats.escaping import unescape_formula
from scrapy_tidy.formats.readers.source import MAX_RECORD_CHARACTERS, Source
from scrapy_tidy.formats.readers.table import NullRecord, Row, Table
from scrapy_tidy.formats.records import Record

# Around a table that was copied from Markdown.
_CODE_FENCE = re.compile(r"```\w*\s*")


def read(source: Source) -> Iterator[Record]:
    if source.opening().startswith(("<?xml", "<!DOCTYPE", "<!doctype", "<html", '{"', '[{"')):
        raise source.error("this is markup or JSON, not a table.")
    csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_CHARACTERS))
    has_bom = source.starts_with(codecs.BOM_UTF8 + b'"')
    with source.text() as text:
        sample = list(islice(text, SAMPLE_LINES))
        separator = find_separator(sample, "\t" if source.format == "tsv" else ",")
        if sample and EXCEL_HINT.fullmatch(sample[0]):
            sample[0] = "\n"
        first = next((line for line in sample if separator in line), "")
        spaced = 0 < first.count(separator) == first.count(separator + " ")
        yield from Table(source, _rows(source, chain(sample, text), separator, spaced, has_bom)).records()


def _rows(source: Source, lines: Iterable[str], separator: str, spaced: bool, has_bom: bool) -> Iterator[Row]:
    last_line = ""

    def remembered() -> Iterator[str]:
        nonlocal last_line
        for last_line in lines:
            # Files that were joined end to end have a byte-order mark before each one's first row.
            yield last_line.removeprefix("\ufeff") if reader.line_num < number else last_line

    reader = csv.reader(remembered(), delimiter=separator, skipinitialspace=spaced, strict=True)
    while True:
        number = reader.line_num + 1
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            if reader.line_num > number:
                raise source.error(
                    f"a quote in this row is never closed properly ({error}).", number
                ) from None
            line = last_line.rstrip("\r\n")
            if separator != "\t":
                source.broken(number, line, f"a misplaced quote ({error})")
                continue
            cells = line.split("\t")  # Plain TSV has no quoting.
        text = last_line if reader.line_num == number else "".join(cells)
        values: list[Any] = cells
        if "'" in text:
            values = [
                (unescape_formula(cell) if cell[0] == "'" else cell) if cell else None for cell in cells
            ]
        elif "" in cells:
            values = [cell or None for cell in cells]
        if len(cells) == 1 and cells[0].startswith("```") and _CODE_FENCE.fullmatch(cells[0]):
            continue
        # Our own files have a byte-order mark, and quote even the cells of a record that is all null.
        is_all_null = has_bom and last_line.startswith('""') and not any(cells)
        yield number, NullRecord(values) if is_all_null else values, "[" in text
