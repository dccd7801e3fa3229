"""Production or a double takes a plain function for a coroutine function, or the other way round."""

from __future__ import annotations

import ast

from mockfidelity.api.describe import describe
from mockfidelity.api.reals import Absent, Function, Member, MemberKind, Real, Routine, arms, is_of, solid
from mockfidelity.api.scopes import Scope
from mockfidelity.binding.library_questions import Question, about_kind
from mockfidelity.binding.offer import Offer
from mockfidelity.binding.positions import Position, positions
from mockfidelity.binding.use import Use
from mockfidelity.core.findings import Hint
from mockfidelity.core.reasons import Doubt, Reason
from mockfidelity.core.sightings import Op, is_data
from mockfidelity.rules.hints import uses
from mockfidelity.rules.hints.mend import Mend
from mockfidelity.rules.rule import Check, Rule, Violation

_NOT_AWAITED = "is a coroutine function, and is not awaited"


def _used(use: Use) -> Violation | None:
    subject = use.producer or use.real
    if use.op is Op.AWAIT and isinstance(use.found, Absent) and not isinstance(use.real, Function):
        return Violation(
            subject, f"gives {describe(use.real)}, which cannot be awaited", "TypeError", advice="drop the await"
        )
    if is_of(use.real, "typing.Coroutine") and use.is_refused:
        return Violation(subject, _NOT_AWAITED, "TypeError", advice="await it first")
    if use.op is Op.CALL and _is_taken_for_done(use) and _gives_coroutine(use):
        return Violation(use.called, _NOT_AWAITED, advice="await it")
    return None


def _is_taken_for_done(use: Use) -> bool:
    """Tell whether production drops a call's result, tests it, or returns it from a coroutine as if it were data."""
    operand = use.operand
    found = positions(operand.parent, operand.scope)
    in_coroutine = isinstance(operand.scope.node, ast.AsyncFunctionDef)
    is_passed_off = in_coroutine and Position.RETURNED in found and is_data(use.sighting.result)
    return Position.AWAITED not in found and (
        bool(found & {Position.DROPPED, Position.TESTED, Position.COMPARED}) or is_passed_off
    )


def _gives_coroutine(use: Use) -> bool:
    if use.call is None or not any(map(_may_be_async, arms(use.call.callees))):
        return False
    results = arms(use.api.result(use.call.callees, use.operand.arguments))
    return bool(results) and all(is_of(arm, "typing.Coroutine") for arm in results)


def _may_be_async(callee: Real) -> bool:
    """Spare following the body of every project function, only to learn that it returns no coroutine."""
    if not isinstance(callee, Function):
        return isinstance(callee, Routine)
    return isinstance(callee.scope.node, ast.AsyncFunctionDef) or not callee.scope.module.is_project


def _only_annotated(use: Use, violation: Violation) -> Doubt | None:
    """The project knows the callee only as a `Callable`, and those that it is given may well be async."""
    call = use.operand.expression
    if use.op is not Op.AWAIT or not isinstance(call, ast.Call):
        return None
    with use.api.query() as provenance:
        callees = solid(use.api.infer(call.func, use.operand.frame))
    home = provenance.producer and provenance.producer.scope
    is_callback = any(isinstance(arm, Routine) and arm.path == "Callable" for arm in callees)
    if is_callback and (not isinstance(home, Scope) or home.module.is_project):
        return Doubt(Reason.ANNOTATION_ONLY, "only its annotation says that the callback's result cannot be awaited")
    return None


def _about_use(use: Use, violation: Violation) -> list[Question]:
    is_method = isinstance(violation.subject, Member) and violation.subject.kind is MemberKind.METHOD
    return about_kind(violation.subject, "sync" if use.op is Op.AWAIT else "method" if is_method else "value")


def _hint(use: Use, violation: Violation) -> Hint | None:
    name = f"the double's {violation.subject.name}" if isinstance(violation.subject, Member) else "the double"
    kind = "a plain function, or a Mock" if use.op is Op.AWAIT else "an `async def`, or an AsyncMock"
    return uses.hint(use, violation, RULE.name, Mend(violation.advice, f"make {name} {kind}"))


def _offered(offer: Offer) -> Violation | None:
    if offer.is_async is True and offer.real_is_async is False:
        return Violation(
            offer.found, "is not a coroutine function, and the double's is", advice="drop the double's async"
        )
    if offer.is_async is False and offer.real_is_async is True:
        return Violation(
            offer.found, "is a coroutine function, and the double's is not", advice="make the double's async"
        )
    return None


def _about_offer(offer: Offer, violation: Violation) -> list[Question]:
    return about_kind(offer.found, "sync") if offer.is_async else []


RULE = Rule(
    "async-mismatch",
    "Production or a double disagrees with the real on what must be awaited.",
    (Check(Use, _used, _only_annotated, _about_use, _hint), Check(Offer, _offered, questions=_about_offer)),
)
