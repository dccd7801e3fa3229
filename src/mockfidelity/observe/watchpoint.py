"""The object that rewritten production calls. Each of its methods returns the value that it was given.

`client.send(text)` runs as follows while its watchpoint is open, and as it was written while that rests:

    point.got(point.callee(point.see(client, 0).send, 0)(point.argument(text, 0, 0, 1)), 0)

These methods run for every operand, and nearly all operands are real. So each settles a repeat of the last real by
itself, and calls the recorder only for something new.
"""

from __future__ import annotations

from collections.abc import Callable
from marshal import loads
from re import compile as regex
from sys import _getframe
from types import CodeType, FrameType, MethodType
from typing import Any, Protocol, TypeVar

from mockfidelity.core.sightings import DoubleKind, Observation, Op, Site
from mockfidelity.observe import id_of, private_builtins
from mockfidelity.observe.rewrite import SPREAD, WATCHPOINT_MARK, Row

__builtins__ = private_builtins()
# An exception that is raised through here is about production's line.
__tracebackhide__ = True

T = TypeVar("T")
_WORDS = regex(r"[\w-]+").findall


# A weak reference to what a real is known again by: its class, or the thing itself if it is a module or a function.
Mark = Callable[[], object]

_MAX_REALS = 1024
# A read that fails this often is under `except AttributeError`. A real on which it has failed is then not tried again.
_MAX_FAILED_READS = 50
_OPS = {op.value: op for op in Op}


class Scheduler(Protocol):
    """What watchpoints need of `attention.Attention`."""

    def runs_granted(self, watchpoint: Watchpoint) -> int: ...
    def production_assigns(self, names: set[str]) -> None: ...


class Listener(Protocol):
    """What watchpoints need of `recorder.Recorder`, which explains each of these."""

    marked: set[int]
    patched: set[int]
    reals: list[tuple[Site, tuple[str]]]
    passed: list[tuple[Site, tuple[str]]]
    watchpoints: list[Watchpoint]

    @property
    def attention(self) -> Scheduler: ...
    def operand(self, watched: WatchedSite, value: Any) -> None: ...
    def callee(self, watched: WatchedSite, value: Any) -> None: ...
    def argument(self, watched: WatchedSite, value: Any, position: int, own: int) -> None: ...
    def spread(self, watched: WatchedSite, value: Any) -> None: ...
    def result(self, watched: WatchedSite, value: Any) -> None: ...
    def imported(self, watched: WatchedSite) -> None: ...
    def fault(self, error: Exception) -> None: ...


def unknown() -> object:
    """Stands for a weak reference to something that no operand is."""
    return WatchedSite


