"""Run a checked pipeline: every step first, and only then the outputs."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import duckdb

from scrapy_tidy.delivery.destinations import is_remote
from scrapy_tidy.errors import InputError, OutputError, blaming
from scrapy_tidy.fields.records import Record
from scrapy_tidy.formats.disk import has_content
from scrapy_tidy.formats.files import STDOUT
from scrapy_tidy.formats.readers.source import OnBroken
from scrapy_tidy.redaction import without_credentials
from scrapy_tidy.settings.options import Options
from scrapy_tidy.transform import joins
from scrapy_tidy.transform.database import Database, Table, cause_of, open_database
from scrapy_tidy.transform.loading import load, load_records
from scrapy_tidy.transform.pipeline import INPUT, Output, Pipeline, Source, Step
from scrapy_tidy.transform.saving import records_of, saving
from scrapy_tidy.transform.sql import run_sql

_JOINS: Mapping[str, Callable[..., Table]] = {"dedup": joins.dedup, "ref": joins.ref, "merge": joins.merge}


class Callbacks(NamedTuple):
    """What the run around a pipeline does for it."""

    clean: Callable[[Iterable[Record], Options], Iterable[Record]]
    on_cut: Callable[[Mapping[str, Any], str], None]
    on_broken: OnBroken | None


def run(
    pipeline: Pipeline,
    input: str | PathLike[str] | None,
    settings: Mapping[str, Any],
    memory_limit: str | None,
    callbacks: Callbacks,
) -> list[tuple[str, int]]:
    with _explained(), open_database(memory_limit) as database:
        sources = {INPUT: Source("The input", str(input), {}), **pipeline.sources}
        return _Runner(database, sources, settings, callbacks).run(pipeline)


class _Runner:
    def __init__(
        self,
        database: Database,
        sources: Mapping[str, Source],
        settings: Mapping[str, Any],
        callbacks: Callbacks,
    ) -> None:
        self._database = database
        self._sources = sources
        self._settings = settings
        self._callbacks = callbacks
        self._tables: dict[str, Table] = {}

    def run(self, pipeline: Pipeline) -> list[tuple[str, int]]:
        readers = {read for step in pipeline.steps.values() for read in step.inputs.values()}
        readers |= {output.dataset for output in pipeline.outputs}
        for dataset, source in self._sources.items():
            if dataset in readers:
                with _blaming(source.label):
                    self._tables[dataset] = self._load(
                        source.place, on_broken=self._callbacks.on_broken, **source.options
                    )
        for dataset, step in pipeline.steps.items():
            with _blaming(step.label):
                self._tables[dataset] = self._result_of(step)
        results = [(output, self._content_of(output)) for output in pipeline.outputs]
        self._save(results)
        return [(without_credentials(output.target), table.rows) for output, table in results]

    def _result_of(self, step: Step) -> Table:
        inputs = {role: self._tables[read] for role, read in step.inputs.items()}
        if step.kind == "sql":
            return run_sql(self._database, inputs, **step.options)
        if step.kind in _JOINS:
            return _JOINS[step.kind](self._database, *inputs.values(), **step.options)
        cleaned = self._callbacks.clean(records_of(self._database, inputs["from"]), step.options["options"])
        return load_records(self._database, cleaned)

    def _content_of(self, output: Output) -> Table:
        table = self._tables[output.dataset]
        if not output.upsert:
            return table
        with _blaming(output.label):
            if output.format in ("csv", "tsv", "xlsx"):
                # Compare like with like: in the file, a nested value has become columns.
                with self._database.scratch_file(output.format) as path:
                    with self._saving(table, str(path), output.format):
                        pass
                    table = self._load(str(path))
            if has_content(Path(output.target)):
                old = self._load(output.target, format=output.format)
            else:
                old = self._database.store([], "LIMIT 0")
            return joins.upsert(self._database, old, table, keys=output.upsert)

    def _save(self, results: list[tuple[Output, Table]]) -> None:
        """No file is replaced until all are written. What can't be taken back comes after that."""
        files = [r for r in results if r[0].target != STDOUT and not is_remote(r[0].target)]
        for group in [files, *([result] for result in results if result not in files)]:
            with ExitStack() as stack:
                for output, table in group:
                    with _blaming(output.label):
                        stack.enter_context(self._saving(table, output.target, output.format, output.upsert))

    def _saving(
        self, table: Table, target: str, format: str | None, keys: Sequence[str] = ()
    ) -> AbstractContextManager[None]:
        return saving(self._database, table, target, format, self._settings, self._callbacks.on_cut, keys)

    def _load(self, place: str, **options: Any) -> Table:
        return load(self._database, place, self._settings, **options)


@contextmanager
def _blaming(label: str) -> Iterator[None]:
    with blaming(label), _explained():
        yield


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except duckdb.Error as error:
        raise InputError(cause_of(error)) from error
    except RuntimeError as error:
        if str(error) == "Query interrupted":  # What DuckDB makes of Ctrl-C.
            raise KeyboardInterrupt from None
        raise
    except BrokenPipeError:
        raise
    except OSError as error:
        raise OutputError(f"Can't write a temporary file: {error.strerror or error}.") from error
