"""The object that rewritten production calls. Each of its methods returns the value that it was given."""

from __future__ import annotations

from collections.abc import Callable
from marshal import loads
from re import compile as regex
from sys import _getframe
from types import CodeType, MethodType
from typing import Any, Protocol, TypeVar

from mockfidelity.core.sightings import DoubleKind, Observation, Op, Site
from mockfidelity.observe import private_builtins
from mockfidelity.observe.rewrite import WATCHPOINT_MARK, Row

__builtins__ = private_builtins()

T = TypeVar("T")
# A weak reference to what a real is known again by.
Mark = Callable[[], object]

# A watchpoint shuts once its expression has run this often in one test, so that a hot loop runs production's own code.
# It is quicker to shut while the test has not made a mock or a patch, or shown a double.
BUDGET, BUDGET_WITHOUT_DOUBLES = 50, 20
# Each mock, patch or new sighting is good for this many more runs. Some loops make a mock every time round.
RENEWED_BUDGET = 5
# A site that names a member of one of the test's doubles goes on, in steps, while the test has runs to spare.
SPARE_RUNS, SPARE_STEP = 10_000, 50
# One that has shown nothing new in this many tests without doubles sleeps through such tests.
CALM_TESTS = 6
RESTLESS = -(1 << 60)
_MAX_REALS = 128


class Listener(Protocol):
    """What watchpoints need of the recorder, whose own docstring explains these fields."""

    test: str | None
    round: int
    first_round: int
    budget: int
    expects_doubles: bool
    marked: set[int]
    patched: set[int]
    reals: list[tuple[Site, tuple[str]]]
    passed: list[tuple[Site, tuple[str]]]
    watchpoints: list[Watchpoint]
    budgeted: list[Watchpoint]
    shut: list[Watchpoint]

    def operand(self, spot: WatchedSite, value: Any) -> None: ...
    def callee(self, spot: WatchedSite, value: Any) -> None: ...
    def argument(self, spot: WatchedSite, value: Any, position: int, own: int) -> None: ...
    def result(self, spot: WatchedSite, value: Any) -> None: ...
    def imported(self, spot: WatchedSite) -> None: ...
    def keeps_open(self, watchpoint: Watchpoint) -> bool: ...
    def lets_sleep(self, watchpoint: Watchpoint) -> bool: ...
    def fault(self, error: Exception) -> None: ...


def unknown() -> object:
    """Stands for a weak reference to something that no operand is."""
    return WatchedSite


