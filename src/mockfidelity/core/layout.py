"""Tell production from tests, test support and everything else."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterable, Iterator
from enum import Enum
from fnmatch import translate
from functools import cache, cached_property
from glob import escape, glob
from io import FileIO
from os.path import realpath, relpath
from types import SimpleNamespace
from typing import NamedTuple

_TEST_FOLDER = re.compile(r"t|_*(unit_?|integration_?)?tests?_*|testing|testsuite|e2e|fakes|mocks|tests?_.*")
_MAYBE_TEST_FOLDER = re.compile(r".*_tests?")
_TEST_FILE = re.compile(
    r"(conftest|tests?|testing|test_?(utils?|helpers?|support)|_?(fake|mock|stub|double)s|(fake|mock|stub)_.*"
    r"|.*_(fakes|mocks|stubs))\.py"
)
_FOREIGN = frozenset({"site-packages", "dist-packages", "node_modules", "__pycache__", "__pypackages__"})
_IMPORT_ROOTS = ("", "src/", "lib/")
_PROJECT_SIGNS = ("pyproject.toml", "setup.py", "setup.cfg")
# A script that a test loads by its path may have no extension at all.
_IS_PYTHON = re.compile(r".*(\.(py|pyw|wsgi|cgi)|/[^/.<]+)").fullmatch
# Files are classified while tests patch `os`, and pyfakefs also replaces every module's own names for its functions.
_OS = SimpleNamespace(stat=os.stat, scandir=os.scandir, normpath=os.path.normpath, sep=os.sep)


# These say that no such file is there, where any other OSError says that we could not look.
ABSENT = (FileNotFoundError, NotADirectoryError, IsADirectoryError)


class Layout(NamedTuple):
    """Where a project's files are. `Files` decides from this what counts as production."""

    root: str
    source: tuple[str, ...] = ()
    omit: tuple[str, ...] = ()
    test_files: tuple[str, ...] = ("test_*.py", "*_test.py")


class FileRole(Enum):
    PRODUCTION = "production"
    TEST = "test"
    FOREIGN = "foreign"


def _exists(path: str) -> bool:
    try:
        _OS.stat(path)
    except (OSError, ValueError):
        return False
    return True


def _is_copy(path: str, other: str) -> bool:
    """Tell whether two files are the same and not empty."""
    if not _exists(other) or not 0 < _OS.stat(path).st_size == _OS.stat(other).st_size:
        return False
    with FileIO(path) as one, FileIO(other) as two:
        return one.readall() == two.readall()


def _slashed(path: str) -> str:
    path = path.replace(_OS.sep, "/")
    is_untidy = "./" in path or "//" in path or path.endswith(("/", "/.", "/.."))
    return _OS.normpath(path).replace(_OS.sep, "/") if is_untidy else path


def _folded(path: str) -> str:
    return path if _OS.sep == "/" else path.lower()


