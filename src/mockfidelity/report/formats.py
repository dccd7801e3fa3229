"""Choose a format by a file's extension, and write it."""

from __future__ import annotations

from collections.abc import Callable
from importlib import import_module
from pathlib import Path

from mockfidelity.cache import write_atomically
from mockfidelity.report.model import Report
from mockfidelity.settings import choose

_MODULES = {".json": "json"}


def renderer(path: Path, where: str) -> Callable[[Report], str]:
    """Return the function for a path's format. Raises SettingError if there is none."""
    module = choose(path.suffix or path.name, _MODULES, "report extension", where)
    render: Callable[[Report], str] = import_module(f"mockfidelity.report.{module}").render
    return render


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, text.encode(errors="backslashreplace"))
