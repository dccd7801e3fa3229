"""Data from a run reaches no file that we write, wherever a suite holds it."""

import json

import pytest

MARKER = "zq9marker7"
DOCUMENT = {
    "openapi": "3.0.0",
    "servers": [{"url": "https://api.depot.test"}],
    "paths": {"/crates/{id}": {"post": {"responses": {"200": {"description": ""}}}}},
}
APP = """
    import json, smtplib, requests

    def read(server: smtplib.SMTP):
        return server.timeout

    def call(server: smtplib.SMTP, **options):
        return server.login(**options)

    def hand_over(server: smtplib.SMTP, value):
        return server.sendmail(value, value, value)

    def pick(server: smtplib.SMTP, name):
        return getattr(server, name), server.noop()[0]

    def fetch(url, data):
        return requests.post(url, params=data, headers=data, json=data).json()["crate"]

    def guarded(server: smtplib.SMTP):
        try:
            server.quit()
        except Exception:
            pass

    def decode(text, hook=None):
        return json.loads(text, object_hook=hook)

    def connect():
        return smtplib.SMTP().noop()
"""
# Each place gets a marker of its own, so that a leak says where it came from.
TEST = """
    import os, smtplib, sys, types
    from types import SimpleNamespace
    from unittest.mock import MagicMock, Mock, patch
    import mockfidelity, pytest, responses
    import app

    def secret(place):
        return os.environ["MARKER"] + place

    def test_keys_of_a_namespace():
        app.read(SimpleNamespace(timeout=1, **{secret("key"): 1}))

    def test_keywords():
        app.call(Mock(), **{secret("keyword"): 1})

    def test_attributes_of_a_mock():
        server = MagicMock(name=secret("name"), **{secret("attribute"): 1})
        setattr(server, secret("assigned"), Mock())
        getattr(server, secret("asserted")).assert_not_called()
        app.pick(server, secret("computed"))

    def test_values():
        app.hand_over(Mock(), {secret("dictkey"): [secret("item")]})
        app.hand_over(Mock(), type(secret("valueclass"), (), {})())

    def test_classes_and_functions():
        def stub(self): ...
        stub.__name__ = secret("function")
        app.guarded(type(secret("class"), (), {"quit": stub, secret("member"): 1})())
        app.guarded(type("Fake" + secret("Named").title(), (), {"quit": stub})())
        app.read(Mock(spec=type(secret("spec"), (), {"timeout": 1, "__module__": "smtplib"})))

    def test_patches_and_modules(monkeypatch):
        monkeypatch.setattr(app, secret("patched"), Mock(), raising=False)
        monkeypatch.setattr(app, "smtplib", stub := types.ModuleType(secret("module")))
        stub.SMTP = Mock()
        app.connect()

    def test_exceptions():
        error = type(secret("exception"), (Exception,), {})(secret("message"))
        app.guarded(Mock(**{"quit.side_effect": error}))

    @pytest.mark.parametrize("value", [secret("id"), pytest.param(1, id=secret("givenid"))])
    def test_ids(value):
        app.call(Mock(), token=value)

    globals()["test_" + secret("testname")] = lambda: app.call(Mock(), token=1) and None

    @responses.activate
    @pytest.mark.parametrize("host", [0, 1])
    def test_http(host):
        url = f"https://{[secret('host') + '.test', 'api.depot.test'][host]}/crates/{secret('path')}"
        responses.post(url, json={"crate": {secret("replykey"): 1}})
        app.fetch(url, {secret("field"): secret("fieldvalue")})

    def test_learning():
        app.decode('{"%s": {"a": 1}, "b": "%s"}' % (secret("learned"), secret("learnedvalue")))
        app.decode("{}", lambda fields: type(secret("learnedclass"), (), {"__module__": "json"})())

    class Pigeon:
        def send(self):
            raise type(secret("contract"), (Exception,), {})

    sender = mockfidelity.contract(fake=Pigeon, real=lambda: Mock())

    @pytest.mark.xfail
    def test_contract(sender):
        sender.send()
"""
REPORTS = [f"--mockfidelity-report=out.{kind}" for kind in ("json", "html", "md", "sarif")]


@pytest.mark.parametrize(
    "flags", [["--mockfidelity-level=strict"], ["--mockfidelity-update-baseline", "--mockfidelity-learn"]]
)
def test_a_marker_reaches_no_file(project, monkeypatch, flags):
    monkeypatch.setenv("MARKER", MARKER)
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(project.path / "summary.md"))
    project.write({"pytest.ini": "[pytest]\nmockfidelity_openapi = depot.json", "depot.json": json.dumps(DOCUMENT)})
    arguments = [*REPORTS, *flags, "--mockfidelity-real", f"--deselect=test_app.py::{MARKER}selected"]
    cold = project.run(*arguments, app=APP, test=TEST)
    assert cold.report["is_complete"], cold.output
    assert "<hidden>" in json.dumps(cold.report)

    written = [*project.path.glob("*.*"), *project.path.glob(".pytest_cache/d/mockfidelity/*")]
    leaks = {}
    for path in filter(lambda path: path.is_file(), written):
        if rest := path.read_bytes().lower().split(MARKER.encode())[1:]:
            leaks[path.name] = {each[:14] for each in rest}
    assert leaks == {}

    if "--mockfidelity-update-baseline" in flags:
        assert project.run("--mockfidelity-real").findings == []
    else:
        assert project.run(*arguments).findings == cold.findings
