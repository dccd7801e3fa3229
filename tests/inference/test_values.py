import pytest
from reading import lookup, read, returned, value

from mockfidelity.inference import memo

FALLBACK = """
try:
    {imports}
except ImportError:
    class Session: ...
session = Session()
"""


@pytest.mark.parametrize(
    ("imports", "expected"),
    [
        ("from lib import Client as Session", "Client"),
        ("from lib import Client as Session; import not_installed", "Client | Session"),
        ("from not_installed import Session", "Session?"),
    ],
)
def test_a_fallback_counts_only_where_the_import_fails(tmp_path, imports, expected):
    assert value(read(tmp_path, FALLBACK.format(imports=imports), lib="class Client: ..."), "app.session") == expected


def test_another_platforms_imports_hide_no_submodule(tmp_path):
    api = read(
        tmp_path,
        lib__init="import sys\nif sys.platform == 'none':\n    from .other import *",
        lib__other="from . import wire\n__all__ = ['Handle']\nclass Handle: ...",
        lib__wire="",
    )
    assert (value(api, "lib.wire"), lookup(api, "lib", "Handle")) == ("module lib.wire", "other-platform")


def test_an_unpacked_tuple_is_its_elements(tmp_path):
    app = """
    from typing import Generic, TypeVar, TypeVarTuple, Unpack
    T, Ts = TypeVar("T"), TypeVarTuple("Ts")
    class Rows(Generic[Unpack[Ts]]):
        def first(self: "Rows[T]") -> T: ...
    def query() -> Rows[Unpack[tuple[bytes, ...]]]: ...
    first = query().first()
    """
    assert value(read(tmp_path, app), "app.first") == "bytes"


def test_what_may_have_more_members_than_it_shows(tmp_path):
    lib = """
    class Base: ...
    class Database:
        Model: type[Base]
    class Palette: ...
    def palette(names):
        made = Palette()
        for name in names:
            setattr(made, name, 1)
    """
    api = read(tmp_path, "import lib\nclass Row(lib.Database().Model): ...\nclass Plain(lib.Base): ...", lib=lib)
    open_classes = ("app.Row", "lib.Palette", "types.FunctionType")
    assert [lookup(api, path, "extra") for path in open_classes] == ["dynamic"] * 3
    assert lookup(api, "app.Plain", "extra") == "absent"


def test_a_query_has_its_own_budget_and_provenance(tmp_path, monkeypatch):
    api = read(tmp_path, "a = b''\nb = a\nc = b\nx = b''\ny = x\nz = y")
    with monkeypatch.context() as patched:
        patched.setattr(memo, "MAX_DEPTH", 1)
        assert api.resolve("app.c").code == "too-complex"
    # What was cut short is not remembered.
    assert api.resolve("app.c") == api.constant(b"")
    with api.query() as provenance:
        assert api.attribute(api.module("app"), "z") == api.constant(b"")
    assert (provenance.evidence.place.line, api.provenance.evidence) == (4, None)


def test_a_tag_picks_the_arms_of_a_union(tmp_path):
    lib = """
    from typing import Literal
    class Text:
        type: Literal["text"]
    class Tool:
        type: Literal["tool", "function"]
    class Stop:
        type: Literal["stop"] = "stop"
    """
    app = """
    import lib
    def show(event: lib.Text | lib.Tool | lib.Stop, other):
        if event.type == "text":
            return event
        if event.type == "typo":
            return event
        match event.type:
            case "tool":
                return event
        if other.type == "stop":
            return event
        if event.type not in ("tool", "function"):
            return event
    """
    assert returned(read(tmp_path, app, lib=lib), "app.show") == ["Text", "?", "Tool", "Stop | Tool", "Stop"]


def test_a_wrapper_may_replace_an_annotated_argument(tmp_path):
    app = """
    def decoding(function):
        def wrapper(*args, **kwargs):
            kwargs["body"] = str(kwargs["body"])
            return function(*args, **kwargs)
        return wrapper
    def route(function):
        return decoding(function)
    @route
    def wrapped(body: bytes): return body
    def plain(body: bytes): return body
    """
    api = read(tmp_path, app)
    assert returned(api, "app.wrapped") + returned(api, "app.plain") == ["bytes | str", "bytes"]


def test_an_arm_that_holds_anything_leaves_the_whole_open(tmp_path):
    app = """
    from typing import Any
    def rows(mixed: str | list[Any], plain: str | list[bytes]):
        for row in mixed:
            return row
        return plain[0]
    """
    assert returned(read(tmp_path, app), "app.rows") == ["?", "bytes | str"]


def test_containers_hold_what_is_put_in_and_no_guessed_overload(tmp_path):
    app = """
    def work(pairs, position, other):
        copied = list([1])
        copied[0] = b""
        rows = pairs if other else []
        if other:
            return copied[0]
        if pairs:
            return dict(pairs)
        return rows[position]
    """
    assert returned(read(tmp_path, app), "app.work") == ["bytes | int", "dict", "list?"]
