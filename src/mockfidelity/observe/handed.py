"""Know a value again that a double handed out, such as the dict from `client.fetch()`, for the rest of a test."""

from __future__ import annotations

from datetime import date, datetime, timedelta
from typing import Any, NamedTuple
from weakref import ref

from mockfidelity.core.sightings import Observation
from mockfidelity.observe import id_of, inspection, private_builtins, shapes
from mockfidelity.observe.attention import OPERATOR, Attention
from mockfidelity.observe.doubles import Doubles
from mockfidelity.observe.watchpoint import WatchedSite

__builtins__ = private_builtins()

_SUSPENDED = ("builtins.coroutine", "builtins.generator", "builtins.async_generator")


_INERT = frozenset(map(id_of, (int, float, date, datetime, timedelta)))
_MAX_KEPT_LENGTH = 200


def _is_small_and_inert(value: Any) -> bool:
    if type(value) is str or type(value) is bytes:
        return len(value) <= _MAX_KEPT_LENGTH
    return id_of(type(value)) in _INERT


class Handed(NamedTuple):
    """A value is known by its address, which a later object may take over.

    The `fingerprint` tells most such objects from it, and `weak` tells all where a weak reference is safe. An equal
    string has the same fingerprint, so short text, numbers and dates are `kept` alive, which no test can tell.
    """

    fingerprint: tuple[int, ...]
    giver: Observation
    watched: WatchedSite
    weak: ref[Any] | None
    kept: object

    def marks(self, value: object) -> bool:
        return self.weak() is value if self.weak else self.fingerprint == shapes.fingerprint(value)

    def may_reach(self, here: WatchedSite) -> bool:
        """Empty containers all look alike, so one is trusted only fresh from the double, or in a variable beside it."""
        there = self.watched
        if self.fingerprint[1:] != (0,) or here.watchpoint is there.watchpoint:
            return True
        is_beside = here.function == there.function and here.watchpoint.module is there.watchpoint.module
        return is_beside and here.variable != ""


class HandedValues:
    """`by_id` has this test's values. Each one's id also goes into `marked`, so that no watchpoint lets it pass."""

    def __init__(self, doubles: Doubles, attention: Attention, marked: set[int]) -> None:
        self._doubles, self._attention, self._marked = doubles, attention, marked
        self.by_id: dict[int, Handed] = {}
        self._classes: set[int] = set()

    def clear(self) -> None:
        self.by_id.clear()
        self._classes.clear()

    def add(self, value: Any, giver: Observation, watched: WatchedSite) -> None:
        """Note a value, and what it holds if it is a plain container."""
        waiting, left = [value], shapes.MAX_PARTS
        while waiting and left:
            value, left = waiting.pop(), left - 1
            kind = type(value)
            if value is None or kind is bool:
                continue
            weak = None
            if id_of(kind) not in shapes.SCALARS:
                weak = self._weakly(value)
                # A fake may wrap up what production gave it, which stays production's own.
                waiting += [part for part in shapes.parts(value) if id_of(part) not in watched.lent]
            kept = value if _is_small_and_inert(value) else None
            self.by_id[id_of(value)] = Handed(shapes.fingerprint(value), giver, watched, weak, kept)
            self._marked.add(id_of(value))
            self.expect_once(value)

    def expect_once(self, value: object) -> None:
        if id_of(type(value)) not in self._classes:
            self.expect(value)

    def expect(self, value: object) -> None:
        """Keep watching the sites that a value could be used at, however hot they are."""
        self._classes.add(id_of(type(value)))
        if not self._doubles.class_info(type(value)).is_mock:
            members = [name for base in inspection.mro(type(value))[:-1] for name in inspection.class_dict(base)]
            self._attention.expect_members([*members, *inspection.own_dict(value), OPERATOR])

    def giver_of(self, watched: WatchedSite, value: object) -> Observation | None:
        """Return the use of a double that gave an operand, if one did."""
        handed = self.by_id.get(id_of(value))
        if handed is not None and id_of(type(value)) in shapes.FLEETING:
            self.by_id.pop(id_of(value), None)
        if handed is not None and handed.marks(value) and handed.may_reach(watched):
            return handed.giver
        # What a loop or a `with` takes from a double passes through no watchpoint.
        return watched.feeder.seen if watched.feeder else None

    def _weakly(self, value: object) -> ref[Any] | None:
        """Leave libraries' objects alone: numpy will not resize an array that has a weak reference."""
        info = self._doubles.class_info(type(value))
        is_safe = info.varies or info.path in self._doubles.own_classes or info.path in _SUSPENDED
        return ref(value) if is_safe and inspection.weak_offset(type(value)) else None
