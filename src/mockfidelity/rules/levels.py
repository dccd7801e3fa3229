"""Decide which findings show, and which fail the run."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import replace
from fnmatch import fnmatchcase

from mockfidelity.core.findings import Finding, Level, Severity
from mockfidelity.core.settings import Settings, TestSettings
from mockfidelity.rules import registry


def apply(
    findings: Iterable[Finding], settings: Settings, terms: Callable[[str], TestSettings]
) -> tuple[list[Finding], list[Finding]]:
    """Return the findings to show, with `fails_under` set on those that fail, and the silenced ones.

    `terms` is asked about "" for a finding that no test reached.
    """
    shown, silenced = [], []
    for finding in findings:
        severity = settings.rules.get(finding.rule, finding.severity)
        tests = [test for test in finding.tests or ("",) if _applies(finding.rule, terms(test).level, settings)]
        if severity is None or not tests:
            continue
        heard = [test for test in tests if finding.rule not in terms(test).ignored]
        if not heard or _is_ignored(finding, settings.ignore):
            silenced.append(finding)
            continue
        failing = next((test for test in heard if _fails(severity, terms(test).level)), None)
        shown.append(replace(finding, severity=severity, tests=tuple(filter(None, heard)), fails_under=failing))
    return shown, silenced


def _applies(rule: str, level: Level, settings: Settings) -> bool:
    return level is not Level.OFF and (rule in settings.rules or level is Level.STRICT or registry.named(rule).is_on)


def _fails(severity: Severity, level: Level) -> bool:
    return level is Level.STRICT or (level is Level.ERROR and severity is Severity.ERROR)


def _is_ignored(finding: Finding, patterns: Iterable[str]) -> bool:
    names = [f"{real}.{finding.member}".lower() for real in (finding.real, *finding.aliases)]
    forms = [form for pattern in patterns for form in (pattern.lower(), f"{pattern.lower()}.*")]
    return any(fnmatchcase(name, form) for name in names for form in forms)
