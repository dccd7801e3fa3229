"""The members that a class gets through `setattr` or `__getattr__`."""

from __future__ import annotations

import ast
from dataclasses import replace
from functools import partial

from mockfidelity.api.classes import Class
from mockfidelity.api.reals import (
    ANY,
    Absent,
    ClassObject,
    Frame,
    Function,
    Instance,
    Lookup,
    Member,
    MemberKind,
    Real,
    Unknown,
    doubts,
    solid,
    union,
)
from mockfidelity.api.scopes import Scope, last_name
from mockfidelity.core.reasons import Reason
from mockfidelity.inference import named_stores, signatures
from mockfidelity.inference.classes import specialised
from mockfidelity.inference.engine import Api


def set_by_name(api: Api, holder: Real, instance: Instance, name: str) -> Member | None:
    for cls in instance.cls.mro:
        for _, store in cls.named_stores:
            if name in named_stores.names(api, store, instance.cls):
                value = partial(_value_by_name, api, holder, instance, name)
                return Member(holder, name, MemberKind.ATTRIBUTE, value, cls.scope, store.name)
    return None


def _value_by_name(api: Api, holder: Real, instance: Instance, name: str) -> Real:
    found = named_stores.values(api, instance, name)
    written = (store.name for cls in instance.cls.mro for _, store in cls.named_stores)
    if found and all(isinstance(each, ast.Constant) for each in written):
        return union([*found, *api.assigned_elsewhere(holder, name)])
    return Unknown(f"{instance.cls.name} sets {name} by name", code=Reason.DYNAMIC)


def listed_by_subclass(api: Api, instance: Instance, name: str) -> Unknown | None:
    """Where `self.fields` names the attributes to set, each subclass has a say."""
    stores = [store for cls in instance.cls.mro if cls.module.is_project for _, store in cls.computed_stores]
    for heir in api.subclasses(instance.cls) if stores and not instance.exact else ():
        if any(not {name, None}.isdisjoint(named_stores.names(api, store, heir)) for store in stores):
            return Unknown(f"the subclass {heir.name} may set {name} by name", code=Reason.DYNAMIC)
    return None


def doubt_about_lists(cls: Class, understood: tuple[str, ...]) -> str:
    """Say why a class that sets the attributes that it lists may have more than those."""
    read = (each for each in cls.mro if not each.module.is_stub and not each.path.startswith(understood))
    setters = (method.qualname for each in read for method, _ in each.computed_stores)
    return next((f"{setter} sets attributes from a list that other code may extend" for setter in setters), "")


def only_refuses(owner: Class) -> bool:
    """Tell whether a class's `__getattr__` never does anything but raise AttributeError."""
    method = owner.method("__getattr__")
    if method is None or method.module.is_stub or not method.only_raises:
        return False
    return all(
        each.exc is not None and last_name(each.exc) == "AttributeError" for each in method.nodes(ast.Raise, "raise")
    )


def forwarded(api: Api, instance: Instance, owner: Class, name: str) -> Member | Absent | None:
    """Look behind a `__getattr__` that begins with `getattr(self.wrapped, name)`, and so has no more than that has."""
    method = owner.method("__getattr__")
    taken = [parameter.name for parameter in signatures.written(method)] if method else []
    first = method.statements[0] if method and method.statements else None
    match first.value if isinstance(first, ast.Return | ast.Assign) else None:
        case ast.Call(func=ast.Name(id="getattr"), args=[target, ast.Name(id=asked)]):
            if method and [asked] == taken[1:]:
                compute = partial(_behind, api, target, Frame(method, instance), name)
                with api.aside():
                    found = api.remember(("forwarded", instance, name), None, compute)
                # What is not returned at once may be changed first.
                is_handed_on = isinstance(found, Member) and isinstance(first, ast.Return)
                return found if is_handed_on or isinstance(found, Absent) else None
    return None


def _behind(api: Api, target: ast.expr, frame: Frame, name: str) -> Lookup | None:
    wrapped = api.infer(target, frame)
    found = [] if doubts(wrapped) else [api.member(arm, name) for arm in solid(wrapped)]
    # An assignment goes to the wrapper, and other code may give the wrapper members of its own.
    match found:
        case [Member() as only]:
            return replace(only, refuses_writes="")
        case [Absent() as first, *rest] if all(isinstance(each, Absent) for each in rest):
            return replace(first, refuses_writes="", doubt=f"{frame.scope.qualname} only seems to forward to it")
    return None


def dynamic(api: Api, instance: Instance, owner: Class, name: str) -> Member:
    method = owner.method("__getattr__")

    def value() -> Real:
        returns = method and method.node.returns
        real = specialised(api.annotation(returns, Frame(method)), instance, owner) if method and returns else ANY
        is_one_class = isinstance(real, Instance) and real.cls.module.name != "builtins"
        return real if is_one_class else Unknown(f"{owner.name} makes attributes in __getattr__", code=Reason.DYNAMIC)

    found = Member(instance, name, MemberKind.DYNAMIC, value, owner.scope, method.node if method else None)
    is_public = method is not None and method.node.returns is not None and not name.startswith("_")
    return replace(found, is_for_any_name=bool(method and is_public and _makes_one_for_any_name(api, method, instance)))


def _makes_one_for_any_name(api: Api, method: Scope, instance: Instance, hops: int = 2) -> bool:
    """Tell whether a method does nothing but refuse private names, and construct something for any other."""
    for statement in method.statements[:-1]:
        match statement:
            case ast.If(test=ast.Call(func=ast.Attribute(attr="startswith"), args=[ast.Constant(value="_" | "__")])):
                continue
            case _:
                return False
    match method.statements[-1:]:
        case [ast.Return(value=ast.Call(func=callee))]:
            with api.aside():
                called = api.infer(callee, Frame(method, instance))
        case [ast.Return(value=ast.Subscript(value=ast.Name(id=method.receiver_name)))]:
            with api.aside():
                called = api.attribute(instance, "__getitem__")
        case _:
            return False
    if isinstance(called, Function):
        return hops > 0 and _makes_one_for_any_name(api, called.scope, instance, hops - 1)
    return isinstance(called, ClassObject)
