"""A value whose source cannot be followed is likely what a docstring says, or the one class that fits its use."""

from textwrap import indent

import pytest
from reading import read, returned

LIB = """
class Session:
    def begin(self): ...
    def rollback(self): ...
class _Unnamed:
    def internal(self): ...
"""
CLASSES = """
from lib import Session
# from libother import Unused
class Store:
    def __init__(self): self.size = 0
    def load(self): ...
    def save(self): ...
    def close(self): ...
    def read(self): ...
class Cached(Store): ...
class Archive:
    def load(self): ...
    def close(self): ...
def helper(thing): thing.save()
"""
OTHER = "class Unused:\n    def left(self): ...\n    def right(self): ..."


def guessed(tmp_path, code, function="work"):
    api = read(tmp_path, CLASSES + code, lib=LIB, libother=OTHER)
    assert returned(api, f"app.{function}") == ["?"]
    return returned(api.project.guessing, f"app.{function}")[0]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("x.load(); x.save()", "Store?"),
        ("x.load(); helper(x)", "Store?"),
        ("y = x; y.size; x.load()", "Store?"),
        ("x.load(); x.save(); hasattr(x, 'flush') and x.flush()", "Store?"),
        ("x.load(); x.save(); x.close(); x.size; x.invented()", "Store?"),
        ("x.begin(); x.rollback()", "Session?"),
        ("x.begin(nested=True); x.rollback()", "Session?"),
        ("x.load(); x.save(1); x.close(); x.size", "Store?"),
        ("x.load(); x.save(); x.close(); x.size; x.invented(); x.made_up()", "Store?"),
        ("x.load(); x.save(); x.close(); x.size; x.invented(); x.rollback()", "?"),
        ("x.load(); x.save(); x.close(); x.size; x.invented(); x.internal()", "?"),
        ("x.load(); x.save(); x.invented(); x.made_up()", "?"),
        ("x.load(); x.save(1)", "?"),
        ("x.save()", "?"),
        ("x.load(); x.close()", "?"),
        ("x.read(); x.close()", "?"),
        ("x.load(); x.save(); x.invented()", "?"),
        ("x.load(); x.save(); isinstance(x, str)", "?"),
        ("x.left(); x.right()", "?"),
        ('""":type x: lib.Session"""; x.invented()', "Session?"),
        ('"""Work.\n\nArgs:\n    x (Archive): Where to.\n"""', "Archive?"),
        ('"""Work.\n\nParameters\n----------\nx : Archive, optional\n    Where to.\n"""', "Archive?"),
        ('""":type x: dict"""', "?"),
        ('""":type x: Session"""; x.load(); x.save()', "Store?"),
    ],
)
def test_a_parameter(tmp_path, body, expected):
    assert guessed(tmp_path, f"def work(x):\n{indent(body, '    ')}\n    return x") == expected


def test_a_class_pools_what_its_methods_use(tmp_path):
    code = """
class Job:
    def __init__(self, store): self.store = store
    def start(self, db): self.store.load(); db.begin()
    def stop(self, db): self.store.save(); db.rollback(); return db
    def kept(self): return self.store
"""
    assert [guessed(tmp_path, code, name) for name in ("Job.kept", "Job.stop")] == ["Store?", "Session?"]


def test_loop_variables_are_pooled_with_parameters_of_their_name(tmp_path):
    code = """
class Job:
    def start(self, db): db.begin()
    def stop(self, every):
        for db in every:
            db.rollback()
            return db
"""
    assert guessed(tmp_path, code, "Job.stop") == "Session?"


def test_a_class_that_serves_the_members_from_getattr_is_a_candidate(tmp_path):
    code = """
class Query:
    KEYS = ("load", "save", "close", "size", "page")
    def __getattr__(self, name): ...
def work(x):
    x.load, x.save, x.close, x.size, x.page
    return x
"""
    assert guessed(tmp_path, code) == "Query?"


def test_a_member_of_a_related_class_spoils_a_near_fit(tmp_path):
    code = """
class Node: ...
class Leaf(Node):
    a = b = c = d = 0
class Branch(Node):
    children = ()
def work(x):
    x.a, x.b, x.c, x.d, x.children
    return x
"""
    assert guessed(tmp_path, code) == "?"
