import pytest

from mockfidelity.observe import shapes


@pytest.mark.parametrize(("one", "other"), [("a" * 99, "a" * 98 + "b"), (b"ab", b"ba"), (1, 2), (1, 1.0), ("", b"")])
def test_a_scalar_is_told_from_another_that_takes_its_address(one, other):
    assert shapes.fingerprint(one) != shapes.fingerprint(other)


def test_a_shape_has_only_the_keys_that_production_names():
    found = shapes.shape({"to": "ann", "planted": 1}, {"to"}, lambda value: False)
    assert ([key for key, _ in found.fields], found.complete) == (["to"], False)
