"""Check every test double against the real, pinned dependency. PYTEST_DONT_REWRITE"""

from collections.abc import Callable
from importlib import import_module
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from mockfidelity.plugin.contract_fixture import contract
    from mockfidelity.script import Script

__all__ = ["Script", "contract", "stands_for"]

pytest_plugins = ["mockfidelity.plugin"]

_T = TypeVar("_T")
# Every pytest run imports this package, so these load when they are first named.
_HOMES = {"Script": "mockfidelity.script", "contract": "mockfidelity.plugin.contract_fixture"}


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


if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(_HOMES[name]), name)
