"""The oracles that `python tests/corpus` runs on published suites, on small projects that can break each."""

import json
import os
from pathlib import Path

import forking
import pytest

PLUGINS = str(Path(__file__).parents[1] / "corpus/plugins")
APP = """
    class Pipe:
        length = 1
    def measure(pipe: Pipe):
        return pipe.length + pipe.bore
    def probe(pipe: Pipe):
        return pipe.colour
"""
TEST = """
    from unittest.mock import Mock
    import pytest, app

    def test_measure():
        pipe = app.Pipe()
        pipe.bore = 2
        assert app.measure(pipe) == 3
        app.probe(Mock())
        with pytest.raises(AttributeError):
            app.probe(pipe)
"""


SHOP = """
    import smtplib

    class Link:
        def __init__(self, *, port):
            self.port = port
        def open(self, host, retries=1):
            return smtplib.SMTP(local_hostname=host)

    class SecureLink(Link):
        def __init__(self, log, *args, **kwargs):
            super().__init__(*args, **kwargs)
            self.log = log

    def connect(host):
        return SecureLink([], port=443).open(host, retries=2)

    def ping(server: smtplib.SMTP, other):
        server.set_debuglevel(debuglevel=0)
        other.anything()
        return server.local_hostname.upper()

    def name_of(host):
        return connect(host).local_hostname.strip()
"""


@pytest.fixture(autouse=True)
def plugins(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", PLUGINS)


def asked(project, script, *arguments):
    done = forking.run(script, "report.json", *arguments, cwd=project.path, env=os.environ)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_only_what_worked_on_a_real_is_checked_and_no_real_vetoes(project):
    result = project.run("-p", "reals_as_doubles", app=APP, test=TEST)
    assert {use["member"]: use["verdict"] for use in result.report["uses"]} == {
        "length": "faithful",
        "bore": "unfaithful",
    }
    assert result.report["notes"] == []


def test_a_proven_binding_has_the_class_that_came(project):
    lying = "\n    def make() -> Link:\n        return eval('1j')\n    def part():\n        return make().real\n"
    test = "import app\ndef test_it():\n    app.name_of('h'), app.part()"
    project.run("-p", "reals_as_doubles", "--classes-seen=classes.json", app=SHOP + lying, test=test)
    counts, faults = asked(project, "proven_bindings", "classes.json")
    assert counts["proven bindings"] > 3
    assert faults == ["app.py:28 .real is bound to Link, and met builtins.complex"]


def test_no_spy_gets_an_error(project):
    test = "import app, pytest\n@pytest.mark.parametrize('n', range(8))\ndef test_it(n):\n    app.name_of('h')"
    result = project.run("-p", "spies", app=SHOP, test=test)
    assert result.summary["uses"] > 3
    assert result.rules == []


def test_each_faithful_use_has_a_wrong_twin_that_is_a_finding(project):
    test = "import app, unittest.mock\ndef test_it():\n    app.ping(unittest.mock.Mock(), unittest.mock.Mock())"
    result = project.run(app=SHOP, test=test)
    assert asked(project, "wrong_twins") == [{"twins": 4}, []]
    # Were the one that cannot be bound called faithful, the oracle would see it.
    for use in result.report["uses"]:
        use["verdict"] = "faithful"
    (project.path / "report.json").write_text(json.dumps(result.report))
    assert asked(project, "wrong_twins")[1] == ["app.py:19 passes with anything misspelt"]


LATE_APP = """
    import asyncio
    def total(order): return order.total
    def first(rows): return rows[0]
    def inside(lock):
        with lock as held: return held
    def notify(handler): return handler(1)
    def label(thing): return thing.__name__
    def store(thing): thing.stamp = 1
    def stamp(thing): return thing.stamp
    async def fetch(client): return await client.load()
    class Real:
        total = stamp = 1
        def __getitem__(self, key): return 1
        def __enter__(self): return self
        def __exit__(self, *error): pass
        async def load(self): return 1
"""
LATE_TESTS = """
    import asyncio, dataclasses, functools, threading, types, unittest
    import pytest
    from hypothesis import given, settings, strategies
    import app, helpers

    @pytest.mark.parametrize("n", range(80))
    def test_real(n):
        real = app.Real()
        app.total(real), app.first(real), app.inside(real), app.notify(str), app.label(app.total)
        app.store(real), app.stamp(real), asyncio.run(app.fetch(real))

    @settings(max_examples=2, derandomize=True, database=None)
    @given(strategies.builds(types.SimpleNamespace, total=strategies.integers()))
    def test_strategy(order): app.total(order)

    def test_another_file(): app.first(helpers.make())

    class TestLock(unittest.TestCase):
        @functools.cached_property
        def lock(self):
            class Lock:
                __enter__, __exit__ = lambda self: 1, lambda self, *error: None
            return Lock()
        def test_thread(self):
            thread = threading.Thread(target=app.inside, args=(self.lock,))
            thread.start(), thread.join()

    def test_stub():
        def stub(number): pass
        app.notify(stub), app.label(stub)

    def test_member_that_production_gives():
        blank = dataclasses.make_dataclass("Blank", [], namespace={"__module__": __name__})()
        app.store(blank), app.stamp(blank)

    def test_client(client): asyncio.run(app.fetch(client))
"""
LATE_HELPERS = """
    import pytest
    class Rows:
        def __getitem__(self, key): return 1
    KINDS = [Rows]
    def make(): return KINDS[0]()
    @pytest.fixture
    def client():
        class Client:
            async def load(self): return 1
        return Client()
"""


@pytest.mark.parametrize("order", [(), ("--shuffle=1",)])
def test_resting_loses_no_use(project, order):
    project.write({"tests/helpers.py": LATE_HELPERS, "conftest.py": "from helpers import client"})

    def places(*options):
        result = project.run("-p", "watching", "-opythonpath=. tests", *order, *options, app=LATE_APP, test=LATE_TESTS)
        assert result.code == 0, result.output
        return [(use["used_at"], use["site"]["op"]) for use in result.report["uses"]]

    always = places("--never-rest")
    assert {place for place, _ in always} == {f"app.py:{line}" for line in (2, 3, 5, 6, 7, 8, 9, 10)}
    assert places() == always
