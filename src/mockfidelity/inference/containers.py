"""What a list, a dict, a queue, a context variable or the like holds once code has added to it."""

from __future__ import annotations

import ast
from dataclasses import replace

from mockfidelity.api.reals import (
    NEVER,
    ClassObject,
    Frame,
    Instance,
    Real,
    Unknown,
    arms,
    each,
    is_of,
    solid,
    union,
    widened,
)
from mockfidelity.api.scopes import Definition, Scope, Source, dotted
from mockfidelity.core.reasons import Reason
from mockfidelity.inference.engine import Api

_MUTABLE = ("builtins.list", "builtins.set", "builtins.dict")
# These give back what was put in. Their last type argument says what that is.
_HOLDERS = (
    *_MUTABLE,
    *("collections.deque", "queue.Queue", "_queue.SimpleQueue", "asyncio.queues.Queue", "_contextvars.ContextVar"),
    *("contextvars.ContextVar", "weakref.WeakValueDictionary", "weakref.WeakKeyDictionary", "_weakrefset.WeakSet"),
)
# These hold it in attributes of any name.
_BAGS = ("_thread._local", "threading.local", "types.SimpleNamespace")
_ADDING = frozenset({"append", "add", "appendleft", "insert", "setdefault"})
_PUTTING = frozenset({"put", "put_nowait", "set"})
_MERGING = frozenset({"extend", "update"})
_READING = frozenset(
    {"len", "enumerate", "zip", "sorted", "reversed", "list", "tuple", "set", "dict", "any", "all", "print"}
)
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
    return union(
        _widened(api, arm, definition, frame, is_display)
        if isinstance(arm, Instance) and arm.exact and arm.args and is_of(arm, *_HOLDERS)
        else arm
        for arm in arms(real)
    )


def _is_made_empty(api: Api, call: ast.Call, made: Instance, frame: Frame) -> bool:
    """Tell whether a call is to the holder's own class, with no contents. A context variable may have a default."""
    with api.aside():
        is_constructed = isinstance(api.infer(call.func, frame), ClassObject)
    takes_contents = is_of(made, *_MUTABLE, "collections.deque", "typing.Mapping", "typing.AbstractSet")
    has_contents = bool(call.args) or any(keyword.arg != "maxlen" for keyword in call.keywords)
    is_typed = isinstance(call.func, ast.Subscript) and bool(made.args) and bool(solid(made.args[-1]))
    return is_constructed and not is_typed and not (takes_contents and has_contents)


def in_bag(api: Api, bag: Instance, name: str) -> Real | None:
    """Return what is put under a name in a `threading.local` or a namespace that a variable holds."""
    definition: Definition | None = bag.setting("bag")
    if definition is None or not definition.scope.module.is_project:
        return None
    given = [(each.value, definition.scope) for each in definition.node.keywords if each.arg == name]
    for scope, spelling in _homes(api, definition):
        stores = scope.index.stores.get(name, [])
        given += [
            (each.node, scope)
            for each in stores
            if dotted(each.target.value) == spelling and each.source is Source.VALUE and not each.unpacked
        ]
    return union([*(api.infer(node, Frame(scope)) for node, scope in given), _FILLED_OUTSIDE]) if given else None


def _homes(api: Api, definition: Definition) -> list[tuple[Scope, str]]:
    """Return the scopes that may change what a variable holds, each with its own spelling of the variable."""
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
    return [*dict.fromkeys(found)]


def _widened(api: Api, real: Instance, definition: Definition, frame: Frame, is_display: bool) -> Real:
    name = dotted(definition.target)
    added = [
        _element(api, node, scope, frame)
        for scope, spelling in _homes(api, definition)
        for node in _insertions(scope, spelling)
    ]
    if not is_display and real.args[-1] != NEVER:
        return replace(real, args=(*real.args[:-1], union([real.args[-1], *added]))) if added else real
    held = union([each(real.args[-1], widened) if real.args[-1] != NEVER else NEVER, *added])
    if held != NEVER and not is_of(real, *_MUTABLE):
        held = union([held, _FILLED_OUTSIDE])
    if held != NEVER and _is_passed(definition.scope, name):
        held = union([held, _FILLED_BY_CALLEE])
    keys = [_FILLED_OUTSIDE if added or key == NEVER else key for key in real.args[:-1]]
    return replace(real, args=(*keys, _FILLED_OUTSIDE if held == NEVER else held), items=None)


def _is_passed(scope: Scope, name: str) -> bool:
    calls = scope.nodes(ast.Call, name) if scope.is_function else []
    given = (
        node
        for call in calls
        if dotted(call.func) not in _READING
        for node in (*call.args, *(k.value for k in call.keywords if k.arg))
    )
    return any(dotted(node) == name for node in given)


def _within(scope: Scope, name: str) -> list[Scope]:
    if f"{name}." not in scope.text and f"{name}[" not in scope.text:
        return []
    return [scope, *(inner for node in scope.index.nested for inner in _within(scope.child(node), name))]


def _insertions(scope: Scope, name: str) -> list[ast.expr | None]:
    """Return the values put into a container, with None for a merge."""
    found: list[ast.expr | None] = []
    for node in scope.nodes((ast.Call, ast.Assign), name):
        if isinstance(node, ast.Assign):
            if any(isinstance(target, ast.Subscript) and dotted(target.value) == name for target in node.targets):
                found.append(node.value)
        elif isinstance(node.func, ast.Attribute) and dotted(node.func.value) == name:
            if node.func.attr in _ADDING and node.args:
                found.append(node.args[-1])
            elif node.func.attr in _PUTTING and node.args:
                found.append(node.args[0])
            elif node.func.attr in _MERGING:
                found.append(None)
    return found


def _element(api: Api, node: ast.expr | None, scope: Scope, frame: Frame) -> Real:
    if node is None:
        return Unknown("other containers are merged into that one", code=Reason.NOT_FOLLOWED)
    return api.infer(node, frame if scope is frame.scope else Frame(scope))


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
