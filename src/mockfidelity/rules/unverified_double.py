"""A use of a double could not be checked."""

from __future__ import annotations

from mockfidelity.core.findings import CheckedUse, Finding, Hint, Severity
from mockfidelity.core.places import Evidence
from mockfidelity.rules.rule import Rule

RULE = Rule("unverified-double", "Production uses a double that could not be checked.")


def check(use: CheckedUse, double: Evidence) -> Finding:
    return Finding(
        RULE.name,
        Severity.WARNING,
        use.real,
        use.member or use.site.op.value,
        f"this use of a double could not be checked: {use.reason}",
        use.used,
        use.function,
        double,
        hint=Hint(use.remedy) if use.remedy else None,
        dependency=use.dependency,
        observations=use.observations,
    )
