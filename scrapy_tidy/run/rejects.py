"""The rejects file: each dropped item as a line of JSON, with its reason and page. Made on first need."""

import logging
from datetime import UTC, datetime
from pathlib import Path
from typing import IO, Any

from scrapy_tidy.fields.context import page_url
from scrapy_tidy.fields.page import Page
from scrapy_tidy.formats.plain import to_json

FORMAT_VERSION = 1

logger = logging.getLogger(__name__)


class Rejects:
    """Writes dropped items to the rejects file.

    Appends, so that a rerun destroys nothing. A failed write sets `problem`, and logs the item instead.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.count = 0
        self.problem: str | None = None
        self._file: IO[bytes] | None = None
        self._run = datetime.now(UTC).isoformat(timespec="seconds")

    def add(self, item: Any, reason: str, page: Page | None = None) -> None:
        entry = {
            "version": FORMAT_VERSION,
            "run": self._run,
            "reason": reason,
            "page": page_url(page),
            "item": item,
        }
        line = to_json(entry)
        try:
            if self._file is None:
                self.path.parent.mkdir(parents=True, exist_ok=True)
                self._file = self.path.open("ab")
            self._file.write(line + b"\n")
            self._file.flush()
            self.count += 1
        except OSError as error:
            self._fail(error)
            logger.warning("Not in the rejects file: %s", line.decode())

    def add_cut(self, item: Any, field: str) -> None:
        """For an item that was delivered, but not with all of one field."""
        self.add(item, f"cut: {field} doesn't fit in a spreadsheet cell")

    def close(self) -> None:
        file, self._file = self._file, None
        try:
            if file:
                file.close()
        except OSError as error:
            self._fail(error)

    def _fail(self, error: OSError) -> None:
        self.problem = (
            f"Can't write the rejects file {self.path}: {error.strerror or error}. Its items are in the log."
        )
