"""Follow a variable into the functions that it is handed to."""

from __future__ import annotations

import ast

from mockfidelity.api.reals import Frame, Function, solid
from mockfidelity.api.scopes import Scope, dotted
from mockfidelity.inference import acceptance, call_arguments
from mockfidelity.inference.engine import Api


def is_handed(call: ast.Call, variable: str) -> bool:
    return any(dotted(node) == variable for node in (*call.args, *(keyword.value for keyword in call.keywords)))


def takers(api: Api, call: ast.Call, variable: str, scope: Scope) -> list[tuple[Scope, str]]:
    """Return the functions to which a call hands a variable, each with its own name for that."""
    if not is_handed(call, variable):
        return []
    with api.aside():
        callees = [arm for arm in solid(api.infer(call.func, Frame(scope))) if isinstance(arm, Function)]
        given = call_arguments.of(api, call, Frame(scope))
        return [
            (callee.scope, parameter.name)
            for callee in callees
            for pairs in acceptance.accepts(api, callee, given).options[:1]
            for argument, parameter in pairs
            if argument.node and dotted(argument.node) == variable
        ]
