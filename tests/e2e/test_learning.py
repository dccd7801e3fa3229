import json

import pytest

SERVICE = """
    import json, threading
    from http.server import BaseHTTPRequestHandler, HTTPServer
    import pytest

    REPLY = {
        "id": 7,
        "token": "planted-value-93",
        "change": {"from": "open", "to": "done"},
        "watchers": {"ann@example.test": {"muted": False}, "planted_key_77": {"muted": True}},
        "planteduser": "owner",
        "votes": {"plantedname": 3, "othername": 1},
        "labels": [{"name": "bug", "colour": "red"}, {"name": "ui"}],
    }

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps(REPLY).encode())

    @pytest.fixture
    def url():
        with HTTPServer(("127.0.0.1", 0), Handler) as server:
            threading.Thread(target=server.serve_forever, args=(0.01,)).start()
            yield f"http://127.0.0.1:{server.server_port}"
            server.shutdown()
"""
CLIENTS = {
    "httpx": ("import httpx", "httpx.get(url, trust_env=False).json()", "httpx.get", "json.return_value = REPLY"),
    "urllib": (
        "import json, urllib.request",
        "json.loads(urllib.request.urlopen(url).read())",
        "urllib.request.urlopen",
        "read.return_value = json.dumps(REPLY).encode()",
    ),
}


def write_client(project, library="httpx", key="to_status"):
    imports, fetch, target, reply = CLIENTS[library]
    project.write(
        {
            "conftest.py": SERVICE,
            "app.py": f"""
                {imports}
                def fetch(url):
                    return {fetch}
                def status(url):
                    return fetch(url)["change"].get("{key}")
            """,
            "test_mocked.py": f"""
                import json
                from unittest.mock import patch
                import app
                REPLY = {{"change": {{"{key}": "done"}}}}
                def test_status():
                    with patch("{target}") as get:
                        get.return_value.{reply}
                        assert app.status("http://tracker.test") == "done"
            """,
            "test_real.py": "import app\ndef test_fetch(url):\n    assert app.fetch(url)['id'] == 7",
        }
    )
    return project.path / "mockfidelity-shapes.json"


@pytest.mark.parametrize("library", CLIENTS)
@pytest.mark.parametrize(("key", "rules"), [("to_status", ["invented-key"]), ("to", [])])
def test_an_invented_key_shows_once_the_real_has_been_met(project, library, key, rules):
    write_client(project, library, key)
    assert project.run("test_mocked.py").rules == []
    assert project.run("--mockfidelity-learn").code == 0
    result = project.run("test_mocked.py")
    assert result.rules == rules
    assert result.code == 0
    assert all(f["severity"] == "warning" for f in result.findings)


def test_the_file_holds_shapes_and_no_data(project):
    shapes = write_client(project)
    project.write({"never_imported.py": "KEYS = 'labels', 'colour', 'name', 'watchers'"})
    project.run("--mockfidelity-learn")
    (entry,) = [e for e in json.loads(shapes.read_text())["shapes"] if e["member"] == "json()"]
    assert (entry["dependency"], entry["function"]) == ("httpx", "app.py:fetch")
    assert entry["tests"] == ["test_real.py::test_fetch"]
    assert entry["shape"]["keys"].keys() == {"change", "labels", "watchers"}
    assert entry["shape"]["keys"]["labels"]["items"]["keys"] == {"colour?": "str", "name": "str"}
    assert entry["shape"]["keys"]["watchers"] == {"type": "dict", "others": {"type": "dict", "others": "bool"}}
    saved = [path for path in project.path.rglob("*") if path.suffix == ".json" or ".pytest_cache" in path.parts]
    for text in ("planted", "example.test", "othername"):
        assert not [path for path in saved if path.is_file() and text.encode() in path.read_bytes()]


def test_learning_again_replaces_what_the_same_test_saw(project):
    shapes = write_client(project, key="to")
    project.run("--mockfidelity-learn")
    first = shapes.read_text()
    project.run("--mockfidelity-learn", "-p", "xdist", "-n", "2")
    assert shapes.read_text() == first
    project.write({"conftest.py": SERVICE.replace('"to": "done"', '"until": "x"')})
    project.run("--mockfidelity-learn")
    assert project.run("test_mocked.py").rules == ["invented-key"]


