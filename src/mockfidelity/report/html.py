"""The HTML report: one page that holds its data, style and script, and may load nothing else."""

from __future__ import annotations

import json
from base64 import b64encode
from hashlib import sha256
from pathlib import Path
from string import Template
from typing import Any

from mockfidelity.core.findings import STDLIB, WORST_FIRST, CheckedUse, Finding
from mockfidelity.core.places import Evidence
from mockfidelity.core.remedies import remedy
from mockfidelity.report import terminal
from mockfidelity.report.dependencies import counted_under, dependency_name, tallies
from mockfidelity.report.model import Known, Report, subject
from mockfidelity.report.terminal import visible

_PAGE = Path(__file__).with_name("page")


def _side(report: Report, side: Evidence | None) -> dict[str, Any] | None:
    if side is None:
        return None
    lines = [[number, visible(text.expandtabs(4))] for number, text in report.excerpts.get(str(side.place), ())]
    line = side.place and side.place.line
    return {"at": visible(str(side.place or "")), "text": visible(side.text), "line": line, "lines": lines}


def _finding(report: Report, finding: Finding, status: str, libraries: dict[int, str]) -> dict[str, Any]:
    sides = {"used": finding.used, "double": finding.double, "real": finding.definition, "bound": finding.bound}
    dependency = dependency_name(finding)
    if dependency == STDLIB and finding.observations:
        dependency = libraries.get(finding.observations[0], STDLIB)
    return {
        "status": status,
        "rule": finding.rule,
        "dependency": visible(dependency),
        "message": visible(terminal.headline(finding).partition(": ")[2]),
        "hint": visible(finding.hint.text) if finding.hint else "",
        "reason": visible(finding.reason) if isinstance(finding, Known) else "",
        "tests": [visible(test) for test in finding.tests],
        **{name: _side(report, side) for name, side in sides.items()},
    }


def _use(use: CheckedUse, dependency: str) -> dict[str, Any]:
    edit = remedy(use) if use.code else ""
    texts = {
        "dependency": dependency,
        "at": str(use.used.place),
        "code": use.used.text,
        "real": subject(use),
        "reason": use.reason + (f". To verify it, {edit}" if edit else ""),
    }
    return {"verdict": use.verdict.value, "metReal": use.met_real, **{k: visible(text) for k, text in texts.items()}}


def _data(report: Report) -> dict[str, Any]:
    uses = [(use, each.name) for use, each in zip(report.uses, counted_under(report), strict=True)]
    libraries = {index: name for use, name in uses for index in use.observations}
    uses.sort(key=lambda each: WORST_FIRST.index(each[0].verdict))
    findings = [_finding(report, each, each.severity.value, libraries) for each in report.findings]
    findings.sort(key=lambda finding: finding["status"])
    findings += [
        _finding(report, each, name, libraries) for name in ("known", "silenced") for each in getattr(report, name)
    ]
    lists = {
        "Failures": report.failures,
        "Notes": report.notes,
        "Taken out of the check": terminal.exemptions(report),
        "Fixed since the baseline": report.fixed,
        "Contract tests": [terminal.contract_text(contract) for contract in report.contracts],
        "Contract tests whose real half was skipped": [test for each in report.contracts for test in each.unverified],
    }
    return {
        "totals": (f"{terminal.double_totals(report)}. " if report.doubles and not report.uses else "")
        + f"{terminal.totals(report)}. The level is {report.level.value}."
        + " This check is incomplete." * (not report.is_complete),
        "dependencies": [
            {
                "name": visible(tally.dependency.name),
                "title": visible(tally.title),
                "counts": tally.counts,
                "onlyDoubled": len(tally.only_doubled),
            }
            for tally in tallies(report)
        ],
        "lists": {title: [visible(str(item)) for item in items] for title, items in lists.items() if items},
        "findings": findings,
        "uses": [_use(*each) for each in uses],
    }


def render(report: Report) -> str:
    page, style, script = ((_PAGE / f"page.{kind}").read_text(encoding="utf-8") for kind in ("html", "css", "js"))
    style_hash, script_hash = (b64encode(sha256(text.encode()).digest()).decode() for text in (style, script))
    # With no "<" in it, the data can neither close its element nor open a comment.
    data = json.dumps(_data(report), separators=(",", ":")).replace("<", "\\u003c")
    return Template(page).substitute(
        style=style, script=script, style_hash=style_hash, script_hash=script_hash, data=data
    )
