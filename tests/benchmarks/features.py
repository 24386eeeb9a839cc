"""What each feature costs, as a run with it over the same run without: in Python, `clean` and a crawl.

python -m tests.benchmarks.features [SIZE...]
"""

import json
import os
import resource
import subprocess
import sys
import time
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import scrapy_tidy
from tests.benchmarks import cli, dedup
from tests.crawling import FIVE_PIPELINES, Crawls, serving

ENV = {**os.environ, "PYTHONPATH": str(Path(__file__).parents[2])}
STORAGES = f"FEED_STORAGES={json.dumps(scrapy_tidy.FEED_STORAGES)}"


class Job(NamedTuple):
    records: list
    options: dict
    output: str = "out.jsonl"
    earlier_runs: int = 0


def pairs(count):
    """Each feature's name, and a job without it and with it."""
    products, contacts = list(cli.records(count)), list(dedup.contacts(count))
    products[0]["added"] = "25/12/2020"  # proves the order at once, so that nothing else needs settling
    plain, mode = Job(products, {}), {"mode": "contact"}
    yield "settling, at the last row", plain, Job([*products[:-1], products[-1] | {"depth": "deep"}], {})
    yield "similar", Job(contacts, mode), Job(contacts, mode | {"dedup_match": "similar"})
    measured = [each | {"depth": f"{each['depth']} mm"} for each in products]
    yield "quantity", plain, Job(measured, {"fields": {"depth": "quantity"}})
    yield "SQLite", plain, Job(products, {}, "sqlite:///out.db")
    yield "changes, first run", plain, Job(products, {"changes": "changes.jsonl"})
    yield "changes, later run", plain, Job(products, {"changes": "changes.jsonl"}, earlier_runs=1)


def as_arguments(options):
    texts = {name: value if type(value) is str else json.dumps(value) for name, value in options.items()}
    return [part for name, text in texts.items() for part in ("-s", f"TIDY_{name.upper()}={text}")]


def in_python(job):
    assert sum(1 for _ in scrapy_tidy.Tidy(**job.options).run(job.records))


def clean(job):
    command = [sys.executable, "-m", "scrapy_tidy", "clean", "in.json", "-o", job.output]
    subprocess.run([*command, *as_arguments(job.options)], env=ENV, check=True, capture_output=True)


def crawl(job):
    with serving() as site:
        crawls = Crawls(Path.cwd(), site)
        process = crawls.start(
            "[ITEMS[at : at + 50] for at in range(0, len(ITEMS), 50)]",
            *("-s", STORAGES, "-o", f"{job.output}:jsonl", *as_arguments(job.options)),
            pipelines=FIVE_PIPELINES,
            prelude="ITEMS = json.loads(Path('in.json').read_text())",
            env=ENV,
        )
        result = crawls.wait(process, timeout=900)
    assert result.code == 0, result.log


def children_seconds():
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def seconds(run, job):
    """CPU time. That of a process includes its start-up."""
    clock = time.process_time if run is in_python else children_seconds
    with TemporaryDirectory() as folder, chdir(folder):
        Path("in.json").write_text(json.dumps(job.records))
        for _ in range(job.earlier_runs):
            run(job)
        start = clock()
        run(job)
        return clock() - start


def main(*sizes):
    for count in sizes or (100, 100_000):
        repeats = 3 if count < 10_000 else 1
        for name, without, job in pairs(count):
            line = f"{name:<26} {count:>8,}"
            for run in (in_python, clean, crawl):
                if run is in_python and job.output != without.output:
                    line += " " * 30
                    continue
                turns = [(seconds(run, job), seconds(run, without)) for _ in range(repeats)]
                ours, base = map(min, zip(*turns, strict=True))
                line += f"  {run.__name__:>9} {ours:>8.3f} s {ours / base:>6.2f}x"
            print(line, flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
