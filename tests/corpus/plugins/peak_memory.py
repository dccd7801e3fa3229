"""A plugin that prints the peak memory of pytest's own process, on Linux.

What `wait4` tells of a child would not do: it is never less than its parent's size, or than any of its own children's.
"""

import re
from pathlib import Path


def pytest_unconfigure():
    print(Path("/proc/self/status").read_text(encoding="utf-8"))


def kilobytes(output):
    """Read the peak from what such a run printed."""
    return int(re.findall(r"VmHWM:\s*(\d+)", output)[-1])
