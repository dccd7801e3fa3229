"""Turn the operands that pass through watchpoints into sightings."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from sys import _getframe, modules, stdlib_module_names
from types import BuiltinFunctionType, FunctionType, MethodType
from typing import Any
from weakref import ref

from mockfidelity.core import tags
from mockfidelity.core.gaps import Gap, gap_from
from mockfidelity.core.layout import Files
from mockfidelity.core.places import Evidence, Place
from mockfidelity.core.run_recording import evidence_order
from mockfidelity.core.sightings import (
    HTTP_CLIENTS,
    PROTOCOLS,
    Appearance,
    Claim,
    DoubleKind,
    How,
    Observation,
    Op,
    Root,
    Sighting,
    Site,
    Supply,
)
from mockfidelity.observe import inspection, private_builtins, replies, shapes
from mockfidelity.observe.double_log import DoubleLog
from mockfidelity.observe.doubles import ClassInfo, Doubles, Recognised
from mockfidelity.observe.foresight import Foresight
from mockfidelity.observe.forks import Forks
from mockfidelity.observe.handed import Handed
from mockfidelity.observe.http_log import HttpLog
from mockfidelity.observe.inspection import MISSING
from mockfidelity.observe.leaked_patches import LeakedPatches
from mockfidelity.observe.missed_patches import MissedPatches
from mockfidelity.observe.offered import Offered, shut_sites_reading
from mockfidelity.observe.patches import Patch, Patches
from mockfidelity.observe.real_uses import DECODING, REAL, RealUses, is_fixed
from mockfidelity.observe.rewrite import SPREAD
from mockfidelity.observe.watchpoint import (
    BUDGET,
    BUDGET_WITHOUT_DOUBLES,
    CALM_TESTS,
    RESTLESS,
    SPARE_RUNS,
    SPARE_STEP,
    WatchedSite,
    Watchpoint,
    unknown,
)

__builtins__ = private_builtins()

_CALL, _WRITE, _PASS = Op.CALL, Op.WRITE, Op.PASS
_SUSPENDED = ("builtins.coroutine", "builtins.generator", "builtins.async_generator")
_FAKES = (DoubleKind.FAKE, DoubleKind.CLASS)


class Recorder:
    """`test` is the running test's id, and nothing is recorded while it is None.

    A `round` begins whenever watchpoints reopen. One last renewed before `first_round` gets its whole `budget` anew.
    `marked` holds the id of every object that may matter although its class is real, so that one look clears the rest.
    `patched` is the part of it that patches account for. No watchpoint sleeps in a test that `expects_doubles`.
    """

    def __init__(self, files: Files, bindings: Iterable[tuple[str, str]], learns: bool = False) -> None:
        self.patches = Patches(files, self)
        self.doubles = Doubles(files, self.patches, bindings)
        self.log = DoubleLog(files, self.patches, self.doubles, self.fault)
        self.offered = Offered(files, self.doubles)
        self.foresight = Foresight(files, self.doubles)
        self.missed = MissedPatches(files, self.doubles)
        self.leaked = LeakedPatches(files, self.patches, self.doubles)
        self.exchanges = replies.Exchanges(files, self.patches, self._made_up_exchange)
        self.real_uses = RealUses(files, self.patches, self.doubles, self.missed, self.exchanges, learns)
        self.http: HttpLog | None = None
        self._spare_runs = 0
        self.reals: list[tuple[Site, tuple[str]]] = []
        self.passed: list[tuple[Site, tuple[str]]] = []
        self.test: str | None = None
        self.round, self.first_round, self.budget = 0, 0, BUDGET
        self.watchpoints: list[Watchpoint] = []
        self.budgeted: list[Watchpoint] = []
        self.shut: list[Watchpoint] = []
        self.expects_doubles = True
        self._asleep: list[Watchpoint] = []
        self.marked: set[int] = set()
        self.patched: set[int] = set()
        self.handed: dict[int, Handed] = {}
        self.gaps: set[Gap] = set()
        self.forks = Forks()
        self._sightings: dict[Sighting, tuple[Observation, list[str]]] = {}
        self._last_argument: Observation | None = None

    def hook_mock(self, module: Any) -> None:
        self.patches.hook_mock(module)
        self.log.hook_mock(module)

    def follow_http(self) -> None:
        self.http = HttpLog(self.marked.add, self.doubles.is_double)

    def start(self, test: str | None, is_foreseen: bool = False) -> None:
        """A test `is_foreseen` if the caller will `wake` us for any code of its that may make a double."""
        self.test = test
        self.log.start(test)
        self.real_uses.start(test)
        if self.http:
            self.http.start(test)
        if test is None:
            return
        self.handed.clear()
        self.patched.clear()
        self.patched.update(self.patches.involved())
        self.marked.clear()
        self.marked.update(self.patched, self.missed.live)
        self._spare_runs, self.exchanges.last_call = SPARE_RUNS, None
        # What one test leaves over must not depend on which test that was.
        budgeted, self.budgeted = self.budgeted, []
        for watchpoint in budgeted:
            watchpoint.budget = 0
        self.reopen(BUDGET_WITHOUT_DOUBLES)
        self.expects_doubles = False
        has_doubles = self.patches.any_of_tests() or self.missed.live or self.leaked.left
        if has_doubles or not is_foreseen or self.foresight.is_blind or self.real_uses.learner:
            self.wake()

    def wake(self) -> None:
        """Watch even the calmest sites, for the rest of the test."""
        self.expects_doubles = True
        asleep, self._asleep = self._asleep, []
        for watchpoint in asleep:
            watchpoint.isascii = None

    def lets_sleep(self, watchpoint: Watchpoint) -> bool:
        if watchpoint.isascii is None:
            if watchpoint.calm == CALM_TESTS + 1 and self.foresight.may_meet_lasting_double(watchpoint):
                watchpoint.calm = RESTLESS
                return False
            watchpoint.isascii = True
            self._asleep.append(watchpoint)
            if self.expects_doubles:
                self.wake()  # Another thread has just made one.
        return True

    def reopen(self, budget: int = BUDGET) -> None:
        """Watch every site again, since something has happened that may bring a new double to it."""
        self.round += 1
        if budget == BUDGET and not self.expects_doubles:
            self.wake()
        if BUDGET_WITHOUT_DOUBLES in (budget, self.budget):
            self.first_round, self.budget = self.round, budget
        try:
            while self.shut and self.test is not None:
                self.shut.pop().isascii = None
        except IndexError:
            return  # Another thread took the last one.

    def changed(self, *involved: int) -> None:
        self.marked.update(involved)
        self.patched.update(involved)
        self.reopen()

    def replaced(self, patch: Patch, owner: object, value: object, original: object) -> None:
        self.marked.update(self.missed.patched(patch, owner, value, original))
        self.leaked.patched(patch, owner)

    def restored(self, patch: Patch) -> None:
        self.missed.undone(patch)

    def keeps_open(self, watchpoint: Watchpoint) -> bool:
        """Tell whether a double may yet reach a hot site. Where we can look no longer, count it as unchecked."""
        if self.test is None:
            return False
        spots = self.offered.exposed(watchpoint, self.test)
        if spots and self._spare_runs > 0:
            self._spare_runs -= SPARE_STEP
            return True
        for spot in spots:
            self._unseen(spot)
        return False

    def _unseen(self, spot: WatchedSite) -> None:
        spot.doubled_in = self.test
        self._record(Observation(Sighting(spot.site, DoubleKind.UNSEEN), Evidence(None, "a double")))

    def child_made(self, parent: object, name: str, child: object) -> None:
        """A bare mock has every member, so it cannot be expected anywhere. But making one shows where it is."""
        self.offered.add(name)
        if not self.shut or self.test is None:
            return
        for spot in shut_sites_reading(name):
            self.operand(spot, parent)
            if spot.site.op is not _CALL:
                self.result(spot, child)
            elif spot.seen is not None:
                self._record(spot.seen)
                if spot.last >= 0:
                    self._unseen(spot)
            spot.forget()

    def _made_up_exchange(self, host: str, asker: Place | None, reply: object, request: object) -> None:
        self.real_uses.stop_learning()
        if asker is not None:
            site = Site(asker.file, asker.line, 0, asker.line, 0, _CALL, host)
            self._record(Observation(Sighting(site, DoubleKind.TRANSPORT), Evidence(None, "a stubbed transport")))
            if self.http:
                self.http.transported(site, reply, request)

    def _check_patches(self, spot: WatchedSite, value: object, is_callee: bool) -> None:
        if self.test is not None and id(value) in self.missed.live:
            self.missed.met(spot, value, _getframe(3), self.test, is_callee)
        if self.test is not None and id(value) in self.leaked.left:
            self.leaked.met(spot.site, value, self.test)

    def fault(self, error: Exception) -> None:
        trace = error.__traceback__
        while trace and trace.tb_next:
            trace = trace.tb_next
        if isinstance(error, RecursionError) or trace is None:
            return
        # A signal handler can raise in the middle of our code, and that exception is the test's.
        home = str(trace.tb_frame.f_globals.get("__name__")).partition(".")[0]
        is_the_machines = isinstance(error, MemoryError) or (isinstance(error, OSError) and error.errno)
        if (
            not is_the_machines
            and home not in stdlib_module_names
            and not home.startswith(("mockfidelity", "namedtuple_"))
        ):
            raise error
        self.gaps.add(gap_from(error, "some uses went unseen"))

    @property
    def count(self) -> int:
        return len(self._sightings)

    def observations(self) -> list[tuple[Observation, list[str]]]:
        """Return each distinct sighting, with the tests that reached it."""
        return [*self._sightings.values()]

    def release(self) -> None:
        """Let go of all that was recorded, so that the report can use its memory."""
        watchpoints, self.watchpoints, self.reals, self._sightings = self.watchpoints, [], [], {}
        self.passed, self._asleep = [], []
        self.log.clear()
        for watchpoint in watchpoints:
            watchpoint.reset()

    def operand(self, spot: WatchedSite, value: Any) -> None:
        doubles = self.doubles
        if self.http:
            self.http.operand(spot, value)
        if id(value) in self.missed.live or id(value) in self.leaked.left:
            self._check_patches(spot, value, is_callee=False)
        info = doubles.classes.get(id(type(value))) or doubles.class_info(type(value))
        double = giver = None
        if info.varies or info.double or info.adds or id(value) in self.patches.installed:
            double = doubles.identify(value, info, spot.site.member)
        if id(value) in self.handed or spot.feeder:
            giver = self._giver(spot, value)
        if spot.on_trial:
            spot.try_real("")
        receiver, spot.receiver, spot.seen = spot.receiver, "", None
        real_callee, spot.real, spot.real_callee = spot.real_callee, unknown, unknown
        if double is not None and spot.is_own and double.kind in _FAKES and spot.site.op is not _PASS:
            # A test's subclass of production runs production's methods on itself.
            self._remember(spot, value, info)
        elif double is not None:
            self._double_operand(spot, value, double, giver)
        elif giver is not None and not spot.is_own:
            self._value_operand(spot, value, giver)
        elif self.patches.forced and (patch := self.patches.forced.get((id(value), spot.site.member))):
            root = patch.claim and Root(spot.site, patch.claim._replace(steps=()), True)
            sighting = Sighting(spot.site, DoubleKind.OBJECT, supply=Supply.FORCED, root=root)
            self._begin(spot, Observation(sighting, Evidence(patch.evidence.place, "a value"), patch.evidence))
        elif spot.site.op is not _PASS and self.test is not None:
            self._real_operand(spot, value, info)
        if spot.real is not unknown and spot.receiver == receiver:
            spot.real_callee = real_callee

    def _remember(self, spot: WatchedSite, value: object, info: ClassInfo) -> None:
        """Let the watchpoint pass an operand's like unseen. A bound method is a new object every time."""
        if not self.real_uses.learner and type(value) is not MethodType and not spot.is_fed and spot.seen is None:
            spot.is_unique, spot.real = info.varies, ref(value) if info.varies else info.watch

    def _real_operand(self, spot: WatchedSite, value: Any, info: ClassInfo) -> None:
        if info.path not in replies.IS_REAL or spot.site.member not in replies.BODY:
            self._remember(spot, value, info)
        elif spot.site.op in (_CALL, Op.READ) and replies.is_made_up(value):
            self._made_up_body(spot, info.path)
            return
        else:
            spot.watchpoint.calm = RESTLESS
        self.real_uses.operand(spot, value, info)

    def _made_up_body(self, spot: WatchedSite, real: str) -> None:
        """The reply's class is real, and what it holds is a double's data."""
        self.real_uses.stop_learning()
        spot.met(real)
        sighting = Sighting(spot.site, DoubleKind.OBJECT, root=Root(spot.site, Claim(How.SPEC, real), True))
        self._begin(spot, Observation(sighting, Evidence(None, "a made-up reply")))

    def _giver(self, spot: WatchedSite, value: object) -> Observation | None:
        handed = self.handed.get(id(value))
        if handed is not None and id(type(value)) in shapes.FLEETING:
            self.handed.pop(id(value), None)
        if handed is not None and handed.marks(value) and handed.may_reach(spot):
            return handed.giver
        # What a loop or a `with` takes from a double passes through no watchpoint.
        return spot.feeder.seen if spot.feeder else None

    def _double_operand(self, spot: WatchedSite, value: Any, double: Recognised, giver: Observation | None) -> None:
        site = spot.site
        if site.op is _PASS:
            self._last_argument = Observation(Sighting(site, double.kind), double.evidence, double.bound)
            # `to_thread(send, x)` calls what it is passed.
            is_whole = double.claim and len(double.claim.steps) <= (double.claim.how is How.PATCH)
            if double.claim and is_whole and double.kind in (DoubleKind.MOCK, DoubleKind.FUNCTION):
                sighting = Sighting(site, double.kind, root=Root(site, double.claim, False))
                self._record(self._last_argument._replace(sighting=sighting))
            return
        supply: Supply | None = Supply.ANY
        evidence = double.evidence
        if site.op in PROTOCOLS:
            supply = self._protocol_supply(value, site.op, double)
        elif site.member and double.kind in _FAKES:
            supply, place = self.doubles.supply(value, site.member, site.op is _WRITE)
            evidence = Evidence(place or evidence.place, evidence.text)
        if supply is None:
            # A test's subclass of a client's reply inherits the way to its body.
            if site.member in replies.BODY and site.op in (_CALL, Op.READ) and replies.is_made_up(value):
                self._made_up_body(spot, replies.reply_class(value))
            return
        root, bound = double.claim and Root(site, double.claim, bool(site.member)), double.bound
        if giver is not None:
            evidence = Evidence(
                evidence.place or (None if double.kind in _FAKES else giver.double.place), evidence.text
            )
            is_weak = double.claim is None or double.claim.how is How.NAME or len(double.claim.steps) > 0
            if is_weak and giver.sighting.root is not None:
                root, bound = giver.sighting.root, giver.bound
        self.log.appeared(value, double, Appearance(site, root))
        fake = double.evidence.text if double.kind in _FAKES else ""
        tag = tags.checksum(inspection.own_dict(value).get(tags.ATTRIBUTE)) if site.member else 0
        sighting = Sighting(site, double.kind, None, supply, root, fake=fake, tag=tag)
        self._begin(spot, Observation(sighting, evidence, bound))

    def _protocol_supply(self, value: object, op: Op, double: Recognised) -> Supply | None:
        for name in PROTOCOLS[op]:
            if inspection.find_in_class(type(value), name)[1] is not MISSING:
                return self.doubles.supply(value, name, False)[0] if double.kind is DoubleKind.FAKE else Supply.ANY
        return Supply.NOTHING

    def _value_operand(self, spot: WatchedSite, value: Any, giver: Observation) -> None:
        self._last_argument = giver if spot.site.op is _PASS else self._last_argument
        lacks_key = spot.key is not None and type(value) is dict and spot.key not in value
        supply = Supply.NOTHING if lacks_key else Supply.ANY
        sighting = Sighting(spot.site, DoubleKind.VALUE, shapes.outline(value), supply, giver.sighting.root)
        self._begin(spot, Observation(sighting, giver.double, giver.bound))

    def _begin(self, spot: WatchedSite, seen: Observation) -> None:
        spot.doubled_in = self.test
        spot.expect(seen)
        if spot.site.op is not _CALL:
            self._record(seen)

    def callee(self, spot: WatchedSite, value: Any) -> None:
        seen, receiver, spot.real_callee = spot.seen if spot.site.member else None, spot.receiver, unknown
        function = value.__func__ if type(value) is MethodType else value
        if id(value) in self.missed.live or id(function) in self.leaked.left:
            self._check_patches(spot, value if id(value) in self.missed.live else function, is_callee=True)
        info = self.doubles.classes.get(id(type(value))) or self.doubles.class_info(type(value))
        double = None
        if info.varies or info.double or id(value) in self.patches.installed:
            double = self.doubles.identify(value, info)
        if double is not None and (seen is None or seen.sighting.kind is DoubleKind.VALUE):
            seen = self._double_callee(spot, value, double, receiver)
        elif double is not None and seen is not None and seen.sighting.supply is Supply.FORCED:
            seen = seen._replace(double=double.evidence)
        spot.seen, spot.lent = None, ()
        if seen is None:
            if spot.calls:
                spot.calls.pop(id(_getframe(2)), None)
            if self.test is not None:
                is_settled = self.real_uses.callee(spot, value, receiver, _getframe(2))
                if spot.seen is DECODING:
                    self._last_argument = None
                if self.http and receiver.partition(".")[0] in HTTP_CLIENTS:
                    self._real_request(spot, self.http, receiver, id(_getframe(2)))
                if is_settled and spot.seen is None and not spot.calls and not self.real_uses.learner:
                    spot.called(function, self._mark_of(spot, function, info))
                if spot.watchpoint.calm >= 0 and not (is_settled and is_fixed(spot, value, receiver, _getframe(2))):
                    spot.watchpoint.calm = RESTLESS
            return
        spot.try_real("")
        if self.http:
            claim = double and double.claim
            verb = spot.site.member or (claim.steps[-1] if claim and claim.steps else "")
            self.http.calling(spot, id(_getframe(2)), verb, receiver, is_real=False)
        if double is not None and double.kind is DoubleKind.FUNCTION and type(function) is FunctionType:
            names = inspection.parameters(function, function is not value)
            seen = seen._replace(sighting=seen.sighting._replace(parameters=names))
        spot.doubled_in = self.test
        spot.expect(seen)
        if spot.last < 0:
            self._record(seen)
        else:
            spot.seen = None
            spot.calls[id(_getframe(2))] = seen

    def _real_request(self, spot: WatchedSite, http: HttpLog, receiver: str, frame: int) -> None:
        """Ask to see the arguments and the result of a call to a real HTTP client."""
        if http.calling(spot, frame, spot.site.member, receiver, is_real=True):
            spot.expect(REAL)
            if spot.last >= 0:
                spot.calls[frame] = REAL

    def _mark_of(self, spot: WatchedSite, callee: Any, info: ClassInfo) -> Callable[[], object]:
        """Return what a real callee is known again by. A class counts as a mark of its instances too."""
        if type(callee) is FunctionType or (type(callee) is BuiltinFunctionType and not spot.site.member):
            return ref(callee)
        if inspection.is_a(callee, type):
            info = self.doubles.class_info(callee)
        return unknown if info.varies or info.double else info.watch

    def _double_callee(self, spot: WatchedSite, value: Any, double: Recognised, receiver: str) -> Observation | None:
        """Describe a call to a double that is no member of another double."""
        if spot.is_own and not receiver and double.kind is not DoubleKind.MOCK and double.bound is None:
            # A test's subclass fills in a method that production's base class calls, as any subclass would.
            return None
        root, bound = double.claim and Root(spot.site, double.claim, False), double.bound
        giver = self._giver(spot, value)
        if root is None and receiver:
            root = Root(spot.site, Claim(How.REPLACED, receiver), True)
        elif root is None and giver is not None:
            root, bound = giver.sighting.root, giver.bound
        self.log.appeared(value, double, Appearance(spot.site, root, is_callee=True))
        patch = self.patches.installed.get(id(value))
        is_forced = patch is not None and patch.key in self.patches.forced
        sighting = Sighting(spot.site, double.kind, None, Supply.FORCED if is_forced else Supply.ANY, root)
        return Observation(sighting, double.evidence, bound)

    def argument(self, spot: WatchedSite, value: Any, position: int, own: int) -> None:
        # Threads, recursion and coroutines can each be midway through the same call.
        frame = id(_getframe(2))
        seen = spot.calls.get(frame)
        if seen is None:
            return
        if self.http:
            self.http.argument(spot, frame, position, value)
        if seen is REAL:
            if position == spot.last:
                del spot.calls[frame]
            return
        found = shapes.shape(value, spot.watchpoint.module, self.doubles.is_double, keywords=own == SPREAD)
        if own != SPREAD and shapes.is_container(value) and id(value) not in self.handed:
            spot.lent += (id(value),)
        seen = Observation(seen.sighting.given(position, found), seen.double, seen.bound)
        if position == spot.last:
            del spot.calls[frame]
            spot.expect(seen)
            self._record(seen)
        else:
            spot.calls[frame] = seen

    def result(self, spot: WatchedSite, value: Any) -> None:
        seen = spot.seen
        if seen is None or self.test is None:
            return
        if self.http and seen is DECODING:
            self.http.decoded(value)
        elif self.http:
            self.http.result(spot, id(_getframe(2)), value)
        if seen is REAL or seen is DECODING:
            # Decoding a double's text gives the double's data.
            giver = self._last_argument if seen is DECODING else None
            self.real_uses.result(spot, value, _getframe(2), is_real=giver is None)
            if giver is not None:
                self._hand(value, giver, spot)
            return
        is_double = self.doubles.is_double(value)
        if spot.site.op in (_CALL, Op.READ):
            found = shapes.DOUBLE if is_double else shapes.outline(value)
            self._record(Observation(seen.sighting.answered(found), seen.double, seen.bound))
        elif spot.site.op is Op.PROBE and (value is False or value is None):
            return
        root, operand = seen.sighting.root, seen.sighting.value
        # Production's own object may stand in for another, but what it holds and returns is production's doing.
        if operand is not None and operand.type in self.doubles.own_classes:
            return
        # A subclass of a real keeps the real's own state in its attributes, and that is no double.
        if not (seen.sighting.supply is Supply.ATTRIBUTE and root and root.claim.how is How.BASE and not is_double):
            self._hand(value, seen, spot)

    def _hand(self, value: object, giver: Observation, spot: WatchedSite) -> None:
        waiting, left = [value], shapes.MAX_PARTS
        while waiting and left:
            value, left = waiting.pop(), left - 1
            if value is not None and type(value) is not bool:
                weak = None if id(type(value)) in shapes.SCALARS else self._weakly(value)
                self.handed[id(value)] = Handed(shapes.fingerprint(value), giver, spot, weak)
                self.marked.add(id(value))
                # A fake may wrap up what production gave it, which stays production's own.
                waiting += [part for part in shapes.parts(value) if id(part) not in spot.lent]

    def _weakly(self, value: object) -> ref[Any] | None:
        """Leave libraries' objects alone: numpy will not resize an array that has a weak reference."""
        info = self.doubles.class_info(type(value))
        is_safe = info.varies or info.path in self.doubles.own_classes or info.path in _SUSPENDED
        return ref(value) if is_safe and inspection.weak_offset(type(value)) else None

    def imported(self, spot: WatchedSite) -> None:
        module = modules.get(spot.key or "")
        if spot.real() is module and id(module) not in self.marked:
            return
        info = self.doubles.class_info(type(module))
        double = self.doubles.identify(module, info)
        if double is not None:
            self.log.claimed(module, Claim(How.PATCH, spot.key or ""))
            evidence = Evidence(double.evidence.place, f"a stub in sys.modules[{spot.key!r}]")
            self._record(Observation(Sighting(spot.site, DoubleKind.MODULE), evidence, None))
        elif patch := self.patches.forced.get((id(module), spot.site.member)):
            sighting = Sighting(spot.site, DoubleKind.OBJECT, supply=Supply.FORCED)
            self._record(Observation(sighting, Evidence(patch.evidence.place, "a value"), patch.evidence))
        elif info.varies:
            self._remember(spot, module, info)

    def _record(self, seen: Observation) -> None:
        test = self.test
        if test is None:
            return
        known = self._sightings.get(seen.sighting)
        if known is None:
            self._sightings[seen.sighting] = (seen, [test])
            self.forks.send(seen)
            self.reopen()
        elif known[1][-1] is not test:
            known[1].append(test)
            self.forks.send(seen)
            self.reopen()
            if seen != known[0] and evidence_order(seen) < evidence_order(known[0]):
                self._sightings[seen.sighting] = (seen, known[1])
