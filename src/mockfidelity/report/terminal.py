"""Findings and the summary, as plain text."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

from mockfidelity.core.findings import PROJECT, STDLIB, CheckedUse, Finding, Severity, Verdict
from mockfidelity.report import unverified
from mockfidelity.report.dependencies import UNBOUND, tallies
from mockfidelity.report.model import Contract, Report, subject

_MAX_TEXT = 200
_MAX_LIBRARIES = 3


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


def finding_text(finding: Finding, same_cause: Sequence[Finding] = ()) -> str:
    """`same_cause` are the findings at other places that the same edit would mend."""
    sides = {
        "test" if finding.is_in_test else "used": finding.used,
        "double": finding.double,
        "real": finding.definition,
        "bound": finding.bound,
    }
    rows = [(label, str(side.place or ""), side.text[:_MAX_TEXT]) for label, side in sides.items() if side]
    rows += [("also", str(each.used.place or ""), each.used.text[:_MAX_TEXT]) for each in same_cause if each.used]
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


def by_cause(findings: Iterable[Finding]) -> list[list[Finding]]:
    """Group the findings that say the same of the same member."""
    groups: dict[object, list[Finding]] = {}
    for finding in findings:
        groups.setdefault((finding.severity, finding.rule, finding.message, finding.dependency), []).append(finding)
    return [*groups.values()]


def double_totals(report: Report) -> str:
    verdicts = (Verdict.FAITHFUL, Verdict.UNFAITHFUL, Verdict.UNVERIFIED)
    return f"{counted(len(report.doubles), 'double')}: " + ", ".join(
        f"{report.count_doubles(v)} {v.value}" for v in verdicts
    )


def totals(report: Report) -> str:
    verdicts = ", ".join(
        f"{report.count(v)} {v.value}" for v in (Verdict.FAITHFUL, Verdict.UNFAITHFUL, Verdict.UNVERIFIED)
    )
    findings = []
    for severity in (Severity.ERROR, Severity.WARNING):
        groups = [group for group in by_cause(report.findings) if group[0].severity is severity]
        places = sum(map(len, groups))
        findings.append(counted(len(groups), severity.value) + (f" in {places} places" if places > len(groups) else ""))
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


def _row(title: object, counts: Mapping[str, int]) -> str:
    return f"{title}: " + ", ".join(f"{count} {verdict}" for verdict, count in counts.items() if count)


def _dependencies(report: Report, verbose: bool) -> Iterator[str]:
    """Yield rows that add up to the total. Unless `verbose`, the smaller libraries share one."""
    rows = tallies(report)
    libraries = sorted(
        (t for t in rows if t.dependency.name not in (PROJECT, UNBOUND)), key=lambda t: -sum(t.counts.values())
    )
    merged = libraries[_MAX_LIBRARIES - 1 :] if len(libraries) > _MAX_LIBRARIES and not verbose else []
    for tally in (each for each in libraries if each not in merged):
        alone = f"; {len(tally.only_doubled)} only ever met a double" if verbose and tally.only_doubled else ""
        yield _row(tally.dependency, tally.counts) + alone
        yield from (f"  only a double: {use_text(use)}" for use in tally.only_doubled if verbose)
    if merged:
        yield _row(f"{len(merged)} other libraries", sum((Counter(each.counts) for each in merged), Counter[str]()))
    yield from (_row(each.title, each.counts) for each in rows if each not in libraries)
    for contract in report.contracts:
        yield contract_text(contract)
        yield from (f"  unverified {test}" for test in contract.unverified if verbose)


def _unverified(report: Report) -> Iterator[str]:
    for group in unverified.groups(report):
        yield f"{len(group.uses)} unverified, because {group.reason}"
        if group.remedy:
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
    for first, *others in by_cause(each for each in report.findings if not (failures_shown and each.fails_under)):
        yield f"{first.severity.value}: {finding_text(first, others)}\n"
    for failure in () if failures_shown else report.failures:
        yield "\n".join(map(printable, f"error: {failure}".split("\n")))
    is_listed = verbose or lists_unverified
    yield from map(printable, _unverified(report) if is_listed else ())
    yield from map(printable, (*_baseline(report, verbose), *_dependencies(report, verbose)))
    for edit in () if is_listed else unverified.best_edits(report):
        first_use = edit.uses[0].used
        yield printable(f"to verify {counted(len(edit.uses), 'use')}, from {first_use.place} on: {edit.remedy}")
        yield printable(f"  since {edit.reason}")
    yield from (printable(f"opted out {test} ({how})") for test, how in report.opt_outs.items() if verbose)
    yield from map(printable, exemptions(report))
    for note in report.notes:
        yield printable(f"note: {note}")
    # With no test run, the doubles are all that there is to count.
    if report.doubles and (verbose or not report.uses):
        yield double_totals(report)
    has_unlisted = bool(report.count(Verdict.UNVERIFIED)) and not is_listed
    yield totals(report) + (" (--mockfidelity-unverified lists the unverified)" if has_unlisted else "")