class WatchedSite:
    """One operation of a watchpoint's, such as the `.send` of `client.send(text)`.

    It is in one of three states, by its last operand:

    - Nothing is known: `real` is `unknown` and `seen` is None. The next operand goes to the recorder.
    - A real came: `real` refers to its class. The next operand of that class passes at a glance.
    - A double came: `seen` describes it, and the recorder is shown what the operation gives.
    """

    __slots__ = (
        "callees",
        "calls",
        "earlier",
        "failed_reads",
        "feeder",
        "feeds",
        "function",
        "is_own",
        "is_unique",
        "is_watched_in_every_test",
        "key",
        "last",
        "lent",
        "marked",
        "on_trial",
        "passed",
        "real",
        "real_callee",
        "reals",
        "receiver",
        "seen",
        "site",
        "takes_any_double",
        "variable",
        "watchpoint",
    )

    def __init__(self, watchpoint: Watchpoint, row: Row) -> None:
        line, column, end_line, end_column, op, member, key, variable, last, feeder, function = row
        module = watchpoint.module
        self.watchpoint = watchpoint
        self.site = tuple.__new__(Site, (module.file, line, column, end_line, end_column, _OPS[op], member))
        # From the source: the literal key of `x["id"]`, the operand's name if it is a variable, the position of
        # the last argument that is no constant, and the first line of the function.
        self.key, self.variable, self.last, self.function = key, variable, last, function
        self.is_own = variable in ("self", "cls")
        # The ids of objects that matter although their class is real. A method's `self` is no double's value.
        self.marked = module.recorder.patched if self.is_own else watchpoint.marked

        self.seen: Observation | None = None
        # The calls to a double whose arguments are being evaluated, by the id of their frame.
        self.calls: dict[int, Observation] = {}
        # The ids of the containers that production gave a double here.
        self.lent: tuple[int, ...] = ()

        self.real: Mark = unknown
        # Whether `real` refers to the operand itself, and not to its class.
        self.is_unique = False
        # The name of the real on which a method is being called, and a mark of that method.
        self.receiver = ""
        self.real_callee: Mark = unknown
        # The same of the reals before the last, so that a site with several classes need not start afresh with each.
        self.earlier: dict[int, tuple[Mark, bool, str, Mark]] = {}
        self.callees: dict[tuple[int, str], Mark] = {}
        # The names of the reals that came, of those on which the operation worked, and of one that it is trying.
        self.reals: tuple[str, ...] = ()
        self.passed: tuple[str, ...] = ()
        self.on_trial = ""
        self.failed_reads = 0

        # For `attention`. A site that calls a callback takes any double, whatever its members.
        self.takes_any_double = False
        self.is_watched_in_every_test = False

        # In `for row in rows: row.id`, the site of `rows` is the feeder of that of `row.id`. So too with a `with`.
        self.feeder: WatchedSite | None = None
        self.feeds: tuple[WatchedSite, ...] = ()
        if feeder is not None:
            self.feeder = module.watchpoints[watchpoint.first + feeder].prepared()[0]
            self.feeder.feeds += (self,)
            watchpoint.is_alert |= self.is_fed

    @property
    def is_fed(self) -> bool:
        """Tell whether the operand came out of a double, by a loop or a `with`."""
        return self.feeder is not None and self.feeder.seen is not None

    def expect(self, seen: Observation) -> None:
        """Have the watchpoint show what the operation gives, and what a loop or a `with` takes from it."""
        self.seen, self.real, self.real_callee, self.watchpoint.is_alert = seen, unknown, unknown, True
        # A value counts only in the test in which a double handed it out, but a double may be left for later tests.
        if seen.sighting.site is self.site and seen.sighting.kind is not DoubleKind.VALUE:
            self.is_watched_in_every_test = True
        for fed in self.feeds:
            fed.real, fed.watchpoint.is_alert = unknown, True

    def forget(self) -> None:
        """Go back to knowing nothing, since an operand has passed unseen."""
        if self.real is not unknown:
            self._set_aside()
        if self.on_trial:
            self.try_real("")
        self.seen, self.receiver, self.real, self.real_callee = None, "", unknown, unknown

    def met(self, real: str) -> None:
        if real not in self.reals:
            self.reals += (real,)
            self.watchpoint.module.recorder.reals.append((self.site, (real,)))

    def called(self, function: object, mark: Mark) -> None:
        if len(self.callees) > _MAX_REALS:
            self.callees.clear()
        self.real_callee = self.callees[id_of(function), self.receiver] = mark

    def try_real(self, real: str) -> None:
        """Wait to see the operation succeed on a real, once for each. An empty name ends the wait."""
        if real in self.passed:
            real = ""
        self.watchpoint.trials += bool(real) - bool(self.on_trial)
        self.on_trial = real

    def succeeded(self) -> None:
        if real := self.on_trial:
            self.passed += (real,)
            self.watchpoint.module.recorder.passed.append((self.site, (real,)))
            self.try_real("")

    def recalls(self, value: object) -> bool:
        """Go back to an earlier real, if an operand is like it."""
        if self.on_trial and self.site.op is Op.READ:
            self.failed_reads += 1
            if self.failed_reads > _MAX_FAILED_READS:
                self.try_real("")
        known = self.earlier.get(id_of(type(value))) or self.earlier.get(id_of(value))
        is_known = known is not None and known[0]() is (value if known[1] else type(value)) and not self.on_trial
        # Only a method call goes on to use the real, so elsewhere one is as good as another.
        if is_known and self.real is not unknown and not self.receiver:
            return True
        self._set_aside()
        if known is None or not is_known or self.is_fed:
            return False
        self.seen = None
        self.real, self.is_unique, self.receiver, self.real_callee = known
        return True

    def _set_aside(self) -> None:
        """Keep what is known of the last real, before another operand takes its place."""
        if self.real is not unknown and not self.on_trial:
            if len(self.earlier) > _MAX_REALS:
                self.earlier.clear()
            self.earlier[id_of(self.real())] = self.real, self.is_unique, self.receiver, self.real_callee


