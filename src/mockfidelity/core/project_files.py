"""Name a project's files, relative to its root."""

from __future__ import annotations

import os

from mockfidelity.core.layout import Files, Layout, python_files

BASELINE = "mockfidelity-baseline.json"
PYTEST_SETTINGS = ("pyproject.toml", "pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml", "setup.cfg", "tox.ini")


def source_files(layout: Layout) -> list[str]:
    """Return the name of every Python file of the project, relative to its root."""
    files = Files(layout)
    names = [path[len(files.root) :] for path in python_files(files.root.rstrip("/"))]
    outside = [top for top in map(files.absolute, layout.source) if not f"{top}/".startswith(files.root)]
    return names + [relative(path, files.root) for top in outside for path in python_files(top)]


def relative(path: str | os.PathLike[str], root: str | os.PathLike[str]) -> str:
    return os.path.relpath(path, root).replace(os.sep, "/")
