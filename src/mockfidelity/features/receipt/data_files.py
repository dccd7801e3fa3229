"""List the files besides Python's that a suite may read."""

from __future__ import annotations

import os
from collections.abc import Iterator
from io import FileIO
from stat import S_ISREG
from subprocess import DEVNULL, SubprocessError, run

_SECONDS = 60
_NOT_THE_PROJECTS = ("__pycache__", "node_modules", "site-packages", "build", "dist", "htmlcov")
_ENVIRONMENT_SIGNS = ("pyvenv.cfg", "conda-meta")


def tracked(root: str) -> list[str]:
    """Return the files below a folder that Git tracks: none, where there is no Git or no repository."""
    command = ["git", "ls-files", "-z", "--recurse-submodules"]
    try:
        done = run(command, cwd=root, stdin=DEVNULL, capture_output=True, timeout=_SECONDS, check=True)
    except (OSError, SubprocessError):
        return []
    return [os.fsdecode(name) for name in done.stdout.split(b"\0") if name]


def untouched_since(root: str, began: int) -> Iterator[str]:
    """Yield what may be a run's inputs, where Git cannot say. What the run wrote, or has yet to fill, is its output."""
    for folder, folders, names in os.walk(root):
        if folder != root and not {*folders, *names}.isdisjoint(_ENVIRONMENT_SIGNS):
            folders.clear()
            continue
        folders[:] = [name for name in folders if name[0] != "." and name not in _NOT_THE_PROJECTS]
        prefix = f"{os.path.relpath(folder, root)}/".replace(os.sep, "/").removeprefix("./")
        for name in (name for name in names if name[0] != "."):
            try:
                status = os.stat(path := os.path.join(folder, name))
                if S_ISREG(status.st_mode) and status.st_size and status.st_mtime_ns < began and not _is_report(path):
                    yield prefix + name
            except OSError:
                continue


def _is_report(path: str) -> bool:
    """One shard's report often lies beside the next shard's run."""
    if not path.endswith(".json"):
        return False
    with FileIO(path) as file:
        return file.read(22) == b'{"schema":1,"summary":'
