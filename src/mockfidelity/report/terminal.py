"""Findings and the summary, as plain text."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from mockfidelity.core.findings import PROJECT, STDLIB, CheckedUse, Finding, Severity, Verdict
from mockfidelity.report import unverified
from mockfidelity.report.dependencies import UNBOUND, tallies
from mockfidelity.report.model import Contract, Report, subject

_MAX_TEXT = 200


def visible(text: str) -> str:
    """Keep users' text from moving the cursor or starting a line of its own."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def printable(text: str) -> str:
    """Make text safe for a log as well. CI runners obey "##[command]" anywhere in a line."""
    return visible(text).replace("##[", "##\\[").replace("##vso[", "##vso\\[")


def headline(finding: Finding) -> str:
    dependency = finding.dependency
    source = f"Python {dependency.version}" if dependency and dependency.name == STDLIB else str(dependency)
    source += "".join(f"; likewise {other.dependency}" for other in finding.others)
    return f"{finding.rule}: {finding.message}" + f" ({source})" * bool(dependency and dependency.name != PROJECT)


def finding_text(finding: Finding) -> str:
    sides = {
        "test" if finding.is_in_test else "used": finding.used,
        "double": finding.double,
        "real": finding.definition,
        "bound": finding.bound,
    }
    rows = [(label, str(side.place or ""), side.text[:_MAX_TEXT]) for label, side in sides.items() if side]
    width = max((len(place) for _, place, _ in rows), default=0)
    lines = [headline(finding), *(f"  {label:<8}{place:<{width}}   {text}" for label, place, text in rows)]
    if finding.hint:
        lines.append(f"  hint    {finding.hint.text}")
    if finding.tests:
        lines.append(f"  tests   {finding.tests[0]}" + f" and {len(finding.tests) - 1} more" * (len(finding.tests) > 1))
    lines.append(f"  more    mockfidelity explain {finding.rule}")
    return "\n".join(printable(line.rstrip()) for line in lines)


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


def double_totals(report: Report) -> str:
    verdicts = (Verdict.FAITHFUL, Verdict.UNFAITHFUL, Verdict.UNVERIFIED)
    return f"{counted(len(report.doubles), 'double')}: " + ", ".join(
        f"{report.count_doubles(v)} {v.value}" for v in verdicts
    )


def totals(report: Report) -> str:
    verdicts = ", ".join(
        f"{report.count(v)} {v.value}" for v in (Verdict.FAITHFUL, Verdict.UNFAITHFUL, Verdict.UNVERIFIED)
    )
    errors = sum(finding.severity is Severity.ERROR for finding in report.findings)
    findings = [counted(errors, "error"), counted(len(report.findings) - errors, "warning")]
    others = {"known": report.known, "fixed": report.fixed, "silenced": report.silenced}
    findings += [f"{len(items)} {name}" for name, items in others.items() if items]
    return f"{counted(len(report.uses), 'use')} of doubles: {verdicts}; {', '.join(findings)}"


def exemptions(report: Report) -> list[str]:
    """Say what markers and the command line took out of the check."""
    ways = Counter(report.opt_outs.values())
    lines = [f"{counted(count, 'test')} opted out ({how})" for how, count in sorted(ways.items())]
    overrides = report.receipt.overrides if report.receipt else ()
    return lines + [f"settings were overridden by {', '.join(overrides)}"] * bool(overrides)


def contract_text(contract: Contract) -> str:
    parts = [counted(len(contract.tests), "contract test")]
    if contract.unverified:
        parts.append(f"{len(contract.unverified)} unverified, as the real half was skipped")
    if contract.uncovered:
        parts.append(f"production uses {', '.join(contract.uncovered)}, which none covers")
    return f"{contract.fake}: {'; '.join(parts)}"


def use_text(use: CheckedUse) -> str:
    return f"{use.used.place}   {subject(use)}"


def _baseline(report: Report, verbose: bool) -> Iterator[str]:
    for known in report.known if verbose else ():
        yield f"known {report.place_of(known) or ''}   {headline(known)}"
        if known.reason:
            yield f"  because {known.reason}"
    for entry in report.unseen if verbose else ():
        yield f"in the baseline, and neither seen nor shown to be fixed: {entry}"
    for entry in report.fixed:
        yield f"fixed: {entry}"


def _dependencies(report: Report, verbose: bool) -> Iterator[str]:
    for tally in tallies(report):
        if tally.dependency.name != UNBOUND:
            verdicts = ", ".join(f"{count} {verdict}" for verdict, count in tally.counts.items() if count)
            alone = f"; {len(tally.only_doubled)} only ever met a double" * bool(tally.only_doubled)
            title = "the project's own code" if tally.dependency.name == PROJECT else tally.dependency
            yield f"{title}: {verdicts}{alone}"
            yield from (f"  only a double: {use_text(use)}" for use in tally.only_doubled if verbose)
    for contract in report.contracts:
        yield contract_text(contract)
        yield from (f"  unverified {test}" for test in contract.unverified if verbose)


def _unverified(report: Report) -> Iterator[str]:
    for group in unverified.groups(report):
        yield f"{len(group.uses)} unverified, because {group.reason}"
        yield f"  to verify: {group.remedy}"
        lines = Counter(use.used for use in group.uses)
        for used, count in lines.items():
            yield f"  {used.place}   {used.text[:_MAX_TEXT]}" + f"   ({count} uses)" * (count > 1)
    if idle := report.tests_without_production:
        yield f"{counted(len(idle), 'test')} had doubles and ran no production, so only the doubles were tested"
        yield from (f"  {test}" for test in idle)


def summary(
    report: Report, verbose: bool, failures_shown: bool = False, lists_unverified: bool = False
) -> Iterator[str]:
    """Yield the closing section. `failures_shown` says that the failing findings were printed already."""
    for finding in report.findings:
        if not (failures_shown and finding.fails_under):
            yield f"{finding.severity.value}: {finding_text(finding)}\n"
    for failure in () if failures_shown else report.failures:
        yield "\n".join(map(printable, f"error: {failure}".split("\n")))
    yield from map(printable, _unverified(report) if verbose or lists_unverified else ())
    yield from map(printable, (*_baseline(report, verbose), *_dependencies(report, verbose)))
    yield from (printable(f"opted out {test} ({how})") for test, how in report.opt_outs.items() if verbose)
    yield from map(printable, exemptions(report))
    for note in report.notes:
        yield printable(f"note: {note}")
    if report.doubles:
        yield double_totals(report)
    has_unlisted = bool(report.count(Verdict.UNVERIFIED)) and not (verbose or lists_unverified)
    yield totals(report) + " (--mockfidelity-unverified lists the unverified)" * has_unlisted
