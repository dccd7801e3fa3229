"""What a list, set or dict holds once code has added to it."""

from __future__ import annotations

import ast
from dataclasses import replace

from mockfidelity.api.reals import NEVER, Frame, Instance, Real, Unknown, arms, each, is_of, union, widened
from mockfidelity.api.scopes import Definition, Scope, dotted
from mockfidelity.core.reasons import Reason
from mockfidelity.inference.engine import Api

_MUTABLE = ("builtins.list", "builtins.set", "builtins.dict")
_ADDING = frozenset({"append", "add", "appendleft", "insert", "setdefault"})
_MERGING = frozenset({"extend", "update"})
_READING = frozenset(
    {"len", "enumerate", "zip", "sorted", "reversed", "list", "tuple", "set", "dict", "any", "all", "print"}
)
_FILLED_BY_CALLEE = Unknown("the function that is given that container may add to it", code=Reason.SET_ELSEWHERE)
_FILLED_OUTSIDE = Unknown("nothing in production shows what that container holds", injected=True, code=Reason.UNBOUND)


def with_insertions(api: Api, real: Real, definition: Definition, frame: Frame) -> Real:
    """Widen the elements of a container by what is later put into the variable that it is assigned to."""
    is_display = isinstance(definition.node, ast.List | ast.Set | ast.Dict | ast.ListComp | ast.DictComp | ast.SetComp)
    match definition.node, real:
        case ast.Call(func=ast.Name(id=name), args=[], keywords=[]), Instance(args=(), exact=True) as made:
            if f"builtins.{name}" == made.cls.path in _MUTABLE:
                is_display, real = True, replace(made, args=(NEVER,) * len(made.cls.parameters))
    return union(
        _widened(api, arm, definition, frame, is_display)
        if isinstance(arm, Instance) and arm.exact and arm.args and is_of(arm, *_MUTABLE)
        else arm
        for arm in arms(real)
    )


def _widened(api: Api, real: Instance, definition: Definition, frame: Frame, is_display: bool) -> Real:
    name = dotted(definition.target)
    home = definition.scope
    while "." in name and home.parent and not home.is_class:
        home = home.parent
    if home.is_class and "." not in name:
        name = f"self.{name}"
    added = [_element(api, node, scope, frame) for scope in _within(home, name) for node in _insertions(scope, name)]
    if not is_display and real.args[-1] != NEVER:
        return replace(real, args=(*real.args[:-1], union([real.args[-1], *added]))) if added else real
    held = union([each(real.args[-1], widened) if real.args[-1] != NEVER else NEVER, *added])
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
