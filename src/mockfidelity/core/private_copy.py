"""Keep a module's functions as they are now, out of the reach of what tests patch."""

from types import ModuleType
from typing import Any


def private_copy(module: ModuleType) -> Any:
    """Names that are imported one by one would not do, since pyfakefs replaces those in every module."""
    copy = ModuleType(module.__name__)
    vars(copy).update(vars(module), __name__=f"private {module.__name__}")
    return copy
