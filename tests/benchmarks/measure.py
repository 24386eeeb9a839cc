"""What the benchmarks share. Each module beside this one has a `main()`."""

import gc
import time


def cpu_per_item(make_work, count, repeats=3):
    """The least CPU time, in µs an item. `make_work(round)` builds fresh input, and returns what to time."""
    best = float("inf")
    for round_ in range(repeats):
        work = make_work(round_)
        gc.collect()
        start = time.process_time()
        work()
        best = min(best, time.process_time() - start)
    return best / count * 1e6


def read_repeats_afresh():
    """Switch off the cache of texts that come again, so that no figure rests on how often ours do."""
    from scrapy_tidy.fields.plan import Plan

    assert Plan.remember_in
    Plan.remember_in = lambda plan, readings: None


def peak_megabytes():
    """This process's peak resident memory. Linux only; measure each case in a process of its own."""
    with open("/proc/self/status") as status:  # noqa: PTH123
        return next(int(line.split()[1]) for line in status if line.startswith("VmHWM")) / 1024


def print_row(work, ours, theirs, unit="µs"):
    print(f"{work:<58} {ours:>9.1f} {unit} {theirs:>9.1f} {unit} {theirs / ours:>6.2f}x", flush=True)
