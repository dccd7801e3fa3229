"""Note which of production's scopes an answer rests on, so that it can be dropped once tests show more of one."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from mockfidelity.api.scopes import Scope


class Premises:
    """A set of scopes is an integer with a bit for each, since every remembered answer holds one.

    `consulted` are those behind the answer under way.
    `lasting` has those behind each answer that cannot be dropped, with a test of whether it would still be given.
    """

    def __init__(self) -> None:
        self.consulted = 0
        self.lasting: list[tuple[int, Callable[[], bool]]] = []
        self._bits: dict[Scope, int] = {}

    def consult(self, scope: Scope) -> None:
        if scope not in self._bits:
            self._bits[scope] = 1 << len(self._bits)
        self.consulted |= self._bits[scope]

    def of(self, scopes: Iterable[Scope]) -> int:
        return sum(self._bits.get(scope, 0) for scope in set(scopes))

    def outlast(self, changed: int) -> bool:
        """Tell whether the lasting answers survive a change. Testing one enters it anew."""
        doubted = [holds for premises, holds in self.lasting if premises & changed]
        self.lasting = [each for each in self.lasting if not each[0] & changed]
        return all(holds() for holds in doubted)
