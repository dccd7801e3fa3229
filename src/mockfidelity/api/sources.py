"""Find and parse modules without importing them, and remember every file that was consulted."""

from __future__ import annotations

import ast
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property, partial
from importlib.util import decode_source
from pathlib import Path

from typeshed_client import finder, parser

from mockfidelity.api.reals import Unknown
from mockfidelity.api.scopes import Module, dotted, last_name
from mockfidelity.core.cache import Cache
from mockfidelity.core.findings import PROJECT, STDLIB, Dependency
from mockfidelity.core.inputs import Inputs
from mockfidelity.core.layout import ABSENT, FileRole, Files, python_files
from mockfidelity.core.reasons import Reason
from mockfidelity.core.request import Environment

# Generated clients have the largest files. kubernetes' has 4.5 MB, and takes a second and 140 MB to parse.
MAX_SOURCE_BYTES = 16_000_000
_WITHOUT_SOURCE = (".so", ".pyd", "_pb2.py")


@dataclass(frozen=True)
class Missing(Unknown):
    """No such module is installed."""

    module: str = ""


class Sources:
    """`imported_by_tests` are the libraries that the tests' own process really imported, and did not stub.

    It is None while the tests are still running, when no library may be imported.
    """

    def __init__(
        self,
        files: Files,
        environment: Environment,
        kept: Cache | None = None,
        imported_by_tests: tuple[str, ...] | None = (),
    ) -> None:
        self.imported_by_tests = imported_by_tests
        self.files, self.environment, self.cache = files, environment, kept or Cache(None)
        self.inputs = Inputs()
        # What writes a stub for a module that has no source. `Library` sets it.
        self.outline: Callable[[Sources, str], str] = lambda sources, name: ""
        self._version = (environment.version[0], environment.version[1])
        self._modules: dict[str, Module | Unknown] = {}
        self._parsed: dict[str, Module | Unknown] = {}
        self.listing = cache(self._listing)
        self.text = cache(self.inputs.text)
        self.locate = cache(self._locate)
        self.in_production = cache(self._in_production)
        self.package_files = cache(self._package_files)
        self.at = cache(self._at)
        self.is_project = cache(self._is_project)
        self.dependency = cache(self._dependency)

    def _listing(self, folder: str) -> frozenset[str]:
        return frozenset(self.inputs.listing(folder))

    def _locate(self, name: str, suffix: str = "") -> tuple[tuple[str, ...], tuple[str, ...]]:
        """Return a module's files, stub first, and the folders that hold its submodules."""
        package, _, last = name.rpartition(".")
        folders = self.locate(package, suffix)[1] if package else self.environment.path
        stem = last if package else last + suffix
        places = [(folder, stem) for folder in folders]
        places += [os.path.split(path) for known, path in self.environment.editable if known == name and not suffix]
        portions = []
        for folder, stem in places:
            names = self.listing(folder)
            inner = self.listing(f"{folder}/{stem}") if stem in names else frozenset()
            if files := _module_files(f"{folder}/{stem}", "__init__", inner):
                # A package may extend its own path, so later portions are searched too.
                later = (f"{other}/{stem}" for other in folders if other != folder and stem in self.listing(other))
                extends = _extends_path(self.text(files[0]))
                return files, (f"{folder}/{stem}", *(later if extends else ()))
            if files := _module_files(folder, stem, names):
                return files, ()
            if inner:
                portions.append(f"{folder}/{stem}")
        return (), tuple(portions)

    def is_stdlib(self, name: str) -> bool:
        top = name.partition(".")[0]
        return (top in sys.stdlib_module_names or top == "_typeshed") and not self.is_project(top)

    def _is_project(self, name: str) -> bool:
        files, folders = self.locate(name)
        if files:
            return self.files.role(files[-1]) is not FileRole.FOREIGN
        return any(self.files.role(f"{folder}/__init__.py") is not FileRole.FOREIGN for folder in folders)

    def exists(self, name: str) -> bool:
        return any(self.locate(name)) or not isinstance(self.module(name), Missing)

    def module(self, name: str) -> Module | Unknown:
        if name not in self._modules:
            self._modules[name] = self._load(name)
        return self._modules[name]

    def _load(self, name: str) -> Module | Unknown:
        if self.is_stdlib(name) or name == "typing_extensions":
            with suppress(ValueError):
                if stub := finder.get_stub_file(name, search_context=_typeshed(self._version)):
                    return self.parse(stub.as_posix(), name)
        files, folders = self.locate(name)
        if self.is_project(name):
            files = files[-1:]
        else:
            files = self.locate(name, "-stubs")[0] + files if any(self.locate(name)) else ()
        is_library = bool(files) and not self.is_project(name) and not self.is_stdlib(name)
        if is_library and files[0].endswith(_WITHOUT_SOURCE) and (text := self.outline(self, name)):
            return _module(name, f"{files[0]}.pyi", text, False, self._version)
        if files and files[0].endswith((".py", ".pyi")):
            return self.parse(files[0], name)
        if files or name in sys.builtin_module_names:
            return Unknown(f"{name} is compiled, and has no stubs", code=Reason.UNREADABLE)
        if folders:
            return Module(name, f"{folders[0]}/__init__.py", "", ast.Module([], []), self.is_project(name), _unknown)
        return Missing(f"{name} is not installed", module=name, code=Reason.NOT_INSTALLED)

    def parse(self, path: str, name: str) -> Module | Unknown:
        if path not in self._parsed:
            self._parsed[path] = self._parse(path, name)
        return self._parsed[path]

    def _parse(self, path: str, name: str) -> Module | Unknown:
        try:
            content = self.inputs.read(path)
            if len(content) > MAX_SOURCE_BYTES:
                return Unknown(f"{self.files.name(path)} is over {MAX_SOURCE_BYTES:,} bytes", code=Reason.UNREADABLE)
            text = decode_source(content)
            is_project = self.files.role(path) is not FileRole.FOREIGN
            return _module(name, path, text, is_project, self._version)
        except (OSError, SyntaxError, ValueError, RecursionError) as error:
            return Unknown(f"{self.files.name(path)} cannot be parsed ({type(error).__name__})", code=Reason.UNREADABLE)

    def _at(self, path: str) -> Module | Unknown:
        """Return the module in a file, under the name by which it is imported."""
        stem = path.removesuffix(".py").removesuffix("/__init__")
        names = [stem[len(top) + 1 :].replace("/", ".") for top in self.environment.path if stem.startswith(top + "/")]
        names += [
            name + stem[len(top) :].replace("/", ".") for name, top in self.environment.editable if stem.startswith(top)
        ]
        packaged = stem
        while "__init__.py" in self.listing(os.path.dirname(packaged)):
            packaged = os.path.dirname(packaged)
        fallback = stem[len(os.path.dirname(packaged)) + 1 :].replace("/", ".")
        importable = [name for name in (fallback, *sorted(names, key=len)) if path in self.locate(name)[0]]
        # An installed copy of the project is what ran, and what its other modules import.
        copies = [file for file in self.locate(fallback)[0] if self.files.name(file) == self.files.name(path)]
        return self.parse(copies[-1] if copies and not importable else path, next(iter(importable), fallback))

    @cached_property
    def production(self) -> list[str]:
        return self.inputs.production(self.files)

    @cached_property
    def tests(self) -> list[str]:
        return self.inputs.tests(self.files)

    def _in_production(self, word: str) -> bool:
        """Tell whether production's code has a word as a name, or inside a string that is no docstring."""
        modules = (self.at(path) for path in self.production if word in self.text(path))
        return any(isinstance(module, Module) and _mentions(module.tree, word) for module in modules)

    def package(self, name: str) -> str:
        """Name the library that a module is part of, which may lie inside a namespace that others share."""
        parts = name.split(".")
        prefixes = [".".join(parts[: i + 1]) for i in range(len(parts))]
        return next((prefix for prefix in prefixes if self.locate(prefix)[0]), name)

    def _package_files(self, name: str) -> list[str]:
        """Return the source files of the library that a module is part of."""
        files, folders = self.locate(self.package(name))
        found = sorted({*(f for f in files if f.endswith(".py")), *(p for top in folders for p in python_files(top))})
        for folder in {os.path.dirname(path) for path in found}:
            self.listing(folder)
        return found

    def _dependency(self, name: str) -> Dependency:
        if self.is_stdlib(name):
            return Dependency(STDLIB, ".".join(map(str, self.environment.version)))
        if self.is_project(name) or (self.is_project(name.partition(".")[0]) and not self.locate(name)[0]):
            return Dependency(PROJECT)
        top = name.partition(".")[0]
        parts = name.split(".")
        files = next(filter(None, (self.locate(".".join(parts[:i]))[0] for i in range(len(parts), 0, -1))), ())
        for folder in self.environment.path:
            if files and files[-1].startswith(folder + "/") and (owner := self._owner(folder, files[-1], top)):
                return owner
        return Dependency(top)

    def _owner(self, folder: str, file: str, top: str) -> Dependency | None:
        """Find the distribution whose record lists a file. `importlib.metadata` would read every record first."""
        records = sorted(name for name in self.listing(folder) if name.endswith(".dist-info"))
        entry = f"\n{file[len(folder) + 1 :]},".encode()
        for record in sorted(records, key=lambda name: top.lower() not in name.lower()):
            with suppress(*ABSENT):
                if entry in b"\n" + Path(folder, record, "RECORD").read_bytes():
                    distribution, _, version = record.removesuffix(".dist-info").partition("-")
                    return Dependency(distribution.replace("_", "-").replace(".", "-").lower(), version)
        return None


