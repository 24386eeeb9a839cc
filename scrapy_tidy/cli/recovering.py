"""`scrapy-tidy recover`: writes what a dead run had, from its journal, without cleaning it again."""

import sys
from collections import deque
from contextlib import closing
from pathlib import Path

from scrapy_tidy.cli.outputs import Outputs
from scrapy_tidy.cli.terminal import say
from scrapy_tidy.crawl.compat import project_config
from scrapy_tidy.crawl.items import adapter_for
from scrapy_tidy.crawl.setup import project_folder
from scrapy_tidy.delivery.destinations import DEFAULT_TABLE, is_database
from scrapy_tidy.errors import InputError, TidyError
from scrapy_tidy.fields.settings import options_from_settings
from scrapy_tidy.report.wording import counted
from scrapy_tidy.run.folders import spare_folder
from scrapy_tidy.run.journal import Journal, left_journals
from scrapy_tidy.run.own_files import check_own_files
from scrapy_tidy.run.packing import Packer
from scrapy_tidy.run.run import Run
from scrapy_tidy.settings.options import Options


def recover_journal(given: str | None, outputs: Outputs) -> None:
    path = _find(given)
    check_own_files(Options(rejects=str(path)), [target.place for target in outputs.targets], "an output")
    packer = Packer(adapter_for)
    with closing(Journal(path, packer)) as journal:
        count = journal.count_delivered()
        if not count:
            raise InputError(f"The journal {path} has no items, so no output was touched.")
        has_database = any(is_database(target.place) for target in outputs.targets)
        name, options = _as_it_ran(journal, packer) if has_database else (DEFAULT_TABLE, Options())
        with closing(Run(options, adapter_for=adapter_for)) as run:
            run.tally.delivered = count
            delivery = outputs.write(run, journal, is_good=True, table=name)
    if delivery.failures:
        raise TidyError("\n".join(delivery.failures))
    stored = " Earlier ones are in the batches that the run had stored." if journal.removed_up_to else ""
    say(f"Wrote {counted(count, 'item')} from {path}, which is left where it is.{stored}", *delivery.notes)


def _as_it_ran(journal: Journal, packer: Packer) -> tuple[str, Options]:
    """The run's name and options. With these and its item classes, a database gets none of its rows twice."""
    config = project_config()
    sys.path.append(str(Path(config).parent if config else Path.cwd()))
    name, settings = journal.run_description() or (DEFAULT_TABLE, {})
    deque(journal.delivered(), maxlen=0)
    if packer.has_lost_classes:
        raise InputError(
            f"The items in {journal.path} have a class that can't be imported here, and a database knows its "
            "rows by their class. Run this in the project's folder, or recover to a file."
        )
    return name, options_from_settings(settings)


def _find(given: str | None) -> Path:
    if given is None:
        journals = left_journals(project_folder(), spare_folder())
        missing = f"No run has left a journal in {project_folder()}. For a job, name its JOBDIR."
    elif Path(given).is_dir():
        journals, missing = sorted(Path(given).glob("tidy/*.sqlite")), f"{given} is no JOBDIR with a journal."
    else:
        journals, missing = [Path(given)] if Path(given).is_file() else [], f"There is no file {given}."
    if not journals:
        raise InputError(missing)
    return journals[-1]
