"""Pair what a dispatcher is given with the handler that it goes to.

    HANDLERS = {"mail": send, "files": store}

    def dispatch(kind, payload):
        HANDLERS[kind](payload)

Here `dispatch("mail", server)` says what `send` is given, and nothing about `store`. So it is with the `on` and `emit`
of an event bus.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator

from mockfidelity.api.reals import Argument, Arguments, Frame, Parameter, Real, Unknown, solid, union
from mockfidelity.api.scopes import Scope, dotted, last_name
from mockfidelity.binding.forwarding import hands_on_the_rest, with_the_rest
from mockfidelity.binding.indirect_calls import IndirectCall
from mockfidelity.binding.syntax import ancestry, origin_nodes, origins
from mockfidelity.core.reasons import Reason
from mockfidelity.inference import call_arguments, signatures
from mockfidelity.inference.engine import Api, Caller

_FOR_ANOTHER_KEY = Unknown("what a dispatcher is given may be for another handler", code=Reason.AMBIGUOUS)


def _key_parameters(call: IndirectCall) -> list[str]:
    """Return the parameters by which the calling function chooses whom to call, such as `kind`."""
    if not isinstance(call.call, ast.Call) or not call.caller.is_function:
        return []
    keys = _keys_on_the_way_to(call.call.func, call.caller)
    read = (each for key in keys for each in ast.walk(key) if isinstance(each, ast.Name))
    deciding = {name for each in read for name in origins(each, call.caller)}
    return [each.name for each in signatures.written(call.caller) if each.name in deciding]


def _keys_on_the_way_to(node: ast.expr, scope: Scope) -> Iterator[ast.expr]:
    """Yield `kind` for `table[kind]`, for `table.get(kind)`, and for a variable that is taken from either."""
    for lookup in origin_nodes(node, scope):
        if isinstance(lookup, ast.Subscript):
            yield lookup.slice
        elif isinstance(lookup, ast.Call):
            yield from lookup.args


def comes_with_the_key(call: IndirectCall, argument: Argument | None) -> bool:
    """Tell whether a dispatcher's callers bring an argument, or with None the `*args` that may hold it."""
    if not isinstance(call.call, ast.Call) or not _key_parameters(call):
        return False
    if argument is None:
        return hands_on_the_rest(call.call, call.caller)
    brought = {*origins(argument.node, call.caller)} if argument.node and argument.scope is call.caller else set()
    return any(each.name in brought for each in signatures.written(call.caller) if _is_undeclared(each))


def _is_undeclared(parameter: Parameter) -> bool:
    return parameter.annotation is None or last_name(parameter.annotation) in ("Any", "object")


def given(
    api: Api, call: IndirectCall, callers: list[Caller], taken: tuple[Parameter, ...], name: str
) -> Iterator[Real]:
    """Yield what a handler's parameter gets from each of the dispatcher's `callers` that may be for this handler."""
    own_keys, choosing = _keys_beside(call), _key_parameters(call)
    frames = [
        Frame(call.caller, callee.receiver, call_arguments.of(api, outer_call, Frame(outer)))
        for outer_call, outer, callee in callers
        if callee
    ]
    for frame in frames or [Frame(call.caller)]:
        chosen = [signatures.given_for(frame, each) for each in choosing]
        keys = {_literal(each.node) for each in chosen if each} - {""}
        if keys and not keys & own_keys:
            continue
        bound = signatures.bind(taken, _arguments(api, call, frame))
        argument = None if bound.culprit else bound.argument_for(name)
        # A handler that is chosen by the class of the payload does not get every payload.
        if argument is None or _chooses(argument, choosing, call.caller):
            continue
        real = argument.real()
        api.note(call.caller, call.call)
        yield union([real, _FOR_ANOTHER_KEY]) if solid(real) and not keys else real


def _chooses(argument: Argument, choosing: list[str], dispatcher: Scope) -> bool:
    return argument.scope is dispatcher and argument.node is not None and dotted(argument.node) in choosing


def _arguments(api: Api, call: IndirectCall, frame: Frame) -> Arguments:
    """Return the dispatcher's call as it is within one `frame`, with its own `*args` and `**kwargs` written out."""
    assert isinstance(call.call, ast.Call)
    written = call_arguments.of(api, call.call, frame)
    if frame.arguments is None or not hands_on_the_rest(call.call, call.caller):
        return written
    return with_the_rest(written, call.caller, frame.receiver is not None, frame.arguments)


def _keys_beside(call: IndirectCall) -> set[str]:
    """Return the literal keys that a handler is filed under, in a dict, a subscript, a call or a decorator."""
    if call.mention is None:
        return set()
    node, scope = call.mention
    found: list[ast.expr | None] = [node]
    if isinstance(node, ast.Call) and node in getattr(scope.parents[node], "decorator_list", ()):
        found += node.args
    for child, parent in ancestry(node, scope):
        match parent:
            case ast.Dict() if child in parent.values:
                found.append(parent.keys[parent.values.index(child)])
            case ast.Assign(targets=[ast.Subscript(slice=key)]):
                found.append(key)
            case ast.Call():
                found += [*parent.args, *(each.value for each in parent.keywords)]
                found += _keys_on_the_way_to(parent.func, scope)
        if isinstance(parent, ast.stmt):
            break
    return {*map(_literal, found)} - {""}


def _literal(node: ast.expr | None) -> str:
    """Spell a string, or a constant such as `Kind.MAIL`."""
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        return repr(node.value)
    return last_name(node) if isinstance(node, ast.Name | ast.Attribute) and last_name(node).isupper() else ""
