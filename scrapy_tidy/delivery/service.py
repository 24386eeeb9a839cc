"""What the adapters of outside services share."""

import json
import logging
import os
from abc import ABC, abstractmethod
from collections.abc import Generator, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, ClassVar

from scrapy_tidy.errors import OutputError, SettingsError, describe_error
from scrapy_tidy.formats.base import Fields, headings_of
from scrapy_tidy.redaction import without_credentials


class Service(ABC):
    """One target at one service. Building it checks the URI, mode and credentials; `deliver` blocks."""

    modes: ClassVar[tuple[str, ...]]
    """Of Scrapy's feed modes, those that the service can do. The first is the default."""

    takes_records: ClassVar[bool] = False
    """Whether it stores records, given to `deliver` as JSON Lines, instead of a file in any format."""

    loggers: ClassVar[tuple[str, ...]]
    """The client's loggers. Below WARNING, some of them write out headers with tokens."""

    def __init__(self, uri: str, mode: str | None, settings: Mapping[str, Any]) -> None:
        self.uri = without_credentials(uri)
        self.mode = mode or self.modes[0]
        if self.mode not in self.modes:
            raise SettingsError(
                f"{self.uri} can't be written in {self.mode} mode. Use -O, or the mode 'overwrite'."
            )
        self._settings = settings
        self._secrets: list[str] = []
        self.folder = self._setting("FEED_TEMPDIR")
        if self.folder and not (Path(self.folder).is_dir() and os.access(self.folder, os.W_OK)):
            raise SettingsError(f"FEED_TEMPDIR must be a folder that can be written to, not {self.folder}.")
        for name in self.loggers:
            logging.getLogger(name).setLevel(logging.WARNING)
        self._prepare(uri.partition("://")[2])

    @abstractmethod
    def _prepare(self, place: str) -> None:
        """Read the URI after `://` and the credentials, or raise SettingsError."""

    @abstractmethod
    def _upload(self, path: Path, columns: list[str]) -> str | None:
        """Send the file. Return a warning if the service couldn't hold all of it."""

    def deliver(self, path: Path, fields: Fields | None = None) -> None:
        """Send a local file, and delete it only once all that it holds has arrived."""
        try:
            warning = self._upload(path, list(headings_of(fields).values()))
        except Exception as error:  # Each client has error classes of its own, and those of its transport.
            raise OutputError(
                f"Could not deliver to {self.uri}: {self._cause(error)}. The data is kept in {path}"
            ) from None
        if warning:
            logging.getLogger(__name__).warning(
                "%s: %s. The full data is kept in %s", self.uri, warning, path
            )
        else:
            path.unlink()

    def _setting(self, name: str) -> str | None:
        value = self._settings.get(name) or os.environ.get(name) or ""
        return (json.dumps(dict(value)) if isinstance(value, Mapping) else str(value)).strip() or None

    def _secret(self, name: str) -> str | None:
        secret = self._setting(name)
        if secret:
            if not (secret.isascii() and secret.isprintable()):
                raise SettingsError(f"{name} must be one line of ASCII text.")
            self._secrets.append(secret)
        return secret

    def _missing(self, names: str) -> SettingsError:
        return SettingsError(
            f"{self.uri} needs credentials: set {names}, as a setting or in the environment."
        )

    def _refuse_credentials_in(self, place: str) -> None:
        """Scrapy logs feed URIs in full."""
        if not self.uri.endswith(f"://{place}"):
            raise SettingsError(
                f"Credentials for {self.uri} go in a setting or the environment, not the URI."
            )

    def _cause(self, error: Exception) -> str:
        text = describe_error(error)
        text = "; ".join([text, *getattr(error, "__notes__", ())])
        for secret in self._secrets:
            text = text.replace(secret, "***")
        return " ".join(text.split())[:1000].rstrip(".")


def records_in(path: Path) -> Generator[dict[str, Any]]:
    """Read the JSON Lines that wait for delivery. Scrapy's own exporter may have written NaN."""
    decode = json.JSONDecoder(parse_constant=lambda _: None, parse_int=_exact).decode
    with path.open(encoding="utf-8", newline="\n") as lines:
        yield from map(decode, lines)


def _exact(digits: str) -> int | str:
    """The services hold numbers as doubles, and would round a long ID."""
    return int(digits) if abs(float(digits)) < 2**53 else digits


def batches[T](values: Iterable[T], limit: int) -> Iterator[list[T]]:
    """Group values into lists of at most `limit` bytes of JSON. A larger value goes alone."""
    batch: list[T] = []
    size = 0
    for value in values:
        length = len(json.dumps(value)) + len(", ")
        if batch and size + length > limit:
            yield batch
            batch, size = [], 0
        batch.append(value)
        size += length
    if batch:
        yield batch
