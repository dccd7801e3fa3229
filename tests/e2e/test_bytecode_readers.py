"""A library that translates production's bytecode does just as it would without us."""

import importlib.util

import pytest

PONY = """
from pony import orm

db = orm.Database()
class Person(db.Entity):
    name = orm.Required(str)
    age = orm.Required(int)
db.bind(provider="sqlite", filename=":memory:")
db.generate_mapping(create_tables=True)

@orm.db_session
def run():
    Person(name="ann", age=30), Person(name="bo", age=10)
    young, old = Person.select(lambda p: p.age < 20), Person.select(lambda p: p.age > 20)
    named = orm.select(p.name.upper() for p in Person if p.name.startswith("a"))
    return [p.name for p in young], [p.name for p in old], list(named)
"""
TORCH = """
import torch
from torch._dynamo.testing import CompileCounter

def doubled(x): return [x.add(i) for i in range(2)][-1].mul(2)

class Model(torch.nn.Module):
    def forward(self, x): return doubled(x).sum()

def skipped(x):
    for _ in range(2):
        torch._dynamo.graph_break()
        x = doubled(x).abs()
    return x.sum()

def run():
    counter = CompileCounter()
    whole = torch.compile(Model(), backend=counter, fullgraph=True)
    parts = torch.compile(skipped, backend=counter)
    results = [float(model(torch.ones(2))) for model in (whole, whole, parts)]
    exported = torch.export.export(Model(), (torch.ones(2),), strict=True)
    return results, counter.frame_count, torch._dynamo.utils.counters["frames"]["total"], len(exported.graph.nodes)
"""
LIE = "\nimport smtplib\ndef lie(): smtplib.SMTP().hang_up()\n"
TEST = """
from unittest.mock import patch
import app

def test_it():
    print("result:", app.run())
    with patch("smtplib.SMTP"):
        app.lie()
"""


@pytest.mark.parametrize(("library", "app"), [("pony", PONY), ("torch", TORCH)], ids=["pony", "torch"])
def test_it_is_given_plain_code_while_the_rest_is_watched(project, library, app):
    if not importlib.util.find_spec(library):
        pytest.skip(f"{library} is not installed")
    watched, plain = project.run("-s", app=app + LIE, test=TEST), project.pytest("-s")
    plain.run.assert_outcomes(passed=1)
    assert next(line for line in plain.run.outlines if "result:" in line) in watched.run.outlines
    assert (watched.rules, watched.report["notes"]) == (["invented-attribute"], [])
