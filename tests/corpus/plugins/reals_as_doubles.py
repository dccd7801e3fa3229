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
from mockfidelity.observe import id_of, inspection, private_builtins, shapes
from mockfidelity.observe.attention import Attention
from mockfidelity.observe.recorder import Recorder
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

    def operand(self, watched, value):
        watched.seen = None
        if self.test is None or self.doubles.is_double(value):
            return
        is_proxy = inspection.find_in_class(type(value), "__getattr__")[0] is not None
        # One that lacks the member is garbage, which a test passes to see it refused.
        has_it = (
            watched.site.member in inspection.own_dict(value)
            or inspection.find_in_class(type(value), watched.site.member)[0]
        )
        if has_it is not None and watched.site.op is not Op.PROBE and not is_proxy and not inspection.is_a(value, type):
            ancestry = [*map(inspection.class_path, inspection.mro(type(value)))]
            _classes_seen.setdefault(watched.site, {})[ancestry[0]] = ancestry
        is_plain = any(type(value) is kind for kind in _PLAIN)
        if is_plain and (giver := self.handed.giver_of(watched, value)):
            self._value_operand(watched, value, giver)
        elif watched.site.op is not Op.PASS:
            self._begin(watched, _as_double(watched, value))

    def callee(self, watched, value):
        seen = watched.seen if watched.site.member else _as_double(watched, value)
        watched.seen, watched.lent = None, ()
        if seen is None or self.doubles.is_double(value):
            watched.calls.pop(id_of(_getframe(2)), None)
            return
        watched.expect(seen)
        if watched.last >= 0:
            watched.seen, watched.calls[id_of(_getframe(2))] = None, seen

    def imported(self, watched):
        pass

    def hook_mock(self, module):
        self.patches.hook_mock(module)


def _as_double(watched, value):
    site, kind = watched.site, type(value)
    lacks = site.op in PROTOCOLS and all(inspection.find_in_class(kind, name)[0] is None for name in PROTOCOLS[site.op])
    lacks |= watched.key is not None and kind is dict and watched.key not in value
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


def runs_granted(attention, watchpoint):
    """Give each site one budget for the whole run. The source alone binds it, so later runs would add little."""
    is_first = watchpoint.wakes_seen is None
    watchpoint.wakes_seen = 0
    return 20 if is_first else 0


Attention.runs_granted = runs_granted
watching.Recorder = RealsAsDoubles
run.Watching = WatchingReals
