"""Whether a value is of a type, and what a call's arguments make of its type variables."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import repeat

from mockfidelity.api.reals import (
    ANY,
    NO_LITERAL,
    UNKNOWN_ARGUMENTS,
    Absent,
    Arguments,
    ClassObject,
    Data,
    Function,
    Instance,
    Partial,
    Real,
    Record,
    Routine,
    Union,
    Unknown,
    Variable,
    arms,
    each,
    is_none,
    union,
    variables,
    widened,
)
from mockfidelity.core.reasons import Reason
from mockfidelity.core.sightings import Op, Shape
from mockfidelity.inference import protocols, signatures
from mockfidelity.inference.classes import as_ancestor
from mockfidelity.inference.engine import Api

_PROMOTIONS = {
    "builtins.float": ("builtins.int",),
    "builtins.complex": ("builtins.int", "builtins.float"),
    "builtins.bytes": ("builtins.bytearray", "builtins.memoryview"),
}
_NOT_MEMBERS = frozenset({"__slots__", "__init__", "__class_getitem__", "__doc__", "__new__"})
_INTERFACES = {
    "Iterable": Op.ITERATE,
    "AsyncIterable": Op.ASYNC_ITERATE,
    "Awaitable": Op.AWAIT,
}
_INTERFACES |= {"AbstractContextManager": Op.ENTER, "AbstractAsyncContextManager": Op.ASYNC_ENTER}


def _all(answers: Iterable[bool | None]) -> bool | None:
    found = set(answers)
    return False if False in found else None if None in found else True


def _any(answers: Iterable[bool | None]) -> bool | None:
    unsure = False
    for answer in answers:
        if answer:
            return True
        unsure |= answer is None
    return None if unsure else False


def fits(api: Api, value: Real, wanted: Real) -> bool | None:
    """Tell whether a value is of a type: yes, no, or None for perhaps."""
    if isinstance(wanted, Variable):
        return fits(api, value, wanted.bound()) if wanted.bound else True
    if (
        isinstance(wanted, Data)
        or wanted == ANY
        or (isinstance(wanted, Instance) and wanted.cls.path == "builtins.object")
    ):
        return True
    if isinstance(value, Union):
        answers = {fits(api, arm, wanted) for arm in value.arms}
        return answers.pop() if len(answers) == 1 else None if answers else True
    if isinstance(wanted, Union):
        return _any(fits(api, value, arm) for arm in wanted.arms)
    if isinstance(value, Record):
        value = api.builtin("dict", exact=True)
    if isinstance(wanted, Routine):
        if isinstance(value, Instance):
            return False if isinstance(api.member(value, "__call__"), Absent) else None
        return True if isinstance(value, Function | Routine | ClassObject | Partial) else None
    if not isinstance(value, Instance):
        is_plain = isinstance(wanted, Instance) and (
            is_none(wanted) or wanted.cls.path in ("builtins.str", "builtins.int")
        )
        return False if is_plain and isinstance(value, Function | ClassObject) else None
    if isinstance(wanted, Record):
        return value.cls.derives_from("typing.Mapping")
    if isinstance(wanted, ClassObject):
        return False if value.exact and not value.cls.derives_from("builtins.type") else None
    return _instance_fits(api, value, wanted) if isinstance(wanted, Instance) else None


def _instance_fits(api: Api, value: Instance, wanted: Instance) -> bool | None:
    if wanted.cls in value.cls.mro:
        if wanted.literal is not NO_LITERAL:
            return None if value.literal is NO_LITERAL else bool(value.literal == wanted.literal)
        if not wanted.args or not value.args:
            return True
        given = as_ancestor(value, wanted.cls) or ()
        return _all(fits(api, have, want) for have, want in zip(given, wanted.args, strict=False))
    if wanted.literal is NO_LITERAL and value.cls.derives_from(*_PROMOTIONS.get(wanted.cls.path, ())):
        return True
    if wanted.cls.is_protocol:
        owners = [cls for cls in wanted.cls.mro if cls.is_protocol]
        needed = {name for cls in owners for name in cls.scope.index.names if cls.own(name)} - _NOT_MEMBERS
        lacks = any(isinstance(api.member(value, name), Absent) for name in sorted(needed))
        if lacks:
            return False
        if not wanted.args or not value.args:
            return True
        if wanted.cls.name in _INTERFACES:
            return _all(fits(api, have, want) for want, have in _corresponding(api, value, wanted))
        return None
    if any(None in cls.bases for cls in value.cls.mro) or (not value.exact and value.cls in wanted.cls.mro):
        return None
    return None if value.cls.is_interface or wanted.cls.module.name == "numbers" else False


def from_shape(api: Api, shape: Shape) -> Real:
    """Return the type of a value that a test saw."""
    if not shape.type:
        return Unknown("it is a double", code=Reason.UNTYPED)
    if shape.truth is not None:
        return api.constant(shape.truth)
    if shape.type == "builtins.dict" and shape.fields and shape.complete:
        return api.builtin("dict", api.builtin("str"), union(from_shape(api, s) for _, s in shape.fields), exact=True)
    elements = [union(from_shape(api, item) for item in shape.items)] if shape.items else []
    return api.instance(shape.type, *elements, exact=True)


def solve(api: Api, wanted: Real, given: Real, found: dict[Variable, Real]) -> None:
    """Note in `found` what the type variables in a parameter's type must be, for this argument."""
    match wanted:
        case Variable():
            # What the variable may not be says nothing of the result.
            value = union(ANY if fits(api, arm, wanted) is False else widened(arm) for arm in arms(given))
            found[wanted] = union([found[wanted], value]) if wanted in found else value
        case Union():
            plain = [arm for arm in wanted.arms if not variables(arm)]
            for arm in arms(given):
                if not any(fits(api, arm, other) for other in plain):
                    options = [
                        other for other in wanted.arms if variables(other) and fits(api, arm, other) is not False
                    ]
                    if options:
                        solve(api, min(options, key=partial(_distance, arm)), arm, found)
        case ClassObject():
            made = each(given, lambda arm: arm.of if isinstance(arm, ClassObject) else ANY)
            solve(api, wanted.of, made, found)
        case Routine():
            solve(api, wanted.signature.returns(), api.result(given, UNKNOWN_ARGUMENTS), found)
        case Instance() if wanted.args:
            for arm in arms(given):
                for want, have in _corresponding(api, arm, wanted):
                    solve(api, want, have, found)


