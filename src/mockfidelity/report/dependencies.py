"""Count a report's uses by dependency."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from mockfidelity.core.findings import PROJECT, STDLIB, CheckedUse, Dependency, Finding, Verdict
from mockfidelity.report.model import Report
from mockfidelity.rules import registry

# No distribution can have this name.
UNBOUND = "(unbound)"
_PLAIN_VALUES = ("builtins.", "collections.", "datetime.", "decimal.", "typing.")
_LAST = {STDLIB: 1, PROJECT: 2, UNBOUND: 3}
_VERDICTS = (Verdict.FAITHFUL, Verdict.UNFAITHFUL, Verdict.UNVERIFIED)


class Tally(NamedTuple):
    """`only_doubled` are the touchpoints at which production never met the real dependency."""

    dependency: Dependency
    counts: dict[str, int]
    only_doubled: tuple[CheckedUse, ...]

    @property
    def title(self) -> str:
        titles = {PROJECT: "the project's own code", UNBOUND: "reals that are not known"}
        return titles.get(self.dependency.name, str(self.dependency))


def dependency_name(item: Finding | CheckedUse) -> str:
    return item.dependency.name if item.dependency else UNBOUND


def doubled(uses: Iterable[CheckedUse]) -> dict[str, str]:
    """Return the installed version of each distribution that a double stood for."""
    found = (use.dependency for use in uses if use.dependency and use.dependency.version)
    return dict(sorted((each.name, each.version) for each in found if each.name not in (PROJECT, STDLIB)))


def has_own_real(finding: Finding) -> bool:
    """Tell whether a finding's `definition` is in the project, as its own code and its lock file are."""
    return dependency_name(finding) in (PROJECT, UNBOUND) or registry.is_about_package(finding.rule)


def counted_under(report: Report) -> list[Dependency]:
    """Return, for each use, the library that the user mocked. The `str` that redis hands out counts under redis."""
    observations, latest = report.observed.observations, {}
    found = []
    # One double, bound in one way, is one chain of values. A plain one takes the library before it, or else the first.
    chains = [(use.bound, *(observations[index].double for index in use.observations[:1])) for use in report.uses]
    for use, chain in reversed([*zip(report.uses, chains, strict=True)]):
        if use.dependency and not _is_plain_value(use):
            latest[chain] = use.dependency
    for use, chain in zip(report.uses, chains, strict=True):
        own = use.dependency or Dependency(UNBOUND)
        if use.dependency and not _is_plain_value(use):
            latest[chain] = own
        found.append(latest.get(chain, own) if use.bound and _is_plain_value(use) else own)
    return found


def _is_plain_value(use: CheckedUse) -> bool:
    return use.real.startswith(_PLAIN_VALUES)


def tallies(report: Report) -> list[Tally]:
    groups: dict[str, list[CheckedUse]] = {}
    dependencies: dict[str, Dependency] = {}
    for use, dependency in zip(report.uses, counted_under(report), strict=True):
        groups.setdefault(dependency.name, []).append(use)
        dependencies.setdefault(dependency.name, dependency)
    return [
        Tally(
            dependencies[name],
            {verdict.value: sum(use.verdict is verdict for use in groups[name]) for verdict in _VERDICTS},
            tuple(use for use in groups[name] if not use.met_real and name not in (PROJECT, UNBOUND)),
        )
        for name in sorted(groups, key=lambda name: (_LAST.get(name, 0), name.lower()))
    ]
