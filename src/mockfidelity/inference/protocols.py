"""What `await`, `with`, iteration and subscripts give."""

from __future__ import annotations

from collections.abc import Callable

from mockfidelity.api.reals import (
    ANY,
    NEVER,
    Absent,
    Argument,
    Arguments,
    ClassObject,
    Data,
    Function,
    Instance,
    Lookup,
    Member,
    MemberKind,
    Real,
    Record,
    Unknown,
    arms,
    each,
    is_none,
    is_of,
    solid,
    union,
)
from mockfidelity.core.reasons import Reason
from mockfidelity.core.sightings import PROTOCOLS, Op
from mockfidelity.inference.classes import as_ancestor
from mockfidelity.inference.engine import Api

_NOTHING = Arguments()
_BY_METACLASS = Unknown("operations on a class itself are not checked", code=Reason.NOT_FOLLOWED)


def support(api: Api, real: Real, op: Op) -> Lookup:
    """Return the special method with which one arm serves an operation."""
    if isinstance(real, ClassObject):
        return _BY_METACLASS
    answers = []
    for name in PROTOCOLS[op]:
        found = api.member(real, name)
        if isinstance(found, Member):
            return Absent(real, name) if is_disabled(found) else found
        answers.append(found)
    return next((answer for answer in answers if isinstance(answer, Unknown)), answers[0])


def is_disabled(member: Member) -> bool:
    """Tell whether a special method exists only to refuse."""
    method = member.value()
    if member.kind is not MemberKind.METHOD:
        return is_none(method)
    if not isinstance(method, Function) or not method.scope.only_raises:
        return False
    # NotImplementedError usually leaves the method to subclasses, but no subclass is needed to be true or false.
    raised = getattr(method.scope.statements[-1], "exc", None)
    return member.name == "__bool__" or (raised is not None and method.scope.symbol(raised) == "builtins.TypeError")


def _through(api: Api, real: Real, name: str, arguments: Arguments = _NOTHING) -> Real:
    with api.aside():
        return api.result(api.attribute(real, name), arguments)


def _argument_of(api: Api, real: Real, interface: str, position: int) -> Real | None:
    given = as_ancestor(real, api.builtin(interface).cls) if isinstance(real, Instance) else None
    return given[position] if given else None


def _of_every_arm(real: Real, step: Callable[[Real], Real]) -> Real:
    """Where one arm of `str | list[Any]` holds anything, what the other holds says nothing about the whole."""
    result = each(real, step)
    is_open = ANY in arms(result) and ANY not in arms(real) and len({getattr(a, "cls", a) for a in solid(real)}) > 1
    return ANY if is_open else result


def outcome(api: Api, real: Real, op: Op) -> Real:
    """Return what awaiting, entering or iterating gives. Arms that cannot do so are passed over if another can."""

    def step(arm: Real) -> Real:
        if isinstance(arm, Data):
            return arm if op is Op.ITERATE else NEVER
        if isinstance(arm, ClassObject):
            return arm.of if op is Op.ITERATE and is_of(arm.of, "enum.Enum") else _BY_METACLASS
        if isinstance(support(api, arm, op), Absent):
            return NEVER
        if isinstance(arm, Instance) and op in (Op.AWAIT, Op.ASYNC_ENTER) and arm.setting("documented_outcome"):
            documented: Real = arm.setting("documented_outcome")
            return documented
        match op:
            case Op.AWAIT:
                if result := _argument_of(api, arm, "typing.Coroutine", 2):
                    return result
                generator = _through(api, arm, "__await__")
                unknown = Unknown("the result of awaiting it is not annotated", code=Reason.UNTYPED)
                return each(generator, lambda made: _argument_of(api, made, "typing.Generator", 2) or unknown)
            case Op.ENTER:
                return _through(api, arm, "__enter__")
            case Op.ASYNC_ENTER:
                return outcome(api, _through(api, arm, "__aenter__"), Op.AWAIT)
            case Op.ASYNC_ITERATE:
                return outcome(api, _through(api, _through(api, arm, "__aiter__"), "__anext__"), Op.AWAIT)
        return _through(api, _through(api, arm, "__iter__"), "__next__")

    result = _of_every_arm(real, step)
    return (
        Unknown(f"the real does not support {op.value}", injected=True, code=Reason.UNREACHED)
        if result == NEVER
        else result
    )


def values_of(api: Api, mapping: Real) -> Real:
    """Return what a mapping holds under any key."""
    return each(mapping, lambda arm: _argument_of(api, arm, "typing.Mapping", 1) or ANY)


def item(api: Api, real: Real, index: int | None) -> Real:
    """Return one of the values that unpacking gives."""
    return each(real, lambda arm: _fixed_item(api, arm, index) or outcome(api, arm, Op.ITERATE))


def _fixed_item(api: Api, real: Real, index: object) -> Real | None:
    if not isinstance(real, Instance) or not isinstance(index, int):
        return None
    if real.items is not None:
        return real.items[index] if -len(real.items) <= index < len(real.items) else None
    if is_of(real, "typing.NamedTuple"):
        owner = next(cls for cls in real.cls.mro if any(b and b.name == "NamedTuple" for b in cls.bases))
        fields = [name for name in owner.scope.index.names if any(d.annotation for d in owner.own(name))]
        with api.aside():
            return api.attribute(real, fields[index]) if -len(fields) <= index < len(fields) else None
    return None


def subscripted(api: Api, real: Real, key: Argument) -> Real:
    def step(arm: Real) -> Real:
        if isinstance(arm, Data):
            return arm
        if isinstance(arm, ClassObject):
            return _BY_METACLASS
        literal = Arguments((key,)).literal("", 0)
        if isinstance(arm, Record):
            if not isinstance(literal, str):
                return union(
                    [
                        *(field.value() for field in arm.fields().values()),
                        Unknown("its key is computed", code=Reason.NOT_FOLLOWED),
                    ]
                )
            found = arm.fields().get(literal)
            return (
                found.value()
                if found
                else Unknown(f"it comes from the key {literal!r}, which the real lacks", code=Reason.UNREACHED)
            )
        if isinstance(literal, str) and is_of(arm, "builtins.str", "builtins.bytes", "builtins.list", "builtins.tuple"):
            return NEVER
        if isinstance(support(api, arm, Op.SUBSCRIPT), Absent):
            return NEVER
        return _fixed_item(api, arm, literal) or _through(api, arm, "__getitem__", Arguments((key,)))

    result = _of_every_arm(real, step)
    return Unknown("the real does not take that subscript", code=Reason.UNREACHED) if result == NEVER else result
