"""What a user can learn about a verdict: `explain`, the list of unverified uses, and the summary's libraries."""

import pytest

from mockfidelity.cli import main

APP = """
    import httpx

    class Store:
        def names(self) -> list[str]: ...

    def run(client: httpx.Client, store: Store, one, other):
        client.get("/").text.shout()
        store.names().sort()
        one.go()
        other.go()
        other.stop()
"""
TEST = """
    from unittest.mock import Mock
    import app

    def test_run():
        client = Mock()
        app.run(client, Mock(), Mock(), Mock())
"""


@pytest.fixture
def explain(capsys):
    def explain(*arguments):
        capsys.readouterr()
        return main(["explain", *arguments]), "".join(capsys.readouterr())

    return explain


def test_a_rule(explain):
    code, output = explain("Bad_Call")
    assert (code, output.startswith("bad-call: "), "```" in output, "\n## " in output) == (0, True, True, False)
    code, output = explain("bad-cal")
    assert (code, "The nearest is 'bad-call'" in output) == (2, True)


def test_a_line_of_the_last_run_or_of_a_report(project, explain):
    assert "no checked run" in explain("app.py:7")[1]
    project.run(app=APP, test=TEST)
    for arguments in ((), ("--report", "report.json")):
        code, output = explain("./app.py:7", *arguments)
        assert code == 0
        for said in ("faithful: call httpx.Client.get", "bound    app.py:6", "error: invented-attribute"):
            assert said in output
    assert all(said in explain("app.py:9")[1] for said in ("unverified: call go", "because", "verify"))
    code, output = explain("app.py:2")
    assert (code, "The nearest lines that have one: 7, 8" in output) == (2, True)
    project.write({"app.py": APP.replace("shout", "upper")})
    assert "app.py:7 has changed since that run" in explain("app.py:7")[1]


def test_the_summary_counts_under_what_was_mocked_and_lists_the_unverified_on_request(project):
    plain = project.run(app=APP, test=TEST)
    counts = {each["name"]: (each["faithful"], each["unfaithful"]) for each in plain.report["dependencies"]}
    assert counts == {"httpx": (2, 1), "project": (2, 0), "(unbound)": (0, 0)}
    assert ("the project's own code: 2 faithful" in plain.output, "one.go()" in plain.output) == (True, False)
    lines = project.run("--mockfidelity-unverified").run.outlines
    sizes = [int(line.split()[0]) for line in lines if "unverified, because" in line]
    assert (sum(sizes), sizes) == (3, sorted(sizes, reverse=True))
    assert sum(line.startswith("  to verify: ") for line in lines) == len(sizes)
    assert "  app.py:9   one.go()" in lines


IDLE = """
    import sys, threading
    from unittest.mock import Mock
    import app

    class FakeStore:
        def names(self): return []

    def test_only_a_mock():
        store = Mock(**{"names.return_value": []})
        assert store.names() == []

    def test_only_a_fake(): assert FakeStore().names() == []

    def test_no_double(): pass

    def test_nothing_to_watch():
        Mock(), app.Store().names()
        assert sys.getprofile() is None

    def test_in_a_thread():
        thread = threading.Thread(target=app.Store().names)
        Mock(), thread.start(), thread.join()
"""


@pytest.mark.parametrize("arguments", [(), ("-p", "xdist", "-n2")])
def test_tests_that_run_only_their_doubles_are_named(project, arguments):
    result = project.run("--mockfidelity-unverified", *arguments, app=APP, test=IDLE)
    result.run.assert_outcomes(passed=5)
    assert result.report["tests_without_production"] == [f"test_app.py::test_only_a_{n}" for n in ("fake", "mock")]
    assert "2 tests had doubles and ran no production" in result.output
