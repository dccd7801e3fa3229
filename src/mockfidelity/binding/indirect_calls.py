"""Find the calls of one of production's functions that do not spell its name.

It is called by whoever it was handed to: an executor, a table of handlers, a decorator's wrapper, or a library that
keeps callbacks.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import partial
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
    Partial,
    Passing,
    Real,
    Routine,
    Unknown,
    Variable,
    arms,
    is_of,
    is_settled,
    known,
    solid,
    substitute,
    variables,
)
from mockfidelity.api.scopes import Scope, Source, dotted, last_name
from mockfidelity.binding import forwarding, onward
from mockfidelity.binding.search import Search
from mockfidelity.binding.syntax import ancestry, origin_nodes, origins
from mockfidelity.core.reasons import Reason
from mockfidelity.core.sightings import Op
from mockfidelity.inference import acceptance, call_arguments, calls, protocols, signatures
from mockfidelity.inference.engine import Api
from mockfidelity.inference.fit import solve

# Each of these calls its first argument with an item of each of the others.
_MAPPING = frozenset({"map", "imap", "imap_unordered", "map_async", "starmap", "starmap_async"})
_MAX_REFERENCES = 12
_MAX_HOPS = 2
_DECORATED = Unknown("it may be whatever is decorated", code=Reason.NOT_FOLLOWED)
_MAYBE_FOR_ANOTHER = Unknown("a helper calls it with what several callers bring", code=Reason.NOT_FOLLOWED)


class IndirectCall(NamedTuple):
    """The `arguments` include the receiver, unless the function `is_bound`.

    `mention` is the expression that hands the function on, its decorator, or the computed part of its name.
    """

    arguments: Arguments
    is_bound: bool
    call: ast.AST
    caller: Scope
    mention: tuple[ast.expr, Scope] | None = None


def of(api: Api, search: Search, function: Scope) -> Iterator[IndirectCall]:
    references = search.references(function.name)
    for node, scope in references if len(references) <= _MAX_REFERENCES else _near(function, references):
        with api.aside():
            meant = [arm for arm in arms(api.infer(node, Frame(scope))) if isinstance(arm, Function)]
        for referred in (each for each in meant if each.scope is function):
            for arguments, call, caller in through(api, search, node, scope):
                yield IndirectCall(arguments, referred.receiver is not None, call, caller, (node, scope))
    if function.name == "__call__" and function.parent and len(search.calls(function.parent.name)) <= _MAX_REFERENCES:
        # Whoever is handed an instance may call it.
        for node, scope in search.calls(function.parent.name):
            with api.aside():
                made = [arm for arm in arms(api.infer(node, Frame(scope))) if is_of(arm, function.parent.path)]
            for arguments, call, caller in through(api, search, node, scope) if made else ():
                yield IndirectCall(arguments, True, call, caller, (node, scope))
    yield from _by_decorators(api, search, function)
    yield from _by_computed_name(api, function)


def _near(function: Scope, references: list[tuple[ast.expr, Scope]]) -> list[tuple[ast.expr, Scope]]:
    """A common name is mostly something else, and inferring each is dear."""
    home = function.parent
    spelling = f"self.{function.name}" if function.receiver_name else function.name
    return [(node, scope) for node, scope in references if dotted(node) == spelling and home in (scope, scope.parent)]


_Found = tuple[Arguments, ast.AST, Scope]


def _written(api: Api, found: Iterator[tuple[ast.Call, Scope]]) -> Iterator[_Found]:
    return ((call_arguments.of(api, call, Frame(scope)), call, scope) for call, scope in found)


def through(api: Api, search: Search, node: ast.expr, scope: Scope, hops: int = _MAX_HOPS) -> Iterator[_Found]:
    """Yield the calls that come of one mention of a function, or of a lambda. It may be handed on `hops` more times."""
    parent = scope.parents[node]
    if isinstance(parent, ast.Call) and parent.func is node:
        yield from _written(api, iter([(parent, scope)]))
    elif forwarded := forwarding.forwarded_call(api, node, scope):
        first = call_arguments.of(api, forwarded, Frame(scope))
        yield first, node, scope
        if isinstance(parent, ast.Call) and scope.symbol(parent) == "functools.partial":
            held = Partial(NEVER, replace(call_arguments.of(api, parent, Frame(scope)), given=first.given))
            for later, call, caller in through(api, search, parent, scope, hops):
                yield calls.joined(held, later), call, caller
    elif isinstance(parent, ast.Call) and parent.args[:1] == [node] and last_name(parent) in _MAPPING:
        yield from ((arguments, node, scope) for arguments in _mapped(api, parent, scope))
    elif table := _table_of(node, scope):
        yield from _written(api, _calls_from(search, *table, scope))
    if isinstance(parent, ast.Assign):
        for target in (each for each in parent.targets if isinstance(each, ast.Attribute)):
            with api.aside():
                holders = solid(api.infer(target.value, Frame(scope)))
            for holder in (each for each in holders if isinstance(each, Instance)):
                yield from _written(api, _calls_of_attribute([cls.scope for cls in holder.cls.mro], target.attr))
    if node in getattr(parent, "decorator_list", ()):
        yield Arguments.of(_DECORATED), node, scope
    if isinstance(parent, ast.Return) and hops and len(search.calls(scope.name)) <= _MAX_REFERENCES:
        for call, caller in search.calls(scope.name):
            with api.aside():
                callees = arms(api.infer(call.func, Frame(caller)))
            if any(isinstance(arm, Function) and arm.scope is scope for arm in callees):
                yield from through(api, search, call, caller, hops - 1)
    if isinstance(parent, ast.arguments) and (owner := scope.parents[parent]) in scope.index.nested:
        taking = (each for each in signatures.written(scope.child(owner)) if each.default is node)
        yield from _of_parameter(api, search, scope.child(owner), next(taking).name, hops)
    for home, parameter in onward.takers(api, node, scope):
        yield from _as_annotated(api, node, scope, parameter)
        if home and not home.module.is_stub and not parameter.passing.is_variadic:
            for arguments, call, caller in _of_parameter(api, search, home, parameter.name, hops):
                given = (_for_this_callback(api, search, each, home, node, scope) for each in arguments.given)
                yield replace(arguments, given=tuple(given)), call, caller


def _for_this_callback(
    api: Api, search: Search, argument: Argument, helper: Scope, callback: ast.expr, scope: Scope
) -> Argument:
    """Keep what a helper's other callers bring from a callback that only one of them hands it.

    With `def apply(function, value): function(value)`, the call `apply(ping, link)` gives `ping` only `link`.
    """
    called_as = helper.parent.name if helper.parent and helper.name == "__init__" else helper.name
    if not helper.module.is_project or len(search.calls(called_as)) <= 1 or is_settled(argument.real()):
        return argument
    name = dotted(argument.node) if argument.node and argument.scope is helper else ""
    if [each.source for each in helper.index.definitions(name)] == [Source.PARAMETER]:
        call = next(parent for _, parent in ancestry(callback, scope) if isinstance(parent, ast.Call))
        for node in (*call.args, *(keyword.value for keyword in call.keywords)):
            if any(home is helper and taker.name == name for home, taker in onward.takers(api, node, scope)):
                return call_arguments.one(api, argument.name, node, Frame(scope))
    return Argument(argument.name, known(_MAYBE_FOR_ANOTHER))


def _mapped(api: Api, call: ast.Call, scope: Scope) -> list[Arguments]:
    with api.aside():
        items = [protocols.outcome(api, api.infer(each, Frame(scope)), Op.ITERATE) for each in call.args[1:]]
    if not last_name(call).startswith("starmap"):
        return [Arguments.of(*items)]
    rows = (row for item in items[:1] for row in solid(item))
    return [Arguments.of(*row.items) for row in rows if isinstance(row, Instance) and row.items]


def _of_parameter(api: Api, search: Search, home: Scope, name: str, hops: int) -> Iterator[_Found]:
    """Yield the calls of what a function takes, also where the project's own hands it to another."""
    yield from _written(api, _calls_of_parameter(search, home, name))
    if not hops or not home.module.is_project or len(home.index.definitions(name)) > 1:
        return
    for read in (each for each in home.nodes(ast.Name, name) if each.id == name):
        if onward.takers(api, read, home):
            yield from through(api, search, read, home, hops - 1)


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
            owner = home.nearest_class
            if table.startswith("self.") and owner:
                yield from _calls_of_attribute([owner], table.removeprefix("self."))
            elif table and home.module.is_project:
                yield from _calls_from(search, table, None, inner)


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
            case ast.IfExp() if child is not parent.test:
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
    name, owner = table.rpartition(".")[2], home.nearest_class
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
    for node in reversed(function.node.decorator_list):
        with api.aside():
            takers = [acceptance.receiver(api, arm) for arm in arms(api.infer(node, outside))]
        supplied = [
            IndirectCall(
                _supplied(api, arguments, call, caller, decorator.scope, function),
                False,
                call,
                caller,
                (node, outside.scope),
            )
            for decorator in takers
            if isinstance(decorator, Function) and decorator.scope.module.is_project
            for taken in signatures.written(decorator.scope)[decorator.receiver is not None :][:1]
            for arguments, call, caller in _written(api, _calls_of_parameter(search, decorator.scope, taken.name))
        ]
        yield from supplied
        # The arguments from a decorator further out arrive unchanged only through one that adds none of its own.
        if not supplied or not all(each.arguments.more_positional and not each.arguments.given for each in supplied):
            return


