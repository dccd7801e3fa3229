"""Look up a member on a module, a class or an instance."""

from __future__ import annotations

import ast
from dataclasses import replace
from functools import partial

from mockfidelity.api.classes import Class
from mockfidelity.api.dynamic import makes_globals
from mockfidelity.api.reals import (
    ANY,
    CYCLE,
    Absent,
    Arguments,
    ClassObject,
    Data,
    Frame,
    Function,
    Instance,
    Lazy,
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
    arms,
    doubts,
    each,
    is_of,
    known,
    solid,
    substitute,
    union,
    widened,
)
from mockfidelity.api.scopes import END, Definition, Module, Reach, Scope, Source, reaching, visible
from mockfidelity.core.reasons import Reason
from mockfidelity.inference import decorators, named_stores, names, signatures, symbols
from mockfidelity.inference.classes import specialised
from mockfidelity.inference.engine import Api
from mockfidelity.inference.questions import MemberQuestion, NamesQuestion
from mockfidelity.inference.typehints import is_vague

JSON_TYPES = ("dict", "list", "str", "int", "float")
_ITERATORS = ("typing.Iterator", "typing.Generator", "typing.AsyncIterator", "typing.AsyncGenerator")
_NEVER_ON_ITERATORS = ("__len__", "__getitem__", "__await__", "__iter__", "__aiter__", "__contains__")
_CONSTRUCTED = Unknown("whoever constructs the object may set that field", injected=True, code=Reason.UNBOUND)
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
        case Instance():
            return _of_class(api, holder, holder, holder.cls.mro, name, is_field) or _missing(
                api, holder, holder, name, understood
            )
        case ClassObject(of=Instance() as instance):
            found = _of_class(api, holder, instance, instance.cls.mro, name)
            if found is None:
                metaclass = _metaclass(api, instance)
                found = _of_class(api, metaclass, metaclass, metaclass.cls.mro, name)
            return found or _missing(api, holder, instance, name, understood)
        case Super():
            own = holder.receiver.of if isinstance(holder.receiver, ClassObject) else holder.receiver
            if isinstance(own, Instance) and holder.after in own.cls.mro:
                found = _of_class(api, holder.receiver, own, own.cls.mro[own.cls.mro.index(holder.after) + 1 :], name)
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
            own = [name for ancestor in cls.mro[:-1] for name in ancestor.scope.index.names if ancestor.own(name)]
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
    # A dependency is imported for the second look, which settles this.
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
    found = _of_class(api, holder, function := api.builtin("types.FunctionType"), function.cls.mro, name)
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
    if (proxy := instance.setting("proxy")) and _of_class(api, proxy, proxy, proxy.cls.mro, name):
        return Unknown(f"{name} belongs to the {proxy.cls.name} that stands in front of the real", code=Reason.DYNAMIC)
    if (cls.is_interface and not cls.module.is_project) or cls.path == "builtins.object":
        is_sure = instance.exact or (cls.path in _ITERATORS and name in _NEVER_ON_ITERATORS)
        if not is_sure:
            return Unknown(f"the real is only known to be a {cls.name}", code=Reason.OPEN_TYPE)
        return Absent(holder, name, certain=True)
    if not is_special(name):
        if found := _set_by_name(api, holder, instance, name):
            return found
        for ancestor in cls.mro if holder is instance else ():
            if "__getattr__" in ancestor.scope.index.names and not ancestor.path.startswith(understood):
                return _forwarded(api, instance, ancestor, name) or _dynamic(api, instance, ancestor, name)
        if reason := cls.open_because(understood):
            return Unknown(reason, code=Reason.DYNAMIC)
        if name.startswith("__"):
            return Unknown(f"{name} is a private name, which Python mangles", code=Reason.NOT_FOLLOWED)
    # What a library's metaclass or decorator adds shows on the imported class, for the second look to find.
    reason = cls.reshaped_by(understood)
    if reason and (cls.module.is_project or any(None in ancestor.bases for ancestor in cls.mro)):
        return Unknown(reason, code=Reason.DYNAMIC)
    slots = [ancestor.slots for ancestor in cls.mro[:-1] if not ancestor.is_interface]
    is_slotted = holder is instance and all(own is not None and "__dict__" not in own for own in slots)
    return Absent(holder, name, f"{cls.name} has __slots__" if slots and is_slotted else "")


def _set_by_name(api: Api, holder: Real, instance: Instance, name: str) -> Member | None:
    for cls in instance.cls.mro:
        for _, store in cls.named_stores:
            if name in named_stores.names(api, store, instance.cls):
                value = Unknown(f"{store.scope.qualname} sets {name} by name", code=Reason.DYNAMIC)
                return Member(holder, name, MemberKind.ATTRIBUTE, known(value), cls.scope, store.name)
    return None


def _forwarded(api: Api, instance: Instance, owner: Class, name: str) -> Member | Absent | None:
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


