"""Stubbed HTTP against a service's document. Production marks what it expects on a line, as in `scenarios.py`."""

import base64
import codecs
import gzip
import io
import json
import re
import zlib
from textwrap import dedent

import brotli
import pytest
import vcr
import yaml

SERVICE = """
    import json
    from fastapi import FastAPI
    from pydantic import BaseModel

    class Author(BaseModel):
        name: str

    class Book(BaseModel):
        id: str
        pages: int
        author: Author | None
        sequels: list["Book"]
        stock: dict[str, int]
        extra: dict

    class Order(BaseModel, extra="forbid"):
        book: str
        count: int = 1

    service = FastAPI()
    @service.get("/books/{id}")
    def book(id: str) -> Book: ...
    @service.get("/books")
    def books(shelf: str) -> list[Book]: ...
    @service.post("/orders", status_code=201)
    def order(order: Order) -> Order: ...
"""
APP = """
    import dataclasses, json, aiohttp, httpx, pydantic, requests
    BASE = "https://shop.test/api"

    def read(id):
        book = requests.get(f"{BASE}/books/{id}", headers={"X-Key": id}).json()  # unverified
        book["id"], book["stock"]["leeds"], book["sequels"][0]["author"]["name"]
        book["extra"]["anything"]  # unverified
        book["sequels"][0]["author"]["born"]  # invented-key?
        book["pages"]  # wrong-value-type
        book.get("ident") or book.get("id")  # unverified
    def outage(id):
        return requests.get(f"{BASE}/books/{id}").json()["trace"]  # unverified
    def decoded(client):
        for book in json.loads(client.get(f"{BASE}/books", params={"shelf": "a"}).text):  # unverified
            book["isbn"]  # invented-key?
    def send(client, secret):
        client.post(f"{BASE}/orders", json={"book": secret}).json()["count"]
        client.post(f"{BASE}/orders", json={"count": 1, secret: 1})  # bad-request?
        client.post(f"{BASE}/orders", json={"book": secret, "gift": True})  # bad-request
        client.post(f"{BASE}/orders", json={"book": 7})  # bad-request
        client.get(f"{BASE}/books?shelf={secret}&{secret}")  # unverified
        client.get(f"{BASE}/books")  # bad-request
        client.delete(f"{BASE}/books/{secret}/cover")  # invented-endpoint?
        client.get(f"https://other.test/{secret}")  # unverified
    def refused(client):
        client.post(f"{BASE}/orders", json={})
    def patched():
        requests.post("https://shop.test/api/orders", json={"count": 2})  # bad-request
        return requests.post(url=f"{BASE}/orders", json={"book": "b"}).json()["total"]  # invented-key
    def shared():
        book, order = requests.get(f"{BASE}/books/1"), requests.get("https://other.test/orders")
        return book.json()["total"], order.json()["total"]  # unverified
    async def entered(session: aiohttp.ClientSession):
        async with session.get(f"{BASE}/books/1") as reply:
            book = await reply.json()  # unverified
        return book["title"]  # invented-key?
    def subclassed():
        return requests.get(f"{BASE}/books/1").json()["blurb"]  # invented-key?
    def changed(client):
        order = client.post(f"{BASE}/orders", json={"book": "b"}).json()
        order["count"] = str(order["count"])
        order["paid"] = True
        return order["book"], order["count"].strip(), order["paid"]
    def changed_twice():
        order = requests.post(f"{BASE}/orders", json={"book": "b"}).json()
        order["count"] = str(order["count"])
    def guarded(client):
        order = client.post(f"{BASE}/orders", json={"book": "b"}).json()  # unverified
        has_gift = "gift" in order  # invented-key?
        if has_gift:
            order["gift"]  # unverified
        try:
            order["wrap"]  # unverified
        except KeyError:
            pass
        str(order["count"])  # wrong-value-type?
    @dataclasses.dataclass
    class Receipt:
        book: str
        total: int
    class Line(pydantic.BaseModel):
        book: str
        cost: int = pydantic.Field(alias="total")
    class Lenient(pydantic.BaseModel):
        total: int = 0
    class Writer(pydantic.BaseModel):
        born: int
    class Novel(pydantic.BaseModel):
        author: Writer | None
    def built(client):
        reply = client.post(f"{BASE}/orders", json={"book": "b"})
        order = reply.json()  # unverified
        Receipt(**order)  # invented-key
        Line(**order)  # invented-key
        Line.model_validate(order)  # invented-key
        Line.model_validate_json(reply.text)  # invented-key
        Lenient.model_validate(order)  # invented-key?
        json.dumps(order)
    def built_deeply(client):
        books = client.get(f"{BASE}/books?shelf=a").json()  # unverified
        pydantic.TypeAdapter(list[Novel]).validate_python(books)  # invented-key?
        [Novel(**book) for book in books]  # invented-key?
    def built_well(client):
        Writer(born=1), Lenient(**client.post(f"{BASE}/orders", json={"book": "b"}).json())
    def cached(store: dict):
        return store.get(f"{BASE}/nowhere")
"""
TEST = """
    import asyncio
    from types import SimpleNamespace
    from unittest.mock import AsyncMock, MagicMock, Mock, patch
    import httpx, requests, responses
    import app
    SECRET = "plan" + "ted"

    class Reply(requests.Response):
        def __init__(self):
            super().__init__()
            self.status_code, self._content = 200, b'{"blurb": ""}'

    def client(status, reply):
        return httpx.Client(transport=httpx.MockTransport(lambda request: httpx.Response(status, json=reply)))

    @responses.activate
    def test_read():
        sequel = {"author": {"name": SECRET, "born": 1}}
        book = {"id": "1", "ident": "", "pages": "3", "stock": {"leeds": 1}, "extra": {"anything": 1, SECRET: {}}}
        responses.get(f"{app.BASE}/books/{SECRET}", json=book | {"sequels": [sequel]})
        responses.get(f"{app.BASE}/books/down", status=503, json={"trace": 1})
        app.read(SECRET), app.outage("down")
    def test_transport():
        app.decoded(client(200, [{"isbn": 1}]))
        app.send(client(201, {"count": 1}), SECRET)
        app.refused(client(422, {}))
    def test_what_production_makes_of_a_reply():
        app.changed(client(201, {"book": "b", "count": 1}))
        with patch("requests.post") as post:
            post.return_value.json.return_value = {"book": "b", "count": 1}
            app.changed_twice(), app.changed_twice()
        app.guarded(client(201, {"gift": 1, "wrap": 1, "count": "1"}))
    def test_models():
        app.built(client(201, {"book": "b", "total": 1}))
        app.built_deeply(client(200, [{"author": {"born": 1}}]))
        app.built_well(client(201, {"book": "b"}))
    def test_doubles(monkeypatch):
        reply = SimpleNamespace(status_code=201, json=lambda: {"total": 1})
        monkeypatch.setattr("requests.post", lambda *_, **__: reply)
        app.patched()
        with patch("requests.get") as get:
            get.return_value.json.return_value = {"total": 1}
            app.shared()
        with patch("requests.get", return_value=Reply()):
            app.subclassed()
        session = MagicMock()
        session.get.return_value.__aenter__.return_value.json = AsyncMock(return_value={"title": ""})
        asyncio.run(app.entered(session))
        app.cached(Mock())
"""
INI = "[pytest]\nmockfidelity_openapi = https://shop.test/api = shop.json"
GET = """import httpx
def pages(client: httpx.Client, id):
    return client.get(f"https://shop.test/api/books/{id}").json()"""
