"""Read code objects, where a test's source is not at hand and parsing it would be too slow."""

from __future__ import annotations

from collections.abc import Iterator
from opcode import EXTENDED_ARG, opmap
from types import CodeType, FunctionType

from mockfidelity.observe import private_builtins
from mockfidelity.observe.inspection import own_dict

__builtins__ = private_builtins()

_STORE_ATTR = opmap["STORE_ATTR"]
_MAX_WRAPPERS = 10


def nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if type(constant) is CodeType:
            yield from nested(constant)


def unwrapped(value: object) -> Iterator[FunctionType]:
    """Yield the functions that a member of a module or class consists of, through its decorators."""
    if type(value) is property:
        for part in (value.fget, value.fset):
            yield from unwrapped(part)
        return
    for _ in range(_MAX_WRAPPERS):
        if type(value) is FunctionType:
            yield value
            value = value.__dict__.get("__wrapped__")
        else:
            is_method = type(value) is staticmethod or type(value) is classmethod
            value = getattr(value, "__func__") if is_method else own_dict(value).get("__wrapped__")  # noqa: B009
        if value is None:
            return


def assigned_attributes(code: CodeType) -> dict[str, int]:
    """Return the line of each `x.name = ...` in one code object, by name."""
    raw, found = code.co_code, {}
    operations = raw[::2]
    index = operations.find(_STORE_ATTR)
    while index >= 0:
        offset = 2 * index
        high = raw[offset - 1] << 8 if index and operations[index - 1] == EXTENDED_ARG else 0
        line = next(line for start, end, line in code.co_lines() if start <= offset < end)
        found[code.co_names[high | raw[offset + 1]]] = line or code.co_firstlineno
        index = operations.find(_STORE_ATTR, index + 1)
    return found
