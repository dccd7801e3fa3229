"""What is said of a double itself. Each line of test code that has a fault is marked with its rule."""

import json
import re
from textwrap import dedent

import pytest
from scenarios import PRELUDE, report_of

APP = """
    import smtplib, subprocess, sys, httpx, requests

    def is_up(client: httpx.Client):
        return client.get("u").is_success

    def is_up_by_requests():
        return requests.get("u").ok

    def send(server: smtplib.SMTP, skip=False):
        if not skip:
            server.sendmail("a", "b", "c")

    def hand_on(anything):
        return anything.whatever()

    def run(job, *args):
        return job(*args)

    def warm_up():
        return run(is_up_by_requests)

    def legacy(server: smtplib.SMTP):
        if sys.version_info < (3, 4):
            server.hang_up_now()

    def greet(server, skip=False):
        return skip or server.helo()

    def greet_for_real():
        greet(smtplib.SMTP())

    def never_run(server: smtplib.SMTP):
        server.resend()

    class Plugin:
        actions = []
        def defer(self, name):
            return self, name

    def install(plugin: Plugin):
        return plugin.defer("start")

    def export(record, names):
        return [getattr(record, name) for name in names] if hasattr(record, "__dict__") else []

    def export_server():
        return export(smtplib.SMTP(), ["timeout"])

    class Unheard(Exception): ...
    class Heard(Exception): ...

    def refuse():
        raise Heard

    def guarded(client: httpx.Client):
        try:
            client.get("u")
        except (requests.Timeout, Unheard, Heard, OSError):
            pass
        try:
            client.put("u")
        except (requests.Timeout, httpx.HTTPError):
            pass
        try:
            client.head("u")
        except requests.Timeout:
            pass
        except Exception:
            pass
        try:
            requests.get("u")
        except ConnectionError:
            pass
        try:
            subprocess.run(["ls"])
        except subprocess.CalledProcessError:
            pass
        try:
            subprocess.run(["ls"], check=True)
        except OSError:
            pass
"""