class WatchedSite:
    """A site, with what is under way at it.

    `real` refers to the last real operand's class, or to the operand itself if it `is_unique`, as a module is.
    `real_callee` refers to what was called on it, or to that thing's class. A repeat of either shows nothing new.
    `earlier` has the same of the reals before that, by id, and `callees` the functions that were called on each class.
    `feeder` is the site of the loop or `with` that set the operand, and `feeds` is the reverse.
    `lent` are the ids of the arguments that production gave a double here.
    `variable` is the operand's name, if it is one. `doubled_in` is the last test in which the operand was a double.
    """

    __slots__ = (
        *(
            "calls",
            "feeder",
            "feeds",
            "function",
            "watchpoint",
            "is_own",
            "is_unique",
            "variable",
            "doubled_in",
            "on_trial",
            "passed",
            "key",
            "earlier",
            "callees",
            "last",
        ),
        *("lent", "marked", "real", "real_callee", "reals", "receiver", "seen", "site"),
    )

    def __init__(self, watchpoint: Watchpoint, row: Row) -> None:
        line, column, end_line, end_column, op, member, self.key, name, self.last, feeder, self.function = row
        self.site = tuple.__new__(Site, (watchpoint.module.file, line, column, end_line, end_column, _OPS[op], member))
        self.watchpoint, self.is_own, self.variable, self.is_unique = (
            watchpoint,
            name in ("self", "cls"),
            name,
            False,
        )
        # What a method does to `self` is no use of a double's value.
        self.marked = watchpoint.module.recorder.patched if self.is_own else watchpoint.marked
        self.calls: dict[int, Observation] = {}
        self.reals: tuple[str, ...] = ()
        self.lent: tuple[int, ...] = ()
        self.feeds: tuple[WatchedSite, ...] = ()
        self.feeder: WatchedSite | None = None
        self.doubled_in: str | None = None
        self.passed: tuple[str, ...] = ()
        self.on_trial = self.receiver = ""
        self.earlier: dict[int, tuple[Mark, bool, str, Mark]] = {}
        self.callees: dict[tuple[int, str], Mark] = {}
        self.real: Mark = unknown
        self.real_callee: Mark = unknown
        self.seen: Observation | None = None
        if feeder is not None:
            self.feeder = watchpoint.module.watchpoints[watchpoint.first + feeder].prepared()[0]
            self.feeder.feeds += (self,)
            watchpoint.is_alert |= self.is_fed

    @property
    def is_fed(self) -> bool:
        return self.feeder is not None and self.feeder.seen is not None

    def called(self, function: object, mark: Mark) -> None:
        if len(self.callees) > _MAX_REALS:
            self.callees.clear()
        self.real_callee = self.callees[id(function), self.receiver] = mark

    def try_real(self, real: str) -> None:
        """Wait to see the operation succeed on a real, once for each. An empty name ends the wait."""
        real = "" if real in self.passed else real
        self.watchpoint.trials += bool(real) - bool(self.on_trial)
        self.on_trial = real

    def succeeded(self) -> None:
        if real := self.on_trial:
            self.passed += (real,)
            self.watchpoint.stir()
            self.watchpoint.module.recorder.passed.append((self.site, (real,)))
            self.try_real("")

    def set_aside(self) -> None:
        """Keep what is known of the last real, before another operand takes its place."""
        if self.real is not unknown and not self.on_trial:
            if len(self.earlier) > _MAX_REALS:
                self.earlier.clear()
            self.earlier[id(self.real())] = self.real, self.is_unique, self.receiver, self.real_callee

    def recalls(self, value: object) -> bool:
        """Go back to an earlier real, if an operand is like it."""
        self.set_aside()
        known = self.earlier.get(id(type(value))) or self.earlier.get(id(value))
        if known is None or known[0]() is not (value if known[1] else type(value)) or self.on_trial or self.is_fed:
            return False
        self.seen = None
        self.real, self.is_unique, self.receiver, self.real_callee = known
        return True

    def forget(self) -> None:
        if self.real is not unknown:
            self.set_aside()
        if self.on_trial:
            self.try_real("")
        self.seen, self.receiver, self.real, self.real_callee = None, "", unknown, unknown

    def expect(self, seen: Observation) -> None:
        """Have the watchpoint show what the operation gives, and what a loop or a `with` takes from it."""
        self.seen, self.real, self.real_callee, self.watchpoint.is_alert = seen, unknown, unknown, True
        # A value counts only in the test in which a double handed it out, but a double may be left for later tests.
        if seen.sighting.kind is not DoubleKind.VALUE:
            self.watchpoint.calm = RESTLESS
        for spot in self.feeds:
            spot.real, spot.watchpoint.is_alert = unknown, True

    def met(self, real: str) -> None:
        if real not in self.reals:
            self.reals += (real,)
            self.watchpoint.stir()
            self.watchpoint.module.recorder.reals.append((self.site, (real,)))


_WORDS = regex(r"[\w-]+").findall
_OPS = {op.value: op for op in Op}


