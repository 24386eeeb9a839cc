"""gsheets://ID/TAB: a tab of a Google spreadsheet.

Rows go to a hidden tab first, each request to a fixed range, so that repeating one is harmless.
One last request, which Sheets applies whole or not at all, moves them to the real tab.
Text stays text on both legs: RAW input is never parsed, and PASTE_VALUES pastes values, not formulas.
"""

import json
import re
import secrets
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from google.auth.exceptions import GoogleAuthError, TransportError
from google.oauth2.service_account import Credentials
from gspread import HTTPClient
from gspread.exceptions import APIError
from gspread.utils import absolute_range_name
from requests import RequestException

from scrapy_tidy.delivery.retries import may_pass, retried
from scrapy_tidy.delivery.service import Service, batches, records_in
from scrapy_tidy.errors import OutputError, SettingsError
from scrapy_tidy.formats.columns import Columns
from scrapy_tidy.formats.plain import cut_to_units, to_text, well_formed

REQUEST_BYTES = 1_900_000  # Google advises 2 MB at most.
CELL_CHARACTERS = 50_000
SEARCH_ROWS = 5000

_PLACE = re.compile(r"([\w-]+)(?:/(?!edit[?#])(.{0,100}))?", re.ASCII)
_KEY = "GOOGLE_APPLICATION_CREDENTIALS"

Json = dict[str, Any]


