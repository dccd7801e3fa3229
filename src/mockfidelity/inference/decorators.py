"""What a `def` becomes under its decorators."""

from __future__ import annotations

import ast
import re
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
    solid,
)
from mockfidelity.api.scopes import Def, Definition, Scope, Source, all_arguments, dotted, last_name, visible
from mockfidelity.core.reasons import Reason
from mockfidelity.inference.engine import Api
from mockfidelity.inference.signatures import signatures_of

_INERT = frozenset(
    {"staticmethod", "classmethod", "overload", "abstractmethod", "final", "override", "wraps", "no_type_check"}
    | {"setter", "getter", "deleter", "type_check_only"}
)
_WRAPPINGS = {
    "lru_cache": Wrapping.CACHED,
    "cache": Wrapping.CACHED,
    "contextmanager": Wrapping.CONTEXT,
    "asynccontextmanager": Wrapping.ASYNC_CONTEXT,
}
_PROPERTY = re.compile(r".*property|.*_attribute|reify|_magic_enum_attr|DynamicClassAttribute", re.IGNORECASE)


def property_decorator(scope: Scope) -> str:
    return next((name for name in sorted(scope.decorators) if _PROPERTY.fullmatch(name)), "")


def function(api: Api, definition: Definition, frame: Frame) -> Real:
    home = definition.scope
    siblings = [home.child(d.node) for d in visible(home.index.names[definition.node.name]) if d.source is Source.DEF]
    overloads = tuple(scope for scope in siblings if "overload" in scope.decorators)
    scope = home.child(definition.node)
    if scope in overloads:
        scope = next((other for other in reversed(siblings) if other not in overloads), overloads[-1])
    real = Function(scope, overloads, closure=frame if home.is_function else None)
    for node in reversed(scope.node.decorator_list):
        name = last_name(node)
        if name in _INERT or _PROPERTY.fullmatch(name) or (name == "deprecated" and home.module.is_stub):
            continue
        with api.aside():
            outer = Frame(home) if home.is_class else frame
            if name in _WRAPPINGS and _is_from_stdlib(api, node, outer):
                real = replace(real, wrapping=_WRAPPINGS[name])
            elif _is_transparent(api, api.infer(node, outer), real) and not _alters_arguments(api, node, outer):
                real = replace(real, decorated=True)
            else:
                return Unknown(f"{scope.qualname} has the decorator {name}, which may change it", code=Reason.DYNAMIC)
    return real


def _is_from_stdlib(api: Api, node: ast.expr, frame: Frame) -> bool:
    found = solid(api.infer(node.func if isinstance(node, ast.Call) else node, frame))
    return bool(found) and all(isinstance(f, Function) and api.sources.is_stdlib(f.scope.module.name) for f in found)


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
        if re.search(rf"\b{rest}(\.(pop|setdefault|update)\(|\[[^\]]*\] = )", ast.unparse(wrapper)):
            return True
        for call in (each for each in ast.walk(wrapper) if isinstance(each, ast.Call)):
            given = [getattr(each, "value", each) for each in (*call.args, *call.keywords)]
            is_forward = any(keyword.arg is None and dotted(keyword.value) == rest for keyword in call.keywords)
            if is_forward and isinstance(call.func, ast.Name) and list(map(dotted, given)) != taken:
                return True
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
        if [ast.unparse(argument) for argument in call.args] == expected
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
