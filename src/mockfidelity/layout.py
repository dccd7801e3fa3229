"""Tell production from tests, test support and everything else."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterable, Iterator
from enum import Enum
from fnmatch import translate

# Files are classified while tests run, and tests patch these modules' attributes.
from os import scandir, sep, stat
from os.path import normcase, normpath, realpath

from mockfidelity.model import Layout

_TEST_FOLDER = re.compile(r"t|_*(unit_?|integration_?)?tests?_*|testing|testsuite|e2e|fakes|mocks|tests?_.*|.*_tests?")
_TEST_FILE = re.compile(
    r"(conftest|tests?|testing|test_?(utils?|helpers?|support)|_?(fake|mock|stub|double)s|(fake|mock|stub)_.*"
    r"|.*_(fakes|mocks|stubs))\.py"
)
_FOREIGN = frozenset({"site-packages", "dist-packages", "node_modules", "__pycache__", "__pypackages__"})
_IMPORT_ROOTS = ("", "src/", "lib/")


class Role(Enum):
    PRODUCTION = "production"
    TEST = "test"
    FOREIGN = "foreign"


def _exists(path: str) -> bool:
    try:
        stat(path)
    except (OSError, ValueError):
        return False
    return True


def _slashed(path: str) -> str:
    return normpath(path).replace(sep, "/")


def _matcher(patterns: Iterable[str]) -> re.Pattern[str]:
    """Match a file, or anything below a folder, by glob."""
    alternatives = [translate(form) for pattern in patterns for form in (pattern, f"{pattern}/*")]
    return re.compile("|".join(alternatives) or "(?!)")


class Files:
    """Answers questions about one project's files."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.root = _slashed(layout.root).rstrip("/") + "/"
        self._roots = {self.root, _slashed(realpath(layout.root)).rstrip("/") + "/"}
        self._source = [self.absolute(entry) for entry in layout.source]
        self._in_source = _matcher(self._source)
        self._omitted = _matcher(self.absolute(entry) for entry in layout.omit)
        self._test_file = _matcher(form for name in layout.test_files for form in (name, f"*/{name}"))
        prefixes = {_slashed(prefix) + "/" for prefix in (sys.prefix, sys.base_prefix)}
        self._pythons = tuple(prefix for prefix in prefixes if not self.root.startswith(prefix))
        self._roles: dict[str, Role] = {}

    def absolute(self, name: str) -> str:
        return _slashed(name if name.startswith("/") or name[1:2] == ":" else self.root + name)

    def name(self, path: str) -> str:
        """Return how reports spell a path: relative to the root, or else to the folder that it is imported from."""
        path = _slashed(path)
        if installed := self._installed_name(path):
            return self._checked_out(installed) or installed
        inside = self._inside(f"{path}/")
        return path if inside is None else inside.rstrip("/") or "."

    def role(self, path: str) -> Role:
        if path not in self._roles:
            self._roles[path] = self._classify(_slashed(path))
        return self._roles[path]

    def production(self) -> list[str]:
        """Return the absolute path of every production file."""
        return [path for path in self._project() if self.role(path) is Role.PRODUCTION]

    def tests(self) -> list[str]:
        """Return the absolute path of every test, conftest and test support file."""
        return [path for path in self._project() if self.role(path) is Role.TEST]

    def _project(self) -> list[str]:
        outside = [entry for entry in self._source if self._inside(entry + "/") is None]
        return sorted({path for top in (self.root.rstrip("/"), *outside) for path in python_files(top)})

    def _inside(self, path: str) -> str | None:
        return next((path[len(root) :] for root in self._roots if normcase(path).startswith(normcase(root))), None)

    def _installed_name(self, path: str) -> str | None:
        found = re.search(r".*/(?:site|dist)-packages/(.*)", path)
        return found[1] if found and "-packages/" not in self.root else None

    def _checked_out(self, installed: str) -> str | None:
        """Find the project's own file behind an installed copy, as tox makes."""
        folders = (*(self.root + top for top in _IMPORT_ROOTS), *(entry + "/" for entry in self._source))
        return next((self._inside(f + installed) for f in folders if _exists(f + installed)), None)

    def _classify(self, path: str) -> Role:
        if not path.endswith(".py"):
            return Role.FOREIGN
        if installed := self._installed_name(path):
            name = self._checked_out(installed)
        else:
            name = None if path.startswith(self._pythons) else self._inside(path)
        path = path if name is None else self.root + name
        declared = self._in_source.match(path)
        if name is None and not declared:
            return Role.FOREIGN
        # What the user names as source is production, even in a folder that is called "testing".
        top = max((entry for entry in self._source if (path + "/").startswith(entry + "/")), key=len, default=None)
        *folders, file = (path[len(top) + 1 :] if top else name or path).split("/")
        if any(folder in _FOREIGN or folder.startswith(".") for folder in folders):
            return Role.FOREIGN
        if self._omitted.match(path) or self._test_file.match(path) or _TEST_FILE.fullmatch(file):
            return Role.TEST
        if any(_TEST_FOLDER.fullmatch(folder.lower()) for folder in folders):
            return Role.TEST
        return Role.PRODUCTION if declared or not self._source else Role.TEST


def python_files(folder: str) -> Iterator[str]:
    """Yield the Python files below a folder, leaving out environments, builds and hidden folders."""
    try:
        entries = list(scandir(folder))
    except OSError:
        return
    names = {entry.name for entry in entries}
    if names & {"pyvenv.cfg", "conda-meta"} and "pyproject.toml" not in names:
        return
    for entry in entries:
        if entry.name.startswith(".") or entry.name in _FOREIGN:
            continue
        if entry.name.endswith(".py"):
            yield f"{folder}/{entry.name}"
        elif entry.is_dir(follow_symlinks=False) and not (entry.name == "build" and _exists(f"{entry.path}/lib")):
            yield from python_files(f"{folder}/{entry.name}")
