"""`python -m tests.benchmarks`: the product beside the usual hand-written stack, through every interface."""

import subprocess
import sys

for name in ("cleaning", "dates", "formats", "crawl", "pages"):
    print(f"\n{name:<58} {'ours':>9}    {'theirs':>9}", flush=True)
    subprocess.run([sys.executable, "-m", f"{__package__}.{name}"], check=True)
