"""The `scrapy-tidy` command: its options and exit codes. Each command's work loads only when it runs."""

import atexit
import gc
import os
import signal
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any
lazy import csv

import click

from scrapy_tidy.errors import SettingsError, TidyError
lazy from scrapy_tidy.cli.cleaning import clean_files
lazy from scrapy_tidy.cli.diffing import diff_files
lazy from scrapy_tidy.cli.inputs import Request
lazy from scrapy_tidy.cli.inspecting import inspect_files
lazy from scrapy_tidy.cli.outputs import Outputs
lazy from scrapy_tidy.cli.recovering import recover_journal
lazy from scrapy_tidy.cli.terminal import say, showing_notes
lazy from scrapy_tidy.cli.transforming import transform_files

_Command = Callable[..., None]


class _Commands(click.Group):
    """Ends every run with a message and an exit code, in place of a traceback."""

    def invoke(self, ctx: click.Context) -> None:
        for stream in ("stdin", "stdout"):
            if getattr(sys, stream) is None:  # Closed by the shell: it reads as empty, and refuses writes.
                setattr(sys, stream, Path(os.devnull).open())  # noqa: SIM115
        # An exit by exception lets unfinished files be removed.
        earlier = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
        ctx.call_on_close(lambda: signal.signal(signal.SIGTERM, earlier))
        atexit.register(gc.freeze)  # Else Python's last search for garbage takes a tenth of a short run.
        # Records hold no cycles, and at Python's usual rate the search for them takes a tenth of the time.
        ctx.call_on_close(partial(gc.set_threshold, *gc.get_threshold()))
        gc.set_threshold(50_000)
        try:
            with showing_notes():
                super().invoke(ctx)
            sys.stdout.flush()
        except KeyboardInterrupt:
            say("Interrupted.")
            ctx.exit(130)
        except BrokenPipeError:
            _abandon_stdout()
            ctx.exit(141)
        except (TidyError, OSError) as error:
            _abandon_stdout()
            say(*(f"Error: {line}" for line in str(error).splitlines()))
            ctx.exit(2 if isinstance(error, SettingsError) else 1)


def _abandon_stdout() -> None:
    """Python flushes it at exit, and would complain of a closed pipe or a full disk once more."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _pairs(ctx: click.Context, option: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    pairs = [pair.partition("=") for pair in given]
    if not all(name and sign for name, sign, _ in pairs):
        raise click.BadParameter(f"write it as {option.metavar}.")
    return {name: value for name, _, value in pairs}


def _names(ctx: click.Context, option: click.Parameter, given: str | None) -> list[str] | None:
    if given is None:
        return None
    names = [name.strip() for name in next(csv.reader([" ".join(given.splitlines())], skipinitialspace=True))]
    if not any(names):
        raise click.BadParameter("give names with commas between them.")
    return names


def _repeated(*names: str, **attributes: Any) -> Callable[[_Command], _Command]:
    return click.option(*names, multiple=True, **attributes)


_set = _repeated(
    "-s",
    "--set",
    "settings",
    metavar="NAME=VALUE",
    callback=_pairs,
    help="A setting, as in Scrapy. Repeatable.",
)


_files = click.argument("inputs", nargs=-1, metavar="[FILE]...")


def _reads_records(command: _Command) -> _Command:
    """What `clean`, `diff` and `inspect` all take."""
    for decorate in reversed(
        [
            click.option(
                "--mode", metavar="MODE", help="product, contact, jobs, events, article, list or table."
            ),
            click.option(
                "--locale", metavar="LOCALE", help="How numbers and dates are written, such as pt-BR."
            ),
            _repeated("--field", metavar="NAME=TYPE", callback=_pairs, help="A field's type. Repeatable."),
            click.option("--now", metavar="DATE", help='When the data was scraped, for "3 days ago".'),
            _set,
            click.option(
                "--header", metavar="A,B,C", callback=_names, help="Names for a table without a header."
            ),
            click.option("--encoding", metavar="NAME", help="The input's encoding, if it isn't UTF-8."),
            click.option("--sheet", metavar="NAME", help="The sheet of a workbook to read."),
            click.option("--input-format", metavar="FORMAT", help="jsonl, json, csv, tsv, xlsx or parquet."),
        ]
    ):
        command = decorate(command)
    return command


@click.group(
    cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100}
)
@click.version_option(package_name="scrapy-tidy", message="%(package)s %(version)s")
def main() -> None:
    """Turn scraped files into data fit to deliver."""


_overwrite = _repeated(
    "-O", "--overwrite-output", "overwrite", metavar="FILE", help="Write to FILE. Repeatable."
)
_append = _repeated("-o", "--output", "append", metavar="FILE", help="Append to FILE. Repeatable.")
_columns = click.option(
    "--columns", metavar="A,B=NAME", callback=_names, help="Pick, order and rename the columns."
)


@main.command()
@_overwrite
@_append
@_columns
@_files
@_reads_records
def clean(overwrite: list[str], append: list[str], columns: list[str] | None, **given: Any) -> None:
    """Normalize, validate, deduplicate, sort and enrich files.

    Reads JSON Lines, JSON, CSV, TSV, XLSX and Parquet, gzipped too, or standard input. Writes the format
    that an output's extension or FILE:FORMAT names, and by default JSON Lines on standard output.
    """
    request = Request(**given)
    clean_files(request, Outputs(overwrite, append, columns, request.settings))


@main.command()
@click.argument("old")
@click.argument("new")
@click.option("--key", metavar="A,B", callback=_names, help="The fields that a record is known by.")
@_overwrite
@_append
@_columns
@_reads_records
def diff(
    old: str,
    new: str,
    key: list[str] | None,
    overwrite: list[str],
    append: list[str],
    columns: list[str] | None,
    **given: Any,
) -> None:
    """Write the records that are new, changed or gone between two files.

    Both are cleaned first, so values are compared, and not their spelling.
    """
    request = Request([old, new], **given)
    diff_files(request, Outputs(overwrite, append, columns, request.settings), key)


@main.command()
@_files
@_reads_records
def inspect(**given: Any) -> None:
    """Show each field's type and values, and a TIDY_FIELDS to paste."""
    inspect_files(Request(**given))


@main.command()
@click.argument("journal", required=False)
@_overwrite
@_append
@_set
def recover(journal: str | None, overwrite: list[str], append: list[str], settings: dict[str, str]) -> None:
    """Write the items of a crawl that died or failed.

    JOURNAL is the file that its log names, or its JOBDIR. By default it is the project's latest.
    """
    recover_journal(journal, Outputs(overwrite, append, None, settings))


@main.command()
@click.argument("pipeline")
@click.argument("input", required=False)
@_set
@click.option("--memory-limit", metavar="SIZE", help="Such as 500MB. Past it, the work spills to disk.")
def transform(**given: Any) -> None:
    """Run a pipeline of SQL, dedup, ref, merge and clean steps.

    PIPELINE is a YAML or JSON file, and INPUT is its $0.
    """
    transform_files(**given)
