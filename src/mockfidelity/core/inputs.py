"""Record what an analysis read, so that a later run can tell whether it still holds."""

from __future__ import annotations

import os
from collections.abc import Iterable
from importlib.util import decode_source
from time import time_ns

from mockfidelity.core.cache import digest, read_bytes
from mockfidelity.core.layout import Files

_IMPORTABLE = (".py", ".pyi", ".so", ".pyd", ".pth", ".dist-info", ".egg-info", "-stubs")
# Some file systems keep times this coarsely, so a younger file's times cannot vouch for its content.
_SETTLED_NANOSECONDS = 3 * 10**9
_MAX_HASHED_BYTES = 50_000_000

# What was read ("file", "folder", "production" or "tests"), its path, its times, and a digest of its content.
Input = tuple[str, str, str, str]


def _listing(folder: str) -> list[str]:
    try:
        names = os.listdir(folder)
    except OSError:
        return []
    return sorted(n for n in names if n.endswith(_IMPORTABLE) or (n.isidentifier() and n != "__pycache__"))


def _joined(names: Iterable[str]) -> str:
    return digest(*map(os.fsencode, names))


def stamp_of(status: os.stat_result) -> str:
    """Return what vouches for a file's content without reading it, or nothing if the file is too young."""
    if time_ns() - status.st_ctime_ns < _SETTLED_NANOSECONDS:
        return ""
    return f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


class Inputs:
    def __init__(self) -> None:
        self.read_so_far: set[Input] = set()

    def read(self, path: str) -> bytes:
        stamp, content = stamp_of(os.stat(path)), read_bytes(path)
        self.read_so_far.add(("file", path, stamp, digest(content)))
        return content

    def text(self, path: str) -> str:
        """Return a source file's text, or nothing if it cannot be read."""
        try:
            return decode_source(self.read(path))
        except (OSError, SyntaxError, UnicodeError):
            return ""

    def depend_on(self, path: str) -> None:
        """Note a file that another process read. Only its content outlasts a new installation, but it may be huge."""
        status = os.stat(path)
        if status.st_size > _MAX_HASHED_BYTES and (stamp := stamp_of(status)):
            self.read_so_far.add(("file", path, stamp, ""))
        else:
            self.read(path)

    def listing(self, folder: str) -> list[str]:
        """Return the names in a folder that can matter to an import."""
        names = _listing(folder)
        self.read_so_far.add(("folder", folder, "", _joined(names)))
        return names

    def production(self, files: Files) -> list[str]:
        paths = files.production()
        self.read_so_far.add(("production", "", "", _joined(paths)))
        return paths

    def tests(self, files: Files) -> list[str]:
        paths = files.tests()
        self.read_so_far.add(("tests", "", "", _joined(paths)))
        return paths


def unchanged(inputs: Iterable[Input], files: Files) -> bool:
    def holds(what: str, path: str, stamp: str, content: str) -> bool:
        if what == "file":
            return (bool(stamp) and stamp == stamp_of(os.stat(path))) or content == digest(read_bytes(path))
        if what == "folder":
            return content == _joined(_listing(path))
        return content == _joined(files.tests() if what == "tests" else files.production())

    try:
        return all(holds(*entry) for entry in inputs)
    except OSError:
        return False
