"""Turn the operands that pass through watchpoints into sightings.

For `reply = client.fetch(url)`, where `client` is a mock, a watchpoint calls four methods in turn:

1. `operand` recognises the mock, and begins a sighting at the site.
2. `callee` sees what `.fetch` is, which matters where only that is a double.
3. `argument` adds the shape of `url`. After the last argument the sighting is recorded, since the call may raise.
4. `result` records it again with the shape of `reply`, and notes that value so that its own uses are seen.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from sys import _getframe, modules, stdlib_module_names
from types import BuiltinFunctionType, FunctionType, MethodType
from typing import Any
from weakref import ref

from mockfidelity.core import tags
from mockfidelity.core.cache import Cache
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
from mockfidelity.observe import id_of, inspection, private_builtins, replies, shapes
from mockfidelity.observe.attention import FEW_RUNS, Attention, names_needed
from mockfidelity.observe.double_log import DoubleLog
from mockfidelity.observe.doubles import ClassInfo, Doubles, Recognised
from mockfidelity.observe.forks import Forks
from mockfidelity.observe.given_names import GivenNames
from mockfidelity.observe.handed import HandedValues
from mockfidelity.observe.http_log import HttpLog
from mockfidelity.observe.inspection import MISSING
from mockfidelity.observe.leaked_patches import LeakedPatches
from mockfidelity.observe.missed_patches import MissedPatches
from mockfidelity.observe.patches import MOCK_MODULES, Patch, Patches, is_data
from mockfidelity.observe.real_uses import DECODING, REAL, RealUses, is_fixed
from mockfidelity.observe.rewrite import SPREAD
from mockfidelity.observe.watchpoint import Mark, WatchedSite, Watchpoint, resting_sites, unknown

__builtins__ = private_builtins()
# An exception that is raised through here is about production's line.
__tracebackhide__ = True

_CALL, _WRITE, _PASS = Op.CALL, Op.WRITE, Op.PASS
_FAKES = (DoubleKind.FAKE, DoubleKind.CLASS)


class _RefusedError(Exception):
    """Carries the real's exception out to the watchpoint, which takes any other for a fault of ours."""


