"""A database as an output of a run: of a crawl, of `clean` or of `recover`."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from scrapy_tidy.delivery.databases.rows import BATCH_BYTES, BATCH_ROWS
from scrapy_tidy.delivery.destinations import database_for
from scrapy_tidy.errors import OutputError
from scrapy_tidy.fields.records import as_plain
from scrapy_tidy.formats.base import Fields
from scrapy_tidy.formats.plain import to_json
from scrapy_tidy.report.wording import counted, printable
from scrapy_tidy.run.database_rows import Chooser, EntryRow, RowMaker
from scrapy_tidy.run.journal import Journal
from scrapy_tidy.run.run import Run
from scrapy_tidy.run.sent_rows import SentRows


class DatabaseOutput:
    """Writes a run's entries to one database, and corrects the rows that the end of the run changes.

    Building it raises SettingsError. Its methods block, and raise OutputError; call one at a time.

    A job keeps at `sent_path` which rows its earlier parts have sent.
    """

    def __init__(
        self,
        uri: str,
        run: Run,
        *,
        replace: bool,
        default_table: str,
        fields: Fields | None = None,
        chooser: Chooser | None = None,
        sent_path: Path | None = None,
    ) -> None:
        self._run, self._database = run, database_for(uri, replace=replace, default_table=default_table)
        self.name, self._replaces = self._database.name, replace
        self.maker = RowMaker(run, self._database.table, default_table, fields, chooser)
        self._sent = SentRows(sent_path)
        self._notes: list[str] = []

    @property
    def row_count(self) -> int:
        return self._sent.count()

    def connect(self) -> None:
        self._database.connect()

    def write_early(self, rows: Sequence[EntryRow]) -> None:
        """Upsert rows that the end of the run may yet take back."""
        self._sent.note_added(self._database.missing([each.row for each in rows]))
        self._write(rows)

    def catch_up(self, journal: Journal) -> None:
        """Make the database have what the settled journal delivers, whatever it was sent before."""
        self.maker.settle(journal)
        rows = self.maker.all_rows(journal)
        if self._sent.count():
            for withdrawn in self._sent.withdraw_all_but(self.maker.all_rows(journal)):
                self._database.write([], remove=withdrawn)
            rows = (each for each in rows if not self._sent.is_stored(each))
        for batch in _batches(rows):
            self._write(batch)
        if not self._replaces:
            self._split_shared_rows()

    def finish(self, journal: Journal) -> None:
        """After the last row. Those that were refused go to the rejects file, and lose their dedup keys."""
        self._database.finish(self._sent.note_refused)
        run, count, first_reason = self._run, 0, ""
        with journal.transaction():
            for id, reason in self._sent.refusals():
                entry = journal.entry(id)
                item = as_plain(entry.record, run.adapter_for)
                run.rejects.add(item, f"refused by {self.name}: {reason}", entry.page)
                if entry.claim and run.history:
                    entry.claim = None
                    journal.revise(entry, has_new_record=False)
                count, first_reason = count + 1, first_reason or printable(reason)
        if count:
            details = f"See {run.rejects.path}. The first: {first_reason}."
            if count == self.row_count:
                raise OutputError(f"{self.name} refused every row. {details}")
            self._notes = [f"{self.name} refused {counted(count, 'row')}, and has the rest. {details}"]

    def notes(self) -> list[str]:
        return [*self._notes, *self._database.notes(), *self.maker.notes()]

    def close(self) -> None:
        self._database.close()
        self._sent.close()

    def _split_shared_rows(self) -> None:
        """An earlier run's row gives way to the rows of the records that now share its identity."""
        database, shared = self._database, self.maker.shared_identities()
        tables = set(filter(database.has_identities, {table for table, _ in shared}))
        if not tables:
            return
        for batch in _batches(each for each in self.maker.held_back_rows() if each.row.table in tables):
            missing = {row[:2] for row in database.missing([each.row for each in batch])}
            self._write([each for each in batch if each.row[:2] in missing])
        database.write([], remove=[(table, identity) for table, identity in shared if table in tables])

    def _write(self, rows: Sequence[EntryRow]) -> None:
        refusals = self._database.write([each.row for each in rows])
        self._sent.note_sent(rows, {place: reason for place, reason in refusals})  # noqa: C416


class Batch:
    """Rows for one transaction."""

    def __init__(self) -> None:
        self.rows: list[EntryRow] = []
        self._size = 0

    def add(self, each: EntryRow) -> None:
        self.rows.append(each)
        self._size += len(to_json(each.row.record))

    @property
    def is_full(self) -> bool:
        return len(self.rows) >= BATCH_ROWS or self._size > BATCH_BYTES


def _batches(rows: Iterable[EntryRow]) -> Iterator[list[EntryRow]]:
    batch = Batch()
    for each in rows:
        batch.add(each)
        if batch.is_full:
            yield batch.rows
            batch = Batch()
    if batch.rows:
        yield batch.rows
