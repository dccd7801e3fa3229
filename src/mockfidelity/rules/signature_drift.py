"""A double takes any arguments, where its real does not."""

from __future__ import annotations

from mockfidelity.binding.use import Use
from mockfidelity.core.certainty import Exposure
from mockfidelity.core.findings import Hint
from mockfidelity.rules.hints import uses
from mockfidelity.rules.hints.mend import Mend
from mockfidelity.rules.rule import Check, Rule, Violation

_CATCH_ALLS = {"*": "*args", "**": "**kwargs"}


def _used(use: Use) -> Violation | None:
    taken, signature = use.sighting.parameters, use.call and use.call.answer.signature
    if taken is None or not signature or (signature.scope is None and not signature.enforced):
        return None
    real = {parameter.passing.value for parameter in signature.parameters}
    extra = [spelt for mark, spelt in _CATCH_ALLS.items() if mark in taken and mark not in real]
    text = f"does not take {', '.join(extra)}, which the double does"
    return Violation(use.called, text, exposure=Exposure.OTHER_DOUBLE) if extra else None


def _hint(use: Use, violation: Violation) -> Hint | None:
    return uses.hint(use, violation, RULE.name, Mend("", "give the double the real's parameters"))


RULE = Rule(
    "signature-drift",
    "The double accepts calls that the real refuses.",
    (Check(Use, _used, hint=_hint, is_remark=True),),
)
