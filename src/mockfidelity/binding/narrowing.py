"""Narrow a variable by the `isinstance` tests, class patterns and awaitability tests that lead to a use."""

from __future__ import annotations

import ast
from functools import cache

from mockfidelity.api.reals import Frame, Instance, Real, Unknown, arms, is_of, is_placeholder, solid, union
from mockfidelity.api.scopes import Scope, dotted, end, last_name, start
from mockfidelity.binding.syntax import ancestry, conditions
from mockfidelity.core.reasons import Reason
from mockfidelity.inference.engine import Api
from mockfidelity.inference.fit import fits
from mockfidelity.inference.typehints import as_type

_AWAITABILITY = ("isawaitable", "iscoroutine")
UNREACHED = Unknown("an isinstance test keeps the real from this branch", code=Reason.UNREACHED)


@cache
def class_tests(node: ast.expr, scope: Scope) -> list[tuple[ast.AST, ast.expr, bool]]:
    """Return the tests of this very variable that still hold at a use: the test, its classes and its outcome."""
    name = dotted(node)
    if not name or not scope.is_function or not any(clue in scope.text for clue in ("isinstance", "match")):
        return []
    tests: list[tuple[ast.AST, ast.expr, bool]] = []
    for test, outcome in conditions(node, scope):
        match test:
            case ast.Call(func=ast.Name(id="isinstance"), args=[subject, classes]) if outcome is not None:
                tests += [(test, classes, outcome)] * (dotted(subject) == name)
    for child, parent in ancestry(node, scope):
        match child:
            case ast.match_case(pattern=ast.MatchClass() as pattern) if dotted(parent.subject) == name:
                tests.append((pattern, pattern.cls, True))
    table = scope.index.stores if "." in name else scope.index.names
    assigned = [definition.at for definition in table.get(name.rpartition(".")[2], [])]
    return [each for each in tests if not any(end(each[0]) < at <= start(node) for at in assigned)]


def _is_awaited_if_need_be(node: ast.expr, scope: Scope) -> bool:
    """Tell whether a use lies past a test such as `isawaitable(x)`, and outside the branch that deals with one."""
    if not isinstance(node, ast.Name) or not scope.is_function or isinstance(scope.parents.get(node), ast.Await):
        return False
    calls = (call for name in _AWAITABILITY for call in scope.nodes(ast.Call, name))
    tests = [c for c in calls if last_name(c) in _AWAITABILITY and [*map(dotted, c.args)] == [node.id]]
    return any(end(test) <= start(node) and (test, True) not in conditions(node, scope) for test in tests)


def narrowed(api: Api, node: ast.expr, frame: Frame, real: Real) -> Real:
    pending = [arm for arm in arms(real) if is_of(arm, "typing.Coroutine")]
    if pending and _is_awaited_if_need_be(node, frame.scope):
        rest = [arm for arm in arms(real) if arm not in pending]
        real = union(
            rest
            or [Unknown("production has awaited it by now, if it must be", injected=True, code=Reason.NOT_FOLLOWED)]
        )
    for _, classes, outcome in reversed(class_tests(node, frame.scope)):
        with api.aside():
            listed = classes.elts if isinstance(classes, ast.Tuple) else [classes]
            tested = union(as_type(api, api.infer(each, frame)) for each in listed)
        answers = {arm: fits(api, arm, tested) if isinstance(arm, Instance) else None for arm in arms(real)}
        if len(solid(tested)) < len(arms(tested)):
            real = Unknown("an isinstance test that cannot be followed guards it", code=Reason.NOT_FOLLOWED)
        elif not outcome:
            rest = [arm for arm, answer in answers.items() if not answer]
            real = UNREACHED if solid(real) and all(map(is_placeholder, rest)) else union(rest)
        elif any(answers.values()):
            real = union(arm for arm, answer in answers.items() if answer)
        else:
            real = tested if None in answers.values() else UNREACHED
    return real
