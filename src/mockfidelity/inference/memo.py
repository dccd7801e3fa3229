"""Compute each of inference's answers once, and settle those that depend on themselves.

Inference is a recursive search. To know `self.client`, it asks what `__init__` assigns, then what the callers of
`__init__` pass, and so on. Every step goes through `Memo.remember`, which keeps three promises:

- A step that is asked again gets the same answer at no cost.
- A step that needs its own answer, as `node = node.parent` does, gets CYCLE. Whatever was computed from that is
  thrown away when the step ends, since it is true only on this route.
- A search that goes too far gets TOO_DEEP. Whatever was computed from that is thrown away when the search ends, so
  that a later search, which starts nearer, is not held to it. The exception is a step that cost many others
  and still got no whole answer. It leads into a tangle, on which every later search would waste as much.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import count
from typing import Any

from mockfidelity.api.reals import CYCLE, RECURRING, Member, Real, Unknown, arms, bounded, solid, union
from mockfidelity.api.scopes import Module
from mockfidelity.core.places import Evidence
from mockfidelity.core.reasons import Reason

MAX_DEPTH = 150
MAX_STEPS = 12_000
MAX_WASTED_STEPS = 150
MAX_ROUNDS = 3
TOO_DEEP = Unknown("following it takes too many steps", code=Reason.TOO_COMPLEX)
_NO_CYCLE = 1 << 30


@dataclass(slots=True)
class Provenance:
    """How an answer was reached. It is stored with the answer."""

    # The first line of the project that showed what the value is. A finding prints it as `bound`.
    evidence: Evidence | None = None
    # The last member on the way: `fetch` for `client.fetch()`.
    producer: Member | None = None
    # The first expression on the way at which a test put a double.
    double: Any = None
    # Whether a test's claim, such as `spec=`, decided the answer.
    claimed: bool = False
    # The number of the earliest unfinished step that the answer rests on.
    cycle: int = _NO_CYCLE
    is_cut_short: bool = False
    # The modes in which a memo would have answered differently somewhere on the way.
    differs_in: frozenset[object] = frozenset()

    def depend_on(self, other: Provenance) -> None:
        self.cycle = min(self.cycle, other.cycle)
        self.is_cut_short |= other.is_cut_short
        if not other.differs_in <= self.differs_in:
            self.differs_in |= other.differs_in


Answers = dict[Hashable, tuple[Any, Provenance]]


@dataclass
class _Query:
    """One search under way."""

    steps_left: int
    # The steps that are being computed, each with a number that grows in the order in which they began.
    unfinished: dict[Hashable, int] = field(default_factory=dict)
    # The answers that rest on an unfinished step, oldest first.
    provisional: Answers = field(default_factory=dict)
    cut_short: Answers = field(default_factory=dict)
    # What to answer for an unfinished step in place of CYCLE, while `_settled` tries that out.
    guesses: dict[Hashable, Real] = field(default_factory=dict)
    # The cost of the steps that wasted too many, which is not held against those that asked for them.
    steps_blamed: int = 0

    def forget_since(self, size: int) -> None:
        while len(self.provisional) > size:
            self.provisional.popitem()


class Memo:
    """The memos of one analysis have their answers in `shared`.

    A memo with a `mode` answers some steps in its own way, as one that applies a test's claim does. It keeps to
    itself the answers that passed through such a step, and takes all the others from the rest.
    """

    mode: object = None
    max_steps = MAX_STEPS

    def __init__(self, shared: Answers) -> None:
        self.provenance = Provenance()
        self._shared = shared
        self._own: Answers = {}
        self._query: _Query | None = None
        self._numbers = count()

    @contextmanager
    def query(self, steps: int = 0) -> Iterator[Provenance]:
        """Start a search with its own budget and provenance. A step that is asked outside any gets one to itself."""
        outer = self._query, self.provenance
        self._query, self.provenance = _Query(steps or self.max_steps), Provenance()
        try:
            yield self.provenance
        finally:
            self._query, self.provenance = outer

    @contextmanager
    def aside(self) -> Iterator[Provenance]:
        """Infer something that is not on the way to the value at hand, and so must not become its evidence."""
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
        """Return the answer to the step `key`, which reads `module`. It may be CYCLE or TOO_DEEP."""
        known = self._shared.get(key)
        if known is None or self.mode in known[1].differs_in:
            known = self._own.get(key)
        if known is None and self._query is None:
            with self.query():
                known = self._searched(key, compute)
        answer, provenance = known or self._searched(key, compute)
        self.provenance.depend_on(provenance)
        self.follow(provenance, module)
        return answer

    def _searched(self, key: Hashable, compute: Callable[[], Any]) -> tuple[Any, Provenance]:
        query = self._query
        assert query
        if known := query.provisional.get(key) or query.cut_short.get(key):
            return known
        if key in query.unfinished:
            return query.guesses.get(key, CYCLE), Provenance(cycle=query.unfinished[key])
        if len(query.unfinished) > MAX_DEPTH or query.steps_left <= 0:
            return TOO_DEEP, Provenance(is_cut_short=True)
        before = query.steps_left + query.steps_blamed
        answer, provenance = self._computed(query, key, compute)
        cost = before - query.steps_left - query.steps_blamed
        lasting = self._own if self.mode in provenance.differs_in else self._shared
        if provenance.is_cut_short and cost > MAX_WASTED_STEPS:
            query.steps_blamed += cost
            lasting[key] = TOO_DEEP, Provenance(is_cut_short=True, differs_in=provenance.differs_in)
        if provenance.cycle != _NO_CYCLE:
            table = query.provisional
        elif provenance.is_cut_short:
            table = query.cut_short
        else:
            table = lasting
        table[key] = answer, provenance
        return answer, provenance

    def _computed(self, query: _Query, key: Hashable, compute: Callable[[], Any]) -> tuple[Any, Provenance]:
        query.steps_left -= 1
        number = query.unfinished[key] = next(self._numbers)
        earlier, outer = len(query.provisional), self.provenance
        provenance = self.provenance = Provenance()
        try:
            answer = compute()
            if not isinstance(answer, Real):
                return answer, provenance
            if provenance.cycle == number and RECURRING in arms(answer):
                answer = _settled(query, key, answer, compute, earlier)
            return bounded(answer), provenance
        finally:
            self.provenance = outer
            del query.unfinished[key]
            if provenance.cycle >= number:
                query.forget_since(earlier)
                provenance.cycle = _NO_CYCLE


def _settled(query: _Query, key: Hashable, first: Real, compute: Callable[[], Real], earlier: int) -> Real:
    """Feed a value that is computed from itself back in, until it gains no more types.

    After `query = Query()` and, in a loop, `query = query.filter()`, the `first` answer is a Query or something
    computed from itself. With a Query fed in, `filter` gives a Query again, so that is all.
    """
    guess = union(arm for arm in arms(first) if arm != RECURRING)
    if not solid(guess):
        return first
    for _ in range(MAX_ROUNDS):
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
