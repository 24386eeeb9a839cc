"""JSON Lines and JSON arrays. The content says which it is, since both get saved as `.json`."""

import json
import re
from collections.abc import Iterator
from typing import IO, Any

import orjson

from scrapy_tidy.formats.readers.source import MAX_RECORD_CHARACTERS, Source
from scrapy_tidy.formats.records import Record
from scrapy_tidy.patterns import lazy_regex

# An array of objects, or an object spread over several lines.
_DOCUMENT = lazy_regex(r"\[\s*(?:[{\]]|$)|\{[ \t]*[\r\n]")
_BETWEEN_RECORDS = lazy_regex(r"[\s,\ufeff]*")
_DIGITS_TO_ZERO = bytes.maketrans(b"123456789", b"0" * 9)
_LONG_NUMBER = b"0" * 19
_CHUNK = 1 << 16
_DECODER = json.JSONDecoder()


def read(source: Source) -> Iterator[Record]:
    opening = source.opening()
    if _DOCUMENT.match(opening) or (source.format == "json" and not _is_one_a_line(opening)):
        with source.text() as text:
            yield from _Document(source, text).records()
    else:
        # A crawl that was killed can end in half a character, which spoils only its line.
        with source.text(errors="surrogateescape") as text:
            yield from _lines(source, text)


def parse_json(text: str) -> Any:
    """Parse quickly where orjson is exact: it rounds huge integers, and refuses NaN and lone surrogates."""
    try:
        data = text.encode()
        if _LONG_NUMBER not in data.translate(_DIGITS_TO_ZERO):
            return orjson.loads(data)
    except ValueError:
        pass
    return _DECODER.decode(text)


def _is_one_a_line(opening: str) -> bool:
    return not opening.startswith("[") and not re.match(r".*[\r\n]+[ \t]+\"", opening)


def _lines(source: Source, text: IO[str]) -> Iterator[Record]:
    for number, line in enumerate(text, 1):
        line = line.strip(" \t\r\n\ufeff")
        if not line:
            continue
        try:
            record = parse_json(line)
        except (ValueError, RecursionError) as error:
            source.broken(number, line, _reason(error))
            continue
        if not line.isascii():
            try:
                line.encode()
            except UnicodeError:
                raise source.wrong_encoding(number) from None
        if type(record) is dict:
            yield record
        else:
            source.broken(number, line, "not a JSON object")


def _reason(error: Exception) -> str:
    if isinstance(error, json.JSONDecodeError):
        return f"broken JSON ({error.msg.removesuffix(' at').removesuffix(' starting')})"
    return (
        "JSON nested too deeply" if isinstance(error, RecursionError) else "a number of thousands of digits"
    )


class _Document:
    """Reads the objects of any run of arrays and objects, through a window on the text."""

    def __init__(self, source: Source, text: IO[str]) -> None:
        self._source = source
        self._text = text
        self._window = ""
        self._position = 0
        self._lines_counted = 1
        self._counted_to = 0

    def records(self) -> Iterator[Record]:
        depth, cut_short, gap = 0, False, ""
        while True:
            start = self._position
            self._position = _BETWEEN_RECORDS.match(self._window, start).end()  # type: ignore[union-attr]
            gap += self._window[start : self._position]
            if self._position == len(self._window):
                gap = gap[-200:]
                if self._extend():
                    continue
                break
            character = self._window[self._position]
            if character in "[]":
                depth = depth + 1 if character == "[" else max(depth - 1, 0)
                self._position += 1
            elif (record := self._next_record(gap)) is not None:
                cut_short = False
                yield record
            else:
                cut_short = True
            gap = ""
        if depth and not cut_short:
            self._source.broken(self._line(), "", "an array is never closed, so the file may be cut short")

    def _next_record(self, gap: str) -> Record | None:
        while True:
            try:
                value, end = _DECODER.raw_decode(self._window, self._position)
            except (ValueError, RecursionError) as error:
                # No token spans lines, so more text can only mend an error on the window's last line.
                unfinished = (
                    isinstance(error, json.JSONDecodeError) and self._window.find("\n", error.pos) < 0
                )
                if unfinished and self._extend():
                    continue
                self._skip_to(self._next_opening(gap.rpartition("\n")[2].strip(",")), _reason(error))
                return None
            if type(value) is not dict:
                self._skip_to(end, "not a JSON object")
                return None
            self._position = end
            return value

    def _next_opening(self, indent: str) -> int:
        """Where the record after a broken one starts: on the next line that opens at the same depth."""
        opening = re.compile(rf"\n{indent}(?=\{{)")
        while not (found := opening.search(self._window, self._position)):
            if not self._extend():
                return len(self._window)
        return found.start()

    def _skip_to(self, end: int, reason: str) -> None:
        self._source.broken(self._line(), self._window[self._position : end].strip(), reason)
        self._position = end

    def _line(self) -> int:
        self._lines_counted += self._window.count("\n", self._counted_to, self._position)
        self._counted_to = self._position
        return self._lines_counted

    def _extend(self) -> bool:
        line = self._line()
        rest = self._window[self._position :]
        if len(rest) > MAX_RECORD_CHARACTERS:
            raise self._source.error(
                f"this record is broken, or over {MAX_RECORD_CHARACTERS:,} characters.", line
            )
        # Doubling keeps the time linear when one record outgrows the window.
        more = self._text.read(max(_CHUNK, len(rest)))
        self._window, self._position, self._counted_to = rest + more, 0, 0
        return bool(more)
