"""What a list, a dict, a queue, a context variable or the like holds once code has added to it."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from mockfidelity.api.reals import (
    ANY,
    CYCLE,
    NEVER,
    ClassObject,
    Frame,
    Function,
    Instance,
    Real,
    Unknown,
    arms,
    contents,
    each,
    is_of,
    solid,
    union,
    widened,
)
from mockfidelity.api.scopes import Definition, Scope, Source, dotted
from mockfidelity.core.reasons import Reason
from mockfidelity.core.sightings import Op
from mockfidelity.inference import call_arguments, protocols, signatures
from mockfidelity.inference.engine import Api

_MUTABLE = ("builtins.list", "builtins.set", "builtins.dict")
# These give back what was put in. Their last type argument says what that is.
_HOLDERS = (
    *_MUTABLE,
    *("collections.deque", "queue.Queue", "_queue.SimpleQueue", "asyncio.queues.Queue", "_contextvars.ContextVar"),
    *("contextvars.ContextVar", "weakref.WeakValueDictionary", "weakref.WeakKeyDictionary", "_weakrefset.WeakSet"),
    *("concurrent.futures._base.Future", "_asyncio.Future"),
)
# These hold it in attributes of any name.
_BAGS = ("_thread._local", "threading.local", "types.SimpleNamespace")
_ADDING = frozenset({"append", "add", "appendleft", "insert", "setdefault"})
_PUTTING = frozenset({"put", "put_nowait", "set", "set_result"})
_MERGING = frozenset({"extend", "extendleft", "update"})
# These put their second argument in their first.
_INSERTING = ("heapq.heappush", "heapq.heapreplace", "bisect.insort")
_READING = frozenset(
    {"len", "enumerate", "zip", "sorted", "reversed", "list", "tuple", "set", "dict", "any", "all", "print"}
    | {"iter", "next", "min", "max"}
)
_READING_MODULES = ("heapq.", "bisect.", "random.", "itertools.")
_FILLED_BY_CALLEE = Unknown("the function that is given that container may add to it", code=Reason.SET_ELSEWHERE)
_FILLED_OUTSIDE = Unknown("nothing in production shows what that container holds", injected=True, code=Reason.UNBOUND)


def with_insertions(api: Api, real: Real, definition: Definition, frame: Frame) -> Real:
    """Widen the elements of a container by what is later put into the variable that it is assigned to."""
    is_display = isinstance(definition.node, ast.List | ast.Set | ast.Dict | ast.ListComp | ast.DictComp | ast.SetComp)
    if isinstance(definition.node, ast.Call) and isinstance(real, Instance) and not real.cls.module.is_project:
        if real.cls.path in _BAGS:
            return real.with_settings(bag=definition)
        if is_of(real, *_HOLDERS) and real.cls.parameters and _is_made_empty(api, definition.node, real, frame):
            first = real.args[-1] if real.args and solid(real.args[-1]) else NEVER
            keys = (NEVER,) * (len(real.cls.parameters) - 1)
            is_display, real = True, replace(real, args=(*keys, first), exact=True)
    holders = [
        arm for arm in arms(real) if isinstance(arm, Instance) and arm.exact and arm.args and is_of(arm, *_HOLDERS)
    ]
    direct: list[_Placed] = []
    inner: list[_Placed] = []
    for home, spelling in _homes(api, definition, frame) if holders else ():
        for insertion in _every_insertion(home.scope, spelling):
            if dotted(insertion.into) == spelling:
                direct.append((insertion, home))
            elif _container_around(insertion.into) == spelling:
                inner.append((insertion, home))
    filled: dict[Real, Real] = {
        arm: _with_inner_insertions(api, _widened(api, arm, definition, direct, is_display), inner) for arm in holders
    }
    return union(filled.get(arm, arm) for arm in arms(real))


def _is_made_empty(api: Api, call: ast.Call, made: Instance, frame: Frame) -> bool:
    """Tell whether a call is to the holder's own class, with no contents. A context variable may have a default."""
    with api.aside():
        is_constructed = isinstance(api.infer(call.func, frame), ClassObject)
    takes_contents = is_of(made, *_MUTABLE, "collections.deque", "typing.Mapping", "typing.AbstractSet")
    has_contents = bool(call.args) or any(keyword.arg != "maxlen" for keyword in call.keywords)
    is_typed = isinstance(call.func, ast.Subscript) and bool(made.args) and bool(solid(made.args[-1]))
    return is_constructed and not is_typed and not (takes_contents and has_contents)


