"""Set a new analysis beside a report, and keep what differs."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from mockfidelity.core.findings import CheckedUse, Dependency, Finding, Level, Severity, Verdict
from mockfidelity.core.places import Evidence
from mockfidelity.core.request import AnalysisResult
from mockfidelity.core.settings import Settings, TestSettings
from mockfidelity.core.sightings import Site
from mockfidelity.report.model import Report
from mockfidelity.rules import invented_target, levels, never_real, registry, unverified_double

_ABOUT_THE_RUN = (unverified_double.RULE.name, never_real.RULE.name)
_UNKNOWN = "the type of what the real hands out is no longer known"


@dataclass(frozen=True)
class Change:
    """A new finding, with the real's definition as the report had it."""

    finding: Finding
    before: Evidence | None
    dependency: Dependency | None


@dataclass(frozen=True)
class Changes:
    """`known` are the findings that the report had too, or that its settings silence. `mended` are those that go."""

    uses: tuple[CheckedUse, ...]
    new: tuple[Change, ...]
    known: tuple[Finding, ...]
    mended: tuple[Finding, ...]


@dataclass(frozen=True)
class TrialVersions:
    """The version of each distribution that was tried.

    Those `fetched` only hide the installed ones, so modules and `kept_stubs` of the old version can show through.
    """

    versions: Mapping[str, str]
    fetched: frozenset[str]
    kept_stubs: frozenset[str]


def _cause(finding: Finding) -> tuple[object, ...]:
    # A class may move between versions, so the real's name is no part of this.
    return finding.rule, finding.used and finding.used.place, finding.member


def compared(
    report: Report, analysed: AnalysisResult, target: TrialVersions, silence: Callable[[Report], Report]
) -> Changes:
    """`silence` applies what the project's source accepts, which a report does not hold."""
    before, after = ({use.site: use for use in uses} for uses in (report.uses, analysed.uses))
    found = [finding for finding in analysed.findings if finding.rule not in _ABOUT_THE_RUN]
    for old in report.uses:
        unknown = replace(old, verdict=Verdict.UNVERIFIED, reason=_UNKNOWN, dependency=None, definition=None)
        new = after.setdefault(old.site, unknown)
        if _is_gone(old, new, target):
            after[old.site] = replace(old, verdict=Verdict.UNFAITHFUL, dependency=_now(old, target))
            found.append(
                _finding(report, after[old.site], invented_target.RULE.name, f"{old.real} is no longer shipped")
            )
        elif stubs := _lagging_stubs(old, new, target):
            reason = f"{stubs} still describes the old version; name the new stub package in another --with"
            after[old.site] = replace(new, verdict=Verdict.UNVERIFIED, reason=reason, dependency=_now(old, target))
    found += _lost(report, after, found)
    had = {_cause(finding): finding.severity for finding in report.findings}
    had |= dict.fromkeys(map(_cause, (*report.silenced, *report.known)), Severity.ERROR)
    shown, silenced = _under_settings(report, [_with_tests(report, finding) for finding in found], silence)
    is_known = [had.get(_cause(finding)) in (finding.severity, Severity.ERROR) for finding in shown]
    still = set(map(_cause, found))
    return Changes(
        tuple(after[site] for site in sorted(after)),
        tuple(_change(finding, before.values()) for finding, known in zip(shown, is_known, strict=True) if not known),
        (*(replace(f, fails_under=None) for f, known in zip(shown, is_known, strict=True) if known), *silenced),
        tuple(f for f in report.findings if _cause(f) not in still and _is_mended(f, before.values(), after)),
    )


def _now(old: CheckedUse, target: TrialVersions) -> Dependency | None:
    """Return the use's distribution at the version that was tried, if that is another."""
    version = old.dependency and target.versions.get(old.dependency.name)
    is_other = old.dependency and old.dependency.version and version != old.dependency.version
    return Dependency(old.dependency.name, version) if old.dependency and version and is_other else None


def _is_gone(old: CheckedUse, new: CheckedUse, target: TrialVersions) -> bool:
    """Tell whether the new version lacks the real's module, so that only the replaced version could supply it."""
    now = _now(old, target)
    if now is None or old.verdict is not Verdict.FAITHFUL:
        return False
    is_left_over = bool(new.dependency and new.dependency.name == now.name and new.dependency.version != now.version)
    is_missing = bool(new.missing_module) and f"{old.real}.".startswith(f"{new.missing_module}.")
    return is_missing or (is_left_over and now.name in target.fetched)


def _lagging_stubs(old: CheckedUse, new: CheckedUse, target: TrialVersions) -> str:
    top = new.definition.place.file.partition("/")[0] if new.definition and new.definition.place else ""
    return top if top in target.kept_stubs and new.verdict is Verdict.FAITHFUL and _now(old, target) else ""


def _lost(report: Report, after: Mapping[Site, CheckedUse], found: list[Finding]) -> list[Finding]:
    explained = {index for finding in found for index in finding.observations}
    lost = []
    for old in report.uses:
        new = after[old.site]
        was_checked = old.verdict is not Verdict.UNVERIFIED
        if was_checked and new.verdict is Verdict.UNVERIFIED and explained.isdisjoint(new.observations):
            message = f"this use of {old.real} can no longer be verified: {new.reason}"
            use = replace(new, real=old.real, member=old.member)
            lost.append(_finding(report, use, unverified_double.RULE.name, message))
    return lost


def _finding(report: Report, use: CheckedUse, rule: str, message: str) -> Finding:
    is_lost = rule == unverified_double.RULE.name
    return Finding(
        rule,
        Severity.WARNING if is_lost else Severity.ERROR,
        use.real,
        use.member,
        message,
        use.used,
        use.function,
        double=report.observed.observations[use.observations[0]].double,
        definition=use.definition if is_lost else None,
        dependency=use.dependency,
        observations=use.observations,
    )


def _with_tests(report: Report, finding: Finding) -> Finding:
    tests = (test for index in finding.observations for test in report.reached_by[index])
    return replace(finding, tests=tuple(dict.fromkeys(tests)))


def _under_settings(
    report: Report, findings: list[Finding], silence: Callable[[Report], Report]
) -> tuple[Sequence[Finding], Sequence[Finding]]:
    rules = registry.severities(f"{rule} = {severity}" for rule, severity in report.setup.rules.items())
    # What can no longer be verified is half of the answer, so it shows unless the project has said otherwise.
    chosen = Settings({unverified_double.RULE.name: Severity.WARNING, **rules}, report.setup.ignore)
    shown, silenced, _ = levels.apply(findings, chosen, lambda test: TestSettings(Level.ERROR))
    result = silence(Report(Level.ERROR, findings=shown, silenced=silenced))
    return result.findings, result.silenced


def _behind(finding: Finding, uses: Iterable[CheckedUse]) -> Iterator[CheckedUse]:
    return (use for use in uses if not set(use.observations).isdisjoint(finding.observations))


def _change(finding: Finding, before: Iterable[CheckedUse]) -> Change:
    old = next((use for use in _behind(finding, before) if use.definition), None)
    return Change(finding, old.definition if old else None, old.dependency if old else None)


def _is_mended(finding: Finding, before: Iterable[CheckedUse], after: Mapping[Site, CheckedUse]) -> bool:
    broken = [use.site for use in _behind(finding, before) if use.verdict is Verdict.UNFAITHFUL]
    is_error = finding.severity is Severity.ERROR
    return is_error and bool(broken) and all(after[site].verdict is Verdict.FAITHFUL for site in broken)
