"""Uses that production guards, and what only looks like a guard."""

from scenarios import scenario_test

SCENARIOS = {
    "guards": """
        import sys, httpx
        NEW = hasattr(httpx, "Future")
        def early_exit(reply: httpx.Response):
            if not hasattr(reply, "okay"):  # unverified
                return reply.is_success
            return reply.okay  # unverified
        def flag(reply: httpx.Response):
            return reply.future if NEW else None  # unverified
        def exact_handler(reply: httpx.Response):
            try:
                return reply.okay  # unverified
            except AttributeError:
                return None
        def broad_handler(reply: httpx.Response):
            try:
                return reply.okay  # invented-attribute
            except Exception:
                return None
        def _on_windows(reply: httpx.Response):
            return reply.handle  # unverified
        def dispatch(reply):
            if sys.platform == "win32":
                return _on_windows(reply)
        def unrelated_test(reply: httpx.Response, name):
            if isinstance(name, str):
                return reply.okay  # invented-attribute
        def dead_probe(reply: httpx.Response):
            if hasattr(reply, "release"):  # invented-attribute?
                reply.release()  # unverified
        ---
        app.NEW = True
        for check in (app.early_exit, app.flag, app.exact_handler, app.broad_handler, app.dead_probe):
            check(Mock())
        with patch("sys.platform", "win32"):
            app.dispatch(Mock())
        app.unrelated_test(Mock(), "n")
    """,
    "optional_imports": """
        try:
            import httpx
            HAS_HTTPX = True
        except ImportError:
            HAS_HTTPX = False
        try:
            from httpx import Retry
            HAS_RETRY = True
        except ImportError:
            HAS_RETRY = False
        def connect():
            if not HAS_HTTPX:
                return
            httpx.get("u").okay  # invented-attribute
            if HAS_RETRY:
                httpx.get("u", retries=1)  # unverified
        ---
        with patch("httpx.get"), patch("APP.HAS_RETRY", True):
            app.connect()
    """,
    "keyword_added_for_another_version": """
        import httpx
        def get():
            options = {}
            if httpx.__version__ < "9":
                options["allow_redirects"] = True
            httpx.get("u", **options)  # unverified
        def relay(**options):
            httpx.get("u", **options)  # unverified
        ---
        with patch("httpx.get"):
            app.get()
            app.relay(bogus=1)
    """,
    "guard_on_the_member_itself": """
        class Signal: pass
        class Settings:
            def __init__(self):
                self.on_load = Signal()
                self.on_save = Signal()
            def load(self):
                if callable(self.on_load):
                    self.on_load()  # unverified
                    self.on_save()  # kind-mismatch
        ---
        settings = app.Settings()
        settings.on_load = settings.on_save = Mock()
        settings.load()
    """,
    "awaited_if_need_be": """
        import inspect, httpx
        async def body_of(reply: httpx.Response):
            body = reply.aread()
            if inspect.isawaitable(body):
                return await body
            return body
        async def forgetful(reply: httpx.Response):
            body = reply.aread()
            return body
        async def lines(reply: httpx.Response):
            (await body_of(reply)).splitlines()
            (await body_of(reply)).split_lines()  # invented-attribute
            (await forgetful(reply)).splitlines()  # async-mismatch
        ---
        asyncio.run(app.lines(Mock()))
    """,
    "guard_around_an_inner_function": """
        import inspect
        async def on_event(): ...
        def adapt(callback=on_event, cleanup=on_event):
            if not inspect.iscoroutinefunction(callback):
                def inner():
                    callback()  # unverified
                    cleanup()  # async-mismatch
                return inner
        ---
        app.adapt(Mock(), Mock())()
    """,
    "promise_or_the_real_thing": """
        class Promise: pass
        class Producer:
            def __init__(self):
                self.line = Promise()
            def attach(self, line):
                self.line = line
                self.line.open_line()  # unverified
            def push(self):
                if isinstance(self.line, Promise):
                    return
                self._push()
            def _push(self):
                self.line.push_line()  # unverified
        ---
        producer = app.Producer()
        producer.attach(Mock())
        producer.push()
    """,
    "double_refuses_too": """
        import httpx
        def reason(reply: httpx.Response):
            reply.text
            return reply.reason
        ---
        with pytest.raises(AttributeError):
            app.reason(NS(text=""))
    """,
    "a_test_of_an_abstract_class": """
        import importlib.util, zipimport
        def archive(name):
            loader = importlib.util.find_spec(name).loader
            if isinstance(loader, zipimport.zipimporter):
                return loader.archive
        ---
        with patch("importlib.util.find_spec") as find:
            find.return_value.loader = Mock(spec=app.zipimport.zipimporter, archive="a.zip")
            app.archive("a")
    """,
    "tests_that_only_the_double_passes": """
        import httpx
        def dead():
            reply = httpx.get("u")
            return reply["id"] if isinstance(reply, dict) else None  # wrong-value-type?
        def with_another_branch():
            reply = httpx.get("u")
            return reply["id"] if isinstance(reply, dict) else reply.json()["id"]
        def converted():
            reply = httpx.get("u")
            if isinstance(reply, dict):
                reply = reply["id"]
        def dead_hook(reply: httpx.Response):
            release = getattr(reply, "release", None)  # invented-attribute?
            if release is not None:
                release()  # unverified
        def hook_with_a_fallback(reply: httpx.Response):
            release = getattr(reply, "release", None)  # unverified
            if release is None:
                release = reply.close
            return release
        ---
        with patch("httpx.get", return_value={"id": 1}):
            app.dead(), app.with_another_branch(), app.converted()
        app.dead_hook(Mock()), app.hook_with_a_fallback(Mock())
    """,
    "a_default_from_the_same_object_is_a_fallback": """
        import logging
        def level(name):
            return getattr(logging, "TRACE", logging.DEBUG)  # unverified
        ---
        with patch.object(app, "logging"):
            app.level("a")
    """,
    "getattr_with_no_default_asks_nothing": """
        import smtplib
        def send(server: smtplib.SMTP, verb):
            if getattr(server, verb, None):
                server.hang_up()  # unverified
        def ping(server: smtplib.SMTP, verb):
            if getattr(server, verb):
                server.hang_up()  # invented-attribute
        ---
        app.send(Mock(), "noop")
        app.ping(Mock(), "noop")
    """,
}
test_scenario, report = scenario_test(SCENARIOS)
