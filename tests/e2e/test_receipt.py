import hashlib
import os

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
    ("arguments", "files", "objection"),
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
        (("--mockfidelity-level=warning",), {}, "it ran at level warning, and --level asks for error"),
    ],
)
def test_a_partial_or_failing_run_does_not_hold(project, arguments, files, objection):
    project.write(files)
    project.run(*arguments)
    result = verify(project)
    assert result.code == 1
    assert objection in result.output


@pytest.mark.parametrize("arguments", [(), (".",)])
def test_the_projects_own_options_define_its_suite(project, arguments):
    project.write({"pytest.ini": "[pytest]\naddopts = -m 'not slow' --ignore=more"})
    assert project.run(*arguments).report["receipt"]["tests"]["passed"] == 1
    assert verify(project).code == 0


def test_a_remembered_hash_does_not_outlive_an_edit_that_keeps_the_size_and_time(project, monkeypatch):
    monkeypatch.setattr(inputs, "_SETTLED_NANOSECONDS", -(10**9))
    cache, path = Cache(None), project.path / "app.py"
    before, status = fingerprints.stamped(Receipt(), str(project.path), ["app.py"], None, cache), path.stat()
    while path.stat().st_ctime_ns == status.st_ctime_ns:
        path.write_text(path.read_text().upper())
        os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    after = fingerprints.stamped(Receipt(), str(project.path), ["app.py"], None, cache)
    assert list(fingerprints.file_differences(before, after)) == ["app.py has changed"]


def test_a_wrong_root_and_a_file_that_is_no_report(project):
    project.run()
    assert "Name pytest's rootdir with --root" in verify(project, "--root", "more").output
    project.write({"report.json": "[]"})
    result = verify(project)
    assert result.code == 2
    assert "report.json is not a mockfidelity JSON report" in result.output