class Watchpoint(bytearray):
    """Watches the sites of one expression. It is open, with a `budget` of operands left to look at, or it rests.

    It stands among a code object's constants. Being a buffer lets `marshal` write it, as empty bytes.
    """

    __slots__ = (
        "budget",
        "first",
        "is_alert",
        "isascii",
        "marked",
        "module",
        "operands",
        "rows",
        "sites",
        "trials",
        "wakes_seen",
    )
    __hash__ = object.__hash__  # type: ignore[assignment]
    __eq__ = object.__eq__
    __ne__ = object.__ne__

    def __init__(self, module: WatchedModule, rows: bytes, first: int) -> None:
        # Most watchpoints never run, so their `rows` stay packed. Those number other watchpoints from `first`.
        self.module, self.rows, self.first = module, rows, first
        self.reset()

    def reset(self) -> None:
        # Rewritten code tests this flag, which is true while the watchpoint rests. `rewrite.SHUT` explains its name.
        self.isascii: Any = None
        self.budget = 0
        self.wakes_seen: int | None = None
        # Whether a site has ever had a double, and how many have a real on trial. Without either, results pass unseen.
        self.is_alert, self.trials = False, 0
        self.sites: tuple[WatchedSite, ...] = ()
        # Set before the sites are, since near the recursion limit there may be no room to prepare those.
        self.marked = self.module.recorder.marked

    def __reduce_ex__(self, protocol: object) -> tuple[type[bytes], tuple[()]]:
        return bytes, ()

    @property
    def is_resting(self) -> bool:
        return self.isascii is not None

    @property
    def has_double(self) -> bool:
        return self.is_alert and any(watched.seen for watched in self.sites)

    def open(self) -> None:
        self.isascii = None

    def prepared(self) -> tuple[WatchedSite, ...]:
        if not self.sites:
            sites = tuple([WatchedSite(self, row) for row in loads(self.rows)])
            # How much of the budget one run takes. A method call shows both its receiver and its callee.
            shown = [watched.site for watched in sites if watched.site.op is not Op.PASS]
            self.operands = sum([2 if site.op is Op.CALL and site.member else 1 for site in shown])
            self.sites = sites
            self.module.recorder.watchpoints.append(self)
        return self.sites

    def _renew(self) -> bool:
        """Ask for a new budget, and tell whether one was granted."""
        self.prepared()
        self.budget = 0
        # An expression that has begun goes on in its watched form, also once its watchpoint rests.
        if self.is_resting:
            return False
        runs = self.module.recorder.attention.runs_granted(self)
        if runs:
            self.budget = self.operands * runs - 1
        else:
            self.isascii = True
        return runs > 0

    def see(self, value: T, index: int) -> T:
        """Look at the operand of the site numbered `index`."""
        try:
            self.budget -= 1
            if self.budget >= 0 or self._renew():
                watched = self.sites[index]
                real = watched.real
                is_repeat = real() is (value if watched.is_unique else type(value))
                if id_of(value) in watched.marked or not (is_repeat or watched.recalls(value)):
                    self.module.recorder.operand(watched, value)
            else:
                self.sites[index].forget()
        except Exception as error:
            self.module.recorder.fault(error)
        return value

    def callee(self, value: Any, index: int) -> Any:
        """Look at what a site is about to call."""
        try:
            self.budget -= 1
            if self.budget >= 0 or self._renew():
                watched, kind = self.sites[index], type(value)
                mark = watched.real_callee
                real, function = mark(), value.__func__ if kind is MethodType else value
                is_known = real is kind or real is function
                if not is_known and watched.seen is None and not watched.calls and not watched.on_trial:
                    is_known = watched.callees.get((id_of(function), watched.receiver), unknown)() is function
                if not is_known or id_of(value) in self.marked or id_of(function) in self.marked:
                    self.module.recorder.callee(watched, value)
            else:
                self.sites[index].forget()
                self.sites[index].calls.pop(id_of(_getframe(1)), None)
        except Exception as error:
            self.module.recorder.fault(error)
        return value

    def argument(self, value: T, index: int, position: int, own: int) -> T:
        """Look at an argument of a call. `own` numbers the site at which it is itself the operand, or is negative."""
        try:
            if self.is_alert or id_of(value) in self.marked:
                watched = self.sites[index]
                if watched.calls:
                    self.module.recorder.argument(watched, value, position, own)
                elif own >= 0 and (id_of(value) in self.marked or watched.seen or self.sites[own].is_fed):
                    self.module.recorder.operand(self.sites[own], value)
                elif own == SPREAD and id_of(value) in self.marked:
                    self.module.recorder.spread(watched, value)
        except Exception as error:
            self.module.recorder.fault(error)
        return value

    def got(self, value: T, index: int) -> T:
        """Look at what a site's operation gave."""
        try:
            if self.trials:
                self.sites[index].succeeded()
            if self.is_alert and self.sites[index].seen is not None:
                self.module.recorder.result(self.sites[index], value)
        except Exception as error:
            self.module.recorder.fault(error)
        return value

    def imported(self) -> None:
        """Look at the modules that an import statement has just bound."""
        try:
            self.budget -= 1
            if self.budget >= 0 or self._renew():
                for watched in self.sites:
                    self.module.recorder.imported(watched)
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
        self._assigned: set[str] = set()

    def part(self, code: CodeType, rows: list[bytes], assigned: set[str]) -> CodeType:
        """Give rewritten code its watchpoints. It is the whole module, or a function that was compiled again."""
        self._assigned |= assigned
        self.recorder.attention.production_assigns(assigned)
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
        recorder.attention.production_assigns(self._assigned)
        for watchpoint in self.watchpoints:
            watchpoint.reset()


def resting_sites(frame: FrameType) -> list[WatchedSite]:
    """Return the sites that a frame may be at right now, and that are not being watched."""
    resting = (each for each in frame.f_code.co_consts if type(each) is Watchpoint and each.is_resting)
    sites = (watched for watchpoint in resting for watched in watchpoint.sites)
    return [watched for watched in sites if watched.site.line <= frame.f_lineno <= watched.site.end_line]
