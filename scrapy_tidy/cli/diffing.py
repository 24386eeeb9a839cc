"""`scrapy-tidy diff`."""

import os
from contextlib import closing
from dataclasses import replace

from scrapy_tidy.changes.comparison import Comparison
from scrapy_tidy.changes.outputs import ChangeOutput, ChangeOutputs
from scrapy_tidy.changes.rows import CHANGE, CHANGED_AT, CHANGED_FIELDS
from scrapy_tidy.cli.cleaning import check_request
from scrapy_tidy.cli.inputs import BrokenLines, Request, read_inputs
from scrapy_tidy.cli.outputs import Outputs
from scrapy_tidy.cli.terminal import say
from scrapy_tidy.delivery.destinations import path_of
from scrapy_tidy.errors import SettingsError, TidyError, unknown
from scrapy_tidy.fields.records import spellings
from scrapy_tidy.run.changes import Changes, scraped
from scrapy_tidy.run.ending import Delivery, Ending
from scrapy_tidy.run.records import settle_records
from scrapy_tidy.run.run import Run
from scrapy_tidy.run.steps import DEDUPLICATE
from scrapy_tidy.settings.options import Options


class _OldFile:
    """A cleaned file, in the place of a baseline."""

    has_other_writers = False

    def __init__(self, run: Run) -> None:
        self._run = run

    def load(self, comparison: Comparison) -> None:
        assert self._run.journal
        comparison.add_old(scraped(self._run, self._run.journal.delivered()))
        self._run.close()

    def save(self, comparison: Comparison) -> None:
        pass


def diff_files(request: Request, outputs: Outputs, key: list[str] | None) -> None:
    """The rejects, the gates, the report and the summary are about the new file."""
    _check(request, outputs)
    options = replace(request.options, dedup_keys=tuple(key)) if key else request.options
    old_options = replace(options, rejects=os.devnull, report=None, gates=None, sort=())
    old_file, new_file = request.inputs
    with closing(_run(old_options, request)) as old, closing(_run(options, request)) as new:
        ending = Ending(new, request.subject)
        old_broken, broken = BrokenLines(None), BrokenLines(new.rejects)
        names = _clean(request, old_file, old, Ending(old), old_broken)
        names |= _clean(request, new_file, new, ending, broken)
        ending.fail_if_empty()
        outputs.check_columns(names and {*names, *_added_columns(names)}, options)
        targets = [ChangeOutput(*target, outputs.headings) for target in outputs.targets]
        ending.changes = Changes(new, ChangeOutputs(targets, "changes", request.settings), _OldFile(old))
        if broken.count:
            ending.changes.gap = "some lines couldn't be read"
        outcome = ending.finish(Delivery())
    say(*outcome.summary)
    # The rows of the other lines have been written, as `clean` would.
    if failures := [*outcome.failures, *old_broken.failures(), *broken.failures()]:
        raise TidyError("\n".join(failures))


def _check(request: Request, outputs: Outputs) -> None:
    check_request(request, outputs)
    if request.options.changes or request.options.changes_store or request.options.dedup_store:
        raise SettingsError("diff compares its two files alone. Leave out TIDY_CHANGES and the stores.")
    if list(request.inputs) == ["-", "-"]:
        raise SettingsError("Only one of the two files can be standard input.")
    inputs = {os.path.realpath(path) for path in map(path_of, request.inputs) if path and path != "-"}
    for target in outputs.targets:
        if (path := path_of(target.place)) and os.path.realpath(path) in inputs:
            raise SettingsError(f"{target.place} is also an input. Give the changes a path of their own.")


def _run(options: Options, request: Request) -> Run:
    """`--key` drops no row. Nor is a step needed for exact repeats: the comparison passes over them."""
    run, asked = Run(options, has_clock=False), request.options
    has_key_of_mode = asked.mode.keys or asked.mode.name == "list"
    if not (asked.groups_duplicates or asked.dedup_keys or (has_key_of_mode and not options.dedup_keys)):
        run.step_names.remove(DEDUPLICATE)
    return run


def _clean(request: Request, source: str, run: Run, ending: Ending, broken: BrokenLines) -> set[str]:
    """Read one file into the run's journal. Gives the names of its fields."""
    names: set[str] = set()

    def check_names(found: set[str], options: Options) -> None:
        names.update(found)
        _check_key(found, run.options)

    with closing(read_inputs(request, broken, check_names, [source])) as records:
        settle_records(run, ending, records)
    return names


def _check_key(names: set[str], options: Options) -> None:
    """With a misspelt key, rows would silently be told apart by something else."""
    known = {*names, *options.fields, "source", "domain"}
    for name in options.dedup_keys or () if names else ():
        if not spellings(known, [*options.mode.names_of(name), name.partition(".")[0]]):
            raise unknown("key field", name, sorted(names))


def _added_columns(names: set[str]) -> list[str]:
    return [CHANGE, CHANGED_FIELDS, CHANGED_AT, *(f"previous_{name}" for name in names)]
