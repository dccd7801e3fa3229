"""What the analysis is asked, and what it answers."""

from __future__ import annotations

from typing import NamedTuple

from mockfidelity.core.findings import CheckedDouble, CheckedUse, Cleared, Dependency, Finding
from mockfidelity.core.gaps import Gap
from mockfidelity.core.layout import Layout
from mockfidelity.core.service_answers import ComparedTraffic
from mockfidelity.core.sightings import Observed


class AnalysisResult(NamedTuple):
    """What the analysis makes of a run, under every rule. `observations` index `Observed.observations`."""

    uses: tuple[CheckedUse, ...] = ()
    findings: tuple[Finding, ...] = ()
    notes: tuple[str, ...] = ()
    gaps: tuple[Gap, ...] = ()
    cleared: tuple[Cleared, ...] = ()
    unknown_targets: tuple[str, ...] = ()
    dependencies: tuple[tuple[str, Dependency], ...] = ()
    doubles: tuple[CheckedDouble, ...] = ()
    # Each comes with the number of the request's `traffic` that it is about.
    about_traffic: tuple[tuple[int, Finding], ...] = ()


class Environment(NamedTuple):
    """The Python whose installed packages are the reals."""

    python: str
    version: tuple[int, ...]
    path: tuple[str, ...]
    editable: tuple[tuple[str, str], ...] = ()


class AnalysisRequest(NamedTuple):
    """What the analysis is asked: a run's uses and doubles, and whether some names exist.

    `shapes` names the file of learned shapes. `owners_wanted` are the reals whose dependency is asked for.
    """

    layout: Layout
    environment: Environment
    observed: Observed = Observed()
    bindings: tuple[tuple[str, str], ...] = ()
    targets: tuple[str, ...] = ()
    adapters: tuple[str, ...] = ()
    import_seconds: float = 60.0
    shapes: str = ""
    owners_wanted: tuple[str, ...] = ()
    traffic: tuple[ComparedTraffic, ...] = ()
    # No test has run, so their mocks are read from source.
    is_collect_only: bool = False
