"""A use, as the rules see it: what production did, and what one possible real makes of that."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import Enum, auto
from typing import TYPE_CHECKING, NamedTuple

from mockfidelity.api.reals import Absent, Argument, Lookup, Member, Parameter, Real
from mockfidelity.core.certainty import Certainty
from mockfidelity.core.sightings import Op, Shape, Sighting

if TYPE_CHECKING:
    from mockfidelity.inference.acceptance import Acceptance


_DATA = frozenset(
    f"builtins.{name}" for name in ("str", "bytes", "int", "float", "bool", "list", "dict", "tuple", "set")
)


def is_data(shape: Shape | None) -> bool:
    return shape is not None and shape.type in _DATA


class Context(Enum):
    """What production does with a value."""

    DROPPED = auto()
    TESTED = auto()
    AWAITED = auto()
    RETURNED = auto()
    OTHER = auto()


class Clash(NamedTuple):
    """How production's operator, subscript or onward call would go wrong on the real."""

    text: str
    certainty: Certainty = Certainty.PROVEN


@dataclass(frozen=True)
class Misfit:
    """An argument that a parameter does not take. `where` names the parameter, or a key inside it.

    `certainty` is how surely the real refuses it. One that `is_checked` needs no look at the imported library.
    """

    argument: Argument
    parameter: Parameter
    where: str
    given: Real
    wanted: Real
    certainty: Certainty
    is_checked: bool = False
    is_own: bool = True
    problem: str = ""


@dataclass
class Use:
    """`found` is the member or special method that serves the use, and `producer` the member that gave the operand.

    `stand_in` is the type of a plain value that a double handed out, where the real never gives that type.
    `dead_test` spells the classes of an `isinstance` that only the double passes on the way here.
    """

    sighting: Sighting
    real: Real
    contexts: set[Context] = field(default_factory=set)
    producer: Member | None = None
    found: Lookup | None = None
    callee: Real | None = None
    acceptance: Acceptance | None = None
    result: Real | None = None
    misfit: Misfit | None = None
    stand_in: Real | None = None
    clash: Clash | None = None
    dead_test: str = ""
    key: str | None = None
    is_predicate: bool = False
    is_augmented: bool = False
    in_coroutine: bool = False
    lacks_fallback: bool = False
    is_read_back: bool = True

    @property
    def op(self) -> Op:
        return self.sighting.site.op

    @property
    def called(self) -> Member | Real:
        return self.found if isinstance(self.found, Member) else self.real

    @property
    def is_refused(self) -> bool:
        """Tell whether the operand cannot serve the use, or is compared or formatted as if it were data."""
        if self.op is Op.OPERATE:
            return is_data(self.sighting.value)
        return isinstance(self.found, Absent) and self.op not in (Op.WRITE, Op.PROBE)
