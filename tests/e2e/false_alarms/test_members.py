"""Members that a real has although its class does not declare them."""

from odd_libraries import LIBRARIES
from scenarios import scenario_test

SCENARIOS = {
    "subclass_of_a_default": """
        class Store:
            def get(self): ...
        class ExpiringStore(Store):
            def expire(self): ...
        class Cache:
            def __init__(self, store=None):
                self.store, self.spare = store or Store(), Store()
            def sweep(self):
                self.store.expire()  # unverified
                self.store.purge()  # invented-attribute
                self.spare.expire()  # invented-attribute
        ---
        cache = app.Cache(Mock())
        cache.spare = Mock()
        cache.sweep()
    """,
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
            client.__signature__ = None  # unverified
            client.signed = None  # invented-setter?
        ---
        app.label(Mock())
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
    "attributes_by_quoted_name": """
        import threading
        def mark(thread: threading.Thread):
            thread.is_worker = True  # unverified
            thread.is_idle = True  # invented-setter?
            thread.source  # unverified
        def is_worker():
            vars(threading.current_thread())["source"] = 1
            return getattr(threading.current_thread(), "is_worker", False)
        ---
        app.mark(Mock())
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
    "real_that_passed_the_same_line": """
        class Pipe: pass
        def width(pipe: Pipe):
            return pipe.bore  # unverified
        def length(pipe: Pipe):
            try:
                return pipe.span  # invented-attribute
            except Exception:
                return 0
        ---
        pipe = app.Pipe()
        exec("pipe.bore = 1")
        for each in (pipe, Mock()):
            app.width(each)
            app.length(each)
    """,
    "class_that_its_module_fills": """
        class Macros: pass
        class Plain: pass
        for name in ("bold",):
            setattr(Macros, name, "b")
        def expand():
            Macros.bold  # unverified
            Plain.bold  # invented-attribute
        ---
        with patch("APP.Macros"), patch("APP.Plain"):
            app.expand()
    """,
    "interface_with_optional_methods": """
        from importlib.machinery import ModuleSpec
        def resources(spec: ModuleSpec):
            spec.loader.get_resource_reader("a")  # unverified
            spec.get_resource_reader("a")  # invented-attribute
        ---
        app.resources(Mock())
    """,
    "attribute_for_whoever_catches_it": """
        def failure():
            return KeyError()
        def fail():
            error = failure()
            error.attempts = 1  # unverified
        ---
        with patch("APP.failure"):
            app.fail()
    """,
    "object_that_a_helper_fills": """
        def decode(raw, into):
            for name, value in raw.items():
                setattr(into, name, value)
        def show(thing):
            print(vars(thing))
        def extends(cls):
            return lambda method: setattr(cls, method.__name__, method)
        class Header:
            def load(self, raw):
                decode(raw, self)
        class Footer:
            def log(self):
                show(self)
        @extends(Footer)
        def checksum(self): ...
        def read(header: Header, footer: Footer, trailer: Footer):
            header.size  # unverified
            footer.size  # invented-attribute
            footer.checksum()  # unverified
            decode({}, trailer)
            trailer.size  # unverified
        ---
        with patch("APP.decode"):
            app.read(Mock(), Mock(), Mock())
    """,
    "method_that_is_wrapped_on_the_instance": """
        import smtplib, socket
        def trace(link: socket.socket, server: smtplib.SMTP):
            link.recv = print  # invented-setter
            server.noop = print
        ---
        import socket
        class Quiet(socket.socket):
            def recv(self, size): ...
        with Quiet() as link:
            app.trace(link, Mock())
    """,
}
test_scenario, report = scenario_test(SCENARIOS, LIBRARIES)
