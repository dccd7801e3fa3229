"""What a name refers to decides, and never how it is spelt, nor what a comment says."""

import sys

import pytest
from reading import lookup, read, value

DECORATED = """
import functools, enum
from builtins import property as prop
from typing import Callable, Generic, TypeVar
from libcompat import lazy
T = TypeVar("T")

def needs_property(method):
    def wrapper(self, *args, **kwargs):
        return method(self, *args, **kwargs)
    return wrapper

def once(method):
    return property(functools.cache(method))

class memo:
    def __init__(self, compute):
        self.compute = compute
    def __get__(self, instance, owner):
        return self.compute(instance)

class bound_property:
    def __init__(self, function):
        self.function = function
    def __get__(self, instance, owner):
        return functools.partial(self.function, instance)

class typed(Generic[T]):
    def __init__(self, getter: Callable[..., T]): ...
    def __get__(self, instance, owner) -> T: ...

def overload(method):
    return method

class Real:
    @prop
    def aliased(self): return 1
    @lazy
    def imported(self): return 1
    @once
    def made(self): return 1
    @memo
    def described(self): return 1
    @typed
    def annotated(self): return 1
    @needs_property
    def wrapped(self): return 1
    @bound_property
    def bound(self): return 1
    @property
    def earlier(self): return 1
    def property(self): ...
    @overload
    def twice(self): return ""
    def twice(self): return 1

twice = Real().twice()
"""


def test_a_property_is_whatever_calls_the_method_when_it_is_read(tmp_path):
    api = read(tmp_path, DECORATED, libcompat="from functools import cached_property as lazy")
    properties = ("aliased", "imported", "made", "described", "annotated", "earlier")
    assert {name: lookup(api, "app.Real", name) for name in properties} == dict.fromkeys(properties, "property")
    assert lookup(api, "app.Real", "wrapped") == "method"
    assert lookup(api, "app.Real", "bound") == "attribute"
    assert value(api, "app.twice") == "int"


def test_typings_functions_and_forms(tmp_path):
    app = """
    import typing as t
    from libcompat import force, Fixed
    class Own:
        def cast(self, kind, thing): return b""
        def NewType(self, name, kind): return b""
        def TypeVar(self, name): return b""
    class Final: ...
    def super(): return b""
    own = [Own().cast(int, 1), Own().NewType("Id", int), Own().TypeVar("T"), super()][0]
    forced = [t.cast(float, make()), force(float, make())][0]
    fixed: Fixed = 1
    final: Final = make()
    """
    api = read(tmp_path, app, libcompat="from typing_extensions import cast as force, Final as Fixed")
    assert [value(api, f"app.{name}") for name in ("own", "forced", "fixed", "final")] == [
        *("bytes", "float", "int", "Final")
    ]


def test_which_keys_are_required(tmp_path):
    app = """
    from typing import Annotated, Literal, NotRequired as Maybe, TypedDict
    class Reply(TypedDict):
        state: Literal["NotRequired"]
        note: Maybe[str]
        size: "Annotated[Maybe[int], 1]"
    reply: Reply
    """
    fields = read(tmp_path, app).resolve("app.reply").fields()
    assert [name for name, field in fields.items() if field.required] == ["state"]


@pytest.mark.parametrize(
    ("source", "answer"),
    [
        ("# globals() or exec(code) would do\n'sys.modules[name]'", "absent"),
        ("def get(name): return globals()[name]", "absent"),
        ("def run(db): db.exec('x'); locals().update(a=1)", "absent"),
        ("def put(name): globals ()[name] = 1", "dynamic"),
        ("build(globals())", "dynamic"),
        ("from sys import modules\nsetattr(modules[__name__], 'a', 1)", "dynamic"),
    ],
)
def test_modules_that_make_names(tmp_path, source, answer):
    assert lookup(read(tmp_path, source), "app", "LIMIT") == answer


@pytest.mark.parametrize(
    ("statement", "answer"),
    [
        ("'setattr(self, name, 1)'  # self.__dict__.update(more)", "absent"),
        ("setattr(self, 'size', 1)", "absent"),
        ("setattr(self, f'{name}_id', 1)", "dynamic"),
        ("super().__setattr__(name, 1)", "dynamic"),
        ("vars( self )[name] = 1", "dynamic"),
    ],
)
def test_classes_that_make_names(tmp_path, statement, answer):
    api = read(tmp_path, f"class Real:\n    def fill(self, name):\n        {statement}")
    assert lookup(api, "app.Real", "other") == answer


@pytest.mark.parametrize(("app", "answer"), [("# Never real.fill(name).", "absent"), ("real.fill('a')", "dynamic")])
def test_a_setter_counts_only_if_code_calls_it(tmp_path, app, answer):
    api = read(tmp_path, app, lib="class Real:\n    def fill(self, name): setattr(self, name, 1)")
    assert lookup(api, "lib.Real", "other") == answer


def test_new_that_makes_something_else(tmp_path):
    app = """
    class Factory:
        def __new__(cls): return registry[0]()
    class Single:
        def __new__(kind): return super().__new__(kind)
    other, own = Factory(), Single()
    """
    api = read(tmp_path, app)
    assert (value(api, "app.other"), value(api, "app.own")) == ("?", "Single")


@pytest.mark.skipif(sys.version_info < (3, 12), reason="the syntax is newer")
def test_a_type_parameter_is_no_member(tmp_path):
    assert lookup(read(tmp_path, "class Box[T]: ..."), "app.Box", "T") == "absent"
