"""The default bias and filter against uniform walks, at equal model calls; and the time that fuzzing takes.

python benchmarks/fuzzing.py SCENARIO TABLE
"""

import statistics
import subprocess
import sys
import tempfile
import time

import numpy as np

import beliefscope
from beliefscope.fuzzing import campaign

SCENARIO, TABLE = sys.argv[1:]
SEEDS = range(0, 80, 10)
campaign._record = lambda *given: ()  # here, only the search counts


def search(seed, **plan):
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        found = beliefscope.fuzz(SCENARIO, folder, policy=TABLE, policy_input="truth", seed=seed, **plan)
        spent = time.perf_counter() - start
    failures = [bug for bug in found.bugs if bug.failure]
    calls = sum(found.found.calls) + sum(entry.calls for entry in found.pool.entries)
    return calls, found.found.tested, len(found.bugs), len(failures), len(found.sizes), spent


def uniform(seed, calls):
    """With the pool that takes as many calls."""
    plan = {"bias": "uniform", "novelty": 0}
    return search(seed, pool=round(200 * calls / search(seed, **plan)[0]), **plan)


def command():
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        line = ["fuzz", SCENARIO, "--policy", TABLE, "--policy-input", "truth", "-o", folder]
        subprocess.run([sys.executable, "-m", "beliefscope", *line], check=True, capture_output=True)
        return time.perf_counter() - start


usual = [search(seed) for seed in SEEDS]
plain = [uniform(seed, each[0]) for seed, each in zip(SEEDS, usual, strict=True)]
print("| Walks | Model calls | States | Bugs | Qualitative | Groups |\n|---|---|---|---|---|---|")
for name, rows in ("Default", usual), ("Uniform, no filter", plain):
    print("| {} | {:,.0f} | {:.0f} | {:.0f} | {:.1f} | {:.1f} |".format(name, *np.mean(rows, axis=0)))
print(f"The search: {statistics.median(each[-1] for each in usual):.1f} s")
print(f"The command, with its recordings: {statistics.median(command() for _ in range(3)):.1f} s")
