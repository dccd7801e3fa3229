import pytest

STORE = """
    class Store:
        def __init__(self):
            self.items = {}

        def put(self, key, value):
            self.items[key] = value

        def get(self, key):
            return self.items[key]

        def drop(self, key):
            del self.items[key]

        def __len__(self):
            return len(self.items)

    def remember(store: Store, key):
        store.put(key, 1)

    def recall(store: Store, key):
        return store.get(key)

    def forget(store: Store, key):
        store.drop(key)
        return len(store)
"""

CONFTEST = """
    import mockfidelity
    from app import Store

    class FakeStore:
        def __init__(self):
            self.held = {}

        def put(self, key, value):
            self.held[key] = value

        def get(self, key):
            return self.held.get(key)

        def drop(self, key):
            self.held.pop(key, None)

        def __len__(self):
            return len(self.held)

    store = mockfidelity.contract(fake=FakeStore, real=Store)
"""

AGREE = """
    import app

    def test_recalls(store):
        app.remember(store, "a")
        assert store.get("a") == 1
"""


@pytest.fixture
def shop(project):
    project.write({"app.py": STORE, "conftest.py": CONFTEST})
    return project


CHAT = """
    from openai import OpenAI

    class Chat:
        def __init__(self, client: OpenAI):
            self.client, self.history = client, []

        def say(self, text):
            self.history.append({{"role": "user", "content": text}})
            reply = self.client.chat.completions.create(model="echo", messages={sent})
            return reply.choices[0].message.content
"""

CHAT_CONFTEST = """
    import json
    import threading
    from http.server import BaseHTTPRequestHandler, HTTPServer
    from types import SimpleNamespace

    import mockfidelity
    import openai
    import pytest

    class Echo(BaseHTTPRequestHandler):
        def do_POST(self):
            asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            said = " ".join(message["content"] for message in asked["messages"])
            body = json.dumps({"choices": [{"message": {"role": "assistant", "content": said}}]}).encode()
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    @pytest.fixture
    def url():
        with HTTPServer(("127.0.0.1", 0), Echo) as server:
            threading.Thread(target=server.serve_forever, args=[0.01]).start()
            yield f"http://127.0.0.1:{server.server_port}"
            server.shutdown()

    class FakeOpenAI:
        def __init__(self):
            self.heard = []
            self.chat = SimpleNamespace(completions=SimpleNamespace(create=self.create))

        def create(self, *, model, messages):
            self.heard.append(messages[-1]["content"])
            return SimpleNamespace(choices=[SimpleNamespace(message=SimpleNamespace(content=" ".join(self.heard)))])

    def real_client(url):
        with openai.OpenAI(base_url=url, api_key="none", max_retries=0) as client:
            yield client

    client = mockfidelity.contract(fake=FakeOpenAI, real=real_client)
"""


@pytest.mark.parametrize(("sent", "rules"), [("self.history[-1:]", ["contract-divergence"]), ("self.history", [])])
def test_a_chat_that_sends_only_its_last_message(project, monkeypatch, sent, rules):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    project.write({"conftest.py": CHAT_CONFTEST})
    test = """
        from app import Chat

        def test_remembers(client):
            chat = Chat(client)
            chat.say("I am Ada.")
            assert "Ada" in chat.say("Who am I?")
    """
    result = project.run("--mockfidelity-real", "-v", app=CHAT.format(sent=sent), test=test)
    assert result.rules == rules
    assert "test_remembers[fake] PASSED" in result.output
    assert f"test_remembers[real] {'FAILED' if rules else 'PASSED'}" in result.output
    for finding in result.findings:
        assert finding["message"] == (
            "test_remembers passed on the fake FakeOpenAI, and failed with AssertionError on the real openai.OpenAI"
        )
        assert finding["definition"]["place"] == {"file": "test_app.py", "line": 6}
        assert finding["fails_under"] == "test_app.py::test_remembers[real]"


def test_merely_installed_the_fake_half_runs_and_the_real_is_skipped(shop, monkeypatch):
    monkeypatch.delenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD")
    shop.write({"test_app.py": AGREE + "        assert type(store).__name__ == 'FakeStore'\n"})
    result = shop.pytest("-rs")
    result.run.assert_outcomes(passed=1, skipped=1)
    assert "--mockfidelity-real" in result.output
    assert "uses of doubles" not in result.output


def test_importing_the_package_loads_neither_contracts_nor_scripts(project):
    code = "import sys, mockfidelity; print([name for name in sys.modules if name.startswith('mockfidelity')])"
    assert project.pytester.runpython_c(code).outlines == ["['mockfidelity']"]


@pytest.mark.parametrize(
    ("flags", "unverified"), [((), ["test_app.py::test_recalls[real]"]), (("--mockfidelity-real",), [])]
)
def test_coverage_of_what_production_uses(shop, flags, unverified):
    other = """
    def test_forgets():
        from conftest import FakeStore
        store = FakeStore()
        app.remember(store, "a")
        assert app.recall(store, "a") == 1
        assert app.forget(store, "a") == 0
    """
    result = shop.run(*flags, test=AGREE + other)
    assert (result.code, result.rules) == (0, [])
    assert result.report["contracts"] == [
        {
            "fake": "FakeStore",
            "tests": ["test_app.py::test_recalls[fake]"],
            "unverified": unverified,
            "uncovered": ["__len__", "drop"],
        }
    ]


