"""What a `def` becomes under its decorators."""

from __future__ import annotations

import ast
from dataclasses import replace
from functools import cache

from mockfidelity.api.reals import (
    Arguments,
    Frame,
    Function,
    Real,
    Routine,
    Signature,
    Unknown,
    Variable,
    Wrapping,
    arms,
)
from mockfidelity.api.scopes import Def, Definition, Scope, Source, all_arguments, dotted, last_name, visible
from mockfidelity.core.reasons import Reason
from mockfidelity.inference import properties, symbols
from mockfidelity.inference.engine import Api
from mockfidelity.inference.questions import DecoratorQuestion
from mockfidelity.inference.signatures import signatures_of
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


def property_decorator(scope: Scope) -> str:
    """Return the path of a def's decorator, if it is one of the standard library's properties."""
    return next((path for path in scope.decorator_paths if path in properties.STANDARD), "")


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
            elif _is_transparent(api, api.infer(node, outer), real) and not _alters_arguments(api, node, outer):
                real = replace(real, decorated=True)
            else:
                reason = f"{scope.qualname} has the decorator {last_name(node)}, which may change it"
                return Unknown(reason, code=Reason.DYNAMIC)
    return real


def _alters_arguments(api: Api, node: ast.expr, frame: Frame) -> bool:
    """Tell whether the project's own decorator takes or adds arguments, which its annotation often leaves out."""
    found = arms(api.infer(node.func if isinstance(node, ast.Call) else node, frame))
    return any(isinstance(arm, Function) and arm.scope.module.is_project and _edits_a_call(arm.scope) for arm in found)


@cache
def _edits_a_call(decorator: Scope) -> bool:
    for wrapper in ast.walk(decorator.node):
        if wrapper is decorator.node or not isinstance(wrapper, Def) or not wrapper.args.kwarg:
            continue
        rest = wrapper.args.kwarg.arg
        taken = [argument.arg for argument in all_arguments(wrapper.args)]
        if any(_changes(node, rest) for node in ast.walk(wrapper)):
            return True
        for call in (each for each in ast.walk(wrapper) if isinstance(each, ast.Call)):
            given = [getattr(each, "value", each) for each in (*call.args, *call.keywords)]
            is_forward = any(keyword.arg is None and dotted(keyword.value) == rest for keyword in call.keywords)
            if is_forward and isinstance(call.func, ast.Name) and list(map(dotted, given)) != taken:
                return True
    return False


def _changes(node: ast.AST, keywords: str) -> bool:
    match node:
        case ast.Attribute(attr="pop" | "setdefault" | "update") | ast.Subscript(ctx=ast.Store() | ast.Del()):
            return dotted(node.value) == keywords
    return False


def _is_transparent(api: Api, decorator: Real, function: Function) -> bool:
    """Tell whether a decorated function still takes and returns what its `def` says."""
    return all(_keeps_signature(api, arm, function) for arm in arms(decorator))


def _keeps_signature(api: Api, decorator: Real, function: Function) -> bool:
    if isinstance(decorator, Unknown):
        return False
    if any(_is_typed_as_identity(signature) for signature in signatures_of(api, decorator)):
        return True
    results = arms(api.result(decorator, Arguments.of(function)))
    return bool(results) and all(result == function or _passes_through(api, result, function) for result in results)


def _is_typed_as_identity(signature: Signature) -> bool:
    if not signature.parameters:
        return False
    taken, returned = signature.parameters[0].accepts(), signature.returns()
    if isinstance(taken, Routine) and isinstance(returned, Routine):
        is_same_result = taken.signature.returns() == returned.signature.returns()
        return taken.path == returned.path != "Callable" and is_same_result
    return isinstance(taken, Variable) and taken == returned


def _passes_through(api: Api, wrapper: Real, function: Function) -> bool:
    """Tell whether a wrapper hands all its arguments on untouched, and all its results back."""
    if not isinstance(wrapper, Function):
        return False
    scope, taken = wrapper.scope, wrapper.scope.node.args
    if (
        not (taken.vararg and taken.kwarg)
        or taken.kwonlyargs
        or taken.defaults
        or type(scope.node) is not type(function.scope.node)
    ):
        return False
    expected = [*(argument.arg for argument in (*taken.posonlyargs, *taken.args)), f"*{taken.vararg.arg}"]
    frame = Frame(scope, outer=wrapper.closure)
    forwards = [
        call
        for call in scope.nodes(ast.Call, "**")
        if [f"*{dotted(a.value)}" if isinstance(a, ast.Starred) else dotted(a) for a in call.args] == expected
        and [(keyword.arg, dotted(keyword.value)) for keyword in call.keywords] == [(None, taken.kwarg.arg)]
        and api.infer(call.func, frame) == function
    ]
    mentions = [n for n in scope.nodes(ast.Name, taken.kwarg.arg) if n.id in (taken.kwarg.arg, taken.vararg.arg)]

    def is_forward(value: ast.expr | None) -> bool:
        if isinstance(value, ast.Name):
            assigned = [definition.node for definition in scope.index.definitions(value.id)]
            return bool(assigned) and all(not isinstance(node, ast.Name) and is_forward(node) for node in assigned)
        return (value.value if isinstance(value, ast.Await) else value) in forwards

    returns = scope.index.returns
    return bool(returns) and len(mentions) == 2 * len(forwards) and all(is_forward(node.value) for node in returns)
