"""Know a value again that a double handed out, without keeping it alive."""

from __future__ import annotations

from typing import Any, NamedTuple
from weakref import ref

from mockfidelity.core.sightings import Observation
from mockfidelity.observe import private_builtins, shapes
from mockfidelity.observe.watchpoint import WatchedSite

__builtins__ = private_builtins()


class Handed(NamedTuple):
    """The `fingerprint` tells the value from a later one at the same address, as does `weak` where that is safe."""

    fingerprint: tuple[int, ...]
    giver: Observation
    spot: WatchedSite
    weak: ref[Any] | None

    def marks(self, value: object) -> bool:
        return self.weak() is value if self.weak else self.fingerprint == shapes.fingerprint(value)

    def may_reach(self, here: WatchedSite) -> bool:
        """Empty containers all look alike, so one is trusted only fresh from the double, or in a variable beside it."""
        there = self.spot
        if self.fingerprint[1:] != (0,) or here.watchpoint is there.watchpoint:
            return True
        is_beside = here.function == there.function and here.watchpoint.module is there.watchpoint.module
        return is_beside and here.variable != ""
