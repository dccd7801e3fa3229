"""Choose a format by a file's extension, and write it."""

from __future__ import annotations

from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryFile

from mockfidelity.core.cache import write_atomically
from mockfidelity.core.settings import SettingError, choose
from mockfidelity.report.model import Report

_MODULES = {".json": "json", ".sarif": "sarif", ".md": "markdown", ".html": "html"}


def format_of(path: Path, where: str = "") -> str:
    extension = ".sarif" if path.name.lower().endswith(".sarif.json") else path.suffix or path.name
    return choose(extension, _MODULES, "report extension", where)


def require_writable(path: Path, where: str) -> None:
    """Raise SettingError unless `write` could put a file there. Nothing is created."""
    try:
        folder = next(parent for parent in path.absolute().parents if parent.exists())
        if path.exists() and not path.is_file():
            raise SettingError(f"{where}: {path} cannot be written: it is not a file")
        # Permission bits say nothing of read-only mounts, or of what root may do.
        TemporaryFile(dir=folder).close()
    except OSError as error:
        raise SettingError(f"{where}: {path} cannot be written: {error.strerror}") from None


def renderer(path: Path, where: str) -> Callable[[Report], str]:
    """Return the function for a path's format. Raises SettingError if there is none, or the path is unwritable."""
    module = format_of(path, where)
    require_writable(path, where)
    render: Callable[[Report], str] = import_module(f"mockfidelity.report.{module}").render
    return render


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, text.encode(errors="backslashreplace"))
