"""The object that rewritten production calls. Each of its methods returns the value that it was given."""

from __future__ import annotations

from marshal import loads
from sys import _getframe
from typing import TYPE_CHECKING, Any, TypeVar

from mockfidelity.model import Observation, Op, Site
from mockfidelity.observe import private_builtins

if TYPE_CHECKING:
    from mockfidelity.observe.recorder import Recorder
    from mockfidelity.observe.rewrite import Row

__builtins__ = private_builtins()

T = TypeVar("T")

# A gate shuts once its expression has run this often in one test, so that a hot loop runs production's own code.
# It is quicker to shut while the test has not made a mock or a patch, or shown a double.
PATIENCE, PATIENCE_WITHOUT_DOUBLES = 200, 20
# Each mock, patch or new sighting is good for this many more runs. Some loops make a mock every time round.
RENEWED_PATIENCE = 5


class Spot:
    """A site, with what is under way at it."""

    __slots__ = ("calls", "feeder", "is_own", "is_variable", "key", "last", "real_call", "reals", "seen", "site")

    def __init__(self, file: str, row: Row, gates: list[Gate]) -> None:
        line, column, end_line, end_column, op, member, self.key, name, self.last, feeder = row
        self.site = Site(file, line, column, end_line, end_column, _OPS[op], member)
        self.is_own, self.is_variable = name in ("self", "cls"), bool(name)
        self.feeder = None if feeder is None else gates[feeder]
        self.seen: Observation | None = None
        self.calls: dict[int, Observation] = {}
        self.reals: set[str] = set()
        # The receiver's class and the callee's code in the latest real call, a repeat of which shows nothing new.
        self.real_call: tuple[str, object] = ("", None)


_OPS = {op.value: op for op in Op}
_CALL, _PASS = Op.CALL, Op.PASS


class Gate(bytearray):
    """Stands among a code object's constants. Being a buffer lets `marshal` write it, as empty bytes."""

    __slots__ = ("isascii", "module", "operands", "patience", "recorder", "round", "rows", "spots")
    __hash__ = object.__hash__  # type: ignore[assignment]
    __eq__ = object.__eq__
    __ne__ = object.__ne__

    def __init__(self, recorder: Recorder, module: Watched, rows: bytes) -> None:
        self.module, self.rows = module, rows
        self.report_to(recorder)

    def report_to(self, recorder: Recorder) -> None:
        self.isascii: Any = None
        self.recorder = recorder
        self.spots: list[Spot] = []
        self.round = self.patience = self.operands = -1

    def __reduce_ex__(self, protocol: object) -> tuple[type[bytes], tuple[()]]:
        return bytes, ()

    def _spend(self) -> bool:
        """Count one operand, and tell whether it is to be looked at."""
        recorder = self.recorder
        if self.round != recorder.round:
            if not self.spots:
                self.spots = [Spot(self.module.file, row, self.module.gates) for row in loads(self.rows)]
                # A method call shows both its receiver and its callee.
                counted = (spot.site for spot in self.spots if spot.site.op is not _PASS)
                self.operands = sum(1 + (site.op is _CALL and site.member != "") for site in counted)
                recorder.gates.append(self)
            if self.round < recorder.first_round:
                self.patience = self.operands * recorder.patience
            self.round, self.patience = recorder.round, max(self.patience, self.operands * RENEWED_PATIENCE)
        self.patience -= 1
        if self.patience >= 0 and recorder.test is not None:
            return True
        self.isascii, self.patience = True, 0
        recorder.shut.append(self)
        return False

    def see(self, value: T, index: int) -> T:
        try:
            # Most operands come this way, so it spares them the call to `_spend`.
            if self.patience > 0 and self.round == self.recorder.round:
                self.patience -= 1
                self.recorder.operand(self.spots[index], value)
            elif self.isascii is None and self._spend():
                self.recorder.operand(self.spots[index], value)
            else:
                self.spots[index].seen = None
        except Exception as error:
            self.recorder.fault(error)
        return value

    def callee(self, value: T, index: int) -> T:
        try:
            if self.isascii is None and self._spend():
                self.recorder.callee(self.spots[index], value)
            else:
                self.spots[index].seen = None
                self.spots[index].calls.pop(id(_getframe(1)), None)
        except Exception as error:
            self.recorder.fault(error)
        return value

    def argument(self, value: T, index: int, position: int, own: int) -> T:
        try:
            if self.spots[index].calls:
                self.recorder.argument(self.spots[index], value, position, own, self.module)
            elif own >= 0 and self.recorder.handed and self.isascii is None:
                self.recorder.operand(self.spots[own], value)
        except Exception as error:
            self.recorder.fault(error)
        return value

    def got(self, value: T, index: int) -> T:
        try:
            if self.spots and self.spots[index].seen is not None:
                self.recorder.result(self.spots[index], value)
        except Exception as error:
            self.recorder.fault(error)
        return value

    def imported(self) -> None:
        try:
            if self.isascii is None and self._spend():
                for spot in self.spots:
                    self.recorder.imported(spot)
        except Exception as error:
            self.recorder.fault(error)


class Watched:
    """One rewritten module. `words` are those in its source, and so are no secrets of a test's."""

    def __init__(self, file: str, words: frozenset[str]) -> None:
        self.file, self.words = file, words
        self.gates: list[Gate] = []
