"""Standard error: messages, and a progress bar for a person who is watching."""

import logging
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager

lazy from rich.console import Console
lazy from rich.markup import escape
lazy from rich.progress import Progress

from scrapy_tidy.report.wording import printable

_MAX_NOTES = 5


def say(*lines: str) -> None:
    for line in lines:
        print(printable(line), file=sys.stderr)


class _Notes(logging.Handler):
    """Shows every warning, and the first few notes of each kind. A file that is read twice repeats none."""

    def __init__(self) -> None:
        super().__init__()
        self._shown = defaultdict[str, set[str]](set)

    def emit(self, record: logging.LogRecord) -> None:
        shown, message = self._shown[record.msg], record.getMessage()
        if record.levelno > logging.INFO or (len(shown) < _MAX_NOTES and message not in shown):
            shown.add(message)
            say(message)


@contextmanager
def showing_notes() -> Iterator[None]:
    logger, handler = logging.getLogger("scrapy_tidy"), _Notes()
    level = logger.level
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)


@contextmanager
def progress(label: str, *, shown: bool = True) -> Iterator[Callable[[int, int], None]]:
    """Yield a function of the work done and the work in all. The bar goes away at the end."""
    if not (shown and sys.stderr.isatty()):
        yield lambda done, total: None
        return
    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(escape(printable(label)), total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
