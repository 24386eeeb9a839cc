"""The SQL step.

The query sees the columns that it computes with as numbers, text, lists and so on, and all others as they
are stored. Where it hands on a value of the first kind, the value gets its first form back afterwards, so
that `WHERE price > 10` makes neither 12.0 of 12, nor 10.5 of "10.50".
"""

import logging
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from itertools import combinations, islice

import duckdb

from scrapy_tidy.errors import SettingsError, unknown
from scrapy_tidy.transform.database import (
    JSON,
    JSON_NULL,
    TEXT,
    Database,
    SqlColumn,
    Table,
    cause_of,
    matches,
    quoted,
)
from scrapy_tidy.transform.joins import with_unique_names
from scrapy_tidy.transform.lineage import Lineage, Origin, trace
from scrapy_tidy.transform.restoring import Restorer
from scrapy_tidy.transform.sql_types import typed_forms
from scrapy_tidy.transform.statement import to_sql, words_in

logger = logging.getLogger(__name__)

# A view that doesn't fit the query fails at once, but one that doesn't fit the values may take a whole run.
_MAX_VIEWS, _MAX_FAILED_RUNS = 100, 8
_NUMBER, _LIKE_A_NUMBER = r"-?\d+(\.\d+)?", r"\W{0,2}\d[\d.,/\pZ]*\D{0,4}"
_MISSING = re.compile(r'(?:[Cc]olumn(?: named)?) "(.*?)"(?: not found| does not exist| in \w+ list|$)', re.M)

View = dict[Origin, SqlColumn]
"""How the query sees each column that it doesn't see as stored."""


def run_sql(database: Database, tables: Mapping[str, Table], *, query: str) -> Table:
    try:
        return _Query(database, tables, query).run()
    except _UnknownColumnError as error:
        name, message = error.args
        # A table without rows can't be expected to name its fields, so it has whichever are asked for.
        for reference, table in tables.items():
            if not table.rows and all(column.name != name for column in table.columns):
                wider = database.store([*table.columns, SqlColumn(name, JSON_NULL)], f"FROM {table.name}")
                return run_sql(database, {**tables, reference: wider}, query=query)
        names = [column.name for table in tables.values() for column in table.columns]
        if name in names or not names:
            raise SettingsError(message) from None
        raise unknown("column", name, names) from None


class _UnknownColumnError(Exception):
    """Its arguments are the column's name and DuckDB's message."""