STUB = """
    import httpx, app
    def test_pages():
        reply = httpx.Response(200, json={"pages": 1, "id": "", "cover": ""})
        app.pages(httpx.Client(transport=httpx.MockTransport(lambda request: reply)), "b-1")
"""


@pytest.fixture(scope="module")
def document():
    names = {"__name__": __name__}
    exec(dedent(SERVICE), names)
    return json.dumps(names["service"].openapi(), indent=1)


def written(project, word):
    files = (path for path in project.path.rglob("*") if path.is_file())
    return [path.name for path in files if path.name not in ("stdout", "stderr") and word in path.read_bytes()]


def test_against_the_document_that_fastapi_makes(project, document):
    project.write({"shop.json": document, "pytest.ini": INI})
    result = project.run("--mockfidelity-level=warning", "-p", "no:assertion", app=APP, test=TEST)
    assert (result.code, result.report["notes"]) == (0, [])
    lines = enumerate(dedent(APP).lstrip("\n").split("\n"), 1)
    marks = {f"app.py:{n}": found[1] for n, line in lines if (found := re.search("# (.*)", line))}
    actual = {use["used_at"]: "unverified" for use in result.report["uses"] if use["verdict"] == "unverified"}
    actual |= {f["used_at"]: f["rule"] + "?" * (f["severity"] == "warning") for f in result.findings}
    assert not actual.items() ^ marks.items(), sorted(actual.items() ^ marks.items())
    born = next(finding for finding in result.findings if finding["member"] == "born")
    line = born["definition"]["place"]["line"]
    assert (born["real"], document.split("\n")[line - 1].strip()) == ("GET /books/{id}", '"Author": {')
    assert born["tests"] == ["test_app.py::test_read"]
    assert [name for name in written(project, b"planted") if not name.endswith(".pyc")] == []


