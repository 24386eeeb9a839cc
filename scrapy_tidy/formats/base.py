"""What the writers of all formats share: options, field selection, encoding and failure."""

import codecs
import logging
import os
import shutil
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import IO, Any, ClassVar, NoReturn

from scrapy_tidy.errors import OutputError, SettingsError
from scrapy_tidy.formats.columns import Columns
from scrapy_tidy.formats.disk import appended_path, has_content, writing
from scrapy_tidy.formats.plain import to_utf8, well_formed
from scrapy_tidy.formats.records import Record, select_fields
from scrapy_tidy.formats.registry import FORMATS
from scrapy_tidy.settings.converters import Converter, boolean, convert_all

logger = logging.getLogger(__name__)

Fields = Mapping[str, str] | Iterable[str]
OnCut = Callable[[Record, str], object]

_LOGGED_CHARACTERS = 2000


class Writer(ABC):
    """Writes records to a binary file, which it leaves open. It writes any value, in some form.

    A failed write raises OutputError, and so does every later call: a file with a gap is never completed.
    """

    # These three come from the format's entry in the registry: `class CsvWriter(Writer, format="csv")`.
    title: ClassVar[str]
    grows: ClassVar[bool]
    appends: ClassVar[bool]
    # The format's own options, each with its converter.
    known_options: ClassVar[Mapping[str, Converter]] = {}
    # Whether every record has every column.
    tabular: ClassVar[bool] = False
    # What becomes of a character that the encoding lacks.
    errors = "backslashreplace"

    def __init_subclass__(cls, format: str | None = None) -> None:
        if format:
            entry = FORMATS[format]
            cls.title, cls.grows, cls.appends = entry.title, entry.grows, entry.appends

    def __init__(
        self,
        file: IO[bytes],
        *,
        fields: Fields | None = None,
        encoding: str | None = None,
        indent: int | None = None,
        on_cut: OnCut | None = None,
        name: str | None = None,
        temp_dir: str | None = None,
        **options: object,
    ) -> None:
        known = {**self.known_options, "export_empty_fields": boolean}
        self._options = convert_all(f"{self.title} option", known, options)
        self.name = name or str(getattr(file, "name", f"the {self.title} output"))
        self._file = file
        self._fields = headings_of(fields)
        self._encoding = codec_name(encoding)
        self._encoder = codecs.getincrementalencoder(self._encoding)(
            self._options.get("errors") or self.errors
        )
        self._encode = to_utf8 if self._encoding == "utf-8" else self._encode_otherwise
        self._keep_missing = self._options.get("export_empty_fields") or self.tabular
        self._on_cut = on_cut
        self._temp_dir = temp_dir
        self._cleanup = ExitStack()
        self._failure: OSError | None = None
        self._closed = False
        if path := appended_path(file):
            self.check_append(path, encoding=encoding, **self._options)
            self.cut_torn_row(path, encoding=encoding, **self._options)
            file.seek(0, os.SEEK_END)
        # The local file whose content the records will follow, if there is one.
        self._earlier = appended_path(file)
        if self._earlier:
            self._encoder.setstate(0)  # No second byte order mark.

    @classmethod
    def check_append(cls, path: Path | str, *, readable: bool = True, **options: Any) -> None:
        """Raise SettingsError if records can't follow what `path` holds.

        A compressed or remote file is not `readable`.
        """
        if not cls.appends:
            raise append_error(path, f"more records after its end would make it invalid {cls.title}")

    @classmethod
    def cut_torn_row(cls, path: Path | str, **options: Any) -> None:
        """Cut off, and log, the part of a row that a full disk or a kill left at the end of a local file.

        `options` are the writer's. Only the formats that grow can have such a row.
        """
        path, encoding = Path(path), codec_name(options.get("encoding"))
        with writing(path):
            size = cls._torn_size(path, encoding, options) if has_content(path) else 0
            if not size:
                return
            with path.open("r+b") as file:
                start = file.seek(-size, os.SEEK_END)
                text = file.read().decode(encoding, "replace")
                file.truncate(start)
        logger.warning("%s ended in half a row, which was removed: %r", path, text[:_LOGGED_CHARACTERS])

    @classmethod
    def _torn_size(cls, path: Path, encoding: str, options: Mapping[str, Any]) -> int:
        """How many bytes at the end of the file belong to no whole row."""
        return 0

    def write(self, record: Record) -> None:
        try:  # As `_attempt` does, without the cost of calling it for each record.
            if self._failure:
                raise self._failure.with_traceback(None)
            self._write(record)
        except OSError as error:
            self._fail(error)

    def flush(self) -> None:
        """Hand the file all that the format allows before its end."""
        self._attempt(self._flush)

    def close(self) -> None:
        """Complete the output."""
        if not self._closed:
            try:
                self._attempt(self._finish)
                self._attempt(self._flush)
            finally:
                self.discard()

    def discard(self) -> None:
        """Release temporary files, without completing the output."""
        self._closed = True
        with suppress(OSError):
            self._cleanup.close()

    @abstractmethod
    def _write(self, record: Record) -> None: ...

    def _finish(self) -> None:  # noqa: B027
        """Write what comes after the last record."""

    def _flush(self) -> None:
        self._file.flush()

    def _attempt(self, action: Callable[..., object], *arguments: object) -> None:
        try:
            if self._failure:
                raise self._failure.with_traceback(None)
            action(*arguments)
        except OSError as error:
            self._fail(error)

    def _fail(self, error: OSError) -> NoReturn:
        self._failure = error
        with writing(self.name):
            raise error

    def _select(self, record: Record) -> Record:
        """The chosen fields, under their headings."""
        return (
            select_fields(record, self._fields, keep_missing=self._keep_missing) if self._fields else record
        )

    def _encode_otherwise(self, text: str) -> bytes:
        try:
            return self._encoder.encode(well_formed(text))
        except UnicodeEncodeError as error:  # Only when people ask for errors="strict".
            raise OutputError(f"Can't write a record to {self.name}: {error}.") from error

    def _new_columns(self) -> Columns:
        """The columns to start with. If `fields` fixes them, a nested dict stays in one cell."""
        columns = Columns(flatten=not self._fields)
        columns.row(self._select({}))
        return columns

    def _temporary_file(self) -> IO[bytes]:
        return self._cleanup.enter_context(tempfile.TemporaryFile(dir=self._temp_dir))

    def _copy_out(self, built: IO[bytes]) -> None:
        built.seek(0)
        shutil.copyfileobj(built, self._file)


