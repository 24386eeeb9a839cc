"""TIDY_CHANGES_STORE: the records of the last good run, in two tables of an SQL database."""

from collections.abc import Callable, Iterator
from dataclasses import asdict
from itertools import batched
from typing import Any

import orjson
import sqlalchemy as sql
from sqlalchemy.dialects.mysql import LONGTEXT

from scrapy_tidy.changes.comparison import Comparison
from scrapy_tidy.changes.scraped_fields import FieldHistory
from scrapy_tidy.dedup.digests import digest
from scrapy_tidy.delivery.databases.address import Address
from scrapy_tidy.delivery.databases.engine import SqlEngine
from scrapy_tidy.errors import SettingsError
from scrapy_tidy.formats.plain import to_json, to_utf8

FORMAT_VERSION = 2
_BATCH_ROWS = 500

_TEXT = sql.Text().with_variant(LONGTEXT(charset="utf8mb4"), "mysql")
_SCHEMA = sql.MetaData()
_BASELINES = sql.Table(
    "tidy_baselines",
    _SCHEMA,
    sql.Column("id", sql.String(32), primary_key=True),  # a digest of the name
    sql.Column("name", _TEXT),
    sql.Column("version", sql.Integer),
    sql.Column("runs", sql.Integer),
    sql.Column("fields", _TEXT),  # JSON: each kind's FieldHistory
)
_RECORDS = sql.Table(
    "tidy_baseline_records",
    _SCHEMA,
    # Never used twice, so that a worker can't delete what another has just stored.
    sql.Column("id", sql.BigInteger().with_variant(sql.Integer, "sqlite"), primary_key=True),
    sql.Column("baseline", sql.String(32)),
    sql.Column("arguments", _TEXT),  # of the run that last saw it, hashed. Null if it had none
    sql.Column("run", sql.Integer),
    sql.Column("record_key", sql.String(32)),  # its identity
    sql.Column("mark", sql.String(32)),  # its checksum. This and the identity only save time
    *(sql.Column(name, _TEXT) for name in ("kind", "site", "language", "record")),
    sql.Index("tidy_baseline_order", "baseline", "id"),
    sqlite_autoincrement=True,
)


class Baseline:
    """The records of one spider's last good run.

    Building it connects, and raises a TidyError for a store that can't be used.
    """

    def __init__(self, uri: str, name: str) -> None:
        self._address = Address(uri)
        self._name = self._address.table or name
        self._id = digest(to_utf8(self._name)).hex()
        self._engine = SqlEngine(self._address)
        self.has_other_writers = False  # whether another run has moved it while this one was going
        try:
            self._runs = self._engine.run(self._open, patient=False)
        finally:
            self._engine.close()  # a crawl may take days

    def load(self, comparison: Comparison) -> None:
        def load(connection: sql.Connection) -> None:
            head = self._locked_head(connection)
            self.has_other_writers = head.runs != self._runs
            fields = {kind: FieldHistory(**each) for kind, each in orjson.loads(head.fields).items()}
            comparison.add_baseline(self._records(connection), fields, head.runs)

        self._run(load)

    def save(self, comparison: Comparison) -> None:
        """In one transaction. Only the records that differ are written."""

        def save(connection: sql.Connection) -> None:
            runs = self._locked_head(connection).runs + 1
            arguments = comparison.arguments.json
            for statement, numbers in (
                (_RECORDS.delete(), comparison.outdated()),
                (_RECORDS.update().values(arguments=arguments), comparison.taken_over()),
            ):
                for batch in batched(numbers, _BATCH_ROWS):
                    connection.execute(statement.where(_RECORDS.c.id.in_(batch)))
            # Straight to the driver, which is several times quicker.
            names = _RECORDS.c.keys()[1:]
            placeholders = ", ".join("?" if self._engine.dialect == "sqlite" else "%s" for _ in names)
            insert = f"INSERT INTO {_RECORDS.name} ({', '.join(names)}) VALUES ({placeholders})"
            for rows in batched(comparison.replacements(), _BATCH_ROWS):
                connection.exec_driver_sql(insert, [(self._id, arguments, *row) for row in rows])
            fields = to_json({kind: asdict(each) for kind, each in comparison.fields.items()}).decode()
            connection.execute(self._update().values(version=FORMAT_VERSION, runs=runs, fields=fields))

        self._run(save)

    def _run(self, work: Callable[[sql.Connection], None]) -> None:
        try:
            self._engine.run(work)
        finally:
            self._engine.close()

    def _open(self, connection: sql.Connection) -> int:
        _SCHEMA.create_all(connection)
        query = sql.select(_BASELINES.c.version, _BASELINES.c.runs).where(_BASELINES.c.id == self._id)
        head = connection.execute(query).first()
        if head and head.version > FORMAT_VERSION:
            raise SettingsError(
                f"The baseline in {self._address.name} has format {head.version}, and this release reads "
                f"only up to format {FORMAT_VERSION}. Use another store, or the release that wrote it."
            )
        _add_arguments_column(connection)
        if head is None:
            # Someone may have deleted this row to start afresh.
            connection.execute(_RECORDS.delete().where(_RECORDS.c.baseline == self._id))
            values = {
                "id": self._id,
                "name": self._name,
                "version": FORMAT_VERSION,
                "runs": 0,
                "fields": "{}",
            }
            connection.execute(_BASELINES.insert().values(values))
        return int(head.runs) if head else 0

    def _update(self) -> sql.Update:
        return _BASELINES.update().where(_BASELINES.c.id == self._id)

    def _locked_head(self, connection: sql.Connection) -> sql.Row[Any]:
        """Other workers wait until this transaction ends."""
        query = sql.select(_BASELINES).where(_BASELINES.c.id == self._id).with_for_update()
        return connection.execute(query).one()

    def _records(self, connection: sql.Connection) -> Iterator[tuple[Any, ...]]:
        columns, after = _RECORDS.c, 0
        query = sql.select(*(each for each in columns if each is not columns.baseline))
        query = query.where(columns.baseline == self._id).order_by(columns.id).limit(_BATCH_ROWS)
        while rows := connection.execute(query.where(columns.id > after)).all():
            yield from map(tuple, rows)
            after = rows[-1].id


def _add_arguments_column(connection: sql.Connection) -> None:
    """Format 1 lacked it. Its records count as seen by a run without arguments."""
    if all(each["name"] != "arguments" for each in sql.inspect(connection).get_columns(_RECORDS.name)):
        column = sql.schema.CreateColumn(_RECORDS.c.arguments).compile(connection)
        connection.exec_driver_sql(f"ALTER TABLE {_RECORDS.name} ADD COLUMN {column}")
