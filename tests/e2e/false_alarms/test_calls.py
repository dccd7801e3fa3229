"""Calls that a real seems to refuse."""

from odd_libraries import LIBRARIES
from scenarios import scenario_test

SCENARIOS = {
    "loose_annotations": """
        import smtplib, httpx, pathlib, shutil
        def loose():
            httpx.get("u", params=(("a", 1),), timeout=5)
            shutil.copy(pathlib.Path("a"), "b")
            smtplib.SMTP("h", "25")  # unverified
        ---
        with patch("httpx.get"), patch("shutil.copy"), patch("smtplib.SMTP"):
            app.loose()
    """,
    "decorated_own_functions": """
        import functools
        def timed(function):
            @functools.wraps(function)
            def wrapper(*args, **kwargs):
                result = function(*args, **kwargs)
                return result
            return wrapper
        def with_user(function):
            @functools.wraps(function)
            def wrapper(*args, **kwargs):
                return function("user", *args, **kwargs)
            return wrapper
        @timed
        def plain(a): pass
        @with_user
        def injected(user, a): pass
        def run():
            plain(1, 2)  # bad-call
            injected(1)  # unverified
        ---
        with patch("APP.plain"), patch("APP.injected"):
            app.run()
    """,
    "spec_of_a_callable_class": """
        class Transport:
            def __call__(self, url): ...
        def get_with(request):
            request(url="u")
            request(address="u")  # bad-call
        ---
        app.get_with(Mock(spec=app.Transport))
    """,
    "result_of_a_callable_spec": """
        class Streamer:
            def __call__(self, request): raise NotImplementedError
        class Stream:
            def stop(self): ...
        class Opener:
            def __call__(self, request): "Open a stream."
        def stream_with(start, make, reopen):
            start("request").cancel()  # unverified
            reopen("request").cancel()  # unverified
            make().cancel()  # invented-attribute
        ---
        app.stream_with(Mock(spec=app.Streamer), Mock(spec=app.Stream), Mock(spec=app.Opener))
    """,
    "rebound_method": """
        class Button:
            def on_click(self): pass
            def bind(self, handler):
                self.on_click = handler
            def press(self):
                self.on_click("event")  # unverified
        ---
        button = app.Button()
        button.bind(Mock())
        button.press()
    """,
    "function_as_a_fields_default": """
        from dataclasses import dataclass, field
        def ignore(event, detail): pass
        @dataclass
        class Hooks:
            on_start: object = ignore
            on_stop: object = field(default=ignore)
            as_method = ignore
        def fire(hooks: Hooks):
            hooks.on_start("start", 1)
            hooks.on_stop("stop", 1)
            hooks.on_stop("stop", 1, 2)  # bad-call
            hooks.as_method("stop", 1)  # bad-call
        ---
        app.fire(Mock())
    """,
    "keywords_that_go_further": """
        import tricky
        class Grouped(tricky.Option):
            def __init__(self, group): pass
        def declare():
            tricky.option(cls=Grouped, group="g")  # unverified
            tricky.plain_option(group="g")  # bad-call
            tricky.render("{b}", b=2)  # unverified
        ---
        with patch("tricky.option"), patch("tricky.plain_option"), patch("tricky.render"):
            app.declare()
    """,
    "own_decorator_typed_as_changing_nothing": """
        from typing import TypeVar, cast
        F = TypeVar("F")
        def retried(function: F) -> F:
            def wrapper(*args, **kwargs):
                for _ in range(kwargs.pop("tries", 1)):
                    function(*args, **kwargs)
            return cast(F, wrapper)
        def in_session(function: F) -> F:
            def wrapper(*args, **kwargs):
                function(*args, session=1, **kwargs)
            return cast(F, wrapper)
        def logged(function: F) -> F:
            def wrapper(*args, **kwargs):
                print(kwargs, function(*args, **kwargs))
            return cast(F, wrapper)
        @retried
        def upload(): pass
        @in_session
        def commit(session): pass
        @logged
        def announce(): pass
        def publish():
            upload(tries=2)  # unverified
            commit()  # unverified
            announce(tries=2)  # bad-call
        ---
        with patch("APP.upload"), patch("APP.commit"), patch("APP.announce"):
            app.publish()
    """,
    "arguments_that_a_double_spreads": """
        def decode(raw): return "kind", raw
        def handle(kind, body): ...
        def receive(raw):
            handle(*decode(raw))  # unverified
            handle(*[raw])  # bad-call
        ---
        with patch("APP.decode", return_value=(1,)), patch("APP.handle"):
            app.receive("raw")
    """,
    "generated_constructor_called_by_name": """
        from dataclasses import dataclass
        class Plain:
            def __init__(self): ...
        @dataclass
        class Job(Plain):
            name: str
        class Urgent(Job):
            def __init__(self):
                Job.__init__(self, "now")  # unverified
                super().__init__("now")  # unverified
                Plain.__init__(self, "now")  # bad-call
        ---
        with patch("APP.Job.__init__"), patch("APP.Plain.__init__"):
            app.Urgent()
    """,
    "method_that_iter_calls": """
        from io import BytesIO
        def lines(stream: BytesIO):
            iter(stream.readline, b"")
            iter(stream.readline)  # kind-mismatch
        ---
        app.lines(MagicMock())
    """,
    "keywords_relayed_after_conversion": """
        import shutil
        def lowered(given): return {key.lower(): value for key, value in given.items()}
        def copy(source, **options):
            shutil.copyfile(**lowered(options))  # unverified
            merged = {"src": source}
            merged.update(options)
            shutil.copyfile(**merged)  # unverified
            renamed = {key.lower(): value for key, value in options.items()}
            shutil.copyfile(**renamed)  # unverified
            picked = {"src": options.get("src")}
            shutil.copyfile(**picked)  # bad-call
        ---
        with patch("shutil.copyfile"):
            app.copy("a", src="a")
    """,
    "call_that_no_overload_spells": """
        import chunks
        def first():
            chunks.read(10, True).startswith("data:")
            chunks.read(10, False).startswith("data:")  # wrong-argument-type
        ---
        with patch("chunks.read"):
            app.first()
    """,
    "calls_that_another_function_makes": """
        import asyncio, functools, smtplib, threading
        from concurrent.futures import ThreadPoolExecutor
        def notify(to): ...
        async def deliver(server: smtplib.SMTP, pool: ThreadPoolExecutor, loop):
            await asyncio.to_thread(server.login, "user", password="word")
            await asyncio.to_thread(server.login, "user", secret="word")  # bad-call
            await asyncio.to_thread(server.login, server.local_hostname, password=server.local_hostname)
            await asyncio.to_thread(notify, "to", "cc")  # bad-call
            await asyncio.get_running_loop().run_in_executor(None, server.login, "user")  # bad-call
            await loop.run_in_executor(None, server.noop, 1)  # bad-call
            functools.partial(server.login, "user")
            functools.partial(server.login, name="user")  # bad-call
            pool.submit(server.noop)
            pool.submit(server.noop, 1)  # bad-call
            threading.Thread(target=server.login, args=("user",), kwargs={"password": "word"})
            threading.Thread(target=server.login, args=("user",))  # bad-call
            print(server.login, "only shown")
        ---
        from concurrent.futures import ThreadPoolExecutor
        async def main():
            with ThreadPoolExecutor() as pool, patch("APP.notify"):
                await app.deliver(Mock(), pool, asyncio.get_running_loop())
        asyncio.run(main())
    """,
    "each_caller_brings_its_own_callee": """
        def attempt(action, *args, **kwargs):
            action(*args, **kwargs)  # unverified
        def only_for_stop(action, **kwargs):
            action(**kwargs)  # bad-call
        def stop(): ...
        def shut_down():
            attempt(stop)
            only_for_stop(stop, force=True)
        def start_up(start):
            attempt(start, force=True)
        ---
        app.start_up(Mock())
        app.only_for_stop(Mock(), force=True)
    """,
    "types_that_compiled_code_takes_too": """
        from pyexpat import XMLParserType
        def feed(parser: XMLParserType, sizes: list[int]):
            parser.Parse("", 1)  # unverified
            sizes.append("large")  # unverified
            parser.Parse(1)  # wrong-argument-type
        ---
        app.feed(Mock(), Mock())
    """,
    "injected_in_place_of_a_default": """
        from collections.abc import Callable
        def _post(url, *, body): ...
        def send(post: Callable[..., None] = _post):
            post("url", body="text")
            post("url", "text")  # bad-call
        def resend(post: Callable[[str, str], None] | None = None):
            post = post or _post
            post("url", "text")  # bad-call
        class Sender:
            def __init__(self, post: Callable[..., None] | None, log: Callable[[str, str], None]):
                self.post = post or _post
                self.log = log
            def send(self):
                self.post("url", "text")  # bad-call
                self.log("url", "text")
        ---
        app.send(lambda url, body: None)
        app.resend(lambda url, body: None)
        app.Sender(Mock(), Mock()).send()
    """,
}
test_scenario, report = scenario_test(SCENARIOS, LIBRARIES)
