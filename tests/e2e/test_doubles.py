"""Every kind of double, in every kind of test, and the pass that needs no test to run."""

import pytest

APP = """
    import httpx
    def is_up():
        return httpx.get("u").ok
    async def is_up_later():
        return is_up()
"""
TESTS = """
    import sys, threading, types, unittest, unittest.mock
    import mock, pytest
    import app

    class FakeReply:
        ok = True

    def test_backport():
        with mock.patch("httpx.get"):
            assert app.is_up()

    def test_pytest_mock(mocker):
        mocker.patch("httpx.get", autospec=True)
        assert app.is_up()

    @pytest.mark.parametrize("reply", [FakeReply(), types.SimpleNamespace(ok=True)], ids=["fake", "namespace"])
    def test_stub_function(monkeypatch, reply):
        monkeypatch.setattr("httpx.get", lambda url: reply)
        assert app.is_up()

    class TestCase(unittest.TestCase):
        @unittest.mock.patch("httpx.get")
        def test_decorated(self, get):
            self.assertTrue(app.is_up())

    @pytest.mark.asyncio
    async def test_async(mocker):
        mocker.patch("httpx.get")
        assert await app.is_up_later()

    def test_thread(mocker):
        get = mocker.patch("httpx.get")
        thread = threading.Thread(target=app.is_up)
        thread.start()
        thread.join()
        get.assert_called_once()

    def test_real_objects_are_no_doubles():
        assert not hasattr(app.httpx.Response(200), "ok")

    @pytest.fixture(scope="session")
    def checked():
        class Local:
            ok = True
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(app.httpx, "get", lambda url: Local())
            yield app.is_up()

    def test_session_fixture(checked):
        assert checked
"""


def test_one_cause_is_one_finding_whatever_the_double(project):
    result = project.run("-p", "pytest_mock", "-p", "asyncio", app=APP, test=TESTS)
    (finding,) = result.findings
    assert (finding["real"], finding["member"], finding["used_at"]) == ("httpx.Response", "ok", "app.py:3")
    assert [test.rpartition("::")[2] for test in finding["tests"]] == [
        "test_backport",
        "test_pytest_mock",
        "test_stub_function[fake]",
        "test_stub_function[namespace]",
        "test_decorated",
        "test_async",
        "test_thread",
        "test_session_fixture",
    ]
    result.run.assert_outcomes(passed=8, failed=1)


@pytest.mark.parametrize(("name", "rules"), [("safe_parse", ["invented-target"]), ("safe_load", [])])
def test_a_stub_module_that_is_installed_at_import_time(project, name, rules):
    project.write({"conftest.py": "import sys, unittest.mock\nsys.modules['yaml'] = unittest.mock.MagicMock()"})
    result = project.run(app=f"from yaml import {name}", test=f"import app\ndef test_it():\n    assert app.{name}")
    assert result.rules == rules
    assert result.code == len(rules)


def test_verbose_says_why_a_use_is_unverified_and_what_would_bind_it(project):
    test = "import app, unittest.mock\ndef test_it():\n    app.stop(unittest.mock.Mock())"
    result = project.run("-v", app="def stop(server):\n    server.quit()", test=test)
    result.run.stdout.fnmatch_lines(
        [
            "1 unverified, because *'server'",
            "  to verify: annotate*",
            "  app.py:2*",
            "*0 faithful, 0 unfaithful, 1 unverified*",
        ]
    )


FAKES = """
    import httpx, mockfidelity, pytest
    import app

    class Patched:
        @property
        def is_closed(self): ...
        @is_closed.setter
        def is_closed(self, value): ...
        def calls_so_far(self): ...

    class Derived(httpx.Client):
        def fetch(self): ...
        def get(self): ...

    @mockfidelity.stands_for("httpx.Response")
    class Declared:
        def text(self): ...
        async def json(self): ...

    class StubAsyncClient:
        def aclose(self): ...
        async def get(self): ...

    class FakeRequest:
        def fetch(self): ...
        def unrelated(self): ...

    def test_never_runs(monkeypatch):
        monkeypatch.setattr(app.httpx, "Client", Patched)
        pytest.fail("a test ran")
"""


