import hashlib
import os
import shutil
import subprocess

import pytest

from mockfidelity.core import inputs
from mockfidelity.core.cache import Cache
from mockfidelity.features.receipt import fingerprints
from mockfidelity.report.model import Receipt

APP = """
import smtplib

def ping(server: smtplib.SMTP):
    return server.ping()
"""
TEST = """
import pytest
import app

def test_ping():
    assert app.ping

@pytest.mark.slow
def test_slow():
    pass
"""
HAS_GIT = shutil.which("git")
OTHER = "def test_other():\n    pass\n"


@pytest.fixture(autouse=True)
def suite(project):
    project.write({"app.py": APP, "test_app.py": TEST, "more/test_other.py": OTHER, "pytest.ini": "[pytest]\n"})


def verify(project, *arguments):
    return project.command("verify", "report.json", *arguments)


@pytest.mark.parametrize("arguments", [(), ("more", "test_app.py"), ("-p", "xdist", "-n2")])
def test_a_whole_passing_run_holds(project, arguments):
    given = project.run(*arguments).report["receipt"]
    assert given["tests"] == {"passed": 3, "xfailed": 0, "skipped": 0, "failed": 0}
    assert given["files"]["app.py"] == hashlib.sha256((project.path / "app.py").read_bytes()).hexdigest()
    assert given["packages"]["pytest"] == pytest.__version__
    result = verify(project)
    assert result.code == 0, result.output


def test_each_difference_in_the_tree_and_the_environment_is_named(project, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(project.path / ".packages"))
    installed = project.path / ".packages/Chat_Kit-1.0.dist-info"
    installed.mkdir(parents=True)
    project.run()
    installed.rename(installed.with_name("Chat_Kit-2.0.dist-info"))
    project.write({"app.py": APP + "\n", "new.py": "", "pytest.ini": "[pytest]\nxfail_strict = true"})
    (project.path / "more/test_other.py").unlink()
    result = verify(project)
    assert result.code == 1
    assert result.run.outlines[1:] == [
        "  - app.py has changed",
        "  - more/test_other.py is gone",
        "  - new.py is new",
        "  - pytest.ini has changed",
        "  - chat-kit was 1.0, and is 2.0",
    ]


LIES = "import app, unittest.mock\ndef test_lie():\n    app.ping(unittest.mock.Mock())"
EDITS = "def test_edit():\n    open('app.py', 'a').write('#')"
SHARDING = "def pytest_collection_modifyitems(config, items):\n    config.hook.pytest_deselected(items=[items.pop()])"


@pytest.mark.parametrize(
    ("arguments", "files", "problem"),
    [
        (("-k", "not slow"), {}, "left out test_app.py::test_slow (it ran with -k not slow)"),
        (("-m", "not slow", "-p", "xdist", "-n2"), {}, "left out test_app.py::test_slow"),
        (("test_app.py",), {}, "left out more/test_other.py"),
        (("--ignore=more",), {}, "left out more/test_other.py"),
        (("more", "test_app.py::test_ping"), {}, "left out test_app.py"),
        ((), {"conftest.py": SHARDING}, "left out test_app.py::test_slow"),
        (("--lf",), {}, "not known to have collected the whole suite"),
        (("--collect-only",), {}, "no test passed"),
        ((), {"test_z.py": "def test_z():\n    assert False"}, "1 test failed"),
        ((), {"test_z.py": "import pytest\ndef test_z():\n    pytest.exit('', 0)"}, "left out test_z.py::test_z"),
        ((), {"test_z.py": LIES}, "a finding failed the run: app.py:4 invented-attribute"),
        ((), {"test_z.py": EDITS}, "app.py changed during the run"),
        (("-omockfidelity_rules=bad-call=off",), {}, "but with -o mockfidelity_rules=bad-call=off"),
        (("-c", "lax.ini"), {"lax.ini": "[pytest]"}, "but with -c lax.ini"),
        (("--mockfidelity-level=error",), {"pytest.ini": "[pytest]\nmockfidelity_level = strict"}, "but with --mock"),
        (("--mockfidelity-level=warning",), {}, "it ran at level warning, and --level asks for error"),
    ],
)
def test_a_partial_or_failing_run_does_not_hold(project, arguments, files, problem):
    project.write(files)
    project.run(*arguments)
    result = verify(project)
    assert result.code == 1
    assert problem in result.output


@pytest.mark.parametrize("arguments", [(), (".",)])
def test_the_projects_own_options_define_its_suite(project, arguments):
    project.write({"pytest.ini": "[pytest]\naddopts = -m 'not slow' --ignore=more"})
    assert project.run(*arguments).report["receipt"]["tests"]["passed"] == 1
    assert verify(project).code == 0


def test_opt_outs_and_accepted_overrides_are_shown(project):
    marks = "mockfidelity('off')", "mockfidelity_ignore('bad-call')", "mockfidelity('strict')"
    tests = (f"@pytest.mark.{mark}\ndef test_{number}(): pass" for number, mark in enumerate(marks))
    project.write({"test_marked.py": "\n".join(["import pytest", *tests])})
    project.write({"pytest.ini": "[pytest]\naddopts = -o mockfidelity_ignore=own"})
    run = project.run("-o", "mockfidelity_omit=more")
    verified = verify(project, "--allow-overrides")
    assert (run.summary["opted_out"], verified.code) == (2, 0)
    for said in ("1 test opted out (level=off)", "(ignores bad-call)", "overridden by -o mockfidelity_omit=more"):
        assert (said in run.output, said in verified.output) == (True, True)


@pytest.mark.parametrize("in_git", [False, pytest.param(True, marks=pytest.mark.skipif(not HAS_GIT, reason="no git"))])
def test_data_files_are_covered_and_outputs_are_not(project, in_git):
    project.write({"data/limits.yaml": "3", "junit.xml": "stale", "added.csv": ""})
    if in_git:
        subprocess.run("git init -q . && git add data junit.xml", shell=True, check=True)
    project.run("--junitxml=junit.xml")
    assert verify(project).code == 0
    project.write({"data/limits.yaml": "4"})
    if in_git:
        subprocess.run(["git", "add", "added.csv"], check=True)
    assert verify(project).run.outlines[1:] == ["  - added.csv is new"] * in_git + ["  - data/limits.yaml has changed"]


def test_a_remembered_hash_does_not_outlive_an_edit_that_keeps_the_size_and_time(project, monkeypatch):
    monkeypatch.setattr(inputs, "_SETTLED_NANOSECONDS", -(10**9))
    cache, path = Cache(None), project.path / "app.py"
    before, status = fingerprints.stamped(Receipt(), str(project.path), ["app.py"], 2**63, cache, ()), path.stat()
    while path.stat().st_ctime_ns == status.st_ctime_ns:
        path.write_text(path.read_text().upper())
        os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    after = fingerprints.stamped(Receipt(), str(project.path), ["app.py"], 2**63, cache, ())
    assert list(fingerprints.file_differences(before, after)) == ["app.py has changed"]


def test_a_wrong_root_and_a_file_that_is_no_report(project):
    project.run()
    assert "Name pytest's rootdir with --root" in verify(project, "--root", "more").output
    project.write({"report.json": "[]"})
    result = verify(project)
    assert result.code == 2
    assert "report.json is not a mockfidelity JSON report" in result.output