def with_maker(real: Real, call: ast.Call, scope: Scope) -> Real:
    """Have a new namespace remember the call that made it, whose keywords are its members."""
    is_bag = isinstance(real, Instance) and real.cls.path in _BAGS and scope.symbol(call) in _BAGS
    if isinstance(real, Instance) and is_bag and scope.module.is_project:
        return real.with_settings(made_by=(call, scope))
    return real


def in_bag(api: Api, bag: Instance, name: str) -> Real | None:
    """Return what is put under a name in a `threading.local` or a namespace that production makes."""
    definition: Definition | None = bag.setting("bag")
    made: tuple[ast.Call, Scope] | None = bag.setting("made_by")
    if made is None:
        return None
    given = [(each.value, Frame(made[1])) for each in made[0].keywords if each.arg == name]
    for home, spelling in _homes(api, definition, Frame(definition.scope)) if definition else ():
        stores = home.scope.index.stores.get(name, [])
        given += [
            (each.node, home)
            for each in stores
            if dotted(each.target.value) == spelling and each.source is Source.VALUE and not each.unpacked
        ]
    return union([*(api.infer(node, home) for node, home in given), _FILLED_OUTSIDE]) if given else None


def _homes(api: Api, definition: Definition, frame: Frame) -> list[tuple[Frame, str]]:
    """Return the code that may change what a variable holds, each part with its own spelling of the variable."""
    name, home = dotted(definition.target), definition.scope
    while "." in name and home.parent and not home.is_class:
        home = home.parent
    last = name.rpartition(".")[2]
    spellings = [f"{holder}.{last}" for holder in ("self", "cls", home.name)] if home.is_class else [name]
    found = [(scope, spelling) for spelling in dict.fromkeys(spellings) for scope in _within(home, spelling)]
    if home.parent is None and home.module.is_project:
        # Other modules reach a global by importing it.
        for node, scope in api.references(name):
            if scope.module is not home.module and scope.symbol(node) == f"{home.path}.{name}":
                found.append((scope, dotted(node)))
    frames = [(_frame_for(scope, frame), spelling) for scope, spelling in dict.fromkeys(found)]
    return [*frames, *_callees_given(api, frame, name)] if home.module.is_project else frames


def _frame_for(scope: Scope, frame: Frame) -> Frame:
    """A function inside the frame's own sees the same arguments."""
    if scope is frame.scope:
        return frame
    return Frame(scope, outer=frame if scope.parent is frame.scope and frame.arguments else None)


def _callees_given(api: Api, frame: Frame, name: str) -> Iterator[tuple[Frame, str]]:
    """For `fill(rows)`, yield the inside of that call and its name for `rows`, if `fill` is the project's."""
    for call in _calls_given(frame.scope, name):
        with api.aside():
            callees = [arm for arm in arms(api.infer(call.func, frame)) if isinstance(arm, Function)]
        for callee in (arm for arm in callees if arm.scope.module.is_project and arm.scope not in frame.entered):
            inside = Frame(callee.scope, callee.receiver, call_arguments.of(api, call, frame), callee.closure)
            for parameter in signatures.written(callee.scope):
                given = signatures.given_for(inside, parameter.name)
                if given and given.node and dotted(given.node) == name and not parameter.passing.is_variadic:
                    yield inside, parameter.name


