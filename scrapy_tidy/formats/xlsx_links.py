"""The links of one XLSX sheet, which wait in a temporary file until its rows are written."""

import re
from collections.abc import Container, Iterator
from string import digits
from typing import IO
from urllib.parse import quote

_MAX_URL = 2079
_READ_BYTES = 100_000

# Excel calls a whole workbook damaged for one address that it can't parse, so the host must be plain.
_ORIGIN = r"https?://[A-Za-z0-9][\w-]*+(?:\.[\w-]++)*+\.?(?::[1-5]?\d{1,4})?"
_SAFE = r"\w/:?@!$&'()*+,;=.~-"
_PLAIN_URL = re.compile(rf"{_ORIGIN}(?:[/?][{_SAFE}]*+)?", re.ASCII)
_WEB_URL = re.compile(rf"{_ORIGIN}(?:[/?#][^ ]*)?", re.ASCII)
_NEEDS_QUOTING = re.compile(rf"[^#%{_SAFE}]+|%(?![0-9A-Fa-f]{{2}})", re.ASCII)


class Links:
    """Takes up to `room` links, and gives them back in their order."""

    def __init__(self, file: IO[bytes], room: int) -> None:
        self._file, self._room = file, room

    def add(self, place: str, text: str) -> bool:
        """Keep a URL for the cell at this place, if it can be a link."""
        if not (self._room and (target := _target(text))):
            return False
        self._file.write(f"{place} {target}\n".encode())
        self._room -= 1
        return True

    def in_columns(self, letters: Container[str]) -> Iterator[list[str]]:
        """The place and the address of each."""
        self._file.seek(0)
        while lines := self._file.readlines(_READ_BYTES):
            links = map(str.split, b"".join(lines).decode().splitlines())
            yield from [link for link in links if link[0].rstrip(digits) in letters]


def _target(text: str) -> str | None:
    """The address for a link, if the text is one http or https URL that Excel can hold."""
    if len(text) > _MAX_URL:
        return None
    if _PLAIN_URL.fullmatch(text):
        return text
    if not (_WEB_URL.fullmatch(text) and text.isprintable()):
        return None
    target = _NEEDS_QUOTING.sub(lambda found: quote(found[0], safe=""), text)
    return target if len(target) <= _MAX_URL and target.count("#") < 2 else None