def _supplied(
    api: Api, arguments: Arguments, call: ast.AST, caller: Scope, decorator: Scope, function: Scope
) -> Arguments:
    """Keep what a wrapper adds itself. What it only hands on comes from the function's own callers."""
    assert isinstance(call, ast.Call)

    def is_handed_on(argument: Argument) -> bool:
        definitions = caller.index.definitions(dotted(argument.node)) if argument.node else []
        return caller in decorator.within("") and [each.source for each in definitions] == [Source.PARAMETER]

    given = [Argument(each.name, known(NEVER)) if is_handed_on(each) else each for each in arguments.given]
    is_method = function.receiver_name and not function.takes_class
    if function.parent and is_method and arguments.positional and is_handed_on(arguments.positional[0]):
        # In `method(self, self.link)`, the wrapper's `self` is the method's.
        on_object = replace(Arguments.of(Instance(api.class_at(function.parent))), more_positional=True)
        frame = Frame(caller, arguments=on_object)
        for index, argument in enumerate(given):
            if argument.node and dotted(call.args[0]) in origins(argument.node, caller):
                given[index] = Argument(argument.name, partial(api.infer, argument.node, frame))
    match call.args:
        case [*_, ast.Starred(), last] if not isinstance(last, ast.Starred):
            # `function(*args, connection)` fills the last of the parameters that have no default.
            required = [
                each.name for each in signatures.written(function) if each.required and each.passing is Passing.EITHER
            ]
            given += [call_arguments.one(api, name, last, Frame(caller)) for name in required[-1:]]
    return Arguments(tuple(given), arguments.more_positional, arguments.more_keywords)


def _by_computed_name(api: Api, method: Scope) -> Iterator[IndirectCall]:
    """Yield the calls such as `getattr(self, f"on_{kind}")(event)` in a method's class, whose pattern fits its name."""
    if not method.receiver_name or method.parent is None:
        return
    own = [cls.scope for cls in api.class_at(method.parent).mro if cls.module.is_project]
    for scope in (scope for cls in own for scope in cls.within("getattr(")):
        for call in scope.nodes(ast.Call, "getattr("):
            lookups = (each for each in origin_nodes(call.func, scope, 1) if not isinstance(call.func, ast.Attribute))
            for pattern in (_pattern(each, scope) for each in lookups):
                if fnmatchcase(method.name, pattern):
                    key = ast.Constant(method.name.removeprefix(pattern.removesuffix("*")))
                    yield IndirectCall(call_arguments.of(api, call, Frame(scope)), True, call, scope, (key, scope))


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
