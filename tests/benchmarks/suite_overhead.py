"""Time published suites: cold, after an edit, warm, and under pytest-cov. `overhead.py` runs this.

A ratio is of the least wall time of some rounds, to plain pytest's least. Each round has one run of every kind.
"""

import json
import shutil
import subprocess
import time
import tomllib
from collections import Counter
from contextlib import contextmanager
from itertools import zip_longest
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import peak_memory
from run_soundness import HERE, environment, offline, unpacked

FEW_DOUBLES = ("click", "jinja2", "marshmallow")
KINDS = ("cold", "edited", "warm", "pytest-cov")
VERDICTS = ("uses", "findings", "doubles")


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


def verdicts(entries):
    """Leave out the indices into a run's own sightings, which one more sighting would shift."""
    return [{key: value for key, value in entry.items() if key != "observations"} for entry in entries]


def measure(name, suite, work, rounds):
    """Return a suite's ratios of time, and that of pytest's own peak memory in a warm run."""
    folder = unpacked(name, suite["version"], work)
    prefix = environment(name, folder, [*suite.get("requires", []), "pytest-cov"], work)
    seconds, memory = {}, {}
    with TemporaryDirectory() as home:
        report = Path(home, "report.json")

        def run(kind, *arguments):
            started = time.perf_counter()
            command = offline(prefix, home, "-q", "-p", "peak_memory", *suite["args"], *arguments)
            done = subprocess.run(**command, cwd=folder, capture_output=True, text=True, errors="replace")
            seconds.setdefault(kind, []).append(time.perf_counter() - started)
            memory[kind] = peak_memory.kilobytes(done.stdout)

        def checked(kind):
            report.unlink(missing_ok=True)
            run(kind, "-p", "mockfidelity", "--mockfidelity-level=warning", f"--mockfidelity-report={report}")
            return json.loads(report.read_bytes())

        run("compiling")
        for _ in range(rounds):
            run("plain")
            run("pytest-cov", "--cov=.", "--cov-report=")
            shutil.rmtree(folder / ".pytest_cache", ignore_errors=True)
            cold, warm = checked("cold"), checked("warm")
            for part in VERDICTS:
                for one, other in zip_longest(verdicts(cold[part]), verdicts(warm[part])):
                    if one != other:
                        print(f"{name}: the first of the {part} that differs\n  cold {one}\n  warm {other}")
                        break
            with edited(folder, cold):
                checked("edited")
            run("compiling", "--collect-only")
    plain = min(seconds["plain"])
    return plain, [*(min(seconds[kind]) / plain for kind in KINDS), memory["warm"] / memory["plain"]]


def show(name, plain, ratios):
    print(f"{name:20}{plain:>8}" + "".join(f"{ratio:>11.2f}x" for ratio in ratios), flush=True)


def compare(path, work, rounds):
    """`path` names a file like `soundness.toml`. Without one, the suites are three that have few doubles."""
    suites = tomllib.loads((path or HERE / "soundness.toml").read_text(encoding="utf-8"))
    work.mkdir(parents=True, exist_ok=True)
    print(f"{'':20}{'plain':>8}" + "".join(f"{kind:>12}" for kind in (*KINDS, "memory")))
    rows = []
    for name in suites if path else FEW_DOUBLES:
        plain, ratios = measure(name, suites[name], work, rounds)
        rows.append(ratios)
        show(name, f"{plain:.1f} s", ratios)
    for summary, name in ((median, "median"), (max, "worst")):
        show(name, "", map(summary, zip(*rows, strict=True)))
