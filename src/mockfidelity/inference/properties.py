"""Whether a decorator turns a method into a value, going by what the decorator is."""

from __future__ import annotations

import ast

from mockfidelity.api.classes import Class
from mockfidelity.api.reals import ClassObject, Frame, Function, Instance, Real, arms, solid
from mockfidelity.api.scopes import Scope, Source, dotted
from mockfidelity.inference.engine import Api
from mockfidelity.inference.signatures import without_receiver, written

STANDARD = ("builtins.property", "functools.cached_property", "abc.abstractproperty")


def makes_property(api: Api, method: Scope, position: int) -> bool:
    """Tell whether one of a method's decorators makes reading the attribute call the method."""
    if method.decorator_paths[position] in STANDARD:
        return True
    if not method.parent or any(parameter.required for parameter in without_receiver(written(method))):
        return False
    with api.aside():
        found = solid(api.infer(method.node.decorator_list[position], Frame(method.parent)))
        return bool(found) and all(_is_maker(api, arm) for arm in found)


def _is_maker(api: Api, decorator: Real) -> bool:
    if isinstance(decorator, Function):
        returned = [node.value for node in decorator.scope.index.returns]
        return bool(returned) and all(_is_property(api, node, decorator) for node in returned)
    return _is_property_class(api, decorator)


def _is_property(api: Api, node: ast.expr | None, maker: Function) -> bool:
    """Tell whether a function returns something like `property(wrapper)`, or an inner def under `@property`."""
    scope = maker.scope
    if isinstance(node, ast.Call):
        called = arms(api.infer(node.func, Frame(scope, outer=maker.closure)))
        return bool(called) and all(_is_property_class(api, arm) for arm in called)
    definitions = scope.index.definitions(dotted(node)) if node else []
    inner = (scope.child(d.node) for d in definitions if d.source is Source.DEF)
    return any(path in STANDARD for each in inner for path in each.decorator_paths)


def _is_property_class(api: Api, real: Real) -> bool:
    if not isinstance(real, ClassObject) or not isinstance(real.of, Instance):
        return False
    cls = real.of.cls
    if cls.derives_from(*STANDARD):
        return True
    owner, definitions = cls.find("__get__") or (cls, [])
    getters = [owner.scope.child(d.node) for d in definitions if d.source is Source.DEF]
    return any(_calls_stored_function(cls, getter) or _is_typed_as_result(api, owner, getter) for getter in getters)


def _calls_stored_function(cls: Class, getter: Scope) -> bool:
    """Tell whether `__get__` hands out something like `self.function(instance)`. A method's descriptor only binds."""
    for call in getter.nodes(ast.Call, ""):
        holder, _, name = dotted(call.func).partition(".")
        is_handed_out = isinstance(getter.parents[call], ast.Return | ast.Assign | ast.AnnAssign)
        is_stored = holder == getter.receiver_name and name and any(each.stores(name) for each in cls.mro)
        if is_handed_out and is_stored and len(call.args) == 1:
            return True
    return False


def _is_typed_as_result(api: Api, owner: Class, getter: Scope) -> bool:
    """Tell whether `__get__` gives the class's `T`, where the constructor does not take the function itself as `T`."""
    found = owner.find("__init__")
    initialiser = found and found[0].method("__init__")
    taken = without_receiver(written(initialiser)) if initialiser else ()
    if not initialiser or not getter.node.returns or not taken or not taken[0].annotation:
        return False
    result = api.annotation(getter.node.returns, Frame(getter))
    return result in owner.parameters and result not in arms(api.annotation(taken[0].annotation, Frame(initialiser)))