def test_shapes_from_another_version_are_stale_and_unused(project):
    shapes = write_client(project)
    project.run("--mockfidelity-learn")
    document = json.loads(shapes.read_text())
    for entry in document["shapes"]:
        entry["version"] = "0.1"
    shapes.write_text(json.dumps(document))
    result = project.run("test_mocked.py")
    assert result.rules == []
    assert "httpx 0.1 are stale" in result.output


@pytest.mark.parametrize(
    ("content", "message"),
    [("<<<<<<< HEAD\n{}", "merge-conflict"), ('{"format": 9}', "has format 9"), ("[1", "not a file of learned shapes")],
)
def test_a_damaged_file_stops_the_run_and_is_left_alone(project, content, message):
    shapes = write_client(project)
    shapes.write_text(content)
    result = project.run("--mockfidelity-learn")
    assert result.code == pytest.ExitCode.USAGE_ERROR
    assert message in result.output
    assert shapes.read_text() == content


def test_never_real_until_a_real_is_met_in_the_run_or_the_file(project):
    write_client(project, key="to")
    rule = ("-o", "mockfidelity_rules=never-real = warning")
    doubled = project.run("test_mocked.py", *rule)
    assert doubled.rules == ["never-real"]
    assert not any(use["met_real"] for use in doubled.report["uses"])
    assert project.run("--mockfidelity-learn", *rule).rules == []
    learned = project.run("test_mocked.py", *rule)
    assert learned.rules == []
    assert all(use["met_real"] for use in learned.report["uses"] if use["used_at"] == "app.py:3")


def test_a_shared_helper_teaches_nothing_about_an_endpoint_that_never_met_the_real(project):
    write_client(project)
    project.write(
        {
            "app.py": """
                import httpx
                def _get(url, path):
                    return httpx.get(url + path, trust_env=False).json()
                def fetch(url):
                    return _get(url, "/issue")
                def status(url):
                    return _get(url, "/health")["change"].get("to_status")
            """
        }
    )
    project.run("--mockfidelity-learn")
    assert project.run("test_mocked.py").rules == []


def test_only_real_replies_are_learned_in_async_tests_too(project):
    app = """
        import httpx
        async def owner(url, key, **options):
            reply = (await httpx.AsyncClient(trust_env=False, **options).get(url)).json()
            return reply["id"] if key == "id" else reply["made_up"]
    """
    test = """
        import httpx, pytest, app
        @pytest.mark.asyncio
        async def test_real(url): await app.owner(url, "id")
        @pytest.mark.asyncio
        async def test_stubbed():
            transport = httpx.MockTransport(lambda request: httpx.Response(200, json={"made_up": 1}))
            await app.owner("http://tracker.test", "", transport=transport)
    """
    project.write({"conftest.py": SERVICE})
    project.run("-p", "pytest_asyncio.plugin", "--mockfidelity-learn", app=app, test=test)
    shapes = json.loads((project.path / "mockfidelity-shapes.json").read_text())["shapes"]
    assert [entry["shape"]["keys"] for entry in shapes if entry["member"] == "json()"] == [{"id": "int"}]
    result = project.run("-p", "pytest_asyncio.plugin", "-k", "stubbed")
    assert [(finding["rule"], finding["member"]) for finding in result.findings] == [("invented-key", "made_up")]


def test_a_key_that_production_names_only_later_is_not_called_invented(project):
    write_client(project, key="to")
    project.run("--mockfidelity-learn", "test_real.py")
    write_client(project, key="from")
    assert project.run("test_mocked.py").rules == []


def test_setting_a_client_up_is_not_meeting_the_real(project):
    app = """
        import redis
        def connect(): return redis.from_url("redis://127.0.0.1:1")
        client = connect()
        def recall(key): return redis.Redis.from_url("redis://127.0.0.1:1"), client.get(key)
    """
    test = """
        from unittest.mock import patch
        def test_recall():
            with patch("app.client", spec=True):
                import app
                app.recall("a")
    """
    assert project.run("-o", "mockfidelity_rules=never-real = warning", app=app, test=test).rules == ["never-real"]
