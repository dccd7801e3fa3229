"""A double raises what its real does not, and production catches exactly that."""

from __future__ import annotations

from mockfidelity.core.findings import Finding, Hint, Severity
from mockfidelity.core.places import Evidence
from mockfidelity.rules.rule import Rule

RULE = Rule("invented-exception", "A double raises what the real does not, and production catches only that.")


def check(real: str, exception: str, why: str, raised: Evidence, caught: Evidence) -> Finding:
    """`why` is the evidence that the real never raises it. Its absence from the source would be none."""
    return Finding(
        RULE.name,
        Severity.WARNING,
        real,
        exception,
        f"{real} does not raise {exception}: {why}",
        raised,
        bound=caught,
        hint=Hint(f"catch what the real does on that failure at {caught.place}, and have the double do the same"),
        is_in_test=True,
    )
