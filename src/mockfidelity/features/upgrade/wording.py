"""Put changes into words, for the terminal and for reports."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from mockfidelity.core.findings import Finding, Hint, Severity
from mockfidelity.features.upgrade.changes import Change, Changes
from mockfidelity.report.terminal import counted, finding_text, printable
from mockfidelity.rules import unverified_double


def with_old_definition(change: Change) -> Finding:
    """Every report format shows a hint, so that carries the old definition."""
    finding = change.finding
    if change.before is None:
        return finding
    was = f"in {change.dependency or 'the report'} it was: {change.before.text}"
    hint = finding.hint._replace(text=f"{finding.hint.text}; {was}") if finding.hint else Hint(was)
    return replace(finding, hint=hint)


def notes(
    changes: Changes, before: Mapping[str, str], after: Mapping[str, str], asked: Iterable[str], skipped: Iterable[str]
) -> Iterator[str]:
    """`before` and `after` are the doubled distributions' versions."""
    yield from (f"no longer an error at {f.used.place}: {f.message}" for f in changes.mended if f.used)
    yield from (f"the project declares no range for {name}, so it was not lowered" for name in skipped)
    yield from (f"no double stands for {name}, so nothing is known of it" for name in asked if name not in after)
    moves = [f"{name} {before.get(name, 'absent')} -> {now}" for name, now in after.items() if before.get(name) != now]
    yield f"compared {', '.join(moves)}" if moves else "every doubled dependency is at the report's version"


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
    lost = sum(finding.rule == unverified_double.RULE.name for finding in findings)
    errors = sum(finding.severity is Severity.ERROR for finding in findings)
    warnings = sum(f.severity is Severity.WARNING and f.rule != unverified_double.RULE.name for f in findings)
    counts = f"{counted(errors, 'new error')}, {counted(warnings, 'new warning')}, {lost} no longer verified"
    return f"{counted(len(changes.uses), 'use')} of doubles checked again: {counts}"
