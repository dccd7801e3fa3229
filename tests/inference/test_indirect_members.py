"""Members behind a wrapper, a forwarding `__getattr__`, or `setattr`."""

import pytest
from reading import lookup, read, value

from mockfidelity.api.reals import Argument, Arguments, known
from mockfidelity.inference.acceptance import accepts

WRAPPED = """
from typing import Any, Callable
def checked(method) -> Callable[..., Any]:
    def wrapper(self, *args, **kwargs):
        return not method(self, *args, **kwargs)
    return wrapper
def filtered(method):
    def wrapper(self, *args, **filters):
        self.filters = filters
        return [method(self, *args)]
    return wrapper
def supplied(method):
    def wrapper(self, *args, **kwargs):
        return method(self, self.token, *args, **kwargs)
    return wrapper
class Client:
    @checked
    def put(self, key) -> str: ...
    @filtered
    def find(self, key) -> str: ...
    @supplied
    def drop(self, token, key) -> str: ...
client = Client()
put, found, dropped = client.put(1), client.find(1), client.drop(1)
"""


def test_a_wrapper_that_passes_arguments_on_keeps_the_signature_and_gives_its_own_result(tmp_path):
    api = read(tmp_path, lib=WRAPPED)

    def answer(method, *names):
        given = Arguments(tuple(Argument(name, known(api.none)) for name in names))
        found = accepts(api, api.resolve(f"lib.client.{method}"), given)
        return "refused" if found.problem else "unsure" if found.doubt else "taken"

    assert [answer("put", None), answer("put"), answer("put", None, "limit")] == ["taken", "refused", "refused"]
    assert [answer("find", None), answer("find"), answer("find", None, "limit")] == ["taken", "refused", "unsure"]
    assert answer("drop", None) == "unsure"
    assert [value(api, f"lib.{name}") for name in ("put", "found", "dropped")] == ["bool", "list[str]", "?"]


def test_a_plain_forward_is_followed(tmp_path):
    app = """
    class Inner:
        @property
        def size(self): return 1
    class Plain:
        def __init__(self): self._inner = Inner()
        def __getattr__(self, name): return getattr(self._inner, name)
    class Renaming(Plain):
        def __getattr__(self, name): return getattr(self._inner, name.lower())
    class Logging(Plain):
        def __getattr__(self, name):
            found = getattr(self._inner, name)
            return lambda: print(found())
    class Forgiving(Plain):
        def __getattr__(self, name): return getattr(self._inner, name, None)
    class Endless:
        def __getattr__(self, name): return getattr(self.missing, name)
    """
    api = read(tmp_path, app)
    plain = api.instance("app.Plain")
    assert (lookup(api, "app.Plain", "size"), api.member(plain, "size").refuses_writes) == ("property", "")
    assert lookup(api, "app.Plain", "length") == "absent" and api.member(plain, "length").doubt
    assert [lookup(api, f"app.{name}", "size") for name in ("Renaming", "Endless")] == ["dynamic attribute"] * 2
    assert [lookup(api, "app.Logging", name) for name in ("size", "length")] == ["dynamic attribute", "absent"]
    assert lookup(api, "app.Forgiving", "length") == "dynamic attribute"


@pytest.mark.parametrize(
    ("loop", "other"),
    [
        ("for name in ['host', 'port']", "absent"),
        ("for name in FIXED", "absent"),
        ("for name in GROWING", "dynamic"),
        ("for name in ('host', extra)", "dynamic"),
        ("for name, _ in self.fields", "absent"),
        ("for name in FIXED + ('user',)", "absent"),
        ("for name in FIXED + extra", "dynamic"),
        ("for name in self.growing", "absent"),
    ],
)
def test_setattr_over_constants(tmp_path, loop, other):
    app = f"""
    FIXED = ("host", "port")
    GROWING = ["host"]
    class Real:
        fields = (("host", str), ("port", int))
        growing = ["host"]
        def __init__(self, extra):
            {loop}:
                setattr(self, name, None)
    """
    api = read(tmp_path, app)
    assert lookup(api, "app.Real", "host") == "attribute"
    assert lookup(api, "app.Real", "other") == other
    if "growing" in loop:
        assert "other code may extend" in api.member(api.instance("app.Real"), "other").doubt


def test_each_subclass_has_a_say_in_the_list_of_attributes(tmp_path):
    app = """
    class Base:
        fields = ("host",)
        def __init__(self):
            for name in self.fields:
                setattr(self, name, None)
    class Secure(Base):
        fields = Base.fields + ("key",)
    """
    api = read(tmp_path, app)
    assert [lookup(api, "app.Secure", name) for name in ("host", "key", "port")] == ["attribute", "attribute", "absent"]
    any_base = api.instance("app.Base")
    assert "Secure may set key" in api.member(any_base, "key").reason
    assert api.member(any_base, "port").doubt