class Sheet(Service):
    """One tab of a spreadsheet. The `stage` is the hidden tab that rows go to first."""

    modes = ("append", "create", "overwrite")
    takes_records = True
    loggers = ("google.auth", "google.oauth2")

    def _prepare(self, place: str) -> None:
        self._refuse_credentials_in(place)
        match = _PLACE.fullmatch(unquote(place))
        if not match:
            raise SettingsError(
                f"{self.uri} names no tab. Write gsheets://ID/TAB, where ID follows /d/ in the "
                "spreadsheet's address and TAB has up to 100 characters."
            )
        self._id, self._title = match.groups()
        key = self._setting(_KEY)
        if not key:
            raise self._missing(_KEY)
        try:
            info = json.loads(key if key.startswith("{") else Path(key).expanduser().read_bytes())
            credentials = Credentials.from_service_account_info(  # type: ignore[no-untyped-call]
                info, scopes=["https://www.googleapis.com/auth/spreadsheets"]
            )
        except (OSError, ValueError, TypeError, AttributeError) as error:
            # The error's own text may quote the key.
            cause = error.strerror if isinstance(error, OSError) else "it is something else"
            raise SettingsError(
                f"{_KEY} must be a service account's JSON key, or its path: {cause}."
            ) from None
        self._account = credentials.service_account_email
        self._client = HTTPClient(credentials)
        self._client.set_timeout(200)  # Sheets itself gives up after 180 seconds.
        self._cut = 0

    def _upload(self, path: Path, columns: list[str]) -> str | None:
        with self._client.session:
            tab = self._find_tab()
            used, width = self._extent(tab) if tab and self.mode != "overwrite" else (0, 0)
            if used and self.mode == "create":
                raise OutputError("the tab has rows. Use the mode 'append' or 'overwrite'")
            header: list[str] = next(iter(self._read(tab, 1, 1)), []) if tab and used else []
            header += [""] * (width - len(header))  # A column with no heading is taken too.
            names, count = _columns_and_count(path, columns)
            if used and not count:
                return None
            table = Columns(header)
            filled = table.row(dict.fromkeys(names, True))
            if used and not any(filled[: len(header)]):
                raise OutputError("the first row of the tab names none of the columns, so rows can't line up")
            rows = chain([table.names], map(table.row, records_in(path)))
            stage = _new_tab(None, count + 1, len(table.names) or 1)
            self._stage_and_move((list(map(self._cell, row)) for row in rows), stage, tab, used, len(header))
        return (
            f"{self._cut} of the cells had to be cut at {CELL_CHARACTERS:,} characters" if self._cut else None
        )

    def _cell(self, value: Any) -> Any:
        # Sheets keeps 15 digits of a number.
        if value is None or isinstance(value, float) or (isinstance(value, int) and abs(value) < 10**15):
            return value
        text = well_formed(value) if isinstance(value, str) else to_text(value)
        shown = cut_to_units(text, CELL_CHARACTERS)  # To be safe, an emoji counts as two characters.
        self._cut += len(shown) < len(text)
        return shown

    def _stage_and_move(
        self, rows: Iterable[list[Any]], stage: Json, tab: Json | None, used: int, named: int
    ) -> None:
        remove_stage = {"deleteSheet": {"sheetId": stage["sheetId"]}}
        moves, moving = [], False
        if tab is None:
            tab = _new_tab(self._title, *_size(stage))
            moves.append({"addSheet": {"properties": tab}})
        moves += _append_requests(stage, tab, used, named) if used else _replace_requests(stage, tab)
        try:
            self._change([{"addSheet": {"properties": stage}}], done=lambda: self._exists(stage))
            first = 1
            for batch in batches(rows, REQUEST_BYTES):
                cells = absolute_range_name(stage["title"], f"A{first}")
                self._call(self._client.values_update, cells, {"valueInputOption": "RAW"}, {"values": batch})
                first += len(batch)
            moving = True
            self._change([*moves, remove_stage], done=lambda: not self._exists(stage))
        except BaseException as error:
            if moving and used and isinstance(error, Exception) and _retry_delay(error) is not None:
                error.add_note("the rows may have arrived all the same, so look before you send them again")
            with suppress(Exception):
                self._client.batch_update(self._id, {"requests": [remove_stage]})
            raise

    def _change(self, requests: list[Json], done: Callable[[], bool]) -> None:
        """Both changes add or remove the hidden tab, so Sheets refuses to apply either twice."""
        try:
            self._call(self._client.batch_update, {"requests": requests})
        except APIError, RequestException:
            if not done():
                raise

    def _find_tab(self) -> Json | None:
        try:
            tabs = self._tabs()
        except APIError as error:
            if error.code in (403, 404):
                error.add_note(f"check the ID, and share the spreadsheet with {self._account} as an editor")
            raise
        # A tab may also be a chart, which has no cells, or show a data source.
        grids = [tab for tab in tabs if tab.get("sheetType", "GRID") == "GRID"]
        if not self._title:
            visible = [tab for tab in grids if not tab.get("hidden")]
            # Dragging a tab must not change which one is wiped.
            if len(visible) > 1 and self.mode == "overwrite":
                raise OutputError(f"it has several tabs. Name the one to overwrite: gsheets://{self._id}/TAB")
            if not visible:
                raise OutputError(f"it has no visible tab of cells. Name a new one: gsheets://{self._id}/TAB")
            return visible[0]
        # Two tabs can't differ by case alone.
        named = next((tab for tab in tabs if tab["title"].lower() == self._title.lower()), None)
        if named and named not in grids:
            raise OutputError("that tab is a chart or a data source, and can't take rows. Name another")
        return named

    def _extent(self, tab: Json) -> tuple[int, int]:
        """The rows in use, and the width of the last ones. A reply has no empty rows or cells at its end."""
        width = 0
        for last in range(_size(tab)[0], 0, -SEARCH_ROWS):
            first = max(last - SEARCH_ROWS + 1, 1)
            rows = self._read(tab, first, last, "UNFORMATTED_VALUE")
            width = max([width, *map(len, rows)])
            # A checkbox that isn't ticked holds false, and people fill whole columns with them.
            while rows and all(cell is False or cell == "" for cell in rows[-1]):
                rows.pop()
            if rows:
                return first - 1 + len(rows), width
        return 0, 0

    def _exists(self, tab: Json) -> bool:
        return any(other["sheetId"] == tab["sheetId"] for other in self._tabs())

    def _tabs(self) -> list[Json]:
        reply = self._call(self._client.fetch_sheet_metadata, {"fields": "sheets.properties"})
        return [sheet["properties"] for sheet in reply["sheets"]]

    def _read(self, tab: Json, first: int, last: int, rendering: str = "FORMATTED_VALUE") -> Any:
        cells = absolute_range_name(tab["title"], f"{first}:{last}")
        return self._call(self._client.values_get, cells, {"valueRenderOption": rendering}).get("values", [])

    def _call(self, method: Callable[..., Any], *args: Any) -> Any:
        return retried(partial(method, self._id, *args), _retry_delay)


