"""Rows of ten fields, loaded and then upserted with a tenth changed, beside dlt.

    python -m tests.benchmarks.databases [--rows N] [--dlt PYTHON] [--whole] [SCHEME ...]

PYTHON is an interpreter that has `dlt[postgres,sqlalchemy]` and PyMySQL. Without it, only ours are timed.
The time is the clock's, since much of the work is the server's. Each side runs in a process of its own.
With --whole, `clean` and a crawl are timed instead, start-up included, beside the same into JSON Lines.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from hashlib import blake2b
from itertools import islice
from pathlib import Path

from tests.benchmarks.measure import peak_megabytes

DLT_SECONDS = 100


def records(count, day):
    for n in range(count):
        yield {
            "sku": f"SKU-{n:08}",
            "name": f"Enamel kettle no. {n}, with a lid",
            "url": f"https://shop.example/kitchen/{n}",
            "brand": f"Brand {n % 97}",
            "description": f"Holds {n % 9} litres. " * 5,
            "price": n % 5000 / 4 + (day if n % 10 == 0 else 0),
            "currency": "EUR",
            "reviews": n % 300,
            "in_stock": n % 3 > 0,
            "added": f"2024-{n % 12 + 1:02}-{n % 28 + 1:02}",
        }


def ours(uri, count):
    from scrapy_tidy.delivery.databases.rows import BATCH_ROWS, Row
    from scrapy_tidy.delivery.destinations import database_for

    def load(day, replace=False):
        database = database_for(uri, replace=replace, default_table="products")
        database.connect()
        rows = (
            Row("products", blake2b(record["sku"].encode(), digest_size=16).digest(), record)
            for record in records(count, day)
        )
        while batch := list(islice(rows, BATCH_ROWS)):
            assert not database.write(batch)
        database.finish()
        database.close()

    database_for(uri, replace=False, default_table="products").close()  # Imports aren't timed.
    return [lambda: load(0), lambda: load(1), lambda: load(2, replace=True)]


def dlt(uri, count):
    import dlt

    if uri.startswith("postgresql"):
        destination = dlt.destinations.postgres(uri)
    else:
        destination = dlt.destinations.sqlalchemy(uri.replace("mysql:", "mysql+pymysql:"))
    dataset = "main" if uri.startswith("sqlite") else uri.rpartition("/")[2]
    pipeline = dlt.pipeline(
        "shop", destination=destination, dataset_name=dataset, pipelines_dir=os.environ["HOME"]
    )
    options = {"table_name": "products", "write_disposition": "merge", "primary_key": "sku"}
    return [lambda day=day: pipeline.run(records(count, day), **options) for day in (0, 1)]


def time_passes(side, uri, count):
    for work in globals()[side](uri, int(count)):
        start = time.perf_counter()
        work()
        print(json.dumps([time.perf_counter() - start, peak_megabytes()]), flush=True)


def measure(python, side, uri, count, timeout=None):
    """The seconds of each pass that ended in time, and the peak memory of loading and upserting."""
    code = f"import sys, {__spec__.name} as here; here.time_passes(*sys.argv[1:])"
    with tempfile.TemporaryDirectory() as home:
        env = {**os.environ, "HOME": home, "RUNTIME__DLTHUB_TELEMETRY": "false"}
        command = [python, "-c", code, side, uri, str(count)]
        try:
            output = subprocess.run(
                command, stdout=subprocess.PIPE, env=env, timeout=timeout, check=True
            ).stdout
        except subprocess.TimeoutExpired as cut:
            output = cut.stdout or b""
    passes = [json.loads(line) for line in output.splitlines()]
    return [seconds for seconds, _ in passes], max((peak for _, peak in passes[:2]), default=0)


def time_whole_runs(server, count):
    import scrapy_tidy
    from tests.benchmarks import cli
    from tests.crawling import Crawls, serving

    def clean(output):
        cli.run("clean", source, "-o", output)

    def crawl(output):
        pages = f"[ITEMS[at : at + 50] for at in range(0, {count}, 50)]"
        prelude = "ITEMS = json.loads(Path('items.json').read_text())"
        storages = f"FEED_STORAGES={json.dumps(scrapy_tidy.FEED_STORAGES)}"
        process = crawls.start(pages, "-s", storages, "-o", f"{output}:jsonl", prelude=prelude)
        result = crawls.wait(process, timeout=900)
        assert result.code == 0, result.log

    with tempfile.TemporaryDirectory() as folder, serving() as site:
        crawls, source = Crawls(Path(folder), site), Path(folder, "items.json")
        source.write_text(json.dumps(list(records(count, 0))))
        for run in (clean, crawl):
            seconds = []
            for output in (Path(folder, f"{run.__name__}.jsonl"), server.uri(server.new_database())):
                before = sum(os.times()[2:4])
                run(output)
                seconds.append(sum(os.times()[2:4]) - before)
            times = f"{seconds[1]:6.1f} s of CPU, {seconds[1] / seconds[0]:.2f}x JSON Lines"
            print(f"{type(server).__name__:<11} {run.__name__} {count:>8,} rows {times}", flush=True)


def main():
    from tests.delivery.databases.servers import SERVERS, PostgreSQL, find

    parser = argparse.ArgumentParser()
    parser.add_argument("schemes", nargs="*", default=list(SERVERS))
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--dlt")
    parser.add_argument("--whole", action="store_true")
    given = parser.parse_args()
    PostgreSQL.syncs = True
    for scheme in given.schemes:
        kind = SERVERS[scheme]
        if kind.program and not find(kind.program):
            print(f"{kind.__name__} is not installed.")
            continue
        with kind.running() as server:
            if given.whole:
                time_whole_runs(server, given.rows)
                continue
            seconds, peak = measure(sys.executable, "ours", server.uri(server.new_database()), given.rows)
            theirs, their_peak = [], 0
            if compares := given.dlt and scheme != "mongodb":  # dlt can't write to it.
                uri = server.uri(server.new_database())
                theirs, their_peak = measure(given.dlt, "dlt", uri, given.rows, DLT_SECONDS)
        for at, work in enumerate(("load", "upsert", "replace")):
            line = f"{kind.__name__:<11} {work:<8} {seconds[at]:6.1f} s"
            if at < len(theirs):
                line += f"   dlt {theirs[at]:6.1f} s {theirs[at] / seconds[at]:5.1f}x"
            elif compares and work != "replace":
                line += f"   dlt was stopped after {DLT_SECONDS} s in all"
            print(line)
        print(
            f"{kind.__name__:<11} memory   {peak:5.0f} MB"
            + (f"   dlt {their_peak:5.0f} MB" if theirs else ""),
            flush=True,
        )


if __name__ == "__main__":
    main()
