"""Findings and the summary, as plain text."""

from __future__ import annotations

from collections.abc import Iterator

from mockfidelity.model import PROJECT, STDLIB, Finding, Severity, Verdict
from mockfidelity.report.model import Report

_MAX_TEXT = 200


def printable(text: str) -> str:
    """Keep users' text from moving the cursor or starting a line of its own."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def headline(finding: Finding) -> str:
    dependency = finding.dependency
    source = f"Python {dependency.version}" if dependency and dependency.name == STDLIB else str(dependency)
    return f"{finding.rule.value}: {finding.message}" + f" ({source})" * bool(dependency and dependency.name != PROJECT)


def finding_text(finding: Finding) -> str:
    sides = {"used": finding.used, "double": finding.double, "real": finding.definition, "bound": finding.bound}
    rows = [(label, str(side.place or ""), side.text[:_MAX_TEXT]) for label, side in sides.items() if side]
    width = max((len(place) for _, place, _ in rows), default=0)
    lines = [headline(finding), *(f"  {label:<8}{place:<{width}}   {text}" for label, place, text in rows)]
    if finding.hint:
        lines.append(f"  hint    {finding.hint.text}")
    if finding.tests:
        lines.append(f"  tests   {finding.tests[0]}" + f" and {len(finding.tests) - 1} more" * (len(finding.tests) > 1))
    return "\n".join(printable(line.rstrip()) for line in lines)


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


def totals(report: Report) -> str:
    verdicts = ", ".join(
        f"{report.count(v)} {v.value}" for v in (Verdict.FAITHFUL, Verdict.UNFAITHFUL, Verdict.UNVERIFIED)
    )
    errors = sum(finding.severity is Severity.ERROR for finding in report.findings)
    findings = [counted(errors, "error"), counted(len(report.findings) - errors, "warning")]
    findings += [f"{len(report.silenced)} silenced"] * bool(report.silenced)
    return f"{counted(len(report.uses), 'use')} of doubles: {verdicts}; {', '.join(findings)}"


def summary(report: Report, verbose: bool, failures_shown: bool = False) -> Iterator[str]:
    """Yield the closing section. `failures_shown` says that the failing findings were printed already."""
    for finding in report.findings:
        if not (failures_shown and finding.fails_under):
            yield f"{finding.severity.value}: {finding_text(finding)}\n"
    for use in report.uses if verbose else ():
        if use.verdict is Verdict.UNVERIFIED:
            yield printable(f"unverified {use.used.place}   {use.used.text[:_MAX_TEXT]}")
            yield printable(f"  because {use.reason}")
            if use.remedy:
                yield printable(f"  to bind it, {use.remedy}")
    for note in report.notes:
        yield printable(f"note: {note}")
    yield totals(report) + " (-v lists the unverified)" * bool(report.count(Verdict.UNVERIFIED) and not verbose)
