"""Choose a format by a file's extension, and write it."""

from __future__ import annotations

import re
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryFile

from mockfidelity.core.cache import write_atomically
from mockfidelity.core.project_files import BASELINE
from mockfidelity.core.settings import SettingError, choose
from mockfidelity.report.model import Report

_MODULES = {".json": "json", ".jsonl": "json_lines", ".sarif": "sarif", ".md": "markdown", ".html": "html"}
_COMMITTED_NAMES = {BASELINE: "the baseline", "mockfidelity-shapes.json": "the file of learned shapes"}
_COMMITTED_KEYS = {
    "a baseline": ({b"version", b"findings"}, {b"findings", b"rule", b"member", b"code"}),
    "a file of learned shapes": ({b"format", b"shapes"},),
}
_SNIFFED_BYTES = 65_536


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


def _committed_kind(path: Path) -> str:
    """Name the file that users keep and edit, if this is one. It is told by its keys, as it may be damaged."""
    if path.name.lower() in _COMMITTED_NAMES:
        return _COMMITTED_NAMES[path.name.lower()]
    try:
        with path.open("rb") as file:
            # Dropping the zero bytes makes UTF-16 readable too.
            keys = set(re.findall(rb'"(\w+)"\s*:', file.read(_SNIFFED_BYTES).replace(b"\0", b"")))
    except OSError:
        return ""
    if keys & {b"schema", b"summary", b"runs"} or path.suffix.lower() != ".json":
        return ""
    return next((kind for kind, signs in _COMMITTED_KEYS.items() if any(each <= keys for each in signs)), "")


def renderer(path: Path, where: str) -> Callable[[Report], str]:
    """Return the function for a path's format. Raises SettingError if there is none, or the path is unwritable."""
    module = format_of(path, where)
    require_writable(path, where)
    if kind := _committed_kind(path):
        raise SettingError(f"{where}: {path.name} is {kind}, which a report must not replace")
    render: Callable[[Report], str] = import_module(f"mockfidelity.report.{module}").render
    return render


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, text.encode(errors="backslashreplace"))
