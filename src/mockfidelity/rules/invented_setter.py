"""Production assigns, or a fake lets it assign, what the real does not."""

from __future__ import annotations

import ast

from mockfidelity.api.reals import (
    Absent,
    Frame,
    Instance,
    Member,
    MemberKind,
    Real,
    Signature,
    is_of,
    is_settled,
    solid,
)
from mockfidelity.api.scopes import Scope, dotted
from mockfidelity.binding import absence, trials
from mockfidelity.binding.binder import may_be
from mockfidelity.binding.library_questions import HasNoDict, IsReadOnly, Question, instance_of, owners
from mockfidelity.binding.offer import Offer, OfferedAs
from mockfidelity.binding.use import Use
from mockfidelity.core.certainty import Exposure
from mockfidelity.core.findings import Hint
from mockfidelity.core.likeness import alike
from mockfidelity.core.reasons import Doubt, Reason
from mockfidelity.core.sightings import Op, Supply
from mockfidelity.inference import acceptance, naming, signatures
from mockfidelity.inference.engine import Api
from mockfidelity.inference.members import is_special
from mockfidelity.rules.hints import uses
from mockfidelity.rules.hints.members import public_names
from mockfidelity.rules.hints.mend import MAX_GUESSES, Mend, either, member_of, not_known, renaming
from mockfidelity.rules.rule import Check, Rule, Violation

_MUTATORS = frozenset({"append", "extend", "insert", "add", "update", "pop", "remove", "discard", "clear"})


def _used(use: Use) -> Violation | None:
    found = use.found
    if use.op is not Op.WRITE or not isinstance(found, Member | Absent):
        return None
    if isinstance(found, Member) and found.kind is MemberKind.METHOD and _is_slotted(use.real):
        return Violation(found, "is a method of a class with __slots__", "AttributeError")
    may_be_frozen = not found.refuses_writes and not use.operand.is_receiver
    if may_be_frozen and (
        owner := trials.freezer(use.api, use.real, use.sighting.site.member, isinstance(found, Member))
    ):
        return Violation(found, f"cannot be assigned: {owner}.__setattr__ refuses it", "AttributeError")
    if isinstance(found, Absent) and not found.refuses_writes:
        return Violation(found, "does not exist, and only the double honours this write", exposure=Exposure.DEAD_PROBE)
    return _refusal(found)


def _offered(offer: Offer) -> Violation | None:
    is_setter = offer.form is OfferedAs.SETTER
    return _refusal(offer.found) if is_setter and isinstance(offer.found, Member) else None


def _refusal(found: Member | Absent) -> Violation | None:
    if not (reason := found.refuses_writes):
        return None
    text = reason if reason.startswith("is ") else f"cannot be assigned: {reason}"
    return Violation(found, text, "AttributeError", advice="remove the double's setter")


def _is_slotted(real: Real) -> bool:
    """Tell whether a library's instances have no `__dict__`, although those of a test's subclass do."""
    if not isinstance(real, Instance) or real.cls.module.is_project or real.cls.is_interface:
        return False
    slots = [cls.slots for cls in real.cls.mro[:-1] if not cls.is_interface]
    return any(slots) and all("__dict__" not in (own or ()) for own in slots)


def _excuse(use: Use, violation: Violation) -> Doubt | None:
    """Python lets anyone add an attribute. That is a fault only where nothing can ever look at it."""
    found = use.found
    if not isinstance(found, Absent):
        return None
    if violation.exposure is None:
        return None if found.certain else absence.may_be_subclass(found)
    home = naming.scope_of(use.api, use.real)
    if is_of(use.real, "builtins.BaseException"):
        return Doubt(Reason.SET_ELSEWHERE, "production gives an exception an attribute, for whoever catches it")
    if home and home.module.is_project and use.sighting.supply is not Supply.SETTER:
        return Doubt(Reason.SET_ELSEWHERE, "production gives its own object a new attribute")
    if doubt := _read_back(use, found.name):
        return doubt
    return None if found.certain else absence.may_be_subclass(found) or _custom_setter(found)


def _read_back(use: Use, name: str) -> Doubt | None:
    """Name a line, of production's or of the real's library, that may read the attribute from this real."""
    if is_special(name):
        return Doubt(Reason.DYNAMIC, f"Python itself reads {name}")
    api = use.api
    for search in absence.searches(api, use.real, use.producer):
        for node, scope in search.reads(name):
            holder = api.infer(node, Frame(scope))
            if not is_settled(holder) or any(may_be(arm, use.real) for arm in solid(holder)):
                place = api.evidence(scope.module, node.lineno).place
                return Doubt(Reason.SET_ELSEWHERE, f"the real lacks {name}, but {place} may read it back")
    return None