@cache
def _module(name: str, path: str, text: str, is_project: bool, version: tuple[int, int]) -> Module:
    """A module holds only what its own text says, so every analysis in this process can share it."""
    return Module(name, path, text, ast.parse(text), is_project, partial(_holds, version))


@cache
def _typeshed(version: tuple[int, int]) -> finder.SearchContext:
    return finder.get_search_context(search_path=[], version=version)


def _holds(version: tuple[int, int], test: ast.expr) -> bool | None:
    first = test
    while isinstance(first, ast.BoolOp | ast.Compare | ast.Attribute | ast.Subscript | ast.Call | ast.UnaryOp):
        first = next(child for child in ast.iter_child_nodes(first) if isinstance(child, ast.expr))
    if dotted(first) != "sys":
        return None
    with suppress(TypeError, ValueError, IndexError, KeyError):
        return parser.evaluate_expression_truthiness(test, ctx=_typeshed(version), file_path=Path("module.py"))
    return None


def _extends_path(text: str) -> bool:
    extenders = ("extend_path", "declare_namespace")
    with suppress(SyntaxError, ValueError):
        nodes = ast.walk(ast.parse(text)) if any(word in text for word in extenders) else ()
        return any(isinstance(node, ast.Call) and last_name(node) in extenders for node in nodes)
    return False


def _mentions(node: ast.AST, word: str) -> bool:
    if isinstance(node, ast.Constant):
        return isinstance(node.value, str) and word in node.value
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
        return False
    names = (value for _, value in ast.iter_fields(node) if isinstance(value, str))
    is_named = any(word in name.split(".") for name in names)
    return is_named or any(_mentions(child, word) for child in ast.iter_child_nodes(node))


def _unknown(test: ast.expr) -> None:
    return None


def _module_files(folder: str, stem: str, names: frozenset[str]) -> tuple[str, ...]:
    found = [name for name in (f"{stem}.pyi", f"{stem}.py") if name in names]
    found = found or sorted(name for name in names if name.startswith(stem + ".") and name.endswith((".so", ".pyd")))
    return tuple(f"{folder}/{name}" for name in found)