class Recorder:
    """Holds all that one process records. `test` is the running test's id, and nothing is recorded while it is None."""

    def __init__(self, files: Files, bindings: Iterable[tuple[str, str]], cache: Cache, learns: bool = False) -> None:
        self.test: str | None = None
        # The id of every object that may matter although its class is real, so that one look clears all the rest.
        self.marked: set[int] = set()
        # The part of `marked` that patches account for.
        self.patched: set[int] = set()

        self.attention = Attention(GivenNames(cache), self._unseen)
        self.patches = Patches(files, self)
        self.doubles = Doubles(files, self.patches, bindings)
        self.handed = HandedValues(self.doubles, self.attention, self.marked)
        self.log = DoubleLog(files, self.patches, self.doubles, self.fault, self._mock_has)
        self.missed = MissedPatches(files, self.doubles)
        self.leaked = LeakedPatches(files, self.patches, self.doubles)
        self.exchanges = replies.Exchanges(files, self.patches, self._made_up_exchange)
        self.real_uses = RealUses(files, self.patches, self.doubles, self.missed, self.exchanges, learns)
        self.http: HttpLog | None = None
        self.forks = Forks()
        # Empty unless the user has asked to see the real fail.
        self.refusals: dict[Site, Callable[[], Exception]] = {}

        self._sightings: dict[Sighting, tuple[Observation, list[str]]] = {}
        # The reals that came to each site, and those on which its operation worked.
        self.reals: list[tuple[Site, tuple[str]]] = []
        self.passed: list[tuple[Site, tuple[str]]] = []
        self.gaps: set[Gap] = set()
        # Those that have run, and so hold something to release.
        self.watchpoints: list[Watchpoint] = []
        # The double behind the argument that was last passed, which `json.loads(text)` hands on to its result.
        self._last_argument: Observation | None = None

    def hook_mock(self, module: Any) -> None:
        self.patches.hook_mock(module)
        self.log.hook_mock(module)

    def follow_http(self) -> None:
        self.http = HttpLog(self.marked.add, self.doubles.is_double)

    def start(self, test: str | None) -> None:
        """Record for a test from now on, or for none."""
        self.test = test
        self.attention.start(is_recording=test is not None)
        self.log.start(test)
        self.real_uses.start(test)
        self.handed.clear()
        if self.http:
            self.http.start(test)
        if test is None:
            return
        self.patched.clear()
        self.patched.update(self.patches.involved())
        self.marked.clear()
        self.marked.update(self.patched, self.missed.live)
        self.exchanges.last_call = None
        has_doubles = self.attention.has_shared_mock or self.patches.any_of_tests() or self.leaked.left
        if has_doubles or self.real_uses.learner:
            self.attention.wake()

    def mock_made(self) -> None:
        self.attention.has_shared_mock |= self.attention.is_shared
        self.attention.wake()

    def _mock_has(self, name: str) -> None:
        self.attention.expect_members((name,), may_be_left=True)

    def child_made(self, parent: object, name: str, child: object) -> None:
        """Hear that a mock was asked for a new member. If production asked at a resting site, record that late."""
        if self.attention.is_any_resting and self.test is not None:
            frame = _getframe(1)
            while frame.f_back and str(frame.f_globals.get("__name__")).startswith(("mockfidelity.", *MOCK_MODULES)):
                frame = frame.f_back
            for watched in resting_sites(frame):
                if name in names_needed(watched):
                    self._record_late(watched, parent, child)
        self._mock_has(name)

    def _record_late(self, watched: WatchedSite, mock: object, child: object) -> None:
        """Only a read can be recorded in full, since the rest of the expression runs unwatched."""
        self.operand(watched, mock)
        if watched.site.op in (Op.READ, Op.PROBE):
            self.result(watched, child)
        elif watched.seen is not None:
            self._record(watched.seen)
            if watched.last >= 0:
                self._unseen(watched)
        watched.forget()

    def _unseen(self, watched: WatchedSite) -> None:
        sighting = Sighting(watched.site, DoubleKind.UNSEEN)
        self._record(Observation(sighting, Evidence(None, "a double")), may_bring_more=False)

    def changed(self, *involved: int) -> None:
        self.marked.update(involved)
        self.patched.update(involved)
        self.attention.wake()

    def replaced(self, patch: Patch, owner: object, value: object, original: object) -> None:
        self.marked.update(self.missed.patched(patch, owner, value, original))
        self.leaked.patched(patch, owner)
        self.attention.expect_members((patch.key[1],), may_be_left=self.attention.is_shared)
        if not is_data(type(value)):
            self.handed.expect(value)

    def restored(self, patch: Patch) -> None:
        self.missed.undone(patch)

    def _made_up_exchange(self, host: str, asker: Place | None, reply: object, request: object) -> None:
        self.real_uses.stop_learning()
        if asker is not None:
            site = Site(asker.file, asker.line, 0, asker.line, 0, _CALL, host)
            self._record(Observation(Sighting(site, DoubleKind.TRANSPORT), Evidence(None, "a stubbed transport")))
            if self.http:
                self.http.transported(site, reply, request)

    def _check_patches(self, watched: WatchedSite, value: object, is_callee: bool) -> None:
        if self.test is not None and id_of(value) in self.missed.live:
            self.missed.met(watched, value, _getframe(3), self.test, is_callee)
        if self.test is not None and id_of(value) in self.leaked.left:
            self.leaked.met(watched.site, value, self.test)

    def fault(self, error: Exception) -> None:
        """Turn an exception in our own code into a gap, so that it fails the gate and not the test."""
        if type(error) is _RefusedError:
            raise error.args[0] from None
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
        self.passed = []
        self.log.clear()
        for watchpoint in watchpoints:
            watchpoint.reset()

    def operand(self, watched: WatchedSite, value: Any) -> None:
        """Decide what an operand is: a double, a double's value, a real with a member forced on it, or a real."""
        doubles = self.doubles
        if self.http:
            self.http.operand(watched, value)
        if id_of(value) in self.missed.live or id_of(value) in self.leaked.left:
            self._check_patches(watched, value, is_callee=False)
        info = doubles.classes.get(id_of(type(value))) or doubles.class_info(type(value))
        double = giver = None
        if info.varies or info.double or info.adds or id_of(value) in self.patches.installed:
            double = doubles.identify(value, info, watched.site.member)
        if id_of(value) in self.handed.by_id or watched.feeder:
            giver = self.handed.giver_of(watched, value)
        if watched.on_trial:
            watched.try_real("")
        receiver, watched.receiver, watched.seen = watched.receiver, "", None
        real_callee, watched.real, watched.real_callee = watched.real_callee, unknown, unknown
        if double is not None and watched.is_own and double.kind in _FAKES and watched.site.op is not _PASS:
            # A test's subclass of production runs production's methods on itself.
            self._remember(watched, value, info)
        elif double is not None:
            self._double_operand(watched, value, double, giver)
        elif giver is not None and not watched.is_own:
            self._value_operand(watched, value, giver)
        elif self.patches.forced and (patch := self._forced_on(value, watched.site.member)):
            root = patch.claim and Root(watched.site, patch.claim._replace(steps=()), True)
            sighting = Sighting(watched.site, DoubleKind.OBJECT, supply=Supply.FORCED, root=root)
            self._begin(watched, Observation(sighting, Evidence(patch.evidence.place, "a value"), patch.evidence))
        elif watched.site.member in self.attention.given.assigned and self._has_been_added(watched, value, info):
            root = Root(watched.site, Claim(How.SPEC, info.path), True)
            sighting = Sighting(watched.site, DoubleKind.OBJECT, supply=Supply.ADDED, root=root)
            self._begin(watched, Observation(sighting, Evidence(None, f"a real {inspection.class_name(type(value))}")))
        elif watched.site.op is not _PASS and self.test is not None:
            self._real_operand(watched, value, info)
        if watched.real is not unknown and watched.receiver == receiver:
            watched.real_callee = real_callee

    def _forced_on(self, value: object, member: str) -> Patch | None:
        """Return the patch that gave an object, or its class, a member where there was none."""
        return self.patches.forced.get((id_of(value), member)) or self.patches.forced.get((id_of(type(value)), member))

    def _has_been_added(self, watched: WatchedSite, value: object, info: ClassInfo) -> bool:
        """Tell whether production reads an attribute of a real that neither its class nor production gives it."""
        member = watched.site.member
        if info.varies or watched.site.op is _WRITE or self.attention.is_assigned_by_production(member):
            return False
        return member in inspection.own_dict(value) and member not in info.names_in_code(type(value))

    def _remember(self, watched: WatchedSite, value: object, info: ClassInfo) -> None:
        """Let the watchpoint pass an operand's like unseen. A bound method is a new object every time."""
        if not self.real_uses.learner and type(value) is not MethodType and not watched.is_fed and watched.seen is None:
            watched.is_unique, watched.real = info.varies, ref(value) if info.varies else info.watch

    def _real_operand(self, watched: WatchedSite, value: Any, info: ClassInfo) -> None:
        if info.path not in replies.IS_REAL or watched.site.member not in replies.BODY:
            self._remember(watched, value, info)
        elif watched.site.op in (_CALL, Op.READ) and replies.is_made_up(value):
            self._made_up_body(watched, info.path)
            return
        else:
            # A made-up reply has the same class as this real one.
            watched.takes_any_double = True
        if watched.site.member and type(value) is FunctionType:
            # A test's stub has `__name__` and the like, with no test spelling them.
            watched.takes_any_double = True
        self.real_uses.operand(watched, value, info)

    def _made_up_body(self, watched: WatchedSite, real: str) -> None:
        """The reply's class is real, and what it holds is a double's data."""
        self.real_uses.stop_learning()
        watched.met(real)
        sighting = Sighting(watched.site, DoubleKind.OBJECT, root=Root(watched.site, Claim(How.SPEC, real), True))
        self._begin(watched, Observation(sighting, Evidence(None, "a made-up reply")))

    def _double_operand(self, watched: WatchedSite, value: Any, double: Recognised, giver: Observation | None) -> None:
        site = watched.site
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
            if supply is Supply.ATTRIBUTE and not self._is_given_by_test(site, double):
                return
        if supply is None:
            # A test's subclass of a client's reply inherits the way to its body.
            if site.member in replies.BODY and site.op in (_CALL, Op.READ) and replies.is_made_up(value):
                self._made_up_body(watched, replies.reply_class(value))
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
        if double.kind is not DoubleKind.MOCK and (site.op is _WRITE or site.member not in self.attention.given):
            # Production or a library gives it members, which no test code spells.
            self.attention.expect_members([*inspection.own_dict(value), *names_needed(watched)])
        if double.kind is DoubleKind.FAKE:
            # An earlier test may have left it, and its special methods are then not yet expected.
            self.handed.expect_once(value)
        fake = double.evidence.text if double.kind in _FAKES else ""
        tag = tags.checksum(inspection.own_dict(value).get(tags.ATTRIBUTE)) if site.member else 0
        sighting = Sighting(site, double.kind, None, supply, root, fake=fake, tag=tag)
        self._begin(watched, Observation(sighting, evidence, bound))

    def _is_given_by_test(self, site: Site, double: Recognised) -> bool:
        """Tell a fake's own attribute from one that Python gives every object, or that its real base sets."""
        if site.op is Op.READ and site.member in ("__dict__", "__doc__", "__module__"):
            return False
        is_subclass = double.claim is not None and double.claim.how is How.BASE
        return not is_subclass or site.member in self.attention.given or self.attention.is_open_ended

    def _protocol_supply(self, value: object, op: Op, double: Recognised) -> Supply | None:
        for name in PROTOCOLS[op]:
            if inspection.find_in_class(type(value), name)[1] is not MISSING:
                return self.doubles.supply(value, name, False)[0] if double.kind is DoubleKind.FAKE else Supply.ANY
        return Supply.NOTHING

    def _value_operand(self, watched: WatchedSite, value: Any, giver: Observation) -> None:
        self._last_argument = giver if watched.site.op is _PASS else self._last_argument
        lacks_key = watched.key is not None and type(value) is dict and watched.key not in value
        supply = Supply.NOTHING if lacks_key else Supply.ANY
        sighting = Sighting(watched.site, DoubleKind.VALUE, shapes.outline(value), supply, giver.sighting.root)
        self._begin(watched, Observation(sighting, giver.double, giver.bound))

    def _begin(self, watched: WatchedSite, seen: Observation) -> None:
        watched.expect(seen)
        if watched.site.op is not _CALL:
            self._record(seen)

    def callee(self, watched: WatchedSite, value: Any) -> None:
        """Go on with the receiver's sighting, or begin one if the callee alone is a double."""
        seen, receiver, watched.real_callee = watched.seen if watched.site.member else None, watched.receiver, unknown
        function = value.__func__ if type(value) is MethodType else value
        if (
            id_of(value) in self.missed.live
            or id_of(function) in self.missed.live
            or id_of(function) in self.leaked.left
        ):
            self._check_patches(watched, value if id_of(value) in self.missed.live else function, is_callee=True)
        info = self.doubles.classes.get(id_of(type(value))) or self.doubles.class_info(type(value))
        double = None
        if info.varies or info.double or id_of(value) in self.patches.installed:
            double = self.doubles.identify(value, info)
        if double is not None and (seen is None or seen.sighting.kind is DoubleKind.VALUE):
            seen = self._double_callee(watched, value, double, receiver)
        elif double is not None and seen is not None and seen.sighting.supply is Supply.FORCED:
            seen = seen._replace(double=double.evidence)
        watched.seen, watched.lent = None, ()
        if seen is None:
            if watched.calls:
                watched.calls.pop(id_of(_getframe(2)), None)
            if self.test is not None:
                is_settled = self.real_uses.callee(watched, value, receiver, _getframe(2))
                if watched.seen is DECODING:
                    self._last_argument = None
                if self.http and receiver.partition(".")[0] in HTTP_CLIENTS:
                    self._real_request(watched, self.http, receiver, id_of(_getframe(2)))
                if is_settled and watched.seen is None and not watched.calls and not self.real_uses.learner:
                    watched.called(function, self._mark_of(watched, function, info))
                if not watched.takes_any_double:
                    watched.takes_any_double = not is_fixed(watched, value, _getframe(2))
            return
        watched.try_real("")
        if self.http:
            claim = double and double.claim
            verb = watched.site.member or (claim.steps[-1] if claim and claim.steps else "")
            self.http.calling(watched, id_of(_getframe(2)), verb, receiver, is_real=False)
        if double is not None and double.kind is DoubleKind.FUNCTION and type(function) is FunctionType:
            names = inspection.parameters(function, function is not value)
            seen = seen._replace(sighting=seen.sighting._replace(parameters=names))
        watched.expect(seen)
        if watched.last < 0:
            self._record(seen)
        else:
            watched.seen = None
            watched.calls[id_of(_getframe(2))] = seen

    def _real_request(self, watched: WatchedSite, http: HttpLog, receiver: str, frame: int) -> None:
        """Ask to see the arguments and the result of a call to a real HTTP client."""
        if http.calling(watched, frame, watched.site.member, receiver, is_real=True):
            watched.expect(REAL)
            if watched.last >= 0:
                watched.calls[frame] = REAL

    def _mark_of(self, watched: WatchedSite, callee: Any, info: ClassInfo) -> Mark:
        """Return what a real callee is known again by. A class counts as a mark of its instances too."""
        if type(callee) is FunctionType or (type(callee) is BuiltinFunctionType and not watched.site.member):
            return ref(callee)
        if inspection.is_a(callee, type):
            info = self.doubles.class_info(callee)
        return unknown if info.varies or info.double else info.watch

    def _double_callee(self, watched: WatchedSite, value: Any, double: Recognised, receiver: str) -> Observation | None:
        """Describe a call to a double that is no member of another double."""
        if watched.is_own and not receiver and double.kind is not DoubleKind.MOCK and double.bound is None:
            # A test's subclass fills in a method that production's base class calls, as any subclass would.
            return None
        root, bound = double.claim and Root(watched.site, double.claim, False), double.bound
        giver = self.handed.giver_of(watched, value)
        if root is None and receiver:
            root = Root(watched.site, Claim(How.REPLACED, receiver), True)
        elif root is None and giver is not None:
            root, bound = giver.sighting.root, giver.bound
        self.log.appeared(value, double, Appearance(watched.site, root, is_callee=True))
        patch = self.patches.installed.get(id_of(value))
        is_forced = patch is not None and patch.key in self.patches.forced
        sighting = Sighting(watched.site, double.kind, None, Supply.FORCED if is_forced else Supply.ANY, root)
        return Observation(sighting, double.evidence, bound)

    def argument(self, watched: WatchedSite, value: Any, position: int, own: int) -> None:
        """Add an argument's shape to the call that is under way."""
        # Threads, recursion and coroutines can each be midway through the same call.
        frame = id_of(_getframe(2))
        seen = watched.calls.get(frame)
        if seen is None:
            return
        if self.http:
            self.http.argument(watched, frame, position, value)
        if seen is REAL:
            if position == watched.last:
                del watched.calls[frame]
            return
        found = shapes.shape(value, watched.watchpoint.module, self.doubles.is_double, keywords=own == SPREAD)
        if own != SPREAD and shapes.is_container(value) and id_of(value) not in self.handed.by_id:
            watched.lent += (id_of(value),)
        seen = Observation(seen.sighting.given(position, found), seen.double, seen.bound)
        if position == watched.last:
            del watched.calls[frame]
            watched.expect(seen)
            self._record(seen)
        else:
            watched.calls[frame] = seen

    def spread(self, watched: WatchedSite, value: Any) -> None:
        """Hear that a real is called with `**value`, where a double may have given the value."""
        if self.http:
            self.http.handed_on(watched, value)

    def result(self, watched: WatchedSite, value: Any) -> None:
        """Record what a double gave, and look out for that value from now on."""
        seen = watched.seen
        if seen is None or self.test is None:
            return
        if self.http and seen is DECODING:
            self.http.decoded(value)
        elif self.http:
            self.http.result(watched, id_of(_getframe(2)), value)
        if seen is REAL or seen is DECODING:
            # Decoding a double's text gives the double's data.
            giver = self._last_argument if seen is DECODING else None
            self.real_uses.result(watched, value, _getframe(2), is_real=giver is None)
            if giver is not None:
                self.handed.add(value, giver, watched)
            return
        is_double = self.doubles.is_double(value)
        if watched.site.op in (_CALL, Op.READ):
            found = shapes.DOUBLE if is_double else shapes.outline(value)
            self._record(Observation(seen.sighting.answered(found), seen.double, seen.bound))
        elif watched.site.op is Op.PROBE and (value is False or value is None):
            return
        root, operand = seen.sighting.root, seen.sighting.value
        # Production's own object may stand in for another, but what it holds and returns is production's doing.
        if operand is not None and operand.type in self.doubles.own_classes:
            return
        # A subclass of a real keeps the real's own state in its attributes, and that is no double.
        if not (seen.sighting.supply is Supply.ATTRIBUTE and root and root.claim.how is How.BASE and not is_double):
            self.handed.add(value, seen, watched)

    def imported(self, watched: WatchedSite) -> None:
        """Record an import that gave a stub module, or a member that a patch forced on a real one."""
        module = modules.get(watched.key or "")
        if watched.real() is module and id_of(module) not in self.marked:
            return
        info = self.doubles.class_info(type(module))
        double = self.doubles.identify(module, info)
        if double is not None:
            self.log.claimed(module, Claim(How.PATCH, watched.key or ""))
            evidence = Evidence(double.evidence.place, f"a stub in sys.modules[{watched.key!r}]")
            self._record(Observation(Sighting(watched.site, DoubleKind.MODULE), evidence, None))
        elif patch := self.patches.forced.get((id_of(module), watched.site.member)):
            sighting = Sighting(watched.site, DoubleKind.OBJECT, supply=Supply.FORCED)
            self._record(Observation(sighting, Evidence(patch.evidence.place, "a value"), patch.evidence))
        elif info.varies:
            self._remember(watched, module, info)

    def _record(self, seen: Observation, may_bring_more: bool = True) -> None:
        """Count a sighting once for each test.

        A double that is new to the run may come to any other site too. So may a mock that is new to the test, since it
        has every member. Any other double is expected by the names of its members.
        """
        if self.test is None:
            return
        if self.refusals and seen.sighting.site in self.refusals:
            raise _RefusedError(self.refusals[seen.sighting.site]())
        shown, tests = self._sightings.setdefault(seen.sighting, (seen, []))
        if tests and tests[-1] is self.test:
            return
        tests.append(self.test)
        self.forks.send(seen)
        if may_bring_more and (len(tests) == 1 or seen.sighting.kind is DoubleKind.MOCK):
            self.attention.wake(FEW_RUNS)
        if seen != shown and evidence_order(seen) < evidence_order(shown):
            self._sightings[seen.sighting] = (seen, tests)
