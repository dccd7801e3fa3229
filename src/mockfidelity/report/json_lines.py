"""The findings alone, one JSON object on each line, for scripts and coding agents."""

from __future__ import annotations

from mockfidelity.core.findings import Finding
from mockfidelity.core.places import Evidence
from mockfidelity.core.plain import packed
from mockfidelity.report.causes import scattered
from mockfidelity.report.model import Report


def _side(evidence: Evidence | None) -> dict[str, str | None] | None:
    return evidence and {"at": str(evidence.place) if evidence.place else None, "text": evidence.text}


def _entry(finding: Finding) -> dict[str, object]:
    return {
        "rule": finding.rule,
        "severity": finding.severity.value,
        "fails": finding.fails_under is not None,
        "message": finding.message,
        "used": _side(finding.used),
        "double": _side(finding.double),
        "real": _side(finding.definition),
        "hint": finding.hint and finding.hint.text,
        "test": next(iter(finding.tests), None),
    }


def render(report: Report) -> str:
    entries = [_entry(finding) for finding in scattered(report).findings]
    # An empty file must mean that all is well.
    for text in report.failures or map(str, report.gaps):
        entries.append({"rule": None, "severity": "error", "fails": bool(report.failures), "message": text})
    return "".join(f"{packed(entry)}\n" for entry in entries)
