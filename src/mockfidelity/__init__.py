"""Check every test double against the real, pinned dependency. PYTEST_DONT_REWRITE"""

from collections.abc import Callable
from typing import TypeVar

__all__ = ["stands_for"]

pytest_plugins = ["mockfidelity.plugin"]

_T = TypeVar("_T")


def stands_for(real: str | type) -> Callable[[_T], _T]:
    """Declare that a fake class or a stub function stands for `real`, given as a dotted name or a class."""
    if isinstance(real, type):
        path = f"{real.__module__}.{real.__qualname__}"
    elif isinstance(real, str) and all(part.isidentifier() for part in real.strip().split(".")):
        path = real.strip()
    else:
        raise TypeError(f'stands_for({real!r}) needs a class or a dotted name, as in @stands_for("httpx.Client")')

    def declare(double: _T) -> _T:
        from mockfidelity.observe.declared import declare

        declare(double, path)
        return double

    return declare
