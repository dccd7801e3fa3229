"""Find where production's source names something. Its text only narrows which files are parsed."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from functools import cache

from mockfidelity.api.reals import Frame
from mockfidelity.api.scopes import Module, Scope
from mockfidelity.api.sources import Sources
from mockfidelity.inference.engine import Api
from mockfidelity.inference.views import ClassView, Expression


def mentions(api: Api, word: str) -> list[Expression]:
    """Return each name, attribute, keyword and import that is spelled so, and each string that holds the word."""
    return [Expression(api, node, Frame(scope)) for node, scope in _mentions(api.sources, word)]


def classes_near(api: Api, *words: str) -> list[ClassView]:
    """Return the classes of each production file that may name one of these."""
    scopes = (scope for word in words for scope in _scopes(api.sources, word) if scope.is_class)
    return [ClassView(api, scope) for scope in dict.fromkeys(scopes)]


@cache
def _mentions(sources: Sources, word: str) -> list[tuple[ast.AST, Scope]]:
    return [(node, s) for s in _scopes(sources, word) for node in s.nodes(_NAMING, word) if _names(node, word, s)]


_NAMING = (ast.Name, ast.Attribute, ast.keyword, ast.alias, ast.Constant)


def _names(node: ast.AST, word: str, scope: Scope) -> bool:
    match node:
        case ast.Name(id=name) | ast.Attribute(attr=name) | ast.keyword(arg=str() as name) | ast.alias(name=name):
            return name == word
        case ast.Constant(value=str() as text):
            is_docstring = isinstance(scope.parents[node], ast.Expr)
            return word in text and not is_docstring
    return False


@cache
def _scopes(sources: Sources, word: str) -> list[Scope]:
    modules = (sources.at(path) for path in sources.production if word in sources.text(path))
    return [scope for module in modules if isinstance(module, Module) for scope in _within(module.scope)]


def _within(scope: Scope) -> Iterator[Scope]:
    yield scope
    for node in scope.index.nested:
        yield from _within(scope.child(node))
