"""Which members production uses on a value, wherever the value goes by plain assignment or as an argument."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache

from mockfidelity.api.reals import Frame, Function, solid
from mockfidelity.api.scopes import Scope, Source, dotted
from mockfidelity.inference import acceptance, call_arguments, signatures
from mockfidelity.inference.engine import Api

_MAX_VARIABLES = 24
_GIVEN = (Source.PARAMETER, Source.ITERATED)

# A dotted name, with the function that defines its first part, or the class if that is `self`.
Variable = tuple[Scope, str]


@dataclass
class Usage:
    """`optional` members are probed for or assigned. `is_varied` says that production tests the value's class."""

    used: set[str] = field(default_factory=set)
    optional: set[str] = field(default_factory=set)
    calls: list[tuple[str, ast.Call, Scope]] = field(default_factory=list)
    is_varied: bool = False

    @property
    def needed(self) -> frozenset[str]:
        return frozenset(name for name in self.used - self.optional if not name.startswith("__"))


def variable_of(node: ast.expr, scope: Scope) -> Variable | None:
    """Return the variable that an expression names, unless it is global, or holds one thing and then another."""
    root, _, rest = dotted(node).partition(".")
    home = scope
    while home.is_function and home.parent and not home.index.definitions(root):
        home = home.parent
    if not root or not home.is_function or not home.parent:
        return None
    if root == home.receiver_name:
        return (home.parent, f"self.{rest}") if rest else None
    values = [d for d in home.index.definitions(root) if not isinstance(d.node, ast.Constant)]
    return (home, dotted(node)) if len(values) == 1 else None


def namesakes(variable: Variable) -> list[Variable]:
    """Return a method's parameter or loop variable, and those of the same name in the other methods of its class."""
    method, name = variable
    owner, root = method.parent, name.partition(".")[0]
    methods = [owner.child(node) for node in owner.index.nested] if owner and owner.is_class else [method]
    given = (each for each in methods if any(d.source in _GIVEN for d in each.index.definitions(root)))
    found = [(each, name) for each in given if each.is_function and variable_of(ast.Name(root), each)]
    return found if variable in found else []


def usage_of(api: Api, variables: list[Variable]) -> Usage:
    usage, reached = Usage(), list(variables)
    for variable in reached:
        for node, scope in reads(api, variable):
            _note(usage, node, scope)
            later = (each for each in destinations(api, node, scope) if each and each not in reached)
            reached += [*dict.fromkeys(later)] if len(reached) < _MAX_VARIABLES else []
    return usage


@cache
def _by_name(scope: Scope) -> dict[str, list[ast.expr]]:
    found: dict[str, list[ast.expr]] = {}
    for node in scope.expressions:
        if isinstance(node, ast.Name | ast.Attribute) and isinstance(node.ctx, ast.Load):
            found.setdefault(dotted(node), []).append(node)
    return found


def reads(api: Api, variable: Variable) -> Iterator[tuple[ast.expr, Scope]]:
    """Yield each expression that reads a variable, with its scope."""
    home, name = variable
    homes = [cls.scope for cls in api.class_at(home).mro if cls.module.is_project] if home.is_class else [home]
    for each in homes:
        for scope in each.within(name.rpartition(".")[2]):
            nodes = _by_name(scope).get(name, [])
            if nodes and variable_of(nodes[0], scope) == (each, name):
                yield from ((node, scope) for node in nodes)


def _note(usage: Usage, node: ast.expr, scope: Scope) -> None:
    match parent := scope.parents[node]:
        case ast.Attribute():
            (usage.optional if isinstance(parent.ctx, ast.Store) else usage.used).add(parent.attr)
            if isinstance(call := scope.parents.get(parent), ast.Call) and call.func is parent:
                usage.calls.append((parent.attr, call, scope))
        case ast.Call(func=ast.Name(id="hasattr" | "getattr"), args=[_, ast.Constant(value=str() as name), *_]):
            usage.optional.add(name)
        case ast.Call(func=ast.Name(id="isinstance"), args=[subject, _]) | ast.Match(subject=subject):
            usage.is_varied |= subject is node


def destinations(api: Api, node: ast.expr, scope: Scope) -> Iterator[Variable | None]:
    """Yield the variables and parameters that an expression is put in, with None for any other target."""
    parent = scope.parents[node]
    parent = scope.parents[parent] if isinstance(parent, ast.keyword) else parent
    if isinstance(parent, ast.Assign):
        yield from (variable_of(target, scope) for target in parent.targets)
    elif isinstance(parent, ast.Call) and parent.func is not node:
        with api.aside():
            callees = [acceptance.receiver(api, arm) for arm in solid(api.infer(parent.func, Frame(scope)))]
        callee = callees[0] if len(callees) == 1 else None
        if isinstance(callee, Function) and callee.scope.module.is_project:
            taken = signatures.signature(api, callee, callee.scope).parameters
            for argument, parameter in signatures.bind(taken, call_arguments.of(api, parent, Frame(scope))).pairs:
                if argument.node is node and not parameter.passing.is_variadic:
                    yield variable_of(ast.Name(parameter.name), callee.scope)
