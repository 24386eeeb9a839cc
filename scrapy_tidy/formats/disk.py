"""Local files: recognising them, checking them, and replacing them in one step."""

import io
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from scrapy_tidy.errors import OutputError, SettingsError

_BUFFER_BYTES = 1 << 16


def write_error(name: object, error: OSError) -> OutputError:
    return OutputError(f"Can't write {name}: {error.strerror or error}.")


@contextmanager
def writing(name: object) -> Iterator[None]:
    """Turn an OSError into an OutputError that names the file. A closed pipe is no fault of the output."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise write_error(name, error) from error


def local_path(file: IO[bytes]) -> Path | None:
    """The path of a regular file that was opened by name. None for pipes, wrappers and temporary files."""
    name = getattr(file, "name", None)
    if isinstance(file, io.BufferedWriter | io.BufferedRandom | io.FileIO) and isinstance(name, str | Path):
        path = Path(name).resolve()
        return path if is_at(file, path) else None
    return None


def is_at(file: IO[bytes], path: Path) -> bool:
    return path.is_file() and os.path.samestat(path.stat(), os.fstat(file.fileno()))


def appended_path(file: IO[bytes]) -> Path | None:
    """The path of a local file that is open for appending and already has content."""
    path = local_path(file)
    return path if path and "a" in file.mode and has_content(path) else None


def is_regular(path: Path) -> bool:
    """Not a device or a pipe, which can only be written in place. It needn't exist yet."""
    is_stream = path.parent == Path("/dev") or str(path).startswith(("/dev/fd/", "/proc/"))
    return not is_stream and (path.is_file() or not path.exists())


def has_content(path: Path) -> bool:
    return path.is_file() and path.stat().st_size > 0


def check_writable(path: Path) -> None:
    """Raise SettingsError if it is plain, without touching anything, that `path` can't be written."""
    try:
        nearest = next(place for place in (path, *path.absolute().parents) if place.exists())
    except OSError as error:
        raise SettingsError(str(write_error(path, error))) from error
    if nearest is path and path.is_dir():
        raise SettingsError(f"Can't write {path}: it is a folder.")
    if nearest is not path and not nearest.is_dir():
        raise SettingsError(f"Can't write {path}: {nearest} is not a folder.")
    if not os.access(nearest, os.W_OK):
        raise SettingsError(f"Can't write {path}: no permission to write to {nearest}.")


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """Yield a new file that takes the place of `path` once it is complete and on disk.

    A symbolic link is followed, and the old file's permissions are kept.
    """
    path = path.resolve()
    remove_dead_drafts(path.parent)
    with _draft_path(path) as draft:
        file = draft.open("x+b", buffering=_BUFFER_BYTES)
        try:
            if path.exists():
                shutil.copymode(path, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
            file.close()
            draft.replace(path)
        finally:
            with suppress(OSError):
                file.close()


def remove_dead_drafts(folder: Path) -> None:
    """Delete the drafts that killed processes left: those whose lock nobody holds."""
    with suppress(OSError):
        for lock in folder.glob(".*.tidy.lock"):
            with suppress(OSError):
                with lock.open("r+b") as file:
                    _take_lock(file, wait=False)
                    if sys.platform == "win32":  # There, the lock is that an open file can't be deleted.
                        file.close()
                    lock.unlink()
                lock.with_suffix(".tmp").unlink()


@contextmanager
def _draft_path(path: Path) -> Iterator[Path]:
    """A free path beside `path`. Its lock is a file of its own, since a draft may be replaced in turn."""
    while True:
        lock = path.with_name(f".{path.name[:50]}.{os.urandom(4).hex()}.tidy.lock")
        draft = lock.with_suffix(".tmp")
        file = lock.open("xb")
        try:
            with suppress(OSError):  # Where a file system has no locks, no draft is taken for dead either.
                _take_lock(file, wait=True)
            if lock.exists():  # Until now, another process could take it for dead.
                yield draft
                return
        finally:
            file.close()
            draft.unlink(missing_ok=True)
            lock.unlink(missing_ok=True)


def _take_lock(file: IO[bytes], *, wait: bool) -> None:
    """The system lifts it when the file is closed, or its process dies."""
    if sys.platform != "win32":
        import fcntl

        fcntl.flock(file, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))


@contextmanager
def replacing_open(file: IO[bytes], path: Path) -> Iterator[IO[bytes]]:
    """Like `replacing`, for a flushed `file` that is open at `path`. It goes on at the end of the new one."""
    try:
        with replacing(path) as new:
            yield new
            _redirect(file, Path(os.devnull))  # Windows can't replace an open file.
    finally:
        _redirect(file, path)
        file.seek(0, os.SEEK_END)


def _redirect(file: IO[bytes], path: Path) -> None:
    with path.open("a+b") as other:
        os.dup2(other.fileno(), file.fileno(), inheritable=False)
