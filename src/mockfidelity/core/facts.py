"""What the rules that need no real are given. A run's `Observed` is such a fact too."""

from __future__ import annotations

from typing import NamedTuple

from mockfidelity.core.contract_runs import ContractRun
from mockfidelity.core.findings import CheckedUse, Dependency
from mockfidelity.core.places import Evidence, Place


class Accounts(NamedTuple):
    """The verdicts on a run's uses, with each use's double."""

    uses: list[tuple[CheckedUse, Evidence]]
    # The lines that have a finding already.
    explained: set[Place | None]
    # The dependencies whose reals production met apart from these uses.
    met_elsewhere: set[str]


class DoubledDependency(NamedTuple):
    dependency: Dependency
    is_pinned: bool
    differs_from_pin: bool


class StubbedPackage(NamedTuple):
    """A package that a stub supplies, and that is not installed, declared, the project's own or in the stdlib."""

    name: str


class ContractRuns(NamedTuple):
    halves: list[ContractRun]
