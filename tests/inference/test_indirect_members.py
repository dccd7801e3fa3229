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
    class Endless:
        def __getattr__(self, name): return getattr(self.missing, name)
    """
    api = read(tmp_path, app)
    plain = api.instance("app.Plain")
    assert (lookup(api, "app.Plain", "size"), api.member(plain, "size").refuses_writes) == ("property", "")
    assert lookup(api, "app.Plain", "length") == "absent" and api.member(plain, "length").doubt
    assert [lookup(api, f"app.{name}", "size") for name in ("Renaming", "Endless")] == ["dynamic attribute"] * 2


@pytest.mark.parametrize(
    ("loop", "other"),
    [
        ("for name in ['host', 'port']", "absent"),
        ("for name in FIXED", "absent"),
        ("for name in GROWING", "dynamic"),
        ("for name in ('host', extra)", "dynamic"),
        ("for name, _ in self.fields", "dynamic"),
    ],
)
def test_setattr_over_constants(tmp_path, loop, other):
    app = f"""
    FIXED = ("host", "port")
    GROWING = ["host"]
    class Real:
        fields = (("host", str), ("port", int))
        def __init__(self, extra):
            {loop}:
                setattr(self, name, None)
    """
    api = read(tmp_path, app)
    assert (lookup(api, "app.Real", "host"), lookup(api, "app.Real", "other")) == ("attribute", other)
