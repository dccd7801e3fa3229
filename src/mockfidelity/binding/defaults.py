"""A stub that is injected in place of a default callable stands for that default."""

from __future__ import annotations

import ast

from mockfidelity.api.reals import Frame, Function, Real, Routine, arms, solid, union
from mockfidelity.api.scopes import Scope, Source
from mockfidelity.binding.flags import definitions_of
from mockfidelity.inference.engine import Api
from mockfidelity.inference.signatures import default_of

_MAX_HOPS = 3


def as_default(api: Api, callee: Real, node: ast.expr, scope: Scope) -> Real:
    """Put the default in place of a bare `Callable` annotation, which would take whatever production passes."""
    promised = [arm for arm in arms(callee) if isinstance(arm, Routine) and arm.path == "Callable"]
    defaults = _defaults(api, node, scope, _MAX_HOPS) if promised else []
    return union([*defaults, *(arm for arm in arms(callee) if arm not in promised)]) if defaults else callee


def _defaults(api: Api, node: ast.expr, scope: Scope, hops: int) -> list[Real]:
    """Follow `run=_run`, `run or _run` and `_run if run is None else run`, also through `self.run = ...`."""
    if isinstance(node, ast.BoolOp | ast.IfExp):
        choices = node.values if isinstance(node, ast.BoolOp) else [node.body, node.orelse]
        return [found for choice in choices for found in _defaults(api, choice, scope, hops)]
    found: list[Real] = []
    for definition in definitions_of(api, node, scope) if hops and isinstance(node, ast.Name | ast.Attribute) else ():
        home = definition.scope
        if definition.source is Source.VALUE and home.module.is_project and home.is_function:
            found += _defaults(api, definition.node, home, hops - 1)
        elif definition.source is Source.PARAMETER and (default := default_of(home, definition.node)):
            found += _functions(api, default, home.parent or home)
        elif definition.source is Source.DEF:
            return _functions(api, node, scope)
    return found


def _functions(api: Api, node: ast.expr, scope: Scope) -> list[Real]:
    with api.aside():
        return [arm for arm in solid(api.infer(node, Frame(scope))) if isinstance(arm, Function)]
