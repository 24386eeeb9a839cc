"""What a crawl reads from its project and settings before it starts, and what it warns of."""

import logging
from pathlib import Path
from typing import Any

from scrapy.exceptions import NotConfigured

from scrapy_tidy.crawl.compat import project_data_folder
from scrapy_tidy.errors import SettingsError
from scrapy_tidy.run.folders import DATA_FOLDER, safe_name, writable_folder
from scrapy_tidy.run.journal import left_journals
from scrapy_tidy.run.run import Run
from scrapy_tidy.run.steps import DEDUPLICATE, ENRICH, SORT, VALIDATE
from scrapy_tidy.settings.options import PREFIX, SETTINGS, Options

logger = logging.getLogger("scrapy_tidy")

# The settings that only one step reads, by the start of their names, and that step's pipeline.
_READERS = {
    VALIDATE: (("TIDY_REQUIRED", "TIDY_SCHEMA", "TIDY_ON_INVALID"), "ValidationPipeline"),
    DEDUPLICATE: (("TIDY_DEDUP_",), "DedupPipeline"),
    SORT: (("TIDY_SORT",), "SortPipeline"),
    ENRICH: (("TIDY_ENRICH",), "EnrichPipeline"),
}


def project_folder() -> Path:
    try:
        return project_data_folder()
    except NotConfigured, OSError:  # A deployed project may have no scrapy.cfg, or be read-only.
        return DATA_FOLDER


def data_folder() -> Path:
    return writable_folder(project_folder())


def paths_for_spider(options: Options, name: str) -> dict[str, Any]:
    """As in a feed's URI, `%(name)s` gives each spider of a project its own file."""
    paths = {"report": options.report, "rejects": options.rejects}
    return {key: path and path.replace("%(name)s", name) for key, path in paths.items()}


def nothing_to_shape(run: Run) -> SettingsError:
    options = run.options
    if run.sort:
        setting = "TIDY_SORT"
    elif options.dedup_keep != "first":
        setting = f"TIDY_DEDUP_KEEP = {options.dedup_keep!r}"
    else:
        setting = f"TIDY_DEDUP_MATCH = {options.dedup_match!r}"
    return SettingsError(
        f"{setting} shapes the feeds, and this crawl has none. Add one with -O FILE or FEEDS."
    )


def warn_of_idle_settings(run: Run) -> None:
    options, defaults = run.options, Options(enrich=run.options.mode.enrich)
    for step, (starts, pipeline) in _READERS.items():
        names = {name: name.removeprefix(PREFIX).lower() for name in SETTINGS if name.startswith(starts)}
        idle = [name for name, own in names.items() if getattr(options, own) != getattr(defaults, own)]
        if idle and step not in run.step_names:
            logger.warning(
                "%s has no effect: add scrapy_tidy.%s to ITEM_PIPELINES.", " and ".join(idle), pipeline
            )


def mention_left_journals(run: Run) -> None:
    prefix = f"{safe_name(run.name)}-"
    if paths := [path for path in left_journals(run.data_folder) if path.name.startswith(prefix)]:
        more = f" So did {len(paths) - 1} before it." if paths[1:] else ""
        logger.warning(
            "An earlier run left its items in a journal.%s Write them, and then delete it: "
            "scrapy-tidy recover %s -O FILE",
            *(more, paths[-1]),
        )
