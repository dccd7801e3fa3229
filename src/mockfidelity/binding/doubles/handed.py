"""The roles that a test gives a mock by handing it to production, which count even if production never touches it."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import Any

from mockfidelity.api.reals import Frame, Parameter, Real, Signature, solid, union
from mockfidelity.api.scopes import Scope, dotted, last_name
from mockfidelity.binding.binder import Binder
from mockfidelity.binding.confidence import why_unknown
from mockfidelity.binding.doubles import roles
from mockfidelity.binding.doubles.model import Double
from mockfidelity.binding.doubles.recorded import scope_at
from mockfidelity.core.layout import FileRole
from mockfidelity.core.places import Evidence, Place
from mockfidelity.inference import acceptance, call_arguments, naming


def _is_production(api: Binder, real: Real) -> bool:
    scope = naming.scope_of(api, real)
    return scope is not None and api.sources.files.role(scope.module.path) is FileRole.PRODUCTION


def _spellings(api: Binder, double: Double, lines: list[Place]) -> Iterator[tuple[ast.expr, Scope]]:
    """Yield the call that makes a mock, and each read of the variable or the fixture that holds it."""
    home = scope_at(api, double.place)
    calls = [c for c in home.nodes(ast.Call, "Mock") if c.lineno == double.place.line] if home else []
    made = [call for call in calls if last_name(call).endswith("Mock")]
    if home is None or len(made) != 1:
        return
    yield made[0], home
    parent = home.parents[made[0]]
    variable = dotted(parent.targets[0]) if isinstance(parent, ast.Assign) else ""
    names = {home: variable}
    is_given = isinstance(parent, ast.Return | ast.Yield) or any(
        node.value and dotted(node.value) == variable != "" for node in home.nodes((ast.Return, ast.Yield), variable)
    )
    for scope in filter(None, (scope_at(api, line) for line in lines)):
        if variable.startswith("self."):
            names[scope] = variable
        elif home.is_function and "fixture" in home.decorators and is_given and home.name in scope.index.names:
            names.setdefault(scope, home.name)
    for scope, name in names.items():
        nodes = scope.nodes((ast.Name, ast.Attribute), name) if name else []
        yield from ((node, scope) for node in nodes if dotted(node) == name and isinstance(node.ctx, ast.Load))


def _taken(api: Binder, signature: Signature | None, parameter: Parameter) -> Real:
    if parameter.annotation or not (signature and signature.scope and signature.scope.is_function):
        return parameter.accepts()
    return api.passed_by_callers(signature.scope, parameter.name)


def _expected(api: Binder, node: ast.expr, scope: Scope) -> Real | None:
    """Return what production expects where a test puts this expression, or None if that is not production."""
    parent: Any = scope.parents.get(node)
    parent = scope.parents[parent] if isinstance(parent, ast.keyword) else parent
    frame = Frame(scope)
    match parent:
        case ast.Assign(targets=[*_, ast.Attribute(value=owner, attr=name)]) if parent.value is node:
            owners = [real for real in solid(api.infer(owner, frame)) if _is_production(api, real)]
            return api.attribute(union(owners), name) if owners else None
        case ast.Call() if parent.func is not node:
            callees = [real for real in solid(api.infer(parent.func, frame)) if _is_production(api, real)]
            given = call_arguments.of(api, parent, frame)
            answers = (acceptance.accepts(api, callee, given) for callee in callees)
            pairs = ((answer, *pair) for answer in answers for option in answer.options for pair in option)
            taken = [_taken(api, answer.signature, each) for answer, argument, each in pairs if argument.node is node]
            return union(taken) if taken else None
    return None


def cast(api: Binder, double: Double, lines: list[Place]) -> None:
    """`lines` are those on which tests configure the mock and its children, or assert on them."""
    found: dict[Real, Place] = {}
    for node, scope in _spellings(api, double, lines):
        with api.query():
            if (real := _expected(api, node, scope)) is not None:
                found.setdefault(real, Place(api.sources.files.name(scope.module.path), node.lineno))
    for real, place in found.items():
        bound = Evidence(place, "the test hands it to production, which expects that real")
        roles.place(api, double, roles.roles_in(api, real, bound), why_unknown(real))