TESTS = {
    "spellings": """
        def test_it(monkeypatch):
            server = MagicMock(dial_out=1)  # invented-stub?
            server.ring.return_value = 1  # invented-stub?
            server.busy = False  # invented-stub?
            server.configure_mock(**{"line.test.return_value": 1})  # invented-stub?
            server.drop.side_effect = OSError  # invented-stub?
            monkeypatch.setattr(server, "tone", 1)  # invented-stub?
            server.quit.side_effect = OSError
            server.timeout = 3
            server._private = 1
            app.send(server)
    """,
    "children": """
        def test_it():
            client = Mock()
            client.get.return_value.is_success = True
            client.get.return_value.is_fine = True  # invented-stub?
            client.post.return_value = Mock(status_code=200, code_word="x")  # invented-stub?
            client.get.return_value.status_code.return_value = 200  # kind-mismatch?
            client.get.return_value.json = {"a": 1}  # kind-mismatch?
            client.close = AsyncMock()  # async-mismatch?
            app.is_up(client)
    """,
    "read_by_test_code": """
        import smtplib
        class Counted:
            @classmethod
            def next_id(cls): return cls.NEXT_ID
        class FakeServer(Counted, smtplib.SMTP):
            NEXT_ID = 1
            def __init__(self): ...
            def on_mail(self): ...
            _HANDLERS = {"mail": on_mail}
            def sendmail(self, *arguments): ...
        def is_confirmed(thing): return getattr(thing, "confirmed", None)
        def test_it():
            app.send(FakeServer()), FakeServer.next_id()
            server = Mock(spec=smtplib.SMTP, autospec=True)  # invented-stub?
            server.confirmed = True
    """,
    "results": """
        def test_it():
            server = Mock()
            server.sendmail.return_value = "a token"
            server.has_extn.return_value = {"a": 1}  # wrong-value-type?
            server.noop.return_value = (250, b"")
            server.help.return_value = None
            server.quit.return_value = NS(code=1)
            app.send(server)
            with patch("os.listdir", return_value=[{"a": 1}]):  # wrong-value-type?
                pass
            with patch("os.listdir", return_value=[1, 2]), patch("requests.get", return_value="a token"):
                pass
            with patch("httpx.get", return_value={"status": 200}):  # wrong-value-type?
                pass
    """,
    "assertions": """
        import unittest

        @pytest.fixture
        def server():
            return Mock()

        def test_it(server):
            app.send(server, skip=True)
            server.disconnect.assert_not_called()  # vacuous-assertion
            assert server.disconnect.call_count == 0  # vacuous-assertion
            assert not server.disconnect.called  # vacuous-assertion
            assert len(server.disconnect.mock_calls) == 0  # vacuous-assertion
            unittest.TestCase().assertFalse(server.disconnect.called)  # vacuous-assertion
            print(server.disconnect.call_count)
            server.close.assert_not_called()
            server.hang_up_now.assert_not_called()

        def test_untyped():
            server = Mock()
            app.greet(server, skip=True)
            server.say_hello.assert_not_called()  # vacuous-assertion
    """,
    "slips": """
        def test_it():
            job = Mock()
            app.run(job)
            job.assert_called_once  # vacuous-assertion
            assert job.assert_not_called  # vacuous-assertion
            job.call_count == 7  # vacuous-assertion
            assert job.called_thrice  # vacuous-assertion
            job.was_called_with(7)  # vacuous-assertion
            assert job.hasBeenCalled  # vacuous-assertion
            Mock(unsafe=True).assert_published()  # vacuous-assertion
            app.run(job.assert_called_once)
            assert job.called
            job.call_me()
            with pytest.raises(AttributeError):
                object().assert_called_once
    """,
    "roles": """
        @pytest.fixture
        def reply():
            return Mock(is_success=True, ok=True, reason="OK", reason_phrase="OK")

        def test_one(reply):
            app.is_up(Mock(**{"get.return_value": reply}))

        def test_other(reply, monkeypatch):
            monkeypatch.setattr("requests.get", lambda url: reply)
            app.is_up_by_requests()

        def test_unbound():
            app.hand_on(Mock(**{"something_else.return_value": 1}))

        def test_spy():
            server = Mock()
            server.outbox = []
            server.sendmail.side_effect = lambda *args: server.outbox.append(args)
            app.send(server)

        def test_subclass_of_mock():
            class Server(Mock):
                def sendmail(self, *args):
                    self.last_message = args
            app.send(Server())

        def test_callback():
            app.run(lambda extra: extra, 1)
    """,
    "fakes": """
        def test_it():
            class Server:
                greeting_line = "hello"  # invented-stub?
                def __init__(self, seed=()):
                    self.sent, self.seed = [], seed
                def sendmail(self, sender, to, text, urgent=False):  # invented-parameter?
                    self.sent.append(self._wrap(text))
                def _wrap(self, text): ...
                def login(self, name, secret, *args, **kwargs): ...
                async def quit(self): ...  # async-mismatch?
                def redial(self): ...  # invented-stub?
                def resend(self): ...  # invented-stub?
                def hang_up_now(self): ...
                def forget(self): ...
                @property
                def noop(self): ...  # kind-mismatch?
            server = Server()
            app.send(server)
            if False:
                server.forget()
    """,
    "looked_up_by_name": """
        def test_subclass():
            class Greeter(app.Plugin):
                actions = ["bow"]
                def defer(self, name):
                    return super().defer("wave")
                def bow(self): ...
                def wave(self): ...
                def shout(self):  # invented-stub?
                    print("shout")
            app.install(Greeter())

        def test_any_object():
            class Person:
                height = 180
                def birthday(self): ...
            class Server:
                timeout = 3
                def reconnect(self): ...  # invented-stub?
            app.export(Person(), ["height"]), app.export(Server(), ["timeout"])

        def test_any_module():
            module = ModuleType("code")
            module.answer = 42
            app.export(module, [])
    """,
    "test_cases": """
        import unittest

        class Case(unittest.TestCase, app.Plugin):
            def defer(self, name): ...
            def test_installs_itself(self):
                app.install(self)

        class TestPlugin(app.Plugin):
            def setup_method(self): ...
            def defer(self, name): ...
            def test_installs_itself_too(self):
                app.install(self)
    """,
    "exceptions": """
        import requests, subprocess

        def test_it(monkeypatch):
            monkeypatch.setattr("requests.get", Mock(side_effect=ConnectionError))  # invented-exception?
            errors = [subprocess.CalledProcessError(1, "ls"), OSError(), *[None] * 8]
            monkeypatch.setattr("subprocess.run", Mock(side_effect=errors))  # invented-exception?
            client = Mock()
            client.put.side_effect = client.head.side_effect = requests.Timeout()
            client.get.side_effect = requests.Timeout("slow")  # invented-exception?
            app.guarded(client)
            app.guarded(Mock(**{"get.side_effect": app.Heard}))
            app.guarded(Mock(**{"get.side_effect": OSError}))

            class Client:
                def get(self, url):
                    raise app.Unheard(url)  # invented-exception?
                def put(self, url): ...
                def head(self, url): ...
            app.guarded(Client())
    """,
    "unrun": """
        import ast, smtplib

        class Visitor(ast.NodeVisitor):
            def visit(self, node): ...
            def visit_Thing(self, node): ...

        class Quiet(smtplib.SMTP):
            def noop(self, loudly=False): ...  # invented-parameter?

        class FakeReply(dict):
            def get(self, key): ...
            def raise_for_status(self): ...
            def is_fresh(self): ...  # invented-stub?

        @pytest.mark.skip
        def test_it(monkeypatch):
            monkeypatch.setattr("httpx.get", lambda url, retries=3: FakeReply())  # invented-parameter?
            monkeypatch.setattr("httpx.head", lambda address, app=app, **options: None)
            monkeypatch.setattr("subprocess.run", lambda *args: NS(returncode=0, exit_status=0))  # invented-stub?
            stub = ModuleType("httpx")
            stub.get = print
            stub.grab = print  # invented-stub?
            monkeypatch.setitem(sys.modules, "not_installed", NS(anything=1))
    """,
}
MARK = re.compile(r"# ([a-z]+(?:-[a-z]+)+\??)$")


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    files = {f"test_{name}.py": f"{PRELUDE}import app\n{dedent(text)}" for name, text in TESTS.items()}
    return report_of(tmp_path_factory.mktemp("doubles"), {"app.py": APP, **files})


