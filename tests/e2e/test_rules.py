"""Each rule's forms, beside the honest uses that look like them."""

from scenarios import scenario_test

SCENARIOS = {
    "setters": """
        import dataclasses, pathlib, threading, requests
        @dataclasses.dataclass(frozen=True)
        class Point:
            x: int
        class Slotted:
            __slots__ = ("a",)
        def write(path: pathlib.Path, point: Point, slotted: Slotted, thread: threading.Thread, s: requests.Session):
            path.suffix = ".x"  # invented-setter
            point.x += 1  # invented-setter
            slotted.a = 1
            slotted.b = 1  # invented-setter
            thread.daemon = True
            s.max_redirects = 1
            s.attempts += 1  # invented-attribute
            s.deadline_seconds = 1  # invented-setter?
        ---
        app.write(Mock(), NS(x=1), Mock(), Mock(), MagicMock())
    """,
    "protocols": """
        import httpx, pathlib, queue, requests
        async def use(reply: httpx.Response, jobs: queue.Queue, client: httpx.AsyncClient, s: requests.Session):
            reply["id"]  # invented-protocol
            len(jobs)  # invented-protocol
            for job in jobs:  # invented-protocol
                pass
            "a" in jobs  # invented-protocol
            "a" in reply.headers
            with client:  # invented-protocol
                pass
            async with client:
                pass
            async with s:  # invented-protocol
                pass
            len(pathlib.Path().iterdir())  # invented-protocol
        ---
        with patch("pathlib.Path.iterdir"):
            asyncio.run(app.use(MagicMock(), MagicMock(), MagicMock(), MagicMock()))
    """,
    "calls": """
        import os, requests, subprocess, time
        def call():
            requests.get("u", timeout=1, verify=False)
            requests.get("u", retries=3)  # bad-call
            requests.post()  # bad-call
            options = {"check": True}
            subprocess.run(["ls"], **options)
            options["timeout_ms"] = 1
            subprocess.run(["ls"], **options)  # bad-call
            time.sleep(seconds=1)  # bad-call
            os.remove("a", "b")  # bad-call
        ---
        with patch("requests.get"), patch("requests.post"), patch("subprocess.run"), patch("time.sleep"):
            with patch("APP.os"):
                app.call()
    """,
    "constructors": """
        import dataclasses, attrs, httpx, pydantic, typing
        @dataclasses.dataclass
        class Box:
            width: int
            label: str = ""
        @attrs.define
        class Crate:
            _weight: int
        class Pair(typing.NamedTuple):
            left: int
        class Order(pydantic.BaseModel):
            model_config = pydantic.ConfigDict(extra="forbid")
            sku: str
        def make():
            httpx.Client(proxies={})  # bad-call
            Box(1, label="a")
            Box(label="a")  # bad-call
            Crate(weight=1)
            Crate(_weight=1)  # bad-call
            Pair(1, 2)  # bad-call
            Order(sku="a").sku
            Order(sku="a").price  # invented-attribute
            Order(sku="a", price=1)  # bad-call
        ---
        with patch("httpx.Client"), patch.multiple(app, Box=Mock(), Crate=Mock(), Pair=Mock(), Order=Mock()):
            app.make()
    """,
    "kinds": """
        import httpx, requests, threading
        def kinds(reply: requests.Response, other: httpx.Response, thread: threading.Thread):
            reply.text()  # kind-mismatch
            other.is_success()  # kind-mismatch
            reply.json["id"]  # kind-mismatch
            if thread.is_alive:  # kind-mismatch
                pass
            return sorted([], key=reply.json)
        ---
        app.kinds(Mock(json={"id": 1}), Mock(), Mock(is_alive=False))
    """,
    "method_tested_on_a_bare_mock": """
        import pathlib
        def exists(path: pathlib.Path):
            if not path.exists:  # kind-mismatch
                return None
            return path.exists()
        ---
        app.exists(Mock())
    """,
    "awaits": """
        import asyncio, httpx
        async def run(client: httpx.AsyncClient, writer: asyncio.StreamWriter, lock: asyncio.Lock):
            reply = await client.get("u")
            await reply.raise_for_status()  # async-mismatch
            await writer.close()  # async-mismatch
            await writer.drain()
            asyncio.iscoroutine(writer.wait_closed())
        async def forget(client: httpx.AsyncClient, lock: asyncio.Lock):
            client.aclose()  # async-mismatch
            client.get("u").status_code  # async-mismatch
            if lock.acquire():  # async-mismatch
                pass
        ---
        asyncio.run(app.run(AsyncMock(), AsyncMock(wait_closed=Mock()), Mock()))
        asyncio.run(app.forget(Mock(), Mock()))
    """,
    "argument_types": """
        import os, socket, subprocess, time, redis
        def send(sock: socket.socket, cache: redis.Redis, name: str):
            sock.sendall(name.encode())
            sock.sendall(f"hello {name}")  # wrong-argument-type
            time.sleep(os.environ.get("WAIT", "1"))  # wrong-argument-type
            cache.set("k", {"name": name})  # wrong-argument-type
            cache.set("k", 1.5)
        ---
        with patch("time.sleep"):
            app.send(Mock(), Mock(), "n")
    """,
    "garbage_is_no_error": """
        import time
        def nap(seconds):
            time.sleep(seconds)  # unverified
        def typed_nap(seconds: float):
            time.sleep(seconds)  # unverified
        ---
        with patch("time.sleep"):
            app.nap("soon")
            app.typed_nap("soon")
    """,
    "text_modes": """
        import subprocess
        def branch():
            subprocess.check_output(["git"], text=True).split("/")
            subprocess.check_output(["git"]).decode().split("/")
            subprocess.check_output(["git"]).split()
            subprocess.check_output(["git"]).split("/")  # wrong-value-type
            subprocess.check_output(["git"]).strip() == "main"  # wrong-value-type
            "main" in subprocess.check_output(["git"])  # wrong-value-type
            subprocess.run(["git"], capture_output=True, text=True).stdout.decode()  # wrong-value-type
            f"on {subprocess.check_output(['git'])}"  # wrong-value-type?
        ---
        replies = ["a", b"a", "a", "a", "a", "a", "a"]
        with patch("subprocess.check_output", side_effect=replies), patch("subprocess.run") as run:
            run.return_value.stdout = b"a"
            app.branch()
    """,
    "values": """
        import httpx, urllib.request
        def values(reply: httpx.Response):
            reply.headers["age"] > 3  # wrong-value-type
            reply.status_code == "200"  # wrong-value-type
            reply.elapsed > 1  # wrong-value-type
            reply.headers.get("a")
            reply.url.startswith("http")  # wrong-value-type
            urllib.request.urlopen("u").read().startswith("<")  # wrong-value-type
        ---
        reply = NS(headers={"age": 4}, status_code="200", elapsed=2.5, url="http://a")
        with patch("urllib.request.urlopen", return_value=io.StringIO("<p>")):
            app.values(reply)
    """,
    "values_passed_on": """
        import datetime, pathlib
        def age(path: pathlib.Path):
            return datetime.datetime.fromisoformat(path.stat().st_mtime)  # wrong-value-type
        ---
        app.age(Mock(**{"stat.return_value.st_mtime": "2024-01-01"}))
    """,
    "values_through_a_helper": """
        import openai
        class Writer:
            def __init__(self):
                self.client = openai.OpenAI()
            def _ask(self) -> dict:
                return self.client.embeddings.create(model="m", input="t")
            def vector(self):
                return self._ask()["data"]  # wrong-value-type
        ---
        with patch("openai.OpenAI") as made:
            made.return_value.embeddings.create.return_value = {"data": []}
            app.Writer().vector()
    """,
    "json_is_data": """
        import requests
        def user():
            data = requests.get("u").json()
            data["anything"]  # unverified
            return requests.get("u").json().user_name  # invented-attribute
        ---
        with patch("requests.get") as get:
            get.return_value.json.side_effect = [{"anything": 1}, NS(user_name="n")]
            app.user()
    """,
    "typed_dict_keys": """
        from typing import TypedDict
        class Change(TypedDict):
            to: str
        def transition() -> Change: ...
        def status():
            transition()["to"]
            transition().get("to_status")  # invented-key
            transition().get("absent_from_both")  # unverified
        ---
        with patch("APP.transition", return_value={"to": "a", "to_status": "a"}):
            app.status()
    """,
}
test_scenario, report = scenario_test(SCENARIOS)
