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
