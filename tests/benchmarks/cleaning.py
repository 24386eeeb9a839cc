"""`Tidy.run` and a mode loader, beside the usual pipeline and loader, in four languages and two sizes."""

import subprocess
import sys
import time
from itertools import islice

from scrapy.http import HtmlResponse

from scrapy_tidy import Page, ProductLoader, Tidy
from tests.benchmarks.measure import print_row, read_repeats_afresh
from tests.benchmarks.shop import PAGE_URL, SHOPS, products, without
from tests.benchmarks.usual import UsualLoader, UsualPipeline

FIELDS = {"added": "date", "phone": "phone"}
TURNS = 20


def in_turns(ours, our_count, theirs, their_count):
    """µs an item of two iterators. They take turns, so that a busy moment slows both alike."""
    sides, seconds = [(ours, our_count // TURNS), (theirs, their_count // TURNS)], [0, 0]
    for _ in range(TURNS):
        for side, (results, count) in enumerate(sides):
            start = time.process_time()
            assert sum(1 for result in islice(results, count) if result["price"]) == count
            seconds[side] += time.process_time() - start
    return seconds[0] / our_count * 1e6, seconds[1] / their_count * 1e6


def time_runs(items, language, size, usual_count):
    """Runs of `size` items, each with a new engine. The usual pipeline's cost doesn't depend on the size."""
    page = Page(PAGE_URL, language=language)
    ours = (
        record
        for at in range(0, len(items), size)
        for record in Tidy(mode="product", fields=FIELDS).run(items[at : at + size], page)
    )
    theirs = map(UsualPipeline(language).process_item, without(items[:usual_count]))
    return in_turns(ours, len(items), theirs, min(usual_count, len(items)))


def time_loaders(items, language):
    response = HtmlResponse(PAGE_URL, body=f'<html lang="{language}"></html>'.encode())

    def load(loader_class):
        for item in items:
            # Given the selector, so that the usual loader doesn't parse the page again.
            loader = loader_class(selector=response.selector, response=response)
            for name, value in item.items():
                loader.add_value(name, value)
            yield loader.load_item()

    return in_turns(load(ProductLoader), len(items), load(UsualLoader), len(items))


def time_import():
    code = "import time; start = time.process_time(); import scrapy_tidy; print(time.process_time() - start)"
    return min(float(subprocess.check_output([sys.executable, "-c", code])) for _ in range(3)) * 1000


def main(large=100_000):
    read_repeats_afresh()
    for language in SHOPS:
        time_runs(products(200, language, seed=1), language, 200, 200)  # both sides load their data
        ten = products(large, language)
        eight = without(ten, "added", "phone")
        for size, count in ((100, 4000), (large, large)):
            label = f"{language}, {size:,} items"
            print_row(f"Tidy.run, ten fields; {label}", *time_runs(ten[:count], language, size, 2000))
            print_row(f"  without date and phone; {label}", *time_runs(eight[:count], language, size, large))
        print_row(f"ProductLoader, eight fields; {language}", *time_loaders(eight[:10_000], language))
        products.cache_clear()
    print(f"import scrapy_tidy: {time_import():.1f} ms")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