def test_the_collection_pass_warns_and_runs_no_test(project):
    app = "import httpx\ndef use(client: httpx.AsyncClient, request: httpx.Request):\n    client.fetch()"
    result = project.run("--collect-only", app=app, test=FAKES)
    assert sorted((f["rule"], f["real"], f["member"]) for f in result.findings) == [
        ("async-mismatch", "httpx.AsyncClient", "aclose"),
        ("async-mismatch", "httpx.Response", "json"),
        ("invented-setter", "httpx.Client", "is_closed"),
        ("invented-stub", "httpx.Client", "calls_so_far"),
        ("kind-mismatch", "httpx.Response", "text"),
    ]
    assert {finding["severity"] for finding in result.findings} == {"warning"}
    assert result.code == 0
    assert "warning: invented-setter" in result.output


def test_productions_own_object_can_stand_in_but_its_workings_are_no_uses(project):
    app = """
        import httpx
        class Reply:
            def __init__(self): self.ok, self.notes = True, ["fine"]
            def first(self): return self.notes[0].upper()
        def is_up():
            reply = httpx.get("u")
            return reply.ok
        def remark(make): return make().first().lower()
    """
    test = """
        from unittest.mock import patch
        import app
        def test_up():
            with patch("httpx.get", return_value=app.Reply()):
                app.is_up(), app.remark(lambda: app.Reply())
    """
    result = project.run(app=app, test=test)
    assert [(found["rule"], found["used_at"]) for found in result.findings] == [("wrong-value-type", "app.py:7")]
    assert not {"notes", "upper", "lower"} & {use["member"] for use in result.report["uses"]}


def test_what_a_fake_wraps_up_stays_productions_own(project):
    app = """
        class Channel:
            def wrap(self, options) -> dict[str, dict[str, int]]: ...
        def send(channel: Channel):
            options = {"priority": 1}
            message = channel.wrap(options)
            options.copy()
            message["headers"].keys()
    """
    test = """
        import app
        class Fake:
            def wrap(self, options): return {"options": options, "headers": {"size": 2}}
        def test_send(): app.send(Fake())
    """
    # Such a dict is soon freed, and whether the next one took its address would make each run's sightings differ.
    sites = [each["sighting"]["site"] for each in project.run(app=app, test=test).report["observed"]["observations"]]
    assert {site["member"] for site in sites} == {"wrap", "", "keys"}


@pytest.mark.parametrize("make", ["Parcel()", "lambda: 1", "type('Made', (), {})", "{}.keys()", "enumerate('')"])
def test_a_later_object_at_the_address_of_a_doubles_value_is_not_that_value(project, make):
    app = f"""
        import gc
        class Parcel: pass
        def make(): return {make}
        def addresses(source):
            held = [source.get() for _ in range(15)]
            return {{id(each) for each in held if each.__class__}}
        def later(addresses):
            gc.collect()
            held = [make() for _ in range(3000)]
            return [each.__class__ for each in held if id(each) in addresses]
    """
    test = """
        import app
        class Source:
            def get(self): return app.make()
        def test_it(): assert any(app.later(app.addresses(Source())) for _ in range(10))
    """
    result = project.run(app=app, test=test)
    result.run.assert_outcomes(passed=1)
    assert {each["sighting"]["site"]["line"] for each in result.report["observed"]["observations"]} == {5, 6}


@pytest.mark.parametrize(("spec", "rules"), [("'app.Logger'", []), ("{'log'}", []), ("str", ["invented-attribute"])])
def test_a_spec_that_is_plain_data_names_no_real(project, spec, rules):
    test = f"from unittest.mock import Mock\nimport app\ndef test_it(): app.note(Mock(spec={spec}, log=Mock()))"
    assert project.run(app="def note(logger): logger.log(1, 'text')", test=test).rules == rules


def test_a_fake_may_be_a_proxy_for_something_with_no_attributes_of_its_own(project):
    pytest.importorskip("wrapt")
    test = """
        import app, wrapt
        class Loud(wrapt.ObjectProxy):
            def shout(self): pass
        def test_it(): app.use(Loud(1))
    """
    result = project.run(app="def use(thing): thing.shout()", test=test)
    assert (result.summary["uses"], result.report["notes"]) == (1, [])
