"""A site that has only met reals rests, and still sees any double that comes later."""

import pytest

APP = """
class Mailer:
    def send(self): return 1
    def __getitem__(self, key): return 1
def real(): return 1
HELD = {"real": Mailer()}
CALLBACKS = {"real": real}
def send(mailer): return mailer.send()
def index(mailer): return mailer[0]
def send_held(name): return send(HELD[name])
def index_held(name): return index(HELD[name])
def call(name): return call_back(CALLBACKS[name])
def call_back(real): return real()
def call_global(): return real()
class Hooked:
    def __init__(self, hook=None):
        if hook: self.hook = hook
    def hook(self): return 1
def fire(hooked): return hooked.hook()
def label(mailer): mailer.title = "a"
def size(row): return row.count("a")
def sizes(source): return [size(row) for row in ["a"] * 900 + [source()]]
"""
HEAD = """
from types import SimpleNamespace as Bag
from unittest.mock import Mock, patch
import pytest
import app

@pytest.mark.parametrize("number", range(120))
def test_reals(number):
    assert app.send_held("real") == app.index_held("real") == app.call("real") == app.call_global() == 1
    app.fire(app.Hooked()), app.label(app.Mailer()), app.size("a")
"""
FAKE = "class Fake:\n    def send(self): pass\n"
SEND, INDEX, CALLBACK, GLOBAL = "app.py:7", "app.py:8", "app.py:12", "app.py:13"
LATE = {
    "mock": (SEND, "def test_it(): app.send(Mock())"),
    "patch": (GLOBAL, "@patch('app.real', lambda: 1)\ndef test_it(): app.call_global()"),
    "assignment": (GLOBAL, "def test_it():\n    app.real = lambda: 1\n    app.call_global()"),
    "local class": (SEND, "def test_it():\n    class Own:\n        def send(self): pass\n    app.send(Own())"),
    "namespace by another name": (SEND, "def test_it(): app.send(Bag(send=int))"),
    "helper": (SEND, "def make(): return Bag(send=int)\ndef test_it(): app.send(make())"),
    "method": (
        SEND,
        "class TestIt:\n    def make(self): return Bag(send=int)\n    def test(self): app.send(self.make())",
    ),
    "fixture": (SEND, "@pytest.fixture\ndef bag(): return Bag(send=int)\ndef test_it(bag): app.send(bag)"),
    "factory as parameter": (
        SEND,
        "@pytest.mark.parametrize('make', [lambda: Bag(send=int)])\ndef test_it(make): app.send(make())",
    ),
    "wider fixture": (
        SEND,
        "@pytest.fixture(scope='module')\ndef held(): app.HELD['fake'] = Bag(send=int)\n"
        "def test_first(held): pass\ndef test_it(): app.send_held('fake')",
    ),
    "class set-up": (
        SEND,
        "class TestIt:\n    @classmethod\n    def setup_class(cls): app.HELD['fake'] = Bag(send=int)\n"
        "    def test_first(self): pass\n    def test_it(self): app.send_held('fake')",
    ),
    "fake at import": (SEND, f"{FAKE}app.HELD['fake'] = Fake()\ndef test_it(): app.send_held('fake')"),
    "namespace at import": (SEND, "app.HELD['fake'] = Bag(send=int)\ndef test_it(): app.send_held('fake')"),
    "mock at import": (SEND, "app.HELD['fake'] = Mock()\ndef test_it(): app.send_held('fake')"),
    "protocol at import": (
        INDEX,
        "class Fake:\n    def __getitem__(self, key): pass\n"
        "app.HELD['fake'] = Fake()\ndef test_it(): app.index_held('fake')",
    ),
    "catch-all at import": (
        SEND,
        "class Fake:\n    def __getattr__(self, name): return int\n"
        "app.HELD['fake'] = Fake()\ndef test_it(): app.send_held('fake')",
    ),
    "callback at import": (CALLBACK, "app.CALLBACKS['stub'] = lambda: 1\ndef test_it(): app.call('stub')"),
    "mock left by another test": (
        SEND,
        "def test_first(): app.HELD['fake'] = Mock(); app.HELD['fake'].send.return_value = 1\n"
        "@pytest.mark.parametrize('number', range(200))\ndef test_more(number): app.send_held('real')\n"
        "def test_it(): app.send_held('fake')",
    ),
    "bare mock left by another test": (
        SEND,
        "def test_first(): app.HELD['fake'] = Mock()\n"
        "def test_more(): [app.send_held('real') for _ in range(500)]\ndef test_it(): app.send_held('fake')",
    ),
    "members from data": (
        SEND,
        "import json\ndef load(): return json.loads('{\"SEND\": 1}'.lower(), object_hook=make)\n"
        "def make(data): return Bag(**dict.fromkeys(data, int))\n"
        "def test_it(): app.send(load())",
    ),
    "members by setattr": (
        SEND,
        "class Box: pass\ndef fill(box, name): setattr(box, name.lower(), int)\n"
        "@pytest.fixture(name='box')\ndef make_box(): box = Box(); fill(box, 'SEND'); return box\n"
        "def test_it(box): app.send(box)",
    ),
    "members by __dict__": (
        SEND,
        "class Box:\n    def __init__(self, **members): self.__dict__.update(members)\n"
        "def test_it(request): app.send(Box(**{'SEND'.lower(): int}))",
    ),
    "class made by type": (SEND, "def test_it(): app.send(type('Fake', (), {'SEND'.lower(): int})())"),
    "callback that production stores": ("app.py:18", "def test_it(): app.fire(app.Hooked(lambda: 2))"),
    "write to a bare fake": ("app.py:19", "class Blank: pass\ndef test_it(): app.label(Blank())"),
    "special method by a helper": (
        INDEX,
        "class Rows:\n    def __getitem__(self, key): pass\ndef make(): return Rows()\n"
        "def test_it(): [app.index(rows) for rows in [app.Mailer()] * 900 + [make()]]",
    ),
    "late import": (SEND, "def test_it():\n    import fakes\n    app.send(fakes.Fake())"),
}


@pytest.mark.parametrize(("place", "test"), LATE.values(), ids=LATE)
def test_a_late_double_is_seen(project, place, test):
    project.write({"fakes.py": FAKE})
    result = project.run(app=APP, test=HEAD + test)
    assert place in [use["used_at"] for use in result.report["uses"]], result.output


def test_a_test_with_no_double_runs_none_of_our_code_at_resting_sites(project):
    test = """
import sys
def test_it():
    entered = []
    app.send_held("real")
    sys.setprofile(lambda frame, event, _: event == "call" and entered.append(frame.f_code.co_name))
    app.send_held("real")
    sys.setprofile(None)
    assert entered == ["send_held", "send", "send"]
"""
    result = project.run(app=APP, test=HEAD + test)
    assert result.code == 0, result.output


def test_a_value_that_comes_late_to_a_hot_loop_is_seen(project):
    result = project.run(app=APP, test=HEAD + "def test_it(): app.sizes(lambda: ['b'])")
    sightings = [each["sighting"] for each in result.report["observed"]["observations"]]
    assert [each["site"]["member"] for each in sightings if each["kind"] == "value"] == ["count"]
