"""Find the calls of one of production's functions that do not spell its name.

It is called by whoever it was handed to: an executor, a table of handlers, a decorator's wrapper, or a library that
keeps callbacks.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import NamedTuple

from mockfidelity.api.reals import (
    ANY,
    NEVER,
    Argument,
    Arguments,
    Frame,
    Function,
    Instance,
    Parameter,
    Passing,
    Real,
    Routine,
    Variable,
    arms,
    known,
    solid,
    substitute,
    variables,
)
from mockfidelity.api.scopes import Scope, Source, dotted, last_name
from mockfidelity.binding import forwarding, onward
from mockfidelity.binding.search import Search
from mockfidelity.binding.syntax import ancestry, origin_nodes, origins
from mockfidelity.core.sightings import Op
from mockfidelity.inference import expressions, protocols, signatures
from mockfidelity.inference.engine import Api
from mockfidelity.inference.fit import solve

# Each of these calls its first argument with an item of each of the others.
_MAPPING = frozenset({"map", "imap", "imap_unordered", "map_async"})
_MAX_REFERENCES = 12


class IndirectCall(NamedTuple):
    """The `arguments` include the receiver, unless the function `is_bound`."""

    arguments: Arguments
    is_bound: bool
    call: ast.AST
    caller: Scope


def of(api: Api, search: Search, function: Scope) -> Iterator[IndirectCall]:
    references = search.references(function.name)
    for node, scope in references if len(references) <= _MAX_REFERENCES else _near(function, references):
        with api.aside():
            meant = [arm for arm in arms(api.infer(node, Frame(scope))) if isinstance(arm, Function)]
        for referred in (each for each in meant if each.scope is function):
            for arguments, call, caller in _through(api, search, node, scope):
                yield IndirectCall(arguments, referred.receiver is not None, call, caller)
    yield from _by_decorators(api, search, function)
    yield from _by_computed_name(api, function)


def _near(function: Scope, references: list[tuple[ast.expr, Scope]]) -> list[tuple[ast.expr, Scope]]:
    """A common name is mostly something else, and inferring each is dear."""
    home = function.parent
    spelling = f"self.{function.name}" if function.receiver_name else function.name
    return [(node, scope) for node, scope in references if dotted(node) == spelling and home in (scope, scope.parent)]


_Found = tuple[Arguments, ast.AST, Scope]


def _written(api: Api, calls: Iterator[tuple[ast.Call, Scope]]) -> Iterator[_Found]:
    return ((expressions.arguments(api, call, Frame(scope)), call, scope) for call, scope in calls)


def _through(api: Api, search: Search, node: ast.expr, scope: Scope) -> Iterator[_Found]:
    """Yield the calls that come of one mention of the function."""
    parent = scope.parents[node]
    if forwarded := forwarding.forwarded_call(api, node, scope):
        yield expressions.arguments(api, forwarded, Frame(scope)), node, scope
    elif isinstance(parent, ast.Call) and last_name(parent) in _MAPPING and parent.args[:1] == [node]:
        with api.aside():
            items = [protocols.outcome(api, api.infer(each, Frame(scope)), Op.ITERATE) for each in parent.args[1:]]
        yield Arguments.of(*items), node, scope
    elif table := _table_of(node, scope):
        yield from _written(api, _calls_from(search, *table, scope))
    if isinstance(parent, ast.Assign):
        for target in (each for each in parent.targets if isinstance(each, ast.Attribute)):
            with api.aside():
                holders = solid(api.infer(target.value, Frame(scope)))
            for holder in (each for each in holders if isinstance(each, Instance)):
                yield from _written(api, _calls_of_attribute([cls.scope for cls in holder.cls.mro], target.attr))
    for home, parameter in onward.takers(api, node, scope):
        yield from _as_annotated(api, node, scope, parameter)
        if home and not home.module.is_stub and not parameter.passing.is_variadic:
            yield from _written(api, _calls_of_parameter(search, home, parameter.name))


def _as_annotated(api: Api, node: ast.expr, scope: Scope, taker: Parameter) -> Iterator[_Found]:
    """Yield what a `Callable[[Message], None]` says that a callback is given."""
    for wanted in (arm for arm in arms(taker.accepts()) if isinstance(arm, Routine)):
        taken = [each.accepts() for each in wanted.signature.parameters if each.required]
        found: dict[Variable, Real] = {}
        # In `sorted(rows, key=f)`, the other arguments say what the type variable is.
        call = next(parent for _, parent in ancestry(node, scope) if isinstance(parent, ast.Call))
        for other in (each for each in call.args if each is not node) if any(map(variables, taken)) else ():
            for _, parameter in onward.takers(api, other, scope):
                with api.aside():
                    solve(api, parameter.accepts(), api.infer(other, Frame(scope)), found)
        yield Arguments.of(*(_solved(real, found) for real in taken)), node, scope


def _solved(real: Real, found: dict[Variable, Real]) -> Real:
    return substitute(real, lambda variable: found.get(variable, ANY))


def _calls_of_parameter(search: Search, home: Scope, name: str) -> Iterator[tuple[ast.Call, Scope]]:
    """Yield the calls of what a function takes: by that name, or out of an attribute or a table that keeps it."""
    for inner in home.within(name):
        yield from ((call, inner) for call in inner.nodes(ast.Call, name) if dotted(call.func) == name)
        for read in (each for each in inner.nodes(ast.Name, name) if each.id == name):
            table, _ = _table_of(read, inner) or ("", None)
            owner = _class_around(home)
            if table.startswith("self.") and owner:
                yield from _calls_of_attribute([owner], table.removeprefix("self."))
            elif table and home.module.is_project:
                yield from _calls_from(search, table, None, inner)


def _class_around(scope: Scope | None) -> Scope | None:
    while scope and not scope.is_class:
        scope = scope.parent
    return scope


def _calls_of_attribute(classes: list[Scope], name: str) -> Iterator[tuple[ast.Call, Scope]]:
    """Yield the calls that some classes make of what they keep in `self.name`, or in a table there."""
    for method in (method for cls in classes if not cls.module.is_stub for method in cls.within(name)):
        yield from (
            (call, method) for call in method.nodes(ast.Call, name) if _is_taken_from(call, f"self.{name}", method)
        )


def _table_of(node: ast.expr, scope: Scope) -> tuple[str, object] | None:
    """Return the variable in which a value is put, alone or among others, with the literal key if it has one."""
    key: object = None
    for child, parent in ancestry(node, scope):
        match parent:
            case ast.Dict() if child in parent.values:
                key = getattr(parent.keys[parent.values.index(child)], "value", None) if key is None else key
            case ast.List() | ast.Tuple() | ast.Set() | ast.BoolOp():
                continue
            case ast.Assign(targets=[target]) | ast.AnnAssign(target=target):
                return _variable(target), getattr(getattr(target, "slice", None), "value", key)
            case ast.Call(func=ast.Attribute(value=holder, attr="append" | "add" | "setdefault" | "insert")):
                return _variable(holder), None
            case _:
                break
    return None


def _variable(node: ast.AST) -> str:
    """Return `self.handlers` for `self.handlers[name]` and for `self.handlers.setdefault(name, [])`."""
    match node:
        case ast.Subscript(value=holder) | ast.Call(func=ast.Attribute(value=holder)):
            return _variable(holder)
    return dotted(node)


def _calls_from(search: Search, table: str, key: object, home: Scope) -> Iterator[tuple[ast.Call, Scope]]:
    """Yield the calls of something that is taken out of a table, other than by another literal key."""
    name, owner = table.rpartition(".")[2], _class_around(home)
    if not name:
        return
    if owner and (table.startswith(("self.", "cls.")) or home is owner):
        spellings = {f"{holder}.{name}" for holder in ("self", "cls", owner.name)}
        places = [(scope, spellings) for scope in owner.within(name)]
    elif home.is_function and home.index.definitions(table):
        places = [(scope, {table}) for scope in home.within(name)]
    else:
        path = f"{home.module.name}.{table}"
        places = [
            (scope, {dotted(node)})
            for node, scope in search.references(name)
            if scope.module is home.module or scope.symbol(node) == path
        ]
        places += [(scope, {table}) for scope in home.module.scope.within(f"{table}(")]
    seen: set[ast.Call] = set()
    for scope, spellings in places:
        for call in scope.nodes(ast.Call, name):
            is_other_entry = isinstance(key, str) and _literal_key(call.func) not in (None, key)
            if call not in seen and not is_other_entry and any(_is_taken_from(call, each, scope) for each in spellings):
                seen.add(call)
                yield call, scope


def _literal_key(callee: ast.expr) -> object:
    match callee:
        case ast.Subscript(slice=ast.Constant(value=key)) | ast.Call(args=[ast.Constant(value=key), *_]):
            return key
    return None


def _is_taken_from(call: ast.Call, table: str, scope: Scope) -> bool:
    """`table[key](x)`, `table.get(key)(x)` and `handler(x)` in a loop over the table are, and `table.get(x)` is not."""
    if isinstance(call.func, ast.Attribute):
        return dotted(call.func) == table
    return table in origins(call.func, scope)


def _by_decorators(api: Api, search: Search, function: Scope) -> Iterator[IndirectCall]:
    """Yield what the project's own decorators call the function with, in a wrapper or out of a registry."""
    outside = Frame(function.parent or function)
    for node in function.node.decorator_list[-1:]:
        with api.aside():
            decorators = [arm for arm in arms(api.infer(node, outside)) if isinstance(arm, Function)]
        for decorator in (each for each in decorators if each.scope.module.is_project):
            taken = signatures.written(decorator.scope)[decorator.receiver is not None :]
            calls = _calls_of_parameter(search, decorator.scope, taken[0].name) if taken else iter(())
            for arguments, call, caller in _written(api, calls):
                yield IndirectCall(
                    _supplied(api, arguments, call, caller, decorator.scope, function), False, call, caller
                )


