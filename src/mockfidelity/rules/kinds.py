"""Rules about members that exist, but are another kind of thing than production takes them for."""

from __future__ import annotations

from collections.abc import Iterator

from mockfidelity.api.reals import Absent, Function, Member, MemberKind, Routine, arms, is_of
from mockfidelity.binding.syntax import Context
from mockfidelity.binding.use import Use
from mockfidelity.core.findings import Rule, Severity
from mockfidelity.core.sightings import Op, Shape
from mockfidelity.inference.naming import describe
from mockfidelity.rules.rule import Violation

_DATA = frozenset(
    f"builtins.{name}" for name in ("str", "bytes", "int", "float", "bool", "list", "dict", "tuple", "set")
)


def _is_data(shape: Shape | None) -> bool:
    return shape is not None and shape.type in _DATA


def _is_refused(use: Use) -> bool:
    """Tell whether the operand cannot serve the use, or is compared or formatted as if it were data."""
    if use.op is Op.OPERATE:
        return _is_data(use.sighting.value)
    return isinstance(use.found, Absent) and use.op not in (Op.WRITE, Op.PROBE)


def async_mismatch(use: Use) -> Iterator[Violation]:
    """Production awaits what is not awaitable, or does not await what must be."""
    subject = use.producer or use.real
    if use.op is Op.AWAIT and isinstance(use.found, Absent) and not isinstance(use.real, Function):
        yield Violation(
            Rule.ASYNC_MISMATCH,
            subject,
            f"gives {describe(use.real)}, which cannot be awaited",
            "TypeError",
            hint="drop the await",
        )
    elif is_of(use.real, "typing.Coroutine") and _is_refused(use):
        yield Violation(
            Rule.ASYNC_MISMATCH,
            subject,
            "is a coroutine function, and is not awaited",
            "TypeError",
            hint="await it first",
        )
    elif use.result and arms(use.result) and all(is_of(arm, "typing.Coroutine") for arm in arms(use.result)):
        is_passed_off = use.in_coroutine and Context.RETURNED in use.contexts and _is_data(use.sighting.result)
        if Context.AWAITED not in use.contexts and (use.contexts & {Context.DROPPED, Context.TESTED} or is_passed_off):
            called = use.found if isinstance(use.found, Member) else use.real
            yield Violation(Rule.ASYNC_MISMATCH, called, "is a coroutine function, and is not awaited", hint="await it")


def kind_mismatch(use: Use) -> Iterator[Violation]:
    """Production calls a property, or treats a method as a value."""
    found = use.found
    if isinstance(use.real, Function | Routine) and _is_refused(use):
        yield Violation(
            Rule.KIND_MISMATCH, use.producer or use.real, "is a method, not a value", "TypeError", hint="call it"
        )
    elif isinstance(use.real, Function) and use.op is Op.TRUTH and use.producer and use.is_predicate:
        yield Violation(Rule.KIND_MISMATCH, use.producer, "is a method, and so is always true", hint="call it")
    elif not isinstance(found, Member) or found.kind is MemberKind.DYNAMIC:
        return
    elif use.acceptance and not use.acceptance.is_callable and use.callee:
        kind = "a property" if found.kind is MemberKind.PROPERTY else "an attribute"
        text = f"is {kind} of type {describe(use.callee)}, not a method"
        yield Violation(Rule.KIND_MISMATCH, found, text, "TypeError", hint="drop the parentheses")
    elif found.kind is MemberKind.METHOD and use.op is Op.READ and _is_data(use.sighting.result):
        if Context.TESTED in use.contexts:
            yield Violation(Rule.KIND_MISMATCH, found, "is a method, not a value", hint="call it")
        elif Context.RETURNED in use.contexts:
            # A test may use a string as a token for a method that production only hands on.
            yield Violation(Rule.KIND_MISMATCH, found, "is a method, not a value", "", Severity.WARNING, hint="call it")
