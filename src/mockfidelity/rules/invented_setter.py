"""Production assigns to something that the real does not let it assign, or that nothing ever reads."""

from __future__ import annotations

from collections.abc import Iterator

from mockfidelity.api.reals import (
    Absent,
    Member,
)
from mockfidelity.binding.use import Use
from mockfidelity.core.findings import Severity
from mockfidelity.core.sightings import Op
from mockfidelity.rules.rule import Rule, Violation


def _used(use: Use) -> Iterator[Violation]:
    if use.op is not Op.WRITE or not isinstance(use.found, Member | Absent):
        return
    if reason := use.found.refuses_writes:
        text = reason if reason.startswith("is ") else f"cannot be assigned: {reason}"
        yield Violation(use.found, text, "AttributeError")
    elif isinstance(use.found, Absent) and not use.is_read_back:
        text = "does not exist, and only the double honours this write"
        yield Violation(use.found, text, severity=Severity.WARNING)


RULE = Rule("invented-setter", "Production makes a write that only the double honours.", on_use=_used)
