"""Note what production does to reals: which it meets, which packages it calls, and what those give."""

from __future__ import annotations

from sys import stdlib_module_names
from types import BuiltinFunctionType, CoroutineType, FrameType, FunctionType, MethodType, MethodWrapperType
from typing import Any

from mockfidelity.core.layout import Files
from mockfidelity.core.places import Evidence, Place
from mockfidelity.core.sightings import HTTP_CLIENTS, DoubleKind, Observation, Op, Sighting, Site
from mockfidelity.observe import id_of, inspection, private_builtins, replies
from mockfidelity.observe.doubles import ClassInfo, Doubles
from mockfidelity.observe.learner import Learner
from mockfidelity.observe.missed_patches import MissedPatches
from mockfidelity.observe.patches import Patches
from mockfidelity.observe.watchpoint import WatchedSite

__builtins__ = private_builtins()

_WITH_RESULT = (Op.CALL, Op.READ, Op.SUBSCRIPT, Op.AWAIT)
_DECODERS = ("json.loads", "json.load")
# These stand in for an observation at a site whose operand is real, so that its watchpoint shows us the result.
REAL, DECODING = (
    Observation(Sighting(Site("", 0, 0, 0, 0, Op.CALL, ""), DoubleKind.OBJECT), Evidence(None, "")) for _ in range(2)
)


class RealUses:
    """`called` has the packages whose functions production called. `is_collecting` holds until the first test runs."""

    def __init__(
        self,
        files: Files,
        patches: Patches,
        doubles: Doubles,
        missed: MissedPatches,
        exchanges: replies.Exchanges,
        learns: bool,
    ) -> None:
        self._missed, self._exchanges = missed, exchanges
        self.learner = Learner(files, patches, doubles.is_double) if learns else None
        self.called: set[str] = set()
        self.is_collecting = False
        self._building: dict[WatchedSite, tuple[str, ...]] = {}
        self._studied: dict[WatchedSite, tuple[str, str]] = {}
        self._unawaited: dict[int, tuple[str, str]] = {}

    def start(self, test: str | None) -> None:
        self._unawaited.clear()
        if self.learner:
            self.learner.start(test)

    def stop_learning(self) -> None:
        """Learn nothing more from this test."""
        if self.learner:
            self.learner.met_made_up_reply = True

    def operand(self, watched: WatchedSite, value: Any, info: ClassInfo) -> None:
        op, path = watched.site.op, inspection.path_of(value) if info.varies else info.path
        if op in _WITH_RESULT:
            watched.try_real(path)
        if op is Op.CALL:
            watched.receiver = path
        elif not info.varies:
            watched.met(path)
            if self.learner and op is Op.READ:
                self._study(watched, watched.site.member, f"{path}.{watched.site.member}")
            elif self.learner and op is Op.AWAIT and id_of(value) in self._unawaited:
                self._study(watched, *self._unawaited.pop(id_of(value)))

    def callee(self, watched: WatchedSite, value: Any, receiver: str, frame: FrameType) -> bool:
        """Note a real callee, and tell whether the same call again would show nothing new."""
        watched.met(receiver)
        kind, site = type(value), watched.site
        if not site.member:
            watched.try_real(inspection.path_of(value.__func__ if kind is MethodType else value))
        if watched.function == 0 and frame.f_code.co_name == "<module>":
            parts = (value.__func__, value.__self__) if kind is MethodType else (value,)
            self._building[watched] = tuple(map(inspection.path_of, parts))
            watched.expect(REAL)
        if kind is not FunctionType and kind is not MethodType and kind is not BuiltinFunctionType:
            return True
        member = site.member or inspection.path_of(value).rpartition(".")[2]
        real = f"{receiver}.{member}" if receiver else inspection.path_of(value)
        package = real.partition(".")[0]
        # A client that is made, or anything that is set up at import, has not yet met the service behind it.
        is_constructor = kind is MethodType and inspection.is_a(value.__self__, type)
        may_matter = self.learner or (package not in self.called and package not in stdlib_module_names)
        is_importing = bool(may_matter) and not is_constructor and self._is_importing(frame)
        if not is_constructor and not is_importing:
            self.called.add(package)
            if self.learner:
                self._study(watched, f"{member}()", real)
        if real in _DECODERS:
            watched.expect(DECODING)
        if package in HTTP_CLIENTS:
            self._exchanges.last_call = Place(site.file, site.line)
            watched.is_watched_in_every_test = True
            return False
        return not is_importing

    def _is_importing(self, frame: FrameType | None) -> bool:
        while frame is not None and frame.f_code.co_name != "_find_and_load":
            frame = frame.f_back
        return frame is not None or self.is_collecting

    def _study(self, watched: WatchedSite, member: str, real: str) -> None:
        """Ask to see the result of an operation on a real."""
        if self.learner and self.learner.is_dependency(real):
            self._studied[watched] = (member, real)
            watched.expect(REAL)

    def result(self, watched: WatchedSite, value: Any, frame: FrameType, is_real: bool) -> None:
        watched.seen, studied = None, self._studied.pop(watched, None)
        if makers := self._building.pop(watched, None):
            self._missed.built(makers, value, frame)
        if self.learner and studied and is_real:
            if type(value) is CoroutineType:
                self._unawaited[id_of(value)] = studied
            else:
                self.learner.learn(watched.site, *studied, frame, value, watched.watchpoint.module)


def is_fixed(watched: WatchedSite, callee: Any, frame: FrameType) -> bool:
    """Tell whether a call is to a global, or to something under its own name, and so not to a callback."""
    if not watched.site.member:
        code, variable = frame.f_code, watched.variable
        is_local = variable in code.co_varnames or variable in code.co_cellvars or variable in code.co_freevars
        return variable != "" and not is_local
    function = callee.__func__ if type(callee) is MethodType else callee
    if inspection.is_a(function, type):
        return bool(inspection.class_name(function) == watched.site.member)
    is_named = type(function) is FunctionType or inspection.is_a(function, BuiltinFunctionType)
    return (is_named or type(function) is MethodWrapperType) and function.__name__ == watched.site.member
