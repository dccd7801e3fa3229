"""A use of a double could not be checked."""

from __future__ import annotations

from collections.abc import Iterator

from mockfidelity.core.facts import Accounts
from mockfidelity.core.findings import CheckedUse, Finding, Hint, Severity, Verdict
from mockfidelity.core.places import Evidence
from mockfidelity.core.remedies import remedy
from mockfidelity.rules.rule import Review, Rule


def _findings(accounts: Accounts) -> Iterator[Finding]:
    for use, double in accounts.uses:
        if use.verdict is Verdict.UNVERIFIED and use.used.place not in accounts.explained:
            yield _finding(use, double)


def _finding(use: CheckedUse, double: Evidence) -> Finding:
    return Finding(
        RULE.name,
        Severity.WARNING,
        use.real,
        use.member or use.site.op.value,
        f"this use of a double could not be checked: {use.reason}",
        use.used,
        use.function,
        double,
        hint=Hint(remedy(use) or "we know of no edit that would verify it, so accept it with an ignore comment"),
        dependency=use.dependency,
        observations=use.observations,
    )


RULE = Rule(
    "unverified-double", "Production uses a double that could not be checked.", reviews=(Review(Accounts, _findings),)
)
