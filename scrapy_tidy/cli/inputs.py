"""What `clean` and `inspect` are asked to do, and the records of their inputs."""

import logging
import sys
from collections.abc import Callable, Generator, Sequence
from pathlib import PurePath
from typing import Any

import click

from scrapy_tidy.cli.terminal import progress
from scrapy_tidy.delivery.destinations import read_source
from scrapy_tidy.errors import InputError
from scrapy_tidy.fields.records import Record
from scrapy_tidy.fields.settings import options_from_settings
from scrapy_tidy.formats.readers import name_of
from scrapy_tidy.redaction import without_credentials
from scrapy_tidy.report.wording import counted, listed
from scrapy_tidy.run.rejects import Rejects
from scrapy_tidy.settings import converters as to
from scrapy_tidy.settings.options import Options

logger = logging.getLogger(__name__)

_MAX_NAMES = 100_000


class Request:
    """The inputs and settings of a run. An option such as --mode wins over its setting."""

    def __init__(
        self,
        inputs: Sequence[str],
        settings: dict[str, Any],
        field: dict[str, str],
        mode: str | None,
        locale: str | None,
        now: str | None,
        input_format: str | None,
        **reader_options: Any,
    ) -> None:
        if not inputs and sys.stdin.isatty():
            raise click.UsageError("Name a file, or pipe records in.")
        self.inputs = inputs or ["-"]
        self.subject = listed([PurePath(without_credentials(each)).name for each in inputs if each != "-"], 2)
        self.reader_options = {"format": input_format, "lists": True, **reader_options}
        self.fields = to.convert("TIDY_FIELDS", to.mapping, settings.get("TIDY_FIELDS") or {})
        for name, kind in field.items():
            self.fields[name] = to.convert("--field", to.mapping, kind) if kind.startswith("{") else kind
        shortcuts = {"TIDY_MODE": mode, "TIDY_LOCALE": locale, "TIDY_NOW": now, "TIDY_FIELDS": self.fields}
        self.settings = settings | {name: value for name, value in shortcuts.items() if value}
        self.options = options_from_settings(self.settings)


class BrokenLines:
    """Names the lines that can't be read, and keeps them in the rejects file if there is one."""

    def __init__(self, rejects: Rejects | None) -> None:
        self._rejects = rejects
        self.count = 0

    def add(self, name: str, line: int, text: str, reason: str) -> None:
        self.count += 1
        logger.info("%s, line %d: %s", name, line, reason)
        if self._rejects:
            self._rejects.add(text, f"unreadable: {name}, line {line}: {reason}")

    def failures(self) -> list[str]:
        where = f"; see {self._rejects.path}" if self._rejects else ""
        return [f"{counted(self.count, 'line')} couldn't be read{where}."] if self.count else []


def read_inputs(
    request: Request,
    broken: BrokenLines,
    check_names: Callable[[set[str], Options], None] | None = None,
    sources: Sequence[str] = (),
) -> Generator[Record]:
    """The records of `sources`, or of all the inputs. At the end, `check_names` gets their field names."""
    names: set[str] = set()
    has_records = False
    for source in sources or request.inputs:
        name = name_of(without_credentials(source))
        with progress(f"Reading {name}") as advance:
            options = {"on_broken": broken.add, "on_progress": advance}
            for record in read_source(source, settings=request.settings, **request.reader_options, **options):
                has_records = True
                if check_names and len(names) < _MAX_NAMES:
                    names.update(record)
                yield record
    if broken.count and not has_records:
        raise InputError(f"The input has no records: {broken.failures()[0]}")
    if check_names:
        check_names(names, request.options)
