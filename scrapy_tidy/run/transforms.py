"""Runs a transform pipeline, and gives it what it needs of a run: its clean steps and its rejects file."""

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, closing
from importlib.util import find_spec
from os import PathLike
from typing import Any

from scrapy_tidy.errors import InputError, OutputError, SettingsError
from scrapy_tidy.fields.records import Record
from scrapy_tidy.formats.readers.source import OnBroken
from scrapy_tidy.run.ending import Delivery, Ending
from scrapy_tidy.run.folders import DATA_FOLDER, run_file
from scrapy_tidy.run.records import settle_records
from scrapy_tidy.run.rejects import Rejects
from scrapy_tidy.run.run import Run
from scrapy_tidy.settings.options import Options
lazy from scrapy_tidy.transform import runner
lazy from scrapy_tidy.transform.pipeline import Pipeline, parse_pipeline

logger = logging.getLogger(__name__)

PipelineSource = str | PathLike[str] | Mapping[str, Any]


def parse_transform(pipeline: PipelineSource, has_input: bool, settings: Mapping[str, Any]) -> Pipeline:
    if not find_spec("duckdb"):
        raise SettingsError("Transforming needs DuckDB: pip install 'scrapy-tidy[transform]'")
    return parse_pipeline(pipeline, has_input, settings)


def run_transform(
    pipeline: Pipeline,
    input: str | PathLike[str] | None,
    settings: Mapping[str, Any],
    memory_limit: str | None = None,
    on_broken: OnBroken | None = None,
) -> list[tuple[str, int]]:
    """Gives each output and its number of rows."""
    with ExitStack() as stack:
        runs: list[Run] = []
        cut = stack.enter_context(closing(Rejects(run_file(DATA_FOLDER, "rejects", "transform", ".jsonl"))))

        def clean(records: Iterable[Record], options: Options) -> Iterator[Record]:
            runs.append(stack.enter_context(closing(Run(options, has_clock=False))))
            return _clean(runs[-1], records)

        callbacks = runner.Callbacks(clean, _keeping_in(cut), on_broken)
        written = runner.run(pipeline, input, settings, memory_limit, callbacks)
        for each in runs:
            each.commit_keys()
            if each.history and each.history.problem:
                raise OutputError(each.history.problem)
    if cut.count:
        logger.warning("%d cells were cut to fit. Their full text is in %s", cut.count, cut.path)
    return written


def _clean(run: Run, records: Iterable[Record]) -> Iterator[Record]:
    ending = Ending(run)
    run.open_store()
    journal = settle_records(run, ending, records)
    ending.fail_if_empty()
    outcome = ending.finish(Delivery(), commits=False)
    for line in outcome.summary:
        logger.log(logging.WARNING if run.rejects.count else logging.INFO, line)
    if outcome.failures:
        raise InputError(" ".join(outcome.failures))
    return (entry.record for entry in journal.delivered())


def _keeping_in(rejects: Rejects) -> Callable[[Mapping[str, Any], str], None]:
    def keep_cut_cell(record: Mapping[str, Any], field: str) -> None:
        rejects.add_cut(record, field)
        if rejects.problem:
            raise OutputError(rejects.problem)

    return keep_cut_cell
