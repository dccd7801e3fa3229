"""Look up a member on a module, a class or an instance."""

from __future__ import annotations

from functools import partial

from mockfidelity.api.dynamic import makes_globals
from mockfidelity.api.reals import (
    ANY,
    CYCLE,
    Absent,
    ClassObject,
    Data,
    Function,
    Instance,
    Lookup,
    Member,
    MemberKind,
    ModuleObject,
    Real,
    Record,
    Routine,
    Super,
    Unknown,
    Wrapping,
    is_of,
    known,
    union,
)
from mockfidelity.api.scopes import Module, Reach, visible
from mockfidelity.core.reasons import Reason
from mockfidelity.inference import class_members, containers, indirect_members, named_tuples, names
from mockfidelity.inference.engine import Api
from mockfidelity.inference.questions import MemberQuestion, NamesQuestion

JSON_TYPES = ("dict", "list", "str", "int", "float")
_ITERATORS = ("typing.Iterator", "typing.Generator", "typing.AsyncIterator", "typing.AsyncGenerator")
_NEVER_ON_ITERATORS = ("__len__", "__getitem__", "__await__", "__iter__", "__aiter__", "__contains__")
_CACHE_MEMBERS = ("cache_clear", "cache_info", "cache_parameters", "__wrapped__")


def is_special(name: str) -> bool:
    return name.startswith("__") and name.endswith("__")


def lookup(api: Api, holder: Real, name: str) -> Lookup:
    default = partial(declared, api, holder, name)
    answer: Lookup | None = api.ask(MemberQuestion(holder, name, default))
    return default() if answer is None else answer


def declared(api: Api, holder: Real, name: str, understood: tuple[str, ...] = (), is_field: bool = False) -> Lookup:
    """Look in the source alone. An adapter lists the packages whose class machinery it has `understood`.

    It says `is_field` where a generated constructor stores the member on each instance.
    """
    match holder:
        case ModuleObject():
            return _of_module(api, holder, name)
        case Instance() if holder.cls.is_typed_dict:
            return api.member(api.builtin("dict", exact=True), name)
        case ClassObject(of=Instance() as instance) if instance.cls.is_typed_dict:
            return Unknown(f"the members of the class {instance.cls.name} are generated", code=Reason.DYNAMIC)
        case Instance() if holder.settings and holder.setting("fields") and not is_special(name):
            return named_tuples.member(holder, name)
        case Instance() if holder.settings and (held := containers.in_bag(api, holder, name)):
            return Member(holder, name, MemberKind.ATTRIBUTE, known(held), holder.cls.scope)
        case Instance():
            return class_members.find(api, holder, holder, holder.cls.mro, name, is_field) or _missing(
                api, holder, holder, name, understood
            )
        case ClassObject(of=Instance() as instance):
            found = class_members.find(api, holder, instance, instance.cls.mro, name)
            if found is None:
                metaclass = _metaclass(api, instance)
                found = class_members.find(api, metaclass, metaclass, metaclass.cls.mro, name)
            return found or _missing(api, holder, instance, name, understood)
        case Super():
            own = holder.receiver.of if isinstance(holder.receiver, ClassObject) else holder.receiver
            if isinstance(own, Instance) and holder.after in own.cls.mro:
                found = class_members.find(
                    api, holder.receiver, own, own.cls.mro[own.cls.mro.index(holder.after) + 1 :], name
                )
                if found and not (isinstance(found, Member) and found.scope and found.scope.path == "builtins.object"):
                    return found
            return Unknown(f"a subclass's other bases may supply {name}", code=Reason.OPEN_TYPE)
        case Record():
            return api.member(api.builtin("dict", api.builtin("str"), ANY, exact=True), name)
        case Data():
            is_known = any(isinstance(api.member(api.builtin(kind), name), Member) for kind in JSON_TYPES)
            return (
                Unknown("the real is JSON of any shape", code=Reason.OPEN_TYPE)
                if is_known
                else Absent(holder, name, certain=True)
            )
        case Function():
            return _of_function(api, holder, name)
        case Routine() if holder.signature.enforced and not is_special(name):
            return Absent(holder, name, certain=True)
    return holder if isinstance(holder, Unknown) else Unknown("its members cannot be read", code=Reason.UNREADABLE)


def _metaclass(api: Api, instance: Instance) -> Instance:
    """Return the standard metaclass that a class has, or that its own is likely to derive from."""
    if is_of(instance, "enum.Enum"):
        return api.builtin("enum.EnumMeta")
    is_abstract = any(cls.is_protocol or cls.scope.node.keywords for cls in instance.cls.mro)
    return api.builtin("abc.ABCMeta" if is_abstract else "type")


def listed(api: Api, holder: Real) -> list[str]:
    """Return the names of a real's members."""
    default = partial(_declared_names, api, holder)
    answer: list[str] | None = api.ask(NamesQuestion(holder, default))
    return sorted(set(default() if answer is None else answer))


def _declared_names(api: Api, holder: Real, depth: int = 3) -> list[str]:
    match holder:
        case ModuleObject() if isinstance(module := api.sources.module(holder.name), Module):
            index = module.scope.index
            stars = [ModuleObject(module.imported(star)) for star in index.stars if depth]
            own = [name for name, definitions in index.names.items() if visible(definitions)]
            return own + [name for star in stars for name in _declared_names(api, star, depth - 1)]
        case Instance(cls=cls) | ClassObject(of=Instance(cls=cls)):
            own = [name for ancestor in cls.mro[:-1] for name in ancestor.members if ancestor.own(name)]
            return own + [store.target.attr for ancestor in cls.mro for store in ancestor.stores(None)]
        case Record():
            return _declared_names(api, api.builtin("dict"))
    return []


