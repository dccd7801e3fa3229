"""Production or a double takes a property for a method, or a method for a value."""

from __future__ import annotations

import ast

from mockfidelity.api.describe import describe
from mockfidelity.api.reals import (
    UNKNOWN_ARGUMENTS,
    Arguments,
    Frame,
    Function,
    Member,
    MemberKind,
    Routine,
    Unknown,
    arms,
    is_of,
    solid,
)
from mockfidelity.api.scopes import dotted
from mockfidelity.binding import onward
from mockfidelity.binding.library_questions import Question, about_kind
from mockfidelity.binding.offer import Offer, OfferedAs
from mockfidelity.binding.positions import Position
from mockfidelity.binding.use import Use
from mockfidelity.core.certainty import Certainty
from mockfidelity.core.findings import Hint
from mockfidelity.core.reasons import Doubt, Reason
from mockfidelity.core.sightings import Op, is_data
from mockfidelity.inference import acceptance
from mockfidelity.rules.hints import uses
from mockfidelity.rules.hints.mend import Mend
from mockfidelity.rules.rule import Check, Rule, Violation

_NO_VALUE = "is a method, not a value"


def _used(use: Use) -> Violation | None:
    found = use.found
    if isinstance(use.real, Function | Routine) and use.is_refused:
        return Violation(use.producer or use.real, _NO_VALUE, "TypeError", advice="call it")
    if use.op is Op.TRUTH and use.producer and _is_predicate(use, use.producer):
        return Violation(use.producer, "is a method, and so is always true", advice="call it")
    if not isinstance(found, Member) or found.kind is MemberKind.DYNAMIC:
        return None
    if use.call and use.call.callee and not use.call.answer.is_callable:
        text = f"is {_kind(found)} of type {describe(use.call.callee)}, not a method"
        return Violation(found, text, "TypeError", advice="drop the parentheses")
    if found.kind is MemberKind.METHOD and use.op is Op.READ and not use.call:
        certainty = _taken_for_data(use, found)
        return Violation(found, _NO_VALUE, certainty=certainty, advice="call it") if certainty else None
    return None


def _taken_for_data(use: Use, method: Member) -> Certainty | None:
    """Say how surely production takes a method for the value that the double has in its place."""
    given, node, scope = use.sighting.result, use.operand.node, use.operand.scope
    if given is None or not (is_data(given) or given.type == "builtins.NoneType"):
        return None
    done_with_it = onward.positions(use.api, node, scope)
    if not is_data(given):
        # A test may also set a hook to None, where production calls it if there is one.
        is_hook = Position.CALLED in done_with_it or any(
            dotted(c.func) == dotted(node) for c in scope.nodes(ast.Call, method.name)
        )
        return Certainty.LIKELY if Position.TESTED in done_with_it and not is_hook else None
    if done_with_it & {Position.TESTED, Position.COMPARED, Position.ITERATED}:
        return Certainty.PROVEN
    if onward.refuses_a_function(use.api, node, scope):
        return Certainty.PROVEN
    # A test may use a string as a token for a method that production only hands on. Nobody so uses a number or a flag.
    is_token = given.type == "builtins.str"
    is_relied_on = Position.RETURNED in done_with_it or not (
        is_token or done_with_it <= {Position.DROPPED, Position.HANDED_ON}
    )
    return Certainty.LIKELY if is_relied_on else None


def _kind(member: Member) -> str:
    return "a property" if member.kind is MemberKind.PROPERTY else "an attribute"


def _is_predicate(use: Use, producer: Member) -> bool:
    """`if self.callback:` asks whether there is one, but a yes-or-no method was meant to be called."""
    method = use.real
    if not isinstance(method, Function) or method.receiver is None or producer.kind is not MemberKind.METHOD:
        return False
    if acceptance.accepts(use.api, method, Arguments()).problem:
        return False
    return all(is_of(arm, "builtins.bool") for arm in arms(use.api.result(method, Arguments())))


def _only_annotated(use: Use, violation: Violation) -> Doubt | None:
    """A class's own property may hand on something that cannot be followed, and the double stands for that."""
    found = use.found
    if not (use.operand.is_receiver and isinstance(found, Member) and found.kind is MemberKind.PROPERTY):
        return None
    if not (found.scope and found.scope.module.is_project and isinstance(found.node, ast.FunctionDef)):
        return None
    getter = found.scope.child(found.node)
    values = [use.api.infer(node.value, Frame(getter)) for node in getter.index.returns if node.value]
    if any(isinstance(arm, Unknown) for value in values for arm in arms(value)):
        return Doubt(Reason.ANNOTATION_ONLY, f"only its annotation says that {found.name} cannot be called")
    return None


def _questions(case: Use | Offer, violation: Violation) -> list[Question]:
    is_method = isinstance(violation.subject, Member) and violation.subject.kind is MemberKind.METHOD
    return about_kind(violation.subject, "method" if is_method else "value")


def _hint(use: Use, violation: Violation) -> Hint | None:
    member, mend = violation.subject, Mend(violation.advice, "have the double work as the real does")
    if isinstance(member, Member) and member.kind is not MemberKind.METHOD:
        mend = Mend(violation.advice, f"make the double's {member.name} a plain value")
    elif isinstance(member, Member):
        name, result = member.name, solid(use.api.result(member.value(), UNKNOWN_ARGUMENTS))
        mend = Mend(violation.advice, f"make the double's {name} a method")
        if result and all(is_of(arm, "typing.Coroutine") for arm in result):
            mend = Mend(f"call and await it, as in `await x.{name}()`", f"make the double's {name} an async method")
    return uses.hint(use, violation, RULE.name, mend)


def _offered(offer: Offer) -> Violation | None:
    found = offer.found
    if not isinstance(found, Member) or found.kind is MemberKind.DYNAMIC:
        return None
    if offer.form in (OfferedAs.PROPERTY, OfferedAs.DATA) and found.kind is MemberKind.METHOD:
        kind = "a property" if offer.form is OfferedAs.PROPERTY else "a value"
        return Violation(found, f"is a method, not {kind}", advice="make the double's a method")
    if offer.form is OfferedAs.METHOD and offer.real_is_callable is False:
        return Violation(found, f"is {_kind(found)}, not a method", advice="make the double's a value")
    return None


RULE = Rule(
    "kind-mismatch",
    "Production or a double takes a property for a method, or a method for a value.",
    (Check(Use, _used, _only_annotated, _questions, _hint), Check(Offer, _offered, questions=_questions)),
)
