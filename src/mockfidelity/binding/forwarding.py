"""Find the call behind `to_thread(f, a, b=1)`, `partial(f, a)`, `submit(f, a)` or `Thread(target=f, args=(a,))`."""

from __future__ import annotations

import ast
from collections import Counter
from dataclasses import replace

from mockfidelity.api.reals import Arguments, ClassObject, Frame, Function, Instance, Parameter, Passing, Real, solid
from mockfidelity.api.scopes import Scope, dotted, last_name
from mockfidelity.binding.syntax import refers_to
from mockfidelity.inference import acceptance, call_arguments, signatures
from mockfidelity.inference.engine import Api

# Methods that are known by name alone, for a loop or a pool that cannot be bound, with the function's position.
_BY_NAME = {"run_in_executor": 1, "call_soon_threadsafe": 0}
_WORKERS = ("threading.", "multiprocessing.", "concurrent.futures.", "sched.")
# What those call the parameter for a function, and the one for its arguments.
_PACKED = {"target": "args", "function": "args", "func": "args", "initializer": "initargs", "action": "argument"}
# Stands for arguments that cannot be seen here.
_MORE = ast.Constant(...)


def forwarded_call(api: Api, function: ast.expr, scope: Scope) -> ast.Call | None:
    """Return the call that will be made of an expression which is another call's argument, if that is sure."""
    outer = scope.parents.get(function)
    outer = scope.parents.get(outer) if isinstance(outer, ast.keyword) else outer
    if not isinstance(outer, ast.Call) or outer.func is function:
        return None
    with api.aside():
        callees = solid(api.infer(outer.func, Frame(scope)))
        if callees:
            return _through(api, callees[0], outer, function, scope)
    position = _BY_NAME.get(last_name(outer))
    is_named = position is not None and outer.args[position : position + 1] == [function]
    return ast.Call(function, outer.args[outer.args.index(function) + 1 :], []) if is_named else None


def _through(api: Api, callee: Real, outer: ast.Call, function: ast.expr, scope: Scope) -> ast.Call | None:
    made = callee.of.cls if isinstance(callee, ClassObject) and isinstance(callee.of, Instance) else None
    if made and made.path == "functools.partial" and outer.args[:1] == [function]:
        more = ast.Starred(_MORE, ast.Load()), ast.keyword(None, _MORE)
        return ast.Call(function, [*outer.args[1:], more[0]], [*outer.keywords, more[1]])
    if not isinstance(callee, Function):
        # A subclass of Thread counts if it keeps that constructor.
        found = made.find("__init__") if made else None
        is_worker = found and found[0].path.startswith(_WORKERS)
        return _with_packed_arguments(api, callee, outer, function, scope) if is_worker else None
    taken = signatures.signatures_of(api, callee)[0].parameters
    pairs = signatures.bind(taken, call_arguments.of(api, outer, Frame(scope))).pairs
    taker = next((p for a, p in pairs if a.node is function and not p.passing.is_variadic), None)
    if taker and _body_hands_on_to(callee, taker.name):
        passed_on = {Passing.REST, Passing.KEYWORDS}
    else:
        passed_on = _typed_as_handed_on(taken, taker)
    if Passing.REST not in passed_on:
        is_worker = callee.scope.path.startswith(_WORKERS)
        return _with_packed_arguments(api, callee, outer, function, scope) if is_worker else None
    kept = {argument.node for argument, parameter in pairs if parameter.passing not in passed_on}
    keywords = [keyword for keyword in outer.keywords if keyword.value not in kept and Passing.KEYWORDS in passed_on]
    return ast.Call(function, [node for node in outer.args if node not in kept], keywords)


