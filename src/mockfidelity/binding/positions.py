"""Say what production does with a value, wherever in a statement it stands.

`if x:`, `[n for n in ns if x]`, `any(x for n in ns)` and `ok = x` with a later `if ok:` all test `x` for truth. The
rules ask here, so none of them depends on how a line happens to be written.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator
from enum import Enum, auto

from mockfidelity.api.scopes import Scope, end, reaching, start

_TESTING_FUNCTIONS = ("builtins.bool", "operator.truth", "operator.not_")
_TESTING_ITEMS = ("builtins.any", "builtins.all", "builtins.sum")
_TESTING_RESULTS = ("builtins.filter", "itertools.filterfalse", "itertools.takewhile", "itertools.dropwhile")


class Position(Enum):
    DROPPED = auto()
    TESTED = auto()
    # With `==`, `<` or `in`, or with `is True`. `is None` suits any object.
    COMPARED = auto()
    COMPUTED_WITH = auto()
    CALLED = auto()
    AWAITED = auto()
    ITERATED = auto()
    # As an argument of a call.
    HANDED_ON = auto()
    RETURNED = auto()
    OTHER = auto()


def positions(node: ast.AST, scope: Scope) -> set[Position]:
    """Return what is done with an expression's value."""
    return {position(each, scope) for each in carriers(node, scope)}


def carriers(node: ast.AST, scope: Scope, hops: int = 2) -> Iterator[ast.AST]:
    """Yield the expressions at which a value ends up: itself, or what hands it on unchanged, such as a local."""
    match parent := scope.parents.get(node):
        case ast.BoolOp() if node is not parent.values[-1] and isinstance(parent.op, ast.And):
            yield node
        case ast.BoolOp() if isinstance(scope.parents.get(parent), ast.Expr) and node is not parent.values[-1]:
            yield node
        case ast.BoolOp() | ast.IfExp() if node is not getattr(parent, "test", None):
            yield from carriers(parent, scope, hops)
        case ast.NamedExpr(target=ast.Name(id=name)) if hops:
            yield from carriers(parent, scope, hops)
            yield from (each for read in _later_reads(name, parent, scope) for each in carriers(read, scope, hops - 1))
        case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)) if (
            hops and scope.is_function
        ):
            reads = _later_reads(name, parent, scope)
            yield from (each for read in reads for each in carriers(read, scope, hops - 1)) if reads else [node]
        case ast.Tuple() if hops and (name := _unpacked_into(node, parent, scope)):
            reads = _later_reads(name, scope.parents[parent], scope)
            yield from (each for read in reads for each in carriers(read, scope, hops - 1))
        case _:
            yield node


def _unpacked_into(node: ast.AST, values: ast.Tuple, scope: Scope) -> str:
    """Return the local that gets one of the values in `ok, count = x, 1`."""
    match scope.parents[values]:
        case ast.Assign(targets=[ast.Tuple(elts=targets)]) if scope.is_function and len(targets) == len(values.elts):
            pairs = zip(targets, values.elts, strict=True)
            return next((getattr(target, "id", "") for target, value in pairs if value is node), "")
    return ""


def _later_reads(name: str, assignment: ast.AST, scope: Scope) -> list[ast.Name]:
    """Return the reads of a local that one assignment can reach."""
    definitions = scope.index.definitions(name)
    reads = (node for node in scope.nodes(ast.Name, name) if node.id == name and isinstance(node.ctx, ast.Load))
    return [read for read in reads if any(each.at == end(assignment) for each in reaching(definitions, start(read)))]


def position(node: ast.AST, scope: Scope) -> Position:
    """Return what is done with a value at the very place where it stands."""
    parent = scope.parents.get(node)
    if _is_tested(node, scope):
        return Position.TESTED
    match parent:
        case ast.Expr():
            return Position.DROPPED
        case ast.Await():
            return Position.AWAITED
        case ast.Return() | ast.Yield():
            return Position.RETURNED
        case ast.BinOp() | ast.AugAssign():
            return Position.COMPUTED_WITH
        case ast.Compare(ops=[ast.Is() | ast.IsNot()], comparators=[other]):
            is_flag = isinstance(other, ast.Constant) and isinstance(other.value, bool)
            return Position.COMPARED if is_flag else Position.OTHER
        case ast.Compare():
            others = [each for each in (parent.left, *parent.comparators) if each is not node]
            return Position.COMPARED if all(map(_is_written_out, others)) else Position.OTHER
        case ast.Call():
            return Position.CALLED if parent.func is node else Position.HANDED_ON
        case ast.keyword():
            return Position.HANDED_ON
        case ast.Match():
            is_by_value = any(isinstance(each.pattern, ast.MatchValue | ast.MatchSingleton) for each in parent.cases)
            return Position.COMPARED if is_by_value else Position.OTHER
        case ast.For() | ast.AsyncFor() | ast.comprehension() | ast.Starred():
            return Position.ITERATED
    return Position.OTHER


def _is_written_out(node: ast.expr) -> bool:
    if isinstance(node, ast.Tuple | ast.List | ast.Set):
        return all(map(_is_written_out, node.elts))
    return isinstance(node, ast.Constant)


def _is_tested(node: ast.AST, scope: Scope) -> bool:
    match parent := scope.parents.get(node):
        case ast.UnaryOp(op=ast.Not()) | ast.BoolOp():
            return True
        case ast.If() | ast.While() | ast.IfExp() | ast.Assert():
            return parent.test is node
        case ast.comprehension():
            return node in parent.ifs
        case ast.match_case():
            return True
        case ast.GeneratorExp() | ast.ListComp() | ast.SetComp():
            return any(_is_given_to(each, _TESTING_ITEMS, scope) for each in carriers(parent, scope, 1))
        case ast.List() | ast.Tuple() | ast.Set():
            return any(_is_given_to(each, _TESTING_ITEMS, scope) for each in carriers(parent, scope, 1))
        case ast.Lambda():
            mapped = scope.parents[parent] if _is_given_to(parent, ("builtins.map",), scope) else parent
            return _is_given_to(parent, _TESTING_RESULTS, scope) or _is_given_to(mapped, _TESTING_ITEMS, scope)
    return _is_given_to(node, _TESTING_FUNCTIONS, scope)


def _is_given_to(node: ast.AST, functions: tuple[str, ...], scope: Scope) -> bool:
    call = scope.parents.get(node)
    return isinstance(call, ast.Call) and call.args[:1] == [node] and scope.symbol(call) in functions
