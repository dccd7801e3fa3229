import pytest
from reading import read

from mockfidelity.api.exports import is_left_by_star


@pytest.mark.parametrize(
    ("source", "left"),
    [
        ("# There is no __all__.", ["_c"]),
        ("__all__ = ['a']  # Do not call __all__.append.", ["b", "_c"]),
        ("__all__ = ['a']\n__all__ += ('_c',)", ["b"]),
        ("import sys\nif sys.platform == 'none':\n    __all__ = ['a']\nelse:\n    __all__ = ['b']", ["a", "_c"]),
        ("__all__ = ['a']\n__all__.append('b')", []),
        ("__all__ = ['a']\n__all__ += more()", []),
        ("if new():\n    __all__ = ['a']\nelse:\n    __all__ = ['b']", []),
    ],
)
def test_what_a_star_import_surely_leaves(tmp_path, source, left):
    module = read(tmp_path, source).sources.module("app")
    assert [name for name in ("a", "b", "_c") if is_left_by_star(module, name)] == left
