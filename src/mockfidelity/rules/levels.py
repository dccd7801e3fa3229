"""Decide which findings show, and which fail the run."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import replace
from fnmatch import fnmatchcase
from typing import NamedTuple

from mockfidelity.core.findings import Finding, Level, Severity
from mockfidelity.core.settings import Settings, TestSettings
from mockfidelity.rules import registry


class Sorted(NamedTuple):
    """`fails_under` is set on those `shown` that fail the run."""

    shown: tuple[Finding, ...]
    silenced: tuple[Finding, ...]
    switched_off: tuple[Finding, ...]


def apply(findings: Iterable[Finding], settings: Settings, of_test: Callable[[str], TestSettings]) -> Sorted:
    """`of_test` is asked about "" for a finding that no test reached."""
    shown, silenced, switched_off = [], [], []
    for finding in findings:
        severity = settings.rules.get(finding.rule, finding.severity)
        tests = [test for test in finding.tests or ("",) if _applies(finding, of_test(test).level, settings)]
        not_ignoring = [test for test in tests if finding.rule not in of_test(test).ignored]
        if severity is None or not tests:
            switched_off.append(finding)
        elif not not_ignoring or is_ignored(_names(finding), settings.ignore):
            silenced.append(finding)
        else:
            failing = next((test for test in not_ignoring if _fails(severity, of_test(test).level)), None)
            named = tuple(filter(None, not_ignoring))
            shown.append(replace(finding, severity=severity, tests=named, fails_under=failing))
    return Sorted(tuple(shown), tuple(silenced), tuple(switched_off))


def _applies(finding: Finding, level: Level, settings: Settings) -> bool:
    is_on = registry.is_on_at(finding.rule, level) and (level is Level.STRICT or not finding.is_minor)
    return level is not Level.OFF and (finding.rule in settings.rules or is_on)


def _fails(severity: Severity, level: Level) -> bool:
    return level is Level.STRICT or (level is Level.ERROR and severity is Severity.ERROR)


def _names(finding: Finding) -> list[str]:
    return [f"{real}.{finding.member}" for real in (finding.real, *finding.aliases)]


def is_ignored(names: Iterable[str], patterns: Iterable[str]) -> bool:
    """Tell whether the patterns of `mockfidelity_ignore` cover one of these dotted names."""
    forms = [form for pattern in patterns for form in (pattern.lower(), f"{pattern.lower()}.*")]
    return any(
        fnmatchcase(each, form) for name in names for each in (name.lower(), f"{name.lower()}.") for form in forms
    )
