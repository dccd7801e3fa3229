"""Narrow a variable by the tests that lead to a use: of its class, of its tag, or of whether it can be awaited."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from functools import cache

from mockfidelity.api.reals import NO_LITERAL, Frame, Instance, Real, Unknown, arms, is_of, is_placeholder, solid, union
from mockfidelity.api.scopes import Scope, dotted, end, last_name, start
from mockfidelity.binding.syntax import ancestry, conditions
from mockfidelity.core.reasons import Reason
from mockfidelity.inference.engine import Api
from mockfidelity.inference.fit import fits
from mockfidelity.inference.typehints import as_type

_AWAITABILITY = ("isawaitable", "iscoroutine")
_OTHER_TAG = Unknown("the real never has the tag that this branch tests for", code=Reason.UNREACHED)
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
    return [each for each in tests if _still_holds(each[0], node, scope)]


def _still_holds(test: ast.AST, node: ast.expr, scope: Scope) -> bool:
    name = dotted(node)
    table = scope.index.stores if "." in name else scope.index.names
    return not any(end(test) < definition.at <= start(node) for definition in table.get(name.rpartition(".")[2], []))


def _tag_tests(node: ast.expr, scope: Scope) -> Iterator[tuple[ast.Attribute, list[ast.expr], bool]]:
    """Yield tests such as `event.type == "text"`: the attribute, the values, and whether it is among them."""
    for test, outcome in conditions(node, scope):
        match test:
            case ast.Compare(left=ast.Attribute() as tag, ops=[op], comparators=[right]) if outcome is not None:
                if isinstance(op, ast.Eq | ast.NotEq):
                    yield tag, [right], isinstance(op, ast.Eq) == outcome
                elif isinstance(op, ast.In | ast.NotIn) and isinstance(right, ast.Tuple | ast.List | ast.Set):
                    yield tag, right.elts, isinstance(op, ast.In) == outcome
    for child, parent in ancestry(node, scope):
        if isinstance(child, ast.match_case) and isinstance(parent.subject, ast.Attribute):
            options = child.pattern.patterns if isinstance(child.pattern, ast.MatchOr) else [child.pattern]
            values = [option.value for option in options if isinstance(option, ast.MatchValue)]
            if len(values) == len(options):
                yield parent.subject, values, True


def _tags(api: Api, arm: Real, name: str) -> set[object] | None:
    """Return the constants that a class's annotation allows for an attribute, if it allows nothing else."""
    found = arm.cls.find(name) if isinstance(arm, Instance) else None
    if not found or not any(definition.annotation for definition in found[1]):
        return None
    with api.aside():
        literals = {getattr(each, "literal", NO_LITERAL) for each in arms(api.attribute(arm, name))}
    return None if NO_LITERAL in literals else literals


def _by_tag(api: Api, node: ast.expr, scope: Scope, real: Real) -> Real:
    for tag, values, is_among in _tag_tests(node, scope):
        constants = {value.value for value in values if isinstance(value, ast.Constant)}
        if dotted(tag.value) == dotted(node) != "" and len(constants) == len(values) and _still_holds(tag, node, scope):
            tagged = ((arm, _tags(api, arm, tag.attr)) for arm in arms(real))
            kept = [arm for arm, tags in tagged if not tags or (tags & constants if is_among else tags - constants)]
            real = union(kept) if solid(union(kept)) else _OTHER_TAG
    return real


def _is_awaited_if_need_be(node: ast.expr, scope: Scope) -> bool:
    """Tell whether a use lies past a test such as `isawaitable(x)`, and outside the branch that deals with one."""
    if not isinstance(node, ast.Name) or not scope.is_function or isinstance(scope.parents.get(node), ast.Await):
        return False
    calls = (call for name in _AWAITABILITY for call in scope.nodes(ast.Call, name))
    tests = [c for c in calls if last_name(c) in _AWAITABILITY and [*map(dotted, c.args)] == [node.id]]
    return any(end(test) <= start(node) and (test, True) not in conditions(node, scope) for test in tests)


def narrowed(api: Api, node: ast.expr, frame: Frame, real: Real) -> Real:
    if frame.scope.is_function and len(solid(real)) > 1:
        real = _by_tag(api, node, frame.scope, real)
    pending = [arm for arm in arms(real) if is_of(arm, "typing.Coroutine")]
    if pending and _is_awaited_if_need_be(node, frame.scope):
        rest = [arm for arm in arms(real) if arm not in pending]
        real = union(
            rest or [Unknown("production has awaited it by now, if it must be", injected=True, code=Reason.UNREACHED)]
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
        else:
            passing = [arm for arm, answer in answers.items() if answer]
            # What may or may not pass the test, as a base class may, comes through as any of the tested classes.
            if None in answers.values():
                passing.append(tested)
            real = union(passing) if passing else UNREACHED
    return real
