"""Measure what checking costs on generated suites: `python tests/benchmarks/synthetic.py [MEASURE ...]`.

Times are in CPU seconds, with a warm cache. A shared machine's speed can
halve from one second to the next, so the plain and the checked run go at once and take turns on one core. A ratio is
the median of several such pairs. Needs Linux.
"""

import argparse
import os
import re
import resource
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

sys.path.append(str(Path(__file__).parents[1] / "corpus/plugins"))

import peak_memory

CHECKED = ("-p", "mockfidelity")
ENVIRONMENT = {name: value for name, value in os.environ.items() if not name.startswith(("PYTEST_", "PYTHONDONT"))}
ENVIRONMENT["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"

LOOPS = {
    "objects": """
class Point:
    def __init__(self, x, y):
        self.x, self.y = x, y

    def size(self):
        return self.x * self.x + self.y * self.y

def work():
    points, total = [Point(i, 2) for i in range(1000)], 0
    for _ in range(8000):
        for point in points:
            if point.x > point.y:
                total += point.size()
    return total
""",
    "containers": """
def work():
    words, counts = "the quick brown fox jumps".split() * 200, {}
    for _ in range(8000):
        seen = []
        for word in words:
            key = word.upper()
            counts[key] = counts.get(key, 0) + len(word)
            seen.append(key)
    return counts
""",
    "arithmetic": """
def work():
    total = 0
    for i in range(15_000_000):
        if i % 3 == 0:
            total += i * 2
    return total
""",
}
MODULE = """
import smtplib

def notify(host, people):
    server = smtplib.SMTP(host)
    for person in people:
        server.sendmail("us@example.com", [person.strip().lower()], "Hello")
    return server.quit()
"""
TEST = """
def test_{number}():
    with patch("smtplib.SMTP") as smtp:
        app.notify("mail.example.com", ["A@example.com", "B@example.com"])
    assert smtp.return_value.sendmail.call_count == 2
"""
TESTS_IN_A_FILE = 100


def run(folder, *arguments):
    """Return the CPU seconds and the peak kilobytes of one pytest run."""
    command = [sys.executable, "-m", "pytest", "-q", *arguments]
    with subprocess.Popen(command, cwd=folder, env=ENVIRONMENT, stdout=subprocess.PIPE, text=True) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status or (arguments and ("of doubles" not in output or "note:" in output)):
        sys.exit(output)
    return usage.ru_utime + usage.ru_stime, peak_memory.kilobytes(output)


def compare(files, rounds):
    """Return the ratio of checked to plain time, and that of peak memory."""
    with TemporaryDirectory() as folder, ThreadPoolExecutor(2) as pool:
        for name, text in files.items():
            Path(folder, name).write_text(text)
        shutil.copy(peak_memory.__file__, Path(folder, "conftest.py"))
        run(folder, *CHECKED)
        pairs = [list(pool.map(lambda arguments: run(folder, *arguments), [(), CHECKED])) for _ in range(rounds)]
    ratio = median(checked[0] / plain[0] for plain, checked in pairs)
    return ratio, max(checked[1] / plain[1] for plain, checked in pairs)


def loop():
    for name, source in LOOPS.items():
        ratio, _ = compare({"app.py": source, "test_app.py": "import app\ndef test_work(): assert app.work()"}, 3)
        print(f"hot loop, {name}: {ratio:.2f}x (target 1.3x)")


def installed():
    """Time our imports and every hook that a run without checking calls."""
    script = """
import time, pytest
spent = [-time.process_time()]
import mockfidelity.plugin as plugin
spent.append(time.process_time())

def timed(hook):
    def call(*arguments):
        spent.append(-time.process_time())
        result = hook(*arguments)
        spent.append(time.process_time())
        return result
    return call

class Timer:
    def pytest_plugin_registered(self, manager):
        for caller in manager.get_hookcallers(plugin) or ():
            for hook in caller.get_hookimpls():
                if hook.plugin is plugin and not hook.wrapper and hook.function.__name__ != "call":
                    hook.function = timed(hook.function)

spent.append(-time.process_time())
plugin.pytest_addoption(pytest.Parser(_ispytest=True))
spent.append(time.process_time())
pytest.main(["-q"], plugins=[plugin, Timer()])
print("spent", sum(spent))
"""
    with TemporaryDirectory() as folder:
        Path(folder, "test_app.py").write_text("def test_nothing(): pass")
        command = [sys.executable, "-c", script]
        outputs = [subprocess.check_output(command, cwd=folder, env=ENVIRONMENT, text=True) for _ in range(5)]
    best = min(float(re.search(r"spent (\S+)", output)[1]) for output in outputs)
    print(f"merely installed: {best * 1000:.1f} ms (target 10 ms)")


def scale():
    ratios = []
    for tests in (2_000, 20_000):
        files = {}
        for i in range(tests // TESTS_IN_A_FILE):
            head = f"from unittest.mock import patch\nimport app_{i} as app\n"
            files[f"app_{i}.py"] = MODULE
            files[f"test_{i}.py"] = head + "".join(TEST.format(number=n) for n in range(TESTS_IN_A_FILE))
        ratio, memory = compare(files, 3 if tests < 10_000 else 1)
        ratios.append(ratio)
        print(f"{tests:,} tests: {ratio:.2f}x, peak memory {memory:.2f}x (target 1.15x)")
    print(f"the larger suite's ratio differs by {ratios[1] / ratios[0] - 1:+.0%} (target within 10%)")


def growth():
    """Time a cold run on projects whose modules all use the same names. On one core the analysis is pytest's child."""
    module = "import smtplib\nclass Job:\n    def handle(self, server): return run(server), server.quit()\n"
    module += "def run(server): return server.noop()\ndef main(): return Job().handle(smtplib.SMTP())\n"
    test = "import importlib\nfrom unittest.mock import Mock\ndef test_all():\n"
    test += "    for i in range({}): importlib.import_module(f'job_{{i}}').Job().handle(Mock())\n"
    for modules in (200, 2_000):
        with TemporaryDirectory() as folder:
            for i in range(modules):
                Path(folder, f"job_{i}.py").write_text(module)
            Path(folder, "test_jobs.py").write_text(test.format(modules))
            shutil.copy(peak_memory.__file__, Path(folder, "conftest.py"))
            seconds, _ = run(folder, *CHECKED)
        megabytes = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024
        print(f"{modules:,} modules: {seconds:.1f} s, {megabytes} MB in the largest process so far")


def main():
    measures = {measure.__name__: measure for measure in (loop, installed, scale, growth)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="MEASURE", help=f"{', '.join(measures)} (default: all)")
    names = parser.parse_args().names or [*measures]
    if unknown := set(names) - measures.keys():
        parser.error(f"unknown measure {min(unknown)!r}: choose from {', '.join(measures)}")
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    for name in names:
        measures[name]()


if __name__ == "__main__":
    main()
