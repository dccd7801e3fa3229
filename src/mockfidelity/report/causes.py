"""An environment that was not installed from its lock file is one cause, however many dependencies differ.

Ignores, baselines and shards go by dependency, so these findings are gathered last, and scattered when read back.
"""

from __future__ import annotations

from dataclasses import replace

from mockfidelity.core.findings import Finding
from mockfidelity.report.model import Report, reading_order
from mockfidelity.rules import pin_mismatch


def gathered(report: Report) -> Report:
    groups: dict[object, list[Finding]] = {}
    for index, finding in enumerate(report.findings):
        pin = finding.definition.place if finding.rule == pin_mismatch.RULE.name and finding.definition else None
        groups.setdefault((pin.file, finding.fails_under is None) if pin else index, []).append(finding)
    findings = (replace(first, others=tuple(rest)) if rest else first for first, *rest in groups.values())
    return replace(report, findings=tuple(findings))


def scattered(report: Report) -> Report:
    findings = (each for first in report.findings for each in (replace(first, others=()), *first.others))
    return replace(report, findings=tuple(sorted(findings, key=reading_order)))
