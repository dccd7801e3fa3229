"""A judge that starts beside the tests saves time, and changes neither a test nor a verdict."""

import os
import sys

import pytest

from mockfidelity.judge.process import can_rehearse

pytestmark = pytest.mark.skipif(not can_rehearse(), reason="needs a Unix with two cores")

APP = "import mailer\ndef run(): mailer.Client().ring()\n"
# Runs in the judge. Its lock lasts as long as that process does.
ADAPTER = """
import fcntl, os, pathlib
from mockfidelity.adapters import hookimpl

here = pathlib.Path(__file__).parent
lock = os.open(here / "alive.lock", os.O_CREAT)
fcntl.flock(lock, fcntl.LOCK_SH)
print("an adapter may print")
with open(here / "benches.log", "a") as benches:
    benches.write("+")

@hookimpl
def mockfidelity_adapt(question, api):
    if "mailer.py" in str(api.sources.inputs.read_so_far):
        (here / "judges" / str(os.getpid())).touch()
"""
TEST = """
import os, pathlib, signal, time, pytest
from unittest.mock import patch
import app

def test_run():
    with patch("mailer.Client"):
        app.run()

def test_once_the_judge_has_read_the_library():
    while not os.listdir("judges"):
        time.sleep(0.01)
    {}
"""


@pytest.fixture
def run(project):
    project.write({"adapter.py": ADAPTER, "site-packages/mailer.py": "class Client:\n    def ping(self): pass"})
    project.write({"pytest.ini": "[pytest]\npythonpath = site-packages\nmockfidelity_adapters = adapter.py"})
    (project.path / "judges").mkdir()
    return lambda statement, *args: project.run(*args, app=APP, test=TEST.format(statement))


def judges(project):
    return len(os.listdir(project.path / "judges"))


def test_the_judge_is_no_child_of_the_tests_and_gives_the_usual_verdict(project, run):
    early = run("pytest.raises(ChildProcessError, os.waitpid, -1, os.WNOHANG)")
    early.run.assert_outcomes(passed=2, failed=1)
    assert (early.rules, judges(project)) == (["invented-attribute"], 1)
    # The bytecode is still cached, so this judge starts only once the tests are over.
    project.write({"site-packages/mailer.py": "class Client:\n    def ping(self): pass\n\n"})
    late = project.run()
    assert judges(project) == 2
    assert (late.findings, late.report["uses"]) == (early.findings, early.report["uses"])


def test_an_edit_to_the_tests_alone_starts_it_too(project, run):
    run("pass")
    for judge in (project.path / "judges").iterdir():
        judge.unlink()
    run("assert len(os.listdir('judges')) == 1").run.assert_outcomes(passed=2, failed=1)


LATER = """
import os, time, mailer, app
from unittest.mock import Mock, patch

def test_first():
    app.greet(Mock())
    app.relay(Mock(spec=mailer.Client))
    with patch("mailer.Client"):
        app.run()

def test_once_the_judge_has_heard_all_that():
    while not os.listdir("judges"):
        time.sleep(0.01)
    time.sleep(0.5)
    app.greet(mailer.Client())
"""


@pytest.mark.parametrize(("member", "rules", "benches"), [("ping", [], "+"), ("ring", ["invented-attribute"], "++")])
def test_what_it_has_heard_is_kept_and_brought_up_to_date_unless_it_objects(project, run, member, rules, benches):
    app = f"import mailer\ndef greet(c): c.ping()\ndef relay(c): c.ping()\ndef run(): mailer.Client().{member}()\n"
    early = project.run(app=app, test=LATER)
    assert (early.rules, (project.path / "benches.log").read_text()) == (rules, benches)
    # Only the real object in the later test shows what `greet` is given.
    assert [use["real"] for use in early.report["uses"] if use["used_at"] == "app.py:2"] == ["mailer.Client"]
    project.write({"site-packages/mailer.py": "class Client:\n    def ping(self): pass\n\n"})
    assert project.run().report["uses"] == early.report["uses"]
    assert judges(project) == 2


def test_a_file_that_changes_after_the_judge_read_it_is_read_again(project, run):
    result = run("pathlib.Path('site-packages/mailer.py').write_text('class Client:\\n    def ring(self): pass')")
    assert (result.rules, result.summary["unverified"], judges(project)) == ([], 0, 1)


def test_another_judge_takes_over_from_one_that_died(project, run):
    result = run("os.kill(int(os.listdir('judges')[0]), signal.SIGKILL)")
    assert (result.rules, result.report["notes"], judges(project)) == (["invented-attribute"], [], 2)


def test_the_judge_does_not_outlive_a_pytest_that_was_killed(project, run):
    assert run("signal.raise_signal(signal.SIGKILL)").report is None
    wait = "import fcntl; fcntl.flock(open('alive.lock'), fcntl.LOCK_EX)"
    assert project.pytester.run(sys.executable, "-c", wait, timeout=60).ret == 0
