"""Compute each answer once, within a query's budget, and settle the answers that need themselves."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import count
from typing import Any

from mockfidelity.api.reals import CYCLE, RECURRING, Real, Unknown, arms, bounded, solid, union
from mockfidelity.api.scopes import Module
from mockfidelity.core.reasons import Reason
from mockfidelity.inference.provenance import NO_CYCLE, Provenance
from mockfidelity.inference.traces import Step, Tracer, holds

MAX_DEPTH = 150
MAX_STEPS = 12_000
MAX_ROUNDS = 3
TOO_DEEP = Unknown(f"following it takes more than {MAX_DEPTH} nested or {MAX_STEPS:,} steps", code=Reason.TOO_COMPLEX)

Known = tuple[Any, Provenance]
Answers = dict[Hashable, Known]


@dataclass
class Memory:
    """What several memos know in one analysis: the `shared` answers, and each one's `own`.

    It `has_overrun` once any query has met a limit.
    """

    shared: Answers = field(default_factory=dict)
    own: dict[Memo, Answers] = field(default_factory=dict)
    tracer: Tracer = field(default_factory=Tracer)
    has_overrun: bool = False

    def clear(self) -> None:
        for answers in (self.shared, *self.own.values()):
            answers.clear()


@dataclass
class _Query:
    """One search under way. `budget` is how many more answers it may compute.

    `unfinished` numbers the answers that are being computed, and `provisional` has those that leaned on one of them.
    """

    budget: int
    unfinished: dict[Hashable, int] = field(default_factory=dict)
    provisional: Answers = field(default_factory=dict)
    guesses: dict[Hashable, Real] = field(default_factory=dict)

    def forget_since(self, size: int) -> None:
        while len(self.provisional) > size:
            self.provisional.popitem()


class Memo:
    """Memos share their answers, except those that pass the turning point for which one is `special`."""

    special: object = None

    def __init__(self, memory: Memory) -> None:
        self.provenance, self.tracer, self._memory = Provenance(), memory.tracer, memory
        self._shared, self._own = memory.shared, memory.own.setdefault(self, {})
        # These outlast an analysis. An answer may hold functions that call this memo, so no other can reuse it.
        self._traces: dict[Hashable, tuple[list[Step], Known]] = {}
        self._query: _Query | None = None
        self._numbers = count()

    @contextmanager
    def query(self) -> Iterator[Provenance]:
        """Give the questions asked inside one budget and one provenance, apart from any search under way.

        A question that is asked outside any query has a whole budget to itself.
        """
        self.tracer.spoil()
        with self._apart():
            yield self.provenance

    @contextmanager
    def _apart(self) -> Iterator[_Query]:
        outer = self._query, self.provenance
        self._query, self.provenance = _Query(MAX_STEPS), Provenance()
        try:
            yield self._query
        finally:
            self._query, self.provenance = outer

    @contextmanager
    def aside(self) -> Iterator[Provenance]:
        """Infer something that is not on the way to the value at hand."""
        outer, self.provenance = self.provenance, Provenance()
        try:
            yield self.provenance
        finally:
            outer.depend_on(self.provenance)
            self.provenance = outer

    def follow(self, provenance: Provenance, module: Module | None) -> None:
        """Make a finished provenance part of the one under way. A library's inner workings are no evidence."""
        outer = self.provenance
        outer.double = outer.double or provenance.double
        if module is not None and module.is_project:
            outer.evidence = outer.evidence or provenance.evidence
            outer.producer = provenance.producer or outer.producer
            outer.claimed |= provenance.claimed

    def remember(self, key: Hashable, module: Module | None, compute: Callable[[], Any]) -> Any:
        """Compute something once. It is CYCLE if it needs itself, and TOO_DEEP past the limits."""
        return self.tracer.consult(self._known, key, module, compute)[0]

    def _known(self, key: Hashable, module: Module | None, compute: Callable[[], Any]) -> Known:
        query = self._query
        known = self._shared.get(key)
        if known is None or self.special in known[1].turning_points:
            known = self._own.get(key) or (query.provisional.get(key) if query else None)
        if known is None:
            if query is None:
                with self._apart() as query:
                    known = self._computed(query, key, compute)
            elif key in query.unfinished:
                known = query.guesses.get(key, CYCLE), Provenance(cycle=query.unfinished[key])
            elif len(query.unfinished) > MAX_DEPTH or query.budget <= 0:
                known, self._memory.has_overrun = (TOO_DEEP, Provenance()), True
            else:
                known = self._computed(query, key, compute)
        self.provenance.depend_on(known[1])
        self.follow(known[1], module)
        return known

    def _computed(self, query: _Query, key: Hashable, compute: Callable[[], Any]) -> Known:
        query.budget -= 1
        number = query.unfinished[key] = next(self._numbers)
        earlier, tracer = len(query.provisional), self.tracer
        outer = self.provenance, tracer.steps
        provenance = self.provenance = Provenance()
        steps, known = self._traces.get(key, ([], None))
        try:
            tracer.steps = None
            if known is None or not holds(steps):
                # A new one, since the steps that were tried have added to the first.
                provenance = self.provenance = Provenance()
                steps = tracer.steps = []
                answer = compute()
                if provenance.cycle == number and isinstance(answer, Real) and RECURRING in arms(answer):
                    answer = _settled(query, key, answer, compute, earlier)
                known = bounded(answer) if isinstance(answer, Real) else answer, provenance
                self._traces[key] = steps, known
        finally:
            self.provenance, tracer.steps = outer
            del query.unfinished[key]
            # An answer that leaned on an unfinished one is incomplete, so it lasts only until that one is done.
            if provenance.cycle >= number:
                query.forget_since(earlier)
                provenance.cycle = NO_CYCLE
        lasting = self._own if self.special in known[1].turning_points else self._shared
        (lasting if provenance.cycle == NO_CYCLE else query.provisional)[key] = known
        return known


def _settled(query: _Query, key: Hashable, first: Real, compute: Callable[[], Real], earlier: int) -> Real:
    """Feed a value that is computed from itself back in, until it gains no more arms."""
    guess = union(arm for arm in arms(first) if arm != RECURRING)
    for _ in range(MAX_ROUNDS if solid(guess) else 0):
        query.forget_since(earlier)
        query.guesses[key] = guess
        try:
            answer = compute()
        finally:
            del query.guesses[key]
        if set(arms(answer)) <= set(arms(guess)):
            return guess
        guess = union([guess, answer])
    return first
