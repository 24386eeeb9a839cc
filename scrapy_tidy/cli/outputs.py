"""Where `clean` and `recover` write, and which columns."""

import re
import sys
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from scrapy_tidy.cli.columns import parse_columns, resolve_columns
from scrapy_tidy.cli.terminal import progress
from scrapy_tidy.delivery.destinations import (
    DEFAULT_TABLE,
    check_connection,
    check_target,
    is_database,
    is_remote,
    open_target,
    path_of,
)
from scrapy_tidy.errors import OutputError, SettingsError
from scrapy_tidy.fields.records import MAPPING, as_plain
from scrapy_tidy.formats.base import OnCut, Writer
from scrapy_tidy.formats.disk import has_content
from scrapy_tidy.formats.files import STDOUT
from scrapy_tidy.formats.registry import format_named
from scrapy_tidy.redaction import without_credentials
from scrapy_tidy.run.ending import Delivery
from scrapy_tidy.run.journal import Journal
from scrapy_tidy.run.local_files import failed_run_path
from scrapy_tidy.run.run import Run
from scrapy_tidy.settings.options import Options
lazy from scrapy_tidy.run.database_output import DatabaseOutput

_PROGRESS_EVERY = 500


class Target(NamedTuple):
    place: str
    format: str | None
    append: bool


class Outputs:
    """The outputs of a command.

    Built before any work: it raises SettingsError for an output that is bound to fail.
    """

    def __init__(
        self,
        overwrite: Sequence[str],
        append: Sequence[str],
        columns: Sequence[str] | None,
        settings: Mapping[str, Any],
    ) -> None:
        self.targets = [
            *(_target(each, False) for each in overwrite),
            *(_target(each, True) for each in append),
        ]
        self.targets = self.targets or [Target(STDOUT, None, False)]
        self._headings = parse_columns(columns or ())
        self._settings = settings
        for place, format, appends in self.targets:
            check_target(place, append=appends, format=format, settings=settings)
            if is_database(place):
                check_connection(place, replace=not appends)
        places = [Path(path).resolve() if (path := path_of(place)) else place for place, _, _ in self.targets]
        if len(set(places)) < len(places):
            raise SettingsError("Two outputs are the same file.")

    @property
    def headings(self) -> Mapping[str, str]:
        return self._headings

    def check_columns(self, names: Collection[str], options: Options) -> None:
        """A misspelt name must not give an empty column. `names` are the input's."""
        if names and self._headings:
            self._headings = resolve_columns(self._headings, names, options)

    def write(self, run: Run, journal: Journal, *, is_good: bool, table: str = DEFAULT_TABLE) -> Delivery:
        """Unless the run `is_good`, nothing that an earlier run delivered is replaced.

        `table` is for a database whose URI names none.
        """
        notes: list[str] = []
        targets = self.targets
        if not is_good:
            targets = self._harmless_targets(run.options, notes) if run.tally.delivered else []
        databases = [target for target in targets if is_database(target.place)]
        failures = []
        try:
            self._write_files([each for each in targets if each not in databases], run, journal, is_good)
        except OutputError as error:
            failures.append(str(error))
        for target in () if is_good and run.rejects.problem else databases:
            try:
                notes += self._write_database(target, run, journal, table)
            except OutputError as error:
                failures.append(str(error))
        if failures:
            return Delivery(failures=failures)
        stored = [without_credentials(target.place) for target in targets]
        only_adds = targets == self.targets and all(each.append for each in self.targets)
        return Delivery(stored, (), list(dict.fromkeys(notes)), only_adds=only_adds)

    def _write_database(self, target: Target, run: Run, journal: Journal, table: str) -> list[str]:
        """Gives its notes."""
        output = DatabaseOutput(
            target.place, run, replace=not target.append, default_table=table, fields=self._headings
        )
        with closing(output), progress(f"Writing {output.name}"):
            output.catch_up(journal)
            output.finish(journal)
            return output.notes()

    def _write_files(self, targets: list[Target], run: Run, journal: Journal, is_good: bool) -> None:
        is_shown = not (sys.stdout.isatty() and any(target.place == STDOUT for target in targets))
        with (
            self._open(targets, run.keep_cut_cell) as writers,
            progress("Writing", shown=is_shown) as advance,
        ):
            for done, entry in enumerate(journal.delivered() if writers else ()):
                record = entry.record if entry.adapter is MAPPING else as_plain(entry.record, run.adapter_for)
                for writer in writers:
                    writer.write(record)
                if not done % _PROGRESS_EVERY:
                    advance(done, run.tally.delivered)
            # An output may be the input, and so the only other copy of what was cut.
            if is_good and run.rejects.problem:
                raise OutputError("No file was replaced.")

    def _harmless_targets(self, options: Options, notes: list[str]) -> list[Target]:
        targets = []
        for target in self.targets:
            path, name = path_of(target.place), without_credentials(target.place)
            only_adds = target.append and not (is_database(target.place) and options.upserts_wait)
            if only_adds or target.place == STDOUT or (path and not has_content(Path(path))):
                targets.append(target)
            elif path:
                targets.append(target._replace(place=str(failed_run_path(Path(path)))))
                notes.append(f"{name} is left as it was. This run's rows are in {targets[-1].place}")
            else:
                notes.append(f"{name} is left as it was.")
        return targets

    @contextmanager
    def _open(self, targets: list[Target], on_cut: OnCut) -> Iterator[list[Writer]]:
        """Files are replaced, and services sent their data, only if the block ends well.

        Then each is finished in its turn, whether or not another has failed.
        """
        options: dict[str, Any] = {"fields": self._headings, "on_cut": on_cut, "settings": self._settings}
        # Services go last, so that one that hangs costs no local file.
        targets = sorted(targets, key=lambda target: is_remote(target.place))
        with ExitStack() as unfinished:
            stacks = [unfinished.enter_context(ExitStack()) for _ in targets]
            yield [
                stack.enter_context(open_target(place, format=format, append=append, **options))
                for stack, (place, format, append) in zip(stacks, targets, strict=True)
            ]
            failures = []
            for stack in stacks:
                try:
                    stack.close()
                except OutputError as error:
                    failures.append(str(error))
            if failures:
                raise OutputError("\n".join(failures))


def _target(given: str, append: bool) -> Target:
    """Read FILE, FILE:FORMAT and `stdout:` as Scrapy does."""
    given = re.sub(r"^stdout:(?=:|$)", STDOUT, given)
    place, _, format = given.rpartition(":")
    if place and format.isalpha():
        try:
            return Target(place, format_named(format), append)
        except SettingsError:
            if not is_remote(given):
                raise
    return Target(given, None, append)
