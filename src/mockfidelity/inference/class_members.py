"""What a member is that a class, or one of its methods, defines."""

from __future__ import annotations

import ast
from dataclasses import replace
from functools import partial

from mockfidelity.api.classes import Class
from mockfidelity.api.reals import (
    ANY,
    Arguments,
    ClassObject,
    Frame,
    Function,
    Instance,
    Lazy,
    Member,
    MemberKind,
    Real,
    Unknown,
    arms,
    each,
    is_of,
    known,
    solid,
    substitute,
    union,
    widened,
)
from mockfidelity.api.scopes import END, Definition, Scope, Source, reaching
from mockfidelity.core.reasons import Reason
from mockfidelity.inference import decorators, named_stores, names, symbols
from mockfidelity.inference.classes import specialised
from mockfidelity.inference.engine import Api
from mockfidelity.inference.typehints import is_vague

# These make a field of the value that is written for it, and do nothing else to that.
_RECORDS = ("dataclasses.", "attr.", "attrs.")
_CONSTRUCTED = Unknown("whoever constructs the object may set that field", injected=True, code=Reason.UNBOUND)


def find(
    api: Api, holder: Real, instance: Instance, line: list[Class], name: str, is_field: bool = False
) -> Member | None:
    """Look through a `line` of classes. `holder` is the instance, or its class."""
    declarers = [cls for cls in line if name in cls.members]
    owner, definitions = next(((cls, own) for cls in declarers if (own := cls.own(name))), (None, []))
    if owner and definitions[-1].source is Source.DEF:
        found = _defined(api, holder, instance, owner, definitions, name)
    else:
        stores = [store for cls in line for store in cls.stores(name)]
        slotted = next((cls for cls in declarers if name in (cls.slots or ())), None)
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
            is_writable = any("writable" in scope.declared.labels for scope in scopes)
            is_fixed = "builtins.property" in getter.decorator_paths and not is_writable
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
        if (
            owner.module.is_project
            and isinstance(written, ast.Call)
            and (reason := owner.reshaped_by(_RECORDS if is_field else ()))
        ):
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
        if not is_declared:
            values += named_stores.values(api, instance, name) + api.assigned_elsewhere(holder, name)
        if is_field and not is_declared and (passed := api.passed_for_field(instance, name)):
            values += [*passed, _CONSTRUCTED]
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