def _distance(given: Real, option: Real) -> int:
    """Rank the members of a union that an argument may be: first a class that it derives from, last a bare variable."""
    if isinstance(given, Instance) and isinstance(option, Instance) and option.cls in given.cls.mro:
        return 0
    return 2 if isinstance(option, Variable) else 1


def _corresponding(api: Api, given: Real, wanted: Instance) -> Iterable[tuple[Real, Real]]:
    """Pair the parts of a generic type with those of an argument."""
    if isinstance(given, Unknown):
        return ((want, given) for want in wanted.args)
    if wanted.cls.is_protocol and wanted.cls.name in _INTERFACES:
        return [(wanted.args[0], protocols.outcome(api, given, _INTERFACES[wanted.cls.name]))]
    if not isinstance(given, Instance):
        return ((want, ANY) for want in wanted.args)
    if wanted.items and given.items and len(wanted.items) == len(given.items):
        return zip(wanted.items, given.items, strict=True)
    found = as_ancestor(given, wanted.cls)
    if not found and wanted.cls.is_protocol and (results := [*_results_of_methods(api, given, wanted)]):
        return results
    return zip(wanted.args, found or repeat(ANY), strict=False)


def _results_of_methods(api: Api, given: Instance, protocol: Instance) -> Iterator[tuple[Real, Real]]:
    """Pair what each method of a protocol returns with what the same call returns on an object that has it."""
    for method in protocol.cls.methods:
        with api.aside():
            declared = api.attribute(protocol, method.name)
            for signature in signatures.signatures_of(api, declared)[:1]:
                if variables(signature.returns()):
                    taken = Arguments.of(*(each.accepts() for each in signature.parameters if each.required))
                    yield signature.returns(), api.result(api.attribute(given, method.name), taken)
