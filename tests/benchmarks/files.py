"""`scrapy-tidy clean` on files of your own, beside another installation of it, such as an earlier release.

python -m tests.benchmarks.files OTHER_PYTHON FILE...
"""

import compileall
import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import scrapy_tidy
from tests.benchmarks.measure import print_row

CHECKOUT = Path(scrapy_tidy.__file__).parents[1]


def time_clean(python, path, env):
    """CPU time in ms, with start-up."""
    with tempfile.TemporaryDirectory() as folder:
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        command = [python, "-m", "scrapy_tidy", "clean", path, "-O", "out.csv"]
        subprocess.run(command, cwd=folder, env=env, check=True, capture_output=True)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return (after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime) * 1000


def main(other_python, *names):
    compileall.compile_dir(CHECKOUT / "scrapy_tidy", quiet=1)  # as pip does for the other
    paths = {sys.executable: str(CHECKOUT), other_python: ""}
    sides = [(python, {**os.environ, "PYTHONPATH": path}) for python, path in paths.items()]
    totals = []
    for name in names:
        turns = [[time_clean(python, Path(name).resolve(), env) for python, env in sides] for _ in range(3)]
        totals.append(list(map(min, zip(*turns, strict=True))))
        print_row(Path(name).name, *totals[-1], unit="ms")
    print_row("all", *map(sum, zip(*totals, strict=True)), unit="ms")


if __name__ == "__main__":
    main(*sys.argv[1:])
