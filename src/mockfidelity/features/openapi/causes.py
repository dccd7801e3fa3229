"""Join the findings about traffic, which come one for each exchange, into one for each cause."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace

from mockfidelity.core.findings import Finding, Severity


def joined(about_traffic: Iterable[tuple[int, Finding]], tests: Sequence[tuple[str, ...]]) -> list[Finding]:
    """`tests` has those behind each piece of traffic, by its number."""
    causes: dict[tuple[object, ...], Finding] = {}
    for number, finding in about_traffic:
        cause = (finding.used and finding.used.place, finding.rule, finding.real, finding.member)
        first = causes.get(cause, finding)
        worst = first if first.severity is Severity.ERROR else finding
        causes[cause] = replace(worst, tests=tuple(dict.fromkeys((*first.tests, *tests[number]))))
    return list(causes.values())
