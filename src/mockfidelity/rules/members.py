"""Rules about members that the real does not have."""

from __future__ import annotations

from collections.abc import Iterator

from mockfidelity.api.reals import Absent, Member, MemberKind, ModuleObject
from mockfidelity.binding.use import Use
from mockfidelity.core.findings import Rule, Severity
from mockfidelity.core.sightings import PROTOCOLS, Op, Supply
from mockfidelity.rules.rule import Violation


def invented_target(use: Use) -> Iterator[Violation]:
    """Production reaches a name that only a forced patch or a stub module supplies."""
    if not isinstance(use.found, Absent) or use.op in (Op.WRITE, Op.PROBE):
        return
    if use.op is Op.IMPORT:
        yield Violation(Rule.INVENTED_TARGET, use.found, "cannot be imported", "ImportError")
    elif use.sighting.supply is Supply.FORCED or (isinstance(use.real, ModuleObject) and use.sighting.kind == "module"):
        yield Violation(Rule.INVENTED_TARGET, use.found, "does not exist", "AttributeError")


def invented_attribute(use: Use) -> Iterator[Violation]:
    """Production reads or calls a member that the real lacks."""
    is_uncallable = use.acceptance is not None and not use.acceptance.is_callable
    if isinstance(use.found, Member) and use.found.kind is MemberKind.DYNAMIC and is_uncallable:
        yield Violation(
            Rule.INVENTED_ATTRIBUTE, use.found, "is no method: __getattr__ gives a value for it", "TypeError"
        )
    elif isinstance(use.found, Absent) and (use.op in (Op.READ, Op.CALL) or use.is_augmented):
        yield Violation(Rule.INVENTED_ATTRIBUTE, use.found, "does not exist", "AttributeError")
    elif isinstance(use.found, Absent) and use.op is Op.PROBE and use.lacks_fallback:
        text = "does not exist, so the code behind this probe never runs"
        yield Violation(Rule.INVENTED_ATTRIBUTE, use.found, text, severity=Severity.WARNING)


def invented_setter(use: Use) -> Iterator[Violation]:
    """Production assigns to something that the real does not let it assign, or that nothing ever reads."""
    if use.op is not Op.WRITE or not isinstance(use.found, Member | Absent):
        return
    if reason := use.found.refuses_writes:
        text = reason if reason.startswith("is ") else f"cannot be assigned: {reason}"
        yield Violation(Rule.INVENTED_SETTER, use.found, text, "AttributeError")
    elif isinstance(use.found, Absent) and not use.is_read_back:
        text = "does not exist, and only the double honours this write"
        yield Violation(Rule.INVENTED_SETTER, use.found, text, severity=Severity.WARNING)


def invented_protocol(use: Use) -> Iterator[Violation]:
    """Production uses `with`, iteration, `len`, a subscript or the like, and the real has no such thing."""
    if isinstance(use.found, Absent) and use.op is Op.TRUTH:
        yield Violation(
            Rule.INVENTED_PROTOCOL, use.found, "refuses to be tested for truth", "TypeError", hint="compare with None"
        )
    elif isinstance(use.found, Absent) and use.op in PROTOCOLS:
        text = f"does not exist, so the real does not support `{use.op.value}`"
        yield Violation(Rule.INVENTED_PROTOCOL, use.found, text, "TypeError")
