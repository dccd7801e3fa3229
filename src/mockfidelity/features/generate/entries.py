"""List a real's members, each with one signature or one type."""

from __future__ import annotations

import ast
from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import Enum, StrEnum, auto
from functools import partial

from mockfidelity.api.exports import exports
from mockfidelity.api.reals import (
    ANY,
    UNKNOWN_ARGUMENTS,
    ClassObject,
    Function,
    Instance,
    Member,
    MemberKind,
    ModuleObject,
    Parameter,
    Passing,
    Real,
    Record,
    Routine,
    Signature,
    Unknown,
    Wrapping,
    arms,
    each,
    is_of,
    known,
    union,
)
from mockfidelity.api.scopes import Def, Scope
from mockfidelity.core.places import Evidence
from mockfidelity.core.sightings import PROTOCOLS, Op
from mockfidelity.inference import members, naming, protocols, signatures
from mockfidelity.inference.acceptance import constructor
from mockfidelity.inference.engine import Api

# The special methods that say what can be done with an object.
_SPECIAL = {name for names in PROTOCOLS.values() for name in names}
_SPECIAL |= {"__exit__", "__aexit__", "__anext__", "__delitem__", "__call__", "__bool__"}
_ANYTHING = (Parameter("args", Passing.REST), Parameter("kwargs", Passing.KEYWORDS))
_ORDER = (Passing.POSITIONAL, Passing.EITHER, Passing.REST, Passing.KEYWORD, Passing.KEYWORDS)


class ListedKind(StrEnum):
    MODULE = "module"
    CLASS = "class"
    FUNCTION = "function"
    METHOD = "method"
    CLASS_METHOD = "class method"
    STATIC_METHOD = "static method"
    PROPERTY = "property"
    ATTRIBUTE = "attribute"
    KEY = "key"


class Manner(Enum):
    """How a call delivers its result."""

    RETURNS = auto()
    COROUTINE = auto()
    GENERATOR = auto()
    ASYNC_GENERATOR = auto()
    CONTEXT = auto()
    ASYNC_CONTEXT = auto()


@dataclass(frozen=True)
class ListedMember:
    """`value` is a type, or a call's result once awaited. `scope` is where the annotations are written."""

    name: str
    kind: ListedKind
    value: Real
    definition: Evidence | None = None
    parameters: tuple[Parameter, ...] | None = None
    manner: Manner = Manner.RETURNS
    is_read_only: bool = False
    scope: Scope | None = None
    doubt: str = ""
    # The parameters that select another overload when they are True.
    flags: tuple[str, ...] = ()


def offered(api: Api, holder: Real, also: Iterable[str] = ()) -> list[ListedMember]:
    """Return the public members of a module or an instance, and any that `also` names."""
    names = {name for name in members.listed(api, holder) if name[0] != "_" or name in _SPECIAL}
    if isinstance(holder, ModuleObject):
        names = {name for name in names if exports(api.sources, holder.name, name)}
    entries = []
    for name in sorted({*names, *also}):
        found = api.member(holder, name)
        if isinstance(found, Member) and not (name in _SPECIAL and protocols.is_disabled(found)):
            entries.append(entry(api, found))
    return entries


def keys(record: Record) -> list[ListedMember]:
    return [ListedMember(name, ListedKind.KEY, field.value()) for name, field in sorted(record.fields().items())]


def entry(api: Api, member: Member) -> ListedMember:
    name, value, definition = member.name, member.value(), naming.definition(api, member)
    is_global = isinstance(member.holder, ModuleObject)
    if isinstance(value, ModuleObject):
        return ListedMember(name, ListedKind.MODULE, value, naming.definition(api, value))
    if is_global and isinstance(value, ClassObject):
        return ListedMember(name, ListedKind.CLASS, value, naming.definition(api, value))
    doubt = value.reason if isinstance(value, Unknown) and value != ANY else ""
    is_data = member.kind is not MemberKind.METHOD
    if member.kind is MemberKind.ATTRIBUTE and isinstance(member.node, Def) and member.scope:
        # Behind an unknown decorator, the `def` is still the best account of the function.
        value, is_data = Function(member.scope.child(member.node)), False
        if not is_global and not value.scope.is_static:
            value = replace(value, receiver=ClassObject(member.holder) if value.scope.takes_class else member.holder)
    if is_data:
        kind = ListedKind.PROPERTY if member.kind is MemberKind.PROPERTY else ListedKind.ATTRIBUTE
        return ListedMember(name, kind, value, definition, is_read_only=bool(member.refuses_writes), doubt=doubt)
    plain = ListedMember(
        name, ListedKind.FUNCTION if is_global else ListedKind.METHOD, ANY, definition, _ANYTHING, doubt=doubt
    )
    callee = arms(value)[-1]
    return _callable(api, plain, callee) if isinstance(callee, Function | Routine) else plain


