"""Scrapy's exporters for the writers in `formats`. Each turns items into dicts and passes them on."""

import io
import logging
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cached_property
from typing import IO, Any, ClassVar, Self

from itemadapter import is_item
from pydispatch import dispatcher
from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.exporters import BaseItemExporter
from scrapy.utils.asyncio import CallLaterResult, call_later
from scrapy.utils.misc import load_object

from scrapy_tidy.crawl.compat import SERIALIZED_FIELDS
from scrapy_tidy.crawl.crawl import Crawl
from scrapy_tidy.crawl.items import field_metadata, field_order, open_item
from scrapy_tidy.errors import OutputError
from scrapy_tidy.fields.records import BoundedCache
from scrapy_tidy.formats.disk import appended_path
from scrapy_tidy.formats.plain import CIRCULAR, MAX_DEPTH, SCALARS, is_flat, is_simple
from scrapy_tidy.formats.writers import Writer, writer_for

__all__ = [
    "CsvExporter",
    "JsonExporter",
    "JsonLinesExporter",
    "MarkdownExporter",
    "ParquetExporter",
    "XlsxExporter",
    "XmlExporter",
]

logger = logging.getLogger(__name__)

_FLUSH_SECONDS = 0.25
_SCRAPYS_OPTIONS = ("encoding", "export_empty_fields", "fields_to_export", "indent")
_NO_METADATA: dict[str, Any] = {}


class _Exporter(BaseItemExporter):
    tidy_format: ClassVar[str]

    def __init__(self, file: IO[bytes], **options: Any) -> None:
        super().__init__(dont_fail=True, **options)
        self.file = file
        self._writer_options = {name: each for name, each in options.items() if name not in _SCRAPYS_OPTIONS}
        self._writer_class = writer_for(self.tidy_format)
        # A subclass with its own get_serialized_fields() chooses and names the fields itself.
        self._chooses_fields = any(
            getattr(type(self), name) is not getattr(_Exporter, name)
            for name in {"get_serialized_fields", SERIALIZED_FIELDS}
        )
        self._open(io.BytesIO()).discard()  # Bad options fail here.
        # A subclass with its own serialize_field() is shown plain values too.
        self._sees_every_value = type(self).serialize_field is not _Exporter.serialize_field
        self._declared = BoundedCache(lambda key: self._declare(key[0], key[1:]))  # by class and set fields
        self._failed_serializers: set[str] = set()
        self._parents: set[int] = set()
        self._needs_timer = False
        self._timer: CallLaterResult | None = None

    @classmethod
    def from_crawler(cls, crawler: Crawler, file: IO[bytes], **options: Any) -> Self:
        run = Crawl.of(crawler).run
        exporter = cls(
            file, **{"on_cut": run.keep_cut_cell, "temp_dir": crawler.settings["FEED_TEMPDIR"], **options}
        )
        exporter._needs_timer = crawler.crawling
        return exporter

    def start_exporting(self) -> None:
        if path := appended_path(self.file):
            self._writer_class.check_append(path, encoding=self.encoding)

    def export_item(self, item: Any) -> None:
        if self._chooses_fields:
            keep_empty = self._writer_class.tabular or None
            self._writer.write(dict(self.get_serialized_fields(item, include_empty=keep_empty)))
        else:
            self._writer.write(self._record(item))
        if self._needs_timer:
            self._needs_timer = False
            self._timer = call_later(_FLUSH_SECONDS, self._flush_in_time)

    def finish_exporting(self) -> None:
        timer, self._timer = self._timer, None
        if timer:
            timer.cancel()
        self._writer.close()

    def flush(self) -> None:
        """Hand the file the rows so far."""
        timer, self._timer = self._timer, None
        if timer:
            timer.cancel()
            self._needs_timer = True
        with suppress(
            OutputError, BrokenPipeError, ValueError
        ):  # The writer raises it again at its next use.
            self._writer.flush()

    def discard(self) -> None:
        """Release temporary files, without completing the output."""
        self._writer.discard()

    def get_serialized_fields(self, item: Any, *args: Any, **kwargs: Any) -> Iterable[tuple[str, Any]]:
        """Scrapy's own, under the name that its later releases give it."""
        owner = super() if SERIALIZED_FIELDS == "get_serialized_fields" else self
        fields: Iterable[tuple[str, Any]] = getattr(owner, SERIALIZED_FIELDS)(item, *args, **kwargs)
        return fields

    def serialize_field(self, field: Mapping[str, Any], name: str, value: Any) -> Any:
        try:
            return super().serialize_field(field, name, value)
        except Exception as error:
            # Cleaning makes nulls and numbers that a serializer written for the scraped text may not expect.
            if "serializer" in field and value is not None and name not in self._failed_serializers:
                self._failed_serializers.add(name)
                logger.warning(
                    "The serializer of %r raised %r. Such values are written as they are.", name, error
                )
            return value

    def _flush_in_time(self) -> None:
        self._timer, self._needs_timer = None, True
        self.flush()

    @cached_property
    def _writer(self) -> Writer:
        # Made on first use, because people set `fields_to_export` on an exporter that they have built.
        return self._open(self.file)

    def _open(self, file: IO[bytes]) -> Writer:
        return self._writer_class(
            file,
            fields=None if self._chooses_fields else self.fields_to_export,
            encoding=self.encoding,
            indent=self.indent,
            export_empty_fields=self.export_empty_fields,
            **self._writer_options,
        )

    def _record(self, item: Any, nested: bool = False) -> dict[str, Any]:
        """The item's serialized fields. A dict of plain values is passed on without a copy."""
        if type(item) is dict:
            values, metadata = item, _NO_METADATA
            record = values
        else:
            values = record = open_item(item)
            names, metadata = self._declared[type(item), *values]
            # Declared order, as in Scrapy. A table has a column even for a field that no item fills.
            if self.export_empty_fields or (self._writer_class.tabular and not nested):
                record = names | values
            elif list(record) != list(names):
                record = {name: None for name in names if name in record} | record
        if not metadata and not self._sees_every_value and is_flat(values):
            return record
        record = dict(record)
        for name, value in values.items():
            if name in metadata or self._sees_every_value:
                record[name] = self.serialize_field(metadata.get(name, {}), name, value)
            elif type(value) not in SCALARS:
                record[name] = self._serialize_value(value)
        return record

    def _declare(self, cls: type, present: tuple[str, ...]) -> tuple[dict[str, None], dict[str, Any]]:
        """The declared and the present fields in order, and the metadata that bears on exporting them."""
        metadata = {
            name: field
            for name, field in field_metadata(cls).items()
            if self._sees_every_value or "serializer" in field
        }
        return dict.fromkeys(field_order(cls, present)), metadata

    def _serialize_value(self, value: Any) -> Any:
        """Open nested items, whose fields have serializers too. The writers see to everything else."""
        if is_simple(value):
            return value
        kind = type(value)
        if id(value) in self._parents:
            return CIRCULAR
        if len(self._parents) > MAX_DEPTH:
            return value
        self._parents.add(id(value))
        try:
            if kind is list or kind is tuple:
                return [self._serialize_value(member) for member in value]
            return self._record(value, nested=True) if kind is dict or is_item(value) else value
        finally:
            self._parents.remove(id(value))