class _Query:
    """Runs one query, trying other types for the columns that it names until it works."""

    def __init__(self, database: Database, tables: Mapping[str, Table], query: str) -> None:
        self._database = database
        self._tables = tables
        self._stored = {
            (reference, place): column
            for reference, table in tables.items()
            for place, column in enumerate(table.columns)
        }
        self._stand_ins = _stand_in_names(tables)
        reserved = "SELECT keyword_name FROM duckdb_keywords() WHERE keyword_category = 'reserved'"
        self._sql = to_sql(query, self._stand_ins, {word for (word,) in database.query(reserved)})
        words = words_in(query)
        self._named = [origin for origin, column in self._stored.items() if column.name.lower() in words]
        self._known_forms: dict[Origin, list[SqlColumn]] = {}

    def run(self) -> Table:
        errors: list[duckdb.Error] = []
        for view in islice(self._views(), _MAX_VIEWS):
            try:
                if result := self._run(view):
                    return result
            except (duckdb.BinderException, duckdb.ConversionException) as error:
                if missing := _MISSING.search(str(error)):
                    raise _UnknownColumnError(missing[1], cause_of(error)) from None
                errors.append(error)
            if sum(isinstance(error, duckdb.ConversionException) for error in errors) == _MAX_FAILED_RUNS:
                break
        raise SettingsError(f"{cause_of(errors[0])}\n{self._describe_types()}".strip())

    def _views(self) -> Iterator[View]:
        """The natural view, and then those that differ least from it: `zip LIKE '10%'` needs text."""
        natural = {origin: self._typed_forms(origin)[0] for origin in self._named}
        others = [(origin, other) for origin in self._named for other in self._typed_forms(origin)[1:]]
        for changes in (*combinations(others, size) for size in range(len(others) + 1)):
            yield natural | dict(changes)

    def _run(self, view: View) -> Table | None:
        """None if the view would put numbers in the order of text."""
        lineage = self._trace(view)
        if not lineage or self._computed_with(lineage) - view.keys():  # As by ORDER BY 2, or COLUMNS(*).
            view = {origin: self._typed_forms(origin)[0] for origin in self._stored} | view
            lineage = self._trace(view)
        if lineage:
            view = {origin: view[origin] for origin in self._computed_with(lineage)}
            for origin in view.keys() & (lineage.used_as_text - lineage.used):
                if view[origin].is_number:
                    view[origin] = SqlColumn("", self._stored[origin].text, TEXT)
        ranked_text = [o for o in view if lineage and o in lineage.ranked and view[o].type == TEXT]
        if any(self._typed_forms(origin)[0].is_number for origin in ranked_text):
            return None
        with self._tables_named(view, "VIEW"):
            result = self._store_result()
        for origin in ranked_text:
            if reason := self._why_text(origin):
                logger.warning("%r sorts as text, 9 after 10: %s.", self._stored[origin].name, reason)
        origins = lineage.results if lineage else [frozenset([None])] * len(result.columns)
        return Restorer(self._database, result, origins, self._tables, view).restore()

    def _computed_with(self, lineage: Lineage) -> set[Origin]:
        origins = lineage.used | lineage.used_as_text
        for united in lineage.united:
            forms = {
                (c.type, c.cells) if (c := self._stored.get(origin)) else None for origin in united if origin
            }
            if None in united or len(forms) > 1 or origins & united:
                origins |= united
        return {origin for origin in self._stored if origin in origins}

    def _trace(self, view: View) -> Lineage | None:
        # On tables, not views, so that the plan holds none but the query's own expressions.
        with self._tables_named(view, "TABLE"):
            return trace(self._database, self._sql)

    @contextmanager
    def _tables_named(self, view: View, kind: str) -> Iterator[None]:
        """Give each table the name of its reference: as a VIEW of its rows, or as an empty TABLE."""
        for reference, table in self._tables.items():
            columns = ", ".join(
                f"{view.get((reference, place), column).sql} "
                f"AS {quoted(self._stand_ins.get(column.name, column.name))}"
                for place, column in enumerate(table.columns)
            )
            rows = f"FROM {table.name} {'LIMIT 0' if kind == 'TABLE' else ''}"
            self._database.query(
                f"CREATE {kind} {quoted(reference)} AS SELECT {columns or 'NULL AS _'} {rows}"
            )
        try:
            yield
        finally:
            for reference in self._tables:
                self._database.query(f"DROP {kind} {quoted(reference)}")

    def _store_result(self) -> Table:
        relation = self._database.connection.sql(self._sql)
        real_names = {stand_in: name for name, stand_in in self._stand_ins.items()}
        columns = [
            SqlColumn(real_names.get(name, name), f"#{place}", str(type))
            for place, (name, type) in enumerate(zip(relation.columns, relation.types, strict=True), 1)
        ]
        # A JSON value that the query made may have any layout.
        columns = [
            replace(c, sql=f"json({c.sql})") if c.type == JSON else c for c in with_unique_names(columns)
        ]
        return self._database.store(columns, f"FROM (\n{self._sql}\n)")

    def _typed_forms(self, origin: Origin) -> list[SqlColumn]:
        if origin not in self._known_forms:
            table = self._tables[origin[0]]
            self._known_forms[origin] = typed_forms(self._database, table, self._stored[origin])
        return self._known_forms[origin]

    def _describe_types(self) -> str:
        types = []
        for origin in self._named:
            reading, reason = self._typed_forms(origin)[0], self._why_text(origin)
            types.append(f"{reading.name} is {reading.type}" + (f" ({reason})" if reason else ""))
        return f"Here {', '.join(types)}. TRY_CAST or a clean step changes a type." if types else ""

    def _why_text(self, origin: Origin) -> str | None:
        """Of a column that is mostly numbers, why it reads as text."""
        natural, *others = self._typed_forms(origin)
        if natural.type != TEXT:
            return None
        if any(other.is_number for other in others):
            return "its numbers are strings"
        odd = self._database.query(
            f"SELECT min(value) FILTER (NOT {matches('value', _NUMBER)}) AS odd "
            f"FROM (SELECT {natural.sql} AS value FROM {self._tables[origin[0]].name}) "
            f"HAVING 2 * count_if({matches('value', _LIKE_A_NUMBER)}) >= count(value) AND odd IS NOT NULL"
        )
        return f"it holds {odd[0][0]!r:.40}" if odd else None


def _stand_in_names(tables: Mapping[str, Table]) -> dict[str, str]:
    """Names for the fields that SQL can't name, or can't tell apart, as `Name` and `name`."""
    awkward = {}
    for table in tables.values():
        folded = Counter(column.name.lower() for column in table.columns)
        for column in table.columns:
            if folded[column.name.lower()] > 1 or not column.name or "\0" in column.name:
                awkward[column.name] = column.name.replace("\0", "")
    return {name: f"{shown} ({number})" for number, (name, shown) in enumerate(awkward.items(), 1)}
