"""The ways to turn checking on, the levels, and how a finding fails a run."""

import json
from importlib.metadata import entry_points
from xml.etree import ElementTree

import pytest

APP = """
    import smtplib

    def lie():
        smtplib.SMTP("mail.example.com").hang_up()

    def fib():
        smtplib.SMTP("mail.example.com").quit(politely=True)

    def probe():
        server = smtplib.SMTP("mail.example.com")
        if hasattr(server, "wave"):
            server.wave()

    def other():
        smtplib.SMTP("mail.example.com").dial()

    HANDLERS = {"lie": lambda: smtplib.SMTP("mail.example.com").ring()}
"""
HEAD = """
import pytest
from unittest.mock import patch
import app

@pytest.fixture(autouse=True)
def smtp():
    with patch("smtplib.SMTP"):
        yield
"""
LIE = "def test_lie(): app.lie()\n"
# Loads the plugin as installing it does, without naming it.
INSTALLED = ("-p", "mockfidelity.plugin")
NAMED = "pytest_plugins = ['mockfidelity']\n"


def run(project, test, *arguments, **files):
    project.write({"app.py": APP, "test_app.py": HEAD + test})
    project.write({name.replace("_", "."): text for name, text in files.items()})
    return project.pytest(*arguments)


def failed(result):
    return sorted(line.split()[1].partition("::")[2] for line in result.run.outlines if line.startswith("FAILED"))


WAYS = {
    "flag": ("", "-p mockfidelity", {}),
    "variable": ("", "", {}),
    "conftest": ("", "", {"conftest_py": "import app\n" + NAMED}),
    "test module": (NAMED, "", {}),
    "level flag": ("", "-p mockfidelity.plugin --mockfidelity-level=error", {}),
    "flag over ini": ("", "-p mockfidelity", {"pytest_ini": "[pytest]\nmockfidelity_level = off"}),
    "ini": ("", "-p mockfidelity.plugin", {"pytest_ini": "[pytest]\nmockfidelity_level = error"}),
    "marker": ("pytestmark = pytest.mark.mockfidelity\n", "-p mockfidelity.plugin", {}),
}


@pytest.mark.parametrize(
    ("way", "workers"), [*((way, 0) for way in WAYS), *((way, 2) for way in ("variable", "conftest", "ini", "marker"))]
)
def test_ways_in(project, monkeypatch, way, workers):
    test, arguments, files = WAYS[way]
    if way == "variable":
        monkeypatch.setenv("PYTEST_PLUGINS", "mockfidelity")
    if workers:
        pytest.importorskip("xdist")
        arguments += f" -p xdist -n {workers}"
    result = run(project, test + LIE, *arguments.split(), **files)
    assert (failed(result), result.code) == (["test_lie"], 1)
    assert "invented-attribute: smtplib.SMTP.hang_up" in result.output


def test_flags_reach_a_plugin_that_a_conftest_loads(project):
    result = run(project, LIE, "--mockfidelity-level=warn", "--mockfidelity-report=out.json", conftest_py=NAMED)
    assert result.code == 0
    assert "hang_up" in (project.path / "out.json").read_text()


UNTOUCHED = """
def test_untouched():
    import importlib.machinery, inspect, sys, unittest.mock
    app.lie()
    ours = {name for name in sys.modules if name.startswith(("mockfidelity", "griffe"))}
    assert ours == {"mockfidelity", "mockfidelity.plugin"}
    assert app.lie.__code__ in compile(inspect.getsource(app), app.__file__, "exec").co_consts
    for hooked in (importlib.machinery.SourceFileLoader.get_code, unittest.mock._patch.__enter__):
        assert not hasattr(hooked, "__wrapped__")
"""


@pytest.mark.parametrize("arguments", [[], ["-p", "mockfidelity", "--mockfidelity-level=OFF"]])
@pytest.mark.fresh
def test_installed_or_off_it_changes_nothing(project, monkeypatch, arguments):
    monkeypatch.delenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD")
    others = [f"-pno:{entry.name}" for entry in entry_points(group="pytest11") if entry.name != "mockfidelity"]
    marker = "pytestmark = pytest.mark.mockfidelity('strict')\n" if arguments else ""
    result = run(project, marker + UNTOUCHED, "-q", "-W", "error", "--strict-markers", *others, *arguments)
    assert (result.code, len(result.run.outlines)) == (0, 2)
    assert not (project.path / ".pytest_cache" / "d").exists()


def test_levels(project):
    test = LIE + "def test_probe(): app.probe()\n"
    for level, failures in [(" Warn ", []), ("error", ["test_lie"]), ("STRICT", ["test_lie", "test_probe"])]:
        result = run(project, test, *INSTALLED, f"--mockfidelity-level={level}", "-o", "mockfidelity_level=error")
        assert (sorted(set(failed(result))), result.code) == (failures, int(bool(failures)))
        assert "hang_up" in result.output
        assert "wave" in result.output


