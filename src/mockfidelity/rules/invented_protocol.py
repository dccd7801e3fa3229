"""Production uses `with`, iteration, `len`, a subscript or the like, and the real has no such thing."""

from __future__ import annotations

from mockfidelity.api.reals import Absent, Function, Member
from mockfidelity.binding.use import Use
from mockfidelity.core.findings import Hint
from mockfidelity.core.sightings import PROTOCOLS, Op
from mockfidelity.inference import protocols
from mockfidelity.rules.hints import uses, values
from mockfidelity.rules.rule import Check, Rule, Violation


def _used(use: Use) -> Violation | None:
    if use.op is Op.TRUTH and not isinstance(use.real, Function):
        method = use.api.member(use.real, "__bool__")
        if isinstance(method, Member) and protocols.is_disabled(method):
            return Violation(Absent(use.real, "__bool__", certain=True), "refuses to be tested for truth", "TypeError")
    if isinstance(use.found, Absent) and use.op in PROTOCOLS:
        return Violation(use.found, f"does not exist, so the real does not support `{use.op.value}`", "TypeError")
    return None


def _hint(use: Use, violation: Violation) -> Hint | None:
    return uses.hint(use, violation, RULE.name, values.for_protocol(use.api, use, use.operand.parent))


RULE = Rule(
    "invented-protocol",
    "Production uses a protocol, such as iteration, that the real lacks.",
    (Check(Use, _used, hint=_hint),),
)
