"""Find the code that gives one of the project's classes attributes by computed names. The probe cannot see these."""

from __future__ import annotations

import ast

from mockfidelity.api.reals import Frame, Function, Instance, solid
from mockfidelity.api.scopes import Module, Scope, Source, dotted
from mockfidelity.binding.binder import Binder
from mockfidelity.binding.handing import takers

_MAX_CALLS = 2


def filler_of(api: Binder, instance: Instance, name: str) -> str:
    """Name what may set an attribute on a class or on its instances."""
    for cls in (cls for cls in instance.cls.mro if cls.module.is_project):
        if _fills(cls.module.scope, cls.name):
            return cls.module.name
        for method in cls.methods:
            if method.receiver_name and (taker := taker_that_fills(api, method, method.receiver_name)):
                return taker
    return _installer(api, name)


def taker_that_fills(api: Binder, scope: Scope, variable: str, depth: int = _MAX_CALLS) -> str:
    """Name a function that a variable is handed to, as in `unpack(format, data, self)`, and that fills it."""
    key = (taker_that_fills, scope, variable, depth)
    if key not in api.conclusions:
        calls = scope.nodes(ast.Call, variable) if depth else ()
        taking = (taker for call in calls for taker in takers(api, call, variable, scope))
        filling = (each for each in taking if _fills(*each) or taker_that_fills(api, *each, depth - 1))
        api.conclusions[key] = next((function.path for function, _ in filling), "")
    return str(api.conclusions[key])


def _fills(scope: Scope, variable: str) -> bool:
    for node in scope.nodes((ast.Call, ast.Attribute), variable):
        match node:
            case ast.Call(func=ast.Name(id="setattr"), args=[target, name, _]) if dotted(target) == variable:
                if not isinstance(name, ast.Constant):
                    return True
            case ast.Attribute(value=target, attr="__dict__") | ast.Call(func=ast.Name(id="vars"), args=[target]):
                if dotted(target) == variable and _may_be_written(node, scope):
                    return True
    return False


def _may_be_written(namespace: ast.AST, scope: Scope) -> bool:
    match scope.parents[namespace]:
        case ast.Subscript(ctx=ast.Store()) | ast.Attribute(attr="update" | "setdefault") | ast.Assign():
            return True
    return False


def _installer(api: Binder, name: str) -> str:
    """Name a decorator such as `@add_method(Table)` on a function of this name, if it sets attributes."""
    for path in api.project.search.files(name, r"\ndef WORD\("):
        module = api.sources.at(path)
        definitions = module.scope.index.definitions(name) if isinstance(module, Module) else []
        for definition in (each for each in definitions if each.source is Source.DEF):
            for decorator in definition.node.decorator_list:
                if isinstance(decorator, ast.Call) and _sets_attributes(api, decorator, definition.scope):
                    return dotted(decorator.func)
    return ""


def _sets_attributes(api: Binder, decorator: ast.Call, scope: Scope) -> bool:
    with api.aside():
        makers = [arm.scope for arm in solid(api.infer(decorator.func, Frame(scope))) if isinstance(arm, Function)]
    calls = (node for maker in makers for node in ast.walk(maker.node) if isinstance(node, ast.Call))
    return any(dotted(call.func) == "setattr" for call in calls)
