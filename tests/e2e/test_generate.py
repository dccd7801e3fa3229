import asyncio
import inspect
import runpy
import subprocess
import sys
from contextlib import chdir
from textwrap import dedent

import httpx
import pytest
import redis
import requests

from mockfidelity import Script
from mockfidelity.cli import main

REALS = {
    "fake_httpx": "httpx.AsyncClient",
    "fake_requests": "requests.Session",
    "fake_redis": "redis.Redis",
    "fake_smtp": "smtplib.SMTP",
    "fake_s3": "boto3:s3",
}


def load(path):
    return next(value for name, value in runpy.run_path(str(path)).items() if name.startswith("Fake"))


def tool(*words, cwd):
    done = subprocess.run([sys.executable, "-m", *map(str, words)], cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.fixture(scope="module")
def fakes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fakes")
    # In the checkout, our own source would be taken for the project.
    with chdir(tmp_path_factory.mktemp("empty")):
        for name, real in REALS.items():
            assert main(["generate", real, "-o", str(folder / f"{name}.py")]) == 0
    return folder


def test_fakes_pass_ruff_and_mypy(fakes, pytestconfig):
    tool("ruff", "check", "--isolated", cwd=fakes)
    tool("ruff", "check", "--config", pytestconfig.inipath, cwd=fakes)
    tool("ruff", "format", "--check", cwd=fakes)
    tool("mypy", "--strict", ".", cwd=fakes)


@pytest.mark.parametrize(
    ("name", "real"),
    [("fake_httpx", httpx.AsyncClient), ("fake_requests", requests.Session), ("fake_redis", redis.Redis)],
)
def test_every_public_member_matches_the_imported_class(fakes, name, real):
    def outline(cls, name):
        member = getattr(cls, name)
        if isinstance(member, property):
            return member.fset is None
        taken = inspect.signature(member).parameters.values()
        return inspect.iscoroutinefunction(member), [(p.name, p.kind, p.default is p.empty) for p in taken]

    fake = load(fakes / f"{name}.py")
    members = inspect.getmembers(real, lambda member: inspect.isroutine(member) or isinstance(member, property))
    names = ["__init__", *(name for name, _ in members if name[0] != "_")]
    assert {name: outline(fake, name) for name in names} == {name: outline(real, name) for name in names}


APP = """
    import smtplib

    import boto3
    import httpx
    import redis
    import requests

    async def status(url):
        async with httpx.AsyncClient(timeout=3) as client:
            async with client.stream("GET", url) as streamed:
                first = streamed.status_code
            return first, (await client.get(url, params={"a": 1})).status_code, client.is_closed

    def fetch(session: requests.Session):
        session.verify = False
        return session.post("https://example.com", json={}, timeout=3).status_code

    def count(cache: redis.Redis):
        cache.set("a", 1, ex=60)
        return cache.get("a").decode(), list(cache.scan_iter("a*"))

    def send():
        with smtplib.SMTP("mail.example.com", 587) as smtp:
            smtp.login("ada", "password")
            return smtp.sendmail("a@example.com", ["b@example.com"], "hello")

    def size():
        s3 = boto3.client("s3")
        s3.upload_file("a.txt", "bucket", "a")
        return s3.head_object(Bucket="bucket", Key="a")["ContentLength"]
"""

TEST = """
    import asyncio
    from unittest.mock import patch

    import app
    import httpx
    import requests
    from fake_httpx import FakeAsyncClient
    from fake_redis import FakeRedis
    from fake_requests import FakeSession
    from fake_s3 import FakeS3Client
    from fake_smtp import FakeSMTP
    from mockfidelity import Script

    def test_httpx(monkeypatch):
        script = Script(FakeAsyncClient).returns("get", httpx.Response(204)).returns("is_closed", False)
        monkeypatch.setattr(httpx, "AsyncClient", script.returns("stream", httpx.Response(200)).fake_class)
        assert asyncio.run(app.status("https://example.com")) == (200, 204, False)

    def test_requests():
        assert app.fetch(Script(FakeSession).returns("post", requests.Response()).fake) is None

    def test_redis():
        script = Script(FakeRedis).returns("set", True).returns("get", b"1").returns("scan_iter", [b"a"])
        assert app.count(script.fake) == ("1", [b"a"])

    def test_smtp(monkeypatch):
        script = Script(FakeSMTP).returns("login", (235, b"")).returns("sendmail", {})
        monkeypatch.setattr("smtplib.SMTP", script.fake_class)
        assert app.send() == {}

    def test_s3():
        script = Script(FakeS3Client).returns("head_object", {"ContentLength": 3}).returns("upload_file", None)
        with patch("boto3.client", return_value=script.fake):
            assert app.size() == 3
"""


def test_fakes_are_faithful_at_strict_and_used_keeps_what_production_needs(project, fakes):
    project.write({path.name: path.read_text() for path in fakes.glob("*.py")})
    # These two rules are about the project, and no double can satisfy them.
    project.write({"pytest.ini": "[pytest]\nmockfidelity_rules = never-real = off, unpinned-dependency = off\n"})
    result = project.run("--mockfidelity-level=strict", app=APP, test=TEST)
    assert (result.findings, result.code) == ([], 0), result.output
    assert result.summary["faithful"] == result.summary["uses"]
    reals = {use["real"] for use in result.report["uses"]}
    assert reals >= {"httpx.AsyncClient", "requests.Session", "redis.Redis", "smtplib.SMTP", "botocore.client.S3"}

    for name, real in REALS.items():
        assert main(["generate", real, "-o", f"{name}.py", "--used", "report.json"]) == 0
    kept = {name: {n for n in vars(load(f"{name}.py")) if n[0] != "_" or "exit" in n} for name in REALS}
    assert kept == {
        "fake_httpx": {"get", "stream", "is_closed", "__aexit__"},
        "fake_requests": {"post", "verify"},
        "fake_redis": {"set", "get", "scan_iter"},
        "fake_smtp": {"login", "sendmail", "__exit__"},
        "fake_s3": {"upload_file", "head_object"},
    }
    assert main(["generate", "smtplib.SMTP", "-o", "fake_smtp.py", "--check"]) == 0
    assert main(["generate", "httpx.Client", "--used", "report.json"]) == 2
    assert project.run("--mockfidelity-level=strict").code == 0


def test_a_fake_records_calls_and_gives_what_the_test_set(fakes):
    generated = load(fakes / "fake_requests.py")
    script = Script(generated).runs("get", lambda url, **_: url.upper()).raises("put", TimeoutError)
    session = script.fake_class()
    session.verify = False
    assert (session.get("a", timeout=3), session.verify, session.close()) == ("A", False, None)
    assert script.calls == [
        ("__init__", {}),
        ("verify", {"value": False}),
        ("get", {"url": "a", "timeout": 3}),
        ("close", {}),
    ]
    with pytest.raises(TimeoutError):
        session.put("a")
    for unscripted in (generated(), Script(generated).fake):
        with pytest.raises(AssertionError, match=r"FakeSession.get has no result.*script.returns\('get', ...\)"):
            unscripted.get("a")
    with pytest.raises(AttributeError, match=r"no member 'gte'\. The nearest is 'get'"):
        script.returns("gte", None)


def test_a_fake_refuses_what_the_real_does(fakes):
    async def answer(url):
        return url

    client = Script(load(fakes / "fake_httpx.py")).runs("get", answer).fake
    assert asyncio.run(client.get("a")) == "a"
    with pytest.raises(TypeError, match="json"):
        client.get("a", json={})
    with pytest.raises(AttributeError, match="no setter"):
        client.is_closed = True
    with pytest.raises(AssertionError, match="is_closed has no result"):
        assert client.is_closed


@pytest.fixture
def install(project, monkeypatch):
    """Put a release of a library where `generate` finds it."""
    site = project.path / "site-packages"
    monkeypatch.syspath_prepend(site)

    def install(source, version="1.0"):
        for old in site.glob("*.dist-info/RECORD"):
            old.unlink()
        project.write({site / "kit.py": source, site / f"kit-{version}.dist-info/RECORD": "kit.py,,\n"})

    install("class Chat:\n    def send(self, text: str) -> str: ...\n    def reset(self) -> None: ...\n")
    return install


def generate(*words):
    return main(["generate", "kit.Chat", "-o", "fakes/chat.py", *words])


SAVED = {
    "as written": lambda content: content,
    "CRLF": lambda content: content.replace(b"\n", b"\r\n"),
    "byte-order mark and blank lines": lambda content: b"\xef\xbb\xbf\n" + content + b"\n\n",
}


@pytest.mark.parametrize("saved", SAVED)
def test_check_fails_once_the_library_moves_on(project, install, capsys, saved):
    path = project.path / "fakes/chat.py"
    assert generate() == 0
    path.write_bytes(before := SAVED[saved](path.read_bytes()))
    assert generate("--check") == 0
    install("class Chat:\n    async def send(self, text: str) -> str: ...\n    def clear(self) -> None: ...\n", "2.0")
    assert generate("--check") == 1
    expected = "it is from kit 1.0, and kit 2.0 is installed; gone: reset; new: clear; changed: send\n"
    assert capsys.readouterr().out.endswith(expected)
    assert path.read_bytes() == before
    assert (generate(), generate("--check")) == (0, 0)
    assert (b"\r\n" in path.read_bytes()) == (saved == "CRLF")


@pytest.mark.parametrize("saved", SAVED)
def test_an_edited_file_is_never_overwritten(project, install, capsys, saved):
    path = project.path / "fakes/chat.py"
    generate()
    path.write_bytes(edited := SAVED[saved](path.read_bytes() + b"# A note.\n"))
    assert (generate(), generate("--check")) == (2, 0)
    install("class Chat: ...\n", "2.0")
    assert (generate(), generate("--check")) == (2, 1)
    assert "was edited" in capsys.readouterr().err
    assert path.read_bytes() == edited


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["kit.Chat", "-o", "mine.py"], "mine.py is not a generated fake"),
        (["kit.Chat", "-o", "site-packages"], "cannot be read"),
        (["smtplib.SMTP", "-o", "fakes/chat.py"], "was generated from kit.Chat"),
        (["kit.Chat", "--check"], "--check needs the file"),
        (["kit.Chat", "--check", "-o", "absent.py"], "absent.py cannot be read"),
        (["kit.Chat", "--used", "mine.py"], "not a mockfidelity JSON report"),
        (["kit.Chat.send"], "is not a class"),
        (["kit.Chatt"], "The nearest is kit.Chat"),
    ],
)
def test_bad_input_names_its_cause_and_loses_nothing(project, install, capsys, words, message):
    project.write({"mine.py": "MINE = 1\n"})
    generate()
    before = {path: path.read_bytes() for path in project.path.rglob("*.py")}
    assert main(["generate", *words]) == 2
    assert message in capsys.readouterr().err
    assert {path: path.read_bytes() for path in project.path.rglob("*.py")} == before


