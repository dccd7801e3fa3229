"""What the rules say about one expression of production's, with no test run."""

import ast

import pytest
from reading import read, scope_at

from mockfidelity.analysis.judge import judge
from mockfidelity.analysis.uses import UseAssumption
from mockfidelity.binding.operand import Operand
from mockfidelity.core.places import Evidence
from mockfidelity.core.sightings import DoubleKind, Observation, Op, Shape, Sighting, Site

LIBRARY = """
    class Till:
        @property
        def total(self) -> int: ...
        def add(self, price: int, *, note: str = "") -> None: ...
        def receipt(self) -> bytes: ...
        async def settle(self) -> None: ...
"""


def verdict(folder, statement, op, handed_out=None):
    """Check the statement's last attribute, or else its operand. `handed_out` is the type of a double's plain value."""
    api = read(folder, f"import libshop\nasync def use(till: libshop.Till):\n    {statement}\n", libshop=LIBRARY)
    scope = scope_at(api, "app.use")
    has_member = op in (Op.READ, Op.WRITE, Op.CALL, Op.PROBE)
    kinds = ast.Attribute if has_member else (ast.Call, ast.Name)
    node = next(node for node in ast.walk(scope.node.body[0]) if isinstance(node, kinds))
    site = Site("app.py", node.lineno, node.col_offset, node.end_lineno, node.end_col_offset, op, "")
    kind, value = (DoubleKind.VALUE, Shape(handed_out)) if handed_out else (DoubleKind.MOCK, None)
    sighting = Sighting(site._replace(member=node.attr if has_member else ""), kind, value, result=Shape(""))
    observation = Observation(sighting, Evidence(None, "a double"))
    judgement = judge(UseAssumption(Operand(api, sighting, node, scope), observation, 0))
    return judgement.breach and f"{judgement.breach.rule} {judgement.severity}"


@pytest.mark.parametrize(
    ("op", "lie", "expected", "truth"),
    [
        (Op.READ, "till.sum", "invented-attribute error", "till.total"),
        (Op.WRITE, "till.total = 1", "invented-setter error", "till.add = 1"),
        (Op.WRITE, "till.colour = 1", "invented-setter warning", "till.add = 1"),
        (Op.CALL, "till.total()", "kind-mismatch error", "till.receipt()"),
        (Op.CALL, "till.add(1, 'a')", "bad-call error", "till.add(1, note='a')"),
        (Op.CALL, "till.add('1')", "wrong-argument-type error", "till.add(1)"),
        (Op.CALL, "till.settle()", "async-mismatch error", "await till.settle()"),
        (Op.AWAIT, "await till.receipt()", "async-mismatch error", "await till.settle()"),
        (Op.ITERATE, "[*till]", "invented-protocol error", "[*till.receipt()]"),
    ],
)
def test_a_lie_and_its_honest_twin(tmp_path, op, lie, expected, truth):
    assert verdict(tmp_path, lie, op) == expected
    assert verdict(tmp_path, truth, op) is None


@pytest.mark.parametrize(
    ("statement", "op", "expected"),
    [
        ("till.receipt().encode()", Op.CALL, "wrong-value-type error"),
        ("till.receipt() == 'paid'", Op.OPERATE, "wrong-value-type error"),
        ("f'{till.receipt()}'", Op.OPERATE, "wrong-value-type warning"),
        ("till.receipt().strip()", Op.CALL, None),
    ],
)
def test_text_where_the_real_gives_bytes(tmp_path, statement, op, expected):
    assert verdict(tmp_path, statement, op, "builtins.str") == expected
