"""A pytest plugin under which mockfidelity takes the real objects of a passing suite for doubles.

A real is faithful to itself, so every error in that report is a fault in our inference. The analysis is not told
what the objects were: it binds each from the source alone, and no real vetoes an error.
`--classes-seen` writes what they were to a file, for `proven_bindings`.
"""

from pathlib import Path
from sys import _getframe

from mockfidelity.core.places import Evidence
from mockfidelity.core.plain import packed
from mockfidelity.core.run_recording import RunRecording
from mockfidelity.core.sightings import PROTOCOLS, DoubleKind, Observation, Op, Sighting, Supply
from mockfidelity.observe import inspection, private_builtins, shapes
from mockfidelity.observe.recorder import Recorder
from mockfidelity.observe.watchpoint import BUDGET_WITHOUT_DOUBLES
from mockfidelity.plugin import run, watching

__builtins__ = private_builtins()

pytest_plugins = ["mockfidelity"]

_PLAIN = (str, bytes, int, float, list, tuple, dict, set)
_classes_seen = {}


def pytest_addoption(parser):
    parser.addoption("--classes-seen")


def pytest_unconfigure(config):
    if path := config.getoption("--classes-seen"):
        Path(path).write_text(packed([[site, [*classes.values()]] for site, classes in _classes_seen.items()]))


class RealsAsDoubles(Recorder):
    """Records what production does to reals, and leaves out the suite's own doubles."""

    def start(self, test, is_foreseen=False):
        """Give each site one budget for the whole run. The source alone binds it, so later runs would add little."""
        self.budgeted.clear()
        super().start(test)

    def reopen(self, budget=BUDGET_WITHOUT_DOUBLES):
        if self.round == 0:
            super().reopen(budget)

    def keeps_open(self, watchpoint):
        return False

    def operand(self, spot, value):
        spot.seen = None
        if self.test is None or self.doubles.is_double(value):
            return
        is_proxy = inspection.find_in_class(type(value), "__getattr__")[0] is not None
        # One that lacks the member is garbage, which a test passes to see it refused.
        has_it = (
            spot.site.member in inspection.own_dict(value) or inspection.find_in_class(type(value), spot.site.member)[0]
        )
        if has_it is not None and spot.site.op is not Op.PROBE and not is_proxy and not inspection.is_a(value, type):
            ancestry = [*map(inspection.class_path, inspection.mro(type(value)))]
            _classes_seen.setdefault(spot.site, {})[ancestry[0]] = ancestry
        is_plain = any(type(value) is kind for kind in _PLAIN)
        if is_plain and (giver := self._giver(spot, value)):
            self._value_operand(spot, value, giver)
        elif spot.site.op is not Op.PASS:
            self._begin(spot, _as_double(spot, value))

    def callee(self, spot, value):
        seen = spot.seen if spot.site.member else _as_double(spot, value)
        spot.seen, spot.lent = None, ()
        if seen is None or self.doubles.is_double(value):
            spot.calls.pop(id(_getframe(2)), None)
            return
        spot.expect(seen)
        if spot.last >= 0:
            spot.seen, spot.calls[id(_getframe(2))] = None, seen

    def imported(self, spot):
        pass

    def hook_mock(self, module):
        self.patches.hook_mock(module)


def _as_double(spot, value):
    site, kind = spot.site, type(value)
    lacks = site.op in PROTOCOLS and all(inspection.find_in_class(kind, name)[0] is None for name in PROTOCOLS[site.op])
    lacks |= spot.key is not None and kind is dict and spot.key not in value
    sighting = Sighting(site, DoubleKind.OBJECT, supply=Supply.NOTHING if lacks else Supply.ANY)
    return Observation(sighting, Evidence(None, shapes.outline(value).type))


class WatchingReals(watching.Watching):
    def recording(self):
        """Keep what worked. A test may well pass garbage on purpose, and a real that raised has proved nothing."""
        whole = super().recording()
        worked = [
            (seen, tests[:1])
            for seen, tests in whole.sightings
            if not seen.sighting.why_unchecked
            if seen.sighting.site.op not in (Op.READ, Op.CALL) or seen.sighting.result is not None
        ]
        return RunRecording(tuple(worked), test_info=whole.test_info, gaps=whole.gaps, saw_production=True)


watching.Recorder = RealsAsDoubles
run.Watching = WatchingReals
