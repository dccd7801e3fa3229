"""Could a real have a member that its class does not declare? A subclass may add it, or other code may set it."""

from __future__ import annotations

import ast

from mockfidelity.api.classes import Class
from mockfidelity.api.reals import (
    Absent,
    ClassObject,
    Frame,
    Function,
    Instance,
    Member,
    MemberKind,
    Real,
    is_of,
    is_own,
    solid,
)
from mockfidelity.api.scopes import Definition, Scope, Source, dotted, last_name
from mockfidelity.binding import filling
from mockfidelity.binding.binder import Binder, may_be
from mockfidelity.binding.library_questions import instance_of
from mockfidelity.binding.search import NOWHERE, Search
from mockfidelity.binding.syntax import refers_to
from mockfidelity.core.reasons import Doubt, Reason
from mockfidelity.inference import naming

# Nobody subclasses these to add members, and their instances take no attributes.
_CLOSED = frozenset({"str", "bytes", "int", "float", "bool", "list", "dict", "set", "frozenset", "NoneType"})
_IO_BASES = ("IOBase", "RawIOBase", "BufferedIOBase", "TextIOBase")


def doubt(api: Binder, found: Absent, producer: Member | None = None) -> Doubt | None:
    """Say how the real could have the member after all. `producer` is the member that handed the real out."""
    if found.certain:
        return None
    instance = instance_of(found.holder)
    # What neither the project's protocol nor any of its classes has is likely wrong, though users may supply more.
    is_in_no_class = instance and is_own(instance) and not api.project.search.definers(found.name)
    subclass = None if is_in_no_class or _is_chosen_by_library(api, found, producer) else may_be_subclass(found)
    return subclass or _set_elsewhere(api, found, producer)


def searches(api: Binder, real: Real, producer: Member | None) -> list[Search]:
    """Return the project's source, and that of every library which defines a real or hands it out."""
    instance = instance_of(real)
    scopes: list[Scope | None] = [cls.scope for cls in instance.cls.mro] if instance else [naming.scope_of(api, real)]
    if producer:
        scopes.append(producer.scope)
    modules = {scope.module.name for scope in scopes if scope and not scope.module.is_project}
    packages = {api.sources.package(name) for name in modules - {"builtins", "typing", "abc", "_collections_abc"}}
    return [api.project.search, *map(api.project.search_of, sorted(packages))]


def subclasses(api: Binder, real: Real, name: str, producer: Member | None = None) -> list[Real]:
    """Return the subclasses that the real may be, and that have their own say about a member."""
    instance, is_special = instance_of(real), name.startswith("__")
    if instance is None or instance.exact or (is_special and instance.cls.module.name == "builtins"):
        return []
    found: list[Real] = []
    for search in searches(api, real, producer):
        for member in [name] if is_special else [name, "__getattr__"]:
            found += api.overriding(instance, member, search)
    return [*map(ClassObject, found)] if isinstance(real, ClassObject) else found


def may_be_subclass(found: Absent) -> Doubt | None:
    """Say so if the real's class is there to be subclassed, by code that we cannot search."""
    instance = instance_of(found.holder)
    if instance is None or instance.exact:
        return None
    cls = instance.cls
    if cls.module.is_project:
        text = f"{cls.name} is a protocol, and its implementations may have more"
        return Doubt(Reason.OPEN_TYPE, text) if cls.is_protocol else None
    if cls.path == "builtins.tuple":
        could_be_field = not (found.name.startswith("__") or hasattr(dict, found.name) or hasattr(list, found.name))
        return Doubt(Reason.OPEN_TYPE, "the real may be a named tuple") if could_be_field else None
    return Doubt(Reason.OPEN_TYPE, f"the real may be any subclass of {cls.name}") if _is_base_class(cls) else None


def _is_base_class(cls: Class) -> bool:
    module = cls.module.name
    # A class in an `abc` module is an interface, even where all its methods are optional.
    if module.rpartition(".")[2].lstrip("_") == "abc" or any("abstractmethod" in m.decorators for m in cls.methods):
        return True
    if module in ("io", "_io"):
        return cls.name in _IO_BASES
    return module in ("builtins", "enum") and cls.name not in _CLOSED


def _is_chosen_by_library(api: Binder, found: Absent, producer: Member | None) -> bool:
    """Tell whether an abstract real is one of its library's own classes, which we can search.

    So it is with `Client().transport`, if production never gives a Client an argument, and its `__init__` makes one.
    """
    real, holder, search = found.holder, producer and producer.holder, api.project.search
    if not (producer and isinstance(real, Instance) and isinstance(holder, Instance) and holder.exact):
        return False
    # A method may be told which class to make.
    if real.cls.module.is_project or real.cls.module.is_stub or producer.kind is MemberKind.METHOD:
        return False
    calls = [call for call, _ in search.calls(holder.cls.name)]
    if not calls or any(call.args or call.keywords for call in calls) or search.stores(producer.name):
        return False
    initialiser = holder.cls.method("__init__")
    own = {heir.name for heir in api.subclasses(real.cls, api.project.search_of(real.cls.module.name))}
    if not initialiser or own.isdisjoint(map(last_name, initialiser.nodes(ast.Call, "("))):
        return False
    # A method may still put another object in its place, which would have to come from one of these.
    plugins = api.project.plugins_of(real)
    return not search.definers(found.name) and not any(each.files(found.name, r"WORD\b") for each in plugins)


def _set_elsewhere(api: Binder, found: Absent, producer: Member | None) -> Doubt | None:
    real, name = found.holder, found.name
    instance = instance_of(real)
    if instance and instance.cls.module.name == "builtins" and (instance.exact or instance.cls.name in _CLOSED):
        return None
    if instance and instance.cls.module.is_project and (filler := filling.filler_of(api, instance, name)):
        return Doubt(Reason.SET_ELSEWHERE, f"{filler} may give {instance.cls.name} attributes by computed names")
    if NOWHERE in name:
        return None
    near = [*searches(api, real, producer), *api.project.plugins_of(real)]
    if any(search.sets_by_name(name) for search in near):
        return Doubt(Reason.SET_ELSEWHERE, f"other code sets an attribute called {name}")
    for search in dict.fromkeys([*near, *api.project.imported_libraries]):
        for store in search.stores(name):
            if _may_set(api, store, real, is_near=search in near):
                place = api.evidence(store.scope.module, store.target.lineno).place
                return Doubt(Reason.SET_ELSEWHERE, f"{place} sets {name}")
    return None


def _may_set(api: Binder, store: Definition, real: Real, is_near: bool) -> bool:
    """Tell whether an assignment such as `x.name = 1` may be done on this real.

    A library `is_near` if it defines the real, hands it out, or builds on the one that does.
    """
    target, scope = store.target.value, store.scope
    if holders := solid(api.infer(target, Frame(scope))):
        is_any_function = is_of(real, "types.FunctionType", "builtins.function")
        return any(may_be(holder, real) or (is_any_function and isinstance(holder, Function)) for holder in holders)
    if scope.module.is_project:
        return True
    is_parameter = any(each.source is Source.PARAMETER for each in scope.index.definitions(dotted(target)))
    if is_parameter and api.project.search.calls(scope.name):
        return True  # Production calls the function, and may well hand it the real.
    # Untyped code means this class if it names the class, or calls the variable after it.
    instance, variable = instance_of(real), last_name(target).lower().strip("_")
    names = [cls.name for cls in instance.cls.mro[:-1]] if instance and is_near else []
    module = scope.module
    return any(variable in name.lower() or (name in module.text and refers_to(module.tree, name)) for name in names)
