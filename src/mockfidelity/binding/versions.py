"""Recognise a test of a version or of the platform, by the symbols that it reads."""

from __future__ import annotations

import ast

from mockfidelity.api.scopes import Scope, Source, last_name
from mockfidelity.binding import flags
from mockfidelity.binding.syntax import words
from mockfidelity.inference.engine import Api

_SYMBOLS = (
    *("sys.version", "sys.version_info", "sys.hexversion", "sys.platform", "sys.implementation", "sys.maxsize"),
    *("sys.getwindowsversion", "sys.pypy_version_info", "os.name", "os.uname", "platform", "sysconfig"),
    *("importlib.metadata", "importlib_metadata", "pkg_resources", "packaging.version", "packaging.specifiers"),
)
_PLATFORMS = frozenset({"windows", "win", "win32", "posix", "linux", "macos", "mac", "osx", "darwin", "pypy", "py2"})
# A stored record says which version of its format it has.
_FORMAT_KEYS = frozenset({"v", "ver", "version", "rev", "revision", "schema", "format"})
_ORDERINGS = (ast.Lt, ast.LtE, ast.Gt, ast.GtE)


def reads_environment(api: Api, node: ast.AST, scope: Scope) -> bool:
    """Tell whether this very node reads or compares a version, or reads the platform."""
    if isinstance(node, ast.Compare):
        sides = (node.left, *node.comparators) if isinstance(node.ops[0], _ORDERINGS) else ()
        return any(_is_format(side) or _is_a_version(api, part, scope) for side in sides for part in ast.walk(side))
    if isinstance(node, ast.Call):
        return _is_a_version(api, node.func, scope) and not _is_short_function(api, node.func, scope)
    if not isinstance(node, ast.Name | ast.Attribute):
        return False
    path = flags.imported_path(node, scope)
    if any(f"{path}.".startswith(f"{symbol}.") for symbol in _SYMBOLS):
        return True
    is_of_library = bool(path) and not api.sources.is_project(path.partition(".")[0])
    if "version" in words(node) and (is_of_library or last_name(node) in ("__version__", "version_info")):
        return is_of_library or not _is_constant(api, node, scope)
    # What a library's flag is set from may be out of sight, and then its name is all that there is to go by.
    return is_of_library and bool(words(node) & _PLATFORMS) and not _is_followed(api, node, scope)


def _is_format(node: ast.AST) -> bool:
    match node:
        case ast.Subscript(slice=ast.Constant(value=str() as key)) | ast.Call(args=[ast.Constant(str() as key), *_]):
            return key in _FORMAT_KEYS or "version" in key.lower().split("_")
    return False


def _is_a_version(api: Api, node: ast.AST, scope: Scope) -> bool:
    """Tell whether something is called a version, as a server's is, and is known only at run time."""
    is_named = isinstance(node, ast.Name | ast.Attribute) and "version" in words(node)
    return is_named and not _is_constant(api, node, scope)  # type: ignore[arg-type]


def _is_short_function(api: Api, callee: ast.expr, scope: Scope) -> bool:
    """Tell whether a callee is a function of the project's that is followed, so that its name need not speak for it."""
    found = flags.definitions_of(api, callee, scope) if isinstance(callee, ast.Name | ast.Attribute) else []
    return bool(found) and all(each.source is Source.DEF and any(flags.deciders(each)) for each in found)


def _is_constant(api: Api, node: ast.Name | ast.Attribute, scope: Scope) -> bool:
    """Tell whether a name is one of the project's own module constants, which is the same everywhere."""
    match flags.definitions_of(api, node, scope):
        case [only] if only.source is Source.VALUE and only.scope.module.is_project and not only.scope.parent:
            return all(isinstance(part, ast.Constant | ast.Tuple | ast.Load) for part in ast.walk(only.node))
    return False


def _is_followed(api: Api, node: ast.Name | ast.Attribute, scope: Scope) -> bool:
    found = flags.definitions_of(api, node, scope)
    return bool(found) and all(each.source is Source.VALUE and flags.is_verdict(each.node) for each in found)


def is_named_a_version(value: ast.expr) -> bool:
    """Tell whether an expression mentions a version, as `int(lib.__version__[0])` does."""
    return any("version" in words(part) for part in ast.walk(value) if isinstance(part, ast.Name | ast.Attribute))
