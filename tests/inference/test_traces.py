"""An analysis reuses what earlier ones inferred, and still gives just what it would alone."""

import ast
import itertools

import pytest
from reading import read, returned, scope_at

from mockfidelity.api.reals import Frame, Record, solid
from mockfidelity.inference import expressions

APP = """
def make():
    return {"a": 1}
def use():
    made = make()
    return made["a"], made.get("b")

def ping(n):
    return pong(n) if n else b""
def pong(n):
    return ping(n) if n else [ping(n)]

def same(x):
    return x
def number():
    return same(1.5)
def made():
    return number()
def inner(f):
    return f()
def middle(f):
    return inner(f)
def outer(f):
    return middle(f)
def deep():
    return outer(number)
"""
FUNCTIONS = ("ping", "pong", "deep", "made")


def answers(api, order):
    api.library.start_over()
    return {name: returned(api, f"app.{name}") for name in order}


def test_an_answer_that_still_holds_is_not_computed_again(tmp_path, monkeypatch):
    api, computed, infer = read(tmp_path, APP), [], expressions.infer
    # The first analysis reads the classes too, which the next has no need to.
    first = answers(api, ["use"])
    answers(api, ["use"])
    monkeypatch.setattr(expressions, "infer", lambda *given: computed.append(given) or infer(*given))
    assert (answers(api, ["use"]), computed) == (first, [])
    answers(api, ["ping"])
    assert computed != []


def test_an_answer_goes_with_a_sighting_that_it_rested_on(tmp_path):
    api = read(tmp_path, APP)
    scope = scope_at(api, "app.use")
    call, read_back = scope.nodes(ast.Call, "")[0], scope.nodes(ast.Subscript, "")[0].value

    def is_record():
        api.library.start_over()
        return isinstance(solid(api.infer(read_back, Frame(scope)))[0], Record)

    assert [is_record(), is_record()] == [False, False]
    api.project.sites.doubled[call.func] = scope
    assert [is_record(), is_record()] == [True, True]
    api.project.sites.doubled.clear()
    assert not is_record()


@pytest.mark.parametrize("earlier", FUNCTIONS)
def test_cycles_and_nested_calls_come_out_as_they_would_alone(tmp_path, earlier):
    alone, used = [], read(tmp_path, APP)
    for order in itertools.permutations(FUNCTIONS, 2):
        alone.append(answers(read(tmp_path, APP), order))
        answers(used, [earlier])
        assert answers(used, order) == alone[-1]
    # Otherwise any reuse at all would pass.
    assert len({str(each["pong"]) for each in alone if "pong" in each}) > 1
    assert len({str(each["made"]) for each in alone if "made" in each}) > 1
