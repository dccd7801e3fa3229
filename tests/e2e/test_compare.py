"""`mockfidelity compare`, on the reports of real runs."""

import json
import os

import forking
import pytest

from mockfidelity.cli import main

APP = """\
import smtplib

def old(server: smtplib.SMTP):
    server.hang_up()

def fine(server: smtplib.SMTP):
    server.noop()
"""
TEST = """\
from unittest.mock import Mock
import pytest
import app

def test_old(): app.old(Mock())

def test_fine(): app.fine(Mock())

@pytest.mark.mockfidelity("off")
def test_out(): pass

@pytest.mark.mockfidelity("strict")
def test_strict(): pass
"""
OFF = '@pytest.mark.mockfidelity("off")\n'


def report_of(folder, *arguments, app=APP, test=TEST, ini="", **others):
    folder.mkdir(exist_ok=True)
    files = {"app.py": app, "test_app.py": test, "pytest.ini": f"[pytest]\n{ini}"}
    for name, text in (files | {f"{name}.py": text for name, text in others.items()}).items():
        (folder / name).write_text(text)
    command = ["pytest", "-p", "mockfidelity", "--mockfidelity-report=r.json", *arguments]
    forking.run(*command, cwd=folder, env={**os.environ, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "GITHUB_ACTIONS": ""})
    return folder / "r.json"


@pytest.fixture(scope="module")
def old(tmp_path_factory):
    return report_of(tmp_path_factory.mktemp("old"))


@pytest.fixture
def compare(capsys, monkeypatch):
    monkeypatch.delenv("GITHUB_STEP_SUMMARY", raising=False)

    def compare(*arguments):
        code = main(["compare", *map(str, arguments)])
        return code, "".join(capsys.readouterr())

    return compare


CHANGES = {
    "findings": (
        {
            "app": APP.replace("server: smtplib.SMTP):\n    server.noop", "server):\n    server.noop").replace(
                "up()", "up()\n    server.hang_up()"
            )
        },
        ["new finding: app.py:5 invented-attribute", "no longer checked: app.py:8 server.noop() is unverified"],
    ),
    "comments": (
        {
            "app": APP.replace("up()", "up()  # mockfidelity: ignore[invented-attribute]")
            + "# mockfidelity: ignore[bad-call]"
        },
        ["new ignore: app.py:4 invented-attribute", "new ignore: app.py has a new '# mockfidelity: ignore[bad-call]'"],
    ),
    "settings": (
        {
            "ini": "mockfidelity_level = warning\nmockfidelity_rules = bad-call = off\n"
            "mockfidelity_ignore = x.*\nmockfidelity_omit = y"
        },
        [
            "new ignore: mockfidelity_ignore names x.*",
            "new ignore: mockfidelity_omit",
            "lowered: the level",
            "lowered: the rule bad-call",
        ],
    ),
    "markers": (
        {"test": TEST.replace(OFF, "").replace("def test_old", f"{OFF}def test_old").replace('"strict"', "")},
        [
            "new opt-out: test_app.py::test_old (level=off)",
            "new opt-out: test_app.py::test_strict (level=error)",
            "no longer checked: app.py:4 in old is still there",
        ],
    ),
    "changed and skipped": (
        {"app": APP.replace("noop", "nop"), "test": TEST.replace("def test_fine", "@pytest.mark.skip\ndef test_fine")},
        ["no longer checked: app.py:7 in fine is still there", "no longer checked: doubles in test_app.py"],
    ),
    "test deleted": (
        {"test": TEST.replace("app.fine(Mock())", "pass")},
        ["no longer checked: app.py:7 in fine is still there"],
    ),
    "branch no longer taken": (
        {"app": APP.replace("    server.noop()", "    if server.sock is None:\n        server.noop()")},
        ["no longer checked: app.py:8 in fine is still there"],
    ),
    "moved to test support": (
        {
            "app": APP.partition("def fine")[0],
            "fake_fine": "def fine(server):\n    server.noop()",
            "test": TEST.replace("app.fine", "__import__('fake_fine').fine"),
        },
        ["no longer checked: fake_fine.py:2 in fine is still there"],
    ),
    "function deleted": ({"app": APP.partition("def fine")[0], "test": TEST.replace("app.fine(Mock())", "pass")}, []),
    "run on the real": (
        {"test": TEST.replace("app.fine(Mock())", "pytest.raises(OSError, app.fine, app.smtplib.SMTP())")},
        [],
    ),
    "moved and renamed": (
        {
            "app": "from moved import *",
            "moved": "\n\n" + APP.replace("server", "mailer"),
            "test": TEST.replace("test_", "test_re"),
        },
        [],
    ),
    "mended and tightened": (
        {
            "app": APP.replace("hang_up", "quit"),
            "test": TEST.replace(OFF, ""),
            "ini": "mockfidelity_rules = bad-call = error",
        },
        [],
    ),
}