def _dynamic(api: Api, instance: Instance, owner: Class, name: str) -> Member:
    method = owner.method("__getattr__")

    def value() -> Real:
        returns = method and method.node.returns
        real = specialised(api.annotation(returns, Frame(method)), instance, owner) if method and returns else ANY
        is_one_class = isinstance(real, Instance) and real.cls.module.name != "builtins"
        return real if is_one_class else Unknown(f"{owner.name} makes attributes in __getattr__", code=Reason.DYNAMIC)

    return Member(instance, name, MemberKind.DYNAMIC, value, owner.scope, method.node if method else None)


def _of_class(
    api: Api, holder: Real, instance: Instance, line: list[Class], name: str, is_field: bool = False
) -> Member | None:
    owner, definitions = next(((cls, own) for cls in line if (own := cls.own(name))), (None, []))
    if owner and definitions[-1].source is Source.DEF:
        found = _defined(api, holder, instance, owner, definitions, name)
    else:
        stores = [store for cls in line for store in cls.stores(name)]
        slotted = next((cls for cls in line if name in (cls.slots or ())), None)
        if not definitions and not stores:
            unset = known(Unknown(f"nothing in {instance.cls.name} sets {name}", code=Reason.UNBOUND))
            return Member(holder, name, MemberKind.ATTRIBUTE, unset, slotted.scope) if slotted else None
        found = _assigned(api, holder, instance, line, owner, definitions, stores, name, is_field)
    if not instance.exact and instance.cls.module.is_project and line is instance.cls.mro:
        return replace(found, value=partial(_with_overrides, api, found, instance))
    return found


def _with_overrides(api: Api, member: Member, instance: Instance) -> Real:
    subclasses = [replace(subclass, exact=True) for subclass in api.overriding(instance, member.name)]
    holders = subclasses if member.holder == instance else map(ClassObject, subclasses)
    own = member.value()
    with api.aside():
        real = union([own, *(api.attribute(holder, member.name) for holder in holders)])
    if solid(real) and not solid(own):
        # Other subclasses, the users' too, may put something else there.
        return union([real, Unknown(f"only subclasses show what {member.name} is", code=Reason.OPEN_TYPE)])
    return real


def _bound(holder: Real, instance: Instance, real: Real) -> Real:
    if not isinstance(real, Function) or real.receiver is not None or real.scope.is_static:
        return real
    if real.scope.name == "__new__":
        return real
    if real.scope.takes_class:
        return replace(real, receiver=ClassObject(instance))
    return real if isinstance(holder, ClassObject) else replace(real, receiver=instance)


def _defined(api: Api, holder: Real, instance: Instance, owner: Class, found: list[Definition], name: str) -> Member:
    scopes = [owner.scope.child(d.node) for d in found if d.source is Source.DEF]
    frame = Frame(owner.scope)
    for definition in found:
        getter = owner.scope.child(definition.node) if definition.source is Source.DEF else None
        if getter and decorators.is_property(api, getter):
            is_fixed = "builtins.property" in getter.decorator_paths and not any(
                "setter" in scope.decorators for scope in scopes
            )
            read = partial(_property_value, api, holder, instance, partial(decorators.function, api, definition, frame))
            return Member(
                holder, name, MemberKind.PROPERTY, read, owner.scope, getter.node, "is a read-only property" * is_fixed
            )
    if scopes[-1].decorators & decorators.ACCESSORS:
        return Member(holder, name, MemberKind.PROPERTY, known(ANY), owner.scope, scopes[-1].node)
    if not owner.module.is_stub and any(cls.stores(name) for cls in instance.cls.mro):
        rebound = Unknown(f"{instance.cls.name} rebinds its method {name}", code=Reason.SET_ELSEWHERE)
        return Member(holder, name, MemberKind.ATTRIBUTE, known(rebound), owner.scope, scopes[-1].node)
    live = reaching(found, END)
    real = api.remember(
        (owner, name),
        owner.module,
        lambda: union(decorators.function(api, d, frame) for d in live if d.source is Source.DEF),
    )
    kind = MemberKind.METHOD if all(isinstance(arm, Function) for arm in arms(real)) else MemberKind.ATTRIBUTE
    bound = union(_bound(holder, instance, arm) for arm in arms(real))
    return Member(holder, name, kind, known(bound), owner.scope, scopes[-1].node)


def _property_value(api: Api, holder: Real, instance: Instance, getter: Lazy) -> Real:
    if isinstance(holder, ClassObject):
        return Unknown("a property is read on its class", code=Reason.NOT_FOLLOWED)
    producer = api.provenance.producer
    real = api.result(each(getter(), partial(_bound, holder, instance)), Arguments())
    if not instance.cls.module.is_project:
        api.provenance.producer = producer
    if any(
        isinstance(arm, Instance) and arm.cls.module.name != "builtins" and arm.cls.find("__set__")
        for arm in arms(real)
    ):
        # Such as a column, which a class's machinery puts in the method's place.
        return Unknown("the property gives a descriptor", code=Reason.DYNAMIC)
    return real


