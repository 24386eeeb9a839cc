"""Writing records to a path, outside a crawl's feeds."""

import gzip
import io
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from os import PathLike
from pathlib import Path
from typing import IO, Any, cast

from scrapy_tidy.formats.base import append_error
from scrapy_tidy.formats.disk import check_writable, has_content, is_regular, replacing, writing
from scrapy_tidy.formats.registry import format_of, is_gzip
from scrapy_tidy.formats.writers import Writer, writer_for

STDOUT = "-"


def check_output(
    path: str | PathLike[str], *, format: str | None = None, append: bool = False, **options: Any
) -> type[Writer]:
    """Raise SettingsError if `open_output` could not write this. Touches nothing."""
    writer = writer_for(format or ("jsonl" if str(path) == STDOUT else format_of(path)[0]))
    writer(io.BytesIO(), **options).discard()
    if str(path) != STDOUT:
        check_writable(Path(path))
        if append and has_content(Path(path)):
            with writing(path):
                writer.check_append(Path(path), readable=not is_gzip(path), **options)
                if is_gzip(path):
                    _check_whole_gzip(path)
    return writer


@contextmanager
def open_output(
    path: str | PathLike[str], *, format: str | None = None, append: bool = False, **options: Any
) -> Iterator[Writer]:
    """Yield a writer to `path`, or to standard output for "-". `options` are the writer's.

    An existing file is replaced only when the block ends without an error.
    """
    writer_class = check_output(path, format=format, append=append, **options)
    name = "standard output" if str(path) == STDOUT else str(path)
    stack = ExitStack()
    try:
        with writing(name):
            writer = writer_class(_open(path, append, stack), name=name, **options)
        stack.callback(writer.discard)
        yield writer
        writer.close()
    except BaseException:
        with suppress(OSError):  # The first error is the one to show.
            stack.__exit__(*sys.exc_info())
        raise
    with writing(name):
        stack.close()


def _open(target: str | PathLike[str], append: bool, stack: ExitStack) -> IO[bytes]:
    if str(target) == STDOUT:
        return sys.stdout.buffer
    path = Path(target)
    path.parent.mkdir(parents=True, exist_ok=True)
    in_place = append or not is_regular(path)
    file = stack.enter_context(path.open("ab") if in_place else replacing(path))
    if is_gzip(path):
        return cast("IO[bytes]", stack.enter_context(gzip.GzipFile(path.name, "wb", 6, file)))
    return file


def _check_whole_gzip(path: str | PathLike[str]) -> None:
    """Nothing that follows a damaged part could be read."""
    try:
        with gzip.open(path) as file:
            file.seek(0, io.SEEK_END)
    except EOFError, zlib.error, gzip.BadGzipFile:
        raise append_error(str(path), "its gzip data is damaged or cut short") from None