def _supplied(
    api: Api, arguments: Arguments, call: ast.AST, caller: Scope, decorator: Scope, function: Scope
) -> Arguments:
    """Keep what a wrapper adds itself. What it only hands on comes from the function's own callers."""
    assert isinstance(call, ast.Call)

    def is_handed_on(argument: Argument) -> bool:
        definitions = caller.index.definitions(dotted(argument.node)) if argument.node else []
        return caller in decorator.within("") and [each.source for each in definitions] == [Source.PARAMETER]

    given = [Argument(each.name, known(NEVER)) if is_handed_on(each) else each for each in arguments.given]
    match call.args:
        case [*_, ast.Starred(), last] if not isinstance(last, ast.Starred):
            # `function(*args, connection)` fills the last of the parameters that have no default.
            required = [
                each.name for each in signatures.written(function) if each.required and each.passing is Passing.EITHER
            ]
            given += [expressions.argument(api, name, last, Frame(caller)) for name in required[-1:]]
    return Arguments(tuple(given))


def _by_computed_name(api: Api, method: Scope) -> Iterator[IndirectCall]:
    """Yield the calls such as `getattr(self, f"on_{kind}")(event)` in a method's class, whose pattern fits its name."""
    if not method.receiver_name or method.parent is None:
        return
    own = [cls.scope for cls in api.class_at(method.parent).mro if cls.module.is_project]
    for scope in (scope for cls in own for scope in cls.within("getattr(")):
        for call in scope.nodes(ast.Call, "getattr("):
            lookups = (each for each in origin_nodes(call.func, scope, 1) if not isinstance(call.func, ast.Attribute))
            if any(fnmatchcase(method.name, _pattern(each, scope)) for each in lookups):
                yield IndirectCall(expressions.arguments(api, call, Frame(scope)), True, call, scope)


def _pattern(lookup: ast.expr, scope: Scope) -> str:
    match lookup:
        case ast.Call(func=ast.Name(id="getattr"), args=[ast.Name(id=scope.receiver_name), name, *_]):
            match name:
                case (
                    ast.JoinedStr(values=[ast.Constant(value=str() as start), *_])
                    | ast.BinOp(left=ast.Constant(value=str() as start))
                ):
                    return f"{start.partition('%')[0]}*" if start[:1].isidentifier() else ""
    return ""
