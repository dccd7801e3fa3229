import functools

from mockfidelity.observe.bytecode import assigned_attributes, unwrapped


def test_assignments_are_found_among_more_names_than_a_byte_can_number():
    source = "\n".join([*(f"app.read_{n}" for n in range(300)), "app.client = 1", "del app.gone", "app[0] = 1"])
    assert assigned_attributes(compile(source, "test_app.py", "exec")) == {"client": 301}


def test_functions_are_found_behind_decorators():
    def inner(): ...

    outer = functools.wraps(inner)(lambda: None)
    assert list(unwrapped(classmethod(outer))) == [outer, inner]
    assert list(unwrapped(property(functools.cache(inner)))) == [inner]
