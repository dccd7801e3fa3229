"""Time published suites: cold, after an edit, warm, and under pytest-cov.

A ratio is of the least time of some rounds, to plain pytest's least. Each round has one run of every kind.
Each cell has the ratio of wall time, and then that of the processor time of all processes, ours included.
"""

import json
import os
import shutil
import time
from collections import Counter
from contextlib import contextmanager
from statistics import median

from plugins import peak_memory
from suites import CHECKOUT

KINDS = ("cold", "edited", "warm", "pytest-cov")


@contextmanager
def edited(folder, report):
    """Add a function to the file that has the most uses, and move all its lines."""
    files = Counter(use["used_at"].rpartition(":")[0] for use in report["uses"])
    path = folder / files.most_common(1)[0][0]
    source = path.read_bytes()
    try:
        path.write_bytes(b"# Edited.\n%s\n\ndef added_%d():\n    pass\n" % (source, time.time_ns()))
        yield
    finally:
        path.write_bytes(source)


def measure(suite, rounds):
    """Return a suite's plain time, its ratios of time, and that of pytest's own peak memory in a warm run."""
    suite.install(CHECKOUT, "pytest-cov")
    seconds, processor, memory = {}, {}, {}

    def run(kind, *arguments):
        started, used = time.perf_counter(), _children_seconds()
        done = suite.run("pytest", "-q", "-p", "peak_memory", *suite.args, *arguments)
        seconds.setdefault(kind, []).append(time.perf_counter() - started)
        processor.setdefault(kind, []).append(_children_seconds() - used)
        memory[kind] = peak_memory.kilobytes(done.stdout)

    def checked(kind):
        run(kind, *suite.our_options)
        return json.loads(suite.report_file.read_bytes())

    run("compiling")
    for _ in range(rounds):
        run("plain")
        run("pytest-cov", "--cov=.", "--cov-report=")
        shutil.rmtree(suite.folder / ".pytest_cache", ignore_errors=True)
        cold, warm = checked("cold"), checked("warm")
        if cold["summary"] != warm["summary"]:
            print(f"{suite.name}: the runs differ\n  cold {cold['summary']}\n  warm {warm['summary']}")
        with edited(suite.folder, cold):
            checked("edited")
        run("compiling", "--collect-only")
    ratios = [min(times[kind]) / min(times["plain"]) for kind in KINDS for times in (seconds, processor)]
    return min(seconds["plain"]), [*ratios, memory["warm"] / memory["plain"]]


def _children_seconds():
    times = os.times()
    return times.children_user + times.children_system


def show(name, plain, ratios):
    *times, memory = ratios
    cells = [f"{wall:.2f} {processor:.2f}" for wall, processor in zip(times[::2], times[1::2], strict=True)]
    print(f"{name:20}{plain:>8}" + "".join(f"{cell:>12}" for cell in (*cells, f"{memory:.2f}")), flush=True)


def overhead(suites, rounds):
    """Time each suite as a ratio to plain pytest."""
    print(f"{'':20}{'plain':>8}" + "".join(f"{kind:>12}" for kind in (*KINDS, "memory")))
    rows = []
    for suite in suites:
        plain, ratios = measure(suite, rounds)
        rows.append(ratios)
        show(suite.name, f"{plain:.1f} s", ratios)
    for summary, name in ((median, "median"), (max, "worst")):
        show(name, "", map(summary, zip(*rows, strict=True)))
