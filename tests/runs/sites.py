"""Made-up pages of several sites and languages, whose values need their columns to be read rightly."""

import random

from scrapy_tidy import Page
from scrapy_tidy.fields.settings import parse_options
from scrapy_tidy.run.entry import DELIVERED, Entry, Origin
from scrapy_tidy.run.steps import NORMALIZE, STEPS
from tests.runs.engine import Engine

SITES = [
    ("shop.example", "de-DE"),
    ("shop.example", "en-IE"),
    ("store.example", "en"),
    ("store.example", "en-US"),
    ("market.example", ""),
    ("boutique.example", "fr"),
]
VALUES = {
    "price": ["19.99", "1.299 €", "€1,299", "2,50 €", "$1,850", "£65,000", "$4.25", "1.299", "Call us", ""],
    "added": ["03/04/2026", "25/04/2026", "04/26/2026", "2026-01-05", "5 May 2026", "7/8/26", "soon"],
    "range": ["106", "208", "3.10", "1.200", "2,5", "Partner", "true"],
    "salary": ["Not Disclosed", "Competitive", "$50,000", "40.000 €"],
    "seen": ["03/04/2026", "13/04/2026", "2026-04-05", "12"],
    "tags": [["\n ", "oak"], ["1", "2"], [], ["1.5", " "]],
}


def pages(seed, count=12):
    """Each as its URL, language and records. A run draws on only a few spellings, so not all is mixed."""
    rng = random.Random(seed)
    spellings = {name: rng.sample(values, rng.randint(2, 4)) for name, values in VALUES.items()}
    sites = rng.sample(SITES, 3)
    for number in range(count):
        host, language = rng.choice(sites)
        records = [
            {"name": f"Item {number}-{row}", **{name: rng.choice(each) for name, each in spellings.items()}}
            for row in range(rng.randint(1, 3))
        ]
        yield f"http://{host}/{number}", language, records


def first_pass(pages, fields=None):
    """The run, and its entries as the pipelines pass them on."""
    run, entries = Engine(parse_options(fields=fields)), []
    for url, language, records in pages:
        for record in records:
            entries.append(entry := Entry(record, Page(url, language=language or None)))
            entry.origin = Origin(record, dict, None, {})
            run.steps.apply([NORMALIZE], entry)
    run.columns.settle(run.tally)
    return run, entries


def settled(pages):
    """The records as a run reads them once it has seen them all, by name."""
    run, entries = first_pass(pages)
    steps = run.settled_steps()
    again = [steps.replay(STEPS, entry) for entry in entries]
    assert run.columns.is_outdated or [each.record for each in again] == [each.record for each in entries]
    return {entry.record["name"]: entry.record for entry in again if entry.fate == DELIVERED}
