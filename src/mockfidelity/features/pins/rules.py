"""The rules about where reals come from. Each makes one finding for a distribution, or for a stubbed package."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import TypeVar

from mockfidelity.core.facts import DoubledDependency, StubbedPackage
from mockfidelity.core.findings import CheckedUse, Cleared, Dependency, Finding
from mockfidelity.core.sightings import DoubleKind, Op
from mockfidelity.features.pins.model import PinState, PinStatus
from mockfidelity.report.dependencies import doubled
from mockfidelity.report.model import Report
from mockfidelity.rules import invented_package, pin_mismatch, registry, unpinned_dependency

T = TypeVar("T", CheckedUse, Finding)
NAMES = (pin_mismatch.RULE.name, unpinned_dependency.RULE.name, invented_package.RULE.name)


def stubbed(report: Report) -> dict[str, list[CheckedUse]]:
    """Return the uses of each stub module whose top-level package is not installed."""
    found: dict[str, list[CheckedUse]] = {}
    for use in report.uses:
        kinds = (report.observed.observations[index].sighting.kind for index in use.observations)
        if use.missing_module.isidentifier() and (use.site.op is Op.IMPORT or DoubleKind.MODULE in kinds):
            found.setdefault(use.missing_module, []).append(use)
    return found


def applied(report: Report, status: PinStatus) -> Report:
    """Add the rules' findings to a report, and name the pin wherever it differs."""
    findings = list(report.findings)
    for name in doubled(report.uses):
        uses = [use for use in report.uses if use.dependency and use.dependency.name == name]
        state = status.states.get(name, PinState(is_pinned=False))
        findings += [_reached(report, finding, uses) for finding in _about_version(name, state, uses)]
    for module, uses in stubbed(report).items():
        if module in status.undeclared:
            double = report.observed.observations[uses[0].observations[0]].double
            found = registry.findings_about(StubbedPackage(module))
            findings += [_reached(report, replace(finding, double=double), uses) for finding in found]
    cleared = [Cleared(name, rule=rule) for name in (*doubled(report.uses), *stubbed(report)) for rule in NAMES]
    return replace(
        report,
        cleared=report.cleared + (() if status.problem else tuple(cleared)),
        uses=tuple(_with_pin(use, status) for use in report.uses),
        findings=tuple(_with_pin(finding, status) for finding in findings),
    )


def _about_version(name: str, state: PinState, uses: list[CheckedUse]) -> Iterator[Finding]:
    dependency = uses[0].dependency or Dependency(name)
    aliases = tuple(sorted({use.real.partition(".")[0] for use in uses} - {name, ""}))
    for finding in registry.findings_about(DoubledDependency(dependency, state.is_pinned, bool(state.differs))):
        yield replace(finding, definition=state.entry, aliases=aliases)


def _reached(report: Report, finding: Finding, uses: list[CheckedUse]) -> Finding:
    observations = tuple(index for use in uses for index in use.observations)
    tests = sorted({test for index in observations for test in report.reached_by[index]})
    return replace(finding, used=uses[0].used, observations=observations, tests=tuple(tests))


def _with_pin(item: T, status: PinStatus) -> T:
    state = status.states.get(item.dependency.name) if item.dependency else None
    if item.dependency and state and state.differs:
        return replace(item, dependency=item.dependency._replace(pinned=state.differs))
    return item
