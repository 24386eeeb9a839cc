"""The table of file formats. A new format is one entry here, its writer, and a reader if it has one.

Importing the package imports this module, so writers and readers are only named here, and load on first use.
"""

import os
from typing import NamedTuple

from scrapy_tidy.errors import SettingsError, unknown


class Format(NamedTuple):
    name: str
    """Also the extension of its files."""
    title: str
    """What messages call it."""
    writer: str
    """A module of `formats`, and the class in it."""
    reader: str | None = None
    """A module of `formats.readers`, with a function `read(source)`."""
    exporter: str | None = None
    """The class in `scrapy_tidy.exporters` for Scrapy's feeds."""
    aliases: tuple[str, ...] = ()
    """Other names and extensions."""
    grows: bool = False
    """Whether a local file gets its rows during the run, and can be read meanwhile."""
    appends: bool = False
    """Whether records can be added to an existing file."""


_TABLE = (
    Format("csv", "CSV", "csv_writer.CsvWriter", "delimited", "CsvExporter", grows=True, appends=True),
    Format("tsv", "TSV", "csv_writer.TsvWriter", "delimited", grows=True, appends=True),
    Format(
        "jsonl",
        "JSON Lines",
        "json_writer.JsonLinesWriter",
        "json",
        "JsonLinesExporter",
        aliases=("jsonlines", "jl", "ndjson"),
        grows=True,
        appends=True,
    ),
    Format("json", "JSON", "json_writer.JsonWriter", "json", "JsonExporter"),
    Format("xlsx", "XLSX", "xlsx_writer.XlsxWriter", "xlsx", "XlsxExporter"),
    Format("xml", "XML", "xml_writer.XmlWriter", exporter="XmlExporter"),
    Format(
        "md",
        "Markdown",
        "markdown_writer.MarkdownWriter",
        exporter="MarkdownExporter",
        aliases=("markdown",),
        appends=True,
    ),
    Format("parquet", "Parquet", "parquet_writer.ParquetWriter", "parquet", "ParquetExporter"),
)

FORMATS = {format.name: format for format in _TABLE}
BY_ANY_NAME = {name: format for format in _TABLE for name in (format.name, *format.aliases)}
READABLE = {name: format for name, format in BY_ANY_NAME.items() if format.reader}
FEED_EXPORTERS = {
    name: f"scrapy_tidy.exporters.{format.exporter}"
    for name, format in BY_ANY_NAME.items()
    if format.exporter
}


def format_named(name: str) -> str:
    """The key of FORMATS that a name or alias stands for, in any letter case."""
    if name.lower() not in BY_ANY_NAME:
        raise unknown("format", name, FORMATS)
    return BY_ANY_NAME[name.lower()].name


def format_of(path: str | os.PathLike[str]) -> tuple[str, bool]:
    """A file's format, and whether it is gzipped."""
    if extension_of(path) not in BY_ANY_NAME:
        choices = ", ".join(f".{name}" for name in FORMATS)
        raise SettingsError(
            f"Can't tell the format of {path} from its name. End it in one of {choices}, with or without .gz."
        )
    return format_named(extension_of(path)), is_gzip(path)


def extension_of(path: str | os.PathLike[str]) -> str:
    """In lower case, without the dot, and looking past `.gz`."""
    return os.path.splitext(os.fspath(path).lower().removesuffix(".gz"))[1][1:]  # noqa: PTH122


def is_gzip(path: str | os.PathLike[str]) -> bool:
    return os.fspath(path).lower().endswith(".gz")