def _of_module(api: Api, holder: ModuleObject, name: str) -> Lookup:
    module = api.sources.module(holder.name)
    if isinstance(module, Unknown):
        return module
    real = names.in_module(api, module, name)
    if (real in (None, CYCLE) or isinstance(real, names.Elsewhere)) and api.sources.exists(f"{holder.name}.{name}"):
        return Member(holder, name, MemberKind.ATTRIBUTE, known(api.module(f"{holder.name}.{name}")))
    if real is not None:
        if isinstance(real, names.Elsewhere):
            return real
        outside = api.assigned_elsewhere(holder, name) if not isinstance(real, ClassObject | ModuleObject) else []
        value = (
            Unknown("production rebinds that name", code=Reason.SET_ELSEWHERE)
            if outside and isinstance(real, Function)
            else union([real, *outside])
        )
        definition = next(reversed(visible(module.scope.index.definitions(name))), None)
        kind = MemberKind.METHOD if isinstance(value, Function) else MemberKind.ATTRIBUTE
        return Member(holder, name, kind, known(value), module.scope, definition.target if definition else None)
    if is_special(name):
        return declared(api, api.builtin("types.ModuleType"), name)
    # A dependency is imported to confirm a finding, which settles this.
    if module.is_project and _makes_names(api, module):
        return Unknown(f"{module.name} makes names at run time", code=Reason.DYNAMIC)
    return Absent(holder, name)


def _makes_names(api: Api, module: Module | Unknown, depth: int = 4) -> bool:
    """Tell whether a module may have names that no source shows, as one generated by protobuf does."""
    if isinstance(module, Unknown) or "__getattr__" in module.scope.index.names or makes_globals(module):
        return True
    starred = (api.sources.module(module.imported(star)) for star in module.scope.index.stars)
    return depth > 0 and any(_makes_names(api, source, depth - 1) for source in starred)


def _of_function(api: Api, holder: Function, name: str) -> Lookup:
    if holder.wrapping is Wrapping.CACHED and name in _CACHE_MEMBERS:
        return api.member(api.instance("functools._lru_cache_wrapper"), name)
    found = class_members.find(api, holder, function := api.builtin("types.FunctionType"), function.cls.mro, name)
    if found:
        return found
    if holder.decorated or name in ("__self__", "__func__", "__wrapped__"):
        return Unknown(f"a decorator may give {holder.scope.qualname} attributes", code=Reason.DYNAMIC)
    return Absent(holder, name)


def _missing(api: Api, holder: Real, instance: Instance, name: str, understood: tuple[str, ...]) -> Lookup:
    cls = instance.cls
    if any(d.reach is Reach.ELSEWHERE for a in cls.mro for d in a.scope.index.definitions(name)):
        return Unknown(
            f"{cls.name}.{name} exists only on other platforms or Python versions", code=Reason.OTHER_PLATFORM
        )
    if holder is instance and cls.derives_from("builtins.type"):
        return Unknown(f"an instance of {cls.name} is a class, which may have any member", code=Reason.OPEN_TYPE)
    if (proxy := instance.setting("proxy")) and class_members.find(api, proxy, proxy, proxy.cls.mro, name):
        return Unknown(f"{name} belongs to the {proxy.cls.name} that stands in front of the real", code=Reason.DYNAMIC)
    if (cls.is_interface and not cls.module.is_project) or cls.path == "builtins.object":
        is_sure = instance.exact or (cls.path in _ITERATORS and name in _NEVER_ON_ITERATORS)
        if not is_sure:
            return Unknown(f"the real is only known to be a {cls.name}", code=Reason.OPEN_TYPE)
        return Absent(holder, name, certain=True)
    if not is_special(name):
        if found := indirect_members.set_by_name(api, holder, instance, name):
            return found
        for ancestor in cls.mro if holder is instance else ():
            if "__getattr__" in ancestor.scope.index.names and not ancestor.path.startswith(understood):
                # Some exist only to give a better message.
                if indirect_members.only_refuses(ancestor):
                    break
                behind = indirect_members.forwarded(api, instance, ancestor, name)
                return behind or indirect_members.dynamic(api, instance, ancestor, name)
        if reason := cls.open_because(understood):
            return Unknown(reason, code=Reason.DYNAMIC)
        if listed := indirect_members.listed_by_subclass(api, instance, name):
            return listed
        if name.startswith("__"):
            return Unknown(f"{name} is a private name, which Python mangles", code=Reason.NOT_FOLLOWED)
    # What a library's metaclass or decorator adds shows on the imported class, where confirmation finds it.
    reason = cls.reshaped_by(understood)
    if reason and (cls.module.is_project or any(None in ancestor.bases for ancestor in cls.mro)):
        return Unknown(reason, code=Reason.DYNAMIC)
    slots = [ancestor.slots for ancestor in cls.mro[:-1] if not ancestor.is_interface]
    is_slotted = holder is instance and all(own is not None and "__dict__" not in own for own in slots)
    doubt = "" if is_special(name) else indirect_members.doubt_about_lists(cls, understood)
    return Absent(holder, name, f"{cls.name} has __slots__" if slots and is_slotted else "", doubt=doubt)
