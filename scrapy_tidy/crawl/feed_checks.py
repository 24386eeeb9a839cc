"""What can be known to be wrong with a crawl's feeds before its first request."""

import io
from collections.abc import Iterable, Mapping
from pathlib import Path, PureWindowsPath
from typing import Any
from urllib.parse import urlparse

from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.exporters import JsonItemExporter, XmlItemExporter
from scrapy.extensions.feedexport import (
    FTPFeedStorage,
    GCSFeedStorage,
)
from scrapy.utils.misc import build_from_crawler, load_object

from scrapy_tidy.crawl.feed import Feed
from scrapy_tidy.delivery.destinations import DESTINATIONS
from scrapy_tidy.errors import SettingsError, unknown
from scrapy_tidy.formats.disk import check_writable, has_content, is_regular
from scrapy_tidy.formats.registry import BY_ANY_NAME
from scrapy_tidy.formats.writers import writer_for
from scrapy_tidy.redaction import without_credentials
from scrapy_tidy.run.local_files import APPEND, CREATE

# Scrapy's own exporters that an append would spoil.
_SCRAPYS_FORMATS = {JsonItemExporter: "json", XmlItemExporter: "xml"}


def check_feeds(feeds: Iterable[Feed], exporters: Mapping[str, Any], temporary_folder: str | None) -> None:
    """Raise SettingsError for a feed that would fail or spoil a file. Touches nothing."""
    if temporary_folder and not Path(temporary_folder).is_dir():
        raise SettingsError(f"FEED_TEMPDIR: {temporary_folder} is not a folder.")
    files: set[Path] = set()
    for feed in feeds:
        options, output, exporter = feed.options, feed.output, exporters[feed.options["format"]]
        _check_options(exporter, options, feed.name)
        if output is None:  # The spider may yet set the attribute that its URI names.
            continue
        if isinstance(output.storage, FTPFeedStorage | GCSFeedStorage) and feed.kind.mode == APPEND:
            _check_append(exporter, options, feed.name, readable=False)
        if path := output.path:
            is_the_jobs = feed.progress.owns(output.uri)  # so it is written again from the journal
            _check_path(path, feed.kind.mode == CREATE and not is_the_jobs, files)
            if feed.kind.mode == APPEND and has_content(path) and not is_the_jobs:
                _check_append(exporter, options, path, readable=not options.get("postprocessing"))


def _check_options(exporter: Any, options: dict[str, Any], name: str) -> None:
    try:
        for plugin in options.get("postprocessing") or ():
            load_object(plugin)
        if hasattr(exporter, "tidy_format"):
            exporter(
                io.BytesIO(),
                fields_to_export=options["fields"],
                encoding=options["encoding"],
                indent=options["indent"],
                **options["item_export_kwargs"],
            )
    except (SettingsError, ImportError, NameError, TypeError, ValueError) as error:
        raise SettingsError(f"Feed {name}: {error}") from error


def _check_path(path: Path, must_be_new: bool, taken: set[Path]) -> None:
    check_writable(path)
    if must_be_new and path.exists():
        raise SettingsError(
            f"{path} exists, and the feed's mode is 'create'. "
            "Overwrite it with -O, or add to it with FEED_MODE = 'append'."
        )
    if is_regular(path):  # A device or a pipe can be shared.
        if path.resolve() in taken:
            raise SettingsError(f"Two feeds write to {path}. Give each a file of its own.")
        taken.add(path.resolve())


def _check_append(exporter: Any, options: dict[str, Any], target: Path | str, *, readable: bool) -> None:
    if format := getattr(exporter, "tidy_format", _SCRAPYS_FORMATS.get(exporter)):
        writer_for(format).check_append(
            target,
            readable=readable,
            fields=options["fields"],
            encoding=options["encoding"],
            **options["item_export_kwargs"],
        )


def check_not_disabled(crawler: Crawler) -> None:
    """Raise SettingsError with the reason if Scrapy has turned off all feeds over a fault in one."""
    settings = crawler.settings
    feeds: dict[Any, dict[str, Any]] = settings.getdict("FEEDS")
    if settings["FEED_URI"]:
        feeds = {settings["FEED_URI"]: {"format": settings["FEED_FORMAT"]}, **feeds}
    formats, storages = (
        {name: each for name, each in settings.getwithbase(setting).items() if each is not None}
        for setting in ("FEED_EXPORTERS", "FEED_STORAGES")
    )
    for target, options in feeds.items():
        uri = str(target)
        try:
            _check_known(crawler, uri, options, formats, storages)
        except (SettingsError, NotConfigured) as error:
            raise SettingsError(f"Feed {without_credentials(uri)}: {error}") from error


def _check_known(crawler: Crawler, uri: str, options: dict[str, Any], formats: Any, storages: Any) -> None:
    format = options.get("format", Path(uri).suffix.removeprefix("."))
    scheme = "" if PureWindowsPath(uri).drive else urlparse(uri).scheme
    for what, name, known, ours, setting in (
        (
            "format",
            format,
            formats,
            [name for name, each in BY_ANY_NAME.items() if each.exporter],
            "FEED_EXPORTERS",
        ),
        ("URI scheme", scheme, storages, DESTINATIONS, "FEED_STORAGES"),
    ):
        if name not in known:
            if name in ours:
                raise SettingsError(
                    f"the {what} {name!r} needs the setting {setting} = scrapy_tidy.{setting}."
                )
            raise unknown(what, name, filter(None, known))
    batched = options.get("batch_item_count", crawler.settings.getint("FEED_EXPORT_BATCH_ITEM_COUNT"))
    if batched and "%(batch_time)s" not in uri and "%(batch_id)" not in uri:
        raise SettingsError("a feed in batches needs %(batch_id)d or %(batch_time)s in its URI.")
    # A storage that lacks its library says so.
    build_from_crawler(load_object(storages[scheme]), crawler, uri, feed_options=options)
