"""Put changes into words, for the terminal and for reports."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from mockfidelity.model import Finding, Hint, Rule, Severity
from mockfidelity.report.terminal import counted, finding_text, printable
from mockfidelity.upgrade.changes import Change, Changes


def with_old_definition(change: Change) -> Finding:
    """Every report format shows a hint, so that carries the old definition."""
    finding = change.finding
    if change.before is None:
        return finding
    was = f"in {change.dependency or 'the report'} it was: {change.before.text}"
    hint = replace(finding.hint, text=f"{finding.hint.text}; {was}") if finding.hint else Hint(was)
    return replace(finding, hint=hint)


def mended(changes: Changes) -> Iterator[str]:
    return (f"no longer an error at {f.used.place}: {f.message}" for f in changes.mended if f.used)


def lines(changes: Changes) -> Iterator[str]:
    for change in sorted(changes.new, key=lambda change: change.finding.severity is not Severity.ERROR):
        finding = change.finding
        yield f"{finding.severity.value}: {finding_text(replace(finding, definition=None))}"
        sides = (("was", change.before, change.dependency), ("now", finding.definition, finding.dependency))
        for label, definition, dependency in sides:
            if definition:
                yield printable(f"  {label:<8}{definition.place or ''} ({dependency})   {definition.text}")
        yield ""


def totals(changes: Changes) -> str:
    findings = [change.finding for change in changes.new]
    lost = sum(finding.rule is Rule.UNVERIFIED_DOUBLE for finding in findings)
    errors = sum(finding.severity is Severity.ERROR for finding in findings)
    warnings = sum(f.severity is Severity.WARNING and f.rule is not Rule.UNVERIFIED_DOUBLE for f in findings)
    counts = f"{counted(errors, 'new error')}, {counted(warnings, 'new warning')}, {lost} no longer verified"
    return f"{counted(len(changes.uses), 'use')} of doubles judged again: {counts}"