@pytest.mark.parametrize("flags", [(), ("-p", "xdist", "-n2")])
def test_each_side_is_named_and_no_value_is(shop, flags):
    test = """
        import pytest

        @pytest.mark.parametrize("key", ["real", "fake"])
        def test_missing(store, key):
            store.put("real", 1)
            store.get(key)

        def test_refuses(store):
            with pytest.raises(KeyError):
                store.drop("a")

        def test_both_fail(store):
            raise ValueError

        def test_secret(store):
            store.get("hunter" + "2")
    """
    result = shop.run("--mockfidelity-real", *flags, test=test)
    assert sorted((finding["message"], *finding["tests"]) for finding in result.findings) == [
        (
            "test_missing passed on the fake FakeStore, and failed with KeyError on the real app.Store",
            "test_app.py::test_missing[real-fake]",
        ),
        (
            "test_refuses failed with Failed on the fake FakeStore, and passed on the real app.Store",
            "test_app.py::test_refuses[fake]",
        ),
        (
            "test_secret passed on the fake FakeStore, and failed with KeyError on the real app.Store",
            "test_app.py::test_secret[real]",
        ),
    ]
    assert "hunter2" in result.output
    assert "hunter2" not in str(result.report)


def test_markers_and_expected_failures(shop):
    test = """
        import pytest

        @pytest.mark.xfail(raises=KeyError)
        def test_known(store):
            store.get("a")

        @pytest.mark.xfail(raises=KeyError)
        @pytest.mark.mockfidelity_ignore("contract-divergence")
        def test_silenced(store):
            store.get("a")
    """
    result = shop.run("--mockfidelity-real", test=test)
    assert [(finding["member"], finding["severity"]) for finding in result.findings] == [("test_known", "warning")]
    assert [finding["member"] for finding in result.report["silenced"]] == ["test_silenced"]
    assert result.code == 0


def test_a_real_that_cannot_be_set_up_or_is_not_selected_is_unverified(shop):
    test = """
        import mockfidelity
        from conftest import FakeStore

        def down():
            raise ConnectionError

        remote = mockfidelity.contract(fake=FakeStore, real=down)

        def test_down(remote):
            assert len(remote) == 0

        def test_left_out(store):
            store.get("a")
    """
    result = shop.run("--mockfidelity-real", "--deselect=test_app.py::test_left_out[real]", test=test)
    assert result.rules == []
    assert result.report["contracts"][0]["unverified"] == [
        "test_app.py::test_down[real]",
        "test_app.py::test_left_out[fake]",
    ]


def test_markers_alone_under_xdist(shop, monkeypatch):
    monkeypatch.delenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD")
    marker = "    import pytest\n    pytestmark = pytest.mark.mockfidelity\n"
    shop.write({"test_app.py": AGREE + marker})
    assert "unverified test_app.py::test_recalls[real]" in shop.pytest("-n1", "-v").output


def test_factories_set_up_only_their_own_side_and_tear_down(project):
    test = """
        import functools
        import mockfidelity
        import pytest

        log = []

        @pytest.fixture
        def server():
            log.append("server")

        @pytest.fixture
        def ready():
            return {"ready": True}

        def real(server):
            yield {}
            log.append("closed")

        class Fake(dict):
            def __init__(self, tmp_path, size=3):
                log.append("fake")

        table = mockfidelity.contract(fake=Fake, real=real)
        other = mockfidelity.contract(fake=functools.partial(dict, ready=True), real=ready)

        def test_table(table):
            log.append(type(table).__name__)

        def test_other(other):
            assert other == {"ready": True}

        def test_log():
            assert log == ["fake", "Fake", "server", "dict", "closed"]
    """
    project.run("--mockfidelity-real", "--mockfidelity-level=warning", test=test).run.assert_outcomes(passed=5)


@pytest.mark.parametrize(
    ("mark", "flags"),
    [
        ("pytest.mark.asyncio", ("-p", "asyncio")),
        ("[]", ("-p", "asyncio", "--asyncio-mode=auto")),
        ("pytest.mark.anyio", ("-p", "anyio")),
    ],
)
def test_async_factories_share_the_tests_event_loop(project, mark, flags):
    test = f"""
        import asyncio
        import mockfidelity
        import pytest

        pytestmark = {mark}
        closed = []

        @pytest.fixture
        def anyio_backend():
            return "asyncio"

        async def fake():
            return asyncio.get_running_loop()

        async def real(tmp_path):
            yield asyncio.get_running_loop()
            closed.append(True)

        loop = mockfidelity.contract(fake=fake, real=real)

        async def test_loop(loop):
            assert loop is asyncio.get_running_loop()

        async def test_closed():
            assert closed == [True]
    """
    project.run("--mockfidelity-real", "--mockfidelity-level=warning", *flags, test=test).run.assert_outcomes(passed=3)


def test_contract_tests_alone_need_no_production_and_keep_their_ids(project):
    test = """
        import mockfidelity
        box = mockfidelity.contract(fake=lambda: [1], real=lambda: [])
        def test_first(box): box[0]
    """
    result = project.run("--mockfidelity-real", "-vv", test=test)
    result.run.assert_outcomes(passed=1, failed=1)
    ids = [line.split()[0] for line in result.run.outlines if line.endswith("%]")]
    assert ids == ["test_app.py::test_first[fake]", "test_app.py::test_first[real]"]


def test_an_instance_is_no_factory():
    import mockfidelity

    with pytest.raises(TypeError, match=r"contract\(fake=...\) needs a class or a function"):
        mockfidelity.contract(fake={}, real=dict)
