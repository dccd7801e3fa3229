"""What a double or a test's assertion assumes, as the rules see it: beside what one possible real has."""

from __future__ import annotations

import ast
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from mockfidelity.api.reals import Absent, Member, Real
from mockfidelity.binding.binder import Binder
from mockfidelity.binding.use import Use
from mockfidelity.core.reasons import Doubt


class OfferedAs(Enum):
    """How a double offers a member. `DATA` is a plain value, and `ANY` something that could play any part."""

    METHOD = auto()
    PROPERTY = auto()
    SETTER = auto()
    DATA = auto()
    ANY = auto()


@dataclass(frozen=True)
class Mismatch:
    """A plain value that a double gives, of a wholly other kind than the real's."""

    given: Real
    wanted: Real


@dataclass(frozen=True)
class Offer:
    """`found` is the real's member of that name, or the real itself where the double is the very function.

    Each of the three answers is None where it is not certain. `unknown_parameters` are those that the real refuses.
    `unchecked` says why the real's result could not be compared.
    """

    api: Binder
    form: OfferedAs
    found: Member | Absent | Real
    is_async: bool | None = None
    real_is_async: bool | None = None
    real_is_callable: bool | None = None
    unknown_parameters: tuple[str, ...] = ()
    result: Mismatch | None = None
    unchecked: Doubt | None = None

    @property
    def callee(self) -> Real | Absent:
        return self.found.value() if isinstance(self.found, Member) else self.found


class Slip(Enum):
    """Why an assertion does nothing, whatever its real."""

    UNCALLED = auto()
    UNASSERTED = auto()
    MISSPELT = auto()


@dataclass(frozen=True)
class Assertion:
    """A test's claim that a member of a mock was never called, or else a line that has a `slip`."""

    api: Binder
    found: Member | Absent | Real
    slip: Slip | None = None


class Raising(NamedTuple):
    """A double raises an exception at a `use`, and production's `handler` names exactly that.

    `exception` is the class that the test raises, as far as it can be followed, and `name` is its last name.
    """

    use: Use
    name: str
    exception: Real
    handler: ast.expr
