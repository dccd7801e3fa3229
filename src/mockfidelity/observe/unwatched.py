"""Name the production that a run loaded and did not watch, with the cause."""

from __future__ import annotations

import ast
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from importlib.util import resolve_name
from types import CodeType, FunctionType, ModuleType
from typing import Any

from mockfidelity.core.cache import read_bytes
from mockfidelity.core.layout import FileRole, Files
from mockfidelity.core.run_recording import Unwatched
from mockfidelity.observe import private_builtins
from mockfidelity.observe.bytecode import nested, unwrapped
from mockfidelity.observe.executed import absolute, has_watchpoint, uses_a_member
from mockfidelity.observe.inspection import is_a, module_of, own_dict
from mockfidelity.observe.original_code import compiled

__builtins__ = private_builtins()

_OTHER_LOADER = "another tool loaded it"
_RECOMPILED = "another tool compiled it anew"
_OUTSIDE = "it is outside the project's root, or in a hidden folder"
_NAMED_LIKE_TESTS = "production imports it, but its name is that of test support"
_LIST_IT = "List it in mockfidelity_source with the rest of production, or in mockfidelity_omit"


def loaded_modules() -> Iterator[tuple[str, str, Mapping[str, Any]]]:
    """Yield the name, file and namespace of each imported module."""
    for name, module in list(sys.modules.items()):
        if is_a(module, ModuleType) and type(path := own_dict(module).get("__file__")) is str:
            yield name, absolute(path), own_dict(module)


def unwatched(files: Files, watched: Mapping[str, CodeType | None]) -> Iterator[Unwatched]:
    """`watched` has the rewritten code of each file that we met, or None where that failed and was reported."""
    modules = [*loaded_modules()]
    guessed = {name: (path, part) for name, path, _ in modules if (part := files.test_like_part(path))}
    telling = {part for _, part in guessed.values()}
    for name, path, namespace in modules:
        if files.role(path) is not FileRole.PRODUCTION:
            is_library = name.partition(".")[0] in sys.stdlib_module_names or name.startswith("__")
            if not is_library and (nearby := files.nearby_name(path)):
                yield Unwatched(nearby, _OUTSIDE, _LIST_IT, is_library=files.is_of_another_project(path))
        elif path not in watched:
            yield Unwatched(files.name(path), _OTHER_LOADER)
        elif code := watched[path]:
            for function in _recompiled(namespace, code):
                yield Unwatched(f"{files.name(path)}:{function}", _RECOMPILED)
            # Parsing is dear, so it is only for a module that has one of those names somewhere.
            mentioned = {word for each in nested(code) for word in each.co_names} if telling else ()
            if not telling.isdisjoint(".".join(mentioned).split(".")):
                imported = _imports(path, namespace.get("__package__"))
                # A pytest plugin that the project ships is test support itself.
                for support in () if "pytest" in imported else imported & guessed.keys():
                    if uses_a_member(compiled(read_bytes(file := guessed[support][0]), file)):
                        yield Unwatched(files.name(file), _NAMED_LIKE_TESTS, _LIST_IT)


def _functions(namespace: Mapping[str, Any]) -> Iterator[FunctionType]:
    for value in list(namespace.values()):
        is_own_class = is_a(value, type) and module_of(value) == namespace.get("__name__")
        for member in list(own_dict(value).values()) if is_own_class else [value]:
            yield from unwrapped(member)


def _recompiled(namespace: Mapping[str, Any], module: CodeType) -> set[str]:
    """Return the functions that have no watchpoint, although their source has something to watch."""
    codes = (function.__code__ for function in _functions(namespace))
    bare = {each.co_qualname for each in codes if each.co_filename == module.co_filename and not has_watchpoint(each)}
    expected = [each for each in nested(module) if each.co_qualname in bare] if bare else []
    return {each.co_qualname for each in expected} - {e.co_qualname for e in expected if not has_watchpoint(e)}


def _imports(path: str, package: str | None) -> set[str]:
    found: set[str] = set()
    with suppress(OSError, SyntaxError, ImportError):
        for node in ast.walk(compiled(read_bytes(path), path, ast.PyCF_ONLY_AST)):
            if isinstance(node, ast.Import):
                found.update(alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                module = resolve_name("." * node.level + (node.module or ""), package)
                found.update([module, *(f"{module}.{alias.name}" for alias in node.names)])
    return found