@pytest.mark.parametrize("name", CHANGES)
def test_each_way_of_opening_the_gate_is_named(old, tmp_path, compare, name):
    change, expected = CHANGES[name]
    code, output = compare(old, report_of(tmp_path, **change))
    *lines, _ = output.splitlines()
    assert (code, len(lines)) == (int(bool(expected)), len(expected)), output
    assert [line[: len(start)] for line, start in zip(lines, expected, strict=True)] == expected


def test_a_baseline_entry_and_a_partial_run_in_markdown(old, tmp_path, compare, monkeypatch):
    new = report_of(tmp_path, "--mockfidelity-update-baseline", "-k", "old")
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(tmp_path / "summary.md"))
    assert compare(old, new, "-o", tmp_path / "out.md")[0] == 1
    text = (tmp_path / "out.md").read_text()
    assert "### New baseline entry\n\n- `app.py:4 invented-attribute" in text
    assert "left out part of the suite (it ran with -k old)" in text
    assert text.strip() == (tmp_path / "summary.md").read_text().strip()
    assert compare(new, new)[0] == 0


def test_a_report_without_markers_serves_as_the_old_one(old, tmp_path, compare):
    document = json.loads(old.read_bytes())
    del document["ignore_comments"], document["receipt"]["marked"], document["receipt"]["functions"]
    (earlier := tmp_path / "earlier.json").write_text(json.dumps(document))
    assert compare(earlier, old)[0] == 0
    code, output = compare(
        earlier, report_of(tmp_path / "new", test=TEST.replace("def test_fine", f"{OFF}def test_fine"))
    )
    assert (code, output.splitlines()[0]) == (1, "new opt-out: test_app.py::test_fine (level=off)")


def test_a_report_that_says_nothing(old, tmp_path, compare):
    failed = json.loads(old.read_bytes()) | {"receipt": None, "is_complete": False, "notes": ["it crashed"]}
    (tmp_path / "failed.json").write_text(json.dumps(failed))
    (tmp_path / "cut.json").write_bytes(old.read_bytes()[:99])
    for name, cause in {"gone": "cannot be read", "cut": "not a mockfidelity JSON", "failed": "it crashed"}.items():
        code, output = compare(tmp_path / f"{name}.json", old)
        assert (code, cause in output) == (2, True)
    assert compare(old, tmp_path / "failed.json")[0] == 1
    assert compare(old, old, "-o", old)[0] == 2


def test_new_unverified_code_is_named_and_one_setting_makes_it_fail(tmp_path, compare):
    added = {"app": APP + "def new(db): db.find()", "test": TEST + "def test_new(): app.new(Mock())"}
    for code, ini in enumerate(["", "mockfidelity_rules = unverified-double = warning"]):
        reports = [report_of(tmp_path / f"{n}{code}", ini=ini, **each) for n, each in enumerate([{}, added])]
        result, output = compare(*reports)
        assert "new and unverified: app.py:8" in output
        assert result == code


def test_what_a_stricter_check_brings_to_light_may_be_baselined(tmp_path, compare):
    loose = report_of(tmp_path / "old", ini="mockfidelity_level = warning\nmockfidelity_omit = more.py", more=APP)
    test = TEST + "def test_more(): __import__('more').old(Mock())\ndef test_unbound(): app.unbound(Mock())"
    changed = {"app": APP + "def unbound(db): db.find()", "test": test, "more": APP}
    strict = report_of(tmp_path / "new", "--mockfidelity-update-baseline", ini="mockfidelity_level = strict", **changed)
    assert len(json.loads(strict.read_bytes())["known"]) == 3
    assert compare(loose, strict)[0] == 0


def test_a_checkout_that_is_needed_and_is_not_there_gets_a_clear_error(old, tmp_path, compare):
    new = report_of(tmp_path / "new", app=APP.partition("def fine")[0], test=TEST.replace("app.fine(Mock())", "pass"))
    moved = new.rename(tmp_path / "moved.json")
    code, output = compare(old, moved)
    assert code == 2
    assert "--root" in output
    assert compare(old, moved, "--root", new.parent)[0] == 0
