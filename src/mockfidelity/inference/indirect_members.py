"""The members that a class gets through `setattr` or `__getattr__`."""

from __future__ import annotations

import ast
from dataclasses import replace
from functools import partial

from mockfidelity.api.classes import Class
from mockfidelity.api.reals import (
    ANY,
    Absent,
    Frame,
    Instance,
    Lookup,
    Member,
    MemberKind,
    Real,
    Unknown,
    doubts,
    known,
    solid,
)
from mockfidelity.core.reasons import Reason
from mockfidelity.inference import named_stores, signatures
from mockfidelity.inference.classes import specialised
from mockfidelity.inference.engine import Api


def set_by_name(api: Api, holder: Real, instance: Instance, name: str) -> Member | None:
    for cls in instance.cls.mro:
        for _, store in cls.named_stores:
            if name in named_stores.names(api, store, instance.cls):
                value = Unknown(f"{store.scope.qualname} sets {name} by name", code=Reason.DYNAMIC)
                return Member(holder, name, MemberKind.ATTRIBUTE, known(value), cls.scope, store.name)
    return None


def forwarded(api: Api, instance: Instance, owner: Class, name: str) -> Member | Absent | None:
    """Look behind a `__getattr__` that is only `return getattr(self.wrapped, name)`."""
    method = owner.method("__getattr__")
    taken = [parameter.name for parameter in signatures.written(method)] if method else []
    match method.statements if method else None:
        case [ast.Return(value=ast.Call(func=ast.Name(id="getattr"), args=[target, ast.Name(id=asked)]))]:
            if method and [asked] == taken[1:]:
                compute = partial(_behind, api, target, Frame(method, instance), name)
                with api.aside():
                    found = api.remember(("forwarded", instance, name), None, compute)
                return found if isinstance(found, Member | Absent) else None
    return None


def _behind(api: Api, target: ast.expr, frame: Frame, name: str) -> Lookup | None:
    wrapped = api.infer(target, frame)
    if len(solid(wrapped)) != 1 or doubts(wrapped):
        return None
    found = api.member(solid(wrapped)[0], name)
    # An assignment goes to the wrapper, and other code may give the wrapper members of its own.
    if isinstance(found, Absent):
        return replace(found, refuses_writes="", doubt=f"{frame.scope.qualname} only seems to forward to it")
    return replace(found, refuses_writes="") if isinstance(found, Member) else None


def dynamic(api: Api, instance: Instance, owner: Class, name: str) -> Member:
    method = owner.method("__getattr__")

    def value() -> Real:
        returns = method and method.node.returns
        real = specialised(api.annotation(returns, Frame(method)), instance, owner) if method and returns else ANY
        is_one_class = isinstance(real, Instance) and real.cls.module.name != "builtins"
        return real if is_one_class else Unknown(f"{owner.name} makes attributes in __getattr__", code=Reason.DYNAMIC)

    return Member(instance, name, MemberKind.DYNAMIC, value, owner.scope, method.node if method else None)
