"""What a `def` becomes under its decorators."""

from __future__ import annotations

import ast
from dataclasses import replace

from mockfidelity.api.reals import (
    Frame,
    Function,
    Real,
    Unknown,
    Wrapping,
)
from mockfidelity.api.scopes import Definition, Scope, Source, last_name, visible
from mockfidelity.core.reasons import Reason
from mockfidelity.inference import properties, symbols, wrappers
from mockfidelity.inference.engine import Api
from mockfidelity.inference.questions import DecoratorQuestion
from mockfidelity.inference.views import Expression

_INERT = frozenset(
    {"builtins.staticmethod", "builtins.classmethod", "functools.wraps"}
    | {f"abc.abstract{kind}" for kind in ("method", "classmethod", "staticmethod")}
    | {f"typing.{name}" for name in ("overload", "final", "override", "no_type_check", "type_check_only")}
)
_DEPRECATED = frozenset({"typing.deprecated", "warnings.deprecated"})
_WRAPPINGS = {
    "functools.lru_cache": Wrapping.CACHED,
    "functools.cache": Wrapping.CACHED,
    "contextlib.contextmanager": Wrapping.CONTEXT,
    "contextlib.asynccontextmanager": Wrapping.ASYNC_CONTEXT,
}
_KNOWN = frozenset({*_INERT, *_DEPRECATED, *_WRAPPINGS, *properties.STANDARD})
ACCESSORS = frozenset({"setter", "getter", "deleter"})


def is_property(api: Api, scope: Scope) -> bool:
    paths = map(symbols.standard, scope.decorator_paths)
    return any(path not in _INERT and properties.makes_property(api, scope, i) for i, path in enumerate(paths))


def _origins(api: Api, scope: Scope, position: int, frame: Frame) -> set[str]:
    """Return where a decorator is defined. Only one that comes through another module takes inference."""
    path, node = symbols.standard(scope.decorator_paths[position]), scope.node.decorator_list[position]
    return {path} if path in _KNOWN else symbols.paths(api, node.func if isinstance(node, ast.Call) else node, frame)


def _is_overload(api: Api, scope: Scope, frame: Frame) -> bool:
    named = (i for i, path in enumerate(scope.decorator_paths) if path.endswith(".overload"))
    return any("typing.overload" in _origins(api, scope, i, frame) for i in named)


def function(api: Api, definition: Definition, frame: Frame) -> Real:
    home = definition.scope
    outer = Frame(home) if home.is_class else frame
    siblings = [home.child(d.node) for d in visible(home.index.names[definition.node.name]) if d.source is Source.DEF]
    overloads = tuple(scope for scope in siblings if _is_overload(api, scope, outer))
    scope = home.child(definition.node)
    if scope in overloads:
        scope = next((other for other in reversed(siblings) if other not in overloads), overloads[-1])
    real = Function(scope, overloads, closure=frame if home.is_function else None)
    for position, node in reversed(list(enumerate(scope.node.decorator_list))):
        if isinstance(node, ast.Attribute) and node.attr in ACCESSORS:
            continue
        origins = _origins(api, scope, position, outer)
        if origins & _INERT or (origins & _DEPRECATED and home.module.is_stub):
            continue
        with api.aside():
            made: Real | None = api.ask(DecoratorQuestion(Expression(api, node, outer), real))
            if isinstance(made, Function):
                real = made
            elif made is not None:
                return Unknown(f"{scope.qualname} is decorated twice", code=Reason.DYNAMIC) if position else made
            elif origins and origins <= _WRAPPINGS.keys():
                real = replace(real, wrapping=_WRAPPINGS[min(origins)])
            elif home.is_class and properties.makes_property(api, scope, position):
                continue
            elif wrapped := wrappers.wrapped(api, node, outer, real):
                real = wrapped
            else:
                reason = f"{scope.qualname} has the decorator {last_name(node)}, which may change it"
                return Unknown(reason, code=Reason.DYNAMIC)
    return real