def _assigned(
    api: Api,
    holder: Real,
    instance: Instance,
    line: list[Class],
    owner: Class | None,
    definitions: list[Definition],
    stores: list[Definition],
    name: str,
    is_field: bool,
) -> Member:
    first = [*definitions, *stores][0]
    written = definitions[-1].node if definitions else None
    maker = symbols.paths(api, written.func, Frame(owner.scope)) if owner and isinstance(written, ast.Call) else set()
    if owner and isinstance(written, ast.Call) and "builtins.property" in maker:
        options = {keyword.arg: keyword.value for keyword in written.keywords} | dict(
            zip(("fget", "fset"), written.args, strict=False)
        )
        getter = partial(api.infer, options["fget"], Frame(owner.scope)) if "fget" in options else known(ANY)
        read = partial(_property_value, api, holder, instance, getter)
        refusal = "is a read-only property" * ("fset" not in options)
        return Member(holder, name, MemberKind.PROPERTY, read, owner.scope, first.target, refusal)

    def in_class() -> Real:
        assert owner
        if isinstance(written, ast.Call) and maker & {"builtins.staticmethod", "builtins.classmethod"} and written.args:
            inner = api.infer(written.args[0], Frame(owner.scope))
            return (
                inner
                if "builtins.staticmethod" in maker
                else Unknown("it is made by classmethod()", code=Reason.NOT_FOLLOWED)
            )
        values = [names.value(api, d, Frame(owner.scope)) for d in reaching(definitions, END)]
        if owner.module.is_project and isinstance(written, ast.Call) and (reason := owner.reshaped_by()):
            values = [
                Unknown(reason, code=Reason.DYNAMIC) if _may_declare_field(arm) else arm for arm in arms(union(values))
            ]
        return described(union([*values, *[_CONSTRUCTED] * is_field]))

    def described(real: Real) -> Real:
        # A function that is a field's default is copied to the instance, and so is no method.
        return union(
            arm if is_field and isinstance(arm, Function) else _described(api, holder, instance, arm)
            for arm in arms(real)
        )

    def flow(is_declared: bool = False) -> Real:
        values = [in_class()] if any(d.source is not Source.DECLARED for d in definitions) else []
        values += [names.value(api, store, _frame_of(store.scope, instance)) for store in stores if store.node]
        values += [] if is_declared else api.assigned_elsewhere(holder, name)
        real = (
            names.without_cycles(union(values))
            if values
            else Unknown(f"nothing in production sets {name}", injected=True, code=Reason.UNBOUND)
        )
        # A flag is there to be changed, so its first value chooses no overload.
        return union(widened(arm) if is_of(arm, "builtins.bool") else arm for arm in arms(real))

    def value() -> Real:
        if owner and is_of(instance, "enum.Enum") and not stores and name[0] != "_" and owner.module.name != "enum":
            return instance
        annotated = ((cls, d) for cls in line for d in (*cls.own(name), *cls.stores(name)) if d.annotation)
        declarer, declaration = next(annotated, (None, None))
        form = declaration and symbols.bare_form(api, declaration.annotation, Frame(declaration.scope))
        is_bare = form in ("Final", "ClassVar", "TypeAlias")
        if declaration is None or declaration.annotation is None or is_bare:
            return flow()
        api.note(declaration.scope, declaration.target)
        real = specialised(api.annotation(declaration.annotation, Frame(declaration.scope)), instance, declarer)
        real = substitute(real, lambda _: ANY)
        if declaration.scope.is_class:
            real = described(real)
        return api.declared(real, partial(flow, not is_vague(real)), declaration)

    module = instance.cls.module
    remembered: Lazy = partial(api.remember, (holder, name, line[0]), module, value)
    is_alias = isinstance(written, ast.Name) and owner and owner.method(written.id) and not stores
    kind = MemberKind.METHOD if is_alias and isinstance(remembered(), Function) else MemberKind.ATTRIBUTE
    return Member(holder, name, kind, remembered, owner.scope if owner else first.scope, first.target)


def _frame_of(scope: Scope, instance: Instance) -> Frame:
    if scope.parent is None or scope.parent.is_class:
        return Frame(scope, instance)
    return Frame(scope, outer=_frame_of(scope.parent, instance))


def _may_declare_field(real: Real) -> bool:
    """A decorator or a metaclass often puts something else in the place of such an object, as Django's does."""
    return isinstance(real, Instance) and real.cls.module.name != "builtins" and not real.cls.find("__get__")


def _described(api: Api, holder: Real, instance: Instance, real: Real) -> Real:
    """Apply the descriptor protocol to a value that was found on a class."""
    if isinstance(real, Instance) and real.cls.module.name != "builtins" and real.cls.find("__get__"):
        through = instance if holder == instance else api.none
        with api.aside():
            got = api.result(api.attribute(real, "__get__"), Arguments.of(through, ClassObject(instance)))
        is_read = solid(got) and all(not isinstance(arm, Unknown) and arm != real for arm in arms(got))
        return got if is_read else Unknown(f"the descriptor {real.cls.name} computes it", code=Reason.DYNAMIC)
    return _bound(holder, instance, real)
