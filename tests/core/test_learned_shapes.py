from mockfidelity.core import learned_shapes
from mockfidelity.core.learned_shapes import LearnedShape
from mockfidelity.core.outline import Outline, checksum, redacted

TEXT = Outline(("builtins.str",))


def record(*keys, **nested):
    return Outline(("builtins.dict",), (*((key, TEXT) for key in keys), *nested.items()))


def seen(test, *keys):
    return LearnedShape("app.py:fetch", "json()", "httpx.Response.json", record(*keys), "httpx", "1", test)


def test_a_test_replaces_only_what_it_saw_itself():
    stored = [seen("t.py::open", "owner"), seen("t.py::closed", "closer"), seen("", "from_format_one")]
    kept = learned_shapes.updated(stored, [seen("t.py::open", "assignee")])
    assert set(kept) == {seen("t.py::open", "assignee"), seen("t.py::closed", "closer")}


def test_only_public_keys_are_written_at_any_depth(tmp_path):
    shape = record("ann", roles=Outline(("builtins.list",), items=record("bob", "id"), others=record("cyd")))
    shapes = tuple(seen(test)._replace(shape=redacted(shape, {"roles", "id"})) for test in ("t.py::a", "t.py::b"))
    learned_shapes.write(tmp_path / "shapes.json", shapes)
    text = (tmp_path / "shapes.json").read_text()
    assert [key for key in ("ann", "bob", "cyd", "roles", "id") if f'"{key}"' in text] == ["roles", "id"]
    assert text.count(checksum("bob")) == 1
    assert learned_shapes.read(tmp_path / "shapes.json") == shapes
