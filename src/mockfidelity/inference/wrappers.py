"""Read a decorator, to learn whether the function behind it still takes and returns what its `def` says."""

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
    union,
)
from mockfidelity.api.scopes import Def, Scope, all_arguments, dotted
from mockfidelity.inference.engine import Api
from mockfidelity.inference.signatures import signatures_of


def wrapped(api: Api, node: ast.expr, frame: Frame, function: Function) -> Function | None:
    """Return the function as its callers see it, unless the decorator may change what it takes."""
    decorator = api.infer(node, frame)
    if _is_transparent(api, decorator, function) and not _alters_arguments(api, node, frame):
        return replace(function, decorated=True)
    wrapper = _wrapper(api, decorator, function)
    if not isinstance(wrapper, Function) or wrapper.wrapping is not Wrapping.NONE:
        return None
    if _passes_through(api, wrapper, function):
        return replace(function, decorated=True)
    if function.wrapping is not Wrapping.NONE or wrapper.scope.is_generator != function.scope.is_generator:
        return None
    if _forwards(api, wrapper, function, with_keywords=True):
        return replace(function, decorated=True, wrapper=wrapper)
    if _forwards(api, wrapper, function, with_keywords=False):
        return replace(function, decorated=True, wrapper=wrapper, takes_more_keywords=True)
    return None


def _wrapper(api: Api, decorator: Real, function: Function) -> Real | None:
    """Return what a decorator's body returns. Its annotation would say no more than `Callable[..., Any]`."""
    if not isinstance(decorator, Function) or decorator.decorated:
        return None
    frame = Frame(decorator.scope, decorator.receiver, Arguments.of(function), decorator.closure)
    return union(api.infer(node.value, frame) if node.value else api.none for node in decorator.scope.index.returns)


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


def _forwards(api: Api, wrapper: Function, function: Function, with_keywords: bool) -> list[ast.Call]:
    """Return the calls such as `function(self, *args, **kwargs)`, if the wrapper does nothing else with those."""
    scope, taken = wrapper.scope, wrapper.scope.node.args
    if type(scope.node) is not type(function.scope.node) or taken.kwonlyargs or taken.defaults:
        return []
    named = [argument.arg for argument in (*taken.posonlyargs, *taken.args)]
    declared = [argument.arg for argument in all_arguments(function.scope.node.args)]
    # Callers know a wrapper with no `*args, **kwargs` by its own parameters, so those must be the function's.
    if not (taken.vararg and taken.kwarg) and (named != declared[: len(named)] or not with_keywords):
        return []
    positional = [*named, f"*{taken.vararg.arg}"] if taken.vararg else named
    keywords = [(None, taken.kwarg.arg)] if taken.kwarg and with_keywords else []
    forwards = [
        call
        for call in scope.nodes(ast.Call, "(")
        if [f"*{dotted(a.value)}" if isinstance(a, ast.Starred) else dotted(a) for a in call.args] == positional
        and [(keyword.arg, dotted(keyword.value)) for keyword in call.keywords] == keywords
        and api.infer(call.func, Frame(scope, outer=wrapper.closure)) == function
    ]
    is_rebound = any(len(scope.index.definitions(each.arg)) > 1 for each in all_arguments(taken))
    # A tuple cannot change, but any other mention of `**kwargs` may add or remove a keyword.
    mentions = [node for _, rest in keywords for node in scope.nodes(ast.Name, rest) if node.id == rest]
    return forwards if not is_rebound and len(mentions) == len(keywords) * len(forwards) else []


def _passes_through(api: Api, wrapper: Real, function: Function) -> bool:
    """Tell whether a wrapper hands all its arguments on untouched, and all its results back."""
    if not isinstance(wrapper, Function) or not (forwards := _forwards(api, wrapper, function, with_keywords=True)):
        return False
    index = wrapper.scope.index

    def is_forward(value: ast.expr | None) -> bool:
        if isinstance(value, ast.Name):
            assigned = [definition.node for definition in index.definitions(value.id)]
            return bool(assigned) and all(not isinstance(node, ast.Name) and is_forward(node) for node in assigned)
        return (value.value if isinstance(value, ast.Await) else value) in forwards

    return bool(index.returns) and all(is_forward(node.value) for node in index.returns)