MARKED = """
def test_unmarked(): app.fib()

@pytest.mark.mockfidelity(level="strict")
class TestStrict:
    @pytest.mark.mockfidelity("warning")
    def test_nearest(self): app.lie()

    @pytest.mark.mockfidelity(level="off")
    def test_off(self): app.fib()

    def test_probe(self): app.probe()

@pytest.mark.parametrize("name", [pytest.param("lie", marks=pytest.mark.mockfidelity)])
def test_lambda(name): app.HANDLERS[name]()

@pytest.mark.mockfidelity_ignore("invented-attribute", reason="Opts nothing in.")
def test_ignoring(): app.fib()
"""


def test_markers_opt_in_only_their_tests(project):
    result = run(project, MARKED, *INSTALLED, "--strict-markers")
    assert set(failed(result)) == {"TestStrict::test_probe", "test_lambda[lie]"}
    assert "hang_up" in result.output
    assert "politely" not in result.output


IGNORING = """
pytestmark = pytest.mark.mockfidelity_ignore("Bad_Call", reason="These add up.")

@pytest.mark.mockfidelity_ignore("invented-attribute")
def test_quiet(): app.lie(), app.fib(), app.probe()

def test_loud(): app.lie(), app.fib()
"""


def test_ignoring_silences_only_for_those_tests(project):
    result = project.run(app=APP, test=HEAD + IGNORING)
    assert [(found["member"], found["tests"]) for found in result.findings] == [("hang_up", ["test_app.py::test_loud"])]
    assert result.summary["silenced"] == 2


COUNTED = """
def test_honest(): pass

def test_two(record_property):
    record_property("owner", "mail")
    app.lie(), app.fib()

@pytest.mark.xfail
def test_expected():
    app.other()
    assert 0

def test_own_failure():
    app.HANDLERS["lie"]()
    raise ValueError("its own")
"""


@pytest.mark.parametrize("workers", [[], ["-p", "xdist", "-n", "2"]], ids=["serial", "xdist"])
@pytest.mark.parametrize("way", ["flag", "marker"])
def test_the_totals_and_junit_hold_each_test_once(project, workers, way):
    pytest.importorskip("xdist" if workers else "pytest")
    head, arguments, _ = WAYS[way]
    result = run(project, head + COUNTED, "--junitxml=junit.xml", *arguments.split(), *workers)
    result.run.assert_outcomes(passed=1, failed=3)
    assert (result.code, failed(result)) == (1, ["test_expected", "test_own_failure", "test_two"])
    (suite,) = ElementTree.parse(project.path / "junit.xml").getroot()
    assert [suite.get(name) for name in ("tests", "failures", "skipped", "errors")] == ["4", "3", "0", "0"]
    cases = {case.get("name"): case for case in suite}
    assert (len(suite), [child.tag for child in cases["test_two"]]) == (4, ["properties", "failure"])
    for name, words in {"test_two": ("hang_up", "politely"), "test_own_failure": ("its own", "SMTP.ring")}.items():
        assert all(word in cases[name].find("failure").text and word in result.output for word in words)
    if not workers:
        project.pytest(*arguments.split(), "--lf").run.assert_outcomes(failed=3)


def test_a_plugin_that_keeps_each_tests_last_report_loses_nothing(project):
    conftest = """
        import json
        last = {}
        def pytest_runtest_logreport(report):
            last[f"{report.head_line} {report.when}"] = report.longreprtext
        def pytest_sessionfinish():
            json.dump(last, open("last.json", "w"))
    """
    run(project, COUNTED, "-p", "mockfidelity", conftest_py=conftest)
    last = json.loads((project.path / "last.json").read_text())
    assert all(word in last["test_own_failure call"] for word in ("its own", "SMTP.ring"))
    assert all(word in last["test_two call"] for word in ("hang_up", "politely"))


def test_stepwise_resumes_at_the_first_test_with_a_finding(project):
    test = "def test_honest(): pass\ndef test_fib(): app.fib()\n" + LIE
    run(project, test, "-p", "mockfidelity", "--sw").run.assert_outcomes(passed=1, failed=2)
    project.pytest("-p", "mockfidelity", "--sw").run.assert_outcomes(deselected=1, failed=2)


def test_a_run_that_watched_no_production_fails_unless_a_few_plain_tests_were_chosen(project):
    project.write({"app.py": APP, "test_plain.py": "def test_one(): pass\ndef test_two(): pass"})
    whole = project.run()
    whole.run.assert_outcomes(passed=2, errors=1)
    assert (whole.code, whole.report["is_complete"], "mockfidelity_source" in whole.output) == (1, False, True)
    assert project.run("--mockfidelity-level=warning").code == 0
    for name in ("one", "two"):
        assert project.run("-k", name).code == 0
        (project.path / "report.json").rename(project.path / f"{name}.json")
    project.command("merge", "one.json", "two.json", "-o", "all.json")
    assert project.command("verify", "all.json").run.outlines[1:] == ["  - it watched no production code"]


def test_a_second_run_in_one_process_is_checked_too(project):
    project.write({"app.py": APP, "test_app.py": HEAD + LIE})
    script = "import pytest; print('codes', [int(pytest.main(['-p', 'mockfidelity'])) for _ in range(2)])"
    assert "codes [1, 1]" in project.pytester.runpython_c(script).outlines
