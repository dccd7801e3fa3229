"""What a rule says against a use."""

from __future__ import annotations

from dataclasses import dataclass

from mockfidelity.api.reals import Absent, Argument, Member, Real
from mockfidelity.core.findings import Rule, Severity


@dataclass(frozen=True)
class Violation:
    """`text` completes a sentence that starts with the subject's name. `raises` is what the real would raise."""

    rule: Rule
    subject: Member | Absent | Real
    text: str
    raises: str = ""
    severity: Severity = Severity.ERROR
    culprit: Argument | None = None
    hint: str = ""
