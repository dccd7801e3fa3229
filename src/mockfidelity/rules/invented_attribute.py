"""Production reads or calls a member that the real lacks."""

from __future__ import annotations

from collections.abc import Iterator

from mockfidelity.api.reals import (
    Absent,
    Member,
    MemberKind,
)
from mockfidelity.binding.use import Use
from mockfidelity.core.certainty import Exposure
from mockfidelity.core.sightings import Op
from mockfidelity.rules.rule import Rule, Violation


def _used(use: Use) -> Iterator[Violation]:
    is_uncallable = use.acceptance is not None and not use.acceptance.is_callable
    if isinstance(use.found, Member) and use.found.kind is MemberKind.DYNAMIC and is_uncallable:
        yield Violation(use.found, "is no method: __getattr__ gives a value for it", "TypeError")
    elif isinstance(use.found, Absent) and (use.op in (Op.READ, Op.CALL) or use.is_augmented):
        yield Violation(use.found, "does not exist", "AttributeError")
    elif isinstance(use.found, Absent) and use.op is Op.PROBE and use.lacks_fallback:
        text = "does not exist, so the code behind this probe never runs"
        yield Violation(use.found, text, exposure=Exposure.DEAD_PROBE)


RULE = Rule("invented-attribute", "Production uses a member that the real lacks.", on_use=_used)