def _body_hands_on_to(helper: Function, taker: str) -> bool:
    """Tell whether a helper is like `def retry(function, *args, **kwargs)`, which calls `function(*args, **kwargs)`."""
    home, own = helper.scope, helper.scope.node.args
    if home.module.is_stub or own.vararg is None or helper.decorated or len(home.index.definitions(taker)) > 1:
        return False
    rest = [each.arg for each in (own.vararg, own.kwarg) if each]
    calls = [call for call in home.nodes(ast.Call, f"{taker}(") if dotted(call.func) == taker]
    adds_nothing = all(len(call.args) + len(call.keywords) == len(rest) for call in calls)
    if not calls or not adds_nothing or not all(hands_on_the_rest(call, home) for call in calls):
        return False
    # Any other mention of these may change what the function is given.
    mentions = Counter(node.id for node in ast.walk(home.node) if isinstance(node, ast.Name))
    return all(mentions[name] <= len(calls) for name in rest)


def hands_on_the_rest(call: ast.Call, caller: Scope) -> bool:
    """Tell whether all that a call spreads is the caller's own `*args`, as its last argument, and `**kwargs`."""
    own = caller.node.args
    starred = [dotted(node.value) for node in call.args if isinstance(node, ast.Starred)]
    spread = [dotted(keyword.value) for keyword in call.keywords if keyword.arg is None]
    if starred and not isinstance(call.args[-1], ast.Starred):
        return False
    is_whole = starred == [each.arg for each in [own.vararg] if each]
    return bool(starred or spread) and is_whole and spread == [each.arg for each in [own.kwarg] if each]


def with_the_rest(written: Arguments, relay: Scope, is_bound: bool, given: Arguments) -> Arguments:
    """Write out the `*args` and `**kwargs` of a call that `hands_on_the_rest`, for one call of the `relay`."""
    taken = signatures.written(relay)
    pairs = signatures.bind(signatures.without_receiver(taken) if is_bound else taken, given).pairs
    rest = [each for each, parameter in pairs if parameter.passing.is_variadic]
    return replace(given, given=(*written.given, *rest))


def _typed_as_handed_on(taken: tuple[Parameter, ...], taker: Parameter | None) -> set[Passing]:
    """Return which of `*` and `**` go to a function, as in `submit(fn: Callable[P, T], *args: P.args)`."""
    wanted = taker.annotation if taker else None
    variadic = (each for each in taken if each.passing.is_variadic)
    return {each.passing for each in variadic if wanted and refers_to(wanted, _variable_in(each.annotation))}


def _variable_in(annotation: ast.expr | None) -> str:
    """Return the P of `P.args` or `P.kwargs`, or the Ts of `*Ts` or `Unpack[Ts]`."""
    match annotation:
        case ast.Attribute(value=variable, attr="args" | "kwargs") | ast.Starred(value=variable):
            return dotted(variable)
        case ast.Subscript(value=form, slice=variable) if last_name(form) == "Unpack":
            return dotted(variable)
    return "*"


def _with_packed_arguments(
    api: Api, callee: Real, outer: ast.Call, function: ast.expr, scope: Scope
) -> ast.Call | None:
    """The standard library's threads, timers and pools take a function, with its `args` and `kwargs` packed up."""
    arguments = call_arguments.of(api, outer, Frame(scope))
    if arguments.more_positional or arguments.more_keywords:
        return None
    answer = acceptance.accepts(api, callee, arguments)
    given = {parameter.name: each.node for option in answer.options[:1] for each, parameter in option if each.node}
    packed = next((pack for name, pack in _PACKED.items() if given.get(name) is function), "")
    if not answer.signature or not any(each.name == packed for each in answer.signature.parameters):
        return None
    args = given.get(packed, ast.Tuple([], ast.Load()))
    kwargs = given.get("kwargs") or given.get("kwds") or ast.Dict([], [])
    positional: list[ast.expr] = (
        args.elts if isinstance(args, ast.Tuple | ast.List) else [ast.Starred(args, ast.Load())]
    )
    pairs = zip(kwargs.keys, kwargs.values, strict=True) if isinstance(kwargs, ast.Dict) else [(None, kwargs)]
    keywords = [ast.keyword(str(key.value) if isinstance(key, ast.Constant) else None, value) for key, value in pairs]
    return ast.Call(function, positional, keywords)
