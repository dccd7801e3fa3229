"""Describe a tree and an environment, and say how a receipt differs from them."""

from __future__ import annotations

import json
import os
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from hashlib import file_digest
from io import FileIO
from stat import S_ISREG
from time import time_ns

from mockfidelity.core.cache import Cache
from mockfidelity.core.inputs import stamp_of
from mockfidelity.core.layout import Layout
from mockfidelity.core.project_files import BASELINE, PYTEST_SETTINGS, source_files
from mockfidelity.features.receipt import data_files
from mockfidelity.report.model import UNSETTLED, Receipt

_SLOT = "file hashes"


def _hash(path: str) -> str:
    with FileIO(path) as file:
        return file_digest(file, "sha256").hexdigest()


def _hashes(root: str, names: Iterable[str], watched: set[str], since: int, cache: Cache) -> dict[str, str]:
    """Read only the files that the cache does not know. `verify` has no cache, so it trusts no file's times.

    One of the `watched` that was written after `since` is unsettled. Tests may well rewrite the others.
    """
    known: dict[str, str] = json.loads(cache.get(_SLOT, b"") or b"{}")
    hashes, settled, now = {}, {}, time_ns()
    for name in sorted({*names, *watched}):
        with suppress(OSError):
            status = os.stat(path := f"{root}/{name}")
            if not S_ISREG(status.st_mode):
                continue
            stamp = stamp_of(status)
            content = known.get(f"{stamp} {name}") or _hash(path)
            hashes[name] = UNSETTLED if name in watched and since < status.st_mtime_ns <= now else content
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


def _with_environment(receipt: Receipt) -> Receipt:
    python = f"{sys.implementation.name} {'.'.join(map(str, sys.version_info[:3]))} on {sys.platform}"
    return receipt._replace(python=python, packages=_packages())


def stamped(
    receipt: Receipt, root: str, names: Iterable[str], since: int, cache: Cache, tracked: Sequence[str]
) -> Receipt:
    """Add this environment, the named files and the project's data to a receipt, but for its `outputs`.

    `since` is when the run began, in nanoseconds, and `tracked` are the files that Git had then.
    """
    data, outputs = set(tracked or data_files.untouched_since(root, since)), set(receipt.outputs)
    return _with_environment(receipt)._replace(
        files=_hashes(root, data - outputs, {*names, *PYTEST_SETTINGS}, since, cache),
        is_from_git=bool(tracked),
        outputs=tuple(sorted(outputs.intersection(tracked))),
    )


def present(receipt: Receipt, layout: Layout, root: str) -> Receipt:
    """Return a receipt as it would be if it were made here and now."""
    tracked = set(data_files.tracked(root) if receipt.is_from_git else ()) - set(receipt.outputs)
    names = (*source_files(layout._replace(root=root)), *receipt.files, *tracked, *PYTEST_SETTINGS, BASELINE)
    return _with_environment(receipt)._replace(files=_hashes(root, names, set(), 0, Cache(None)))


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
