"""The same test ends one way on the fake, and another way on the real."""

from __future__ import annotations

from collections.abc import Iterator

from mockfidelity.core.contract_runs import ContractRun, Outcome, has_run, pairs_of
from mockfidelity.core.facts import ContractRuns
from mockfidelity.core.findings import Finding, Hint, Severity
from mockfidelity.core.places import Evidence
from mockfidelity.rules.rule import Review, Rule


def _findings(runs: ContractRuns) -> Iterator[Finding]:
    causes: dict[tuple[object, ...], list[tuple[ContractRun, ContractRun]]] = {}
    for fake, real in pairs_of(runs.halves):
        if (
            fake
            and real
            and has_run(fake)
            and has_run(real)
            and (fake.did, fake.failed_at) != (real.did, real.failed_at)
        ):
            cause = (fake.contract, fake.place, fake.did, fake.failed_at, real.did, real.failed_at)
            causes.setdefault(cause, []).append((fake, real))
    for alike in causes.values():
        fake, real = alike[0]
        failing = [each if each.outcome is Outcome.FAILED else other for other, each in alike]
        elsewhere = " at another line" * (fake.did == real.did)
        yield Finding(
            RULE.name,
            Severity.WARNING if all(half.is_expected for half in failing) else Severity.ERROR,
            real.made,
            fake.title,
            f"{fake.title} {fake.did} on the fake {fake.class_name}, and {real.did}{elsewhere} on the real {real.made}",
            Evidence(fake.place, f"{fake.title}({fake.contract})"),
            f"{fake.place.file}:{fake.title}",
            Evidence(fake.failed_at, f"{fake.class_name} {fake.did}"),
            Evidence(real.failed_at, f"{real.class_name} {real.did}"),
            hint=Hint(_advice(fake, real)),
            tests=tuple(half.test for half in failing),
        )


def _advice(fake: ContractRun, real: ContractRun) -> str:
    if fake.outcome is Outcome.PASSED:
        return f"make {fake.class_name} fail as the real does, then mend what relied on it"
    return f"make {fake.class_name} do what the real does"


RULE = Rule(
    "contract-divergence",
    "The fake and the real disagree in a contract test.",
    reviews=(Review(ContractRuns, _findings),),
)
