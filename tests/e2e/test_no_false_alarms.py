"""Uses that look wrong and are not, or cannot be shown to be."""

from scenarios import scenario_test

LIBRARIES = {
    "lib/site-packages/tricky/__init__.py": """
        import functools
        from typing import TypeVar
        F = TypeVar("F")
        class Base:
            pass
        class Injected:
            pass
        for name in ("late",):
            setattr(Injected, name, lambda self: None)
        class Proxy:
            def __getattr__(self, name):
                return 1
        class Loaded:
            def load(self, data):
                for key, value in data.items():
                    setattr(self, key, value)
        def parse(data):
            Loaded().load(data)
        class Stamped:
            pass
        def stamp(stamped):
            stamped.at = 1
        def renamed(old):
            def decorate(function: F) -> F:
                @functools.wraps(function)
                def wrapper(**kwargs):
                    return function(new=kwargs.pop(old))
                return wrapper
            return decorate
        LEGACY = "old"
        @renamed(LEGACY)
        def configure(new=None):
            pass
        def later():
            return _unknown()
        class Option:
            def __init__(self, help=""): pass
        def option(cls: type[Option] = Option, **settings):
            return cls(**settings)
        def plain_option(**settings):
            return Option(**settings)
        class Agent:
            def get(self) -> Base:
                ":rtype: tricky.Base"
                return self.request()
            def request(self) -> Base: ...
        class Front:
            def unwrapped(self): ...
            def __getattr__(self, name): ...
        current: Base = Front()
        def render(text, **values):
            return text.format_map(dict({"a": 1}, **values))
    """,
    "lib/site-packages/tricky/extra.py": "from tricky import Base\nclass Special(Base):\n    def special(self): pass",
    "lib/site-packages/starry/__init__.py": """
        from .core import *
        from .listed import *
        from .computed import *
        from .unlisted import *
        from .stubbed import *
    """,
    "lib/site-packages/starry/core.py": """
        __all__ = ["Timer", "_reset", "parse", "send"]
        def send(to): pass
        def parse(text): pass
        def _reset(level): pass
        class Timer:
            def lap(self): pass
    """,
    "lib/site-packages/starry/listed.py": "__all__ = ['other']\nother = 1\ndef send(): pass",
    "lib/site-packages/starry/computed.py": """
        PUBLIC = ["extra"]
        __all__ = PUBLIC + ["more"]
        def extra(one): pass
        def more(one): pass
    """,
    "lib/site-packages/starry/unlisted.py": "def _reset(): pass",
    "lib/site-packages/starry/stubbed.py": "",
    "lib/site-packages/starry/stubbed.pyi": "from threading import Timer\nfrom ast import parse\nlast: Timer",
    "lib/site-packages/wrapping/__init__.py": "import httpx\ndef get() -> httpx.Response: ...",
    "lib/site-packages/wrapping/cached.py": "import httpx\nclass Cached(httpx.Response):\n    from_cache = True",
    "lib/site-packages/webby.py": "class Site: pass",
    "lib/site-packages/webby-1.0.dist-info/RECORD": "webby.py,,",
    "lib/site-packages/webby_login/__init__.py": "def install(site): site.login_manager = 1",
    "lib/site-packages/webby_login-1.0.dist-info/METADATA": "Name: webby-login\nRequires-Dist: Webby (>=1)",
    "lib/site-packages/webby_login-1.0.dist-info/RECORD": "webby_login/__init__.py,,",
    "lib/site-packages/webby_mail.py": "def install(site): site.mail_manager = 1",
    "lib/site-packages/webby_mail-1.0.dist-info/METADATA": "Name: webby-mail\nRequires-Dist: webby",
    "lib/site-packages/webby_mail-1.0.dist-info/RECORD": "webby_mail.py,,",
    "lib/site-packages/bodies.py": """
        class Wrapper:
            def __getattr__(self, name):
                return getattr(self._body, name)
        class Fields:
            def __getattr__(self, name):
                return self._body[name] if name in self._body else getattr(super(), name)
        def wrapped() -> Wrapper: ...
        def by_field() -> Fields: ...
    """,
    "messages/__init__.py": "from .query_pb2 import *",
    "messages/query_pb2.py": "globals().update(Query=dict)",
    "plain_messages.py": "from string import *",
    "lib/site-packages/savers.py": "class Saver: pass\nclass MemorySaver(Saver): pass",
    "lib/site-packages/agents.py": """
        from typing import TypedDict
        class State(TypedDict):
            messages: list
        class Planning(State):
            plan: str
    """,
    "lib/site-packages/chunks.py": """
        from typing import Literal, overload
        @overload
        def read(size: int, decode: Literal[False] = False) -> bytes: ...
        @overload
        def read(size: int, *, decode: Literal[True]) -> str: ...
        def read(size, decode=False): ...
    """,
}
SCENARIOS = {
    "library_surprises": """
        import tricky
        async def use(a: tricky.Base, b: tricky.Injected, c: tricky.Proxy, d: tricky.Loaded, e: tricky.Stamped):
            a.special()  # unverified
            a.nowhere()  # invented-attribute
            b.late()  # unverified
            c.anything  # unverified
            d.anything  # unverified
            e.at  # unverified
            tricky.configure(old=1)  # unverified
            tricky.configure(older=1)  # bad-call
            await tricky.later()  # unverified
        ---
        with patch("tricky.configure"), patch("tricky.later", AsyncMock()):
            asyncio.run(app.use(*[Mock()] * 5))
    """,
    "guards": """
        import sys, httpx
        NEW = hasattr(httpx, "Future")
        def early_exit(reply: httpx.Response):
            if not hasattr(reply, "okay"):  # unverified
                return None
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
            if sys.platform != "nowhere":
                return _on_windows(reply)
        def unrelated_test(reply: httpx.Response, name):
            if isinstance(name, str):
                return reply.okay  # invented-attribute
        def dead_probe(reply: httpx.Response):
            if hasattr(reply, "release"):  # invented-attribute?
                reply.release()  # unverified
        ---
        app.NEW = True
        for check in (app.early_exit, app.flag, app.exact_handler, app.broad_handler, app.dispatch, app.dead_probe):
            check(Mock())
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
    "own_subclasses_and_mixins": """
        class Shape:
            def report_area(self):
                return self.area()
        class Circle(Shape):
            def radius(self): ...
        def measure(shape: Shape):
            shape.report_area()
            shape.radius()  # unverified
        ---
        class Square(app.Shape):
            def area(self): return 1
        Square().report_area()
        app.measure(Mock())
    """,
    "stale_annotation": """
        import httpx, requests
        def healthy(reply: httpx.Response):
            return reply.ok  # unverified
        def main():
            healthy(requests.get("u"))
        ---
        app.healthy(Mock())
    """,
    "placeholders": """
        class Link:
            def __init__(self, options=None):
                self.channel = False
                self.options = options or {}
            def go(self):
                self.channel.publish()  # unverified
                self.options.reload()  # unverified
        ---
        link = app.Link(Mock())
        link.channel = Mock()
        link.go()
    """,
    "abstract_annotations": """
        from collections.abc import Iterable, Mapping
        from typing import IO
        import pydantic
        def use(rows: Iterable, table: Mapping, file: IO[str], model: pydantic.BaseModel, error: Exception):
            len(rows)  # unverified
            table.copy()  # unverified
            file.getvalue()  # unverified
            model.title  # unverified
            error.response  # unverified
        ---
        app.use(*[MagicMock()] * 5)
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
    "stand_in_that_is_enough": """
        import httpx, subprocess
        def header(reply: httpx.Response):
            for line in subprocess.check_output(["ls"]).splitlines():
                line.strip()
            return reply.headers["a"].lower(), reply.headers.get("b"), len(reply.content), reply.status_code >= 400
        ---
        with patch("subprocess.check_output", return_value="a"):
            app.header(NS(headers={"a": "A"}, content="text", status_code=200))
    """,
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
    "named_tuples": """
        from collections import namedtuple
        Span = namedtuple("Span", "start")
        class Wide(namedtuple("Wide", "width")): pass
        def span(): return Span(1)
        def measure_all(wide: Wide, pair: tuple):
            span().start  # unverified
            wide.width  # unverified
            pair.left  # unverified
        ---
        with patch("APP.span"):
            app.measure_all(Mock(), Mock())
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
    "attribute_of_a_wrapper": """
        def counted(function):
            def wrapper():
                return function()
            wrapper.reset_count = print
            return wrapper
        def restart():
            job = counted(print)
            job.reset_count()  # unverified
            job.clear_count()  # kind-mismatch
        ---
        with patch("APP.counted"):
            app.restart()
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
    "member_of_a_sibling_base": """
        class Store:
            def fetch_state(self): ...
        class Polling:
            def poll(self):
                self.fetch_state()  # unverified
                self.fetch_status()  # invented-attribute
        class PolledStore(Store, Polling): pass
        class RetryMixin:
            def retry(self):
                self.attempt()  # unverified
        ---
        app.Polling.poll(Mock())
        app.RetryMixin.retry(Mock())
    """,
    "own_class_or_something_unfollowed": """
        import httpx
        class View: pass
        def fill(make, frozen):
            view = View() if frozen else make(1) @ 2
            view.update()  # unverified
            client = httpx.Client() if frozen else make(1) @ 2
            client.update()  # invented-attribute?
            View().update()  # invented-attribute
        ---
        with patch("APP.View"), patch("httpx.Client"):
            app.fill(None, True)
    """,
    "members_that_come_from_elsewhere": """
        import asyncio
        from http import HTTPStatus
        class Token:
            def __new__(cls, text):
                return object.__new__(cls)
        def survey():
            asyncio.ProactorEventLoop()  # unverified
            asyncio.ReactorEventLoop()  # invented-target
            HTTPStatus.__members__
            HTTPStatus.__choices__  # invented-attribute
            Token.__new__(Token, "a")
            Token("a")
            Token("a", "b")  # bad-call
        ---
        monkeypatch.setattr(app, "HTTPStatus", NS(__members__={}, __choices__={}))
        for name in ("ProactorEventLoop", "ReactorEventLoop"):
            monkeypatch.setattr(asyncio, name, Mock(), raising=False)
        class Token:
            __new__ = staticmethod(lambda *args: None)
        monkeypatch.setattr(app, "Token", Token)
        app.survey()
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
    "global_behind_a_proxy": """
        from tricky import current
        def detach():
            current.unwrapped()  # unverified
            current.unpacked()  # invented-attribute
        ---
        with patch("APP.current", Mock()):
            app.detach()
    """,
    "write_that_python_reads": """
        import httpx
        def label(client: httpx.Client):
            client.__signature__ = None
            client.signed = None  # invented-setter?
        ---
        app.label(Mock())
    """,
    "annotation_that_knows_the_elements": """
        import ast
        def parsed(text: str) -> list[ast.AST]: ...
        def first_function(text):
            functions: list[ast.FunctionDef] = parsed(text)
            functions[0].args
            functions[0].arguments  # invented-attribute
        ---
        with patch("APP.parsed"):
            app.first_function("")
    """,
    "override_that_decides_a_librarys_result": """
        import tricky
        class Decoding(tricky.Agent):
            def request(self):
                return tricky.later()
        class Plain(tricky.Agent): pass
        def look_up(decoding: Decoding, plain: Plain):
            decoding.get()["id"]  # unverified
            plain.get()["id"]  # invented-protocol
        ---
        app.look_up(MagicMock(), MagicMock())
    """,
    "typed_dict_as_a_class": """
        from typing import TypedDict
        class Job(TypedDict):
            name: str
        def required(job: Job):
            Job.__required_keys__  # unverified
            job.name  # invented-attribute
        ---
        with patch("APP.Job", NS(__required_keys__=())):
            app.required(Mock())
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
    "own_property_with_a_wrong_annotation": """
        import pkgutil
        class Clock:
            @property
            def now(self) -> float:
                return pkgutil.resolve_name("time:time")
            @property
            def zone(self) -> str:
                return "UTC"
            def read(self):
                self.now()  # unverified
                self.zone()  # kind-mismatch
        ---
        with patch("APP.Clock.zone"), patch("pkgutil.resolve_name"):
            app.Clock().read()
    """,
    "container_that_a_callee_fills": """
        def plugin_name() -> str: ...
        def load(source):
            filled = {"name": plugin_name()}
            exec(source, filled)
            filled["name"].activate()  # unverified
            kept = {"name": plugin_name()}
            kept["name"].activate()  # invented-attribute
        ---
        with patch("APP.plugin_name"):
            app.load("")
    """,
    "key_of_an_older_format": """
        from typing import TypedDict
        class Saved(TypedDict):
            v: int
            size: int
        def load() -> Saved: ...
        def migrate():
            saved = load()
            if saved["v"] < 2:
                saved.get("length")  # unverified
            if saved["size"] < 2:
                saved.get("width")  # invented-key
        ---
        with patch("APP.load", return_value={"v": 1, "size": 1, "length": 1, "width": 1}):
            app.migrate()
    """,
    "field_that_a_decorator_or_a_metaclass_replaces": """
        class Slot: pass
        def record(cls):
            def init(self, **values): vars(self).update(values)
            return type(cls.__name__, (cls,), {"__init__": init})
        @record
        class Job:
            notify = Slot()
            def run(self):
                self.notify()  # unverified
        class Plain:
            notify = Slot()
            def run(self):
                self.notify()  # kind-mismatch
        ---
        app.Job(notify=Mock()).run()
        plain = app.Plain()
        plain.notify = Mock()
        plain.run()
    """,
    "double_that_plays_a_class": """
        class Plugin: pass
        def title(kind):
            kind.__name__  # unverified
        ---
        class Extra(app.Plugin): pass
        app.title(Mock(spec=app.Plugin, __name__="Extra"))
        app.title(Extra)
    """,
    "own_global_behind_a_proxy": """
        from typing import Generic, TypeVar
        T = TypeVar("T")
        class Forward(Generic[T]):
            def __init__(self, holder: T, name: str): ...
            def __getattr__(self, name): ...
            def target(self) -> T: ...
        class Context: pass
        class Shop:
            def open(self): ...
        shop: Shop = Forward(Context(), "shop")
        def run():
            shop.open()
            shop.target().open()  # unverified
            shop.shut()  # invented-attribute
        ---
        with patch("APP.shop", Mock()):
            app.run()
    """,
    "names_that_a_star_leaves_behind": """
        import starry
        def work():
            starry.send("to")
            starry.send("to", "cc")  # bad-call
            starry.parse("text")
            starry.extra(1)
            starry.more(1)
            starry._reset(1)
            starry.Timer().lap()
            starry.Timer().cancel()  # invented-attribute
        ---
        with patch("APP.starry"):
            app.work()
    """,
    "subclass_in_the_library_that_hands_it_out": """
        import httpx, wrapping
        def fetch(reply: httpx.Response):
            wrapping.get().from_cache  # unverified
            wrapping.get().from_disk  # invented-attribute
            reply.from_cache  # invented-attribute
        ---
        with patch("wrapping.get"):
            app.fetch(Mock())
    """,
    "attribute_that_a_plugin_sets": """
        import webby, webby_login
        def serve(site: webby.Site):
            site.login_manager  # unverified
            site.mail_manager  # invented-attribute
        ---
        app.serve(Mock())
    """,
    "wrapper_that_forwards_to_its_data": """
        import bodies
        def count():
            bodies.wrapped().get("deleted")  # unverified
            bodies.by_field().get("deleted")  # wrong-value-type?
        ---
        with patch("bodies.wrapped", return_value={"deleted": 1}), patch("bodies.by_field", return_value={"a": 1}):
            app.count()
    """,
    "overload_that_gives_back_its_argument": """
        import re
        def as_pattern(text):
            re.escape(text).replace("*", ".*")  # unverified
            re.escape(b"*").replace("*", ".*")  # wrong-value-type
        ---
        with patch("re.escape", return_value="a*"):
            app.as_pattern("a*")
    """,
    "members_of_an_enum_of_text": """
        from enum import Enum
        class Mode(str, Enum):
            FAST = "fast"
        def choices():
            for mode in Mode:  # unverified
                mode.value
                mode.label  # invented-attribute
        ---
        with patch("APP.Mode", MagicMock(__iter__=lambda _: iter([Mock()]))):
            app.choices()
    """,
    "typed_dict_or_anything": """
        from typing import Any, TypedDict
        class Call(TypedDict):
            input: Any
        def load() -> Call: ...
        def run():
            call = load()
            given = call.get("input", call)
            given.get("prompt")  # unverified
            call.get("seed")  # invented-key
        ---
        with patch("APP.load", return_value={"input": {"prompt": "a"}, "seed": 1}):
            app.run()
    """,
    "mark_on_an_own_function": """
        import shutil
        def search(): ...
        def register():
            search.tool_spec = {}  # unverified
            shutil.copy.tool_spec = {}  # invented-setter?
        ---
        with patch("APP.search"), patch("shutil.copy"):
            app.register()
    """,
    "field_that_a_validator_converts": """
        import pkgutil
        from pydantic import BaseModel, model_validator
        class Store(BaseModel):
            config: dict
            labels: dict
            @model_validator(mode="after")
            def build(self):
                self.config = pkgutil.resolve_name("stores:Config")(**self.config)
                return self
        def describe(store: Store):
            store.config.collection  # unverified
            store.labels.collection  # invented-attribute
        ---
        app.describe(Mock())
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
    "members_of_an_abstract_class_itself": """
        from abc import ABCMeta
        class Listener(metaclass=ABCMeta): pass
        class Plain: pass
        def enrol(kind):
            Listener.register(kind)
            Plain.register(kind)  # invented-attribute
        ---
        with patch("APP.Listener"), patch("APP.Plain"):
            app.enrol(int)
    """,
    "generated_names_behind_a_star": """
        import messages, plain_messages
        def ask():
            messages.Query()  # unverified
            plain_messages.Query()  # invented-attribute
        ---
        with patch("APP.messages"), patch("APP.plain_messages"):
            app.ask()
    """,
    "method_that_iter_calls": """
        from io import BytesIO
        def lines(stream: BytesIO):
            iter(stream.readline, b"")
            iter(stream.readline)  # kind-mismatch
        ---
        app.lines(MagicMock())
    """,
    "constructor_whose_overload_is_open": """
        import subprocess
        def output(text, **options):
            subprocess.Popen(["ls"], **options).communicate()[0].decode()
            subprocess.Popen(["ls"], text=text).communicate()[0].decode()
            subprocess.Popen(["ls"], text=True).communicate()[0].decode()  # invented-attribute
        ---
        with patch("subprocess.Popen"):
            app.output(False)
    """,
    "attributes_by_quoted_name": """
        import threading
        def mark(thread: threading.Thread):
            thread.is_worker = True
            thread.is_idle = True  # invented-setter?
            thread.source  # unverified
        def is_worker():
            vars(threading.current_thread())["source"] = 1
            return getattr(threading.current_thread(), "is_worker", False)
        ---
        app.mark(Mock())
    """,
    "callback_annotated_as_plain": """
        from collections.abc import Callable
        def log(event) -> None: ...
        class Bus:
            def __init__(self, listener: Callable[[str], None]):
                self.listener = listener
            async def emit(self, done: Callable[[], bool]):
                await self.listener("event")  # unverified
                await done()  # unverified
                await log("event")  # async-mismatch
        ---
        with patch("APP.log", AsyncMock()):
            asyncio.run(app.Bus(AsyncMock()).emit(AsyncMock()))
    """,
    "key_with_a_second_spelling": """
        from typing import TypedDict
        class Saved(TypedDict):
            id: str
        def load() -> Saved: ...
        def identify():
            saved = load()
            saved.get("id", saved.get("old_id"))  # unverified
            saved.get("old_id") or saved["id"]  # unverified
            if "old_id" in saved:  # unverified
                saved["old_id"]  # unverified
            elif "id" in saved:
                pass
            saved["uid"] or saved["id"]  # invented-key
            saved.get("key") or saved.get("name")  # invented-key
        ---
        with patch("APP.load", return_value={"id": "a", "old_id": "a", "uid": "a", "key": "a"}):
            app.identify()
    """,
    "key_that_production_adds": """
        from typing import Any, TypedDict
        class Entry(TypedDict):
            id: str
        def load() -> Entry: ...
        def label(entry: dict[str, Any], summary: dict[str, Any]):
            entry["label"] = "a"
            summary["weight"] = 1
        def show():
            entry = load()
            label(entry, {})
            entry["label"]  # unverified
            entry["weight"]  # invented-key
        ---
        with patch("APP.load"), patch("APP.label"):
            app.show()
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
    "key_with_a_fallback_on_the_next_line": """
        from typing import TypedDict
        class Page(TypedDict):
            summaries: list[str]
        def load() -> Page: ...
        def records():
            page = load()
            found = page.get("records")  # unverified
            if not found:
                found = page.get("summaries")
            more = page.get("more")  # invented-key
            if more:
                page.get("summaries")
        ---
        with patch("APP.load", return_value={"records": [1], "more": True, "summaries": []}):
            app.records()
    """,
    "result_of_a_sync_or_async_client": """
        import tricky
        class Async:
            async def fetch(self): ...
        class Sync:
            def fetch(self):
                return tricky.later()
        def first(either: Sync | Async, only: Async):
            either.fetch()[0]  # unverified
            only.fetch()[0]  # async-mismatch
        ---
        app.first(MagicMock(), MagicMock())
    """,
    "subclass_that_plays_a_sibling": """
        from savers import Saver
        class BatchSaver(Saver):
            def put_all(self): ...
        def flush(saver: Saver):
            saver.put_all()  # unverified
            saver.put_some()  # invented-attribute
        ---
        import savers
        class Batching(savers.MemorySaver):
            def put_all(self): ...
            def put_some(self): ...
        app.flush(Batching())
    """,
    "key_of_a_wider_typed_dict": """
        from agents import State
        class Routed(State):
            route: str
        def choose(state: State):
            state["route"]  # unverified
            state["plan"]  # unverified
            state["router"]  # invented-key
        ---
        app.choose(MagicMock())
    """,
    "names_that_a_host_gives_to_sys": """
        import sys
        def home():
            if getattr(sys, "frozen", False):  # unverified
                print("bundled")
            sys._MEIPASS  # unverified
            sys.bundle_home  # invented-target
        ---
        for name in ("frozen", "_MEIPASS", "bundle_home"):
            monkeypatch.setattr(sys, name, "/bundle", raising=False)
        app.home()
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
    "method_that_botocore_adds_under_another_name": """
        import boto3
        def token():
            boto3.client("dsql").generate_db_connect_admin_auth_token("host")
            boto3.client("dsql").generate_admin_token("host")  # invented-attribute
        ---
        with patch("boto3.client"):
            app.token()
    """,
    "generated_members_of_a_record_class": """
        from dataclasses import dataclass
        @dataclass
        class Limits:
            size: int
        def names():
            Limits.__dataclass_fields__  # unverified
            Limits.__fields__  # invented-attribute
        ---
        with patch("APP.Limits", NS(__dataclass_fields__={}, __fields__={})):
            app.names()
    """,
    "field_that_its_own_validator_converts": """
        from pydantic import BaseModel, field_validator
        class Settings(BaseModel):
            origins: str
            hosts: str
            @field_validator("origins")
            @classmethod
            def split(cls, value):
                return value.split(",")
            @field_validator("hosts", mode="before")
            @classmethod
            def join(cls, value):
                return value.strip()
        def allow(settings: Settings):
            settings.origins.append("*")  # unverified
            settings.hosts.append("*")  # invented-attribute
        ---
        app.allow(Mock())
    """,
}
test_scenario, report = scenario_test(SCENARIOS, LIBRARIES)
