"""A double as the analysis sees it, whether the run or only the source showed it."""

from __future__ import annotations

from dataclasses import dataclass, field

import griffe

from mockfidelity.api.reals import Member, Real
from mockfidelity.binding.offer import OfferedAs
from mockfidelity.core.certainty import Certainty
from mockfidelity.core.places import Evidence, Place
from mockfidelity.core.reasons import Doubt
from mockfidelity.core.sightings import DoubleKind

# The step from a double to what calling it gives. Any other step is a member's name.
CALL = "()"


@dataclass(frozen=True)
class Role:
    """One real that a double stands for. `member` is the member whose value that is, if there is one.

    One that `is_inherited` is only a base class, which a test may be extending rather than imitating.
    One that `needs_likeness` is only a namesake, or what production happens to put where its users may put anything.
    """

    real: Real
    certainty: Certainty
    bound: Evidence | None = field(compare=False)
    member: Member | None = field(default=None, compare=False)
    is_inherited: bool = False
    needs_likeness: bool = False
    # A `side_effect` is called by its mock, which does the awaiting for it.
    is_behind_a_mock: bool = field(default=False, compare=False)


@dataclass(frozen=True)
class Trait:
    """One thing that a line of test code says of a double's member, or of the double itself if `name` is empty.

    `at` is spelt from names alone, since the line itself may hold a secret. `parameters` leave out a method's `self`.
    """

    name: str
    form: OfferedAs
    at: Evidence
    is_async: bool | None = None
    parameters: tuple[griffe.Parameter, ...] = field(default=(), compare=False)
    result: Real | None = field(default=None, compare=False)
    is_assertion: bool = False


@dataclass(frozen=True)
class Raise:
    """A line that has a double's `member` raise, or the double itself if that is empty."""

    member: str
    name: str
    exception: Real
    at: Evidence


@dataclass(eq=False)
class Double:
    """`hands_out` are the doubles that it gives, each with the steps that lead there.

    `placements` counts where tests put it, and `unknown` says why some of those show no real.
    `observations` number production's uses of it, and `calls` those that called the double itself.
    `maker` is the mock that made it, where no test did.
    """

    name: str
    place: Place
    kind: DoubleKind
    traits: list[Trait] = field(default_factory=list)
    roles: list[Role] = field(default_factory=list)
    hands_out: list[tuple[tuple[str, ...], Double]] = field(default_factory=list)
    placements: int = 0
    unknown: list[Doubt] = field(default_factory=list)
    has_second_role: bool = False
    observations: list[int] = field(default_factory=list)
    calls: list[int] = field(default_factory=list)
    raises: list[Raise] = field(default_factory=list)
    maker: Double | None = None
