"""Describe a tree and an environment, and say how a receipt differs from them."""

from __future__ import annotations

import json
import os
import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from hashlib import sha256
from time import time_ns

from mockfidelity.core.cache import Cache, read_bytes
from mockfidelity.core.inputs import stamp_of
from mockfidelity.core.layout import Files, Layout, python_files
from mockfidelity.report.model import Receipt

# Stands for the hash of a file that was written while the tests ran, so that they may have met either content.
UNSETTLED = "changed during the run"
BASELINE = "mockfidelity-baseline.json"
_SLOT = "file hashes"
_SETTINGS = ("pyproject.toml", "pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml", "setup.cfg", "tox.ini")


def project_files(layout: Layout) -> list[str]:
    """Return the name of every Python file of the project, relative to its root."""
    files = Files(layout)
    names = [path[len(files.root) :] for path in python_files(files.root.rstrip("/"))]
    outside = [top for top in map(files.absolute, layout.source) if not f"{top}/".startswith(files.root)]
    return names + [relative(path, files.root) for top in outside for path in python_files(top)]


def relative(path: str | os.PathLike[str], root: str | os.PathLike[str]) -> str:
    return os.path.relpath(path, root).replace(os.sep, "/")


def _hashes(root: str, names: Iterable[str], since: int | None, cache: Cache) -> dict[str, str]:
    """Read only the files that the cache does not know. `verify` has no cache, so it trusts no file's times."""
    known: dict[str, str] = json.loads(cache.get(_SLOT, b"") or b"{}")
    hashes, settled, now = {}, {}, time_ns()
    for name in sorted(set(names)):
        with suppress(OSError):
            status = os.stat(path := f"{root}/{name}")
            stamp = stamp_of(status)
            content = known.get(f"{stamp} {name}") or sha256(read_bytes(path)).hexdigest()
            hashes[name] = UNSETTLED if since is not None and since < status.st_mtime_ns <= now else content
            if stamp:
                settled[f"{stamp} {name}"] = content
    if settled != known:
        cache.put(_SLOT, b"", json.dumps(settled).encode())
    return hashes


def _packages() -> dict[str, str]:
    """Read versions from the names of metadata folders, which is far quicker than opening each."""
    # Tests and libraries add other folders to the path, which a later process would not have.
    given = {os.path.abspath(folder) for folder in os.environ.get("PYTHONPATH", "").split(os.pathsep) if folder}
    folders = [folder for folder in map(str, sys.path) if folder.endswith("-packages") or folder in given]
    packages: dict[str, str] = {}
    for folder in filter(os.path.isdir, folders):
        for name in sorted(os.listdir(folder)):
            if found := re.fullmatch(r"([^-]+)-([^-]+).*\.(?:dist|egg)-info", name):
                packages.setdefault(re.sub(r"[_.]+", "-", found[1]).lower(), found[2])
    return dict(sorted(packages.items()))


def stamped(receipt: Receipt, root: str, names: Iterable[str], since: int | None, cache: Cache) -> Receipt:
    """Add this environment and the named files to a receipt. `since` is when the run began, in nanoseconds."""
    python = f"{sys.implementation.name} {'.'.join(map(str, sys.version_info[:3]))} on {sys.platform}"
    return receipt._replace(
        python=python, packages=_packages(), files=_hashes(root, (*names, *_SETTINGS), since, cache)
    )


def present(receipt: Receipt, layout: Layout, root: str) -> Receipt:
    """Return a receipt as it would be if it were made here and now."""
    return stamped(
        receipt, root, (*project_files(layout._replace(root=root)), *receipt.files, BASELINE), None, Cache(None)
    )


def _changes(old: Mapping[str, str], new: Mapping[str, str]) -> list[str]:
    return sorted(name for name in old.keys() | new.keys() if old.get(name) != new.get(name))


def file_differences(old: Receipt, new: Receipt) -> Iterator[str]:
    for name in _changes(old.files, new.files):
        change = "is new" if name not in old.files else "is gone" if name not in new.files else "has changed"
        yield f"{name} {UNSETTLED if old.files.get(name) == UNSETTLED else change}"


def environment_differences(old: Receipt, new: Receipt) -> Iterator[str]:
    if old.python != new.python:
        yield f"Python was {old.python}, and is {new.python}"
    for name in _changes(old.packages, new.packages):
        yield f"{name} was {old.packages.get(name, 'not installed')}, and is {new.packages.get(name, 'not installed')}"
