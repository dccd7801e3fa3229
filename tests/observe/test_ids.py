import ast
from pathlib import Path

from mockfidelity import observe


def test_objects_that_are_equal_or_unhashable_have_ids_of_their_own():
    values = [[], [], {}, 1, 1.0, True, int, None]
    assert len(set(map(observe.id_of, values))) == len(values)


def test_the_package_has_one_kind_of_id():
    for path in Path(observe.__file__).parent.glob("*.py"):
        names = {node.id for node in ast.walk(ast.parse(path.read_bytes())) if isinstance(node, ast.Name)}
        assert "id" not in names, path.name
