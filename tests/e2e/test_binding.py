"""Each way in which a double gets bound to its real, with a lie and its honest twin."""

from scenarios import scenario_test

LIBRARIES = {
    "lib/site-packages/untyped/__init__.py": '''
        class Row:
            def __init__(self):
                self.cells = []
        class Table:
            def first(self):
                return Row()
            def fetch(self, key):
                """Get a row.

                :rtype: :class:`Row`
                """
                return self.backend(key)
            def scan(self):
                """Get every row.

                Returns:
                    (list of :py:class:`Row`): The rows.
                """
                return self.backend()
            def raw(self):
                return self.backend()
        def connect(**options):
            return _connect(**options)
        def _connect(host=None, port=None):
            return Table()
    ''',
    "lib/site-packages/stubbed/__init__.py": "def load(path):\n    return eval(path)\nclass Document: pass",
    "lib/site-packages/stubbed-stubs/__init__.pyi": """
        class Document:
            title: str
        def load(path: str) -> Document: ...
    """,
}
SCENARIOS = {
    "patch_through_own_import": """
        from httpx import get
        def check(url):
            reply = get(url)
            reply.is_success
            return reply.ok  # invented-attribute
        ---
        with patch("APP.get"):
            app.check("u")
    """,
    "spec_and_its_results": """
        def send(client):
            reply = client.post("u")
            reply.reason_phrase
            return reply.reason  # invented-attribute
        ---
        import httpx
        app.send(create_autospec(httpx.Client, instance=True))
    """,
    "spec_binds_one_call_only": """
        def poll(client, is_httpx):
            reply = client.get("u")  # unverified
            if is_httpx:
                return reply.is_success
            return reply.ok  # unverified
        ---
        import httpx
        app.poll(Mock(spec=httpx.Client), True)
        app.poll(Mock(), False)
    """,
    "base_class": """
        def greet(smtp):
            smtp.noop()
            smtp.say_hello()  # invented-attribute
        ---
        import smtplib
        class Fake(smtplib.SMTP):
            def noop(self): pass
            def say_hello(self): pass
        app.greet(Fake())
    """,
    "declared": """
        def drain(jobs):
            jobs.get_nowait()
            jobs.pop_all()  # invented-attribute
        ---
        @mockfidelity.stands_for("queue.Queue")
        class Jobs:
            def get_nowait(self): pass
            def pop_all(self): pass
        app.drain(Jobs())
    """,
    "name_alone_only_warns": """
        from ftplib import FTP
        def upload(server):
            server.login()
            server.cwd("x")
            server.put_file()  # invented-attribute?
        ---
        class FakeFTP:
            def login(self): pass
            def cwd(self, name): pass
            def put_file(self): pass
        app.upload(FakeFTP())
    """,
    "annotation_forms": """
        from __future__ import annotations
        from typing import TYPE_CHECKING, Optional, TypeAlias
        if TYPE_CHECKING:
            import httpx
        Replies: TypeAlias = "dict[str, list[httpx.Response]]"
        def read(one: Optional["httpx.Response"], many: Replies, either: httpx.Response | httpx.Request):
            one.okay  # invented-attribute
            for name, group in many.items():
                group[0].is_okay  # invented-attribute
            either.method
            either.verb  # invented-attribute
        ---
        app.read(Mock(), {"a": [Mock()]}, Mock())
    """,
    "constructor_behind_none_and_any": """
        from typing import Any
        import requests
        class Service:
            def __init__(self):
                self._session: Any = None
            def session(self) -> Any:
                if self._session is None:
                    self._session = requests.Session()
                return self._session
            def ping(self):
                self.session().head("u")
                self.session().ping("u")  # invented-attribute
        ---
        service = app.Service()
        service._session = Mock()
        service.ping()
    """,
    "or_default_and_default_value": """
        import shutil, httpx
        class Mirror:
            def __init__(self, client=None, copy=shutil.copyfile):
                self.client, self.copy = client or httpx.Client(), copy
            def sync(self):
                self.client.get("u", allow_redirects=True)  # bad-call
                self.copy("a", "b", follow_symlinks=False)
                self.copy("a", "b", overwrite=True)  # bad-call
        ---
        app.Mirror(Mock(), Mock()).sync()
    """,
    "what_callers_pass": """
        import sqlite3
        class Archive:
            def __init__(self, database):
                self.database = database
            def wipe(self):
                self.database.commit()
                self.database.truncate()  # invented-attribute
        def main():
            Archive(sqlite3.connect("a.db")).wipe()
        ---
        app.Archive(Mock()).wipe()
    """,
    "callback_parameters": """
        import asyncio
        def watch(task: asyncio.Task):
            def finished(future):
                future.cancelled()
                future.was_cancelled()  # invented-attribute
            task.add_done_callback(finished)
        ---
        task = Mock()
        app.watch(task)
        task.add_done_callback.call_args.args[0](Mock())
    """,
    "reals_seen_in_other_calls_only_warn": """
        def describe_path(path, verbose):
            if verbose:
                return path.basename  # invented-attribute?
            return path.name
        ---
        import pathlib
        app.describe_path(pathlib.PurePosixPath("a"), False)
        app.describe_path(Mock(), True)
    """,
    "containers_that_production_fills": """
        import threading
        class Pool:
            def __init__(self):
                self.workers = {}
            def start(self, name):
                self.workers[name] = threading.Thread()
            def stop(self):
                for worker in self.workers.values():
                    worker.join()
                    worker.isAlive()  # invented-attribute
        ---
        pool = app.Pool()
        pool.workers["a"] = Mock()
        pool.stop()
    """,
    "context_managers_and_generators": """
        import contextlib, smtplib
        @contextlib.contextmanager
        def mailer():
            yield smtplib.SMTP("h")
        def mail():
            with mailer() as smtp:
                smtp.noop()
                smtp.send_mail()  # invented-attribute
        ---
        with patch("smtplib.SMTP"):
            app.mail()
    """,
    "caught_exceptions": """
        import httpx
        def fetch_status():
            try:
                httpx.get("u")
            except httpx.HTTPStatusError as error:
                error.response.status_code
                return error.response.status  # invented-attribute
        ---
        import httpx
        with patch("httpx.get", side_effect=httpx.HTTPStatusError("m", request=Mock(), response=Mock())):
            app.fetch_status()
    """,
    "reassigned_variable": """
        import httpx
        def body():
            value = httpx.Client()
            value = value.get("u")
            value.text
            value.post  # invented-attribute
        ---
        with patch("httpx.Client"):
            app.body()
    """,
    "untyped_library": """
        import untyped
        def rows():
            table = untyped.connect(host="h")
            untyped.connect(hostname="h")  # bad-call
            table.first().cells
            table.first().columns  # invented-attribute
            table.fetch(1).columns  # invented-attribute
            table.scan()[0].columns  # invented-attribute
            table.raw().columns  # unverified
        ---
        with patch("untyped.connect"):
            app.rows()
    """,
    "installed_stub_package": """
        import stubbed
        def title():
            stubbed.load("p").title
            stubbed.load("p").heading  # invented-attribute
        ---
        with patch("stubbed.load"):
            app.title()
    """,
    "modules_stubbed": """
        def tools():
            import yaml
            from yaml import safe_load
            from yaml import load_safely  # invented-target
            yaml.dump_safely({})  # invented-target
            import never_published  # invented-package?
        ---
        stub = ModuleType("yaml")
        stub.safe_load = stub.load_safely = stub.dump_safely = lambda data: None
        with patch.dict(sys.modules, yaml=stub, never_published=Mock()):
            app.tools()
    """,
    "forced_patches": """
        import os
        def limits():
            os.MAX_PATH  # invented-target
            helper()  # invented-target
        ---
        with patch("os.MAX_PATH", 3, create=True), patch("APP.helper", create=True):
            app.limits()
    """,
    "method_patched_on_a_real": """
        def notify(logger):
            logger.info("m", stacklevel=2)
            logger.setLevel(1, force=True)  # bad-call
        ---
        import logging
        logger = logging.Logger("n")
        with patch.object(logger, "info"), patch.object(logging.Logger, "setLevel"):
            app.notify(logger)
    """,
    "own_function_patched": """
        def load(path, *, strict=False):
            return open(path, "rb")
        def peek():
            load("p", strict=True).peek()
            load("p").encoding  # invented-attribute
            load("p", lenient=True)  # bad-call
        ---
        with patch("APP.load"):
            app.peek()
    """,
    "through_to_thread": """
        import asyncio, requests
        async def fetch_later():
            reply = await asyncio.to_thread(requests.get, "u", timeout=1)
            reply.ok
            return reply.is_success  # invented-attribute
        ---
        with patch("requests.get"):
            asyncio.run(app.fetch_later())
    """,
    "dataclass_fields_and_protocols": """
        from dataclasses import dataclass, field
        from typing import Protocol
        import requests
        class Clock(Protocol):
            def now(self) -> float: ...
        @dataclass
        class Poller:
            clock: Clock
            session: requests.Session = field(default_factory=requests.Session)
            def poll(self):
                self.clock.now()
                self.clock.now(utc=True)  # bad-call?
                self.session.fetch("u")  # invented-attribute
        ---
        app.Poller(Mock(), Mock()).poll()
    """,
    "set_from_outside": """
        import smtplib
        class Notifier:
            transport = None
            def flush_all(self):
                self.transport.quit()
                self.transport.disconnect()  # invented-attribute
        def build():
            notifier = Notifier()
            notifier.transport = smtplib.SMTP()
            return notifier
        ---
        notifier = app.Notifier()
        notifier.transport = Mock()
        notifier.flush_all()
    """,
    "computed_from_itself_and_used_in_a_target": """
        import pathlib
        def climb(table):
            folder = pathlib.PurePath("a")
            for _ in range(2):
                folder = folder.parent
                table[folder.basename] = 1  # invented-attribute
        ---
        with patch("APP.pathlib"):
            app.climb({})
    """,
    "threads": """
        from concurrent.futures import ThreadPoolExecutor
        import httpx
        def codes(client: httpx.Client):
            with ThreadPoolExecutor(2) as pool:
                return list(pool.map(lambda url: client.get(url).code, "ab"))  # invented-attribute
        ---
        app.codes(Mock())
    """,
}
test_scenario, report = scenario_test(SCENARIOS, LIBRARIES)
