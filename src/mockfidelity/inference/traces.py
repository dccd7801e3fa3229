"""Keep what each answer rested on, so that a later analysis can ask just that again and spare the rest of the work.

Asking again takes the very steps that computing the answer would, in the same order, up to the first that comes out
differently. So an analysis gives the same result whatever was analysed before it.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

T = TypeVar("T")
# A function, its arguments, and what it gave.
Step = tuple[Callable[..., object], tuple[Any, ...], object]
_NEVER_AGAIN: Step = (object, (), None)


class Tracer:
    """`steps` are those of the answer that is being computed, if any."""

    def __init__(self) -> None:
        self.steps: list[Step] | None = None

    def consult(self, read: Callable[..., T], *arguments: Any) -> T:
        """Call something that reads or writes what may differ between analyses. Source does not."""
        given = read(*arguments)
        if self.steps is not None:
            self.steps.append((read, arguments, given))
        return given

    def spoil(self) -> None:
        """Say that the answer under way does something that steps cannot repeat."""
        if self.steps is not None:
            self.steps.append(_NEVER_AGAIN)


def holds(steps: list[Step]) -> bool:
    for read, arguments, given in steps:
        now = read(*arguments)
        if now is not given and now != given:
            return False
    return True
