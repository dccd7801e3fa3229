"""What becomes of a value that production hands to a function, or returns to its callers."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from mockfidelity.api.reals import Frame, Instance, Parameter, Real, arms, is_none, is_settled, solid
from mockfidelity.api.scopes import Scope
from mockfidelity.binding import positions as local
from mockfidelity.binding.positions import Position
from mockfidelity.inference import acceptance, call_arguments
from mockfidelity.inference.engine import Api
from mockfidelity.inference.fit import fits

_MAX_HOPS = 2


def takers(api: Api, node: ast.AST, scope: Scope) -> list[tuple[Scope | None, Parameter]]:
    """Return the parameter that takes an argument in each overload of each callee, with its function."""
    call = scope.parents.get(node)
    call = scope.parents.get(call) if isinstance(call, ast.keyword) else call
    if not isinstance(call, ast.Call) or call.func is node:
        return []
    with api.aside():
        callees = solid(api.infer(call.func, Frame(scope)))
    given = call_arguments.of(api, call, Frame(scope))
    return [
        (answer.signature.scope if answer.signature else None, parameter)
        for answer in (acceptance.accepts(api, callee, given) for callee in callees)
        for option in answer.options
        for argument, parameter in option
        if argument.node is node
    ]


def destinations(api: Api, node: ast.AST, scope: Scope, hops: int = _MAX_HOPS) -> Iterator[tuple[ast.AST, Scope]]:
    """Yield the expressions at which a value ends up, also in the project's functions that take it or get it back."""
    for carrier in local.carriers(node, scope):
        yield carrier, scope
        if not hops:
            continue
        for home, parameter in takers(api, carrier, scope):
            if home and home.module.is_project and len(home.index.definitions(parameter.name)) == 1:
                for read in (each for each in home.nodes(ast.Name, parameter.name) if each.id == parameter.name):
                    yield from () if parameter.passing.is_variadic else destinations(api, read, home, hops - 1)
        if isinstance(scope.parents.get(carrier), ast.Return):
            for call, caller, callee in api.callers(scope) or ():
                awaited = caller.parents[call] if isinstance(caller.parents[call], ast.Await) else call
                yield from destinations(api, awaited, caller, hops - 1) if callee else ()


def positions(api: Api, node: ast.AST, scope: Scope) -> set[Position]:
    """Return all that is done with an expression's value."""
    return {local.position(each, home) for each, home in destinations(api, node, scope)}


def refuses_a_function(api: Api, node: ast.AST, scope: Scope) -> bool:
    """Tell whether a value goes to a parameter that takes no function, as that of `json.loads` does not."""
    method = api.builtin("types.MethodType", exact=True)
    for each, home in destinations(api, node, scope):
        wanted = [parameter.accepts() for _, parameter in takers(api, each, home)]
        if wanted and all(_excludes(api, method, real) for real in wanted):
            return True
    return False


def _excludes(api: Api, given: Instance, wanted: Real) -> bool:
    kinds = [arm for arm in arms(wanted) if not is_none(arm)]
    return is_settled(wanted) and all(isinstance(arm, Instance) and fits(api, given, arm) is False for arm in kinds)
