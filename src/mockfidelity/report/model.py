"""A run's result, from which every format is written."""

from __future__ import annotations

from dataclasses import dataclass, field

from mockfidelity.model import Finding, Judged, Layout, Level, Observed, Verdict


@dataclass(frozen=True)
class Setup:
    """What it takes to judge a run's sightings again. Paths are relative to the project's root."""

    layout: Layout = field(default_factory=lambda: Layout("."))
    import_roots: tuple[str, ...] = ()
    adapters: tuple[str, ...] = ()
    rules: dict[str, str] = field(default_factory=dict)
    ignore: tuple[str, ...] = ()
    shapes: str = ""


@dataclass(frozen=True)
class Contract:
    """How far contract tests vouch for a fake. `uncovered` are its members that production uses and they do not."""

    fake: str
    tests: tuple[str, ...] = ()
    unverified: tuple[str, ...] = ()
    uncovered: tuple[str, ...] = ()


@dataclass(frozen=True)
class Report:
    """`reached_by` lists the tests behind each of `observed.observations`.

    `notes` say what could not be watched or judged, and `failures` what fails the run besides its findings.
    """

    level: Level
    uses: tuple[Judged, ...] = ()
    findings: tuple[Finding, ...] = ()
    silenced: tuple[Finding, ...] = ()
    notes: tuple[str, ...] = ()
    failures: tuple[str, ...] = ()
    is_complete: bool = True
    contracts: tuple[Contract, ...] = ()
    observed: Observed = field(default_factory=Observed)
    reached_by: tuple[tuple[str, ...], ...] = ()
    setup: Setup = field(default_factory=Setup)

    def count(self, verdict: Verdict) -> int:
        return sum(use.verdict is verdict for use in self.uses)
