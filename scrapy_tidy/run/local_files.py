"""A local output file, written so that no failure costs what an earlier run delivered."""

import os
import shutil
from contextlib import suppress
from pathlib import Path
from typing import IO

from scrapy_tidy.formats.disk import has_content

APPEND, CREATE, OVERWRITE = "append", "create", "overwrite"


def sibling(path: Path, label: str) -> Path:
    """`shop.csv.gz` becomes `shop.LABEL.csv.gz`, which still opens as what it is."""
    suffix = "".join(path.suffixes[-2:]) if path.suffix.lower() == ".gz" else path.suffix
    return path.with_name(f"{path.name.removesuffix(suffix)}.{label}{suffix}")


def failed_run_path(path: Path) -> Path:
    """Where the rows of a failed run go, if an earlier run's are at `path`."""
    return sibling(path, "failed-run")


class LocalFile:
    """One run's writing of one path. It can start over at any time, from what the path held before the run.

    To append, it keeps a second name for the earlier file, whose first `base_size` bytes never change.
    """

    def __init__(self, path: Path, mode: str) -> None:
        self.name, self.path, self.mode = path, path.resolve(), mode
        self.last_good = sibling(self.path, "last-good")
        self._draft = self.path.with_name(f".{self.path.name[:150]}.draft")
        self._base = self.path.with_name(f".{self.path.name[:150]}.base")
        self.base_size: int | None = None  # None until the run has taken the file
        self._is_draft = False

    @property
    def holds_earlier_rows(self) -> bool:
        """Whether putting a draft in place would cost another run's rows."""
        return self.mode != APPEND and self.base_size is None and has_content(self.path)

    @property
    def can_start_over(self) -> bool:
        return self.mode != APPEND or self._base.exists()

    def open_in_place(self, *, go_on: bool = False) -> IO[bytes]:
        """For a file that grows at its path. It starts over, unless told to `go_on`."""
        self._check_mode()
        self._is_draft = False
        if self.holds_earlier_rows:
            self.set_aside()
            self.path.unlink()
        elif self.base_size is not None and not go_on and self.can_start_over:
            self.open_draft().close()
            self.put_in_place()
            self.base_size = None
        if self.base_size is None:
            self._take()
        return self.path.open("ab")

    def open_draft(self) -> IO[bytes]:
        """For a file that appears in one step, with `put_in_place`."""
        self._check_mode()
        self._is_draft = True
        if self.mode == APPEND and self.base_size is None:
            self._take()
        self._draft.unlink(missing_ok=True)
        self._draft.touch()
        if self.mode == APPEND and self.base_size:
            shutil.copyfile(self._base, self._draft)
            os.truncate(self._draft, self.base_size)
        if self.path.exists():
            shutil.copymode(self.path, self._draft)
        return self._draft.open("ab")

    def put_in_place(self, target: Path | None = None) -> None:
        if self._is_draft:
            with self._draft.open("r+b") as file:
                os.fsync(file.fileno())
            self._draft.replace(target or self.path)
            self._is_draft = False
            if self.base_size is None and target is None:
                self.base_size = 0

    def set_aside(self) -> None:
        """Keep the file as the last good one, unless a run that failed has already kept a better one."""
        if not self.last_good.exists():
            _link(self.path, self.last_good)

    def share(self) -> IO[bytes]:
        """For appending beside another process. Then neither can start over."""
        self._base.unlink(missing_ok=True)
        self.base_size = 0
        return self.path.open("ab")

    def count_own_lines(self) -> int:
        with self.path.open("rb") as file:
            file.seek(self.base_size or 0)
            return sum(1 for line in file if line.strip())

    def clean_up(self, *, has_succeeded: bool, is_over: bool = True) -> None:
        """A job that is not over may have to start over."""
        leftovers = [self._draft, *([self._base] if is_over and self.base_size is not None else ())]
        for path in [*leftovers, *((self.last_good, failed_run_path(self.path)) if has_succeeded else ())]:
            with suppress(OSError):
                path.unlink()

    def _check_mode(self) -> None:
        if not self.path.parent.exists():
            self.path.parent.mkdir(parents=True, exist_ok=True)
        if self.mode == CREATE and self.base_size is None and self.path.exists():
            raise FileExistsError(self.name)

    def _take(self) -> None:
        if not self.path.exists():
            self.path.touch()
            if self.last_good.exists():
                shutil.copymode(self.last_good, self.path)
        self.base_size = self.path.stat().st_size if self.mode == APPEND else 0
        if self.mode == APPEND:
            self._base.unlink(missing_ok=True)
            _link(self.path, self._base)


def _link(path: Path, second_name: Path) -> None:
    try:
        second_name.hardlink_to(path)
    except OSError:  # Its disk has no links.
        shutil.copy2(path, second_name)
