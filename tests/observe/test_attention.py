"""The states of a watchpoint, and what moves it from one to the next."""

import ast
from types import SimpleNamespace

import pytest

from mockfidelity.core.cache import Cache
from mockfidelity.core.layout import Files, Layout
from mockfidelity.core.sightings import DoubleKind
from mockfidelity.observe.attention import FIRST_RUNS, RUNS, SPARE_RUNS
from mockfidelity.observe.given_names import ANY_MEMBER, GivenNames
from mockfidelity.observe.recorder import Recorder
from mockfidelity.observe.rewrite import rewrite
from mockfidelity.observe.watchpoint import WatchedModule, unknown

SOURCE = b"def read(x): return x.real\n"


class Production:
    """One rewritten function, with a recorder that is hooked into nothing else."""

    def __init__(self, folder):
        self.recorder = Recorder(Files(Layout(folder.as_posix())), (), Cache(None))
        tree, module, names = ast.parse(SOURCE), WatchedModule("app.py", SOURCE, self.recorder), {}
        rows, assigned = rewrite(tree, may_branch=True)
        exec(module.part(compile(tree, "app.py", "exec"), rows, assigned), names)
        self.read, (self.point,), self.attention = names["read"], module.watchpoints, self.recorder.attention
        self.attention.is_shared = False
        self.recorder.start("test_one")

    def run(self, times, value=1):
        for _ in range(times):
            self.read(value)

    @property
    def kinds(self):
        return {seen.sighting.kind for seen, _ in self.recorder.observations()}


@pytest.fixture
def app(tmp_path):
    return Production(tmp_path)


def test_it_rests_once_its_runs_are_spent_and_stays_so_in_the_next_test(app):
    app.run(FIRST_RUNS)
    assert not app.point.is_resting
    app.run(1)
    app.recorder.start("test_two")
    assert app.point.is_resting


def test_waking_gives_it_more_runs(app):
    app.run(RUNS + 1)
    app.attention.wake()
    app.run(RUNS)
    assert not app.point.is_resting
    app.run(1)
    assert app.point.is_resting


def test_runs_outside_a_test_do_not_count(app):
    app.recorder.start(None)
    app.run(RUNS * 2)
    app.recorder.start("test_two")
    app.run(FIRST_RUNS)
    assert not app.point.is_resting


def test_an_exposed_one_goes_on_and_then_counts_as_unseen(app):
    app.attention.given.read("test_app.py", b"class Fake:\n    real = 1")
    app.run(SPARE_RUNS)
    assert not app.point.is_resting
    assert app.kinds == set()
    app.run(RUNS * 4)
    assert app.point.is_resting
    assert app.kinds == {DoubleKind.UNSEEN}
    app.recorder.start("test_two")
    assert not app.point.is_resting


def test_a_mocks_member_exposes_it_for_one_test(app):
    app.attention.expect_members(["real"], may_be_left=True)
    app.run(RUNS * 5)
    assert not app.point.is_resting
    app.recorder.start("test_two")
    app.run(RUNS * 2)
    assert app.point.is_resting
    app.recorder.start("test_three")
    assert not app.point.is_resting


def test_a_site_knows_its_last_real_and_then_a_double(app):
    app.run(1)
    (site,) = app.point.sites
    assert (site.real(), site.seen) == (int, None)
    app.run(1, 1.5)
    assert site.reals == ("builtins.int", "builtins.float")
    app.run(1, SimpleNamespace(real=7))
    assert site.real is unknown
    assert site.seen.sighting.kind is DoubleKind.NAMESPACE
    app.run(1)
    assert (site.real(), site.seen) == (int, None)


@pytest.mark.parametrize(
    ("source", "is_open_ended"),
    [
        ("def test_it(): SimpleNamespace(a=1)", False),
        ("def test_it() -> SimpleNamespace: assert vars(a) == b.__dict__", False),
        ("def test_it(): setattr(a, 'b', 1)", False),
        ("def other(): SimpleNamespace(**data)\ndef test_it(): pass", False),
        ("def other(): SimpleNamespace(**data)\ndef test_it(): other()", True),
        ("from types import SimpleNamespace as Bag\ndef test_it(): Bag(**data)", True),
        ("class Any:\n    def __getattr__(self, name): ...\nmade = Any()\ndef test_it(): use(made)", True),
        ("class Any:\n    __getattr__ = dict.get\napp.client = Any()\ndef test_it(): pass", True),
        ("class TestIt:\n    def test_it(self): vars(self)[name] = 1", True),
    ],
)
def test_which_tests_can_have_any_member(source, is_open_ended):
    given = GivenNames(Cache(None))
    given.read("test_app.py", source.encode())
    assert (ANY_MEMBER in given.reached_by(["test_it"])) is is_open_ended
