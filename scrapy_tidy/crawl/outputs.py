"""One file of a feed, with proof that it was stored in full.

Scrapy only logs a file that can't be opened, an item that can't be exported and a store that fails. So the
methods of each storage and exporter, as their documentation describes them, are guarded here.
"""

import inspect
import logging
import os
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, Protocol

from scrapy.extensions.feedexport import FileFeedStorage
from scrapy.utils.defer import ensure_awaitable

from scrapy_tidy.crawl.compat import local_path
from scrapy_tidy.errors import OutputError, TidyError, describe_error
from scrapy_tidy.formats.disk import is_regular
from scrapy_tidy.redaction import without_credentials
from scrapy_tidy.report.wording import counted
from scrapy_tidy.run.local_files import LocalFile

logger = logging.getLogger(__name__)


class Owner(Protocol):
    """What an output needs of its feed."""

    def open_file(self, output: Output, local: LocalFile) -> IO[bytes]: ...

    def place_file(self, local: LocalFile) -> None: ...

    def opened(self, output: Output) -> None: ...

    def stored(self, output: Output) -> None: ...

    def on_failure(self) -> None: ...


class Output:
    """One file of a feed. Wraps its storage and exporter, to record whether every item was stored."""

    def __init__(self, feed: Owner, storage: Any, uri: str, mode: str) -> None:
        self._feed, self.storage, self.uri, self.name = feed, storage, uri, without_credentials(uri)
        self.path = local_path(storage)
        # A subclass has ways of its own to open and store.
        is_plain = self.path and type(storage) is FileFeedStorage and is_regular(self.path)
        self.local = LocalFile(self.path, mode) if self.path and is_plain else None
        self.file: IO[bytes] | None = None
        self.first_id = self.batch = 0  # its first entry in the journal, and its number; the feed sets them
        self.item_count = self._lost = 0
        self._exporter: Any = None
        self._error: Exception | None = None
        self._is_broken = False  # unlike one that lacks only single items
        self._is_partly_stored = self.is_storing = False
        self._open, self._store = storage.open, storage.store
        storage.open, storage.store = self._guarded_open, self._guarded_store

    def guard(self, exporter: Any) -> None:
        self._exporter = exporter
        exporter.start_exporting = self._guarded(exporter.start_exporting, self._break)
        exporter.finish_exporting = self._guarded(exporter.finish_exporting, self._break)
        export = self._guarded(exporter.export_item, self._lose_item)

        def export_item(item: Any) -> Any:
            self.item_count += 1
            return None if self._is_broken else export(item)

        exporter.export_item = export_item

    def flush(self) -> None:
        if hasattr(self._exporter, "tidy_format"):
            self._exporter.flush()

    def abandon(self) -> None:
        """Let go of the file unfinished. Its rows are written out, in case nothing replaces them."""
        if hasattr(self._exporter, "tidy_format"):
            self._exporter.flush()
            self._exporter.discard()
        with suppress(OSError):
            if self.file:
                self.file.close()

    def problem(self) -> str:
        cause = self._cause() if self._error else "Scrapy's log has the cause."
        items = counted(self.item_count, "item")
        if self._is_partly_stored:
            return f"The feed {self.name} lacks {self._lost:,} of its {items}: {cause}"
        return f"The feed {self.name} ({items}) was not stored in full: {cause}"

    def _guarded_open(self, spider: Any) -> Any:
        if self.file is not None:  # Its exporter could not be built, and Scrapy is trying again.
            return self.file
        try:
            opened = self._feed.open_file(self, self.local) if self.local else self._open(spider)
        except Exception as error:
            opened = self._nowhere(error)
        return self._await_open(opened) if inspect.isawaitable(opened) else self._take(opened)

    async def _await_open(self, opening: Awaitable[IO[bytes]]) -> IO[bytes]:
        try:
            return self._take(await opening)
        except Exception as error:
            return self._take(self._nowhere(error))

    def _take(self, file: IO[bytes]) -> IO[bytes]:
        self.file = file
        self._feed.opened(self)
        return file

    def _nowhere(self, error: Exception) -> IO[bytes]:
        """The items are still counted, so that later batches hold the same ones as they would have."""
        self._break(error)
        return Path(os.devnull).open("wb")

    async def _guarded_store(self, file: IO[bytes]) -> None:
        self.is_storing = True
        try:
            if self._is_broken:  # Half a file must not replace a whole one.
                self.abandon()
                raise OutputError(self._cause())
            if self.local:
                file.close()
                self._feed.place_file(self.local)
            else:
                await ensure_awaitable(self._store(file))
        except Exception as error:
            self._break(error)
            raise
        finally:
            self.is_storing = False
        if self._error:
            self._is_partly_stored = True
        else:
            self._feed.stored(self)

    @property
    def is_whole(self) -> bool:
        return self._error is None

    def _guarded(
        self, method: Callable[..., Any], on_error: Callable[[Exception], None]
    ) -> Callable[..., Any]:
        async def finish(result: Awaitable[Any]) -> None:
            try:
                await result
            except Exception as error:
                on_error(error)

        def call(*args: Any) -> Any:
            try:
                result = method(*args)
            except Exception as error:
                return on_error(error)
            return finish(result) if result is not None and inspect.isawaitable(result) else None

        return call

    def _lose_item(self, error: Exception) -> None:
        self._lost += 1
        if isinstance(error, OSError) or isinstance(error.__cause__, OSError):  # as on a full disk
            self._break(error)
        else:
            self._note(error)

    def _break(self, error: Exception) -> None:
        self._note(error)
        if not self._is_broken:
            self._is_broken = True
            self._feed.on_failure()

    def _note(self, error: Exception) -> None:
        if self._error is None:
            self._error = error
            is_expected = isinstance(error, OSError | TidyError)
            logger.error(
                "Can't write the feed %s: %s", self.name, self._cause(), exc_info=not is_expected and error
            )

    def _cause(self) -> str:
        assert self._error
        return cause_of(self._error).replace(self.uri, self.name)


def cause_of(error: BaseException) -> str:
    if isinstance(error, OutputError) and isinstance(error.__cause__, OSError):
        error = error.__cause__  # The writer's message names the file again.
    if isinstance(error, FileExistsError):
        return "it already exists, and the feed's mode is 'create'."
    return describe_error(error)