@pytest.mark.parametrize("name", TESTS)
def test_each_marked_line_and_no_other_has_a_finding(report, name):
    lines = f"{PRELUDE}import app\n{dedent(TESTS[name])}".split("\n")
    expected = {(f"test_{name}.py:{n}", found[1]) for n, line in enumerate(lines, 1) if (found := MARK.search(line))}
    findings = [f for f in report["findings"] if f["used_at"].startswith(f"test_{name}.py:")]
    assert {(f["used_at"], f["rule"] + "?" * (f["severity"] == "warning")) for f in findings} == expected


PHONE = """
    class Phone:
        @property
        def number(self) -> str: ...
        def dial(self, number: str) -> None: ...
        def close(self) -> None: ...

    def ring(phone: Phone):
        phone.dial("1")
"""
DECLARED = """
    from unittest.mock import MagicMock
    import mockfidelity, pytest
    import app

    @mockfidelity.stands_for("app.Phone")
    class FakePhone:
        @property
        def number(self): ...
        @number.setter
        def number(self, value): ...
        def dial(self, number, prefix="0"): ...
        async def close(self): ...
        def hang_up(self): ...

    def test_fake():
        app.ring(FakePhone())

    def test_mock():
        phone = MagicMock()
        phone.signal.return_value = "s3cret"
        app.ring(phone)
        phone.disconnect.assert_not_called()
"""
OF_THE_FAKE = ["invented-setter", "invented-parameter", "async-mismatch", "invented-stub"]


def test_an_ordinary_run_gives_each_finding_and_counts_the_doubles(project):
    result = project.run("--mockfidelity-report=r.html", "--mockfidelity-report=r.sarif", app=PHONE, test=DECLARED)
    assert (result.rules, result.code) == ([*OF_THE_FAKE, "invented-stub", "vacuous-assertion"], 1)
    assert [f["tests"] for f in result.findings[3:]] == [["test_app.py::test_fake"], *[["test_app.py::test_mock"]] * 2]
    counts = "2 doubles: 0 faithful, 2 unfaithful, 0 unverified"
    assert counts in project.run("-v").output
    assert len(json.loads((project.path / "r.sarif").read_text())["runs"][0]["results"]) == 6
    assert not any("s3cret" in (project.path / name).read_text() for name in ("report.json", "r.html", "r.sarif"))


def test_collection_alone_gives_the_same_findings(project):
    result = project.run("--collect-only", app=PHONE, test=DECLARED)
    assert (result.rules, result.code) == ([*OF_THE_FAKE, "invented-stub", "vacuous-assertion"], 1)


@pytest.mark.parametrize(("level", "code"), [("error", 0), ("strict", 1)])
def test_at_collection_a_warning_fails_only_at_strict(project, level, code):
    test = DECLARED.replace("phone.disconnect.assert_not_called()", "")
    assert project.run("--collect-only", f"--mockfidelity-level={level}", app=PHONE, test=test).code == code


def test_a_fault_that_production_relies_on_is_one_error(project):
    result = project.run("-k", "fake", app=PHONE + "        phone.hang_up()", test=DECLARED)
    assert [(f["rule"], f["used_at"]) for f in result.findings if f["member"] == "hang_up"] == [
        ("invented-attribute", "app.py:9")
    ]


def test_markers_comments_settings_and_the_baseline_apply(project):
    test = DECLARED.replace("def test_mock", '@pytest.mark.mockfidelity_ignore("vacuous-assertion")\n    def test_mock')
    test = test.replace("def close(self): ...", "def close(self): ...  # mockfidelity: ignore[async-mismatch]")
    project.write({"pytest.ini": "[pytest]\nmockfidelity_rules = invented-parameter = error"})
    result = project.run("-p", "xdist", "-n2", app=PHONE, test=test)
    assert sorted(f["rule"] for f in result.report["silenced"]) == ["async-mismatch", "vacuous-assertion"]
    assert ([f["rule"] for f in result.findings if f["severity"] == "error"], result.code) == (
        ["invented-parameter"],
        1,
    )

    assert project.run("--mockfidelity-update-baseline").code == 0
    mended = project.run(test=test.replace("def hang_up(self): ...", ""))
    assert (mended.rules, mended.summary["known"]) == ([], 3)
    assert [entry["member"] for entry in mended.report["fixed"]] == ["hang_up"]


def test_a_base_in_another_file_may_read_a_fakes_member(project):
    base = "class Scripted:\n    def dial(self, number): return self.replies.pop()"
    test = """
        import app
        from fakes import Scripted
        class Busy(Scripted):
            replies = [None]
            spare = 1
        def test_it():
            app.ring(Busy())
    """
    project.write({"fakes.py": base})
    assert [finding["member"] for finding in project.run(app=PHONE, test=test).findings] == ["spare"]