def as_given(value: Any) -> Any:
    """The converter of an option that the writer checks itself, or ignores."""
    return value


def append_error(
    path: Path | str, reason: str, advice: str = "Overwrite it (-O), or write to another file"
) -> SettingsError:
    return SettingsError(f"Can't append to {path}: {reason}. {advice}.")


def codec_name(encoding: str | None) -> str:
    """Python's name for an encoding. Whether UTF-8 gets a byte order mark is up to the format."""
    try:
        "".encode(encoding or "utf-8")
    except LookupError, TypeError:
        raise SettingsError(f"Unknown encoding {encoding!r}.") from None
    return codecs.lookup(encoding or "utf-8").name.removesuffix("-sig")


def headings_of(fields: Fields | None) -> dict[str, str]:
    """Each chosen field's heading."""
    if isinstance(fields, str):
        raise SettingsError(f"fields must be a list of names or a dict of headings, not the text {fields!r}.")
    if not isinstance(fields, Mapping):
        # Scrapy also takes (name, heading) pairs.
        fields = dict(field if isinstance(field, tuple | list) else (field, field) for field in fields or ())
    headings = {field: str(heading) for field, heading in fields.items()}
    if len(set(headings.values())) < len(headings):
        raise SettingsError(f"fields gives two fields the same heading: {headings}.")
    return headings