def _custom_setter(found: Absent) -> Doubt | None:
    instance = instance_of(found.holder)
    owner = instance and instance.cls.find("__setattr__")
    if owner and owner[0].module.name != "builtins":
        return Doubt(Reason.DYNAMIC, f"{owner[0].name} defines __setattr__")
    return None


def _questions(case: Use | Offer, violation: Violation) -> list[Question]:
    member = violation.subject
    if isinstance(case, Use) and trials.freezer(case.api, case.real, case.sighting.site.member, True):
        return []
    if not isinstance(member, Member) or not member.node or not member.scope or member.scope.module.is_project:
        return []
    classes = owners(case.api, member.holder)
    if member.kind is MemberKind.PROPERTY:
        return [IsReadOnly(owner, member.name) for owner in classes[:1]]
    return [HasNoDict(owner) for owner in classes if member.kind is MemberKind.METHOD]


def _hint(use: Use, violation: Violation) -> Hint | None:
    assert isinstance(violation.subject, Member | Absent)
    is_setter = use.sighting.supply is Supply.SETTER
    on_double = "remove the double's setter" if is_setter else "have the double work the same way"
    return uses.hint(use, violation, RULE.name, _other_way(use.api, violation.subject), on_double)


def _other_way(api: Api, found: Member | Absent) -> Mend:
    """Say how the real lets production change what it cannot assign."""
    holder, name = found.holder, found.name
    if isinstance(found, Member) and found.kind is MemberKind.METHOD:
        return Mend(f"wrap the object in a class of your own that defines {name}()")
    if member_of(api, holder, f"set_{name}"):
        return Mend(f"call set_{name}()", "", (f"set_{name}",))
    names = public_names(api, holder)
    if isinstance(found, Absent) and alike(name, names)[0].is_sure and (mend := renaming(name, names)):
        return mend
    if not isinstance(holder, Instance):
        return not_known(f"setting {name}", naming.public_path(api, holder))
    methods = {each: scope for each in names if (scope := holder.cls.method(each)) and not scope.decorators}
    if isinstance(found, Member):
        state = _read_by(holder.cls.method(name))
        changing = [each for each, scope in methods.items() if state & _changed_by(scope)]
        if 0 < len(changing) <= MAX_GUESSES:
            calls = (f"{each}({', '.join(_required(methods[each]))})" for each in changing)
            return Mend(f"change it through {either(calls)}", "give the double that in place of a setter", (*changing,))
    made = acceptance.constructor(api, holder)
    taken = [made] if isinstance(made, Signature) else signatures.signatures_of(api, made)
    if any(parameter.name == name for each in taken for parameter in each.parameters):
        return Mend(f"pass {name}= when the {holder.cls.name} is made")
    takers = [each for each, scope in methods.items() if any(p.name == name for p in signatures.written(scope))]
    if takers and isinstance(found, Absent):
        return Mend(f"pass {name}= with each call, as to {takers[0]}()", "", (*takers[:MAX_GUESSES],))
    return not_known(f"setting {name}", naming.public_path(api, holder))


def _own(node: ast.AST, method: Scope) -> str:
    """Return `x` for `self.x`."""
    return node.attr if isinstance(node, ast.Attribute) and dotted(node.value) == method.receiver_name else ""


def _required(method: Scope) -> list[str]:
    return [each.name for each in signatures.written(method)[1:] if each.required]


def _read_by(getter: Scope | None) -> set[str]:
    return {_own(node, getter) for node in ast.walk(getter.node)} - {""} if getter else set()


def _changed_by(method: Scope) -> set[str]:
    changed = set()
    for node in ast.walk(method.node):
        match node:
            case ast.Attribute(ctx=ast.Store() | ast.Del()):
                changed.add(_own(node, method))
            case ast.Subscript(ctx=ast.Store() | ast.Del(), value=target):
                changed.add(_own(target, method))
            case ast.Call(func=ast.Attribute(value=target, attr=verb)) if verb in _MUTATORS:
                changed.add(_own(target, method))
    return changed


RULE = Rule(
    "invented-setter",
    "Only the double honours a write.",
    (Check(Use, _used, _excuse, _questions, _hint), Check(Offer, _offered, questions=_questions)),
)
