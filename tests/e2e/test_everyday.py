"""What a user meets every day: the summary, a run with no tests, a traceback, and output for a script."""

import json
import re
import shlex
from pathlib import Path

import pytest
import yaml

APP = """
    import smtplib
    def ping():
        return smtplib.SMTP("mail.test").noop()
    def greeted(server: smtplib.SMTP):
        return server.greeting
    def greeted_again(server: smtplib.SMTP):
        return server.greeting
    def quietly(server: smtplib.SMTP):
        try:
            server.noop(timeout=1)
        except Exception:
            pass
    def unknown(thing):
        return thing.one, thing.two
    class Desk:
        def __init__(self):
            self.line, self.spare = smtplib.SMTP(), smtplib.SMTP()
        def check(self):
            self.line.noop()
"""
CONFTEST = """
    from unittest.mock import MagicMock, patch
    import pytest
    @pytest.fixture
    def server():
        return MagicMock()
    @pytest.fixture
    def patched():
        with patch("smtplib.SMTP") as made:
            yield made.return_value
"""
TEST = """
    import app
    def test_greeted(server):
        server.greeting = "hi"
        assert app.greeted(server) == app.greeted_again(server)
    def test_quietly(server):
        app.quietly(server)
    def test_unknown(server):
        app.unknown(server)
"""
MOCKS = """
    import smtplib, unittest
    from unittest import mock
    from unittest.mock import Mock, patch
    import app

    @patch("os.getcwd")
    @patch("smtplib.SMTP")
    def test_decorated(made, getcwd):
        server = made.return_value
        server.is_connected.return_value = True  # invented-stub
        server.noop.return_value = (250, b"")
        app.ping()
        server.disconnect.assert_not_called()  # vacuous-assertion
        server.close.assert_not_called()
    def test_fixture(patched):
        patched.banner = "hi"  # invented-stub
        assert not patched.hang_up.called  # vacuous-assertion
    def test_given():
        inner = Mock(motto="hi")  # invented-stub
        with mock.patch.object(smtplib, "SMTP", return_value=inner):
            app.ping()
    def test_target_in_a_variable():
        target = "smtplib.SMTP"
        with patch(target, return_value=Mock(slogan="hi")):  # invented-stub
            app.ping()
    def test_spec():
        link = Mock(spec=smtplib.SMTP)
        link.colour = "red"  # invented-stub
    def test_put_on_a_real():
        desk = app.Desk()
        desk.line = Mock()
        desk.line.hang_up.assert_not_called()  # vacuous-assertion
        other = desk.spare = Mock()
        other.hang_up.assert_not_called()  # vacuous-assertion
    def silence(given):
        given.line = Mock()
    def test_put_there_by_a_helper():
        desk = app.Desk()
        silence(desk)
        desk.check()
        desk.line.ring_off.assert_not_called()  # vacuous-assertion
    def test_nothing_shows_its_real():
        Mock().anything.assert_not_called()
    class TestOld(unittest.TestCase):
        def setUp(self):
            patcher = patch("app.smtplib.SMTP")
            self.made = patcher.start()
            self.addCleanup(patcher.stop)
        def test_it(self):
            self.assertEqual(self.made().wave.call_count, 0)  # vacuous-assertion
"""


@pytest.fixture
def project(project):
    project.write({"conftest.py": CONFTEST})
    return project


def test_the_summary_adds_up_and_names_an_edit(project):
    result = project.run("--mockfidelity-level=warning", app=APP, test=TEST)
    section = result.output.partition("= mockfidelity =")[2]
    assert section.count("invented-attribute: smtplib.SMTP.greeting") == 1
    assert re.search(r"double +test_app.py:3 +MagicMock is given greeting", section)
    assert re.search(r"also +app.py:7 ", section)
    assert re.search(r"stdlib [\d.]+: 3 unfaithful\nreals that are not known: 2 unverified\n", section)
    assert "to verify 2 uses, from app.py:14 on: annotate the value" in section
    assert "5 uses of doubles: 0 faithful, 3 unfaithful, 2 unverified; 2 errors in 3 places, 0 warnings" in section
    assert not re.search(r"\d+ doubles?:", section)


def test_the_real_can_be_seen_to_fail(project):
    assert project.run("--mockfidelity-raise", app=APP, test=TEST).code == pytest.ExitCode.USAGE_ERROR
    project.run()
    for _ in range(2):
        result = project.run("--mockfidelity-raise")
        assert "E       AttributeError: 'SMTP' object has no attribute 'greeting'" in result.output
        assert "app.py:5: AttributeError" in result.output
        assert "watchpoint" not in result.output
        assert "swallows that:\nTypeError at app.py:10" in result.output
        assert "2 failed, 1 passed" in result.output


def test_a_script_gets_the_findings_alone(project):
    project.run("--mockfidelity-report=found.jsonl", app=APP, test=TEST)
    found = [json.loads(line) for line in (project.path / "found.jsonl").read_text().splitlines()]
    assert [(each["rule"], each["used"]["at"]) for each in found] == [
        ("invented-attribute", "app.py:5"),
        ("invented-attribute", "app.py:7"),
        ("bad-call", "app.py:10"),
    ]
    assert all(each["fails"] and each["hint"] for each in found)


def test_the_pre_commit_hook_finds_what_a_run_does(project):
    (hook,) = yaml.safe_load((Path(__file__).parents[2] / ".pre-commit-hooks.yaml").read_text())
    options = shlex.split(hook["entry"].removeprefix("python -m pytest"))
    collected = project.run(*options, app=APP, test=MOCKS)
    lines = enumerate(MOCKS.split("\n"))
    marks = {f"test_app.py:{number}": found[1] for number, line in lines if (found := re.search("# (.*)", line))}
    assert collected.code == 1
    assert {each["used_at"]: each["rule"] for each in collected.findings} == marks
    assert "no test ran, so these were not checked" in collected.output
    assert {each["used_at"]: each["rule"] for each in project.run().findings} == marks


def test_a_django_test_case_is_checked_under_pytest_django(project):
    settings = 'DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}}'
    test = """
        from unittest.mock import Mock
        from django.test import TestCase
        import app
        class GreetingTests(TestCase):
            def test_greeted(self):
                app.greeted(Mock())
    """
    project.write({"site_settings.py": settings, "shop/__init__.py": "", "shop/tests.py": test})
    options = ("-p", "pytest_django.plugin", "--ds=site_settings", "-opython_files=tests.py", "-opythonpath=.")
    assert project.run(*options, app=APP).rules == ["invented-attribute"]