def _widened(api: Api, real: Instance, definition: Definition, insertions: list[_Placed], is_display: bool) -> Instance:
    name = dotted(definition.target)
    added = [_element(api, real, insertion, home) for insertion, home in insertions]
    # Whatever is added to a list or a queue may be the next to come out of it.
    join = contents if is_of(real, "typing.Mapping") else union
    if not is_display and real.args[-1] != NEVER:
        return replace(real, args=(*real.args[:-1], join([real.args[-1], *added]))) if added else real
    held = join([each(real.args[-1], widened) if real.args[-1] != NEVER else NEVER, *added])
    if held != NEVER and not is_of(real, *_MUTABLE):
        held = union([held, _FILLED_OUTSIDE])
    if held != NEVER and _calls_given(definition.scope, name):
        held = union([held, _FILLED_BY_CALLEE])
    keys = [_FILLED_OUTSIDE if added or key == NEVER else key for key in real.args[:-1]]
    return replace(real, args=(*keys, _FILLED_OUTSIDE if held == NEVER else held), items=None)


def _with_inner_insertions(api: Api, outer: Instance, insertions: list[_Placed]) -> Instance:
    """Widen the elements of the lists in a dict of lists, and the like."""

    def filled(inner: Real) -> Real:
        if not isinstance(inner, Instance) or not inner.exact or not is_of(inner, *_MUTABLE, "collections.deque"):
            return inner
        *keys, held = inner.args or (NEVER,) * len(inner.cls.parameters) or (ANY,)
        added = [_element(api, inner, insertion, home) for insertion, home in insertions]
        keys = [union([key, _FILLED_OUTSIDE]) for key in keys]
        # An inner container that is taken into a variable is filled unseen.
        return replace(inner, args=(*keys, union([held, *added, _FILLED_OUTSIDE])), items=None)

    return replace(outer, args=(*outer.args[:-1], union(map(filled, arms(outer.args[-1]))))) if insertions else outer


def extended(api: Api, statement: ast.AugAssign, frame: Frame) -> Real | None:
    """Return what `rows` is after `rows += more`, if it was a list, a set or a dict."""
    before = api.infer(statement.target, frame)
    kinds = [arm for arm in arms(before) if arm != CYCLE]
    is_display = all(isinstance(arm, Instance) and arm.exact and arm.args and is_of(arm, *_MUTABLE) for arm in kinds)
    if not kinds or not is_display or not isinstance(statement.op, ast.Add | ast.BitOr):
        return None
    merged = _Insertion(statement.target, statement.value, is_merged=True)
    return union(
        replace(arm, args=(*arm.args[:-1], union([arm.args[-1], _element(api, arm, merged, frame)])))
        for arm in kinds
        if isinstance(arm, Instance)
    )


def is_as_given(function: Scope, name: str) -> bool:
    """Tell whether a parameter still holds nothing but what its caller put in it."""
    is_rebound = len(function.index.definitions(name)) > 1
    is_filled = any(_insertions(scope, name) for scope in _within(function, name))
    return not is_rebound and not is_filled and not _calls_given(function, name)


def _calls_given(scope: Scope, name: str) -> list[ast.Call]:
    """Return a function's calls that take a variable, and may change what it holds."""
    return [
        call
        for call in (scope.nodes(ast.Call, name) if scope.is_function else [])
        if name in map(dotted, (*call.args, *(each.value for each in call.keywords if each.arg)))
        and not _only_reads(call, scope)
    ]


def _only_reads(call: ast.Call, scope: Scope) -> bool:
    """Tell whether a callee adds nothing to a container that it is given, other than what `_insertions` finds."""
    return dotted(call.func) in _READING or scope.symbol(call).startswith(_READING_MODULES)


def _within(scope: Scope, name: str) -> list[Scope]:
    if not any(f"{name}{mark}" in scope.text for mark in (".", "[", ",", " +=", " |=")):
        return []
    return [scope, *(inner for node in scope.index.nested for inner in _within(scope.child(node), name))]


class _Insertion(NamedTuple):
    """A value that is put into a container. If it `is_merged`, its own elements are."""

    into: ast.expr
    value: ast.expr
    is_merged: bool = False


