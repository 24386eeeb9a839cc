"""A whole run over some records, as `clean` makes one."""

import json
from pathlib import Path

from scrapy_tidy.fields.settings import parse_options
from scrapy_tidy.run.ending import Delivery, Ending
from scrapy_tidy.run.records import settle_records
from tests.runs.engine import Engine


def conclude(records, page=None, *, counts=None, **options):
    """`counts` sets what only a store, a merge or a writer would have counted."""
    run = Engine(parse_options(**options), has_clock=False)
    ending = Ending(run)
    for name, count in (counts or {}).items():
        setattr(run.tally, name, count)
    settle_records(run, ending, records, page)
    ending.fail_if_empty()
    return ending.finish(Delivery())


def report_of(records, page=None, **options):
    conclude(records, page, report="report.json", **options)
    return json.loads(Path("report.json").read_bytes())


def fields_of(records, **options):
    return {field["name"]: field for field in report_of(records, **options)["fields"]}


def numbered(values, name="value"):
    """One record for each value, and no two alike."""
    return [{"sku": f"A{number}", name: value} for number, value in enumerate(values)]
