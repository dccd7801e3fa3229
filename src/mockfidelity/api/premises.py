"""Note which facts about a run an answer rests on, so that it can be dropped once tests show more."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable

# Past this many, facts share bits. That drops more answers than need be, and bounds what each one holds.
_BITS = 8192


class Premises:
    """A set of facts is an integer with a bit for each, since every remembered answer holds one.

    `consulted` are those behind the answer under way.
    `lasting` has those behind each answer that cannot be dropped, with a test of whether it would still be given.
    """

    def __init__(self) -> None:
        self.consulted = 0
        self.lasting: list[tuple[int, Callable[[], bool]]] = []
        self._numbers: dict[Hashable, int] = {}

    def consult(self, fact: Hashable) -> None:
        self.consulted |= 1 << self._numbers.setdefault(fact, len(self._numbers) % _BITS)

    def of(self, facts: Iterable[Hashable]) -> int:
        return sum({1 << self._numbers[fact] for fact in facts if fact in self._numbers})

    def outlast(self, changed: int) -> bool:
        """Tell whether the lasting answers survive a change. Testing one enters it anew."""
        doubted = [holds for premises, holds in self.lasting if premises & changed]
        self.lasting = [each for each in self.lasting if not each[0] & changed]
        return all(holds() for holds in doubted)