# An insertion, with the frame in which its value is read.
_Placed = tuple[_Insertion, Frame]


def _insertions(scope: Scope, name: str) -> list[_Insertion]:
    return [each for each in _every_insertion(scope, name) if dotted(each.into) == name]


def _container_around(inner: ast.expr) -> str:
    """Return `groups` for `groups[key]` and for `groups.setdefault(key, [])`."""
    match inner:
        case ast.Subscript(value=outer) | ast.Call(func=ast.Attribute(value=outer, attr="setdefault" | "get")):
            return dotted(outer)
    return ""


def _every_insertion(scope: Scope, clue: str) -> Iterator[_Insertion]:
    for node in scope.nodes((ast.Call, ast.Assign, ast.AugAssign), clue):
        match node:
            case ast.Assign():
                holders = (each.value for each in node.targets if isinstance(each, ast.Subscript))
                yield from (_Insertion(holder, node.value) for holder in holders)
            case ast.AugAssign(op=ast.Add() | ast.BitOr()):
                yield _Insertion(node.target, node.value, is_merged=True)
            case ast.Call(ast.Attribute(holder, method), [*_, last]) if method in _ADDING:
                yield _Insertion(holder, last)
            case ast.Call(ast.Attribute(holder, method), [first, *_]) if method in _PUTTING:
                yield _Insertion(holder, first)
            case ast.Call(ast.Attribute(holder, method)) if method in _MERGING:
                yield from (_Insertion(holder, each, is_merged=True) for each in node.args)
                yield from (_Insertion(holder, each.value, is_merged=each.arg is None) for each in node.keywords)
            case ast.Call(args=[holder, value]) if dotted(holder) == clue and scope.symbol(node).startswith(_INSERTING):
                yield _Insertion(holder, value)


def _element(api: Api, holder: Instance, insertion: _Insertion, frame: Frame) -> Real:
    real = api.infer(insertion.value, frame)
    if not insertion.is_merged:
        return real
    if is_of(holder, "typing.Mapping"):
        return protocols.values_of(api, real)
    return protocols.outcome(api, real, Op.ITERATE)


def cached(api: Api, node: ast.expr, frame: Frame) -> Real | None:
    """Return what a function reads back from a cache that it alone fills, or None if this is no such read.

    With `if name not in clients: clients[name] = connect(name)`, the read `clients[name]` gives what `connect(name)`
    does in this very call, whatever `clients` is annotated as, and whatever other calls have put there.
    """
    match node:
        case (
            ast.Subscript(value=table, slice=key)
            | ast.Call(func=ast.Attribute(value=table, attr="get"), args=[key], keywords=[])
        ) if frame.scope.is_function and f"{dotted(table)}[" in frame.scope.text:
            name, scope = dotted(table), frame.scope
        case _:
            return None
    stores = [
        each.value
        for each in scope.nodes(ast.Assign, name)
        for target in each.targets
        if isinstance(target, ast.Subscript)
        and dotted(target.value) == name
        and ast.dump(target.slice) == ast.dump(key)
    ]
    if not name or not stores or not _starts_empty(name, scope):
        return None
    if len(stores) < sum(len(_insertions(each, name)) for each in _within(scope.module.scope, name)):
        return None
    found = [api.infer(value, frame) for value in stores]
    return union([*found, api.none] if isinstance(node, ast.Call) else found)


def _starts_empty(name: str, function: Scope) -> bool:
    """Tell whether a global, or an attribute of `self`, is only ever assigned an empty dict."""
    holder, _, last = name.rpartition(".")
    if holder:
        methods = function.parent.within(last) if function.parent and holder == function.receiver_name else []
        definitions = [each for method in methods for each in method.index.stores.get(last, [])]
        definitions += function.parent.index.definitions(last) if function.parent and methods else []
    else:
        definitions = function.index.definitions(name) or function.module.scope.index.definitions(name)
    return bool(definitions) and all(each.node and ast.unparse(each.node) in ("{}", "dict()") for each in definitions)