class Watchpoint(bytearray):
    """Stands among a code object's constants. Being a buffer lets `marshal` write it, as empty bytes.

    Its methods run for every operand, nearly all of them real, so they settle those without a further call.
    A watchpoint `is_alert` once one of its sites has had anything under way. Its rows number other watchpoints
    from the module's `first`. `trials` counts its sites that have a real `on_trial`.
    `calm` counts the tests without doubles since it last met a new real. It is `RESTLESS` where a double has come,
    or where one can come without warning.
    """

    __slots__ = (
        "budget",
        "calm",
        "first",
        "is_alert",
        "isascii",
        "marked",
        "module",
        "operands",
        "round",
        "rows",
        "spots",
        "trials",
    )
    __hash__ = object.__hash__  # type: ignore[assignment]
    __eq__ = object.__eq__
    __ne__ = object.__ne__

    def __init__(self, module: WatchedModule, rows: bytes, first: int) -> None:
        self.module, self.rows, self.first = module, rows, first
        self.reset()

    def reset(self) -> None:
        self.budget, self.round, self.is_alert, self.trials, self.calm = 0, -1, False, 0, 0
        self.isascii: Any = None
        self.spots: tuple[WatchedSite, ...] = ()
        # Set before the sites are, since near the recursion limit there may be no room to prepare those.
        self.marked = self.module.recorder.marked

    def __reduce_ex__(self, protocol: object) -> tuple[type[bytes], tuple[()]]:
        return bytes, ()

    def prepared(self) -> tuple[WatchedSite, ...]:
        if not self.spots:
            module, rows = self.module, loads(self.rows)
            # A method call shows both its receiver and its callee.
            self.operands = sum([1 + (row[4] == "call" and row[5] != "") for row in rows if row[4] != "pass"])
            self.spots = tuple([WatchedSite(self, row) for row in rows])
            module.recorder.watchpoints.append(self)
        return self.spots

    def stir(self) -> None:
        self.calm = min(self.calm, 0)

    def _renew(self) -> bool:
        """Tell whether an operand is to be looked at, although the watchpoint's budget has run out."""
        recorder = self.module.recorder
        if not self.spots:
            self.prepared()
        if self.round != recorder.round and recorder.test is not None:
            if not recorder.expects_doubles:
                self.calm += 1
                if self.calm > CALM_TESTS and recorder.lets_sleep(self):
                    self.budget = 0
                    return False
            runs = recorder.budget if self.round < recorder.first_round else RENEWED_BUDGET
            self.round, self.budget = recorder.round, self.operands * runs - 1
            recorder.budgeted.append(self)
            return True
        self.budget = 0
        if self.isascii is None:
            if recorder.keeps_open(self):
                self.budget = self.operands * SPARE_STEP - 1
                return True
            self.isascii = True
            recorder.shut.append(self)
        return False

    def see(self, value: T, index: int) -> T:
        try:
            self.budget -= 1
            if self.budget >= 0 or self._renew():
                spot = self.spots[index]
                real = spot.real
                is_repeat = real() is (value if spot.is_unique else type(value))
                if id(value) in spot.marked or not (is_repeat or spot.recalls(value)):
                    self.module.recorder.operand(spot, value)
            else:
                self.spots[index].forget()
        except Exception as error:
            self.module.recorder.fault(error)
        return value

    def callee(self, value: Any, index: int) -> Any:
        try:
            self.budget -= 1
            if self.budget >= 0 or self._renew():
                spot, kind = self.spots[index], type(value)
                mark = spot.real_callee
                real, function = mark(), value.__func__ if kind is MethodType else value
                is_known = real is kind or real is function
                if not is_known and spot.seen is None and not spot.calls and not spot.on_trial:
                    is_known = spot.callees.get((id(function), spot.receiver), unknown)() is function
                if not is_known or id(value) in self.marked:
                    self.module.recorder.callee(spot, value)
            else:
                self.spots[index].forget()
                self.spots[index].calls.pop(id(_getframe(1)), None)
        except Exception as error:
            self.module.recorder.fault(error)
        return value

    def argument(self, value: T, index: int, position: int, own: int) -> T:
        try:
            if self.is_alert or id(value) in self.marked:
                spot = self.spots[index]
                if spot.calls:
                    self.module.recorder.argument(spot, value, position, own)
                elif own >= 0 and (id(value) in self.marked or spot.seen or self.spots[own].is_fed):
                    self.module.recorder.operand(self.spots[own], value)
        except Exception as error:
            self.module.recorder.fault(error)
        return value

    def got(self, value: T, index: int) -> T:
        try:
            if self.trials:
                self.spots[index].succeeded()
            if self.is_alert and self.spots[index].seen is not None:
                self.module.recorder.result(self.spots[index], value)
        except Exception as error:
            self.module.recorder.fault(error)
        return value

    def imported(self) -> None:
        try:
            self.budget -= 1
            if self.budget >= 0 or self._renew():
                for spot in self.spots:
                    self.module.recorder.imported(spot)
        except Exception as error:
            self.module.recorder.fault(error)


def _with_watchpoints(code: CodeType, watchpoints: list[Watchpoint]) -> CodeType:
    constants = list(code.co_consts)
    for index, constant in enumerate(constants):
        if type(constant) is str:
            if constant.startswith(WATCHPOINT_MARK):
                constants[index] = watchpoints[int(constant.removeprefix(WATCHPOINT_MARK))]
        elif type(constant) is CodeType:
            constants[index] = _with_watchpoints(constant, watchpoints)
    return code.replace(co_consts=tuple(constants))


class WatchedModule:
    """One rewritten module."""

    def __init__(self, file: str, source: bytes, recorder: Listener) -> None:
        self.file, self.source, self.recorder = file, source, recorder
        self.watchpoints: list[Watchpoint] = []
        self._words: frozenset[str] | None = None

    def part(self, code: CodeType, rows: list[bytes]) -> CodeType:
        """Give rewritten code its watchpoints. It is the whole module, or a function that was compiled again."""
        first = len(self.watchpoints)
        self.watchpoints += [Watchpoint(self, packed, first) for packed in rows]
        return _with_watchpoints(code, self.watchpoints[first:])

    def __contains__(self, word: object) -> bool:
        """Tell whether the source has a word, which then is no secret of a test's."""
        if self._words is None:
            self._words = frozenset(_WORDS(self.source.decode(errors="replace")))
        return word in self._words

    def report_to(self, recorder: Listener, file: str) -> None:
        """Start afresh for another run in the same process."""
        self.file, self.recorder = file, recorder
        for watchpoint in self.watchpoints:
            watchpoint.reset()