def test_no_text_or_name_in_the_real_can_break_the_fake(project, install, capsysbinary):
    source = r'''
        from typing import Literal

        class DEFAULT: ...

        class Chat:
            """Ends early: \"\"\"; raise SystemExit"""

            def property(self, mode: Literal['"""\n#', "a b", "é"] = exit(), note: "exit()" = "\n") -> DEFAULT: ...
            def str(this, self: str, locals: int = 1, *, answer: bool = True) -> str: ...
            def read(self, item: int = 0, /, **write: int) -> list[str]: ...
            def __iter__(self): return iter([1])
            @staticmethod
            def größe(cls: int) -> int: ...
            size: int
    '''
    install(dedent(source))
    assert main(["generate", "kit.Chat"]) == 0
    (project.path / "fake_chat.py").write_bytes(printed := capsysbinary.readouterr().out)
    assert b"exit" not in printed.lower()
    script = Script(load("fake_chat.py"))
    for name in ("property", "str", "read", "größe", "size"):
        script.returns(name, name)
    chat = script.returns("__iter__", [1, 2]).fake
    results = [chat.property("a b"), chat.str("x", answer=False), chat.read(1, a=2), chat.größe(3), chat.size, *chat]
    assert results == ["property", "str", "read", "größe", "size", 1, 2]
    assert [call.arguments for call in script.calls[1:4]] == [
        {"self": "x", "answer": False},
        {"item": 1, "a": 2},
        {"cls": 3},
    ]


