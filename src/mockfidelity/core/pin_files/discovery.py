"""Find the files in which a project pins and declares its dependencies."""

from __future__ import annotations

import os
from fnmatch import fnmatchcase
from pathlib import Path

from mockfidelity.core.cache import read_bytes

_LOCKS = ("pylock.toml", "uv.lock", "poetry.lock", "pdm.lock", "Pipfile.lock")
_REQUIREMENTS = ("requirements.txt", "requirements/production.txt", "requirements/prod.txt", "requirements/base.txt")
_RANGES = ("pyproject.toml", "requirements.in", "requirements/base.in")
_DECLARING = (
    *(name.lower() for name in _LOCKS),
    *("pylock.*.toml", "pyproject.toml", "setup.py", "setup.cfg", "pipfile", "tox.*", "noxfile.py", "hatch.toml"),
    *("*requirements*.txt", "*requirements*.in", "*requirements*.lock", "*constraints*.txt"),
    *("environment*.y*ml", "pixi.toml"),
)


def _present(root: Path, *names: str) -> list[str]:
    return [name for name in names if (root / name).is_file()]


def workspace_lock(root: Path) -> list[str]:
    """Find the uv.lock of a workspace that has this project as a member."""
    for depth, parent in enumerate(root.parents, start=1):
        lock, member = parent / "uv.lock", root.relative_to(parent).as_posix()
        if os.path.isfile(lock) and os.access(lock, os.R_OK):
            content = read_bytes(str(lock))
            if any(f'{kind} = "{member}"'.encode() in content for kind in ("editable", "virtual")):
                return ["../" * depth + "uv.lock"]
    return []


def pin_files(root: Path) -> list[str]:
    """Return the files that say which versions ship, best first."""
    lock = _present(root, *_LOCKS)[:1] or workspace_lock(root)
    listed = lock or [*_present(root, *_REQUIREMENTS)[:1], *_present(root, "constraints.txt")]
    return [*listed, *_present(root, "pyproject.toml")]


def range_files(root: Path) -> list[str]:
    """Return the files that say which versions the project allows, best first."""
    return _present(root, *_RANGES, *_REQUIREMENTS)


def declaring_files(root: Path, depth: int = 1) -> list[str]:
    """Return every file that may name a dependency, down to `depth` folders below the root."""
    try:
        listed = sorted(os.scandir(root), key=lambda entry: entry.name)
    except OSError:
        return []
    forms = (*_DECLARING, "*.txt", "*.in") if root.name.lower().startswith("requirements") else _DECLARING
    names = [e.name for e in listed if any(fnmatchcase(e.name.lower(), form) for form in forms) and e.is_file()]
    folders = [e.name for e in listed if depth and e.is_dir() and e.name[0] not in "._" and e.name != "node_modules"]
    return names + [f"{folder}/{name}" for folder in folders for name in declaring_files(root / folder, depth - 1)]
