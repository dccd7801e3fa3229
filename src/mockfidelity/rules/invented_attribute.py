"""Production reads or calls a member that the real lacks."""

from __future__ import annotations

from mockfidelity.api.reals import Absent, Member, MemberKind
from mockfidelity.binding import onward, trials
from mockfidelity.binding.confidence import is_left_open
from mockfidelity.binding.dead_features import lacks_fallback
from mockfidelity.binding.positions import Position
from mockfidelity.binding.use import Use
from mockfidelity.core.certainty import Certainty, Exposure
from mockfidelity.core.findings import Hint
from mockfidelity.core.reasons import Doubt, Reason
from mockfidelity.core.sightings import Op
from mockfidelity.inference import naming
from mockfidelity.rules.hints import members, uses
from mockfidelity.rules.rule import Check, Rule, Violation


def _used(use: Use) -> Violation | None:
    found = use.found
    if isinstance(found, Member) and found.kind is MemberKind.DYNAMIC and use.call and not use.call.answer.is_callable:
        return Violation(found, "is no method: __getattr__ gives a value for it", "TypeError")
    if isinstance(found, Member) and use.op is not Op.IMPORT and trials.is_unimported(use.api, found):
        text = "is a submodule that production never imports, so it is not there"
        module = f"{getattr(found.holder, 'name', '')}.{found.name}"
        advice = f"add `import {module}`; if the package is a stub, put that in sys.modules too"
        return Violation(found, text, "AttributeError", Certainty.LIKELY, advice=advice)
    if not isinstance(found, Absent):
        return None
    if use.op in (Op.READ, Op.CALL) or use.is_augmented:
        return Violation(found, "does not exist", "AttributeError")
    if use.op is Op.PROBE and lacks_fallback(use.operand.parent, use.operand.scope):
        text = "does not exist, so the code behind this probe never runs"
        # A value that only goes into a record, such as a flag that some plugin may add, decides nothing.
        is_idle = onward.positions(use.api, use.operand.parent, use.operand.scope) <= {Position.OTHER, Position.DROPPED}
        return Violation(found, text, exposure=Exposure.DEAD_PROBE, is_minor=is_idle)
    return None


def _duck_typing(use: Use, violation: Violation) -> Doubt | None:
    """Probing one's own objects, plain values or special methods is no dead feature."""
    if use.op is not Op.PROBE:
        return None
    home = naming.scope_of(use.api, use.real)
    is_dependency = home and not home.module.is_project and home.module.name != "builtins"
    # Where other values may come too, the probe may be for a class of the project's own.
    is_for_own = is_left_open(use.operand.inferred) and use.api.project.search.definers(use.sighting.site.member)
    is_sure = use.confidence.certainty is Certainty.PROVEN and not is_for_own
    if is_dependency and is_sure and not use.sighting.site.member.startswith("_"):
        return None
    return Doubt(Reason.GUARDED, "production probes for it first")


def _hint(use: Use, violation: Violation) -> Hint | None:
    if violation.advice:
        return Hint(violation.advice)
    mend = members.for_missing(use, violation.subject)
    if mend and mend.names and use.op is Op.PROBE:
        mend = mend._replace(production=f"{mend.production}, with no probe")
    return uses.hint(use, violation, RULE.name, mend)


RULE = Rule(
    "invented-attribute",
    "Production uses a member that the real lacks.",
    (Check(Use, _used, _duck_typing, hint=_hint),),
)
