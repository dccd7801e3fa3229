"""How inference reached a value."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from mockfidelity.api.reals import Member
from mockfidelity.core.places import Evidence

NO_CYCLE = 1 << 30


@dataclass
class Provenance:
    """How a value was reached: the first evidence, last member and first double, and whether a test's claim helped.

    `cycle` numbers the earliest unfinished answer that it leaned on.
    `turning_points` are the places on the way at which a special `Api` would answer differently.
    """

    evidence: Evidence | None = None
    producer: Member | None = None
    double: Any = None
    claimed: bool = False
    cycle: int = NO_CYCLE
    turning_points: frozenset[object] = frozenset()

    def depend_on(self, other: Provenance) -> None:
        self.cycle = min(self.cycle, other.cycle)
        if not other.turning_points <= self.turning_points:
            self.turning_points |= other.turning_points
