"""Record what an analysis read, so that a later run can tell whether it still holds, and what it failed to read."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from importlib.util import decode_source
from time import time_ns
from typing import Literal

from mockfidelity.core.cache import digest, read_bytes
from mockfidelity.core.gaps import Gap, gap_from
from mockfidelity.core.layout import ABSENT, Files, entries_of

_IMPORTABLE = (".py", ".pyi", ".so", ".pyd", ".pth", ".dist-info", ".egg-info", "-stubs")
# Some file systems keep times this coarsely, so a younger file's times cannot vouch for its content.
_SETTLED_NANOSECONDS = 3 * 10**9
_MAX_HASHED_BYTES = 50_000_000
# In place of a variable's name, for code that went through the whole environment. No name can hold this sign.
ALL_VARIABLES = "="
# A first run makes these, perhaps after its analysis has listed their folder.
_CACHES = ("__pycache__", ".pytest_cache")

Kind = Literal["file", "folder", "whole folder", "path", "variable", "production", "tests"]
# What was read, its path or name, its times if it is a file, and a digest of what it held.
Input = tuple[Kind, str, str, str]


def _importable_names(folder: str) -> list[str]:
    names = (entry.name for entry in entries_of(folder))
    return sorted(n for n in names if n.endswith(_IMPORTABLE) or (n.isidentifier() and n != "__pycache__"))


def _joined(names: Iterable[str]) -> str:
    return digest(*map(os.fsencode, names))


def stamp_of(status: os.stat_result) -> str:
    """Return what vouches for a file's content without reading it, or nothing if the file is too young."""
    if time_ns() - status.st_ctime_ns < _SETTLED_NANOSECONDS:
        return ""
    return f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def _state(kind: Kind, name: str, variables: Mapping[str, str]) -> str:
    """Return a digest of what a folder, a path or a variable is now."""
    if kind == "folder":
        return _joined(_importable_names(name))
    if kind == "whole folder":
        return _joined(sorted(entry.name for entry in entries_of(name) if entry.name not in _CACHES))
    if kind == "path":
        return str(os.path.exists(name))
    return _joined(f"{key}={variables[key]}" for key in sorted(variables) if name in (key, ALL_VARIABLES))


class Inputs:
    """Every read of an analysis goes through here.

    A file that is not there is an answer. Any other failure to read is one of the `gaps`, whatever the caller then
    makes of the exception.
    """

    def __init__(self) -> None:
        self.read_so_far: set[Input] = set()
        self.gaps: set[Gap] = set()
        # False once an answer rests on something that cannot be recorded, such as an import that failed.
        self.is_repeatable = True

    def read(self, path: str) -> bytes:
        """Return a file's content. Raises OSError."""
        try:
            stamp, content = stamp_of(os.stat(path)), read_bytes(path)
        except ABSENT:
            self.note("path", path)
            raise
        except OSError as error:
            self.gaps.add(gap_from(error, f"{os.path.basename(path)} could not be read"))
            raise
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
        try:
            status = os.stat(path)
            if status.st_size > _MAX_HASHED_BYTES and (stamp := stamp_of(status)):
                self.read_so_far.add(("file", path, stamp, ""))
            else:
                self.read_so_far.add(("file", path, stamp_of(status), digest(read_bytes(path))))
        except OSError:
            self.is_repeatable = False

    def note(self, kind: Kind, name: str) -> None:
        """Note that an answer rests on a folder's names, on whether a path exists, or on a variable."""
        self.read_so_far.add((kind, name, "", _state(kind, name, os.environ)))

    def listing(self, folder: str) -> list[str]:
        """Return the names in a folder that can matter to an import."""
        names = _importable_names(folder)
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


def unchanged(inputs: Iterable[Input], files: Files, variables: Mapping[str, str] = os.environ) -> bool:
    """Tell whether everything is as it was. `variables` are those that a new analysis would be given."""

    def holds(kind: Kind, name: str, stamp: str, content: str) -> bool:
        if kind == "file":
            return (bool(stamp) and stamp == stamp_of(os.stat(name))) or content == digest(read_bytes(name))
        if kind == "production":
            return content == _joined(files.production())
        if kind == "tests":
            return content == _joined(files.tests())
        return content == _state(kind, name, variables)

    try:
        return all(holds(*entry) for entry in inputs)
    except OSError:
        return False
