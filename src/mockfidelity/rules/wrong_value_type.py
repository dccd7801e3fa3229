"""Production relies on, or a double gives, a value of a type that the real never gives."""

from __future__ import annotations

import ast

from mockfidelity.api.describe import describe
from mockfidelity.api.reals import (
    Absent,
    Basis,
    Function,
    Instance,
    Member,
    MemberKind,
    Real,
    Unknown,
    WeakBasis,
    arms,
    doubts,
    is_of,
    is_plain,
    solid,
)
from mockfidelity.api.scopes import last_name
from mockfidelity.binding import reliance
from mockfidelity.binding.confidence import is_left_open
from mockfidelity.binding.library_questions import NeverReturns, Question, library_function
from mockfidelity.binding.offer import Offer
from mockfidelity.binding.reliance import Clash
from mockfidelity.binding.use import Use
from mockfidelity.core.certainty import Certainty, Exposure
from mockfidelity.core.findings import Hint
from mockfidelity.core.reasons import Doubt, Reason
from mockfidelity.core.service_answers import Problem
from mockfidelity.core.sightings import Op
from mockfidelity.rules.hints import exchanges, uses, values
from mockfidelity.rules.rule import Check, Rule, Violation

# These only hint at what code gives that could not be followed.
_OVER_UNKNOWN_CODE = (Basis.UNCHECKED_ANNOTATION, Basis.OTHER_TEST)
_PLAIN = ("str", "bytes", "int", "float", "bool", "list", "dict", "tuple", "set")


def _used(use: Use) -> Violation | None:
    real, subject = describe(use.real), use.producer or use.real
    if classes := use.operand.dead_test:
        text = f"gives {real}, which is no {classes}, so the code behind that test never runs"
        return Violation(subject, text, exposure=Exposure.DEAD_PROBE)
    clash = _clash(use) or _lacks_what_the_stand_in_has(use)
    if clash is None:
        return None
    given = f", not {describe(use.stand_in)}" if use.stand_in else ""
    return Violation(subject, f"gives {real}{given}, and {real} {clash.text}", clash.raises, clash.certainty)


def _clash(use: Use) -> Clash | None:
    """Say how production's subscript, operator or onward call would go wrong on the real's type."""
    api, real, operand = use.api, use.real, use.operand
    about_key = reliance.key_clash(api, real) if use.key is not None else None
    match use.op:
        case Op.CALL:
            return about_key
        case Op.SUBSCRIPT:
            return reliance.subscript_clash(api, real, operand.parent.slice)
        case Op.CONTAINS:
            return reliance.membership_clash(real, operand.parent.left) or about_key
        case Op.OPERATE if use.stand_in:
            return reliance.operator_clash(api, real, use.stand_in, operand.node, operand.frame)
        case Op.PASS if use.stand_in:
            return reliance.onward_clash(api, real, use.stand_in, operand.node, operand.frame)
    return None


def _lacks_what_the_stand_in_has(use: Use) -> Clash | None:
    if use.stand_in is None or use.op in (Op.WRITE, Op.PROBE, Op.TRUTH):
        return None
    member, found, call = use.sighting.site.member, use.found, use.call
    if isinstance(found, Absent) and member:
        return Clash(f"has no {member}", raises="AttributeError")
    if isinstance(found, Absent):
        return Clash(f"does not support `{use.op.value}`")
    if isinstance(found, Member) and found.kind is MemberKind.DYNAMIC:
        # The real's `__getattr__` could give anything, but hardly the very method that the stand-in's type has.
        is_unlikely = use.op is Op.CALL and is_plain(use.stand_in) and not _forwards(found)
        return Clash(f"has no method {member}", Certainty.LIKELY, "AttributeError") if is_unlikely else None
    if call and call.answer.problem:
        return Clash(f"has a {member}() that {call.answer.problem}")
    if call and call.misfit and call.misfit.is_own and call.misfit.certainty is not Certainty.UNKNOWN:
        return Clash(f"has a {member}() that takes no {describe(call.misfit.given)}")
    return None


def _forwards(dynamic: Member) -> bool:
    """Tell whether a `__getattr__` asks another object, which may well be of the stand-in's type."""
    for node in ast.walk(dynamic.node or ast.Pass()):
        match node:
            case (
                ast.Call(func=ast.Name(id="getattr"), args=[asked, *_])
                | ast.Attribute(value=asked, attr="__getattr__" | "__getattribute__")
            ) if last_name(asked) not in ("self", "super", "object"):
                return True
    return dynamic.node is None


def _stands_for_the_unknown(use: Use, violation: Violation) -> Doubt | None:
    """Where the real gives an object or something unknown, such as decoded JSON, plain data stands for the latter."""
    hints = (
        arm for arm in arms(use.operand.inferred) if isinstance(arm, WeakBasis) and arm.basis in _OVER_UNKNOWN_CODE
    )
    unfollowed = [*(arm for arm in doubts(use.operand.inferred) if not isinstance(arm, WeakBasis)), *hints]
    if use.op is Op.PASS and is_left_open(use.operand.inferred):
        # In `dirname(self.path)`, the path may be a user's, although production also puts a file there.
        unfollowed += [arm for arm in arms(use.operand.inferred) if isinstance(arm, Unknown)]
    if unfollowed and use.stand_in and is_plain(use.stand_in):
        return Doubt(Reason.AMBIGUOUS, f"it may be something other than {describe(use.real)}: {unfollowed[0].reason}")
    return None


def _hint(use: Use, violation: Violation) -> Hint | None:
    return uses.hint(use, violation, RULE.name, values.for_value(use.api, use), "have the double work as the real does")


def _offered(offer: Offer) -> Violation | None:
    if offer.result is None:
        return None
    given, wanted = describe(offer.result.given), describe(offer.result.wanted)
    text = f"gives {wanted}, and the double is set to give {given}"
    # Whatever production does with such a token, other than hand it on or test it, is a use and is judged as one.
    return Violation(offer.found, text, advice=f"have the double give {wanted}", is_minor=_is_token(offer.result.given))


def _is_token(given: Real) -> bool:
    """Tell whether a value is a word or a number, or a list of such."""
    items = [
        solid(arm.args[0]) if isinstance(arm, Instance) and is_of(arm, "builtins.list") and arm.args else [arm]
        for arm in solid(given)
    ]
    tokens = ("builtins.str", "builtins.bytes", "builtins.int", "builtins.float")
    return all(each and all(is_of(item, *tokens) for item in each) for each in items)


def _about_offer(offer: Offer, violation: Violation) -> list[Question]:
    callee = offer.callee
    function = library_function(callee.scope) if isinstance(callee, Function) else None
    return [NeverReturns(*function, each) for each in _samples(offer.result.given)] if function and offer.result else []


def _samples(real: Real) -> tuple[tuple[object, ...], ...]:
    """Spell each plain type that a value can have as its name and its items' types."""
    plain = (arm for arm in solid(real) if isinstance(arm, Instance) and arm.cls.name in _PLAIN)
    return tuple((a.cls.name, _samples(a.args[0]) if a.args and a.cls.name == "list" else ()) for a in plain)


RULE = Rule(
    "wrong-value-type",
    "Production relies on, or a double gives, a type that the real never returns.",
    (
        Check(Use, _used, _stands_for_the_unknown, hint=_hint),
        Check(Offer, _offered, questions=_about_offer),
        exchanges.check_for(Problem.OTHER_TYPE, "TypeError"),
    ),
)
