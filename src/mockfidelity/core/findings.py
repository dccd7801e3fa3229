"""What the analysis concludes: a verdict on each use, and findings. Stored reports hold these fields by name."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from mockfidelity.core.places import Evidence, Place
from mockfidelity.core.reasons import Reason
from mockfidelity.core.sightings import Site


class Level(StrEnum):
    OFF = "off"
    WARNING = "warning"
    ERROR = "error"
    STRICT = "strict"


class Severity(StrEnum):
    WARNING = "warning"
    ERROR = "error"


class Verdict(StrEnum):
    FAITHFUL = "faithful"
    UNVERIFIED = "unverified"
    UNFAITHFUL = "unfaithful"


class Dependency(NamedTuple):
    """Where a real comes from: a distribution, "stdlib" or "project". `pinned` is set where the pin differs."""

    name: str
    version: str = ""
    pinned: str = ""

    def __str__(self) -> str:
        return f"{self.name} {self.version}".strip() + f", pinned to {self.pinned}" * bool(self.pinned)


PROJECT = "project"
STDLIB = "stdlib"


class Hint(NamedTuple):
    text: str
    names: tuple[str, ...] = ()


@dataclass(frozen=True)
class Finding:
    """One cause at one place. `function` is the production function, as "file:qualified.name".

    `others` are what the same cause does to other dependencies. Where the fault `is_in_test`, `used` and `function`
    are the test's. Nothing depends on one that `is_minor`, so it shows only where a rule that is off by default would.
    """

    rule: str
    severity: Severity
    real: str
    member: str
    message: str
    used: Evidence | None = None
    function: str = ""
    double: Evidence | None = None
    definition: Evidence | None = None
    bound: Evidence | None = None
    hint: Hint | None = None
    dependency: Dependency | None = None
    aliases: tuple[str, ...] = ()
    observations: tuple[int, ...] = ()
    tests: tuple[str, ...] = ()
    fails_under: str | None = None
    others: tuple[Finding, ...] = ()
    is_in_test: bool = False
    is_minor: bool = False
    # The name of the exception that the real raises there, if it does.
    raises: str = ""


@dataclass(frozen=True)
class CheckedUse:
    """The verdict on one use. An unverified one has a `reason` with its `code`, and maybe a `remedy`.

    `missing_module` is the module that the double stands for, where no such module is installed.
    """

    site: Site
    used: Evidence
    function: str
    verdict: Verdict
    real: str = ""
    member: str = ""
    dependency: Dependency | None = None
    definition: Evidence | None = None
    bound: Evidence | None = None
    reason: str = ""
    remedy: str = ""
    met_real: bool = False
    missing_module: str = ""
    observations: tuple[int, ...] = ()
    code: Reason | None = None


class CheckedDouble(NamedTuple):
    """The verdict on one double, as a test's source makes it. An unverified one has a `reason`."""

    place: Place
    name: str
    verdict: Verdict
    reals: tuple[str, ...] = ()
    reason: str = ""
    code: Reason | None = None


class Cleared(NamedTuple):
    """Something besides production's uses that a run checked and found right, which shows a baseline entry fixed.

    `where` is a test's function, as "file:qualified.name", or else a package. An empty `rule` stands for every rule.
    """

    where: str
    member: str = ""
    rule: str = ""


WORST_FIRST = (Verdict.UNFAITHFUL, Verdict.UNVERIFIED, Verdict.FAITHFUL)


def worst_of_each(doubles: Iterable[CheckedDouble]) -> tuple[CheckedDouble, ...]:
    """Keep one verdict for each double."""
    worst: dict[tuple[Place, str], CheckedDouble] = {}
    for double in sorted(doubles, key=lambda each: (each.place, each.name, WORST_FIRST.index(each.verdict), each)):
        worst.setdefault((double.place, double.name), double)
    return tuple(worst.values())
