"""Find where production's source names something. Its text only narrows which files are parsed."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from functools import cache

from mockfidelity.api.dependents import dependents
from mockfidelity.api.reals import Frame
from mockfidelity.api.scopes import Module, Scope
from mockfidelity.api.sources import Sources
from mockfidelity.inference.engine import Api
from mockfidelity.inference.views import ClassView, Expression


def mentions(api: Api, word: str, also: str = "") -> list[Expression]:
    """Return each name, attribute, keyword and import that is spelled so, and each string that holds the word.

    `also` is as for `assignments`.
    """
    return [Expression(api, node, Frame(scope)) for node, scope in _mentions(api.sources, word, also)]


def assignments(api: Api, attribute: str, also: str = "") -> list[Expression]:
    """Return the target of each assignment to an attribute of this name, on any object.

    `also` names a library to search as well, with the installed ones that build on it.
    """
    scopes = [*_scopes(api.sources, f".{attribute}"), *_scopes(api.sources, f".{attribute} =", also)]
    stores = (store for scope in dict.fromkeys(scopes) for store in scope.index.stores.get(attribute, []))
    return [Expression(api, store.target, Frame(store.scope)) for store in stores]


def classes_near(api: Api, *words: str, also: str = "") -> list[ClassView]:
    """Return the classes of each file that may name one of these. `also` is as for `assignments`."""
    scopes = (scope for word in words for scope in _scopes(api.sources, word, also) if scope.is_class)
    return [ClassView(api, scope) for scope in dict.fromkeys(scopes)]


@cache
def _mentions(sources: Sources, word: str, also: str) -> list[tuple[ast.AST, Scope]]:
    scopes = _scopes(sources, word, also)
    return [(node, scope) for scope in scopes for node in scope.nodes(_NAMING, word) if _names(node, word, scope)]


_NAMING = (ast.Name, ast.Attribute, ast.keyword, ast.alias, ast.ImportFrom, ast.Constant)


def _names(node: ast.AST, word: str, scope: Scope) -> bool:
    match node:
        case ast.Name(id=name) | ast.Attribute(attr=name) | ast.keyword(arg=str() as name):
            return name == word
        case ast.alias(name=name) | ast.ImportFrom(module=str() as name):
            return word in name.split(".")
        case ast.Constant(value=str() as text):
            is_docstring = isinstance(scope.parents[node], ast.Expr)
            return word in text and not is_docstring
    return False


@cache
def _files(sources: Sources, also: str) -> list[str]:
    packages = [also, *dependents(sources, also)] if also else []
    return [*sources.production, *(path for package in packages for path in sources.package_files(package))]


@cache
def _scopes(sources: Sources, word: str, also: str = "") -> list[Scope]:
    modules = (sources.at(path) for path in _files(sources, also) if word in sources.text(path))
    return [scope for module in modules if isinstance(module, Module) for scope in _within(module.scope)]


def _within(scope: Scope) -> Iterator[Scope]:
    yield scope
    for node in scope.index.nested:
        yield from _within(scope.child(node))
