"""A run's result, from which every format is written."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from itertools import chain
from typing import NamedTuple

from mockfidelity.core.findings import CheckedDouble, CheckedUse, Cleared, Finding, Level, Verdict
from mockfidelity.core.gaps import Gap
from mockfidelity.core.layout import Layout
from mockfidelity.core.places import Place
from mockfidelity.core.settings import TestSettings, loosened
from mockfidelity.core.sightings import Observed
from mockfidelity.rules import registry

# What names a finding through any edit: its rule, real, member and production function.
Key = tuple[str, str, str, str]
# Stands for the hash of a file that was written while the tests ran, so that they may have met either content.
UNSETTLED = "changed during the run"


class Setup(NamedTuple):
    """What it takes to analyse a run's sightings again. Paths are relative to the project's root."""

    layout: Layout = Layout(".")
    import_roots: tuple[str, ...] = ()
    adapters: tuple[str, ...] = ()
    rules: dict[str, str] = {}
    ignore: tuple[str, ...] = ()
    shapes: str = ""
    baseline: str = ""
    bindings: tuple[tuple[str, str], ...] = ()


class Contract(NamedTuple):
    """How far contract tests vouch for a fake. `uncovered` are its members that production uses and they do not."""

    fake: str
    tests: tuple[str, ...] = ()
    unverified: tuple[str, ...] = ()
    uncovered: tuple[str, ...] = ()


class BaselineEntry(NamedTuple):
    """A finding in the baseline. `code` holds its source lines and `tests` the test files that reached it.

    `faults` are its messages, which tell it from another fault with the same key. Older files have none.
    """

    rule: str
    real: str
    member: str
    function: str
    reason: str = ""
    code: tuple[str, ...] = ()
    tests: tuple[str, ...] = ()
    faults: tuple[str, ...] = ()

    def __str__(self) -> str:
        return f"{self.rule} on {subject(self)}" + f" in {self.function.rstrip(':')}" * bool(self.function)


def key(item: Finding | BaselineEntry) -> Key:
    return item.rule, item.real, item.member, "" if registry.is_about_package(item.rule) else item.function


def subject(item: Finding | CheckedUse | BaselineEntry) -> str:
    """Name a real's member. A constructor's is its class, and an import's is its module."""
    is_itself = item.real.rpartition(".")[2] == item.member
    return item.real if is_itself else ".".join(filter(None, (item.real, item.member)))


def reading_order(finding: Finding) -> tuple[bool, Place, str, str, str]:
    side = finding.used or finding.double
    place = (side and side.place) or Place("", 0)
    return registry.is_about_package(finding.rule), place, finding.rule, finding.real, finding.member


@dataclass(frozen=True)
class Known(Finding):
    """A finding that the baseline holds, with the reason given there."""

    reason: str = ""


class Receipt(NamedTuple):
    """What a run vouches for.

    `left_out` names the suite's tests and test files that did not run, or is "." where that is not known.
    `unfinished` names the test files in which some test was skipped or did not pass.
    `overrides` are the settings that the command line put in place of the project's.
    `marked` has the tests whose markers change how they are checked, and `functions` every test function, by file.
    `files` holds all that Git tracks, but for the run's own `outputs`, if it `is_from_git`.
    `exit_code` is pytest's. `lines_run` has the lines of each file at which production was watched, on a real or not.
    """

    tests: dict[str, int] = {}
    selection: tuple[str, ...] = ()
    left_out: tuple[str, ...] = (".",)
    unfinished: tuple[str, ...] = ()
    python: str = ""
    packages: dict[str, str] = {}
    files: dict[str, str] = {}
    overrides: tuple[str, ...] = ()
    marked: dict[str, TestSettings] = {}
    functions: dict[str, tuple[str, ...]] = {}
    watched_production: bool = True
    is_from_git: bool = False
    outputs: tuple[str, ...] = ()
    exit_code: int = 0
    lines_run: dict[str, tuple[int, ...]] | None = None


@dataclass(frozen=True)
class Report:
    """`reached_by` lists the tests behind each of `observed.observations`.

    `gaps` are what was not checked, `notes` repeat them among other remarks, and `failures` are what fails the run
    besides its findings. `cleared` is the run's evidence about the entries that are `unseen`.
    `fixed` and `unseen` are the baseline's entries that nothing matched, with and without proof that they are gone.
    `folder` is the project's root within its repository, and `positions` each finding's tests' order in their files.
    `excerpts` hold numbered source lines around a place, for the HTML page alone.
    `switched_off` are the findings of rules that do not apply. They are never shown or stored.
    `ignore_comments` has each such comment's file and rule, where the whole project was searched for them.
    """

    level: Level
    uses: tuple[CheckedUse, ...] = ()
    findings: tuple[Finding, ...] = ()
    silenced: tuple[Finding, ...] = ()
    notes: tuple[str, ...] = ()
    failures: tuple[str, ...] = ()
    is_complete: bool = True
    contracts: tuple[Contract, ...] = ()
    observed: Observed = Observed()
    reached_by: tuple[tuple[str, ...], ...] = ()
    setup: Setup = Setup()
    known: tuple[Known, ...] = ()
    fixed: tuple[BaselineEntry, ...] = ()
    unseen: tuple[BaselineEntry, ...] = ()
    receipt: Receipt | None = None
    folder: str = ""
    positions: dict[str, int] = field(default_factory=dict)
    doubles: tuple[CheckedDouble, ...] = ()
    excerpts: dict[str, tuple[tuple[int, str], ...]] = field(default_factory=dict)
    tests_without_production: tuple[str, ...] = ()
    switched_off: tuple[Finding, ...] = ()
    ignore_comments: tuple[tuple[str, str], ...] | None = None
    gaps: tuple[Gap, ...] = ()
    cleared: tuple[Cleared, ...] = ()

    def with_gaps(self, *gaps: Gap) -> Report:
        """Return this report as one that is not complete, unless there are no gaps to add."""
        new = [gap for gap in dict.fromkeys(gaps) if gap not in self.gaps]
        notes = (*self.notes, *map(str, new))
        return replace(self, gaps=(*self.gaps, *new), notes=notes, is_complete=self.is_complete and not new)

    @property
    def under_every_rule(self) -> tuple[Finding, ...]:
        """Return all that was found, shown or not. What is only hidden has not been mended."""
        return *self.findings, *self.known, *self.silenced, *self.switched_off

    @property
    def opt_outs(self) -> dict[str, str]:
        """Return how markers loosen the check of each test: by a lower level, or by ignoring rules."""
        marked = self.receipt.marked if self.receipt else {}
        found = {test: ", ".join(loosened(TestSettings(self.level), own)) for test, own in marked.items()}
        return {test: how for test, how in found.items() if how}

    def count(self, verdict: Verdict) -> int:
        return sum(use.verdict is verdict for use in self.uses)

    def count_doubles(self, verdict: Verdict) -> int:
        return sum(double.verdict is verdict for double in self.doubles)

    def place_of(self, finding: Finding) -> Place | None:
        """Return the line of the project on which to show a finding, which may be about a whole dependency."""
        name = finding.dependency and finding.dependency.name
        related = (use.used for use in self.uses if use.dependency and use.dependency.name == name)
        sides = chain((finding.used, finding.double, finding.bound), related)
        return next((side.place for side in sides if side and side.place), None)
