"""Pipelines of SQL, dedup, ref, merge and clean steps over datasets.

People import this file. Like `Tidy` it starts a run, which hands the modules beside it their clean step.
"""

from collections.abc import Callable, Mapping
from os import PathLike
from typing import Any

from scrapy_tidy.run.transforms import PipelineSource, parse_transform, run_transform

__all__ = ["check_pipeline", "run_pipeline"]


def check_pipeline(
    pipeline: PipelineSource, *, has_input: bool, settings: Mapping[str, Any] = frozendict()
) -> None:
    """Raise SettingsError for all that can be known to be wrong without reading any data."""
    parse_transform(pipeline, has_input, settings)


def run_pipeline(
    pipeline: PipelineSource,
    input: str | PathLike[str] | None = None,
    *,
    settings: Mapping[str, Any] = frozendict(),
    memory_limit: str | None = None,
    on_broken: Callable[[str, int, str, str], None] | None = None,
) -> list[tuple[str, int]]:
    """Run a pipeline, a YAML or JSON file or a dict, with `input` as $0. Return each output and its rows.

    `settings` holds the credentials of services, and `memory_limit` is a size such as "500MB".
    `on_broken(source, line_number, text, reason)` gets each line that can't be read, or else it is an error.
    """
    parsed = parse_transform(pipeline, input is not None, settings)
    return run_transform(parsed, input, settings, memory_limit, on_broken)