_OWN = _slashed(__file__).rsplit("/", 2)[0] + "/"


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
        found = (glob(entry, root_dir=layout.root, recursive=True) or [entry] for entry in layout.source)
        self._source = [self.absolute(name) for names in found for name in names]
        self._omitted = _matcher(_slashed(os.path.join(escape(self.root), entry)) for entry in layout.omit)
        # A project that collects "*.py" relies on its test paths, so that pattern says nothing about a file.
        names = [name for name in layout.test_files if "/" not in name and name.strip("*") not in ("", ".py")]
        self._test_name = _matcher(names)
        self._test_path = _matcher(f"*/{name}" for name in layout.test_files if "/" in name)
        self._checkouts: dict[str, list[str]] = {}
        prefixes = {_slashed(prefix) + "/" for prefix in (sys.prefix, sys.base_prefix)}
        self._pythons = tuple(prefix for prefix in prefixes if not self.root.startswith(prefix))
        self._hides_tests = len(names) < len(layout.test_files)
        self._may_hold_tests = cache(self._has_test_file)
        self.role = cache(self._role)
        self.name = cache(self._name)

    def absolute(self, name: str) -> str:
        return _slashed(name if name.startswith("/") or name[1:2] == ":" else self.root + name)

    def _name(self, path: str) -> str:
        """Return how reports spell a path: relative to the root, or else to the folder that it is imported from."""
        path = _slashed(path)
        if installed := self._installed_name(path):
            return self._checked_out(path, installed) or installed
        inside = self._inside(f"{path}/")
        if inside is not None:
            return inside.rstrip("/") or "."
        return relpath(path, self.root).replace(_OS.sep, "/") if self._declared(path) else path

    def production(self) -> list[str]:
        """Return the absolute path of every production file."""
        return [path for path in self._project() if self.role(path) is FileRole.PRODUCTION]

    def tests(self) -> list[str]:
        """Return the absolute path of every test, conftest and test support file."""
        return [path for path in self._project() if self.role(path) is FileRole.TEST]

    def _project(self) -> list[str]:
        outside = [entry for entry in self._source if self._inside(entry + "/") is None]
        found = {path for top in (self.root.rstrip("/"), *outside) for path in python_files(top)}
        return sorted(found | {entry for entry in outside if entry.endswith(".py")})

    def _inside(self, path: str) -> str | None:
        return next((path[len(root) :] for root in self._roots if _folded(path).startswith(_folded(root))), None)

    def _declared(self, path: str) -> str | None:
        """Return the nearest entry of the declared source that holds a path."""
        return max((entry for entry in self._source if f"{path}/".startswith(f"{entry}/")), key=len, default=None)

    def _installed_name(self, path: str) -> str | None:
        at = max(path.rfind("/site-packages/"), path.rfind("/dist-packages/"))
        start = at + len("/site-packages/")
        return path[start:] if at >= 0 and not self.root.startswith(path[:start]) else None

    def _checked_out(self, path: str, installed: str) -> str | None:
        """Find the project's own file behind an installed copy, as tox makes. `installed` is the end of its path."""
        top = installed.partition("/")[0]
        if top not in self._checkouts:
            parents = [entry.removesuffix(top) for entry in self._source if entry.endswith(f"/{top}")]
            folders = [*parents, *(f"{entry}/" for entry in self._source), *(self.root + r for r in _IMPORT_ROOTS)]
            folders += self._other_import_roots(top, path.removesuffix(installed))
            self._checkouts[top] = [folder for folder in folders if _exists(folder + top)]
        for copy in (folder + installed for folder in self._checkouts[top]):
            if _exists(copy):
                return self._inside(copy) or relpath(copy, self.root)
        return None

    def _other_import_roots(self, top: str, installed_in: str) -> list[str]:
        """Return the folders further down from which a package may have been installed.

        Such a folder is part of a workspace's member, or else it holds the very files that are installed.
        """
        found = []
        for folder, files in self._top_level.get(top, {}).items():
            homes = (folder.removesuffix(ending) for ending in _IMPORT_ROOTS)
            is_member = any(_exists(home + sign) for home in homes for sign in _PROJECT_SIGNS)
            files = [file for file in files if self.role(file) is FileRole.PRODUCTION]
            if (is_member and files) or any(_is_copy(file, installed_in + file[len(folder) :]) for file in files):
                found.append(folder)
        return found

    @cached_property
    def _top_level(self) -> dict[str, dict[str, list[str]]]:
        """Return production's files, by the top-level module or package that holds them, and then by its folder."""
        paths = self._project()
        packages = {path.removesuffix("/__init__.py") for path in paths if path.endswith("/__init__.py")}
        found: dict[str, dict[str, list[str]]] = {}
        for path in paths:
            folder, _, top = path.rpartition("/")
            while folder in packages:
                folder, _, top = folder.rpartition("/")
            found.setdefault(top, {}).setdefault(f"{folder}/", []).append(path)
        return found

    def _role(self, path: str) -> FileRole:
        path = _slashed(path)
        # The watcher cannot watch itself, which it would in its own checkout or where it is vendored.
        if not _IS_PYTHON(path) or path.startswith(_OWN):
            return FileRole.FOREIGN
        if installed := self._installed_name(path):
            name = self._checked_out(path, installed)
        else:
            name = None if path.startswith(self._pythons) else self._inside(path)
        path = path if name is None else self.absolute(name)
        top = self._declared(path) if self._source else None
        if name is None and top is None:
            return FileRole.FOREIGN
        # What the user names as source is production, even in a folder that is called "testing".
        *folders, file = (path[len(top) + 1 :] if top else name or path).split("/")
        if any(folder in _FOREIGN or folder.startswith(".") for folder in folders):
            return FileRole.FOREIGN
        if self._omitted.match(path) or self._test_name.match(file) or _TEST_FILE.fullmatch(file):
            return FileRole.TEST
        if self._test_path.match(f"/{name}") or self._test_folder(path, folders):
            return FileRole.TEST
        return FileRole.PRODUCTION if top or not self._source else FileRole.TEST

    def _test_folder(self, path: str, folders: list[str]) -> str:
        """Return the first of a file's nearest `folders` that is for tests."""
        for depth, folder in enumerate(folders):
            if _TEST_FOLDER.fullmatch(folder.lower()):
                return folder
            # Inside a package, "ab_tests" may be about the business, and then it holds no test.
            whole = path.rsplit("/", len(folders) - depth)[0]
            if _MAYBE_TEST_FOLDER.fullmatch(folder.lower()) and (depth == 0 or self._may_hold_tests(whole)):
                return folder
        return ""

    def _has_test_file(self, folder: str) -> bool:
        names = (path.rpartition("/")[2] for path in python_files(folder))
        return self._hides_tests or any(self._test_name.match(name) or name == "conftest.py" for name in names)

    def is_omitted(self, path: str) -> bool:
        return bool(self._omitted.match(self.absolute(self.name(path))))

    def test_like_part(self, path: str) -> str:
        """Return the part of a path that made us guess at test support, where no setting says what the file is."""
        if self.role(path) is not FileRole.TEST:
            return ""
        name = self.name(path)
        path, (*folders, file) = self.absolute(name), name.split("/")
        is_settled = self._omitted.match(path) or self._test_name.match(file) or self._test_path.match(f"/{name}")
        if is_settled or file == "conftest.py" or (self._source and not self._declared(path)):
            return ""
        return self._test_folder(path, folders) or file.removesuffix(".py")

    def nearby_name(self, path: str) -> str:
        """Name a file that is no library, and no part of the project either, such as a monorepo's other package."""
        path = _slashed(path)
        if self._source or not path.endswith(".py") or path.startswith((_OWN, *self._pythons)):
            return ""
        if (
            not path.startswith(self._repository)
            or self.role(path) is not FileRole.FOREIGN
            or self._omitted.match(path)
        ):
            return ""
        folders = path[len(self._repository) :].split("/")
        is_tool = self._inside(path) is None and any(name.startswith((".", "pytest-of-")) for name in folders)
        return "" if is_tool or not _FOREIGN.isdisjoint(folders) else relpath(path, self.root).replace(_OS.sep, "/")

    def is_of_another_project(self, path: str) -> bool:
        """Tell whether a nearby file is a dependency's: it has a project of its own, or no repository ties it to us."""
        folder = _slashed(path).rpartition("/")[0] + "/"
        while not self.root.startswith(folder):
            if any(_exists(folder + sign) for sign in (*_PROJECT_SIGNS, "pyvenv.cfg", "EGG-INFO")):
                return True
            folder = folder[:-1].rpartition("/")[0] + "/"
        return folder != self.root and not _exists(f"{self._repository}.git") and not _exists(f"{self._repository}.hg")

    @cached_property
    def _repository(self) -> str:
        """Return the folder that is under version control, or else the one that holds the root."""
        parts = self.root.split("/")[:-1]
        above = ["/".join(parts[:end]) + "/" for end in range(len(parts), 1, -1)] or [self.root]
        return next((folder for folder in above if _exists(f"{folder}.git") or _exists(f"{folder}.hg")), above[:2][-1])


def entries_of(folder: str) -> list[os.DirEntry[str]]:
    """Return what a folder holds. Python imports nothing from one that is not there, or that it may not read."""
    try:
        return list(_OS.scandir(folder))
    except (*ABSENT, PermissionError):
        return []


def python_files(folder: str, is_top: bool = True) -> Iterator[str]:
    """Yield the Python files below a folder, leaving out environments, builds and hidden folders."""
    entries = entries_of(folder)
    if not is_top and any(entry.name in ("pyvenv.cfg", "conda-meta") for entry in entries):
        return
    for entry in entries:
        if entry.name.startswith(".") or entry.name in _FOREIGN:
            continue
        if entry.name.endswith(".py"):
            yield f"{folder}/{entry.name}"
        elif entry.is_dir(follow_symlinks=False) and not (entry.name == "build" and _exists(f"{entry.path}/lib")):
            yield from python_files(f"{folder}/{entry.name}", is_top=False)
