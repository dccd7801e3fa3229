"""Small libraries that do what makes a member, a keyword or a type hard to see."""

LIBRARIES = {
    "lib/site-packages/parcels.py": """
        from typing import TypedDict
        class Label(TypedDict):
            sku: str
        class Route(TypedDict("Reserved", {"from": str})):
            to: str
        def label(label: Label): ...
        def send(parcel: Label | Route): ...
    """,
    "lib/site-packages/orders.py": """
        from collections.abc import Iterable
        from typing import TypedDict
        class Wrap(TypedDict):
            colour: str
        class Item(TypedDict, total=False):
            sku: str
            wrap: Wrap | None
            options: dict[str, object]
        class Gift(TypedDict):
            voucher: str
        def place(lines: Iterable[Item | Gift], notes: Wrap | dict[str, str] | None = None): ...
    """,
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
    "lib/site-packages/quoting.py": """
        from typing import AnyStr, overload
        @overload
        def escape(pattern: AnyStr) -> AnyStr: ...
        @overload
        def escape(pattern: bytearray | memoryview) -> bytes: ...
        def escape(pattern): ...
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
