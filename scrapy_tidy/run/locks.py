"""Tells which files a living process is writing. The system lifts a lock when its process dies."""

import glob
from contextlib import suppress
from pathlib import Path
from secrets import token_hex

lazy from filelock import FileLock, Timeout


class WriterLock:
    """Marks this process as a writer of `path`, until `release`. Several can be at once."""

    def __init__(self, path: Path) -> None:
        self._path, self._own = path, path.with_name(f"{_prefix(path)}{token_hex(4)}.lock")
        self._lock = FileLock(self._own, thread_local=False)
        path.parent.mkdir(parents=True, exist_ok=True)
        self._lock.acquire()

    def is_alone(self) -> bool:
        return not has_writer(self._path, besides=self._own)

    def release(self) -> None:
        self._lock.release()
        with suppress(OSError):
            self._own.unlink()


def has_writer(path: Path, besides: Path | None = None) -> bool:
    """Also clears away the locks of dead processes."""
    for lock in path.parent.glob(f"{glob.escape(_prefix(path))}????????.lock"):
        if lock != besides:
            try:
                with FileLock(lock, timeout=0):
                    pass
                lock.unlink(missing_ok=True)
            except Timeout:
                return True
            except OSError:  # It is another user's, or has just gone.
                continue
    return False


def _prefix(path: Path) -> str:
    return f".{path.name[:150]}.writer-"
