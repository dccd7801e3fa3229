"""Decide when a watchpoint may rest. While it rests, production runs its own code at full speed.

There is one rule: a watchpoint rests only where no double can matter.

- It is watched for its `FIRST_RUNS`, for `RUNS` more after each new mock or patch, and for a few after a new sighting.
- After that it goes on for as long as it is *exposed*: one of its sites names a member that some double may have.
  `x.send()` is exposed once any test code defines a `send`, or a mock of this test has one.
- A bare mock has every member, but makes each as it is first asked for. `Recorder.child_made` hears of that, also
  at a site that rests.
- A test has `SPARE_RUNS` for its exposed watchpoints. One that outruns those rests, and counts as unverified.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable

from mockfidelity.core.sightings import PROTOCOLS, Op
from mockfidelity.observe import private_builtins
from mockfidelity.observe.given_names import ANY_MEMBER, STUB_MODULE, GivenNames
from mockfidelity.observe.watchpoint import WatchedSite, Watchpoint

__builtins__ = private_builtins()

RUNS, FIRST_RUNS, FEW_RUNS = 50, 20, 5
SPARE_RUNS = 100_000
# Recording a double takes about this many times as long as passing a real.
_COST_OF_A_DOUBLE = 10
# Stands among the members of a plain value, which production may add to, compare or format.
OPERATOR = "<operator>"


def names_needed(watched: WatchedSite) -> tuple[str, ...]:
    """Return the names of which a double must have one, for a site's operation to work on it."""
    site = watched.site
    if site.op is Op.IMPORT:
        return (STUB_MODULE,)
    if site.op is Op.OPERATE:
        return (OPERATOR,)
    if site.op is Op.CALL and not site.member:
        # A test replaces the global `send` of `send(x)` by that name.
        return (watched.variable,)
    return (site.member,) if site.member else PROTOCOLS.get(site.op, ())


class Attention:
    """`on_unseen` is told of each exposed site that can be watched no longer."""

    def __init__(self, given: GivenNames, on_unseen: Callable[[WatchedSite], None]) -> None:
        self.given, self._on_unseen = given, on_unseen
        # Whether what is made now outlives the running test, as in a module's import or a session's fixture.
        self.is_shared = True
        self.has_shared_mock = False
        self.is_open_ended = False
        self._is_recording = False
        self._spare_runs = SPARE_RUNS
        # Goes up with each `wake`, which is how a watchpoint that is awake learns of it.
        self._wakes = 0
        self._runs_after_waking = FEW_RUNS
        self._resting: set[Watchpoint] = set()
        self._resting_for_this_test: set[Watchpoint] = set()
        self._resting_by_name: dict[str, set[Watchpoint]] = {}
        # The members of mocks, patches and handed-out values: this test's, those of shared ones, and all so far.
        self._members: set[str] = set()
        self._shared_members: set[str] = set()
        self._earlier_members: set[str] = set()
        # The attributes and globals that production assigns. Each may hold a callback that a test passed in.
        self._production_assigns: set[str] = set()

    @property
    def is_any_resting(self) -> bool:
        return bool(self._resting or self._resting_for_this_test)

    def start(self, is_recording: bool) -> None:
        """Begin a test, or else a time in which nothing is recorded."""
        self._is_recording, self._spare_runs, self.is_open_ended = is_recording, SPARE_RUNS, False
        self._members, self._runs_after_waking = set(), FEW_RUNS
        if is_recording:
            for watchpoint in [*self._resting_for_this_test]:
                watchpoint.wakes_seen = None
            self._open(self._resting_for_this_test)

    def wake(self, runs: int = RUNS) -> None:
        """Watch every site again, since something has happened that may bring a double to it."""
        self._wakes += 1
        self._runs_after_waking = max(self._runs_after_waking, runs)
        if self.is_any_resting:
            self._open(self._resting)
            self._open(self._resting_for_this_test)

    def _open(self, resting: set[Watchpoint]) -> None:
        try:
            while resting:
                resting.pop().open()
        except KeyError:
            return  # Another thread took the last one.

    def expect_any_member(self) -> None:
        """Let nothing rest for the remainder of this test."""
        self.is_open_ended = True
        self.wake(FEW_RUNS)

    def expect_from(self, names: list[str]) -> None:
        """Hear the names of test code that is about to run."""
        members = self.given.reached_by(names)
        if ANY_MEMBER in members:
            self.expect_any_member()
        self.expect_members(members)

    def expect_members(self, names: Collection[str], may_be_left: bool = False) -> None:
        """Hear what a double has. Production may keep one that `may_be_left` for a later test, as it can a mock."""
        members = self._shared_members if self.is_shared and may_be_left else self._members
        count = len(members)
        members.update(names)
        if len(members) > count:
            if may_be_left:
                self._earlier_members.update(names)
            self._open_those_that_need(names)

    def _open_those_that_need(self, names: Iterable[str]) -> None:
        for name in names:
            for watchpoint in [*self._resting_by_name.pop(name, ())]:
                watchpoint.open()

    def production_assigns(self, names: Iterable[str]) -> None:
        self._production_assigns.update(names)
        self.wake(FEW_RUNS)

    def is_assigned_by_production(self, name: str) -> bool:
        return name in self._production_assigns

    def runs_granted(self, watchpoint: Watchpoint) -> int:
        """Return for how many more runs to watch an expression whose budget is spent. With none it rests."""
        if not self._is_recording:
            self._resting_for_this_test.add(watchpoint)
            return 0
        if watchpoint.wakes_seen != self._wakes:
            is_first, watchpoint.wakes_seen = watchpoint.wakes_seen is None, self._wakes
            return max(self._runs_after_waking, FIRST_RUNS if is_first else 0)
        exposed = [watched for watched in watchpoint.sites if self._is_exposed(watched)]
        if exposed and self._spare_runs > 0:
            self._spare_runs -= RUNS * (_COST_OF_A_DOUBLE if watchpoint.has_double else 1)
            if self._spare_runs <= 0:
                # A budget spans tests, so one that is nearly spent need not be of a hot site.
                self.wake()
            return RUNS
        for watched in exposed:
            self._on_unseen(watched)
        may_matter_later = exposed or any(map(self._may_matter_later, watchpoint.sites))
        (self._resting_for_this_test if may_matter_later else self._resting).add(watchpoint)
        for name in (name for watched in watchpoint.sites for name in names_needed(watched)):
            self._resting_by_name.setdefault(name, set()).add(watchpoint)
        return 0

    def _is_exposed(self, watched: WatchedSite) -> bool:
        op, names = watched.site.op, names_needed(watched)
        # Any fake takes a write or a probe, whichever member that names.
        if watched.takes_any_double or (op in (Op.WRITE, Op.PROBE) and not watched.is_own):
            return True
        if not names or (op is Op.CALL and not self._production_assigns.isdisjoint(names)):
            return bool(names)
        if watched.is_own and op is not Op.CALL and not self.given.has_namespaces:
            # What a test's subclass reads from `self` is no use of a double. A mock as `self` announces itself.
            return self._has_member(names)
        if self.is_open_ended or self._has_member(names) or not self.given.assigned.isdisjoint(names):
            return True
        return not watched.is_own and not self.given.defined.isdisjoint(names)

    def _has_member(self, names: tuple[str, ...]) -> bool:
        return not (self._members.isdisjoint(names) and self._shared_members.isdisjoint(names))

    def _may_matter_later(self, watched: WatchedSite) -> bool:
        return watched.is_watched_in_every_test or not self._earlier_members.isdisjoint(names_needed(watched))