def _callable(api: Api, plain: ListedMember, callee: Function | Routine) -> ListedMember:
    result = api.result(callee, UNKNOWN_ARGUMENTS)
    found = replace(plain, value=result, parameters=_parameters(api, callee))
    if isinstance(callee, Function):
        found = replace(found, scope=callee.scope, definition=naming.definition(api, callee.scope))
        taken = (p for signature in signatures.signatures_of(api, callee) for p in signature.parameters)
        flags = {p.name for p in taken if getattr(p.accepts(), "literal", None) is True} if callee.overloads else ()
        found = replace(found, flags=tuple(sorted(flags)))
        if plain.kind is ListedKind.METHOD and not isinstance(callee.receiver, Instance):
            found = replace(found, kind=ListedKind.CLASS_METHOD if callee.receiver else ListedKind.STATIC_METHOD)
        is_async = isinstance(callee.scope.node, ast.AsyncFunctionDef)
        if callee.wrapping in (Wrapping.CONTEXT, Wrapping.ASYNC_CONTEXT):
            return replace(found, manner=Manner.ASYNC_CONTEXT if is_async else Manner.CONTEXT)
        if callee.scope.is_generator:
            return replace(found, manner=Manner.ASYNC_GENERATOR if is_async else Manner.GENERATOR)
    if arms(result) and all(is_of(arm, "typing.Coroutine") for arm in arms(result)):
        awaited = each(result, lambda arm: protocols.outcome(api, arm, Op.AWAIT))
        return replace(found, value=awaited, manner=Manner.COROUTINE)
    return found


def initialiser(api: Api, instance: Instance) -> ListedMember:
    """Return what a class is called with."""
    found = constructor(api, instance)
    plain = ListedMember("__init__", ListedKind.METHOD, api.none, naming.definition(api, instance), _ANYTHING)
    if isinstance(found, Unknown):
        return replace(plain, doubt=found.reason)
    if isinstance(found, Signature):
        typed = (
            replace(p, accepts=partial(api.attribute, instance, p.name)) if p.accepts() == ANY else p
            for p in found.parameters
        )
        return replace(plain, parameters=tuple(typed))
    definition = plain.definition if found.path == "builtins.object.__init__" else naming.definition(api, found.scope)
    return replace(plain, parameters=_parameters(api, found), scope=found.scope, definition=definition)


def _parameters(api: Api, callee: Function | Routine) -> tuple[Parameter, ...]:
    if isinstance(callee, Function) and callee.scope not in callee.overloads:
        return signatures.signature(api, callee, callee.scope).parameters
    return _merged([signature.parameters for signature in signatures.signatures_of(api, callee)])


def _merged(overloads: list[tuple[Parameter, ...]]) -> tuple[Parameter, ...]:
    """Return parameters that take every call which one of a stub's overloads takes."""
    if len(overloads) == 1:
        return overloads[0]
    leading = [[p for p in taken if p.passing in _ORDER[:2]] for taken in overloads]
    positions = {p.name: i for taken in leading for i, p in enumerate(taken)}
    slots: dict[object, list[Parameter]] = {i: [] for i in range(max(map(len, leading)))}
    for taken in overloads:
        for i, p in enumerate(taken):
            slot = i if p.passing in _ORDER[:2] else positions.get(p.name, p.name)
            slots.setdefault(p.passing if p.passing.is_variadic else slot, []).append(p)
    merged: list[Parameter] = []
    for alike in slots.values():
        best = next((p for p in alike if p.passing is Passing.EITHER), alike[0])
        is_required = len(alike) == len(overloads) and all(p.required for p in alike)
        if best.passing in _ORDER[:2] and merged:
            is_required &= merged[-1].required
        name = best.name + "_" * sum(p.name.rstrip("_") == best.name for p in merged)
        accepts = known(union(p.accepts() for p in alike))
        merged.append(Parameter(name, best.passing, is_required, accepts, best.annotation))
    return tuple(sorted(merged, key=lambda p: _ORDER.index(p.passing)))
