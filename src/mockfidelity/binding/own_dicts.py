"""The keys of a dict that the project's own function writes out, where a double stands in for that function."""

from __future__ import annotations

import ast
from functools import partial

from mockfidelity.api.reals import (
    Field,
    Frame,
    Function,
    Instance,
    Proof,
    Real,
    Record,
    arms,
    is_none,
    is_of,
    solid,
    union,
    widened,
)
from mockfidelity.api.scopes import Scope, Source, dotted
from mockfidelity.binding import usage
from mockfidelity.inference.engine import Api

_READERS = frozenset({"get", "items", "keys", "values", "pop"})
_READING_BUILTINS = frozenset({"len", "print", "str", "repr", "bool", "sorted", "list", "isinstance"})
_MAX_HANDOVERS = 3

# Each key's values, as the function writes them.
Entries = dict[str, list[ast.expr]]


def refined(api: Api, call: ast.Call, frame: Frame, real: Real) -> Real:
    """Return a call's result as a record, if the callee's source has every key and the caller adds none."""
    with api.aside():
        callee = api.infer(call.func, frame)
    if not isinstance(callee, Function) or not callee.scope.module.is_project or callee.decorated:
        return real
    is_awaited = is_of(real, "typing.Coroutine")
    made = getattr(real, "args", (real,))[-1] if is_awaited else real
    if not all(is_of(arm, "typing.Mapping") for arm in solid(made)) or not (entries := _returned(callee.scope)):
        return real
    value = frame.scope.parents.get(call) if is_awaited else call
    if not isinstance(value, ast.Await | ast.Call) or not _is_only_read(api, value, frame.scope, _MAX_HANDOVERS):
        return real
    inside = Frame(callee.scope, callee.receiver, outer=callee.closure)
    fields = {key: Field(partial(_value, api, nodes, inside)) for key, nodes in entries.items()}
    record = union([Record(callee.path, Proof.LITERALS, lambda: fields, callee.scope), *filter(is_none, arms(made))])
    return api.coroutine(record) if is_awaited else record


def _value(api: Api, nodes: list[ast.expr], frame: Frame) -> Real:
    """A container under a key may be filled after it is written, so it is only known by its class."""
    with api.aside():
        found = union(api.infer(node, frame) for node in nodes)
    return union(Instance(arm.cls) if isinstance(arm, Instance) and arm.args else widened(arm) for arm in arms(found))


def _returned(scope: Scope) -> Entries | None:
    """Return the entries of all the dicts that a function returns, unless any may have a key that is not written."""
    entries: Entries = {}
    for node in (each.value for each in scope.index.returns):
        is_nothing = node is None or (isinstance(node, ast.Constant) and node.value is None)
        pairs = [] if is_nothing else _built(node.id, scope) if isinstance(node, ast.Name) else written(node)
        for key, value in pairs:
            if not (isinstance(key, ast.Constant) and isinstance(key.value, str) and value):
                return None
            entries.setdefault(key.value, []).append(value)
    return None if scope.is_generator else entries


Pair = tuple[ast.expr | None, ast.expr | None]
_UNWRITTEN: list[Pair] = [(None, None)]


def written(node: ast.AST | None) -> list[Pair]:
    """Return the keys and values of `{...}` or `dict(...)`."""
    match node:
        case ast.Dict():
            return list(zip(node.keys, node.values, strict=True))
        case ast.Call(func=ast.Name(id="dict"), args=[]):
            return [(ast.Constant(keyword.arg), keyword.value) for keyword in node.keywords]
    return _UNWRITTEN


def entries_of(node: ast.expr, scope: Scope) -> Entries:
    """Return what a dict display, or a local that is given one, has under literal keys. It may have other keys too."""
    name = node.id if isinstance(node, ast.Name) else ""
    pairs = [pair for each in scope.index.definitions(name) for pair in written(each.node)] if name else written(node)
    for each in scope.nodes((ast.Assign, ast.Call), name) if name and pairs != _UNWRITTEN else ():
        match each:
            case ast.Assign(targets=[ast.Subscript(value=ast.Name(id=holder), slice=key)]) if holder == name:
                pairs.append((key, each.value))
            case ast.Call(ast.Attribute(ast.Name(id=holder), "setdefault"), [key, value]) if holder == name:
                pairs.append((key, value))
            case ast.Call(ast.Attribute(ast.Name(id=holder), "update")) if holder == name:
                pairs += [(ast.Constant(keyword.arg), keyword.value) for keyword in each.keywords]
                pairs += [pair for given in each.args for pair in written(given)]
    entries: Entries = {}
    for key_node, value_node in pairs:
        if isinstance(key_node, ast.Constant) and isinstance(key_node.value, str) and value_node:
            entries.setdefault(key_node.value, []).append(value_node)
    return entries


def _built(name: str, scope: Scope) -> list[Pair]:
    """Return the entries of a local that starts as a display, and is then only read, returned or given keys."""
    definitions = scope.index.definitions(name)
    if (
        not definitions
        or name in scope.index.outer_names
        or any(d.source is not Source.VALUE or d.unpacked for d in definitions)
    ):
        return _UNWRITTEN
    pairs = [pair for definition in definitions for pair in written(definition.node)]
    for inner in scope.within(name):
        for node in (each for each in inner.nodes(ast.Name, name) if each.id == name):
            parent = inner.parents[node]
            if inner is not scope:
                return _UNWRITTEN
            if isinstance(parent, ast.Subscript) and isinstance(parent.ctx, ast.Store):
                pairs.append((parent.slice, getattr(scope.parents[parent], "value", None)))
            elif isinstance(node.ctx, ast.Store):
                pairs += _UNWRITTEN if len(getattr(parent, "targets", ())) > 1 else []
            elif not (isinstance(parent, ast.Return) or _is_read(node, parent)):
                return _UNWRITTEN
    return pairs


def _is_read(node: ast.expr, parent: ast.AST) -> bool:
    match parent:
        case ast.Subscript():
            return isinstance(parent.ctx, ast.Load)
        case ast.Attribute():
            return parent.attr in _READERS
        case ast.Call():
            return dotted(parent.func) in _READING_BUILTINS
        case ast.IfExp():
            return parent.test is node
    return isinstance(parent, ast.Compare | ast.UnaryOp | ast.If | ast.For | ast.comprehension | ast.FormattedValue)


def _is_only_read(api: Api, node: ast.expr, scope: Scope, depth: int) -> bool:
    """Tell whether nothing can add a key to a value, here or in the locals and parameters that it is put in."""
    if node not in scope.parents or _is_read(node, scope.parents[node]):
        return node in scope.parents
    later = list(usage.destinations(api, node, scope)) if depth else []
    local = [variable for variable in later if variable and "." not in variable[1]]
    reads = (read for variable in local for read in usage.reads(api, variable))
    return bool(later) and later == local and all(_is_only_read(api, *read, depth - 1) for read in reads)
