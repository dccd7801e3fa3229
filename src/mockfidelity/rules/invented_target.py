"""Production reaches a name that only a forced patch or a stub module supplies."""

from __future__ import annotations

from mockfidelity.api.reals import Absent, ModuleObject
from mockfidelity.binding.use import Use
from mockfidelity.core.findings import Hint
from mockfidelity.core.sightings import DoubleKind, Op, Supply
from mockfidelity.rules.hints import members, uses
from mockfidelity.rules.rule import Check, Rule, Violation


def _used(use: Use) -> Violation | None:
    if not isinstance(use.found, Absent) or use.op in (Op.WRITE, Op.PROBE):
        return None
    if use.op is Op.IMPORT:
        return Violation(use.found, "cannot be imported", "ImportError")
    is_stub_module = isinstance(use.real, ModuleObject) and use.sighting.kind is DoubleKind.MODULE
    if use.sighting.supply is Supply.FORCED or is_stub_module:
        return Violation(use.found, "does not exist", "AttributeError")
    return None


def _hint(use: Use, violation: Violation) -> Hint | None:
    return uses.hint(use, violation, RULE.name, members.for_missing(use, violation.subject))


RULE = Rule(
    "invented-target",
    "Production reaches a name that only a patch or a stub module supplies.",
    (Check(Use, _used, hint=_hint),),
)
