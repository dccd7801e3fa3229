"""Production only ever met doubles of a dependency."""

from __future__ import annotations

from collections.abc import Iterator

from mockfidelity.core.facts import Accounts
from mockfidelity.core.findings import Finding, Hint, Severity
from mockfidelity.rules.rule import Review, Rule


def _findings(accounts: Accounts) -> Iterator[Finding]:
    uses = [use for use, _ in accounts.uses]
    real = accounts.met_elsewhere | {use.dependency.name for use in uses if use.dependency and use.met_real}
    for dependency in dict.fromkeys(
        use.dependency for use in uses if use.dependency and use.dependency.name not in real
    ):
        own = [use for use in uses if use.dependency == dependency]
        yield Finding(
            RULE.name,
            Severity.WARNING,
            own[0].real.partition(".")[0],
            "",
            f"production only ever met {dependency.name} as a double",
            own[0].used,
            own[0].function,
            hint=Hint("keep one test on the real integration, or commit what --mockfidelity-learn saves from one"),
            dependency=dependency,
            observations=tuple(index for use in own for index in use.observations),
        )


RULE = Rule("never-real", "Production only ever met doubles of a dependency.", reviews=(Review(Accounts, _findings),))
