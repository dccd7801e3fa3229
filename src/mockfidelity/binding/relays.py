"""Whether the arguments that a real refuses are production's own, or only pass through its `*` and `**`."""

from __future__ import annotations

import ast

from mockfidelity.api.reals import Argument, Unknown, arms
from mockfidelity.api.scopes import Scope, dotted
from mockfidelity.binding.operand import Operand
from mockfidelity.binding.syntax import origins, spells
from mockfidelity.inference.signatures import written


def _spreads(call: ast.Call) -> list[ast.expr]:
    starred = [node.value for node in call.args if isinstance(node, ast.Starred)]
    return starred + [keyword.value for keyword in call.keywords if keyword.arg is None]


def _parameters(scope: Scope) -> set[str]:
    return {parameter.name for parameter in written(scope)} if scope.is_function else set()


def is_relayed(operand: Operand, call: ast.Call, culprit: Argument | None) -> bool:
    """Tell whether a call goes wrong only through `*` or `**` arguments that production did not write."""
    scope, spreads, taken = operand.scope, _spreads(call), _parameters(operand.scope)
    if culprit is None or culprit.name is None:
        return any(
            dotted(node) in taken or "." in dotted(node) or _is_from_double(operand, node) or _holds_rest(node, scope)
            for node in spreads
        ) and (culprit is None or any(isinstance(node, ast.Starred) for node in call.args))
    if culprit.node is None or culprit.node not in spreads:
        return False
    writers: list[ast.AST] = [scope.module.tree]
    if dotted(culprit.node) in taken:
        writers = [scope.node, *(outer for outer, _, _ in operand.api.callers(scope) or ())]
    return not any(spells(writer, culprit.name) for writer in writers)


def is_paired_by_callers(operand: Operand, call: ast.Call, culprit: Argument | None) -> bool:
    """Tell whether each caller brings its own callee, and the arguments in this run were for the test's.

    So it is in `def maybe_call(callback, *args): callback(*args)`, and in `def parse(model): model(**fetch())`.
    """
    scope, taken = operand.scope, _parameters(operand.scope)
    spreads = _spreads(call)
    is_written_here = culprit is not None and culprit.name is not None and culprit.node not in spreads
    if not spreads or is_written_here or operand.provenance.claimed or not taken & set(origins(call.func, scope)):
        return False
    is_open = any(isinstance(arm, Unknown) for arm in arms(operand.inferred))
    # The only caller's own arguments are surely for its own callee.
    is_from_caller = any(dotted(node) in taken for node in spreads)
    return is_open and (not is_from_caller or len(operand.api.callers(scope) or ()) > 1)


def _holds_rest(node: ast.expr, scope: Scope) -> bool:
    """Tell whether a spread is made from the whole of the function's own `*args` or `**kwargs`."""
    name = dotted(node)
    rest = {p.name for p in written(scope) if p.passing.is_variadic} if scope.is_function else set()
    parts: list[ast.AST] = [node]
    if name:
        parts += [definition.node for definition in scope.index.definitions(name) if definition.node]
        parts += [call for call in scope.nodes(ast.Call, name) if dotted(call.func) == f"{name}.update"]
    mentions = (each for part in parts for each in ast.walk(part) if isinstance(each, ast.Name) and each.id in rest)
    uses = (scope.parents.get(mention) for mention in mentions)
    return any(not isinstance(use, ast.Subscript) and getattr(use, "attr", "") not in ("get", "pop") for use in uses)


def _is_from_double(operand: Operand, node: ast.expr) -> bool:
    with operand.api.query() as provenance:
        operand.api.infer(node, operand.frame)
    return provenance.double is not None


def is_data_relayed(operand: Operand, call: ast.Call, keyword: str, key: str) -> bool:
    """Tell whether the data for a keyword is the function's own argument, with a `key` that no caller of it writes."""
    scope = operand.scope
    values = [each.value for each in call.keywords if each.arg == keyword]
    for node in ast.walk(scope.node) if not values else ():
        match node:
            case ast.Dict():
                pairs = zip(node.keys, node.values, strict=True)
                values += [value for name, value in pairs if name and spells(name, keyword)]
            case ast.Assign(targets=[ast.Subscript(slice=name)]) if spells(name, keyword):
                values.append(node.value)
    names = {dotted(part) for value in values for part in ast.walk(value)}
    is_written = any(isinstance(part, ast.Dict) for value in values for part in ast.walk(value))
    # A closure passes on the arguments of the function around it.
    while names.isdisjoint(_parameters(scope)) and scope.parent and scope.parent.is_function:
        scope = scope.parent
    if is_written or names.isdisjoint(_parameters(scope) - {scope.receiver_name}) or _writes_key(scope, key):
        return False
    return not any(_writes_key(caller, key) for _, caller, _ in operand.api.callers(scope) or ())


def _writes_key(scope: Scope, key: str) -> bool:
    made = (call for call in scope.nodes(ast.Call, key) if dotted(call.func) == "dict")
    return any(node.value == key for node in scope.nodes(ast.Constant, key)) or any(spells(call, key) for call in made)