class CsvExporter(_Exporter):
    """CSV with one byte order mark, every column, and no formula that a spreadsheet would run."""

    tidy_format = "csv"

    def __init__(
        self,
        file: IO[bytes],
        include_headers_line: bool = True,
        join_multivalued: str | None = None,
        errors: str | None = None,
        **options: Any,
    ) -> None:
        options.update(include_headers_line=include_headers_line, join_multivalued=join_multivalued)
        super().__init__(file, errors=errors, **options)


class JsonLinesExporter(_Exporter):
    """One JSON object a line, with every kind of line break escaped."""

    tidy_format = "jsonl"


class JsonExporter(_Exporter):
    """One JSON array."""

    tidy_format = "json"


class XlsxExporter(_Exporter):
    """An Excel workbook with typed cells."""

    tidy_format = "xlsx"


class XmlExporter(_Exporter):
    """XML in Scrapy's shape, valid whatever the names and values."""

    tidy_format = "xml"


class MarkdownExporter(_Exporter):
    """A Markdown table for people to read."""

    tidy_format = "md"


class ParquetExporter(_Exporter):
    """Parquet, with column types that fit every row."""

    tidy_format = "parquet"


def _is_ours(exporter: Any) -> bool:
    try:
        return hasattr(load_object(exporter), "tidy_format")
    except NotConfigured:  # Scrapy passes over these too.
        return False


async def _watch_feeds(sender: Crawler) -> None:
    exporters = filter(None, sender.settings.getdict("FEED_EXPORTERS").values())
    has_feeds = sender.settings["FEEDS"] or sender.settings["FEED_URI"]
    if has_feeds and any(map(_is_ours, exporters)):
        await Crawl.of(sender).start()


# Scrapy builds an exporter only once its file is open and the first item is in. In a crawl with no pipeline
# of ours, that is too late to refuse a bad append, and never happens for a file that can't be opened.
dispatcher.connect(_watch_feeds, signals.engine_started)