def test_used_follows_nested_clients_and_builds_their_replies(project):
    app = """
    import openai
    def ask(client: openai.OpenAI):
        reply = client.chat.completions.create(model="m", messages=[])
        return reply.choices[0].message.content
    """
    project.run(app=app, test="from unittest.mock import MagicMock\nimport app\ndef test_it(): app.ask(MagicMock())")
    assert main(["generate", "openai.OpenAI", "-o", "fake_openai.py", "--used", "report.json"]) == 0
    assert main(["generate", "openai.OpenAI", "-o", "fake_openai.py", "--check"]) == 0
    tool("ruff", "check", "--isolated", "fake_openai.py", cwd=project.path)
    test = """
    import pytest
    from openai.types.chat import ChatCompletion
    from mockfidelity import Script
    from fake_openai import FakeOpenAI
    import app

    CREATE = "chat.completions.create"

    def test_scripted():
        script = Script(FakeOpenAI).returns(CREATE, {"choices": [{"message": {"content": "Hi"}}]})
        assert app.ask(script.fake) == "Hi"
        assert script.calls == [(CREATE, {"model": "m", "messages": []})]

    def test_unscripted():
        create = Script(FakeOpenAI).fake.chat.completions.create
        assert ChatCompletion.model_validate(create(model="m", messages=[]).to_dict()).choices
        with pytest.raises(AssertionError, match="has no result"):
            create(model="m", messages=[], stream=True)

    def test_mistakes():
        with pytest.raises(AttributeError, match="nearest is 'chat.completions.create'"):
            Script(FakeOpenAI).returns("chat.completion.create", {})
        with pytest.raises(ValueError, match="ChatCompletionMessage has no field 'contents'"):
            app.ask(Script(FakeOpenAI).returns(CREATE, {"choices": [{"message": {"contents": ""}}]}).fake)
    """
    result = project.run(test=test)
    assert (result.findings, result.code) == ([], 0), result.output
    assert result.summary["faithful"] == result.summary["uses"] > 0