def _columns_and_count(path: Path, columns: list[str]) -> tuple[list[str], int]:
    """The column names, and the number of records. Those asked for come first, with what they nest."""
    found = Columns()
    count = 0
    for record in records_in(path):
        found.row(record)
        count += 1
    asked = ([name for name in found.names if f"{name}.".startswith(f"{top}.")] or [top] for top in columns)
    return list(dict.fromkeys(chain(*asked, found.names))), count


def _new_tab(title: str | None, rows: int, columns: int) -> Json:
    number = secrets.randbelow(2**31)
    return {
        "sheetId": number,
        "title": title or f"scrapy-tidy-{number}",
        "hidden": not title,
        "gridProperties": {"rowCount": rows, "columnCount": columns},
    }


def _size(tab: Json) -> tuple[int, int]:
    return tab["gridProperties"]["rowCount"], tab["gridProperties"]["columnCount"]


def _replace_requests(stage: Json, tab: Json) -> list[Json]:
    """The tab itself stays, and with it its formats and the formulas that point at it."""
    rows, columns = _size(stage)
    return [
        *_grow_requests(tab, "ROWS", rows - _size(tab)[0]),
        *_grow_requests(tab, "COLUMNS", columns - _size(tab)[1]),
        {"updateCells": {"range": {"sheetId": tab["sheetId"]}, "fields": "userEnteredValue"}},
        _copy_request(stage, tab, range(rows), range(columns)),
    ]


def _append_requests(stage: Json, tab: Json, used: int, named: int) -> list[Json]:
    """Rows are inserted, so they can't land on those that another run has added meanwhile."""
    rows, columns = _size(stage)
    gap = {"sheetId": tab["sheetId"], "dimension": "ROWS", "startIndex": used, "endIndex": used + rows - 1}
    return [
        *_grow_requests(tab, "COLUMNS", columns - _size(tab)[1]),
        {"insertDimension": {"range": gap, "inheritFromBefore": used > 1 or used == _size(tab)[0]}},
        *([_copy_request(stage, tab, range(1), range(named, columns))] if columns > named else []),
        _copy_request(stage, tab, range(1, rows), range(columns), down=used - 1),
    ]


def _grow_requests(tab: Json, dimension: str, length: int) -> list[Json]:
    request = {"appendDimension": {"sheetId": tab["sheetId"], "dimension": dimension, "length": length}}
    return [request] if length > 0 else []


def _copy_request(stage: Json, tab: Json, rows: range, columns: range, down: int = 0) -> Json:
    def area(sheet: Json, shift: int) -> Json:
        return {
            "sheetId": sheet["sheetId"],
            "startRowIndex": rows.start + shift,
            "endRowIndex": rows.stop + shift,
            "startColumnIndex": columns.start,
            "endColumnIndex": columns.stop,
        }

    return {
        "copyPaste": {"source": area(stage, 0), "destination": area(tab, down), "pasteType": "PASTE_VALUES"}
    }


def _retry_delay(error: Exception) -> float | None:
    if isinstance(error, APIError):
        return 0 if may_pass(error.response.status_code) else None
    passing = isinstance(error, GoogleAuthError) and error.retryable
    return 0 if passing or isinstance(error, RequestException | TransportError) else None