def test_a_changed_document_is_read_again_and_can_be_tried_with_no_run(project, document):
    newer = document.replace('"pages"', '"length"')
    project.write({"shop.json": document, "pytest.ini": INI, "next/shop.yaml": yaml.dump(json.loads(newer))})
    assert project.run("-p", "xdist", "-n", "1", app=GET + "['pages']", test=STUB).rules == []
    tried = project.command("check", "report.json", "--openapi", "https://shop.test/api=next/shop.yaml")
    assert "invented-key: GET /books/{id} does not mention the key 'pages'" in tried.output
    assert "1 new finding" in tried.output
    project.write({"shop.json": newer})
    assert project.run().rules == ["invented-key"]


def test_a_missing_document_stops_the_run(project):
    project.write({"pytest.ini": INI})
    result = project.run(app=GET, test=STUB)
    assert result.code == pytest.ExitCode.USAGE_ERROR
    assert re.search("mockfidelity_openapi: there is no file .*shop.json", result.output)


def test_replies_are_learned_from_cassettes_and_har_files(project):
    url, body = "https://shop.test/api/books/planted?key=planted", {"id": "planted", "planted": 1, "name": ""}
    zipped = gzip.compress(json.dumps(body).encode())
    reply = {"status": {"code": 200}, "body": {"string": zipped}}
    cassette = {"interactions": [{"request": {"method": "GET", "uri": url}, "response": reply}]}
    content = {"encoding": "base64", "text": base64.b64encode(json.dumps(body | {"pages": 1}).encode()).decode()}
    entry = {"request": {"method": "GET", "url": url}, "response": {"status": 200, "content": content}}
    app = GET.replace("return", "book =") + "\n    return book['id'], book['pages'], book['cover']"
    project.write({"a.yaml": yaml.dump(cassette), "b.har": json.dumps({"log": {"entries": [entry]}}), "app.py": app})
    assert project.command("learn", "a.yaml", "b.har").code == 0
    result = project.run(test=STUB)
    assert [(each["rule"], each["severity"], each["member"]) for each in result.findings] == [
        ("invented-key", "warning", "cover")
    ]
    assert sorted(written(project, b"planted")) == ["a.yaml", "b.har"]
    refused = project.command("learn", "app.py")
    assert (refused.code, "app.py is no VCR cassette or HAR file" in refused.output) == (2, True)


@pytest.mark.parametrize(
    ("encoding", "pack"),
    [
        ("br", brotli.compress),
        ("deflate", lambda body: zlib.compress(body)[2:-4]),
        ("gzip", bytes),
        ("identity", lambda body: codecs.BOM_UTF8 + body),
    ],
)
def test_cassettes_are_read_as_vcrpy_writes_them(project, encoding, pack):
    def reply(body):
        return {"status": {"code": 200}, "headers": {"Content-Encoding": [encoding]}, "body": {"string": body}}

    cassette = vcr.cassette.Cassette(str(project.path / "a.yaml"))
    upload = vcr.request.Request("POST", "https://shop.test/api/books/1", b"", {})
    upload._body = io.BytesIO(b"a cover")
    cassette.append(upload, reply(pack(b'{"pages": 1}')))
    cassette.append(vcr.request.Request("GET", "https://shop.test/api", None, {}), reply(b"<html>"))
    cassette._save(force=True)
    project.write({"app.py": GET + "['pages']"})
    learned = project.command("learn", "a.yaml")
    assert learned.code == 0
    assert "skipped in a.yaml: GET shop.test/api: its reply is no JSON object or array" in learned.output
    assert "learned the replies of 1 endpoint" in learned.output


def test_an_infinite_status_is_named(project):
    entry = {
        "request": {"method": "GET", "url": "https://a.test"},
        "response": {"status": 1e999, "content": {"text": "{}"}},
    }
    project.write({"a.har": json.dumps({"log": {"entries": [entry]}})})
    refused = project.command("learn", "a.har")
    assert refused.code == 2
    assert "a.har is damaged: a reply's status is Infinity" in refused.output
