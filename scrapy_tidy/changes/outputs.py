"""Where the rows go: files that each run replaces, and histories that grow."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from itertools import chain
from typing import Any, NamedTuple

from scrapy_tidy.changes.rows import CHANGE, CHANGED_AT, CHANGED_FIELDS
from scrapy_tidy.delivery.destinations import (
    check_target,
    database_for,
    default_mode,
    is_database,
    is_remote,
    open_target,
    path_of,
)
from scrapy_tidy.fields.records import Record
from scrapy_tidy.formats.base import OnCut


class ChangeOutput(NamedTuple):
    place: str
    format: str | None = None
    append: bool = False
    fields: Any = None  # the columns to pick, as a feed's `fields`


def output_for(uri: str, options: Mapping[str, Any], name: str) -> ChangeOutput:
    """An entry of TIDY_CHANGES. `name` is the spider's."""
    stamp = datetime.now(UTC).strftime("%Y-%m-%dT%H-%M-%S")
    place = uri.replace("%(name)s", name).replace("%(time)s", stamp)
    if options.get("mode") or options.get("overwrite") is not None:
        append = options["mode"] == "append" if options.get("mode") else not options["overwrite"]
    else:
        append = is_database(place) or (path_of(place) is None and default_mode(place) == "append")
    return ChangeOutput(place, options.get("format"), append, options.get("fields"))


class ChangeOutputs:
    """Writes the rows of changes to each output.

    Built before any work: it raises a TidyError for an output that is bound to fail.
    """

    def __init__(self, outputs: Sequence[ChangeOutput], table: str, settings: Mapping[str, Any]) -> None:
        """`table` is for a database whose URI names none."""
        # Histories go last: rows that were added can't be taken back if another output fails.
        self.outputs = sorted(outputs, key=lambda output: (output.append, is_remote(output.place)))
        self._table, self._settings = table, settings
        for place, format, append, _ in outputs:
            check_target(place, append=append, format=format, settings=settings)
            if is_database(place):
                database = database_for(place, replace=False, default_table=table)
                try:
                    database.connect()
                finally:
                    database.close()

    def write(self, rows: Callable[[], Iterator[Record]], on_cut: OnCut) -> None:
        """Raises OutputError at the first that fails."""
        now = datetime.now(UTC).isoformat(timespec="seconds")
        for place, format, append, fields in self.outputs:
            rest = rows()
            first = next(rest, None)
            if first is None and append:
                continue
            # Without rows, a writer has no other way to learn a header.
            fields = fields or (None if first else [CHANGE, CHANGED_FIELDS])
            options: dict[str, Any] = {"table": self._table, "only_adds": True} if is_database(place) else {}
            with open_target(
                place,
                format=format,
                append=append,
                settings=self._settings,
                fields=fields,
                on_cut=on_cut,
                **options,
            ) as writer:
                for row in chain([first], rest) if first else ():
                    writer.write({CHANGED_AT: now} | row | {CHANGED_AT: now} if append else row)
